//! Why an attribute that is no policy turns unknown.

use serde_json::{Value, json};

use crate::plan::support::{entry, fixture, read, report, resource, run};
use crate::support::run_in;

fn attribute<'r>(report: &'r Value, address: &str, path: &str) -> &'r Value {
    let mut attributes = entry(report, "change", address)["attributes"].as_array().unwrap().iter();
    attributes.find(|attribute| attribute["path"] == path).expect(path)
}

/// Adds a resource that is replaced because its `parent` turns unknown.
fn add_replaced(plan: &mut Value, address: &str, expression: Value) {
    let change = json!({"actions": ["delete", "create"], "before": {"id": "old", "parent": "old", "name": "old"},
        "after": {}, "after_unknown": {"id": true, "parent": true, "name": true}, "replace_paths": [["parent"]]});
    plan["resource_changes"].as_array_mut().unwrap().push(resource(address, change));
    let expressions = json!({"parent": expression, "name": {"references": ["local.name"]}});
    let configured = plan["configuration"]["root_module"]["resources"].as_array_mut().unwrap();
    configured.push(json!({"address": address, "expressions": expressions}));
}

fn id_of(address: &str) -> Value {
    json!({"references": [format!("{address}.id"), address]})
}

/// A tag edit on a VPC replaces a subnet, which replaces a host, which replaces a disk.
fn cascade() -> Value {
    let mut plan = serde_json::from_str(&read("unknown-forces-replacement/plan.json")).unwrap();
    add_replaced(&mut plan, "x_disk.d", id_of("x_host.h"));
    add_replaced(&mut plan, "x_host.h", id_of("aws_subnet.app"));
    plan
}

#[test]
fn a_configured_attribute_gets_its_cause_and_a_computed_one_gets_none() {
    let report = report(&cascade().to_string());
    let trails = &attribute(&report, "aws_subnet.app", "cidr_block")["trails"];
    assert_eq!(trails[0]["kind"], "direct-reference");
    assert_eq!(trails[0]["chain"], json!(["data.aws_vpc.main.cidr_block", "aws_vpc.main"]));
    assert_eq!(entry(&report, "change", "data.aws_vpc.main")["trails"][0]["kind"], "direct-reference");
    // `local.name` may well be null.
    for (address, path) in [("aws_subnet.app", "id"), ("x_host.h", "name")] {
        assert_eq!(attribute(&report, address, path)["trails"], json!([]));
    }
}

#[test]
fn a_cause_is_followed_through_a_module() {
    let folder = fixture("module-depends-on-replaces");
    let text = run_in(&folder, &["plan", "plan.json"], "").stdout;
    assert!(
        text.contains("wait for aws_cloudwatch_log_group.logs") && text.contains("drop depends_on"),
        "{text}"
    );
}

#[test]
fn a_cascade_stands_under_its_root() {
    let plan = cascade().to_string();
    assert_eq!(
        attribute(&report(&plan), "x_disk.d", "parent")["causes"],
        json!(["x_host.h.id", "aws_vpc.main"])
    );
    let text = run(&["plan"], &plan).stdout;
    let causes = text.split_once("Why values are unknown").unwrap().1;
    assert_eq!(causes.matches("cause: ").count(), 1, "{text}");
    assert!(
        ["aws_subnet.app.cidr_block", "x_host.h.parent", "x_disk.d.parent"]
            .iter()
            .all(|it| causes.contains(it))
    );
}

#[test]
fn a_cause_that_replaces_a_resource_comes_first() {
    let mut plan = cascade();
    let update = json!({"before": {"note": "a"}, "after": {}, "after_unknown": {"note": true}});
    plan["resource_changes"].as_array_mut().unwrap().insert(0, resource("x_y.updated", update));
    let configured =
        json!({"address": "x_y.updated", "expressions": {"note": {"references": ["local.note"]}}});
    plan["configuration"]["root_module"]["resources"].as_array_mut().unwrap().push(configured);
    let text = run(&["plan"], plan.to_string()).stdout;
    let causes: Vec<_> = text.lines().filter(|line| line.contains("cause: ")).collect();
    assert!(causes[0].contains("aws_vpc.main") && causes[1].contains("local.note"), "{text}");
}

#[test]
fn a_cascade_ends_at_a_resource_that_would_be_replaced_anyway() {
    for edit in [
        |host: &mut Value| host["action_reason"] = "replace_because_tainted".into(),
        |host: &mut Value| {
            host["change"]["after"]["size"] = 2.into();
            host["change"]["replace_paths"] = json!([["parent"], ["size"]]);
        },
    ] {
        let mut plan = cascade();
        edit(plan["resource_changes"].as_array_mut().unwrap().last_mut().unwrap());
        assert_eq!(
            attribute(&report(&plan.to_string()), "x_disk.d", "parent")["causes"],
            json!(["x_host.h.id"])
        );
    }
}

#[test]
fn a_trail_that_ends_early_is_told_where_it_forces_a_replacement() {
    let mut plan = cascade();
    add_replaced(&mut plan, "x_y.hidden", json!({"references": ["local.parent"]}));
    add_replaced(&mut plan, "x_y.constant", json!({"constant_value": null}));
    let report = report(&plan.to_string());
    assert_eq!(attribute(&report, "x_y.hidden", "parent")["trails"][0]["kind"], "trail-ends");
    assert_eq!(attribute(&report, "x_y.constant", "parent")["trails"], json!([]));
}

#[test]
fn a_circle_and_a_long_chain_of_replacements_end() {
    let mut plan = cascade();
    for (count, name) in [(2, "circle"), (300, "chain")] {
        for at in 0..count {
            add_replaced(
                &mut plan,
                &format!("x_{name}.r{at}"),
                id_of(&format!("x_{name}.r{}", (at + 1) % count)),
            );
        }
    }
    let report = report(&plan.to_string());
    assert_eq!(attribute(&report, "x_circle.r0", "parent")["causes"][0], "x_circle.r1.id");
    assert_eq!(attribute(&report, "x_chain.r0", "parent")["causes"][0], "x_chain.r1.id");
}

#[test]
fn only_a_line_that_turns_unknown_names_its_cause() {
    let key = json!({"actions": ["create"], "after": {}, "after_unknown": {"arn": true}});
    let tagged = json!({
        "before": {"tags": {"key": "a", "team": "a"}}, "after": {"tags": {"team": "b"}},
        "after_unknown": {"tags": {"key": true}},
    });
    let plan = json!({
        "format_version": "1.2",
        "resource_changes": [resource("x_key.k", key), resource("x_job.a", tagged)],
        "configuration": {"root_module": {"resources": [
            {"address": "x_key.k", "expressions": {}},
            {"address": "x_job.a", "expressions": {"tags": {"references": ["x_key.k.arn", "x_key.k"]}}},
        ]}},
    });
    run(&["plan"], plan.to_string()).expect(0, &["~ tags.key (because of x_key.k.arn): ", "~ tags.team: "]);
}
