//! What each of Terraform's functions does to a value that passes through it.
//!
//! A function that is not named here is opaque.

use foldhash::HashSet;

use super::flow::{PAIRED, Passed, opaque};
use super::{Exit, Flow, Step};
use crate::syntax::{Kind, Node};

/// Whether the call around `x...` treats all its arguments alike.
pub(super) fn takes_spread(spread: Node<'_>) -> bool {
    spread.parent().is_some_and(|call| matches!(call.name(), "concat" | "merge" | "setunion"))
}

pub(super) fn enter<'t>(flow: &mut Flow, call: Node<'t>, argument: Node<'t>) -> Passed<'t> {
    let name = call.name();
    let is_first = call.child(1) == Some(argument);
    let outermost = flow.outermost().cloned();
    let is_list = matches!(outermost, None | Some(Step::Item));
    let is_map = matches!(outermost, Some(Step::Key(_) | Step::AnyKey));
    let is_text = outermost == Some(Step::Encoded);
    match name {
        "jsonencode" => flow.steps.push(Step::Encoded),
        "jsondecode" if is_text => drop(flow.steps.pop()),
        "trimspace" | "chomp" | "tostring" if is_text => {}
        "sensitive" | "nonsensitive" | "try" => {}
        "concat" | "coalescelist" if is_list => {}
        "merge" if is_map || outermost.is_none() => flow.extended |= outermost.is_none(),
        "flatten" if flow.is_paired && outermost.is_none() => return opaque(PAIRED),
        "flatten" if is_list => {
            let nesting = flow.steps.iter().rev().take_while(|step| **step == Step::Item).count();
            let inside = flow.steps.len() - nesting;
            // A nested list dissolves into the result; anything else becomes one of its items.
            flow.steps.truncate(if inside == 0 { 0 } else { inside + 1 });
        }
        "distinct" | "toset" | "setunion"
            if outermost.is_some() && (flow.was_referenced || has_lookalike_items(call)) =>
        {
            return opaque(format!("`{name}()`, which could then drop an item"));
        }
        "compact" | "distinct" | "tolist" | "toset" | "setunion" if is_list => {
            flow.unified |= !flow.is_encoded();
            flow.became_set |= outermost.is_none() && name.contains("set");
        }
        "tomap" | "coalesce" => flow.unified |= !flow.is_encoded(),
        "values" if is_map => {
            flow.steps.pop();
            flow.steps.push(Step::Item);
        }
        "lookup" if is_first => {
            return flow.select(call.child(2).and_then(Node::constant_string).as_deref());
        }
        "lookup" if call.child(3) == Some(argument) => flow.unified |= !flow.is_encoded(),
        // Both spell "the instance, if there is one" for a resource with `count`.
        "one" if outermost == Some(Step::Item) => drop(flow.steps.pop()),
        "join" if flow.steps.ends_with(&[Step::Encoded, Step::Item]) && joins_without_separator(call) => {
            flow.steps.pop();
        }
        "keys" if is_map => return Err(Exit::Dropped),
        "length" if is_map || outermost == Some(Step::Item) => return Err(Exit::Dropped),
        "length" | "can" => return Err(Exit::Counted),
        "contains" | "sort" if is_first && outermost.is_none() => return Err(Exit::Counted),
        _ => return opaque(format!("`{name}()`")),
    }
    Ok(())
}

fn joins_without_separator(call: Node<'_>) -> bool {
    call.child(1).is_some_and(|separator| separator.source() == b"\"\"")
}

/// Whether two statements under `call` hold the same strings, so that sorting could make them equal.
fn has_lookalike_items(call: Node<'_>) -> bool {
    let is_item = |node: &Node<'_>| {
        node.kind() == Kind::Map && node.parent().is_some_and(|parent| parent.kind() == Kind::List)
    };
    let mut seen = HashSet::default();
    call.subtree().filter(is_item).any(|item| {
        let is_leaf = |node: &Node<'_>| node.child(0).is_none() || node.kind() == Kind::String;
        let mut leaves: Vec<_> = item.subtree().filter(is_leaf).map(Node::source).collect();
        leaves.sort_unstable();
        leaves.dedup();
        !seen.insert(leaves)
    })
}
