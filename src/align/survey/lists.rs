//! Laying a resource's shape beside both sides of its change, and voting on each list.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::Survey;
use crate::align::ballot::{Request, Vote, Voter};
use crate::align::pairing::{api_order, partners};
use crate::align::placement::{Placement, Standing, Unplaced, fit, place_items};
use crate::align::shape::{List, Member, Sequence, Shape, Spot};
use crate::align::values::address_in;
use crate::catalog::{Holds, Rewrite, Row};
use crate::plan::{Change, Order, key_repeats, order_in};
use crate::syntax::Value;

/// Fewer strings are too often in ascending order by chance.
const FEWEST_TO_SORT: usize = 4;

/// A resource instance or an output.
pub struct Subject<'s> {
    pub address: &'s str,
    pub resource_type: &'s str,
    pub block: Option<Spot>,
    /// The address and the arguments of the call, if it is in a module that is not local.
    pub foreign_call: Option<(&'s str, &'s Shape)>,
    pub is_new: bool,
    /// Whether it may ask for a change. Others only agree or object.
    pub is_selected: bool,
    /// Whether `--target` names the resource itself.
    pub is_named: bool,
    pub change: &'s Change,
}

/// A place inside a resource.
#[derive(Clone, Default)]
pub struct Place<'r> {
    /// The attribute's path as the catalogue spells it. It stops at a document or a free-form value.
    attribute: String,
    /// The same with indices, and keys below it.
    shown: String,
    /// The row of the attribute that holds this place.
    row: Option<&'r Row>,
    is_in_document: bool,
    has_meaning: bool,
    is_sensitive: bool,
}

