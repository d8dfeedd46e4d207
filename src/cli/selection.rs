//! From the paths on the command line to the files to format.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::config::{Config, Configs, Patterns};
use super::disk::Disk;
use crate::format::Target;
use crate::module::{FileError, FileKind};

/// A file to format.
pub struct Job {
    pub path: PathBuf,
    pub real_path: PathBuf,
    pub config: Arc<Config>,
    pub is_declared_policy: bool,
    /// A link that a walk met and that leads out of the paths given, so it must not be written.
    pub leads_outside: bool,
}

impl Job {
    pub fn target(&self) -> Target<'_> {
        Target { path: &self.path, real_path: &self.real_path, is_declared_policy: self.is_declared_policy }
    }
}

pub struct Selection<'a> {
    pub disk: &'a Disk,
    pub configs: &'a Configs,
    /// From `--exclude`.
    pub exclude: Patterns,
    pub force_exclude: bool,
}

impl Selection<'_> {
    /// The files named by `paths`, each real file once, in order of path.
    pub fn jobs(&self, paths: &[PathBuf]) -> (Vec<Job>, Vec<FileError>) {
        let (mut files, mut found, mut errors, mut given) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for path in paths {
            let located = self.disk.locate(path);
            match resolve(&located) {
                _ if self.force_exclude && self.is_excluded_anywhere(&located, located.is_dir()) => {}
                Err(error) => errors.push(error),
                Ok(real_path) if real_path.is_dir() => {
                    let walk = self.disk.walk_folder(&real_path, |folder| self.is_excluded(folder, true));
                    match &walk.files[..] {
                        [(folder, files)] => found.extend(self.jobs_in(folder, files)),
                        folders => found.par_extend(
                            folders.par_iter().flat_map_iter(|(folder, files)| self.jobs_in(folder, files)),
                        ),
                    }
                    errors.extend(walk.errors.iter().cloned());
                    given.push(real_path);
                }
                Ok(real_path) if !real_path.is_file() => {
                    errors.push(FileError::new(&located, "not a regular file"))
                }
                Ok(real_path) => {
                    files.push((located.clone(), real_path != located));
                    given.push(real_path);
                }
            }
        }
        found.extend(files.into_iter().filter_map(|(path, is_link)| self.job(path, is_link).transpose()));
        let mut jobs = Vec::with_capacity(found.len());
        for job in found {
            match job {
                Ok(job) if job.path.as_os_str() != job.real_path.as_os_str() => {
                    let is_given = given.contains(&job.real_path);
                    let leads_outside = !given.iter().any(|given| job.real_path.starts_with(given));
                    let is_excluded = !is_given && self.is_excluded_anywhere(&job.real_path, false);
                    jobs.extend((!is_excluded).then_some(Job { leads_outside, ..job }));
                }
                Ok(job) => jobs.push(job),
                Err(error) => errors.push(error),
            }
        }
        // Of a file's names, its own comes first and is kept.
        fn key(job: &Job) -> impl Ord {
            (
                job.real_path.as_os_str(),
                job.path.as_os_str() != job.real_path.as_os_str(),
                job.path.as_os_str(),
            )
        }
        jobs.sort_unstable_by(|a, b| key(a).cmp(&key(b)));
        jobs.dedup_by(|later, first| later.real_path.as_os_str() == first.real_path.as_os_str());
        (jobs, errors)
    }

    /// The jobs among the files that a walk found in one folder.
    fn jobs_in(&self, folder: &Path, files: &[(PathBuf, bool)]) -> Vec<Result<Job, FileError>> {
        let config = match self.configs.of_folder(folder) {
            Ok(config) => config,
            Err(error) => return vec![Err(error)],
        };
        let wanted = files.iter().filter(|(path, _)| !self.is_excluded_by(Some(&config), path, false));
        wanted.filter_map(|(path, is_link)| self.job_with(&config, path, *is_link).transpose()).collect()
    }

    /// `None` for a file that tfnorm does not format.
    pub fn job(&self, path: PathBuf, is_link: bool) -> Result<Option<Job>, FileError> {
        self.job_with(&self.configs.of_folder(path.parent().unwrap_or(&path))?, &path, is_link)
    }

    fn job_with(&self, config: &Arc<Config>, path: &Path, is_link: bool) -> Result<Option<Job>, FileError> {
        let kind = FileKind::of(path);
        let is_declared_policy = matches!(kind, FileKind::Document | FileKind::Other)
            && config.policy_files.matches_file_or_folder_above(path);
        if matches!(kind, FileKind::Other | FileKind::OtherReader) && !is_declared_policy {
            return Ok(None);
        }
        let real_path = match is_link.then(|| resolve(path)) {
            None => path.to_owned(),
            Some(Ok(real_path)) if real_path.is_file() => real_path,
            Some(Err(error)) if kind == FileKind::Configuration || is_declared_policy => return Err(error),
            Some(_) => return Ok(None),
        };
        // The result must not depend on which of a file's names was given.
        let config = if is_link {
            self.configs.of_folder(real_path.parent().unwrap_or(&real_path))?
        } else {
            config.clone()
        };
        Ok(Some(Job { path: path.to_owned(), real_path, config, is_declared_policy, leads_outside: false }))
    }

    fn is_excluded(&self, path: &Path, is_folder: bool) -> bool {
        self.is_excluded_by(None, path, is_folder) || self.is_excluded_by_config(path, is_folder)
    }

    fn is_excluded_by(&self, config: Option<&Config>, path: &Path, is_folder: bool) -> bool {
        let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        is_hidden
            || self.exclude.matches(path, is_folder)
            || config.is_some_and(|config| config.exclude.matches(path, is_folder))
    }

    fn is_excluded_by_config(&self, path: &Path, is_folder: bool) -> bool {
        let config = path.parent().and_then(|folder| self.configs.of_folder(folder).ok());
        config.is_some_and(|config| config.exclude.matches(path, is_folder))
    }

    /// Whether a walk from the working directory would have skipped the path, or a folder above it.
    pub fn is_excluded_anywhere(&self, path: &Path, is_folder: bool) -> bool {
        let working_folder = &self.disk.working_folder;
        path.ancestors().enumerate().any(|(depth, path)| {
            let is_folder = is_folder || depth > 0;
            let is_below = path.starts_with(working_folder) && path != working_folder;
            if is_below || depth == 0 && path != working_folder {
                self.is_excluded(path, is_folder)
            } else {
                self.is_excluded_by_config(path, is_folder)
            }
        })
    }
}

fn resolve(path: &Path) -> Result<PathBuf, FileError> {
    fs::canonicalize(path).map_err(|error| {
        let cause = match (path.is_symlink(), error.kind()) {
            (true, std::io::ErrorKind::NotFound) => {
                "dangling symbolic link: its target does not exist".to_owned()
            }
            (true, _) => format!("cannot follow the symbolic link, which may be a loop: {error}"),
            (false, _) => format!("cannot read: {error}"),
        };
        FileError::new(path, cause)
    })
}
