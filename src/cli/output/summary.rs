//! The counts with which a report ends.

use serde::Serialize;

use super::{Report, ReportOptions};
use crate::diagnostic::{Diagnostic, Level};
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
        let count = |counts: fn(&Diagnostic) -> bool| {
            report.diagnostics.iter().filter(|it| counts(&it.diagnostic)).count()
        };
        Self {
            changed: report.changed.len(),
            unchanged: report.unchanged,
            warnings: count(|found| found.level == Level::Warning),
            left_alone: count(|found| found.level == Level::LeftAlone),
            waiting_for_unsafe: count(|found| found.is_unsafe && found.level != Level::Change),
            errors: report.errors.len(),
        }
    }

    pub fn sentence(&self, options: &ReportOptions<'_>) -> String {
        let would = if options.args.writes() { "" } else { "would be " };
        let waits = if self.waiting_for_unsafe == 1 { "waits" } else { "wait" };
        let left_alone = if options.explains { self.left_alone } else { 0 };
        let parts = [
            (self.changed, "file", format!(" {would}{}", options.verb)),
            (self.unchanged, "file", " left unchanged".into()),
            (left_alone, options.left_noun, " left alone".into()),
            (self.warnings, "warning", String::new()),
            (self.waiting_for_unsafe, "rewrite", format!(" {waits} for --unsafe")),
            (self.errors, "error", String::new()),
        ];
        let parts = parts.iter().filter(|(count, ..)| *count > 0);
        let parts: Vec<_> = parts
            .map(|(count, noun, rest)| format!("{count} {noun}{}{rest}", if *count == 1 { "" } else { "s" }))
            .collect();
        let sentence = if parts.is_empty() { options.idle.to_owned() } else { parts.join(", ") };
        if self.changed == 0 || options.args.writes() {
            return sentence + "\n";
        }
        format!("{sentence}. To fix, run: {}\n", printable(&options.fix_command))
    }
}
