//! Which provider versions a module is held to.

use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};
use std::sync::PoisonError;

use foldhash::HashMap;

use super::graph::{Folder, Graph, Vertex};
use super::{FileError, FileKind, Files, Module, SourceFile, UNKNOWN_TEXT, folder_of, up_to_repository_root};
use crate::catalog::Version;
use crate::syntax::{Kind, Node, Tree};
use crate::text::{Words, may_start_labels, uses_shortcuts};

/// The newest release that is allowed. If a file that may say cannot be read, the oldest, with that file's error.
pub(super) type Bound = (Version, Option<FileError>);

pub(super) fn newest_version(module: &Module<'_>, graph: &Graph, provider: &str) -> Option<Version> {
    let folder = module.folder();
    // Only a repository that cannot be listed lacks a module that a value reaches.
    let Some(vertex) = graph.vertex(folder) else { return Some(Version::UNREADABLE) };
    let mut bounds = graph.bounds.lock().unwrap_or_else(PoisonError::into_inner);
    let bounds = bounds.entry(provider.into()).or_default();
    if !bounds.contains_key(&vertex) {
        bounds.extend(bounds_around(graph, module.files, vertex, provider));
    }
    let (version, error) = bounds.get(&vertex)?.clone()?;
    if error.is_some() {
        let own = [
            graph.folder_at(vertex).and_then(|folder| pinned(folder, provider)),
            locked_above(module.files, folder, provider, &mut HashMap::default()),
        ];
        for error in own.into_iter().flatten().filter_map(|(_, error)| error).chain(error) {
            // Only a file that belongs to the module, or stands above it, is this module's error.
            if folder.starts_with(folder_of(&error.path)) && FileKind::of(&error.path) != FileKind::Terragrunt
            {
                module.note_error(error.needed_because(format!("it may pin the {provider} provider")));
            }
        }
    }
    Some(version)
}

/// The bounds of all modules that calls connect with `start`. Terraform installs one release for a whole tree, so a
/// constraint holds for every module that calls its own, and from there, like a lock file, for all that they call.
fn bounds_around(
    graph: &Graph,
    files: &dyn Files,
    start: Vertex,
    provider: &str,
) -> Vec<(Vertex, Option<Bound>)> {
    let connected =
        graph.reachable(vec![start], |vertex| [graph.above(vertex), graph.below(vertex)].concat());
    let folders = || connected.iter().filter_map(|vertex| Some((graph.folder_at(*vertex)?, *vertex)));
    let pins = folders().filter_map(|(folder, vertex)| Some((pinned(folder, provider)?, vertex)));
    let upwards = spread(pins.collect(), |vertex| graph.above(vertex));
    let mut locks = HashMap::default();
    let locked = folders().filter_map(|(folder, vertex)| {
        Some((locked_above(files, &folder.path, provider, &mut locks)?, vertex))
    });
    let starts = upwards.into_iter().map(|(vertex, bound)| (bound, vertex)).chain(locked);
    let mut bounds = spread(starts.collect(), |vertex| graph.below(vertex));
    connected.iter().map(|vertex| (*vertex, bounds.remove(vertex))).collect()
}

/// For each vertex, the lowest of the bounds from which `next` leads to it.
fn spread(mut starts: Vec<(Bound, Vertex)>, next: impl Fn(Vertex) -> Vec<Vertex>) -> HashMap<Vertex, Bound> {
    starts.sort_unstable();
    let mut bounds = HashMap::default();
    for (bound, start) in starts {
        let mut pending = vec![start];
        while let Some(vertex) = pending.pop() {
            if let Entry::Vacant(new) = bounds.entry(vertex) {
                new.insert(bound.clone());
                pending.extend(next(vertex));
            }
        }
    }
    bounds
}

fn unreadable(error: &FileError) -> Option<Bound> {
    Some((Version::UNREADABLE, Some(error.clone())))
}

fn pinned(folder: &Folder, provider: &str) -> Option<Bound> {
    let trees: Result<Vec<_>, _> = folder.pins.iter().map(|file| file.tree()).collect();
    trees.map_or_else(unreadable, |trees| Some((constrained(&trees, provider)?, None)))
}

