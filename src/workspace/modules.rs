//! Modules, loaded on demand, and what the rest of their repository has to do with them.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;

use super::{
    FileError, FileKind, Files, Graph, Import, Module, ModuleId, Repositories, Repository, Site, SourceFile,
    file_name_of, folder_of, normalize_path,
};
use crate::catalog::Version;
use crate::lang::Symbol;

/// One thread's view of the modules it has needed so far.
pub struct Workspace<'f> {
    files: &'f dyn Files,
    modules: RefCell<HashMap<OsString, Rc<Module<'f>>>>,
    repositories: Arc<Repositories>,
    /// Why a repository that was needed could not be listed.
    unlisted: RefCell<BTreeSet<FileError>>,
}

impl<'f> Workspace<'f> {
    pub fn new(files: &'f dyn Files, repositories: Arc<Repositories>) -> Self {
        Self { files, modules: RefCell::default(), repositories, unlisted: RefCell::default() }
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

    /// The files that a look-up needed and could not read.
    pub fn errors(&self) -> Vec<FileError> {
        let modules = self.modules.borrow();
        modules.values().flat_map(|module| module.errors()).chain(self.unlisted.borrow().clone()).collect()
    }
}

/// The questions that take a search of the repository. They wait until a rewrite depends on them.
impl<'f> Workspace<'f> {
    pub fn repository(&self, folder: &Path) -> Arc<Repository> {
        let repository = self.repositories.holding(self.files, folder);
        self.unlisted.borrow_mut().extend(repository.error.clone());
        repository
    }

    pub fn graph<'m>(&self, module: &'m Module<'_>) -> &'m Graph {
        module.graph(|| {
            let repository = self.repository(module.folder());
            let build = || Arc::new(Graph::of(self.files, &self.repositories, &repository));
            repository.graph.get_or_init(build).clone()
        })
    }

    /// The file's real path, and every link to it, in its own repository or in that of its name `path`.
    pub fn names_of(&self, real_path: &Path, path: &Path) -> Vec<PathBuf> {
        let mut links = self.repository(folder_of(path)).links_to(real_path).to_vec();
        if real_path != path {
            links.extend_from_slice(self.repository(folder_of(real_path)).links_to(real_path));
        }
        links.sort_unstable();
        links.dedup();
        std::iter::once(real_path.to_owned()).chain(links).collect()
    }

    /// The `module` blocks that may call a module, each as its module and its symbol.
    pub fn callers(&self, module: &Module<'f>) -> Vec<(Rc<Module<'f>>, Symbol<'static>)> {
        let blocks = self.graph(module).calling_blocks(module.folder());
        let caller = |block: &Site| {
            let call = Symbol::defined_by(block.node())?.into_owned();
            Some((self.module(folder_of(block.file().path())), call))
        };
        blocks.filter_map(caller).collect()
    }

    /// The files outside a module that can read its values: its tests, and what Terragrunt puts beside it.
    pub fn readers_elsewhere(&self, module: &Module<'_>) -> Vec<Arc<SourceFile>> {
        self.graph(module).readers_of(module.folder()).cloned().collect()
    }

    /// The places in other Terragrunt files that may include or read this one.
    pub fn imports_of(&self, file: &Path) -> Vec<Import> {
        let real_path = self.files.real_path(file);
        self.graph(&self.module(folder_of(file))).imports_of(real_path.as_deref().unwrap_or(file))
    }

    /// A Terragrunt file that may read this one in a way that is not followed.
    pub fn unfollowed_reader(&self, file: &Path) -> Option<PathBuf> {
        self.graph(&self.module(folder_of(file))).unfollowed_reader_of(file).map(Path::to_owned)
    }

    /// The newest release of a provider, such as `aws`, that a module can run with.
    pub fn newest_version(&self, module: &Module<'_>, provider: &str) -> Option<Version> {
        module.newest_version(provider, self.graph(module))
    }
}

/// The folder that a module's `source` names from `caller`, if it is a local path.
pub fn local_folder(caller: &Path, source: &str) -> Option<PathBuf> {
    let source = source.replace('\\', "/");
    let is_local = source.starts_with("./") || source.starts_with("../");
    if is_local { Some(normalize_path(&caller.join(source))) } else { None }
}
