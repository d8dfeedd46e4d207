//! What a run knows of its repositories. All threads share it, and each part is found when it is first needed.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::calls::read_links;
use super::search::claims_in_repository;
use super::units::links_of_loose_file;
use super::{Claims, Sought};
use crate::workspace::{Files, Link, LinkReaders, OnceMap, Repositories, Workspace, folder_of};

const LINK_READERS: LinkReaders = LinkReaders { of_folder: read_links, of_loose_file: links_of_loose_file };

pub struct Index<'f> {
    files: &'f dyn Files,
    repositories: Arc<Repositories>,
    /// By the root of the repository.
    claims: OnceMap<(OsString, Sought), Claims>,
}

impl<'f> Index<'f> {
    /// `known_links` are those that a search might miss, since they may lie in another repository than their file.
    pub fn new(files: &'f dyn Files, known_links: Vec<Link>) -> Self {
        Self {
            files,
            repositories: Arc::new(Repositories::new(LINK_READERS, known_links)),
            claims: OnceMap::default(),
        }
    }

    /// A workspace for one thread.
    pub fn workspace(&self) -> Workspace<'f> {
        Workspace::new(self.files, self.repositories.clone())
    }

    /// A workspace that reads the repository's files with edits that change no call and no link.
    pub fn workspace_over<'e>(&self, edited: &'e dyn Files) -> Workspace<'e> {
        Workspace::new(edited, self.repositories.clone())
    }

    /// What the expressions of the repository that holds `path` may do with files of one kind.
    pub fn claims(&self, path: &Path, sought: Sought) -> Arc<Claims> {
        let root = self.files.repository_root(folder_of(path));
        self.claims.get_or_make((root.into(), sought), || claims_in_repository(self, path, sought))
    }

    /// Every path by which a file can be opened: its real one, the links to it, and the links to a folder above it.
    pub fn paths_to(&self, real_path: &Path, path: &Path) -> Vec<PathBuf> {
        let workspace = self.workspace();
        let repository = workspace.repository(folder_of(path));
        let mut paths = workspace.names_of(real_path, path);
        for above in real_path.ancestors().skip(1) {
            let below = real_path.strip_prefix(above).unwrap_or(real_path);
            paths.extend(repository.links_to(above).iter().map(|link| link.join(below)));
        }
        paths
    }
}

/// A workspace that shares nothing.
pub fn workspace(files: &dyn Files) -> Workspace<'_> {
    Index::new(files, Vec::new()).workspace()
}
