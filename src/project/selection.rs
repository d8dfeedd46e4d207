//! From the paths on the command line to the files to format.

use std::cmp::Ordering;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashSet, HashSetExt};
use rayon::prelude::*;

use super::config::{Config, Configs, Patterns};
use super::disk::Disk;
use crate::format::Target;
use crate::workspace::{
    EntryKind, FileError, FileKind, Files, FolderFiles, Link, file_name_of, folder_of, is_hidden,
};

/// A file to format.
pub struct Job {
    pub path: PathBuf,
    /// The folder of `path`.
    pub folder: Arc<Path>,
    /// Where `path` leads, if it is a symbolic link.
    link_target: Option<PathBuf>,
    pub config: Arc<Config>,
    pub is_declared_policy: bool,
    /// A link that a walk met and that leads out of the paths given, so it must not be written.
    pub leads_outside: bool,
}

impl Job {
    pub fn real_path(&self) -> &Path {
        self.link_target.as_ref().unwrap_or(&self.path)
    }

    pub fn target(&self) -> Target<'_> {
        Target { path: &self.path, real_path: self.real_path(), is_declared_policy: self.is_declared_policy }
    }

    pub fn by_folder(&self, other: &Self) -> Ordering {
        let is_same = Arc::ptr_eq(&self.folder, &other.folder);
        if is_same { Ordering::Equal } else { self.folder.cmp(&other.folder) }
    }
}

#[derive(Default)]
pub struct Selected {
    /// Each real file once. Those of one folder and one configuration stand together.
    pub jobs: Vec<Job>,
    /// Every link that was met, also those whose file has a job under another name.
    pub links: Vec<Link>,
    pub errors: Vec<FileError>,
}

pub struct Selection<'a> {
    pub disk: &'a Disk,
    pub configs: &'a Configs,
    /// From `--exclude`.
    pub exclude: Patterns,
    pub force_exclude: bool,
}

type Found = Result<Job, FileError>;

impl<'a> Selection<'a> {
    /// A selection without `--exclude`.
    pub fn new(disk: &'a Disk, configs: &'a Configs, force_exclude: bool) -> Self {
        Self { disk, configs, exclude: Patterns::none(), force_exclude }
    }

    pub fn of_paths(&self, paths: &[PathBuf]) -> Selected {
        let (mut found, mut given) = (Vec::new(), HashSet::default());
        for path in paths {
            let located = self.disk.locate(path);
            match resolve(&located) {
                _ if self.force_exclude && self.is_excluded_anywhere(&located, located.is_dir()) => {}
                Err(error) => found.push(Err(error)),
                Ok(real_path) if real_path.is_dir() => {
                    self.walk(&real_path, &mut found);
                    given.insert(real_path);
                }
                Ok(real_path) if real_path.is_file() => {
                    found.extend(self.job(&located, real_path != located).transpose());
                    given.insert(real_path);
                }
                Ok(_) => found.push(Err(FileError::new(&located, "not a regular file"))),
            }
        }
        let mut selected = Selected { jobs: Vec::with_capacity(found.len()), ..Selected::default() };
        for job in found {
            match job {
                Ok(job) => {
                    let link = |real_path| Link { path: job.path.clone(), real_path };
                    selected.links.extend(job.link_target.clone().map(link));
                    selected.jobs.extend(self.within_reach(job, &given));
                }
                Err(error) => selected.errors.push(error),
            }
        }
        // A link takes the configuration of the folder that it leads to.
        fn within_folder(job: &Job) -> impl Ord {
            (job.link_target.as_deref().map(folder_of), job.path.as_os_str())
        }
        selected.jobs.sort_by(|a, b| a.by_folder(b).then_with(|| within_folder(a).cmp(&within_folder(b))));
        keep_one_name_each(&mut selected.jobs);
        selected
    }

    /// Selects the text that stands for the file at `path`, which need not exist.
    pub fn of_overlay(&self, path: &Path) -> Selected {
        if self.force_exclude && self.is_excluded_anywhere(path, false) {
            return Selected::default();
        }
        match self.job(path, path.is_symlink()) {
            Ok(job) => Selected { jobs: Vec::from_iter(job), ..Selected::default() },
            Err(error) => Selected { errors: vec![error], ..Selected::default() },
        }
    }

    fn walk(&self, root: &Path, found: &mut Vec<Found>) {
        let enters = |folder: &Path| {
            let config = self.configs.of_listing(&self.disk.list(folder_of(folder))).ok();
            !is_hidden(file_name_of(folder)) && !self.is_excluded(config.as_deref(), folder, true)
        };
        match self.disk.walk(root, &enters).as_deref() {
            Ok([only]) => found.extend(self.jobs_in(only)),
            Ok(folders) => found.par_extend(folders.par_iter().flat_map_iter(|folder| self.jobs_in(folder))),
            Err(error) => found.push(Err(error.clone())),
        }
    }

