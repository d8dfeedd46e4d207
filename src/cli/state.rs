//! `tfnorm state`: a canonical, masked view of a state.

use std::path::PathBuf;

use clap::Args;

use super::args::GlobalArgs;
use super::config::{Configs, Overrides};
use super::disk::Disk;
use super::input::Input;
use super::terminal::Terminal;
use super::{Failure, Status};
use crate::state::state_view;

#[derive(Args)]
#[command(after_help = "Example: diff <(tfnorm state old.tfstate) <(terraform show -json | tfnorm state)")]
pub struct StateArgs {
    /// The output of `terraform show -json`, or a version 4 state file; standard input by default
    #[arg(value_name = "FILE")]
    file: Option<PathBuf>,
    /// Print sensitive values in the clear
    #[arg(long)]
    show_sensitive: bool,
}

pub fn run(args: &StateArgs, global: &GlobalArgs, terminal: &Terminal) -> Result<Status, Failure> {
    let input = Input::read(args.file.as_deref(), "state", "terraform show -json")?;
    let folder = Disk::new()?.working_folder;
    let config = Configs::new(global, &folder, Overrides::default())?
        .of_folder(&folder)
        .map_err(|error| Failure::in_file(&error, &folder))?;
    let view = state_view(&input.text, &config.settings.catalog, args.show_sensitive)
        .map_err(|error| input.failure(error))?;
    terminal.print(format!("{view:#}\n")).map(|()| Status::Clean)
}
