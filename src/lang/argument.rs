//! The arguments of resources and data sources.

use super::Symbol;
use crate::syntax::{Kind, Node};

/// An argument of a resource or a data source.
pub struct Argument<'t> {
    pub resource: Symbol<'t>,
    /// The top-level block.
    pub block: Node<'t>,
    /// The attribute, or the nested block.
    pub member: Node<'t>,
    /// Nested block names and the argument's own, joined by dots.
    pub path: String,
}

impl<'t> Argument<'t> {
    /// The argument that an attribute or a nested block sets, seen through `dynamic` blocks.
    pub fn of(member: Node<'t>) -> Option<Self> {
        let is_dynamic = |node: Node<'_>| node.kind() == Kind::Block && node.name() == "dynamic";
        let mut names = Vec::new();
        let mut node = member;
        while let Some(outer) = node.enclosing_block().filter(|outer| outer.name() != "check") {
            if is_dynamic(node) {
                names.push(node.label(0)?);
            } else if !is_dynamic(outer) {
                names.push(node.name().into());
            } else if node.kind() != Kind::Block {
                return None;
            }
            node = outer;
        }
        names.reverse();
        let resource =
            if matches!(node.name(), "resource" | "data") { Symbol::defined_by(node)? } else { return None };
        Some(Self { resource, block: node, member, path: names.join(".") })
    }

    /// Whether Terraform itself takes it, so that the resource does not store it.
    pub fn is_meta(&self) -> bool {
        matches!(self.path.split('.').next(), Some("lifecycle" | "provisioner" | "connection"))
    }
}

/// Whether a resource or a module call has `count` or `for_each`, so that references select an instance.
pub fn has_instances(block: Node<'_>) -> bool {
    block.attribute("count").is_some() || block.attribute("for_each").is_some()
}
