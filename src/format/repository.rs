//! The search of a whole repository for links to a file and for uses of its path.
//!
//! Each part is made at most once in a run, and only when a rewrite depends on it.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::{HashMap, HashSet};

use crate::module::{FileKind, Files, PathPattern, PathUse, Usage, path_uses};
use crate::syntax::{Kind, Text, Tree, Words, is_name_byte};

/// Access to a repository as a whole.
pub trait RepositoryFiles: Files {
    /// Every file and link below `root` that is not ignored, with whether it is a link.
    fn walk(&self, root: &Path) -> Vec<(PathBuf, bool)>;
    /// Whether `walk` can answer from what this run has already listed.
    fn has_walked(&self, root: &Path) -> bool;
    /// A cheap look at the start of a file.
    fn may_hold_policy(&self, path: &Path) -> bool;
    /// The content of a file, unless it is binary or cannot be read.
    fn read_text(&self, path: &Path) -> Option<Text>;
}

pub struct Repository<'f> {
    pub(super) files: &'f dyn RepositoryFiles,
    by_root: Mutex<HashMap<PathBuf, Arc<OnceLock<Listing>>>>,
}

struct Listing {
    paths: Vec<PathBuf>,
    /// The links to each real path.
    links: HashMap<PathBuf, Vec<PathBuf>>,
    /// The keys of `links`, by their folder.
    linked_by_folder: HashMap<PathBuf, Vec<PathBuf>>,
    /// Ends at the first path that could be any file, since that settles most questions.
    short_survey: OnceLock<Survey>,
    full_survey: OnceLock<Survey>,
}

