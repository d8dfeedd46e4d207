//! Finds which item of a new list is which item of the old one, in near-linear time.

use std::cmp::Reverse;
use std::hash::{BuildHasher, Hash};

use foldhash::HashMap;
use foldhash::fast::FixedState;

use super::blocks::{essence, identifier, is_setting, without_name};
use super::{last_part, name_of};
use crate::value::Value;

/// How many look-alikes are considered for each feature of an item. The bound is what keeps pairing linear.
const CANDIDATES_PER_FEATURE: usize = 8;
/// Two items are alike if they share half the leaves of the smaller one, or this many.
const ENOUGH_IN_COMMON: usize = 3;

pub struct Pairing {
    /// For each new item, its old one.
    pub old_of_new: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

impl Pairing {
    /// Pairs equal items, then those with the same name, then those that share the most.
    pub fn of<'v>(old: &'v [Value], new: &'v [Value], name: impl Fn(&'v Value) -> Option<&'v str>) -> Self {
        let mut pairing = Self::of_equal(old, new);
        pairing.pair_by_key(old, new, name);
        pairing.pair_by_likeness(old, new, |_| true, |_, _| true);
        pairing
    }

    /// The pairing of the diff tree, which every reader of a list shares.
    pub fn of_items(old: &[Value], new: &[Value]) -> Self {
        if old.iter().chain(new).all(Value::is_map) {
            Self::of_blocks(old, new)
        } else {
            Self::of_values(old, new)
        }
    }

    /// Unset arguments do not count, and an argument such as `rule_no` is a name too. Two blocks of different names
    /// are two blocks, unless nothing else differs or each is alone, as an `alias` is.
    fn of_blocks(old: &[Value], new: &[Value]) -> Self {
        let mut pairing = Self::of_equal(old, new);
        pairing.pair_by_key(old, new, sid_or_name);
        // Some providers ignore the case of a name, which only the two halves of a pair can show.
        pairing.pair_by_key(old, new, |block| sid_or_name(block).map(unspelled));
        if let ([from], [to]) = (old, new) {
            if !(is_setting(from) && is_setting(to)) {
                pairing.join(0, 0);
            }
            return pairing;
        }
        let may_be_one = |a: &Value, b: &Value| sid_or_name(a).and(sid_or_name(b)).is_none();
        pairing.pair_by_key(old, new, |block| Some(essence(block)));
        pairing.pair_by_key(old, new, |block| Some(content(block, unspelled)));
        pairing.pair_by_key(old, new, identifier);
        pairing.pair_by_key(old, new, without_name);
        pairing.pair_by_likeness(old, new, |_| true, may_be_one);
        pairing.pair_rest_by_position(|from, to| may_be_one(&old[from], &new[to]));
        pairing
    }

    /// Pairs respelled values, then scripts and documents that share the most lines or members, then names with their
    /// full paths, and then what is left by position if both sides have as much.
    fn of_values(old: &[Value], new: &[Value]) -> Self {
        let mut pairing = Self::ignoring_order(old, new);
        if old.len().max(new.len()) > 1 && pairing.added().any(|at| new[at].is_text()) {
            let [old, new] = [old, new].map(|texts| Vec::from_iter(texts.iter().map(parts_of_text)));
            pairing.pair_by_likeness(&old, &new, |_| true, |_, _| true);
        }
        pairing.pair_by_key(old, new, |item| item.as_str().filter(|_| !item.is_text()).map(last_part));
        pairing.pair_rest_by_position(|_, _| true);
        pairing
    }

    fn of_equal(old: &[Value], new: &[Value]) -> Self {
        let mut pairing = Self { old_of_new: vec![None; new.len()], is_taken: vec![false; old.len()] };
        for (at, _) in old.iter().zip(new).enumerate().filter(|(_, (old, new))| old == new) {
            pairing.join(at, at);
        }
        pairing.pair_by_key(old, new, Some);
        pairing
    }

    /// For items whose own lists may have moved too, and which an API may have respelled. Equal items keep their
    /// order, and objects with different names are never one.
    pub fn ignoring_order(old: &[Value], new: &[Value]) -> Self {
        let mut pairing = Self { old_of_new: vec![None; new.len()], is_taken: vec![false; old.len()] };
        pairing.pair_by_key(old, new, Some);
        pairing.pair_by_key(old, new, |item| Some(content(item, str::to_owned)));
        pairing.pair_by_key(old, new, sid_or_name);
        pairing.pair_by_key(old, new, |item| Some(content(item, unspelled)));
        pairing.pair_by_key(old, new, |item| sid_or_name(item).map(unspelled));
        pairing.pair_by_likeness(old, new, |item| item.is_map() && sid_or_name(item).is_none(), |_, _| true);
        pairing
    }

    /// If both sides have as many items left, pairs them in order where `may_be_one` allows it for their indices.
    fn pair_rest_by_position(&mut self, may_be_one: impl Fn(usize, usize) -> bool) {
        let (removed, added): (Vec<_>, Vec<_>) = (self.removed().collect(), self.added().collect());
        if removed.len() == added.len() {
            for (from, to) in removed.into_iter().zip(added).filter(|&(from, to)| may_be_one(from, to)) {
                self.join(from, to);
            }
        }
    }

    /// The indices of the new items, with the shared ones in their old order. Added items keep their places.
    pub fn in_old_order(&self) -> Vec<usize> {
        let mut order: Vec<_> = (0..self.old_of_new.len()).collect();
        let slots: Vec<_> = order.iter().copied().filter(|&at| self.old_of_new[at].is_some()).collect();
        let mut shared = slots.clone();
        shared.sort_by_key(|&at| self.old_of_new[at]);
        slots.into_iter().zip(shared).for_each(|(slot, item)| order[slot] = item);
        order
    }

    /// The old items without a partner.
    pub fn removed(&self) -> impl Iterator<Item = usize> {
        (0..self.is_taken.len()).filter(|&at| !self.is_taken[at])
    }

    /// The new items without a partner.
    pub fn added(&self) -> impl Iterator<Item = usize> {
        (0..self.old_of_new.len()).filter(|&at| self.old_of_new[at].is_none())
    }

    pub fn keeps_order(&self) -> bool {
        self.old_of_new.iter().flatten().is_sorted()
    }

    pub fn join(&mut self, old: usize, new: usize) {
        self.old_of_new[new] = Some(old);
        self.is_taken[old] = true;
    }

    fn pair_by_key<'v, K: Hash + Eq>(
        &mut self,
        old: &'v [Value],
        new: &'v [Value],
        key: impl Fn(&'v Value) -> Option<K>,
    ) {
        if self.added().next().is_none() {
            return;
        }
        let mut waiting: HashMap<K, Vec<usize>> = HashMap::default();
        for at in (0..old.len()).rev().filter(|&at| !self.is_taken[at]) {
            if let Some(key) = key(&old[at]) {
                waiting.entry(key).or_default().push(at);
            }
        }
        for at in self.added().collect::<Vec<_>>() {
            if let Some(partner) = key(&new[at]).and_then(|key| waiting.get_mut(&key)?.pop()) {
                self.join(partner, at);
            }
        }
    }

    fn pair_by_likeness(
        &mut self,
        old: &[Value],
        new: &[Value],
        may_pair: impl Fn(&Value) -> bool,
        may_be_one: impl Fn(&Value, &Value) -> bool,
    ) {
        let removed: Vec<_> = self.removed().filter(|&at| may_pair(&old[at])).collect();
        let added: Vec<_> = self.added().filter(|&at| may_pair(&new[at])).collect();
        if removed.is_empty() || added.is_empty() {
            return;
        }
        if let ([from], [to]) = (&removed[..], &added[..]) {
            // The usual case needs no index.
            if may_be_one(&old[*from], &new[*to])
                && likeness(&leaves(&old[*from]), &leaves(&new[*to])).is_some()
            {
                self.join(*from, *to);
            }
            return;
        }
        let old_leaves: HashMap<usize, Vec<u64>> = removed.iter().map(|&at| (at, leaves(&old[at]))).collect();
        let mut holders: HashMap<u64, Vec<usize>> = HashMap::default();
        for at in removed {
            for feature in features(&old[at], &old_leaves[&at]) {
                let holders = holders.entry(feature).or_default();
                holders.extend((holders.len() < CANDIDATES_PER_FEATURE).then_some(at));
            }
        }
        let mut offers = Vec::new();
        for at in added {
            let own = leaves(&new[at]);
            let features = features(&new[at], &own).into_iter();
            let mut candidates: Vec<usize> =
                features.filter_map(|it| holders.get(&it)).flatten().copied().collect();
            candidates.sort_unstable();
            candidates.dedup();
            candidates.retain(|&candidate| may_be_one(&old[candidate], &new[at]));
            let offer = |candidate| Some((Reverse(likeness(&own, &old_leaves[&candidate])?), at, candidate));
            offers.extend(candidates.into_iter().filter_map(offer));
        }
        offers.sort_unstable();
        for (_, at, candidate) in offers {
            if self.old_of_new[at].is_none() && !self.is_taken[candidate] {
                self.join(candidate, at);
            }
        }
    }
}

