//! Who calls which module: for one `module` block, and for a whole repository.

mod links;
mod terragrunt;

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashSet;

use super::eval::{Evaluator, Shape};
use crate::catalog::{ModuleSource, Version};
use crate::lang::Symbol;
use crate::syntax::Node;
use crate::text::Pattern;
use crate::workspace::{
    Files, Graph, Import, Module, PathPattern, Site, SourceFile, Workspace, folder_of, is_download_folder,
    pattern_in, slashed,
};

/// What a `module` block or a Terragrunt unit runs.
pub enum Callee<'f> {
    Local(Rc<Module<'f>>),
    Remote(ModuleSource),
    Unknown,
}

impl<'f> Callee<'f> {
    fn named(workspace: &Workspace<'f>, base: &Path, source: &Shape, version: Option<&str>) -> Option<Self> {
        let text = source.as_text()?;
        let [PathPattern::Exact(folder)] = &folders(base, source)[..] else {
            return ModuleSource::parse(text, version).map(Self::Remote);
        };
        let module = workspace.module(&workspace.files().real_path(folder)?);
        // What was downloaded is not there in every checkout.
        let is_downloaded = module.folder().iter().any(is_download_folder);
        if is_downloaded || module.members().is_empty() { None } else { Some(Self::Local(module)) }
    }
}

pub fn callee<'f>(workspace: &'f Workspace<'f>, caller: &Rc<Module<'f>>, block: Node<'_>) -> Callee<'f> {
    let value = |name| Some(Evaluator::without_plan(workspace).value_in(caller, block.attribute(name)?));
    let is_overridden = Symbol::defined_by(block).is_none_or(|call| !caller.merged_blocks(&call).is_empty());
    let (Some(source), version, false) = (value("source"), value("version"), is_overridden) else {
        return Callee::Unknown;
    };
    match version.as_ref().map(Shape::as_text) {
        Some(None) => Callee::Unknown,
        version => {
            Callee::named(workspace, caller.folder(), &source, version.flatten()).unwrap_or(Callee::Unknown)
        }
    }
}

/// What the Terragrunt unit in `folder` runs. Without a `source`, that is the configuration beside it.
pub fn unit_callee<'f>(workspace: &'f Workspace<'f>, folder: &Path) -> Callee<'f> {
    let source = terragrunt::source(workspace, folder).unwrap_or_else(|| Shape::text("./"));
    Callee::named(workspace, folder, &source, None).unwrap_or(Callee::Unknown)
}

/// The Terragrunt units whose `source` may be this module.
pub fn units_running(workspace: &Workspace<'_>, module: &Module<'_>) -> Vec<PathBuf> {
    let graph = graph(workspace, module);
    let calls = graph.folder(module.folder()).into_iter().flat_map(|folder| &folder.callers);
    calls.filter(|call| call.name.is_none()).map(|call| call.caller.clone()).collect()
}

/// The Terragrunt units that include or read this file, directly or not.
pub fn units_importing(workspace: &Workspace<'_>, file: &Path) -> Vec<PathBuf> {
    let module = workspace.module(folder_of(file));
    let graph = graph(workspace, &module);
    graph.imports.get(file).into_iter().flatten().map(|(unit, _)| unit.clone()).collect()
}

/// The places in other Terragrunt files that may include or read this one.
pub fn imports_of(workspace: &Workspace<'_>, file: &Path) -> Vec<Import> {
    let module = workspace.module(folder_of(file));
    let graph = graph(workspace, &module);
    let real = workspace.files().real_path(file);
    let certain = graph
        .imports
        .get(real.as_deref().unwrap_or(file))
        .into_iter()
        .flatten()
        .map(|(_, site)| (site, true));
    let computed = graph.computed_imports.iter().filter(|(pattern, _)| pattern.may_cover(file));
    let mut seen = HashSet::default();
    let sites = certain.chain(computed.map(|(_, site)| (site, false)));
    let distinct = sites.filter(|(site, _)| seen.insert((site.file().path(), site.node().span())));
    distinct.map(|(site, is_certain)| Import { site: site.clone(), is_certain }).collect()
}

pub fn unfollowed_terragrunt_reader(workspace: &Workspace<'_>, file: &Path) -> Option<PathBuf> {
    graph(workspace, &workspace.module(folder_of(file))).unfollowed_reader.clone()
}

fn graph<'m>(workspace: &Workspace<'_>, module: &'m Module<'_>) -> &'m Graph {
    let files = workspace.files();
    module
        .graph(|| workspace.graphs().holding(files, module.folder(), &|root| links::graph_below(files, root)))
}

