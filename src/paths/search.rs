//! A search of every file for the paths that it uses and the file names that it mentions.

use std::cell::LazyCell;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use foldhash::{HashMap, HashSet};

use super::evaluated::Evaluated;
use super::referred::{referred_paths, unit_inputs};
use super::{PathUse, RepositoryFiles, Usage, path_uses};
use crate::syntax::Tree;
use crate::text::{Words, is_name_byte, is_set_to_word, may_start_labels, uses_shortcuts};
use crate::workspace::threads::map_indices;
use crate::workspace::{FileKind, PathPattern, SourceFile, file_name_of};

/// Files are given by their index among the paths that were searched.
#[derive(Default)]
pub struct PathSearch {
    exact: HashMap<PathBuf, Vec<(usize, PathUse)>>,
    computed: Vec<(usize, PathUse)>,
    /// Every use, for edition 2, which evaluates one when a file needs that.
    pub all: Vec<Candidate>,
    /// Where the uses in each file stand among them.
    pub by_file: HashMap<PathBuf, Range<usize>>,
    /// File names in lower case that stand in a text, outside any path that could be resolved.
    mentions: HashMap<Vec<u8>, Vec<usize>>,
    pub is_cut_short: bool,
    /// Whether some template calls `file()` or the like, and so may open a path among its variables.
    pub has_template_that_opens_files: bool,
}

/// A use of a path, and what has been found out about it.
pub struct Candidate {
    pub file: usize,
    pub used: PathUse,
    pub evaluated: OnceLock<Evaluated>,
}

impl PathSearch {
    /// With `may_cut_short`, it ends at the first path that could be any file.
    pub fn of(files: &dyn RepositoryFiles, paths: &[PathBuf], may_cut_short: bool) -> Self {
        let end = AtomicUsize::new(paths.len());
        let found = map_indices(&end, |file| {
            let (uses, names) = search_file(files, &paths[file]).unwrap_or_default();
            let may_be_any_file =
                |used: &PathUse| used.usage.is_spelled() && used.pattern.covers_everything();
            if may_cut_short && uses.iter().any(may_be_any_file) {
                end.fetch_min(file + 1, Ordering::Relaxed);
            }
            (uses, names)
        });
        let mut search = Self { is_cut_short: found.len() < paths.len(), ..Self::default() };
        let calls = found.iter().flat_map(|(uses, _)| uses).filter(|used| used.usage == Usage::Module);
        let called: HashSet<_> = calls.map(|call| call.pattern.clone()).collect();
        for (file, (uses, names)) in found.into_iter().enumerate() {
            search.has_template_that_opens_files |= !uses.is_empty()
                && matches!(FileKind::of(&paths[file]), FileKind::Document | FileKind::Other);
            let is_called = || {
                paths[file].parent().is_some_and(|folder| called.contains(&PathPattern::Exact(folder.into())))
            };
            for mut used in uses.into_iter().filter(|used| used.usage != Usage::Module) {
                search.by_file.entry(paths[file].clone()).or_insert(search.all.len()..0).end =
                    search.all.len() + 1;
                search.all.push(Candidate { file, used: used.clone(), evaluated: OnceLock::new() });
                if !used.usage.is_spelled() {
                    continue;
                }
                if let Some(pattern) = used.when_called.take()
                    && is_called()
                {
                    used.pattern = pattern;
                }
                match &used.pattern {
                    PathPattern::Exact(path) => {
                        search.exact.entry(path.clone()).or_default().push((file, used))
                    }
                    PathPattern::Computed(_) => search.computed.push((file, used)),
                }
            }
            for name in names {
                search.mentions.entry(name).or_default().push(file);
            }
        }
        search
    }

    /// The uses of a path that may be one of these names of a file.
    pub fn uses_of(&self, names: &[PathBuf]) -> impl Iterator<Item = &(usize, PathUse)> {
        let places = names.iter().flat_map(|name| name.ancestors());
        let exact = places.filter_map(|place| self.exact.get(place)).flatten();
        exact.chain(
            self.computed.iter().filter(|(_, used)| names.iter().any(|name| used.pattern.may_cover(name))),
        )
    }

    /// The files that mention the last part of `path`.
    pub fn mentions_of(&self, path: &Path) -> &[usize] {
        let name = file_name_of(path).as_encoded_bytes();
        self.mentions.get(&name_around(name, name.len()).to_ascii_lowercase()).map_or(&[], Vec::as_slice)
    }
}

pub(super) fn calls_file_function(text: &[u8]) -> bool {
    static FILE: Words = Words::new(&["file"]);
    let ends = ["set", "md5", "sha", "base64"];
    FILE.find_in(text).any(|(_, after)| {
        after.trim_ascii_start().starts_with(b"(") || ends.iter().any(|end| after.starts_with(end.as_bytes()))
    })
}

