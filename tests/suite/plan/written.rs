//! The known part of a policy that the source writes itself.

use serde_json::{Value, json};

use super::direction::policy;
use super::support::{entry, fixture, read, resource, run};
use crate::support::{Scratch, run_in};

type Edit<'e> = &'e dyn Fn(&mut Value);

/// A policy that turns unknown, as `main.tf` writes it. `edit` adds to the plan.
fn scratch(expression: &str, rest: &str, edit: impl Fn(&mut Value)) -> Scratch {
    let queue = json!({"actions": ["create"], "after": {"name": "q"}, "after_unknown": {"arn": true}});
    let before = json!({"policy": policy("Allow", &["s3:GetObject"])});
    let update = json!({"before": before, "after": {}, "after_unknown": {"policy": true}});
    let blocks = json!([
        {"address": "aws_sqs_queue.q", "expressions": {}},
        {"address": "aws_iam_policy.p", "expressions": {"policy": {"references": []}}},
    ]);
    let mut plan = json!({
        "format_version": "1.2",
        "resource_changes": [resource("aws_iam_policy.p", update), resource("aws_sqs_queue.q", queue)],
        "configuration": {"root_module": {"resources": blocks}},
    });
    edit(&mut plan);
    let source = format!(
        "resource \"aws_iam_policy\" \"p\" {{\n  policy = {expression}\n}}\nresource \"aws_sqs_queue\" \"q\" {{}}\n{rest}"
    );
    let template = r#"{"Statement": [{"Effect": "Allow", "Action": "iam:*", "Resource": "${arn}"}]}"#;
    Scratch::with([("main.tf", source), ("plan.json", plan.to_string()), ("p.tftpl", template.into())])
}

fn statement(action: &str, resource: &str) -> String {
    format!("{{ Effect = \"Allow\", Action = {action}, Resource = {resource} }}")
}

fn encoded(statements: &str) -> String {
    format!("jsonencode({{ Version = \"2012-10-17\", Statement = {statements} }})")
}

#[test]
fn a_new_grant_beside_an_unknown_arn_is_seen_with_the_source() {
    let texts = ["Allow iam:* on *", "on (known after apply)", "aws_sqs_queue.jobs.arn", "(wider: admin)"];
    run_in(&fixture("jsonencode-new-grant"), &["plan", "plan.json"], "").expect(0, &texts);
    let blind = run(&["plan", "--fail-on", "access"], read("jsonencode-new-grant/plan.json"));
    assert!(!blind.expect(1, &["(direction unknown)"]).stdout.contains("iam:*"));
}

#[test]
fn each_way_to_write_a_policy_is_seen_into() {
    let open = statement("\"iam:*\"", "\"${aws_sqs_queue.q.arn}/*\"");
    let heredoc = "<<-EOT\n    {\"Statement\": [{\"Effect\": \"Allow\", \"Action\": \"iam:*\", \"Resource\": \"${aws_sqs_queue.q.arn}\"}]}\n  EOT";
    for (expression, rest) in [
        (encoded(&format!("[{open}]")), String::new()),
        (encoded(&open), String::new()),
        (
            encoded(&format!(
                "concat([{}], jsondecode(aws_sqs_queue.q.arn))",
                statement("\"iam:*\"", "\"*\"")
            )),
            String::new(),
        ),
        ("local.policy".to_owned(), format!("locals {{\n  policy = {}\n}}\n", encoded(&format!("[{open}]")))),
        (heredoc.to_owned(), String::new()),
        ("templatefile(\"${path.module}/p.tftpl\", { arn = aws_sqs_queue.q.arn })".to_owned(), String::new()),
    ] {
        let outcome = scratch(&expression, &rest, |_| {}).run("plan plan.json --fail-on access");
        assert!(
            outcome.code == 1 && outcome.stdout.contains("(wider: admin)"),
            "{expression}\n{}",
            outcome.both()
        );
    }
}

#[test]
fn the_source_never_proves_a_policy_narrower() {
    let only_denies = encoded("[{ Effect = \"Deny\", Action = \"s3:*\", Resource = aws_sqs_queue.q.arn }]");
    let report = scratch(&only_denies, "", |_| {}).run("plan plan.json --output-format json").json();
    assert_eq!(entry(&report, "change", "aws_iam_policy.p")["access_direction"], "unknown");
}