impl<'s> Survey<'s, '_> {
    fn place_under(&self, subject: &Subject<'_>, outer: &Place<'s>, key: &str) -> Place<'s> {
        let mut place = outer.clone();
        if outer.is_in_document || outer.row.is_some_and(|row| row.holds == Holds::FreeForm) {
            let order = outer.row.map(|row| order_in(row.holds));
            place.has_meaning |= matches!(order, Some(Order::MattersUnder(keys)) if keys.contains(&key));
        } else {
            place.attribute = address_in(&outer.attribute, key);
            place.row = self.options.catalog.row(subject.resource_type, &place.attribute);
            let has_meaning =
                |row: &Row| matches!(row.holds, Holds::Ordered | Holds::OrderedJson | Holds::Opaque);
            place.has_meaning =
                place.row.is_some_and(has_meaning) || outer.row.is_some_and(|row| row.holds == Holds::Opaque);
        }
        // The keys inside a sensitive value are part of it.
        if outer.shown.is_empty() || !outer.is_sensitive {
            place.shown = address_in(&outer.shown, key);
            place.is_sensitive = subject.change.marks(&place.attribute);
        }
        place
    }

    pub(super) fn visit(
        &mut self,
        subject: &Subject<'_>,
        place: &Place<'s>,
        member: &Member,
        before: &Value,
        after: &Value,
    ) {
        let shape = &member.shape;
        let has_literals = !shape.children().is_empty();
        if (!has_literals && before == after) || !self.evaluator.spend(1) {
            return;
        }
        match (shape, after) {
            (_, Value::List(planned)) if !matches!(shape, Shape::Map(_) | Shape::Encoded(_)) => {
                self.visit_list(subject, place, member, before.items(), planned);
            }
            (Shape::List(list), Value::Map(_)) if list.items.len() == 1 => {
                self.visit(subject, place, &list.items[0].shape.clone().into(), before, after);
            }
            (Shape::Map(members), Value::Map(_)) => {
                let planned: HashMap<_, _> =
                    before.zip_members(after).into_iter().map(|(key, old, new)| (key, (old, new))).collect();
                for (key, member) in members.iter() {
                    let (old, new) = planned.get(key.as_str()).copied().unwrap_or_default();
                    let place = self.place_under(subject, place, key);
                    self.visit(
                        subject,
                        &place,
                        member,
                        old.unwrap_or(&Value::Null),
                        new.unwrap_or(&Value::Null),
                    );
                }
            }
            (Shape::Unknown(_) | Shape::Scalar(_), Value::Map(_)) => {
                for (key, old, new) in before.zip_members(after) {
                    if let (Some(old), Some(new)) = (old, new) {
                        self.visit(
                            subject,
                            &self.place_under(subject, place, key),
                            &Shape::unknown().into(),
                            old,
                            new,
                        );
                    }
                }
            }
            _ => match after.document() {
                Some(document) if matches!(shape, Shape::Encoded(_)) || !has_literals => {
                    let inner =
                        if let Shape::Encoded(inner) = shape { (**inner).clone() } else { Shape::unknown() };
                    let place = Place { is_in_document: true, ..place.clone() };
                    self.visit(
                        subject,
                        &place,
                        &inner.into(),
                        &before.document().unwrap_or_default(),
                        &document,
                    );
                }
                _ if subject.is_new && *after == Value::Unknown => {}
                _ => drop(self.evaluator.consume([shape], &|| name(subject, place))),
            },
        }
    }

    fn visit_list(
        &mut self,
        subject: &Subject<'_>,
        place: &Place<'s>,
        member: &Member,
        stored: &[Value],
        planned: &[Value],
    ) {
        let unknown = List::unknown(Sequence::Tuple);
        let list = if let Shape::List(list) = &member.shape { list } else { &unknown };
        let partners = partners(stored, planned);
        let wanted = api_order(&partners);
        let is_reordered = !wanted.is_sorted();
        let voter = Rc::new(Voter {
            name: name(subject, place),
            block: subject.block.clone(),
            is_sensitive: place.is_sensitive,
        });
        let placement = place_items(list, planned, &wanted);

        if let Some(expression) = &member.written_at {
            let is_ascending = stored.iter().all(|item| item.as_str().is_some()) && stored.is_sorted();
            self.ballot.vote(expression.clone(), &voter, Vote::Sort(is_ascending));
        }
        let ignores_order = !is_reordered
            && (list.sequence == Sequence::Set
                || (place.row.is_some_and(forgives_order) && !place.has_meaning));
        let objection = match &placement {
            _ if is_reordered && place.has_meaning && !subject.is_named => {
                Some("its order has a meaning; if the API reorders it all the same, name the resource with --target".to_owned())
            }
            _ if is_reordered && (key_repeats(stored) || key_repeats(planned) || has_twins(planned)) => {
                Some("a key repeats in it, so its order decides which one counts".to_owned())
            }
            Err(Unplaced::Indistinct) => Some("its items cannot be told apart without running Terraform".to_owned()),
            Err(Unplaced::Stale) => Some(STALE.to_owned()),
            Ok(placement) if is_reordered && placement.standing == Standing::Neither => Some(STALE.to_owned()),
            Ok(_) => None,
        };
        match (objection, &placement) {
            (None, Ok(placement)) => {
                // A quiet reader whose value is in another order than the source is a set, or is ignored.
                let abstains = ignores_order
                    || placement.standing == Standing::Neither
                    || (subject.is_new && !place.has_meaning);
                let votes =
                    if abstains { Vec::new() } else { votes(list, placement, &partners, !is_reordered) };
                let is_open = is_reordered && placement.standing == Standing::AsPlanned;
                if is_open && !cures(list, placement, &partners, &wanted) {
                    self.evaluator.consume_positions(list, &|| voter.name.clone());
                    self.computed(subject, place, member, &voter, stored, &wanted);
                } else {
                    votes.iter().for_each(|(literal, order)| {
                        self.ballot.vote(literal.clone(), &voter, Vote::Order(order.clone()))
                    });
                    if is_open && subject.is_selected {
                        let changing = votes.into_iter().filter(|(_, order)| !order.is_sorted());
                        let spots = changing.map(|(literal, order)| (literal, Vote::Order(order))).collect();
                        self.ballot.requests.push(Request { voter: voter.clone(), spots });
                    }
                }
            }
            (objection, _) => {
                if !ignores_order {
                    self.evaluator.consume_positions(list, &|| voter.name.clone());
                }
                self.ballot.left.extend(
                    objection
                        .filter(|_| is_reordered && subject.is_selected)
                        .map(|reason| (voter.clone(), reason)),
                );
            }
        }

        let mut shapes = vec![Shape::unknown(); planned.len()];
        match &placement {
            Ok(placement) => {
                for (item, index) in list
                    .items
                    .iter()
                    .zip(&placement.indices)
                    .filter_map(|(item, index)| Some((item, (*index)?)))
                {
                    shapes[index] = item.shape.clone();
                }
            }
            Err(_) => {
                self.evaluator.consume(member.shape.children(), &|| voter.name.clone());
                if is_reordered {
                    return;
                }
            }
        }
        let is_blocks = !place.is_in_document && place.row.is_some_and(|row| row.holds == Holds::Ordered);
        for (index, shape) in shapes.into_iter().enumerate().filter(|(index, _)| {
            planned[*index].children().next().is_some() || planned[*index].as_str().is_some()
        }) {
            let shown =
                if place.is_sensitive { place.shown.clone() } else { format!("{}[{index}]", place.shown) };
            let inner = Place { shown, has_meaning: place.has_meaning && !is_blocks, ..place.clone() };
            let subject = Subject {
                is_new: subject.is_new || partners[index].is_none(),
                block: subject.block.clone(),
                ..*subject
            };
            self.visit(
                &subject,
                &inner,
                &shape.into(),
                partners[index].map_or(&Value::Null, |old| &stored[old]),
                &planned[index],
            );
        }
    }

    /// A reordering that no order of literals gives: `sort()` may, and otherwise nothing in the source does.
    fn computed(
        &mut self,
        subject: &Subject<'_>,
        place: &Place<'_>,
        member: &Member,
        voter: &Rc<Voter>,
        stored: &[Value],
        wanted: &[usize],
    ) {
        // A second run on the same plan finds the `sort()` that the first one wrote.
        let is_sorted_already =
            matches!(&member.shape, Shape::List(list) if list.is_ascending) && stored.is_sorted();
        if !subject.is_selected || is_sorted_already {
            return;
        }
        let is_ascending =
            stored.iter().all(|item| item.as_str().is_some()) && stored.is_sorted_by(|a, b| a < b);
        // A provider converts its own attributes to their type, and JSON has only one kind of list.
        let keeps_type = place.is_in_document
            || !place.row.is_some_and(|row| row.holds == Holds::FreeForm)
            || matches!(&member.shape, Shape::List(list) if list.sequence == Sequence::List);
        let cause = match (&member.written_at, subject.foreign_call) {
            (_, Some((call, arguments))) => {
                return self
                    .ballot
                    .left
                    .push((voter.clone(), foreign_advice(call, arguments, stored, wanted)));
            }
            _ if subject.block.is_none() => return self.ballot.left.push((voter.clone(), NOT_FOUND.into())),
            _ if !is_ascending => {
                "the list is computed or joined from parts, and no order of its literals gives the API's"
            }
            _ if stored.len() < FEWEST_TO_SORT => {
                "the list is computed, and too short to show that the API sorts it"
            }
            _ if !keeps_type => "the list is computed, and sort() could change its type",
            (None, _) => "the list is computed outside the resource, where sort() would reach other readers",
            (Some(expression), _) => {
                return self.ballot.requests.push(Request {
                    voter: voter.clone(),
                    spots: vec![(expression.clone(), Vote::Sort(true))],
                });
            }
        };
        let upgrade =
            match place.row.and_then(|row| Some((row.resource_type.split('_').next()?, row.fixed_in?.0))) {
                Some((provider, [major, minor, _])) => {
                    format!("upgrade the {provider} provider to {major}.{minor} or later")
                }
                None => "look for a provider upgrade".into(),
            };
        let reason =
            format!("{cause}, so there is no cure in the source; {upgrade}, or add it to `ignore_changes`");
        self.ballot.left.push((voter.clone(), reason));
    }
}

