//! Listing a folder tree in parallel, as `.gitignore` files allow.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use foldhash::HashSet;
use ignore::{DirEntry, WalkBuilder, WalkState};

use crate::module::FileError;

/// Each list is in no particular order.
#[derive(Default)]
pub struct Walk {
    /// Regular files, and links that lead to one or nowhere, each with whether it is a link.
    pub files: Vec<(PathBuf, bool)>,
    pub skipped: Vec<PathBuf>,
    pub errors: Vec<FileError>,
    entered: HashSet<OsString>,
}

impl Walk {
    pub fn new(root: &Path, is_in_git: bool, is_skipped: impl Fn(&Path) -> bool + Sync) -> Self {
        let walk = Mutex::new(Self::default());
        let record = || walk.lock().unwrap_or_else(PoisonError::into_inner);
        let visit = |entry: DirEntry| {
            match entry.file_type() {
                Some(kind) if kind.is_dir() && entry.depth() > 0 && is_skipped(entry.path()) => {
                    record().skipped.push(entry.into_path());
                    return WalkState::Skip;
                }
                Some(kind) if kind.is_dir() => drop(record().entered.replace(entry.into_path().into())),
                Some(kind) if kind.is_file() => record().files.push((entry.into_path(), false)),
                Some(kind) if kind.is_symlink() && (entry.path().is_file() || !entry.path().exists()) => {
                    record().files.push((entry.into_path(), true));
                }
                _ => {}
            }
            WalkState::Continue
        };
        let mut builder = WalkBuilder::new(root);
        // Inside a work tree, a .gitignore above its top belongs to another repository.
        builder.hidden(false).ignore(false).git_global(false).require_git(is_in_git);
        builder.threads(std::thread::available_parallelism().map_or(1, usize::from)).build_parallel().run(
            || {
                Box::new(|entry| {
                    entry.map(visit).unwrap_or_else(|error| {
                        record().errors.extend(walk_error(root, &error));
                        WalkState::Continue
                    })
                })
            },
        );
        walk.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn has_entered(&self, folder: &Path) -> bool {
        self.entered.contains(folder.as_os_str())
    }
}

/// A folder that cannot be read is an error; a pattern in a `.gitignore` that cannot be is Git's business.
fn walk_error(path: &Path, error: &ignore::Error) -> Option<FileError> {
    match error {
        ignore::Error::WithPath { path, err } => walk_error(path, err),
        ignore::Error::WithDepth { err, .. } => walk_error(path, err),
        _ => error.io_error().map(|error| FileError::new(path, format!("cannot read: {error}"))),
    }
}
