//! Running the formatter over many files, on as many threads as pay.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use foldhash::HashMap;

use super::waiting::PolicyFiles;
use crate::cli::args::OutputArgs;
use crate::cli::output::{Progress, Report};
use crate::diagnostic::{Level, locate};
use crate::format::Formatter;
use crate::paths::Index;
use crate::project::{Job, Rewrite};
use crate::workspace::{FileError, FileKind};

/// A thread takes whole folders, so that it alone looks up their names, until it has about this many files.
const SMALL_TASK: usize = 48;
/// A folder with more files than this is shared among the threads.
const LARGE_TASK: usize = 256;

pub struct Run<'r> {
    pub index: Index<'r>,
    pub output: &'r OutputArgs,
    pub progress: &'r Progress,
}

#[derive(Default)]
pub struct Outcome {
    pub report: Report,
    pub policy_files: PolicyFiles,
}

impl Outcome {
    fn merge(mut self, other: Self) -> Self {
        self.policy_files.extend(other.policy_files);
        Self { report: self.report.merge(other.report), ..self }
    }
}

impl Run<'_> {
    /// Nothing is written until every file has been analysed, so all of them see the same siblings.
    pub fn format_all(&self, jobs: &[Job]) -> Outcome {
        self.progress.add_work(jobs.len());
        let tasks = tasks(jobs);
        let next = AtomicUsize::new(0);
        let take = || tasks.get(next.fetch_add(1, Ordering::Relaxed)).copied();
        let work = || self.format_each(std::iter::from_fn(take).flatten());
        // Starting threads would take longer than the hook's usual work.
        if tasks.len() <= 1 {
            return work();
        }
        rayon::broadcast(|_| work()).into_iter().fold(Outcome::default(), Outcome::merge)
    }

    /// What one thread learns about a module serves all its files, since thousands may call that module.
    fn format_each<'j>(&self, jobs: impl Iterator<Item = &'j Job>) -> Outcome {
        let workspace = self.index.workspace();
        let mut formatters = HashMap::default();
        let mut outcome = Outcome::default();
        for job in jobs {
            let new = || Formatter::new(&workspace, &self.index, &job.config.settings);
            let formatter = formatters.entry(Arc::as_ptr(&job.config)).or_insert_with(new);
            if let Err(error) = self.format_file(formatter, job, &mut outcome) {
                outcome.report.errors.push(error);
            }
            self.progress.advance();
        }
        outcome.report.errors.extend(workspace.errors());
        outcome
    }

    fn format_file(
        &self,
        formatter: &Formatter<'_>,
        job: &Job,
        outcome: &mut Outcome,
    ) -> Result<(), FileError> {
        let report = &mut outcome.report;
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
        if let Some(doubt) = analysis.waits_for.take() {
            outcome.policy_files.add_waiting(job, doubt);
        } else if analysis.is_canonical_policy() {
            outcome.policy_files.add_canonical(job);
        }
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
            let old = analysis.text().clone();
            let new = formatter.rewrite(&analysis)?;
            let rewrite = Rewrite { real_path: job.real_path().into(), old, new, shows_context: true };
            report.changed.push((job.path.clone(), Some(rewrite)));
        }
        let findings = std::mem::take(&mut analysis.findings);
        report.diagnostics.extend(locate(&job.path, analysis.text(), findings));
        Ok(())
    }
}

fn tasks(jobs: &[Job]) -> Vec<&[Job]> {
    let mut tasks = Vec::new();
    let mut rest = jobs;
    while !rest.is_empty() {
        let longest = &rest[..rest.len().min(LARGE_TASK)];
        let starts_folder = |end: &usize| rest[*end].by_folder(&rest[end - 1]).is_ne();
        let (task, later) =
            rest.split_at((SMALL_TASK..longest.len()).find(starts_folder).unwrap_or(longest.len()));
        tasks.push(task);
        rest = later;
    }
    tasks
}
