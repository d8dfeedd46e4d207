//! The narrowest paths that cover what differs in a resource, and that `ignore_changes` accepts.

use crate::catalog::{Holds, Property, are_blocks_a_set};
use crate::compare::{Pairing, Rows, is_granting_key, is_iam_policy};
use crate::edit::{Notation, is_identifier};
use crate::lang::{address_in, child_path};
use crate::syntax::{Kind, Node};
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
    /// The same for something inside it.
    pub inner_guard_name: Option<&'static str>,
    /// Whether it names blocks, an object or a document, for want of a path to what differs inside.
    pub is_widened: bool,
    /// Whether it indexes a block that might be a set.
    pub is_guess: bool,
    /// Whether it ends in a key of what might be an object, of which Terraform then ignores all.
    pub may_cover_object: bool,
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
    /// Visits the attributes of a block or an object, which `at` leads to. `written` is its source, if known.
    pub fn attributes(
        &mut self,
        at: &IgnoredPath,
        written: Option<Node<'_>>,
        stored: &Value,
        planned: &Value,
    ) {
        // No provider has an attribute of another name, and written as it is, such a name would be code.
        for (key, old, new) in stored.zip_members(planned).into_iter().filter(|(key, ..)| is_identifier(key))
        {
            let inner = IgnoredPath {
                text: address_in(&at.text, key),
                pattern: address_in(&at.pattern, key),
                ..at.clone()
            };
            let written = written.and_then(|node| match node.kind() {
                Kind::Body => node.attribute(key),
                Kind::Map => node.get(key),
                _ => decoding(node),
            });
            self.value(inner, written, old.unwrap_or(&Value::Null), new.unwrap_or(&Value::Null));
        }
    }

    fn value<'t>(&mut self, at: IgnoredPath, written: Option<Node<'t>>, stored: &Value, planned: &Value) {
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
                self.keys(&at, stored, planned)
            }
            (Value::Map(old), Value::Map(new)) if has_same_names(old, new) => {
                let is_free_form = self.is_free_form(&at.pattern);
                let makes_object = |node: Node<'_>| node.kind() == Kind::Map || decoding(node).is_some();
                // A provider's objects have null for what is unset, but a user's map may hold one too.
                let typed = old
                    .iter()
                    .map(|(_, it)| it)
                    .filter(|it| !(is_free_form && matches!(it, Value::Null | Value::Secret(_))));
                if has_several_types(typed) || (is_free_form && written.is_some_and(makes_object)) {
                    self.attributes(&at, written, stored, planned);
                } else if is_free_form {
                    // Terraform takes `input.b` on a map, and ignores nothing.
                    self.keys(&IgnoredPath { may_cover_object: true, ..at }, stored, planned);
                } else {
                    self.add(at, stored, planned);
                }
            }
            (Value::List(old), Value::List(new)) => match self.may_index(&at.pattern, old, new) {
                None => self.add(at, stored, planned),
                Some(is_guess) => {
                    for (index, (old, new)) in old.iter().zip(new).enumerate() {
                        let text = format!("{}[{index}]", at.text);
                        let item = |node: Node<'t>| {
                            if node.kind() == Kind::List { node.child(index) } else { decoding(node) }
                        };
                        self.attributes(
                            &IgnoredPath { text, is_guess: at.is_guess || is_guess, ..at.clone() },
                            written.and_then(item),
                            old,
                            new,
                        );
                    }
                }
            },
            _ => self.add(at, stored, planned),
        }
    }

    /// Adds the keys of a map that differ.
    fn keys(&mut self, at: &IgnoredPath, stored: &Value, planned: &Value) {
        for (key, old, new) in stored.zip_members(planned) {
            let text = format!("{}[{}]", at.text, Notation::Hcl.value(&key.into()));
            let [before, after] = [old, new].map(|side| side.unwrap_or(&Value::Null));
            if old != new && *after != Value::Unknown {
                // A key is the user's word, so most are only grounds for a warning.
                let grants_access = is_granting_key(key, false);
                let guard_name = self.rows.guard_name(&child_path(&at.pattern, key));
                self.add(IgnoredPath { text, grants_access, guard_name, ..at.clone() }, before, after);
            }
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
        let (rows, sides) = (self.rows, [stored, planned]);
        let has_members =
            |side: &&Value| side.any(&|part| !part.members().is_empty() || part.json_or_yaml().is_some());
        self.found.push(IgnoredPath {
            is_widened: sides.iter().all(has_members),
            grants_access: at.grants_access || rows.hides_grant(self.resource, &at.pattern, sides),
            guard_name: at.guard_name.or_else(|| rows.guard_name(&at.pattern)),
            inner_guard_name: sides.iter().find_map(|side| rows.guard_name_inside(&at.pattern, side)),
            is_empty: sides.iter().all(|side| side.is_empty()),
            ..at
        });
    }
}

/// The node, if it is a call whose result has objects at every depth.
fn decoding(node: Node<'_>) -> Option<Node<'_>> {
    if node.kind() == Kind::Call && matches!(node.name(), "jsondecode" | "yamldecode") {
        Some(node)
    } else {
        None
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
fn has_several_types<'v>(members: impl Iterator<Item = &'v Value>) -> bool {
    let mut types = members.map(std::mem::discriminant);
    types.next().is_some_and(|first| types.any(|other| other != first))
}
