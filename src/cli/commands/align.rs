//! `tfnorm align`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;

use super::Context;
use crate::align::{AlignGoal, AlignOptions, AlignedFile, Alignment, Disclosure, FormatterRewrite, align};
use crate::cli::args::OutputArgs;
use crate::cli::fix_command::FixCommand;
use crate::cli::input::Input;
use crate::cli::output::{Progress, Report, ReportOptions};
use crate::cli::{Failure, Status};
use crate::diagnostic::{Diagnostic, Level, locate};
use crate::format::{Formatter, Rule};
use crate::lang::is_within;
use crate::paths::{Index, terragrunt_source};
use crate::project::plans::run_folder;
use crate::project::{Configs, Disk, Overrides, Rewrite, Selection};
use crate::text::{Span, Text};
use crate::tfjson::Plan;
use crate::workspace::{Files, Module};

#[derive(Args)]
#[command(after_help = "Example: terraform show -json plan.bin | tfnorm align\n\n\
    Use a plan of unchanged code and read the diff: a deliberate edit looks the same as an API's.\n\n\
    Exit codes: 0 nothing to do or rewritten, 1 would change (--check, --diff), 2 error.")]
pub struct AlignArgs {
    /// A plan file, or the output of `terraform show -json PLAN`; standard input by default. All the plans given must agree
    #[arg(value_name = "PLAN")]
    plans: Vec<PathBuf>,
    /// The root module or Terragrunt unit that was planned. Nothing outside it is edited
    #[arg(long, value_name = "DIR", default_value = ".")]
    source: PathBuf,
    /// Align only this resource or module. Naming a resource also aligns its lists whose order has a meaning
    #[arg(long = "target", value_name = "ADDRESS")]
    targets: Vec<String>,
    /// Also take the API's spelling of values: letter case, units and empty arguments. With --target, take all its values
    #[arg(long)]
    values: bool,
    /// Write `ignore_changes` for what differs in the --target resource, because something else owns it
    #[arg(long, requires = "targets", conflicts_with = "values")]
    ignore_changes: bool,
    #[command(flatten)]
    output: OutputArgs,
}

pub(super) fn run(args: &AlignArgs, mut cx: Context<'_>) -> Result<Status, Failure> {
    let root = super::source_folder(&args.source)?;
    cx.disk.given_folders = [root.clone()].into_iter().chain(root_module(&cx.disk, &root)).collect();
    let disk = &cx.disk;
    let files = match &args.plans[..] {
        [] => vec![None],
        plans => plans.iter().map(|plan| Some(plan.as_path())).collect(),
    };
    let reads_stdin = files.iter().any(|file| file.is_none_or(|file| file == Path::new("-")));
    let inputs = files
        .into_iter()
        .map(|file| Input::read_plan(file, "align", &root))
        .collect::<Result<Vec<_>, _>>()?;
    let plans = inputs
        .iter()
        .map(|input| Plan::parse(&input.text).map_err(|error| input.failure(error)))
        .collect::<Result<Vec<_>, _>>()?;
    let is_planned = |target: &&String| {
        plans.iter().flat_map(|plan| &plan.changes).any(|resource| is_within(&resource.address, target))
    };
    if let Some(target) = args.targets.iter().find(|target| !is_planned(target)) {
        return Err(Failure(format!("--target {target}: no plan has a resource at this address")));
    }
    let is_resource = |target: &&String| {
        plans
            .iter()
            .flat_map(|plan| &plan.changes)
            .any(|it| it.address == **target || it.address_without_key() == **target)
    };
    if args.ignore_changes
        && let Some(target) = args.targets.iter().find(|target| !is_resource(target))
    {
        return Err(Failure(format!(
            "--target {target}: --ignore-changes needs the address of a resource, not of a module"
        )));
    }
    let Some(module) = root_module(disk, &root) else {
        let folder = args.source.display();
        return Err(Failure(format!(
            "`{folder}` holds no .tf file; run this in the root module, or give it as --source"
        )));
    };
    // Without the repository's files, a test or a unit that reads a value would be missed.
    disk.repository_files(&disk.repository_root(&root)).map_err(|error| cx.failure(&error))?;
    let configs = cx.configs(Overrides::default())?;
    let config = configs.of_folder(&root).map_err(|error| cx.failure(&error))?;
    let options = AlignOptions {
        goal: match (args.values, args.ignore_changes) {
            (true, _) => AlignGoal::OrderAndValues,
            (_, true) => AlignGoal::IgnoreChanges,
            _ => AlignGoal::Order,
        },
        files: disk,
        root: &root,
        module: &module,
        catalog: &config.settings.catalog,
        targets: &args.targets,
        predates_plan: &|path, plan| predates(path, &plans[plan], args.plans.get(plan)).unwrap_or(false),
        formatter_rewrites: &|path, text| formatter_rewrites(&configs, &root, path, text).unwrap_or_default(),
    };
    let alignment = align(&plans, &options).map_err(|(plan, error)| inputs[plan].failure(error))?;
    let mut report = report_of(alignment, args.output.diff);
    if args.output.writes() {
        report.write_files(&Progress::default());
    }
    report.finish(&ReportOptions {
        args: &args.output,
        terminal: cx.terminal,
        disk,
        verb: "aligned",
        idle: "Nothing to align",
        fix_command: FixCommand::of(cx.arguments).text(reads_stdin),
        explains: true,
        left_noun: if options.goal == AlignGoal::Order { "list" } else { "value" },
        stdout_is_taken: false,
        fails_on_warning: false,
    })
}

