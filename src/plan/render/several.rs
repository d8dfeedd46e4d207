//! One report for several plans: a total, each plan under its name, and the quiet ones folded.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::fit::within;
use super::lines::{Line, Tone, counted, packed};
use super::markdown::{MAX_BYTES, diff_line, markdown_body};
use super::summary::{action_counts, counts_by_action, summary, warning};
use super::{Options, text};
use crate::plan::report::{PlanReport, Section};
use crate::text::printable;
use crate::tfjson::Action;

/// What a plan's counts, warnings and headings take in Markdown, with room for a few lines.
const LEAST_BYTES: usize = 2_000;
/// What the list of quiet plans may take, and that of the unreadable ones.
const LIST_BYTES: usize = 4_000;
/// Kept free for the note on what was cut, and its fences.
const NOTE_BYTES: usize = 500;

pub struct NamedReport {
    pub name: String,
    /// Or why the plan cannot be read.
    pub report: Result<PlanReport, String>,
}

type Named<'r> = (&'r str, &'r PlanReport);

#[derive(Default)]
struct Sorted<'r> {
    all: Vec<&'r PlanReport>,
    /// Those that errored, delete or replace come first.
    shown: Vec<Named<'r>>,
    quiet: Vec<Line>,
    unreadable: Vec<Line>,
    /// Such as `5 plans: 2 to review, 3 quiet.`
    counts: String,
}

impl<'r> Sorted<'r> {
    fn of(plans: &'r [NamedReport], is_verbose: bool) -> Self {
        let (mut sorted, mut quiet) = (Self::default(), Vec::new());
        for NamedReport { name, report } in plans {
            sorted.all.extend(report);
            match report {
                Ok(report) if is_quiet(report) && !is_verbose => quiet.push(name),
                Ok(report) => sorted.shown.push((name, report)),
                Err(message) => {
                    sorted.unreadable.push(Line::new(0, Tone::Warning, format!("Not read: {message}")))
                }
            }
        }
        let gravity =
            |it: &PlanReport| (it.errored, it.plans_to(Action::Delete), it.plans_to(Action::Replace));
        sorted.shown.sort_by_cached_key(|(_, report)| std::cmp::Reverse(gravity(report)));
        sorted.quiet = packed(quiet).into_iter().map(|row| Line::new(0, Tone::Plain, row)).collect();
        let quiet = sorted.all.iter().filter(|report| is_quiet(report)).count();
        let kinds = [
            (sorted.all.len() - quiet, "to review"),
            (quiet, "quiet"),
            (sorted.unreadable.len(), "not read"),
        ];
        let kinds =
            kinds.iter().filter(|(count, _)| *count > 0).map(|(count, kind)| format!("{count} {kind}"));
        sorted.counts =
            format!("{}: {}.", counted(plans.len(), "plan", "plans"), Vec::from_iter(kinds).join(", "));
        sorted
    }

    fn total(&self) -> String {
        action_counts(&self.all).replacen("Plan", "Total", 1)
    }
}

const QUIET: &str = "Quiet: nothing changes, or only noise";

fn is_quiet(report: &PlanReport) -> bool {
    report.is_only_noise()
        && !report.has_outside_change()
        && !report.has_failed_check()
        && warning(report).is_none()
}

pub fn text_of_several(plans: &[NamedReport], options: Options, out: &mut dyn Write) -> io::Result<()> {
    let paint = |style| if options.is_colored { style } else { Style::new() };
    let (bold, loud) = (paint(Style::new().bold()), paint(AnsiColor::Red.on_default().bold()));
    let (banner, sorted) = (paint(Style::new().bold().invert()), Sorted::of(plans, options.is_verbose));
    writeln!(out, "{bold}{} {}{bold:#}", sorted.counts, sorted.total())?;
    for line in &sorted.unreadable {
        writeln!(out, "{loud}{}{loud:#}", line.text)?;
    }
    for (name, report) in &sorted.shown {
        writeln!(out, "\n{banner}=== {} ==={banner:#}", printable(name))?;
        text(report, options, out)?;
    }
    if !sorted.quiet.is_empty() {
        writeln!(out, "\n{banner}=== {QUIET} (-v shows them) ==={banner:#}")?;
        sorted.quiet.iter().try_for_each(|line| writeln!(out, "  {}", line.text))?;
    }
    writeln!(out, "\n{bold}{} {}{bold:#}", sorted.counts, summary(&sorted.all))
}

