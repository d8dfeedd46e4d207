//! The command line: `args` are parsed, one of the `commands` runs, and `output` prints what it found.

mod args;
mod commands;
mod fix_command;
mod hints;
mod input;
mod output;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{ColorChoice, CommandFactory, FromArgMatches};

use args::Cli;
use output::Terminal;

/// How a command ended; also its exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Clean = 0,
    WouldChange = 1,
    Failed = 2,
}

/// An error that ends a command, in the words that the user is shown.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Failure(String);

/// Runs `tfnorm` with these arguments, the program's name first, and returns its exit code.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let arguments: Vec<_> = arguments.into_iter().map(dashed_file_as_path).collect();
    let mut terminal = Terminal::new(ColorChoice::Auto);
    let status = parse_and_run(&arguments, &mut terminal).unwrap_or_else(|Failure(message)| {
        terminal.error(&message);
        Status::Failed
    });
    ExitCode::from(status as u8)
}

/// pre-commit puts file names straight after the options, so a file called `-x.tf` would be taken for one.
fn dashed_file_as_path(argument: OsString) -> OsString {
    let path = Path::new(&argument);
    if argument.as_encoded_bytes().starts_with(b"-") && path.extension().is_some() && path.is_file() {
        return Path::new(".").join(path).into();
    }
    argument
}

fn parse_and_run(arguments: &[OsString], terminal: &mut Terminal) -> Result<Status, Failure> {
    hints::terraform_spelling(arguments).map_or(Ok(()), Err)?;
    let parsed = Cli::command().try_get_matches_from(arguments);
    match parsed.and_then(|matches| Ok((Cli::from_arg_matches(&matches)?, matches))) {
        Ok((cli, matches)) => {
            *terminal = Terminal::new(cli.global.color);
            hints::misplaced_option(&matches).map_or_else(|| commands::run(&cli, arguments, terminal), Err)
        }
        Err(error) => {
            // In `tfnorm plna --source .`, the parser blames the option, which the formatter does not have.
            if error.use_stderr()
                && let Some(slip) = arguments.get(1).and_then(|it| hints::guessed_subcommand(Path::new(it)))
            {
                return Err(slip);
            }
            // There is nowhere left to report a failure to print.
            let _ = error.print();
            Ok(if error.use_stderr() { Status::Failed } else { Status::Clean })
        }
    }
}
