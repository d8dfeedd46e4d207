//! The whole output of every command and format, kept in `fixtures/snapshots/`.
//! `UPDATE_EXPECT=1 cargo test --test suite` rewrites those files.

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use crate::support::{Scratch, files_below, project_path, unsorted};

/// Commands, each with its exit code and output.
#[derive(Default)]
pub struct Transcript(String);

impl Transcript {
    pub fn heading(&mut self, text: &str) {
        writeln!(self.0, "=== {text}").unwrap();
    }

    pub fn run(&mut self, scratch: &Scratch, arguments: &str) {
        let outcome = scratch.run(arguments);
        let words: Vec<_> = arguments.split_whitespace().collect();
        write!(self.0, "$ tfnorm {}\n{}", words.join(" "), outcome.stdout).unwrap();
        for line in outcome.stderr.lines() {
            writeln!(self.0, "[stderr] {line}").unwrap();
        }
        writeln!(self.0, "[exit {}]\n", outcome.code).unwrap();
    }

    pub fn assert_matches(&self, name: &str) {
        let text = self.0.replace('\r', "␍").replace('\x1b', "␛");
        let text = text.replace(concat!('"', env!("CARGO_PKG_VERSION"), '"'), "\"VERSION\"");
        // Each system has its own words for this.
        let text = text.replace(&std::io::Error::from_raw_os_error(2).to_string(), "NO SUCH FILE");
        let path = project_path(&format!("fixtures/snapshots/{name}.txt"));
        expect_test::expect_file![path].assert_eq(&text);
    }
}

/// The folders in `fixtures/KIND`, by name.
pub fn fixtures(kind: &str) -> Vec<(String, PathBuf)> {
    let entries = fs::read_dir(project_path("fixtures").join(kind)).unwrap().map(Result::unwrap);
    let mut folders: Vec<_> = entries
        .filter(|entry| entry.path().is_dir())
        .map(|entry| (entry.file_name().into_string().unwrap(), entry.path()))
        .collect();
    folders.sort();
    folders
}

#[test]
fn golden_cases() {
    for kind in ["format", "align"] {
        let mut transcript = Transcript::default();
        for (name, folder) in fixtures(kind) {
            transcript.heading(&name);
            let scratch = Scratch::with(files_below(&folder.join("in")));
            let arguments = fs::read_to_string(folder.join("args")).unwrap_or_default();
            for flags in ["--check -v", "--diff", ""] {
                transcript.run(&scratch, &format!("{arguments} {flags}"));
            }
        }
        transcript.assert_matches(kind);
    }
}

#[test]
fn output_formats() {
    let mut transcript = Transcript::default();
    let mut files = files_below(&project_path("fixtures/format/unsafe-off/in"));
    files.insert("sort/main.tf".into(), unsorted().into());
    files.insert("broken/main.tf".into(), unsorted().replace(']', "").into());
    let formatted = Scratch::with(files);
    let aligned = Scratch::with(files_below(&project_path("fixtures/align/list-and-policy/in")));
    for (scratch, command) in [(&formatted, ""), (&aligned, "align plan.json")] {
        for format in ["json", "github", "sarif", "gitlab"] {
            transcript.run(scratch, &format!("{command} --check -v --output-format {format}"));
        }
        for flags in ["--check -q", "--check -v --color always", "--diff --color always", "-v"] {
            transcript.run(scratch, &format!("{command} {flags}"));
        }
    }
    transcript.assert_matches("output-formats");
}

#[test]
fn plans() {
    for (name, flags) in [("text", "--check"), ("markdown", ""), ("json", "")] {
        let mut transcript = Transcript::default();
        for (fixture, folder) in fixtures("plans") {
            if folder.join("plan.json").exists() {
                transcript.heading(&fixture);
                let scratch = Scratch::with(files_below(&folder));
                transcript.run(&scratch, &format!("plan plan.json --output-format {name} {flags}"));
            }
        }
        transcript.assert_matches(&format!("plan-{name}"));
    }
}

#[test]
fn plan_options() {
    let mut transcript = Transcript::default();
    for (fixture, flags) in [("lifecycle-terraform", "--color always"), ("acl-concat", "--normalized")] {
        transcript.heading(fixture);
        let scratch = Scratch::with(files_below(&project_path("fixtures/plans").join(fixture)));
        transcript.run(&scratch, &format!("plan plan.json {flags}"));
    }
    transcript.assert_matches("plan-options");
}

#[test]
fn states() {
    let mut transcript = Transcript::default();
    for (fixture, folder) in fixtures("plans") {
        let files = files_below(&folder);
        for file in files.keys().filter(|name| name.starts_with("state.")) {
            transcript.heading(&fixture);
            transcript.run(&Scratch::with(&files), &format!("state {file}"));
        }
    }
    transcript.assert_matches("state");
}

#[test]
fn help_and_usage_errors() {
    let mut transcript = Transcript::default();
    let scratch = Scratch::with(files_below(&project_path("fixtures/plans/lifecycle-terraform")));
    for command in ["", "plan", "state", "align", "rules", "learn"] {
        transcript.run(&scratch, &format!("{command} --help"));
    }
    for arguments in [
        "rules",
        "-check",
        "check",
        "--check plan",
        "--check plan.json",
        "--select nothing",
        "--config missing.toml",
        "missing.tf",
        "plan",
        "plan missing.json",
        "plan state.json",
        "plan stream.json",
        "plan main.tf",
        "state plan.json",
        "align plan.json --target no.such",
        "learn plan.json",
    ] {
        transcript.run(&scratch, arguments);
    }
    transcript.assert_matches("usage");
}
