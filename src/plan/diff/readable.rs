//! The edits between two values as a reviewer wants them: by path inside JSON and YAML, by line inside scripts.

use std::borrow::Cow;

use super::decode::{DECODED, MAX_LEVELS, decoded, opened};
use super::lines::{add_comments, add_lines, respaces_line};
use super::values::{edits, has_move, new_order};
use crate::compare::{BlockNames, Pairing, unmatched};
use crate::lang::child_path;
use crate::plan::report::{EditKind, Hunk, ValueEdit};
use crate::tfjson::Redactor;
use crate::value::Value;

/// The hunk for two values, if they differ. Without a `redactor` no string is opened for reading.
pub fn hunks(before: &Value, after: &Value, redactor: Option<&Redactor>) -> Vec<Hunk> {
    let mut hunks = Hunk::plain(edits(before, after));
    if let (Some(hunk), Some(redactor)) = (hunks.first_mut(), redactor) {
        let mut reader = Reader { edits: Vec::new(), redactor, levels: MAX_LEVELS };
        let [before, after] = [before, after].map(|side| Some(side).filter(|side| **side != Value::Null));
        // `tags` that appear or go read as changed ones do, key by key.
        let is_tags = |map: &Value| map.is_map() && map.children().all(|member| member.as_str().is_some());
        let nothing = Value::Map(Vec::new());
        match before.xor(after) {
            Some(only) if is_tags(only) && *only != nothing => {
                reader.member("", before.or(Some(&nothing)), after.or(Some(&nothing)));
            }
            _ => reader.member("", before, after),
        }
        if reader.edits != hunk.edits {
            hunk.readable = Some(reader.edits);
        }
    }
    hunks
}

/// Shows the new order of paired blocks by their names, or else by their old positions.
pub fn order_by_name(path: &str, pairing: &Pairing, old: &[Value], new: &[Value]) -> ValueEdit {
    let names = BlockNames::of(new);
    let name = |(to, from): (usize, &Option<usize>)| {
        from.map(|from| (from, names.short_name(to, &old[from]).unwrap_or(from.into())))
    };
    let mut named: Vec<_> = pairing.old_of_new.iter().enumerate().filter_map(name).collect();
    let after: Value = named.iter().map(|(_, name)| name.clone()).collect();
    named.sort_unstable();
    let before: Value = named.into_iter().map(|(_, name)| name).collect();
    if before == after {
        return new_order(path, old, new);
    }
    ValueEdit::of_kind(EditKind::Order, path, Some(&before), Some(&after))
}

fn sorted_yaml(text: &Value) -> Option<Value> {
    let mut document = text.yaml_as_written()?;
    document.sort_keys();
    Some(document)
}

struct Reader<'a> {
    edits: Vec<ValueEdit>,
    redactor: &'a Redactor,
    /// How many more levels of strings may be opened.
    levels: usize,
}

