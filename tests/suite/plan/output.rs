//! What reports must never do: print a secret, break out of their markup, or outgrow a comment.

use serde_json::{Value, json};

use crate::plan::support::{all_formats, plan_of, read, report, resource, run};

#[test]
fn real_plans_give_no_secret_away() {
    for name in ["noise-and-real", "lifecycle-terraform", "lifecycle-opentofu", "unknown-causes"] {
        let plan = read(&format!("{name}/plan.json"));
        assert!(plan.contains("placeholder") && !all_formats(&plan).contains("placeholder"), "{name}");
    }
}

#[test]
fn a_mask_counts_at_any_level_and_on_either_side() {
    let side = |n| json!({"block": [{"map": {"key": format!("hunter{n}")}}]});
    let masks = [
        json!(true),
        json!({"block": true}),
        json!({"block": [true]}),
        json!({"block": [{"map": true}]}),
        json!({"block": [{"map": {"key": true}}]}),
        json!({"block": {"of another shape": true}}),
    ];
    for mask in masks {
        for masked in ["before_sensitive", "after_sensitive"] {
            let plan =
                plan_of([resource("a_b.c", json!({"before": side(1), "after": side(2), masked: mask}))]);
            assert!(!all_formats(&plan).contains("hunter"), "{mask}");
            assert_eq!(report(&plan)["resources"][0]["verdict"], "real");
        }
    }
}

