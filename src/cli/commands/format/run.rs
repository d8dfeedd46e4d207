//! Running the formatter over many files, on as many threads as pay.

use std::sync::Arc;

use rayon::prelude::*;

use crate::cli::args::OutputArgs;
use crate::cli::output::{Progress, Report};
use crate::diagnostic::{Level, locate};
use crate::format::{Formatter, preload};
use crate::paths::{Link, Repository};
use crate::project::{Disk, Job, Rewrite};
use crate::workspace::{FileError, FileKind, SourceFile};

/// The most files that one thread takes together. A folder that has more is shared among all threads.
const FILES_PER_TASK: usize = 256;
/// A smaller task takes in the next folder too, so that what lies above both is read once.
const SMALL_TASK: usize = 48;

pub struct Run<'r> {
    disk: &'r Disk,
    repository: Repository<'r>,
    output: &'r OutputArgs,
    progress: &'r Progress,
}

impl<'r> Run<'r> {
    pub fn new(disk: &'r Disk, links: Vec<Link>, output: &'r OutputArgs, progress: &'r Progress) -> Self {
        Self { disk, repository: Repository::new(disk).knowing(links), output, progress }
    }

    /// Nothing is written until every file has been analysed, so all of them see the same siblings.
    pub fn format_all(&self, jobs: &[Job]) -> Report {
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
        if jobs.len() <= FILES_PER_TASK {
            return self.format_share(jobs, &[]);
        }
        // Every thread needs the whole module, so its files are read and parsed once for all.
        let members = jobs.par_iter().filter(|job| FileKind::of(&job.path) == FileKind::Configuration);
        let members: Vec<_> =
            members.map(|job| preload(self.disk, &job.path, &job.config.settings)).collect();
        let shares = jobs.par_chunks(jobs.len().div_ceil(rayon::current_num_threads()));
        let report =
            shares.map(|share| self.format_share(share, &members)).reduce(Report::default, Report::merge);
        members.into_par_iter().for_each(drop);
        report
    }

    /// `preloaded` are files of the first job's folder.
    fn format_share(&self, jobs: &[Job], preloaded: &[Arc<SourceFile>]) -> Report {
        let workspace = self.repository.workspace();
        workspace.module(&jobs[0].folder).adopt(preloaded);
        let formatter = Formatter::new(&workspace, &self.repository, &jobs[0].config.settings);
        let mut report = Report::default();
        for job in jobs {
            if let Err(error) = self.format_file(&formatter, job, &mut report) {
                report.errors.push(error);
            }
            self.progress.advance();
        }
        report.errors.extend(workspace.errors());
        self.disk.open_files.close(jobs.iter().map(|job| job.path.as_path()));
        report
    }

    fn format_file(
        &self,
        formatter: &Formatter<'_>,
        job: &Job,
        report: &mut Report,
    ) -> Result<(), FileError> {
        let analysis = formatter.analyse(&job.target())?;
        let found = analysis.as_ref().map_or(&[][..], |analysis| &analysis.findings);
        if self.output.verbose
            && let Some((text, notes)) = formatter.unreached(&job.target(), found)
        {
            report.diagnostics.extend(locate(&job.path, &text, notes));
        }
        let Some(mut analysis) = analysis else {
            report.unchanged += usize::from(FileKind::of(&job.path) == FileKind::Configuration);
            return Ok(());
        };
        if !analysis.would_change() {
            report.unchanged += 1;
        } else if job.leads_outside {
            for found in analysis.findings.iter_mut().filter(|found| found.level == Level::Change) {
                found.level = Level::Warning;
                found.message +=
                    "; left alone because this is a symbolic link to a file outside the paths given";
            }
            report.unchanged += 1;
        } else if self.output.check && !self.output.diff {
            report.changed.push((job.path.clone(), None));
        } else {
            let (old, new) = (analysis.text().clone(), formatter.rewrite(&analysis)?);
            let rewrite = Rewrite { real_path: job.real_path().into(), old, new, shows_context: true };
            report.changed.push((job.path.clone(), Some(rewrite)));
        }
        let findings = std::mem::take(&mut analysis.findings);
        report.diagnostics.extend(locate(&job.path, analysis.text(), findings));
        Ok(())
    }
}

/// Groups files that will ask about the same modules: a folder's, and those of the folders below it.
fn tasks(jobs: &[Job]) -> Vec<&[Job]> {
    let is_configured_alike = |a: &Job, b: &Job| Arc::ptr_eq(&a.config, &b.config);
    // The current task is `start..end`, and `top` is its latest job that is below no earlier one's folder.
    let (mut tasks, mut start, mut end, mut top) = (Vec::new(), 0, 0, 0);
    for files in jobs.chunk_by(|a, b| a.by_folder(b).is_eq() && is_configured_alike(a, b)) {
        let is_below = files[0].folder.starts_with(&jobs[top].folder);
        let joins_task = end + files.len() - start <= FILES_PER_TASK
            && is_configured_alike(&jobs[start], &files[0])
            && (is_below || end - start < SMALL_TASK);
        if !joins_task {
            tasks.push(&jobs[start..end]);
            start = end;
        }
        if !joins_task || !is_below {
            top = end;
        }
        end += files.len();
    }
    tasks.push(&jobs[start..end]);
    tasks.retain(|task| !task.is_empty());
    // Largest first, so that no thread is left with a long task at the end.
    tasks.sort_by_key(|task| std::cmp::Reverse(task.len()));
    tasks
}