fn report_of(Alignment { files, remarks, errors, .. }: Alignment, prints_diff: bool) -> Report {
    let mut report = Report { diagnostics: remarks, errors, ..Report::default() };
    for AlignedFile { real_path, old, new, disclosure } in files {
        if prints_diff && disclosure == Disclosure::Nothing {
            let message = "its diff is not shown, because the file may hold a sensitive value; \
                           run without --diff and read `git diff`";
            let warning = Diagnostic::new("align", Span::empty(0), Level::Warning, message.into());
            report.diagnostics.extend(locate(&real_path, &old, [warning]));
            report.changed.push((real_path, None));
        } else {
            let shows_context = disclosure == Disclosure::WithContext;
            report.changed.push((real_path.clone(), Some(Rewrite { real_path, old, new, shows_context })));
        }
    }
    report
}

/// The folder with the configuration that ran for `root`: itself, a unit's local module, or the copy in its cache.
pub(super) fn root_module(files: &dyn Files, root: &Path) -> Option<PathBuf> {
    let is_module = |folder: &PathBuf| files.list(folder).file_names().any(Module::loads);
    let of_unit =
        || Some(terragrunt_source(files, root).unwrap_or_else(|| run_folder(root))).filter(is_module);
    Some(root.to_owned()).filter(is_module).or_else(of_unit)
}

/// Whether the file at `path` was last written before the plan was made.
pub(super) fn predates(path: &Path, plan: &Plan<'_>, plan_file: Option<&PathBuf>) -> Option<bool> {
    let modified = |path: &Path| std::fs::metadata(path).and_then(|metadata| metadata.modified()).ok();
    let (written, planned) = (modified(path)?, humantime::parse_rfc3339(plan.timestamp.as_deref()?).ok()?);
    // A plan's time is cut to the second. Within that second, the plan's own file can tell.
    Some(written < planned || (written < planned + Duration::from_secs(1) && written < modified(plan_file?)?))
}

/// What the formatter would rewrite if the file at `path` held `text`.
fn formatter_rewrites(
    configs: &Configs,
    root: &Path,
    path: &Path,
    text: &Text,
) -> Option<Vec<FormatterRewrite>> {
    let mut disk = Disk::new().ok()?;
    (disk.overlay, disk.given_folders) = (Some((path.to_owned(), text.clone())), vec![root.to_owned()]);
    let job = Selection::new(&disk, configs, true).of_overlay(path).jobs.pop()?;
    let index = Index::new(&disk, Vec::new());
    let workspace = index.workspace();
    let analysis = Formatter::new(&workspace, &index, &job.config.settings).analyse(&job.target()).ok()??;
    let changes = analysis.findings.iter().filter(|finding| finding.level == Level::Change);
    let moves_items = |rule| Rule::named(rule).is_some_and(Rule::moves_items);
    Some(
        changes
            .map(|finding| FormatterRewrite { span: finding.span, moves_items: moves_items(finding.rule) })
            .collect(),
    )
}
