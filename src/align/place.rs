//! A node of the diff tree, with what the order of a list means there.

use foldhash::HashSet;

use super::Reason;
use super::placement::{Placement, SourceOrder, Unplaced, place_items};
use super::precedence::{changes_precedence, have_different_outcomes};
use crate::catalog::{Holds, Property, Rewrite, Row};
use crate::compare::{Pairing, is_command_line, key_repeats};
use crate::diff::{Node, Opened};
use crate::eval::{List, Sequence};
use crate::value::Value;

#[derive(Clone)]
pub struct Place<'v> {
    pub node: Node<'v>,
    /// The row of the attribute that holds it, also inside a document or a free-form value.
    pub row: Option<&'v Row>,
    /// Whether the API has nothing here yet.
    pub is_new: bool,
    has_meaning: bool,
    /// Whether it is at or below the `Statement` of a document, where IAM gives order no meaning.
    is_in_statements: bool,
}

impl<'v> Place<'v> {
    pub fn root(node: Node<'v>) -> Self {
        let is_new = *node.before() == Value::Null;
        Self { node, row: None, is_new, has_meaning: false, is_in_statements: false }
    }

    pub fn member(&self, key: &str) -> Self {
        let mut place = Self { node: self.node.member(key), ..*self };
        if self.node.path.is_in_document() || self.holds(Holds::FreeForm) {
            let ordered_keys = self.row.and_then(|row| row.holds.ordered_keys());
            place.has_meaning |= ordered_keys.is_some_and(|keys| keys.contains(&key));
            place.is_in_statements |= key == "Statement";
        } else {
            place.row = place.node.row;
            place.has_meaning = self.holds(Holds::Opaque) || place.is(Property::Ordered);
        }
        place.has_meaning |= !place.has_known_order() && is_command_line(key, place.node.before());
        place
    }

    pub fn within<'w>(&self, opened: &'w Opened) -> Place<'w>
    where
        'v: 'w,
    {
        Place { node: self.node.within(opened), ..*self }
    }

    pub fn holds(&self, holds: Holds) -> bool {
        self.row.is_some_and(|row| row.holds == holds)
    }

    fn is(&self, property: Property) -> bool {
        self.row.is_some_and(|row| row.holds.is(property))
    }

    pub fn has_meaning(&self) -> bool {
        self.has_meaning
    }

    /// Whether the catalogue says what the order of a list here means.
    pub fn has_known_order(&self) -> bool {
        self.has_meaning || self.is(Property::Unordered)
    }

    /// Whether a list of objects here may be rules that apply in order.
    fn may_hold_rules(&self) -> bool {
        !self.has_known_order() && !self.is_in_statements
    }

    /// Whether the provider plans nothing for another order here.
    fn forgives_order(&self) -> bool {
        (self.holds(Holds::Policy) || self.holds(Holds::Sorted))
            && self.row.is_some_and(|row| matches!(row.rewrite, Rewrite::None | Rewrite::NoneOrReplace))
    }
}

/// The two sides of the list at one place. An item that the plan adds has no partner, and keeps its slot.
pub struct ListSides<'p, 'v> {
    pub at: &'p Place<'v>,
    pub stored: &'v [Value],
    pub planned: &'v [Value],
    /// For each planned item, its index among the stored ones.
    pub partners: Vec<Option<usize>>,
    /// The planned items in the API's order.
    pub wanted: Vec<usize>,
}

impl<'p, 'v> ListSides<'p, 'v> {
    pub fn at(at: &'p Place<'v>) -> Self {
        let [stored, planned] = [at.node.before(), at.node.after()].map(Value::items);
        let pairing = Pairing::ignoring_order(stored, planned);
        Self { at, stored, planned, wanted: pairing.in_old_order(), partners: pairing.old_of_new }
    }

    pub fn is_reordered(&self) -> bool {
        !self.wanted.is_sorted()
    }

    /// The planned item at `index`, beside its partner.
    pub fn item(&self, index: usize) -> Place<'v> {
        let mut node = self.at.node.planned_item(index);
        node.stored = self.partners[index].map(|partner| &self.stored[partner]);
        // `ordered_cache_behavior` blocks apply in order, which says nothing about their `allowed_methods`.
        let is_ordered_block = !node.path.is_in_document() && self.at.holds(Holds::Ordered);
        Place {
            is_new: self.at.is_new || node.stored.is_none(),
            has_meaning: self.at.has_meaning && !is_ordered_block,
            node,
            ..*self.at
        }
    }

    /// The list, or the only one of its choices that can be the planned one, and where its items are.
    /// `is_unedited` tells whether a list is known to be as it was when the plan was made.
    pub fn place<'l>(
        &self,
        list: &'l List,
        is_unedited: impl Fn(&List) -> bool,
    ) -> (&'l List, Result<Placement, Unplaced>) {
        let place =
            |list| place_items(list, self.planned, &self.wanted, self.is_reordered() && is_unedited(list));
        let placements = list.choices.iter().map(|choice| (&**choice, place(choice)));
        let mut possible = placements.filter(|(_, placement)| !matches!(placement, Err(Unplaced::Stale)));
        match (possible.next(), possible.next()) {
            (Some(only), None) => only,
            _ => (list, place(list)),
        }
    }

    /// Whether the provider has shown, or is known, to plan nothing for another order of `list`.
    pub fn ignore_order_of(&self, list: &List) -> bool {
        !self.is_reordered() && (list.sequence == Sequence::Set || self.at.forgives_order())
    }

    pub fn order_may_matter(&self) -> bool {
        self.at.has_meaning || (self.at.may_hold_rules() && have_different_outcomes(self.planned))
    }

    /// Why the source may not take the API's order. `is_named` says that `--target` names the resource.
    pub fn objection(&self, is_named: bool, placement: &Result<Placement, Unplaced>) -> Option<Reason> {
        let is_firewall = || self.at.may_hold_rules() && changes_precedence(self.planned, &self.wanted);
        let repeats = || key_repeats(self.stored) || key_repeats(self.planned) || has_twins(self.planned);
        match placement {
            _ if !is_named && self.at.has_meaning => Some(Reason::OrderHasMeaning),
            _ if !is_named && is_firewall() => Some(Reason::MayBeRules),
            _ if repeats() => Some(Reason::KeyRepeats),
            Err(unplaced) => Some((*unplaced).into()),
            Ok(placement) => (placement.order == SourceOrder::Neither).then_some(Reason::Stale),
        }
    }
}

fn has_twins(items: &[Value]) -> bool {
    let mut seen = HashSet::default();
    !items.iter().filter(|item| !item.has_unknown()).all(|item| seen.insert(item))
}

pub fn is_ascending(items: &[Value]) -> bool {
    items.iter().all(|item| item.as_str().is_some()) && items.is_sorted_by(|a, b| a < b)
}