pub fn markdown_of_several(plans: &[NamedReport], options: Options, out: &mut dyn Write) -> io::Result<()> {
    let sorted = Sorted::of(plans, options.is_verbose);
    let list = |lines: &[Line]| format!("```diff\n{}```\n", within(lines, LIST_BYTES).0);
    let mut opening =
        format!("### tfnorm plan\n\n**{}**\n\n{} {}\n", sorted.total(), sorted.counts, summary(&sorted.all));
    if !sorted.unreadable.is_empty() {
        opening += &format!("\n> [!WARNING]\n> This report is incomplete.\n\n{}", list(&sorted.unreadable));
    }
    let mut end = String::new();
    if !sorted.quiet.is_empty() {
        end =
            format!("\n---\n\n<details><summary>{QUIET}</summary>\n\n{}\n</details>\n", list(&sorted.quiet));
    }
    let room = MAX_BYTES - opening.len() - end.len() - NOTE_BYTES;
    write!(out, "{opening}{}{end}", fitted(&sorted.shown, options.is_verbose, room))
}

/// Every plan starts as its outline. Then, the gravest first, each gets a report for as long as there is room.
fn fitted(plans: &[Named<'_>], is_verbose: bool, room: usize) -> String {
    let outlines: Vec<_> = plans.iter().map(outline).collect();
    let size = |lines: &Vec<Line>| lines.iter().map(|line| diff_line(line).len()).sum::<usize>();
    let mut free = room.saturating_sub(outlines.iter().map(size).sum());
    let section = |(name, report): Named<'_>, budget: usize| {
        let heading = format!("\n---\n\n### {}\n\n", code_span(name));
        let body = markdown_body(report, is_verbose, budget.saturating_sub(heading.len()));
        heading + &body
    };
    // Each whole section, and the bytes that it is granted.
    let mut sections: Vec<(String, usize)> = Vec::new();
    for (plan, outline) in plans.iter().zip(&outlines) {
        let whole = section(*plan, room);
        let least = if plans.len() == 1 { free + size(outline) } else { LEAST_BYTES + 2 * size(outline) };
        let granted = whole.len().min(least);
        let Some(left) = (free + size(outline)).checked_sub(granted) else { break };
        free = left;
        sections.push((whole, granted));
    }
    let mut wanting: Vec<_> = sections.iter_mut().collect();
    wanting.sort_by_key(|(whole, granted)| whole.len() - granted);
    let count = wanting.len();
    for (at, (whole, granted)) in wanting.into_iter().enumerate() {
        let more = (whole.len() - *granted).min(free / (count - at));
        (*granted, free) = (*granted + more, free - more);
    }
    let mut text = String::new();
    for (plan, (whole, granted)) in plans.iter().zip(sections) {
        text += &if whole.len() <= granted { whole } else { section(*plan, granted) };
    }
    if count < plans.len() {
        let lines = within(&outlines[count..].concat(), room.saturating_sub(text.len())).0;
        let counts = counts_by_action(plans[count..].iter().flat_map(|(_, report)| &report.entries));
        let counts = if counts.is_empty() { String::new() } else { format!(" ({})", counts.join(", ")) };
        text += &format!(
            "\n---\n\n```diff\n{lines}```\n\n**Cut to fit a comment:** the reports of {}{counts}. \
             Run `tfnorm plan` for the full report.\n",
            counted(plans.len() - count, "plan", "plans")
        );
    }
    text
}

/// A plan's counts and warnings, and what it deletes and replaces.
fn outline((name, report): &Named<'_>) -> Vec<Line> {
    let counts = counts_by_action(report.entries.iter());
    let counts = if counts.is_empty() { summary(&[report]) } else { counts.join(", ") };
    let mut lines = vec![Line::new(0, Tone::Title, format!("{name}: {counts}"))];
    lines.extend(warning(report).map(|warning| Line::new(1, Tone::Warning, warning.to_owned())));
    if report.has_failed_check() {
        lines.push(Line::new(1, Tone::Warning, "A check or condition fails.".to_owned()));
    }
    for action in [Action::Delete, Action::Replace] {
        let entries = report.entries.iter().filter(|it| it.section == Section::Change && it.action == action);
        let rows = packed(entries.map(|entry| &entry.address));
        lines.extend(
            rows.into_iter().map(|row| Line::new(1, Tone::Removed, format!("{} {row}", action.name()))),
        );
    }
    lines
}

/// Text that Markdown shows as it is: between more backticks than it holds.
fn code_span(text: &str) -> String {
    let fence = "`".repeat(text.matches('`').count() + 1);
    format!("{fence} {} {fence}", printable(text))
}
