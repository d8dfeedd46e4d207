//! What the author is told about a value that is taken, or that is left to take by hand.

use super::edits::block_text;
use crate::align::editor::Editor;
use crate::align::edits::{Operation, SourceEdit};
use crate::align::outcome::{HandChange, HandEdit};
use crate::align::propose::Note;
use crate::diagnostic::Level;
use crate::diff::{Adoption, Mismatch, MismatchKind, Prohibition, mask_secret_like};
use crate::edit::{Addition, Notation};
use crate::eval::Spot;
use crate::lang::keys_of;
use crate::syntax::{Kind, Node};
use crate::text::printable;
use crate::value::Value;

/// A longer value is cut where it is listed. The diff has all of it.
const LONGEST_LISTED: usize = 200;

pub fn notes(mismatch: &Mismatch, at: &Spot, name: String) -> Vec<Note> {
    let note = |level, predicate| Note { at: at.clone(), level, name: name.clone(), predicate };
    let mut notes = vec![note(Level::Change, what_happens(mismatch))];
    if gains_wildcard(mismatch) {
        notes.push(note(Level::Warning, "gains a wildcard; check that it lets no one in".into()));
    }
    notes
}

fn gains_wildcard(mismatch: &Mismatch) -> bool {
    // The stars of a schedule, `0 * * * *`, are no wildcards.
    let is_wildcard = |text: &str| text.contains('*') && !text.contains(char::is_whitespace);
    let is_planned = |part: &Value| mismatch.planned.as_ref().is_some_and(|it| it.any(&|old| old == part));
    let is_new_wildcard = |part: &Value| part.as_str().is_some_and(is_wildcard) && !is_planned(part);
    mismatch.adoption == Adoption::IfLasting
        && mismatch.stored.as_ref().is_some_and(|it| it.any(&is_new_wildcard))
}

fn what_happens(mismatch: &Mismatch) -> String {
    let listed = |value: &Value| {
        let text = printable(&value.to_string()).into_owned();
        let cut = text.char_indices().nth(LONGEST_LISTED);
        cut.map_or_else(|| text.clone(), |(end, _)| format!("{}...", &text[..end]))
    };
    match (masked(mismatch), &mismatch.planned) {
        _ if mismatch.kind == Some(MismatchKind::Layout) => "takes the API's layout".into(),
        (Some(item), None) if mismatch.is_lone_item() => format!("gains the API's item {}", listed(&item)),
        (Some(stored), _) if !mismatch.is_dropped() => format!("takes the API's value {}", listed(&stored)),
        _ => "is dropped, as the API does not return it".into(),
    }
}

/// The API's value, without what looks like a secret.
fn masked(mismatch: &Mismatch) -> Option<Value> {
    let stored = mismatch.stored.as_ref()?;
    let masked = mask_secret_like(key_of(mismatch), stored);
    // Then it is the place that tells, as `name = "TOKEN"` does for the `value` beside it.
    let is_told_by_place =
        mismatch.adoption == Adoption::Never(Prohibition::LooksSecret) && masked == *stored;
    Some(if is_told_by_place { Value::SECRET_TEXT.into() } else { masked })
}

fn key_of(mismatch: &Mismatch) -> &str {
    keys_of(&mismatch.steps).next_back().unwrap_or_default()
}

pub fn by_hand(editor: &Editor<'_>, mismatch: &Mismatch, edit: &SourceEdit) -> Option<HandEdit> {
    let shown = masked(mismatch);
    let is_plain = shown == mismatch.stored;
    let describe = |node: Node<'_>, notation: Notation| {
        let value = || Some(notation.value(shown.as_ref()?));
        Some(match &edit.operation {
            Operation::Remove(index) => (node.child(*index)?.span().start(), HandChange::Remove),
            Operation::Add(addition) => {
                let text = added_text(node, notation, addition, mismatch, shown.as_ref()?)?;
                let previous = addition.after.and_then(|index| node.child(index));
                (previous.map_or(node.span().start(), |it| it.span().end() - 1), HandChange::AddAfter(text))
            }
            Operation::Replace(text) if is_plain => (node.span().start(), HandChange::Replace(text.clone())),
            _ => (node.span().start(), HandChange::Replace(value()?)),
        })
    };
    let (offset, change) = editor.with_node(&edit.spot, describe)?;
    Some(HandEdit {
        file: editor.shown(&edit.spot.path),
        line: editor.line_at(&edit.spot.path, offset)?,
        change,
    })
}

/// The part of an addition that one mismatch asks for. The addition may hold those of others, which may be secrets.
fn added_text(
    container: Node<'_>,
    notation: Notation,
    addition: &Addition,
    mismatch: &Mismatch,
    value: &Value,
) -> Option<String> {
    let key = key_of(mismatch);
    if addition.is_block {
        return block_text(key, value);
    }
    let entry = |key: &str, value: &Value| match container.kind() {
        Kind::Body => format!("{key} = {}", notation.value(value)),
        _ => notation.entry(container, key, value),
    };
    Some(match container.kind() {
        Kind::List => notation.value(value),
        _ if mismatch.is_lone_item() => entry(key, &Value::List(vec![value.clone()])),
        // The first key of `tags` brings the whole argument with it.
        _ if !addition.text.trim_start_matches('"').starts_with(key) && container.kind() == Kind::Body => {
            entry(keys_of(&mismatch.steps).nth_back(1)?, &Value::Map(vec![(key.into(), value.clone())]))
        }
        _ => entry(key, value),
    })
}
