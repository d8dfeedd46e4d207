//! The uses of a file in the modules at and above its folder, which take no search of the repository.

use std::cell::RefCell;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use memchr::memmem::Finder;

use super::{Use, Uses, path_uses};
use crate::workspace::{
    FileKind, Module, PathPattern, Workspace, file_name_of, folder_of, up_to_repository_root,
};

/// For each file that is named exactly, its uses.
type ByFile = HashMap<PathBuf, Vec<Use>>;

/// By folder and by the extension of the files asked about.
#[derive(Default)]
pub struct UsesAbove(RefCell<HashMap<(PathBuf, OsString), ByFile>>);

impl UsesAbove {
    pub fn of(&self, workspace: &Workspace<'_>, real_path: &Path) -> Uses {
        let extension = real_path.extension().unwrap_or_else(|| file_name_of(real_path));
        let (mut known, mut uses) = (self.0.borrow_mut(), Uses::default());
        for folder in up_to_repository_root(workspace.files(), folder_of(real_path)) {
            let find = || exact_uses(workspace, &workspace.module(folder), extension.as_encoded_bytes());
            let by_file = known.entry((folder.into(), extension.into())).or_insert_with(find);
            uses.paths.extend(by_file.get(real_path).into_iter().flatten().cloned());
        }
        uses
    }
}

fn exact_uses(workspace: &Workspace<'_>, module: &Module<'_>, extension: &[u8]) -> ByFile {
    // With the quote that ends the path, or every `document.json` reference would have its file parsed.
    let path_end = [extension, b"\""].concat();
    let (path_end, mut by_file) = (Finder::new(&path_end), ByFile::default());
    for file in module.members().iter().filter(|file| file.kind() == FileKind::Configuration) {
        if !file.text().is_ok_and(|text| path_end.find(text).is_some()) {
            continue;
        }
        let Ok(tree) = file.tree() else { continue };
        for used in path_uses(tree, module.folder(), workspace.files()) {
            if let PathPattern::Exact(path) = &used.pattern {
                by_file.entry(path.clone()).or_default().push(Use::spelled(file.path(), &used));
            }
        }
    }
    by_file
}