/// The lines of a text. For a document, its values and its bare keys, so that one whose values all change is known.
fn parts_of_text(text: &Value) -> Value {
    fn keys(value: &Value) -> Value {
        match value {
            Value::List(items) => items.iter().map(keys).collect(),
            Value::Map(members) => {
                Value::Map(members.iter().map(|(key, it)| (key.clone(), keys(it))).collect())
            }
            _ => Value::Unknown,
        }
    }
    let decoded = text.base64_text();
    let text = decoded.as_ref().unwrap_or(text);
    match text.json_or_yaml() {
        Some(document) => Value::List(vec![keys(&document), document]),
        None => text.as_str().unwrap_or_default().lines().collect(),
    }
}

fn sid_or_name(item: &Value) -> Option<&str> {
    item.at("Sid").as_str().filter(|sid| !sid.is_empty()).or(name_of(item))
}

/// A text without its letter case, and an AWS account without the ARN around it.
fn unspelled(text: &str) -> String {
    let account = text.strip_suffix(":root").filter(|arn| arn.starts_with("arn:")).map(last_part);
    account.unwrap_or(text).to_ascii_lowercase()
}

/// A value without its order and the spellings that an API changes along with it.
fn content(value: &Value, spell: fn(&str) -> String) -> Value {
    match value {
        Value::List(items) => {
            let mut items: Vec<_> = items.iter().map(|item| content(item, spell)).collect();
            items.sort_unstable();
            if items.len() == 1 { items.remove(0) } else { Value::List(items) }
        }
        Value::Map(members) => {
            let set =
                members.iter().filter(|(_, member)| !member.is_blank() && !member.is_empty_collection());
            Value::Map(set.map(|(key, member)| (key.clone(), content(member, spell))).collect())
        }
        _ => match value.document() {
            Some(document) => content(&document, spell),
            None => value.scalar_text().map_or_else(|| value.clone(), |text| spell(text).into()),
        },
    }
}

