//! The default command: format files, or standard input.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use rayon::prelude::*;

use super::args::{FormatArgs, GlobalArgs, OutputArgs};
use super::config::{Configs, Overrides, Patterns};
use super::disk::{Disk, shown};
use super::fix_command::FixCommand;
use super::progress::Progress;
use super::report::{Diagnostic, ErrorEntry, Report, Rewrite, Voice};
use super::selection::{Job, Selection};
use super::terminal::Terminal;
use super::{Failure, Status, hints, write};
use crate::format::{Analysis, Formatter, Level, Repository, Rule};
use crate::module::{FileError, FileKind, Workspace};
use crate::syntax::{LineIndex, MAX_FILE_BYTES};

/// The most files that share a thread, unless a folder has more for each thread.
const FILES_PER_TASK: usize = 256;

pub fn run(
    args: &FormatArgs,
    global: &GlobalArgs,
    fix_command: FixCommand<'_>,
    terminal: &Terminal,
) -> Result<Status, Failure> {
    if let Some(slip) = args.paths.first().and_then(|path| hints::guessed_subcommand(path)) {
        return Err(slip);
    }
    let mut disk = Disk::new()?;
    let stdin_path = stdin_path(args)?.map(|path| disk.locate(path));
    match &stdin_path {
        Some(path) => disk.overlay = Some((path.clone(), read_stdin()?.into())),
        None => {
            disk.given_folders = args
                .paths
                .iter()
                .filter(|path| path.is_dir())
                .filter_map(|path| path.canonicalize().ok())
                .collect()
        }
    }
    let overrides = Overrides {
        select: args.select.clone(),
        extend_select: args.extend_select.clone(),
        ignore: args.ignore.clone(),
        allows_unsafe: args.allows_unsafe,
    };
    let configs = Configs::new(global, &disk.working_folder, overrides)?;
    let exclude = Patterns::new(&disk.working_folder, &args.exclusions(&disk.working_folder))
        .map_err(|(_, cause)| Failure(format!("--exclude: {cause}")))?;
    let selection = Selection { disk: &disk, configs: &configs, exclude, force_exclude: args.force_exclude };
    let report = Progress::during(terminal, !args.output.quiet, |progress| {
        let run = Run { disk: &disk, repository: Repository::new(&disk), output: &args.output, progress };
        let (jobs, errors) = match &stdin_path {
            None => selection.jobs(&args.paths),
            Some(path) if args.force_exclude && selection.is_excluded_anywhere(path, false) => {
                Default::default()
            }
            Some(path) => match selection.job(path, path.is_symlink()) {
                Ok(job) => (Vec::from_iter(job), Vec::new()),
                Err(error) => (Vec::new(), vec![error]),
            },
        };
        let mut report = run.format_all(&jobs);
        report.errors.extend(errors.into_iter().map(|error| ErrorEntry::new(error, &disk.working_folder)));
        if args.output.writes() && stdin_path.is_none() {
            write::write_all(&mut report, &disk.working_folder, progress);
        }
        report
    });
    let stdout_is_taken = stdin_path.is_some() && args.output.writes();
    if let Some((_, old)) = disk.overlay.as_ref().filter(|_| stdout_is_taken && report.errors.is_empty()) {
        let rewrite = report.changed.first().and_then(|(_, rewrite)| rewrite.as_ref());
        terminal.print(&**rewrite.map_or(old, |rewrite| &rewrite.new))?;
    }
    if let [only] = &args.paths[..]
        && report.changed.is_empty()
        && report.unchanged == 0
        && let Some(hint) = hints::plan_as_path(only)
    {
        terminal.hint(&hint);
    }
    let fix_command = without_unchanged_files(fix_command, args, &report, &disk).text(stdin_path.is_some());
    let idle = "No .tf file or policy was found";
    let voice =
        Voice { disk: &disk, verb: "reformatted", idle, fix_command, explains: false, stdout_is_taken };
    report.finish(&args.output, &voice, terminal)
}

fn without_unchanged_files<'a>(
    command: FixCommand<'a>,
    args: &FormatArgs,
    report: &Report,
    disk: &Disk,
) -> FixCommand<'a> {
    if args.output.writes() || report.changed.is_empty() || args.paths.len() < 2 {
        return command;
    }
    let changed: HashSet<_> = report.changed.iter().map(|(path, _)| path.as_str()).collect();
    let is_unchanged = |path: &&PathBuf| {
        path.symlink_metadata().is_ok_and(|metadata| metadata.is_file())
            && !changed.contains(&*shown(&disk.locate(path), &disk.working_folder))
    };
    let unchanged: HashSet<_> = args.paths.iter().filter(is_unchanged).map(|path| path.as_os_str()).collect();
    command.without(|word| unchanged.contains(word))
}

