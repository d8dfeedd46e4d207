//! What a whole repository says about a file: the links to it, and the uses of its path.
//!
//! Each search is made at most once in a run, and only when a rewrite depends on it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::{HashMap, HashSet};

use super::query::Query;
use super::search::PathSearch;
use super::{PathUse, Usage};
use crate::readers::Tracer;
use crate::text::{Span, Text};
use crate::workspace::{Files, Graphs, Module, PathPattern, Workspace, folder_of};

/// Access to a repository as a whole.
pub trait RepositoryFiles: Files {
    /// Whether the walk of this run has listed `root`, so that visiting its files is cheap.
    fn has_walked(&self, root: &Path) -> bool;
    /// A cheap look at the start of a file.
    fn may_hold_policy(&self, path: &Path) -> bool;
    /// The content of a file, unless it is binary or cannot be read.
    fn read_text(&self, path: &Path) -> Option<Text>;
}

pub struct Repository<'f> {
    pub files: &'f dyn RepositoryFiles,
    by_root: Mutex<HashMap<OsString, Arc<Searches>>>,
    known_links: Links,
    graphs: Arc<Graphs>,
}

/// What has been found out about one repository.
#[derive(Default)]
struct Searches {
    root: PathBuf,
    links: OnceLock<Links>,
    paths: OnceLock<Vec<PathBuf>>,
    /// Ends at the first path that could be any file, since that settles most questions.
    short_search: OnceLock<PathSearch>,
    full_search: OnceLock<PathSearch>,
}

/// A symbolic link.
pub struct Link {
    pub path: PathBuf,
    pub real_path: PathBuf,
}

/// The links to each real path.
#[derive(Default)]
struct Links(HashMap<OsString, Vec<PathBuf>>);

impl Links {
    fn add(&mut self, link: Link) {
        self.0.entry(link.real_path.into()).or_default().push(link.path);
    }

    fn to(&self, real_path: &Path) -> &[PathBuf] {
        self.0.get(real_path.as_os_str()).map_or(&[], Vec::as_slice)
    }
}

/// Everything in a repository that may read one file.
#[derive(Clone, Default)]
pub struct Uses {
    pub paths: Vec<Use>,
    pub mentioned_in: Option<PathBuf>,
}

/// A use of a path that may be the file's.
#[derive(Clone)]
pub struct Use {
    /// The file that it stands in.
    pub file: PathBuf,
    pub span: Span,
    pub usage: Usage,
    /// Whether it names the file, or a folder above it, and not only may.
    pub is_exact: bool,
    /// Whether nothing ties it to the file's folder.
    pub may_be_anywhere: bool,
}

impl Use {
    pub(super) fn spelled(file: &Path, used: &PathUse) -> Self {
        let is_exact = matches!(used.pattern, PathPattern::Exact(_));
        Self {
            file: file.into(),
            span: used.span,
            usage: used.usage,
            is_exact,
            may_be_anywhere: !used.pattern.names_a_folder(),
        }
    }
}

impl<'f> Repository<'f> {
    pub fn new(files: &'f dyn RepositoryFiles) -> Self {
        Self { files, by_root: Mutex::default(), known_links: Links::default(), graphs: Arc::default() }
    }

    /// A workspace for one thread.
    pub fn workspace(&self) -> Workspace<'f> {
        Workspace::sharing(self.files, self.graphs.clone())
    }

    /// Adds links that a search might miss: they may be ignored, or lie in another repository than their file.
    pub fn knowing(mut self, links: Vec<Link>) -> Self {
        links.into_iter().for_each(|link| self.known_links.add(link));
        self
    }

    /// The searches of the repository that holds `folder`.
    fn searches(&self, folder: &Path) -> Arc<Searches> {
        let root = self.files.repository_root(folder);
        let mut by_root = self.by_root.lock().unwrap_or_else(PoisonError::into_inner);
        by_root
            .entry(root.clone().into())
            .or_insert_with(|| Arc::new(Searches { root, ..Searches::default() }))
            .clone()
    }

    fn links<'s>(&self, searches: &'s Searches) -> &'s Links {
        searches.links.get_or_init(|| {
            let mut links = Links::default();
            self.files.for_each_file(&searches.root, &mut |folder, name, is_link| {
                if is_link && let Some(real_path) = self.files.real_path(&folder.join(name)) {
                    links.add(Link { path: folder.join(name), real_path });
                }
            });
            links
        })
    }

    /// The members of a module that links lead to, if that can be told without a new walk.
    pub fn linked_members(&self, module: &Module<'_>) -> Option<HashSet<PathBuf>> {
        let searches = Some(self.searches(module.folder())).filter(|it| self.files.has_walked(&it.root))?;
        let links = [self.links(&searches), &self.known_links];
        let paths = module.members().iter().map(|file| file.path());
        Some(
            paths
                .filter(|path| links.iter().any(|links| !links.to(path).is_empty()))
                .map(Path::to_owned)
                .collect(),
        )
    }

    /// The file's real path, and every link to it: in its own repository, in that of `path`, or known.
    pub fn names_of(&self, real_path: &Path, path: &Path) -> Vec<PathBuf> {
        let mut links = self.known_links.to(real_path).to_vec();
        for name in std::iter::once(path).chain((real_path != path).then_some(real_path)) {
            links.extend_from_slice(self.links(&self.searches(folder_of(name))).to(real_path));
        }
        links.sort_unstable();
        links.dedup();
        std::iter::once(real_path.to_owned()).chain(links).collect()
    }

    fn paths<'s>(&self, searches: &'s Searches) -> &'s [PathBuf] {
        searches.paths.get_or_init(|| {
            let mut paths = Vec::new();
            self.files.for_each_file(&searches.root, &mut |folder, name, _| paths.push(folder.join(name)));
            paths
        })
    }

    /// The uses that remain once paths are evaluated, and names are followed to where they go.
    pub fn evaluated_uses_of<'a>(
        &self,
        workspace: &'a Workspace<'a>,
        tracer: &Tracer<'a>,
        real_path: &Path,
        path: &Path,
    ) -> Uses {
        let (mut names, searches) = (self.names_of(real_path, path), self.searches(folder_of(path)));
        // Whoever archives or lists the folder that holds a link to a folder above the file gets the file too.
        for (above, links) in real_path.ancestors().skip(1).map(|it| (it, self.links(&searches).to(it))) {
            let below = real_path.strip_prefix(above).unwrap_or(real_path);
            names.extend(links.iter().map(|link| link.join(below)));
        }
        let paths = self.paths(&searches);
        let search = searches.full_search.get_or_init(|| PathSearch::of(self.files, paths, false));
        Query { workspace, tracer, search, paths, names: &names }.uses()
    }

    /// Unless `needs_all`, the answer may end at a use that could be of any file.
    pub fn uses_of(&self, real_path: &Path, path: &Path, needs_all: bool) -> Uses {
        let (names, searches) = (self.names_of(real_path, path), self.searches(folder_of(path)));
        let paths = self.paths(&searches);
        let mut search = searches.short_search.get_or_init(|| PathSearch::of(self.files, paths, true));
        if search.is_cut_short && needs_all {
            search = searches.full_search.get_or_init(|| PathSearch::of(self.files, paths, false));
        }
        let mut mentions = names.iter().flat_map(|name| search.mentions_of(name)).map(|file| &paths[*file]);
        Uses {
            paths: search.uses_of(&names).map(|(file, used)| Use::spelled(&paths[*file], used)).collect(),
            mentioned_in: mentions.find(|file| !names.contains(file)).cloned(),
        }
    }
}
