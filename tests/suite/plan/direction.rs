//! Which way each entry moves access, and what a report and `--fail-on access` make of it.

use serde_json::{Value, json};

use super::support::{all_formats, entry, plan_of, read, report, resource, run};
use crate::support::Scratch;

pub fn policy(effect: &str, actions: &[&str]) -> String {
    json!({"Version": "2012-10-17", "Statement": [{"Effect": effect, "Action": actions, "Resource": "*"}]})
        .to_string()
}

pub fn allowing(address: &str, before: &[&str], after: &[&str]) -> Value {
    let [before, after] = [before, after].map(|actions| json!({"policy": policy("Allow", actions)}));
    resource(address, json!({"before": before, "after": after}))
}

/// The direction of the last change of a plan.
fn direction(changes: impl IntoIterator<Item = Value>) -> Value {
    report(&plan_of(changes))["resources"].as_array().unwrap().last().unwrap()["access_direction"].clone()
}

fn configured(changes: &[Value], expressions: Value) -> String {
    let block = |change: &Value| {
        let own = expressions.get(change["address"].as_str().unwrap()).cloned().unwrap_or(json!({}));
        json!({"address": change["address"], "expressions": own})
    };
    let configuration = json!({"root_module": {"resources": Vec::from_iter(changes.iter().map(block))}});
    json!({"format_version": "1.2", "resource_changes": changes, "configuration": configuration}).to_string()
}

#[test]
fn each_change_has_its_direction_and_its_risk() {
    let found = report(&read("directions/plan.json"));
    for line in read("directions/expected.tsv").lines() {
        let [address, directions, risk] = Vec::from_iter(line.split('\t'))[..] else { panic!("{line}") };
        let entry = entry(&found, "change", address);
        let direction = entry["access_direction"].as_str().unwrap_or("null");
        assert!(directions.split('|').any(|it| it == direction), "{entry}");
        assert_eq!(
            entry["access_risks"],
            json!(Vec::from_iter(Some(risk).filter(|it| *it != "-"))),
            "{entry}"
        );
        assert_eq!(entry["changes_access"], direction != "null");
    }
}

#[test]
fn the_gate_fails_on_what_is_wider_or_unknown_and_planned() {
    let code = |plan: &str| run(&["plan", "--fail-on", "access"], plan).code;
    let wider = allowing("aws_iam_policy.p", &["s3:GetObject"], &["s3:*"]);
    let unknown = resource("acme_firewall_rule.r", json!({"before": {"port": 1}, "after": {"port": 2}}));
    assert_eq!(code(&plan_of([wider.clone()])), 1);
    assert_eq!(code(&plan_of([unknown])), 1);
    assert_eq!(code(&plan_of([allowing("aws_iam_policy.p", &["s3:*"], &["s3:GetObject"])])), 0);
    assert_eq!(code(&json!({"format_version": "1.2", "resource_drift": [wider]}).to_string()), 0);
}

#[test]
fn no_accept_row_lets_a_widening_pass_or_go_quiet() {
    let row =
        "[[accept]]\ntype = \"aws_iam_policy\"\nattribute = \"policy\"\nwhen = \"any\"\nreason = \"known\"\n";
    let plan = plan_of([allowing("aws_iam_policy.p", &["s3:GetObject"], &["iam:*"])]);
    let scratch = Scratch::with([("tfnorm.toml", row), ("plans/a.json", &plan)]);
    scratch.run("plan plans --check").expect(0, &["Changes of access", "(wider: admin)"]);
    scratch.run("plan plans --fail-on access").expect(1, &[]);
}

#[test]
fn a_policy_that_moves_to_another_holder_is_wider() {
    for (address, holder) in [("aws_iam_user_policy.p", "user"), ("aws_s3_bucket_policy.p", "bucket")] {
        let side = |name, actions| json!({holder: name, "policy": policy("Allow", actions)});
        let replaced = |name| {
            let [before, after] = [side("a", &["s3:*"]), side(name, &["s3:GetObject"])];
            resource(address, json!({"actions": ["delete", "create"], "before": before, "after": after}))
        };
        assert_eq!(direction([replaced("b")]), "wider");
        assert_eq!(direction([replaced("a")]), "narrower");
    }
}

