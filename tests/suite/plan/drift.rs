//! Drift that echoes the configuration, and planned changes that undo a manual edit. Each case has its near twins.

use serde_json::{Value, json};

use crate::plan::support::{all_formats, entry, read, report, resource, run};

/// A plan in which `parent` has drifted, and whose state holds `owners` too.
fn drifted(parent: &str, [before, after]: [Value; 2], owners: &[(&str, Value)]) -> Value {
    let in_state = |address: &str, values: &Value| {
        let (resource_type, name) = address.split_once('.').unwrap();
        json!({"address": address, "mode": "managed", "type": resource_type, "name": name, "values": values})
    };
    let mut state: Vec<_> = owners.iter().map(|(address, values)| in_state(address, values)).collect();
    state.push(in_state(parent, &after));
    let change = json!({"before": before, "after": after, "before_sensitive": {}, "after_sensitive": {}});
    json!({
        "format_version": "1.2",
        "resource_drift": [resource(parent, change)],
        "prior_state": {"values": {"root_module": {"resources": state}}},
    })
}

/// Both sides of a resource with the id, name and ARN `it`.
fn sides(attribute: &str, before: Value, after: Value) -> [Value; 2] {
    [before, after].map(|value| json!({"id": "it", "name": "it", "arn": "it", attribute: value}))
}

fn edited(mut value: Value, key: &str, member: Value) -> Value {
    value[key] = member;
    value
}

/// Whether the drift passes a nightly job.
fn is_echo(plan: &Value) -> bool {
    let outcome = run(&["plan", "--fail-on", "drift"], plan.to_string());
    assert!(outcome.code < 2, "{}", outcome.stderr);
    assert_eq!(outcome.stdout.contains("outside Terraform"), outcome.code == 1, "{}", outcome.stdout);
    outcome.code == 0
}

fn policy(actions: Value) -> Value {
    json!({"Statement": [{"Effect": "Allow", "Action": actions, "Resource": "*"}]}).to_string().into()
}

fn rule(port: u16, sources: &[&str]) -> Value {
    json!({"protocol": "tcp", "from_port": port, "to_port": port, "cidr_blocks": sources, "description": "", "self": false})
}

#[test]
fn what_another_resource_manages_is_an_echo_until_any_of_its_arguments_differs() {
    let (ours, respelled) = (policy(json!(["s3:A", "s3:B"])), policy(json!(["s3:B", "s3:A"])));
    let acl_rule = json!({"rule_no": 7, "action": "allow", "protocol": "6", "icmp_code": 0});
    let azure_rule = json!({"name": "web", "access": "Allow", "destination_port_ranges": ["443"]});
    for (parent, attribute, after, owner, values) in [
        (
            "aws_iam_role",
            "inline_policy",
            json!([{"name": "p", "policy": respelled}]),
            "aws_iam_role_policy",
            json!({"role": "it", "name": "p", "policy": ours}),
        ),
        (
            "aws_iam_role",
            "managed_policy_arns",
            json!(["arn:p"]),
            "aws_iam_role_policy_attachment",
            json!({"role": "it", "policy_arn": "arn:p"}),
        ),
        (
            "aws_iam_role",
            "managed_policy_arns",
            json!(["arn:p"]),
            "aws_iam_policy_attachment",
            json!({"roles": ["another", "it"], "policy_arn": "arn:p"}),
        ),
        (
            "aws_sns_topic",
            "policy",
            respelled.clone(),
            "aws_sns_topic_policy",
            json!({"arn": "it", "policy": ours}),
        ),
        (
            "aws_s3_bucket",
            "versioning",
            json!([{"enabled": true, "mfa_delete": false}]),
            "aws_s3_bucket_versioning",
            json!({"bucket": "it", "versioning_configuration": [{"status": "Enabled"}]}),
        ),
        (
            "aws_security_group",
            "ingress",
            json!([rule(443, &["10.0.0.0/8"])]),
            "aws_security_group_rule",
            json!({"security_group_id": "it", "type": "ingress", "protocol": "6", "from_port": 443, "to_port": 443,
                "cidr_blocks": ["10.0.0.0/8"]}),
        ),
        (
            "aws_security_group",
            "egress",
            json!([rule(443, &["10.0.0.0/8"])]),
            "aws_vpc_security_group_egress_rule",
            json!({"security_group_id": "it", "ip_protocol": "tcp", "from_port": 443, "to_port": 443,
                "cidr_ipv4": "10.0.0.0/8"}),
        ),
        (
            "aws_network_acl",
            "egress",
            json!([acl_rule]),
            "aws_network_acl_rule",
            json!({"network_acl_id": "it", "egress": true, "rule_number": 7, "rule_action": "allow", "protocol": "6"}),
        ),
        (
            "aws_route_table",
            "route",
            json!([{"cidr_block": "0.0.0.0/0", "gateway_id": "igw", "nat_gateway_id": ""}]),
            "aws_route",
            json!({"route_table_id": "it", "destination_cidr_block": "0.0.0.0/0", "gateway_id": "igw"}),
        ),
        (
            "azurerm_network_security_group",
            "security_rule",
            json!([azure_rule]),
            "azurerm_network_security_rule",
            edited(azure_rule.clone(), "id", "it/securityRules/web".into()),
        ),
    ] {
        let before = if after.is_array() { json!([]) } else { json!("") };
        let plan = |values: Value| {
            drifted(
                &format!("{parent}.it"),
                sides(attribute, before.clone(), after.clone()),
                &[(&format!("{owner}.o"), values)],
            )
        };
        assert!(is_echo(&plan(values.clone())), "{owner}");
        for key in values.as_object().unwrap().keys() {
            let other = if key == "policy" { policy(json!("s3:A")) } else { "other".into() };
            assert!(!is_echo(&plan(edited(values.clone(), key, other))), "{owner} with another {key}");
        }
    }
}

