//! Building the graph. That reads every configuration file, so it waits until a rewrite depends on it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::terragrunt::Unit;
use super::{folders, sources};
use crate::syntax::Node;
use crate::text::{Words, is_set_to_word, may_start_labels, uses_shortcuts};
use crate::workspace::threads::map_indices;
use crate::workspace::{
    Call, FileKind, Files, Graph, PathPattern, SourceFile, UNIT_FILE, Workspace, local_folder,
    may_pin_provider, sets_variables,
};

const JSON_UNIT_FILE: &str = "terragrunt.hcl.json";

/// What the files of one folder say about other folders.
#[derive(Default)]
struct Links {
    calls: Vec<(Option<String>, PathPattern)>,
    /// Each test, with the modules that its `run` blocks name.
    tests: Vec<(Arc<SourceFile>, Vec<PathPattern>)>,
    generated: Vec<Arc<SourceFile>>,
    pins: Vec<Arc<SourceFile>>,
    /// The names of the files from which Terragrunt starts.
    unit_files: Vec<OsString>,
    has_configuration: bool,
}

pub fn graph_below(files: &dyn Files, root: &Path) -> Graph {
    let (mut graph, mut paths) = (Graph::default(), Vec::<PathBuf>::new());
    let mut variable_files = Vec::new();
    files.for_each_file(root, &mut |folder, name, _| {
        if sets_variables(name) {
            variable_files.push(folder.join(name));
        }
        if paths.last().is_none_or(|last| last.as_os_str() != folder.as_os_str()) {
            paths.push(folder.into());
        }
    });
    if paths.is_empty() {
        paths.push(root.into());
    }
    for path in &paths {
        _ = path.ancestors().take_while(|above| graph.entered.insert(above.into())).count();
    }
    let found = map_indices(&paths.len().into(), |index| read_module(files, &paths[index]));
    // Units share the files that they include.
    let terragrunt = Workspace::new(files);
    let mut links: Vec<_> = paths
        .into_iter()
        .zip(found)
        .map(|(path, found)| (enter(&mut graph, &terragrunt, &path, found), path))
        .collect();
    links.reverse();
    while let Some((found, path)) = links.pop() {
        for outside in link(&mut graph, files, &path, found) {
            links.push((enter(&mut graph, &terragrunt, &outside, read_module(files, &outside)), outside));
        }
    }
    for file in variable_files {
        if let Some(owner) = graph.module_above(&file) {
            graph.entry(owner).variable_files.push(file.clone());
        }
    }
    graph
}

fn read_module(files: &dyn Files, path: &Path) -> Links {
    let (workspace, mut links) = (Workspace::new(files), Links::default());
    let module = workspace.module(path);
    let is_unit_file =
        |name: &&OsString| [UNIT_FILE, JSON_UNIT_FILE, "terragrunt.stack.hcl"].iter().any(|it| name == it);
    links.unit_files.extend(module.names().iter().filter(is_unit_file).cloned());
    for file in module.members() {
        if file.kind() == FileKind::Test {
            links.tests.push((file.clone(), tested_modules(path, file)));
            continue;
        }
        links.has_configuration = true;
        if may_pin_provider(file) {
            links.pins.push(file.clone());
        }
        if !may_call_local_module(file) {
            continue;
        }
        for block in file.tree().into_iter().flat_map(|tree| tree.root().blocks("module")) {
            let sources = sources(&workspace, &module, block).into_iter();
            links.calls.extend(sources.map(|source| (block.label(0).map(String::from), source)));
        }
    }
    links
}

/// Puts a folder into the graph, and adds the links of its Terragrunt unit to those of its module.
fn enter<'f>(graph: &mut Graph, terragrunt: &'f Workspace<'f>, path: &Path, mut links: Links) -> Links {
    let folder = graph.entry(path);
    folder.has_configuration |= links.has_configuration;
    folder.pins.append(&mut links.pins);
    for name in std::mem::take(&mut links.unit_files) {
        if name == JSON_UNIT_FILE {
            graph.unfollowed_reader.get_or_insert_with(|| path.join(&name));
            continue;
        }
        let unit = Unit::read(terragrunt, &path.join(&name));
        if name == UNIT_FILE
            && let Some(source) = super::terragrunt::source(terragrunt, path)
        {
            links.calls.extend(folders(path, &source).into_iter().map(|source| (None, source)));
        }
        graph.unfollowed_reader = graph.unfollowed_reader.take().or(unit.unfollowed_reader);
        for (imported, site) in unit.imports {
            match imported {
                PathPattern::Exact(file) => graph.imports.entry(file).or_default().push((path.into(), site)),
                computed => graph.computed_imports.push((computed, site)),
            }
        }
        links.generated.extend(unit.generated);
    }
    links
}

/// Adds the links of the folder at `path`, and returns the called folders that are yet to be read.
fn link(graph: &mut Graph, files: &dyn Files, path: &Path, links: Links) -> Vec<PathBuf> {
    let mut unread = Vec::new();
    for (name, source) in links.calls {
        for callee in graph.matching(files, &source).into_iter().filter(|callee| callee != path) {
            if graph.folder(&callee).is_none() {
                unread.push(callee.clone());
            }
            if name.is_none() {
                // Terragrunt copies the unit's files over the module, so each side can read the other's values.
                let members = |folder| Workspace::new(files).module(folder).members().to_vec();
                graph.entry(&callee).readers.extend(members(path).into_iter().chain(links.generated.clone()));
                if graph.entry(path).has_configuration {
                    graph.entry(path).readers.extend(members(&callee));
                }
            }
            graph.entry(&callee).callers.push(Call { caller: path.into(), name: name.clone() });
            graph.entry(path).callees.push(callee);
        }
    }
    let folder = graph.entry(path);
    folder.pins.extend(links.generated.iter().filter(|file| may_pin_provider(file)).cloned());
    folder.readers.extend(links.generated);
    for (test, named) in links.tests {
        // `tests/` is the default, and `-test-directory` may name any folder below the module.
        let owner = graph.module_above(path);
        let is_test_folder = path.ends_with("tests") || !graph.is_module(path);
        let mut tested = if is_test_folder { Vec::from_iter(owner.map(Path::to_owned)) } else { Vec::new() };
        for source in &named {
            tested.extend(graph.matching(files, source));
        }
        tested.into_iter().for_each(|module| graph.entry(&module).readers.push(test.clone()));
    }
    unread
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

/// The modules that the `run` blocks of a test in `folder` may name. A source starts at the root module,
/// which is that folder or one above it.
fn tested_modules(folder: &Path, test: &SourceFile) -> Vec<PathPattern> {
    let source = |run: Node<'_>| {
        let native = run.blocks("module").find_map(|module| module.attribute("source"));
        Some(native.or_else(|| run.attribute("module")?.get("source"))?.constant_string()?.into_owned())
    };
    let sources = test.tree().into_iter().flat_map(|tree| tree.root().blocks("run")).filter_map(source);
    let folders = |source: String| folder.ancestors().take(3).filter_map(move |it| local_folder(it, &source));
    sources.flat_map(folders).map(PathPattern::Exact).collect()
}
