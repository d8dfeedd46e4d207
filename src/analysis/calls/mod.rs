//! Who calls which module: for one `module` block, and for a whole repository.

mod links;
mod terragrunt;

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::eval::{Evaluator, Shape};
use crate::catalog::Version;
use crate::lang::Symbol;
use crate::syntax::Node;
use crate::text::Pattern;
use crate::workspace::{
    Files, Graph, Module, PathPattern, Site, SourceFile, Workspace, is_download_folder, normalize_pattern,
    pattern_in, slashed,
};

fn graph(workspace: &Workspace<'_>, module: &Module<'_>) -> Arc<Graph> {
    let files = workspace.files();
    workspace.graphs().holding(files, module.folder(), &|root| links::graph_below(files, root))
}

/// The local folders that a `source` may name from `base`. One that is wholly unknown may be any below it.
fn folders(base: &Path, source: &Shape) -> Vec<PathPattern> {
    let folder =
        |path: Pattern| {
            // Terragrunt allows `?ref=` after a local path too.
            let path = path.split('?').swap_remove(0);
            let is_local = ["./", "../"].iter().any(|start| path.head().starts_with(start));
            let path = if path.starts_unknown() {
                Pattern::from(slashed(base)).and("/").and(Pattern::unknown())
            } else if is_local || Path::new(path.head()).has_root() {
                normalize_pattern(&pattern_in(base, &path).unwrap_or(path))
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
    match &terragrunt::Unit::read(&Workspace::new(files), folder).sources[..] {
        [PathPattern::Exact(module)] => Some(module.clone()),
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

/// The newest release of a provider, such as `aws`, that a module can run with.
pub fn newest_version(workspace: &Workspace<'_>, module: &Module<'_>, provider: &str) -> Option<Version> {
    module.newest_version(provider, || graph(workspace, module))
}
