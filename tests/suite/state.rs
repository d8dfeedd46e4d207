//! `tfnorm state`: one view for both forms of a state, stable under noise, with no secret in it.

use serde_json::{Value, json};

use crate::plan::support::{read, run};
use crate::support::run_in;

fn raw_state(resource_type: &str, instance: Value) -> String {
    let resource = json!({"mode": "managed", "type": resource_type, "name": "x", "instances": [instance]});
    json!({"version": 4, "terraform_version": "1.15.5", "serial": 1, "lineage": "l", "resources": [resource]})
        .to_string()
}

fn view(resource_type: &str, attributes: Value) -> String {
    run(&["state"], raw_state(resource_type, json!({"attributes": attributes}))).stdout
}

#[test]
fn both_forms_give_one_masked_view() {
    for name in ["noise-and-real", "lifecycle-terraform"] {
        let [shown, raw] = ["state.json", "state.tfstate"].map(|file| read(&format!("{name}/{file}")));
        let view = run(&["state"], &shown).stdout;
        assert_eq!(run(&["state", "-"], &raw).stdout, view);
        assert!(view.contains("(sensitive value)"));
        assert!(!["placeholder", "serial", "lineage"].iter().any(|word| view.contains(word)), "{view}");
        assert!(run(&["state", "--show-sensitive"], &raw).stdout.contains("placeholder"));
    }
}

#[test]
fn noise_leaves_the_view_alone_and_a_real_change_is_one_line() {
    let role = |statement: Value, tags: Value| {
        view(
            "aws_iam_role",
            json!({"assume_role_policy": json!({"Statement": statement}).to_string(), "tags": tags}),
        )
    };
    let old = role(json!({"Action": ["sts:B", "sts:A"], "Principal": {"AWS": "111111111111"}}), json!(null));
    let root = json!({"AWS": ["arn:aws:iam::111111111111:root"]});
    assert_eq!(role(json!([{"Sid": "", "Action": ["sts:A", "STS:B"], "Principal": root}]), json!({})), old);
    let new = role(json!([{"Action": ["sts:A", "sts:AB", "sts:B"], "Principal": root}]), json!({}));
    let added: Vec<_> = new.lines().filter(|line| !old.contains(line)).map(str::trim).collect();
    assert_eq!(added, ["\"sts:AB\","]);
}

#[test]
fn what_has_a_meaning_stays_in_the_view() {
    assert_ne!(
        view("aws_lambda_function", json!({"layers": [1, 2]})),
        view("aws_lambda_function", json!({"layers": [2, 1]}))
    );
    for resource_type in ["terraform_data", "example_thing"] {
        assert_ne!(
            view(resource_type, json!({"input": [{"a": null}]})),
            view(resource_type, json!({"input": [{"a": {}}]}))
        );
    }
    let plan = |schedule: Value| view("aws_backup_plan", json!({"rule": [{"schedule": schedule}]}));
    assert_eq!(plan(json!(null)), plan(json!("cron(0 5 ? * * *)")));
}

#[test]
fn secrets_that_only_the_schema_declares_are_masked() {
    for (resource_type, attribute) in [
        ("aws_db_instance", "password"),
        ("azurerm_linux_virtual_machine", "custom_data"),
        ("google_sql_ssl_cert", "cert"),
        ("random_password", "result"),
        ("x_y", "client_secret"),
    ] {
        let view = view(resource_type, json!({attribute: "hunter2", "url": "db://hunter2", "name": "shown"}));
        assert!(!view.contains("hunter2") && view.contains("shown"), "{view}");
    }
}

#[test]
fn a_short_secret_is_masked_in_an_output() {
    let mut state: Value =
        serde_json::from_str(&raw_state("random_password", json!({"attributes": {"result": "hunt"}})))
            .unwrap();
    state["outputs"] = json!({"copy": {"value": "db://hunt"}});
    assert_eq!(run(&["state"], state.to_string()).json()["outputs"]["copy"], "db://(sensitive value)");
}

#[test]
fn a_sensitive_path_that_cannot_be_followed_masks_all_below() {
    let path = json!([{"type": "get_attr", "value": "set"}, {"type": "index",
        "value": {"value": {"a": "hunter2"}, "type": "x"}}]);
    let instance = json!({"attributes": {"set": [{"a": "hunter2"}]},
        "sensitive_attributes": [path], "index_key": "k", "deposed": "0f"});
    let view = run(&["state"], raw_state("a_b", instance)).json();
    assert_eq!(view["resources"], json!({"a_b.x[\"k\"] (deposed 0f)": {"set": "(sensitive value)"}}));
}

