//! The narrowest paths that cover what differs in a resource, and that `ignore_changes` accepts.

use crate::catalog::{Holds, Property, are_blocks_a_set, is_iam_policy};
use crate::compare::Rows;
use crate::diff::{self, Inside, Items};
use crate::edit::{Notation, is_identifier};
use crate::lang::{ValuePath, address_in};
use crate::syntax::{Kind, Node};
use crate::value::Value;

#[derive(Clone, Default)]
pub struct IgnoredPath {
    /// As it is written, such as `spec[0].labels["team"]`.
    pub text: String,
    pub path: ValuePath,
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
    pub found: Vec<IgnoredPath>,
}

impl PathFinder<'_> {
    /// Visits the attributes of a block or an object, which `at` leads to. `written` is its source, if known.
    pub fn attributes(&mut self, at: &IgnoredPath, written: Option<Node<'_>>, object: &diff::Node<'_>) {
        // No provider has an attribute of another name, and written as it is, such a name would be code.
        for member in object.members().iter().filter(|member| is_identifier(member.path.name())) {
            let key = member.path.name();
            let inner =
                IgnoredPath { text: address_in(&at.text, key), path: member.path.clone(), ..at.clone() };
            let written = written.and_then(|node| match node.kind() {
                Kind::Body => node.attribute(key),
                Kind::Map => node.get(key),
                _ => decoding(node),
            });
            self.value(inner, written, member);
        }
    }

    fn value(&mut self, at: IgnoredPath, written: Option<Node<'_>>, node: &diff::Node<'_>) {
        if !differs(node.before(), node.after()) || node.holds() == Some(Holds::Computed) {
            return;
        }
        let is_whole = node.is(Property::Policy) || node.is(Property::Set) || is_iam_policy(node.before());
        match (node.before(), node.after()) {
            _ if is_whole => self.add(at, node),
            (Value::Map(_), Value::Map(_) | Value::Null) if self.is_map(node) => self.keys(&at, node),
            (Value::Map(old), Value::Map(new)) if has_same_names(old, new) => self.object(at, written, node),
            _ => match node.inside() {
                Inside::Items(items) => self.blocks(at, written, node, &items),
                _ => self.add(at, node),
            },
        }
    }

    /// Two objects or maps with the same keys.
    fn object(&mut self, at: IgnoredPath, written: Option<Node<'_>>, node: &diff::Node<'_>) {
        let is_free_form = node.context.is_free_form;
        let makes_object = |node: Node<'_>| node.kind() == Kind::Map || decoding(node).is_some();
        // A provider's objects have null for what is unset, but a user's map may hold one too.
        let typed = node
            .before()
            .children()
            .filter(|it| !(is_free_form && matches!(it, Value::Null | Value::Secret(_))));
        if has_several_types(typed) || (is_free_form && written.is_some_and(makes_object)) {
            self.attributes(&at, written, node);
        } else if is_free_form {
            // Terraform takes `input.b` on a map, and ignores nothing.
            self.keys(&IgnoredPath { may_cover_object: true, ..at }, node);
        } else {
            self.add(at, node);
        }
    }

    fn blocks<'t>(
        &mut self,
        at: IgnoredPath,
        written: Option<Node<'t>>,
        list: &diff::Node<'_>,
        items: &Items<'_>,
    ) {
        let Some(is_guess) = self.may_index(list, items) else { return self.add(at, list) };
        for (index, block) in items.planned() {
            let item =
                |node: Node<'t>| if node.kind() == Kind::List { node.child(index) } else { decoding(node) };
            let text = format!("{}[{index}]", at.text);
            let inner = IgnoredPath { text, is_guess: at.is_guess || is_guess, ..at.clone() };
            self.attributes(&inner, written.and_then(item), &block);
        }
    }

    /// Adds the keys of a map that differ.
    fn keys(&mut self, at: &IgnoredPath, map: &diff::Node<'_>) {
        for member in map.members().iter().filter(|member| *member.after() != Value::Unknown) {
            let text = format!("{}[{}]", at.text, Notation::Hcl.value(&member.path.name().into()));
            // A key is the user's word, so most are only grounds for a warning.
            let by_value = map.with([member.before(), member.after()]);
            let grants_access = member.context.is_in_grant;
            let guard_name = member.access_here().map(|access| access.kind.name());
            self.add(
                IgnoredPath { text, path: member.path.clone(), grants_access, guard_name, ..at.clone() },
                &by_value,
            );
        }
    }

    /// A map is indexed as `tags["Name"]` and an object as `settings.name`, and a plan shows both alike.
    fn is_map(&self, node: &diff::Node<'_>) -> bool {
        let is_named_so = ["tags", "labels", "annotations"].iter().any(|name| node.pattern().ends_with(name));
        // In a free-form value, braces in the source make objects.
        !node.context.is_free_form && (self.rows.provider.has_typed_blocks || is_named_so)
    }

    /// Whether indexing these blocks is a guess; `None` if they cannot be indexed.
    fn may_index(&self, list: &diff::Node<'_>, Items { old, new, pairing, .. }: &Items<'_>) -> Option<bool> {
        let is_pair = |(old, new): (&Value, &Value)| {
            old.is_map() && new.is_map() && has_same_names(old.members(), new.members())
        };
        let stay_in_place = pairing.old_of_new.iter().copied().eq((0..old.len()).map(Some));
        if !stay_in_place || !old.iter().zip(*new).all(is_pair) {
            return None;
        }
        match are_blocks_a_set(self.resource_type, list.pattern()) {
            _ if list.context.is_free_form => Some(false),
            Some(false) => Some(false),
            // A block that stands once, such as `spec`, is nearly always a list.
            None if old.len() == 1 => Some(true),
            Some(true) | None => None,
        }
    }

    fn add(&mut self, at: IgnoredPath, node: &diff::Node<'_>) {
        let sides = [node.before(), node.after()];
        let has_members =
            |side: &&Value| side.any(&|part| !part.members().is_empty() || part.json_or_yaml().is_some());
        self.found.push(IgnoredPath {
            is_widened: sides.iter().all(has_members),
            grants_access: at.grants_access || node.may_hide_grant(),
            guard_name: at.guard_name.or(node.access_here().map(|access| access.kind.name())),
            inner_guard_name: node.access_in_either_side().map(|access| access.kind.name()),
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
