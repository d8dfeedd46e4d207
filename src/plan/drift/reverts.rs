//! Whether a planned difference undoes what was edited outside Terraform.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use foldhash::HashSet;

use crate::compare::canonical;
use crate::iam::Spellings;
use crate::lang::child_path;
use crate::plan::classify::{Classifier, Difference};
use crate::plan::report::{EditKind, Hunk, Revert, ValueEdit, Verdict};
use crate::value::Value;

/// For each scalar under its path without indices, how many more of it there are after a change than before.
type Balance = BTreeMap<(String, Value), isize>;

/// Edits, each with the path of its attribute without indices.
type Edits<'d> = HashSet<(&'d str, &'d ValueEdit)>;

/// `drift` is the resource before and after the manual edits.
pub fn mark(drift: [&Value; 2], planned: &Classifier<'_>, differences: &mut [Difference<'_>]) {
    let edits = balance(planned, "", drift);
    let after = planned.resource.sides[1].revealed();
    let remaining = planned.of_sides([drift[0], &after]).differences();
    // Only an argument that was edited both by hand and in the source needs these.
    let undoing = LazyCell::new(|| planned.of_sides([drift[1], drift[0]]).differences());
    let (authored, undone) =
        (LazyCell::new(|| shown_edits(&remaining)), LazyCell::new(|| shown_edits(&undoing)));
    let edited: HashSet<_> = remaining
        .iter()
        .filter(|it| it.attribute.verdict != Verdict::Noise)
        .map(|it| it.node.path.argument())
        .collect();
    for difference in differences {
        if difference.attribute.verdict == Verdict::Noise || *difference.node.after() == Value::Unknown {
            continue;
        }
        let changes =
            balance(planned, difference.node.pattern(), [difference.node.before(), difference.node.after()]);
        if changes.iter().any(|(scalar, count)| edits.get(scalar).is_some_and(|edit| edit * count < 0)) {
            let revert = if edited.contains(difference.node.path.argument()) {
                Revert::AmongOtherChanges
            } else {
                Revert::Only
            };
            difference.attribute.reverts_drift = Some(revert);
            if revert == Revert::AmongOtherChanges {
                difference.attribute.reverts_by_edit = by_edit(difference, &authored, &undone);
            }
        }
    }
}

fn shown_edits<'d>(differences: &'d [Difference<'_>]) -> Edits<'d> {
    let edits_of = |it: &'d Difference<'_>| {
        it.attribute.hunks.iter().flat_map(Hunk::shown).map(|edit| (it.node.pattern(), edit))
    };
    differences.iter().flat_map(edits_of).collect()
}

/// How each edit that a difference shows undoes a manual edit. `authored` is what the plan would hold without those,
/// and `undone` what it would hold with nothing else.
fn by_edit(difference: &Difference<'_>, authored: &Edits<'_>, undone: &Edits<'_>) -> Box<[Option<Revert>]> {
    let [hunk] = &difference.attribute.hunks[..] else { return Box::default() };
    let pattern = difference.node.pattern();
    let revert_of = |edits: &[ValueEdit]| {
        if edits.iter().all(|edit| undone.contains(&(pattern, edit))) {
            Some(Revert::Only)
        } else if edits.iter().all(|edit| authored.contains(&(pattern, edit))) {
            None
        } else {
            Some(Revert::AmongOtherChanges)
        }
    };
    // The lines of a text stand under one heading.
    let belong_together = |a: &ValueEdit, b: &ValueEdit| {
        a.path == b.path && [a, b].iter().all(|it| !matches!(it.kind, EditKind::Item | EditKind::Order))
    };
    let groups = hunk.shown().chunk_by(belong_together);
    groups.flat_map(|edits| std::iter::repeat_n(revert_of(edits), edits.len())).collect()
}

fn balance(classifier: &Classifier<'_>, pattern: &str, [before, after]: [&Value; 2]) -> Balance {
    let mut balance = Balance::new();
    add(classifier, pattern, &before.revealed(), -1, &mut balance);
    add(classifier, pattern, &after.revealed(), 1, &mut balance);
    balance
}

fn add(classifier: &Classifier<'_>, pattern: &str, value: &Value, sign: isize, balance: &mut Balance) {
    let canonical = classifier.resource.rows.at(pattern).and_then(|row| {
        canonical::form(
            classifier.resource.holds(row),
            value,
            classifier.resource.sides[0],
            &Spellings::default(),
        )
    });
    let mut pending = vec![canonical.as_ref().unwrap_or(value)];
    while let Some(value) = pending.pop() {
        pending.extend(value.items());
        for (key, member) in value.members() {
            add(classifier, &child_path(pattern, key), member, sign, balance);
        }
        if value.scalar_text().is_some() && !value.is_blank() {
            *balance.entry((pattern.to_owned(), value.clone())).or_default() += sign;
        }
    }
}
