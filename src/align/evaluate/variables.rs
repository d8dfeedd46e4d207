//! Where a variable's value is written: a module call, a `.tfvars` file, or its default.

use std::rc::Rc;

use super::{Evaluator, Scope};
use crate::align::placement::fit;
use crate::align::shape::{Item, List, Member, Sequence, Shape};
use crate::module::Symbol;
use crate::syntax::{Kind, Node, Value};

impl<'a> Evaluator<'a> {
    pub(super) fn variable(&self, scope: &Rc<Scope<'a>>, symbol: &Symbol<'_>) -> Shape {
        let declaration = scope.module.definition(symbol);
        let default = || {
            let site = declaration.as_ref()?;
            Some(self.evaluate(&self.env(scope, site.file()), site.node().attribute("default")?))
        };
        let shape = match &scope.call {
            Some((caller, block, key)) => {
                let argument = block.node().attribute(&symbol.name);
                let is_nullable = declaration
                    .as_ref()
                    .and_then(|site| site.node().attribute("nullable"))
                    .is_none_or(|flag| flag.source() != b"false");
                let given =
                    argument.map(|value| self.evaluate(&self.instance_env(caller, block, key), value));
                given.filter(|given| is_nullable || !given.is_null()).or_else(default)
            }
            // `-var`, `-var-file` and the environment may have set it, and only the plan knows.
            None => match (
                self.values.variable(&symbol.name),
                self.automatic_value(scope, &symbol.name).or_else(default),
            ) {
                (Some(planned), Some(written)) if is_source_of(&written, &planned) => Some(written),
                (Some(planned), _) => Some(Shape::of(&planned)),
                (None, written) => written,
            },
        };
        let shape = shape.unwrap_or_else(Shape::unknown);
        declaration
            .as_ref()
            .and_then(|site| Some(self.convert(&shape, site.node().attribute("type")?)))
            .unwrap_or(shape)
    }

    /// The value in the `.tfvars` files that Terraform loads by itself, of which the last wins.
    fn automatic_value(&self, scope: &Rc<Scope<'a>>, name: &str) -> Option<Shape> {
        let names = self.workspace.files().list(self.root);
        let is_automatic =
            |name: &&str| name.ends_with(".auto.tfvars") || name.ends_with(".auto.tfvars.json");
        let automatic = names.iter().filter_map(|name| name.to_str()).filter(is_automatic);
        ["terraform.tfvars", "terraform.tfvars.json"].into_iter().chain(automatic).rev().find_map(
            |file_name| {
                let file = scope.module.open(file_name.as_ref());
                let env = self.env(scope, &file);
                if file_name.ends_with(".json") {
                    let tree = self.documents.load(self.workspace.files(), &env.path, false)?;
                    return Some(self.evaluate(&env, tree.root().get(name)?));
                }
                Some(self.evaluate(&env, file.tree().ok()?.root().attribute(name)?))
            },
        )
    }

    /// What a type constraint does to order: a set has none.
    fn convert(&self, shape: &Shape, constraint: Node<'_>) -> Shape {
        let Some(inner) = constraint.child(1).filter(|_| constraint.kind() == Kind::Call && self.spend(1))
        else {
            return shape.clone();
        };
        match (constraint.name(), shape) {
            ("optional", _) => self.convert(shape, inner),
            ("list", Shape::Unknown(_)) => List::unknown(Sequence::List).into(),
            (sequence @ ("list" | "set"), Shape::List(list)) => {
                let items = list
                    .items
                    .iter()
                    .map(|item| Item { shape: self.convert(&item.shape, inner), ..item.clone() })
                    .collect();
                let is_filtered = list.is_filtered || list.sequence == Sequence::Set;
                let list = List { items, sequence: Sequence::List, is_filtered, ..(**list).clone() };
                if sequence == "set" { list.as_set() } else { list }.into()
            }
            (mapping @ ("map" | "object"), Shape::Map(members)) => {
                let convert = |(key, member): (&String, &Member)| {
                    let constraint = if mapping == "map" { Some(inner) } else { inner.get(key) };
                    (
                        key.clone(),
                        constraint.map_or_else(
                            || member.shape.clone(),
                            |constraint| self.convert(&member.shape, constraint),
                        ),
                    )
                };
                members.iter().map(convert).collect()
            }
            _ => shape.clone(),
        }
    }
}

/// Whether the written value holds what the plan's does. Order may differ: an earlier run may have aligned it.
fn is_source_of(written: &Shape, planned: &Value) -> bool {
    match written {
        Shape::List(list) => list.items.len() == planned.items().len() && fit(written, planned).is_some(),
        Shape::Map(members) => {
            members.iter().all(|(key, member)| {
                planned.get(key).is_some_and(|planned| is_source_of(&member.shape, planned))
            }) && planned.members().iter().all(|(key, planned)| {
                members.contains_key(key) || !planned.any(&|inner| inner.items().len() > 1)
            })
        }
        Shape::Scalar(Value::Null) => *planned == Value::Null,
        _ => fit(written, planned).is_some(),
    }
}
