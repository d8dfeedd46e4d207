//! `tfnorm state`: a canonical, masked view of a state.

use std::path::PathBuf;

use clap::Args;

use super::Context;
use crate::cli::input::Input;
use crate::cli::{Failure, Status};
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

pub(super) fn run(args: &StateArgs, cx: &Context<'_>) -> Result<Status, Failure> {
    let input = Input::read(args.file.as_deref(), "state", "terraform show -json")?;
    let config = cx.config_of(&cx.disk.working_folder)?;
    let view = state_view(&input.text, &config.settings.catalog, args.show_sensitive)
        .map_err(|error| input.failure(error))?;
    cx.terminal.print(format!("{:#}\n", view.value))?;
    if view.masked_whole > 0 {
        cx.terminal.eprint(&format!(
            "note: this state may not mark the secrets of {} of its resources, so all their strings are masked; \
             `terraform show -json | tfnorm state` masks only the secrets\n",
            view.masked_whole
        ));
    }
    Ok(Status::Clean)
}
