//! The report as a pull request comment.
//!
//! All that comes from the plan stands inside a fenced block, without line breaks and without three backticks
//! in a row, so it cannot close the fence.

use std::io::{self, Write};

use super::changes::REPLACED_BY_NOISE;
use super::fit::{Fitted, fit, within};
use super::layout::{Heading, Layout};
use super::lines::{Line, Tone, counted};
use super::summary::{action_counts, count_of, failed_checks, folded, summary, warning};
use super::{Options, baseline};
use crate::plan::PlanReport;
use crate::tfjson::Action;

/// GitHub refuses a comment of more than 65,536 characters. Bytes are counted, which is on the safe side.
pub const MAX_BYTES: usize = 64_900;
/// Kept free for the note on what was cut.
const NOTE_BYTES: usize = 400;
/// What the heading and the fences of a section take at most.
const SECTION_BYTES: usize = 80;

pub fn markdown(report: &PlanReport, options: Options, out: &mut dyn Write) -> io::Result<()> {
    write!(out, "### tfnorm plan\n\n{}", markdown_body(report, options.is_verbose, MAX_BYTES))
}

/// The report without a title, in at most `budget` bytes if that leaves room for its counts and warnings.
pub fn markdown_body(report: &PlanReport, is_verbose: bool, budget: usize) -> String {
    with_sections(opening(report, budget / 2), Layout::of(report, is_verbose), is_verbose, budget)
}

/// Adds to `text` as much of a layout as keeps it within `budget` bytes.
pub fn with_sections(mut text: String, layout: Layout<'_>, is_verbose: bool, budget: usize) -> String {
    let Layout { blocks, folded: fold_count } = layout;
    let end = folded(fold_count, "`-v`").map(|line| format!("\n{line}\n")).unwrap_or_default();
    let sections = blocks.chunk_by(|a, b| a.heading == b.heading).count();
    let room = budget.saturating_sub(text.len() + end.len() + NOTE_BYTES + sections * SECTION_BYTES);
    let Fitted { sections, cuts } = fit(blocks, is_verbose, room);
    for (at, (heading, count, body)) in sections.into_iter().enumerate() {
        let count = if count == 0 { String::new() } else { format!(" ({count})") };
        let (title, block) = (heading.text(at == 0), format!("```diff\n{body}```\n"));
        text += &match heading {
            Heading::Accepted | Heading::Noise | Heading::Baseline => {
                format!("\n<details><summary>{title}{count}</summary>\n\n{block}\n</details>\n")
            }
            Heading::Destructive => format!("\n#### 🔴 {title}{count}\n\n{block}"),
            Heading::Access | Heading::DriftOfAccess => format!("\n#### 🔑 {title}{count}\n\n{block}"),
            _ => format!("\n#### {title}{count}\n\n{block}"),
        };
    }
    text += &end;
    if !cuts.is_empty() {
        text += &format!(
            "\n**Cut to fit a comment:** {}. Run `tfnorm plan` for the full report.\n",
            cuts.join("; ")
        );
    }
    text
}

/// The counts, the warnings and, within `budget` bytes, the failed checks.
fn opening(report: &PlanReport, budget: usize) -> String {
    let mut text = against_baseline(&[report], 0);
    text += &format!("**{}**\n\n{}\n", action_counts(&[report]), summary(&[report]));
    if let Some(dangers) = dangers(&[report]) {
        text += &format!("\n> [!CAUTION]\n> This plan {dangers}.\n");
    }
    let mut alerts = Vec::from_iter(warning(report).map(str::to_owned));
    if report.entries.iter().any(|entry| entry.replaced_by_noise) {
        alerts.push(format!("Look for \"{REPLACED_BY_NOISE}\" below."));
    }
    if report.has_failed_check() {
        alerts.push(counted(
            report.failed_checks.len(),
            "check or condition fails.",
            "checks or conditions fail.",
        ));
    }
    if !alerts.is_empty() {
        text += &format!("\n> [!WARNING]\n> {}\n", alerts.join(" "));
    }
    if report.has_failed_check() {
        text += &format!("\n```diff\n{}```\n", within(&failed_checks(report), budget).0);
    }
    text
}

/// The paragraph that says what this change does; empty without `--baseline`.
pub fn against_baseline(reports: &[&PlanReport], unpaired: usize) -> String {
    let mut lines = baseline::opening(reports, unpaired);
    let Some(first) = lines.first_mut() else { return String::new() };
    *first = format!("**{first}**");
    lines.join(" ") + "\n\n"
}

/// Such as `deletes 1 resource and replaces 2 resources`.
pub fn dangers(reports: &[&PlanReport]) -> Option<String> {
    let danger = |(action, verb)| match count_of(reports.iter().flat_map(|report| &report.entries), action) {
        0 => None,
        count => Some(format!("{verb} {}", counted(count, "resource", "resources"))),
    };
    let dangers = [(Action::Delete, "deletes"), (Action::Replace, "replaces")].into_iter().filter_map(danger);
    dangers.reduce(|first, second| format!("{first} and {second}"))
}

/// A line in diff syntax, with its line break.
pub fn diff_line(line: &Line) -> String {
    let sign = match line.tone {
        Tone::Added => '+',
        Tone::Removed => '-',
        Tone::Changed | Tone::Warning => '!',
        Tone::Title => '@',
        Tone::Aside => '#',
        Tone::Plain | Tone::Unchanged => ' ',
    };
    // Diff highlighting needs the sign in the first column, and a value stays next to its sign.
    let indent =
        if line.tone.sign().is_some() { 1 } else { usize::from(2 * line.depth).saturating_sub(1).max(1) };
    let content = if line.text.contains("```") { &line.text.replace('`', "\\`") } else { &*line.text };
    // GitHub highlights a line between `@@` marks as the head of a hunk.
    if line.tone == Tone::Title {
        format!("@@ {content} @@\n")
    } else {
        format!("{sign}{:indent$}{content}\n", "")
    }
}
