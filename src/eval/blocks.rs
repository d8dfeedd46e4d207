//! A resource's body as the map that a plan shows, with repeated blocks as lists.

use std::collections::BTreeMap;

use super::{Env, Evaluator};
use super::{Item, List, Shape, Spot};
use crate::syntax::{Kind, Node};

/// Terraform's own arguments, which no provider sees and which hold no value that matters here.
const META_ARGUMENTS: &[&str] = &["count", "for_each", "depends_on", "provider", "providers"];

impl<'a> Evaluator<'a> {
    pub fn body(&self, env: &Env<'a, '_>, block: Node<'_>) -> Shape {
        let mut members = BTreeMap::new();
        let mut nested = BTreeMap::<String, List>::new();
        let is_top_level = block.enclosing_block().is_none();
        for (index, member) in block.members().enumerate() {
            match (member.value(), member.name()) {
                (Some(_), name) if is_top_level && META_ARGUMENTS.contains(&name) => {}
                (Some(_), "error_message") => {}
                // It holds paths, and no values.
                (Some(_), "ignore_changes") if block.name() == "lifecycle" => {}
                (None, "lifecycle")
                    if is_top_level && member.members().all(|it| it.name() == "ignore_changes") => {}
                (Some(value), name) => drop(members.insert(name.to_owned(), self.member(env, value))),
                (None, "dynamic") => {
                    if let Some(parts) = member.as_dynamic_block() {
                        nested.entry(parts.name.to_string()).or_default().append(&self.dynamic(env, member));
                    }
                }
                (None, name) => {
                    let origin = member.parent().map(|body| (Spot::new(&env.path, body), index));
                    nested
                        .entry(name.to_owned())
                        .or_default()
                        .items
                        .push(Item { shape: self.body(env, member), origin });
                }
            }
        }
        members.extend(nested.into_iter().map(|(name, blocks)| (name, Shape::from(blocks).into())));
        Shape::map(members, block.children().last().map(|body| Spot::new(&env.path, body)))
    }

    fn dynamic(&self, env: &Env<'a, '_>, block: Node<'_>) -> List {
        let Some(parts) = block.as_dynamic_block() else { return List::default() };
        let iterator = &*parts.iterator;
        let collection = parts.for_each.map_or_else(Shape::unknown, |value| self.evaluate(env, value));
        let uses_key = block.subtree().any(|node| {
            node.kind() == Kind::Variable
                && node.word() == iterator
                && node.next_sibling().is_none_or(|step| step.source() != b"value")
        });
        self.each_element(env, &collection, uses_key, |key, value| {
            let element = Shape::from_iter([("key".into(), key), ("value".into(), value)]);
            Some(self.body(&env.with([(iterator.to_owned(), element)]), parts.content?))
        })
    }
}
