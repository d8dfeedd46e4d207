//! The places where a path may be handed on that only evaluation can tell, so that edition 1 does not know them.

use super::search::calls_file_function;
use super::{PathUse, Usage};
use crate::lang::Function;
use crate::syntax::{Kind, Node, Part, Tree};
use crate::workspace::FileKind;

pub fn referred_paths(tree: &Tree, kind: FileKind) -> impl Iterator<Item = PathUse> {
    let is_wanted = if kind == FileKind::Terragrunt { is_terragrunt_path } else { is_file_argument };
    let nodes = tree.nodes().filter(move |node| is_wanted(*node));
    nodes.map(|node| PathUse { span: node.span(), usage: Usage::Referred, ..PathUse::of_anything() })
}

/// `source_file = local.path` in a resource or a data source.
fn is_file_argument(node: Node<'_>) -> bool {
    let is_argument = |argument: Node<'_>| {
        matches!(argument.name(), "source" | "source_file" | "filename")
            && argument.enclosing_block().is_some_and(|block| matches!(block.name(), "resource" | "data"))
    };
    node.kind() == Kind::Traversal && node.parent().is_some_and(is_argument)
}

/// `"${get_terragrunt_dir()}/src"`, the value of `source_path`, or generated code that opens files.
fn is_terragrunt_path(node: Node<'_>) -> bool {
    if !matches!(node.kind(), Kind::String | Kind::Heredoc) {
        return false;
    }
    let first = node.child(0).and_then(Node::only_child).and_then(Function::of);
    let starts_at_folder = node.source().starts_with(b"\"${") && matches!(first, Some(Function::Path(_)));
    let key = node.parent().and_then(Node::key);
    let is_value = node.parent().and_then(Node::value) == Some(node);
    (is_value && (starts_at_folder || matches!(key.as_deref(), Some("source_path" | "source_dir"))))
        || is_code_that_opens_files(node)
}

pub fn is_code_that_opens_files(node: Node<'_>) -> bool {
    let opens =
        |part| matches!(part, Part::Literal(span) if calls_file_function(&node.tree().text()[span.range()]));
    let is_contents = node.parent().and_then(Node::key).is_some_and(|key| key == "contents");
    (node.kind() == Kind::Heredoc || (node.kind() == Kind::String && is_contents))
        && node.parts().into_iter().any(opens)
}