#[test]
fn a_detached_policy_is_judged_by_its_text_in_the_plan() {
    let detached = |effect| {
        let stored =
            json!({"arn": "arn:aws:iam::111111111111:policy/p", "policy": policy(effect, &["s3:*"])});
        let attachment = json!({"role": "ci", "policy_arn": stored["arn"]});
        direction([
            resource("aws_iam_policy.p", json!({"actions": ["no-op"], "before": stored, "after": stored})),
            resource(
                "aws_iam_role_policy_attachment.a",
                json!({"actions": ["delete"], "before": attachment}),
            ),
        ])
    };
    assert_eq!([detached("Allow"), detached("Deny")], ["narrower", "wider"]);
}

#[test]
fn a_new_policy_is_followed_into_its_attachment() {
    let create = |after, unknown| json!({"actions": ["create"], "after": after, "after_unknown": unknown});
    let changes = [
        resource(
            "aws_iam_policy.p",
            create(json!({"policy": policy("Allow", &["iam:*"])}), json!({"arn": true})),
        ),
        resource(
            "aws_iam_role_policy_attachment.a",
            create(json!({"role": "ci"}), json!({"policy_arn": true})),
        ),
    ];
    let references = json!({"references": ["aws_iam_policy.p.arn", "aws_iam_policy.p"]});
    let plan = configured(&changes, json!({"aws_iam_role_policy_attachment.a": {"policy_arn": references}}));
    assert_eq!(report(&plan)["resources"][1]["access_risks"], json!(["admin"]));
}

#[test]
fn what_nothing_proves_harmless_has_an_unknown_direction() {
    let turns_unknown =
        |name: &str, stored| json!({"before": {name: stored}, "after_unknown": {name: true}, "after": {}});
    let rules = json!([{"protocol": "tcp", "from_port": 22, "to_port": 22, "cidr_blocks": ["10.0.0.0/8"]}]);
    let dynamic = resource("aws_security_group.g", turns_unknown("ingress", rules));
    assert_eq!(report(&configured(&[dynamic], json!({})))["resources"][0]["access_direction"], "unknown");
    assert_eq!(direction([resource("aws_lambda_function.f", turns_unknown("role", json!("a")))]), "unknown");

    let reordered = |address, name: &str, [a, b]: [Value; 2]| {
        direction([resource(address, json!({"before": {name: [a, b]}, "after": {name: [b, a]}}))])
    };
    assert_eq!(
        reordered("cloudflare_ruleset.r", "rules", [json!({"action": "block"}), json!({"action": "skip"})]),
        "unknown"
    );
    assert_eq!(
        reordered("azurerm_ip_group.g", "cidrs", [json!("10.0.0.0/8"), json!("11.0.0.0/8")]),
        Value::Null
    );
}

#[test]
fn what_is_deleted_takes_its_role_and_its_rule_along() {
    let deleted =
        |address, before| direction([resource(address, json!({"actions": ["delete"], "before": before}))]);
    assert_eq!(deleted("aws_sfn_state_machine.m", json!({"name": "m", "role_arn": "r"})), "narrower");
    let rule = json!({"region": "eu-west-1", "security_group_id": "sg-1", "ip_protocol": "-1", "cidr_ipv4": "10.0.0.0/8"});
    assert_eq!(deleted("aws_vpc_security_group_ingress_rule.r", rule), "narrower");
    assert_eq!(deleted("aws_wafv2_web_acl_association.a", json!({"web_acl_arn": "w"})), "unknown");
}

#[test]
fn a_deferred_document_proves_nothing_without_the_source() {
    let found = report(&read("pull-request/plan.json"));
    assert_eq!(entry(&found, "change", "aws_sns_topic_policy.events")["access_direction"], "unknown");
}