#[test]
fn a_manual_edit_beside_an_echo_is_shown_alone() {
    let owner = json!({"security_group_id": "it", "ip_protocol": "tcp", "from_port": 22, "to_port": 22, "cidr_ipv4": "10.0.0.0/8"});
    let group = sides("ingress", json!([]), json!([rule(22, &["10.0.0.0/8", "0.0.0.0/0"])]));
    let plan = drifted("aws_security_group.it", group, &[("aws_vpc_security_group_ingress_rule.o", owner)]);
    let text = |flags: &[&str]| run(&[&["plan"], flags].concat(), plan.to_string()).stdout;
    assert!(!is_echo(&plan) && text(&[]).contains("0.0.0.0/0") && !text(&[]).contains("10.0.0.0/8"));
    assert!(text(&["-v"]).contains("10.0.0.0/8"));
}

fn attached(before: Value) -> Value {
    let owner = ("aws_iam_role_policy_attachment.o", json!({"role": "it", "policy_arn": "arn:p"}));
    drifted("aws_iam_role.it", sides("managed_policy_arns", before, json!(["arn:p"])), &[owner])
}

#[test]
fn a_removal_beside_an_echo_is_no_echo() {
    assert!(is_echo(&attached(json!([]))) && !is_echo(&attached(json!(["arn:deny"]))));
}

#[test]
fn an_owner_counts_only_if_terraform_made_it_for_this_very_role() {
    let mut imported = attached(json!([]));
    let import = json!({"actions": ["no-op"], "importing": {"id": "it/arn:p"}, "before": {}, "after": {}});
    imported["resource_changes"] = json!([resource("aws_iam_role_policy_attachment.o", import)]);
    assert!(!is_echo(&imported));

    let mut looked_up = attached(json!([]));
    looked_up["prior_state"]["values"]["root_module"]["resources"][0]["mode"] = "data".into();
    assert!(!is_echo(&looked_up));

    for (provider, expected) in [("aws", true), ("aws.other_account", false)] {
        let mut plan = attached(json!([]));
        plan["configuration"] = json!({"root_module": {"resources": [
            {"address": "aws_iam_role.it", "provider_config_key": "aws"},
            {"address": "aws_iam_role_policy_attachment.o", "provider_config_key": provider},
        ]}});
        assert_eq!(is_echo(&plan), expected);
    }
}

#[test]
fn a_count_of_attachments_is_an_echo_if_it_grew_and_all_are_resources() {
    let owners = [
        ("aws_iam_role_policy_attachment.a", json!({"role": "a", "policy_arn": "it"})),
        ("aws_iam_role_policy_attachment.again", json!({"role": "a", "policy_arn": "it"})),
        ("aws_iam_user_policy_attachment.a", json!({"user": "a", "policy_arn": "it"})),
    ];
    let counted = |old: u8, new: u8| {
        is_echo(&drifted("aws_iam_policy.it", sides("attachment_count", old.into(), new.into()), &owners))
    };
    assert_eq!([counted(0, 2), counted(0, 3), counted(3, 2)], [true, false, false]);
}

#[test]
fn a_tag_is_an_echo_if_the_object_had_it_all_along() {
    let tagged = |tags: Value, all: Value| {
        let before = json!({"tags": null, "tags_all": {"Team": "a"}});
        is_echo(&drifted("aws_vpc.it", [before, json!({"tags": tags, "tags_all": all})], &[]))
    };
    assert!(tagged(json!({"Team": "a"}), json!({"Team": "a"})));
    assert!(!tagged(json!({"Team": "b"}), json!({"Team": "b"})));
    assert!(!tagged(json!({"Team": "a", "New": "x"}), json!({"Team": "a", "New": "x"})));
}

#[test]
fn a_sensitive_echo_stays_masked() {
    let secret = policy(json!("s3:SecretAction"));
    let owner = ("aws_iam_role_policy.o", json!({"role": "it", "name": "p", "policy": secret}));
    let role = sides("inline_policy", json!([]), json!([{"name": "p", "policy": secret}]));
    let mut plan = drifted("aws_iam_role.it", role, &[owner]);
    plan["resource_drift"][0]["change"]["after_sensitive"] = json!({"inline_policy": [{"policy": true}]});
    let printed = all_formats(&plan.to_string()) + &run(&["plan", "-v"], plan.to_string()).stdout;
    assert!(is_echo(&plan) && !printed.to_lowercase().contains("secretaction"), "{printed}");
}

