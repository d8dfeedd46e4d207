//! Where in a plan a value is.

use super::calls::RemoteCall;
use crate::catalog::{Catalog, Holds, Property, Rewrite, Row};
use crate::eval::Spot;
use crate::lang::address_in;
use crate::tfjson::Change;

/// A resource instance or an output.
#[derive(Clone, Copy)]
pub struct PlannedObject<'s> {
    pub address: &'s str,
    pub resource_type: &'s str,
    pub block: Option<&'s Spot>,
    pub remote_call: Option<&'s RemoteCall>,
    pub is_new: bool,
    /// Whether it may ask for a change. Others only agree or object.
    pub is_selected: bool,
    /// Whether `--target` names the resource itself.
    pub is_named: bool,
    pub change: &'s Change,
}

/// A place inside a resource.
#[derive(Clone, Default)]
pub struct Location<'r> {
    /// The attribute's path as the catalogue spells it. It stops at a document or a free-form value.
    attribute: String,
    /// The same with indices, and keys below it.
    shown: String,
    /// The row of the attribute that holds this place.
    pub row: Option<&'r Row>,
    pub is_in_document: bool,
    pub has_meaning: bool,
    /// Whether it is at or below the `Statement` of a document, where IAM gives order no meaning.
    pub is_in_statements: bool,
    pub is_sensitive: bool,
}

impl<'r> Location<'r> {
    pub fn under_key(&self, key: &str, object: &PlannedObject<'_>, catalog: &'r Catalog) -> Self {
        let mut place = self.clone();
        if self.is_in_document || self.holds(Holds::FreeForm) {
            let ordered_keys = self.row.and_then(|row| row.holds.ordered_keys());
            place.has_meaning |= ordered_keys.is_some_and(|keys| keys.contains(&key));
        } else {
            place.attribute = address_in(&self.attribute, key);
            place.row = catalog.row(object.resource_type, &place.attribute);
            place.has_meaning =
                self.holds(Holds::Opaque) || place.row.is_some_and(|row| row.holds.is(Property::Ordered));
        }
        place.is_in_statements |= key == "Statement" && (self.is_in_document || self.holds(Holds::FreeForm));
        // The keys inside a sensitive value are part of it.
        if !self.is_sensitive {
            place.shown = address_in(&self.shown, key);
            place.is_sensitive = object.change.marks(&place.attribute);
        }
        place
    }

    pub fn at_index(&self, index: usize) -> Self {
        let shown = if self.is_sensitive { self.shown.clone() } else { format!("{}[{index}]", self.shown) };
        // `ordered_cache_behavior` blocks apply in order, which says nothing about their `allowed_methods`.
        let is_ordered_blocks = !self.is_in_document && self.holds(Holds::Ordered);
        Self { shown, has_meaning: self.has_meaning && !is_ordered_blocks, ..self.clone() }
    }

    pub fn in_document(&self) -> Self {
        Self { is_in_document: true, ..self.clone() }
    }

    pub fn holds(&self, holds: Holds) -> bool {
        self.row.is_some_and(|row| row.holds == holds)
    }

    /// Whether the catalogue says what the order of a list here means.
    pub fn has_known_order(&self) -> bool {
        self.has_meaning || self.row.is_some_and(|row| row.holds.is(Property::Unordered))
    }

    /// Whether a list of objects here may be rules that apply in order.
    pub fn may_hold_rules(&self) -> bool {
        !self.has_known_order() && !self.is_in_statements
    }

    /// Whether the provider plans nothing for another order here.
    pub fn forgives_order(&self) -> bool {
        (self.holds(Holds::Policy) || self.holds(Holds::Sorted))
            && self.row.is_some_and(|row| matches!(row.rewrite, Rewrite::None | Rewrite::NoneOrReplace))
    }

    pub fn name(&self, object: &PlannedObject<'_>) -> String {
        if self.shown.is_empty() { object.address.into() } else { address_in(object.address, &self.shown) }
    }
}
