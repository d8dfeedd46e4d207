//! A report prints no secret, and masks nothing but the secret.

use base64::prelude::{BASE64_STANDARD, Engine};
use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::plan::support::{all_formats, plan_of, read, resource, run};

fn safety(name: &str) -> String {
    read(&format!("safety/{name}.json"))
}

fn everything(plan: &str) -> String {
    all_formats(plan) + &run(&["plan", "-v"], plan).stdout
}

fn with_drift(changes: &[Value], drift: Value) -> String {
    json!({"format_version": "1.2", "resource_changes": changes, "resource_drift": [drift]}).to_string()
}

#[test]
fn drift_is_named_without_its_strings_unless_terraform_would_print_them() {
    let printed = everything(&safety("ignored-secret"));
    assert!(printed.contains("STRIPE_KEY: (not shown)") && !printed.contains("sk_invented"), "{printed}");
    assert!(run(&["plan", "--show-sensitive"], safety("ignored-secret")).stdout.contains("sk_invented"));

    let function = |key, level, size: u32, team| {
        let environment = json!([{"variables": {"KEY": key, "LEVEL": level}}]);
        json!({"environment": environment, "memory_size": size, "tags": {"team": team}, "role": team})
    };
    let stored = function("placeholder", "info", 128, "blue");
    let drifted = function("live-key", "debug", 256, "green");
    let change = |change| resource("aws_lambda_function.f", change);
    let drift = change(json!({"before": stored, "after": drifted}));

    let untouched = everything(&with_drift(&[change(json!({"actions": ["no-op"]}))], drift.clone()));
    assert!(!untouched.contains("live-key") && !untouched.contains("debug"), "{untouched}");
    for shown in ["128 -> 256", r#"tags.team: "blue" -> "green""#, r#"role: "blue" -> "green""#] {
        assert!(untouched.contains(shown), "{shown}: {untouched}");
    }
    let revert = change(json!({"before": drifted, "after": function("live-key", "info", 256, "green")}));
    let touched = everything(&with_drift(&[revert], drift.clone()));
    assert!(touched.contains(r#""info" -> "debug""#) && !touched.contains("live-key"), "{touched}");
    let refresh_only = all_formats(&with_drift(&[], drift));
    assert!(refresh_only.contains("live-key"), "{refresh_only}");
}

#[test]
fn an_old_value_is_decoded_only_beside_a_known_new_one() {
    assert!(!everything(&safety("deferred-secret")).contains("RunnerToken4242"));
    let script = |word| json!({"user_data": BASE64_STANDARD.encode(format!("#!/bin/sh\njoin {word}\n"))});
    let printed = |change| everything(&plan_of([resource("a_b.c", change)]));
    assert!(printed(json!({"before": script("earlier"), "after": script("later")})).contains("join earlier"));
    for change in [
        json!({"before": script("earlier"), "after": {}, "after_unknown": {"user_data": true}}),
        json!({"before": script("earlier"), "after": {"user_data": null}}),
        json!({"actions": ["delete"], "before": script("earlier")}),
    ] {
        assert!(!printed(change).contains("earlier"));
    }
}

#[test]
fn decoding_does_not_bring_a_named_secret_to_light() {
    let script = |lines: &str| json!({"user_data": BASE64_STANDARD.encode(format!("#!/bin/sh\n{lines}\n"))});
    let before = script("export DB_PASSWORD=hunter22 LEVEL=info\njoin --token hunter33 --name web");
    let after = script("export DB_PASSWORD=$(cat /run/db) LEVEL=debug");
    let printed = everything(&plan_of([resource("a_b.c", json!({"before": before, "after": after}))]));
    assert!(!printed.contains("hunter"), "{printed}");
    assert!(
        ["LEVEL=info", "--name web", "$(cat /run/db)"].iter().all(|it| printed.contains(it)),
        "{printed}"
    );
}

#[test]
fn only_the_part_that_copies_a_secret_is_blanked() {
    assert!(all_formats(&safety("sensitive-word")).contains("s3:*"));
    let printed = all_formats(&safety("sensitive-region"));
    assert!(printed.contains("sqs:*") && !printed.contains("CorrectHorse77"), "{printed}");
}

#[test]
fn a_plain_parameter_is_no_secret_elsewhere_but_a_secure_one_is() {
    let plan = safety("plain-parameter");
    let opened = r#"+ ingress item: "tcp port 5432, cidr_blocks 0.0.0.0/0""#;
    assert!(run(&["plan"], &plan).stdout.contains(opened));
    assert!(
        !everything(&plan.replace(r#""type":"String""#, r#""type":"SecureString""#)).contains("0.0.0.0/0")
    );

    let create = |address, after: Value, mask| {
        resource(address, json!({"actions": ["create"], "after": after, "after_sensitive": mask}))
    };
    let stored_in_the_plain = plan_of([
        create("random_password.p", json!({"result": "hunter22"}), json!({"result": true})),
        create("aws_ssm_parameter.p", json!({"type": "String", "value": "hunter22"}), json!({"value": true})),
        create("a_b.c", json!({"url": "db://hunter22"}), json!({})),
    ]);
    assert!(!everything(&stored_in_the_plain).contains("hunter22"));
}

#[test]
fn the_part_that_a_secret_replaces_is_masked_and_the_lines_beside_it_are_not() {
    let script = |token, command| format!("export CODE={token}\n{command}\n");
    let before = json!({"script": script("hunter11", "rm /tmp/old")});
    let after = json!({"script": script("hunter22", "rm /tmp/new")});
    let owner = json!({"actions": ["create"], "after": {"v": "hunter22"}, "after_sensitive": {"v": true}});
    let user = json!({"before": before, "after": after});
    let printed = everything(&plan_of([resource("a_b.owner", owner), resource("a_b.user", user)]));
    assert!(!printed.contains("hunter") && printed.contains("- rm /tmp/old"), "{printed}");
}

#[test]
fn the_principal_of_a_marked_policy_is_no_secret_if_a_known_one_explains_the_mark() {
    let create = |address, after: Value, mask| {
        resource(address, json!({"actions": ["create"], "after": after, "after_sensitive": mask}))
    };
    let condition = json!({"StringEquals": {"sts:ExternalId": ["hunter22", "hunter33"]}});
    let statement = json!({"Effect": "Allow", "Principal": {"AWS": "999999999999"}, "Condition": condition});
    let policy = json!({"Statement": [statement]}).to_string();
    let printed = |owner, argument: &str, password| {
        everything(&plan_of([
            create("random_password.p", json!({"result": password}), json!({"result": true})),
            create(owner, json!({argument: policy}), json!({argument: true})),
            create("a_b.c", json!({"account": "999999999999", "url": "hunter22:hunter33"}), json!({})),
        ]))
    };
    let explained = printed("aws_iam_role.r", "assume_role_policy", "hunter22");
    assert!(explained.contains("999999999999") && !explained.contains("hunter"), "{explained}");
    let unexplained = printed("aws_iam_role.r", "assume_role_policy", "another1");
    let declared = printed("aws_secretsmanager_secret_version.v", "secret_string", "hunter22");
    for report in [unexplained, declared] {
        assert!(!report.contains("999999999999") && !report.contains("hunter"), "{report}");
    }
}

#[test]
fn a_password_is_found_in_a_connection_string() {
    let after = json!({"v": "p@ss hunter/2", "url": "postgres://app:p%40ss+hunter%2F2@db"});
    let change = json!({"actions": ["create"], "after": after, "after_sensitive": {"v": true}});
    let printed = everything(&plan_of([resource("a_b.c", change)]));
    assert!(!printed.contains("hunter") && printed.contains("postgres://app:"), "{printed}");
}

#[test]
fn a_policy_with_a_generated_password_in_it_still_reads_as_statements() {
    let secret = "hunter [2], <b>";
    let statement =
        json!({"Effect": "Allow", "Action": "s3:*", "Condition": {"StringEquals": {"key": secret}}});
    let policy =
        json!({"Statement": [statement]}).to_string().replace('<', "\\u003c").replace('>', "\\u003e");
    let after = json!({"v": secret, "policy": policy});
    let change = json!({"actions": ["create"], "after": after, "after_sensitive": {"v": true}});
    let printed = everything(&plan_of([resource("aws_iam_policy.p", change)]));
    assert!(!printed.contains("hunter") && printed.contains("Allow s3:* if key StringEquals"), "{printed}");
}

#[test]
fn show_sensitive_prints_what_is_marked() {
    let change =
        json!({"before": {"v": "hunter11"}, "after": {"v": "hunter22"}, "after_sensitive": {"v": true}});
    let plan = plan_of([resource("a_b.c", change)]);
    assert!(!everything(&plan).contains("hunter"));
    assert!(run(&["plan", "--show-sensitive"], &plan).stdout.contains(r#""hunter11" -> "hunter22""#));
}

/// The part of every planted secret that no other text has.
const CORE: &str = "Zq7hunter";
const SECRETS: [&str; 4] =
    ["Zq7hunter42", "a b,Zq7hunter{x}", "<Zq7hunter>\"&\\", "-----BEGIN KEY-----\nZq7hunterZq7hunter\n"];

/// Attributes in which `copy` stands beside `word`, each in another kind of place.
const HOLDERS: [fn(&str, &str) -> Value; 13] = [
    |copy, word| json!({"copy": copy, "other": word}),
    |copy, word| json!({"url": format!("db://{copy}@host/{word}")}),
    |copy, word| json!({"tags": {"a": copy, "b": word}}),
    |copy, word| json!({"tags": {copy: "key", "b": word}}),
    |copy, word| json!({"rule": [{"name": copy, "path": word}, {"name": "other"}]}),
    |copy, word| json!({"items": ["first", format!("x={copy}"), word], "name": copy}),
    |copy, word| json!({"script": format!("#!/bin/sh\nrun {copy}\necho {word}\n")}),
    |copy, word| json!({"settings": json!({"a": {"b": copy}, "c": word}).to_string()}),
    |copy, word| json!({"settings": json!({"a": json!({"b": copy}).to_string(), "c": word}).to_string()}),
    |copy, word| json!({"values": [format!("a: {}\nb: {word}\n", json!(copy))]}),
    |copy, word| json!({"user_data": BASE64_STANDARD.encode(format!("#!/bin/sh\nrun {copy}\necho {word}\n"))}),
    |copy, word| {
        let condition = json!({"StringEquals": {"sts:ExternalId": copy}});
        let statement = json!({"Effect": "Allow", "Action": format!("s3:{word}"), "Condition": condition});
        json!({"assume_role_policy": json!({"Statement": [statement]}).to_string()})
    },
    // The remark on a risk quotes this.
    |copy, word| json!({"managed_policy_arns": [format!("{copy}/{word}:aws:policy/AdministratorAccess")]}),
];

/// A plan with copies of one secret, which it marks in one place only.
#[derive(Clone, Debug)]
struct Planted {
    secret: &'static str,
    marked_in: MarkedIn,
    copies: Vec<(usize, Use)>,
}

#[derive(Clone, Copy, Debug)]
enum MarkedIn {
    Variable,
    Resource,
    DataSource,
    Output,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Use {
    Create,
    Update,
    Replace,
    Delete,
    Drift,
    Output,
    Action,
    Import,
}

fn planted() -> impl Strategy<Value = Planted> {
    use prop::sample::select;
    let marked_in = select(&[MarkedIn::Variable, MarkedIn::Resource, MarkedIn::DataSource, MarkedIn::Output]);
    let uses = {
        use Use::*;
        select(&[Create, Update, Replace, Delete, Drift, Output, Action, Import])
    };
    (select(&SECRETS), marked_in, vec((0..HOLDERS.len(), uses), 1..8))
        .prop_map(|(secret, marked_in, copies)| Planted { secret, marked_in, copies })
}

impl Planted {
    fn plan(&self) -> String {
        let unchanged = resource("a_b.same", json!({"actions": ["no-op"]}));
        let mut plan = json!({"format_version": "1.2", "resource_changes": [unchanged], "resource_drift": [], "action_invocations": []});
        self.mark(&mut plan);
        for (number, &(holder, used)) in self.copies.iter().enumerate() {
            let [before, after] =
                ["old", "new"].map(|side| HOLDERS[holder](self.secret, &format!("{side}{number}x")));
            let address = format!("aws_iam_role.r{number}");
            let (list, change) = match used {
                Use::Create => ("resource_changes", json!({"actions": ["create"], "after": after})),
                Use::Update => ("resource_changes", json!({"before": before, "after": after})),
                Use::Replace => (
                    "resource_changes",
                    json!({"actions": ["delete", "create"], "before": before, "after": after}),
                ),
                Use::Delete => ("resource_changes", json!({"actions": ["delete"], "before": before})),
                Use::Drift => ("resource_drift", json!({"before": before, "after": after})),
                Use::Import => {
                    ("resource_changes", json!({"actions": ["no-op"], "importing": {"identity": after}}))
                }
                Use::Output => {
                    plan["output_changes"][address] =
                        json!({"actions": ["update"], "before": before, "after": after});
                    continue;
                }
                Use::Action => {
                    push(
                        &mut plan["action_invocations"],
                        json!({"address": address, "config_values": after}),
                    );
                    continue;
                }
            };
            push(&mut plan[list], resource(&address, change));
        }
        plan.to_string()
    }

    fn mark(&self, plan: &mut Value) {
        let values = json!({"v": self.secret});
        match self.marked_in {
            MarkedIn::Variable => {
                plan["variables"]["v"]["value"] = self.secret.into();
                plan["configuration"]["root_module"]["variables"]["v"]["sensitive"] = true.into();
            }
            MarkedIn::Resource => {
                let change = json!({"actions": ["no-op"], "after": values, "after_sensitive": {"v": true}});
                push(&mut plan["resource_changes"], resource("a_b.owner", change));
            }
            MarkedIn::DataSource => {
                let data = json!({"address": "data.a_b.c", "mode": "data", "type": "a_b", "values": values, "sensitive_values": {"v": true}});
                plan["prior_state"]["values"]["root_module"]["resources"] = json!([data]);
            }
            MarkedIn::Output => {
                plan["output_changes"]["v"] =
                    json!({"actions": ["create"], "after": self.secret, "after_sensitive": true});
            }
        }
    }
}

fn push(list: &mut Value, item: Value) {
    list.as_array_mut().unwrap().push(item);
}

/// Whether a report holds the secret, as it is or in Base64.
fn shows_secret(report: &str) -> bool {
    let runs = report.split(|c: char| !c.is_ascii_alphanumeric() && !"+/=".contains(c));
    let decoded = runs.filter_map(|run| BASE64_STANDARD.decode(run).ok());
    let mut texts =
        decoded.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).chain([report.to_owned()]);
    texts.any(|text| text.to_lowercase().contains(&CORE.to_lowercase()))
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(96))]

    #[test]
    fn a_planted_secret_is_in_no_format(planted in planted()) {
        let printed = everything(&planted.plan());
        prop_assert!(!shows_secret(&printed), "{}", printed);
    }

    #[test]
    fn the_changes_beside_a_planted_secret_all_appear(planted in planted()) {
        let printed = run(&["plan"], planted.plan()).stdout;
        for (number, (_, used)) in planted.copies.iter().enumerate() {
            let words: &[&str] = match used {
                Use::Create | Use::Action => &["new"],
                Use::Update | Use::Replace | Use::Output => &["old", "new"],
                Use::Delete | Use::Drift | Use::Import => &[],
            };
            prop_assert!(printed.contains(&format!("aws_iam_role.r{number}")), "{}", printed);
            for word in words {
                prop_assert!(printed.contains(&format!("{word}{number}x")), "{}{}x: {}", word, number, printed);
            }
        }
    }
}
