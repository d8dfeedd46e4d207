//! The golden cases and scenarios of `fixtures/`; its README has their formats.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::snapshots::Transcript;
use crate::support::{Files, Scratch, command, files_below, finish, project_path};

#[derive(Clone, Default)]
struct Case {
    name: String,
    arguments: String,
    messages: Vec<String>,
    input: Files,
    result: Files,
}

impl Case {
    fn is_for_formatter(&self) -> bool {
        self.arguments.split_whitespace().next() != Some("align")
    }

    fn fault(&self) -> Option<String> {
        let scratch = Scratch::with(&self.input);
        let run = |extra: &str| scratch.run(&format!("{} {extra}", self.arguments));
        let check = run("--check -v");
        let printed = check.both();
        let is_met = |message: &&String| match message.strip_prefix("not ") {
            Some(text) => !printed.contains(text),
            None => printed.contains(message.trim()),
        };
        if scratch.files() != self.input {
            return Some("--check wrote".into());
        }
        if let Some(fault) = self.fault_of_shortcuts(&scratch).or_else(|| self.fault_of_named_cures(&scratch))
        {
            return Some(fault);
        }
        let rewrite = run("");
        let files = scratch.files();
        if let Some((name, text)) = files.iter().find(|(name, text)| self.result.get(*name) != Some(text)) {
            return Some(format!(
                "{name} is\n{}\n{printed}{}",
                String::from_utf8_lossy(text),
                rewrite.stderr
            ));
        }
        let mut changed = files.keys().filter(|name| self.input.get(*name) != files.get(*name));
        if self.is_for_formatter()
            && let Some(name) = changed.find(|name| !rewrite.both().contains(*name))
        {
            return Some(format!("the rewrite does not name {name} in\n{}", rewrite.both()));
        }
        let codes = [check.code, rewrite.code, run("--check").code];
        match self.messages.iter().find(|message| !is_met(message)) {
            Some(message) => Some(format!("`!{message}` does not hold for\n{printed}")),
            None => (codes != [i32::from(self.input != self.result), 0, 0])
                .then(|| format!("exit codes {codes:?}\n{printed}")),
        }
    }

    /// Whenever `plan` says to run `align`, that cures the difference, unless the source is not the planned one.
    fn fault_of_named_cures(&self, scratch: &Scratch) -> Option<String> {
        if !self.arguments.trim().starts_with("align plan.json") || self.arguments.contains("--source") {
            return None;
        }
        let report = scratch.run("plan plan.json --output-format json").json();
        for entry in report["resources"].as_array().unwrap() {
            let attributes = entry["attributes"].as_array().unwrap().iter();
            for named in attributes.flat_map(|it| it["hints"].as_array().unwrap().iter().chain([it])) {
                let cure = named["cure"].as_str().unwrap_or_default();
                let Some(flags) =
                    cure.strip_prefix("run `tfnorm align plan.json").and_then(|it| it.split('`').next())
                else {
                    continue;
                };
                let outcome = scratch.run(&format!("align plan.json --check {}", flags.replace('\'', "")));
                let (printed, name) =
                    (outcome.both(), format!("{}.{}", entry["address"].as_str()?, named["path"].as_str()?));
                let is_other_source = outcome.code == 2;
                if !is_other_source
                    && (outcome.code != 1 || printed.contains(&format!("{name} is left alone")))
                {
                    return Some(format!("for {name}, plan says: {cure}\nbut that prints\n{printed}"));
                }
            }
        }
        None
    }

    /// Searching the text before parsing it may save time, and never change a finding.
    fn fault_of_shortcuts(&self, scratch: &Scratch) -> Option<String> {
        let findings = |variables: &[(&str, &str)]| {
            let mut command = command(&scratch.path(""));
            command.args(self.arguments.split_whitespace()).args([
                "--check",
                "-v",
                "--output-format",
                "json",
            ]);
            finish(command.envs(variables.iter().copied()), "").json()["findings"].as_array().unwrap().clone()
        };
        let (with, without) = (findings(&[]), findings(&[("TFNORM_TEST_NO_SHORTCUTS", "1")]));
        (with != without)
            .then(|| format!("without shortcuts it finds\n{without:#?}\nand with them\n{with:#?}"))
    }

