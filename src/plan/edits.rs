//! The edits that turn one value into another, for display. They decide no verdict.

use std::time::Duration;

use similar::{ChangeTag, TextDiff};

use super::pairing::Pairing;
use super::relation::{name_of, unmatched};
use super::report::{Edit, child_path};
use crate::syntax::Value;

/// After this long, a line diff settles for a longer answer.
const LINE_DIFF_PATIENCE: Duration = Duration::from_secs(1);

pub fn edits(before: &Value, after: &Value) -> Vec<Edit> {
    let mut edits = Vec::new();
    let [before, after] = [before, after].map(|side| Some(side).filter(|side| **side != Value::Null));
    Differ { edits: &mut edits, opens_documents: true }.member("", before, after);
    edits
}

/// Appends the edits between two members, of which either may be absent.
pub fn add_edits(path: &str, before: Option<&Value>, after: Option<&Value>, edits: &mut Vec<Edit>) {
    Differ { edits, opens_documents: false }.member(path, before, after);
}

struct Differ<'a> {
    edits: &'a mut Vec<Edit>,
    /// Whether to look inside strings that hold JSON. Only one level is opened, which bounds the recursion.
    opens_documents: bool,
}

impl Differ<'_> {
    fn member(&mut self, path: &str, before: Option<&Value>, after: Option<&Value>) {
        match (before, after) {
            _ if before == after => {}
            (Some(before), Some(after)) => self.value(path, before, after),
            _ => self.edits.push(Edit::new(path, before, after)),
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
                    self.edits.push(Edit::new(path, Some(&hidden(before)), Some(&hidden(after))));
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
                let documents = self.opens_documents.then(|| before.document().zip(after.document()));
                if let Some((old, new)) = documents.flatten() {
                    add_edits(path, Some(&old), Some(&new), self.edits);
                }
                if self.edits.len() == count && old.contains('\n') && new.contains('\n') {
                    self.lines(path, old, new);
                }
            }
            _ => {}
        }
        if self.edits.len() == count {
            self.edits.push(Edit::new(path, Some(before), Some(after)));
        }
    }

    fn lines(&mut self, path: &str, old: &str, new: &str) {
        for line in TextDiff::configure().timeout(LINE_DIFF_PATIENCE).diff_lines(old, new).iter_all_changes()
        {
            let text = || Some(Value::from(line.value().strip_suffix('\n').unwrap_or(line.value())));
            match line.tag() {
                ChangeTag::Equal => {}
                ChangeTag::Delete => {
                    self.edits.push(Edit { path: path.to_owned(), before: text(), after: None })
                }
                ChangeTag::Insert => {
                    self.edits.push(Edit { path: path.to_owned(), before: None, after: text() })
                }
            }
        }
    }

    fn list(&mut self, path: &str, old: &[Value], new: &[Value]) {
        if !old.iter().chain(new).all(Value::is_map) {
            let (removed, added) = unmatched(old, new);
            self.edits.extend(removed.into_iter().map(|at| Edit::new(path, Some(&old[at]), None)));
            self.edits.extend(added.into_iter().map(|at| Edit::new(path, None, Some(&new[at]))));
            return;
        }
        let mut pairing = Pairing::of(old, new, name_of);
        if let ([_], [_]) = (old, new) {
            pairing.join(0, 0);
        }
        self.edits.extend(pairing.removed().map(|at| Edit::new(path, Some(&old[at]), None)));
        for (at, (item, partner)) in new.iter().zip(&pairing.old_of_new).enumerate() {
            match partner {
                Some(partner) if old[*partner] == *item => {}
                Some(partner) => self.value(&item_label(path, at, item), &old[*partner], item),
                None => self.edits.push(Edit::new(path, None, Some(item))),
            }
        }
        if !pairing.keeps_order() {
            self.edits.extend(order_of_names(path, old, new));
        }
    }
}

/// `path["name"]` for an item with a name, else `path[index]`.
pub fn item_label(path: &str, index: usize, item: &Value) -> String {
    format!("{path}[{}]", name_of(item).map_or(Value::from(index), Value::from))
}

/// Shows a new order of named items by their names alone, unless the names do not show it.
pub fn order_of_names(path: &str, old: &[Value], new: &[Value]) -> Option<Edit> {
    let names = |items: &[Value]| items.iter().map(name_of).collect::<Option<Value>>();
    let (before, after) = names(old).zip(names(new)).filter(|(before, after)| before != after)?;
    Some(Edit { path: path.to_owned(), before: Some(before), after: Some(after) })
}
