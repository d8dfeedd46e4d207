//! Runs the binary on plans and states.

// Each test file uses a part of this.
#![allow(dead_code)]

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {}", self.stderr))
    }
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/plans").join(name)
}

pub fn read(name: &str) -> String {
    std::fs::read_to_string(fixture(name)).unwrap()
}

pub fn run_in(folder: &Path, arguments: &[&str], input: impl AsRef<[u8]>) -> Outcome {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tfnorm"));
    command.current_dir(folder).args(arguments).env_remove("CLICOLOR_FORCE");
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A command that refuses its arguments reads nothing.
    let _ = child.stdin.take().unwrap().write_all(input.as_ref());
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Outcome { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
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