const STALE: &str = "the source matches neither side of the plan, so the plan is stale; plan again";
const NOT_FOUND: &str =
    "its block is not in the .tf files under --source, so the plan is stale or of another folder";

fn name(subject: &Subject<'_>, place: &Place<'_>) -> String {
    if place.shown.is_empty() {
        subject.address.to_owned()
    } else {
        format!("{}.{}", subject.address, place.shown)
    }
}

/// Whether the provider plans nothing for another order here.
fn forgives_order(row: &Row) -> bool {
    matches!(row.holds, Holds::Policy | Holds::Sorted)
        && matches!(row.rewrite, Rewrite::None | Rewrite::NoneOrReplace)
}

fn has_twins(items: &[Value]) -> bool {
    let mut seen = HashSet::default();
    !items.iter().filter(|item| !item.has_unknown()).all(|item| seen.insert(item))
}

/// The order that each literal's items should have. Only items that the API holds have a say, unless `is_quiet`.
fn votes(
    list: &List,
    placement: &Placement,
    partners: &[Option<usize>],
    is_quiet: bool,
) -> Vec<(Spot, Vec<usize>)> {
    let mut literals = Vec::<(Spot, Vec<(usize, usize)>)>::new();
    let mut known = HashMap::default();
    for (item, index) in list.items.iter().zip(&placement.indices) {
        let rank = index.and_then(|index| if is_quiet { Some(index) } else { partners[index] });
        if let (Some((literal, position)), Some(rank)) = (&item.origin, rank) {
            let slot = *known.entry(literal).or_insert(literals.len());
            literals.extend((slot == literals.len()).then(|| (literal.clone(), Vec::new())));
            literals[slot].1.push((rank, *position));
        }
    }
    let in_order = |(literal, mut ranked): (Spot, Vec<(usize, usize)>)| {
        ranked.sort_unstable();
        let mut seen = HashSet::default();
        (
            literal,
            ranked
                .into_iter()
                .map(|(_, position)| position)
                .filter(|position| seen.insert(*position))
                .collect(),
        )
    };
    literals.into_iter().map(in_order).collect()
}

