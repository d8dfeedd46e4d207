//! What a command that edits files found and did, and the exit status that follows.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use rayon::prelude::*;

use super::summary::Summary;
use super::{Progress, Terminal, annotations, describe, json, shown, text};
use crate::cli::args::{OutputArgs, OutputFormat};
use crate::cli::{Failure, Status};
use crate::diagnostic::{Level, Located};
use crate::project::{Disk, Rewrite};
use crate::workspace::FileError;

#[derive(Default)]
pub struct Report {
    pub diagnostics: Vec<Located>,
    pub errors: Vec<FileError>,
    /// The files that changed or would, with their texts unless only `--check` asked.
    pub changed: Vec<(PathBuf, Option<Rewrite>)>,
    pub unchanged: usize,
}

/// Where a report goes, and the words of the command that it is about.
pub struct ReportOptions<'a> {
    pub args: &'a OutputArgs,
    pub terminal: &'a Terminal,
    pub disk: &'a Disk,
    /// The past participle of what happens to a file, such as "reformatted".
    pub verb: &'static str,
    /// The command that makes the changes that `--check` found.
    pub fix_command: String,
    /// The summary of a run that found nothing to count.
    pub idle: &'static str,
    /// Whether a run that writes also lists each change and what it left.
    pub explains: bool,
    /// What it counts as left alone, such as "list".
    pub left_noun: &'static str,
    /// Whether standard output carries a file's text, so that the report must not.
    pub stdout_is_taken: bool,
    pub fails_on_warning: bool,
}

impl ReportOptions<'_> {
    pub(super) fn shown(&self, path: &Path) -> String {
        shown(path, &self.disk.working_folder)
    }

    /// With a diff or a file's text on standard output, the report goes to standard error.
    pub(super) fn uses_stdout(&self) -> bool {
        !self.args.diff && !self.stdout_is_taken
    }

    pub(super) fn print(&self, text: &str) -> Result<(), Failure> {
        if self.uses_stdout() {
            return self.terminal.print(text);
        }
        self.terminal.eprint(text);
        Ok(())
    }
}

impl Report {
    pub fn merge(mut self, other: Self) -> Self {
        self.diagnostics.extend(other.diagnostics);
        self.errors.extend(other.errors);
        self.changed.extend(other.changed);
        self.unchanged += other.unchanged;
        self
    }

    /// Writes every rewrite. A file that fails becomes an error instead of a change.
    pub fn write_files(&mut self, progress: &Progress) {
        progress.add_work(self.changed.len());
        let write = |(path, rewrite): &(PathBuf, Option<Rewrite>)| {
            let failure = rewrite.as_ref()?.write().err();
            progress.advance();
            failure.map(|error| (path.clone(), error))
        };
        let failures: HashMap<_, _> = match &self.changed[..] {
            few @ ([] | [_]) => few.iter().filter_map(write).collect(),
            many => many.par_iter().filter_map(write).collect(),
        };
        self.changed.retain(|(path, _)| !failures.contains_key(path));
        self.diagnostics
            .retain(|it| it.diagnostic.level != Level::Change || !failures.contains_key(&it.path));
        self.errors.extend(failures.into_values());
    }

    /// Prints the report, and gives the exit status.
    pub fn finish(mut self, options: &ReportOptions<'_>) -> Result<Status, Failure> {
        let args = options.args;
        self.sort(options);
        let summary = Summary::of(&self);
        self.diagnostics
            .retain(|it| it.diagnostic.level != Level::LeftAlone || args.verbose || options.explains);
        let annotations = || annotations::of(&self, options);
        let print_json = |value: serde_json::Value| options.print(&format!("{value:#}\n"));
        match args.output_format {
            OutputFormat::Text => text::print(&self, options)?,
            OutputFormat::Json => print_json(json::report(&self, &summary, options))?,
            OutputFormat::Github => options.print(&annotations::github(&annotations()))?,
            OutputFormat::Sarif => print_json(annotations::sarif(&annotations()))?,
            OutputFormat::Gitlab => print_json(annotations::gitlab(&annotations()))?,
        }
        let is_text = args.output_format == OutputFormat::Text;
        if is_text || !options.stdout_is_taken {
            for error in &self.errors {
                options.terminal.error(&describe(error, &options.disk.working_folder));
            }
        }
        if is_text && !args.quiet {
            options.print(&summary.sentence(options))?;
        }
        let would_change = !self.changed.is_empty() && !args.writes();
        let has_warning = || self.diagnostics.iter().any(|it| it.diagnostic.level == Level::Warning);
        Ok(match self.errors.is_empty() {
            false => Status::Failed,
            true if would_change || (options.fails_on_warning && has_warning()) => Status::WouldChange,
            true => Status::Clean,
        })
    }

    /// Brings everything into an order that does not depend on threads, and drops what is said twice.
    fn sort(&mut self, options: &ReportOptions<'_>) {
        fn within_file(Located { line, column, diagnostic, .. }: &Located) -> impl Ord {
            (line, column, diagnostic.rule, diagnostic.level, &diagnostic.message, diagnostic.is_unsafe)
        }
        self.changed.sort_by_cached_key(|(path, _)| options.shown(path));
        self.diagnostics.sort_by_cached_key(|found| options.shown(&found.path));
        for in_file in self.diagnostics.chunk_by_mut(|a, b| a.path.as_os_str() == b.path.as_os_str()) {
            in_file.sort_by(|a, b| within_file(a).cmp(&within_file(b)));
        }
        self.diagnostics.dedup_by(|a, b| within_file(a) == within_file(b) && a.path == b.path);
        // A fault is reported once, however many files needed its file. If it was not asked for itself, one says why.
        self.errors.sort_by_cached_key(|error| (options.shown(&error.path), error.clone()));
        self.errors.dedup_by(|a, b| (&a.path, a.place, &a.cause) == (&b.path, b.place, &b.cause));
        for error in &mut self.errors {
            error
                .cause
                .extend(error.needed_because.take().map(|reason| format!("; it is needed because {reason}")));
        }
    }
}
