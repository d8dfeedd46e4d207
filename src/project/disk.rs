//! The real file system, as the lower layers see it.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use foldhash::HashMap;

use super::ignores::Ignores;
use super::open_files::OpenFiles;
use super::real_path;
use super::walk::{EntryKind, Listing, Walk, is_searched};
use crate::paths::RepositoryFiles;
use crate::syntax::MAX_FILE_BYTES;
use crate::text::{Text, mentions_statement};
use crate::workspace::{Files, SourceFile, normalize_path};

/// How much of a file is read to tell whether the rest is worth reading.
const HEAD_BYTES: usize = 64 << 10;

#[derive(Default)]
pub struct Disk {
    /// Without symbolic links.
    pub working_folder: PathBuf,
    /// Folders named on the command line: each stands for the repository of what lies outside the working directory.
    pub given_folders: Vec<PathBuf>,
    /// Standard input, and the file that it stands for.
    pub overlay: Option<(PathBuf, Text)>,
    roots: Mutex<HashMap<OsString, Option<PathBuf>>>,
    /// The folders that were walked or searched, so that a module or a search of the repository need not list them again.
    listings: RwLock<HashMap<OsString, Arc<Listing>>>,
    pub open_files: OpenFiles,
}

impl Disk {
    pub fn new() -> io::Result<Self> {
        Ok(Self { working_folder: real_path(".")?, ..Self::default() })
    }

    /// An absolute path with no symbolic link before its last component.
    pub fn locate(&self, path: &Path) -> PathBuf {
        let path = self.working_folder.join(path);
        let real_folder = path.parent().and_then(|folder| real_path(folder).ok());
        real_folder
            .zip(path.file_name())
            .map_or_else(|| normalize_path(&path), |(folder, name)| folder.join(name))
    }

    /// The top of the Git work tree that holds `folder`.
    pub fn git_root(&self, folder: &Path) -> Option<PathBuf> {
        let cache = || self.roots.lock().unwrap_or_else(PoisonError::into_inner);
        let known = cache().get(folder.as_os_str()).cloned();
        known.unwrap_or_else(|| {
            let may_be_top = self.listing(folder).is_none_or(|listing| listing.may_hold(".git"));
            let root = if may_be_top && folder.join(".git").exists() {
                Some(folder.to_owned())
            } else {
                folder.parent().and_then(|parent| self.git_root(parent))
            };
            cache().insert(folder.into(), root.clone());
            root
        })
    }

    /// Lists `root` and the folders below it that `to_enter` picks from each listing.
    pub fn walk(&self, root: &Path, to_enter: impl Fn(&Listing) -> Vec<PathBuf> + Sync) -> Walk {
        let walk = Walk::new(root, self.ignores_above(root), to_enter);
        let by_folder =
            walk.listings.iter().map(|listing| (listing.folder.as_os_str().into(), listing.clone()));
        self.listings.write().unwrap_or_else(PoisonError::into_inner).extend(by_folder);
        walk
    }

    fn ignores_above(&self, folder: &Path) -> Ignores {
        Ignores::above(folder, self.git_root(folder).as_deref())
    }

    fn listing(&self, folder: &Path) -> Option<Arc<Listing>> {
        self.listings.read().unwrap_or_else(PoisonError::into_inner).get(folder.as_os_str()).cloned()
    }

    /// The real path, if the walk has seen every part of it to be no link. The system would be asked for each part.
    fn real_path_by_listings(&self, path: &Path) -> Option<PathBuf> {
        let listings = self.listings.read().unwrap_or_else(PoisonError::into_inner);
        let mut real = self.working_folder.clone();
        for part in path.strip_prefix(&self.working_folder).ok()?.components() {
            let listing = listings.get(real.as_os_str())?;
            if part == Component::ParentDir {
                real.pop();
            } else if matches!(listing.kind_of(part.as_os_str())?, EntryKind::File | EntryKind::Folder) {
                real.push(part);
            } else {
                return None;
            }
        }
        Some(real)
    }

