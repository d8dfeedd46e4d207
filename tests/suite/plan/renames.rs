//! Deletes that are probably renames, and replacements that are accepted.

use serde_json::{Value, json};

use super::direction::{allowing, policy};
use super::support::{plan_of, report, resource, run};
use crate::support::Scratch;

fn deleted(address: &str, mut before: Value) -> Value {
    before["id"] = address.into();
    resource(address, json!({"actions": ["delete"], "before": before}))
}

fn created(address: &str, after: Value) -> Value {
    resource(address, json!({"actions": ["create"], "after": after, "after_unknown": {"id": true}}))
}

fn counted(mut change: Value, index: usize) -> Value {
    change["address"] = format!("{}[{index}]", change["address"].as_str().unwrap()).into();
    change["index"] = index.into();
    change
}

fn renamed_to(changes: impl IntoIterator<Item = Value>) -> Value {
    let report = report(&plan_of(changes));
    report["resources"].as_array().unwrap().iter().filter_map(|it| it["renamed_to"].as_str()).collect()
}

#[test]
fn a_rename_gets_its_moved_block_and_stays_a_delete() {
    let queue = json!({"name": "jobs", "delay_seconds": 5});
    let plan = plan_of([deleted("aws_sqs_queue.old", queue.clone()), created("aws_sqs_queue.new", queue)]);
    let block = "    moved {\n      from = aws_sqs_queue.old\n      to   = aws_sqs_queue.new\n    }\n";
    run(&["plan", "--fail-on", "delete"], plan)
        .expect(1, &["(probably renamed to aws_sqs_queue.new)", block]);
}

#[test]
fn only_noise_may_set_the_two_objects_apart() {
    let stored = json!({"name": "a", "path": "", "policy": policy("Allow", &["s3:a", "s3:b"])});
    let with =
        |address, after| renamed_to([deleted("aws_iam_policy.old", stored.clone()), created(address, after)]);
    let same = json!({"name": "a", "path": null, "policy": policy("Allow", &["s3:b", "s3:a"])});
    assert_eq!(with("aws_iam_policy.new", same.clone()), json!(["aws_iam_policy.new"]));
    assert_eq!(with("aws_iot_policy.new", same), json!([]));
    assert_eq!(
        with("aws_iam_policy.new", json!({"name": "a", "policy": policy("Allow", &["s3:a"])})),
        json!([])
    );
    assert_eq!(with("aws_iam_policy.new", json!({"name": "b", "policy": stored["policy"]})), json!([]));
    assert_eq!(renamed_to([deleted("x_y.old", json!({})), created("x_y.new", json!({}))]), json!([]));
}

#[test]
fn equal_objects_are_paired_by_their_keys_or_not_at_all() {
    let machine = || json!({"image": "base"});
    let old = [0, 1].map(|index| counted(deleted("x_y.old", machine()), index));
    let new = [1, 0].map(|index| counted(created("x_y.new", machine()), index));
    assert_eq!(renamed_to(old.iter().chain(&new).cloned()), json!(["x_y.new[0]", "x_y.new[1]"]));
    assert_eq!(renamed_to(old.into_iter().chain([created("x_y.new", machine())])), json!([]));
}

#[test]
fn a_shifted_count_is_named_without_a_block_that_terraform_would_refuse() {
    let replaced = json!({"actions": ["delete", "create"], "before": {"name": "a"}, "after": {"name": "b"}, "after_unknown": {"id": true}});
    let plan = plan_of([
        counted(resource("x_y.r", replaced), 0),
        counted(deleted("x_y.r", json!({"name": "b"})), 1),
    ]);
    let outcome = run(&["plan"], plan);
    assert!(
        !outcome
            .expect(0, &["x_y.r[1] (count has probably shifted: x_y.r[0] gets"])
            .stdout
            .contains("moved {")
    );
}

const ROW: &str = "[[accept]]\ntype = \"aws_*_policy\"\nwhen = \"replace\"\nreason = \"a new revision\"\n";

#[test]
fn an_accepted_replacement_passes_its_own_gate_and_no_other() {
    let replaced = |address| {
        let mut change = allowing(address, &["s3:a"], &["s3:b"]);
        change["change"]["actions"] = json!(["delete", "create"]);
        change
    };
    let scratch = Scratch::with([("tfnorm.toml", ROW)]);
    let accepted = plan_of([replaced("aws_iam_policy.p")]);
    let outcome = scratch.pipe("plan --fail-on replace --output-format markdown", &accepted);
    assert!(!outcome.expect(0, &["(accepted: a new revision)", "s3:b"]).stdout.contains("replaces 1"));
    scratch.pipe("plan --check", &accepted).expect(1, &[]);
    scratch.pipe("plan --fail-on access", &accepted).expect(1, &[]);
    scratch
        .pipe("plan --fail-on replace", plan_of([replaced("aws_iam_policy.p"), replaced("x_y.r")]))
        .expect(1, &[]);
    scratch.pipe("plan --fail-on delete", plan_of([deleted("aws_iam_policy.p", json!({}))])).expect(1, &[]);
}

#[test]
fn only_a_row_for_replacements_goes_without_an_attribute() {
    for (row, error) in [
        (format!("{ROW}attribute = \"a\"\n"), "no `attribute`"),
        (ROW.replace("\"replace\"", "\"any\""), "an `attribute`"),
    ] {
        Scratch::with([("tfnorm.toml", row)]).pipe("plan", plan_of([])).expect(2, &["tfnorm.toml:", error]);
    }
}
