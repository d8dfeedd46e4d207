//! Whether some regions together hold every request of another, the target.
//!
//! The search takes one field at a time. It cuts the target's values there into classes, and goes on with the regions
//! that hold each class. When no region is left, it has found a request that none of them holds.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::MAX_STEPS;
use super::field::{Field, Presence, Region, Test};
use super::index::{Among, Index, Reach};
use super::member::{Fit, Member};
use super::samples::samples;
use crate::budget::Budget;

/// The search recurses once for each field.
const MOST_FIELDS: usize = 100;
/// With more regions in reach than this, the members of a target's list are looked up one by one.
const FEW_REGIONS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Coverage {
    Covered,
    InDoubt,
    Uncovered,
}

/// Stops at the first that is uncovered, or when the budget is spent.
fn worst(parts: impl Iterator<Item = Coverage>, budget: &Budget) -> Coverage {
    let mut worst = Coverage::Covered;
    for part in parts {
        worst = worst.max(part);
        if worst == Coverage::Uncovered || budget.is_spent() {
            break;
        }
    }
    if budget.is_spent() { Coverage::InDoubt } else { worst }
}

/// A test of the target by which regions can be looked up.
struct Key<'r> {
    /// Its position in the target.
    place: usize,
    index: Rc<Index<'r>>,
    reach: Reach,
}

/// Regions, indexed so that a target meets only those that may overlap it.
pub struct Covers<'r> {
    regions: Vec<&'r Region>,
    indices: RefCell<HashMap<Field, Rc<Index<'r>>>>,
    pub budget: Budget,
}

impl<'r> Covers<'r> {
    pub fn new(regions: Vec<&'r Region>) -> Self {
        Self { regions, indices: RefCell::default(), budget: Budget::of(MAX_STEPS) }
    }

    /// Whether the regions whose index `counts` accepts hold all requests that pass the target's tests.
    pub fn coverage(&self, target: &[&Test], counts: &dyn Fn(usize) -> bool) -> Coverage {
        let keys = if self.regions.is_empty() { Vec::new() } else { self.keys(target) };
        let regions_per_member =
            |key: &Key, among| key.reach.among(among).div_ceil(target[key.place].set.members().len().max(1));
        let Some(best) = keys.iter().min_by_key(|key| regions_per_member(key, Among::All)) else {
            return self.search(target, (0..self.regions.len()).collect(), counts);
        };
        // Fewer regions are proof enough, and usually one that names the same thing is all it takes.
        let naming = keys.iter().filter(|key| key.reach.among(Among::Specific) > 0);
        if let Some(key) = naming.min_by_key(|key| regions_per_member(key, Among::Specific)) {
            let coverage = self.look_up(target, key, Among::Specific, counts);
            let has_met_all = key.place == best.place && key.reach.is_all_specific();
            if coverage == Coverage::Covered || has_met_all {
                return coverage;
            }
        }
        self.look_up(target, best, Among::All, counts)
    }

    fn keys(&self, target: &[&Test]) -> Vec<Key<'r>> {
        let key = |(place, test): (usize, &&Test)| {
            let index = self.index(&test.field);
            self.budget.spend(test.set.members().len());
            Key { place, reach: index.reach(test), index }
        };
        target.iter().enumerate().filter(|(_, test)| test.is_positive()).map(key).collect()
    }

    fn index(&self, field: &Field) -> Rc<Index<'r>> {
        let mut indices = self.indices.borrow_mut();
        if let Some(known) = indices.get(field) {
            return Rc::clone(known);
        }
        let index = Rc::new(Index::of(&self.regions, field));
        self.budget.spend(index.size());
        indices.insert(field.clone(), Rc::clone(&index));
        index
    }

    fn look_up(&self, target: &[&Test], key: &Key, among: Among, counts: &dyn Fn(usize) -> bool) -> Coverage {
        let test = target[key.place];
        if key.reach.among(among) <= FEW_REGIONS {
            return self.search(target, key.index.regions(test, among), counts);
        }
        let for_member = |member| {
            let only = test.only(member);
            let mut part = target.to_vec();
            part[key.place] = &only;
            self.search(&part, key.index.regions(&only, among), counts)
        };
        worst(test.set.members().iter().map(for_member), &self.budget)
    }

    fn search(&self, target: &[&Test], mut indices: Vec<usize>, counts: &dyn Fn(usize) -> bool) -> Coverage {
        self.budget.spend(1 + indices.len());
        indices.sort_unstable();
        indices.dedup();
        let mut open_tests = Vec::new();
        for index in indices.into_iter().filter(|&index| counts(index)) {
            let is_open = |test: &&Test| !target.iter().any(|given| given.implies(test, &self.budget));
            let open: Vec<&Test> = self.regions[index].tests().iter().filter(is_open).collect();
            if open.is_empty() {
                return Coverage::Covered;
            }
            open_tests.push(open);
        }
        let live: Vec<Live> = (0..open_tests.len()).map(|region| Live { region, is_sure: true }).collect();
        Search { target, maybe_empty: maybe_empty(target), open_tests, budget: &self.budget }
            .after(&[], &live)
    }
}