#[test]
fn drift_has_a_direction_and_says_what_apply_does_to_it() {
    let address = "aws_iam_policy.p";
    let drifted = ["s3:GetObject", "iam:*"];
    let fate = |changes: &[Value]| {
        let drift = allowing(address, &["s3:GetObject"], &drifted);
        let plan = json!({"format_version": "1.2", "resource_changes": changes, "resource_drift": [drift]});
        let found = report(&plan.to_string());
        let drift = entry(&found, "drift", address);
        assert_eq!(
            (&drift["access_direction"], &drift["access_risks"]),
            (&json!("wider"), &json!(["admin"]))
        );
        drift["access_after_apply"].clone()
    };
    assert_eq!(fate(&[]), "stays");
    assert_eq!(
        fate(&[resource(address, json!({"before": {"tags": {}}, "after": {"tags": {"a": "b"}}}))]),
        "stays"
    );
    assert_eq!(fate(&[allowing(address, &drifted, &["s3:GetObject"])]), "undone");
    assert_eq!(fate(&[allowing(address, &drifted, &["iam:*"])]), "changed-again");
}

#[test]
fn widenings_lead_the_report_and_give_it_their_colour() {
    let denying = json!({"before": {"policy": policy("Deny", &["s3:a", "s3:b"])}, "after": {"policy": policy("Deny", &["s3:a"])}});
    let plan = plan_of([
        allowing("aws_iam_policy.a", &["s3:c", "s3:d"], &["s3:c"]),
        resource("aws_iam_policy.b", denying),
        allowing("aws_iam_policy.c", &["s3:c"], &["s3:c", "iam:PassRole"]),
    ]);
    let text = run(&["plan", "--color", "always"], &plan).stdout;
    let place = |part: &str| text.find(part).unwrap_or_else(|| panic!("{part}: {text}"));
    let parts =
        ["Access: 2 wider, 1 narrower.", "c (wider: admin)", "b (wider: lifts a deny)", "a (narrower)"];
    assert!(parts.map(place).is_sorted(), "{text}");
    assert!(text.contains("\x1b[31m- s3:b") && text.contains("\x1b[32m- s3:d"), "{text}");
    let alert =
        "> [!CAUTION]\n> This plan widens access in 2 resources.\n> - **admin**: `aws_iam_policy.c`\n";
    run(&["plan", "--output-format", "markdown"], &plan).expect(0, &[alert, "\n! - s3:b", "\n  - s3:d"]);
}

#[test]
fn a_name_in_the_alert_stays_text() {
    let plan = plan_of([allowing("aws_iam_policy.p[\"`<b>\n# c\"]", &["s3:a"], &["*"])]);
    run(&["plan", "--output-format", "markdown"], plan)
        .expect(0, &["**admin**: `aws_iam_policy.p[\"'<b>\\n# c\"]`\n"]);
}

#[test]
fn a_remark_gives_away_no_part_of_a_secret() {
    let arn = "arn:aws:iam::999999999999:role/partner";
    let statement = json!({"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"AWS": arn}});
    let role = json!({"arn": "arn:aws:iam::111111111111:role/r", "assume_role_policy": json!({"Statement": [statement]}).to_string()});
    let printed = |is_secret: bool| {
        all_formats(&plan_of([
            resource(
                "a_b.c",
                json!({"actions": ["no-op"], "after": {"v": arn}, "after_sensitive": {"v": is_secret}}),
            ),
            resource("aws_iam_role.r", json!({"actions": ["create"], "after": role})),
        ]))
    };
    assert!(printed(false).contains("lets in the account \"999999999999\""));
    let masked = printed(true);
    assert!(masked.contains("other-account") && !masked.contains("9999"), "{masked}");
}

#[test]
fn a_list_that_is_unknown_as_a_whole_may_hold_more_than_it_refers_to() {
    let guard = json!({"actions": ["create"], "after": {"policy": policy("Deny", &["s3:*"])}, "after_unknown": {"arn": true}});
    let role = json!({"before": {"managed_policy_arns": []}, "after": {}, "after_unknown": {"managed_policy_arns": true}});
    let changes = [resource("aws_iam_policy.p", guard), resource("aws_iam_role.r", role)];
    let references = json!({"references": ["aws_iam_policy.p.arn", "aws_iam_policy.p"]});
    let plan = configured(&changes, json!({"aws_iam_role.r": {"managed_policy_arns": references}}));
    assert_eq!(report(&plan)["resources"][1]["access_direction"], "unknown");
}
