//! How two values relate when no rule of the catalogue makes them equal. Secrets must be revealed first.

use foldhash::HashMap;

use super::key_repeats;
use super::matching::each_has_its_own;
use crate::text::words_of;
use crate::value::Value;

/// The last words of the names under which any provider keeps a command line.
const COMMAND_WORDS: &[&str] = &["args", "arguments", "argv", "cmd", "command", "entrypoint", "interpreter"];

/// What is known about the order of the lists in a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Matters,
    /// It matters in lists under these keys, in command lines, and wherever a key repeats. Elsewhere nobody knows.
    MattersUnder(&'static [&'static str]),
    /// Disregards it everywhere, to ask whether anything but order differs.
    Ignored,
}

impl Order {
    pub const UNKNOWN: Self = Self::MattersUnder(&[]);

    /// What is known about `member`, which stands under `key`.
    pub fn under(self, key: &str, member: &Value) -> Self {
        match self {
            Self::MattersUnder(keys) if keys.contains(&key) || is_command_line(key, member) => Self::Matters,
            order => order,
        }
    }

    fn counts_in(self, items: &[Value]) -> bool {
        self == Self::Matters || (self != Self::Ignored && key_repeats(items))
    }
}

/// Whether the value under `key` is a program with its arguments, or a part of those.
pub fn is_command_line(key: &str, value: &Value) -> bool {
    if value.items().len() < 2 || value.items().iter().any(Value::is_map) {
        return false;
    }
    match &words_of(key)[..] {
        [only] if only == "commands" => true,
        [.., entry, point] if entry == "entry" && point == "point" => true,
        words => words.last().is_some_and(|word| COMMAND_WORDS.contains(&word.as_str())),
    }
}

/// Whether both hold the same content, apart from the order of lists and the layout of JSON in strings.
pub fn same_content(before: &Value, after: &Value, order: Order) -> bool {
    order != Order::Matters
        && !after.has_unknown()
        && content(before, order, true) == content(after, order, true)
}

/// Whether both hold the very same items, in whatever order.
pub fn same_items(before: &Value, after: &Value) -> bool {
    content(before, Order::Ignored, false) == content(after, Order::Ignored, false)
}

fn content(value: &Value, order: Order, opens_documents: bool) -> Value {
    match value {
        Value::List(items) => {
            let mut contents: Vec<_> =
                items.iter().map(|item| content(item, order, opens_documents)).collect();
            if !order.counts_in(items) {
                contents.sort_unstable();
            }
            Value::List(contents)
        }
        Value::Map(members) => {
            let inner = |(key, member): &(String, Value)| {
                (key.clone(), content(member, order.under(key, member), opens_documents))
            };
            Value::Map(members.iter().map(inner).collect())
        }
        _ if !opens_documents || order == Order::Matters => value.clone(),
        // No parsed value holds `Unknown`, so a document never equals a list that is not one.
        _ => match value.document() {
            Some(document) => Value::List(vec![Value::Unknown, content(&document, order, false)]),
            None => value.clone(),
        },
    }
}

/// Whether `after` could turn out to hold what `before` does, once its unknown parts are known.
pub fn may_become(before: &Value, after: &Value, order: Order) -> bool {
    match (before, after) {
        (_, Value::Unknown) => true,
        (Value::Map(_), Value::Map(_)) => before.zip_members(after).into_iter().all(|pair| match pair {
            (key, Some(old), Some(new)) => may_become(old, new, order.under(key, old)),
            _ => false,
        }),
        (Value::List(old), Value::List(new)) if old.len() == new.len() => {
            old.iter().zip(new).all(|(old, new)| may_become(old, new, order))
                // A set lists its unknown items last, wherever their values will sort.
                || (!order.counts_in(old) && !order.counts_in(new) && may_become_in_any_order(old, new, order))
        }
        _ => before == after,
    }
}

fn may_become_in_any_order(old: &[Value], new: &[Value], order: Order) -> bool {
    let (removed, added) = unmatched(old, new);
    let partial: Vec<_> = added.iter().map(|&at| &new[at]).filter(|item| **item != Value::Unknown).collect();
    if !partial.iter().all(|item| item.has_unknown()) {
        return false;
    }
    // An item can only become one that agrees with it wherever it is known. Few lists have more than a few outlines.
    let mut by_outline: HashMap<Value, Vec<usize>> = HashMap::default();
    partial.iter().enumerate().for_each(|(at, item)| by_outline.entry(outline(item)).or_default().push(at));
    let (mut group_of, mut groups) = (vec![0; partial.len()], Vec::new());
    for (outline, items) in by_outline {
        let mut by_part: HashMap<Value, usize> = HashMap::default();
        for at in items {
            group_of[at] = *by_part.entry(known_part(&outline, partial[at])).or_insert_with(|| {
                groups.push(Vec::new());
                groups.len() - 1
            });
        }
        for (candidate, &at) in removed.iter().enumerate() {
            if let Some(&group) = by_part.get(&known_part(&outline, &old[at])) {
                groups[group].push(candidate);
            }
        }
    }
    each_has_its_own(&group_of, &groups, removed.len(), |item, at| {
        may_become(&old[removed[at]], partial[item], order)
    })
}

/// Where a value is known, with null for each such part.
fn outline(value: &Value) -> Value {
    match value {
        _ if !value.has_unknown() => Value::Null,
        Value::Map(members) => {
            Value::Map(members.iter().map(|(key, member)| (key.clone(), outline(member))).collect())
        }
        Value::List(items) if items.len() == 1 => items.iter().map(outline).collect(),
        _ => Value::Unknown,
    }
}

/// What `value` holds at the known parts of an outline, apart from order.
fn known_part(outline: &Value, value: &Value) -> Value {
    match outline {
        Value::Null => content(value, Order::Ignored, false),
        _ => outline
            .children()
            .zip(value.children())
            .map(|(outline, part)| known_part(outline, part))
            .collect(),
    }
}

/// The indices of the items that only `old` has, and of those that only `new` has. Repeats count.
pub fn unmatched(old: &[Value], new: &[Value]) -> (Vec<usize>, Vec<usize>) {
    if old.is_sorted() && new.is_sorted() {
        return unmatched_in_sorted(old, new);
    }
    let mut surplus: HashMap<&Value, isize> = HashMap::default();
    old.iter().for_each(|item| *surplus.entry(item).or_default() += 1);
    new.iter().for_each(|item| *surplus.entry(item).or_default() -= 1);
    let mut take = |items: &[Value], sign: isize| {
        let is_surplus = |&at: &usize| {
            let count = surplus.get_mut(&items[at]).filter(|count| count.signum() == sign);
            count.map(|count| *count -= sign).is_some()
        };
        (0..items.len()).filter(is_surplus).collect()
    };
    (take(old, 1), take(new, -1))
}

/// Canonical lists are sorted, and merging them is much cheaper than hashing.
fn unmatched_in_sorted(old: &[Value], new: &[Value]) -> (Vec<usize>, Vec<usize>) {
    let (mut removed, mut added, mut next) = (Vec::new(), Vec::new(), 0);
    for (at, item) in old.iter().enumerate() {
        let smaller = new[next..].iter().take_while(|other| *other < item).count();
        added.extend(next..next + smaller);
        next += smaller;
        if new.get(next) == Some(item) { next += 1 } else { removed.push(at) }
    }
    added.extend(next..new.len());
    (removed, added)
}
