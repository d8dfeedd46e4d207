//! The command line: all file and terminal access.

use std::ffi::OsString;
use std::process::ExitCode;

/// Runs `tfnorm` with these arguments, the program's name first.
pub fn run(_arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    ExitCode::from(2)
}
