//! The report for a terminal.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::access::Tally;
use super::layout::{Heading, Layout, Named};
use super::lines::{Line, Tone};
use super::summary::{action_counts, failed_checks, folded, summary, warning};
use super::{Options, baseline};
use crate::access::Direction;
use crate::plan::PlanReport;
use crate::plan::report::Section;
use crate::text::printable;

pub const BOLD: Style = Style::new().bold();
pub const LOUD: Style = AnsiColor::Red.on_default().bold();

fn style(tone: Tone, heading: Heading) -> Style {
    match (tone, heading) {
        (Tone::Title, Heading::Destructive) | (Tone::Warning, _) => LOUD,
        (Tone::Title, Heading::Access | Heading::DriftOfAccess) => AnsiColor::Magenta.on_default().bold(),
        (Tone::Title, Heading::Other | Heading::Drift | Heading::Noise) => BOLD,
        (Tone::Title, _) => AnsiColor::Cyan.on_default().bold(),
        (Tone::Plain | Tone::Unchanged, _) => Style::new(),
        (Tone::Aside, _) => Style::new().dimmed(),
        (Tone::Added, _) => AnsiColor::Green.on_default(),
        (Tone::Removed, _) => AnsiColor::Red.on_default(),
        (Tone::Changed, _) => AnsiColor::Yellow.on_default(),
    }
}

fn style_of_direction(direction: Direction) -> Style {
    match direction {
        Direction::Wider => AnsiColor::Red.on_default(),
        Direction::Unknown => AnsiColor::Yellow.on_default(),
        Direction::Narrower => AnsiColor::Green.on_default(),
        Direction::Same => Style::new(),
    }
}

fn style_of_line(line: &Line, heading: Heading) -> Style {
    match (line.direction, line.tone) {
        (Some(direction), Tone::Title) => style_of_direction(direction).bold(),
        (Some(direction), Tone::Added | Tone::Removed | Tone::Changed) => style_of_direction(direction),
        _ => style(line.tone, heading),
    }
}

impl Options {
    pub(super) fn paint(self, style: Style) -> Style {
        if self.is_colored { style } else { Style::new() }
    }
}

pub fn text(report: &PlanReport, options: Options, out: &mut dyn Write) -> io::Result<()> {
    let bold = options.paint(BOLD);
    let loud = options.paint(LOUD);
    let plans = [("", report)];
    let layout = Layout::of(&plans, options.is_verbose);
    for line in baseline::opening(&[report], 0) {
        writeln!(out, "{bold}{line}{bold:#}")?;
    }
    if !layout.blocks.is_empty() {
        writeln!(out, "{bold}{}{bold:#}", action_counts(&[report]))?;
    }
    write_access(&plans, options, out)?;
    for alert in warning(report).into_iter().chain(failed_checks(report).iter().map(|line| &*line.text)) {
        writeln!(out, "{loud}{alert}{loud:#}")?;
    }
    write_sections(&layout, options, out)?;
    writeln!(out, "{bold}{}{bold:#}", summary(&[report]))
}

/// Counts the directions where one may be wider, and names the resources with a risk.
pub fn write_access(plans: &[Named<'_>], options: Options, out: &mut dyn Write) -> io::Result<()> {
    for (section, title) in [(Section::Change, "Access"), (Section::Drift, "Access outside Terraform")] {
        let tally = Tally::of(plans, section);
        if tally.may_widen() {
            let widest =
                if tally.count(Direction::Wider) > 0 { Direction::Wider } else { Direction::Unknown };
            let style = options.paint(style_of_direction(widest).bold());
            writeln!(out, "{style}{title}: {}.{style:#}", tally.counts())?;
            for (risk, names) in tally.risky(|name| printable(name).into_owned()) {
                writeln!(out, "  {style}{}:{style:#} {names}", risk.name())?;
            }
        }
    }
    Ok(())
}

pub fn write_sections(layout: &Layout<'_>, options: Options, out: &mut dyn Write) -> io::Result<()> {
    for (at, blocks) in layout.sections().enumerate() {
        let heading = blocks[0].heading;
        let underlined = options.paint(style(Tone::Title, heading).underline());
        writeln!(out, "\n{underlined}{}{underlined:#}", heading.text(at == 0))?;
        for block in blocks {
            for line in block.head(block.named(options.is_verbose)).iter().chain(&block.lines) {
                let style = options.paint(style_of_line(line, heading));
                let indent = "  ".repeat(usize::from(line.depth + 1));
                match line.tone.sign() {
                    Some(sign) => writeln!(out, "{indent}{style}{sign} {}{style:#}", line.text),
                    None => writeln!(out, "{indent}{style}{}{style:#}", line.text),
                }?;
            }
        }
    }
    if !layout.blocks.is_empty() {
        writeln!(out)?;
    }
    if let Some(folded) = folded(layout.folded, "-v") {
        let dim = options.paint(style(Tone::Aside, Heading::Other));
        writeln!(out, "{dim}{folded}{dim:#}")?;
    }
    Ok(())
}
