//! Which way access moves between two lists of rules.
//!
//! A list denies a request, allows it, or leaves it to rules elsewhere. A step from the first of these towards
//! "allows" is a widening, so a Deny that goes is one even where the list itself allows nothing.

use std::ops::ControlFlow;

use foldhash::HashSet;

use super::MAX_STEPS;
use super::cover::{Coverage, Covers};
use super::field::{Region, Test};
use crate::budget::Budget;

/// In the order in which they prevail: of several changes, the greatest is the direction of the whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Direction {
    #[default]
    Same,
    /// Nothing is newly allowed, and the two are not proved to be the same.
    Narrower,
    Unknown,
    Wider,
}

impl Direction {
    pub const WIDEST_FIRST: [Self; 4] = [Self::Wider, Self::Unknown, Self::Narrower, Self::Same];

    pub fn name(self) -> &'static str {
        match self {
            Self::Same => "same",
            Self::Narrower => "narrower",
            Self::Unknown => "unknown",
            Self::Wider => "wider",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effect {
    Allow,
    Deny,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Rule {
    pub effect: Effect,
    /// The lowest number decides, and a Deny wins a tie.
    pub priority: u32,
    pub region: Region,
}

impl Rule {
    pub fn allow(tests: impl IntoIterator<Item = Test>) -> Self {
        Self { effect: Effect::Allow, priority: 0, region: Region::from_iter(tests) }
    }

    fn overrides(&self, other: &Self) -> bool {
        match (self.effect, other.effect) {
            (Effect::Deny, Effect::Allow) => self.priority <= other.priority,
            (Effect::Allow, Effect::Deny) => self.priority < other.priority,
            _ => false,
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Outcome {
    pub direction: Direction,
    /// Some request that was denied is not any more.
    pub lifts_deny: bool,
    /// The direction is unknown because the comparison was given up.
    pub is_over_budget: bool,
}

/// Requests that a new rule allows, of which some may not have been allowed before.
pub struct Gain<'c, 'a> {
    comparison: &'c Comparison<'a>,
    question: Question<'a>,
}

impl Gain<'_, '_> {
    /// All that the rule applies to.
    pub fn region(&self) -> &Region {
        &self.question.rule.region
    }

    /// Whether a request that also passes these tests may be newly allowed.
    pub fn includes(&self, tests: &[Test]) -> bool {
        self.comparison.answer(self.question, tests) != Coverage::Covered
            && !self.comparison.covers.budget.is_spent()
    }
}

/// Whether a rule decides some request more kindly in the new list than the old list did.
#[derive(Clone, Copy)]
struct Question<'a> {
    /// A new Allow, or an old Deny.
    rule: &'a Rule,
    /// An old Deny that the Allow may now come before.
    against: Option<&'a Rule>,
}

type Ask<'v, 'a> = &'v mut dyn FnMut(Question<'a>) -> ControlFlow<()>;

pub struct Comparison<'a> {
    old: &'a [Rule],
    new: &'a [Rule],
    /// All that can make a request no widening: the old Allows and the new Denies.
    excuses: Vec<&'a Rule>,
    covers: Covers<'a>,
    /// The rules that both lists have.
    kept: HashSet<&'a Rule>,
}

fn with_effect(rules: &[Rule], effect: Effect) -> impl Iterator<Item = &Rule> {
    rules.iter().filter(move |rule| rule.effect == effect)
}

impl<'a> Comparison<'a> {
    pub fn new(old: &'a [Rule], new: &'a [Rule]) -> Self {
        let excuses: Vec<_> = with_effect(old, Effect::Allow).chain(with_effect(new, Effect::Deny)).collect();
        let covers = Covers::new(excuses.iter().map(|rule| &rule.region).collect());
        let known: HashSet<_> = old.iter().filter(|rule| !rule.region.has_hole()).collect();
        Self { old, new, excuses, covers, kept: new.iter().filter(|rule| known.contains(rule)).collect() }
    }

    pub fn outcome(&self) -> Outcome {
        let lifted = self.worst(Self::lifted_denials);
        let widening = match lifted {
            Coverage::Uncovered => lifted,
            _ => lifted.max(self.worst(Self::gains)),
        };
        let is_same = || {
            let backward = Self::new(self.new, self.old);
            backward.worst(Self::lifted_denials) == Coverage::Covered
                && backward.worst(Self::gains) == Coverage::Covered
        };
        let direction = match widening {
            Coverage::Uncovered => Direction::Wider,
            Coverage::InDoubt => Direction::Unknown,
            Coverage::Covered if is_same() => Direction::Same,
            Coverage::Covered => Direction::Narrower,
        };
        let is_over_budget = direction == Direction::Unknown && self.covers.budget.is_spent();
        Outcome { direction, lifts_deny: lifted == Coverage::Uncovered, is_over_budget }
    }

    /// Visits each part of the new rules that may allow what the old ones did not. It has a budget of its own.
    pub fn for_each_gain(mut self, mut visit: impl FnMut(&Gain)) {
        self.covers.budget = Budget::of(MAX_STEPS);
        let _ = self.gains(&mut |question| {
            let gain = Gain { comparison: &self, question };
            if gain.includes(&[]) {
                visit(&gain);
            }
            self.within_budget()
        });
    }

    fn within_budget(&self) -> ControlFlow<()> {
        if self.covers.budget.is_spent() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn changed(&self, rules: &'a [Rule], effect: Effect) -> impl Iterator<Item = &'a Rule> {
        with_effect(rules, effect).filter(|rule| !self.kept.contains(rule))
    }

    /// Asks of each old Deny whether the new list still has one for its requests.
    fn lifted_denials(&self, ask: Ask<'_, 'a>) -> ControlFlow<()> {
        self.changed(self.old, Effect::Deny).try_for_each(|rule| ask(Question { rule, against: None }))
    }

    /// Asks of each new Allow whether it allows what no old one did, or what an old Deny stopped.
    fn gains(&self, ask: Ask<'_, 'a>) -> ControlFlow<()> {
        let changed: Vec<_> = self.changed(self.new, Effect::Allow).collect();
        changed.iter().try_for_each(|rule| ask(Question { rule, against: None }))?;

        let all: Vec<_> = with_effect(self.new, Effect::Allow).collect();
        let Some(first) = all.iter().min_by_key(|rule| rule.priority) else {
            return ControlFlow::Continue(());
        };
        for denial in with_effect(self.old, Effect::Deny) {
            let is_kept = self.kept.contains(denial);
            if (is_kept && denial.overrides(first)) || self.is_denied_before(denial, first) {
                continue;
            }
            for rule in if is_kept { &changed } else { &all } {
                ask(Question { rule, against: Some(denial) })?;
            }
        }
        ControlFlow::Continue(())
    }

    /// Whether new Denies that override `allow` hold all that `denial` did.
    fn is_denied_before(&self, denial: &Rule, allow: &Rule) -> bool {
        let target = Vec::from_iter(denial.region.tests());
        !self.covers.budget.is_spent()
            && self.covers.coverage(&target, &|index| self.excuses[index].overrides(allow))
                == Coverage::Covered
    }

    fn answer(&self, question: Question, further: &[Test]) -> Coverage {
        let budget = &self.covers.budget;
        if budget.is_spent() {
            return Coverage::InDoubt;
        }
        let rules = [Some(question.rule), question.against];
        let tests = rules.iter().flatten().flat_map(|rule| rule.region.tests());
        let adds_something = |test: &&Test| !further.iter().any(|it| it.implies(test, budget));
        let target: Vec<&Test> = tests.filter(adds_something).chain(further).collect();
        // An excuse counts only if it comes before the rule of the opposite effect that is in question.
        let counts = |index: usize| {
            let excuse = self.excuses[index];
            rules.iter().flatten().all(|rule| rule.effect == excuse.effect || excuse.overrides(rule))
        };
        self.covers.coverage(&target, &counts)
    }

    fn worst(&self, questions: impl Fn(&Self, Ask<'_, 'a>) -> ControlFlow<()>) -> Coverage {
        let mut worst = Coverage::Covered;
        let _ = questions(self, &mut |question| {
            worst = worst.max(self.answer(question, &[]));
            if worst == Coverage::Uncovered { ControlFlow::Break(()) } else { self.within_budget() }
        });
        if self.covers.budget.is_spent() { Coverage::InDoubt } else { worst }
    }
}
