//! Masks the old values that secrets replace.
//!
//! When a secret is rotated, the plan often marks only the new one: a data source has no earlier value. The old
//! one is known by its place, which shows only once the two sides are compared.

use foldhash::HashSet;

use crate::lang::child_path;
use crate::plan::report::{Attribute, EditKind, Entry, Hunk, ValueEdit};
use crate::tfjson::Redactor;
use crate::value::Value;

pub fn mask_replaced_values(entries: &mut [Entry]) {
    let (mut redactor, mut has_any) = (Redactor::default(), false);
    for attribute in entries.iter_mut().flat_map(|entry| &mut entry.attributes) {
        let replaced = replaced_values(attribute);
        if !replaced.is_empty() {
            has_any = true;
            replaced.iter().for_each(|value| redactor.remember(value, &true.into()));
            attribute.hunks.iter_mut().flat_map(Hunk::values_mut).for_each(|value| hide(value, &replaced));
        }
    }
    if has_any {
        for content in
            entries.iter_mut().flat_map(|entry| entry.content.iter_mut().chain(&mut entry.replaced))
        {
            content.mask(|value| redactor.blank_out(value));
        }
        let attributes = entries.iter_mut().flat_map(|entry| &mut entry.attributes);
        let values = attributes.flat_map(|attribute| &mut attribute.hunks).flat_map(Hunk::values_mut);
        values.for_each(|value| redactor.blank_out(value));
    }
}

fn hide(value: &mut Value, replaced: &HashSet<Value>) {
    if replaced.contains(value) {
        *value = Value::Secret(Box::default());
    }
    value.children_mut().for_each(|child| hide(child, replaced));
}

/// The values that leave a place at which a secret arrives.
fn replaced_values(attribute: &Attribute) -> HashSet<Value> {
    let mut replaced = HashSet::default();
    let mut arrivals = attribute.hunks.iter().flat_map(all_edits).flat_map(|edit| &edit.after);
    if !arrivals.any(|value| value.any(&is_masked)) {
        return replaced;
    }
    let sides: Vec<_> = attribute.hunks.iter().map(leaves_of).collect();
    let secret_places = |[old, new]: &[Leaves<'_>; 2]| -> HashSet<String> {
        let arrived = new.difference(old).filter(|(_, leaf)| is_masked(leaf));
        arrived.map(|(place, _)| place.clone()).collect()
    };
    let in_any_hunk: HashSet<String> = sides.iter().flat_map(secret_places).collect();
    for (hunk, sides) in attribute.hunks.iter().zip(&sides) {
        // A statement that is gone may live on as any other.
        let places = if hunk.is_removal() { &in_any_hunk } else { &secret_places(sides) };
        for (place, leaf) in sides[0].difference(&sides[1]) {
            if places.contains(place) && !is_masked(leaf) {
                replaced.insert((*leaf).clone());
            }
        }
    }
    replaced
}

fn all_edits(hunk: &Hunk) -> impl Iterator<Item = &ValueEdit> {
    hunk.edits.iter().chain(hunk.readable.iter().flatten()).filter(|edit| edit.kind != EditKind::LineNumber)
}

fn is_masked(leaf: &Value) -> bool {
    leaf.is_secret() || leaf.as_str().is_some_and(|text| text.contains(Value::SECRET_TEXT))
}

/// Strings, numbers and secrets, each with its place.
type Leaves<'v> = HashSet<(String, &'v Value)>;

fn leaves_of(hunk: &Hunk) -> [Leaves<'_>; 2] {
    let mut sides = [Leaves::default(), Leaves::default()];
    for edit in all_edits(hunk) {
        // A condition key is the same place under another operator.
        let key = edit.path.strip_prefix("Condition.").and_then(|path| path.split_once('.'));
        let place = key.map_or(edit.path.as_str(), |(_operator, key)| key);
        for (side, leaves) in [&edit.before, &edit.after].into_iter().zip(&mut sides) {
            side.iter().for_each(|value| add_leaves(place, value, leaves));
        }
    }
    sides
}

fn add_leaves<'v>(place: &str, value: &'v Value, leaves: &mut Leaves<'v>) {
    match value {
        Value::List(items) => items.iter().for_each(|item| add_leaves(place, item, leaves)),
        Value::Map(members) => {
            members.iter().for_each(|(key, member)| add_leaves(&child_path(place, key), member, leaves));
        }
        Value::Null | Value::Bool(_) | Value::Unknown => {}
        _ => _ = leaves.insert((place.to_owned(), value)),
    }
}
