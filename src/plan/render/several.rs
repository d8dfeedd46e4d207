//! One report for several plans: a total, each plan under its name, and the quiet ones folded.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::fit::within;
use super::layout::{Block, Heading, Layout};
use super::lines::{Line, Tone, counted, packed};
use super::markdown::{MAX_BYTES, against_baseline, dangers, markdown_body, with_sections};
use super::summary::{action_counts, counts_by_action, failed_checks, summary, warning};
use super::{Options, baseline, text};
use crate::plan::PlanReport;
use crate::text::printable;
use crate::tfjson::Action;

/// What the list of quiet plans may take, and that of the unreadable ones.
const LIST_BYTES: usize = 4_000;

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

    /// What this change does cannot be told while a plan is unread.
    fn against_baseline<T: Default>(&self, tell: impl Fn(&[&PlanReport]) -> T) -> T {
        if self.unreadable.is_empty() { tell(&self.all) } else { T::default() }
    }

    fn total(&self) -> String {
        action_counts(&self.all).replacen("Plan", "Total", 1)
    }
}

const QUIET: &str = "Quiet: nothing changes, or only noise";

fn is_quiet(report: &PlanReport) -> bool {
    report.is_only_noise()
        && report.gone() == 0
        && !report.has_outside_change()
        && !report.has_failed_check()
        && warning(report).is_none()
}

pub fn text_of_several(plans: &[NamedReport], options: Options, out: &mut dyn Write) -> io::Result<()> {
    let paint = |style| if options.is_colored { style } else { Style::new() };
    let (bold, loud) = (paint(Style::new().bold()), paint(AnsiColor::Red.on_default().bold()));
    let (banner, sorted) = (paint(Style::new().bold().invert()), Sorted::of(plans, options.is_verbose));
    for line in sorted.against_baseline(|all| baseline::opening(all, options.unpaired_baselines)) {
        writeln!(out, "{bold}{line}{bold:#}")?;
    }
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
    let compared = sorted.against_baseline(|all| against_baseline(all, options.unpaired_baselines));
    let mut opening = format!(
        "### tfnorm plan\n\n{compared}**{}**\n\n{} {}\n",
        sorted.total(),
        sorted.counts,
        summary(&sorted.all)
    );
    if !sorted.unreadable.is_empty() {
        opening += &format!("\n> [!WARNING]\n> This report is incomplete.\n\n{}", list(&sorted.unreadable));
    }
    let mut end = String::new();
    if !sorted.quiet.is_empty() {
        end =
            format!("\n---\n\n<details><summary>{QUIET}</summary>\n\n{}\n</details>\n", list(&sorted.quiet));
    }
    let room = MAX_BYTES - opening.len() - end.len();
    let body = one_by_one(&sorted.shown, options.is_verbose, room)
        .unwrap_or_else(|| by_risk(&sorted.shown, options.is_verbose, room));
    write!(out, "{opening}{body}{end}")
}

/// Each plan's own report under its name, unless one of several would have to be cut.
fn one_by_one(plans: &[Named<'_>], is_verbose: bool, room: usize) -> Option<String> {
    let mut text = String::new();
    for (name, report) in plans {
        text += &format!("\n---\n\n### {}\n\n", code_span(name));
        let budget = if plans.len() == 1 { room.saturating_sub(text.len()) } else { usize::MAX };
        text += &markdown_body(report, is_verbose, budget);
        if text.len() > room {
            return None;
        }
    }
    Some(text)
}

/// One set of sections for all plans, so that the routine of one never takes the place of another's delete.
fn by_risk(plans: &[Named<'_>], is_verbose: bool, room: usize) -> String {
    let mut all = Layout { blocks: Vec::new(), folded: 0 };
    for (name, report) in plans {
        let Layout { mut blocks, folded } = Layout::of(report, is_verbose);
        let counts = counts_by_action(report.entries.iter());
        let counts = if counts.is_empty() { summary(&[report]) } else { counts.join(", ") };
        blocks.push(Block::of_note(Heading::Plans, counts, Vec::new()));
        all.blocks.extend(blocks.into_iter().map(|block| Block { plan: Some(name), ..block }));
        all.folded += folded;
    }
    all.blocks.sort_by_key(|block| block.heading);
    let mut text = String::from("\n---\n");
    let reports: Vec<_> = plans.iter().map(|(_, report)| *report).collect();
    if let Some(dangers) = dangers(&reports) {
        text += &format!("\n> [!CAUTION]\n> Applying them {dangers}.\n");
    }
    let failures: Vec<_> = plans.iter().flat_map(failures).collect();
    if !failures.is_empty() {
        let lines = within(&failures, room / 2).0;
        text += &format!(
            "\n> [!WARNING]\n> Some plans or checks fail, or are incomplete.\n\n```diff\n{lines}```\n"
        );
    }
    with_sections(text, all, is_verbose, room)
}

/// A plan's warning and its failed checks, under its name.
fn failures((name, report): &Named<'_>) -> Vec<Line> {
    let checks = failed_checks(report);
    let texts = warning(report).into_iter().chain(checks.iter().map(|line| &*line.text));
    texts.map(|text| Line::new(0, Tone::Warning, format!("{name}: {text}"))).collect()
}

/// Text that Markdown shows as it is: between more backticks than it holds.
fn code_span(text: &str) -> String {
    let fence = "`".repeat(text.matches('`').count() + 1);
    format!("{fence} {} {fence}", printable(text))
}
