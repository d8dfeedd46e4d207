//! A module of one file, in memory.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::text::Text;
use crate::workspace::{Entry, EntryKind, FileError, Files, FolderFiles, Listing};

pub const FOLDER: &str = "/module";
pub const PATH: &str = "/module/main.tf";

pub struct OneFile(pub Text);

impl Files for OneFile {
    fn read(&self, path: &Path) -> io::Result<Text> {
        (path == Path::new(PATH)).then(|| self.0.clone()).ok_or(io::ErrorKind::NotFound.into())
    }

    fn list(&self, folder: &Path) -> Arc<Listing> {
        let file =
            (folder == Path::new(FOLDER)).then(|| Entry { name: "main.tf".into(), kind: EntryKind::File });
        Arc::new(Listing { folder: folder.into(), entries: Vec::from_iter(file), error: None })
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        [FOLDER, PATH].into_iter().map(PathBuf::from).find(|known| known == path)
    }

    fn repository_root(&self, folder: &Path) -> PathBuf {
        folder.into()
    }

    fn repository_files(&self, _: &Path) -> Result<Vec<FolderFiles>, FileError> {
        Ok(vec![FolderFiles { listing: self.list(Path::new(FOLDER)), positions: vec![0] }])
    }
}