#[test]
fn a_source_that_lacks_a_reference_of_the_plan_is_not_shown() {
    let expression = encoded(&format!("[{}]", statement("\"iam:*\"", "aws_sqs_queue.q.arn")));
    let outcome = scratch(&expression, "", |plan| {
        let references = json!(["aws_sqs_queue.q.arn", "aws_sqs_queue.q", "var.other"]);
        plan["configuration"]["root_module"]["resources"][1]["expressions"]["policy"]["references"] =
            references;
    });
    assert!(!outcome.run("plan plan.json").expect(0, &["direction unknown"]).stdout.contains("iam:*"));
}

#[test]
fn what_comes_from_anything_sensitive_is_masked_and_the_rest_is_shown() {
    let with_variable = |plan: &mut Value| {
        plan["variables"]["v"]["value"] = "Zq7".into();
        plan["configuration"]["root_module"]["variables"]["v"]["sensitive"] = true.into();
    };
    let with_resource = |plan: &mut Value| {
        plan["resource_changes"][1]["change"]["after"]["name"] = "Zq7".into();
        plan["resource_changes"][1]["change"]["after_sensitive"]["name"] = true.into();
    };
    let with_data = |plan: &mut Value| {
        let data = json!({"address": "data.a_b.c[0]", "mode": "data", "type": "a_b", "name": "c", "index": 0,
            "values": {"v": "Zq7"}, "sensitive_values": {"v": true}});
        plan["prior_state"]["values"]["root_module"]["resources"] = json!([data]);
    };
    let with_mark =
        |plan: &mut Value| plan["resource_changes"][0]["change"]["after_sensitive"]["policy"] = true.into();
    let with_output = |plan: &mut Value| {
        plan["configuration"]["root_module"]["module_calls"]["m"] =
            json!({"source": "./m", "module": {"outputs": {"v": {"sensitive": true}}}});
    };
    let cases: [(&str, &str, Edit); 7] = [
        ("var.v", "variable \"v\" {}\n", &with_variable),
        ("aws_sqs_queue.q.name", "", &with_resource),
        ("data.a_b.c[0].v", "", &with_data),
        ("local.v", "locals {\n  v = \"Zq7\"\n}\n", &with_mark),
        ("local.v", "locals {\n  v = sensitive(\"Zq7\")\n}\n", &|_| {}),
        ("sensitive(\"Zq7\")", "", &|_| {}),
        ("module.m.v", "module \"m\" {\n  source = \"./m\"\n}\n", &with_output),
    ];
    for (secret, rest, edit) in cases {
        let statements = [
            statement("\"iam:*\"", "\"*\""),
            statement(&format!("\"iam:Put${{{secret}}}*\""), "aws_sqs_queue.q.arn"),
            format!(
                "{{ Effect = \"Allow\", Action = \"s3:a\", Condition = {{ Bool = {{ ({secret}) = \"x\" }} }} }}"
            ),
        ];
        let scratch = scratch(&encoded(&format!("[{}]", statements.join(", "))), rest, edit);
        scratch.write("m/main.tf", "output \"v\" {\n  value = \"Zq7\"\n}\n");
        for flags in ["-v", "--output-format markdown", "--output-format json"] {
            let outcome = scratch.run(&format!("plan plan.json {flags}"));
            assert!(
                !outcome.expect(0, &["iam:*", "admin"]).stdout.to_lowercase().contains("zq7"),
                "{}",
                outcome.stdout
            );
        }
        scratch.run("plan plan.json --show-sensitive").expect(0, &["iam:PutZq7*"]);
    }
}

#[test]
fn what_comes_from_plain_values_is_not_masked() {
    let resources = "[for name in local.names : \"${var.prefix}${name}\"]";
    let statements =
        format!("[{}, {}]", statement("\"s3:a\"", resources), statement("\"s3:b\"", "aws_sqs_queue.q.arn"));
    let rest = "variable \"prefix\" {}\nlocals {\n  names = [\"one\"]\n}\n";
    let scratch =
        scratch(&encoded(&statements), rest, |plan| plan["variables"]["prefix"]["value"] = "arn:".into());
    scratch.run("plan plan.json").expect(0, &["arn:one"]);
}
