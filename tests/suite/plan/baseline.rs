//! `--baseline`: what is old is set apart, and no edit ever is.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::plan::support::{plan_of, resource};
use crate::support::{Outcome, Scratch};

const SAME: &str = "The same as the baseline: nothing new, and nothing gone.\n";
const ALSO: &str = "Also planned without this change";

fn against(plan: &str, base: &str, flags: &str) -> Outcome {
    Scratch::with([("plan.json", plan), ("base.json", base)])
        .run(&format!("plan plan.json --baseline base.json {flags}"))
}

fn update(address: &str, before: &Value, after: Value) -> Value {
    resource(address, json!({"before": before, "after": after}))
}

/// A plan of `acme_thing.x` whose configuration has these expressions.
fn configured(change: &Value, expressions: Value) -> String {
    let block = json!({"address": "acme_thing.x", "mode": "managed", "type": "acme_thing", "name": "x", "expressions": expressions});
    json!({
        "format_version": "1.2",
        "resource_changes": [resource("acme_thing.x", change.clone())],
        "configuration": {"root_module": {"resources": [block]}},
    })
    .to_string()
}

#[test]
fn an_edit_stands_out_from_an_old_difference_in_the_same_map() {
    let stored = json!({"size": 1, "tags": {"Scan": "on", "Team": "a"}});
    let plan = |team| plan_of([update("acme_thing.x", &stored, json!({"size": 2, "tags": {"Team": team}}))]);
    let outcome = against(&plan("b"), &plan("a"), "--check");
    let (own, old) = outcome.expect(1, &["This change: 1 to update."]).stdout.split_once(ALSO).unwrap();
    assert!(
        own.contains(r#"tags.Team: "a" -> "b""#) && !own.contains("Scan") && !own.contains("size"),
        "{own}"
    );
    assert!(old.contains("update acme_thing.x: size, tags.Scan"), "{old}");

    let verbose = against(&plan("b"), &plan("a"), "-v").stdout;
    let old = verbose.split_once(ALSO).unwrap().1;
    assert!(
        old.contains("size: 1 -> 2") && old.contains(r#"tags.Scan: "on""#) && !old.contains("Team"),
        "{old}"
    );

    let entry = &against(&plan("b"), &plan("a"), "--output-format json").json()["resources"][0];
    let marks = [entry, &entry["attributes"][0], &entry["attributes"][1]].map(|it| it["in_baseline"].clone());
    assert_eq!(marks, [false, true, false]);
}

#[test]
fn a_reformatted_policy_is_the_same_and_new_noise_is_not() {
    let policy = |actions: Value| json!({"policy": json!({"Statement": [{"Effect": "Allow", "Action": actions, "Resource": "*"}]}).to_string()});
    let plan =
        |actions| plan_of([update("aws_iam_policy.p", &policy(json!(["s3:A", "s3:B"])), policy(actions))]);
    let outcome = against(&plan(json!(["s3:A", "s3:C"])), &plan(json!(["s3:C", "s3:A"])), "--check");
    assert!(outcome.stdout.starts_with(SAME), "{}", outcome.stdout);
    outcome.expect(0, &["Changes of access", "(also planned without this change)", "+ s3:C"]);

    against(&plan(json!(["s3:B", "s3:A"])), &plan_of([]), "--check")
        .expect(0, &["This change: 1 to update."]);
    against(&plan_of([]), &plan(json!(["s3:C"])), "--check")
        .expect(0, &["nothing new.", "1 change of the baseline"]);
}

#[test]
fn only_the_gate_for_changes_passes_over_the_baseline() {
    let delete = json!({"actions": ["delete"], "before": {"name": "orders"}, "after": null});
    let plan = plan_of([resource("aws_db_instance.orders", delete)]);
    against(&plan, &plan, "--fail-on change")
        .expect(0, &["Deletes and replacements", "(also planned", "orders\""]);
    against(&plan, &plan, "--fail-on delete").expect(1, &[SAME]);
}

#[test]
fn the_same_values_in_another_block_are_an_edit() {
    let rules = |first, second| json!({"rule": [{"port": 1, "mode": first}, {"port": 2, "mode": second}]});
    let plan = |first, second| plan_of([update("acme_thing.x", &rules("a", "a"), rules(first, second))]);
    against(&plan("a", "b"), &plan("b", "a"), "--check").expect(1, &["No longer planned"]);
}

#[test]
fn what_shows_no_edit_may_still_hide_one() {
    let stored = json!({"items": ["a"], "key": "old"});
    let plan = |after| plan_of([update("acme_thing.x", &stored, after)]);
    let items = |items| plan(json!({"items": items, "key": "old"}));
    against(&items(["c", "a"]), &items(["a", "c"]), "--check").expect(1, &[r#""c""#]);
    against(&plan(stored.clone()), &plan(stored.clone()), "--check").expect(1, &["no visible difference"]);

    let secret = |key| {
        let marks = json!({"key": true});
        let change = json!({"before": stored, "after": {"items": ["a"], "key": key}, "before_sensitive": marks, "after_sensitive": marks});
        plan_of([resource("acme_thing.x", change)])
    };
    against(&secret("hunter-one"), &secret("hunter-one"), "--check").expect(0, &[SAME]);
    assert!(
        !against(&secret("hunter-one"), &secret("hunter-two"), "--check -v")
            .expect(1, &[])
            .both()
            .contains("hunter")
    );
}

#[test]
fn an_unknown_value_is_old_only_if_neither_configuration_sets_it() {
    let change =
        json!({"before": {"size": 1, "stamp": "x"}, "after": {"size": 2}, "after_unknown": {"stamp": true}});
    let unset = configured(&change, json!({}));
    let set = configured(&change, json!({"stamp": {}}));
    against(&unset, &unset, "--check").expect(0, &[SAME]);
    for (plan, base) in [(&set, &set), (&unset, &set), (&set, &unset)] {
        against(plan, base, "--check").expect(1, &["stamp"]);
    }
}

#[test]
fn a_dynamic_block_beside_a_static_one_is_configured() {
    let change = json!({
        "before": {"rule": [{"port": 1, "to": "a"}, {"port": 2, "to": "b"}]},
        "after": {"rule": [{"port": 1, "to": "a"}, {"port": 2}]},
        "after_unknown": {"rule": [{}, {"to": true}]},
    });
    let port = json!({"port": {"constant_value": 1}});
    let mixed = configured(&change, json!({"rule": [port]}));
    against(&mixed, &mixed, "--check").expect(1, &[]);
    let both_static = configured(&change, json!({"rule": [port, port]}));
    against(&both_static, &both_static, "--check").expect(0, &[SAME]);
}

#[test]
fn folders_match_by_name_and_a_plan_without_a_match_is_new() {
    let plan = plan_of([update("acme_thing.x", &json!({"size": 1}), json!({"size": 2}))]);
    let project = Scratch::with([
        ("pr/a/plan.json", &plan),
        ("base/a/plan.json", &plan),
        ("none/.keep", &String::new()),
    ]);
    assert!(project.run("plan pr --baseline base --check").expect(0, &[]).stdout.starts_with(SAME));
    project.run("plan pr/a/plan.json --baseline base --check").expect(0, &[SAME]);
    project.run("plan pr --baseline none --check").expect(1, &["all of it is new"]);
    project.run("plan pr/a/plan.json --baseline . --check").expect(1, &["all of it is new"]);

    project.write("base/old.json", &plan);
    project.run("plan pr --baseline base --check").expect(0, &["Not compared: 1 plan"]);
    project.write("pr/plan.json", &plan);
    project
        .run("plan pr --baseline base --check --output-format markdown")
        .expect(1, &["**This change: 1 to update.**"]);

    project.run("plan pr --baseline missing").expect(2, &["--baseline missing: cannot read"]);
    project.run("plan pr --baseline base/old.json").expect(2, &["several plans need a folder"]);
    project.write("base/a/plan.json", "{");
    project.run("plan pr --baseline base").expect(2, &["base/a/plan.json"]);
}

/// Few names and values, so that the two sides often agree in part.
fn values() -> impl Strategy<Value = Value> {
    let key = || prop::sample::select(vec!["name", "a", "b"]).prop_map(String::from);
    let scalar =
        prop::sample::select(vec![json!(null), json!(""), json!("x"), json!("y"), json!(1), json!(true)]);
    let value = scalar.prop_recursive(3, 12, 3, move |inner| {
        let map = prop::collection::btree_map(key(), inner.clone(), 0..3).prop_map(|members| json!(members));
        prop_oneof![
            prop::collection::vec(inner, 0..3).prop_map(Value::from),
            prop::collection::vec(map.clone(), 0..3).prop_map(Value::from),
            map.clone().prop_map(|document| document.to_string().into()),
            map,
        ]
    });
    (value.clone(), value).prop_map(|(first, second)| json!({"first": first, "second": second}))
}

/// The JSON pointer of each value that holds no other.
fn leaves(value: &Value, pointer: &str) -> Vec<String> {
    let below = |(key, member): (String, &Value)| leaves(member, &format!("{pointer}/{key}"));
    let found: Vec<_> = match value {
        Value::Object(members) => members.iter().map(|(key, it)| (key.clone(), it)).flat_map(below).collect(),
        Value::Array(items) => {
            items.iter().enumerate().map(|(at, it)| (at.to_string(), it)).flat_map(below).collect()
        }
        _ => Vec::new(),
    };
    if found.is_empty() { vec![pointer.to_owned()] } else { found }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_mutated_leaf_is_never_in_the_baseline(
        before in values(),
        after in values(),
        leaf in any::<Index>(),
        address in prop::sample::select(vec!["aws_thing.x", "acme_thing.x"]),
    ) {
        prop_assume!(before != after);
        let base = plan_of([update(address, &before, after.clone())]);
        prop_assert!(against(&base, &base, "--check").stdout.starts_with(SAME));

        let mut mutated = after;
        let pointer = leaf.get(&leaves(&mutated, "")).clone();
        *mutated.pointer_mut(&pointer).unwrap() = "mutant".into();
        let plan = plan_of([update(address, &before, mutated)]);
        let text = against(&plan, &base, "--check");
        prop_assert_eq!(text.code, 1);
        let own = text.stdout.split(ALSO).next().unwrap();
        prop_assert!(own.lines().any(|line| line.contains("mutant") && !line.contains("also planned")), "{}", text.stdout);
        let report = against(&plan, &base, "--output-format json").json();
        let attributes = report["resources"][0]["attributes"].as_array().unwrap();
        // A change of order quotes the whole list, beside the attribute that tells the edit.
        let tells_edit = |it: &&Value| it["verdict"] != "reordered" && it["changes"].to_string().contains("mutant");
        let edits: Vec<_> = attributes.iter().filter(tells_edit).collect();
        prop_assert!(!edits.is_empty() && edits.iter().all(|it| it["in_baseline"] == false), "{report}");
    }
}

#[test]
fn a_create_is_old_only_with_all_its_keys() {
    let create = |body: Value| {
        plan_of([resource(
            "acme_thing.x",
            json!({"actions": ["create"], "before": null, "after": {"body": body}}),
        )])
    };
    let whole = create(json!({"role": "admin", "only_if": "office"}));
    against(&whole, &whole, "--check").expect(0, &[SAME]);
    against(&create(json!({"role": "admin"})), &whole, "--check").expect(1, &["This change: 1 to create."]);
}

#[test]
fn a_secret_beside_an_edit_is_old_only_if_it_is_the_same() {
    let plan = |key: &str, size: u8| {
        let marks = json!({"env": {"key": true}});
        let change = json!({
            "before": {"env": {"key": "hunter-zero", "size": 1}}, "after": {"env": {"key": key, "size": size}},
            "before_sensitive": marks, "after_sensitive": marks,
        });
        plan_of([resource("acme_thing.x", change)])
    };
    let is_own = |key| {
        let report = against(&plan(key, 2), &plan("hunter-one", 1), "").stdout;
        report.split(ALSO).next().unwrap().contains("env.key")
    };
    assert_eq!(["hunter-one", "hunter-two"].map(is_own), [false, true]);
}
