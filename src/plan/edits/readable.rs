//! The edits between two values as a reviewer wants them: by path inside JSON and YAML, by line inside scripts.

use std::borrow::Cow;

use super::decode::{DECODED, MAX_LEVELS, MaySplit, opened_new, opened_old};
use super::lines::{add_comments, add_lines, respaces_line};
use super::values::{edits, has_move, new_order};
use super::walk::Walk;
use crate::compare::{BlockNames, unmatched};
use crate::diff::{Items, Language, Node};
use crate::lang::child_path;
use crate::plan::report::{EditKind, Hunk, ValueEdit};
use crate::value::Value;

/// The hunk for a node, if its sides differ.
pub fn hunks(node: &Node<'_>, may_split: MaySplit<'_>) -> Vec<Hunk> {
    let mut hunks = Hunk::plain(edits(node, may_split));
    if let Some(hunk) = hunks.first_mut() {
        let mut reader = Reader { edits: Vec::new(), may_split, levels: MAX_LEVELS };
        let node = node.without_nulls();
        // `tags` that appear or go read as changed ones do, key by key.
        let is_tags =
            |map: &Value| !map.members().is_empty() && map.children().all(|it| it.as_str().is_some());
        if node.stored.xor(node.planned).is_some_and(is_tags) {
            reader.members("", &node);
        } else {
            reader.node("", &node);
        }
        if reader.edits != hunk.edits {
            hunk.readable = Some(reader.edits);
        }
    }
    hunks
}

/// Shows the new order of paired blocks by their names, or else by their old positions.
pub fn order_by_name(path: &str, Items { old, new, pairing, .. }: &Items<'_>) -> ValueEdit {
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

struct Reader<'a> {
    edits: Vec<ValueEdit>,
    may_split: MaySplit<'a>,
    /// How many more levels of strings may be opened.
    levels: usize,
}

impl Reader<'_> {
    fn whole(&mut self, kind: EditKind, path: &str, before: Option<&Value>, after: Option<&Value>) {
        let before = before.map(|old| opened_old(old.clone(), self.may_split));
        let after = after.map(|new| opened_new(new.clone(), self.may_split));
        self.edits.push(ValueEdit { path: path.to_owned(), kind, before, after });
    }

    /// Adds the edits inside two strings, if both hold the same language.
    fn opened(&mut self, path: &str, node: &Node<'_>, [old, new]: [&str; 2]) {
        let languages = [Language::Json, Language::Base64, Language::Yaml];
        let Some(opened) = languages.into_iter().find_map(|language| node.opened_as(language)) else {
            return;
        };
        let [from, to] = &opened.sides;
        match opened.language {
            Language::Json => self.node(path, &node.within(&opened)),
            Language::Base64 if from == to => {
                self.edits.push(ValueEdit::of_kind(EditKind::Encoding, path, None, None))
            }
            Language::Base64 => self.node(&child_path(path, DECODED), &node.within(&opened)),
            Language::Yaml if from != to && from.is_map() == to.is_map() => {
                self.node(path, &node.within(&opened));
                if node.before().reorders_yaml(node.after()) || respaces_line(old, new) {
                    self.edits.push(ValueEdit::of_kind(EditKind::Layout, path, None, None));
                }
                add_comments(path, [old, new], [from, to], &mut self.edits);
            }
            Language::Yaml => {}
        }
    }
}

impl Walk for Reader<'_> {
    fn edits(&mut self) -> &mut Vec<ValueEdit> {
        &mut self.edits
    }

    fn value(&mut self, path: &str, node: &Node<'_>) {
        self.whole(EditKind::Value, path, node.stored, node.planned);
    }

    fn text(&mut self, path: &str, node: &Node<'_>, [old, new]: [&str; 2]) {
        if old.is_empty() || new.is_empty() {
            return;
        }
        let count = self.edits.len();
        let may_split = (self.may_split)(old) && (self.may_split)(new);
        if may_split && self.levels > 0 {
            self.levels -= 1;
            self.opened(path, node, [old, new]);
            self.levels += 1;
        }
        if self.edits.len() > count {
            return;
        }
        if may_split && (old.trim_end().contains('\n') || new.trim_end().contains('\n')) {
            add_lines(path, old, new, &mut self.edits);
        } else if node.before().base64_text().is_none() && node.after().base64_text().is_some() {
            self.value(path, node);
        } else {
            self.edits.push(ValueEdit::new(path, node.stored, node.planned));
        }
    }

    fn values(&mut self, path: &str, list: &Node<'_>) {
        let [old, new] = [list.before(), list.after()].map(Value::items);
        let mut edited = Cow::from(old);
        // A text that goes and one that comes may be one edited text, as in Helm's `values`.
        if old.iter().any(Value::is_text) {
            let items = list.items();
            for (to, item) in items.planned().filter(|(_, it)| it.before().is_text() && it.after().is_text())
            {
                self.node(&format!("{path}[{to}]"), &item);
                items.pairing.old_of_new[to].iter().for_each(|from| edited.to_mut()[*from] = new[to].clone());
            }
        }
        let (removed, added) = unmatched(&edited, new);
        removed.iter().for_each(|&at| self.whole(EditKind::Item, path, Some(&edited[at]), None));
        added.iter().for_each(|&at| self.whole(EditKind::Item, path, None, Some(&new[at])));
        if has_move(&edited, new, &removed, &added) {
            self.edits.push(new_order(path, old, new));
        }
    }

    fn blocks(&mut self, path: &str, items: &Items<'_>) {
        let names = BlockNames::of(items.new);
        items.removed().iter().for_each(|item| self.whole(EditKind::Item, path, item.stored, None));
        for (at, item) in items.planned() {
            match item.stored {
                Some(partner) => self.node(&format!("{path}[{}]", names.name(at, partner)), &item),
                None => self.whole(EditKind::Item, path, None, item.planned),
            }
        }
        if !items.pairing.keeps_order() {
            self.edits.push(order_by_name(path, items));
        }
    }
}
