//! The names by which one part of a module refers to another.

use std::borrow::Cow;
use std::fmt;

use crate::syntax::{Kind, Node};

/// `local.name`, `var.name`, `module.name`, `output.name`, `type.name` or `data.type.name`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Symbol<'t> {
    pub is_data: bool,
    /// `local`, `var`, `module`, `output` or a resource type.
    pub scope: Cow<'t, str>,
    pub name: Cow<'t, str>,
}

impl<'t> Symbol<'t> {
    pub fn new(scope: impl Into<Cow<'t, str>>, name: impl Into<Cow<'t, str>>) -> Self {
        Self { is_data: false, scope: scope.into(), name: name.into() }
    }

    /// The symbol that a traversal starts with, and the first step after it.
    pub fn referred_to_by(traversal: Node<'t>) -> Option<(Self, Option<Node<'t>>)> {
        if traversal.kind() != Kind::Traversal {
            return None;
        }
        let field_after = |node: Node<'t>| node.next_sibling().filter(|step| step.kind() == Kind::Field);
        let root = traversal.child(0).filter(|root| root.kind() == Kind::Variable)?;
        let is_data = root.source() == b"data";
        // `resource.type.name` is the long spelling of `type.name`.
        let scope = if is_data || root.source() == b"resource" { field_after(root)? } else { root };
        let name = field_after(scope)?;
        Some((Self { is_data, ..Self::new(scope.word(), name.word()) }, name.next_sibling()))
    }

    /// The symbol that a top-level block, or an attribute of `locals`, defines.
    pub fn defined_by(node: Node<'t>) -> Option<Self> {
        let is_top_level = |block: Node<'_>| block.enclosing_block().is_none();
        match (node.kind(), node.name()) {
            (Kind::Attribute, name) => {
                let block = node.enclosing_block()?;
                (block.name() == "locals" && is_top_level(block)).then(|| Self::new("local", name))
            }
            // A `check` block may hold a data source.
            (Kind::Block, _) if node.enclosing_block().is_some_and(|outer| outer.name() != "check") => None,
            (Kind::Block, "variable") => Some(Self::new("var", node.label(0)?)),
            (Kind::Block, scope @ ("module" | "output")) => Some(Self::new(scope, node.label(0)?)),
            (Kind::Block, mode @ ("resource" | "data")) => {
                Some(Self { is_data: mode == "data", ..Self::new(node.label(0)?, node.label(1)?) })
            }
            _ => None,
        }
    }

    /// The type as the catalogue spells it, with `data.` before a data source.
    pub fn resource_type(&self) -> Cow<'_, str> {
        if self.is_data { ["data.", &self.scope].concat().into() } else { Cow::Borrowed(&self.scope) }
    }

    pub fn into_owned(self) -> Symbol<'static> {
        Symbol { is_data: self.is_data, ..Symbol::new(self.scope.into_owned(), self.name.into_owned()) }
    }
}

impl fmt::Display for Symbol<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.resource_type(), self.name)
    }
}