pub(super) fn may_pin_provider(file: &SourceFile) -> bool {
    static REQUIRED: Words = Words::new(&["required_providers"]);
    static PROVIDER: Words = Words::new(&["provider"]);
    static VERSION: Words = Words::new(&["version"]);
    let Ok(text) = file.text() else { return true };
    REQUIRED.any_in(text)
        || (PROVIDER.find_in(text).any(|(_, after)| may_start_labels(after)) && VERSION.any_in(text))
        || (!uses_shortcuts() && file.tree().is_ok())
}

/// Whether a local name or a source address stands for the provider. Addresses ignore case.
fn names(address: &str, provider: &str) -> bool {
    let name = address.rsplit('/').next().unwrap_or(address).to_ascii_lowercase();
    name.strip_suffix("-beta").unwrap_or(&name) == provider
}

/// The lowest upper bound in the `required_providers` and `provider` blocks of one module.
fn constrained(trees: &[&Tree], provider: &str) -> Option<Version> {
    let blocks = |keyword| trees.iter().flat_map(move |tree| tree.root().blocks(keyword));
    let (mut constraints, mut local_names) = (Vec::new(), Vec::new());
    for requirement in blocks("terraform").flat_map(requirements) {
        let (Some(name), Some(value)) = (requirement.key(), requirement.value()) else { continue };
        let value = value.unwrapped();
        let address = value.get("source").and_then(|source| source.unwrapped().constant_string());
        if names(address.as_ref().unwrap_or(&name), provider) {
            constraints.extend(if value.kind() == Kind::Map { value.get("version") } else { Some(value) });
            local_names.push(name);
        }
    }
    for block in blocks("provider") {
        if block.label(0).is_some_and(|label| names(&label, provider) || local_names.contains(&label)) {
            constraints.extend(block.attribute("version"));
        }
    }
    constraints.into_iter().filter_map(upper_bound).min()
}

/// The members of `required_providers`, which JSON syntax gives as an object or an array of objects.
fn requirements(settings: Node<'_>) -> Vec<Node<'_>> {
    let mut members = Vec::new();
    for member in settings.members().filter(|member| member.name() == "required_providers") {
        match member.value() {
            None => members.extend(member.members()),
            Some(objects) if objects.kind() == Kind::List => {
                members.extend(objects.children().flat_map(Node::children))
            }
            Some(object) => members.extend(object.children()),
        }
    }
    members
}

fn upper_bound(constraint: Node<'_>) -> Option<Version> {
    let constraint = constraint.unwrapped();
    match constraint.kind() {
        Kind::Null => None,
        // As a string, the number 3.70 is "3.7".
        Kind::Number => Version::newest_allowed(&constraint.word().parse::<f64>().ok()?.to_string()),
        Kind::String | Kind::Heredoc
            if constraint.child(0).is_none() && !constraint.decoded().contains(UNKNOWN_TEXT) =>
        {
            Version::newest_allowed(&constraint.decoded())
        }
        _ => Some(Version::UNREADABLE),
    }
}

/// A module without a lock file is usually called from a folder above.
fn locked_above(
    files: &dyn Files,
    folder: &Path,
    provider: &str,
    known: &mut HashMap<PathBuf, Option<Bound>>,
) -> Option<Bound> {
    let (mut passed, mut bound) = (Vec::new(), None);
    for above in up_to_repository_root(files, folder) {
        if let Some(found) = known.get(above) {
            bound = found.clone();
            break;
        }
        passed.push(above);
        let lock = files.open(&above.join(".terraform.lock.hcl"));
        if !lock.is_missing() {
            bound = lock.tree().map_or_else(unreadable, |tree| Some((locked(tree, provider)?, None)));
            break;
        }
    }
    known.extend(passed.into_iter().map(|folder| (folder.into(), bound.clone())));
    bound
}

fn locked(lock: &Tree, provider: &str) -> Option<Version> {
    let blocks = lock.root().blocks("provider");
    blocks
        .filter(|block| block.label(0).is_some_and(|address| names(&address, provider)))
        .filter_map(|block| Version::parse(&block.attribute("version")?.constant_string()?))
        .min()
}
