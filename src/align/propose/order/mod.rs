//! Giving each list the order that the API returns.

mod literals;
mod sorting;

use foldhash::HashMap;

use super::{Note, Proposal, Proposals};
use crate::align::edits::{Operation, SourceEdit};
use crate::align::evaluation::{Instance, Source};
use crate::align::place::{ListSides, Place, is_ascending};
use crate::align::placement::{Placement, SourceOrder};
use crate::align::{PlanError, Reason};
use crate::diagnostic::Level;
use crate::diff::Language;
use crate::eval::{List, Member, Sequence, Shape, Spot};
use crate::value::Value;
use literals::{literal_orders, merge_order, stays_within_literals};
use sorting::expression_to_sort;

const CAUTION: &str =
    "; caution: the catalogue does not know whether this order has a meaning, so check that it has none";

pub fn order<'a>(source: &'a Source<'a>) -> Result<Proposals, PlanError> {
    let mut proposals = Proposals::default();
    for id in source.selected_changes() {
        let instance = source.instance(id)?;
        let mut search = Search { source, instance: &instance, proposals: &mut proposals };
        search.visit(&Place::root(instance.root()), &instance.object.shape.clone().into());
    }
    merge_orders(&mut proposals.made);
    Ok(proposals)
}

/// Each instance may see only some items of a literal, so they all propose one order that has each one's.
fn merge_orders(proposals: &mut [Proposal]) {
    let mut merged = HashMap::<Spot, Vec<usize>>::default();
    for edit in proposals.iter().flat_map(|proposal| &proposal.edits) {
        if let Operation::Permute(wanted) = &edit.operation {
            merge_order(merged.entry(edit.spot.clone()).or_default(), wanted);
        }
    }
    for edit in proposals.iter_mut().flat_map(|proposal| &mut proposal.edits) {
        if let Operation::Permute(order) = &mut edit.operation {
            order.clone_from(&merged[&edit.spot]);
        }
    }
}

struct Search<'s, 'a> {
    source: &'s Source<'a>,
    instance: &'s Instance<'a>,
    proposals: &'s mut Proposals,
}

impl Search<'_, '_> {
    fn visit(&mut self, at: &Place<'_>, member: &Member) {
        if at.node.stored.is_none() || at.node.stored == at.node.planned {
            return;
        }
        match (&member.shape, at.node.after()) {
            (Shape::List(_) | Shape::Unknown(_) | Shape::Scalar(..), Value::List(_)) => {
                self.visit_list(at, member)
            }
            // A block that may stand only once is an object in some providers' plans.
            (Shape::List(list), Value::Map(_)) if list.items.len() == 1 => {
                self.visit(at, &list.items[0].shape.clone().into());
            }
            (Shape::Map(members), Value::Map(_)) => {
                members.iter().for_each(|(key, member)| self.visit(&at.member(key), member));
            }
            (Shape::Unknown(_) | Shape::Scalar(..), Value::Map(planned)) => {
                planned.iter().for_each(|(key, _)| self.visit(&at.member(key), &Shape::unknown().into()));
            }
            (Shape::List(_) | Shape::Map(_), _) => {}
            (shape, _) => {
                if let Some(opened) = at.node.opened_as(Language::Json) {
                    let inner = shape.as_encoded().cloned().unwrap_or_else(Shape::unknown);
                    self.visit(&at.within(&opened), &inner.into());
                }
            }
        }
    }

    fn visit_list(&mut self, at: &Place<'_>, member: &Member) {
        // `zones = "a"` where the plan has a list counts as `[]`, which is then found to be stale.
        let fallback =
            if member.shape.as_text().is_some() { List::default() } else { List::unknown(Sequence::Tuple) };
        let sides = ListSides::at(at);
        let written = member.shape.as_list().unwrap_or(&fallback);
        let (list, placement) = sides.place(written, |list| self.source.is_unedited(list, self.instance.id));
        if sides.is_reordered() {
            if let Some(reason) = sides.objection(self.instance.object.is_named, &placement) {
                self.refuse(at, reason);
            } else if let Ok(placement @ Placement { order: SourceOrder::Planned, .. }) = &placement {
                self.reorder(&sides, list, member, placement);
            }
        }
        let mut shapes = vec![Shape::unknown(); sides.planned.len()];
        match &placement {
            Ok(placement) => {
                for (item, index) in list.items.iter().zip(&placement.indices) {
                    index.iter().for_each(|index| shapes[*index] = item.shape.clone());
                }
            }
            Err(_) if sides.is_reordered() => return,
            Err(_) => {}
        }
        for (index, shape) in shapes.into_iter().enumerate() {
            self.visit(&sides.item(index), &shape.into());
        }
    }

    fn reorder(&mut self, sides: &ListSides<'_, '_>, list: &List, member: &Member, placement: &Placement) {
        if stays_within_literals(list, placement, &sides.wanted) {
            let orders = literal_orders(list, placement, &sides.partners).into_iter();
            let changing = orders.filter(|(_, order)| !order.is_sorted());
            let edits =
                changing.map(|(spot, order)| SourceEdit { spot, operation: Operation::Permute(order) });
            return self.propose(sides.at, edits.collect(), "takes");
        }
        // A second run on the same plan finds the `sort()` that the first one wrote.
        if list.is_ascending && is_ascending(sides.stored) {
            return;
        }
        match expression_to_sort(self.instance.object, sides, list, member) {
            Ok(spot) => {
                let edit = SourceEdit { spot: spot.clone(), operation: Operation::Sort };
                self.propose(sides.at, vec![edit], "is wrapped in sort(), which gives");
            }
            Err(reason) => self.refuse(sides.at, reason),
        }
    }

    fn propose(&mut self, at: &Place<'_>, edits: Vec<SourceEdit>, verb: &str) {
        let subject = self.instance.subject(&at.node.path);
        let caution = if at.has_known_order() { "" } else { CAUTION };
        let note = |edit: &SourceEdit| Note {
            at: edit.spot.clone(),
            level: Level::Change,
            name: subject.name.clone(),
            predicate: format!("{verb} the API's order{caution}"),
        };
        self.proposals.made.push(Proposal {
            object: self.instance.id,
            notes: edits.iter().map(note).collect(),
            effects: vec![at.node.path.clone()],
            ignored: Vec::new(),
            by_hand: Vec::new(),
            subject,
            edits,
        });
    }

    fn refuse(&mut self, at: &Place<'_>, reason: Reason) {
        let subject = self.instance.subject(&at.node.path);
        self.proposals.refuse(subject, self.instance.object.block.as_ref(), reason);
    }
}
