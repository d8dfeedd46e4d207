//! `[[accept]]`: differences that a user knows and has no cure for.

use foldhash::HashSet;

use super::{Changed, Hinter, own_mismatches};
use crate::catalog::type_matches;
use crate::compare::merged_from;
use crate::diff::Comparer;
use crate::lang::{covers_address, keys_of, path_of};
use crate::plan::classify::Difference;
use crate::plan::report::{Fold, HintKind, Verdict};
use crate::tfjson::ResourceChange;
use crate::value::Value;

pub struct AcceptRow {
    pub scope: AcceptScope,
    pub accepts: Accepts,
    pub reason: String,
}

pub enum Accepts {
    Difference {
        /// Keys joined by dots, without indices. It covers all below it.
        attribute: String,
        /// `None` for any difference.
        when: Option<HintKind>,
    },
    /// That the resource is replaced, but none of its differences.
    Replacement,
}

pub enum AcceptScope {
    /// With at most one `*`.
    Type(String),
    /// Of an instance, a resource or a module.
    Address(String),
}

impl AcceptRow {
    fn applies_to(&self, resource: &ResourceChange<'_>) -> bool {
        match &self.scope {
            AcceptScope::Type(pattern) => type_matches(pattern, &resource.resource_type),
            AcceptScope::Address(address) => covers_address(address, &resource.address),
        }
    }

    /// Whether the row names the first of `keys`, which may hold dots. One for `tags` also covers `tags_all`, which
    /// repeats them.
    fn covers(&self, keys: &[&str], is_met: impl Fn(HintKind) -> bool) -> bool {
        let Accepts::Difference { attribute, when } = &self.accepts else { return false };
        let Some((first, rest)) = keys.split_first() else { return false };
        let names = |first: &str| {
            (0..=rest.len()).any(|end| [&[first], &rest[..end]].concat().join(".") == *attribute)
        };
        (names(first) || merged_from(first).is_some_and(names)) && when.is_none_or(is_met)
    }
}

impl Hinter<'_> {
    /// The reason that a row gives for replacing this resource.
    pub fn accept_replacement(&mut self, resource: &ResourceChange<'_>) -> Option<Box<str>> {
        let accepts =
            |row: &AcceptRow| matches!(row.accepts, Accepts::Replacement) && row.applies_to(resource);
        let index = self.accept_rows.iter().position(accepts)?;
        self.used_rows.insert(index);
        Some(self.accept_rows[index].reason.as_str().into())
    }

    pub(super) fn accept(&mut self, changed: &Changed<'_>, differences: &mut [Difference<'_>]) {
        let rows = self.accept_rows.iter().enumerate().filter(|(_, row)| row.applies_to(changed.resource));
        let rows: Vec<_> = rows.collect();
        if rows.is_empty() {
            return;
        }
        for index in 0..differences.len() {
            let matching = matching_rows(&rows, differences, index).unwrap_or_default();
            let mut reasons: Vec<_> =
                matching.iter().map(|row| self.accept_rows[*row].reason.as_str()).collect();
            reasons.dedup();
            self.used_rows.extend(matching);
            if !reasons.is_empty() {
                differences[index].attribute.accepted = Some(reasons.join("; "));
            }
        }
        // In a block that changes, the old SDK turns its zero values back into null. The reverse is an edit.
        let accepted = differences.iter().filter(|it| it.attribute.accepted.is_some());
        let blocks: HashSet<_> = accepted.map(|it| it.node.path.argument().to_owned()).collect();
        let is_side_effect = |it: &Difference<'_>| {
            it.attribute.fold == Some(Fold::SdkDifference)
                && *it.node.before() != Value::Null
                && blocks.contains(it.node.path.argument())
        };
        // An update makes a provider recompute its own attributes. If all else is accepted, so is that.
        let follows = |it: &Difference<'_>| is_side_effect(it) || self.is_computed(changed, it);
        let is_settled =
            |it: &Difference<'_>| it.attribute.accepted.is_some() || it.attribute.verdict == Verdict::Noise;
        let Some(reason) = differences.iter().find_map(|it| it.attribute.accepted.clone()) else { return };
        if differences.iter().all(|it| is_settled(it) || follows(it)) {
            for difference in differences.iter_mut().filter(|it| !is_settled(it)) {
                difference.attribute.accepted = Some(reason.clone());
            }
        }
    }
}

/// The indices of the rows that between them cover all of one difference.
fn matching_rows(rows: &[(usize, &AcceptRow)], all: &[Difference<'_>], index: usize) -> Option<Vec<usize>> {
    let Difference { attribute, node, .. } = &all[index];
    // Equal sides stand for another kind of change, such as a value that ceases to be sensitive.
    if node.before() == node.after() {
        return None;
    }
    let outer: Vec<_> = node.path.keys().collect();
    let find = |keys: &[&str], kind: Option<HintKind>| {
        let is_of_whole = |when| matches!(when, HintKind::ComputedOnly | HintKind::SurvivedApply);
        let is_met = |when| {
            Some(when) == kind || (is_of_whole(when) && attribute.hints.iter().any(|it| it.kind == when))
        };
        rows.iter().find(|(_, row)| row.covers(keys, is_met)).map(|(index, _)| *index)
    };
    if let Some(row) = find(&outer, None) {
        return Some(vec![row]);
    }
    let comparer = Comparer::key_by_key();
    let revealed = [node.before(), node.after()].map(Value::revealed);
    let mismatches = own_mismatches(&comparer, &node.with(revealed.each_ref()), all);
    if node.after().has_unknown() || comparer.saw_another_order() {
        return None;
    }
    let mut matching = Vec::new();
    for mismatch in mismatches {
        let keys: Vec<_> = keys_of(&mismatch.steps).collect();
        let path = path_of("", &mismatch.steps);
        let hinted = attribute.hints.iter().filter(|hint| hint.path == path).map(|hint| Some(hint.kind));
        let mut kinds = [mismatch.kind.map(HintKind::Mismatch)].into_iter().chain(hinted);
        matching.push(kinds.find_map(|kind| find(&keys, kind))?);
    }
    matching.sort_unstable();
    Some(matching)
}
