//! A module of one file, in memory.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};

use crate::paths::RepositoryFiles;
use crate::text::Text;
use crate::workspace::Files;

pub const FOLDER: &str = "/module";
pub const PATH: &str = "/module/main.tf";

pub struct OneFile(pub Text);

impl Files for OneFile {
    fn read(&self, path: &Path) -> io::Result<Text> {
        self.read_text(path).ok_or(io::ErrorKind::NotFound.into())
    }

    fn list(&self, _: &Path) -> Vec<OsString> {
        vec!["main.tf".into()]
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        [FOLDER, PATH].into_iter().map(PathBuf::from).find(|known| known == path)
    }

    fn repository_root(&self, folder: &Path) -> PathBuf {
        folder.into()
    }

    fn for_each_file(&self, root: &Path, visit: &mut dyn FnMut(&Path, &OsStr, bool)) {
        visit(root, "main.tf".as_ref(), false);
    }
}

impl RepositoryFiles for OneFile {
    fn has_walked(&self, _: &Path) -> bool {
        // Both ways of finding the locals to trace get their share of inputs.
        self.0.len().is_multiple_of(2)
    }

    fn may_hold_policy(&self, _: &Path) -> bool {
        false
    }

    fn read_text(&self, path: &Path) -> Option<Text> {
        (path == Path::new(PATH)).then(|| self.0.clone())
    }
}