/// How alike two items are by their leaves, or `None` if they are not.
fn likeness(a: &[u64], b: &[u64]) -> Option<usize> {
    let (few, many) = if a.len() < b.len() { (a, b) } else { (b, a) };
    let shared = few.iter().filter(|leaf| many.binary_search(leaf).is_ok()).count();
    let is_alike = shared >= ENOUGH_IN_COMMON || (shared > 0 && shared * 2 >= few.len());
    is_alike.then(|| shared * 1000 / (few.len() + many.len()))
}

/// What an item is looked up by: its leaves, and its whole less each one leaf or member. The latter find an item
/// whose leaves are all common, and only their combination rare.
fn features(item: &Value, leaves: &[u64]) -> Vec<u64> {
    let members: Vec<u64> =
        item.members().iter().map(|member| FixedState::default().hash_one(member)).collect();
    let mut features = leaves.to_vec();
    for parts in [leaves, &members] {
        let whole = parts.iter().fold(1u64, |sum, part| sum.wrapping_add(*part));
        features.extend(parts.iter().map(|part| whole.wrapping_sub(*part)).chain([whole]));
    }
    features
}

/// Sorted hashes of each leaf with the keys above it.
fn leaves(item: &Value) -> Vec<u64> {
    let mut leaves = Vec::new();
    add_leaves(item, 0, &mut leaves);
    leaves.sort_unstable();
    leaves.dedup();
    leaves
}

fn add_leaves(value: &Value, place: u64, leaves: &mut Vec<u64>) {
    match value {
        Value::List(items) => items.iter().for_each(|item| add_leaves(item, place, leaves)),
        Value::Map(members) => {
            for (key, member) in members {
                add_leaves(member, FixedState::default().hash_one((place, key)), leaves);
            }
        }
        _ if value.is_blank() => {}
        leaf => leaves.push(FixedState::default().hash_one((place, leaf))),
    }
}
