//! Which provider versions a module is held to.

use std::path::Path;

use super::{FileKind, Files, Module, SourceFile};
use crate::catalog::Version;
use crate::syntax::{Kind, Node, Tree, Words, is_name_byte};

pub(super) fn newest_version(module: &Module<'_>, files: &dyn Files, provider: &str) -> Option<Version> {
    let constrained = module.members().iter().filter(|file| may_constrain(file)).flat_map(|file| {
        if file.kind() == FileKind::OtherReader {
            let json = file.text().ok().and_then(|text| Tree::parse_json(text.clone()).ok());
            return json.map_or_else(Vec::new, |json| constraints(&json, provider));
        }
        module.note_error(file, || may_pin(provider));
        file.tree().map_or_else(|_| vec![Version::UNREADABLE], |tree| constraints(tree, provider))
    });
    constrained.chain(locked(module, files, provider)).min()
}

fn may_pin(provider: &str) -> String {
    format!("it may pin the {provider} provider")
}

fn may_constrain(file: &SourceFile) -> bool {
    static WORDS: Words = Words::new(&["required_providers", "provider \"", "version"]);
    let Some(text) = file.text().ok().filter(|_| file.kind() != FileKind::OtherReader) else { return true };
    let is_whole = |(word, after): &(&str, &[u8])| {
        word.ends_with('"') || !after.first().is_some_and(|byte| is_name_byte(*byte))
    };
    let words: Vec<_> = WORDS.find_in(text).filter(is_whole).map(|(word, _)| word).collect();
    words.contains(&"required_providers") || (words.contains(&"provider \"") && words.contains(&"version"))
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
    let root = files.repository_root(module.folder());
    let in_reach = |folder: &&Path| *folder == module.folder() || folder.starts_with(&root);
    let read = |folder: &Path| {
        let path = folder.join(".terraform.lock.hcl");
        let text = files.read(&path);
        SourceFile::new(path, text)
    };
    let lock = module.folder().ancestors().take_while(in_reach).map(read).find(|lock| !lock.is_missing())?;
    module.note_error(&lock, || may_pin(provider));
    let Ok(tree) = lock.tree() else { return Some(Version::UNREADABLE) };
    tree.root()
        .blocks("provider")
        .filter(|block| block.label(0).is_some_and(|address| names(&address, provider)))
        .filter_map(|block| Version::parse(&block.attribute("version")?.constant_string()?))
        .min()
}
