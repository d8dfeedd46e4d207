//! The fields of a request, tests of them, and regions: the requests that pass all of some tests.

use std::borrow::Cow;

use super::member::{Fit, Member};
use super::set::Set;
use crate::budget::Budget;

/// How many values a request has for a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Presence {
    One,
    Optional,
    Many,
}

/// One part of a request, such as its action, its port or a condition key.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Field {
    pub presence: Presence,
    /// Empty for a condition whose key is not known yet.
    pub name: Cow<'static, str>,
    /// How a condition reads the value, such as text or a number. Two readings of one name prove nothing about each
    /// other.
    pub reading: Option<String>,
}

impl Field {
    pub fn named(name: &'static str) -> Self {
        Self { presence: Presence::One, name: name.into(), reading: None }
    }

    /// Whether a test of this field may restrict the other in a way that is not modelled.
    pub(super) fn may_restrict(&self, other: &Self) -> bool {
        self != other && other.presence != Presence::One && (self.name == other.name || self.name.is_empty())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Test {
    pub field: Field,
    pub set: Set,
    /// The value must lie outside the set.
    pub excludes: bool,
    pub passes_if_absent: bool,
}

impl Test {
    /// That the field's one value lies in the set.
    pub fn of(name: &'static str, set: impl Into<Set>) -> Self {
        Self { field: Field::named(name), set: set.into(), excludes: false, passes_if_absent: false }
    }

    /// The same test with one member in place of the set.
    pub fn only(&self, member: &Member) -> Self {
        Self { field: self.field.clone(), set: member.clone().into(), ..*self }
    }

    /// Whether only a value in the set passes.
    pub fn is_positive(&self) -> bool {
        !self.excludes && !self.passes_if_absent
    }

    /// Whether a value passes, given whether it lies in the set.
    pub(super) fn passes(&self, inside: Fit) -> Fit {
        if self.excludes { inside.opposite() } else { inside }
    }

    /// Whether all that passes this test passes the other, as far as one member against another shows.
    pub(super) fn implies(&self, other: &Self, budget: &Budget) -> bool {
        let (few, many) = if self.excludes { (&other.set, &self.set) } else { (&self.set, &other.set) };
        self.field == other.field
            && self.excludes == other.excludes
            && (other.passes_if_absent || !self.passes_if_absent)
            && few.members().iter().all(|member| many.holds(member, budget))
    }
}

/// With no test it is every request.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Region(Vec<Test>);

impl FromIterator<Test> for Region {
    fn from_iter<I: IntoIterator<Item = Test>>(tests: I) -> Self {
        let always_passes = |test: &Test| {
            test.field.presence == Presence::One
                && !test.excludes
                && test.set.members() == [Member::Everything]
        };
        Self(tests.into_iter().filter(|test| !always_passes(test)).collect())
    }
}

impl Region {
    pub fn tests(&self) -> &[Test] {
        &self.0
    }

    /// The first test of the field. There is none where any value passes.
    pub fn test(&self, name: &str) -> Option<&Test> {
        self.0.iter().find(|test| test.field.name == name)
    }

    pub(super) fn has_hole(&self) -> bool {
        self.0.iter().any(|test| test.set.members().contains(&Member::Hole))
    }
}
