//! The counts with which a report ends.

use std::fmt::Write;

use serde::Serialize;

use super::{Diagnostic, Report, Voice};
use crate::cli::args::OutputArgs;
use crate::format::Level;
use crate::text::printable;

#[derive(Serialize)]
pub struct Summary {
    changed: usize,
    unchanged: usize,
    warnings: usize,
    left_alone: usize,
    waiting_for_unsafe: usize,
    errors: usize,
}

impl Summary {
    pub fn of(report: &Report) -> Self {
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

    pub fn sentence(&self, args: &OutputArgs, voice: &Voice<'_>) -> String {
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
