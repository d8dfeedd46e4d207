//! `tfnorm align`.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use clap::Args;

use super::Context;
use crate::align::{
    AlignCommand, AlignGoal, AlignOptions, AlignedFile, Alignment, Disclosure, FormatterRewrite, align,
};
use crate::cli::args::OutputArgs;
use crate::cli::input::Input;
use crate::cli::output::{Progress, Report, ReportOptions};
use crate::cli::{Failure, Status};
use crate::diagnostic::{Diagnostic, Level, locate};
use crate::format::{Formatter, Rule};
use crate::lang::is_within;
use crate::paths::{Index, terragrunt_source};
use crate::project::plans::run_folder;
use crate::project::{Configs, Disk, Overrides, Rewrite, Selection, Uncommitted};
use crate::text::{Span, Text};
use crate::tfjson::Plan;
use crate::workspace::{FileError, Files, Module};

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
    /// Also take the API's spelling of values: letter case, units and empty arguments. With --target, also full names
    #[arg(long)]
    values: bool,
    /// The plan that was applied last; one for each PLAN. With it, --values --target takes a value that came back
    #[arg(long, value_name = "FILE")]
    previous: Vec<PathBuf>,
    /// Write `ignore_changes` for what differs in the --target resource, because something else owns it
    #[arg(long, requires = "targets", conflicts_with = "values")]
    ignore_changes: bool,
    /// Also edit files that Git could not give back: those that are modified, untracked or ignored
    #[arg(long)]
    allow_dirty: bool,
    #[command(flatten)]
    output: OutputArgs,
}

impl AlignArgs {
    fn command(&self) -> AlignCommand {
        let name = |path: &PathBuf| path.to_string_lossy().into_owned();
        AlignCommand {
            goal: match (self.values, self.ignore_changes) {
                (true, _) => AlignGoal::OrderAndValues,
                (_, true) => AlignGoal::IgnoreChanges,
                _ => AlignGoal::Order,
            },
            targets: self.targets.clone(),
            plans: self.plans.iter().map(name).collect(),
            previous: self.previous.iter().map(name).collect(),
            source: (self.source != Path::new(".")).then(|| name(&self.source)),
            allows_dirty: self.allow_dirty,
        }
    }
}

pub(super) fn run(args: &AlignArgs, mut cx: Context<'_>) -> Result<Status, Failure> {
    let root = super::source_folder(&args.source)?;
    cx.disk.given_folders = [root.clone()].into_iter().chain(root_module(&cx.disk, &root)).collect();
    let disk = &cx.disk;
    let read = |files: &[PathBuf]| -> Result<Vec<_>, _> {
        files.iter().map(|file| Input::read_plan(Some(file), "align", &root)).collect()
    };
    let inputs = match &args.plans[..] {
        [] => vec![Input::read_plan(None, "align", &root)?],
        files => read(files)?,
    };
    let earlier_inputs = read(&args.previous)?;
    let plans = parse_all(&inputs)?;
    let previous = parse_all(&earlier_inputs)?;
    if !previous.is_empty() && previous.len() != plans.len() {
        let count = plans.len();
        return Err(Failure(format!(
            "give --previous once for each plan, in the same order: {count} in all"
        )));
    }
    for ((plan, earlier), input) in plans.iter().zip(&previous).zip(&earlier_inputs) {
        check_previous(plan, earlier)
            .map_err(|fault| Failure(format!("--previous {}: {fault}", input.name)))?;
    }
    check_targets(args, &plans)?;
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
    let command = args.command();
    let options = AlignOptions {
        command: &command,
        plans: &plans,
        previous: &previous,
        files: disk,
        root: &root,
        module: &module,
        catalog: &config.settings.catalog,
        predates_plan: &|path, plan| predates(path, &plans[plan], args.plans.get(plan)).unwrap_or(false),
        formatter_rewrites: &|path, text| formatter_rewrites(&configs, &root, path, text).unwrap_or_default(),
    };
    let alignment = align(&options).map_err(|(plan, error)| inputs[plan].failure(error))?;
    let is_guarded = args.output.writes() && !args.allow_dirty;
    let unrestorable = if is_guarded { unrestorable(&alignment) } else { Vec::new() };
    let mut report = report_of(alignment, args.output.diff);
    if args.output.writes() && unrestorable.is_empty() {
        report.write_files(&Progress::default());
    } else if args.output.writes() {
        // The edits were checked together, so none is made.
        report = Report { errors: unrestorable, ..Report::default() };
        let unguarded = AlignCommand { allows_dirty: true, ..command.clone() };
        let advice = format!("; nothing was written. Commit it first, or run `{unguarded}`");
        report.errors.iter_mut().for_each(|error| error.cause += &advice);
    }
    report.finish(&ReportOptions {
        args: &args.output,
        terminal: cx.terminal,
        disk,
        verb: "aligned",
        idle: "Nothing to align",
        fix_command: command.to_string(),
        explains: true,
        left_noun: if command.goal == AlignGoal::Order { "list" } else { "value" },
        stdout_is_taken: false,
        fails_on_warning: false,
    })
}

