//! Which provider versions a module is held to.

use std::path::Path;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::{FileError, FileKind, Files, Module, SourceFile, up_to_repository_root};
use crate::catalog::Version;
use crate::syntax::{Kind, Node, Tree};

pub(super) fn newest_version(module: &Module<'_>, files: &dyn Files, provider: &str) -> Option<Version> {
    let bounds = |file: &SourceFile| match file.kind() {
        FileKind::Configuration => file.tree().map(|tree| constraints(tree, provider)).map_err(Clone::clone),
        _ => {
            let text = file.text().map_err(Clone::clone)?;
            let json =
                Tree::parse_json(text.clone()).map_err(|error| FileError::syntax(file.path(), text, &error));
            Ok(constraints(&json?, provider))
        }
    };
    let constrained = module.members().iter().filter(|file| may_constrain(file));
    let constrained = constrained
        .flat_map(|file| bounds(file).unwrap_or_else(|error| vec![unreadable(module, &error, provider)]));
    constrained.chain(locked(module, files, provider)).min()
}

fn unreadable(module: &Module<'_>, error: &FileError, provider: &str) -> Version {
    module.note_error(error.needed_because(format!("it may pin the {provider} provider")));
    Version::UNREADABLE
}

fn may_constrain(file: &SourceFile) -> bool {
    static WORDS: LazyLock<[Finder<'_>; 4]> =
        LazyLock::new(|| ["required_providers", "version", "provider \"", "\"provider\""].map(Finder::new));
    let [required, version, provider_block, provider_key] = &*WORDS;
    let provider = match file.kind() {
        FileKind::Configuration => provider_block,
        _ if file.path().extension().is_some_and(|extension| extension == "json") => provider_key,
        // A test file's providers are its own.
        _ => return false,
    };
    let has_provider = || file.text().is_ok_and(|text| provider.find(text).is_some());
    file.may_mention(required) || (has_provider() && file.may_mention(version))
}

/// Whether a local name or a source address stands for the provider.
fn names(address: &str, provider: &str) -> bool {
    let name = address.rsplit('/').next().unwrap_or(address);
    name.strip_suffix("-beta").unwrap_or(name) == provider
}

/// The upper bounds in `required_providers`, and in the `version` of `provider` blocks.
fn constraints(tree: &Tree, provider: &str) -> Vec<Version> {
    let bound = |constraint: Node<'_>| Version::newest_allowed(&constraint.constant_string()?);
    let requirement = |member: Node<'_>| {
        let value = member.value()?;
        let address = value.get("source").and_then(Node::constant_string).or_else(|| member.key())?;
        bound(value.get("version").unwrap_or(value)).filter(|_| names(&address, provider))
    };
    let mut bounds = Vec::new();
    for node in tree.nodes().filter(|node| matches!(node.kind(), Kind::Block | Kind::Entry)) {
        match node.key().as_deref() {
            Some("required_providers") => bounds.extend(node.subtree().filter_map(requirement)),
            Some("provider") if node.label(0).is_some_and(|label| names(&label, provider)) => {
                bounds.extend(node.attribute("version").and_then(bound));
            }
            Some("provider") => bounds
                .extend(node.value().and_then(|providers| bound(providers.get(provider)?.get("version")?))),
            _ => {}
        }
    }
    bounds
}

/// The version in the nearest lock file: a module without one is usually called from a folder above.
fn locked(module: &Module<'_>, files: &dyn Files, provider: &str) -> Option<Version> {
    let read = |folder: &Path| {
        let path = folder.join(".terraform.lock.hcl");
        let text = files.read(&path);
        SourceFile::new(path, text)
    };
    let lock = up_to_repository_root(files, module.folder()).map(read).find(|lock| !lock.is_missing())?;
    let tree = match lock.tree() {
        Ok(tree) => tree,
        Err(error) => return Some(unreadable(module, error, provider)),
    };
    tree.root()
        .blocks("provider")
        .filter(|block| block.label(0).is_some_and(|address| names(&address, provider)))
        .filter_map(|block| Version::parse(&block.attribute("version")?.constant_string()?))
        .min()
}
