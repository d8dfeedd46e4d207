//! What each of Terraform's functions does to a value that passes through it.

use std::borrow::Cow;
use std::cell::RefCell;

use super::flow::{Passed, opaque};
use super::{Consumer, Exit, Flow, Passage, Source, Step};
use crate::lang::Function;
use crate::syntax::{Kind, Node};
use crate::text::{Span, Text};

/// A call with more items than this is not searched for two that could become equal.
const MAX_COMPARED_ITEMS: usize = 256;

/// Whether the call around `x...` treats all its arguments alike.
pub(super) fn takes_spread(spread: Node<'_>) -> bool {
    let function = spread.parent().and_then(Function::of);
    matches!(function, Some(Function::Concat | Function::Merge | Function::SetUnion))
}

pub(super) fn enter<'t>(flow: &mut Flow, call: Node<'t>, argument: Node<'t>) -> Passed<'t> {
    use Function as F;
    let function = F::named(call.name());
    let is_first = call.argument(0) == Some(argument);
    let outermost = flow.outermost().cloned();
    let is_own = outermost.is_none();
    let is_item = outermost == Some(Step::Item);
    let is_map = matches!(outermost, Some(Step::Key(_) | Step::AnyKey | Step::Instance));
    let is_text = outermost == Some(Step::Encoded);
    let stop = || opaque(Consumer::Function(call.name().into()));
    let makes_set = matches!(function, F::ToSet | F::SetUnion);
    match function {
        F::JsonEncode => {
            flow.steps.push(Step::Encoded);
            return Ok(());
        }
        F::JsonDecode if is_text => {
            flow.steps.pop();
            if flow.source == Source::StoredText {
                flow.source = Source::Attribute;
            }
        }
        F::Trim | F::ToString if is_text => {}
        F::Mark | F::Try | F::ToMap | F::Coalesce => {}
        F::Concat | F::CoalesceList if is_own || is_item => {}
        F::Merge if is_own => flow.note(Passage::EXTENDED),
        F::Merge if is_map => {}
        F::Flatten if is_own && flow.passage.contains(Passage::BESIDE_MIXED) => {
            return opaque(Consumer::MixedConditional);
        }
        F::Flatten if is_own || is_item => {
            flatten(flow);
            return Ok(());
        }
        F::Compact | F::Distinct | F::ToList | F::ToSet | F::SetUnion if is_own => {
            flow.became_set |= makes_set
        }
        F::Distinct | F::ToSet | F::SetUnion if flow.was_referenced || may_become_equal(call) => {
            return opaque(Consumer::Deduplication(call.name().into()));
        }
        F::ToSet | F::SetUnion if is_item && flow.is_encoded() => {
            return opaque(Consumer::TextOrder(call.name().into()));
        }
        F::Compact | F::Distinct | F::ToList | F::ToSet | F::SetUnion if is_item => {
            flow.is_in_set |= makes_set
        }
        F::Values if is_map => {
            flow.steps.pop();
            flow.steps.push(Step::Item);
        }
        F::Lookup if is_first => flow.select(call.argument(1).and_then(Node::word_or_string).as_deref())?,
        F::Lookup if call.argument(2) == Some(argument) => {}
        F::Element if is_first && !is_own => flow.select(None)?,
        // Both spell "the instance, if there is one" for a resource with `count`.
        F::One if is_item || outermost == Some(Step::Instance) => drop(flow.steps.pop()),
        F::Join if flow.steps.ends_with(&[Step::Encoded, Step::Item]) && joins_without_separator(call) => {
            flow.steps.pop();
        }
        F::FormatList if is_own && call.arguments().all(|it| it == argument || is_text_literal(it)) => {
            flow.is_mapped = true;
        }
        F::Aggregate if is_own => return Err(Exit::Counted),
        F::Keys if is_map => return Err(Exit::Dropped),
        F::Length if is_map || is_item => return Err(Exit::Dropped),
        F::Length | F::Can => return Err(Exit::Counted),
        F::Contains | F::Sort if is_first && is_own => return Err(Exit::Counted),
        // Any other use of these, and every use of the rest, may depend on anything about the value.
        F::CoalesceList | F::Compact | F::Concat | F::Contains | F::Distinct | F::Element => return stop(),
        F::Flatten | F::Join | F::JsonDecode | F::Keys | F::Lookup | F::Merge | F::One => return stop(),
        F::SetUnion | F::Sort | F::ToList | F::ToSet | F::ToString | F::Trim | F::Values => return stop(),
        F::Aggregate | F::File(_) | F::Format | F::FormatList | F::Hash | F::Impure => return stop(),
        F::Path(_) | F::ReadTerragruntConfig | F::Respell | F::Split | F::YamlEncode | F::Other => {
            return stop();
        }
    }
    flow.note(Passage::CONVERTED);
    Ok(())
}

