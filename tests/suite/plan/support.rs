//! Runs the binary on plans and states.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Outcome, project_path, run_in};

pub fn fixture(name: &str) -> PathBuf {
    project_path("fixtures/plans").join(name)
}

pub fn read(name: &str) -> String {
    std::fs::read_to_string(fixture(name)).unwrap()
}

/// Runs in a folder without Terraform files.
pub fn run(arguments: &[&str], input: impl AsRef<[u8]>) -> Outcome {
    run_in(&fixture("pairs"), arguments, input)
}

pub fn report(plan: &str) -> Value {
    run(&["plan", "--output-format", "json"], plan).json()
}

/// The report in each format, one after the other.
pub fn all_formats(plan: &str) -> String {
    let outcomes = ["text", "markdown", "json"].map(|format| run(&["plan", "--output-format", format], plan));
    assert!(outcomes.iter().all(|outcome| outcome.code == 0), "{}", outcomes[0].stderr);
    outcomes.map(|outcome| outcome.stdout).concat()
}

/// A resource change named `TYPE.NAME`. It is an update unless `change` has other actions.
pub fn resource(address: &str, mut change: Value) -> Value {
    let (resource_type, name) = address.split_once('.').unwrap();
    change.as_object_mut().unwrap().entry("actions").or_insert(json!(["update"]));
    json!({"address": address, "mode": "managed", "type": resource_type, "name": name, "change": change})
}

pub fn plan_of(resources: impl IntoIterator<Item = Value>) -> String {
    json!({"format_version": "1.2", "resource_changes": Vec::from_iter(resources)}).to_string()
}

pub fn entry<'r>(report: &'r Value, section: &str, address: &str) -> &'r Value {
    let mut entries = report["resources"].as_array().unwrap().iter();
    entries.find(|entry| entry["section"] == section && entry["address"] == address).expect(address)
}
