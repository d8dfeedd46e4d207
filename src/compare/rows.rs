//! The catalogue's rows for one resource type, laid over its values.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use super::access::{concerns_access, concerns_firewall, is_policy_text, may_open_access};
use super::grants::{holds_grant, is_grant, is_granting_key};
use super::says_nothing;
use crate::catalog::{Catalog, Holds, Property, ReviewRows, Row, overlap, provider_of};
use crate::lang::child_path;
use crate::value::Value;

/// Providers whose lists of objects are all blocks, but for the catalogue's free-form rows. The schemas of the first
/// three were scanned; the others are from general knowledge.
const TYPED_PROVIDERS: &[&str] =
    &["aws", "azurerm", "google", "azuread", "github", "helm", "kubernetes", "tls", "vault"];

/// Providers that are built mostly on the old plugin SDK. `kubernetes` is too, but it gives `false` and `"0"` a meaning.
const OLD_SDK_PROVIDERS: &[&str] = &["aws", "azurerm", "google", "azuread", "github", "vault"];

pub struct Rows<'c> {
    rows: Vec<&'c Row>,
    resource_type: String,
    review: OnceCell<ReviewRows>,
    /// Whether a list of objects is known to be blocks. A free-form value can look just the same in a plan.
    pub has_typed_blocks: bool,
    /// Whether an unset argument of a block may be stored as `""`, `0` or `false`.
    pub stores_zero_values: bool,
}

impl<'c> Rows<'c> {
    pub fn of(catalog: &'c Catalog, resource_type: &str) -> Self {
        let provider = provider_of(resource_type);
        Self {
            rows: catalog.rows_to_compare(resource_type).collect(),
            resource_type: resource_type.to_owned(),
            review: OnceCell::new(),
            has_typed_blocks: TYPED_PROVIDERS.contains(&provider),
            stores_zero_values: OLD_SDK_PROVIDERS.contains(&provider),
        }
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

    /// Whether the attribute at `pattern` is, holds or is part of one that controls access.
    pub fn controls_access(&self, pattern: &str) -> bool {
        let is_access = |row: &&Row| {
            row.holds.is(Property::Policy) || matches!(row.holds, Holds::Acl | Holds::SecurityGroupRules)
        };
        self.review().controls_access(pattern)
            || self.rows.iter().copied().filter(is_access).any(|row| overlap(&row.attribute, pattern))
    }

    /// Whether the attribute at `pattern` of `resource` is a policy, a binding or an attachment, by the rows or by
    /// its name.
    pub fn grants_access(&self, resource: &Value, pattern: &str) -> bool {
        let is_policy = |row: &&Row| row.holds.is(Property::Policy) && overlap(&row.attribute, pattern);
        self.rows.iter().any(is_policy)
            || concerns_access(&self.resource_type, pattern)
            || is_in_grant(resource, pattern)
    }

    /// Whether ignoring the attribute at `pattern`, with these two values, would hide a grant made by hand.
    pub fn hides_grant(&self, resource: &Value, pattern: &str, sides: [&Value; 2]) -> bool {
        if self.grants_access(resource, pattern) {
            return true;
        }
        let sides = sides.map(Value::revealed);
        let [old, new] = sides.each_ref().map(|side| leaves(pattern, side));
        let names_grant =
            |(inner, leaf): &(String, Value)| !says_nothing(leaf) && self.grants_access(resource, inner);
        sides.iter().any(holds_grant) || old.symmetric_difference(&new).any(names_grant)
    }

    pub fn is_policy_text(&self, pattern: &str) -> bool {
        is_policy_text(&self.resource_type, pattern)
    }

    pub fn may_open_access(&self, pattern: &str) -> bool {
        may_open_access(&self.resource_type, pattern)
    }

    /// What to call the attribute at `pattern` in a warning, if a change to it could let someone in.
    pub fn guard_name(&self, pattern: &str) -> Option<&'static str> {
        if concerns_firewall(&self.resource_type, pattern) {
            Some("a firewall setting")
        } else if self.controls_access(pattern)
            || self.may_open_access(pattern)
            || concerns_access(&self.resource_type, pattern)
        {
            Some("an access setting")
        } else {
            None
        }
    }

    /// The same for anything that is set inside `value`, the attribute at `pattern`.
    pub fn guard_name_inside(&self, pattern: &str, value: &Value) -> Option<&'static str> {
        leaves(pattern, &value.revealed()).iter().find_map(|(inner, _)| self.guard_name(inner))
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

/// Whether a dotted path leads into a grant, such as the `rules` in the manifest of a Kubernetes role.
fn is_in_grant(resource: &Value, pattern: &str) -> bool {
    let mut object = resource;
    pattern.split('.').any(|key| {
        let outer = object;
        object = outer.at(key);
        is_granting_key(key, is_grant(outer))
    })
}

/// Each scalar that is set in a value or in its documents, with its dotted path.
fn leaves(pattern: &str, value: &Value) -> BTreeSet<(String, Value)> {
    fn add(pattern: &str, value: &Value, opens_documents: bool, found: &mut BTreeSet<(String, Value)>) {
        value.items().iter().for_each(|item| add(pattern, item, opens_documents, found));
        for (key, member) in value.members() {
            add(&child_path(pattern, key), member, opens_documents, found);
        }
        if opens_documents && let Some(document) = value.json_or_yaml() {
            add(pattern, &document, false, found);
        } else if value.scalar_text().is_some() && !value.is_blank() {
            found.insert((pattern.to_owned(), value.clone()));
        }
    }
    let mut found = BTreeSet::new();
    add(pattern, value, true, &mut found);
    found
}
