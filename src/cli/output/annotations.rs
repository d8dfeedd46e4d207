//! Findings in the formats that CI systems read.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Report, ReportOptions, shown};
use crate::diagnostic::{Level, Located};
use crate::format::Rule;
use crate::project::{Disk, real_path};
use crate::text::printable;

#[derive(Clone, Copy)]
enum Severity {
    Error,
    Warning,
    Note,
}

impl Severity {
    fn pick(self, [error, warning, note]: [&'static str; 3]) -> &'static str {
        match self {
            Self::Error => error,
            Self::Warning => warning,
            Self::Note => note,
        }
    }
}

pub struct Annotation<'r> {
    path: String,
    line: usize,
    column: usize,
    rule: &'static str,
    severity: Severity,
    message: &'r str,
    /// What the user can run about it. It is no part of the finding's identity.
    advice: String,
}

impl Annotation<'_> {
    fn text(&self) -> String {
        format!("{}{}", self.message, self.advice)
    }
}

pub fn of<'r>(report: &'r Report, options: &ReportOptions<'_>) -> Vec<Annotation<'r>> {
    let top = checkout_top(options.disk).unwrap_or_else(|| options.disk.working_folder.clone());
    let findings = report.diagnostics.iter().map(|&Located { ref path, line, column, ref diagnostic }| {
        let (severity, advice) = match diagnostic.level {
            Level::Change if options.args.writes() => (Severity::Note, " (fixed)".into()),
            Level::Change => (Severity::Error, format!(". To fix, run: {}", options.fix_command)),
            Level::Warning => (Severity::Warning, String::new()),
            Level::LeftAlone => (Severity::Note, String::new()),
        };
        let (path, rule, message) = (shown(path, &top), diagnostic.rule, &diagnostic.message);
        Annotation { path, line, column, rule, severity, message, advice }
    });
    let errors = report.errors.iter().map(|error| {
        let (line, column) = error.place.unwrap_or((1, 1));
        let (path, severity, message) = (shown(&error.path, &top), Severity::Error, &error.cause);
        Annotation { path, line, column, rule: "error", severity, message, advice: String::new() }
    });
    findings.chain(errors).collect()
}

/// The top of a CI job's checkout. GitHub and GitLab resolve a path from there, whichever folder the step runs in.
fn checkout_top(disk: &Disk) -> Option<PathBuf> {
    let workspace = ["GITHUB_WORKSPACE", "CI_PROJECT_DIR"].into_iter().find_map(std::env::var_os)?;
    let workspace =
        real_path(workspace).ok().filter(|workspace| disk.working_folder.starts_with(workspace))?;
    // The outermost, since a submodule's files are named from its superproject.
    let inside = disk.working_folder.ancestors().take_while(|folder| folder.starts_with(&workspace));
    let top = inside.filter_map(|folder| disk.git_root(folder)).last();
    Some(top.filter(|top| top.starts_with(&workspace)).unwrap_or(workspace))
}

/// GitHub Actions workflow commands.
pub fn github(annotations: &[Annotation<'_>]) -> String {
    let data = |text: &str| {
        printable(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")).into_owned()
    };
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let command = |a: &Annotation<'_>| {
        let severity = a.severity.pick(["error", "warning", "notice"]);
        let file = property(&a.path);
        // GitHub shows ten annotations of a kind, and its log has only the messages of the rest.
        let text = data(&format!("{}:{}:{}: {}", a.path, a.line, a.column, a.text()));
        format!(
            "::{severity} file={file},line={},col={},title=tfnorm ({})::{text}\n",
            a.line, a.column, a.rule
        )
    };
    annotations.iter().map(command).collect()
}

/// A SARIF 2.1.0 log.
pub fn sarif(annotations: &[Annotation<'_>]) -> Value {
    let describe = |id: &str| {
        let text = Rule::named(id).map_or_else(|| text_of_other_finding(id), Rule::text);
        let mut paragraphs =
            text.split("\n\n").filter(|it| !it.starts_with("```")).map(|it| it.trim().replace('\n', " "));
        let summary = paragraphs.next().unwrap_or_default();
        // Code scanning takes 1,024 characters here.
        let description = paragraphs.next().filter(|it| it.len() <= 1024).unwrap_or_else(|| summary.clone());
        json!({
            "id": id,
            "shortDescription": { "text": summary },
            "fullDescription": { "text": description },
            "help": { "text": text, "markdown": text },
        })
    };
    let result = |a: &Annotation<'_>| {
        // In a SARIF message, braces mark placeholders and square brackets mark links.
        let text = a.text().replace('{', "{{").replace('}', "}}").replace('[', "\\[").replace(']', "\\]");
        json!({
            "ruleId": a.rule,
            "level": a.severity.pick(["error", "warning", "note"]),
            "message": { "text": text },
            "locations": [{ "physicalLocation": {
                "artifactLocation": { "uri": uri(&a.path) },
                "region": { "startLine": a.line, "startColumn": a.column },
            } }],
        })
    };
    let rules: BTreeSet<_> = annotations.iter().map(|a| a.rule).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "tfnorm",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.into_iter().map(describe).collect::<Vec<_>>(),
            } },
            "columnKind": "unicodeCodePoints",
            "results": annotations.iter().map(result).collect::<Vec<_>>(),
        }],
    })
}

/// The help for a finding that belongs to no rule of the formatter.
fn text_of_other_finding(id: &str) -> &'static str {
    match id {
        "directive" => {
            "A `# tfnorm:` comment cannot be obeyed.\n\nWrite `# tfnorm: ` and then skip, off, on or skip-file."
        }
        "align" => {
            "The source differs from the form that the API returns.\n\n\
             `tfnorm align` copies that form from a plan into the source, or says why it does not."
        }
        _ => {
            "A file cannot be read, parsed or written.\n\nRepair what the message names, and run tfnorm again."
        }
    }
}

fn uri(path: &str) -> String {
    let encode = |byte: u8| match byte {
        b'\\' if cfg!(windows) => "/".to_owned(),
        b'/' | b'-' | b'.' | b'_' | b'~' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => char::from(byte).into(),
        _ => format!("%{byte:02X}"),
    };
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    scheme.to_owned() + &path.bytes().map(encode).collect::<String>()
}

/// A GitLab Code Quality report.
pub fn gitlab(annotations: &[Annotation<'_>]) -> Value {
    let mut seen = BTreeMap::<_, usize>::new();
    let issues = annotations.iter().map(|a| {
        // Without the line, so that a finding keeps its identity when code above it moves.
        let occurrence =
            *seen.entry((&a.path, a.rule, &a.message)).and_modify(|count| *count += 1).or_default();
        let fingerprint = fnv1a(&format!("{}\0{}\0{}\0{occurrence}", a.path, a.rule, a.message));
        json!({
            "check_name": a.rule,
            "description": a.text(),
            "severity": a.severity.pick(["major", "minor", "info"]),
            "fingerprint": format!("{fingerprint:016x}"),
            "location": { "path": a.path, "lines": { "begin": a.line } },
        })
    });
    issues.collect()
}

/// Fingerprints are compared across releases, which no library hash here promises to survive.
fn fnv1a(text: &str) -> u64 {
    text.bytes()
        .fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}
