//! The paths inside a string that is handed to something unseen, such as `"cat ../iam/policies/* | md5sum"`.

use std::path::Path;

use foldhash::HashSet;

use super::Usage;
use super::claims::Extent;
use super::resolve::Scope;
use crate::text::{Pattern, lowercase};
use crate::workspace::{Files, Repository};

/// No path is longer.
const LONGEST_WORD: usize = 4096;
/// Besides white space.
const SEPARATORS: &str = "\"'`;|&<>(){}[]=,";

/// The repository that is searched.
pub(super) struct Surroundings {
    /// Its top, with forward slashes.
    pub root: String,
    /// `None` if it was not listed.
    pub names: Option<Names>,
}

/// The names of a repository's files and folders, in lower case. Nearly every word is ruled out by these alone.
pub(super) struct Names(HashSet<String>);

impl Names {
    pub fn in_repository(repository: &Repository) -> Self {
        let listings = || repository.folders.iter().map(|folder| &folder.listing);
        let files = listings().flat_map(|listing| &listing.entries).map(|entry| &*entry.name);
        let names: HashSet<_> = files.chain(listings().flat_map(|listing| listing.folder.iter())).collect();
        Self(names.into_iter().map(|name| name.to_string_lossy().to_lowercase()).collect())
    }
}

impl Surroundings {
    pub fn may_have(&self, name: &str) -> bool {
        self.names.as_ref().is_none_or(|Names(names)| names.contains(&*lowercase(name)))
    }

    /// Whether the last whole name of a path may be in the repository.
    fn may_have_end_of(&self, path: &Pattern) -> bool {
        let is_whole = |name: &&str| !name.trim_matches('.').is_empty() && !name.contains(is_wildcard);
        let last = || path.known_stretches(&['/', '\\']).rfind(is_whole);
        path.size() <= LONGEST_WORD && last().is_none_or(|name| name.starts_with('~') || self.may_have(name))
    }

    /// The words of a text whose last whole name may be in the repository. Its path stays whole if it has a space.
    pub fn words(&self, text: &Pattern) -> Vec<Pattern> {
        const ROOT: &str = "\u{1}";
        let is_separator = |it: char| it.is_whitespace() || SEPARATORS.contains(it);
        let with_gaps = text.contains(|it| it == '$' || it == ')').then(|| text.map(with_gaps_for_variables));
        let text = with_gaps.as_ref().unwrap_or(text);
        let mut words = Vec::new();
        if text.contains(is_separator) && self.root.contains(is_separator) {
            let marked = text.map(|piece| piece.replace(&self.root, ROOT).into());
            words.extend(
                marked
                    .split(is_separator)
                    .map(|word| word.map(|piece| piece.replace(ROOT, &self.root).into())),
            );
        } else if text.contains(is_separator) {
            words.extend(text.split(is_separator));
        }
        // A single path may have a space too.
        words.push(text.clone());
        words.extend(Vec::from_iter(words.iter().filter_map(path_in_option)));
        words.retain(|word| self.may_have_end_of(word));
        words
    }
}

pub(super) struct WordReader<'r> {
    pub files: &'r dyn Files,
    pub scope: &'r Scope<'r>,
    pub surroundings: &'r Surroundings,
    pub usage: Usage,
}