#[test]
fn a_sensitive_path_leads_through_nested_dynamic_values() {
    let dynamic = json!({"value": {"pin": "hunter22", "plain": "shown"}, "type": ["object", {}]});
    let path = ["store", "version", "pin"].map(|name| json!({"type": "get_attr", "value": name}));
    let block = json!([{"type": "string", "value": "v"}]);
    let attributes = json!({"store": {"version": dynamic}, "block": block});
    let instance = json!({"attributes": attributes, "sensitive_attributes": [path]});
    assert_eq!(
        run(&["state"], raw_state("a_b", instance)).json()["resources"]["a_b.x"],
        json!({"block": block, "store": {"version": {"pin": "(sensitive value)", "plain": "shown"}}})
    );
}

#[test]
fn addresses_are_those_of_terraform() {
    let addresses = |state: String| -> Vec<String> {
        run(&["state"], state).json()["resources"].as_object().unwrap().keys().cloned().collect()
    };
    let shown = |address: &str| {
        let resources =
            json!([{"address": address, "type": "a_b", "index": 0, "tainted": null, "values": {}}]);
        let child = json!({"address": "module.m", "resources": resources, "child_modules": null});
        let values = json!({"outputs": null, "root_module": {"resources": null, "child_modules": [child]}});
        json!({"format_version": "0.1", "values": values}).to_string()
    };
    // Terraform 0.12 writes the first.
    for address in ["a_b.x", "module.m.a_b.x[0]"] {
        assert_eq!(addresses(shown(address)), ["module.m.a_b.x[0]"]);
    }
    let raw = raw_state("a_b", json!({"index_key": "é'\u{a0}\u{8}\"${x}", "attributes": {}}));
    assert_eq!(addresses(raw), [r#"a_b.x["é'\u00a0\u0008\"$${x}"]"#]);
}

#[test]
fn an_empty_file_is_no_state_but_an_empty_pipe_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    for content in ["", "\u{feff}\r\n"] {
        std::fs::write(folder.path().join("empty.tfstate"), content).unwrap();
        let view = run_in(folder.path(), &["state", "empty.tfstate"], "").json();
        assert_eq!(view, json!({"outputs": {}, "resources": {}}));
        assert_eq!(run_in(folder.path(), &["plan", "empty.tfstate"], "").code, 2);
    }
    assert_eq!(run(&["state"], "").code, 2);
}

#[test]
fn other_input_is_refused_by_name() {
    assert_eq!(
        run(&["state"], r#"{"format_version":"1.0"}"#).json(),
        json!({"outputs": {}, "resources": {}})
    );
    for (input, cause) in [
        (&*read("noise-and-real/plan.json"), "tfnorm plan"),
        (r#"{"version":3,"lineage":"l","modules":[]}"#, "version 3"),
        (r#"{"serial":1,"lineage":"l","encrypted_data":"x"}"#, "encrypted"),
        (&read("noise-and-real/state.tfstate")[..900], "cut off"),
    ] {
        let outcome = run(&["state"], input);
        assert!(outcome.code == 2 && outcome.stderr.contains(cause), "{}", outcome.stderr);
    }
}

#[test]
fn strings_are_masked_where_neither_the_state_nor_the_catalogue_knows_the_secrets() {
    let shows_key = |version: &str, mode: &str, resource_type: &str| {
        let state =
            raw_state(resource_type, json!({"attributes": {"inner": [{"key": "hunter22"}], "size": 7}}));
        let outcome = run(&["state"], state.replace("1.15.5", version).replace("managed", mode));
        let shows_key = outcome.stdout.contains("hunter22");
        assert!(outcome.stdout.contains('7') && outcome.stderr.contains("terraform show -json") != shows_key);
        shows_key
    };
    assert!(!shows_key("1.5.7", "managed", "acme_widget"));
    assert!(!shows_key("1.15.5", "data", "acme_widget"));
    assert!(shows_key("1.15.5", "managed", "acme_widget"));
    assert!(shows_key("1.5.7", "managed", "aws_sqs_queue"));
}

#[test]
fn a_secret_name_counts_in_a_nested_object() {
    let view = view("acme_widget", json!({"login": {"user": "shown", "password": "hunter22"}}));
    assert!(view.contains("shown") && !view.contains("hunter22"), "{view}");
}

#[test]
fn json_that_is_no_whole_state_is_not_an_empty_one() {
    for text in
        [r#"{"format_version":"1.0","resource":{}}"#, r#"{"format_version":"1.0","values":{"name":"a"}}"#]
    {
        run(&["state"], text).expect(2, &["not a whole state"]);
    }
    run(&["state"], r#"{"format_version":"1.0"}"#).expect(0, &[r#""resources": {}"#]);
}
