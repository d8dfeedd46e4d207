//! The report as a pull request comment.
//!
//! All that comes from the plan stands inside a fenced block, without line breaks and without three backticks
//! in a row, so it cannot close the fence. Only the names in the alert stand in code spans.

use std::io::{self, Write};

use super::access::Tally;
use super::changes::REPLACED_BY_NOISE;
use super::fit::{Fitted, fit, within};
use super::layout::{Heading, Layout, Named};
use super::lines::{Line, Tone, counted};
use super::summary::{action_counts, failed_checks, folded, summary, warning};
use super::{Options, baseline};
use crate::access::{Direction, Risk};
use crate::plan::PlanReport;
use crate::plan::report::Section;
use crate::text::printable;
use crate::tfjson::Action;

/// GitHub refuses a comment of more than 65,536 characters. Bytes are counted, which is on the safe side.
pub const MAX_BYTES: usize = 64_900;
/// Kept free for the note on what was cut.
const NOTE_BYTES: usize = 400;
/// What the heading and the fences of a section take at most.
const SECTION_BYTES: usize = 80;
/// A longer name is cut in the alert. Its section has it whole.
const NAME_BYTES: usize = 120;

pub fn markdown(report: &PlanReport, options: Options, out: &mut dyn Write) -> io::Result<()> {
    let layout = Layout::of(&[("", report)], options.is_verbose);
    let body = with_sections(opening(report, MAX_BYTES / 2), layout, options.is_verbose, MAX_BYTES);
    write!(out, "### tfnorm plan\n\n{body}")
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
    text += &caution("This plan", &[("", report)]);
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

/// The alert for deletes, replacements and widenings, if there are any. `subject` starts its sentence.
pub fn caution(subject: &str, plans: &[Named<'_>]) -> String {
    let destructive = |action| {
        let entries = plans.iter().flat_map(|(_, report)| &report.entries);
        entries.filter(|entry| entry.action == action && entry.is_destructive()).count()
    };
    let planned = Tally::of(plans, Section::Change);
    let dangers = [
        ("deletes", destructive(Action::Delete)),
        ("replaces", destructive(Action::Replace)),
        ("widens access in", planned.count(Direction::Wider)),
        ("may widen access in", planned.count(Direction::Unknown)),
    ];
    let dangers = dangers.iter().filter(|(_, count)| *count > 0);
    let dangers = Vec::from_iter(
        dangers.map(|(verb, count)| format!("{verb} {}", counted(*count, "resource", "resources"))),
    );
    let with_risks = |sentence: String, tally: &Tally<'_>| {
        let item = |(risk, names): (Risk, String)| format!("> - **{}**: {names}\n", risk.name());
        format!("> {sentence}.\n{}", String::from_iter(tally.risky(code_span).into_iter().map(item)))
    };
    let mut paragraphs = Vec::new();
    match &dangers[..] {
        [] => {}
        [only] => paragraphs.push(with_risks(format!("{subject} {only}"), &planned)),
        [most @ .., last] => {
            paragraphs.push(with_risks(format!("{subject} {} and {last}", most.join(", ")), &planned))
        }
    }
    let drifted = Tally::of(plans, Section::Drift);
    if drifted.may_widen() {
        paragraphs
            .push(with_risks(format!("Access changed outside Terraform: {}", drifted.counts()), &drifted));
    }
    if paragraphs.is_empty() { String::new() } else { format!("\n> [!CAUTION]\n{}", paragraphs.join(">\n")) }
}

/// A name that Markdown takes for text, and that can neither end its span nor start a fence.
fn code_span(text: &str) -> String {
    let text = printable(text);
    let end = (0..=NAME_BYTES.min(text.len())).rev().find(|&end| text.is_char_boundary(end)).unwrap_or(0);
    let text = [&text[..end], if end < text.len() { "..." } else { "" }].concat().replace('`', "'");
    format!("`{text}`")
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
    match (line.tone, line.direction) {
        // GitHub highlights a line between `@@` marks as the head of a hunk.
        (Tone::Title, None) => format!("@@ {content} @@\n"),
        (Tone::Title, Some(direction)) => format!("@@ {} {content} @@\n", light(direction)),
        // A green plus would praise a new grant, and a red minus would warn of one that goes.
        (Tone::Added | Tone::Removed | Tone::Changed, Some(direction)) => {
            let mark = if direction > Direction::Narrower { '!' } else { ' ' };
            format!("{mark} {} {content}\n", line.tone.sign().unwrap_or(sign))
        }
        (Tone::Unchanged, Some(_)) => format!("    {content}\n"),
        _ => format!("{sign}{:indent$}{content}\n", ""),
    }
}

fn light(direction: Direction) -> char {
    match direction {
        Direction::Wider => '🔴',
        Direction::Unknown => '🟡',
        Direction::Narrower => '🟢',
        Direction::Same => '⚪',
    }
}
