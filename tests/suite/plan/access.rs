//! What counts as access: `align` neither takes nor hides it, and a report lists it first.

use serde_json::{Value, json};

use super::support::{plan_of, report, resource};
use crate::support::Scratch;

/// A resource type, with its stored and its planned attributes.
type Case = (&'static str, Value, Value);

fn argument(resource_type: &'static str, name: &str, stored: Value, planned: Value) -> Case {
    (resource_type, json!({name: stored}), json!({name: planned}))
}

fn plan((resource_type, stored, planned): &Case) -> String {
    plan_of([resource(&format!("{resource_type}.a"), json!({"before": stored, "after": planned}))])
}

/// The exit code and the output of `align --check` on a source that says what is planned.
fn align(flag: &str, case: &Case) -> (i32, String) {
    let (resource_type, _, planned) = case;
    let arguments = planned.as_object().unwrap().iter().map(|(name, value)| format!("  {name} = {value}\n"));
    let source = format!("resource \"{resource_type}\" \"a\" {{\n{}}}\n", arguments.collect::<String>());
    let outcome = Scratch::with([("main.tf", source)])
        .align_with_proof(&format!("{flag} --target {resource_type}.a --check"), &plan(case));
    (outcome.code, outcome.both())
}

#[track_caller]
fn assert_each(cases: &[Case], holds: impl Fn(&Case) -> bool) {
    let failing: Vec<_> = cases.iter().filter(|case| !holds(case)).map(plan).collect();
    assert!(failing.is_empty(), "{}", failing.join("\n"));
}

fn template(resource_type: &str, value: &str) -> Value {
    json!({"Resources": {"R": {"Type": resource_type, "Properties": {"Names": [value]}}}}).to_string().into()
}

fn manifest(kind: &str, team: &str, subject: &str) -> Value {
    json!({"kind": kind, "metadata": {"name": "m", "labels": {"team": team}}, "subjects": [{"name": subject}]})
}

/// Policies and bindings, none of them in the grammar of IAM.
fn grants() -> Vec<Case> {
    let cedar = |text: &str| json!([{"static": [{"statement": text}]}]);
    let yaml =
        |name: &str| format!("Resources:\n  R:\n    Type: AWS::IAM::Role\n    Path: !Join [a, {name}]\n");
    let listed =
        |bucket: &str| json!([json!({"Statement": [{"Effect": "Allow", "Resource": bucket}]}).to_string()]);
    let assignment = |role: &str| json!({"type": "Microsoft.Authorization/roleAssignments@2022-04-01", "body": {"properties": {"id": role}}});
    vec![
        argument(
            "oci_identity_policy",
            "statements",
            json!(["Allow any-user to manage all-resources in tenancy"]),
            json!(["Allow group ops to read buckets in tenancy"]),
        ),
        argument(
            "aws_verifiedpermissions_policy",
            "definition",
            cedar("permit (principal, action, resource);"),
            cedar("forbid (principal, action, resource);"),
        ),
        argument("aws_elasticache_user", "access_string", json!("on ~* +@all"), json!("on ~app:* +get")),
        argument("aws_memorydb_user", "access_string", json!("on ~APP:* +get"), json!("on ~app:* +get")),
        argument("kubernetes_config_map_v1_data", "data", json!({"mapRoles": "b"}), json!({"mapRoles": "a"})),
        argument(
            "aws_cloudformation_stack",
            "template_body",
            template("AWS::IAM::Role", "admin"),
            template("AWS::IAM::Role", "reader"),
        ),
        argument("aws_cloudformation_stack", "template_body", yaml("b").into(), yaml("a").into()),
        argument("acme_queue", "documents", listed("*"), listed("logs")),
        argument(
            "kubernetes_manifest",
            "manifest",
            manifest("RoleBinding", "t", "b"),
            manifest("RoleBinding", "t", "a"),
        ),
        ("azapi_resource", assignment("owner"), assignment("reader")),
        argument(
            "acme_share",
            "rule",
            json!([{"path": "a", "principals": ["*"]}, {"path": "b", "principals": []}]),
            json!([{"path": "a", "principals": ["p"]}, {"path": "b", "principals": []}]),
        ),
    ]
}

fn settings() -> Vec<Case> {
    let rules = |action: &str| json!([{"action": action, "expression": "true"}]);
    vec![
        argument("aws_api_gateway_method", "authorization", json!("NONE"), json!("AWS_IAM")),
        argument("aws_apigatewayv2_route", "authorization_type", json!("NONE"), json!("JWT")),
        argument("acme_project", "group_access", json!("maintainer"), json!("guest")),
        argument("acme_project", "group_access", json!([{"level": "maintainer"}]), json!([])),
        argument("postgresql_role", "superuser", json!(true), json!(false)),
        argument("postgresql_role", "superuser", json!(true), Value::Null),
        argument("acme_job", "spec", json!([{"privileged": true}]), json!([{"privileged": false}])),
        argument("acme_app", "settings", json!({"allowAnonymous": "1"}), json!({"allowAnonymous": "0"})),
        argument("aws_job", "variables", json!({"ADMIN_EMAIL": "b"}), json!({"ADMIN_EMAIL": "a"})),
        argument("acme_container", "capabilities", json!("b"), json!("a")),
        argument("cloudflare_ruleset", "rules", rules("skip"), rules("block")),
    ]
}

/// Near twins of both, which say nothing about access.
fn others() -> Vec<Case> {
    let watching = |name: &str| Value::from(json!({"type": ["AWS::IAM::Role"], "name": [name]}).to_string());
    vec![
        argument("acme_rule", "pattern", watching("b"), watching("a")),
        argument("aws_job", "variables", json!({"AUTH_TIMEOUT": "2"}), json!({"AUTH_TIMEOUT": "1"})),
        argument("acme_cosmosdb_account", "capabilities", json!("b"), json!("a")),
        argument("confluent_flink_statement", "statement", json!("SELECT 2"), json!("SELECT 1")),
        argument("postgresql_role", "statement_timeout", json!(2), json!(1)),
        argument("acme_recorder", "types", json!(["AWS::IAM::Role"]), json!(["AWS::S3::Bucket"])),
        argument("azurerm_storage_account", "access_tier", json!("Cool"), json!("Hot")),
        argument("aws_lb", "access_logs", json!([{"prefix": "b"}]), json!([{"prefix": "a"}])),
        argument("aws_job", "tags", json!({"admin": "b", "role": "b"}), json!({"admin": "a", "role": "a"})),
        argument("kubernetes_config_map_v1_data", "data", json!({"level": "b"}), json!({"level": "a"})),
        argument("kubernetes_manifest", "manifest", manifest("Role", "b", "s"), manifest("Role", "a", "s")),
    ]
}

#[test]
fn the_apis_value_is_not_taken_where_it_may_widen_access() {
    assert_each(&[grants(), settings()].concat(), |case| {
        let (code, printed) = align("--values", case);
        code == 0 && printed.contains("may grant more")
    });
    assert_each(&others(), |case| align("--values", case).0 == 1);
}

#[test]
fn an_access_setting_is_still_respelled() {
    let case = argument("aws_api_gateway_method", "authorization", json!("NONE"), json!("none"));
    assert!(align("--values", &case).1.contains("takes the API's value \"NONE\""));
}

#[test]
fn a_grant_is_not_ignored_and_a_setting_only_with_a_warning() {
    let told = |case: &Case| {
        let (code, printed) = align("--ignore-changes", case);
        (code, printed.contains("would hide a grant"), printed.contains("if someone opens it"))
    };
    assert_each(&grants(), |case| told(case) == (0, true, false));
    assert_each(&settings(), |case| told(case) == (1, false, true));
    let queue = |name| template("AWS::SQS::Queue", name);
    let stack = argument("aws_cloudformation_stack", "template_body", queue("b"), queue("a"));
    assert_each(&[others(), vec![stack]].concat(), |case| told(case) == (1, false, false));
}

#[test]
fn ignoring_a_block_warns_of_an_access_setting_that_stays_in_it() {
    let warns = |privileged: Value| {
        let blocks = |image| json!([{"name": "a", "image": image}, {"name": "b", "privileged": privileged}]);
        let case = argument("acme_job", "container", blocks("2"), blocks("1"));
        align("--ignore-changes", &case).1.contains("container holds an access setting")
    };
    assert_eq!([json!(false), Value::Null].map(warns), [true, false]);
}

#[test]
fn a_report_offers_to_ignore_only_what_align_would_ignore() {
    let offers = |case: &Case| {
        let scratch = Scratch::with([("plan.json", plan(case))]);
        scratch.run("plan plan.json --previous plan.json").stdout.contains("--ignore-changes")
    };
    assert_each(&grants(), |case| !offers(case));
    assert_each(&settings(), offers);
}

#[test]
fn a_grant_of_any_provider_is_a_change_of_access() {
    let is_listed = |case: &Case| report(&plan(case))["resources"][0]["changes_access"] == true;
    let edit = |resource_type, name| argument(resource_type, name, json!(["a"]), json!(["b"]));
    let of_kind = |kind, team, subject| {
        argument("kubernetes_manifest", "manifest", manifest(kind, "a", "a"), manifest(kind, team, subject))
    };
    let yaml =
        |verb| format!("apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nrules:\n- verbs: [{verb}]\n");
    let data = |key: &str| argument("kubernetes_config_map", "data", json!({key: "a"}), json!({key: "b"}));
    let listed = [
        of_kind("ClusterRoleBinding", "a", "b"),
        argument("kubectl_manifest", "yaml_body", yaml("get").into(), yaml("delete").into()),
        data("mapRoles"),
        edit("digitalocean_firewall", "inbound_rule"),
        edit("digitalocean_firewall", "tags"),
        edit("snowflake_grant_privileges_to_account_role", "privileges"),
        edit("snowflake_database_grant", "roles"),
        edit("aws_lb", "security_groups"),
        edit("oci_identity_policy", "statements"),
    ];
    assert_each(&listed, is_listed);
    let twins = [
        of_kind("ClusterRoleBinding", "b", "a"),
        of_kind("Job", "a", "b"),
        data("level"),
        edit("digitalocean_firewall", "name"),
        edit("snowflake_database", "comment"),
        edit("aws_lb", "subnets"),
    ];
    assert_each(&twins, |case| !is_listed(case));
}

#[test]
fn the_manifest_of_a_role_shows_what_it_grants_as_it_comes_and_goes() {
    for (action, side) in [("create", "after"), ("delete", "before")] {
        let entry = |kind| {
            let change = json!({"actions": [action], side: {"manifest": manifest(kind, "t", "ops")}});
            report(&plan_of([resource("kubernetes_manifest.a", change)]))["resources"][0].clone()
        };
        assert_eq!(["RoleBinding", "Job"].map(|kind| entry(kind)["changes_access"] == true), [true, false]);
        assert_eq!(entry("RoleBinding")["content"]["manifest"]["subjects"], json!([{"name": "ops"}]));
    }
}
