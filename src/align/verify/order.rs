//! What moved items do to one resource or output. Each list must now have the API's order, or be free to have any.

use foldhash::{HashMap, HashSet};

use super::Objection;
use super::trial::{Outcome, Trial};
use crate::align::Reason;
use crate::align::evaluation::Instance;
use crate::align::place::{ListSides, Place, is_ascending};
use crate::align::placement::{Placement, SourceOrder, Unplaced};
use crate::align::reason::Need;
use crate::diff::{Language, Opened};
use crate::eval::{List, Shape, Spot};
use crate::value::Value;

pub fn check<'a>(trial: &Trial<'_, 'a>, instance: Instance<'a>, edited: &Shape) -> Outcome {
    let mut walk = Walk { trial, instance: &instance, outcome: Outcome::default() };
    walk.value(&Place::root(instance.root()), &instance.object.shape, edited);
    walk.outcome
}

struct Walk<'w, 'a> {
    trial: &'w Trial<'w, 'a>,
    instance: &'w Instance<'a>,
    outcome: Outcome,
}

impl Walk<'_, '_> {
    fn value(&mut self, at: &Place<'_>, old: &Shape, new: &Shape) {
        let planned = at.node.after();
        let is_yet_to_come = at.is_new && *planned == Value::Unknown && !at.has_meaning();
        if is_yet_to_come || self.trial.is_same(old, new) {
            return;
        }
        match (old, new, planned) {
            (_, Shape::List(new), Value::List(_)) if new.is_ascending && new.items.is_empty() => {
                self.sorted(at)
            }
            (Shape::List(_), Shape::List(new), Value::List(_)) => self.list(at, old, new),
            (Shape::List(a), Shape::List(b), Value::Map(_)) if a.items.len() == 1 && b.items.len() == 1 => {
                self.value(at, &a.items[0].shape, &b.items[0].shape);
            }
            (Shape::Map(a), Shape::Map(b), _) if a.keys().eq(b.keys()) => {
                for ((key, old), new) in a.iter().zip(b.values()) {
                    self.value(&at.member(key), &old.shape, &new.shape);
                }
            }
            (Shape::Encoded(old), Shape::Encoded(new), _) if planned.document().is_some() => {
                let sides = [at.node.before(), planned].map(|side| side.document().unwrap_or_default());
                self.value(&at.within(&Opened { language: Language::Json, sides }), old, new);
            }
            _ => self.object(at, self.trial.moved_within(old)),
        }
    }

    /// A list that now passes through `sort()`.
    fn sorted(&mut self, at: &Place<'_>) {
        let sides = ListSides::at(at);
        let keeps_meaning = self.instance.object.is_named || !at.has_meaning();
        if is_ascending(sides.stored) && (keeps_meaning || is_ascending(sides.planned)) {
            self.outcome.cured.push(at.node.path.clone());
        } else {
            self.object(at, Vec::new());
        }
    }

    fn list(&mut self, at: &Place<'_>, whole: &Shape, new: &List) {
        let Some(either) = whole.as_list() else { return };
        let sides = ListSides::at(at);
        let (old, placement) =
            sides.place(either, |list| self.trial.source.is_unedited(list, self.instance.id));
        let new = new.choice_like(old, either);
        let Some(former) = self.former_positions(old, new) else {
            return self.object(at, self.trial.moved_within(whole));
        };
        if !former.is_sorted() && !self.is_free(&sides, old, &placement) {
            let is_allowed =
                !sides.is_reordered() || sides.objection(self.instance.object.is_named, &placement).is_none();
            match &placement {
                Ok(placement) if is_allowed && has_wanted_order(&sides, old, placement, &former) => {
                    self.outcome.cured.push(at.node.path.clone());
                }
                _ => self.object(at, self.trial.moved_in_list(&Shape::from(old.clone()))),
            }
        }
        for (position, new) in former.into_iter().zip(&new.items) {
            let old = &old.items[position].shape;
            match placement.as_ref().ok().and_then(|placement| placement.indices[position]) {
                Some(index) => self.value(&sides.item(index), old, &new.shape),
                None if self.trial.is_same(old, &new.shape) => {}
                None => self.object(at, self.trial.moved_within(old)),
            }
        }
    }

    /// For each item of `new`, its position in `old`. Items move only among the slots of their own literal.
    fn former_positions(&self, old: &List, new: &List) -> Option<Vec<usize>> {
        let digester = &self.trial.before;
        let moved_literal = |position: usize| {
            let (literal, _) = old.items[position].origin.as_ref()?;
            digester.moves.contains_key(literal).then_some(literal)
        };
        let mut by_final_index = HashMap::default();
        for (position, item) in old.items.iter().enumerate() {
            let Some(literal) = moved_literal(position) else { continue };
            // In `concat(local.a, local.a)` one item stands twice.
            if by_final_index.insert((literal, digester.final_index(item)?), position).is_some() {
                return None;
            }
        }
        let former = |position: usize| match moved_literal(position) {
            Some(literal) => by_final_index.get(&(literal, new.items[position].origin.as_ref()?.1)).copied(),
            None => Some(position),
        };
        if old.items.len() == new.items.len() { (0..old.items.len()).map(former).collect() } else { None }
    }

    /// Whether any order will do for this reader.
    fn is_free(
        &self,
        sides: &ListSides<'_, '_>,
        list: &List,
        placement: &Result<Placement, Unplaced>,
    ) -> bool {
        // A provider that should forgive any order does not, if this list differs in another plan.
        let differs_elsewhere =
            || self.trial.is_asked_for(&self.instance.object.address, &sides.at.node.path);
        if sides.ignore_order_of(list) && !differs_elsewhere() {
            return true;
        }
        // If `zones = ["b", "a"]` is planned as `["a", "b"]` with no change, then the provider stores a set,
        // or `ignore_changes` covers it.
        let is_overruled =
            |placement: &Placement| placement.order == SourceOrder::Neither && !sides.is_reordered();
        let is_created_as_well = sides.at.is_new && !sides.order_may_matter();
        placement.as_ref().is_ok_and(|placement| is_overruled(placement) || is_created_as_well)
    }

    fn object(&mut self, at: &Place<'_>, culprits: Vec<Spot>) {
        let reason = Reason::Disagrees(self.instance.as_reader(&at.node.path), Need::Order);
        self.outcome.objections.push(Objection { reason, culprits });
    }
}

/// Whether the items of each literal, which stood at the positions `former`, now stand as the API has them.
fn has_wanted_order(sides: &ListSides<'_, '_>, list: &List, placement: &Placement, former: &[usize]) -> bool {
    let is_reordered = sides.is_reordered();
    let rank = |index: usize| if is_reordered { sides.partners[index] } else { Some(index) };
    let mut ranks = HashMap::<&Spot, Vec<usize>>::default();
    let mut has_moved = HashSet::default();
    for (now, &position) in former.iter().enumerate() {
        let Some((literal, _)) = &list.items[position].origin else { continue };
        ranks.entry(literal).or_default().extend(placement.indices[position].and_then(rank));
        if now != position {
            has_moved.insert(literal);
        }
    }
    has_moved.into_iter().all(|literal| ranks[literal].is_sorted())
}
