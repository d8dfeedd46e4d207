//! A change as its smallest parts, under names that hold from one plan to the next.

use std::borrow::Cow;

use foldhash::HashMap;

use crate::catalog::Holds;
use crate::compare::name_of;
use crate::diff::{Items, Node};
use crate::lang::child_path;
use crate::value::Value;

/// Two plans with the same leaves plan the same values.
pub struct Leaf<'v> {
    /// The path, with each block named as it is stored. A block that an author inserts shifts no other.
    pub place: String,
    pub node: Node<'v>,
    /// What goes and what comes.
    pub sides: [Cow<'v, Value>; 2],
    pub shape: Shape,
}

#[derive(PartialEq, Eq)]
pub enum Shape {
    Value,
    /// A member that the planned side lacks. In a free-form value that is not the same as null.
    Removal,
    /// A map that loses its last member. Each member has a leaf of its own.
    Emptied,
    /// Blocks that go, come or move: for each planned one, the name of the stored one that it is.
    Blocks(Vec<Option<Value>>),
}

/// Secrets must be in the clear.
pub fn leaves<'v>(root: &Node<'v>) -> Vec<Leaf<'v>> {
    let mut found = Vec::new();
    add(root.clone(), String::new(), &mut found);
    found
}

fn add<'v>(node: Node<'v>, place: String, found: &mut Vec<Leaf<'v>>) {
    let sides = [node.before(), node.after()];
    let [before, after] = sides;
    if node.holds() == Some(Holds::Computed) && *after == Value::Unknown {
        return;
    }
    let are_maps = sides.iter().all(|side| side.is_map() || **side == Value::Null);
    if are_maps && sides.iter().any(|side| !side.members().is_empty()) {
        for member in node.members() {
            let place = child_path(&place, member.path.name());
            add(member, place, found);
        }
        if after.members().is_empty() {
            found.push(Leaf {
                place,
                node,
                sides: [&Value::Null, after].map(Cow::Borrowed),
                shape: Shape::Emptied,
            });
        }
    } else if before.is_blocks() && after.is_blocks() && node.holds() != Some(Holds::SecurityGroupRules) {
        add_blocks(node, place, found);
    } else {
        let shape = if node.planned.is_some() { Shape::Value } else { Shape::Removal };
        found.push(Leaf { place, node, sides: sides.map(Cow::Borrowed), shape });
    }
}

fn add_blocks<'v>(node: Node<'v>, place: String, found: &mut Vec<Leaf<'v>>) {
    let items = node.items();
    let Items { old, new, pairing, .. } = &items;
    let names = stored_names(old);
    for (at, block) in items.planned() {
        if let Some(from) = pairing.old_of_new[at] {
            add(block, format!("{place}[{}]", names[from]), found);
        }
    }
    let gone: Value = pairing.removed().map(|at| old[at].clone()).collect();
    let come: Value = pairing.added().map(|at| new[at].clone()).collect();
    if !gone.is_empty_collection() || !come.is_empty_collection() || !pairing.keeps_order() {
        let order = pairing.old_of_new.iter().map(|from| from.map(|from| names[from].clone())).collect();
        found.push(Leaf { place, node, sides: [gone, come].map(Cow::Owned), shape: Shape::Blocks(order) });
    }
}

/// For each block its name, or its index if it has no name to itself.
fn stored_names(blocks: &[Value]) -> Vec<Value> {
    let mut counts = HashMap::<&str, usize>::default();
    blocks.iter().filter_map(name_of).for_each(|name| *counts.entry(name).or_default() += 1);
    let own_name = |block| name_of(block).filter(|name| counts[name] == 1);
    blocks.iter().enumerate().map(|(at, block)| own_name(block).map_or(at.into(), Value::from)).collect()
}