impl Reader<'_> {
    fn member(&mut self, path: &str, before: Option<&Value>, after: Option<&Value>) {
        if before == after {
            return;
        }
        let count = self.edits.len();
        match before.zip(after) {
            Some((old, new)) if old.is_secret() || new.is_secret() => {
                let hidden = edits(old, new).into_iter();
                return self.edits.extend(hidden.map(|edit| ValueEdit { path: path.to_owned(), ..edit }));
            }
            Some((old @ Value::Map(_), new @ Value::Map(_))) => {
                for (key, old, new) in old.zip_members(new).into_iter().filter(|(_, old, new)| old != new) {
                    self.member(&child_path(path, key), old, new);
                }
            }
            Some((Value::List(old), Value::List(new))) => self.list(path, old, new),
            Some((old @ Value::String(_), new @ Value::String(_))) if !old.is_blank() && !new.is_blank() => {
                return self.text(path, old, new);
            }
            _ => {}
        }
        if self.edits.len() == count {
            self.whole(EditKind::Value, path, before, after);
        }
    }

    fn whole(&mut self, kind: EditKind, path: &str, before: Option<&Value>, after: Option<&Value>) {
        let [before, after] = [before, after].map(|side| side.map(|side| opened(side, self.redactor)));
        self.edits.push(ValueEdit { path: path.to_owned(), kind, before, after });
    }

    /// Two strings that differ.
    fn text(&mut self, path: &str, before: &Value, after: &Value) {
        let [old, new] = [before, after].map(|side| side.as_str().unwrap_or_default());
        let count = self.edits.len();
        let may_split = [old, new].iter().all(|text| self.redactor.allows_splitting(text));
        if may_split && self.levels > 0 {
            self.levels -= 1;
            if let Some((old, new)) = before.document().zip(after.document()) {
                self.member(path, Some(&old), Some(&new));
            } else if let Some((old, new)) = decoded(before).zip(decoded(after)) {
                self.member(&child_path(path, DECODED), Some(&old), Some(&new));
            } else if let Some((from, to)) = sorted_yaml(before).zip(sorted_yaml(after))
                && from != to
                && from.is_map() == to.is_map()
            {
                self.member(path, Some(&from), Some(&to));
                if before.reorders_yaml(after) || respaces_line(old, new) {
                    self.edits.push(ValueEdit::of_kind(EditKind::Layout, path, None, None));
                }
                add_comments(path, [old, new], [&from, &to], &mut self.edits);
            }
            self.levels += 1;
        }
        if self.edits.len() > count {
            return;
        }
        if may_split && (old.trim_end().contains('\n') || new.trim_end().contains('\n')) {
            add_lines(path, old, new, &mut self.edits);
        } else if decoded(before).is_some() != decoded(after).is_some() {
            self.whole(EditKind::Value, path, Some(before), Some(after));
        } else {
            self.edits.push(ValueEdit::new(path, Some(before), Some(after)));
        }
    }

    fn list(&mut self, path: &str, old: &[Value], new: &[Value]) {
        if old.iter().chain(new).all(Value::is_map) {
            return self.objects(path, old, new);
        }
        let (removed, added) = unmatched(old, new);
        // A text that goes and one that comes may be one edited text, as in Helm's `values`.
        let is_text = |item: &Value| {
            item.as_str().is_some_and(|text| text.contains('\n') || text.starts_with('{'))
                || decoded(item).is_some()
        };
        let [(gone, old_texts), (come, new_texts)] =
            [(old, removed), (new, added)].map(|(items, indices)| {
                let texts = indices.into_iter().filter(|&at| is_text(&items[at]));
                texts
                    .map(|at| (at, decoded(&items[at]).unwrap_or_else(|| items[at].clone())))
                    .unzip::<_, _, Vec<_>, Vec<_>>()
            });
        let mut edited = Cow::from(old);
        for (to, partner) in come.into_iter().zip(Pairing::of_texts(&old_texts, &new_texts).old_of_new) {
            if let Some(from) = partner.map(|partner| gone[partner]) {
                self.member(&format!("{path}[{to}]"), Some(&old[from]), Some(&new[to]));
                edited.to_mut()[from] = new[to].clone();
            }
        }
        let (removed, added) = unmatched(&edited, new);
        removed.iter().for_each(|&at| self.whole(EditKind::Item, path, Some(&edited[at]), None));
        added.iter().for_each(|&at| self.whole(EditKind::Item, path, None, Some(&new[at])));
        if has_move(&edited, new, &removed, &added) {
            self.edits.push(new_order(path, old, new));
        }
    }

    fn objects(&mut self, path: &str, old: &[Value], new: &[Value]) {
        let (pairing, names) = (Pairing::of_blocks(old, new), BlockNames::of(new));
        pairing.removed().for_each(|at| self.whole(EditKind::Item, path, Some(&old[at]), None));
        for (at, (item, partner)) in new.iter().zip(&pairing.old_of_new).enumerate() {
            match partner.map(|from| &old[from]) {
                Some(partner) if partner == item => {}
                Some(partner) => {
                    self.member(&format!("{path}[{}]", names.name(at, partner)), Some(partner), Some(item))
                }
                None => self.whole(EditKind::Item, path, None, Some(item)),
            }
        }
        if !pairing.keeps_order() {
            self.edits.push(order_by_name(path, &pairing, old, new));
        }
    }
}
