//! Hints, the cures that they name, and `[[accept]]`.

use serde_json::{Value, json};

use super::support::{plan_of, report, resource, run};
use crate::snapshots::{Transcript, fixtures};
use crate::support::{Scratch, files_below};

fn update(address: &str, before: Value, after: Value) -> Value {
    resource(address, json!({"actions": ["update"], "before": before, "after": after}))
}

/// Each hint as `kind path`.
fn hints(report: &Value) -> Vec<String> {
    let attributes =
        report["resources"].as_array().unwrap().iter().flat_map(|it| it["attributes"].as_array().unwrap());
    let hints = attributes.flat_map(|attribute| attribute["hints"].as_array().unwrap());
    hints
        .map(|hint| format!("{} {}", hint["kind"].as_str().unwrap(), hint["path"].as_str().unwrap()))
        .collect()
}

#[test]
fn each_kind_of_lasting_difference_is_reported_and_cured_and_its_twin_is_not() {
    let mut transcript = Transcript::default();
    for (name, folder) in fixtures("cure") {
        let scratch = Scratch::with(files_below(&folder.join("in")));
        let plan: Value = serde_json::from_str(&scratch.read("plan.json")).unwrap();
        let address = plan["resource_changes"][0]["address"].as_str().unwrap();
        transcript.heading(&name);
        transcript.run(&scratch, "plan plan.json --check");
        let mut earlier = plan.clone();
        earlier["timestamp"] = json!("2020-01-01T00:00:00Z");
        scratch.write("earlier.json", &earlier.to_string());
        for flags in [
            "--values".into(),
            format!("--values --target {address}"),
            format!("--previous earlier.json --values --target {address}"),
            format!("--ignore-changes --target {address}"),
        ] {
            transcript.run(&scratch, &format!("align plan.json {flags} --diff"));
        }
    }
    transcript.assert_matches("cures");
}

