//! What a command that edits files found and did, and the exit status that follows.

mod summary;
mod text;

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::annotations::Annotation;
use super::args::{OutputArgs, OutputFormat};
use super::disk::{Disk, shown};
use super::terminal::Terminal;
use super::{Failure, Status, annotations};
use crate::format::Level;
use crate::text::Text;
use crate::workspace::FileError;
use summary::Summary;

/// One finding, at its place in the file as it was read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Diagnostic {
    pub path: String,
    pub line: usize,
    pub column: usize,
    pub rule: &'static str,
    pub level: Level,
    pub message: String,
    #[serde(rename = "unsafe")]
    pub is_unsafe: bool,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct ErrorEntry {
    pub path: String,
    pub line: Option<usize>,
    pub column: Option<usize>,
    pub message: String,
    #[serde(skip)]
    needed_because: Option<String>,
}

impl ErrorEntry {
    pub fn new(error: FileError, working_folder: &Path) -> Self {
        let FileError { path, place, cause, needed_because } = error;
        let (line, column) = place.unzip();
        Self { path: shown(&path, working_folder), line, column, message: cause, needed_because }
    }
}

impl fmt::Display for ErrorEntry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = self.line.zip(self.column).map(|(line, column)| format!(":{line}:{column}"));
        write!(f, "{}{}: {}", self.path, place.unwrap_or_default(), self.message)
    }
}

impl Failure {
    pub fn in_file(error: &FileError, working_folder: &Path) -> Self {
        Self(ErrorEntry::new(error.clone(), working_folder).to_string())
    }
}

/// A fault is reported once, however many files needed its file. If it was not asked for itself, one says why.
fn merge_errors(errors: &mut Vec<ErrorEntry>) {
    errors.sort();
    errors
        .dedup_by(|a, b| (&a.path, a.line, a.column, &a.message) == (&b.path, b.line, b.column, &b.message));
    for error in errors {
        error
            .message
            .extend(error.needed_because.take().map(|reason| format!("; it is needed because {reason}")));
    }
}

/// A file's text before and after.
pub struct Rewrite {
    pub real_path: PathBuf,
    pub old: Text,
    pub new: Text,
    /// Whether a diff may show unchanged lines.
    pub shows_context: bool,
}

#[derive(Default)]
pub struct Report {
    pub diagnostics: Vec<Diagnostic>,
    pub errors: Vec<ErrorEntry>,
    /// The files that changed or would, as shown, with their texts unless only `--check` asked.
    pub changed: Vec<(String, Option<Rewrite>)>,
    pub unchanged: usize,
}

/// The command that reports: where it ran, and its wording.
pub struct Voice<'d> {
    pub disk: &'d Disk,
    /// The past participle of what happens to a file, such as "reformatted".
    pub verb: &'static str,
    /// The command that makes the changes that `--check` found.
    pub fix_command: String,
    /// The summary of a run that found nothing to count.
    pub idle: &'static str,
    /// Whether a run that writes also lists each change and what it left.
    pub explains: bool,
    /// Whether standard output carries a file's text, so that the report must not.
    pub stdout_is_taken: bool,
}

impl Report {
    pub fn merge(mut self, other: Self) -> Self {
        self.diagnostics.extend(other.diagnostics);
        self.errors.extend(other.errors);
        self.changed.extend(other.changed);
        self.unchanged += other.unchanged;
        self
    }

    /// Prints the report in an order that does not depend on threads, and gives the exit status.
    pub fn finish(
        mut self,
        args: &OutputArgs,
        voice: &Voice<'_>,
        terminal: &Terminal,
    ) -> Result<Status, Failure> {
        self.diagnostics.sort();
        self.diagnostics.dedup();
        merge_errors(&mut self.errors);
        self.changed.sort_by(|a, b| a.0.cmp(&b.0));
        let summary = Summary::of(&self);
        self.diagnostics.retain(|found| found.level != Level::LeftAlone || args.verbose || voice.explains);
        let emit = |text: String| {
            if voice.stdout_is_taken {
                terminal.eprint(&text);
                return Ok(());
            }
            terminal.print(text)
        };
        let annotations = || self.annotations(args, voice);
        match args.output_format {
            OutputFormat::Text => self.print_text(args, voice, &summary, terminal)?,
            OutputFormat::Json => emit(pretty(&serde_json::json!({
                "format_version": "1.0",
                "written": args.writes(),
                "summary": summary,
                "changed_files": self.changed.iter().map(|(path, _)| path).collect::<Vec<_>>(),
                "findings": self.diagnostics,
                "errors": self.errors,
            })))?,
            OutputFormat::Github => emit(annotations::github(&annotations()))?,
            OutputFormat::Sarif => emit(pretty(&annotations::sarif(&annotations())))?,
            OutputFormat::Gitlab => emit(pretty(&annotations::gitlab(&annotations())))?,
        }
        if args.output_format != OutputFormat::Text && !voice.stdout_is_taken {
            self.print_errors(terminal);
        }
        Ok(match (self.errors.is_empty(), self.changed.is_empty() || args.writes()) {
            (false, _) => Status::Failed,
            (true, false) => Status::WouldChange,
            (true, true) => Status::Clean,
        })
    }

    fn annotations(&self, args: &OutputArgs, voice: &Voice<'_>) -> Vec<Annotation<'_>> {
        let fix_command = (!args.writes()).then_some(voice.fix_command.as_str());
        let findings = self.diagnostics.iter().map(|found| Annotation::of_finding(found, fix_command));
        let all = findings.chain(self.errors.iter().map(Annotation::of_error));
        match annotations::checkout_top(voice.disk) {
            Some(top) => {
                all.map(|annotation| annotation.seen_from(&top, &voice.disk.working_folder)).collect()
            }
            None => all.collect(),
        }
    }
}

fn pretty(value: &serde_json::Value) -> String {
    format!("{value:#}\n")
}
