//! An edit of the source, and the bytes that it changes.

use foldhash::HashMap;

use super::Reason;
use super::editor::Editor;
use crate::edit::{self, Addition, Edit, Fix, Slots, enclosed};
use crate::eval::Spot;
use crate::syntax::Node;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SourceEdit {
    pub spot: Spot,
    pub operation: Operation,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    /// Item `order[n]` goes to slot `n`; slots past the end stay.
    Permute(Vec<usize>),
    /// The expression is wrapped in `sort()`.
    Sort,
    Replace(String),
    Wrap(&'static str, &'static str),
    /// A list gives way to its only item.
    Unwrap,
    /// The member with this index goes.
    Remove(usize),
    Add(Addition),
    /// The resource ignores changes to these paths.
    Ignore(Vec<String>),
}

impl SourceEdit {
    pub fn reorders(&self) -> bool {
        matches!(self.operation, Operation::Permute(_) | Operation::Sort)
    }
}

/// One fix for each node. Of two edits that contradict each other the first is made, and the check then fails.
pub fn fixes(editor: &Editor<'_>, edits: &[&SourceEdit]) -> Result<Vec<Fix>, Reason> {
    let mut by_node = HashMap::<&Spot, Vec<&Operation>>::default();
    edits.iter().for_each(|edit| by_node.entry(&edit.spot).or_default().push(&edit.operation));
    let fix = |(spot, operations): (&&Spot, &Vec<&Operation>)| {
        let moves = matches!(operations[..], [Operation::Permute(_), ..]);
        let failure = if moves { Reason::AmbiguousMove } else { Reason::BreaksSyntax };
        editor.with_node(spot, |node, _| fix_of(node, operations)).ok_or(failure)
    };
    by_node.iter().map(fix).collect()
}

fn fix_of(node: Node<'_>, operations: &[&Operation]) -> Option<Fix> {
    let mut removed = Vec::new();
    let mut added = Vec::new();
    for operation in operations {
        match operation {
            Operation::Permute(order) => return Slots::of(node).permute(order),
            Operation::Sort => {
                let span = node.span();
                return Some(Fix::new(
                    span,
                    vec![Edit::insert(span.start(), "sort("), Edit::insert(span.end(), ")")],
                ));
            }
            Operation::Replace(text) => return edit::replace(node, text),
            Operation::Wrap(opener, closer) => return Some(edit::wrap(node, opener, closer)),
            Operation::Unwrap => return edit::unwrap(node),
            Operation::Ignore(paths) => return lifecycle_fix(node, paths),
            Operation::Remove(index) => removed.push(*index),
            Operation::Add(addition) => added.push(addition.clone()),
        }
    }
    edit::change_members(node, &removed, &added)
}

fn lifecycle_fix(resource: Node<'_>, paths: &[String]) -> Option<Fix> {
    let append = |container: Node<'_>, texts: Vec<String>, is_block| {
        let after = container.children().count().checked_sub(1);
        let additions: Vec<_> = texts.into_iter().map(|text| Addition { after, text, is_block }).collect();
        edit::change_members(container, &[], &additions)
    };
    let argument = format!("ignore_changes = [{}]", paths.join(", "));
    let Some(lifecycle) = resource.blocks("lifecycle").next() else {
        let block = enclosed("lifecycle {", [argument].into_iter(), "}");
        return append(resource.children().last()?, vec![block], true);
    };
    match lifecycle.attribute("ignore_changes") {
        Some(list) => append(list, paths.to_vec(), false),
        None => append(lifecycle.children().last()?, vec![argument], false),
    }
}
