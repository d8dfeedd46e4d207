//! Masks the old values that secrets replace.
//!
//! When a secret is rotated, the plan often marks only the new one: a data source has no earlier value. The old
//! one is known by its place, which shows only once the two sides are compared.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use crate::lang::child_path;
use crate::plan::report::{Attribute, Entry, Hunk};
use crate::tfjson::{Redactor, Secrets};
use crate::value::Value;

/// Masks those values where they are replaced, and returns a redactor for their copies elsewhere.
pub fn mask_replaced_values(entries: &mut [Entry]) -> Redactor {
    let mut elsewhere = Redactor::default();
    for attribute in entries.iter_mut().flat_map(|entry| &mut entry.attributes) {
        let replaced = replaced_values(attribute);
        if replaced.is_empty() {
            continue;
        }
        let mut here = Secrets::default();
        for value in &replaced {
            elsewhere.remember(value, &true.into());
            here.add_copy(value);
        }
        for value in attribute.hunks.iter_mut().flat_map(Hunk::values_mut) {
            hide(value, &replaced);
            elsewhere.blank(value, &[&here]);
        }
    }
    elsewhere
}

fn hide(value: &mut Value, replaced: &HashSet<Value>) {
    if replaced.contains(value) {
        *value = Value::Secret(Box::default());
    }
    value.children_mut().for_each(|child| hide(child, replaced));
}

/// The values, and the parts of texts, that leave a place at which a secret arrives.
fn replaced_values(attribute: &Attribute) -> HashSet<Value> {
    let mut replaced = HashSet::default();
    let mut added = attribute.hunks.iter().flat_map(Hunk::all_edits).flat_map(|edit| &edit.after);
    if !added.any(|value| value.any(&is_masked)) {
        return replaced;
    }
    let sides: Vec<_> = attribute.hunks.iter().map(leaves_of).collect();
    let in_any_hunk = arrivals(&sides);
    for (hunk, sides @ [old, new]) in attribute.hunks.iter().zip(&sides) {
        // A statement that is gone may live on as any other.
        let arrivals = if hunk.is_removal() { &in_any_hunk } else { &arrivals(std::slice::from_ref(sides)) };
        for (place, leaf) in old.difference(new) {
            let frames = arrivals.get(place.as_str()).into_iter().flatten();
            replaced.extend(frames.filter_map(|frame| frame.filling(leaf)).filter(|part| !is_masked(part)));
        }
    }
    replaced
}

/// How each secret that arrives stands in its text, by place.
fn arrivals<'v>(sides: &'v [[Leaves<'v>; 2]]) -> HashMap<&'v str, HashSet<Frame<'v>>> {
    let mut arrivals = HashMap::<_, HashSet<_>>::default();
    for (place, leaf) in sides.iter().flat_map(|[old, new]| new.difference(old)) {
        let text = if leaf.is_secret() { Value::SECRET_TEXT } else { leaf.as_str().unwrap_or_default() };
        let frames =
            text.match_indices(Value::SECRET_TEXT).map(|(at, mask)| Frame::around(text, at..at + mask.len()));
        arrivals.entry(place.as_str()).or_default().extend(frames);
    }
    arrivals
}

/// What stands around a secret: `token=` and `&` in `https://hooks.example/?token=…&v=2`.
#[derive(PartialEq, Eq, Hash)]
struct Frame<'t> {
    /// The last word before it, with what follows that word. Empty at the start of a text.
    opener: &'t str,
    /// The character after it. `None` at the end of a text.
    closer: Option<char>,
}

impl<'t> Frame<'t> {
    fn around(text: &'t str, secret: Range<usize>) -> Self {
        let before = &text[..secret.start];
        let word = before.trim_end_matches(|c: char| !c.is_alphanumeric());
        let start = word.trim_end_matches(char::is_alphanumeric).len();
        Self { opener: &before[start..], closer: text[secret.end..].chars().next() }
    }

    /// What an old value has in the place of the secret.
    fn filling(&self, old: &Value) -> Option<Value> {
        if self.opener.is_empty() && self.closer.is_none() {
            return Some(old.clone());
        }
        let (_, rest) = old.as_str()?.split_once(self.opener)?;
        let end = self.closer.and_then(|closer| rest.find(closer)).unwrap_or(rest.len());
        Some(rest[..end].into()).filter(|_| end > 0)
    }
}

fn is_masked(leaf: &Value) -> bool {
    leaf.is_secret() || leaf.as_str().is_some_and(|text| text.contains(Value::SECRET_TEXT))
}

/// Strings, numbers and secrets, each with its place.
type Leaves<'v> = HashSet<(String, &'v Value)>;

fn leaves_of(hunk: &Hunk) -> [Leaves<'_>; 2] {
    let mut sides = [Leaves::default(), Leaves::default()];
    for edit in hunk.all_edits() {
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