#[test]
fn a_secret_is_masked_wherever_it_recurs_in_its_resource() {
    let secret = "hun\"ter<2";
    let escaped = json!({"a": secret}).to_string().replace('<', "\\u003c");
    for (marked, copy) in [
        (json!(secret), json!(secret)),
        (json!(secret), json!(format!("postgres://app:{secret}@db"))),
        (json!(secret), json!(escaped)),
        (json!(secret), json!(format!("echo '{escaped}'"))),
        (json!(secret), json!(format!("echo '{}'", json!([secret])))),
        (json!(secret), json!({secret: 1})),
        (json!("hunterhunter"), json!({"user_hunterhunter": 1})),
        (json!(r#"{"pin":424242}"#), json!(424_242)),
        (json!(secret), json!([{"name": secret, "port": 1}])),
        (json!(escaped), json!(secret)),
        (json!({"hunk": "v"}), json!({"hunk": "v", "other": "w"})),
        (json!(424_242), json!("pin 424242")),
    ] {
        let (before, after) = (
            json!({"marked": marked, "plain": "a"}),
            json!({"marked": marked, "copy": copy, "plain": "shown"}),
        );
        let change = json!({"before": before, "after": after, "after_sensitive": {"marked": true}});
        let printed = all_formats(&plan_of([resource("a_b.c", change)]));
        assert!(
            !printed.contains("hun") && !printed.contains("424242") && printed.contains("shown"),
            "{printed}"
        );
    }
}

#[test]
fn a_secret_is_masked_outside_its_resource() {
    let copy = resource("a_b.c", json!({"before": {"url": "x"}, "after": {"url": "db://hunter22@host"}}));
    let data = json!({"address": "data.a_b.d", "mode": "data", "type": "a_b",
        "values": {"v": "hunter22"}, "sensitive_values": {"v": true}});
    let owner = resource(
        "a_b.d",
        json!({"actions": ["delete"], "before": {"v": "hunter22"}, "before_sensitive": {"v": true}}),
    );
    let variables = json!({"root_module": {"variables": {"v": {"sensitive": true}}}});
    for mut plan in [
        json!({"prior_state": {"values": {"root_module": {"resources": [data]}}}}),
        json!({"resource_drift": [owner]}),
        json!({"variables": {"v": {"value": "hunter22"}}, "configuration": variables}),
    ] {
        plan["format_version"] = "1.2".into();
        plan["resource_changes"] = json!([copy]);
        plan["output_changes"] = json!({"url": copy["change"]});
        assert!(!all_formats(&plan.to_string()).contains("hunter"), "{plan}");
    }
}

#[test]
fn an_output_that_reads_an_unmarked_copy_is_masked() {
    for secret in [json!("hun"), json!("hunt"), json!(4242), json!({"hunk": 1})] {
        let before = json!({"input": secret, "output": secret});
        let change = json!({"before": before, "after": {"input": 0}, "before_sensitive": {"input": true}});
        let output = json!({"actions": ["update"], "before": [secret, "shown"], "after_unknown": true});
        let plan = json!({
            "format_version": "1.2",
            "resource_changes": [resource("terraform_data.a", change)],
            "output_changes": {"copy": output},
        });
        let printed = all_formats(&plan.to_string());
        assert!(
            !printed.contains("hun") && !printed.contains("4242") && printed.contains("shown"),
            "{printed}"
        );
    }
}

/// A plan in which one resource holds `secret`, and the attribute `a` of another changes.
fn beside_secret(secret: Value, before: Value, after: Value) -> String {
    let owner = json!({"actions": ["create"], "after": {"v": secret}, "after_sensitive": {"v": true}});
    let other = json!({"before": {"a": before}, "after": {"a": after}});
    all_formats(&plan_of([resource("a_b.owner", owner), resource("a_b.other", other)]))
}

#[test]
fn the_members_of_a_sensitive_document_are_masked() {
    assert!(!all_formats(&read("secret-json-member/plan.json")).contains("dummy"));
    let secret = json!({"db": [{"password": "hunter22", "pin": 42_424_242}], "inner": r#"{"a":"hunter33"}"#});
    let copies = json!(["db://hunter22", 42_424_242, "hunter33", "password"]);
    let printed = beside_secret(secret.to_string().into(), json!([]), copies);
    assert!(
        !printed.contains("hunter") && !printed.contains("4242") && printed.contains("password"),
        "{printed}"
    );
}

#[test]
fn the_members_of_sensitive_yaml_are_masked() {
    for yaml in ["db:\n  pw: hunter22\n", "pw: hunter22"] {
        let printed = beside_secret(json!(yaml), json!([]), json!(["hunter22", "public-1"]));
        assert!(!printed.contains("hunter") && printed.contains("public-1"), "{printed}");
    }
    let side =
        |word: &str| json!({"values": [format!("pw: {word}\n")], "copy": json!({"pw": word}).to_string()});
    let own = json!({"before": side("hunt1"), "after": side("hunt2"), "after_sensitive": {"values": [true]}});
    assert!(!all_formats(&plan_of([resource("a_b.own", own)])).contains("hunt"));
}

#[test]
fn the_value_that_a_secret_replaces_is_masked() {
    let side = |key: &str, plain: &str| json!({"keys": ["kept", key], "plain": plain}).to_string().into();
    for old in ["hunter11", "hun"] {
        let printed = beside_secret(json!("hunter22"), side(old, "was-shown"), side("hunter22", "is-shown"));
        assert!(!printed.contains("hun") && printed.contains("was-shown"), "{printed}");
    }
    assert!(
        beside_secret(json!("hunter22"), side("public-1", ""), side("public-2", "")).contains("public-1")
    );
}

#[test]
fn a_copy_in_base64_is_masked() {
    // "hunter22" alone, after "a:" and after "app:".
    for encoded in ["aHVudGVyMjI=", "YTpodW50ZXIyMg==", "YXBwOmh1bnRlcjIy"] {
        let printed = beside_secret(json!("hunter22"), json!(null), json!(format!("Basic x/{encoded}")));
        assert!(!printed.contains(&encoded[2..8]) && printed.contains("Basic"), "{printed}");
        assert!(beside_secret(json!("hunter33"), json!(null), json!(encoded)).contains(encoded));
    }
    assert!(!beside_secret(json!("aHVudGVyMjI="), json!(null), json!("hunter22")).contains("hunter"));
}

#[test]
fn a_plan_without_masks_is_masked_by_the_catalogue() {
    let side = |n: u8| json!({"password": format!("hunter2{n}"), "engine": format!("shown{n}")});
    let plan = json!({
        "format_version": "0.1",
        "resource_changes": [resource("aws_db_instance.x", json!({"before": side(1), "after": side(2)}))],
        "output_changes": {
            "url": {"actions": ["create"], "after": "db://hunter22"},
            "gone": {"actions": ["delete"], "before": "hunter33"},
        },
        "prior_state": {"values": {"outputs": {"gone": {"sensitive": true}}}},
    });
    let printed = all_formats(&plan.to_string());
    assert!(!printed.contains("hunter") && printed.contains("shown2"), "{printed}");
}

#[test]
fn a_plan_from_before_masks_shows_no_string_of_a_provider_that_the_catalogue_lacks() {
    let side = |n: u8| json!({"routing": format!("hunter2{n}"), "limit": 7000 + u16::from(n)});
    let change = resource("pager_service.x", json!({"before": side(1), "after": side(2)}));
    let made_by = |version: &str| {
        let plan =
            json!({"format_version": "0.1", "terraform_version": version, "resource_changes": [&change]});
        all_formats(&plan.to_string())
    };
    let printed = made_by("0.14.11");
    assert!(!printed.contains("hunter") && printed.contains("7002"), "{printed}");
    assert!(made_by("0.15.0").contains("hunter22"));
}

#[test]
fn the_words_of_iam_are_never_secrets() {
    let printed = all_formats(&read("condition-keys-masked/plan.json"));
    assert!(printed.contains("Condition.StringEqualsIfExists.aws:PrincipalOrgID"), "{printed}");
    let condition = json!([{"test": "StringLike", "variable": "sts:ExternalId", "values": ["app:hunter22"]}]);
    let printed =
        beside_secret(condition, json!([]), json!(["StringLike", "sts:ExternalId", "app:hunter22"]));
    assert!(
        printed.contains("StringLike") && printed.contains("sts:ExternalId") && !printed.contains("hunter")
    );
}

#[test]
fn a_sensitive_network_mode_still_gives_its_default_port() {
    let side = |mapping: Value| {
        let containers = json!([{"name": "a", "portMappings": [mapping]}]).to_string();
        json!({"network_mode": "awsvpc", "container_definitions": containers})
    };
    let (before, after) =
        (side(json!({"containerPort": 80, "hostPort": 80})), side(json!({"containerPort": 80})));
    let change = json!({"before": before, "after": after, "after_sensitive": true});
    let report = report(&plan_of([resource("aws_ecs_task_definition.t", change)]));
    assert_eq!(report["resources"][0]["verdict"], "noise");
}

#[test]
fn a_sensitive_policy_is_still_judged_by_meaning() {
    let side = |actions: Value| json!({"policy": json!({"Statement": [{"Action": actions}]}).to_string()});
    let change = json!({"before": side(json!(["a:A", "b:B"])),
        "after": side(json!(["b:B", "a:A"])), "after_sensitive": true});
    assert_eq!(report(&plan_of([resource("aws_iam_policy.p", change)]))["resources"][0]["verdict"], "noise");
}

#[test]
fn values_stay_text() {
    let hostile = "\n```\n</details><img src=x>\r\x1b[2J\u{9b}\u{202e}";
    let policy = json!({"Statement": [{"Sid": hostile, "Action": hostile, "Resource": hostile}]}).to_string();
    let change =
        json!({"before": {"policy": "{}"}, "after": {"policy": policy, hostile: {hostile: hostile}}});
    let plan = plan_of([resource(&format!("aws_iam_policy.p{hostile}"), change)]);
    assert!(!all_formats(&plan).contains(['\r', '\x1b', '\u{9b}', '\u{202e}']));
    let markdown = run(&["plan", "--output-format", "markdown"], &plan).stdout;
    let [head, fenced, tail] = markdown.split("```").collect::<Vec<_>>()[..] else { panic!("{markdown}") };
    assert!(fenced.contains("<img") && !head.contains('<') && !tail.contains('<'));
    assert_eq!(report(&plan)["resources"][0]["address"], format!("aws_iam_policy.p{hostile}"));
}

#[test]
fn text_is_coloured_on_request_only() {
    let plan = read("noise-and-real/plan.json");
    assert!(run(&["plan", "--color", "always"], &plan).stdout.contains("\x1b[31m+ s3:DeleteObject"));
    assert!(!run(&["plan"], &plan).stdout.contains('\x1b'));
}

#[test]
fn markdown_fits_a_comment_and_cuts_details_first() {
    let many = |count, after: Value| {
        (0..count).map(move |n| {
            resource(&format!("a_b.r{n}"), json!({"before": {"a": null}, "after": {"a": after}}))
        })
    };
    let last = || [resource("a_b.last", json!({"before": {"a": 1}, "after": {"a": 2}}))];
    let markdown = |plan| {
        let markdown = run(&["plan", "--output-format", "markdown"], plan).stdout;
        assert!(markdown.len() < 65_000 && markdown.matches("```").count() % 2 == 0);
        markdown
    };
    let noisy = markdown(plan_of(many(3000, json!([])).chain(last())));
    assert!(noisy.contains("a_b.last") && noisy.contains("<details><summary>Noise (3000)"));
    let huge = markdown(plan_of(many(1, json!(Vec::from_iter(0..50_000))).chain(last())));
    assert!(
        huge.contains("a_b.last")
            && huge.contains("more lines cut")
            && huge.contains("details of 1 to update")
    );
}
