//! The edits that turn one value into another, as the `changes` of the JSON report promise them.

use foldhash::HashSet;
use similar::ChangeTag;

use super::lines::changed_lines;
use crate::compare::{Pairing, name_of, unmatched};
use crate::lang::child_path;
use crate::plan::report::{EditKind, ValueEdit};
use crate::value::Value;

pub fn edits(before: &Value, after: &Value) -> Vec<ValueEdit> {
    let mut edits = Vec::new();
    let [before, after] = [before, after].map(|side| Some(side).filter(|side| **side != Value::Null));
    Differ { edits: &mut edits, opens_documents: true }.member("", before, after);
    edits
}

/// Appends the edits between two members, of which either may be absent.
pub fn add_edits(path: &str, before: Option<&Value>, after: Option<&Value>, edits: &mut Vec<ValueEdit>) {
    Differ { edits, opens_documents: false }.member(path, before, after);
}

struct Differ<'a> {
    edits: &'a mut Vec<ValueEdit>,
    /// Whether to look inside strings that hold JSON. Only one level is opened, which bounds the recursion.
    opens_documents: bool,
}

impl Differ<'_> {
    fn member(&mut self, path: &str, before: Option<&Value>, after: Option<&Value>) {
        match (before, after) {
            _ if before == after => {}
            (Some(before), Some(after)) => self.value(path, before, after),
            _ => self.edits.push(ValueEdit::new(path, before, after)),
        }
    }

    fn value(&mut self, path: &str, before: &Value, after: &Value) {
        let count = self.edits.len();
        match (before, after) {
            (Value::Secret(_), _) | (_, Value::Secret(_)) => {
                let hidden = |side: &Value| match side {
                    Value::Unknown => Value::Unknown,
                    _ => Value::Secret(Box::default()),
                };
                if before.revealed() != after.revealed() {
                    self.edits.push(ValueEdit::new(path, Some(&hidden(before)), Some(&hidden(after))));
                }
                return;
            }
            (Value::Map(_), Value::Map(_)) => {
                for (key, old, new) in
                    before.zip_members(after).into_iter().filter(|(_, old, new)| old != new)
                {
                    self.member(&child_path(path, key), old, new);
                }
            }
            (Value::List(old), Value::List(new)) => self.list(path, old, new),
            (Value::String(old), Value::String(new)) => {
                if self.opens_documents
                    && let Some((old, new)) = before.document().zip(after.document())
                {
                    add_edits(path, Some(&old), Some(&new), self.edits);
                }
                if self.edits.len() == count && old.contains('\n') && new.contains('\n') {
                    self.lines(path, old, new);
                }
            }
            _ => {}
        }
        if self.edits.len() == count {
            self.edits.push(ValueEdit::new(path, Some(before), Some(after)));
        }
    }

    fn lines(&mut self, path: &str, old: &str, new: &str) {
        for line in changed_lines(old, new, 0).into_iter().flat_map(|(_, lines)| lines) {
            let text = Value::from(line.value().strip_suffix('\n').unwrap_or(line.value()));
            match line.tag() {
                ChangeTag::Equal => {}
                ChangeTag::Delete => self.edits.push(ValueEdit::new(path, Some(&text), None)),
                ChangeTag::Insert => self.edits.push(ValueEdit::new(path, None, Some(&text))),
            }
        }
    }

    fn list(&mut self, path: &str, old: &[Value], new: &[Value]) {
        if !old.iter().chain(new).all(Value::is_map) {
            let (removed, added) = unmatched(old, new);
            self.edits.extend(removed.iter().map(|&at| ValueEdit::item(path, Some(&old[at]), None)));
            self.edits.extend(added.iter().map(|&at| ValueEdit::item(path, None, Some(&new[at]))));
            if has_move(old, new, &removed, &added) {
                self.edits.push(new_order(path, old, new));
            }
            return;
        }
        let mut pairing = Pairing::of(old, new, name_of);
        if let ([_], [_]) = (old, new) {
            pairing.join(0, 0);
        }
        self.edits.extend(pairing.removed().map(|at| ValueEdit::item(path, Some(&old[at]), None)));
        for (at, (item, partner)) in new.iter().zip(&pairing.old_of_new).enumerate() {
            match partner {
                Some(partner) if old[*partner] == *item => {}
                Some(partner) => self.value(&item_label(path, at, item), &old[*partner], item),
                None => self.edits.push(ValueEdit::item(path, None, Some(item))),
            }
        }
        if !pairing.keeps_order() {
            self.edits.push(new_order(path, old, new));
        }
    }
}

/// `path["name"]` for an item with a name, else `path[index]`.
pub fn item_label(path: &str, index: usize, item: &Value) -> String {
    format!("{path}[{}]", name_of(item).map_or(Value::from(index), Value::from))
}

/// Whether the items that go and come, given by their sorted indices, fail to tell how the order changes.
pub fn has_move(old: &[Value], new: &[Value], removed: &[usize], added: &[usize]) -> bool {
    // Sets come sorted.
    if old.is_sorted() && new.is_sorted() {
        return false;
    }
    let stays_in_order = |items: &[Value], except: &[usize], other: &[Value]| {
        let mut rest = other.iter();
        let mut kept = (0..items.len()).filter(|at| except.binary_search(at).is_err());
        kept.all(|at| rest.any(|item| *item == items[at]))
    };
    // `cp a b` to `cp b c` would read as if `c` took the place of `a`.
    let is_replaced_elsewhere = removed.len() == added.len() && removed != added;
    is_replaced_elsewhere || !(stays_in_order(old, removed, new) || stays_in_order(new, added, old))
}

/// Shows a new order by the names of the items, or by the whole lists where names do not show it.
pub fn new_order(path: &str, old: &[Value], new: &[Value]) -> ValueEdit {
    let names = |items: &[Value]| {
        let names = items.iter().map(name_of).collect::<Option<Value>>()?;
        let distinct: HashSet<&Value> = names.items().iter().collect();
        if distinct.len() == items.len() { Some(names) } else { None }
    };
    let (before, after) = match names(old).zip(names(new)) {
        Some((before, after)) if before != after => (before, after),
        _ => (Value::List(old.to_vec()), Value::List(new.to_vec())),
    };
    ValueEdit { path: path.to_owned(), kind: EditKind::Order, before: Some(before), after: Some(after) }
}