    fn visit_files(
        &self,
        folder: &Path,
        above: &dyn Fn() -> Ignores,
        visit: &mut dyn FnMut(&Path, &OsStr, bool),
    ) {
        let read = || {
            let listing = Arc::new(Listing::read(folder, above()).ok()?);
            self.listings
                .write()
                .unwrap_or_else(PoisonError::into_inner)
                .insert(folder.into(), listing.clone());
            Some(listing)
        };
        let Some(listing) = self.listing(folder).or_else(read) else { return };
        listing.files_and_links().for_each(|file| visit(folder, &file.name, file.kind != EntryKind::File));
        for entry in listing.folders().filter(|entry| is_searched(&entry.name)) {
            self.visit_files(&listing.path_of(entry), &|| listing.ignores.clone(), visit);
        }
    }

    /// Reads a file, but no more than its head if `is_wanted` rejects that.
    /// One byte past the size limit is enough to refuse it.
    fn read_if(&self, path: &Path, is_wanted: impl Fn(&[u8]) -> bool) -> io::Result<Text> {
        if let Some((_, text)) = self.overlay.as_ref().filter(|(name, _)| name == path) {
            return Ok(text.clone());
        }
        let mut file = File::open(path)?;
        let size = usize::try_from(file.metadata()?.len()).unwrap_or(usize::MAX).min(MAX_FILE_BYTES + 1);
        let mut text = vec![0; size.min(HEAD_BYTES)];
        file.read_exact(&mut text)?;
        if size > HEAD_BYTES && is_wanted(&text) {
            text.resize(size, 0);
            file.read_exact(&mut text[HEAD_BYTES..])?;
        }
        Ok(text.into())
    }
}

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<Text> {
        self.read_if(path, |_| true)
    }

    fn open(&self, path: PathBuf) -> Arc<SourceFile> {
        self.open_files.open(path, |path| self.read(path))
    }

    fn list(&self, folder: &Path) -> Vec<OsString> {
        let mut names: Vec<_> = if let Some(listing) = self.listing(folder) {
            let files = listing.entries.iter().filter(|entry| entry.kind.is_readable_file());
            files.map(|entry| entry.name.clone()).collect()
        } else {
            let entries = fs::read_dir(folder).into_iter().flatten().flatten();
            let files = entries.filter(|entry| EntryKind::of_entry(entry).is_readable_file());
            files.map(|entry| entry.file_name()).collect()
        };
        let overlay = self.overlay.iter().filter(|(path, _)| path.parent() == Some(folder));
        names.extend(overlay.filter_map(|(path, _)| Some(path.file_name()?.to_owned())));
        names.sort_unstable();
        names.dedup();
        names
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        // Most paths that the walk has not seen do not exist, which one question to the system tells.
        self.real_path_by_listings(path).or_else(|| if path.exists() { real_path(path).ok() } else { None })
    }

    fn repository_root(&self, folder: &Path) -> PathBuf {
        self.git_root(folder).unwrap_or_else(|| {
            let mut candidates = std::iter::once(&self.working_folder).chain(&self.given_folders);
            candidates.find(|root| folder.starts_with(root)).map_or_else(|| folder.to_owned(), Clone::clone)
        })
    }

    fn for_each_file(&self, root: &Path, visit: &mut dyn FnMut(&Path, &OsStr, bool)) {
        self.visit_files(root, &|| self.ignores_above(root), visit);
    }
}

impl RepositoryFiles for Disk {
    fn has_walked(&self, root: &Path) -> bool {
        // When a search begins differs from run to run, so its listings do not count.
        self.listing(root).is_some_and(|listing| listing.is_walked)
    }

    fn may_hold_policy(&self, path: &Path) -> bool {
        // A large JSON file without a statement in its head is data.
        self.read_if(path, |_| false).is_ok_and(|head| mentions_statement(&head))
    }

    fn read_text(&self, path: &Path) -> Option<Text> {
        let is_text = |text: &[u8]| memchr::memchr(0, &text[..text.len().min(HEAD_BYTES)]).is_none();
        self.read_if(path, is_text).ok().filter(|text| is_text(text))
    }
}
