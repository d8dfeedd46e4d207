//! What a command that edits files found and did, as text or JSON.

use std::fmt::Write;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::annotations::Annotation;
use super::args::{OutputArgs, OutputFormat};
use super::disk::{Disk, shown};
use super::terminal::{BOLD, CYAN, Painter, RED, Terminal, YELLOW, printable};
use super::{Failure, Status, annotations, diff};
use crate::format::Level;
use crate::module::FileError;
use crate::syntax::Text;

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
}

impl ErrorEntry {
    pub fn new(error: FileError, working_folder: &Path) -> Self {
        let (line, column) = error.place.unzip();
        Self { path: shown(&error.path, working_folder), line, column, message: error.cause }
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
        self.errors.sort();
        // A file that others need is reported again for each, with the reason added.
        self.errors.dedup_by(|later, first| {
            (&later.path, later.line, later.column) == (&first.path, first.line, first.column)
                && later.message.split(FileError::NEEDED).next()
                    == first.message.split(FileError::NEEDED).next()
        });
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
        all.map(|annotation| annotation.seen_from_checkout(voice.disk)).collect()
    }

    fn print_errors(&self, terminal: &Terminal) {
        for error in &self.errors {
            let place = error.line.zip(error.column).map(|(line, column)| format!(":{line}:{column}"));
            terminal.error(&format!("{}{}: {}", error.path, place.unwrap_or_default(), error.message));
        }
    }

    fn print_text(
        &self,
        args: &OutputArgs,
        voice: &Voice<'_>,
        summary: &Summary,
        terminal: &Terminal,
    ) -> Result<(), Failure> {
        // With a diff or a file's text on standard output, all else goes to standard error.
        let uses_stdout = !args.diff && !voice.stdout_is_taken;
        let painter = if uses_stdout { terminal.stdout } else { terminal.stderr };
        let emit = |text: &str| {
            if uses_stdout { terminal.print(text) } else { Ok(()).inspect(|()| terminal.eprint(text)) }
        };
        let lines = |level: Level, painter: Painter| -> String {
            self.diagnostics
                .iter()
                .filter(|found| found.level == level)
                .map(|found| line(found, painter))
                .collect()
        };
        if args.diff {
            for (path, rewrite) in
                self.changed.iter().filter_map(|(path, texts)| Some((path, texts.as_ref()?)))
            {
                terminal.print(diff::unified(path, rewrite, terminal.stdout, io::stdout().is_terminal()))?;
            }
        } else if args.check || args.verbose || (voice.explains && !args.quiet) {
            emit(&lines(Level::Change, painter))?;
        } else if !args.quiet && !voice.stdout_is_taken {
            emit(
                &self
                    .changed
                    .iter()
                    .map(|(path, _)| format!("{} {}\n", voice.verb, painter.paint(BOLD, path)))
                    .collect::<String>(),
            )?;
        }
        if !args.quiet {
            emit(&lines(Level::LeftAlone, painter))?;
            terminal.eprint(&lines(Level::Warning, terminal.stderr));
        }
        self.print_errors(terminal);
        if args.quiet { Ok(()) } else { emit(&summary.sentence(args, voice)) }
    }
}

fn pretty(value: &serde_json::Value) -> String {
    format!("{value:#}\n")
}

fn line(found: &Diagnostic, painter: Painter) -> String {
    let (prefix, style) = match found.level {
        Level::Change => (String::new(), RED),
        Level::Warning => (painter.paint(YELLOW.bold(), "warning: "), YELLOW),
        Level::LeftAlone => (painter.paint(CYAN, "note: "), CYAN),
    };
    let (path, rule) = (painter.paint(BOLD, &found.path), painter.paint(style, found.rule));
    format!("{prefix}{path}:{}:{}: {rule}: {}\n", found.line, found.column, printable(&found.message))
}

#[derive(Serialize)]
struct Summary {
    changed: usize,
    unchanged: usize,
    warnings: usize,
    left_alone: usize,
    waiting_for_unsafe: usize,
    errors: usize,
}

impl Summary {
    fn of(report: &Report) -> Self {
        let count =
            |counts: fn(&Diagnostic) -> bool| report.diagnostics.iter().filter(|found| counts(found)).count();
        Self {
            changed: report.changed.len(),
            unchanged: report.unchanged,
            warnings: count(|found| found.level == Level::Warning),
            left_alone: count(|found| found.level == Level::LeftAlone),
            waiting_for_unsafe: count(|found| found.is_unsafe && found.level != Level::Change),
            errors: report.errors.len(),
        }
    }

    fn sentence(&self, args: &OutputArgs, voice: &Voice<'_>) -> String {
        let counted =
            |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let would = if args.writes() { "" } else { "would be " };
        let waits = if self.waiting_for_unsafe == 1 { "waits" } else { "wait" };
        let parts = [
            (self.changed, format!("{} {would}{}", counted(self.changed, "file"), voice.verb)),
            (self.unchanged, format!("{} left unchanged", counted(self.unchanged, "file"))),
            (
                self.left_alone * usize::from(voice.explains),
                format!("{} left alone", counted(self.left_alone, "list")),
            ),
            (self.warnings, counted(self.warnings, "warning")),
            (
                self.waiting_for_unsafe,
                format!("{} {waits} for --unsafe", counted(self.waiting_for_unsafe, "rewrite")),
            ),
            (self.errors, counted(self.errors, "error")),
        ];
        let mut sentence = parts
            .into_iter()
            .filter(|(count, _)| *count > 0)
            .map(|(_, part)| part)
            .collect::<Vec<_>>()
            .join(", ");
        if sentence.is_empty() {
            sentence = voice.idle.to_owned();
        }
        if self.changed > 0 && !args.writes() {
            let _ = write!(sentence, ". To fix, run: {}", printable(&voice.fix_command));
        }
        sentence + "\n"
    }
}
