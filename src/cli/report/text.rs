//! The report for people.

use std::io::{self, IsTerminal};

use super::summary::Summary;
use super::{Diagnostic, Report, Voice};
use crate::cli::args::OutputArgs;
use crate::cli::terminal::{BOLD, CYAN, Painter, RED, Terminal, YELLOW};
use crate::cli::{Failure, diff};
use crate::format::Level;
use crate::text::printable;

impl Report {
    pub(super) fn print_errors(&self, terminal: &Terminal) {
        for error in &self.errors {
            terminal.error(&error.to_string());
        }
    }

    pub(super) fn print_text(
        &self,
        args: &OutputArgs,
        voice: &Voice<'_>,
        summary: &Summary,
        terminal: &Terminal,
    ) -> Result<(), Failure> {
        // With a diff or a file's text on standard output, all else goes to standard error.
        let uses_stdout = !args.diff && !voice.stdout_is_taken;
        let painter = if uses_stdout { terminal.stdout } else { terminal.stderr };
        let emit = |text: &str| {
            if uses_stdout { terminal.print(text) } else { Ok(()).inspect(|()| terminal.eprint(text)) }
        };
        let lines = |level: Level, painter: Painter| -> String {
            self.diagnostics
                .iter()
                .filter(|found| found.level == level)
                .map(|found| line(found, painter))
                .collect()
        };
        if args.diff {
            for (path, rewrite) in
                self.changed.iter().filter_map(|(path, texts)| Some((path, texts.as_ref()?)))
            {
                terminal.print(diff::unified(path, rewrite, terminal.stdout, io::stdout().is_terminal()))?;
            }
        } else if args.check || args.verbose || (voice.explains && !args.quiet) {
            emit(&lines(Level::Change, painter))?;
        } else if !args.quiet && !voice.stdout_is_taken {
            emit(
                &self
                    .changed
                    .iter()
                    .map(|(path, _)| format!("{} {}\n", voice.verb, painter.paint(BOLD, path)))
                    .collect::<String>(),
            )?;
        }
        if !args.quiet {
            emit(&lines(Level::LeftAlone, painter))?;
            terminal.eprint(&lines(Level::Warning, terminal.stderr));
        }
        self.print_errors(terminal);
        if args.quiet { Ok(()) } else { emit(&summary.sentence(args, voice)) }
    }
}

fn line(found: &Diagnostic, painter: Painter) -> String {
    let (prefix, style) = match found.level {
        Level::Change => (String::new(), RED),
        Level::Warning => (painter.paint(YELLOW.bold(), "warning: "), YELLOW),
        Level::LeftAlone => (painter.paint(CYAN, "note: "), CYAN),
    };
    let (path, rule) = (painter.paint(BOLD, &found.path), painter.paint(style, found.rule));
    format!("{prefix}{path}:{}:{}: {rule}: {}\n", found.line, found.column, printable(&found.message))
}
