//! The narrowest paths that cover what differs in a resource, and that `ignore_changes` accepts.

use crate::catalog::{Holds, Property, are_blocks_a_set};
use crate::compare::{Pairing, Rows, is_iam_policy};
use crate::edit::{Notation, is_identifier};
use crate::lang::address_in;
use crate::value::Value;

#[derive(Clone, Default)]
pub struct IgnoredPath {
    /// As it is written, such as `spec[0].labels["team"]`.
    pub text: String,
    /// Its keys joined by dots.
    pub pattern: String,
    /// Whether it is or holds a policy, a binding or an attachment.
    pub grants_access: bool,
    /// What to call it in a warning, if a change to it could let someone in.
    pub guard_name: Option<&'static str>,
    /// Whether it indexes a block that might be a set.
    pub is_guess: bool,
    /// Whether the two sides are only null against empty.
    pub is_empty: bool,
}

pub struct PathFinder<'a> {
    pub resource_type: &'a str,
    pub rows: &'a Rows<'a>,
    /// All its stored attributes.
    pub resource: &'a Value,
    pub found: Vec<IgnoredPath>,
}

impl PathFinder<'_> {
    /// Visits the attributes of a block or an object, which `at` leads to.
    pub fn attributes(&mut self, at: &IgnoredPath, stored: &Value, planned: &Value) {
        for (key, old, new) in stored.zip_members(planned) {
            let inner = IgnoredPath {
                text: address_in(&at.text, key),
                pattern: address_in(&at.pattern, key),
                ..at.clone()
            };
            self.value(inner, old.unwrap_or(&Value::Null), new.unwrap_or(&Value::Null));
        }
    }

    fn value(&mut self, at: IgnoredPath, stored: &Value, planned: &Value) {
        if !differs(stored, planned) {
            return;
        }
        let holds = self.rows.at(&at.pattern).map(|row| row.holds);
        if holds == Some(Holds::Computed) {
            return;
        }
        let is_whole =
            holds.is_some_and(|it| it.is(Property::Policy) || it.is(Property::Set)) || is_iam_policy(stored);
        match (stored, planned) {
            _ if is_whole => self.add(at, stored, planned),
            (Value::Map(_), Value::Map(_) | Value::Null) if self.is_map(&at.pattern) => {
                for (key, old, new) in
                    stored.zip_members(planned).into_iter().filter(|(_, old, new)| old != new)
                {
                    let text = format!("{}[{}]", at.text, Notation::Hcl.value(&key.into()));
                    let [old, new] = [old, new].map(|side| side.unwrap_or(&Value::Null));
                    if *new != Value::Unknown {
                        self.add(IgnoredPath { text, is_empty: false, ..at.clone() }, old, new);
                    }
                }
            }
            (Value::Map(old), Value::Map(new))
                if has_same_names(old, new) && (self.is_free_form(&at.pattern) || has_several_types(old)) =>
            {
                self.attributes(&at, stored, planned)
            }
            (Value::List(old), Value::List(new)) => match self.may_index(&at.pattern, old, new) {
                None => self.add(at, stored, planned),
                Some(is_guess) => {
                    for (index, (old, new)) in old.iter().zip(new).enumerate() {
                        let text = format!("{}[{index}]", at.text);
                        self.attributes(
                            &IgnoredPath { text, is_guess: at.is_guess || is_guess, ..at.clone() },
                            old,
                            new,
                        );
                    }
                }
            },
            _ => self.add(at, stored, planned),
        }
    }

    /// A map is indexed as `tags["Name"]` and an object as `settings.name`, and a plan shows both alike.
    fn is_map(&self, pattern: &str) -> bool {
        let is_named_so = ["tags", "labels", "annotations"].iter().any(|name| pattern.ends_with(name));
        !self.is_free_form(pattern) && (self.rows.has_typed_blocks || is_named_so)
    }

    /// There, braces in the source make objects.
    fn is_free_form(&self, pattern: &str) -> bool {
        let mut ends = pattern.match_indices('.').map(|(end, _)| end).chain([pattern.len()]);
        ends.any(|end| self.rows.at(&pattern[..end]).is_some_and(|row| row.holds == Holds::FreeForm))
    }

    /// Whether indexing these blocks is a guess; `None` if they cannot be indexed.
    fn may_index(&self, pattern: &str, old: &[Value], new: &[Value]) -> Option<bool> {
        let is_pair = |(old, new): (&Value, &Value)| {
            old.is_map() && new.is_map() && has_same_names(old.members(), new.members())
        };
        let stay_in_place =
            || Pairing::by_any_means(old, new).old_of_new.into_iter().eq((0..old.len()).map(Some));
        if old.len() != new.len() || !old.iter().zip(new).all(is_pair) || !stay_in_place() {
            return None;
        }
        match are_blocks_a_set(self.resource_type, pattern) {
            _ if self.is_free_form(pattern) => Some(false),
            Some(false) => Some(false),
            // A block that stands once, such as `spec`, is nearly always a list.
            None if old.len() == 1 => Some(true),
            Some(true) | None => None,
        }
    }

    fn add(&mut self, at: IgnoredPath, stored: &Value, planned: &Value) {
        let holds_policy = |side: &Value| side.revealed().any(&is_iam_policy);
        let grants_access = self.rows.grants_access(self.resource, &at.pattern)
            || holds_policy(stored)
            || holds_policy(planned);
        let is_empty = [stored, planned].iter().all(|side| side.is_blank() || side.is_empty_collection());
        let guard_name = self.rows.guard_name(&at.pattern);
        self.found.push(IgnoredPath { grants_access, guard_name, is_empty, ..at });
    }
}

/// What turns unknown is the provider's to compute, and no difference to ignore.
fn differs(stored: &Value, planned: &Value) -> bool {
    match (stored, planned) {
        (_, Value::Unknown) => false,
        (Value::Map(_), Value::Map(_)) => stored.zip_members(planned).into_iter().any(|pair| match pair {
            (_, Some(old), Some(new)) => differs(old, new),
            (_, _, new) => new != Some(&Value::Unknown),
        }),
        (Value::List(old), Value::List(new)) if old.len() == new.len() => {
            old.iter().zip(new).any(|(a, b)| differs(a, b))
        }
        _ => stored != planned,
    }
}

fn has_same_names(old: &[(String, Value)], new: &[(String, Value)]) -> bool {
    old.len() == new.len() && old.iter().zip(new).all(|(a, b)| a.0 == b.0 && is_identifier(&a.0))
}

/// The members of a map have one type, so members of several make an object.
fn has_several_types(members: &[(String, Value)]) -> bool {
    members.windows(2).any(|pair| std::mem::discriminant(&pair[0].1) != std::mem::discriminant(&pair[1].1))
}
