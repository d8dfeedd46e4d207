//! Modules, loaded on demand from whatever stands for the file system.

use std::cell::RefCell;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;

use super::graph::{Graph, Graphs};
use super::sources::Constants;
use super::{
    FileKind, Module, PathPattern, Site, SourceFile, file_name_of, folder_of, normalize_path, providers,
};
use crate::catalog::Version;
use crate::lang::Symbol;
use crate::syntax::{Kind, Node, SyntaxError};
use crate::text::{LineIndex, Span, Text};

/// Read access to files, by absolute path.
pub trait Files: Sync {
    fn read(&self, path: &Path) -> io::Result<Text>;
    /// The names of the folder's regular files and of links to such, sorted.
    fn list(&self, folder: &Path) -> Vec<OsString>;
    /// The path without symbolic links, if it exists.
    fn real_path(&self, path: &Path) -> Option<PathBuf>;
    /// The top of the repository that holds `folder`; without one, the working directory. It is at or above `folder`.
    fn repository_root(&self, folder: &Path) -> PathBuf;
    /// Visits each file below `root` that is not ignored, in a fixed order: its folder, its name, and whether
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
    /// By folder and provider.
    versions: RefCell<HashMap<(PathBuf, String), Option<Version>>>,
}

impl<'f> Workspace<'f> {
    pub fn new(files: &'f dyn Files) -> Self {
        Self::sharing(files, Arc::default())
    }

    /// A workspace that shares what it learns about whole repositories with other threads.
    pub fn sharing(files: &'f dyn Files, graphs: Arc<Graphs>) -> Self {
        Self { files, modules: RefCell::default(), graphs, versions: RefCell::default() }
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

    fn graph(&self, module: &Module<'_>) -> Arc<Graph> {
        self.graphs.holding(self.files, module.folder())
    }

    /// The local folders that a `module` block may call, by its own `source` or by an override's.
    fn sources(&self, caller: &Module<'f>, block: Node<'_>) -> Vec<PathPattern> {
        let merged = Symbol::defined_by(block).map(|call| caller.merged_blocks(&call)).unwrap_or_default();
        let constants = Constants { files: self.files, module: caller, unit: None };
        let sources =
            merged.iter().map(Site::node).chain([block]).filter_map(|block| block.attribute("source"));
        let mut folders: Vec<_> = sources.flat_map(|source| constants.folders(source)).collect();
        folders.dedup();
        folders
    }

    /// The module behind a `module` block of `caller`, if its source is certainly one local folder.
    pub fn called_module(&self, caller: &Module<'f>, block: Node<'_>) -> Option<Rc<Module<'f>>> {
        match &self.sources(caller, block)[..] {
            [PathPattern::Exact(folder)] => Some(self.module(folder)),
            _ => None,
        }
    }

    /// Every local module that a `module` block of `caller` may call.
    pub fn possible_modules(&self, caller: &Module<'f>, block: Node<'_>) -> Vec<Rc<Module<'f>>> {
        let folders = |source: PathPattern| match source {
            PathPattern::Exact(folder) => vec![self.files.real_path(&folder).unwrap_or(folder)],
            PathPattern::Computed(_) => self.graph(caller).matching(self.files, &source),
        };
        self.sources(caller, block).into_iter().flat_map(folders).map(|folder| self.module(&folder)).collect()
    }

    /// The `module` blocks anywhere in the repository that may call a module, each as its module and its symbol.
    pub fn callers(&self, module: &Module<'f>) -> Vec<(Rc<Module<'f>>, Symbol<'static>)> {
        let graph = self.graph(module);
        let calls = graph.folder(module.folder()).into_iter().flat_map(|folder| &folder.callers);
        calls
            .filter_map(|call| Some((self.module(&call.caller), Symbol::new("module", call.name.clone()?))))
            .collect()
    }

    /// The files outside a module that can read its values: its tests, and what Terragrunt puts beside it.
    pub fn readers_elsewhere(&self, module: &Module<'f>) -> Vec<Arc<SourceFile>> {
        self.graph(module).folder(module.folder()).map(|folder| folder.readers.clone()).unwrap_or_default()
    }

    /// The newest release of a provider, such as `aws`, that a module can run with.
    pub fn newest_version(&self, module: &Module<'f>, provider: &str) -> Option<Version> {
        let find = || providers::newest_version(module, &self.graph(module), self.files, provider);
        *self.versions.borrow_mut().entry((module.folder().into(), provider.into())).or_insert_with(find)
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