#[test]
fn a_change_reverts_a_manual_edit_only_if_it_undoes_it() {
    let reverts = |attribute: &str, [stored, found, planned]: [Value; 3]| {
        let mut plan = drifted("aws_iam_policy.it", sides(attribute, stored, found.clone()), &[]);
        let [before, after] = sides(attribute, found, planned);
        plan["resource_changes"] =
            json!([resource("aws_iam_policy.it", json!({"before": before, "after": after}))]);
        entry(&report(&plan.to_string()), "change", "aws_iam_policy.it")["attributes"][0]["reverts_drift"]
            .clone()
    };
    let of_actions = |lists: [&[&str]; 3]| reverts("policy", lists.map(|actions| policy(json!(actions))));
    assert_eq!(of_actions([&["s3:A", "s3:B"], &["s3:A", "s3:B", "iam:*"], &["s3:B", "s3:A"]]), "only");
    assert_eq!(of_actions([&["s3:A", "s3:B"], &["s3:A"], &["s3:A", "s3:B"]]), "only");
    assert_eq!(of_actions([&["s3:A"], &["s3:A", "iam:*"], &["s3:A", "kms:*"]]), "among-other-changes");
    assert_eq!(of_actions([&["s3:A"], &["s3:A", "iam:*"], &["s3:A", "iam:*", "kms:*"]]), Value::Null);
    assert_eq!(of_actions([&["s3:A", "s3:B"], &["s3:B", "s3:A"], &["s3:A"]]), Value::Null);
    assert_eq!(reverts("size", [json!(1), json!(2), json!(1)]), "only");
    assert_eq!(reverts("size", [json!(1), json!(2), json!(3)]), "among-other-changes");
}

#[test]
fn only_the_lines_that_undo_a_manual_edit_say_so() {
    let lines = |[stored, found, planned]: [Value; 3]| {
        let mut plan = drifted("x_y.it", sides("a", stored, found.clone()), &[]);
        let [before, after] = sides("a", found, planned);
        plan["resource_changes"] = json!([resource("x_y.it", json!({"before": before, "after": after}))]);
        let text = run(&["plan"], plan.to_string()).stdout;
        let (changes, _) = text.split_once("Changed outside").unwrap();
        changes.lines().filter_map(|line| line.strip_prefix("    ")).collect::<Vec<_>>().join("\n")
    };
    assert_eq!(
        lines([
            json!({"x": 1, "y": 1, "z": 1}),
            json!({"x": 2, "y": 1, "z": 2}),
            json!({"x": 1, "y": 3, "z": 3})
        ]),
        "~ a.x (reverts a manual edit): 2 -> 1\n~ a.y: 1 -> 3\n\
         ~ a.z (overwrites a manual edit, among other changes): 2 -> 3"
    );
    assert_eq!(
        lines([json!(["a"]), json!(["a", "b"]), json!(["a", "c"])]),
        "- a item (reverts a manual edit): \"b\"\n+ a item: \"c\""
    );
}

#[test]
fn a_create_says_if_it_makes_up_for_a_manual_delete() {
    let create = |address| resource(address, json!({"actions": ["create"], "after": {"size": 1}}));
    let plan = json!({
        "format_version": "1.2",
        "resource_drift": [resource("x_y.deleted", json!({"actions": ["delete"], "before": {"size": 1}}))],
        "resource_changes": [create("x_y.deleted"), create("x_y.new")],
    });
    let report = report(&plan.to_string());
    assert_eq!(
        ["x_y.deleted", "x_y.new"].map(|it| &entry(&report, "change", it)["recreates_deleted"]),
        [true, false]
    );
}

#[test]
fn of_the_drift_in_a_real_pull_request_only_the_two_manual_edits_are_left() {
    let report = report(&read("pull-request/plan.json"));
    let having = |section: &str, test: &dyn Fn(&Value) -> bool| -> Vec<_> {
        let entries =
            report["resources"].as_array().unwrap().iter().filter(|entry| entry["section"] == section);
        entries
            .filter(|it| it["attributes"].as_array().unwrap().iter().any(test))
            .map(|it| &it["address"])
            .collect()
    };
    let edited = ["aws_s3_bucket_policy.reports", "aws_security_group.app"];
    assert_eq!(having("drift", &|it| it["verdict"] != "noise" && it["echo_of"] == json!([])), edited);
    assert_eq!(having("change", &|it| it["reverts_drift"] == "only"), edited);
}

#[test]
fn a_policy_added_by_hand_fails_the_nightly_job() {
    let plan = read("nightly-drift/plan.json");
    run(&["plan", "--check", "--fail-on", "delete,replace"], &plan).expect(0, &[]);
    run(&["plan", "--fail-on", "drift"], &plan).expect(1, &["iam:*", "policy/debug"]);
}
