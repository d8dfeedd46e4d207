//! The keys and values that a collection may have.

use foldhash::{HashMap, HashSet};

use super::possible::{Entry, Order};
use super::{Choice, Lazy, Possible, Resolver};
use crate::lang::Symbol;
use crate::text::Pattern;

/// A string that was found inside a value.
pub struct Held {
    pub text: Pattern,
    /// Whether it only went into something that is not computed, and need not come out of it.
    pub is_input: bool,
    /// Whether it lies under a key such as `name`.
    pub is_label: bool,
}

/// The values whose strings were listed. Values share their parts, and one large local may go to a hundred arguments.
///
/// The key is the address, with `is_input` and `is_label`. Each value is kept, so that its address stays its own.
#[derive(Default)]
pub struct Visited(HashMap<(*const (), bool, bool), Possible>);

impl Resolver<'_> {
    /// Every key that a loop may see, with its value.
    pub fn elements(&self, collection: &Possible) -> Vec<(Lazy, Lazy)> {
        let mut elements = Vec::new();
        let unknown = || Lazy::from(collection.unknown_part());
        for choice in collection.choices() {
            match choice {
                Choice::Sequence(order, items) => {
                    let key = |index: usize, item: &Lazy| match order {
                        Order::Exact => Possible::text(index.to_string()).into(),
                        Order::Unknown => Possible::unknown().into(),
                        Order::Set => item.clone(),
                    };
                    elements.extend(items.iter().enumerate().map(|(index, it)| (key(index, it), it.clone())));
                }
                Choice::Map(entries) => {
                    elements
                        .extend(entries.iter().map(|entry| (entry.key.clone().into(), entry.value.clone())));
                }
                Choice::Unknown | Choice::Outputs(_) | Choice::Resource(..) => {
                    elements.push((unknown(), unknown()))
                }
                Choice::Null | Choice::Missing | Choice::Text(_) => {}
            }
        }
        if self.budget.spend(elements.len()) { elements } else { vec![(unknown(), unknown())] }
    }

    pub(super) fn values(&self, collection: &Possible) -> impl Iterator<Item = Lazy> + use<> {
        self.elements(collection).into_iter().map(|(_, value)| value)
    }

    pub(super) fn any_of(&self, values: impl IntoIterator<Item = Lazy>) -> Possible {
        Possible::any_of(values.into_iter().map(|value| self.force(&value)))
    }

    /// What `collection[key]` may be.
    pub fn member(&self, collection: &Possible, key: &Possible) -> Possible {
        collection.flat_map(|choice| match (choice, key.as_known()) {
            (Choice::Map(entries), _) => self.entry(entries, key),
            (Choice::Sequence(Order::Exact, items), Some(index)) if index.parse::<usize>().is_ok() => {
                let item = index.parse().ok().and_then(|index: usize| items.get(index));
                item.map_or_else(|| Choice::Missing.into(), |item| self.force(item))
            }
            (Choice::Sequence(_, items), _) => self.any_of(items.iter().cloned()),
            (Choice::Outputs(scope), Some(name)) => self.symbol(*scope, &Symbol::new("output", name)),
            (Choice::Resource(scope, block), Some(name)) => self.argument(*scope, block, name),
            (Choice::Unknown | Choice::Outputs(_) | Choice::Resource(..), _) => Possible::unknown(),
            (Choice::Null | Choice::Missing | Choice::Text(_), _) => Choice::Missing.into(),
        })
    }

    fn entry(&self, entries: &[Entry], key: &Possible) -> Possible {
        let keys: usize = entries.iter().map(|entry| entry.key.choices().len()).sum();
        self.budget.spend(keys * key.choices().len() / 16);
        let mut found = Vec::new();
        for entry in entries.iter().rev().filter(|entry| may_be_equal(&entry.key, key)) {
            found.push(self.force(&entry.value));
            if entry.is_certain && key.as_known().is_some() && entry.key.as_known().is_some() {
                return Possible::any_of(found);
            }
        }
        found.push(Choice::Missing.into());
        Possible::any_of(found)
    }

    pub(super) fn merge(&self, maps: &[Possible]) -> Possible {
        let mut entries = Vec::new();
        for map in maps {
            match map.choices() {
                [Choice::Map(own)] if self.budget.spend(own.len()) => entries.extend_from_slice(own),
                _ => entries.extend(self.elements(map).into_iter().map(|(key, value)| Entry {
                    key: self.force(&key),
                    value,
                    is_certain: false,
                })),
            }
        }
        // In `merge(a, { key = 1 })`, a loop sees nothing of `a.key`.
        let mut replaced = HashSet::default();
        let is_seen = |entry: &&Entry| match entry.key.as_known() {
            Some(key) if entry.is_certain => replaced.insert(key.to_owned()),
            Some(key) => !replaced.contains(key),
            None => true,
        };
        let mut seen: Vec<_> = entries.iter().rev().filter(is_seen).cloned().collect();
        seen.reverse();
        Choice::Map(seen.into()).into()
    }

    /// Whatever is left when every list in `value` is replaced by its items.
    pub fn flattened(&self, value: &Possible) -> Possible {
        self.any_of(self.leaves(value))
    }

    pub(super) fn leaves(&self, value: &Possible) -> Vec<Lazy> {
        let mut pending = vec![value.clone()];
        let mut leaves = Vec::new();
        while let Some(value) = pending.pop().filter(|_| self.budget.spend(1)) {
            let leaf = value.flat_map(|choice| match choice {
                Choice::Sequence(_, items) => {
                    pending.extend(items.iter().map(|item| self.force(item)));
                    Possible::any_of([])
                }
                other => other.clone().into(),
            });
            leaves.push(leaf.into());
        }
        leaves
    }

    /// Every string and every key at any depth of `value`, outside the parts that were visited.
    pub fn strings_in(
        &self,
        value: &Possible,
        is_label_key: fn(&str) -> bool,
        visited: &mut Visited,
    ) -> Vec<Held> {
        let mut strings = Vec::new();
        let mut pending = vec![(value.clone(), false, false)];
        while let Some((value, is_input, is_label)) = pending.pop().filter(|_| self.budget.spend(1)) {
            if visited.0.insert((value.address(), is_input, is_label), value.clone()).is_some() {
                continue;
            }
            for choice in value.choices() {
                match choice {
                    Choice::Text(text) => strings.push(Held { text: text.clone(), is_input, is_label }),
                    Choice::Sequence(_, items) => {
                        pending.extend(items.iter().map(|item| (self.force(item), is_input, is_label)));
                    }
                    Choice::Map(entries) => {
                        for entry in entries.iter() {
                            let holds_label = is_label || entry.key.as_known().is_some_and(is_label_key);
                            pending.push((self.force(&entry.value), is_input, holds_label));
                            pending.push((entry.key.clone(), is_input, is_label));
                        }
                    }
                    _ => {}
                }
            }
            pending.extend(value.inputs().iter().map(|input| (self.force(input), true, is_label)));
        }
        strings
    }
}

/// False only if the two are certainly different strings, whatever type either is given.
pub(super) fn may_be_equal(a: &Possible, b: &Possible) -> bool {
    let may_match = |a: &Choice, b: &Choice| match (a, b) {
        (Choice::Text(a), Choice::Text(b)) => a == b || a.as_known().is_none() || b.as_known().is_none(),
        (Choice::Null, Choice::Null | Choice::Unknown) | (Choice::Unknown, Choice::Null) => true,
        (Choice::Null, _) | (_, Choice::Null) => false,
        _ => true,
    };
    a.choices().iter().any(|a| b.choices().iter().any(|b| may_match(a, b)))
}
