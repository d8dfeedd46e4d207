//! Withholds the drifted strings that Terraform would not print.
//!
//! A pipeline may set a key under `ignore_changes`. Nothing marks it, and no plan for people ever shows it.

use foldhash::{HashMap, HashSet};

use crate::plan::report::{Attribute, EditKind, Entry, Hunk, Section, ValueEdit, WITHHELD};
use crate::tfjson::Action;
use crate::value::Value;

/// The strings that the planned change of one resource shows.
type Shown = HashSet<String>;

pub fn withhold_untouched(entries: &mut [Entry]) {
    let drifted = entries.iter().filter(|entry| entry.section == Section::Drift);
    let mut shown: HashMap<String, Shown> =
        drifted.map(|entry| (entry.address.clone(), Shown::default())).collect();
    for entry in entries.iter().filter(|entry| entry.section == Section::Change) {
        if let Some(shown) = shown.get_mut(&entry.address) {
            let edits = entry.attributes.iter().flat_map(|it| &it.hunks).flat_map(Hunk::all_edits);
            edits
                .flat_map(|edit| edit.before.iter().chain(&edit.after))
                .for_each(|value| add_strings(value, shown));
            entry.content.iter().for_each(|content| add_strings(&content.shown.value(), shown));
        }
    }
    for entry in entries.iter_mut().filter(|entry| entry.section == Section::Drift) {
        let shown = &shown[&entry.address];
        for attribute in entry.attributes.iter_mut().filter(|it| it.access.is_none() && !is_in_tags(&it.path))
        {
            withhold_in(attribute, shown);
        }
        // What is shown of a deleted resource is its name and its access.
        if let Some(content) = entry.content.as_mut().filter(|_| entry.action == Action::Delete) {
            content.folded.edit(|path, value| {
                if !is_in_tags(path) {
                    withhold(value, shown);
                }
            });
        }
    }
}

fn add_strings(value: &Value, shown: &mut Shown) {
    shown.extend(value.as_str().map(str::to_owned));
    value.children().for_each(|child| add_strings(child, shown));
}

fn is_in_tags(path: &str) -> bool {
    let is_tags =
        |name: &str| matches!(name.rsplit('_').next(), Some("tag" | "tags" | "labels")) || name == "tags_all";
    let mut names = path.split(['.', '[']);
    // A variable may well be called `build_tag`.
    names.next().is_some_and(is_tags) || names.any(|name| matches!(name, "tags" | "labels"))
}

fn withhold_in(attribute: &mut Attribute, shown: &Shown) {
    for hunk in &mut attribute.hunks {
        for edits in [&mut hunk.edits].into_iter().chain(&mut hunk.readable) {
            let groups = edits.chunk_by(|a, b| a.path == b.path);
            *edits = groups.flat_map(|group| withheld_edits(group, shown)).collect();
        }
    }
}

/// Takes the edits at one path.
fn withheld_edits(edits: &[ValueEdit], shown: &Shown) -> Vec<ValueEdit> {
    let is_shown =
        |side: &Option<Value>| side.as_ref().and_then(Value::as_str).is_some_and(|it| shown.contains(it));
    let is_line = |edit: &ValueEdit| matches!(edit.kind, EditKind::Line | EditKind::QuotedLine);
    let is_touched =
        |edit: &ValueEdit| edit.before != edit.after && (is_shown(&edit.before) || is_shown(&edit.after));
    if edits.iter().any(is_line) && !edits.iter().any(is_touched) {
        return vec![ValueEdit::new(&edits[0].path, Some(&WITHHELD.into()), Some(&WITHHELD.into()))];
    }
    let mut edits = edits.to_vec();
    // Where the plan changes the drifted value, what it was before the drift belongs to that story.
    for edit in
        edits.iter_mut().filter(|edit| !is_shown(&edit.after) && !is_in_tags(&format!(".{}", edit.path)))
    {
        edit.before.iter_mut().chain(&mut edit.after).for_each(|value| withhold(value, shown));
    }
    edits.dedup();
    edits
}

fn withhold(value: &mut Value, shown: &Shown) {
    let is_harmless = |text: &str| matches!(text, "" | "true" | "false" | Value::SECRET_TEXT);
    if value.as_str().is_some_and(|text| !is_harmless(text) && !shown.contains(text)) {
        *value = WITHHELD.into();
    }
    value.children_mut().for_each(|child| withhold(child, shown));
}
