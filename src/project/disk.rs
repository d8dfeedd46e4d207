//! The real file system, as the lower layers see it. Each folder is listed once, and each file is read once.

use std::ffi::OsString;
use std::fs::{self, DirEntry, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use foldhash::HashMap;

use super::open_files::OpenFiles;
use super::real_path;
use super::walk::{FolderNames, git_files, is_work_tree, plain_walk};
use crate::syntax::MAX_FILE_BYTES;
use crate::text::Text;
use crate::workspace::{
    Entry, EntryKind, FileError, FileKind, Files, FolderFiles, Listing, OnceMap, SourceFile, file_name_of,
    folder_of, in_parallel, is_download_folder, normalize_path,
};

/// How much of a file is read to tell whether the rest is worth reading.
const HEAD_BYTES: usize = 64 << 10;

#[derive(Default)]
pub struct Disk {
    /// Without symbolic links.
    pub working_folder: PathBuf,
    /// Folders named on the command line. They belong to their repository even if Git ignores them, and outside Git
    /// each stands for the repository of what lies outside the working directory.
    pub given_folders: Vec<PathBuf>,
    /// The folders of the files named on the command line.
    pub folders_of_given_files: Vec<PathBuf>,
    /// Standard input, and the file that it stands for.
    pub overlay: Option<(PathBuf, Text)>,
    roots: Mutex<HashMap<OsString, Option<PathBuf>>>,
    git_files: OnceMap<PathBuf, Result<Vec<FolderNames>, FileError>>,
    listings: RwLock<HashMap<OsString, Arc<Listing>>>,
    open_files: OpenFiles,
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
            let may_be_top = self.known_listing(folder).is_none_or(|listing| listing.may_hold(".git"));
            let root = if may_be_top && is_work_tree(folder) {
                Some(folder.to_owned())
            } else {
                folder.parent().and_then(|parent| self.git_root(parent))
            };
            cache().insert(folder.into(), root.clone());
            root
        })
    }

    /// The files of `root` and of the folders below it that `enters` accepts. A submodule is one of the entries.
    pub fn walk(&self, root: &Path, enters: &dyn Fn(&Path) -> bool) -> Result<Vec<FolderFiles>, FileError> {
        let top = self.git_root(root);
        if let Some(top) = &top {
            let all = self.git_files.get_or_make(top.clone(), || git_files(top));
            let all = all.as_ref().as_ref().map_err(Clone::clone)?;
            let first = all.partition_point(|(folder, _)| folder.as_path() < root);
            let below = &all[first..first + all[first..].partition_point(|(it, _)| it.starts_with(root))];
            // A folder that Git ignores as a whole is walked all the same, since it was asked for by name.
            if root == top || !below.is_empty() {
                let is_entered = |folder: &Path| folder.ancestors().take_while(|it| *it != root).all(enters);
                let entered: Vec<_> = below.iter().filter(|(folder, _)| is_entered(folder)).collect();
                let mut folders = in_parallel(&entered, |share| {
                    share.map(|(folder, names)| self.files_named(folder, names))
                });
                // Git still names the files of a tracked folder that has become a link.
                folders.retain(|files| !self.is_behind_link(&files.listing.folder, root));
                return Ok(folders);
            }
        }
        let walk = plain_walk(root, enters);
        let mut folders = in_parallel(&walk.folders, |share| share.map(|folder| self.all_files(folder)));
        for work_tree in walk.work_trees.iter().filter(|_| top.is_none()) {
            folders.extend(self.walk(work_tree, enters)?);
        }
        Ok(folders)
    }

    fn is_behind_link(&self, folder: &Path, root: &Path) -> bool {
        let is_link =
            |it: &Path| self.list(folder_of(it)).kind_of(file_name_of(it)).is_some_and(EntryKind::is_link);
        folder.ancestors().take_while(|it| it.as_os_str() != root.as_os_str()).any(is_link)
    }

    fn files_named(&self, folder: &Path, names: &[OsString]) -> FolderFiles {
        let listing = self.list(folder);
        let mut positions: Vec<_> = names.iter().filter_map(|name| listing.position_of(name)).collect();
        // Git names a file with a merge conflict once for each side.
        positions.sort_unstable();
        positions.dedup();
        FolderFiles { listing, positions }
    }

    fn all_files(&self, folder: &Path) -> FolderFiles {
        let listing = self.list(folder);
        let is_file = |position: &usize| listing.entries[*position].kind != EntryKind::Folder;
        FolderFiles { positions: (0..listing.entries.len()).filter(is_file).collect(), listing }
    }

    fn known_listing(&self, folder: &Path) -> Option<Arc<Listing>> {
        self.listings.read().unwrap_or_else(PoisonError::into_inner).get(folder.as_os_str()).cloned()
    }

    fn read_listing(&self, folder: &Path) -> Listing {
        let entry = |entry: DirEntry| Entry { name: entry.file_name(), kind: kind_of(&entry) };
        let read = fs::read_dir(folder).and_then(|entries| entries.map(|it| it.map(entry)).collect());
        let (mut entries, error): (Vec<Entry>, _) = match read {
            Ok(entries) => (entries, None),
            Err(error) => (Vec::new(), Some(error)),
        };
        if let Some((path, _)) = &self.overlay
            && folder_of(path) == folder
            && entries.iter().all(|entry| entry.name != file_name_of(path))
        {
            entries.push(Entry { name: file_name_of(path).into(), kind: EntryKind::File });
        }
        entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        Listing { folder: folder.into(), entries, error }
    }

    /// The real path, if the listings show every part of it to be no link. The system would be asked for each part.
    fn real_path_by_listings(&self, path: &Path) -> Option<PathBuf> {
        let mut real = self.working_folder.clone();
        for part in path.strip_prefix(&self.working_folder).ok()?.components() {
            if part == Component::ParentDir {
                real.pop();
            } else if matches!(
                self.list(&real).kind_of(part.as_os_str())?,
                EntryKind::File | EntryKind::Folder
            ) {
                real.push(part);
            } else {
                return None;
            }
        }
        Some(real)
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

fn kind_of(entry: &DirEntry) -> EntryKind {
    let Ok(kind) = entry.file_type() else { return EntryKind::Other };
    match kind {
        _ if kind.is_file() => EntryKind::File,
        _ if kind.is_dir() => EntryKind::Folder,
        _ if !kind.is_symlink() => EntryKind::Other,
        _ => match fs::metadata(entry.path()) {
            Ok(target) if target.is_file() => EntryKind::LinkToFile,
            Ok(target) if target.is_dir() => EntryKind::LinkToFolder,
            Ok(_) => EntryKind::Other,
            Err(_) => EntryKind::BrokenLink,
        },
    }
}

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<Text> {
        self.read_if(path, |_| true)
    }

    fn open(&self, path: &Path) -> Arc<SourceFile> {
        self.open_files.get(path).unwrap_or_else(|| self.open_files.add(path, self.read(path)))
    }

    fn open_if(&self, path: &Path, is_wanted: fn(&[u8]) -> bool) -> Option<Arc<SourceFile>> {
        let is_head_wanted = |text: &[u8]| is_wanted(&text[..text.len().min(HEAD_BYTES)]);
        if let Some(file) = self.open_files.get(path) {
            return file.text().is_ok_and(|text| is_head_wanted(text)).then_some(file);
        }
        let text = self.read_if(path, is_wanted).ok()?;
        let is_wanted = is_head_wanted(&text);
        // A document is looked at twice, as a policy and as a template. Scripts and prose are not worth keeping.
        let is_kept = FileKind::of(path) == FileKind::Document && (is_wanted || text.len() < HEAD_BYTES);
        let file = match is_kept {
            true => self.open_files.add(path, Ok(text)),
            false => Arc::new(SourceFile::new(path.into(), Ok(text))),
        };
        is_wanted.then_some(file)
    }

    fn list(&self, folder: &Path) -> Arc<Listing> {
        self.known_listing(folder).unwrap_or_else(|| {
            let listing = Arc::new(self.read_listing(folder));
            let mut listings = self.listings.write().unwrap_or_else(PoisonError::into_inner);
            listings.entry(folder.into()).or_insert(listing).clone()
        })
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        // Most paths that no listing shows do not exist, which one question to the system tells.
        self.real_path_by_listings(path).or_else(|| if path.exists() { real_path(path).ok() } else { None })
    }

    fn repository_root(&self, folder: &Path) -> PathBuf {
        self.git_root(folder).unwrap_or_else(|| {
            let mut candidates = std::iter::once(&self.working_folder).chain(&self.given_folders);
            candidates.find(|root| folder.starts_with(root)).map_or_else(|| folder.to_owned(), Clone::clone)
        })
    }

    fn repository_files(&self, root: &Path) -> Result<Vec<FolderFiles>, FileError> {
        let is_searched =
            |folder: &Path| !folder.ends_with(".git") && !is_download_folder(file_name_of(folder));
        let is_inside = |folder: &&PathBuf| folder.starts_with(root) && *folder != root;
        let mut pending: Vec<_> = self.given_folders.iter().filter(is_inside).cloned().collect();
        pending.push(root.into());
        let mut folders = Vec::new();
        while let Some(start) = pending.pop() {
            for folder in self.walk(&start, &is_searched)? {
                // A submodule is never rewritten, but its code may read what is.
                let inner = folder.entries().filter(|entry| entry.kind == EntryKind::Folder);
                pending.extend(inner.map(|it| folder.listing.path_of(it)).filter(|it| is_work_tree(it)));
                folders.push(folder);
            }
        }
        let given = self.folders_of_given_files.iter().filter(|folder| folder.starts_with(root));
        folders.extend(given.map(|folder| FolderFiles { listing: self.list(folder), positions: Vec::new() }));
        folders.sort_by(|a, b| a.listing.folder.cmp(&b.listing.folder));
        folders.dedup_by(|a, b| a.listing.folder == b.listing.folder);
        Ok(folders)
    }
}