    /// `--diff` writes nothing, and what it prints turns the input into the result.
    fn fault_of_diff(&self) -> Option<String> {
        let scratch = Scratch::with(&self.input);
        let diff = scratch.run(&format!("{} --diff", self.arguments));
        let mut git = Command::new("git");
        git.current_dir(scratch.path("")).env("GIT_CONFIG_GLOBAL", "/dev/null");
        let applied = finish(git.args(["apply", "-p0", "--unidiff-zero", "--allow-empty"]), &diff.stdout);
        let holds = diff.code == i32::from(self.input != self.result) && applied.code == 0;
        (!holds || scratch.files() != self.result)
            .then(|| format!("--diff exits with {} and prints\n{}{}", diff.code, diff.both(), applied.stderr))
    }

    fn as_saved_on_windows(&self) -> Self {
        let convert = |files: &Files| {
            let saved = |text: &[u8]| {
                format!("\u{feff}{}", String::from_utf8_lossy(text).trim_end().replace('\n', "\r\n"))
                    .into_bytes()
            };
            files.iter().map(|(name, text)| (name.clone(), saved(text))).collect()
        };
        Self {
            name: format!("{} (Windows)", self.name),
            input: convert(&self.input),
            result: convert(&self.result),
            ..self.clone()
        }
    }
}

fn assert_all(cases: impl IntoIterator<Item = Case>) {
    let outcomes: Vec<_> = cases
        .into_iter()
        .map(|case| case.fault().map(|fault| format!("=== {}: {fault}", case.name)))
        .collect();
    assert!(!outcomes.is_empty());
    let faults: Vec<_> = outcomes.into_iter().flatten().collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn golden_cases_hold() {
    let folders = ["format", "align"].map(|kind| fs::read_dir(project_path("fixtures").join(kind)).unwrap());
    assert_all(folders.into_iter().flatten().map(|entry| {
        let folder = entry.unwrap().path();
        let input = files_below(&folder.join("in"));
        let result = input.clone().into_iter().chain(files_below(&folder.join("want"))).collect();
        let arguments = fs::read_to_string(folder.join("args")).unwrap_or_default();
        Case { name: folder.display().to_string(), arguments, messages: Vec::new(), input, result }
    }));
}

/// Replaces `NAME(x)` by `template`, with `x` for its `%`.
fn expand(line: &str, name: &str, template: &str) -> String {
    let Some((before, rest)) = line.split_once(&format!("{name}(")) else { return line.into() };
    let mut depth = 1;
    let end = rest.find(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0
    });
    let (argument, after) = rest.split_at(end.unwrap());
    format!("{before}{}{}", template.replace('%', argument), expand(&after[1..], name, template))
}

fn add_to_plan(plan: &mut Value, entry: &str) {
    let (address, values) = entry.split_once(' ').unwrap();
    let parse = |text: &str| serde_json::from_str::<Value>(text).unwrap();
    if let Some(name) = address.strip_prefix("var.") {
        plan["variables"][name] = json!({"value": parse(values)});
        return;
    }
    if address == "configuration" {
        plan[address] = parse(values);
        return;
    }
    let mut sides = values.split(" => ").map(parse);
    let before = sides.next().unwrap();
    let after = sides.next().unwrap_or(before.clone());
    let action = if before == after {
        "no-op"
    } else if before.is_null() {
        "create"
    } else {
        "update"
    };
    let change =
        json!({"actions": [action], "before": before, "after": after, "after_sensitive": sides.next()});
    if let Some(name) = address.strip_prefix("output.") {
        plan["output_changes"][name] = change;
        return;
    }
    let mut parts: Vec<_> = address.split('.').collect();
    let (instance, resource_type) = (parts.pop().unwrap(), parts.pop().unwrap());
    let (name, index) = instance
        .split_once('[')
        .map_or((instance, Value::Null), |(name, key)| (name, parse(key.trim_end_matches(']'))));
    let resource = json!({
        "address": address, "module_address": parts.join("."), "type": resource_type, "name": name,
            "index": index, "change": change,
    });
    plan["resource_changes"].as_array_mut().unwrap().push(resource);
}