    fn jobs_in(&self, folder: &FolderFiles) -> Vec<Found> {
        let listing = &folder.listing;
        // Git still lists the files of a folder that was deleted.
        if let Some(error) = listing.error.as_ref().filter(|_| listing.folder.is_dir()) {
            return vec![Err(FileError::new(&listing.folder, format!("cannot read: {error}")))];
        }
        let config = match self.configs.of_listing(listing) {
            Ok(config) => config,
            Err(error) => return vec![Err(error)],
        };
        let is_file = |kind: EntryKind| kind.is_readable_file() || kind == EntryKind::BrokenLink;
        let visible = folder.entries().filter(|entry| is_file(entry.kind) && !is_hidden(&entry.name));
        let jobs = visible
            .map(|entry| (listing.path_of(entry), entry.kind.is_link()))
            .filter(|(path, _)| !self.is_excluded(Some(&config), path, false))
            .filter_map(|(path, is_link)| self.job_with(&config, &listing.folder, path, is_link).transpose());
        jobs.collect()
    }

    /// `None` for a file that tfnorm does not format.
    fn job(&self, path: &Path, is_link: bool) -> Result<Option<Job>, FileError> {
        let folder = folder_of(path);
        self.job_with(&self.configs.of_folder(folder)?, &folder.into(), path.to_owned(), is_link)
    }

    fn job_with(
        &self,
        config: &Arc<Config>,
        folder: &Arc<Path>,
        path: PathBuf,
        is_link: bool,
    ) -> Result<Option<Job>, FileError> {
        let kind = FileKind::of(&path);
        let is_declared_policy = matches!(kind, FileKind::Document | FileKind::Other)
            && config.policy_files.matches_file_or_folder_above(&path);
        if kind == FileKind::Other && !is_declared_policy {
            return Ok(None);
        }
        let job = Job {
            path,
            folder: folder.clone(),
            link_target: None,
            config: config.clone(),
            is_declared_policy,
            leads_outside: false,
        };
        if !is_link {
            return Ok(Some(job));
        }
        match resolve(&job.path) {
            Ok(real_path) if real_path.is_file() => {
                // The result must not depend on which of a file's names was given.
                let config = self.configs.of_folder(folder_of(&real_path))?;
                Ok(Some(Job { link_target: Some(real_path), config, ..job }))
            }
            Err(error) if kind == FileKind::Configuration || is_declared_policy => Err(error),
            _ => Ok(None),
        }
    }

    /// Drops a link to an excluded file, and marks one that leaves the `given` paths.
    fn within_reach(&self, job: Job, given: &HashSet<PathBuf>) -> Option<Job> {
        let Some(real_path) = &job.link_target else { return Some(job) };
        let leads_outside = !real_path.ancestors().any(|above| given.contains(above));
        if !given.contains(real_path) && self.is_excluded_anywhere(real_path, false) {
            return None;
        }
        Some(Job { leads_outside, ..job })
    }

    /// Whether `--exclude`, or the configuration of the folder that holds the path, names it.
    fn is_excluded(&self, config: Option<&Config>, path: &Path, is_folder: bool) -> bool {
        self.exclude.matches(path, is_folder)
            || config.is_some_and(|config| config.exclude.matches(path, is_folder))
    }

    /// Whether a walk from the working directory would have skipped the path, or a folder above it.
    fn is_excluded_anywhere(&self, path: &Path, is_folder: bool) -> bool {
        let working_folder = &self.disk.working_folder;
        path.ancestors().enumerate().any(|(depth, path)| {
            let is_folder = is_folder || depth > 0;
            let config = path.parent().and_then(|folder| self.configs.of_folder(folder).ok());
            if (depth == 0 || path.starts_with(working_folder)) && path != working_folder {
                is_hidden(file_name_of(path)) || self.is_excluded(config.as_deref(), path, is_folder)
            } else {
                config.is_some_and(|config| config.exclude.matches(path, is_folder))
            }
        })
    }
}

/// Of a file's names, its own is kept, or else the first.
fn keep_one_name_each(jobs: &mut Vec<Job>) {
    let mut seen = HashSet::with_capacity(jobs.len());
    let mut is_kept = vec![false; jobs.len()];
    for wants_links in [false, true] {
        for (job, is_kept) in jobs.iter().zip(&mut is_kept) {
            if job.link_target.is_some() == wants_links {
                *is_kept = seen.insert(job.real_path().as_os_str());
            }
        }
    }
    let mut is_kept = is_kept.into_iter();
    jobs.retain(|_| is_kept.next() == Some(true));
}

fn resolve(path: &Path) -> Result<PathBuf, FileError> {
    super::real_path(path).map_err(|error| {
        let cause = match (path.is_symlink(), error.kind()) {
            // Such as the pipe that a shell's `<(...)` stands for.
            (true, _) if path.exists() => "not a regular file".to_owned(),
            (true, std::io::ErrorKind::NotFound) => {
                "dangling symbolic link: its target does not exist".to_owned()
            }
            (true, _) => format!("cannot follow the symbolic link, which may be a loop: {error}"),
            (false, _) => format!("cannot read: {error}"),
        };
        FileError::new(path, cause)
    })
}
