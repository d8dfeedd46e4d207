//! `tfnorm plan`: what one plan, or each of several, really changes.

mod baseline;
mod cures;
mod gate;
mod several;

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

use super::Context;
use super::unused_rows::UnusedRows;
use crate::align::AlignCommand;
use crate::cli::input::Input;
use crate::cli::{Failure, Status};
use crate::plan::render;
use crate::plan::{Baseline, PlanReport, ReviewOptions, Source, normalized, review};
use crate::project::plans::run_folder;
use crate::tfjson::Plan;
use crate::workspace::relative_path;
use baseline::Baselines;
use cures::DryRunner;
use gate::FailOn;

#[derive(Args)]
#[command(after_help = "Examples:\n  \
    tfnorm plan plan.bin\n  \
    tfnorm plan plan.json --baseline base.json --check\n  \
    terraform show -json plan.bin | tfnorm plan --fail-on delete,replace\n  \
    terragrunt run --all --json-out-dir plans plan && tfnorm plan plans\n\n\
    Exit codes: 0 whatever the verdicts, 1 if --check or --fail-on finds what it looks for, 2 error.")]
pub struct PlanArgs {
    /// A plan file, the output of `terraform show -json PLAN`, or a folder of either; standard input by default
    #[arg(value_name = "PLAN")]
    plans: Vec<PathBuf>,
    /// Exit with 1 if any planned change or output is not noise, accepted or in the baseline; the same as `--fail-on change`
    #[arg(long)]
    check: bool,
    /// Exit with 1 if a plan holds any of these
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    fail_on: Vec<FailOn>,
    /// How to report
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    output_format: Format,
    /// Print the plan itself, with canonical policies and lists. Sensitive values are NOT masked
    #[arg(long, conflicts_with = "output_format")]
    normalized: bool,
    /// The root module or Terragrunt unit that was planned, read to explain unknown values. For several plans, the
    /// folder above them all
    #[arg(long, value_name = "DIR", default_value = ".")]
    source: PathBuf,
    /// A plan of the base branch against the same state, or a folder of them. What it plans too is set apart
    #[arg(long, value_name = "PLAN", conflicts_with = "normalized")]
    baseline: Option<PathBuf>,
    /// The plan that was applied last. A difference that it had too gets a hint and a cure
    #[arg(long, value_name = "FILE")]
    previous: Option<PathBuf>,
    /// Print sensitive values, and the values of all drift, in the clear
    #[arg(long)]
    show_sensitive: bool,
    /// Also show what the report only counts, such as defaults, and the rows of tfnorm.toml that matched nothing
    #[arg(short, long)]
    verbose: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Markdown,
    Json,
}

pub(super) fn run(args: &PlanArgs, cx: &Context<'_>) -> Result<Status, Failure> {
    let source = super::source_folder(&args.source)?;
    match &args.plans[..] {
        [] => run_on_one(args, cx, None, &source),
        [file] if !file.is_dir() => run_on_one(args, cx, Some(file), &source),
        _ if args.normalized => Err(Failure("--normalized prints one plan; give it one file".into())),
        _ if args.previous.is_some() => {
            Err(Failure("--previous goes with one plan; give it one file".into()))
        }
        _ => run_on_several(args, cx, &source),
    }
}

fn run_on_one(
    args: &PlanArgs,
    cx: &Context<'_>,
    file: Option<&Path>,
    root: &Path,
) -> Result<Status, Failure> {
    let input = Input::read_plan(file, "plan", root)?;
    let plan = Plan::parse(&input.text).map_err(|error| input.failure(error))?;
    let earlier = read_other(args.previous.as_deref(), root)?;
    let previous = parse_other(earlier.as_ref())?;
    let mut reviews = Reviews::new(args, cx)?;
    let report = reviews.report_on(file, &input, &plan, previous.as_ref(), root)?;
    if args.normalized {
        let text = normalized(&input.text, &plan, &report, &cx.config_of(root)?.settings.catalog);
        cx.terminal.print(text.map_err(|error| input.failure(error))? + "\n")?;
    } else {
        // A large plan and its rendered report should not be in memory together.
        drop(plan);
        drop(input);
        reviews.print(|options, out| match args.output_format {
            Format::Text => render::text(&report, options, out),
            Format::Markdown => render::markdown(&report, options, out),
            Format::Json => render::json(&report, out),
        })?;
    }
    reviews.unused_rows.print(cx);
    Ok(status(args, cx, &[&report]))
}

