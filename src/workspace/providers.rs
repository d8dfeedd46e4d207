//! Which provider versions a module is held to.

use std::path::Path;

use super::graph::Graph;
use super::{FileError, FileKind, Files, Module, SourceFile, folder_of, up_to_repository_root};
use crate::catalog::Version;
use crate::syntax::{Kind, Node, Tree};
use crate::text::{Words, uses_shortcuts};

/// Terraform installs one release for a whole tree of modules. So the constraints of every module count that
/// runs together with this one, and the lock file of every module that may be its root.
pub(super) fn newest_version(module: &Module<'_>, graph: &Graph, provider: &str) -> Option<Version> {
    let unreadable = |error: &FileError| {
        // Only a file that belongs to the module, or stands above it, is this module's error.
        if module.folder().starts_with(folder_of(&error.path))
            && FileKind::of(&error.path) != FileKind::Terragrunt
        {
            module.note_error(error.needed_because(format!("it may pin the {provider} provider")));
        }
        vec![Version::UNREADABLE]
    };
    let roots =
        graph.reachable(vec![module.folder()], |it| it.callers.iter().map(|call| call.caller.as_path()));
    let locks: Vec<_> = roots.iter().filter_map(|root| nearest_lock_file(module.files, root)).collect();
    let locked = locks.iter().flat_map(|lock| lock.tree().map_or_else(unreadable, |it| locked(it, provider)));
    let tree = graph.reachable(roots.clone(), |it| it.callees.iter().map(AsRef::as_ref));
    let pins = tree.into_iter().filter_map(|folder| graph.folder(folder)).map(|folder| {
        let trees: Vec<_> = folder.pins.iter().map(|file| file.tree()).collect();
        let broken = trees.iter().filter_map(|tree| tree.err()).flat_map(unreadable).min();
        broken.or_else(|| constrained(&Vec::from_iter(trees.into_iter().flatten()), provider))
    });
    pins.flatten().chain(locked).min()
}

pub fn may_pin_provider(file: &SourceFile) -> bool {
    static REQUIRED: Words = Words::new(&["required_providers"]);
    static PROVIDER: Words = Words::new(&["provider"]);
    static VERSION: Words = Words::new(&["version"]);
    let Ok(text) = file.text() else { return true };
    let is_block = |after: &[u8]| {
        matches!(after.first(), Some(b' ' | b'\t' | b'"' | b'/'))
            && !after.trim_ascii_start().starts_with(b"=")
    };
    REQUIRED.any_in(text)
        || (PROVIDER.find_in(text).any(|(_, after)| is_block(after)) && VERSION.any_in(text))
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
        Kind::String | Kind::Heredoc if constraint.child(0).is_none() => {
            Version::newest_allowed(&constraint.decoded())
        }
        _ => Some(Version::UNREADABLE),
    }
}

/// A module without a lock file is usually called from a folder above.
fn nearest_lock_file(files: &dyn Files, folder: &Path) -> Option<SourceFile> {
    let read = |folder: &Path| {
        let path = folder.join(".terraform.lock.hcl");
        let text = files.read(&path);
        SourceFile::new(path, text)
    };
    up_to_repository_root(files, folder).map(read).find(|lock| !lock.is_missing())
}

fn locked(lock: &Tree, provider: &str) -> Vec<Version> {
    let blocks = lock.root().blocks("provider");
    blocks
        .filter(|block| block.label(0).is_some_and(|address| names(&address, provider)))
        .filter_map(|block| Version::parse(&block.attribute("version")?.constant_string()?))
        .collect()
}
