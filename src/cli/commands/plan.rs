//! `tfnorm plan`: what a plan really changes.

use std::io::{BufWriter, Write};
use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::Context;
use crate::cli::input::Input;
use crate::cli::{Failure, Status};
use crate::plan::{Source, normalized, render, review};
use crate::tfjson::Plan;

#[derive(Args)]
#[command(after_help = "Example: terraform show -json plan.bin | tfnorm plan\n\n\
    Exit codes: 0 whatever the verdicts, 1 if --check finds more than noise, 2 error.")]
pub struct PlanArgs {
    /// The output of `terraform show -json PLAN` or `tofu show -json PLAN`; standard input by default
    #[arg(value_name = "FILE")]
    file: Option<PathBuf>,
    /// Exit with 1 if any planned change or output is not noise
    #[arg(long)]
    check: bool,
    /// Also show what the report only counts, such as defaults
    #[arg(short, long)]
    verbose: bool,
    /// How to report
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    output_format: Format,
    /// Print the plan itself, with canonical policies and lists. Sensitive values are NOT masked
    #[arg(long, conflicts_with = "output_format")]
    normalized: bool,
    /// The root module that was planned, read to explain unknown policies
    #[arg(long, value_name = "DIR", default_value = ".")]
    source: PathBuf,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Markdown,
    Json,
}

pub(super) fn run(args: &PlanArgs, cx: &Context<'_>) -> Result<Status, Failure> {
    let root = super::source_folder(&args.source)?;
    let input = Input::read(args.file.as_deref(), "plan", "terraform show -json plan.bin")?;
    let config = cx.config_of(&root)?;
    let catalog = &config.settings.catalog;

    let plan = Plan::parse(&input.text).map_err(|error| input.failure(error))?;
    let source = Source { files: &cx.disk, root: &root };
    let report = review(&plan, catalog, Some(source)).map_err(|error| input.failure(error))?;
    if args.normalized {
        let text = normalized(&input.text, &plan, &report, catalog).map_err(|error| input.failure(error))?;
        cx.terminal.print(text + "\n")?;
    } else {
        // The lines of a large report take the place of its plan.
        drop(plan);
        drop(input);
        let options = render::Options { is_colored: cx.terminal.stdout.is_colored, is_verbose: args.verbose };
        let mut out = BufWriter::with_capacity(1 << 16, cx.terminal);
        match args.output_format {
            Format::Text => render::text(&report, options, &mut out),
            Format::Markdown => render::markdown(&report, options, &mut out),
            Format::Json => render::json(&report, &mut out),
        }
        .and_then(|()| out.flush())
        .map_err(|error| Failure(error.to_string()))?;
    }
    Ok(if args.check && !report.is_only_noise() { Status::WouldChange } else { Status::Clean })
}