/// The local folders that a `source` may name from `base`. One that is wholly unknown may be any below it.
fn folders(base: &Path, source: &Shape) -> Vec<PathPattern> {
    let folder =
        |path: Pattern| {
            // Terragrunt allows `?ref=` after a local path too.
            let path = path.before('?');
            let is_local = ["./", "../"].iter().any(|start| path.head().starts_with(start));
            let path = if path.starts_unknown() {
                Pattern::from(slashed(base)).and("/").and(Pattern::unknown())
            } else if is_local || Path::new(path.head()).has_root() {
                pattern_in(base, &path).unwrap_or(path).as_normal_path()
            } else {
                return None;
            };
            Some(path.as_known().map_or_else(
                || PathPattern::Computed(vec![path.clone()]),
                |it| PathPattern::Exact(it.into()),
            ))
        };
    source.paths().filter_map(folder).collect()
}

/// The local folders that a `module` block may call, by its own `source` or by an override's.
fn sources<'f>(workspace: &'f Workspace<'f>, caller: &Rc<Module<'f>>, block: Node<'_>) -> Vec<PathPattern> {
    let merged = Symbol::defined_by(block).map(|call| caller.merged_blocks(&call)).unwrap_or_default();
    let evaluator = Evaluator::without_plan(workspace);
    let sources = merged.iter().map(Site::node).chain([block]).filter_map(|block| block.attribute("source"));
    let values = sources.map(|source| evaluator.value_in(caller, source));
    let mut folders: Vec<_> = values.flat_map(|source| folders(caller.folder(), &source)).collect();
    folders.dedup();
    folders
}

/// The module behind a `module` block of `caller`, if its source is certainly one local folder.
pub fn called_module<'f>(
    workspace: &'f Workspace<'f>,
    caller: &Rc<Module<'f>>,
    block: Node<'_>,
) -> Option<Rc<Module<'f>>> {
    if let [PathPattern::Exact(folder)] = &sources(workspace, caller, block)[..] {
        Some(workspace.module(folder))
    } else {
        None
    }
}

/// The local module that the Terragrunt unit in `folder` certainly runs. A copy in Terragrunt's cache runs itself.
pub fn terragrunt_source(files: &dyn Files, folder: &Path) -> Option<PathBuf> {
    if folder.iter().any(is_download_folder) {
        return None;
    }
    match unit_callee(&Workspace::new(files), folder) {
        Callee::Local(module) if module.folder() != folder => Some(module.folder().into()),
        _ => None,
    }
}

/// Every local module that a `module` block of `caller` may call.
pub fn possible_modules<'f>(
    workspace: &'f Workspace<'f>,
    caller: &Rc<Module<'f>>,
    block: Node<'_>,
) -> Vec<Rc<Module<'f>>> {
    let folders = |source: PathPattern| match source {
        PathPattern::Exact(folder) => vec![workspace.files().real_path(&folder).unwrap_or(folder)],
        PathPattern::Computed(_) => graph(workspace, caller).matching(workspace.files(), &source),
    };
    sources(workspace, caller, block).into_iter().flat_map(folders).map(|it| workspace.module(&it)).collect()
}

/// The `module` blocks anywhere in the repository that may call a module, each as its module and its symbol.
pub fn callers<'f>(workspace: &Workspace<'f>, module: &Module<'f>) -> Vec<(Rc<Module<'f>>, Symbol<'static>)> {
    let graph = graph(workspace, module);
    let calls = graph.folder(module.folder()).into_iter().flat_map(|folder| &folder.callers);
    calls
        .filter_map(|call| Some((workspace.module(&call.caller), Symbol::new("module", call.name.clone()?))))
        .collect()
}

/// The files outside a module that can read its values: its tests, and what Terragrunt puts beside it.
pub fn readers_elsewhere(workspace: &Workspace<'_>, module: &Module<'_>) -> Vec<Arc<SourceFile>> {
    graph(workspace, module).folder(module.folder()).map(|folder| folder.readers.clone()).unwrap_or_default()
}

/// The `.tfvars` files that Terraform may be given for a root module.
pub fn variable_files(workspace: &Workspace<'_>, module: &Module<'_>) -> Vec<PathBuf> {
    let graph = graph(workspace, module);
    graph.folder(module.folder()).map(|folder| folder.variable_files.clone()).unwrap_or_default()
}

/// The newest release of a provider, such as `aws`, that a module can run with.
pub fn newest_version(workspace: &Workspace<'_>, module: &Module<'_>, provider: &str) -> Option<Version> {
    module.newest_version(provider, graph(workspace, module))
}