/// A nested list dissolves into the result; anything else becomes one of its items.
fn flatten(flow: &mut Flow) {
    let nesting = flow.steps.iter().rev().take_while(|step| **step == Step::Item).count();
    let inside = flow.steps.len() - nesting;
    if inside > 0 {
        flow.steps.truncate(inside + 1);
        flow.note(Passage::CONVERTED);
    } else {
        flow.steps.clear();
        flow.note(Passage::FLATTENED);
    }
}

fn is_text_literal(node: Node<'_>) -> bool {
    node.unwrapped().kind() == Kind::String
}

fn joins_without_separator(call: Node<'_>) -> bool {
    call.argument(0).is_some_and(|separator| separator.source() == b"\"\"")
}

/// Whether a rewrite inside one item of the call's lists could make it equal to another.
fn may_become_equal(call: Node<'_>) -> bool {
    thread_local! {
        /// Every list inside the call asks, one after the other.
        static LAST: RefCell<Option<(Text, Span, bool)>> = const { RefCell::new(None) };
    }
    LAST.with_borrow_mut(|last| match last {
        Some((text, span, answer)) if *span == call.span() && text == call.tree().text() => *answer,
        _ => last.insert((call.tree().text().clone(), call.span(), has_similar_items(call))).2,
    })
}

fn has_similar_items(call: Node<'_>) -> bool {
    let mut items = Vec::new();
    if !call.arguments().all(|list| collect_items(list, &mut items)) {
        return true;
    }
    let members: Vec<_> = items.into_iter().map(constant_members).collect();
    let differ = |a: &[Member<'_>], b: &[Member<'_>]| {
        a.iter().any(|(key, ours)| b.iter().any(|(other, theirs)| key == other && ours != theirs))
    };
    members.iter().enumerate().any(|(index, a)| members[..index].iter().any(|b| !differ(a, b)))
}

/// Adds the items of a list that is written out; false if there may be others.
fn collect_items<'t>(list: Node<'t>, items: &mut Vec<Node<'t>>) -> bool {
    let list = list.unwrapped();
    if let Some(conditional) = list.as_conditional() {
        return conditional.branches.into_iter().all(|branch| collect_items(branch, items));
    }
    if Function::of(list) == Some(Function::Concat) {
        return list.arguments().all(|part| collect_items(part, items));
    }
    items.extend(list.children().take(MAX_COMPARED_ITEMS + 1));
    list.kind() == Kind::List && items.len() <= MAX_COMPARED_ITEMS
}

/// A key, and the strings, numbers and booleans under it, as no rewrite changes them: unquoted, sorted and distinct.
type Member<'t> = (Option<Cow<'t, str>>, Vec<Cow<'t, str>>);

/// The members of an item that hold nothing computed. An item that is no map is its own member.
fn constant_members(item: Node<'_>) -> Vec<Member<'_>> {
    let leaves = |value| {
        let mut leaves = Vec::new();
        for node in Node::subtree(value) {
            match node.kind() {
                Kind::String => leaves.push(node.constant_string()?),
                Kind::Word | Kind::Number | Kind::Bool | Kind::Null => leaves.push(node.word().into()),
                Kind::List | Kind::Map | Kind::Entry => {}
                _ => return None,
            }
        }
        leaves.sort_unstable();
        leaves.dedup();
        Some(leaves)
    };
    if item.kind() != Kind::Map {
        return Vec::from_iter(leaves(item).map(|leaves| (None, leaves)));
    }
    item.children().filter_map(|entry| Some((Some(entry.key()?), leaves(entry.value()?)?))).collect()
}
