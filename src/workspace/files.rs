//! What stands for the file system.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{FileKind, SourceFile, path_in};
use crate::syntax::SyntaxError;
use crate::text::{LineIndex, Text};

/// Read access to files, by absolute path.
pub trait Files: Sync {
    fn read(&self, path: &Path) -> io::Result<Text>;

    fn open(&self, path: &Path) -> Arc<SourceFile> {
        Arc::new(SourceFile::new(path.into(), self.read(path)))
    }

    /// The file, if it can be read and `is_wanted` accepts its start. That spares reading much of a large one.
    fn open_if(&self, path: &Path, is_wanted: fn(&[u8]) -> bool) -> Option<Arc<SourceFile>> {
        Some(self.open(path)).filter(|file| file.text().is_ok_and(|text| is_wanted(text)))
    }

    /// All that a folder holds, whatever Git ignores.
    fn list(&self, folder: &Path) -> Arc<Listing>;

    /// The path without symbolic links, if it exists.
    fn real_path(&self, path: &Path) -> Option<PathBuf>;

    /// The top of the repository that holds `folder`; without one, the working directory. It is at or above `folder`.
    fn repository_root(&self, folder: &Path) -> PathBuf;

    /// The files of the repository at `root`, in order of their folders.
    fn repository_files(&self, root: &Path) -> Result<Vec<FolderFiles>, FileError>;
}

/// `folder` and each one above it, as far as the top of its repository.
pub fn up_to_repository_root<'p>(
    files: &dyn Files,
    folder: &'p Path,
) -> impl Iterator<Item = &'p Path> + use<'p> {
    let root = files.repository_root(folder);
    folder.ancestors().take_while(move |folder| folder.starts_with(&root))
}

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
    pub fn is_readable_file(self) -> bool {
        matches!(self, Self::File | Self::LinkToFile)
    }

    pub fn is_link(self) -> bool {
        matches!(self, Self::LinkToFile | Self::LinkToFolder | Self::BrokenLink)
    }
}

pub struct Entry {
    pub name: OsString,
    pub kind: EntryKind,
}

/// What one folder holds.
pub struct Listing {
    pub folder: Arc<Path>,
    /// Sorted by name.
    pub entries: Vec<Entry>,
    /// Why the entries are missing, if the folder cannot be read.
    pub error: Option<io::Error>,
}

impl Listing {
    /// False if nothing has this name, even on a file system that ignores case.
    pub fn may_hold(&self, name: &str) -> bool {
        self.entries.iter().any(|entry| entry.name.eq_ignore_ascii_case(name))
    }

    pub fn position_of(&self, name: &OsStr) -> Option<usize> {
        self.entries.binary_search_by_key(&name, |entry| &entry.name).ok()
    }

    pub fn kind_of(&self, name: &OsStr) -> Option<EntryKind> {
        Some(self.entries[self.position_of(name)?].kind)
    }

    /// The names of the regular files and of the links to such.
    pub fn file_names(&self) -> impl Iterator<Item = &OsStr> {
        self.entries.iter().filter(|entry| entry.kind.is_readable_file()).map(|entry| &*entry.name)
    }

    pub fn path_of(&self, entry: &Entry) -> PathBuf {
        path_in(&self.folder, &entry.name)
    }
}

/// The entries of one folder that belong to its repository, and so are not ignored.
#[derive(Clone)]
pub struct FolderFiles {
    pub listing: Arc<Listing>,
    /// Into the listing's entries, ascending.
    pub positions: Vec<usize>,
}

impl FolderFiles {
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.positions.iter().map(|position| &self.listing.entries[*position])
    }

    /// The paths of the regular files and of the links to such.
    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.entries().filter(|entry| entry.kind.is_readable_file()).map(|entry| self.listing.path_of(entry))
    }

    pub fn paths_of_kind(&self, kind: FileKind) -> impl Iterator<Item = PathBuf> {
        let is_wanted =
            move |entry: &&Entry| entry.kind.is_readable_file() && FileKind::of(entry.name.as_ref()) == kind;
        self.entries().filter(is_wanted).map(|entry| self.listing.path_of(entry))
    }
}

/// A file that was needed and could not be used.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FileError {
    pub path: PathBuf,
    /// The line and the column.
    pub place: Option<(usize, usize)>,
    pub cause: String,
    /// For a file that was not asked for.
    pub needed_because: Option<String>,
}

impl FileError {
    pub fn new(path: &Path, cause: impl Into<String>) -> Self {
        Self { path: path.to_owned(), place: None, cause: cause.into(), needed_because: None }
    }

    pub fn needed_because(&self, reason: String) -> Self {
        Self { needed_because: Some(reason), ..self.clone() }
    }

    pub fn syntax(path: &Path, text: &[u8], error: &SyntaxError) -> Self {
        Self { place: Some(LineIndex::new(text).locate(error.offset)), ..Self::new(path, &error.cause) }
    }
}
