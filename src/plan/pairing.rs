//! Finds which item of a new list is which item of the old one, in near-linear time.

use std::cmp::Reverse;
use std::hash::{BuildHasher, Hash};

use foldhash::HashMap;
use foldhash::fast::FixedState;

use crate::syntax::Value;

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
        let mut pairing = Self { old_of_new: vec![None; new.len()], is_taken: vec![false; old.len()] };
        pairing.pair_by_key(old, new, Some);
        pairing.pair_by_key(old, new, name);
        pairing.pair_by_likeness(old, new);
        pairing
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

    fn pair_by_likeness(&mut self, old: &[Value], new: &[Value]) {
        if self.removed().next().is_none() || self.added().next().is_none() {
            return;
        }
        let old_leaves: HashMap<usize, Vec<u64>> = self.removed().map(|at| (at, leaves(&old[at]))).collect();
        let mut holders: HashMap<u64, Vec<usize>> = HashMap::default();
        for at in self.removed() {
            for feature in old_leaves[&at].iter().copied().chain(combinations(&old[at])) {
                let holders = holders.entry(feature).or_default();
                holders.extend((holders.len() < CANDIDATES_PER_FEATURE).then_some(at));
            }
        }
        let mut offers = Vec::new();
        for at in self.added() {
            let own = leaves(&new[at]);
            let features = own.iter().copied().chain(combinations(&new[at]));
            let mut candidates: Vec<usize> =
                features.filter_map(|it| holders.get(&it)).flatten().copied().collect();
            candidates.sort_unstable();
            candidates.dedup();
            for candidate in candidates {
                let theirs = &old_leaves[&candidate];
                let (few, many) = if own.len() < theirs.len() { (&own, theirs) } else { (theirs, &own) };
                let shared = few.iter().filter(|leaf| many.binary_search(leaf).is_ok()).count();
                if shared > 0 && shared * 2 >= few.len().min(ENOUGH_IN_COMMON * 2) {
                    offers.push((Reverse(shared * 1000 / (few.len() + many.len())), at, candidate));
                }
            }
        }
        offers.sort_unstable();
        for (_, at, candidate) in offers {
            if self.old_of_new[at].is_none() && !self.is_taken[candidate] {
                self.join(candidate, at);
            }
        }
    }
}

/// Hashes of the item less each one member. They find an item whose leaves are all common, and only their
/// combination rare.
fn combinations(item: &Value) -> impl Iterator<Item = u64> {
    let hashes: Vec<u64> =
        item.members().iter().map(|member| FixedState::default().hash_one(member)).collect();
    let whole = hashes.iter().fold(0u64, |sum, hash| sum.wrapping_add(*hash));
    hashes.into_iter().map(move |hash| whole.wrapping_sub(hash)).chain([whole])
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

/// Whether each of `items` can be given a candidate of its own that `fits` it.
pub fn each_has_its_own(items: usize, candidates: usize, fits: impl Fn(usize, usize) -> bool) -> bool {
    let mut owner: Vec<Option<usize>> = vec![None; candidates];
    // The search that last reached each candidate, and from which item and that item's own candidate.
    let mut reached: Vec<Option<(usize, usize, Option<usize>)>> = vec![None; candidates];
    (0..items).all(|start| {
        // Lists mostly keep their order, so an item's own place is the first to try.
        let from_own_place = || (start.min(candidates)..candidates).chain(0..start.min(candidates));
        if let Some(free) = from_own_place().find(|&at| owner[at].is_none() && fits(start, at)) {
            owner[free] = Some(start);
            return true;
        }
        let mut pending = vec![(start, None)];
        while let Some((item, held)) = pending.pop() {
            for at in 0..candidates {
                if reached[at].is_some_and(|(search, ..)| search == start) || !fits(item, at) {
                    continue;
                }
                reached[at] = Some((start, item, held));
                if let Some(other) = owner[at] {
                    pending.push((other, Some(at)));
                    continue;
                }
                let mut freed = Some(at);
                while let Some((at, (_, item, held))) = freed.and_then(|at| Some((at, reached[at]?))) {
                    owner[at] = Some(item);
                    freed = held;
                }
                return true;
            }
        }
        false
    })
}

#[cfg(test)]
mod tests {
    use super::each_has_its_own;

    #[test]
    fn an_item_gives_way_to_one_that_has_no_other_choice() {
        let solve = |fits: &[&[usize]]| each_has_its_own(fits.len(), 3, |item, at| fits[item].contains(&at));
        assert!(solve(&[&[0, 1], &[1, 2], &[0]]));
        assert!(!solve(&[&[0, 1], &[1], &[0]]));
    }
}
