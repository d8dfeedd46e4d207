//! `duplicate-item`.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::FixedState;

use super::order::sort_key;
use super::{Rule, owner};
use crate::edit::Slots;
use crate::format::context::Context;
use crate::format::obstacle::Obstacle;
use crate::iam::Position;
use crate::readers::{Change, Role};
use crate::syntax::{Kind, Node};

pub fn check(cx: &mut Context<'_, '_>, list: Node<'_>) {
    if !list.has_several_children() || !cx.enables(Rule::DuplicateItem) {
        return;
    }
    let twins = twins(list);
    let Some(first) = twins.first().and_then(|twins| list.child(twins[1])) else { return };
    let readers = cx.readers(list, Change::Content);
    // A set of `aws_iam_policy_document` drops the repeat itself, so the plan stays as it is.
    let is_in_sets = readers.roles == [Role::DocumentSet];
    if !is_in_sets && !readers.any_at(|position| matches!(position, Position::Values(_))) {
        return;
    }
    let slots = Slots::of(list);
    let items: Vec<_> = list.children().collect();
    let mut removable = Vec::new();
    let mut obstacle = Obstacle::LosesComment;
    // Removing a repeat in another Unicode form would make a file fail `--check` that passes it.
    let spelling = |index: &usize| match items[*index] {
        item if item.is_constant_string() => Some(item.decoded_as_written()),
        _ => None,
    };
    for mut twins in twins {
        twins.sort_by_cached_key(spelling);
        for twins in twins.chunk_by(|a, b| spelling(a) == spelling(b)) {
            if twins.len() == 1 {
                obstacle = Obstacle::TwoUnicodeForms;
            }
            let kept = twins.iter().find(|&&index| slots.has_comment(index)).unwrap_or(&twins[0]);
            let is_plain = |index: usize| !slots.has_comment(index) && !slots.touches_comment_line(index);
            removable.extend(twins.iter().filter(|&index| index != kept && is_plain(*index)));
        }
    }
    removable.sort_unstable();
    let fix = if readers.passage.is_plain() {
        slots.remove(&removable).ok_or(obstacle)
    } else {
        Err(Obstacle::ChangesType)
    };
    let problem = format!("{} repeats `{}`", owner(list), sort_key(first));
    if is_in_sets {
        cx.rewrite(Rule::DuplicateItem, list.span(), &problem, &readers, fix);
    } else {
        cx.warn_or_fix(Rule::DuplicateItem, list.span(), &problem, &readers, fix);
    }
}

/// The indices of each value that stands more than once, by first appearance.
fn twins(list: Node<'_>) -> Vec<Vec<usize>> {
    // Nearly every list has none, and sorted hashes show that in a fraction of a table's memory.
    let hash = |identity| FixedState::default().hash_one(identity);
    let mut hashes: Vec<u64> = list.children().filter_map(identity).map(hash).collect();
    hashes.sort_unstable();
    if hashes.is_sorted_by(|a, b| a < b) {
        return Vec::new();
    }
    let mut first_of = HashMap::default();
    let mut twins = BTreeMap::new();
    for (index, item) in list.children().enumerate() {
        let Some(identity) = identity(item) else { continue };
        let first = *first_of.entry(identity).or_insert(index);
        if first != index {
            twins.entry(first).or_insert_with(|| vec![first]).push(index);
        }
    }
    twins.into_values().collect()
}

/// Equal for two items that are certainly the same value. The flag tells a string's value from source text.
fn identity(item: Node<'_>) -> Option<(bool, Cow<'_, str>)> {
    match item.kind() {
        Kind::String if item.is_constant_string() => Some((true, item.decoded())),
        // A call may give another result each time.
        Kind::String | Kind::Traversal | Kind::Number | Kind::Bool => {
            item.subtree().all(|node| node.kind() != Kind::Call).then(|| (false, item.lossy_source()))
        }
        _ => None,
    }
}
