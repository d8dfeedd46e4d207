//! Seeded random changes, judged by trying every request over a small alphabet. The judges use nothing of the product.

mod firewalls;
mod policies;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::{Context, Direction, DirectionRows, Sides, assess};
use crate::value::Value;

const PAIRS: usize = 2000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Decision {
    Denied,
    Undecided,
    Allowed,
}

/// What a judge found.
#[derive(Default)]
struct Truth {
    widens: bool,
    narrows: bool,
}

impl Truth {
    fn note(&mut self, old: Decision, new: Decision) {
        self.widens |= new > old;
        self.narrows |= new < old;
    }
}

fn direction(
    resource_type: &str,
    before: Option<serde_json::Value>,
    after: Option<serde_json::Value>,
) -> Direction {
    let [before, after] =
        [before, after].map(|side| side.map(|json| Value::parse(&json.to_string()).unwrap()));
    let members = before.iter().chain(&after).flat_map(Value::members);
    let changed: Vec<&str> = members.map(|(name, _)| name.as_str()).collect();
    let sides = Sides { before: before.as_ref(), after: after.as_ref() };
    let context = Context { account: None, policy_text: &|_, _, _| None };
    assess(&DirectionRows::of(resource_type), sides, &changed, context).direction
}

/// Nothing wider is called narrower or the same, and nine in ten of the changes that widen nothing are proved so.
fn check<S: Strategy>(name: &str, changes: S, judge: impl Fn(&S::Value) -> (Truth, Direction)) {
    let mut runner = TestRunner::new(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() });
    let mut of_harmless = Vec::new();
    let mut of_wider = Vec::new();
    for _ in 0..PAIRS {
        let change = changes.new_tree(&mut runner).unwrap().current();
        let (truth, direction) = judge(&change);
        assert!(!truth.widens || direction > Direction::Narrower, "wider, but {direction:?}: {change:#?}");
        assert!(!truth.narrows || direction != Direction::Same, "not the same: {change:#?}");
        if truth.widens { of_wider.push(direction) } else { of_harmless.push(direction) }
    }
    let proved = of_harmless.iter().filter(|it| **it <= Direction::Narrower).count();
    let misnamed = of_harmless.iter().filter(|it| **it == Direction::Wider).count();
    let named = of_wider.iter().filter(|it| **it == Direction::Wider).count();
    println!("{name}: of {} harmless, {proved} proved and {misnamed} called wider", of_harmless.len());
    println!("{name}: of {} wider, {named} called wider", of_wider.len());
    assert!(of_harmless.len().min(of_wider.len()) > PAIRS / 5, "too few of one kind to tell");
    assert!(proved * 10 >= of_harmless.len() * 9);
    assert!(named * 10 >= of_wider.len() * 8);
}

/// Two lists that share some items, differ in some, and hold one item before and after an edit.
fn edited<T: Clone + std::fmt::Debug, S: Strategy<Value = T>>(
    item: impl Fn() -> S,
    edit: fn(T, T, usize) -> T,
) -> impl Strategy<Value = [Vec<T>; 2]> {
    let some = |most| prop::collection::vec(item(), 0..=most);
    (some(3), some(2), some(1), item(), item(), 0..6usize).prop_map(
        move |(kept, gone, come, old, donor, part)| {
            let new = edit(old.clone(), donor, part);
            [[kept.clone(), gone, vec![old]].concat(), [vec![new], come, kept].concat()]
        },
    )
}
