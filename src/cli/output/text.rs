//! The report for people.

use std::io::{self, IsTerminal};

use super::terminal::{BOLD, CYAN, Painter, RED, YELLOW};
use super::{Report, ReportOptions, diff};
use crate::cli::Failure;
use crate::diagnostic::{Level, Located};
use crate::text::printable;

pub fn print(report: &Report, options: &ReportOptions<'_>) -> Result<(), Failure> {
    let ReportOptions { args, terminal, verb, .. } = options;
    let painter = if options.uses_stdout() { terminal.stdout } else { terminal.stderr };
    let lines = |level: Level, painter: Painter| -> String {
        let found = report.diagnostics.iter().filter(|found| found.diagnostic.level == level);
        found.map(|found| line(&options.shown(&found.path), found, painter)).collect()
    };
    let changed = report.changed.iter().map(|(path, rewrite)| (options.shown(path), rewrite.as_ref()));
    if args.diff {
        for (path, rewrite) in changed.filter_map(|(path, rewrite)| Some((path, rewrite?))) {
            terminal.print(diff::unified(&path, rewrite, terminal.stdout, io::stdout().is_terminal()))?;
        }
    } else if args.check || args.verbose || (options.explains && !args.quiet) {
        options.print(&lines(Level::Change, painter))?;
    } else if !args.quiet && !options.stdout_is_taken {
        let files: String =
            changed.map(|(path, _)| format!("{verb} {}\n", painter.paint(BOLD, &path))).collect();
        options.print(&files)?;
    }
    if !args.quiet {
        options.print(&lines(Level::LeftAlone, painter))?;
        terminal.eprint(&lines(Level::Warning, terminal.stderr));
    }
    Ok(())
}

fn line(path: &str, Located { line, column, diagnostic, .. }: &Located, painter: Painter) -> String {
    let (prefix, style) = match diagnostic.level {
        Level::Change => (String::new(), RED),
        Level::Warning => (painter.paint(YELLOW.bold(), "warning: "), YELLOW),
        Level::LeftAlone => (painter.paint(CYAN, "note: "), CYAN),
    };
    let (path, rule) = (painter.paint(BOLD, path), painter.paint(style, diagnostic.rule));
    format!("{prefix}{path}:{line}:{column}: {rule}: {}\n", printable(&diagnostic.message))
}
