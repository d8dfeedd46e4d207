//! A repository as a whole: its files, its symbolic links and its graph. Each is found once, for all threads.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

use super::{FileError, Files, FolderFiles, Graph, Links, OnceMap, Workspace};

/// A symbolic link.
#[derive(Clone)]
pub struct Link {
    pub path: PathBuf,
    pub real_path: PathBuf,
}

pub struct Repository {
    pub root: PathBuf,
    pub folders: Vec<FolderFiles>,
    /// Why its files could not be listed. Nothing in it may then be rewritten.
    pub error: Option<FileError>,
    /// By the real path that they lead to.
    links: HashMap<OsString, Vec<PathBuf>>,
    pub(super) graph: OnceLock<Arc<Graph>>,
}

impl Repository {
    fn at(files: &dyn Files, root: &Path, known_links: &[Link]) -> Self {
        let (folders, error) = match files.repository_files(root) {
            Ok(folders) => (folders, None),
            Err(error) => (Vec::new(), Some(error)),
        };
        let mut links = HashMap::<OsString, Vec<PathBuf>>::default();
        for link in known_links {
            links.entry(link.real_path.clone().into()).or_default().push(link.path.clone());
        }
        // Terraform also loads a link that Git ignores.
        for listing in folders.iter().map(|folder| &folder.listing) {
            for entry in listing.entries.iter().filter(|entry| entry.kind.is_link()) {
                let path = listing.path_of(entry);
                if let Some(real_path) = files.real_path(&path) {
                    links.entry(real_path.into()).or_default().push(path);
                }
            }
        }
        Self { root: root.into(), folders, error, links, graph: OnceLock::new() }
    }

    pub fn links_to(&self, real_path: &Path) -> &[PathBuf] {
        self.links.get(real_path.as_os_str()).map_or(&[], Vec::as_slice)
    }
}

/// How to read what files say about other files and folders.
#[derive(Clone, Copy)]
pub struct LinkReaders {
    pub of_folder: for<'w> fn(&'w Workspace<'w>, &Path) -> Links,
    /// For a Terragrunt file that is no known part of a unit.
    pub of_loose_file: for<'w> fn(&'w Workspace<'w>, &Path) -> Links,
}

/// The repositories that a run has needed.
pub struct Repositories {
    by_root: OnceMap<OsString, Repository>,
    pub(super) link_readers: LinkReaders,
    /// Links that a search might miss, since they may lie in another repository than their file.
    known_links: Vec<Link>,
}

impl Repositories {
    pub fn new(link_readers: LinkReaders, known_links: Vec<Link>) -> Self {
        Self { by_root: OnceMap::default(), link_readers, known_links }
    }

    pub(super) fn holding(&self, files: &dyn Files, folder: &Path) -> Arc<Repository> {
        let root = files.repository_root(folder);
        self.by_root.get_or_make(root.clone().into(), || Repository::at(files, &root, &self.known_links))
    }
}