/// Whether the API's order only moves items among the slots of their own literal.
fn cures(list: &List, placement: &Placement, partners: &[Option<usize>], wanted: &[usize]) -> bool {
    let mut literal_of = vec![None; partners.len()];
    let mut seen = HashSet::default();
    for (item, index) in list.items.iter().zip(&placement.indices) {
        if let (Some(origin), Some(index)) = (&item.origin, index) {
            // One item that gives several values cannot move them one by one.
            if !seen.insert(origin) {
                return false;
            }
            literal_of[*index] = Some(&origin.0);
        }
    }
    wanted.iter().enumerate().all(|(slot, &index)| {
        slot == index || (literal_of[slot].is_some() && literal_of[slot] == literal_of[index])
    })
}

/// Names the argument of a downloaded module that holds the list, and the order to give it, without a value.
fn foreign_advice(call: &str, arguments: &Shape, stored: &[Value], wanted: &[usize]) -> String {
    let value = Value::List(stored.to_vec());
    let holds_list = |shape: &Shape| {
        let mut pending = vec![shape];
        std::iter::from_fn(|| pending.pop().inspect(|shape| pending.extend(shape.children()))).any(|shape| {
            matches!(shape, Shape::List(list) if list.items.len() > 1) && fit(shape, &value) > Some(0)
        })
    };
    let members = if let Shape::Map(members) = arguments { Some(members.iter()) } else { None };
    let argument = members.into_iter().flatten().find(|(_, member)| holds_list(&member.shape));
    let what =
        argument.map_or("the argument that feeds it".into(), |(name, _)| format!("its argument `{name}`"));
    let positions: Vec<_> = wanted.iter().map(|index| (index + 1).to_string()).collect();
    format!(
        "{call} is not a local module; change {what} so that the planned items stand in the order {}",
        positions.join(", ")
    )
}
