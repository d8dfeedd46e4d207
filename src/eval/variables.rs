//! Where a variable's value is written: a module call, a `.tfvars` file, or its default.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use super::conversions::as_primitive;
use super::{Dependence, Env, Evaluator, Item, List, Scope, Sequence, Shape};
use crate::lang::Symbol;
use crate::syntax::{Kind, Node};
use crate::value::Value;
use crate::workspace::{FileKind, Site, SourceFile};

impl<'a> Evaluator<'a> {
    pub(super) fn variable(&self, scope: &Rc<Scope<'a>>, symbol: &Symbol<'_>) -> Shape {
        let declaration = scope.module.definition(symbol);
        let default = || {
            let site = declaration.as_ref()?;
            Some(self.evaluate(&self.env(scope, site.file()), site.node().attribute("default")?))
        };
        let typed = |shape: Shape| {
            let convert = |site: &Site| {
                Some(self.constrain(&self.env(scope, site.file()), &shape, site.node().attribute("type")?))
            };
            declaration.as_ref().and_then(convert).unwrap_or(shape)
        };
        let nullable = declaration.as_ref().and_then(|site| site.node().attribute("nullable"));
        let is_nullable = nullable.is_none_or(|flag| flag.source() != b"false");
        let shape = match &scope.call {
            Some((caller, block, key)) => {
                let argument = block.node().attribute(&symbol.name);
                let given =
                    argument.map(|value| self.evaluate(&self.instance_env(caller, block, key), value));
                given.filter(|given| is_nullable || !given.is_null()).or_else(default)
            }
            // `-var`, `-var-file` and the environment may have set it, and only the plan knows.
            None => {
                let written =
                    self.automatic_value(scope, &symbol.name).or_else(|| self.planned_input(&symbol.name));
                self.planned_root_value(symbol, written.or_else(default), &typed)
                    .filter(|given| is_nullable || !given.is_null())
                    .or_else(default)
            }
        };
        let shape = shape.unwrap_or_else(Shape::unknown);
        if let Some(site) = &declaration
            && let Some(dependence) = site.node().attribute("type").and_then(dependence_of)
        {
            self.record(dependence, [&shape], &|| self.env(scope, site.file()).describe("a variable's type"));
        }
        typed(shape)
    }

    /// The `.tfvars` files that Terraform loads by itself, of which the last wins.
    fn automatic_files(&self, scope: &Scope<'a>) -> Vec<Arc<SourceFile>> {
        let root = self.workspace.files().list(self.plan.root);
        let is_automatic =
            |name: &&str| name.ends_with(".auto.tfvars") || name.ends_with(".auto.tfvars.json");
        let automatic = root.file_names().filter_map(|name| name.to_str()).filter(is_automatic);
        let names = ["terraform.tfvars", "terraform.tfvars.json"].into_iter().chain(automatic);
        names.map(|name| scope.module.open(name.as_ref())).collect()
    }

