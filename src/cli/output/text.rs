//! The report for people.

use std::io::{self, IsTerminal};
use std::path::Path;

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
    if args.diff {
        print_diffs(report, options)?;
    } else if args.check || args.verbose || (options.explains && !args.quiet) {
        options.print(&lines(Level::Change, painter))?;
    } else if !args.quiet && !options.stdout_is_taken {
        let files: String = report
            .changed
            .iter()
            .map(|(path, _)| format!("{verb} {}\n", painter.paint(BOLD, &options.shown(path))))
            .collect();
        options.print(&files)?;
    }
    if !args.quiet {
        options.print(&lines(Level::LeftAlone, painter))?;
    }
    if !args.quiet || options.fails_on_warning {
        terminal.eprint(&lines(Level::Warning, terminal.stderr));
    }
    Ok(())
}

/// `patch` refuses an absolute name, one with `..` and a symbolic link. So files go by their real paths, from the
/// nearest folder that holds them all.
fn print_diffs(
    report: &Report,
    ReportOptions { args, terminal, disk, .. }: &ReportOptions<'_>,
) -> Result<(), Failure> {
    let rewrites = || report.changed.iter().filter_map(|(_, rewrite)| rewrite.as_ref());
    let holds_all = |folder: &&Path| rewrites().all(|rewrite| rewrite.real_path.starts_with(folder));
    let top = disk.working_folder.ancestors().find(holds_all).unwrap_or(&disk.working_folder);
    // A coloured diff is for a pager, not for `patch`.
    let is_for_terminal = terminal.stdout.is_colored || io::stdout().is_terminal();
    for rewrite in rewrites() {
        let name = rewrite.real_path.strip_prefix(top).unwrap_or(&rewrite.real_path);
        terminal.print(diff::unified(name, rewrite, terminal.stdout, is_for_terminal))?;
    }
    if top != disk.working_folder && !args.quiet {
        terminal.hint(&format!("the names in this diff start at {}; run `patch -p0` there", top.display()));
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
