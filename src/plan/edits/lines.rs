//! The lines that differ between two texts.

use foldhash::HashSet;
use similar::{Change, ChangeTag};

use crate::compare::unmatched;
use crate::plan::report::{EditKind, ValueEdit};
use crate::text::diff_lines;
use crate::value::Value;

const CONTEXT_LINES: usize = 2;

/// The changed lines with their line breaks and `context` unchanged lines, in groups by their first line's number.
pub fn changed_lines<'t>(old: &'t str, new: &'t str, context: usize) -> Vec<(usize, Vec<Change<&'t str>>)> {
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let [old_bytes, new_bytes] =
        [&old, &new].map(|lines| Vec::from_iter(lines.iter().map(|it| it.as_bytes())));
    let groups =
        similar::group_diff_ops(diff_lines(&old_bytes, &new_bytes), context).into_iter().map(|group| {
            let number = group.first().map_or(0, |first| first.new_range().start) + 1;
            (number, group.iter().flat_map(|step| step.iter_changes(&old, &new)).collect())
        });
    groups.collect()
}

/// Adds the changed lines, with the lines around them.
pub fn add_lines(path: &str, old: &str, new: &str, edits: &mut Vec<ValueEdit>) {
    for (number, lines) in changed_lines(old, new, CONTEXT_LINES) {
        edits.push(ValueEdit::of_kind(EditKind::LineNumber, path, None, Some(&number.into())));
        let [gone, come] = [ChangeTag::Delete, ChangeTag::Insert].map(|tag| {
            lines
                .iter()
                .filter(|line| line.tag() == tag)
                .map(|line| visible(line.value()))
                .collect::<HashSet<_>>()
        });
        for line in &lines {
            let (text, seen) = (Value::from(line.value()), visible(line.value()));
            let differs_unseen = seen.is_empty() || (gone.contains(&seen) && come.contains(&seen));
            let kind = if differs_unseen { EditKind::QuotedLine } else { EditKind::Line };
            edits.push(match line.tag() {
                ChangeTag::Equal => ValueEdit::of_kind(EditKind::Line, path, Some(&text), Some(&text)),
                ChangeTag::Delete => ValueEdit::of_kind(kind, path, Some(&text), None),
                ChangeTag::Insert => ValueEdit::of_kind(kind, path, None, Some(&text)),
            });
        }
    }
}

fn visible(line: &str) -> String {
    line.split_whitespace().collect()
}

/// Whether a line of `old` is in `new` only with other white space.
pub fn respaces_line(old: &str, new: &str) -> bool {
    let [old, new] = [old, new].map(|text| text.lines().collect::<HashSet<_>>());
    let gone: HashSet<_> = old.difference(&new).map(|line| visible(line)).collect();
    new.difference(&old).any(|line| gone.contains(&visible(line)))
}

/// Adds the comments that differ between two YAML texts, given what they parse to. `#cloud-config` is one.
pub fn add_comments(path: &str, texts: [&str; 2], documents: [&Value; 2], edits: &mut Vec<ValueEdit>) {
    let [old, new] = [0, 1].map(|side| {
        // A `#` in a quoted string or in a block of text starts no comment.
        let (mut in_strings, mut pending) = (HashSet::default(), vec![documents[side]]);
        while let Some(value) = pending.pop() {
            in_strings.extend(comments(value.as_str().unwrap_or_default()));
            pending.extend(value.children());
        }
        let is_comment = |text: &&str| {
            !in_strings.contains(text) && !in_strings.contains(text.trim_end_matches(['"', '\'']))
        };
        comments(texts[side]).filter(is_comment).map(Value::from).collect::<Vec<_>>()
    });
    let (removed, added) = unmatched(&old, &new);
    edits.extend(removed.iter().map(|&at| ValueEdit::of_kind(EditKind::Line, path, Some(&old[at]), None)));
    edits.extend(added.iter().map(|&at| ValueEdit::of_kind(EditKind::Line, path, None, Some(&new[at]))));
}

fn comments(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| {
        let start = if line.starts_with('#') { 0 } else { line.find(" #")? + 1 };
        Some(line[start..].trim_end())
    })
}
