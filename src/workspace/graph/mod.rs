//! Which folders of a repository run together: who calls a module, tests it, or adds files to it.

mod build;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use foldhash::{HashMap, HashSet};

pub use build::{Links, OutgoingCall, UnitFile};

use super::providers::Bound;
use super::{Site, SourceFile, folder_of, slashed};
use crate::text::Pattern;

/// A folder, or all the folders that one computed `source` may name.
///
/// A thousand calls of `"../modules/${var.name}"` and a thousand modules make two thousand edges, not a million.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Vertex {
    Folder(usize),
    Group(usize),
}

/// One module, or one Terragrunt unit, running another module.
struct Call {
    caller: usize,
    /// The `module` block; `None` for a unit.
    block: Option<Site>,
    is_certain: bool,
}

/// An `include` block or a call of `read_terragrunt_config` that names a file.
#[derive(Clone)]
pub struct Import {
    pub site: Site,
    /// False if it only may name that file, or does so only in a unit that a stack generates.
    pub is_certain: bool,
}

pub struct Folder {
    pub path: PathBuf,
    /// The files that Terraform loads from it.
    pub members: Vec<Arc<SourceFile>>,
    pub has_configuration: bool,
    /// The files that may give values to its variables: its own, and those in folders such as `envs` below it.
    pub variable_files: Vec<PathBuf>,
    /// If it is a Terragrunt unit, the files that make it up.
    pub unit_files: Vec<UnitFile>,
    /// If it holds a stack, the files of each unit and each inner stack, as they run in their copies.
    pub generated_units: Vec<Vec<UnitFile>>,
    /// What its unit's `generate` blocks write.
    pub generated: Vec<Arc<SourceFile>>,
    /// The files that can read its values and are none of its own: tests, and what Terragrunt puts beside them.
    pub readers: Vec<Arc<SourceFile>>,
    /// Its files, and those generated for it, that may hold a version constraint.
    pub(super) pins: Vec<Arc<SourceFile>>,
    callers: Vec<Call>,
    /// The computed sources that may name it.
    groups: Vec<usize>,
    /// What it runs, each with the `module` block if the call is certain.
    callees: Vec<(Vertex, Option<Site>)>,
}

impl Folder {
    fn is_made_of(&self, file: &Path) -> bool {
        self.unit_files.iter().any(|it| it.path == file)
    }

    pub fn has_callers(&self) -> bool {
        !self.callers.is_empty() || !self.groups.is_empty()
    }

    /// Whether some call only may be of this module, so that its arguments tell nothing certain.
    pub fn has_uncertain_caller(&self) -> bool {
        !self.groups.is_empty() || self.callers.iter().any(|call| !call.is_certain)
    }
}

#[derive(Default)]
struct Group {
    callers: Vec<Call>,
    members: Vec<usize>,
    /// What the units among the callers put beside any of the members.
    readers: Vec<Arc<SourceFile>>,
}

#[derive(Default)]
pub struct Graph {
    folders: Vec<Folder>,
    by_path: HashMap<OsString, usize>,
    groups: Vec<Group>,
    /// By the Terragrunt file that is imported.
    imports: HashMap<PathBuf, Vec<Import>>,
    /// By the path that they give, which is known only in part.
    computed_imports: Vec<(Pattern, Vec<Site>)>,
    /// A Terragrunt file that may read any other: it is in JSON syntax, or takes a dependency's `inputs`.
    unfollowed_reader: Option<PathBuf>,
    /// The Terragrunt files that no unit is seen to import.
    loose_files: Vec<PathBuf>,
    /// The stacks that download a unit, which may read any file above the stack.
    stacks_with_unseen_units: Vec<PathBuf>,
    /// By provider, as far as they were asked for.
    pub(super) bounds: Mutex<HashMap<String, HashMap<Vertex, Option<Bound>>>>,
}

impl Graph {
    pub fn folders(&self) -> &[Folder] {
        &self.folders
    }

    pub fn loose_files(&self) -> &[PathBuf] {
        &self.loose_files
    }

    pub fn folder(&self, path: &Path) -> Option<&Folder> {
        Some(&self.folders[*self.by_path.get(path.as_os_str())?])
    }

    /// The nearest folder above `path` that has a configuration.
    pub fn module_above(&self, path: &Path) -> Option<&Folder> {
        path.ancestors().skip(1).filter_map(|above| self.folder(above)).find(|it| it.has_configuration)
    }

    /// The modules that a path with unknown parts may name.
    pub fn modules_matching(&self, pattern: &Pattern) -> impl Iterator<Item = &Folder> {
        let modules = self.folders.iter().filter(|folder| folder.has_configuration);
        modules.filter(|folder| pattern.matches(&slashed(&folder.path).to_lowercase()))
    }

