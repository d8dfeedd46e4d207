//! The catalogue's rows for one resource type, laid over its values.

use std::cell::OnceCell;

use crate::access::DirectionRows;
use crate::catalog::{AccessRows, Catalog, Holds, ProviderFacts, ReviewRows, Row};
use crate::lang::child_path;
use crate::value::Value;

pub struct Rows<'c> {
    rows: Vec<&'c Row>,
    resource_type: String,
    review: OnceCell<ReviewRows>,
    access: OnceCell<AccessRows>,
    direction: OnceCell<DirectionRows>,
    pub provider: ProviderFacts,
}

impl<'c> Rows<'c> {
    pub fn of(catalog: &'c Catalog, resource_type: &str) -> Self {
        Self {
            rows: catalog.rows_to_compare(resource_type).collect(),
            resource_type: resource_type.to_owned(),
            review: OnceCell::new(),
            access: OnceCell::new(),
            direction: OnceCell::new(),
            provider: ProviderFacts::of(resource_type),
        }
    }

    pub fn access(&self) -> &AccessRows {
        self.access.get_or_init(|| AccessRows::of(&self.resource_type, &self.rows))
    }

    pub fn direction(&self) -> &DirectionRows {
        self.direction.get_or_init(|| DirectionRows::of(&self.resource_type))
    }

    pub fn review(&self) -> &ReviewRows {
        self.review.get_or_init(|| ReviewRows::of(&self.resource_type))
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn at(&self, pattern: &str) -> Option<&'c Row> {
        self.rows.iter().copied().find(|row| row.attribute == pattern)
    }

    /// Calls `visit` on every value below `pattern` that has a row, innermost first.
    pub fn visit(&self, pattern: &str, value: &mut Value, visit: &mut dyn FnMut(Holds, &mut Value)) {
        match value {
            Value::List(blocks) => blocks.iter_mut().for_each(|block| self.visit(pattern, block, visit)),
            Value::Map(members) if self.has_any_below(pattern) => {
                for (key, member) in members {
                    let pattern = child_path(pattern, key);
                    self.visit(&pattern, member, visit);
                    if let Some(row) = self.at(&pattern) {
                        visit(row.holds, member);
                    }
                }
            }
            _ => {}
        }
    }

    pub fn has_any_below(&self, pattern: &str) -> bool {
        let is_below =
            |row: &&Row| row.attribute.strip_prefix(pattern).is_some_and(|rest| rest.starts_with('.'));
        pattern.is_empty() || self.rows.iter().any(is_below)
    }
}
