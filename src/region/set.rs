//! The values that a list in a rule stands for.

use super::heads::related;
use super::member::{Axis, Fit, Member, Span};
use crate::budget::Budget;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Set {
    /// Sorted by their heads.
    members: Vec<Member>,
    has_names: bool,
}

fn order(member: &Member) -> (&str, &Member) {
    (member.head(), member)
}

impl FromIterator<Member> for Set {
    fn from_iter<I: IntoIterator<Item = Member>>(members: I) -> Self {
        let mut members = Vec::from_iter(members);
        let has_whole = |axis| members.contains(&Member::Span(Span::whole(axis)));
        if members.contains(&Member::Everything) || (has_whole(Axis::Ipv4) && has_whole(Axis::Ipv6)) {
            members = vec![Member::Everything];
        }
        members.sort_unstable_by(|a, b| order(a).cmp(&order(b)));
        members.dedup();
        Self { has_names: members.iter().any(Member::is_named), members }
    }
}

impl From<Member> for Set {
    fn from(member: Member) -> Self {
        Self::from_iter([member])
    }
}

impl Set {
    pub fn members(&self) -> &[Member] {
        &self.members
    }

    /// The members that may share a value with one that starts with `head`, names apart.
    pub fn related(&self, head: &str) -> impl Iterator<Item = &Member> {
        related(&self.members, Member::head, head).flatten()
    }

    fn lists(&self, member: &Member) -> bool {
        *member != Member::Hole && self.members.binary_search_by(|it| order(it).cmp(&order(member))).is_ok()
    }

    /// Whether one member provably holds all of `inner`.
    pub(super) fn holds(&self, inner: &Member, budget: &Budget) -> bool {
        budget.spend(1);
        let contains = |outer: &Member| {
            budget.spend(1);
            outer.contains(inner)
        };
        !budget.is_spent() && (self.lists(inner) || self.related(inner.head()).any(contains))
    }

    /// The fit of a value that no pattern or range of the set matches.
    pub(super) fn least_fit(&self) -> Fit {
        if self.has_names { Fit::Unlikely } else { Fit::No }
    }

    /// As [`Member::fit`], for the member that fits best.
    pub(super) fn fit(&self, inner: &Member, budget: &Budget) -> Fit {
        if self.holds(inner, budget) {
            return Fit::Yes;
        }
        let least =
            if inner.is_named() && !self.members.is_empty() { Fit::Unlikely } else { self.least_fit() };
        let affordable = self.related(inner.head()).take_while(|_| !budget.is_spent());
        affordable.map(|outer| outer.fit(inner, budget)).fold(least, Fit::max)
    }
}
