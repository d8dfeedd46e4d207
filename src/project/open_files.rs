//! The HCL files that are open, so that the searches of a repository and the formatter read and parse each once.

use std::ffi::OsString;
use std::hash::BuildHasher;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use foldhash::HashMap;
use foldhash::fast::FixedState;

use crate::text::Text;
use crate::workspace::{FileKind, SourceFile};

/// Past this much text, files are read again instead of kept. Their trees take twice as much.
const MAX_BYTES: usize = 24 << 20;

#[derive(Default)]
pub struct OpenFiles(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    by_path: HashMap<OsString, Arc<SourceFile>>,
    /// By the hash of their text. Many repositories have a copy of one `context.tf` or `providers.tf` in every module.
    originals: HashMap<u64, Weak<SourceFile>>,
    bytes: usize,
}

impl OpenFiles {
    pub fn open(&self, path: PathBuf, read: impl FnOnce(&Path) -> io::Result<Text>) -> Arc<SourceFile> {
        if let Some(file) = self.kept().by_path.get(path.as_os_str()) {
            return file.clone();
        }
        let file = match read(&path) {
            Ok(text) if FileKind::of(&path) == FileKind::Configuration => self.original_or_copy(path, text),
            other => Arc::new(SourceFile::new(path, other)),
        };
        let kept = &mut *self.kept();
        if file.kind() != FileKind::Document
            && kept.bytes + text_bytes(&file) <= MAX_BYTES
            && kept.by_path.insert(file.path().into(), file.clone()).is_none()
        {
            kept.bytes += text_bytes(&file);
        }
        file
    }

    /// Gives up files that are unlikely to be opened again.
    pub fn close<'p>(&self, paths: impl Iterator<Item = &'p Path>) {
        let kept = &mut *self.kept();
        for file in paths.filter_map(|path| kept.by_path.remove(path.as_os_str())) {
            kept.bytes = kept.bytes.saturating_sub(text_bytes(&file));
        }
    }

    fn original_or_copy(&self, path: PathBuf, text: Text) -> Arc<SourceFile> {
        let hash = FixedState::default().hash_one(&text[..]);
        let original = self.kept().originals.get(&hash).and_then(Weak::upgrade);
        if let Some(original) = original.filter(|original| original.text() == Ok(&text)) {
            return Arc::new(original.copy_at(path));
        }
        let file = Arc::new(SourceFile::new(path, Ok(text)));
        self.kept().originals.insert(hash, Arc::downgrade(&file));
        file
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn text_bytes(file: &SourceFile) -> usize {
    file.text().map_or(0, |text| text.len())
}
