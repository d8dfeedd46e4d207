//! The catalogue's rows for one resource type, laid over its values.

use crate::catalog::{Catalog, Holds, Property, Row, provider_of};
use crate::lang::child_path;
use crate::value::Value;

/// Providers whose lists of objects are all blocks, but for the catalogue's free-form rows. The schemas of the first
/// three were scanned; the others are from general knowledge.
const TYPED_PROVIDERS: &[&str] =
    &["aws", "azurerm", "google", "azuread", "github", "helm", "kubernetes", "tls", "vault"];

pub struct Rows<'c> {
    rows: Vec<&'c Row>,
    /// Whether a list of objects is known to be blocks. A free-form value can look just the same in a plan.
    pub has_typed_blocks: bool,
}

impl<'c> Rows<'c> {
    pub fn of(catalog: &'c Catalog, resource_type: &str) -> Self {
        let provider = provider_of(resource_type);
        Self {
            rows: catalog.rows_of(resource_type).collect(),
            has_typed_blocks: TYPED_PROVIDERS.contains(&provider),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn at(&self, pattern: &str) -> Option<&'c Row> {
        self.rows.iter().copied().find(|row| row.attribute == pattern)
    }

    pub fn has_policy(&self) -> bool {
        self.rows.iter().any(|row| row.holds.is(Property::Policy))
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
