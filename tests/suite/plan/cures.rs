//! Once a second plan shows that the code is not the cause: the kind of difference, and a next step that works.

use serde_json::{Value, json};

use super::support::resource;
use crate::snapshots::{Transcript, fixtures};
use crate::support::{Scratch, files_below};

const WITH_PROOF: &str = "plan plan.json --previous earlier.json";

fn dated(mut plan: Value, timestamp: &str) -> String {
    plan["timestamp"] = timestamp.into();
    plan.to_string()
}

fn plan_of(resources: &[Value], timestamp: &str) -> String {
    dated(json!({"format_version": "1.2", "resource_changes": resources}), timestamp)
}

/// A source with a plan, and the plan that was applied before.
fn planned_twice(source: &str, earlier: &[Value], now: &[Value]) -> Scratch {
    Scratch::with([
        ("main.tf", source.to_owned()),
        ("earlier.json", plan_of(earlier, "2020-01-01T00:00:00Z")),
        ("plan.json", plan_of(now, "2020-01-02T00:00:00Z")),
    ])
}

fn lasting(source: &str, resources: &[Value]) -> Scratch {
    planned_twice(source, resources, resources)
}

fn update(address: &str, before: Value, after: Value) -> Value {
    resource(address, json!({"before": before, "after": after}))
}

fn cures(scratch: &Scratch, arguments: &str) -> Vec<String> {
    let report = scratch.run(&format!("{arguments} --output-format json")).json();
    let attributes =
        report["resources"].as_array().unwrap().iter().flat_map(|it| it["attributes"].as_array().unwrap());
    attributes.filter_map(|it| it["cure"].as_str()).map(str::to_owned).collect()
}

fn commands(cure: &str) -> Vec<String> {
    cure.split('`').filter_map(|part| part.strip_prefix("tfnorm ")).map(|it| it.replace('\'', "")).collect()
}

#[test]
fn each_lasting_difference_gets_commands_that_run_and_rows_that_accept_it() {
    let mut transcript = Transcript::default();
    for (name, folder) in fixtures("lasting") {
        let scratch = Scratch::with(files_below(&folder.join("in")));
        transcript.heading(&name);
        if scratch.path("base.json").exists() {
            transcript.run(&scratch, "plan plan.json --baseline base.json --check");
            continue;
        }
        let plan = serde_json::from_str(&scratch.read("plan.json")).unwrap();
        scratch.write("earlier.json", &dated(plan, "2020-01-01T00:00:00Z"));
        transcript.run(&scratch, "plan plan.json --baseline earlier.json --check");
        transcript.run(&scratch, WITH_PROOF);
        let cures = cures(&scratch, WITH_PROOF);
        assert!(!cures.is_empty(), "{folder:?}");
        for command in cures.iter().flat_map(|cure| commands(cure)) {
            scratch.run(&format!("{command} --check")).expect(1, &[]);
        }
        let rows: String = cures.iter().filter_map(|cure| cure.find('\n').map(|at| &cure[at..])).collect();
        if !rows.is_empty() {
            scratch.write("tfnorm.toml", &rows);
            scratch.run(&format!("{WITH_PROOF} --check")).expect(0, &["Changes: 1 accepted."]);
        }
    }
    transcript.assert_matches("lasting");
}

#[test]
fn one_plan_alone_calls_nothing_filled_in_or_not_returned() {
    let changed = update("acme_job.a", json!({"size": 3, "zone": null}), json!({"size": null, "zone": "a"}));
    let scratch = lasting("resource \"acme_job\" \"a\" { zone = \"a\" }\n", &[changed]);
    assert_eq!(cures(&scratch, "plan plan.json"), [""; 0]);
    scratch.run(WITH_PROOF).expect(0, &["the source does not set", "may not be in effect"]);
    let left = scratch.run("align plan.json --values --target acme_job.a");
    left.expect(0, &["the source does not set", "may not be in effect", "[[accept]]"]);
}

#[test]
fn a_value_that_moves_between_the_plans_is_ignored_and_not_taken() {
    let stored = |size| [update("acme_job.a", json!({"size": size}), json!({"size": 1}))];
    let scratch = planned_twice("resource \"acme_job\" \"a\" {\n  size = 1\n}\n", &stored(5), &stored(7));
    assert_eq!(
        cures(&scratch, WITH_PROOF),
        ["run `tfnorm align plan.json --ignore-changes --target acme_job.a`"]
    );
}

