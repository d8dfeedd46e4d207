//! The report for a terminal.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::layout::{Heading, Layout};
use super::lines::Tone;
use super::summary::{action_counts, failed_checks, folded, summary, warning};
use super::{Options, baseline};
use crate::plan::PlanReport;

const BOLD: Style = Style::new().bold();

fn style(tone: Tone, heading: Heading) -> Style {
    match (tone, heading) {
        (Tone::Title, Heading::Destructive) | (Tone::Warning, _) => AnsiColor::Red.on_default().bold(),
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

pub fn text(report: &PlanReport, options: Options, out: &mut dyn Write) -> io::Result<()> {
    let paint = |style| if options.is_colored { style } else { Style::new() };
    let (bold, loud) = (paint(BOLD), paint(style(Tone::Warning, Heading::Other)));
    let layout = Layout::of(report, options.is_verbose);
    for line in baseline::opening(&[report], 0) {
        writeln!(out, "{bold}{line}{bold:#}")?;
    }
    if !layout.blocks.is_empty() {
        writeln!(out, "{bold}{}{bold:#}", action_counts(&[report]))?;
    }
    for alert in warning(report).into_iter().chain(failed_checks(report).iter().map(|line| &*line.text)) {
        writeln!(out, "{loud}{alert}{loud:#}")?;
    }
    for (at, blocks) in layout.sections().enumerate() {
        let heading = blocks[0].heading;
        let underlined = paint(style(Tone::Title, heading).underline());
        writeln!(out, "\n{underlined}{}{underlined:#}", heading.text(at == 0))?;
        for block in blocks {
            for line in block.head(block.named(options.is_verbose)).iter().chain(&block.lines) {
                let (style, indent) = (paint(style(line.tone, heading)), 2 * usize::from(line.depth + 1));
                match line.tone.sign() {
                    Some(sign) => writeln!(out, "{:indent$}{style}{sign} {}{style:#}", "", line.text),
                    None => writeln!(out, "{:indent$}{style}{}{style:#}", "", line.text),
                }?;
            }
        }
    }
    if !layout.blocks.is_empty() {
        writeln!(out)?;
    }
    if let Some(folded) = folded(layout.folded, "-v") {
        let dim = paint(style(Tone::Aside, Heading::Other));
        writeln!(out, "{dim}{folded}{dim:#}")?;
    }
    writeln!(out, "{bold}{}{bold:#}", summary(&[report]))
}
