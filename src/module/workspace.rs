//! Modules, loaded on demand from whatever stands for the file system.

use std::cell::RefCell;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;

use super::{FileKind, Module, Site, SourceFile, file_name_of, folder_of, normalize_path};
use crate::catalog::Version;
use crate::syntax::{Kind, LineIndex, Node, Span, SyntaxError, Text};

/// Read access to files, by absolute path.
pub trait Files: Sync {
    fn read(&self, path: &Path) -> io::Result<Text>;
    /// The names of the folder's regular files and of links to such, sorted.
    fn list(&self, folder: &Path) -> Vec<OsString>;
    /// The path without symbolic links, if it exists.
    fn real_path(&self, path: &Path) -> Option<PathBuf>;
    /// The top of the repository that holds `folder`; without one, the working directory. It is at or above `folder`.
    fn repository_root(&self, folder: &Path) -> PathBuf;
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
    callers: RefCell<HashMap<OsString, Vec<Call<'f>>>>,
}

/// A module, and a `module` block in it.
type Call<'f> = (Rc<Module<'f>>, Site);

impl<'f> Workspace<'f> {
    pub fn new(files: &'f dyn Files) -> Self {
        Self { files, modules: RefCell::default(), callers: RefCell::default() }
    }

    pub fn files(&self) -> &'f dyn Files {
        self.files
    }

    pub fn module(&self, folder: &Path) -> Rc<Module<'f>> {
        self.cached(folder, || Module::of_folder(self.files, folder))
    }

    /// The scope of a file's references: its folder, or for Terragrunt the file alone.
    pub fn module_of(&self, path: &Path) -> Rc<Module<'f>> {
        match FileKind::of(path) {
            FileKind::Terragrunt => self.cached(path, || Module::of_file(self.files, path)),
            _ => self.module(folder_of(path)),
        }
    }

    fn cached(&self, key: &Path, load: impl FnOnce() -> Module<'f>) -> Rc<Module<'f>> {
        let known = self.modules.borrow().get(key.as_os_str()).cloned();
        known.unwrap_or_else(|| {
            let module = Rc::new(load());
            self.modules.borrow_mut().insert(key.into(), module.clone());
            module
        })
    }

    pub fn file(&self, path: &Path) -> Arc<SourceFile> {
        self.module_of(path).open(file_name_of(path))
    }

    /// The module behind a `module` block of `caller`, if its source is a local path.
    pub fn called_module(&self, caller: &Module<'_>, block: Node<'_>) -> Option<Rc<Module<'f>>> {
        Some(self.module(&local_source(caller.folder(), block)?))
    }

    /// The calls of a module from the folders above it. Callers elsewhere would take a search of the repository.
    pub fn callers_above(&self, module: &Module<'f>) -> Vec<Call<'f>> {
        let find = || {
            let mut calls = Vec::new();
            for folder in up_to_repository_root(self.files, module.folder()).skip(1) {
                let caller = self.module(folder);
                calls.extend(
                    caller.calls_of(module.folder()).iter().map(|block| (caller.clone(), block.clone())),
                );
            }
            calls
        };
        self.callers.borrow_mut().entry(module.folder().into()).or_insert_with(find).clone()
    }

    /// The newest release of a provider that a module can run with, given what its callers allow.
    pub fn newest_version(&self, module: &Module<'f>, provider: &str) -> Option<Version> {
        let mut callers = self.callers_above(module);
        callers.dedup_by_key(|(caller, _)| Rc::as_ptr(caller));
        let inherited = callers.iter().filter_map(|(caller, _)| self.newest_version(caller, provider));
        inherited.chain(module.newest_version(provider)).min()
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

/// The folder that a `module` block in `folder` calls, if its source is a local path.
pub(super) fn local_source(folder: &Path, block: Node<'_>) -> Option<PathBuf> {
    local_folder(folder, &block.attribute("source")?.constant_string()?)
}

/// The folder that a module's `source` names from `caller`, if it is a local path.
pub fn local_folder(caller: &Path, source: &str) -> Option<PathBuf> {
    let source = source.replace('\\', "/");
    (source.starts_with("./") || source.starts_with("../")).then(|| normalize_path(&caller.join(source)))
}
