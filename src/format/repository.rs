//! What a whole repository says about a file: the links to it, and the uses of its path.
//!
//! Each search is made at most once in a run, and only when a rewrite depends on it.

mod survey;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;

use crate::module::{Files, PathUse, folder_of};
use crate::syntax::Text;
use survey::Survey;

/// Access to a repository as a whole.
pub trait RepositoryFiles: Files {
    /// Visits each file below `root` that is not ignored, in a fixed order: its folder, its name, and whether
    /// it is a link.
    fn for_each_file(&self, root: &Path, visit: &mut dyn FnMut(&Path, &OsStr, bool));
    /// Whether this run has listed `root` already, so that visiting its files is cheap.
    fn has_walked(&self, root: &Path) -> bool;
    /// A cheap look at the start of a file.
    fn may_hold_policy(&self, path: &Path) -> bool;
    /// The content of a file, unless it is binary or cannot be read.
    fn read_text(&self, path: &Path) -> Option<Text>;
}

pub struct Repository<'f> {
    pub(super) files: &'f dyn RepositoryFiles,
    by_root: Mutex<HashMap<OsString, Arc<Searches>>>,
}

/// What has been found out about one repository.
#[derive(Default)]
struct Searches {
    root: PathBuf,
    links: OnceLock<Links>,
    paths: OnceLock<Vec<PathBuf>>,
    /// Ends at the first path that could be any file, since that settles most questions.
    short_survey: OnceLock<Survey>,
    full_survey: OnceLock<Survey>,
}

/// By the folder of the file that they lead to: its real path, and the link.
type Links = HashMap<OsString, Vec<(PathBuf, PathBuf)>>;

/// Everything in a repository that may read one file.
#[derive(Default)]
pub(super) struct Uses {
    /// Each with the HCL file it stands in.
    pub paths: Vec<(PathBuf, PathUse)>,
    pub mentioned_in: Option<PathBuf>,
}

impl<'f> Repository<'f> {
    pub fn new(files: &'f dyn RepositoryFiles) -> Self {
        Self { files, by_root: Mutex::default() }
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

    /// The real path and the name of each link that leads into `folder`.
    fn links_into<'s>(&self, searches: &'s Searches, folder: &Path) -> &'s [(PathBuf, PathBuf)] {
        let links = searches.links.get_or_init(|| {
            let mut links = Links::default();
            self.files.for_each_file(&searches.root, &mut |folder, name, is_link| {
                if let Some(link) = is_link.then(|| folder.join(name))
                    && let Some(real_path) = self.files.real_path(&link)
                {
                    links.entry(folder_of(&real_path).into()).or_default().push((real_path, link));
                }
            });
            links
        });
        links.get(folder.as_os_str()).map_or(&[], Vec::as_slice)
    }

    /// The files of a folder that links lead to, if that can be told without a new walk.
    pub(super) fn linked_files_in(&self, folder: &Path) -> Option<Vec<PathBuf>> {
        let searches =
            Some(self.searches(folder)).filter(|searches| self.files.has_walked(&searches.root))?;
        Some(self.links_into(&searches, folder).iter().map(|(real_path, _)| real_path.clone()).collect())
    }

    /// The file's real path and every link to it in the repository of `path`.
    pub(super) fn names_of(&self, real_path: &Path, path: &Path) -> Vec<PathBuf> {
        let searches = self.searches(folder_of(path));
        let links = self.links_into(&searches, folder_of(real_path)).iter();
        let links = links.filter(|(target, _)| target == real_path).map(|(_, link)| link.clone());
        std::iter::once(real_path.to_owned()).chain(links).collect()
    }

    /// Unless `needs_all`, the answer may end at a use that could be of any file.
    pub(super) fn uses_of(&self, real_path: &Path, path: &Path, needs_all: bool) -> Uses {
        let (names, searches) = (self.names_of(real_path, path), self.searches(folder_of(path)));
        let paths = searches.paths.get_or_init(|| {
            let mut paths = Vec::new();
            self.files.for_each_file(&searches.root, &mut |folder, name, _| paths.push(folder.join(name)));
            paths
        });
        let mut survey = searches.short_survey.get_or_init(|| Survey::of(self.files, paths, true));
        if survey.is_cut_short && needs_all {
            survey = searches.full_survey.get_or_init(|| Survey::of(self.files, paths, false));
        }
        let mut mentions = names.iter().flat_map(|name| survey.mentions_of(name)).map(|file| &paths[*file]);
        Uses {
            paths: survey.uses_of(&names).map(|(file, used)| (paths[*file].clone(), used.clone())).collect(),
            mentioned_in: mentions.find(|file| !names.contains(file)).cloned(),
        }
    }
}
