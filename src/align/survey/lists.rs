//! Laying a resource's shape beside both sides of its change, and voting on each list.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::Survey;
use super::computed::{cure, is_ascending};
use super::place::{Place, Subject};
use super::rules::{changes_precedence, have_different_outcomes};
use super::votes::{cures, votes};
use crate::align::ballot::{Request, Vote, Voter};
use crate::align::pairing::{api_order, partners};
use crate::align::placement::{Placement, Standing, Unplaced, place_items};
use crate::analysis::eval::{List, Member, Sequence, Shape, Spot};
use crate::compare::key_repeats;
use crate::value::Value;

/// The two sides of one list.
struct Sides<'v> {
    stored: &'v [Value],
    planned: &'v [Value],
    /// For each planned item, its index among the stored ones.
    partners: Vec<Option<usize>>,
    /// The planned items in the API's order.
    wanted: Vec<usize>,
}

impl Sides<'_> {
    fn is_reordered(&self) -> bool {
        !self.wanted.is_sorted()
    }
}

impl<'s> Survey<'s, '_> {
    fn voter(&self, subject: &Subject<'_>, place: &Place<'_>) -> Rc<Voter> {
        let (index, count) = self.plan;
        let plan = (count > 1).then_some(index + 1);
        Rc::new(Voter {
            name: place.name(subject),
            block: subject.block.clone(),
            is_sensitive: place.is_sensitive,
            has_known_order: place.has_known_order(),
            plan,
        })
    }

    pub(super) fn visit(
        &mut self,
        subject: &Subject<'_>,
        place: &Place<'s>,
        member: &Member,
        before: &Value,
        after: &Value,
    ) {
        let (shape, catalog) = (&member.shape, self.options.catalog);
        if let Some(expression) = &member.written_at {
            let may_be_sorted = matches!(after, Value::List(_)) && is_ascending(before.items());
            self.ballot.vote(expression.clone(), &self.voter(subject, place), Vote::Sort(may_be_sorted));
        }
        let has_literals = !shape.children().is_empty();
        if (!has_literals && before == after) || !self.evaluator.spend(1) {
            return;
        }
        match (shape, after) {
            (Shape::List(_) | Shape::Unknown(_) | Shape::Scalar(_), Value::List(planned)) => {
                let partners = partners(before.items(), planned);
                let sides = Sides { stored: before.items(), planned, wanted: api_order(&partners), partners };
                self.visit_list(subject, place, member, &sides);
            }
            (Shape::List(list), Value::Map(_)) if list.items.len() == 1 => {
                self.visit(subject, place, &list.items[0].shape.clone().into(), before, after);
            }
            (Shape::Map(_) | Shape::Unknown(_) | Shape::Scalar(_), Value::Map(_)) => {
                let pairs = before.zip_members(after).into_iter();
                let mut sides: HashMap<_, _> = pairs
                    .map(|(key, old, new)| (key, [old, new].map(|side| side.unwrap_or(&Value::Null))))
                    .collect();
                let unknown = Member::from(Shape::unknown());
                let members: Vec<(&str, _)> = match shape {
                    Shape::Map(members) => {
                        members.iter().map(|(key, member)| (key.as_str(), member)).collect()
                    }
                    _ => after.members().iter().map(|(key, _)| (key.as_str(), &unknown)).collect(),
                };
                for (key, member) in members {
                    let [old, new] = sides.remove(key).unwrap_or([&Value::Null; 2]);
                    self.visit(subject, &place.under_key(key, subject, catalog), member, old, new);
                }
            }
            _ => match after.document() {
                Some(document) if matches!(shape, Shape::Encoded(_)) || !has_literals => {
                    let inner =
                        if let Shape::Encoded(inner) = shape { (**inner).clone() } else { Shape::unknown() };
                    self.visit(
                        subject,
                        &place.in_document(),
                        &inner.into(),
                        &before.document().unwrap_or_default(),
                        &document,
                    );
                }
                _ if subject.is_new && *after == Value::Unknown => {}
                _ => drop(self.evaluator.consume([shape], &|| place.name(subject))),
            },
        }
    }

    fn visit_list(&mut self, subject: &Subject<'_>, place: &Place<'s>, member: &Member, sides: &Sides<'_>) {
        // A scalar where the plan has a list is an empty list, so that it is found to be stale.
        let fallback =
            if member.shape.as_text().is_some() { List::default() } else { List::unknown(Sequence::Tuple) };
        let written = if let Shape::List(list) = &member.shape { list } else { &fallback };
        let (list, placement) = self.placed(written, sides);
        let voter = self.voter(subject, place);
        match (objection(subject, place, sides, &placement), &placement) {
            (None, Ok(placement)) => {
                self.vote(subject, place, (list, member.written_at.as_ref()), sides, placement)
            }
            (objection, _) => {
                if !ignores_order(place, list, sides) {
                    self.evaluator.consume_positions(list, &|| voter.name.clone());
                }
                let reason = objection.filter(|_| sides.is_reordered() && subject.is_selected);
                self.ballot.left.extend(reason.map(|reason| (voter.clone(), reason.to_owned())));
            }
        }
        let mut shapes = vec![Shape::unknown(); sides.planned.len()];
        match &placement {
            Ok(placement) => {
                for (item, index) in list.items.iter().zip(&placement.indices) {
                    index.iter().for_each(|index| shapes[*index] = item.shape.clone());
                }
            }
            Err(_) => {
                self.evaluator.consume(member.shape.children(), &|| voter.name.clone());
                if sides.is_reordered() {
                    return;
                }
            }
        }
        for (index, shape) in shapes.into_iter().enumerate() {
            let partner = sides.partners[index];
            let subject = Subject {
                is_new: subject.is_new || partner.is_none(),
                block: subject.block.clone(),
                ..*subject
            };
            let before = partner.map_or(&Value::Null, |old| &sides.stored[old]);
            self.visit(&subject, &place.at_index(index), &shape.into(), before, &sides.planned[index]);
        }
    }

    /// The list, or the only one of its choices that can be the planned one, and where its items are.
    fn placed<'l>(&self, list: &'l List, sides: &Sides<'_>) -> (&'l List, Result<Placement, Unplaced>) {
        let place = |list: &List| {
            let mut paths: Vec<_> =
                list.items.iter().filter_map(|item| Some(&item.origin.as_ref()?.0.path)).collect();
            paths.dedup();
            let is_unedited = sides.is_reordered()
                && paths.iter().all(|path| (self.options.predates_plan)(path, self.plan.0));
            place_items(list, sides.planned, &sides.wanted, is_unedited)
        };
        let placements = list.choices.iter().map(|choice| (&**choice, place(choice)));
        let mut possible =
            placements.filter(|(_, placement)| placement.as_ref().err() != Some(&Unplaced::Stale));
        match (possible.next(), possible.next()) {
            (Some(only), None) => only,
            _ => (list, place(list)),
        }
    }

    fn vote(
        &mut self,
        subject: &Subject<'_>,
        place: &Place<'_>,
        source: (&List, Option<&Spot>),
        sides: &Sides<'_>,
        placement: &Placement,
    ) {
        let (list, voter) = (source.0, self.voter(subject, place));
        let is_open = sides.is_reordered() && placement.standing == Standing::AsPlanned;
        if is_open && !cures(list, placement, &sides.partners, &sides.wanted) {
            self.evaluator.consume_positions(list, &|| voter.name.clone());
            // A second run on the same plan finds the `sort()` that the first one wrote.
            if subject.is_selected && !(list.is_ascending && is_ascending(sides.stored)) {
                match cure(subject, place, source, sides.stored, &sides.wanted) {
                    Ok(expression) => self
                        .ballot
                        .requests
                        .push(Request { voter, spots: vec![(expression.clone(), Vote::Sort(true))] }),
                    Err(reason) => self.ballot.left.push((voter, reason)),
                }
            }
            return;
        }
        let has_meaning =
            place.has_meaning || (place.may_hold_rules() && have_different_outcomes(sides.planned));
        // A quiet reader whose value is in another order than the source is a set, or is ignored.
        if ignores_order(place, list, sides)
            || placement.standing == Standing::Neither
            || (subject.is_new && !has_meaning)
        {
            return;
        }
        let votes = votes(list, placement, &sides.partners, !sides.is_reordered());
        for (literal, order) in &votes {
            self.ballot.vote(literal.clone(), &voter, Vote::Order(order.clone()));
        }
        if is_open && subject.is_selected {
            let changing = votes.into_iter().filter(|(_, order)| !order.is_sorted());
            let spots = changing.map(|(literal, order)| (literal, Vote::Order(order))).collect();
            self.ballot.requests.push(Request { voter, spots });
        }
    }
}

