//! A module: the files of one folder, and the definitions and references in them.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::hash::{BuildHasher, Hash};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::HashMap;
use memchr::memmem::Finder;

use super::{
    FileError, FileKind, Files, Site, SourceFile, Symbol, file_name_of, folder_of, is_hidden, providers,
};
use crate::catalog::Version;
use crate::syntax::{Kind, Node, NodeId, Tree, word_offsets};

/// A few look-ups are cheapest by searching the text and parsing only the files that match.
/// Past this many, one index of the whole module keeps the total linear.
const LOOKUPS_BEFORE_INDEX: usize = 24;

/// How a node names a symbol.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Definition,
    /// A reference that selects no named field.
    Whole,
    /// A reference that goes on to the field with this hash.
    Field(u64),
}

struct Index {
    /// Role, member and node: those of one symbol together, and sorted.
    entries: Vec<(Role, usize, NodeId)>,
    /// Where each symbol's entries are, by its hash.
    ranges: HashMap<u64, Range<usize>>,
    /// The members that cannot be parsed as HCL.
    unindexed: Vec<usize>,
}

pub struct Module<'f> {
    files: &'f dyn Files,
    folder: PathBuf,
    opened: RefCell<HashMap<OsString, Rc<SourceFile>>>,
    members: OnceCell<Vec<Rc<SourceFile>>>,
    lookups: Cell<usize>,
    index: OnceCell<Index>,
    versions: RefCell<HashMap<String, Option<Version>>>,
    errors: RefCell<BTreeSet<FileError>>,
}

impl<'f> Module<'f> {
    pub(super) fn of_folder(files: &'f dyn Files, folder: &Path) -> Self {
        let (opened, members, lookups, index, versions, errors) = Default::default();
        Self { files, folder: folder.to_owned(), opened, members, lookups, index, versions, errors }
    }

    pub(super) fn of_file(files: &'f dyn Files, path: &Path) -> Self {
        let module = Self::of_folder(files, folder_of(path));
        module.members.get_or_init(|| vec![module.open(file_name_of(path))]);
        module
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Any file of the folder, read once.
    pub fn open(&self, name: &OsStr) -> Rc<SourceFile> {
        if let Some(file) = self.opened.borrow().get(name) {
            return file.clone();
        }
        let mut path = PathBuf::with_capacity(self.folder.as_os_str().len() + 1 + name.len());
        path.extend([self.folder.as_os_str(), name]);
        let text = self.files.read(&path);
        let file = Rc::new(SourceFile::new(path, text));
        self.opened.borrow_mut().insert(name.to_owned(), file.clone());
        file
    }

    /// Whether Terraform loads a file of this name.
    pub fn loads(name: &OsStr) -> bool {
        matches!(FileKind::of(name.as_ref()), FileKind::Configuration | FileKind::OtherReader)
            && !is_hidden(name)
    }

    /// The files that Terraform loads from this folder.
    pub fn members(&self) -> &[Rc<SourceFile>] {
        self.members.get_or_init(|| {
            let names = self.files.list(&self.folder);
            names
                .iter()
                .filter(|name| Self::loads(name))
                .map(|name| self.open(name))
                .filter(|file| !file.is_missing())
                .collect()
        })
    }

    /// The block or `locals` attribute that defines `symbol`, unless there is none or an override file adds another.
    pub fn definition(&self, symbol: &Symbol<'_>) -> Option<Site> {
        let mut sites = self.definitions(symbol);
        sites.pop().filter(|_| sites.is_empty())
    }

    pub fn definitions(&self, symbol: &Symbol<'_>) -> Vec<Site> {
        self.find(symbol, &[(Role::Definition, Role::Definition)]).0
    }

    /// The expression of the local that `reference` names, if it is exactly `local.name`.
    pub fn local_value(&self, reference: Node<'_>) -> Option<Site> {
        let (symbol, None) = Symbol::referred_to_by(reference)? else { return None };
        let definition = self.definition(&symbol).filter(|_| symbol.scope == "local")?;
        Some(definition.at(definition.node().value()?))
    }

    /// The traversals that start with `symbol`, less those that select a field other than `field`.
    /// With them comes a file, if there is one, that may refer to it in a way that cannot be followed.
    pub fn references(
        &self,
        symbol: &Symbol<'_>,
        field: Option<&str>,
    ) -> (Vec<Site>, Option<Rc<SourceFile>>) {
        let roles = match field.map(|field| Role::Field(hash(field))) {
            Some(field) => vec![(Role::Whole, Role::Whole), (field, field)],
            None => vec![(Role::Whole, Role::Field(u64::MAX))],
        };
        let (sites, unparsed) = self.find(symbol, &roles);
        let mut hidden = None;
        for file in unparsed {
            match file.kind() {
                FileKind::OtherReader if !file.may_mention(&Finder::new(&symbol.to_string())) => continue,
                FileKind::OtherReader => {}
                _ => self.note_error(file, || format!("it may read {symbol}")),
            }
            hidden.get_or_insert(file);
        }
        (sites, hidden.cloned())
    }

    /// The nodes that name `symbol` in one of the role ranges, and the unparsed files that may.
    fn find(&self, symbol: &Symbol<'_>, roles: &[(Role, Role)]) -> (Vec<Site>, Vec<&Rc<SourceFile>>) {
        let members = self.members();
        let finders = OnceCell::new();
        let words =
            || finders.get_or_init(|| [&symbol.name, &symbol.scope].map(|word| Finder::new(word.as_bytes())));
        let mentions = |file: &&Rc<SourceFile>| {
            // A definition says `locals` or `variable`, not the `local` or `var` of a reference.
            let is_definition = roles.iter().any(|(role, _)| *role == Role::Definition);
            words().iter().take(if is_definition { 1 } else { 2 }).all(|word| file.may_mention(word))
        };
        let mut sites = Vec::new();
        if self.lookups.replace(self.lookups.get() + 1) < LOOKUPS_BEFORE_INDEX {
            let mut unparsed = Vec::new();
            for file in members.iter().filter(mentions) {
                let Some(tree) = hcl_tree(file) else {
                    unparsed.push(file);
                    continue;
                };
                let wanted = |node: &Node<'_>| {
                    role_of(*node).is_some_and(|(found, role)| {
                        found == *symbol && roles.iter().any(|(low, high)| (low..=high).contains(&&role))
                    })
                };
                sites.extend(
                    nodes_naming(tree, &words()[0]).filter(wanted).map(|node| Site::new(file, node.id())),
                );
            }
            return (sites, unparsed);
        }
        let index = self.index.get_or_init(|| build_index(members));
        let ours = &index.entries[index.ranges.get(&hash(symbol)).cloned().unwrap_or_default()];
        let mut found = Vec::new();
        for &(low, high) in roles {
            let entries = &ours[ours.partition_point(|(role, ..)| *role < low)..];
            found.extend(
                entries.iter().take_while(|(role, ..)| *role <= high).map(|entry| (entry.1, entry.2)),
            );
        }
        // Source order, as without the index, so that no message depends on earlier look-ups.
        found.sort_unstable();
        sites.extend(found.into_iter().map(|(member, id)| Site::new(&members[member], id)));
        sites.retain(|site| role_of(site.node()).is_some_and(|(found, _)| found == *symbol));
        (sites, index.unindexed.iter().map(|member| &members[*member]).filter(mentions).collect())
    }

