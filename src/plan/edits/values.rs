//! The edits that turn one value into another, as the `changes` of the JSON report promise them.

use foldhash::HashSet;
use similar::ChangeTag;

use super::decode::MaySplit;
use super::lines::changed_lines;
use super::walk::Walk;
use crate::compare::{name_of, unmatched};
use crate::diff::{Items, Language, Node};
use crate::plan::report::{EditKind, ValueEdit};
use crate::value::Value;

/// The edits at a node. Null counts as absent here, though not further down.
pub fn edits(node: &Node<'_>, may_split: MaySplit<'_>) -> Vec<ValueEdit> {
    let mut edits = Vec::new();
    Differ { edits: &mut edits, may_split, opens_documents: true }.node("", &node.without_nulls());
    edits
}

/// Appends the edits between two members of a canonical document, of which either may be absent.
pub fn add_edits(path: &str, before: Option<&Value>, after: Option<&Value>, edits: &mut Vec<ValueEdit>) {
    Differ { edits, may_split: &|_| false, opens_documents: false }
        .node(path, &Node::of_values(before, after));
}

struct Differ<'a> {
    edits: &'a mut Vec<ValueEdit>,
    may_split: MaySplit<'a>,
    /// Whether to look inside strings that hold JSON. Only one level is opened, which bounds the recursion.
    opens_documents: bool,
}

impl Differ<'_> {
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
}

impl Walk for Differ<'_> {
    fn edits(&mut self) -> &mut Vec<ValueEdit> {
        self.edits
    }

    fn value(&mut self, path: &str, node: &Node<'_>) {
        self.edits.push(ValueEdit::new(path, node.stored, node.planned));
    }

    fn text(&mut self, path: &str, node: &Node<'_>, [old, new]: [&str; 2]) {
        if !(self.may_split)(old) || !(self.may_split)(new) {
            return;
        }
        let count = self.edits.len();
        if self.opens_documents
            && let Some(opened) = node.opened_as(Language::Json)
        {
            Differ { edits: self.edits, may_split: self.may_split, opens_documents: false }
                .node(path, &node.within(&opened));
        }
        if self.edits.len() == count && old.contains('\n') && new.contains('\n') {
            self.lines(path, old, new);
        }
    }

    fn values(&mut self, path: &str, list: &Node<'_>) {
        let [old, new] = [list.before(), list.after()].map(Value::items);
        let (removed, added) = unmatched(old, new);
        self.edits.extend(removed.iter().map(|&at| ValueEdit::item(path, Some(&old[at]), None)));
        self.edits.extend(added.iter().map(|&at| ValueEdit::item(path, None, Some(&new[at]))));
        if has_move(old, new, &removed, &added) {
            self.edits.push(new_order(path, old, new));
        }
    }

    fn blocks(&mut self, path: &str, items: &Items<'_>) {
        self.edits.extend(items.removed().iter().map(|item| ValueEdit::item(path, item.stored, None)));
        for (at, item) in items.planned() {
            match item.stored {
                Some(_) => self.node(&item_label(path, at, item.after()), &item),
                None => self.edits.push(ValueEdit::item(path, None, item.planned)),
            }
        }
        if !items.pairing.keeps_order() {
            self.edits.push(new_order(path, items.old, items.new));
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
