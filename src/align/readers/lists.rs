//! Laying a resource's shape beside both sides of its change, and noting what each list needs.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::ReaderSearch;
use super::location::{Location, PlannedObject};
use super::orders::{literal_orders, stays_within_literals};
use super::precedence::{changes_precedence, have_different_outcomes};
use super::sorting::{expression_to_sort, is_ascending};
use crate::align::STALE;
use crate::align::constraints::{ListReader, Need, Request};
use crate::align::placement::{Placement, SourceOrder, Unplaced, place_items};
use crate::compare::{Pairing, is_command_line, key_repeats};
use crate::eval::{List, Member, Sequence, Shape, Spot};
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

impl<'s> ReaderSearch<'s, '_> {
    fn reader(&self, object: &PlannedObject<'_>, at: &Location<'_>) -> Rc<ListReader> {
        let (index, count) = self.plan;
        Rc::new(ListReader {
            name: at.name(object),
            block: object.block.cloned(),
            is_sensitive: at.is_sensitive,
            has_known_order: at.has_known_order(),
            plan: if count > 1 { Some(index + 1) } else { None },
        })
    }

    pub(super) fn visit(
        &mut self,
        object: &PlannedObject<'_>,
        at: &Location<'s>,
        member: &Member,
        before: &Value,
        after: &Value,
    ) {
        let (shape, catalog) = (&member.shape, self.options.catalog);
        if let Some(expression) = &member.written_at {
            let may_be_sorted = matches!(after, Value::List(_)) && is_ascending(before.items());
            self.constraints.add(expression.clone(), &self.reader(object, at), Need::Sort(may_be_sorted));
        }
        let has_literals = !shape.children().is_empty();
        if (!has_literals && before == after) || !self.evaluator.spend(1) {
            return;
        }
        match (shape, after) {
            (Shape::List(_) | Shape::Unknown(_) | Shape::Scalar(..), Value::List(planned)) => {
                let pairing = Pairing::ignoring_order(before.items(), planned);
                let (wanted, partners) = (pairing.in_old_order(), pairing.old_of_new);
                let sides = Sides { stored: before.items(), planned, partners, wanted };
                self.visit_list(object, at, member, &sides);
            }
            (Shape::List(list), Value::Map(_)) if list.items.len() == 1 => {
                self.visit(object, at, &list.items[0].shape.clone().into(), before, after);
            }
            (Shape::Map(_) | Shape::Unknown(_) | Shape::Scalar(..), Value::Map(_)) => {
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
                    let mut inner = at.under_key(key, object, catalog);
                    inner.has_meaning |= !inner.has_known_order() && is_command_line(key, old);
                    self.visit(object, &inner, member, old, new);
                }
            }
            _ => match after.document() {
                Some(document) if matches!(shape, Shape::Encoded(_)) || !has_literals => {
                    let inner =
                        if let Shape::Encoded(inner) = shape { (**inner).clone() } else { Shape::unknown() };
                    let stored = before.document().unwrap_or_default();
                    self.visit(object, &at.in_document(), &inner.into(), &stored, &document);
                }
                _ if object.is_new && *after == Value::Unknown => {}
                _ => drop(self.evaluator.consume([shape], &|| at.name(object))),
            },
        }
    }

    fn visit_list(
        &mut self,
        object: &PlannedObject<'_>,
        at: &Location<'s>,
        member: &Member,
        sides: &Sides<'_>,
    ) {
        // `zones = "a"` where the plan has a list counts as `[]`, which is then found to be stale.
        let fallback =
            if member.shape.as_text().is_some() { List::default() } else { List::unknown(Sequence::Tuple) };
        let written = if let Shape::List(list) = &member.shape { list } else { &fallback };
        let (list, placement) = self.placed(written, sides);
        let reader = self.reader(object, at);
        match (objection(object, at, sides, &placement), &placement) {
            (None, Ok(placement)) => {
                self.constrain(object, at, (list, member.written_at.as_ref()), sides, placement)
            }
            (objection, _) => {
                if !ignores_order(at, list, sides) {
                    self.evaluator.consume_positions(list, &|| reader.name.clone());
                }
                if let Some(reason) = objection
                    && sides.is_reordered()
                    && object.is_selected
                {
                    self.constraints.left.push((reader.clone(), reason.to_owned()));
                }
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
                self.evaluator.consume(member.shape.children(), &|| reader.name.clone());
                if sides.is_reordered() {
                    return;
                }
            }
        }
        for (index, shape) in shapes.into_iter().enumerate() {
            let partner = sides.partners[index];
            let object = PlannedObject { is_new: object.is_new || partner.is_none(), ..*object };
            let before = partner.map_or(&Value::Null, |old| &sides.stored[old]);
            self.visit(&object, &at.at_index(index), &shape.into(), before, &sides.planned[index]);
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

    fn constrain(
        &mut self,
        object: &PlannedObject<'_>,
        at: &Location<'_>,
        source: (&List, Option<&Spot>),
        sides: &Sides<'_>,
        placement: &Placement,
    ) {
        let (list, reader) = (source.0, self.reader(object, at));
        let is_open = sides.is_reordered() && placement.order == SourceOrder::Planned;
        if is_open && !stays_within_literals(list, placement, &sides.wanted) {
            self.evaluator.consume_positions(list, &|| reader.name.clone());
            // A second run on the same plan finds the `sort()` that the first one wrote.
            if object.is_selected && !(list.is_ascending && is_ascending(sides.stored)) {
                match expression_to_sort(object, at, source, sides.stored, &sides.wanted) {
                    Ok(expression) => {
                        let spots = vec![(expression.clone(), Need::Sort(true))];
                        self.constraints.requests.push(Request { reader, spots });
                    }
                    Err(reason) => self.constraints.left.push((reader, reason)),
                }
            }
            return;
        }
        let has_meaning = at.has_meaning || (at.may_hold_rules() && have_different_outcomes(sides.planned));
        // If `zones = ["b", "a"]` is planned as `["a", "b"]` with no change, then the provider stores a set,
        // or `ignore_changes` covers it. Either way, any order will do.
        if (ignores_order(at, list, sides) && self.plan.1 == 1)
            || placement.order == SourceOrder::Neither
            || (object.is_new && !has_meaning)
        {
            return;
        }
        let rank = |index| if sides.is_reordered() { sides.partners[index] } else { Some(index) };
        let orders = literal_orders(list, placement, rank);
        for (literal, order) in &orders {
            let need = if ignores_order(at, list, sides) { Need::QuietOrder } else { Need::Order };
            self.constraints.add(literal.clone(), &reader, need(order.clone()));
        }
        if is_open && object.is_selected {
            let changing = orders.into_iter().filter(|(_, order)| !order.is_sorted());
            let spots = changing.map(|(literal, order)| (literal, Need::Order(order))).collect();
            self.constraints.requests.push(Request { reader, spots });
        }
    }
}

fn ignores_order(at: &Location<'_>, list: &List, sides: &Sides<'_>) -> bool {
    !sides.is_reordered() && (list.sequence == Sequence::Set || at.forgives_order())
}

/// Why a list must stay as it is.
fn objection(
    object: &PlannedObject<'_>,
    at: &Location<'_>,
    sides: &Sides<'_>,
    placement: &Result<Placement, Unplaced>,
) -> Option<&'static str> {
    let is_reordered = sides.is_reordered();
    Some(match placement {
        _ if is_reordered && at.has_meaning && !object.is_named => {
            "its order has a meaning; if the API reorders it all the same, name the resource with --target"
        }
        _ if is_reordered
            && !object.is_named
            && at.may_hold_rules()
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
        Ok(placement) if is_reordered && placement.order == SourceOrder::Neither => STALE,
        Ok(_) => return None,
    })
}

fn has_twins(items: &[Value]) -> bool {
    let mut seen = HashSet::default();
    !items.iter().filter(|item| !item.has_unknown()).all(|item| seen.insert(item))
}
