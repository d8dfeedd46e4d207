//! Listing a folder tree in parallel, as `.gitignore` files allow.
//!
//! The `ignore` crate's own walker hides ignored files, and those can still be readers in a module.

use std::ffi::OsString;
use std::fs::{self, DirEntry};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::module::FileError;

/// The ignore rules in force in a folder, nearest last.
#[derive(Clone, Default)]
pub struct Ignores(Vec<Arc<Gitignore>>);

impl Ignores {
    /// The rules of the folders above `folder`, up to the top of its work tree if it is in one.
    pub fn above(folder: &Path, git_root: Option<&Path>) -> Self {
        let above = folder
            .ancestors()
            .skip(1)
            .take_while(|above| git_root.is_none_or(|root| above.starts_with(root)));
        above
            .collect::<Vec<_>>()
            .into_iter()
            .rfold(Self::default(), |ignores, above| ignores.within(above, |name| above.join(name).exists()))
    }

    fn within(mut self, folder: &Path, has: impl Fn(&str) -> bool) -> Self {
        let is_top = has(".git");
        if is_top {
            // The rules above belong to another repository.
            self.0.clear();
        }
        for file in [is_top.then_some(".git/info/exclude"), has(".gitignore").then_some(".gitignore")]
            .into_iter()
            .flatten()
        {
            let mut builder = GitignoreBuilder::new(folder);
            // Like Git, skip a file or a pattern that cannot be read.
            builder.add(folder.join(file));
            self.0.extend(builder.build().ok().filter(|rules| !rules.is_empty()).map(Arc::new));
        }
        self
    }

    fn ignores(&self, path: &Path, is_folder: bool) -> bool {
        let mut matches = self.0.iter().rev().map(|rules| rules.matched(path, is_folder));
        matches.find(|found| !found.is_none()).is_some_and(|found| found.is_ignore())
    }
}

/// Each list is in no particular order.
#[derive(Default)]
pub struct Walk {
    /// By folder: regular files, and links that lead to one or nowhere, each with whether it is a link.
    pub files: Vec<(PathBuf, Vec<(PathBuf, bool)>)>,
    /// The folders that were not entered although Git tracks them.
    pub skipped: Vec<(PathBuf, Ignores)>,
    pub errors: Vec<FileError>,
    /// The names of the files in each folder that was entered, ignored ones too.
    pub listings: HashMap<OsString, Vec<OsString>>,
}

struct Walker<F> {
    walk: Mutex<Walk>,
    is_skipped: F,
}

impl Walk {
    /// With `in_parallel` it uses the thread pool, so it must then not be called from one of the pool's threads.
    pub fn new(
        root: &Path,
        above: Ignores,
        in_parallel: bool,
        is_skipped: impl Fn(&Path) -> bool + Sync,
    ) -> Self {
        let walker = Walker { walk: Mutex::default(), is_skipped };
        let mut pending = vec![(root.to_owned(), above)];
        while let Some((folder, ignores)) = pending.pop() {
            pending.extend(walker.read(&folder, ignores));
            // A single module is listed before threads would have started.
            if in_parallel && pending.len() > 1 {
                rayon::scope(|scope| walker.spread(scope, std::mem::take(&mut pending)));
            }
        }
        walker.walk.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Whether an entry is a regular file or a link to one. Opening a named pipe would wait for a writer.
pub fn is_file(entry: &DirEntry) -> bool {
    entry.file_type().is_ok_and(|kind| kind.is_file() || (kind.is_symlink() && entry.path().is_file()))
}

impl<F: Fn(&Path) -> bool + Sync> Walker<F> {
    fn spread<'s>(&'s self, scope: &rayon::Scope<'s>, folders: Vec<(PathBuf, Ignores)>) {
        for (folder, ignores) in folders {
            scope.spawn(move |scope| self.spread(scope, self.read(&folder, ignores)));
        }
    }

    /// Records a folder's files, and returns the folders in it that are to be entered.
    fn read(&self, folder: &Path, above: Ignores) -> Vec<(PathBuf, Ignores)> {
        let record = || self.walk.lock().unwrap_or_else(PoisonError::into_inner);
        let named = |entry: DirEntry| (entry.file_name(), entry);
        let entries = fs::read_dir(folder)
            .and_then(|entries| entries.map(|entry| entry.map(named)).collect::<Result<Vec<_>, _>>());
        let entries = match entries {
            Ok(entries) => entries,
            Err(error) => {
                record().errors.push(FileError::new(folder, format!("cannot read: {error}")));
                return Vec::new();
            }
        };
        let ignores = above.within(folder, |wanted| entries.iter().any(|(name, _)| name == wanted));
        let (mut names, mut files, mut folders) = (Vec::new(), Vec::new(), Vec::new());
        for (name, entry) in entries {
            let (path, kind) = (entry.path(), entry.file_type().ok());
            let (is_file, is_link) = (is_file(&entry), kind.is_some_and(|kind| kind.is_symlink()));
            names.extend(is_file.then_some(name));
            if kind.is_some_and(|kind| kind.is_dir()) {
                folders.extend((!ignores.ignores(&path, true)).then(|| (path, ignores.clone())));
            } else if (is_file || (is_link && !path.exists())) && !ignores.ignores(&path, false) {
                files.push((path, is_link));
            }
        }
        let (skipped, entered): (Vec<_>, _) =
            folders.into_iter().partition(|(path, _)| (self.is_skipped)(path));
        let mut walk = record();
        walk.files.push((folder.to_owned(), files));
        walk.skipped.extend(skipped);
        walk.listings.insert(folder.into(), names);
        entered
    }
}
