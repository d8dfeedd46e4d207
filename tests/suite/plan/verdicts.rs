//! `tfnorm plan` on whole plans: verdicts, causes, outputs, exit codes and bad input.

use serde_json::{Value, json};

use crate::plan::support::{entry, fixture, plan_of, read, report, resource, run};
use crate::support::{Scratch, run_in};

fn report_of(name: &str) -> Value {
    run_in(&fixture(name), &["plan", "plan.json", "--output-format", "json"], "").json()
}

fn text_of(name: &str) -> String {
    run_in(&fixture(name), &["plan", "plan.json"], "").stdout
}

#[test]
fn every_listed_verdict_and_cause_holds() {
    let folders = std::fs::read_dir(fixture("")).unwrap().map(|folder| folder.unwrap().path());
    for folder in folders.filter(|folder| folder.join("verdicts.tsv").exists()) {
        let report = report_of(folder.to_str().unwrap());
        for line in std::fs::read_to_string(folder.join("verdicts.tsv")).unwrap().lines().skip(1) {
            let [section, address, verdict, cause] = line.split('\t').collect::<Vec<_>>()[..] else {
                panic!("{line}")
            };
            let entry = entry(&report, section, address);
            assert_eq!(entry["verdict"], verdict, "{line}");
            let mut causes = entry["attributes"]
                .as_array()
                .unwrap()
                .iter()
                .flat_map(|it| it["causes"].as_array().unwrap());
            assert!(cause.is_empty() || causes.any(|found| found == cause), "{line}");
        }
    }
}

