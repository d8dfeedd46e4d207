//! Cutting the values of a member into the few classes that some sets can tell apart.

use super::glob::{Classes, Glob};
use super::member::{Axis, Fit, Member, Span};
use super::set::Set;
use crate::budget::Budget;

/// For each class, whether it lies in each of the sets. Every value of the member is in some class.
type Samples<'a> = Box<dyn Iterator<Item = Vec<Fit>> + 'a>;

pub fn samples<'a>(member: &'a Member, sets: &'a [&Set], budget: &'a Budget) -> Samples<'a> {
    match member {
        Member::Everything => of_everything(sets, budget),
        Member::Span(span) => of_span(*span, sets, budget),
        Member::Glob(glob) if !glob.is_literal() && !glob.has_variable() => of_glob(glob, sets, budget),
        _ => Box::new(std::iter::once(fits(member, sets, budget))),
    }
}

fn fits(member: &Member, sets: &[&Set], budget: &Budget) -> Vec<Fit> {
    sets.iter().map(|set| set.fit(member, budget)).collect()
}

fn members<'a>(sets: &'a [&Set], budget: &Budget) -> impl Iterator<Item = &'a Member> + use<'a> {
    budget.spend(sets.iter().map(|set| set.members().len()).sum());
    sets.iter().flat_map(|set| set.members())
}

fn spans<'a>(sets: &'a [&Set], budget: &Budget) -> impl Iterator<Item = Span> + use<'a> {
    members(sets, budget)
        .filter_map(|member| if let Member::Span(span) = member { Some(*span) } else { None })
}

fn of_everything<'a>(sets: &'a [&Set], budget: &'a Budget) -> Samples<'a> {
    let whole = |axis| of_span(Span::whole(axis), sets, budget);
    let classes = match spans(sets, budget).next().map(|span| span.axis) {
        Some(Axis::Number) => whole(Axis::Number),
        Some(Axis::Ipv4 | Axis::Ipv6) => Box::new(whole(Axis::Ipv4).chain(whole(Axis::Ipv6))),
        None => of_glob(&Glob::wild("*"), sets, budget),
    };
    // The classes hold these values already, but cannot show that a name added to `NotPrincipal` makes a difference.
    let names = members(sets, budget).filter(|member| matches!(member, Member::Name(_)));
    Box::new(classes.chain(names.map(|name| fits(name, sets, budget))))
}

/// A new class starts wherever a range starts or ends.
fn of_span<'a>(within: Span, sets: &'a [&Set], budget: &'a Budget) -> Samples<'a> {
    let on_axis = spans(sets, budget).filter(|span| span.axis == within.axis);
    let cuts = on_axis.flat_map(|span| [span.low, span.high.saturating_add(1)]).chain([within.low]);
    let mut cuts: Vec<u128> = cuts.filter(|cut| (within.low..=within.high).contains(cut)).collect();
    cuts.sort_unstable();
    cuts.dedup();
    let point = move |cut| Member::Span(Span { low: cut, high: cut, ..within });
    Box::new(cuts.into_iter().map(move |cut| fits(&point(cut), sets, budget)))
}

fn of_glob<'a>(within: &Glob, sets: &'a [&Set], budget: &'a Budget) -> Samples<'a> {
    let whole = Member::from(within.clone());
    let mut least = Vec::new();
    // The patterns that may hold a part of it, each with the index of its set.
    let mut partial: Vec<(usize, &Glob)> = Vec::new();
    for (index, set) in sets.iter().enumerate() {
        if set.holds(&whole, budget) {
            least.push(Fit::Yes);
            continue;
        }
        least.push(set.least_fit());
        for member in set.related(within.head()) {
            match member {
                Member::Glob(glob) => partial.push((index, glob)),
                Member::Hole | Member::Span(_) => least[index] = Fit::Maybe,
                _ => {}
            }
        }
    }
    if partial.is_empty() {
        return Box::new(std::iter::once(least));
    }
    let classes = Classes::new(within, partial.iter().map(|(_, glob)| *glob), budget);
    Box::new(classes.map(move |matching| {
        let mut fits = least.clone();
        for (index, glob) in matching.into_iter().map(|at| partial[at]) {
            fits[index] = fits[index].max(if glob.has_variable() { Fit::Maybe } else { Fit::Yes });
        }
        fits
    }))
}