    /// Calls `read` with the attributes or JSON entries of a `.tfvars` file.
    fn with_assignments<T>(
        &self,
        env: &Env<'a, '_>,
        file: &SourceFile,
        read: impl FnOnce(Node<'_>) -> Option<T>,
    ) -> Option<T> {
        if file.kind() == FileKind::Variables {
            return read(file.tree().ok()?.root());
        }
        read(self.plan.documents.load(self.workspace.files(), &env.path, false)?.root())
    }

    /// What a `.tfvars` file gives to the variable `name`.
    fn assigned_value(&self, scope: &Rc<Scope<'a>>, file: &Arc<SourceFile>, name: &str) -> Option<Shape> {
        let env = self.env(scope, file);
        self.with_assignments(&env, file, |root| {
            Some(self.evaluate(&env, root.get(name).or_else(|| root.attribute(name))?))
        })
    }

    fn automatic_value(&self, scope: &Rc<Scope<'a>>, name: &str) -> Option<Shape> {
        self.automatic_files(scope).iter().rev().find_map(|file| self.assigned_value(scope, file, name))
    }

    /// The real path of each automatic `.tfvars` file, and the variables that it sets.
    pub fn automatic_names(&self, scope: &Rc<Scope<'a>>) -> Vec<(Rc<Path>, Vec<String>)> {
        let names_in = |file: &Arc<SourceFile>| {
            let env = self.env(scope, file);
            self.with_assignments(&env, file, |root| {
                Some((env.path.clone(), root.children().filter_map(Node::key).map(String::from).collect()))
            })
        };
        self.automatic_files(scope).iter().filter_map(names_in).collect()
    }

    /// What a type constraint does: a set has no order, and an optional attribute may have a default.
    fn constrain(&self, env: &Env<'a, '_>, shape: &Shape, constraint: Node<'_>) -> Shape {
        let reader = || env.describe("a variable's type");
        let (Some(inner), true) =
            (constraint.argument(0), constraint.kind() == Kind::Call && self.budget.spend(1))
        else {
            // Inside a collection, `any` is a type that all its items share.
            let is_whole_type = constraint.parent().is_some_and(|it| it.kind() == Kind::Attribute);
            return match constraint.word() {
                "any" if is_whole_type => shape.clone(),
                "any" | "list" | "map" => self.converted(shape),
                name => as_primitive(shape, name).unwrap_or_else(|| self.consume([shape], &reader)),
            };
        };
        match (constraint.name(), shape) {
            ("optional", _) => match inner.next_sibling() {
                Some(default) if shape.is_null() => {
                    let default = self.evaluate(env, default);
                    self.record(Dependence::Types, [&default], &reader);
                    self.constrain(env, &default, inner)
                }
                _ => self.constrain(env, shape, inner),
            },
            ("list", Shape::Unknown(_)) => List::unknown(Sequence::List).into(),
            (sequence @ ("list" | "set"), Shape::List(list)) => {
                let convert =
                    |item: &Item| Item { shape: self.constrain(env, &item.shape, inner), ..item.clone() };
                let mut converted = list.with_items(list.items.iter().map(convert).collect());
                converted.is_filtered |= list.sequence == Sequence::Set;
                converted.literal.clone_from(&list.literal);
                (converted.sequence, converted.choices) = (Sequence::List, list.choices.clone());
                if sequence == "list" {
                    return converted.into();
                }
                self.record_inner_positions(&converted, &reader);
                converted.as_set().into()
            }
            ("tuple", Shape::List(list)) => {
                let types: Vec<_> = inner.children().collect();
                if types.windows(2).any(|pair| pair[0].source() != pair[1].source()) {
                    self.record(Dependence::Positions, [shape], &reader);
                }
                if !list.is_exact() || list.items.len() != types.len() {
                    return self.converted(shape);
                }
                let convert = |(item, of): (&Item, _)| Item {
                    shape: self.constrain(env, &item.shape, of),
                    ..item.clone()
                };
                list.with_items(list.items.iter().zip(types).map(convert).collect()).into()
            }
            ("map", Shape::Map(members)) => members
                .iter()
                .map(|(key, member)| (key.clone(), self.constrain(env, &member.shape, inner)))
                .collect(),
            ("object", Shape::Map(members)) => {
                let attribute = |entry: Node<'_>| {
                    let key = entry.key()?.into_owned();
                    let given =
                        members.get(&key).map_or(Shape::of(&Value::Null), |member| member.shape.clone());
                    Some((key, self.constrain(env, &given, entry.value()?)))
                };
                inner.children().filter_map(attribute).collect()
            }
            _ => shape.clone(),
        }
    }
}

/// What a type constraint needs of a value. `any` alone needs nothing.
fn dependence_of(constraint: Node<'_>) -> Option<Dependence> {
    // A bare `list` or `map` is short for `list(any)` or `map(any)`.
    let is_open =
        |node: Node<'_>| node.kind() == Kind::Variable && matches!(node.word(), "any" | "list" | "map");
    match constraint.source() {
        b"any" => None,
        _ if constraint.subtree().any(is_open) => Some(Dependence::Types),
        _ => Some(Dependence::TypesInAnyOrder),
    }
}
