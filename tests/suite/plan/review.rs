//! What a reviewer sees: the order of a report, the content of creates and deletes, and each thing once.

use serde_json::{Value, json};

use crate::plan::support::{all_formats, plan_of, read, report, resource, run};

fn text(plan: &str) -> String {
    run(&["plan"], plan).stdout
}

fn markdown(plan: &str) -> String {
    let markdown = run(&["plan", "--output-format", "markdown"], plan).stdout;
    assert!(markdown.len() < 65_000 && markdown.matches("```").count().is_multiple_of(2));
    markdown
}

fn update(address: &str, before: Value, after: Value) -> Value {
    resource(address, json!({"before": before, "after": after}))
}

fn create(address: &str, after: Value) -> Value {
    resource(address, json!({"actions": ["create"], "after": after}))
}

fn delete(address: &str, before: Value) -> Value {
    resource(address, json!({"actions": ["delete"], "before": before}))
}

fn with(plan: String, key: &str, value: Value) -> String {
    let mut plan: Value = serde_json::from_str(&plan).unwrap();
    plan[key] = value;
    plan.to_string()
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    let positions =
        parts.iter().map(|part| text.find(part).unwrap_or_else(|| panic!("no {part} in:\n{text}")));
    assert!(positions.is_sorted(), "{text}");
}

#[test]
fn a_pull_request_takes_a_tenth_of_terraforms_lines() {
    let plan = read("pull-request/plan.json");
    let text = text(&plan);
    assert!(text.lines().count() <= 120, "{text}");
    assert_in_order(
        &text,
        &[
            "1 to delete",
            "Logs must be kept",
            "aws_sns_topic.legacy",
            "aws_ecs_task_definition.api",
            "Allow * on *",
            "AdministratorAccess",
            "5432",
            "+ s3:DeleteObject",
            "aws_cloudwatch_log_group",
        ],
    );
    assert_eq!(text.matches("drop depends_on").count(), 1);
    assert!(!(all_formats(&plan) + &run(&["plan", "-v"], &plan).stdout).contains("hunter2"));
}

#[test]
fn failed_checks_are_named_and_others_are_not() {
    let check = |name: &str, status: &str, problems: Value| {
        let address = json!({"to_display": name});
        json!({"address": address, "status": status, "instances": [{"address": address, "status": status, "problems": problems}]})
    };
    let checks = json!([
        check("check.a", "fail", json!([{"message": "Not\n```hunter22"}])),
        check("output.b", "error", json!(null)),
        check("check.passes", "pass", json!(null)),
        check("check.waits", "unknown", json!(null)),
    ]);
    let owner = json!({"actions": ["no-op"], "after": {"v": "hunter22"}, "after_sensitive": {"v": true}});
    let plan = with(plan_of([resource("a_b.c", owner)]), "checks", checks);
    assert_eq!(
        text(&plan),
        "Failed: check.a: Not ```(sensitive value)\nFailed: output.b\nNo resource changes.\n"
    );
    assert!(markdown(&plan).contains("2 checks or conditions fail."));
    assert_eq!(report(&plan)["failed_checks"][1], json!({"address": "output.b", "message": null}));
}

