//! A module: the files of one folder, and the definitions and references in them.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;

use super::symbols::{Role, SymbolIndex};
use super::{
    FileError, FileKind, Files, Graph, Site, SourceFile, file_name_of, folder_of, is_hidden, path_in,
    providers,
};
use crate::catalog::Version;
use crate::lang::Symbol;
use crate::syntax::Node;

/// Which of the references to a symbol are wanted.
#[derive(Clone, Copy)]
pub enum References<'k> {
    All,
    /// Those that name this key, and those that take the whole value.
    ToKey(&'k str),
    ByComputedKey,
}

/// Tells the modules of one workspace apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ModuleId(pub(super) usize);

pub struct Module<'f> {
    pub id: ModuleId,
    pub(super) files: &'f dyn Files,
    folder: PathBuf,
    opened: RefCell<HashMap<OsString, Arc<SourceFile>>>,
    members: OnceCell<Vec<Arc<SourceFile>>>,
    graph: OnceCell<Arc<Graph>>,
    has_overrides: OnceCell<bool>,
    references: RefCell<SymbolIndex>,
    definitions: RefCell<SymbolIndex>,
    errors: RefCell<BTreeSet<FileError>>,
    /// By provider.
    versions: RefCell<HashMap<String, Option<Version>>>,
}

impl<'f> Module<'f> {
    pub(super) fn of_folder(id: ModuleId, files: &'f dyn Files, folder: &Path) -> Self {
        Self {
            id,
            files,
            folder: folder.into(),
            opened: RefCell::default(),
            members: OnceCell::new(),
            graph: OnceCell::new(),
            has_overrides: OnceCell::new(),
            references: RefCell::default(),
            definitions: SymbolIndex::of_definitions().into(),
            errors: RefCell::default(),
            versions: RefCell::default(),
        }
    }

    pub(super) fn of_file(id: ModuleId, files: &'f dyn Files, path: &Path) -> Self {
        let module = Self::of_folder(id, files, folder_of(path));
        module.members.get_or_init(|| vec![module.open(file_name_of(path))]);
        module
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Whether this is one Terragrunt file, and not a folder.
    pub fn is_terragrunt(&self) -> bool {
        self.members
            .get()
            .and_then(|files| files.first())
            .is_some_and(|file| file.kind() == FileKind::Terragrunt)
    }

    /// Any file of the folder, read once.
    pub fn open(&self, name: &OsStr) -> Arc<SourceFile> {
        if let Some(file) = self.opened.borrow().get(name) {
            return file.clone();
        }
        let file = self.files.open(&path_in(&self.folder, name));
        self.opened.borrow_mut().insert(name.to_owned(), file.clone());
        file
    }

    /// Whether Terraform loads a file of this name.
    pub fn loads(name: &OsStr) -> bool {
        let kind = FileKind::of(name.as_ref());
        (kind.is_configuration() || matches!(kind, FileKind::Test | FileKind::Companion)) && !is_hidden(name)
    }

    /// The graph that holds it, which `find` is asked for only once.
    pub(super) fn graph(&self, find: impl FnOnce() -> Arc<Graph>) -> &Graph {
        self.graph.get_or_init(find)
    }

    /// The files that Terraform loads from this folder.
    pub fn members(&self) -> &[Arc<SourceFile>] {
        self.members.get_or_init(|| {
            let listing = self.files.list(&self.folder);
            let files = listing.file_names().filter(|name| Self::loads(name)).map(|name| self.open(name));
            files.filter(|file| !file.is_missing()).collect()
        })
    }

    /// The block or `locals` attribute that defines `symbol`, unless there is none, an override file adds another,
    /// or it is in JSON syntax.
    pub fn definition(&self, symbol: &Symbol<'_>) -> Option<Site> {
        let [site] = <[Site; 1]>::try_from(self.definitions(symbol)).ok()?;
        site.file().is_native().then_some(site)
    }

    /// Every block or `locals` attribute that defines `symbol`, in either syntax.
    pub fn definitions(&self, symbol: &Symbol<'_>) -> Vec<Site> {
        let (mut sites, others) = self.find(symbol, &[Role::Definition..=Role::Definition]);
        for file in others.into_iter().filter(|file| file.kind() == FileKind::JsonConfiguration) {
            let blocks = file.tree().into_iter().flat_map(|tree| tree.root().members());
            let nodes = blocks.flat_map(|block| std::iter::once(block).chain(block.members()));
            let defining = nodes.filter(|node| Symbol::defined_by(*node).as_ref() == Some(symbol));
            sites.extend(defining.map(|node| Site::new(file, node.id())));
        }
        sites
    }

    /// The blocks that Terraform merges for `symbol` if an override file changes it; otherwise none.
    pub fn merged_blocks(&self, symbol: &Symbol<'_>) -> Vec<Site> {
        let is_override =
            |file: &Arc<SourceFile>| file_name_of(file.path()).to_string_lossy().contains("override.");
        let has_overrides = *self.has_overrides.get_or_init(|| self.members().iter().any(is_override));
        let blocks = if has_overrides { self.definitions(symbol) } else { Vec::new() };
        if blocks.len() > 1 { blocks } else { Vec::new() }
    }

    /// The expression of the local that `reference` names, if it is exactly `local.name`.
    pub fn local_value(&self, reference: Node<'_>) -> Option<Site> {
        let (symbol, None) = Symbol::referred_to_by(reference)? else { return None };
        let definition = if symbol.scope == "local" { self.definition(&symbol)? } else { return None };
        Some(definition.at(definition.node().value()?))
    }

    /// The traversals that start with `symbol`, and the files that may refer to it in a way that cannot be followed.
    pub fn references(
        &self,
        symbol: &Symbol<'_>,
        wanted: References<'_>,
    ) -> (Vec<Site>, Vec<&Arc<SourceFile>>) {
        let (sites, mut unparsed) = match wanted {
            References::All => self.find(symbol, &[Role::ANY_REFERENCE]),
            References::ToKey(key) => {
                self.find(symbol, &[Role::Whole..=Role::Whole, Role::field(key)..=Role::field(key)])
            }
            References::ByComputedKey => self.find(symbol, &[Role::Computed..=Role::Computed]),
        };
        unparsed.retain(|file| file.is_native() || file.may_read(symbol));
        (sites, unparsed)
    }

    /// The nodes that name `symbol` in one of the role ranges, and the unparsed files that may.
    fn find(
        &self,
        symbol: &Symbol<'_>,
        roles: &[RangeInclusive<Role>],
    ) -> (Vec<Site>, Vec<&Arc<SourceFile>>) {
        let members = self.members();
        let index = if roles[0].contains(&Role::Definition) { &self.definitions } else { &self.references };
        let found = index.borrow_mut().find(members, symbol, roles);
        let sites = found.nodes.into_iter().map(|(member, id)| Site::new(&members[member], id));
        (sites.collect(), found.unparsed.into_iter().map(|member| &members[member]).collect())
    }

    /// The newest release of a provider that it can run with.
    pub(super) fn newest_version(&self, provider: &str, graph: &Graph) -> Option<Version> {
        let find = || providers::newest_version(self, graph, provider);
        *self.versions.borrow_mut().entry(provider.into()).or_insert_with(find)
    }

    /// Records that a file which was not asked for is needed, and cannot be used.
    pub fn note_error(&self, error: FileError) {
        self.errors.borrow_mut().insert(error);
    }

    pub(super) fn errors(&self) -> BTreeSet<FileError> {
        self.errors.borrow().clone()
    }
}
