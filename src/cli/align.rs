//! `tfnorm align`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;

use super::args::{GlobalArgs, OutputArgs};
use super::config::{Configs, Overrides, Patterns};
use super::disk::{Disk, shown};
use super::fix_command::FixCommand;
use super::input::Input;
use super::progress::Progress;
use super::report::{Diagnostic, ErrorEntry, Report, Rewrite, Voice};
use super::selection::Selection;
use super::terminal::Terminal;
use super::{Failure, Status, write};
use crate::align::{AlignedFile, Disclosure, Options, Remark, align};
use crate::format::{Formatter, Level, Repository};
use crate::lang::is_within;
use crate::text::{Span, Text};
use crate::tfjson::Plan;
use crate::workspace::{Files, Module, Workspace};

#[derive(Args)]
#[command(after_help = "Example: terraform show -json plan.bin | tfnorm align\n\n\
    Use a plan of unchanged code and read the diff: a deliberate reorder looks the same as an API's.\n\n\
    Exit codes: 0 nothing to do or rewritten, 1 would change (--check, --diff), 2 error.")]
pub struct AlignArgs {
    /// The output of `terraform show -json PLAN`; standard input by default. All the plans given must agree
    #[arg(value_name = "PLAN")]
    plans: Vec<PathBuf>,
    /// The root module that was planned. Nothing outside it is edited
    #[arg(long, value_name = "DIR", default_value = ".")]
    source: PathBuf,
    /// Align only this resource or module. Naming a resource also aligns its lists whose order has a meaning
    #[arg(long = "target", value_name = "ADDRESS")]
    targets: Vec<String>,
    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(
    args: &AlignArgs,
    global: &GlobalArgs,
    fix_command: FixCommand<'_>,
    terminal: &Terminal,
) -> Result<Status, Failure> {
    let root = super::source_folder(&args.source)?;
    let files: Vec<_> = args
        .plans
        .iter()
        .map(|plan| Some(plan.as_path()))
        .chain(args.plans.is_empty().then_some(None))
        .collect();
    let fix_command =
        fix_command.text(files.iter().any(|file| file.is_none_or(|file| file == Path::new("-"))));
    let inputs = files
        .into_iter()
        .map(|file| Input::read(file, "align", "terraform show -json plan.bin"))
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
    let disk = Disk::new()?;
    if !disk.list(&root).iter().any(|name| Module::loads(name)) {
        let folder = args.source.display();
        return Err(Failure(format!(
            "`{folder}` holds no .tf file; run this in the root module, or give it as --source"
        )));
    }
    let configs = Configs::new(global, &disk.working_folder, Overrides::default())?;
    let config = configs.of_folder(&root).map_err(|error| Failure::in_file(&error, &disk.working_folder))?;
    let options = Options {
        files: &disk,
        root: &root,
        catalog: &config.settings.catalog,
        targets: &args.targets,
        predates_plan: &|path, plan| predates(path, &plans[plan], args.plans.get(plan)).unwrap_or(false),
        formatter_would_sort: &|path, text| {
            formatter_would_sort(&configs, &root, path, text).unwrap_or_default()
        },
    };
    let alignment = align(&plans, &options).map_err(|(plan, error)| inputs[plan].failure(error))?;

    let show = |path: &Path| shown(path, &disk.working_folder);
    let diagnostic = |Remark { path, place: (line, column), level, message }| Diagnostic {
        path: show(&path),
        line,
        column,
        rule: "align",
        level,
        message,
        is_unsafe: false,
    };
    let mut report = Report {
        diagnostics: alignment.remarks.into_iter().map(diagnostic).collect(),
        errors: alignment
            .errors
            .into_iter()
            .map(|error| ErrorEntry::new(error, &disk.working_folder))
            .collect(),
        ..Report::default()
    };
    for AlignedFile { real_path, old, new, disclosure } in alignment.files {
        let (path, is_withheld) = (show(&real_path), args.output.diff && disclosure == Disclosure::Nothing);
        if is_withheld {
            let message = "its diff is not shown, because the file may hold a sensitive value; \
                           run without --diff and read `git diff`"
                .into();
            report.diagnostics.push(diagnostic(Remark {
                path: real_path.clone(),
                place: (1, 1),
                level: Level::Warning,
                message,
            }));
        }
        report.changed.push((
            path,
            (!is_withheld).then_some(Rewrite {
                real_path,
                old,
                new,
                shows_context: disclosure == Disclosure::WithContext,
            }),
        ));
    }
    if args.output.writes() {
        write::write_all(&mut report, &disk.working_folder, &Progress::default());
    }
    report.finish(
        &args.output,
        &Voice {
            disk: &disk,
            verb: "aligned",
            idle: "Nothing to align",
            fix_command,
            explains: true,
            stdout_is_taken: false,
        },
        terminal,
    )
}

/// Whether the file at `path` was last written before the plan was made.
fn predates(path: &Path, plan: &Plan<'_>, plan_file: Option<&PathBuf>) -> Option<bool> {
    let modified = |path: &Path| std::fs::metadata(path).and_then(|metadata| metadata.modified()).ok();
    let (written, planned) = (modified(path)?, humantime::parse_rfc3339(plan.timestamp.as_deref()?).ok()?);
    // A plan's time is cut to the second. Within that second, the plan's own file can tell.
    Some(written < planned || (written < planned + Duration::from_secs(1) && written < modified(plan_file?)?))
}

/// What the formatter would rewrite if the file at `path` held `text`.
fn formatter_would_sort(configs: &Configs, root: &Path, path: &Path, text: &Text) -> Option<Vec<Span>> {
    let mut disk = Disk::new().ok()?;
    (disk.overlay, disk.given_folders) = (Some((path.to_owned(), text.clone())), vec![root.to_owned()]);
    let selection = Selection { disk: &disk, configs, exclude: Patterns::none(), force_exclude: true };
    let job = selection.of_overlay(path).jobs.pop()?;
    let (workspace, repository) = (Workspace::new(&disk), Repository::new(&disk));
    let analysis =
        Formatter::new(&workspace, &repository, &job.config.settings).analyse(&job.target()).ok()??;
    let reorders = analysis.findings.iter().filter(|finding| {
        finding.level == Level::Change && finding.rule.is_some_and(|rule| rule.moves_items())
    });
    Some(reorders.map(|finding| finding.span).collect())
}