#[test]
fn a_create_drops_defaults_but_no_block() {
    let after = json!({"name": "n", "encrypted": false, "retention": 7, "unset": "", "rule": [{"port": 22, "mode": "auto"}],
        "generated": [{"cidr": "0.0.0.0/0"}], "mixed": [{"a": 1}, {"b": 2}]});
    let mut created = create("a_b.c", after);
    created["change"]["after_unknown"] = json!({"arn": true, "role": true});
    let expressions = json!({"name": {}, "encrypted": {}, "rule": [{"port": {}}], "mixed": [{"a": {}}],
        "role": {"references": ["a_b.r.name", "a_b.r"]}});
    let configuration =
        json!({"root_module": {"resources": [{"address": "a_b.c", "expressions": expressions}]}});
    let plan = with(plan_of([created.clone()]), "configuration", configuration);
    assert_eq!(
        report(&plan)["resources"][0]["content"],
        json!({"name": "n", "encrypted": false, "rule": [{"port": 22}], "generated": [{"cidr": "0.0.0.0/0"}],
            "mixed": [{"a": 1}, {"b": 2}], "role": "(known after apply, from a_b.r.name)"})
    );
    assert!(text(&plan).contains("-v shows 3 more values.") && !text(&plan).contains("arn"));
    assert!(run(&["plan", "-v"], &plan).stdout.contains(r#"retention: 7, rule[0].mode: "auto""#));
    assert!(
        text(&plan_of([created])).contains("retention: 7"),
        "without a configuration nothing is a default"
    );
}

#[test]
fn a_delete_shows_its_name_and_its_access() {
    let policy = json!({"Statement": {"Effect": "Deny", "NotAction": "s3:Get*", "NotPrincipal": {"AWS": "a"},
        "Resource": "*", "Condition": {"Bool": {"aws:SecureTransport": false}}}});
    let before = json!({"id": "r", "name": "r", "path": "/long/", "managed_policy_arns": ["arn:p"],
        "inline_policy": [{"name": "guard", "policy": policy.to_string()}]});
    let text = text(&plan_of([delete("aws_iam_role.r", before)]));
    let sentence = "Deny all actions but s3:Get* on * for all but AWS a if aws:SecureTransport Bool false";
    assert_in_order(&text, &["arn:p", "name: \"r\"", sentence]);
    assert!(!text.contains("/long/"), "{text}");
}

fn replace(address: &str, before: Value, changed: Value) -> Value {
    let (mut after, name) = (before.clone(), changed.as_object().unwrap().keys().next().unwrap());
    after[name] = changed[name].clone();
    let actions = ["delete", "create"];
    resource(
        address,
        json!({"actions": actions, "before": before, "after": after, "replace_paths": [[name]]}),
    )
}

#[test]
fn the_addresses_that_a_listener_rule_admits_are_access_and_its_paths_are_not() {
    let code = |condition: &str| {
        let side = |value| json!({"condition": [{condition: [{"values": [value]}]}]});
        let change = json!({"before": side("10.0.0.0/8"), "after": side("0.0.0.0/0")});
        run(&["plan", "--fail-on", "access"], plan_of([resource("aws_lb_listener_rule.r", change)])).code
    };
    assert_eq!([code("source_ip"), code("path_pattern")], [1, 0]);
}

#[test]
fn a_delete_without_a_name_shows_what_identifies_it() {
    let manifest =
        json!({"kind": "Job", "metadata": {"name": "sync", "namespace": "prod"}, "spec": {"a": "b"}});
    let route = json!({"id": "r-1", "route_table_id": "rtb-1", "destination_cidr_block": "0.0.0.0/0",
        "destination_prefix_list_id": "", "state": "active"});
    let plan = plan_of([
        delete("kubernetes_manifest.a", json!({"manifest": manifest})),
        delete("aws_route.a", route),
    ]);
    assert_eq!(
        [0, 1].map(|at| report(&plan)["resources"][at]["content"].clone()),
        [
            json!({"manifest.kind": "Job", "manifest.metadata.name": "sync", "manifest.metadata.namespace": "prod"}),
            json!({"route_table_id": "rtb-1", "destination_cidr_block": "0.0.0.0/0"}),
        ]
    );
}

#[test]
fn a_replacement_shows_its_name_and_a_lost_snapshot_unless_those_change() {
    let plan = |skips: bool, changed: Value| {
        let before =
            json!({"id": "db-1", "identifier": "orders", "skip_final_snapshot": skips, "engine": "a"});
        plan_of([replace("aws_db_instance.a", before, changed)])
    };
    let kept = |skips, changed| report(&plan(skips, changed))["resources"][0]["replaced"].clone();
    assert_eq!(
        kept(true, json!({"engine": "b"})),
        json!({"identifier": "orders", "skip_final_snapshot": true})
    );
    assert_eq!(kept(false, json!({"engine": "b"})), json!({"identifier": "orders"}));
    assert_eq!(kept(false, json!({"identifier": "sales"})), Value::Null);
    assert_in_order(
        &text(&plan(true, json!({"engine": "b"}))),
        &["replace aws_db", r#"identifier: "orders", skip_final_snapshot: true"#, "~ engine"],
    );
}

#[test]
fn a_replacement_shows_a_name_that_is_only_respelled() {
    let record = json!({"name": "a.example.com", "zone_id": "Z1"});
    let plan = plan_of([replace(
        "aws_route53_record.a",
        record,
        json!({"name": "a.example.com.", "zone_id": "Z2"}),
    )]);
    assert_eq!(report(&plan)["resources"][0]["replaced"], json!({"name": "a.example.com"}));
}

#[test]
fn replacements_that_differ_only_in_their_names_stand_once() {
    let named =
        |name: &str| replace(&format!("a_b.{name}"), json!({"name": name, "zone": 1}), json!({"zone": 2}));
    let text = text(&plan_of(["x", "y"].map(named)));
    assert_in_order(&text, &["replace 2 resources", "~ zone", r#"a_b.x: name: "x""#, r#"a_b.y: name: "y""#]);
    assert_eq!(text.matches("~ zone").count(), 1);
}

#[test]
fn the_name_of_a_replacement_is_masked() {
    let mut owner = create("a_b.owner", json!({"v": "hunter22"}));
    owner["change"]["after_sensitive"] = json!({"v": true});
    let copy = replace("a_b.copy", json!({"name": "db-hunter22", "zone": 1}), json!({"zone": 2}));
    let printed = all_formats(&plan_of([owner, copy]));
    assert!(!printed.contains("hunter22"), "{printed}");
}

#[test]
fn the_content_of_creates_and_deletes_is_masked() {
    let mut owner = create("a_b.owner", json!({"v": "hunter22", "w": "hunt", "copy": "x-hunter22"}));
    owner["change"]["after_sensitive"] = json!({"v": true, "w": true});
    let copies =
        json!({"name": "hunt", "url": "db://hunter22", "hunter22": 1, "script": "aHVudGVyMjIgYW5kIG1vcmU="});
    let unmarked = create("aws_db_instance.d", json!({"password": "hunter33", "engine": "shown"}));
    let plan = plan_of([owner, create("a_b.new", copies.clone()), delete("a_b.old", copies), unmarked]);
    let printed = all_formats(&plan) + &run(&["plan", "-v"], &plan).stdout;
    assert!(!printed.contains("hunt") && !printed.contains("aHVu") && printed.contains("shown"), "{printed}");
}

#[test]
fn access_comes_before_the_rest_with_what_stays_of_its_rule() {
    let member = |member: &str| json!({"role": "roles/owner", "members": [member]});
    let rule = |port: &str| json!({"security_rule": [{"name": "a", "access": "Allow", "port": port}, {"name": "b", "access": "Deny"}]});
    let plan = plan_of([
        update("aws_iam_role.tagged", json!({"tags": {"a": "1"}}), json!({"tags": {"a": "2"}})),
        update("google_project_iam_binding.b", member("user:a"), member("user:b")),
        update("azurerm_network_security_group.g", rule("22"), rule("*")),
    ]);
    let text = text(&plan);
    assert_in_order(
        &text,
        &["Changes of access", "user:b", "role: \"roles/owner", "\"*\"", "Allow", "Other changes", "tagged"],
    );
    assert!(!text.contains("Deny"), "{text}");
    let changes_access: Vec<_> =
        (0..3).map(|at| report(&plan)["resources"][at]["changes_access"].clone()).collect();
    assert_eq!(changes_access, [false, true, true]);
}

#[test]
fn equal_changes_stand_once_and_one_that_differs_stands_alone() {
    let side =
        |team: &str, size: u8| json!({"tags": {"team": team}, "tags_all": {"team": team}, "size": size});
    let queue = |n, after| update(&format!("aws_sqs_queue.q{n}"), side("a", 1), after);
    let plan = plan_of([
        queue(0, side("b", 1)),
        queue(1, side("b", 2)),
        queue(2, side("b", 1)),
        queue(3, side("B", 1)),
    ]);
    let expected = r#"Plan: 4 to update.

Changes
  update aws_sqs_queue.q1 (and shared changes)
    ~ size: 1 -> 2
  update aws_sqs_queue.q3
    ~ tags.team: "a" -> "B"
  update 3 resources
    aws_sqs_queue.q0, aws_sqs_queue.q1, aws_sqs_queue.q2
    ~ tags.team: "a" -> "b"

-v shows 4 more values.
Changes: 4 real.
"#;
    assert_eq!(text(&plan), expected);
}

#[test]
fn changes_that_only_look_equal_are_not_merged() {
    let secret = |name: &str, new: &str| {
        resource(name, json!({"before": {"v": "old"}, "after": {"v": new}, "after_sensitive": {"v": true}}))
    };
    let long = |name: &str, end: &str| create(name, json!({"script": "true\n".repeat(30) + end}));
    let text = text(&plan_of([
        secret("a_b.a", "x1"),
        secret("a_b.b", "x2"),
        long("a_b.c", "1"),
        long("a_b.d", "2"),
    ]));
    assert!(!text.contains("2 resources"), "{text}");
}

#[test]
fn tags_all_shows_where_it_does_not_mirror_tags() {
    let side = |own: &str, default: &str| json!({"tags": {"a": own}, "tags_all": {"a": own, "b": default}});
    let text = text(&plan_of([update("aws_vpc.v", side("1", "x"), side("2", "y"))]));
    assert!(text.contains("tags_all.b") && !text.contains("tags_all.a"), "{text}");
}

#[test]
fn the_old_content_of_an_echo_is_folded() {
    let printed = |address: &str| {
        let change = json!({"before": {"metadata": [{"notes": "old-notes"}]}, "after": {}, "after_unknown": {"metadata": true}});
        text(&plan_of([resource(address, change)]))
    };
    assert!(
        printed("helm_release.a").contains("known after apply: metadata")
            && !printed("helm_release.a").contains("old-notes")
    );
    assert!(printed("other_release.a").contains("old-notes"));
}

#[test]
fn a_comment_names_every_delete_and_counts_what_it_cuts() {
    let creates =
        |count| (0..count).map(|n| create(&format!("a_b.created_{n}"), json!({"name": format!("{n:090}")})));
    let deletes =
        |count| (0..count).map(|n| delete(&format!("a_b.deleted_{n}_"), json!({"name": format!("{n:091}")})));
    let names = |text: &str, word: &str| text.matches(&format!("a_b.{word}_")).count();

    let details_cut = markdown(&plan_of(creates(1000).chain(deletes(1))));
    assert!(names(&details_cut, "created") == 1000 && !details_cut.contains("omitted"));
    assert!(details_cut.contains("Cut to fit a comment:** details of "));

    for count in [1, 2500] {
        let text = markdown(&plan_of(creates(3000).chain(deletes(count))));
        assert_eq!(names(&text, "deleted"), count);
        assert!(text.contains(&format!("omitted {} to create", 3000 - names(&text, "created"))), "{count}");
    }
    let text = markdown(&plan_of(creates(5).chain(deletes(9000))));
    assert!(text.contains(&format!("omitted {} to delete", 9000 - names(&text, "deleted"))));
}

#[test]
fn deletes_and_access_have_colours_of_their_own() {
    let plan = plan_of([delete("a_b.c", json!({})), create("aws_iam_role_policy_attachment.a", json!({}))]);
    let colored = run(&["plan", "--color", "always"], plan).stdout;
    assert!(
        colored.contains("\x1b[31mdelete a_b.c") && colored.contains("\x1b[35mChanges of access"),
        "{colored:?}"
    );
}
