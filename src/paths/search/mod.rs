//! The search for every path that a repository's expressions may use. It goes down from each root through its calls.

mod finder;
mod handed;
mod targets;

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::claims::Target;
use super::mentions::{mentions_in, opens_nothing};
use super::resolve::{Caller, Resolver, Root, ScopeId, Start};
use super::runs::{Run, runs, tests_of};
use super::uses::usage_of_input;
use super::wanted::{Wanted, calls_file_function};
use super::words::{Names, Surroundings};
use super::{Callee, Claims, Index, Place, Sought, Usage, unit_callee};
use crate::lang::Symbol;
use crate::workspace::{
    FileKind, Folder, Graph, Module, Repository, SourceFile, Workspace, file_name_of, folder_of, in_parallel,
    sets_variables, slashed,
};
use finder::{FileUses, Finder};

type Found = Vec<(Target, Place)>;

/// What one module's own files open, if it is run as a root module. This searches no repository.
pub fn claims_in_module<'w>(workspace: &'w Workspace<'w>, module: &Rc<Module<'w>>) -> Claims {
    let root = slashed(&workspace.files().repository_root(module.folder()));
    let mut finder = Finder::new(workspace, Surroundings { root, names: None }.into(), Sought::Opened);
    let scope = finder.resolver.add_scope(module.clone(), Caller::Unseen, Some(Start::at(module.folder())));
    module.members().iter().for_each(|file| finder.add_file(scope, file));
    Claims::new(Sought::Opened, finder.finish())
}

pub(super) fn claims_in_repository(index: &Index<'_>, path: &Path, sought: Sought) -> Claims {
    let workspace = index.workspace();
    let repository = workspace.repository(folder_of(path));
    let top = workspace.module(&repository.root);
    let names = (sought == Sought::Handed).then(|| Names::in_repository(&repository));
    let search = Search::new(
        index,
        workspace.graph(&top),
        Surroundings { root: slashed(&repository.root), names },
        sought,
    );
    let mut found = search.in_all_runs(&runs(&repository, search.graph));
    if sought == Sought::Handed {
        found.extend(search.in_other_files(&repository, &index.claims(path, Sought::Opened)));
    }
    Claims::new(sought, found)
}

struct Search<'s> {
    index: &'s Index<'s>,
    graph: &'s Graph,
    surroundings: Arc<Surroundings>,
    sought: Sought,
    /// By folder, for those that have any.
    uses: HashMap<&'s Path, Vec<FileUses>>,
    /// The folders from which calls lead to a use.
    worth_entering: HashSet<&'s Path>,
}

/// What one run found, and in which folders.
#[derive(Default)]
struct Outcome<'s> {
    found: Found,
    entered: Vec<&'s Path>,
    gave_up: bool,
}

impl<'s> Search<'s> {
    fn new(index: &'s Index<'s>, graph: &'s Graph, surroundings: Surroundings, sought: Sought) -> Self {
        let uses = in_parallel(graph.folders(), |share| {
            let workspace = index.workspace();
            share.map(|folder| {
                let module = workspace.module(&folder.path);
                let files = folder.members.iter().filter(|file| file.kind() != FileKind::Test);
                let wanted = Wanted::in_module(&module, sought);
                let uses = files.map(|file| FileUses::of(&workspace, &module, file, wanted));
                uses.filter(|uses| !uses.is_empty()).collect::<Vec<_>>()
            })
        });
        let uses = graph.folders().iter().map(|folder| &*folder.path).zip(uses);
        let uses: HashMap<_, _> = uses.filter(|(_, uses)| !uses.is_empty()).collect();
        Self {
            index,
            graph,
            surroundings: surroundings.into(),
            sought,
            worth_entering: graph.with_callers(uses.keys().copied()),
            uses,
        }
    }

