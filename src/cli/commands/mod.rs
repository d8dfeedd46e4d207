//! One file for each command: its arguments, and the calls that carry it out.

pub mod align;
mod format;
pub mod learn;
mod manual;
pub mod plan;
pub mod rules;
pub mod state;
mod unused_rows;

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::args::{Cli, Command, GlobalArgs};
use super::output::{Terminal, describe};
use super::{Failure, Status};
use crate::project::{Config, ConfigSource, Configs, Disk, Overrides, real_path};
use crate::workspace::{FileError, normalize_path};

/// What every command that reads files is given.
struct Context<'a> {
    /// The whole command line, the program's name first.
    arguments: &'a [OsString],
    global: &'a GlobalArgs,
    terminal: &'a Terminal,
    disk: Disk,
}

pub fn run(cli: &Cli, arguments: &[OsString], terminal: &Terminal) -> Result<Status, Failure> {
    let context = || match Disk::new() {
        Ok(disk) => Ok(Context { arguments, global: &cli.global, terminal, disk }),
        Err(error) => Err(Failure(format!("cannot use the working directory: {error}"))),
    };
    let print = |text| terminal.print(text).map(|()| Status::Clean);
    match &cli.command {
        None => format::run(&cli.format, context()?),
        Some(Command::Plan(args)) => plan::run(args, &context()?),
        Some(Command::State(args)) => state::run(args, &context()?),
        Some(Command::Align(args)) => align::run(args, context()?),
        Some(Command::Learn(args)) => learn::run(args, &context()?),
        Some(Command::Rules(args)) => rules::run(args, terminal),
        Some(Command::Completions { shell }) => print(manual::completions(*shell)),
        Some(Command::Man) => print(manual::page().map_err(|error| Failure(error.to_string()))?),
    }
}

impl Context<'_> {
    fn configs(&self, overrides: Overrides) -> Result<Configs, Failure> {
        let source = match &self.global.config {
            Some(path) => ConfigSource::File(normalize_path(&self.disk.working_folder.join(path))),
            None if self.global.isolated => ConfigSource::Defaults,
            None => ConfigSource::Nearest,
        };
        Configs::new(source, overrides).map_err(|error| self.failure(&error))
    }

    fn config_of(&self, folder: &Path) -> Result<Arc<Config>, Failure> {
        self.configs(Overrides::default())?.of_folder(folder).map_err(|error| self.failure(&error))
    }

    fn failure(&self, error: &FileError) -> Failure {
        Failure(describe(error, &self.disk.working_folder))
    }
}

/// The folder that `--source` names, without symbolic links.
fn source_folder(source: &Path) -> Result<PathBuf, Failure> {
    real_path(source)
        .and_then(|root| if root.is_dir() { Ok(root) } else { Err(io::ErrorKind::NotADirectory.into()) })
        .map_err(|error| Failure(format!("--source {}: {error}", source.display())))
}
