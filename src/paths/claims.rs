//! The paths that a search found, kept so that the ones which may name a file are found without a look at the others.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;

use super::Usage;
use crate::text::{Pattern, Span};
use crate::workspace::{SourceFile, slashed};

/// What a search is for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Sought {
    /// The paths that may be of a `.tf`, `.tfvars` or Terragrunt file. `terraform fmt` rewrites those
    /// too, so a path counts only if it says something about its file.
    Code,
    /// Every path that is opened.
    Opened,
    /// The paths that are handed to something unseen. To find these takes most of a repository's strings.
    Handed,
}

impl Sought {
    pub(super) fn includes(self, usage: Usage) -> bool {
        match self {
            Self::Code => !matches!(usage, Usage::Output | Usage::Mention),
            Self::Opened => usage.opens(),
            // The Lambda module also takes commands in `source_path`.
            Self::Handed => !usage.opens() || usage == Usage::Archive,
        }
    }
}

/// How much of a file's path has to fit.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Extent {
    File,
    /// The file, or the folder that holds it.
    Folder,
    /// The file, or any folder above it.
    Tree,
}

/// An absolute path, of which parts may be unknown, and what is done with it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Target {
    pub usage: Usage,
    pub extent: Extent,
    pub path: Pattern,
    /// Whether `path` is the real path of something that is certainly meant.
    pub is_known: bool,
}

/// An expression, or a name in a text.
#[derive(Clone)]
pub struct Place {
    pub file: Arc<SourceFile>,
    pub span: Span,
}

/// All the places that do one thing with one path.
pub struct Claim {
    target: Target,
    pub places: Vec<Place>,
}

impl Claim {
    pub fn usage(&self) -> Usage {
        self.target.usage
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    /// The path is the file's in some run, or that of an archived folder above it.
    Known,
    Possible,
}

/// What a path has in common with every file that it may name.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    /// It lies at or below this path, in lower case.
    Start(String),
    /// A folder above it has this name in lower case, or it has.
    Name(String),
    Nothing,
}

impl Key {
    fn of(path: &Pattern) -> Self {
        if let Some(known) = path.as_known() {
            return Self::Start(known.to_lowercase());
        }
        if let Some((folder, _)) = path.head().rsplit_once('/') {
            return Self::Start(folder.to_lowercase());
        }
        let name = path.split(|it| it == '/').rev().find(|name| name.as_known().is_some());
        name.map_or(Self::Nothing, |name| Self::Name(name.head().to_lowercase()))
    }
}

pub struct Claims {
    sought: Sought,
    claims: Vec<Arc<Claim>>,
    by_key: HashMap<Key, Vec<usize>>,
}

impl Claims {
    pub(super) fn new(sought: Sought, found: impl IntoIterator<Item = (Target, Place)>) -> Self {
        let mut claims = Vec::<Claim>::new();
        let mut by_target = HashMap::default();
        let mut by_key = HashMap::<Key, Vec<usize>>::default();
        for (target, place) in found {
            let index = *by_target.entry(target).or_insert_with_key(|target| {
                by_key.entry(Key::of(&target.path)).or_default().push(claims.len());
                claims.push(Claim { target: target.clone(), places: Vec::new() });
                claims.len() - 1
            });
            claims[index].places.push(place);
        }
        for claim in &mut claims {
            claim.places.sort_by(|a, b| (a.file.path(), a.span).cmp(&(b.file.path(), b.span)));
            claim.places.dedup_by(|a, b| a.span == b.span && a.file.path() == b.file.path());
        }
        Self { sought, claims: claims.into_iter().map(Arc::new).collect(), by_key }
    }

    /// The claims that may be on a file. `paths` are all that lead to it.
    pub fn on(&self, paths: &[PathBuf]) -> Vec<(Arc<Claim>, Naming)> {
        let mut found = Vec::new();
        for path in paths {
            let text = slashed(path).to_lowercase();
            let upwards: Vec<_> =
                std::iter::successors(Some(&*text), |it| Some(it.rsplit_once('/')?.0)).collect();
            let starts = upwards.iter().map(|start| Key::Start((*start).into()));
            let keys = starts.chain(text.split('/').map(|name| Key::Name(name.into()))).chain([Key::Nothing]);
            let candidates = keys.filter_map(|key| self.by_key.get(&key)).flatten();
            found.extend(candidates.filter(|index| self.fits(&self.claims[**index].target, &upwards)));
        }
        found.sort_unstable();
        found.dedup();
        let naming = |index: usize| (self.claims[index].clone(), naming(&self.claims[index].target, paths));
        found.into_iter().map(naming).collect()
    }

    /// `upwards` is a file's path and each folder above it.
    fn fits(&self, target: &Target, upwards: &[&str]) -> bool {
        let count = match target.extent {
            Extent::File => 1,
            Extent::Folder => 2,
            Extent::Tree => usize::MAX,
        };
        // For code, a name that is known in part is one name: `"${path.module}/${name}.tf"` lies beside the module's files.
        let is_one_name = |(_, name): &(Pattern, Pattern)| {
            self.sought == Sought::Code && name.contains(char::is_alphanumeric)
        };
        let folder = target.path.rsplit_once('/').filter(is_one_name).map(|(folder, _)| folder);
        let is_in_folder = |path: &str| {
            folder.as_ref().is_none_or(|folder| folder.matches(path.rsplit_once('/').unwrap_or_default().0))
        };
        upwards.iter().take(count).any(|path| target.path.matches(path) && is_in_folder(path))
    }
}

fn naming(target: &Target, paths: &[PathBuf]) -> Naming {
    // Another letter case names the file only on macOS and Windows.
    if target.is_known && paths.iter().any(|path| path.starts_with(target.path.head())) {
        Naming::Known
    } else {
        Naming::Possible
    }
}