#[test]
fn an_added_action_takes_four_lines() {
    let expected = "Changes of access
  update aws_iam_policy.one_action_added (wider)
    policy
      statement: Allow on arn:aws:s3:::reports, arn:aws:s3:::reports/*
        + s3:DeleteObject
  update ";
    assert!(text_of("noise-and-real").contains(expected));
}

#[test]
fn noise_names_its_cure() {
    assert!(text_of("acl-concat").contains("Cure: upgrade the google provider to 1.17 or later"));
    assert!(text_of("gke-components").contains("Cure: run `tfnorm align plan.json"));
    assert!(text_of("equivalent-drift").contains("upgrade the aws provider to 4.50 or later\n"));
}

#[test]
fn each_cause_is_told_from_the_others() {
    for (plan, address, kind, root) in [
        ("known-after-apply", "aws_iam_policy.by_local", "unknown-attribute", "aws_sqs_queue.jobs.arn"),
        ("known-after-apply", "aws_iam_policy.by_depends_on", "depends-on", "aws_kms_key.data"),
        (
            "known-after-apply",
            "module.reader.aws_iam_policy.by_module_depends_on",
            "module-depends-on",
            "aws_sqs_queue.jobs",
        ),
        ("deferred-update", "aws_iam_policy.expected_equal", "direct-reference", "aws_kms_key.data"),
        ("unknown-causes", "aws_iam_policy.by_condition", "condition", "aws_kms_key.edited"),
        ("unknown-causes", "aws_iam_policy.by_uuid", "impure-function", "uuid()"),
        ("known-after-apply", "aws_kms_key.data", "provider", "provider"),
    ] {
        let report = report_of(plan);
        let policy = &entry(&report, "change", address)["attributes"][0];
        assert_eq!(
            (&policy["trails"][0]["kind"], &policy["causes"]),
            (&json!(kind), &json!([root])),
            "{address}"
        );
    }
}

#[test]
fn without_the_source_the_trail_says_where_it_ends() {
    let report = report(&read("known-after-apply/plan.json"));
    let policy = |name| &entry(&report, "change", name)["attributes"][0];
    assert_eq!(policy("aws_iam_policy.by_reference")["causes"], json!(["aws_kms_key.data.arn"]));
    assert_eq!(policy("aws_iam_policy.by_local")["trails"][0]["chain"], json!(["local.queue_arn"]));
    for name in ["aws_iam_policy.by_local", "aws_iam_policy.by_timestamp"] {
        assert_eq!(
            (&policy(name)["causes"], &policy(name)["trails"][0]["kind"]),
            (&json!([]), &json!("trail-ends"))
        );
    }
}

#[test]
fn the_known_part_of_merged_documents_is_compared() {
    let report = report_of("unknown-causes");
    let attributes = entry(&report, "change", "aws_iam_role.inline")["attributes"].as_array().unwrap();
    let at = |path| attributes.iter().find(|attribute| attribute["path"] == path).unwrap();
    assert_eq!(at("inline_policy[1].policy")["expected_equal"], true);
    let changes = at("inline_policy[0].policy")["changes"].as_array().unwrap();
    let certain: Vec<_> = changes.iter().filter(|it| it["op"] != "replace").map(|it| &it["after"]).collect();
    assert_eq!(certain, ["sqs:PurgeQueue"]);
}

#[test]
fn a_hole_covers_one_value_only() {
    let verdict = |resources: Value, unknown: Value| {
        let mut plan: Value = serde_json::from_str(&read("deferred-update/plan.json")).unwrap();
        let document = &mut plan["resource_changes"][0]["change"];
        document["after"]["statement"][0]["resources"] = resources;
        document["after_unknown"]["statement"][0]["resources"] = unknown;
        let current = json!({"Version": "2012-10-17", "Statement": {"Effect": "Allow",
            "Action": "kms:Decrypt", "Resource": ["a", "b"]}});
        plan["resource_changes"][2]["change"]["before"]["policy"] = current.to_string().into();
        entry(&report(&plan.to_string()), "change", "aws_iam_policy.expected_equal")["verdict"].clone()
    };
    assert_eq!(verdict(json!(["b", null]), json!([false, true])), "unknown");
    assert_eq!(verdict(json!(null), json!(true)), "unknown");
    assert_eq!(verdict(json!([null]), json!([true])), "real");
    assert_eq!(verdict(json!(["c", null]), json!([false, true])), "real");
}

#[test]
fn a_policy_is_expected_to_be_equal_only_if_each_hole_comes_back() {
    let expected_equal = |report: Value| -> Vec<Value> {
        let entries = report["resources"].as_array().unwrap().iter();
        let equal = entries.filter(|entry| entry["attributes"][0]["expected_equal"] == true);
        equal.map(|entry| entry["address"].clone()).collect()
    };
    assert_eq!(
        expected_equal(report_of("expected-equal")),
        ["aws_iam_policy.new_address", "aws_iam_policy.rebuilt", "aws_iam_policy.rebuilt_in_template"]
    );
    assert!(expected_equal(report_of("expected-equal-new-grant")).is_empty());
}

#[test]
fn a_hole_that_may_hide_another_value_is_not_expected_to_be_equal() {
    let is_expected_equal = |plan: &Value, resources: &str| {
        let source = read("expected-equal/main.tf").replace("[aws_iam_role.rebuilt.arn]", resources);
        let source = source.replace("ARN", "aws_iam_role.rebuilt.arn");
        let scratch = Scratch::with([("main.tf", source), ("plan.json", plan.to_string())]);
        let report = scratch.run("plan plan.json --output-format json").json();
        entry(&report, "change", "aws_iam_policy.rebuilt")["attributes"][0]["expected_equal"] == true
    };
    let mut plan: Value = serde_json::from_str(&read("expected-equal/plan.json")).unwrap();
    assert!(is_expected_equal(&plan, r#"[var.second ? ARN : "*"]"#));
    for resources in [
        r#"[ARN == "" ? ARN : "*"]"#,
        r#"[lookup({}, ARN, "*")]"#,
        r#"[compact(["*", ARN])[0]]"#,
        r#"[for arn in [ARN] : "${arn}*"]"#,
        r#"[one([for arn in [ARN] : "*" if arn != ""])]"#,
        r#"["%{ if ARN != "" }*%{ endif }"]"#,
    ] {
        assert!(!is_expected_equal(&plan, resources), "{resources}");
    }

    let mut changes = plan["resource_changes"].as_array_mut().unwrap().iter_mut();
    let document = changes.find(|it| it["address"] == "data.aws_iam_policy_document.rebuilt").unwrap();
    document["change"]["after"]["statement"][0]["resources"] = Value::Null;
    document["change"]["after_unknown"]["statement"][0]["resources"] = true.into();
    assert!(!is_expected_equal(&plan, r#"compact([ARN, "*"])"#));
}

#[test]
fn a_move_is_shown_beside_an_edit() {
    let text = text_of("reorder-beside-an-edit");
    assert!(text.contains(r#"["cp","src","dst"] -> ["cp","-f","dst","src"]"#), "{text}");
    assert!(text.contains(r#"["10.0.0.1","10.0.0.2"] -> ["10.0.0.2","10.0.0.1","10.0.0.3"]"#), "{text}");
    assert!(text.contains("deny"), "{text}");

    let printed = |before: Value, after: Value| {
        run(&["plan"], plan_of([resource("a_b.c", json!({"before": {"a": before}, "after": {"a": after}}))]))
            .stdout
    };
    assert!(printed(json!(["cp", "a", "b"]), json!(["cp", "b", "c"])).contains(r#"-> ["cp","b","c"]"#));
    for no_move in [json!(["-e", "B", "-e", "A", "-e", "C"]), json!(["-e", "C", "-e", "A"])] {
        assert!(!printed(json!(["-e", "B", "-e", "A"]), no_move).contains("->"));
    }
    let block = |name: &str, port: u16| json!({"name": name, "port": port});
    let swapped =
        |port| printed(json!([block("x", 1), block("y", 2)]), json!([block("y", port), block("x", 1)]));
    assert!(swapped(3).contains(r#"["x","y"] -> ["y","x"]"#) && !swapped(3).contains("the same"));
    assert!(swapped(2).contains("the same content"));
}

#[test]
fn noise_hides_no_change_of_marks_or_identity() {
    let code = |before: (&str, Value), after: (&str, Value)| {
        let change = json!({"before": {"members": ["a", "b"], "role": "r"}, "after": {"members": ["b", "a"], "role": "r"},
            before.0: before.1, after.0: after.1});
        run(&["plan", "--check"], plan_of([resource("google_project_iam_binding.b", change)])).code
    };
    let marks = |before, after| code(("before_sensitive", before), ("after_sensitive", after));
    assert_eq!(marks(json!({}), json!({"role": true})), 1);
    assert_eq!(marks(json!({"role": true}), json!(false)), 1);
    assert_eq!(marks(json!({"role": true}), json!({"role": true, "members": [false, false]})), 0);
    assert_eq!(marks(json!({"members": [true, false]}), json!({"members": [true, false]})), 1);
    assert_eq!(marks(json!({"members": [true, false]}), json!({"members": [false, true]})), 0);
    let identity = |before, after| code(("before_identity", before), ("after_identity", after));
    assert_eq!(identity(json!({"id": "a"}), json!({"id": "b"})), 1);
    assert_eq!(identity(json!({"id": "a"}), json!({"id": "a"})), 0);
}

#[test]
fn noise_hides_no_deferred_action_and_no_output_that_may_change_its_mark() {
    let mut plan: Value = serde_json::from_str(&read("equivalent-drift/plan.json")).unwrap();
    let code = |plan: &Value| run(&["plan", "--check"], plan.to_string()).code;
    let mut deferring = plan.clone();
    deferring["deferred_action_invocations"] =
        json!([{"reason": "absent_prereq", "action_invocation": {"address": "action.a_b.c"}}]);
    assert_eq!(code(&deferring), 1);

    plan["output_changes"]["untagged"]["before_sensitive"] = true.into();
    plan["output_changes"]["untagged"]["after_sensitive"] = true.into();
    run(&["plan", "--check"], plan.to_string()).expect(1, &["is no longer sensitive"]);
    plan["configuration"]["root_module"]["outputs"]["untagged"]["sensitive"] = true.into();
    run(&["plan", "--check"], plan.to_string()).expect(1, &["whether it was sensitive before"]);
}

#[test]
fn null_counts_as_absent() {
    let mut created = resource("a_b.c", json!({"actions": ["create"], "after": {}}));
    for field in ["module_address", "mode", "name", "index", "deposed"] {
        created[field] = Value::Null;
    }
    let module = json!({"resources": [{"address": "a_b.c", "depends_on": null}], "outputs": null,
        "module_calls": {"m": {"source": null}}, "variables": {"v": {"sensitive": null}}});
    let plan = json!({"format_version": "1.2", "resource_changes": [created], "variables": {"v": null},
        "output_changes": {"o": null}, "configuration": {"provider_config": null, "root_module": module}});
    assert_eq!(report(&plan.to_string())["resources"][0]["action"], "create");
}

#[test]
fn an_error_names_its_field() {
    let mut wrong = resource("a_b.c", json!({}));
    wrong["module_address"] = 7.into();
    assert!(
        run(&["plan"], plan_of([wrong])).stderr.contains("`resource_changes[0].module_address` at line 1")
    );
    let plan = r#"{"format_version":"1.2","configuration":{"root_module":{"resources":7}}}"#;
    assert!(run(&["plan"], plan).stderr.contains("`configuration.root_module.resources`: expected"));
}

#[test]
fn complete_is_reported_only_where_the_plan_says_so() {
    assert_eq!(report_of("lifecycle-terraform")["summary"]["complete"], true);
    assert_eq!(report_of("lifecycle-opentofu")["summary"]["complete"], json!(null));
    assert!(!text_of("lifecycle-opentofu").contains("incomplete"));
}

#[test]
fn a_first_policy_on_an_existing_resource_is_real() {
    let mut plan: Value = serde_json::from_str(&read("deferred-update/plan.json")).unwrap();
    plan["resource_changes"][2]["change"]["before"]["policy"] = "".into();
    assert_eq!(
        entry(&report(&plan.to_string()), "change", "aws_iam_policy.expected_equal")["verdict"],
        "real"
    );
}

#[test]
fn imports_moves_and_forgets_are_named() {
    for name in ["lifecycle-terraform", "lifecycle-opentofu"] {
        let report = report_of(name);
        let of = |name: &str| entry(&report, "change", &format!("terraform_data.{name}"));
        assert_eq!(
            (&of("imported")["action"], &of("imported")["importing"]["id"]),
            (&json!("import"), &json!("some-id"))
        );
        assert_eq!(of("new_name")["previous_address"], "terraform_data.old_name");
        assert_eq!(of("forgotten")["action"], "forget");
        assert_eq!(of("triggered")["replaced_by_noise"], true);
        assert_eq!(of("shuffled")["attributes"].as_array().unwrap().len(), 1, "`output` only echoes `input`");
    }
}

#[test]
fn a_replacement_says_if_the_old_resource_is_not_deleted_first() {
    let title = |actions: [&str; 2]| {
        let change = json!({"actions": actions, "before": {"size": 1}, "after": {"size": 2}});
        let text = run(&["plan"], plan_of([resource("a_b.c", change)])).stdout;
        text.lines().find_map(|line| Some(line.split_once("a_b.c")?.1.to_owned())).unwrap()
    };
    assert_eq!(title(["delete", "create"]), "");
    assert_eq!(title(["create", "delete"]), " (the new one is created first)");
    assert_eq!(title(["create", "forget"]), " (the old one stays, but leaves the state)");
}

#[test]
fn only_a_plain_update_can_be_noise() {
    let noise = || resource("a_b.c", json!({"before": {"tags": null}, "after": {"tags": {}}}));
    let with = |path: &str, value: Value| {
        let mut resource = noise();
        *path.split('.').fold(&mut resource, |inner, key| &mut inner[key]) = value;
        report(&plan_of([resource]))["resources"][0]["verdict"].clone()
    };
    assert_eq!(with("change.actions", json!(["update"])), "noise");
    assert_eq!(with("change.actions", json!(["create", "delete"])), "real");
    assert_eq!(with("change.actions", json!(["teleport"])), "real");
    assert_eq!(with("change.importing", json!({"id": "x"})), "real");
    assert_eq!(with("previous_address", json!("a_b.old")), "real");
    assert_eq!(with("change.after_unknown", json!({"arn": true})), "unknown");

    let deferred = json!({"format_version": "1.2",
        "deferred_changes": [{"reason": "absent_prereq", "resource_change": noise()}]});
    let deferred = &report(&deferred.to_string())["resources"][0];
    assert_eq!((&deferred["verdict"], &deferred["deferred"]), (&json!("unknown"), &json!("absent_prereq")));
    let mut deposed = resource("a_b.c", json!({"actions": ["delete"], "before": {}}));
    deposed["deposed"] = "00ff".into();
    assert!(run(&["plan"], plan_of([deposed])).stdout.contains("delete a_b.c (deposed object 00ff)"));
}

#[test]
fn a_list_is_unknown_only_if_its_known_items_stay() {
    let verdict = |after: Value, unknown: Value| {
        let change = json!({"before": {"ids": ["a", "b"]}, "after": {"ids": after},
            "after_unknown": {"ids": unknown}});
        report(&plan_of([resource("a_b.c", change)]))["resources"][0]["verdict"].clone()
    };
    assert_eq!(verdict(json!(["b", null]), json!([false, true])), "unknown");
    assert_eq!(verdict(json!(["c", null]), json!([false, true])), "real");
    assert_eq!(verdict(json!(["a", "b", null]), json!([false, false, true])), "real");
}

#[test]
fn a_replacement_with_a_real_cause_is_not_blamed_on_noise() {
    let is_blamed = |paths: Value| {
        let (before, after) = (json!({"a": ["x", "y"], "b": 1}), json!({"a": ["y", "x"], "b": 2}));
        let change = json!({"actions": ["delete", "create"], "before": before,
            "after": after, "replace_paths": paths});
        run(&["plan"], plan_of([resource("a_b.c", change)])).stdout.contains("WARNING: only noise or order")
    };
    assert!(is_blamed(json!([["a", 0]])));
    assert!(!is_blamed(json!([["a"], ["b"]])) && !is_blamed(json!([])));
}

#[test]
fn an_output_is_noise_only_where_it_mirrors_noise() {
    let verdicts = |plan: &Value| report(&plan.to_string())["summary"]["outputs"].clone();
    let mut plan: Value = serde_json::from_str(&read("equivalent-drift/plan.json")).unwrap();
    assert_eq!(verdicts(&plan)["noise"], 3);
    plan["configuration"]["root_module"]["outputs"]["untagged"]["expression"]["references"] =
        json!(["var.other"]);
    assert_eq!(verdicts(&plan)["noise"], 2);
    plan["resource_drift"] = json!([]);
    assert_eq!(verdicts(&plan)["noise"], 0);
}

#[test]
fn check_fails_on_anything_planned_but_noise() {
    let code = |plan: &str| run(&["plan", "--check", "-"], plan).code;
    assert_eq!(run(&["plan"], read("noise-and-real/plan.json")).code, 0);
    assert_eq!(code(&read("noise-and-real/plan.json")), 1);
    assert_eq!(code(&read("equivalent-drift/plan.json")), 0);
    assert_eq!(
        code(&read("noise-and-real/plan.json").replace("resource_changes", "ignored")),
        0,
        "drift alone passes"
    );
    assert_eq!(
        code(r#"{"format_version":"1.2","output_changes":{"a":{"actions":["create"],"after":1}}}"#),
        1
    );
    assert_eq!(code(r#"{"format_version":"1.2","errored":true}"#), 1);
}

#[test]
fn rows_of_the_configuration_file_count() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("tfnorm.toml"), "[[list]]\ntype = \"a_b\"\nattribute = \"ids\"\n")
        .unwrap();
    let plan = plan_of([resource("a_b.c", json!({"before": {"ids": [1, 2]}, "after": {"ids": [2, 1]}}))]);
    assert_eq!(run_in(folder.path(), &["plan", "--check"], &plan).code, 0);
    assert_eq!(run_in(folder.path(), &["plan", "--check", "--isolated"], &plan).code, 1);
}

#[test]
fn normalized_snapshots_agree_with_the_changes() {
    let plan = run(&["plan", "--normalized"], read("noise-and-real/plan.json")).json();
    let content = |list: &Value, pointer| {
        let mut resources = list.as_array().unwrap().iter();
        resources.find(|it| it["name"] == "reordered").unwrap().pointer(pointer).unwrap().clone()
    };
    let planned = content(&plan["resource_changes"], "/change/after/content");
    assert_eq!(content(&plan["planned_values"]["root_module"]["resources"], "/values/content"), planned);
    assert_eq!(
        content(&plan["prior_state"]["values"]["root_module"]["resources"], "/values/content"),
        planned
    );
}

#[test]
fn what_powershell_writes_is_read() {
    let plan = read("noise-and-real/plan.json").replace("reports", "répörts😀");
    let marked = format!("\u{feff}{plan}\r\n");
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let expected = run(&["plan"], &plan).stdout;
    assert!(expected.contains("répörts😀"));
    for bytes in [
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        utf16(&plan, u16::to_le_bytes),
        marked.into(),
    ] {
        assert_eq!(run(&["plan"], bytes).stdout, expected);
    }
}

#[test]
fn bad_input_names_its_cause_and_the_right_command() {
    let plan = read("noise-and-real/plan.json");
    let deep = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
    let nested = plan_of([resource("a_b.c", json!({"before": {"a": "DEEP"}}))]).replace("\"DEEP\"", &deep);
    for (input, cause, command) in [
        ("PK\x03\x04\x14", "binary plan", "terraform show -json"),
        (&read("lifecycle-terraform/stream.json"), "event stream", "terraform show -json"),
        (&read("noise-and-real/state.json"), "a state, not a plan", "tfnorm state"),
        (&read("noise-and-real/state.tfstate"), "a state, not a plan", "tfnorm state"),
        (&plan.repeat(2), "several outputs", "--json-out-dir"),
        (&plan[..5000], "cut off", "terraform show -json"),
        (&plan.replacen("\"1.2\"", "\"2.0\"", 1), "format_version \"2.0\"", "upgrade tfnorm"),
        (r#"{"format_version":"2.0","resource_changes":{}}"#, "format_version \"2.0\"", "upgrade tfnorm"),
        (
            r#"{"format_version":"1.0","provider_schemas":{}}"#,
            "neither a plan nor a state",
            "terraform show -json",
        ),
        (
            r#"{"format_version":"1.2","resource_changes":"hunter2"}"#,
            "line 1, column 52: expected a sequence;",
            "",
        ),
        (&read("noise-and-real/terraform-prints.txt"), "not JSON", "terraform show -json"),
        ("", "standard input is empty", "| tfnorm plan"),
        (&nested, "a_b.c: a value is nested more than", ""),
    ] {
        let outcome = run(&["plan"], input);
        assert_eq!((outcome.code, &*outcome.stdout), (2, ""), "{cause}");
        assert!(outcome.stderr.contains(cause) && outcome.stderr.contains(command), "{}", outcome.stderr);
    }
}

#[test]
fn without_input_a_folder_of_that_name_gets_a_hint() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("plan")).unwrap();
    assert!(run_in(folder.path(), &["plan"], "").stderr.contains("tfnorm ./plan"));
}