impl WordReader<'_> {
    /// The absolute paths that the text, or a word of it, may be.
    pub fn paths_in(&self, text: &Pattern) -> Vec<(Pattern, Extent)> {
        let mut paths = Vec::new();
        let words = match self.usage {
            Usage::Argument => Vec::from_iter(self.surroundings.may_have_end_of(text).then(|| text.clone())),
            _ => self.surroundings.words(text),
        };
        for word in words {
            if self.may_be_path(&word) {
                self.add_paths(&word.with_forward_slashes(), &mut paths);
            }
        }
        paths
    }

    /// `"*"` is an action more often than a wildcard, and `"app-${var.env}"` would otherwise fit `app-policy.json`.
    fn may_be_path(&self, word: &Pattern) -> bool {
        let starts_here = ["./", "../"].iter().any(|start| word.head().starts_with(start));
        if !word.contains(char::is_alphanumeric) && !starts_here {
            return self.usage == Usage::Command
                && word.as_known().is_some()
                && word.contains(|it| ".*".contains(it));
        }
        let is_whole_name = word.as_known().is_some() && !word.contains(is_wildcard);
        is_whole_name || word.contains(|it| it == '/') || word.tail().contains('.')
    }

    fn add_paths(&self, word: &Pattern, paths: &mut Vec<(Pattern, Extent)>) {
        let is_absolute = Path::new(word.head()).has_root();
        let is_from_shell = word.head().starts_with('~');
        let mut exists = false;
        let has_start = if is_absolute {
            word.head().starts_with(&self.surroundings.root)
        } else {
            self.scope.start.is_some()
        };
        if has_start && !is_from_shell && !word.starts_unknown() {
            for path in self.scope.absolute(word).iter().map(with_gaps_for_wildcards) {
                let folder = path.as_known().or_else(|| Some(path.head().rsplit_once('/')?.0));
                exists |= folder.is_some_and(|folder| self.files.real_path(folder.as_ref()).is_some());
                paths.push((path, Extent::Tree));
            }
            if self.usage == Usage::Argument {
                return;
            }
        }
        // Whatever takes it may run in another folder, so its end alone may tell.
        let names: Vec<_> = word.split(|it| it == '/').skip(usize::from(is_from_shell)).collect();
        let names: Vec<_> =
            names.iter().map(with_gaps_for_wildcards).skip_while(|name| !is_named(name)).collect();
        let anywhere = |names: &[Pattern]| {
            names.iter().fold(Pattern::unknown(), |path, name| path.and("/").and(name.clone()))
        };
        match &names[..] {
            [.., last] if is_file_name(last) => {
                // Of `./other/a.json`, the folder rules out a namesake. In `x/a.json`, `x` may be a variable.
                let has_folder =
                    names.len() > 1 && word.split(|it| it == '/').count() + usize::from(is_absolute) > 2;
                let kept = if has_folder && is_named(&names[names.len() - 2]) { 2 } else { 1 };
                paths.push((anywhere(&names[names.len() - kept..]), Extent::File));
            }
            _ if exists
                || !word.contains(|it| it == '/')
                || (is_absolute && self.usage != Usage::Command) => {}
            [] => {}
            _ => paths.push((anywhere(&names).as_normal_path(), Extent::Folder)),
        }
    }
}

/// The `policies` of `-v policies:/policies:ro`, and the `../iam` of `tar -C../iam`.
fn path_in_option(word: &Pattern) -> Option<Pattern> {
    match word.head().as_bytes() {
        [b'-', letter, b'.' | b'/', ..] if letter.is_ascii_alphabetic() => {
            Some(word.with_start_replaced(&word.head()[..2], ""))
        }
        _ => word.pieces().any(|piece| piece.contains(":/")).then(|| word.before(':')),
    }
}

/// A shell or a template may put anything in the place of `$NAME`, `${NAME}` and `$(command)`.
fn with_gaps_for_variables(text: &str) -> Pattern {
    // The words of the command stay, since they may be paths too.
    let text = text.replace(")/", ")$RESULT/");
    let mut parts = text.split('$');
    let start = Pattern::from(parts.next().unwrap_or_default());
    parts.fold(start, |before, part| {
        let is_in_name = |it: char| it.is_ascii_alphanumeric() || it == '_';
        let after = match part.strip_prefix('{') {
            Some(inside) => inside.trim_start_matches(is_in_name).strip_prefix('}').unwrap_or(part),
            None => part.trim_start_matches(is_in_name),
        };
        let before = if after.len() < part.len() { before.and(Pattern::unknown()) } else { before.and("$") };
        before.and(after)
    })
}

/// Whether a text is the path of a file beyond doubt, as `"../iam/admin.json"` is.
pub(super) fn spells_file_path(text: &Pattern) -> bool {
    let has_start = ["./", "../", "/"].iter().any(|start| text.head().starts_with(start));
    has_start && text.rsplit_once('/').is_some_and(|(_, name)| is_file_name(&name))
}

fn is_wildcard(character: char) -> bool {
    matches!(character, '*' | '?')
}

fn with_gaps_for_wildcards(path: &Pattern) -> Pattern {
    path.map(|piece| Pattern::with_gaps_for(&piece.replace("**/", "*").replace('?', "*"), "*"))
}

/// Whether a part of a path is wholly known, and neither `.` nor `..`.
fn is_named(name: &Pattern) -> bool {
    name.as_known().is_some_and(|name| !name.trim_matches('.').is_empty())
}

fn is_file_name(name: &Pattern) -> bool {
    is_named(name) && Path::new(name.head()).extension().is_some()
}