/// The fields in which the target may let no value pass. One that has a single list of values is not among them.
fn maybe_empty<'t>(target: &[&'t Test]) -> Vec<&'t Field> {
    let is_one_list =
        |tests: &[&Test]| matches!(tests, [only] if !only.excludes && !only.set.members().is_empty());
    let mut tests = target.to_vec();
    tests.sort_unstable_by_key(|test| &test.field);
    let by_field = tests.chunk_by(|a, b| a.field == b.field);
    by_field.filter(|tests| !is_one_list(tests)).map(|tests| &tests[0].field).collect()
}

/// A region that may hold the class of requests that the search has narrowed down to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Live {
    region: usize,
    is_sure: bool,
}

struct Search<'a> {
    target: &'a [&'a Test],
    /// Any other field of the target matters only where a region tests it.
    maybe_empty: Vec<&'a Field>,
    /// For each region, the tests that the target does not imply.
    open_tests: Vec<Vec<&'a Test>>,
    budget: &'a Budget,
}

impl<'a> Search<'a> {
    /// Fields are taken in their order, and `done` holds those that were.
    fn after(&self, done: &[&'a Field], live: &[Live]) -> Coverage {
        self.budget.spend(1 + live.len());
        let is_ahead = |field: &&Field| done.last().is_none_or(|last| field > last);
        let ahead =
            |live: &Live| self.open_tests[live.region].iter().map(|test| &test.field).filter(is_ahead);
        if live.iter().any(|live| live.is_sure && ahead(live).next().is_none()) {
            return Coverage::Covered;
        }
        let in_target = self.maybe_empty.iter().copied().filter(is_ahead);
        match in_target.chain(live.iter().flat_map(ahead)).min() {
            None if live.is_empty() => Coverage::Uncovered,
            Some(field) if done.len() < MOST_FIELDS => self.split(field, &[done, &[field]].concat(), live),
            _ => Coverage::InDoubt,
        }
    }

    fn split(&self, field: &Field, done: &[&'a Field], live: &[Live]) -> Coverage {
        let mut given: Vec<&Test> = self.target.iter().copied().filter(|test| test.field == *field).collect();
        let may_be_absent = field.presence != Presence::One && given.iter().all(|test| test.passes_if_absent);
        // The values to try are those of the target's shortest list, which they pass by construction.
        let listing = (0..given.len()).filter(|&at| !given[at].excludes);
        let shortest = listing.min_by_key(|&at| given[at].set.members().len());
        let members = shortest.map_or(&[Member::Everything][..], |at| given.remove(at).set.members());

        let mut tests = given.clone();
        let mut owners = Vec::new();
        for (place, live) in live.iter().enumerate() {
            for test in self.open_tests[live.region].iter().filter(|test| test.field == *field) {
                tests.push(test);
                owners.push(place);
            }
        }
        let sets: Vec<_> = tests.iter().map(|test| &test.set).collect();
        let present = members.iter().flat_map(|member| samples(member, &sets, self.budget));
        let present =
            present.map(|fits| tests.iter().zip(fits).map(|(test, fit)| test.passes(fit)).collect());
        let absent = may_be_absent.then(|| tests.iter().map(|test| test.passes_if_absent.into()).collect());
        let several = (field.presence == Presence::Many).then(|| vec![Fit::Maybe; tests.len()]);

        let is_blurred = self.target.iter().any(|test| test.field.may_restrict(field));
        let mut seen = HashSet::default();
        let follow = |passes: Vec<Fit>| {
            self.budget.spend(1 + passes.len() + live.len());
            let (of_target, of_regions) = passes.split_at(given.len());
            let in_target = of_target.iter().copied().min().unwrap_or(Fit::Yes);
            let is_real = in_target >= Fit::Likely && !is_blurred;
            let left = remaining(live, owners.iter().copied().zip(of_regions.iter().copied()), is_real);
            let is_new = in_target != Fit::No && seen.insert(left.clone());
            if is_new { self.after(done, &left) } else { Coverage::Covered }
        };
        worst(absent.into_iter().chain(present).chain(several).map(follow), self.budget)
    }
}

/// The regions left after a class has met their tests. One that may not be in the target at all rules none out.
fn remaining(live: &[Live], results: impl Iterator<Item = (usize, Fit)>, is_real: bool) -> Vec<Live> {
    let mut fits = vec![Fit::Yes; live.len()];
    for (place, fit) in results {
        fits[place] = fits[place].min(fit);
    }
    let left = live.iter().zip(fits).filter(|(_, fit)| *fit >= Fit::Maybe || !is_real);
    left.map(|(live, fit)| Live { is_sure: live.is_sure && fit == Fit::Yes, ..*live }).collect()
}