fn parse_all(inputs: &[Input]) -> Result<Vec<Plan<'_>>, Failure> {
    inputs.iter().map(|input| Plan::parse(&input.text).map_err(|error| input.failure(error))).collect()
}

/// Why a plan cannot be the one that was applied before another.
#[derive(Debug, thiserror::Error)]
pub(super) enum NotPrevious {
    #[error("it is the same plan or a later one; give the plan that was applied before this one was made")]
    NotEarlier,
    #[error("planning failed, so it cannot have been applied")]
    Errored,
    #[error(
        "one of the two plans has no `timestamp`, so nothing shows which is earlier; Terraform 1.5 writes one"
    )]
    Undated,
}

pub(super) fn check_previous(plan: &Plan<'_>, previous: &Plan<'_>) -> Result<(), NotPrevious> {
    match planned_at(previous).zip(planned_at(plan)) {
        None => Err(NotPrevious::Undated),
        Some((earlier, later)) if earlier >= later => Err(NotPrevious::NotEarlier),
        Some(_) if previous.errored => Err(NotPrevious::Errored),
        Some(_) => Ok(()),
    }
}

fn planned_at(plan: &Plan<'_>) -> Option<SystemTime> {
    humantime::parse_rfc3339(plan.timestamp.as_deref()?).ok()
}

fn check_targets(args: &AlignArgs, plans: &[Plan<'_>]) -> Result<(), Failure> {
    let resources = || plans.iter().flat_map(|plan| &plan.changes);
    for target in &args.targets {
        if !resources().any(|resource| is_within(&resource.address, target)) {
            return Err(Failure(format!("--target {target}: no plan has a resource at this address")));
        }
        let is_resource =
            resources().any(|it| it.address == **target || it.address_without_key() == **target);
        if args.ignore_changes && !is_resource {
            return Err(Failure(format!(
                "--target {target}: --ignore-changes needs the address of a resource, not of a module"
            )));
        }
    }
    Ok(())
}

/// The edited files that Git could not give back as they are now, each with the reason.
pub(super) fn unrestorable(alignment: &Alignment) -> Vec<FileError> {
    let check = |file: &AlignedFile| match Uncommitted::of(&file.real_path) {
        Ok(state) => {
            Some(FileError::new(&file.real_path, format!("{}, so an edit could not be undone", state?)))
        }
        Err(error) => Some(error),
    };
    alignment.files.iter().filter_map(check).collect()
}

fn report_of(Alignment { files, remarks, errors, .. }: Alignment, prints_diff: bool) -> Report {
    let mut report = Report { diagnostics: remarks, errors, ..Report::default() };
    for file in files {
        let disclosure = file.disclosure();
        let AlignedFile { real_path, old, new, .. } = file;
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
    let written = modified(path)?;
    let planned = planned_at(plan)?;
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
