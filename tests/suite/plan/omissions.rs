//! Nothing real is left out: of a report, of its section on access, of a comment that is cut, or of a gate.

use serde_json::{Value, json};

use crate::plan::support::{plan_of, read, report, resource, run};
use crate::support::Scratch;

fn safety(name: &str) -> String {
    read(&format!("safety/{name}.json"))
}

fn text(plan: &str) -> String {
    run(&["plan"], plan).stdout
}

fn update(address: &str, before: Value, after: Value) -> Value {
    resource(address, json!({"before": before, "after": after}))
}

fn create(address: &str, after: Value) -> Value {
    resource(address, json!({"actions": ["create"], "after": after}))
}

fn admin_policy() -> String {
    json!({"Statement": [{"Effect": "Allow", "Action": "iam:*", "Resource": "*"}]}).to_string()
}

#[test]
fn a_report_says_what_terraform_says() {
    for (name, said) in [
        ("actions", "invoke action.aws_lambda_invoke.migrate (after create of terraform_data.release)"),
        ("actions", r#"function_name: "drop-old-tables""#),
        ("configured-empty-list", "policy_arns: []"),
        ("dynamic-block", "days: 1"),
        ("enabled-false", "(its enabled is false)"),
        ("long-policy-text", "sudo"),
        ("long-template", "AdministratorAccess"),
        ("same-text-in-gzip", "the same text, compressed differently"),
        ("write-only", "value_wo: (write-only)"),
    ] {
        let printed = text(&safety(name));
        assert!(printed.contains(said), "{name}: {printed}");
    }
    let import = json!({"actions": ["no-op"], "importing": {"identity": {"bucket": "archive"}}});
    let delete =
        json!({"actions": ["delete"], "before": {"id": "i-1", "tags": {"Name": "orders", "team": "blue"}}});
    let printed = text(&plan_of([resource("aws_s3_bucket.b", import), resource("aws_instance.i", delete)]));
    assert!(printed.contains(r#"(import identity {bucket: "archive"})"#), "{printed}");
    assert!(printed.contains(r#"tags.Name: "orders""#) && !printed.contains("blue"), "{printed}");
}

#[test]
fn what_nobody_set_and_what_grants_nothing_is_still_folded() {
    let long: String = (0..40).map(|number| format!("echo {number}\n")).collect();
    let printed = text(&plan_of([create("a_b.c", json!({"script": long, "members": [], "key_wo": null}))]));
    assert!(
        printed.contains("20 more lines (-v)") && !printed.contains("members") && !printed.contains("key_wo")
    );
}

#[test]
fn a_policy_of_an_unknown_provider_is_not_cut() {
    let rules: String = (0..40).map(|number| format!("allow {number}\n")).collect();
    assert!(text(&plan_of([create("acme_queue.q", json!({"policy": rules}))])).contains("allow 39"));
}

#[test]
fn a_dynamic_block_that_is_unknown_is_not_taken_for_a_computed_value() {
    let change =
        json!({"actions": ["create"], "after": {}, "after_unknown": {"ingress": true, "egress": true}});
    let plan = json!({
        "format_version": "1.2",
        "resource_changes": [resource("aws_security_group.g", change)],
        "configuration": {"root_module": {"resources": [{"address": "aws_security_group.g"}]}},
    });
    let source = "resource \"aws_security_group\" \"g\" {\n  dynamic \"ingress\" {\n    for_each = local.ips\n    content {}\n  }\n}\n";
    let outcome = Scratch::with([("main.tf", source)]).pipe("plan", plan.to_string());
    outcome.expect(0, &["Changes of access", "ingress: (known after apply)"]);
    assert!(!outcome.stdout.contains("egress"));
}

#[test]
fn the_numbers_of_a_rule_are_ports_only_for_tcp_and_udp() {
    for (protocol, from, to, said) in [
        ("-1", 0, 0, "all traffic, cidr"),
        ("50", 22, 22, "all traffic of protocol 50 (EC2 ignores port 22)"),
        ("icmp", 8, -1, "icmp type 8 code any"),
        ("6", 80, 81, "tcp port 80 to 81"),
    ] {
        let rule =
            json!({"protocol": protocol, "from_port": from, "to_port": to, "cidr_blocks": ["10.0.0.0/8"]});
        let printed = text(&plan_of([create("aws_security_group.g", json!({"ingress": [rule]}))]));
        assert!(printed.contains(said), "{printed}");
    }
}

#[test]
fn a_yaml_tag_and_a_second_document_are_more_than_layout() {
    let is_layout = |before: &str, after: &str| {
        let change = update("helm_release.r", json!({"values": [before]}), json!({"values": [after]}));
        let printed = text(&plan_of([change]));
        assert!(!printed.contains("at [0]"), "{printed}");
        printed.contains("only the layout differs")
    };
    assert!(is_layout("a: !Ref b\nc: 1\n", "a:  !Ref b\nc: 1\n"));
    assert!(!is_layout("a: !Ref b\nc: 1\n", "a: \"!Ref b\"\nc: 1\n"));
    assert!(!is_layout("a: 1\n---\nb: 2\n", "- a: 1\n- b: 2\n"));
}

#[test]
fn access_is_found_on_three_clouds_and_not_beside_it() {
    let listed = |plan: &str| -> Vec<bool> {
        report(plan)["resources"].as_array().unwrap().iter().map(|it| it["changes_access"] == true).collect()
    };
    assert_eq!(listed(&safety("access-of-three-clouds")), [true; 10]);
    let edit = |address, shape: fn(&str) -> Value| update(address, shape("a"), shape("b"));
    let twins = plan_of([
        edit("aws_lambda_function.a", |it| json!({"environment": [{"variables": {"role_arn": it}}]})),
        edit(
            "aws_ecs_service.a",
            |it| json!({"network_configuration": [{"security_groups": ["s"], "subnets": [it]}]}),
        ),
        edit("aws_vpc.a", |it| json!({"cidr_block": it})),
        edit(
            "azurerm_linux_web_app.a",
            |it| json!({"site_config": [{"ip_restriction": [], "health_check_path": it}]}),
        ),
        create(
            "aws_eks_cluster.a",
            json!({"vpc_config": [{"subnet_ids": ["a"], "endpoint_public_access": false}]}),
        ),
    ]);
    assert_eq!(listed(&twins), [false; 5]);
}

#[test]
fn of_a_new_workload_only_its_role_and_its_groups_are_access() {
    let function = json!({
        "role": "runner",
        "environment": [{"variables": {"LEVEL": "debug"}}],
        "vpc_config": [{"security_group_ids": ["sg-1"], "subnet_ids": ["subnet-1"]}],
    });
    let printed = text(&plan_of([create("aws_lambda_function.f", function)]));
    let (access, other) = printed.split_once("Other changes").expect(&printed);
    assert!(access.contains("runner") && access.contains("sg-1"), "{printed}");
    assert!(["debug", "subnet-1"].iter().all(|it| other.contains(it) && !access.contains(it)), "{printed}");
}

#[test]
fn a_policy_leaves_the_changes_of_access_only_if_the_source_shows_it_equal() {
    let is_listed = |report: &Value, address: &str| {
        crate::plan::support::entry(report, "change", address)["changes_access"] == true
    };
    assert!(is_listed(&report(&safety("wildcard-after-unknown")), "aws_iam_policy.ci"));
    let plan = read("deferred-update/plan.json");
    assert!(is_listed(&report(&plan), "aws_iam_policy.expected_equal"));
    let with_source =
        run(&["plan", "--output-format", "json", "--source", "../deferred-update"], &plan).json();
    assert!(!is_listed(&with_source, "aws_iam_policy.expected_equal"));
}

#[test]
fn the_echo_of_a_renamed_resource_is_no_manual_edit_but_another_policy_is() {
    let gate = |plan: &str| run(&["plan", "--fail-on", "drift"], plan).code;
    let mut plan: Value = serde_json::from_str(&safety("renamed-inline-policy")).unwrap();
    assert_eq!(gate(&plan.to_string()), 0);
    plan["resource_drift"][0]["change"]["after"]["inline_policy"][0]["policy"] = admin_policy().into();
    assert_eq!(gate(&plan.to_string()), 1);
}

fn routine(count: usize, old_size: usize) -> impl Iterator<Item = Value> {
    (0..count).map(move |at| {
        update(&format!("aws_sqs_queue.routine{at}"), json!({"size": old_size}), json!({"size": at + 1}))
    })
}

#[test]
fn a_comment_keeps_the_policies_and_deletes_of_every_plan_before_anything_routine() {
    let drift = update(
        "aws_iam_role.edited",
        json!({"inline_policy": []}),
        json!({"inline_policy": [{"policy": admin_policy()}]}),
    );
    let delete =
        resource("aws_db_instance.orders", json!({"actions": ["delete"], "before": {"id": "orders"}}));
    let last = json!({"format_version": "1.2", "resource_changes": [delete], "resource_drift": [drift]});
    let plans = (100..220).map(|at| (format!("plans/app{at}.json"), plan_of(routine(20, at))));
    let folder = Scratch::with(plans.chain([("plans/web.json".to_owned(), last.to_string())]));
    let comment = folder.run("plan plans --output-format markdown");
    comment.expect(
        0,
        &[
            "web.json: delete aws_db_instance.orders",
            "web.json: drift aws_iam_role.edited",
            "iam:*",
            "Cut to fit",
        ],
    );
    assert!(comment.stdout.len() < 65_000 && comment.stdout.contains("routine0"));
}

#[test]
fn nothing_routine_stays_while_a_policy_is_cut() {
    let policy = |at| {
        let statements = (0..30)
            .map(|number| json!({"Effect": "Allow", "Action": "s3:*", "Resource": format!("{at}/{number}")}));
        let policy = json!({"Statement": Vec::from_iter(statements)}).to_string();
        create(&format!("aws_iam_policy.p{at}"), json!({"policy": policy}))
    };
    let comment =
        run(&["plan", "--output-format", "markdown"], plan_of(routine(3, 0).chain((0..100).map(policy))))
            .stdout;
    assert!(comment.contains("aws_iam_policy.p99") && !comment.contains("routine"), "{comment}");
}

#[test]
fn a_gate_passes_over_no_plan_in_a_folder() {
    let quiet = plan_of([]);
    let destroys = plan_of([resource("a_b.c", json!({"actions": ["delete"], "before": {}}))]);
    let archive = |member: &str| format!("PK\u{3}\u{4}{}{member}", "\0".repeat(26));
    let gate = |path: &str, content: &str| {
        let folder = Scratch::with([("plans/app/plan.json", quiet.as_str()), (path, content)]);
        folder.run("plan plans --fail-on delete").code
    };
    assert_eq!(gate("plans/prod/.terragrunt-stack/db/tfplan.json", &destroys), 1);
    assert_eq!(gate("plans/db/.terragrunt-cache/x/out.json", &destroys), 1);
    let sorted = destroys.replacen('{', &format!(r#"{{"configuration":{{"x":"{}"}},"#, "x".repeat(600)), 1);
    assert_eq!(gate("plans/db/.terragrunt-cache/x/sorted.json", &sorted), 1);
    assert_eq!(gate("plans/db/plan.txt", &destroys), 1);
    assert_eq!(gate("plans/db/plan.out", &archive("tfplan")), 2);
    assert_eq!(gate("plans/app/other.out", &archive("tfplan")), 2);
    assert_eq!(
        gate("plans/db/plan.out", r#"{"meta":{"key_provider.pbkdf2.k":"e30="},"encrypted_data":"AA=="}"#),
        2
    );

    assert_eq!(gate("plans/app/plan.out", &archive("tfplan")), 0, "its JSON is beside it");
    let both = Scratch::with([("plan.json", quiet.clone()), ("plan.bin", archive("tfplan"))]);
    both.run("plan plan.bin plan.json").expect(0, &["1 plan: 1 quiet"]);
    std::fs::write(both.path("plan.destroy"), archive("tfplan")).unwrap();
    both.run("plan .").expect(2, &["plan.destroy is a binary plan"]);
    assert_eq!(gate("plans/app/function.zip", &archive("index.js")), 0);
    assert_eq!(gate("plans/db/.terragrunt-cache/x/template.json", "{ ${members} }"), 0);
}