/// Files are given by their index in the listing.
#[derive(Default)]
struct Survey {
    exact: HashMap<PathBuf, Vec<(usize, PathUse)>>,
    computed: Vec<(usize, PathUse)>,
    /// File names that stand in a text, outside any path that could be resolved.
    mentions: HashMap<Vec<u8>, Vec<usize>>,
    is_cut_short: bool,
}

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

    fn with_listing<T>(&self, folder: &Path, read: impl FnOnce(&Listing) -> T) -> T {
        let root = self.files.repository_root(folder);
        let cell = self
            .by_root
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(root.clone())
            .or_default()
            .clone();
        read(cell.get_or_init(|| {
            let mut entries = self.files.walk(&root);
            entries.sort_unstable_by(|a, b| a.0.as_os_str().cmp(b.0.as_os_str()));
            let mut links = HashMap::<_, Vec<_>>::default();
            for (link, _) in entries.iter().filter(|(_, is_link)| *is_link) {
                if let Some(real) = self.files.real_path(link) {
                    links.entry(real).or_default().push(link.clone());
                }
            }
            let mut linked_by_folder = HashMap::<_, Vec<_>>::default();
            for real in links.keys() {
                linked_by_folder
                    .entry(real.parent().unwrap_or(real).to_owned())
                    .or_default()
                    .push(real.clone());
            }
            Listing {
                linked_by_folder,
                paths: entries.into_iter().map(|(path, _)| path).collect(),
                links,
                short_survey: OnceLock::new(),
                full_survey: OnceLock::new(),
            }
        }))
    }

    /// Whether the links into a folder can be found without a new walk.
    pub(super) fn has_walked(&self, folder: &Path) -> bool {
        self.files.has_walked(&self.files.repository_root(folder))
    }

    /// The files of a folder that links lead to, if that can be told without a new walk.
    pub(super) fn linked_files_in(&self, folder: &Path) -> Option<Vec<PathBuf>> {
        let linked = |listing: &Listing| listing.linked_by_folder.get(folder).cloned().unwrap_or_default();
        self.has_walked(folder).then(|| self.with_listing(folder, linked))
    }

    /// The file's real path and every link to it in the repository of `path`.
    pub(super) fn names_of(&self, real_path: &Path, path: &Path) -> Vec<PathBuf> {
        let links = self.with_listing(path.parent().unwrap_or(path), |listing| {
            listing.links.get(real_path).cloned().unwrap_or_default()
        });
        std::iter::once(real_path.to_owned()).chain(links).collect()
    }

    /// Unless `needs_all`, the answer may end at a use that could be of any file.
    pub(super) fn uses_of(&self, real_path: &Path, path: &Path, needs_all: bool) -> Uses {
        let names = self.names_of(real_path, path);
        self.with_listing(path.parent().unwrap_or(path), |listing| {
            let mut survey = listing.short_survey.get_or_init(|| self.survey(&listing.paths, true));
            if survey.is_cut_short && needs_all {
                survey = listing.full_survey.get_or_init(|| self.survey(&listing.paths, false));
            }
            let places = names.iter().flat_map(|name| name.ancestors());
            let exact = places.filter_map(|place| survey.exact.get(place)).flatten();
            let computed = survey
                .computed
                .iter()
                .filter(|(_, used)| names.iter().any(|name| used.pattern.may_cover(name)));
            let mut mentions = names.iter().filter_map(|name| {
                let name = name.file_name()?.as_encoded_bytes();
                survey.mentions.get(name_around(name, name.len()))
            });
            let elsewhere = |files: &Vec<usize>| {
                files.iter().map(|file| &listing.paths[*file]).find(|file| !names.contains(file))
            };
            Uses {
                paths: exact
                    .chain(computed)
                    .map(|(file, used)| (listing.paths[*file].clone(), used.clone()))
                    .collect(),
                mentioned_in: mentions.find_map(elsewhere).cloned(),
            }
        })
    }

    fn survey(&self, paths: &[PathBuf], may_cut_short: bool) -> Survey {
        let (next, end) = (AtomicUsize::new(0), AtomicUsize::new(paths.len()));
        let search_some = || {
            let files = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let found = files.take_while(|file| *file < end.load(Ordering::Relaxed)).filter_map(|file| {
                let (uses, names) = self.search(&paths[file])?;
                if may_cut_short && uses.iter().any(|used| used.pattern.covers_everything()) {
                    end.fetch_min(file + 1, Ordering::Relaxed);
                }
                Some((file, (uses, names)))
            });
            found.collect::<Vec<_>>()
        };
        // Plain threads: the pool's own are waiting for this result and must not be handed its work.
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        let mut found: Vec<_> = std::thread::scope(|scope| {
            let workers: Vec<_> = (0..threads).map(|_| scope.spawn(search_some)).collect();
            let results = workers.into_iter().map(|worker| worker.join());
            results
                .flat_map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        });
        // A thread may have run past the end, and what it found there must not reach a message.
        let end = end.into_inner();
        found.retain(|(file, _)| *file < end);
        found.sort_unstable_by_key(|(file, _)| *file);
        let mut survey = Survey { is_cut_short: end < paths.len(), ..Survey::default() };
        let calls = found.iter().flat_map(|(_, (uses, _))| uses).filter(|used| used.usage == Usage::Module);
        let called: HashSet<_> = calls.map(|call| call.pattern.clone()).collect();
        for (file, (uses, names)) in found {
            let is_called = || {
                paths[file].parent().is_some_and(|folder| called.contains(&PathPattern::Exact(folder.into())))
            };
            for mut used in uses.into_iter().filter(|used| used.usage != Usage::Module) {
                used.pattern = used.when_called.take().filter(|_| is_called()).unwrap_or(used.pattern);
                match &used.pattern {
                    PathPattern::Exact(path) => {
                        survey.exact.entry(path.clone()).or_default().push((file, used))
                    }
                    PathPattern::Computed(_) => survey.computed.push((file, used)),
                }
            }
            for name in names {
                survey.mentions.entry(name).or_default().push(file);
            }
        }
        survey
    }

    /// The paths that a file uses, and the other file names in it.
    fn search(&self, path: &Path) -> Option<(Vec<PathUse>, Vec<Vec<u8>>)> {
        let text = self.files.read_text(path).filter(|_| !path.ends_with("tfnorm.toml"))?;
        let folder = path.parent()?;
        static FILE_CALLS: Words<6> =
            Words::new(["file(", "file (", "fileset", "filemd5", "filesha", "filebase64"]);
        static OTHER_PATHS: Words<5> = Words::new(["path.", " source", "\tsource", "\"source", "filename"]);
        let calls_file_function = || FILE_CALLS.any_in(&text);
        let may_use_path = || calls_file_function() || OTHER_PATHS.any_in(&text);
        let uses_in = |tree: Tree| path_uses(&tree, folder, self.files);
        let kind = FileKind::of(path);
        let uses = match kind {
            FileKind::Configuration | FileKind::Terragrunt if may_use_path() => {
                let unparsed = |_| Vec::from_iter(calls_file_function().then(PathUse::of_anything));
                Tree::parse_hcl(text.clone()).map_or_else(unparsed, uses_in)
            }
            FileKind::OtherReader if may_use_path() => self.uses_in_json(&text, folder),
            FileKind::Document if calls_file_function() => {
                let uses = Tree::parse_template(text.clone()).map(uses_in).unwrap_or_default();
                uses.into_iter().map(|used| PathUse { usage: Usage::Bytes, ..used }).collect()
            }
            _ => Vec::new(),
        };
        let explains_mentions = matches!(kind, FileKind::Configuration | FileKind::Terragrunt);
        let is_explained =
            |offset: &usize| explains_mentions && uses.iter().any(|used| used.span.range().contains(offset));
        let extensions = memchr::memchr_iter(b'.', &text).filter(|dot| {
            ["json", "tpl", "tftpl", "tmpl"]
                .iter()
                .any(|extension| text[dot + 1..].starts_with(extension.as_bytes()))
        });
        let mut names: Vec<_> =
            extensions.filter(|dot| !is_explained(dot)).map(|dot| name_around(&text, dot).to_vec()).collect();
        names.sort_unstable();
        names.dedup();
        Some((uses, names))
    }

    /// The paths in a `.tf.json` file, whose strings are templates. What becomes of them is not followed.
    fn uses_in_json(&self, text: &Text, folder: &Path) -> Vec<PathUse> {
        let Ok(json) = Tree::parse_json(text.clone()) else { return Vec::new() };
        let as_hcl = json.nodes().filter(|node| node.kind() == Kind::String).filter_map(|string| {
            let key =
                string.parent()?.key().filter(|key| key.bytes().all(is_name_byte)).unwrap_or("value".into());
            Tree::parse_hcl(Arc::new(format!("{key} = \"{}\"", string.decoded()).into_bytes())).ok()
        });
        let uses = as_hcl.flat_map(|tree| path_uses(&tree, folder, self.files));
        uses.map(|used| PathUse { usage: Usage::Bytes, ..used }).collect()
    }
}

/// The run of file-name characters around `offset`, without a sentence's full stop.
fn name_around(text: &[u8], offset: usize) -> &[u8] {
    const LONGEST_NAME: usize = 255;
    let in_name = |byte: &&u8| is_name_byte(**byte) || **byte == b'.';
    let start = offset - text[..offset].iter().rev().take(LONGEST_NAME).take_while(in_name).count();
    let mut name =
        &text[start..offset + text[offset..].iter().take(LONGEST_NAME).take_while(in_name).count()];
    while let [rest @ .., b'.' | b'-'] = name {
        name = rest;
    }
    name
}
