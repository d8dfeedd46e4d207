//! Modules, loaded on demand from whatever stands for the file system.

use std::cell::RefCell;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;

use super::{FileKind, Graphs, Module, ModuleId, Site, SourceFile, file_name_of, folder_of, normalize_path};
use crate::syntax::{Kind, SyntaxError};
use crate::text::{LineIndex, Span, Text};

/// Read access to files, by absolute path.
pub trait Files: Sync {
    fn read(&self, path: &Path) -> io::Result<Text>;
    fn open(&self, path: PathBuf) -> Arc<SourceFile> {
        let text = self.read(&path);
        Arc::new(SourceFile::new(path, text))
    }
    /// The names of the folder's regular files and of links to such, sorted.
    fn list(&self, folder: &Path) -> Vec<OsString>;
    /// The path without symbolic links, if it exists.
    fn real_path(&self, path: &Path) -> Option<PathBuf>;
    /// The top of the repository that holds `folder`; without one, the working directory. It is at or above `folder`.
    fn repository_root(&self, folder: &Path) -> PathBuf;
    /// Visits each file and link below `root` that is not ignored, in a fixed order: its folder, its name, and whether
    /// it is a link.
    fn for_each_file(&self, root: &Path, visit: &mut dyn FnMut(&Path, &OsStr, bool));
}

/// `folder` and each one above it, as far as the top of its repository.
pub fn up_to_repository_root<'p>(
    files: &dyn Files,
    folder: &'p Path,
) -> impl Iterator<Item = &'p Path> + use<'p> {
    let root = files.repository_root(folder);
    folder.ancestors().take_while(move |folder| folder.starts_with(&root))
}

/// A file that was needed and could not be used.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FileError {
    pub path: PathBuf,
    /// The line and the column.
    pub place: Option<(usize, usize)>,
    pub cause: String,
    /// For a file that was not asked for.
    pub needed_because: Option<String>,
}

impl FileError {
    pub fn new(path: &Path, cause: impl Into<String>) -> Self {
        Self { path: path.to_owned(), place: None, cause: cause.into(), needed_because: None }
    }

    pub fn needed_because(&self, reason: String) -> Self {
        Self { needed_because: Some(reason), ..self.clone() }
    }

    pub fn syntax(path: &Path, text: &[u8], error: &SyntaxError) -> Self {
        Self { place: Some(LineIndex::new(text).locate(error.offset)), ..Self::new(path, &error.cause) }
    }
}

/// One thread's view of the modules it has needed so far.
pub struct Workspace<'f> {
    files: &'f dyn Files,
    modules: RefCell<HashMap<OsString, Rc<Module<'f>>>>,
    graphs: Arc<Graphs>,
}

impl<'f> Workspace<'f> {
    pub fn new(files: &'f dyn Files) -> Self {
        Self::sharing(files, Arc::default())
    }

    /// A workspace that shares what it learns about whole repositories with other threads.
    pub fn sharing(files: &'f dyn Files, graphs: Arc<Graphs>) -> Self {
        Self { files, modules: RefCell::default(), graphs }
    }

    pub fn files(&self) -> &'f dyn Files {
        self.files
    }

    pub fn module(&self, folder: &Path) -> Rc<Module<'f>> {
        self.cached(folder, |id| Module::of_folder(id, self.files, folder))
    }

    /// The scope of a file's references: its folder, or for Terragrunt the file alone.
    pub fn module_of(&self, path: &Path) -> Rc<Module<'f>> {
        match FileKind::of(path) {
            FileKind::Terragrunt => self.cached(path, |id| Module::of_file(id, self.files, path)),
            _ => self.module(folder_of(path)),
        }
    }

    fn cached(&self, key: &Path, load: impl FnOnce(ModuleId) -> Module<'f>) -> Rc<Module<'f>> {
        let known = self.modules.borrow().get(key.as_os_str()).cloned();
        known.unwrap_or_else(|| {
            let module = Rc::new(load(ModuleId(self.modules.borrow().len())));
            self.modules.borrow_mut().insert(key.into(), module.clone());
            module
        })
    }

    pub fn file(&self, path: &Path) -> Arc<SourceFile> {
        self.module_of(path).open(file_name_of(path))
    }

    pub fn graphs(&self) -> &Graphs {
        &self.graphs
    }

    /// The node of this kind and span in an HCL file.
    pub fn site(&self, path: &Path, kind: Kind, span: Span) -> Option<Site> {
        let file = self.file(path);
        let id = file.tree().ok()?.find(kind, span)?.id();
        Some(Site::new(&file, id))
    }

    /// The files that a look-up needed and could not read.
    pub fn errors(&self) -> Vec<FileError> {
        self.modules.borrow().values().flat_map(|module| module.errors()).collect()
    }
}

/// The folder that a module's `source` names from `caller`, if it is a local path.
pub fn local_folder(caller: &Path, source: &str) -> Option<PathBuf> {
    let source = source.replace('\\', "/");
    let is_local = source.starts_with("./") || source.starts_with("../");
    if is_local { Some(normalize_path(&caller.join(source))) } else { None }
}
