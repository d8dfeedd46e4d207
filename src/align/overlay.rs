//! The files as `align` reads them: with the edits made so far, and without those that OpenTofu passes over.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::AlignedFile;
use crate::text::Text;
use crate::workspace::{Entry, FileError, Files, FolderFiles, Listing};

pub struct Overlay<'f> {
    files: &'f dyn Files,
    /// By real path.
    pub texts: BTreeMap<PathBuf, Text>,
}

impl<'f> Overlay<'f> {
    pub fn new(files: &'f dyn Files, edited: &[AlignedFile]) -> Self {
        Self { files, texts: edited.iter().map(|file| (file.real_path.clone(), file.new.clone())).collect() }
    }
}

impl Files for Overlay<'_> {
    fn read(&self, path: &Path) -> io::Result<Text> {
        let real_path = if self.texts.is_empty() { None } else { self.real_path(path) };
        match real_path.and_then(|path| self.texts.get(&path)) {
            Some(text) => Ok(text.clone()),
            None => self.files.read(path),
        }
    }

    fn list(&self, folder: &Path) -> Arc<Listing> {
        let listing = self.files.list(folder);
        if !listing.entries.iter().any(|entry| is_replaced(entry, &listing)) {
            return listing;
        }
        let kept = listing.entries.iter().filter(|entry| !is_replaced(entry, &listing));
        let entries = kept.map(|entry| Entry { name: entry.name.clone(), kind: entry.kind }).collect();
        Arc::new(Listing { folder: listing.folder.clone(), entries, error: None })
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        self.files.real_path(path)
    }

    fn repository_root(&self, folder: &Path) -> PathBuf {
        self.files.repository_root(folder)
    }

    fn repository_files(&self, root: &Path) -> Result<Vec<FolderFiles>, FileError> {
        self.files.repository_files(root)
    }
}

/// `main.tofu` takes the place of `main.tf`.
fn is_replaced(entry: &Entry, listing: &Listing) -> bool {
    let name = entry.name.to_string_lossy();
    [(".tf", ".tofu"), (".tf.json", ".tofu.json")].iter().any(|(end, other_end)| {
        let twin = name.strip_suffix(end).map(|stem| [stem, other_end].concat());
        twin.and_then(|twin| listing.kind_of(twin.as_ref())).is_some_and(|kind| kind.is_readable_file())
    })
}
