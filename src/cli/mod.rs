//! The command line: all file and terminal access.

mod align;
mod annotations;
mod args;
mod config;
mod config_file;
mod diff;
mod disk;
mod fix_command;
mod format;
mod hints;
mod ignores;
mod input;
mod learn;
mod manual;
mod plan;
mod progress;
mod report;
mod rules;
mod selection;
mod state;
mod terminal;
mod walk;
mod write;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{ColorChoice, CommandFactory, FromArgMatches};

use args::{Cli, Command};
use fix_command::FixCommand;
use terminal::Terminal;

/// How a command ended; also its exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Clean = 0,
    WouldChange = 1,
    Failed = 2,
}

/// An error that ends a command, in the words that the user is shown.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
struct Failure(String);

/// Runs `tfnorm` with these arguments, the program's name first, and returns its exit code.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let arguments: Vec<_> = arguments.into_iter().collect();
    if let Some(Failure(hint)) = hints::terraform_spelling(&arguments) {
        Terminal::new(ColorChoice::Auto).error(&hint);
        return ExitCode::from(Status::Failed as u8);
    }
    let parsed = Cli::command()
        .try_get_matches_from(&arguments)
        .and_then(|matches| Ok((Cli::from_arg_matches(&matches)?, hints::misplaced_option(&matches))));
    let (cli, misplaced) = match parsed {
        Ok(parsed) => parsed,
        Err(error) => {
            // There is nowhere left to report a failure to print.
            let _ = error.print();
            return ExitCode::from(if error.use_stderr() { Status::Failed } else { Status::Clean } as u8);
        }
    };
    let terminal = Terminal::new(cli.global.color);
    let status =
        misplaced.map_or_else(|| dispatch(&cli, &arguments, &terminal), Err).unwrap_or_else(|failure| {
            terminal.error(&failure.0);
            Status::Failed
        });
    ExitCode::from(status as u8)
}

fn dispatch(cli: &Cli, arguments: &[OsString], terminal: &Terminal) -> Result<Status, Failure> {
    match &cli.command {
        None => format::run(&cli.format, &cli.global, FixCommand::of(arguments), terminal),
        Some(Command::Plan(args)) => plan::run(args, &cli.global, terminal),
        Some(Command::State(args)) => state::run(args, &cli.global, terminal),
        Some(Command::Align(args)) => align::run(args, &cli.global, FixCommand::of(arguments), terminal),
        Some(Command::Rules(args)) => rules::run(args, terminal),
        Some(Command::Learn(args)) => learn::run(args, &cli.global, terminal),
        Some(Command::Completions { shell }) => {
            terminal.print(manual::completions(*shell)).map(|()| Status::Clean)
        }
        Some(Command::Man) => {
            let page = manual::page().map_err(|error| Failure(error.to_string()))?;
            terminal.print(page).map(|()| Status::Clean)
        }
    }
}

/// The folder that `--source` names, without symbolic links.
fn source_folder(source: &Path) -> Result<PathBuf, Failure> {
    std::fs::canonicalize(source)
        .and_then(|root| if root.is_dir() { Ok(root) } else { Err(std::io::ErrorKind::NotADirectory.into()) })
        .map_err(|error| Failure(format!("--source {}: {error}", source.display())))
}