/// False if no expression in the text can use a path.
fn may_use_path(text: &[u8], kind: FileKind) -> bool {
    static STARTS: Words = Words::new(&["path.", "filename", "_dir", "\"./", "\"../"]);
    // In Terragrunt, a path may start at any of a dozen functions: `"${dirname(find_in_parent_folders())}/src"`.
    static INTERPOLATED: Words = Words::new(&["\"${"]);
    static SOURCE: Words = Words::new(&["source"]);
    static RESOURCE: Words = Words::new(&["resource", "data"]);
    // Outside a resource, `source = "hashicorp/aws"` names no file.
    let has_resource = LazyCell::new(|| RESOURCE.find_in(text).any(|(_, after)| may_start_labels(after)));
    let is_source = |after: &[u8]| {
        let before = &text[..text.len() - after.len() - "source".len()];
        let end = &after[..after.iter().take_while(|byte| is_name_byte(**byte)).count()];
        before.last().is_none_or(|byte| !is_name_byte(*byte))
            && matches!(end, b"" | b"_dir" | b"_file" | b"_path")
            && !is_set_to_address(after)
            && (!end.is_empty() || !is_set_to_word(after) || *has_resource)
    };
    !uses_shortcuts()
        || calls_file_function(text)
        || STARTS.any_in(text)
        || (kind == FileKind::Terragrunt && INTERPOLATED.any_in(text))
        || SOURCE.find_in(text).any(|(_, after)| is_source(after))
}

/// Whether an argument's name is followed by a plain Git address, as in `= "example.com/a.git?ref=v1"`.
fn is_set_to_address(after_name: &[u8]) -> bool {
    static MARKS: Words = Words::new(&["?ref=", "::"]);
    let [b'=', value @ ..] = after_name.trim_ascii_start() else { return false };
    let [b'"', first, rest @ ..] = value.trim_ascii_start() else { return false };
    let Some(end) = memchr::memchr3(b'"', b'$', b'%', rest) else { return false };
    first.is_ascii_alphanumeric() && rest[end..].starts_with(b"\"\n") && MARKS.any_in(&rest[..end])
}

/// The paths that a file uses, and the other file names in it.
fn search_file(files: &dyn RepositoryFiles, path: &Path) -> Option<(Vec<PathUse>, Vec<Vec<u8>>)> {
    let kind = FileKind::of(path);
    let hcl = if matches!(kind, FileKind::Configuration | FileKind::Terragrunt) {
        Some(files.open(path.into()))
    } else {
        None
    };
    let text = match hcl.as_ref().map(|file| file.text()) {
        Some(Ok(text)) => text.clone(),
        _ if path.ends_with("tfnorm.toml") => return None,
        _ => files.read_text(path)?,
    };
    let folder = path.parent()?;
    let calls_file_function = || calls_file_function(&text);
    let may_use_path = !matches!(kind, FileKind::Document | FileKind::Other) && may_use_path(&text, kind);
    let uses_in = |tree: Tree| path_uses(&tree, folder, files);
    let mut uses = match kind {
        FileKind::Configuration | FileKind::Terragrunt if may_use_path => {
            let unparsed = |_| if calls_file_function() { vec![PathUse::of_anything()] } else { Vec::new() };
            hcl.as_ref()?.tree().map_or_else(unparsed, |tree| path_uses(tree, folder, files))
        }
        // What becomes of their paths is not followed.
        FileKind::JsonConfiguration | FileKind::Test if may_use_path => {
            let file = SourceFile::new(path.into(), Ok(text.clone()));
            // In a test, `path.module` is the module under test, which may be a folder above.
            let folders = folder.ancestors().take(if kind == FileKind::Test { 3 } else { 1 });
            let uses = folders.flat_map(|folder| {
                file.tree().map(|tree| path_uses(tree, folder, files)).unwrap_or_default()
            });
            let as_bytes = |used: PathUse| match used.usage {
                Usage::Module => used,
                _ => PathUse { usage: Usage::Bytes, ..used },
            };
            uses.map(as_bytes).collect()
        }
        // `templatefile` renders a file of any name.
        FileKind::Document | FileKind::Other if calls_file_function() => {
            let uses = Tree::parse_template(text.clone()).map(uses_in).unwrap_or_default();
            uses.into_iter().map(|used| PathUse { usage: Usage::Bytes, ..used }).collect()
        }
        _ => Vec::new(),
    };
    static EXTENSIONS: Words = Words::new(&[".json", ".JSON", ".tpl", ".tftpl", ".tmpl"]);
    // A name in `core::filemd5(...)` stays a mention, or edition 1 would rewrite more.
    let explains = |used: &&PathUse| {
        !used.pattern.covers_everything()
            && !text.get(used.span.range()).is_some_and(|it| it.starts_with(b"core::"))
    };
    let mut explained: Vec<_> = uses.iter().filter(explains).map(|used| used.span).collect();
    explained.sort_unstable();
    // Of two uses that are nested, the outer one covers both.
    explained.dedup_by(|inner, outer| outer.contains(*inner));
    let is_explained = |dot: &usize| {
        let before = explained.partition_point(|span| span.start() <= *dot);
        hcl.is_some() && explained[..before].last().is_some_and(|span| *dot < span.end())
    };
    let dots = EXTENSIONS.find_in(&text).map(|(word, after)| text.len() - after.len() - word.len());
    let mut names: Vec<_> = dots
        .filter(|dot| !is_explained(dot))
        .map(|dot| name_around(&text, dot).to_ascii_lowercase())
        .collect();
    if let Some(file) = &hcl
        && may_use_path
        && let Ok(tree) = file.tree()
    {
        uses.extend(referred_paths(tree, kind));
    }
    uses.extend(unit_inputs(path));
    names.sort_unstable();
    names.dedup();
    Some((uses, names))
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
