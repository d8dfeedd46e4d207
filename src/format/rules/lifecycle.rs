//! What `ignore_changes` covers, for the rules that warn of a lasting diff.

use crate::lang::Argument;
use crate::syntax::{Kind, Node};
use crate::workspace::Module;

/// False only if a difference in the argument, or in this key of it, certainly shows in a plan.
pub fn may_ignore(module: &Module<'_>, argument: &Argument<'_>, key: Option<&str>) -> bool {
    let name = argument.path.split('.').next().unwrap_or_default();
    let key = key.filter(|_| name == argument.path);
    let may_cover = |path: Node<'_>| match path.kind() {
        Kind::Variable => path.word() == name,
        Kind::Traversal => {
            let ignored_key = path.child(1).and_then(Node::field_name);
            path.child(0).is_some_and(|root| root.word() == name)
                && key.zip(ignored_key).is_none_or(|(a, b)| a == b)
        }
        // Before Terraform 0.12 each was a string.
        _ => path.constant_string().is_none_or(|text| text == "*" || text.starts_with(name)),
    };
    let mut lists = argument.block.blocks("lifecycle").filter_map(|block| block.attribute("ignore_changes"));
    !module.merged_blocks(&argument.resource).is_empty()
        || lists.any(|list| list.kind() != Kind::List || list.children().any(may_cover))
}