#[test]
fn hints_reach_into_maps_json_and_yaml() {
    let side = |group, ttl, spaces| {
        json!({
            "tags": {"group": group}, "json": format!(r#"{{"rules":[{{"ttl":"{ttl}"}}]}}"#),
            "yaml": format!("app:\n  group: {group}\n"), "spaced": format!("a:{spaces}1\nb: 2\n"),
        })
    };
    let found =
        hints(&report(&plan_of([update("acme_job.a", side("rg", "60s", " "), side("RG", "1m", "  "))])));
    assert_eq!(
        found,
        [
            "same-quantity json.rules[0].ttl",
            "layout spaced",
            "letter-case tags.group",
            "letter-case yaml.app.group"
        ]
    );
}

#[test]
fn an_ordinary_edit_gets_no_hint() {
    let policy = |bucket| json!({"Statement": [{"Effect": "Allow", "Resource": bucket}]}).to_string();
    let plan = plan_of([
        update("acme_job.flag", json!({"on": false, "off": true}), json!({"on": true, "off": false})),
        update(
            "acme_job.removed",
            json!({"size": 3, "on": true, "zones": ["a"]}),
            json!({"size": null, "on": null, "zones": []}),
        ),
        update("acme_job.prose", json!({"description": "logs"}), json!({"description": "Logs"})),
        update("acme_job.policy", json!({"rules": policy("a")}), json!({"rules": policy("A")})),
        update("aws_s3_object.exact", json!({"key": "a"}), json!({"key": "A"})),
        update(
            "aws_lb.block",
            json!({"rule": [{"port": 1, "on": false}]}),
            json!({"rule": [{"port": 2, "on": null}]}),
        ),
        resource(
            "acme_job.secret",
            json!({
                "actions": ["update"], "before": {"key": "abcd"}, "after": {"key": "ABCD"}, "after_sensitive": {"key": true},
            }),
        ),
        resource(
            "acme_job.replaced",
            json!({
                "actions": ["delete", "create"], "before": {"name": "a", "on": false}, "after": {"name": "b", "on": null},
                "replace_paths": [["name"]],
            }),
        ),
    ]);
    assert_eq!(hints(&report(&plan)), [""; 0]);
}

#[test]
fn an_empty_block_gets_no_hint_where_it_replaces_another_or_controls_access() {
    let found = |address, before: Value, after: Value| {
        hints(&report(&plan_of([update(address, json!({"spec": [before]}), json!({"spec": [after]}))])))
    };
    let (none, first) = (json!({"a": [], "b": []}), json!({"a": [{"on": false}], "b": []}));
    assert_eq!(found("aws_job.a", first.clone(), none.clone()), ["unset-or-empty spec[0].a"]);
    assert_eq!(found("aws_job.a", first.clone(), json!({"a": [], "b": [{"on": false}]})), [""; 0]);
    assert_eq!(found("kubernetes_network_policy.a", first, none), [""; 0]);
}

#[test]
fn an_attribute_that_the_configuration_sets_is_not_computed_only() {
    let hints_with = |expressions: Value| {
        let change = json!({"actions": ["update"], "before": {"etag": "1"}, "after": {}, "after_unknown": {"etag": true}});
        let mut plan: Value = serde_json::from_str(&plan_of([resource("acme_job.a", change)])).unwrap();
        plan["configuration"] =
            json!({"root_module": {"resources": [{"address": "acme_job.a", "expressions": expressions}]}});
        hints(&report(&plan.to_string()))
    };
    assert_eq!(hints_with(json!({"name": {"constant_value": "a"}})), ["computed-only etag"]);
    assert_eq!(hints_with(json!({"etag": {}})), [""; 0]);
}

#[test]
fn only_the_same_difference_survived_an_apply() {
    let plan = |size| {
        plan_of([update("acme_job.a", json!({"size": 1, "tier": "a"}), json!({"size": size, "tier": "b"}))])
    };
    let scratch =
        Scratch::with([("now.json", plan(2)), ("applied.json", plan(3)), ("broken.json", "{".into())]);
    let outcome = scratch.run("plan now.json --previous applied.json --output-format json");
    assert_eq!(hints(&outcome.json()), ["survived-apply tier"]);
    scratch
        .run("plan now.json --previous applied.json")
        .expect(0, &["did not remove the difference in tier", "attribute = \"tier\""]);
    scratch.run("plan now.json --previous broken.json").expect(2, &["broken.json"]);
    scratch
        .run("plan now.json applied.json --previous applied.json")
        .expect(2, &["--previous goes with one plan"]);
}

#[test]
fn a_command_quotes_its_address_and_equal_changes_still_share_their_lines() {
    let short = |address: &str| update(address, json!({"net": "projects/p/nets/n"}), json!({"net": "n"}));
    run(&["plan"], plan_of([short(r#"acme_job.a["it's"]"#)]))
        .expect(0, &[r#"--target 'acme_job.a["it'\''s"]'`"#]);
    run(&["plan"], plan_of([short("acme_job.a"), short("acme_job.b")]))
        .expect(0, &["update 2 resources", "--target acme_job.a --target acme_job.b`"]);
}

#[test]
fn a_policy_that_a_data_source_renders_is_not_sent_to_align() {
    let policy =
        |actions: [&str; 2]| json!({"policy": json!({"Statement": [{"Action": actions}]}).to_string()});
    let cure = |reference: &str| {
        let changed = update("aws_iam_policy.a", policy(["b", "a"]), policy(["a", "b"]));
        let mut plan: Value = serde_json::from_str(&plan_of([changed])).unwrap();
        let block =
            json!({"address": "aws_iam_policy.a", "expressions": {"policy": {"references": [reference]}}});
        plan["configuration"] = json!({"root_module": {"resources": [block]}});
        report(&plan.to_string())["resources"][0]["attributes"][0]["cure"].as_str().unwrap().to_owned()
    };
    assert!(cure("data.aws_iam_policy_document.a.json").starts_with("a data source renders it"));
    assert_eq!(cure("local.policy"), "run `tfnorm align` on this plan");
}

#[test]
fn a_row_is_no_cure_for_a_replacement() {
    let cure = |actions: Value| {
        let change = json!({
            "actions": actions, "before": {"zone": "a"}, "after": {}, "after_unknown": {"zone": true},
            "replace_paths": [["zone"]],
        });
        let scratch = Scratch::with([("plan.json", plan_of([resource("acme_job.a", change)]))]);
        let report = scratch.run("plan plan.json --previous plan.json --output-format json").json();
        report["resources"][0]["attributes"][0]["hints"][0]["cure"].as_str().unwrap().to_owned()
    };
    assert!(cure(json!(["update"])).contains("[[accept]]"));
    assert_eq!(cure(json!(["delete", "create"])), "look for a provider upgrade");
}

#[test]
fn ignoring_is_named_for_a_computed_value_unless_it_is_a_policy() {
    let cure = |address: &str, name: &str, before: Value, after: Value| {
        let block = address.replace('.', "\" \"");
        let source = format!("resource \"{block}\" {{\n  {name} = acme_other.a.out\n}}\n");
        let plan = plan_of([update(address, json!({name: before}), json!({name: after}))]);
        let report = Scratch::with([("main.tf", source)]).pipe("plan --output-format json", plan).json();
        report["resources"][0]["attributes"][0]["cure"].as_str().unwrap().to_owned()
    };
    let trust = |actions: Value| json!({"Statement": [{"Action": actions}]}).to_string().into();
    for (before, after) in [(json!("a"), json!(["a"])), (json!(["b", "a"]), json!(["a", "b"]))] {
        let cure = cure("aws_iam_role.a", "assume_role_policy", trust(before), trust(after));
        assert!(cure.contains("no literal behind it") && !cure.contains("ignore"), "{cure}");
    }
    let cure = cure("acme_job.a", "zones", json!(["b", "a"]), json!(["a", "b"]));
    assert!(cure.contains("run `tfnorm align --ignore-changes --target acme_job.a`"), "{cure}");
}

#[test]
fn noise_in_merged_tags_has_a_cure_only_beside_that_in_the_tags() {
    let cure = |tags: Value| {
        let changed = update(
            "aws_job.a",
            json!({"tags": null, "tags_all": null}),
            json!({"tags": tags, "tags_all": {}}),
        );
        let report = report(&plan_of([changed]));
        report["resources"][0]["attributes"].as_array().unwrap().last().unwrap()["cure"].clone()
    };
    assert_eq!(
        [json!({}), Value::Null].map(cure),
        [json!("run `tfnorm align --values` on this plan"), Value::Null]
    );
}

#[test]
fn noise_says_which_part_has_a_cure() {
    let printed = |name: &str| {
        let changed = update("aws_job.a", json!({name: null, "zones": null}), json!({name: [], "zones": []}));
        run(&["plan"], plan_of([changed]))
    };
    printed("scopes").expect(0, &["Cure: for zones, run `tfnorm align --values`"]);
    printed("sizes").expect(0, &["Cure: run `tfnorm align --values`"]);
}

#[test]
fn an_indented_heredoc_is_a_literal_unless_it_holds_a_reference() {
    let outcome = |last: &str| {
        let source = format!(
            "resource \"acme_job\" \"a\" {{\n  a = <<-EOT\n    one\n\n      \n      {last}\n  EOT\n}}\n"
        );
        let plan =
            plan_of([update("acme_job.a", json!({"a": "new"}), json!({"a": "one\n\n      \n  two\n"}))]);
        Scratch::with([("main.tf", source)]).align_with_proof("--values --target acme_job.a --check", &plan)
    };
    outcome("two").expect(1, &["takes the API's value \"new\""]);
    outcome("${terraform.workspace}").expect(0, &["it is a reference"]);
}

#[test]
fn a_resource_with_very_many_differences_is_left_with_the_reason() {
    let outcome = |count: usize| {
        let names = |prefix| Vec::from_iter((0..count).map(|index| format!("{prefix}{index}")));
        let source = format!("resource \"acme_job\" \"a\" {{ names = {} }}\n", json!(names("A")));
        let plan =
            plan_of([update("acme_job.a", json!({"names": names("a")}), json!({"names": names("A")}))]);
        Scratch::with([("main.tf", source)]).pipe("align --values --check", plan)
    };
    outcome(50).expect(1, &["acme_job.a.names[49] takes"]);
    outcome(501).expect(0, &["over 500 of its values differ"]);
}

const ROW: &str =
    "[[accept]]\ntype = \"acme_*\"\nattribute = \"tags.group\"\nwhen = \"letter-case\"\nreason = \"known\"\n";

fn with_config(config: &str, plan: &str, arguments: &str) -> crate::support::Outcome {
    Scratch::with([("tfnorm.toml", config)]).pipe(&format!("plan {arguments}"), plan)
}

#[test]
fn a_row_accepts_only_its_own_attribute_and_kind() {
    let code = |address, before: Value, after: Value| {
        let sides = [before, after].map(|tags| json!({"tags": tags, "tags_all": tags}));
        with_config(ROW, &plan_of([update(address, sides[0].clone(), sides[1].clone())]), "--check").code
    };
    assert_eq!(code("acme_job.a", json!({"group": "a"}), json!({"group": "A"})), 0);
    assert_eq!(code("other_job.a", json!({"group": "a"}), json!({"group": "A"})), 1);
    assert_eq!(code("acme_job.a", json!({"group": "a"}), json!({"group": "b"})), 1);
    assert_eq!(code("acme_job.a", json!({"group": "a", "team": "t"}), json!({"group": "A", "team": "T"})), 1);
    assert_eq!(code("acme_job.a", json!({"group": ["a", "b"]}), json!({"group": ["b", "A"]})), 1);
}

fn row(attribute: &str, when: &str) -> String {
    ROW.replace("acme_*", "*").replace("tags.group", attribute).replace("letter-case", when)
}

#[test]
fn a_zero_value_follows_only_as_it_leaves_the_block_that_is_accepted() {
    let code = |block: &str, before: Value, after: Value| {
        let side = |size, flag| {
            let mut side = json!({"disk": [{"size": size}], "backup": [{}]});
            side[block][0]["on"] = flag;
            side
        };
        let plan = plan_of([update("aws_job.a", side(1, before), side(2, after))]);
        with_config(&row("disk.size", "any"), &plan, "--check").code
    };
    assert_eq!(code("disk", json!(false), Value::Null), 0);
    assert_eq!(code("disk", Value::Null, json!(false)), 1);
    assert_eq!(code("backup", json!(false), Value::Null), 1);
}

#[test]
fn inside_a_policy_only_the_case_of_an_action_is_letter_case() {
    let policy = |[action, bucket]: [&str; 2]| {
        json!({"Statement": [{"Effect": "Allow", "Action": action, "Resource": bucket}]}).to_string()
    };
    let plan = |address, before: Value, after: Value| {
        plan_of([update(address, json!({"policy": before}), json!({"policy": after}))])
    };
    let code = |plan: &str| with_config(&row("policy", "letter-case"), plan, "--check").code;
    let [old, new] = [["s3:Get", "logs"], ["s3:Get", "Logs"]].map(policy);
    let yaml = |bucket| format!("Statement:\n- Effect: Allow\n  Resource: {bucket}\n");
    for plan in [
        plan("aws_iam_policy.a", json!(old), json!(new)),
        plan("acme_queue.a", json!(old), json!(new)),
        plan("acme_queue.a", json!([old]), json!([new])),
        plan("acme_queue.a", yaml("logs").into(), yaml("Logs").into()),
        plan("vault_policy.a", json!("path \"logs\" {}"), json!("path \"Logs\" {}")),
    ] {
        assert_eq!((code(&plan), hints(&report(&plan))), (1, Vec::new()), "{plan}");
    }
    assert_eq!(code(&plan("acme_queue.a", json!(old), policy(["S3:GET", "logs"]).into())), 0);
}

#[test]
fn a_row_covers_a_key_of_a_map_that_one_side_lacks() {
    let code = |attribute: &str, name: &str, before: Value, after: Value| {
        let plan = plan_of([update("aws_job.a", json!({name: before}), json!({name: after}))]);
        with_config(&row(attribute, "any"), &plan, "--check").code
    };
    let tags = |before, after| code("tags.Owner", "tags", before, after);
    assert_eq!(tags(json!({"Owner": "a"}), Value::Null), 0);
    assert_eq!(tags(Value::Null, json!({"Owner": "a"})), 0);
    assert_eq!(tags(json!({"Owner": "a", "Team": "t"}), Value::Null), 1);
    let nested = |labels| code("spec.labels.a", "spec", json!({"labels": labels}), json!({}));
    assert_eq!([json!({"a": "1"}), json!({"b": "1"}), json!({})].map(nested), [0, 1, 1]);
}

#[test]
fn an_address_without_a_key_covers_every_instance_of_a_module() {
    let mut changed = update("acme_job.a", json!({"size": 1}), json!({"size": 2}));
    changed["address"] = r#"module.app["eu.1"].module.db[0].acme_job.a[2]"#.into();
    let code = |address: &str| {
        let config = row("size", "any").replace("type = \"*\"", &format!("address = '{address}'"));
        with_config(&config, &plan_of([changed.clone()]), "--check").code
    };
    let covering =
        ["module.app", "module.app.module.db.acme_job.a", r#"module.app["eu.1"].module.db.acme_job.a[2]"#];
    assert_eq!(covering.map(code), [0; 3]);
    let others =
        ["module.ap", "module.app.acme_job.a", "module.app.module.db[1]", "module.app[eu]", "acme_job.a"];
    assert_eq!(others.map(code), [1; 5]);
}

#[test]
fn a_row_covers_whole_keys() {
    let code = |attribute: &str, key: &str| {
        let plan = plan_of([update("acme_job.a", json!({"tags": {key: "a"}}), json!({"tags": {key: "A"}}))]);
        with_config(&ROW.replace("tags.group", attribute), &plan, "--check").code
    };
    assert_eq!(["group", "group.level", "group[x]"].map(|key| code("tags.group", key)), [0, 1, 1]);
    assert_eq!(["tags", "tags.group.level"].map(|attribute| code(attribute, "group.level")), [0, 0]);
}

#[test]
fn what_may_be_a_dynamic_block_or_controls_access_is_not_accepted_as_computed() {
    let code = |name: &str, before: Value, after: Value, unknown: Value| {
        let change = json!({
            "before": {"tags": {"group": "a"}, name: before}, "after": {"tags": {"group": "A"}, name: after},
            "after_unknown": {name: unknown},
        });
        let mut plan: Value =
            serde_json::from_str(&plan_of([resource("aws_db_instance.a", change)])).unwrap();
        let block = json!({"address": "aws_db_instance.a", "expressions": {}});
        plan["configuration"] = json!({"root_module": {"resources": [block]}});
        with_config(&ROW.replace("acme", "aws"), &plan.to_string(), "--check").code
    };
    let unknown = |name, before| code(name, before, Value::Null, json!(true));
    assert_eq!(unknown("status", json!("ready")), 0);
    assert_eq!(unknown("publicly_accessible", json!(false)), 1);
    assert_eq!([json!([{"id": "1"}]), json!([])].map(|before| unknown("rule", before)), [1, 1]);
    assert_eq!(code("rule", json!([{"id": "1"}]), json!([{}]), json!([{"id": true}])), 1);
}

#[test]
fn an_accepted_difference_keeps_its_verdict_and_is_shown_on_request() {
    let plan =
        plan_of([update("acme_job.a", json!({"tags": {"group": "a"}}), json!({"tags": {"group": "A"}}))]);
    let entry = with_config(ROW, &plan, "--output-format json").json()["resources"][0].clone();
    assert_eq!(
        [&entry["verdict"], &entry["accepted"], &entry["attributes"][0]["accepted"]],
        [&json!("real"), &json!(true), &json!("known")]
    );
    let plain = with_config(ROW, &plan, "--fail-on change");
    assert!(
        !plain
            .expect(0, &["Accepted", "update acme_job.a: tags: known", "1 accepted."])
            .stdout
            .contains("\"A\"")
    );
    with_config(ROW, &plan, "-v").expect(0, &[r#""a" -> "A""#]);
    with_config(ROW, &plan, "--output-format markdown").expect(0, &["<summary>Accepted (1)"]);
}

#[test]
fn no_row_covers_a_replacement_or_a_delete_and_one_covers_drift() {
    let any = "[[accept]]\naddress = \"acme_job.a\"\nattribute = \"size\"\nwhen = \"any\"\nreason = \"autoscaler\"\n";
    let change = |actions: &[&str], after| {
        resource("acme_job.a", json!({"actions": actions, "before": {"size": 1}, "after": after}))
    };
    let code = |actions: &[&str], after| with_config(any, &plan_of([change(actions, after)]), "--check").code;
    assert_eq!(code(&["update"], json!({"size": 2})), 0);
    assert_eq!(code(&["delete", "create"], json!({"size": 2})), 1);
    assert_eq!(code(&["delete"], Value::Null), 1);
    let drift = json!({"format_version": "1.2", "resource_changes": [], "resource_drift": [change(&["update"], json!({"size": 2}))]});
    assert_eq!(
        [any, ""].map(|config| with_config(config, &drift.to_string(), "--fail-on drift").code),
        [0, 1]
    );
}

#[test]
fn an_output_that_repeats_an_accepted_difference_is_accepted() {
    let code = |after| {
        let changed = update("acme_job.a", json!({"tags": {"group": "a"}}), json!({"tags": {"group": "A"}}));
        let mut plan: Value = serde_json::from_str(&plan_of([changed])).unwrap();
        plan["output_changes"] =
            json!({"tags": {"actions": ["update"], "before": {"group": "a"}, "after": {"group": after}}});
        with_config(ROW, &plan.to_string(), "--check").code
    };
    assert_eq!(["A", "b"].map(code), [0, 1]);
}

#[test]
fn verbose_runs_name_the_rows_that_matched_nothing() {
    let list = |attribute| format!("[[list]]\ntype = \"acme_job\"\nattribute = \"{attribute}\"\n");
    let config = [ROW, &list("zones"), &list("zonez")].concat();
    let plan = plan_of([update("acme_job.a", json!({"zones": ["a"]}), json!({"zones": ["b"]}))]);
    let notes = "note: tfnorm.toml:1: this [[accept]] row matched nothing\nnote: tfnorm.toml:9: this [[list]] row matched nothing\n";
    assert_eq!(with_config(&config, &plan, "-v").stderr, notes);
    assert_eq!(with_config(&config, &plan, "").stderr, "");
    let scratch = Scratch::with([
        ("tfnorm.toml", &*config),
        ("main.tf", "resource \"acme_job\" \"a\" { zones = [\"a\"] }\n"),
    ]);
    let printed = scratch.run("--check -v").both();
    assert!(
        printed.contains("tfnorm.toml:9: this [[list]] row")
            && printed.matches("matched nothing").count() == 1,
        "{printed}"
    );
}

#[test]
fn a_faulty_accept_row_is_an_error_with_its_place() {
    for (from, to, message) in [
        ("reason = \"known\"\n", "", "missing field `reason`"),
        ("\"known\"", "\" \"", "5:10: expected the reason"),
        ("letter-case", "case", "4:8: expected `any` or one of `letter-case`"),
        ("tags.group", "tags[0]", "3:13: expected an attribute's path"),
        ("type", "address = \"a.b\"\ntype", "either `type` or `address`"),
    ] {
        with_config(&ROW.replace(from, to), &plan_of([]), "").expect(2, &[message]);
    }
}
