//! Which module a `module` block or a Terragrunt unit runs.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::resolve::{Caller, Env, Possible, Resolver};
use super::units;
use crate::catalog::ModuleSource;
use crate::lang::Symbol;
use crate::syntax::Node;
use crate::text::{Pattern, Words, is_set_to_word, may_start_labels, uses_shortcuts};
use crate::workspace::{
    Files, Links, Module, OutgoingCall, Site, SourceFile, UnitFile, Workspace, is_download_folder, pattern_in,
};

/// What a `module` block or a Terragrunt unit runs.
pub enum Callee<'f> {
    Local(Rc<Module<'f>>),
    Remote(ModuleSource),
    Unknown,
}

/// The `source` and the `version` of a call.
pub(super) struct Source {
    pub address: Possible,
    pub version: Option<Possible>,
}

impl Source {
    fn callee<'f>(&self, workspace: &Workspace<'f>, base: &Path) -> Option<Callee<'f>> {
        let address = self.address.as_known()?;
        let version = match &self.version {
            Some(version) => Some(version.as_known()?),
            None => None,
        };
        let [folder] = &local_folders(base, &self.address)[..] else {
            return ModuleSource::parse(address, version).map(Callee::Remote);
        };
        let module = workspace.module(&workspace.files().real_path(folder.as_known()?.as_ref())?);
        // What was downloaded is not there in every checkout.
        let is_downloaded = module.folder().iter().any(is_download_folder);
        if is_downloaded || module.members().is_empty() { None } else { Some(Callee::Local(module)) }
    }
}

pub fn callee<'f>(workspace: &'f Workspace<'f>, caller: &Rc<Module<'f>>, block: Node<'_>) -> Callee<'f> {
    let value = |name| Some(value_in(workspace, caller, block.attribute(name)?));
    let is_overridden = Symbol::defined_by(block).is_none_or(|call| !caller.merged_blocks(&call).is_empty());
    let source = value("source")
        .filter(|_| !is_overridden)
        .map(|address| Source { address, version: value("version") });
    source.and_then(|source| source.callee(workspace, caller.folder())).unwrap_or(Callee::Unknown)
}

/// What the Terragrunt unit in `folder` runs. Without a `source`, that is the configuration beside it.
pub fn unit_callee<'f>(workspace: &'f Workspace<'f>, folder: &Path) -> Callee<'f> {
    let source = units::source(&Resolver::new(workspace), &UnitFile::first_of(&folder.into()));
    let source = source.unwrap_or_else(|| Source { address: Possible::text("./"), version: None });
    source.callee(workspace, folder).unwrap_or(Callee::Unknown)
}

/// The local module that the Terragrunt unit in `folder` certainly runs. A copy in Terragrunt's cache runs itself.
pub fn terragrunt_source(files: &dyn Files, folder: &Path) -> Option<PathBuf> {
    if folder.iter().any(is_download_folder) {
        return None;
    }
    match unit_callee(&super::workspace(files), folder) {
        Callee::Local(module) if module.folder() != folder => Some(module.folder().into()),
        _ => None,
    }
}

/// The module behind a `module` block of `caller`, if its source is certainly one local folder, as it is spelled.
pub fn called_module<'f>(
    workspace: &'f Workspace<'f>,
    caller: &Rc<Module<'f>>,
    block: Node<'_>,
) -> Option<Rc<Module<'f>>> {
    let [folder] = &sources(workspace, caller, block)[..] else { return None };
    Some(workspace.module(folder.as_known()?.as_ref()))
}

/// The local module that a `module` block names by a constant, by its real path.
///
/// The arguments of any other call are not followed into its module. To resolve a computed `source` while another
/// expression is being resolved could lead back to that expression.
pub(super) fn certain_module<'f>(
    workspace: &'f Workspace<'f>,
    caller: &Rc<Module<'f>>,
    block: Node<'_>,
) -> Option<Rc<Module<'f>>> {
    let is_constant = block.attribute("source")?.is_constant_string() && block.attribute("version").is_none();
    if is_constant && let Callee::Local(module) = callee(workspace, caller, block) {
        Some(module)
    } else {
        None
    }
}