    fn in_each(&self, runs: &[Run<'s>]) -> Vec<Outcome<'s>> {
        in_parallel(runs, |share| {
            let workspace = self.index.workspace();
            share.map(|run| self.in_run(&workspace, run))
        })
    }

    fn in_all_runs(&self, runs: &[Run<'s>]) -> Found {
        let mut outcomes = self.in_each(runs);
        // No root leads to modules that only call each other, and a search that gave up may have missed any.
        let is_complete = outcomes.iter().all(|outcome| !outcome.gave_up);
        let entered: HashSet<_> =
            outcomes.iter().flat_map(|outcome| &outcome.entered).filter(|_| is_complete).collect();
        let is_missed =
            |folder: &&Folder| self.uses.contains_key(&*folder.path) && !entered.contains(&&*folder.path);
        let missed: Vec<_> = self.graph.folders().iter().filter(is_missed).map(Run::Unseen).collect();
        outcomes.extend(self.in_each(&missed));
        outcomes.into_iter().flat_map(|outcome| outcome.found).collect()
    }

    fn in_run<'w>(&self, workspace: &'w Workspace<'w>, run: &Run<'s>) -> Outcome<'s> {
        let mut finder = Finder::new(workspace, self.surroundings.clone(), self.sought);
        let mut entered = Vec::new();
        match run {
            Run::Root(folder) | Run::Unseen(folder) if !self.worth_entering.contains(&*folder.path) => {}
            Run::Root(folder) => {
                let root = Root { variable_files: folder.variable_files.clone(), unit: None };
                let scope = add_root(&finder.resolver, &folder.path, root, Start::at(&folder.path));
                self.descend(&mut finder, scope, folder, &mut entered);
            }
            Run::Unseen(folder) => {
                let scope = finder.resolver.add_scope(workspace.module(&folder.path), Caller::Unseen, None);
                self.descend(&mut finder, scope, folder, &mut entered);
            }
            Run::Unit(unit) => self.in_unit(&mut finder, unit, &mut entered),
            Run::Tests(folder) => {
                let scope =
                    add_root(&finder.resolver, &folder.path, Root::default(), Start::at(&folder.path));
                tests_of(folder).for_each(|test| finder.add_file(scope, test));
            }
            Run::Generated(files) => {
                finder.add_unit_files(files);
                finder.add_inputs(&files[0], |_| Some(Usage::Forwarded));
            }
            Run::LooseFile(file) => {
                finder.add_unit_files(std::slice::from_ref(file));
                finder.add_assignments(finder.resolver.unit_scope(file), &workspace.file(&file.path));
            }
        }
        Outcome { gave_up: finder.resolver.budget.is_spent(), found: finder.finish(), entered }
    }

    fn in_unit(&self, finder: &mut Finder<'_>, unit: &'s Folder, entered: &mut Vec<&'s Path>) {
        let workspace = finder.resolver.workspace;
        finder.add_unit_files(&unit.unit_files);
        let own_variable_files = own_variable_files(workspace, unit);
        let folder: Arc<Path> = unit.path.as_path().into();
        let module = match unit_callee(workspace, &unit.path) {
            Callee::Local(module) => self.graph.folder(module.folder()).unwrap_or(unit),
            // A `terragrunt.hcl` that others include is rarely run itself.
            Callee::Unknown if self.graph.is_imported(&unit.unit_files[0].path) => unit,
            Callee::Remote(_) | Callee::Unknown => {
                finder.add_inputs(&unit.unit_files[0], |name| {
                    name.map_or(Some(Usage::UnseenInput), usage_of_input)
                });
                let scope = finder.resolver.unit_scope(&unit.unit_files[0]);
                own_variable_files
                    .iter()
                    .for_each(|path| finder.add_assignments(scope, &workspace.file(path)));
                unit
            }
        };
        let mut folders = vec![module, unit];
        folders.dedup_by_key(|folder| &folder.path);
        let starts: Vec<_> = folders.iter().map(|folder| folder.path.clone()).collect();
        let variable_files: Vec<_> = [&module.variable_files[..], &own_variable_files].concat();
        for code in folders {
            let root = Root { variable_files: variable_files.clone(), unit: Some(folder.clone()) };
            // Both folders are one to Terraform, so `path.module` is the same in both.
            let start = Rc::new(Start { root_module: code.path.clone(), folders: starts.clone() });
            let scope = add_root(&finder.resolver, &code.path, root, start);
            self.descend(finder, scope, code, entered);
            if code.path == module.path {
                unit.generated.iter().for_each(|file| finder.add_file(scope, file));
            }
        }
    }

    fn descend(
        &self,
        finder: &mut Finder<'_>,
        top: ScopeId,
        folder: &'s Folder,
        entered: &mut Vec<&'s Path>,
    ) {
        let mut pending = vec![(top, folder)];
        while let Some((scope, folder)) = pending.pop() {
            entered.push(&folder.path);
            self.uses.get(&*folder.path).into_iter().flatten().for_each(|uses| finder.add_uses(scope, uses));
            let calls = self
                .graph
                .certain_calls(folder)
                .filter(|(_, called)| self.worth_entering.contains(&*called.path));
            pending.extend(
                calls.filter_map(|(block, called)| {
                    Some((finder.resolver.called_scope(scope, block)?, called))
                }),
            );
        }
    }

    /// Scripts, data and templates, and `.tfvars` files, whose module may be any.
    fn in_other_files(&self, repository: &Repository, opened: &Claims) -> Found {
        let files = self.index.workspace().files();
        let is_resolved = |path: &Path| {
            let is_code = matches!(FileKind::of(path), FileKind::Configuration | FileKind::Terragrunt);
            opens_nothing(path) || (is_code && files.open(path).tree().is_ok())
        };
        let paths: Vec<_> =
            repository.folders.iter().flat_map(|it| it.paths()).filter(|path| !is_resolved(path)).collect();
        let found = in_parallel(&paths, |share| {
            let workspace = self.index.workspace();
            share.map(|path| self.in_other_file(&workspace, path, opened))
        });
        found.into_iter().flatten().collect()
    }

    fn in_other_file<'w>(&self, workspace: &'w Workspace<'w>, path: &Path, opened: &Claims) -> Found {
        let is_text = |head: &[u8]| memchr::memchr(0, head).is_none();
        let Some(file) = workspace.files().open_if(path, is_text) else { return Vec::new() };
        let is_resolved = self.sets_known_variables(workspace, &file);
        let mut found = if is_resolved { Vec::new() } else { mentions_in(&file, &self.surroundings) };
        if file.text().is_ok_and(|text| calls_file_function(text)) {
            let mut renderers = opened.on(&[path.into()]);
            renderers.retain(|(claim, _)| claim.usage() == Usage::Render);
            let module = self.graph.module_above(path).map_or(folder_of(path), |module| &module.path);
            let mut finder = Finder::new(workspace, self.surroundings.clone(), self.sought);
            finder.add_loose_template(module, &file, &renderers);
            found.extend(finder.finish());
        }
        found
    }

    /// Whether this is a `.tfvars` file whose values were all resolved as those of the module above it.
    fn sets_known_variables(&self, workspace: &Workspace<'_>, file: &SourceFile) -> bool {
        let owner =
            self.graph.module_above(file.path()).filter(|_| sets_variables(file_name_of(file.path())));
        let Some(owner) = owner.map(|owner| workspace.module(&owner.path)) else { return false };
        let is_declared = |name| !owner.definitions(&Symbol::new("var", name)).is_empty();
        file.tree().is_ok_and(|tree| tree.root().members().all(|assignment| is_declared(assignment.name())))
    }
}

fn add_root(resolver: &Resolver<'_>, module: &Path, root: Root, start: Rc<Start>) -> ScopeId {
    resolver.add_scope(resolver.workspace.module(module), Caller::Root(root), Some(start))
}

/// The `.tfvars` files in a unit's folder, which Terragrunt copies with it.
fn own_variable_files(workspace: &Workspace<'_>, unit: &Folder) -> Vec<PathBuf> {
    let listing = workspace.files().list(&unit.path);
    listing.file_names().filter(|name| sets_variables(name)).map(|name| unit.path.join(name)).collect()
}
