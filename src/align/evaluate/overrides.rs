//! Whether an override file changes a definition, so that its literals may not be the planned ones.

use super::Evaluator;
use crate::module::{Module, Symbol, file_name_of};
use crate::syntax::{Kind, Node};

impl Evaluator<'_> {
    pub fn is_overridden(&self, module: &Module<'_>, symbol: &Symbol<'_>) -> bool {
        // Only an override file may define a name again.
        module.definitions(symbol).len() > 1 || self.is_defined_in_json(module, symbol)
    }

    pub fn is_defined_in_json(&self, module: &Module<'_>, symbol: &Symbol<'_>) -> bool {
        let path: &[&str] = match &*symbol.scope {
            "local" => &["locals", &symbol.name],
            "var" => &["variable", &symbol.name],
            scope @ ("module" | "output") => &[scope, &symbol.name],
            scope => &[if symbol.is_data { "data" } else { "resource" }, scope, &symbol.name],
        };
        let is_json = |name: &[u8]| name.ends_with(b".tf.json") || name.ends_with(b".tofu.json");
        let mut json_files =
            module.members().iter().filter(|file| is_json(file_name_of(file.path()).as_encoded_bytes()));
        json_files.any(|file| {
            let tree = self.documents.load(self.workspace.files(), &file.path().into(), false);
            tree.is_none_or(|tree| has_path(tree.root(), path))
        })
    }
}

/// In Terraform's JSON syntax a key may repeat, and any level may be an array of objects.
fn has_path(node: Node<'_>, path: &[&str]) -> bool {
    let Some((first, rest)) = path.split_first() else { return true };
    node.children().any(|child| match child.kind() {
        Kind::Entry => {
            child.key().is_some_and(|key| key == *first)
                && child.value().is_some_and(|value| has_path(value, rest))
        }
        _ => has_path(child, path),
    })
}