/// A plan that cannot be read is named in the report, and the others are still reviewed.
fn run_on_several(args: &PlanArgs, cx: &Context<'_>, source: &Path) -> Result<Status, Failure> {
    let mut reviews = Reviews::new(args, cx)?;
    let plans = several::review_all(&mut reviews, &args.plans, source);
    let reports: Vec<_> = plans.iter().filter_map(|plan| plan.report.as_ref().ok()).collect();
    if !reports.is_empty() {
        reviews.print(|options, out| match args.output_format {
            Format::Text => render::text_of_several(&plans, options, out),
            Format::Markdown => render::markdown_of_several(&plans, options, out),
            Format::Json => render::json_of_several(&plans, out),
        })?;
    }
    plans.iter().filter_map(|plan| plan.report.as_ref().err()).for_each(|message| cx.terminal.error(message));
    reviews.unused_rows.print(cx);
    Ok(if reports.len() < plans.len() { Status::Failed } else { status(args, cx, &reports) })
}

/// What the reviews of one run have in common.
struct Reviews<'r, 'c> {
    cx: &'r Context<'c>,
    is_verbose: bool,
    shows_sensitive: bool,
    previous_file: Option<PathBuf>,
    baselines: Option<Baselines>,
    unused_rows: UnusedRows,
}

impl<'r, 'c> Reviews<'r, 'c> {
    fn new(args: &PlanArgs, cx: &'r Context<'c>) -> Result<Self, Failure> {
        Ok(Self {
            cx,
            is_verbose: args.verbose,
            shows_sensitive: args.show_sensitive,
            previous_file: args.previous.clone(),
            baselines: args.baseline.as_deref().map(|path| Baselines::new(path, &args.plans)).transpose()?,
            unused_rows: UnusedRows::default(),
        })
    }

    fn report_on(
        &mut self,
        file: Option<&Path>,
        input: &Input,
        plan: &Plan<'_>,
        previous: Option<&Plan<'_>>,
        root: &Path,
    ) -> Result<PlanReport, Failure> {
        let base_file = self.baselines.as_mut().and_then(|baselines| baselines.of(file));
        let base_input = read_other(base_file.as_deref(), root)?;
        let base = parse_other(base_input.as_ref())?;
        let config = self.cx.config_of(root)?;
        let catalog = &config.settings.catalog;
        let files = &self.cx.disk;
        let runner = DryRunner { plan, previous, files, root, catalog, names: self.names(file, root) };
        let options = ReviewOptions {
            catalog,
            source: Some(Source { files, root: &run_folder(root) }),
            previous,
            baseline: self
                .baselines
                .as_ref()
                .map(|_| base.as_ref().map_or(Baseline::Missing, Baseline::Plan)),
            accept_rows: &config.accept_rows,
            dry_run: &runner,
            shows_sensitive: self.shows_sensitive,
        };
        let report = review(plan, options).map_err(|error| input.failure(error))?;
        if self.is_verbose {
            self.unused_rows.see_plan(&config, plan, &report);
        }
        Ok(report)
    }

    /// How an `align` command in the working folder names these plans and their source.
    fn names(&self, file: Option<&Path>, root: &Path) -> AlignCommand {
        let name = |path: &Path| path.to_string_lossy().into_owned();
        let source = relative_path(&self.cx.disk.working_folder, root);
        AlignCommand {
            plans: Vec::from_iter(file.filter(|file| *file != Path::new("-")).map(name)),
            previous: Vec::from_iter(self.previous_file.as_deref().map(name)),
            source: (root != self.cx.disk.working_folder).then(|| name(&source)),
            ..AlignCommand::default()
        }
    }

    fn print(
        &self,
        render: impl FnOnce(render::Options, &mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Failure> {
        let options = render::Options {
            is_colored: self.cx.terminal.stdout.is_colored,
            is_verbose: self.is_verbose,
            unpaired_baselines: self.baselines.as_ref().map_or(0, Baselines::unpaired),
        };
        let mut out = BufWriter::with_capacity(1 << 16, self.cx.terminal);
        render(options, &mut out).and_then(|()| out.flush()).map_err(|error| Failure(error.to_string()))
    }
}

fn read_other(file: Option<&Path>, root: &Path) -> Result<Option<Input>, Failure> {
    file.map(|file| Input::read_plan(Some(file), "plan", root)).transpose()
}

fn parse_other(input: Option<&Input>) -> Result<Option<Plan<'_>>, Failure> {
    input.map(|input| Plan::parse(&input.text).map_err(|error| input.failure(error))).transpose()
}

fn status(args: &PlanArgs, cx: &Context<'_>, reports: &[&PlanReport]) -> Status {
    let is_met = |gate: &FailOn| reports.iter().any(|report| gate.is_met_by(report));
    let met = args.fail_on.iter().filter(|gate| is_met(gate)).filter_map(FailOn::to_possible_value);
    let met: Vec<_> = met.map(|value| value.get_name().to_owned()).collect();
    if !met.is_empty() {
        let has_errored = reports.iter().any(|report| report.errored);
        let found = if has_errored { "an errored plan".into() } else { met.join(", ") };
        cx.terminal.eprint(&format!("--fail-on found: {found}\n"));
    }
    if !met.is_empty() || (args.check && is_met(&FailOn::Change)) {
        Status::WouldChange
    } else {
        Status::Clean
    }
}