    /// The newest release of a provider, such as `aws`, that the module's own files and lock file allow.
    pub(super) fn newest_version(&self, provider: &str) -> Option<Version> {
        let known = self.versions.borrow().get(provider).copied();
        known.unwrap_or_else(|| {
            let newest = providers::newest_version(self, self.files, provider);
            self.versions.borrow_mut().insert(provider.to_owned(), newest);
            newest
        })
    }

    /// Records the error of a file that cannot be parsed, and why the file is needed.
    pub(super) fn note_error(&self, file: &SourceFile, need: impl FnOnce() -> String) {
        if let Err(error) = file.tree() {
            let cause = [&error.cause, FileError::NEEDED, &need()].concat();
            self.errors.borrow_mut().insert(FileError { cause, ..error.clone() });
        }
    }

    pub(super) fn errors(&self) -> BTreeSet<FileError> {
        self.errors.borrow().clone()
    }
}

fn hcl_tree(file: &SourceFile) -> Option<&Tree> {
    (file.kind() != FileKind::OtherReader).then(|| file.tree().ok())?
}

/// The nodes that have `name` as a child, as a definition and a reference do, and perhaps others.
fn nodes_naming<'t>(tree: &'t Tree, name: &Finder<'_>) -> impl Iterator<Item = Node<'t>> + use<'t> {
    let parent = |offset| Some(tree.leaf_at(offset)?.parent()?.id());
    let mut ids: Vec<_> = word_offsets(tree.text(), name).filter_map(parent).collect();
    ids.sort_unstable();
    ids.dedup();
    ids.into_iter().map(|id| tree.node(id))
}

fn role_of(node: Node<'_>) -> Option<(Symbol<'_>, Role)> {
    if matches!(node.kind(), Kind::Attribute | Kind::Block) {
        return Some((Symbol::defined_by(node)?, Role::Definition));
    }
    let (symbol, step) = Symbol::referred_to_by(node)?;
    let field = step.and_then(super::flow::field_name);
    Some((symbol, field.map_or(Role::Whole, |field| Role::Field(hash(&*field)))))
}

fn build_index(members: &[Rc<SourceFile>]) -> Index {
    let (mut named, mut unindexed) = (Vec::new(), Vec::new());
    for (member, file) in members.iter().enumerate() {
        match hcl_tree(file) {
            Some(tree) => named.extend(tree.nodes().filter_map(|node| {
                role_of(node).map(|(symbol, role)| (hash(&symbol), (role, member, node.id())))
            })),
            None => unindexed.push(member),
        }
    }
    named.sort_unstable_by_key(|(symbol, (role, ..))| (*symbol, *role));
    let mut ranges = HashMap::default();
    for (at, (symbol, _)) in named.iter().enumerate() {
        ranges.entry(*symbol).or_insert(at..at).end += 1;
    }
    Index { entries: named.into_iter().map(|(_, entry)| entry).collect(), ranges, unindexed }
}

fn hash(value: impl Hash) -> u64 {
    foldhash::fast::FixedState::default().hash_one(value)
}