fn ignores_order(place: &Place<'_>, list: &List, sides: &Sides<'_>) -> bool {
    !sides.is_reordered() && (list.sequence == Sequence::Set || place.forgives_order())
}

/// Why a list must stay as it is.
fn objection(
    subject: &Subject<'_>,
    place: &Place<'_>,
    sides: &Sides<'_>,
    placement: &Result<Placement, Unplaced>,
) -> Option<&'static str> {
    const STALE: &str = "the source matches neither side of the plan, so the plan is stale; plan again";
    let is_reordered = sides.is_reordered();
    Some(match placement {
        _ if is_reordered && place.has_meaning && !subject.is_named => {
            "its order has a meaning; if the API reorders it all the same, name the resource with --target"
        }
        _ if is_reordered
            && !subject.is_named
            && place.may_hold_rules()
            && changes_precedence(sides.planned, &sides.wanted) =>
        {
            "its items differ in their action or effect, so they may be rules that apply in order; \
             if the API reorders them all the same, name the resource with --target"
        }
        _ if is_reordered
            && (key_repeats(sides.stored) || key_repeats(sides.planned) || has_twins(sides.planned)) =>
        {
            "a key repeats in it, so its order decides which one counts"
        }
        Err(Unplaced::Indistinct) => {
            "its items cannot be told apart by their values; if its file is newer than the plan, plan again"
        }
        Err(Unplaced::Stale) => STALE,
        Ok(placement) if is_reordered && placement.standing == Standing::Neither => STALE,
        Ok(_) => return None,
    })
}

fn has_twins(items: &[Value]) -> bool {
    let mut seen = HashSet::default();
    !items.iter().filter(|item| !item.has_unknown()).all(|item| seen.insert(item))
}
