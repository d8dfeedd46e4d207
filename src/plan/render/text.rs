//! The report for a terminal.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use super::lines::{Tone, entry_lines, groups, summary, warning};
use crate::plan::report::{PlanReport, Verdict};

const BOLD: Style = Style::new().bold();

fn style(tone: Tone) -> Style {
    match tone {
        Tone::Title(Verdict::Real) => BOLD,
        Tone::Title(_) => AnsiColor::Cyan.on_default().bold(),
        Tone::Plain => Style::new(),
        Tone::Aside => Style::new().dimmed(),
        Tone::Warning => AnsiColor::Red.on_default().bold(),
        Tone::Added => AnsiColor::Green.on_default(),
        Tone::Removed => AnsiColor::Red.on_default(),
        Tone::Changed => AnsiColor::Yellow.on_default(),
    }
}

pub fn text(report: &PlanReport, is_colored: bool, out: &mut dyn Write) -> io::Result<()> {
    let paint = |style| if is_colored { style } else { Style::new() };
    let (heading, bold) = (paint(BOLD.underline()), paint(BOLD));
    for group in groups(report) {
        writeln!(out, "{heading}{}{heading:#}", group.heading)?;
        for line in group.entries.into_iter().flat_map(entry_lines) {
            let (style, indent) = (paint(style(line.tone)), 2 * (line.depth + 1));
            let sign = line.tone.sign().map(|sign| format!("{sign} ")).unwrap_or_default();
            writeln!(out, "{:indent$}{style}{sign}{}{style:#}", "", line.text)?;
        }
        writeln!(out)?;
    }
    if let Some(warning) = warning(report) {
        let style = paint(style(Tone::Warning));
        writeln!(out, "{style}{warning}{style:#}")?;
    }
    writeln!(out, "{bold}{}{bold:#}", summary(report))
}