/// Every local module that a `module` block of `caller` may call.
pub fn possible_modules<'f>(
    workspace: &'f Workspace<'f>,
    caller: &Rc<Module<'f>>,
    block: Node<'_>,
) -> Vec<Rc<Module<'f>>> {
    let mut modules = Vec::new();
    for source in sources(workspace, caller, block) {
        match source.as_known().map(Path::new) {
            Some(folder) => {
                modules.push(workspace.module(&workspace.files().real_path(folder).unwrap_or(folder.into())))
            }
            None => {
                let folders = workspace.graph(caller).modules_matching(&source);
                modules.extend(
                    folders.filter(|it| it.path != caller.folder()).map(|it| workspace.module(&it.path)),
                );
            }
        }
    }
    modules
}

/// What the files of a folder say about others, for the graph.
pub(super) fn read_links<'w>(workspace: &'w Workspace<'w>, folder: &Path) -> Links {
    let module = workspace.module(folder);
    let mut links = units::links(workspace, folder);
    let files = module.members().iter().filter(|file| file.kind().is_configuration());
    for file in files.filter(|file| may_call_local_module(file)) {
        for block in file.tree().into_iter().flat_map(|tree| tree.root().blocks("module")) {
            let folders = sources(workspace, &module, block);
            let is_certain = !folders.is_empty() && certain_module(workspace, &module, block).is_some();
            let call = |folder| OutgoingCall { block: Some(Site::new(file, block.id())), folder, is_certain };
            links.calls.extend(folders.into_iter().map(call));
        }
    }
    links
}

/// False if no `source` in the text could be a local path: each is a quoted registry or Git address.
fn may_call_local_module(file: &SourceFile) -> bool {
    static MODULE: Words = Words::new(&["module"]);
    static SOURCE: Words = Words::new(&["source"]);
    let may_be_local = |after: &[u8]| {
        matches!(after.trim_ascii_start(), [b'=', ..] | [b'/', b'*', ..]) && !is_set_to_word(after)
    };
    let may_call = |text: &[u8]| {
        MODULE.find_in(text).any(|(_, after)| may_start_labels(after))
            && SOURCE.find_in(text).any(|(_, after)| may_be_local(after))
    };
    !uses_shortcuts() || file.text().is_ok_and(|text| may_call(text))
}

/// The value of an expression of a module whose callers are not known.
fn value_in<'f>(workspace: &'f Workspace<'f>, module: &Rc<Module<'f>>, expression: Node<'_>) -> Possible {
    if let Some(text) = expression.constant_string() {
        return Possible::text(text);
    }
    let resolver = Resolver::new(workspace);
    resolver.resolve(&Env::new(resolver.add_scope(module.clone(), Caller::Unseen, None)), expression)
}

/// The local folders that a `module` block may call, by its own `source` or by an override's.
fn sources<'f>(workspace: &'f Workspace<'f>, caller: &Rc<Module<'f>>, block: Node<'_>) -> Vec<Pattern> {
    let merged = Symbol::defined_by(block).map(|call| caller.merged_blocks(&call)).unwrap_or_default();
    let sources = merged.iter().map(Site::node).chain([block]).filter_map(|block| block.attribute("source"));
    let values = sources.map(|source| value_in(workspace, caller, source));
    let mut folders: Vec<_> = values.flat_map(|source| local_folders(caller.folder(), &source)).collect();
    folders.dedup();
    folders
}

/// The local folders that a `source` may name from `base`. With an unknown start, that is any which fits the rest.
pub(super) fn local_folders(base: &Path, source: &Possible) -> Vec<Pattern> {
    let folder = |path: Pattern| {
        // Terragrunt allows `?ref=` after a local path too.
        let path = path.before('?');
        let is_relative = ["./", "../"].iter().any(|start| path.head().starts_with(start));
        let may_be_local = is_relative || path.starts_unknown() || Path::new(path.head()).has_root();
        may_be_local.then(|| pattern_in(base, &path).unwrap_or(path).as_normal_path())
    };
    source.paths().filter_map(folder).collect()
}

#[cfg(any(test, fuzzing))]
pub fn possible_texts<'f>(
    workspace: &'f Workspace<'f>,
    module: &Rc<Module<'f>>,
    expression: Node<'_>,
) -> Vec<Pattern> {
    value_in(workspace, module, expression).texts().collect()
}