/// The file that standard input stands for, if it is to be read.
fn stdin_path(args: &FormatArgs) -> Result<Option<&Path>, Failure> {
    let is_only = |name: &str| matches!(&args.paths[..], [only] if only.as_os_str() == name);
    match &args.stdin_filename {
        Some(name) if is_only("-") || is_only(".") => Ok(Some(name)),
        None if is_only("-") => Ok(Some(Path::new("<stdin>.tf"))),
        None if !args.paths.contains(&PathBuf::from("-")) => Ok(None),
        _ => Err(Failure("standard input cannot be formatted together with other paths".into())),
    }
}

fn read_stdin() -> Result<Vec<u8>, Failure> {
    let mut text = Vec::new();
    let read = io::stdin().take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut text);
    read.map_err(|error| Failure(format!("cannot read standard input: {error}")))?;
    crate::syntax::SyntaxError::check_readable(&text)
        .map_err(|error| Failure(format!("standard input: {error}")))?;
    Ok(text)
}

struct Run<'r> {
    disk: &'r Disk,
    repository: Repository<'r>,
    output: &'r OutputArgs,
    progress: &'r Progress,
}

impl Run<'_> {
    /// Nothing is written until every file has been analysed, so all of them see the same siblings.
    fn format_all(&self, jobs: &[Job]) -> Report {
        self.progress.add_work(jobs.len());
        let tasks = tasks(jobs);
        let format = |task: &&[Job]| self.format_task(task);
        match &tasks[..] {
            // Starting threads would take longer than the hook's usual work.
            [] => Report::default(),
            [task] => format(task),
            _ => tasks.iter().par_bridge().map(format).reduce(Report::default, Report::merge),
        }
    }

    fn format_task(&self, jobs: &[Job]) -> Report {
        let workspace = Workspace::new(self.disk);
        let formatter = Formatter::new(&workspace, &self.repository, &jobs[0].config.settings);
        let mut report = Report::default();
        let mut errors = Vec::new();
        for job in jobs {
            errors.extend(self.format_file(&formatter, job, &mut report).err());
            self.progress.advance();
        }
        errors.extend(workspace.errors());
        report
            .errors
            .extend(errors.into_iter().map(|error| ErrorEntry::new(error, &self.disk.working_folder)));
        report
    }

    fn format_file(
        &self,
        formatter: &Formatter<'_>,
        job: &Job,
        report: &mut Report,
    ) -> Result<(), FileError> {
        let Some(analysis) = formatter.analyse(&job.target())? else {
            report.unchanged += usize::from(FileKind::of(&job.path) == FileKind::Configuration);
            return Ok(());
        };
        let path = shown(&job.path, &self.disk.working_folder);
        let mut diagnostics = diagnostics(&path, &analysis);
        if !analysis.would_change() {
            report.unchanged += 1;
        } else if job.leads_outside {
            for found in diagnostics.iter_mut().filter(|found| found.level == Level::Change) {
                found.level = Level::Warning;
                found.message +=
                    "; left alone because this is a symbolic link to a file outside the paths given";
            }
            report.unchanged += 1;
        } else if self.output.check && !self.output.diff {
            report.changed.push((path, None));
        } else {
            let (old, new) = (analysis.text().clone(), formatter.rewrite(&analysis)?);
            report.changed.push((
                path,
                Some(Rewrite { real_path: job.real_path().into(), old, new, shows_context: true }),
            ));
        }
        report.diagnostics.append(&mut diagnostics);
        Ok(())
    }
}

/// Groups files that will ask about the same modules: a folder's, and those of the folders below it.
fn tasks(jobs: &[Job]) -> Vec<&[Job]> {
    let is_configured_alike = |a: &Job, b: &Job| Arc::ptr_eq(&a.config, &b.config);
    let (mut tasks, mut start, mut end) = (Vec::new(), 0, 0);
    for files in jobs.chunk_by(|a, b| a.by_folder(b).is_eq() && is_configured_alike(a, b)) {
        let threads = if files.len() > FILES_PER_TASK { rayon::current_num_threads() } else { 1 };
        for share in files.chunks(files.len().div_ceil(threads)) {
            let joins_task = end + share.len() - start <= FILES_PER_TASK
                && is_configured_alike(&jobs[start], &share[0])
                && share[0].folder.starts_with(&jobs[start].folder);
            if !joins_task {
                tasks.push(&jobs[start..end]);
                start = end;
            }
            end += share.len();
        }
    }
    tasks.push(&jobs[start..end]);
    tasks.retain(|task| !task.is_empty());
    // Largest first, so that no thread is left with a long task at the end.
    tasks.sort_by_key(|task| std::cmp::Reverse(task.len()));
    tasks
}

fn diagnostics(path: &str, analysis: &Analysis<'_>) -> Vec<Diagnostic> {
    let mut lines = LineIndex::new(analysis.text());
    let diagnostics = analysis.findings.iter().map(|finding| {
        let (line, column) = lines.locate(finding.span.start());
        let (rule, message) = (finding.rule.map_or("directive", Rule::name), finding.message.clone());
        Diagnostic {
            path: path.to_owned(),
            line,
            column,
            rule,
            level: finding.level,
            message,
            is_unsafe: finding.is_unsafe,
        }
    });
    diagnostics.collect()
}
