//! Which folders of a repository run together: who calls a module, tests it, or adds files to it.
//!
//! Building it reads every configuration file, so it is built once in a run, and only if a rewrite depends on it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::{HashMap, HashSet};

use super::sources::Constants;
use super::terragrunt::{UNIT_FILE, Unit};
use super::{FileKind, Files, Module, PathPattern, SourceFile, Workspace, providers};
use crate::syntax::Node;
use crate::text::{Words, uses_shortcuts};

/// The graph of each repository that a run has needed, for all its threads.
#[derive(Default)]
pub struct Graphs(Mutex<HashMap<OsString, Arc<OnceLock<Arc<Graph>>>>>);

impl Graphs {
    /// The graph that holds `folder`: its repository's, or for a folder that Git ignores, that of the ignored tree.
    pub(super) fn holding(&self, files: &dyn Files, folder: &Path) -> Arc<Graph> {
        let root = files.repository_root(folder);
        let mut graph = self.below(files, &root);
        let below_root: Vec<_> = folder.ancestors().take_while(|inner| *inner != root).collect();
        for top in below_root.into_iter().rev() {
            if !graph.folders.contains_key(folder) && !graph.entered.contains(top) {
                graph = self.below(files, top);
            }
        }
        graph
    }

    fn below(&self, files: &dyn Files, root: &Path) -> Arc<Graph> {
        let cell =
            self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(root.into()).or_default().clone();
        cell.get_or_init(|| Arc::new(Graph::of(files, root))).clone()
    }
}

/// One module running another.
#[derive(Clone)]
pub struct Call {
    pub caller: PathBuf,
    /// The label of the `module` block; `None` for the `source` of a Terragrunt unit.
    pub name: Option<String>,
}

#[derive(Default)]
pub(super) struct Folder {
    pub callers: Vec<Call>,
    pub callees: Vec<PathBuf>,
    /// Its files, and those generated for it, that may hold a version constraint.
    pub pins: Vec<Arc<SourceFile>>,
    /// The files that can read its values and are none of its own: tests, and what Terragrunt puts beside them.
    pub readers: Vec<Arc<SourceFile>>,
    has_configuration: bool,
}

#[derive(Default)]
pub(super) struct Graph {
    folders: HashMap<PathBuf, Folder>,
    /// Every folder at or above one that has a file.
    entered: HashSet<PathBuf>,
}

/// What the files of one folder say about other folders.
#[derive(Default)]
struct Links {
    calls: Vec<(Option<String>, PathPattern)>,
    /// Each test, with the modules that its `run` blocks name.
    tests: Vec<(Arc<SourceFile>, Vec<PathPattern>)>,
    generated: Vec<Arc<SourceFile>>,
}

impl Graph {
    pub fn folder(&self, folder: &Path) -> Option<&Folder> {
        self.folders.get(folder)
    }

    /// The folders that a `source` may name.
    pub fn matching(&self, files: &dyn Files, pattern: &PathPattern) -> Vec<PathBuf> {
        match pattern {
            PathPattern::Exact(folder) if self.folders.contains_key(folder) => vec![folder.clone()],
            PathPattern::Exact(folder) => Vec::from_iter(files.real_path(folder)),
            PathPattern::Computed(_) => {
                let modules = self.folders.iter().filter(|(_, folder)| folder.has_configuration);
                let mut folders: Vec<_> =
                    modules.map(|(path, _)| path).filter(|path| pattern.may_cover(path)).cloned().collect();
                folders.sort_unstable();
                folders
            }
        }
    }

    /// `start` and every folder that `next` leads to from there, nearest first.
    pub fn reachable<'g, I: Iterator<Item = &'g Path>>(
        &'g self,
        start: Vec<&'g Path>,
        next: impl Fn(&'g Folder) -> I,
    ) -> Vec<&'g Path> {
        let mut seen: HashSet<_> = start.iter().copied().collect();
        let (mut found, mut done) = (start, 0);
        while let Some(folder) = found.get(done) {
            found.extend(self.folder(folder).into_iter().flat_map(&next).filter(|other| seen.insert(other)));
            done += 1;
        }
        found
    }