/// Unless a scenario writes the earlier plan itself, that had the same differences.
fn date_plans(plans: &mut BTreeMap<String, Value>) {
    let plan = plans.get_mut("plan.json").unwrap();
    plan["timestamp"] = json!("2020-01-02T00:00:00Z");
    let same = plan.clone();
    plans.entry("previous.json".into()).or_insert(same)["timestamp"] = json!("2020-01-01T00:00:00Z");
}

fn scenario(text: &str) -> Case {
    let mut lines = text.trim_end().lines();
    let mut case = Case { name: lines.next().unwrap().into(), ..Case::default() };
    let (mut file, mut plans) = (None, BTreeMap::new());
    for line in lines {
        let line =
            expand(line, "SINK", r#"resource "aws_iam_policy" "sink" { policy = jsonencode(DOC(%)) }"#);
        let line = expand(
            &line,
            "DOC",
            r#"{ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = % }] }"#,
        );
        match (line.split_at_checked(1).unwrap_or_default(), &file) {
            (("$", arguments), None) => case.arguments = arguments.into(),
            (("!", message), None) => case.messages.push(message.into()),
            (("@", entry), None) => {
                let (number, entry) = entry.split_once(' ').unwrap();
                let plan = plans.entry(if number == "0" {
                    "previous.json".into()
                } else {
                    format!("plan{number}.json")
                });
                add_to_plan(plan.or_insert(json!({"format_version": "1.2", "resource_changes": []})), entry);
            }
            _ if line.starts_with("--- ") => file = Some(line[4..].to_owned()),
            ((sign, rest), name) => {
                let text = format!("{}\n", if matches!(sign, "-" | "+") { rest } else { &line });
                for (files, _) in [(&mut case.input, "+"), (&mut case.result, "-")]
                    .into_iter()
                    .filter(|(_, other)| sign != *other)
                {
                    files.entry(name.clone().unwrap()).or_default().extend(text.bytes());
                }
            }
        }
    }
    if case.arguments.contains("--previous previous.json") {
        date_plans(&mut plans);
    }
    for (name, plan) in plans {
        case.input.insert(name.clone(), plan.to_string().into());
        case.result.insert(name, plan.to_string().into());
    }
    case
}

/// `align` is left out, because it withholds a diff that may show a secret.
fn assert_diffs(cases: &[Case]) {
    let fault = |case: &Case| Some(format!("=== {}: {}", case.name, case.fault_of_diff()?));
    let faults: Vec<_> = cases.iter().filter(|case| case.is_for_formatter()).filter_map(fault).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn assert_messages(name: &str, cases: &[Case]) {
    let mut transcript = Transcript::default();
    for case in cases {
        transcript.heading(&case.name);
        transcript.run(&Scratch::with(&case.input), &format!("{} --check -v", case.arguments));
    }
    transcript.assert_matches(&format!("scenarios/{name}"));
}

macro_rules! scenarios {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            let path = project_path(concat!("fixtures/scenarios/", stringify!($name), ".txt"));
            let text = fs::read_to_string(path).unwrap();
            let cases: Vec<_> = text.split("=== ").skip(1).map(scenario).collect();
            assert_all(cases.iter().cloned());
            assert_all(cases.iter().map(Case::as_saved_on_windows));
            assert_diffs(&cases);
            assert_messages(stringify!($name), &cases);
        }
    )*
        #[test]
        fn every_scenario_file_is_listed() {
            let listed = [$(concat!(stringify!($name), ".txt")),*];
            for name in files_below(&project_path("fixtures/scenarios")).keys() {
                assert!(listed.contains(&name.as_str()), "{name} is not in `scenarios!`");
            }
        }
    };
}

scenarios! {
    align_ignore
    align_order
    align_proof
    align_readers
    align_shared_source
    align_values
    catalogue
    computed_paths
    directives
    handed_paths
    hashed_code
    hidden_folders
    hidden_readers
    hook_warnings
    lasting_diffs
    lists_in_expressions
    loops
    module_calls
    policy_files
    policy_syntax
    provider_versions
    readers_in_tests_and_callers
    readers_of_locals
    single_and_quoted_values
    sorting_and_comments
    terragrunt
    type_conversions
    unknown_paths
}
