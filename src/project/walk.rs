//! Listing a folder tree, as `.gitignore` files allow.
//!
//! The `ignore` crate's own walker hides ignored files, and those can still be readers in a module.

use std::ffi::{OsStr, OsString};
use std::fs::{self, DirEntry};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::ignores::Ignores;
use crate::workspace::{FileError, is_download_folder, path_in};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EntryKind {
    File,
    LinkToFile,
    /// A link that leads nowhere, or round a loop.
    BrokenLink,
    Folder,
    LinkToFolder,
    /// Something that is not safe to open: a named pipe would wait for a writer.
    Other,
}

impl EntryKind {
    pub fn of_entry(entry: &DirEntry) -> Self {
        let Ok(kind) = entry.file_type() else { return Self::Other };
        match kind {
            _ if kind.is_file() => Self::File,
            _ if kind.is_dir() => Self::Folder,
            _ if !kind.is_symlink() => Self::Other,
            _ => match fs::metadata(entry.path()) {
                Ok(target) if target.is_file() => Self::LinkToFile,
                Ok(target) if target.is_dir() => Self::LinkToFolder,
                Ok(_) => Self::Other,
                Err(_) => Self::BrokenLink,
            },
        }
    }

    pub fn is_readable_file(self) -> bool {
        matches!(self, Self::File | Self::LinkToFile)
    }
}

pub struct Entry {
    pub name: OsString,
    pub kind: EntryKind,
    is_ignored: bool,
}

/// What one folder holds.
pub struct Listing {
    pub folder: Arc<Path>,
    /// Sorted by name.
    pub entries: Vec<Entry>,
    /// The rules in force in it.
    pub ignores: Ignores,
    /// False if only a search of the repository has listed it.
    pub is_walked: bool,
}

impl Listing {
    pub fn read(folder: &Path, above: Ignores) -> io::Result<Self> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            entries.push(Entry {
                name: entry.file_name(),
                kind: EntryKind::of_entry(&entry),
                is_ignored: false,
            });
        }
        entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        let ignores = above.within(folder, |name| entries.iter().any(|entry| entry.name == name));
        if !ignores.is_empty() {
            for entry in &mut entries {
                entry.is_ignored =
                    ignores.ignores(&path_in(folder, &entry.name), entry.kind == EntryKind::Folder);
            }
        }
        Ok(Self { folder: folder.into(), entries, ignores, is_walked: false })
    }

    /// False if nothing has this name, even on a file system that ignores case.
    pub fn may_hold(&self, name: &str) -> bool {
        self.entries.iter().any(|entry| entry.name.eq_ignore_ascii_case(name))
    }

    pub fn kind_of(&self, name: &OsStr) -> Option<EntryKind> {
        Some(self.entries[self.entries.binary_search_by_key(&name, |entry| &entry.name).ok()?].kind)
    }

    /// The files and links to files that Git does not ignore, broken links too.
    pub fn files(&self) -> impl Iterator<Item = &Entry> {
        self.files_and_links().filter(|entry| entry.kind != EntryKind::LinkToFolder)
    }

    /// The same, with the links to folders.
    pub fn files_and_links(&self) -> impl Iterator<Item = &Entry> {
        let is_wanted = |entry: &Entry| !matches!(entry.kind, EntryKind::Folder | EntryKind::Other);
        self.entries.iter().filter(move |entry| is_wanted(entry) && !entry.is_ignored)
    }

    /// The folders that Git does not ignore.
    pub fn folders(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.kind == EntryKind::Folder && !entry.is_ignored)
    }

    pub fn path_of(&self, entry: &Entry) -> PathBuf {
        path_in(&self.folder, &entry.name)
    }
}

/// Whether a search of the repository enters a folder of this name.
pub fn is_searched(name: &OsStr) -> bool {
    name != ".git" && !is_download_folder(name)
}

/// The listings of a folder tree, read in parallel.
#[derive(Default)]
pub struct Walk {
    /// In order of path.
    pub listings: Vec<Arc<Listing>>,
    pub errors: Vec<FileError>,
}

impl Walk {
    /// `to_enter` picks among the folders of a listing. This uses the thread pool, so no thread of it may call it.
    pub fn new(root: &Path, above: Ignores, to_enter: impl Fn(&Listing) -> Vec<PathBuf> + Sync) -> Self {
        let walker = Walker { walk: Mutex::default(), to_enter };
        let mut pending = walker.read(root, above);
        // A single module is listed before threads would have started.
        while let [(folder, ignores)] = &pending[..] {
            pending = walker.read(folder, ignores.clone());
        }
        if !pending.is_empty() {
            rayon::scope(|scope| walker.spread(scope, pending));
        }
        let mut walk = walker.walk.into_inner().unwrap_or_else(PoisonError::into_inner);
        walk.listings.sort_by(|a, b| a.folder.cmp(&b.folder));
        walk
    }
}

struct Walker<F> {
    walk: Mutex<Walk>,
    to_enter: F,
}

impl<F: Fn(&Listing) -> Vec<PathBuf> + Sync> Walker<F> {
    fn spread<'s>(&'s self, scope: &rayon::Scope<'s>, folders: Vec<(PathBuf, Ignores)>) {
        // A thread takes its newest work first, so this leaves the listings in long sorted runs.
        for (folder, ignores) in folders.into_iter().rev() {
            scope.spawn(move |scope| self.spread(scope, self.read(&folder, ignores)));
        }
    }

    /// Records a folder's listing, and returns the folders in it that are to be entered.
    fn read(&self, folder: &Path, above: Ignores) -> Vec<(PathBuf, Ignores)> {
        let record = || self.walk.lock().unwrap_or_else(PoisonError::into_inner);
        match Listing::read(folder, above) {
            Ok(listing) => {
                let below = (self.to_enter)(&listing);
                let below = below.into_iter().map(|folder| (folder, listing.ignores.clone())).collect();
                record().listings.push(Arc::new(Listing { is_walked: true, ..listing }));
                below
            }
            Err(error) => {
                record().errors.push(FileError::new(folder, format!("cannot read: {error}")));
                Vec::new()
            }
        }
    }
}