#[test]
fn ignoring_is_not_offered_where_it_would_cover_more() {
    let offers = |name: &str, literal: &str, stored: Value, size: u8| {
        let source = format!("resource \"acme_job\" \"a\" {{\n  {name} = {literal}\n  size = {size}\n}}\n");
        let planned: Value = serde_json::from_str(literal).unwrap();
        let change = |size| {
            [update("acme_job.a", json!({name: stored, "size": 1}), json!({name: planned, "size": size}))]
        };
        cures(&planned_twice(&source, &change(1), &change(size)), WITH_PROOF)
            .concat()
            .contains("--ignore-changes")
    };
    assert!(offers("tier", r#""a""#, json!("b"), 1));
    assert!(!offers("tier", r#""a""#, json!("b"), 2), "the author's edit beside it");
    assert!(!offers("zones", r#"["a"]"#, json!(["a", "b"]), 1), "the other items");
    assert!(!offers("code_hash", r#""a""#, json!("b"), 1), "all deployments");
}

#[test]
fn a_command_names_every_resource_that_shares_the_literal() {
    let source = "locals {\n  tier = \"a\"\n}\nresource \"acme_job\" \"a\" { tier = local.tier }\n\
                  resource \"acme_job\" \"b\" { tier = local.tier }\n";
    let changes =
        ["acme_job.a", "acme_job.b"].map(|it| update(it, json!({"tier": "b"}), json!({"tier": "a"})));
    let scratch = lasting(source, &changes);
    scratch.run(&commands(&cures(&scratch, WITH_PROOF)[0])[0]).expect(0, &[]);
    assert!(scratch.read("main.tf").contains("tier = \"b\""));
}

#[test]
fn a_command_works_from_another_folder_and_asks_for_a_commit_first() {
    let scratch = lasting("", &[update("acme_job.a", json!({"zone": "west"}), json!({"zone": "West"}))]);
    scratch.write("app/main.tf", "resource \"acme_job\" \"a\" { zone = \"West\" }\n");
    scratch.git(".", "init");
    let cures = cures(&scratch, "plan plan.json --source app");
    assert_eq!(cures, ["commit your files, then run `tfnorm align plan.json --source app --values`"]);
    scratch.git(".", "add app");
    scratch
        .git(".", "-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -m first");
    scratch.run(&commands(&cures[0])[0]).expect(0, &["app/main.tf"]);
}

#[test]
fn a_downloaded_module_is_named_with_a_row() {
    let mut changed = update("acme_job.a", json!({"size": 3}), json!({"size": null}));
    changed["address"] = "module.jobs.acme_job.a".into();
    changed["module_address"] = "module.jobs".into();
    let call = json!({"jobs": {"source": "acme/jobs/acme", "module": {}}});
    let plan = json!({"format_version": "1.2", "resource_changes": [changed], "configuration": {"root_module": {"module_calls": call}}});
    let scratch = Scratch::with([("plan.json", plan.to_string())]);
    for source in ["", "module \"jobs\" { source = \"acme/jobs/acme\" }\n"] {
        scratch.write("main.tf", source);
        let cure = cures(&scratch, "plan plan.json --baseline plan.json").concat();
        assert!(cure.starts_with("module.jobs is") && cure.contains("attribute = \"size\""), "{cure}");
    }
}

#[test]
fn a_second_owner_refers_to_the_resource_and_holds_the_value() {
    let names_owner = |owner: Value, actions: &str| {
        let app =
            update("acme_app.a", json!({"id": "app-1", "urls": ["one"]}), json!({"id": "app-1", "urls": []}));
        let owner = resource("acme_url.a", json!({"actions": [actions], "before": owner, "after": owner}));
        let scratch = lasting("resource \"acme_app\" \"a\" { urls = [] }\n", &[app, owner]);
        let printed = [
            "plan plan.json",
            "align plan.json --previous earlier.json --values --target acme_app.a --check",
        ]
        .map(|arguments| scratch.run(arguments).both().contains("acme_url.a manages it too"));
        assert_eq!(printed[0], printed[1]);
        printed[0]
    };
    assert!(names_owner(json!({"app": "app-1", "url": "one"}), "no-op"));
    assert!(!names_owner(json!({"app": "app-2", "url": "one"}), "no-op"));
    assert!(!names_owner(json!({"app": "app-1", "url": "two"}), "no-op"));
    assert!(!names_owner(json!({"app": "app-1", "tags": {"url": "one"}}), "no-op"));
    assert!(!names_owner(json!({"app": "app-1", "url": "one"}), "delete"));
}

#[test]
fn no_secret_reaches_a_cure() {
    const SECRET: &str = "plain-words-only";
    let marked = json!({"key": true});
    let holder = json!({"actions": ["no-op"], "before": {"key": SECRET}, "after": {"key": SECRET}, "before_sensitive": marked, "after_sensitive": marked});
    let changes = [
        resource("acme_key.a", holder),
        update("acme_job.value", json!({"note": format!("use {SECRET}")}), json!({"note": null})),
        update("acme_job.key", json!({"tags": {SECRET: "x"}}), json!({"tags": {}})),
        update("acme_job.row", json!({"tags": {}}), json!({"tags": {SECRET: "x"}})),
    ];
    let source = ["value", "key", "row"]
        .map(|name| format!("resource \"acme_job\" \"{name}\" {{\n  tags = {{}}\n}}\n"));
    let scratch = lasting(&source.concat(), &changes);
    for arguments in [WITH_PROOF, "plan plan.json --baseline earlier.json"] {
        assert_eq!(cures(&scratch, arguments).len(), 3);
        for format in ["text", "text -v", "markdown", "json"] {
            let printed = scratch.run(&format!("{arguments} --output-format {format}")).both();
            assert!(!printed.contains(SECRET), "{printed}");
        }
    }
}

#[test]
fn a_word_for_nothing_is_never_dropped() {
    let changed = update("acme_job.a", json!({"mode": ""}), json!({"mode": "none"}));
    let scratch = lasting("resource \"acme_job\" \"a\" { mode = \"none\" }\n", &[changed]);
    scratch.run("plan plan.json").expect(0, &["unset against empty"]);
    scratch
        .run("align plan.json --previous earlier.json --values --target acme_job.a --check")
        .expect(0, &["left alone"]);
}
