//! Finding an entity that a storage ACL names twice: only one of its roles survives, by position.

use std::collections::BTreeSet;
use std::rc::Rc;

use crate::compare::AclEntry;
use crate::eval::{Clue, Evaluator, Shape};
use crate::lang::Function as F;
use crate::syntax::{Kind, Node};
use crate::workspace::{Module, Workspace};

pub fn repeated_entity<'f>(
    workspace: &'f Workspace<'f>,
    module: &Rc<Module<'f>>,
    acl: Node<'_>,
) -> Option<String> {
    let evaluator = Evaluator::without_plan(workspace).with_stand_ins(as_written);
    entities(&evaluator, &evaluator.value_in(module, acl)).err()
}

/// Entries are compared as written, since `"READER:user-${var.a}"` has no value here.
fn as_written(node: Node<'_>) -> Option<Shape> {
    match node.kind() {
        _ if node.kind() != Kind::String && node.parent().and_then(F::of) == Some(F::Format) => {
            Some(Shape::text(format!("${{{}}}", node.lossy_source())))
        }
        Kind::String if node.sole_interpolation().is_none() => Some(Shape::text(node.decoded())),
        Kind::Traversal if !node.source().starts_with(b"local.") => Some(Shape::unknown()),
        // One round of a loop stands for all.
        _ if node.parent()?.kind() == Kind::Clause => Some(Shape::unknown()),
        _ => None,
    }
}

/// The entities that a value may name, or the one that it names twice.
fn entities(evaluator: &Evaluator<'_>, value: &Shape) -> Result<BTreeSet<String>, String> {
    let mut all = BTreeSet::from_iter(value.as_text().and_then(AclEntry::parse).map(|entry| entry.entity));
    // Of the parts of anything else, only one is the ACL.
    let joins_parts =
        matches!(value, Shape::List(_)) || matches!(value.clue(), Clue::Result(F::Concat | F::SetUnion, _));
    for part in value.children().into_iter().take_while(|_| evaluator.spend(16)) {
        let entities = entities(evaluator, part)?;
        if joins_parts && let Some(repeated) = entities.intersection(&all).next() {
            return Err(repeated.clone());
        }
        all.extend(entities);
    }
    Ok(all)
}
