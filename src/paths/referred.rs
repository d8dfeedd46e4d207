//! The places where a path may be handed on that only evaluation can tell, so that edition 1 does not know them.

use std::path::Path;

use super::search::calls_file_function;
use super::spelled::{operand_of, starts_at_known_folder, takes_file};
use super::{PathUse, Usage};
use crate::lang::{Function, Handling};
use crate::syntax::{Kind, Node, Part, Tree};
use crate::workspace::{FileKind, UNIT_FILE};

pub fn referred_paths(tree: &Tree, kind: FileKind) -> impl Iterator<Item = PathUse> {
    let is_wanted = if kind == FileKind::Terragrunt { is_terragrunt_path } else { is_terraform_path };
    let nodes = tree.nodes().filter(move |node| is_wanted(*node));
    nodes.map(|node| PathUse { span: node.span(), usage: Usage::Referred, ..PathUse::of_anything() })
}

/// What stands for all the inputs of a Terragrunt unit, if this is a unit's file.
pub fn unit_inputs(path: &Path) -> Option<PathUse> {
    path.ends_with(UNIT_FILE).then(|| PathUse { usage: Usage::Inputs, ..PathUse::of_anything() })
}

fn is_terraform_path(node: Node<'_>) -> bool {
    let is_wanted = || match node.parent().map(Node::kind) {
        Some(Kind::Call) => is_chosen_path(node),
        Some(Kind::Paren) => is_chosen_path(node) || is_file_argument(node),
        Some(Kind::Attribute | Kind::Conditional) => is_relative_path(node) || is_file_argument(node),
        Some(Kind::Entry | Kind::List) => is_relative_path(node),
        _ => false,
    };
    matches!(node.kind(), Kind::Call | Kind::String | Kind::Traversal)
        && is_wanted()
        && operand_of(node).is_none()
}

/// `source_file = local.path` in a resource or a data source, or one branch of such a value.
pub fn is_file_argument(node: Node<'_>) -> bool {
    let mut inner = node;
    for outer in node.ancestors() {
        let is_branch = outer.as_conditional().is_some_and(|it| it.condition != inner);
        if outer.kind() != Kind::Paren && !is_branch {
            return outer.kind() == Kind::Attribute && takes_file(outer);
        }
        inner = outer;
    }
    false
}

/// The second argument of `coalesce(var.folder, "${path.module}/src")`.
fn is_chosen_path(node: Node<'_>) -> bool {
    let selects = |parent: Node<'_>| {
        parent.kind() == Kind::Paren
            || Function::of(parent).is_some_and(|it| it.handling() == Handling::Selects)
    };
    starts_at_known_folder(node) && node.parent().is_some_and(selects)
}

/// `base_dir = "./site"`, which a downloaded module may open from the root module.
fn is_relative_path(node: Node<'_>) -> bool {
    let Some(parent) = node.parent().filter(|_| node.kind() == Kind::String) else { return false };
    let is_relative = [&b"\"./"[..], b"\"../"].iter().any(|start| node.source().starts_with(start));
    match parent.kind() {
        Kind::Attribute => parent.name().ends_with("_dir") || (is_relative && parent.name() != "source"),
        Kind::Entry | Kind::List | Kind::Conditional => is_relative,
        _ => false,
    }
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
