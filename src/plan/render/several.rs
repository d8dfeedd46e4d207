//! One report for several plans: a total, one set of sections for all, and the quiet ones by name.

use std::io::{self, Write};

use super::block::Block;
use super::fit::within;
use super::layout::{Heading, Layout, Named, shared_notes};
use super::lines::{Line, Tone, counted, packed};
use super::markdown::{MAX_BYTES, against_baseline, caution, with_sections};
use super::summary::{action_counts, counts_by_action, failed_checks, summary, warning};
use super::text::{BOLD, LOUD, write_access, write_sections};
use super::{Options, baseline};
use crate::plan::PlanReport;

/// What the list of quiet plans may take, and that of the unreadable ones.
const LIST_BYTES: usize = 4_000;

pub struct NamedReport {
    pub name: String,
    /// Or why the plan cannot be read.
    pub report: Result<PlanReport, String>,
}

#[derive(Default)]
struct Sorted<'r> {
    all: Vec<&'r PlanReport>,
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

    fn layout(&self, is_verbose: bool) -> Layout<'r> {
        let counts_of = |report: &PlanReport| {
            let counts = counts_by_action(report.entries.iter());
            let counts = if counts.is_empty() { summary(&[report]) } else { counts.join(", ") };
            vec![Block { names_all_plans: true, ..Block::of_note(Heading::Plans, counts, Vec::new()) }]
        };
        let mut layout = Layout::of(&self.shown, is_verbose);
        layout.blocks.extend(shared_notes(&self.shown, counts_of));
        layout.blocks.sort_by_key(|block| block.heading);
        layout
    }

    fn failures(&self) -> Vec<Line> {
        self.shown.iter().flat_map(failures).collect()
    }
}

const QUIET: &str = "Quiet: nothing changes, or only noise";

fn is_quiet(report: &PlanReport) -> bool {
    report.is_only_noise()
        && report.gone() == 0
        && !report.may_widen_access()
        && !report.has_outside_change()
        && !report.has_failed_check()
        && warning(report).is_none()
}

pub fn text_of_several(plans: &[NamedReport], options: Options, out: &mut dyn Write) -> io::Result<()> {
    let bold = options.paint(BOLD);
    let loud = options.paint(LOUD);
    let sorted = Sorted::of(plans, options.is_verbose);
    for line in sorted.against_baseline(|all| baseline::opening(all, options.unpaired_baselines)) {
        writeln!(out, "{bold}{line}{bold:#}")?;
    }
    writeln!(out, "{bold}{} {}{bold:#}", sorted.counts, sorted.total())?;
    write_access(&sorted.shown, options, out)?;
    for line in sorted.unreadable.iter().chain(&sorted.failures()) {
        writeln!(out, "{loud}{}{loud:#}", line.text)?;
    }
    let layout = sorted.layout(options.is_verbose);
    write_sections(&layout, options, out)?;
    if !sorted.quiet.is_empty() {
        let gap = if layout.blocks.is_empty() || layout.folded > 0 { "\n" } else { "" };
        writeln!(out, "{gap}{bold}{QUIET} (-v shows them){bold:#}")?;
        sorted.quiet.iter().try_for_each(|line| writeln!(out, "  {}", line.text))?;
        writeln!(out)?;
    }
    writeln!(out, "{bold}{} {}{bold:#}", sorted.counts, summary(&sorted.all))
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
    opening += &caution("Applying them", &sorted.shown);
    let failures = sorted.failures();
    if !failures.is_empty() {
        let lines = within(&failures, MAX_BYTES / 3).0;
        opening += &format!(
            "\n> [!WARNING]\n> Some plans or checks fail, or are incomplete.\n\n```diff\n{lines}```\n"
        );
    }
    let mut end = String::new();
    if !sorted.quiet.is_empty() {
        end = format!("\n<details><summary>{QUIET}</summary>\n\n{}\n</details>\n", list(&sorted.quiet));
    }
    let body =
        with_sections(opening, sorted.layout(options.is_verbose), options.is_verbose, MAX_BYTES - end.len());
    write!(out, "{body}{end}")
}

/// A plan's warning and its failed checks, under its name.
fn failures((name, report): &Named<'_>) -> Vec<Line> {
    let checks = failed_checks(report);
    let texts = warning(report).into_iter().chain(checks.iter().map(|line| &*line.text));
    texts.map(|text| Line::new(0, Tone::Warning, format!("{name}: {text}"))).collect()
}
