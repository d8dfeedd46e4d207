//! `tfnorm plan` in CI: several plans, `--fail-on` and binary plans.

use serde_json::{Value, json};

use crate::plan::direction::allowing;
use crate::plan::support::{plan_of, read, resource, run};
use crate::snapshots::Transcript;
use crate::support::{Scratch, files_below, project_path};

fn change(address: &str, actions: &[&str]) -> Value {
    resource(address, json!({"actions": actions, "before": {"size": 1}, "after": {"size": 2}}))
}

fn with(plan: &str, key: &str, value: Value) -> String {
    let mut plan: Value = serde_json::from_str(plan).unwrap();
    plan[key] = value;
    plan.to_string()
}

fn names(report: &Value) -> Vec<&str> {
    report["plans"].as_array().unwrap().iter().map(|plan| plan["name"].as_str().unwrap()).collect()
}

fn monorepo() -> Scratch {
    Scratch::with([
        ("plans/dev/app/tfplan.json", plan_of([change("x_y.resized", &["update"])])),
        ("plans/dev/db/tfplan.json", format!("\u{feff}{}\r\n", plan_of([]))),
        ("plans/prod/db/tfplan.json", plan_of([change("x_y.gone", &["delete"])])),
        ("plans/other.json", plan_of([])),
        ("plans/policy.json", r#"{"Statement": []}"#.into()),
        ("plans/state.json", read("lifecycle-terraform/state.json")),
        ("plans/.terraform/hidden.json", "broken".into()),
        (".gitignore", "*.json\n".into()),
    ])
}

#[test]
fn each_gate_fails_on_its_own_finding_and_no_other() {
    let drifted = |change| with(&plan_of([]), "resource_drift", json!([change]));
    let check = json!([{"address": {"kind": "check", "to_display": "check.up"}, "status": "fail",
        "instances": [{"address": {"to_display": "check.up"}, "status": "fail"}]}]);
    let noise = resource("aws_x.y", json!({"before": {"tags": null}, "after": {"tags": {}}}));
    let gates = ["change", "delete", "replace", "access", "drift", "failed-check"];
    for (plan, failing) in [
        (plan_of([noise.clone()]), &[][..]),
        (drifted(noise), &[]),
        (plan_of([change("x_y.r", &["update"])]), &["change"]),
        (plan_of([change("x_y.r", &["forget"])]), &["change"]),
        (plan_of([change("x_y.r", &["delete"])]), &["change", "delete"]),
        (plan_of([change("x_y.r", &["create", "delete"])]), &["change", "replace"]),
        (drifted(change("x_y.r", &["update"])), &["drift"]),
        (drifted(change("x_y.r", &["delete"])), &["drift"]),
        (with(&plan_of([]), "checks", check), &["failed-check"]),
        (with(&plan_of([]), "errored", true.into()), &gates),
    ] {
        let fails = |gate: &&str| run(&["plan", "--fail-on", gate], &plan).code == 1;
        assert_eq!(gates.into_iter().filter(fails).collect::<Vec<_>>(), failing, "{plan}");
    }
}

#[test]
fn a_gate_names_what_it_found_in_any_plan() {
    monorepo().run("plan plans --fail-on replace,delete").expect(1, &["--fail-on found: delete\n"]);
    monorepo().run("plan plans/dev --fail-on replace,delete").expect(0, &[]);
    monorepo().run("plan plans/dev --fail-on replace --check").expect(1, &[]);
}

#[test]
fn whole_reports_of_several_plans() {
    let (scratch, mut transcript) = (monorepo(), Transcript::default());
    for flags in ["", "-v", "--output-format markdown", "--output-format json", "missing.json"] {
        transcript.run(&scratch, &format!("plan plans {flags}"));
    }
    transcript.assert_matches("plan-several");
}

#[test]
fn a_plan_is_named_after_its_unit_or_its_file() {
    let report = |paths: &str| monorepo().run(&format!("plan {paths} --output-format json")).json();
    assert_eq!(names(&report("plans")), ["dev/app", "dev/db", "other.json", "prod/db"]);
    assert_eq!(names(&report("plans/prod plans/other.json")), ["plans/prod/db", "plans/other.json"]);
    assert_eq!(names(&report("plans/prod/db")), ["."]);
    let (several, mut one) = (report("plans/prod"), report("plans/prod/db/tfplan.json"));
    one.as_object_mut().unwrap().remove("format_version");
    one["name"] = "db".into();
    assert_eq!(several["plans"], json!([one]));
}

#[test]
fn a_plan_that_cannot_be_read_is_an_error_in_every_format_and_hides_no_other() {
    let good = plan_of([change("x_y.gone", &["delete"])]);
    for (name, text) in [("a/tfplan.json", "{}"), ("a.json", ""), ("a.json", &good[..40])] {
        let scratch = Scratch::with([(name, text), ("b.json", &good)]);
        for format in ["text", "markdown", "json"] {
            let outcome = scratch.run(&format!("plan . --output-format {format}"));
            assert!(outcome.expect(2, &["x_y.gone"]).stdout.contains(name) && outcome.stderr.contains(name));
        }
    }
    monorepo().run("plan plans/policy.json plans/other.json").expect(2, &["neither a plan nor a state"]);
    Scratch::with([("empty/a.tf", "")]).run("plan empty").expect(2, &["holds no plan as JSON"]);
    monorepo().run("plan plans --normalized").expect(2, &["give it one file"]);
}

#[test]
fn a_state_in_a_folder_is_an_error_unless_it_is_raw_or_named_as_one() {
    let shown = read("lifecycle-terraform/state.json");
    let raw = r#"{"version": 4, "lineage": "a", "resources": []}"#;
    let beside_plan =
        |name, text: &str| Scratch::with([(name, text), ("dev.json", &plan_of([]))]).run("plan .");
    beside_plan("prod.json", &shown).expect(2, &["prod.json", "this is a state"]);
    beside_plan("prod-State.json", &shown).expect(0, &["1 plan"]);
    beside_plan("prod.json", raw).expect(0, &["1 plan"]);
}

#[test]
fn a_plan_with_drift_or_a_warning_is_not_quiet() {
    let drifted = with(&plan_of([]), "resource_drift", json!([change("x_y.r", &["update"])]));
    let scratch =
        Scratch::with([("a.json", drifted), ("b.json", with(&plan_of([]), "complete", false.into()))]);
    scratch.run("plan .").expect(0, &["2 plans: 2 to review.", "drift x_y.r", "incomplete"]);
}

#[test]
fn markdown_for_many_plans_fits_a_comment_and_names_every_delete() {
    for (plans, updates) in [(3, 900), (150, 10)] {
        let plan = |number: usize| {
            let update = |at| {
                resource(
                    &format!("x_y.r{at}"),
                    json!({"before": {"v": at}, "after": {"v": format!("{number:090}")}}),
                )
            };
            plan_of((0..updates).map(update).chain([change(&format!("x_y.gone_{number}_"), &["delete"])]))
        };
        let scratch = Scratch::with((0..plans).map(|number| (format!("{number}/tfplan.json"), plan(number))));
        let text = scratch.run("plan . --output-format markdown").stdout;
        assert!((40_000..65_000).contains(&text.len()), "{}", text.len());
        assert!(text.contains("Cut to fit") && text.contains(&format!("{} to update", plans * updates)));
        assert!((0..plans).all(|number| text.contains(&format!("x_y.gone_{number}_"))));
    }
}

fn plans_of(plans: impl IntoIterator<Item = (impl std::fmt::Display, Vec<Value>)>) -> Scratch {
    Scratch::with(plans.into_iter().map(|(name, changes)| (format!("{name}/tfplan.json"), plan_of(changes))))
}

#[test]
fn a_change_that_plans_share_stands_once_and_one_that_differs_stands_apart() {
    let kept = |days: u32| {
        resource("x_y.logs", json!({"before": {"days": 7, "v": 1}, "after": {"days": days, "v": 2}}))
    };
    let text =
        plans_of([("dev", vec![kept(30)]), ("prod", vec![kept(1)]), ("test", vec![kept(30)])]).run("plan .");
    text.expect(
        0,
        &[
            "in dev, prod, test\n    ~ v: 1 -> 2",
            "in dev, test\n    ~ days: 7 -> 30",
            "prod: update x_y.logs",
        ],
    );
    assert_eq!(text.stdout.matches("v: 1 -> 2").count(), 1);
}

#[test]
fn one_edit_with_two_directions_is_not_shared() {
    let address = "aws_iam_policy.p";
    let covered = vec![allowing(address, &["s3:*"], &["s3:*", "s3:a"])];
    let new = vec![allowing(address, &["s3:b"], &["s3:b", "s3:a"])];
    let texts = ["dev: update aws_iam_policy.p (same access)", "prod: update aws_iam_policy.p (wider)"];
    plans_of([("dev", covered), ("prod", new)]).run("plan . --fail-on access").expect(1, &texts);
}

#[test]
fn masked_changes_are_not_shared() {
    let rotated =
        |to| json!({"before": {"v": "hunter11"}, "after": {"v": to}, "after_sensitive": {"v": true}});
    let plans = [("dev", "hunter22"), ("prod", "hunter33")]
        .map(|(name, to)| (name, vec![resource("x_y.r", rotated(to))]));
    plans_of(plans).run("plan .").expect(0, &["dev: update x_y.r", "prod: update x_y.r"]);
}

#[test]
fn the_one_widening_of_the_last_plan_survives_the_cut() {
    let narrowed = |plan: usize, at: usize| {
        allowing(&format!("aws_iam_policy.p{at}"), &["s3:a", &format!("s3:b{plan}x{at}")], &["s3:a"])
    };
    let routine = (0..40).map(|plan| (plan.to_string(), (0..40).map(|at| narrowed(plan, at)).collect()));
    let last = ("z".to_owned(), vec![allowing("aws_iam_policy.z", &["s3:a"], &["s3:a", "iam:PassRole"])]);
    let outcome = plans_of(routine.chain([last])).run("plan . --output-format markdown");
    outcome.expect(0, &["Cut to fit", "**admin**: `aws_iam_policy.z` (in `z`)", "! + iam:PassRole"]);
}

#[cfg(unix)]
#[test]
fn a_name_stays_text() {
    let scratch = Scratch::with([("`a`<b>\n# c\x1b/tfplan.json", plan_of([change("x_y.r", &["update"])]))]);
    scratch
        .run("plan . --output-format markdown")
        .expect(0, &["```diff\n@@ `a`<b>\\n# c\\u{1b}: 1 to update @@\n"]);
    scratch.run("plan .").expect(0, &["  `a`<b>\\n# c\\u{1b}: update x_y.r\n"]);
}

#[test]
fn each_plan_takes_the_source_and_the_settings_of_its_own_unit() {
    let mut files = files_below(&project_path("fixtures/plans/known-after-apply"));
    let plan = files.remove("plan.json").unwrap();
    let unit = b"terraform { source = \"../../modules//app\" }\n".to_vec();
    let lists = resource("x_y.r", json!({"before": {"l": ["b", "a"]}, "after": {"l": ["a", "b"]}}));
    let scratch =
        Scratch::with(files.into_iter().map(|(name, text)| (format!("modules/app/{name}"), text)).chain([
            ("live/dev/terragrunt.hcl".into(), unit.clone()),
            ("live/lists/terragrunt.hcl".into(), unit),
            ("live/lists/tfnorm.toml".into(), b"[[list]]\ntype = \"x_y\"\nattribute = \"l\"\n".to_vec()),
            ("out/dev/tfplan.json".into(), plan.clone()),
            ("out/gone/tfplan.json".into(), plan),
            ("out/lists/tfplan.json".into(), plan_of([lists]).into()),
        ]));
    let report = scratch.run("plan out --source live --output-format json").json();
    let ends_early = |at: usize| report["plans"][at].to_string().contains("the trail ends at local.");
    assert_eq!([ends_early(0), ends_early(1)], [false, true]);
    assert_eq!(report["plans"][2]["resources"][0]["verdict"], "noise");
    assert!(!scratch.run("plan out/dev/tfplan.json --source live/dev").stdout.contains("trail ends"));
}

#[cfg(unix)]
#[test]
fn a_binary_plan_goes_to_terraform_and_then_to_tofu() {
    use std::os::unix::fs::PermissionsExt;

    use crate::support::{command, finish};

    let name = "a b; $(c).bin";
    let shows = format!(
        "[ \"$1 $2\" = 'show -json' ] && [ -f \"$4\" ] && echo '{}'",
        plan_of([change("x_y.r", &["delete"])])
    );
    let refuses = "printf 'Error: no\\n\\nprovider\\n' >&2; exit 1";
    let review = |programs: &[(&str, &str)]| {
        let scratch = Scratch::with([(name, "PK\x03\x04")]);
        for (program, script) in programs {
            // A shell writes it: a file that this process has had open may be busy in another test's child.
            let write = format!("printf '#!/bin/sh\\n%s\\n' \"$1\" > {program}");
            let mut shell = std::process::Command::new("sh");
            finish(shell.args(["-c", &write, "sh", script]).current_dir(scratch.path("")), "");
            std::fs::set_permissions(scratch.path(program), PermissionsExt::from_mode(0o755)).unwrap();
        }
        finish(command(&scratch.path("")).args(["plan", name]).env("PATH", scratch.path("")), "")
    };
    review(&[("terraform", &shows), ("tofu", refuses)]).expect(0, &["delete x_y.r"]);
    review(&[("terraform", refuses), ("tofu", &shows)]).expect(0, &["delete x_y.r"]);
    review(&[("tofu", &shows)]).expect(0, &["delete x_y.r"]);
    review(&[("terraform", refuses)])
        .expect(2, &[name, "`terraform show -json` failed", "Error: no provider"]);
    review(&[]).expect(2, &["neither `terraform` nor `tofu` is on PATH"]);
}

#[test]
fn json_that_is_older_than_the_binary_plan_beside_it_does_not_stand_for_it() {
    let review = |made: u32| {
        let archive = [b"PK\x03\x04", &[0; 26][..], b"tfplanUT\x05\x00\x01", &made.to_le_bytes()].concat();
        let json = plan_of([change("x_y.r", &["no-op"])]).into_bytes();
        Scratch::with([("plans/plan.bin", archive), ("plans/plan.json", json)]).run("plan plans")
    };
    review(1).expect(0, &["1 quiet"]);
    review(u32::MAX).expect(2, &["plan.bin"]);
}
