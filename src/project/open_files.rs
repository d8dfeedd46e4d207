//! The files that are open, so that the searches of a repository and the formatter read and parse each once.

use std::ffi::OsString;
use std::hash::BuildHasher;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use foldhash::fast::FixedState;

use crate::text::Text;
use crate::workspace::{FileKind, SourceFile};

#[derive(Default)]
pub struct OpenFiles(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    by_path: HashMap<OsString, Arc<SourceFile>>,
    /// By the hash of their text. Many repositories have a copy of one `context.tf` or `providers.tf` in every module.
    originals: HashMap<u64, Arc<SourceFile>>,
}

impl OpenFiles {
    pub fn get(&self, path: &Path) -> Option<Arc<SourceFile>> {
        self.kept().by_path.get(path.as_os_str()).cloned()
    }

    /// Keeps a file that was just read. If another thread was quicker, this returns that one's.
    pub fn add(&self, path: &Path, text: io::Result<Text>) -> Arc<SourceFile> {
        let file = match text {
            Ok(text) if FileKind::of(path) == FileKind::Configuration => self.original_or_copy(path, text),
            other => Arc::new(SourceFile::new(path.into(), other)),
        };
        self.kept().by_path.entry(path.into()).or_insert(file).clone()
    }

    fn original_or_copy(&self, path: &Path, text: Text) -> Arc<SourceFile> {
        let hash = FixedState::default().hash_one(&text[..]);
        let original = self.kept().originals.get(&hash).cloned();
        if let Some(original) = original.filter(|original| original.text() == Ok(&text)) {
            return Arc::new(original.copy_at(path.into()));
        }
        let file = Arc::new(SourceFile::new(path.into(), Ok(text)));
        self.kept().originals.insert(hash, file.clone());
        file
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