    /// The modules that the blocks of a folder certainly call, each with its block.
    pub fn certain_calls<'g>(&'g self, folder: &'g Folder) -> impl Iterator<Item = (&'g Site, &'g Folder)> {
        folder.callees.iter().filter_map(|(callee, block)| Some((block.as_ref()?, self.folder_at(*callee)?)))
    }

    /// The folders of `start`, and all from which calls lead to one of them.
    pub fn with_callers<'g>(&'g self, start: impl Iterator<Item = &'g Path>) -> HashSet<&'g Path> {
        let start = start.filter_map(|path| self.vertex(path)).collect();
        let found = self.reachable(start, |vertex| self.above(vertex));
        found.into_iter().filter_map(|vertex| Some(&*self.folder_at(vertex)?.path)).collect()
    }

    pub(super) fn calling_blocks(&self, path: &Path) -> impl Iterator<Item = &Site> {
        let own = self.folder(path).into_iter().flat_map(|folder| &folder.callers);
        let calls = own.chain(self.groups_of(path).flat_map(|group| &group.callers));
        // A computed source may name any module but the caller itself.
        calls
            .filter_map(|call| call.block.as_ref())
            .filter(move |block| folder_of(block.file().path()) != path)
    }

    pub(super) fn readers_of(&self, path: &Path) -> impl Iterator<Item = &Arc<SourceFile>> {
        let own = self.folder(path).into_iter().flat_map(|folder| &folder.readers);
        let beside = self.groups_of(path).flat_map(|group| &group.readers);
        let is_member = move |file: &SourceFile| file.is_native() && folder_of(file.path()) == path;
        own.chain(beside.filter(move |file| !is_member(file)))
    }

    fn groups_of(&self, path: &Path) -> impl Iterator<Item = &Group> {
        self.folder(path).into_iter().flat_map(|folder| &folder.groups).map(|group| &self.groups[*group])
    }

    pub(super) fn imports_of(&self, file: &Path) -> Vec<Import> {
        let text = slashed(file).to_lowercase();
        let computed = self.computed_imports.iter().filter(|(pattern, _)| pattern.matches(&text));
        let computed = computed.flat_map(|(_, sites)| sites);
        let mut imports = self.imports.get(file).cloned().unwrap_or_default();
        imports.extend(computed.map(|site| Import { site: site.clone(), is_certain: false }));
        // Every unit that shares a file runs its imports again. If one is certain, that one counts.
        imports.sort_by_key(|import| !import.is_certain);
        let mut seen = HashSet::default();
        imports
            .retain(|Import { site, .. }| seen.insert((site.file().path().to_owned(), site.node().span())));
        imports
    }

    pub fn is_imported(&self, file: &Path) -> bool {
        self.imports.contains_key(file)
    }

    pub(super) fn unfollowed_reader_of(&self, file: &Path) -> Option<&Path> {
        let is_below = |stack: &&PathBuf| stack.starts_with(folder_of(file));
        let stack = self.stacks_with_unseen_units.iter().find(is_below);
        self.unfollowed_reader.as_ref().or(stack).map(PathBuf::as_path)
    }

    pub(super) fn vertex(&self, path: &Path) -> Option<Vertex> {
        self.by_path.get(path.as_os_str()).map(|index| Vertex::Folder(*index))
    }

    pub(super) fn folder_at(&self, vertex: Vertex) -> Option<&Folder> {
        if let Vertex::Folder(index) = vertex { Some(&self.folders[index]) } else { None }
    }

    /// What may run a vertex.
    pub(super) fn above(&self, vertex: Vertex) -> Vec<Vertex> {
        let (calls, groups) = match vertex {
            Vertex::Folder(index) => (&self.folders[index].callers, &self.folders[index].groups[..]),
            Vertex::Group(index) => (&self.groups[index].callers, &[][..]),
        };
        let callers = calls.iter().map(|call| Vertex::Folder(call.caller));
        callers.chain(groups.iter().copied().map(Vertex::Group)).collect()
    }

    /// What a vertex may run.
    pub(super) fn below(&self, vertex: Vertex) -> Vec<Vertex> {
        match vertex {
            Vertex::Folder(index) => self.folders[index].callees.iter().map(|(callee, _)| *callee).collect(),
            Vertex::Group(index) => self.groups[index].members.iter().copied().map(Vertex::Folder).collect(),
        }
    }

    /// `start` and every vertex that `next` leads to from there, nearest first.
    pub(super) fn reachable(&self, start: Vec<Vertex>, next: impl Fn(Vertex) -> Vec<Vertex>) -> Vec<Vertex> {
        let mut seen: HashSet<_> = start.iter().copied().collect();
        let mut found = start;
        let mut done = 0;
        while let Some(vertex) = found.get(done) {
            found.extend(next(*vertex).into_iter().filter(|other| seen.insert(*other)));
            done += 1;
        }
        found
    }
}