    fn of(files: &dyn Files, root: &Path) -> Self {
        let (mut graph, mut paths) = (Self::default(), Vec::<PathBuf>::new());
        files.for_each_file(root, &mut |folder, _, _| {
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
        // Units share the files that they include.
        let terragrunt = Workspace::new(files);
        let mut links: Vec<_> =
            paths.into_iter().map(|path| (graph.read(&terragrunt, &path), path)).collect();
        links.reverse();
        while let Some((found, path)) = links.pop() {
            for outside in graph.link(files, &path, found) {
                links.push((graph.read(&terragrunt, &outside), outside));
            }
        }
        graph
    }

    fn read(&mut self, terragrunt: &Workspace<'_>, path: &Path) -> Links {
        let files = terragrunt.files();
        let (module, mut links) = (Module::of_folder(files, path), Links::default());
        let folder = self.folders.entry(path.into()).or_default();
        let constants = Constants { files, module: &module, unit: None };
        for file in module.members() {
            if file.kind() == FileKind::Test {
                links.tests.push((file.clone(), tested_modules(path, file)));
                continue;
            }
            folder.has_configuration = true;
            if providers::may_constrain(file) {
                folder.pins.push(file.clone());
            }
            if !may_call_local_module(file) {
                continue;
            }
            for block in file.tree().into_iter().flat_map(|tree| tree.root().blocks("module")) {
                let sources = block.attribute("source").into_iter().flat_map(|it| constants.folders(it));
                links.calls.extend(sources.map(|source| (block.label(0).map(String::from), source)));
            }
        }
        if files.list(path).iter().any(|name| name == UNIT_FILE) {
            let unit = Unit::read(terragrunt, path);
            links.calls.extend(unit.sources.into_iter().map(|source| (None, source)));
            links.generated = unit.generated;
        }
        links
    }

    /// Adds the links of the folder at `path`, and returns the called folders that are yet to be read.
    fn link(&mut self, files: &dyn Files, path: &Path, links: Links) -> Vec<PathBuf> {
        let mut unread = Vec::new();
        for (name, source) in links.calls {
            for callee in self.matching(files, &source).into_iter().filter(|callee| callee != path) {
                if !self.folders.contains_key(&callee) {
                    unread.push(callee.clone());
                }
                if name.is_none() {
                    // Terragrunt copies the unit's files over the module, so each side can read the other's values.
                    let members = |folder| Module::of_folder(files, folder).members().to_vec();
                    self.entry(&callee)
                        .readers
                        .extend(members(path).into_iter().chain(links.generated.clone()));
                    if self.entry(path).has_configuration {
                        self.entry(path).readers.extend(members(&callee));
                    }
                }
                self.entry(&callee).callers.push(Call { caller: path.into(), name: name.clone() });
                self.entry(path).callees.push(callee);
            }
        }
        let folder = self.entry(path);
        folder.pins.extend(links.generated.iter().filter(|file| providers::may_constrain(file)).cloned());
        folder.readers.extend(links.generated);
        for (test, named) in links.tests {
            // `tests/` is the default, and `-test-directory` may name any folder below the module.
            let is_module = |above: &&Path| self.folder(above).is_some_and(|it| it.has_configuration);
            let owner = path.ancestors().skip(1).find(is_module);
            let is_test_folder = path.ends_with("tests") || !is_module(&path);
            let mut tested = Vec::from_iter(owner.filter(|_| is_test_folder).map(Path::to_owned));
            for source in &named {
                tested.extend(self.matching(files, source));
            }
            tested.into_iter().for_each(|module| self.entry(&module).readers.push(test.clone()));
        }
        unread
    }

    fn entry(&mut self, path: &Path) -> &mut Folder {
        self.folders.entry(path.into()).or_default()
    }
}

/// False if no `source` in the text could be a local path: each is a quoted registry or Git address.
fn may_call_local_module(file: &SourceFile) -> bool {
    static MODULE: Words = Words::new(&["module"]);
    static SOURCE: Words = Words::new(&["source"]);
    let may_be_local = |after: &[u8]| match after.trim_ascii_start() {
        [b'=', value @ ..] => {
            !matches!(value.trim_ascii_start(), [b'"', first, ..] if first.is_ascii_alphanumeric())
        }
        other => other.starts_with(b"/*"),
    };
    let may_call =
        |text: &[u8]| MODULE.any_in(text) && SOURCE.find_in(text).any(|(_, after)| may_be_local(after));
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
    let folders =
        |source: String| folder.ancestors().take(3).filter_map(move |it| super::local_folder(it, &source));
    sources.flat_map(folders).map(PathPattern::Exact).collect()
}
