//! Which folders of a repository run together: who calls a module, tests it, or adds files to it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::{HashMap, HashSet};

use super::providers::Bound;
use super::{Files, PathPattern, Site, SourceFile, slashed};

/// The graph of each repository that a run has needed, for all its threads.
#[derive(Default)]
pub struct Graphs(Mutex<HashMap<OsString, Arc<OnceLock<Arc<Graph>>>>>);

impl Graphs {
    /// The graph that holds `folder`: its repository's, or for a folder that Git ignores, that of the ignored tree.
    pub fn holding(&self, files: &dyn Files, folder: &Path, build: &dyn Fn(&Path) -> Graph) -> Arc<Graph> {
        let root = files.repository_root(folder);
        let mut graph = self.below(&root, build);
        if graph.folders.contains_key(folder) {
            return graph;
        }
        let below_root: Vec<_> = folder.ancestors().take_while(|inner| *inner != root).collect();
        for top in below_root.into_iter().rev() {
            if !graph.folders.contains_key(folder) && !graph.entered.contains(top) {
                graph = self.below(top, build);
            }
        }
        graph
    }

    fn below(&self, root: &Path, build: &dyn Fn(&Path) -> Graph) -> Arc<Graph> {
        let cell =
            self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(root.into()).or_default().clone();
        cell.get_or_init(|| Arc::new(build(root))).clone()
    }
}

/// One module running another.
#[derive(Clone)]
pub struct Call {
    pub caller: PathBuf,
    /// The label of the `module` block; `None` for the `source` of a Terragrunt unit.
    pub name: Option<String>,
}

/// An `include` block or a call of `read_terragrunt_config` that names a file.
#[derive(Clone)]
pub struct Import {
    pub site: Site,
    /// False if its path is computed, and only may be that file's.
    pub is_certain: bool,
}

#[derive(Default)]
pub struct Folder {
    pub callers: Vec<Call>,
    pub callees: Vec<PathBuf>,
    /// Its files, and those generated for it, that may hold a version constraint.
    pub pins: Vec<Arc<SourceFile>>,
    /// The files that can read its values and are none of its own: tests, and what Terragrunt puts beside them.
    pub readers: Vec<Arc<SourceFile>>,
    /// The files that may give values to its variables: its own, and those in folders such as `envs` below it.
    pub variable_files: Vec<PathBuf>,
    pub has_configuration: bool,
}

impl Folder {
    pub(super) fn callers(&self) -> impl Iterator<Item = &Path> {
        self.callers.iter().map(|call| call.caller.as_path())
    }

    pub(super) fn callees(&self) -> impl Iterator<Item = &Path> {
        self.callees.iter().map(PathBuf::as_path)
    }
}

#[derive(Default)]
pub struct Graph {
    /// By provider and folder, as far as they were asked for.
    pub(super) bounds: Mutex<HashMap<String, HashMap<PathBuf, Option<Bound>>>>,
    folders: HashMap<PathBuf, Folder>,
    /// Every folder at or above one that has a file.
    pub entered: HashSet<PathBuf>,
    /// By the Terragrunt file that is imported, each with the unit for which that happens.
    pub imports: HashMap<PathBuf, Vec<(PathBuf, Site)>>,
    pub computed_imports: Vec<(PathPattern, Site)>,
    /// A Terragrunt file that may read any other: it is in JSON syntax, or takes a dependency's `inputs`.
    pub unfollowed_reader: Option<PathBuf>,
}

impl Graph {
    pub fn folder(&self, folder: &Path) -> Option<&Folder> {
        self.folders.get(folder)
    }

    pub fn is_module(&self, folder: &Path) -> bool {
        self.folder(folder).is_some_and(|it| it.has_configuration)
    }

    /// The nearest folder above `path` that has a configuration.
    pub fn module_above<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        path.ancestors().skip(1).find(|above| self.is_module(above))
    }

    /// The folders that a `source` may name.
    pub fn matching(&self, files: &dyn Files, pattern: &PathPattern) -> Vec<PathBuf> {
        match pattern {
            PathPattern::Exact(folder) if self.folders.contains_key(folder) => vec![folder.clone()],
            PathPattern::Exact(folder) => match files.real_path(folder) {
                Some(real) => vec![real],
                // On macOS and Windows, a source in another case finds the module too.
                None => self.matching(files, &PathPattern::Computed(vec![slashed(folder).into()])),
            },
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

    pub fn entry(&mut self, path: &Path) -> &mut Folder {
        self.folders.entry(path.into()).or_default()
    }
}
