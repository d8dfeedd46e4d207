//! Type conversions, which are not modelled. Four rules stand in for them.
//!
//! 1. An edit that keeps a literal's type travels through expressions.
//! 2. An edit that changes a type or a length passes only plain references, `jsonencode` and JSON text. A conditional,
//!    any other function and a type constraint record the types that they are given. A whole value may become `null`.
//! 3. What such a place may have converted decides no comparison. In a `map(any)` given `{ on = true, name = "x" }`,
//!    `on` is `"true"`, and `on == true` is false.
//! 4. Anything else records its whole input and gives an unknown value: [`Evaluator::consume`].

use std::rc::Rc;

use super::{Dependence, Evaluator, Item, List, Member, Provenance, Reader, Shape};
use crate::value::Value;

impl Evaluator<'_> {
    /// `shape` after a conversion to a type that it shares with others. The values do not tell what that does: in
    /// `coalesce(var.name, 80)`, a null of the type `string` is enough to make `"80"`.
    pub(super) fn converted(&self, shape: &Shape) -> Shape {
        if !self.budget.spend(1) {
            return Shape::unknown();
        }
        match shape {
            Shape::Scalar(..) => shape.with_type_in_doubt(),
            Shape::List(list) => self.converted_list(list).into(),
            Shape::Map(members) => {
                let convert = |(key, member): (&String, &Member)| {
                    (key.clone(), Member { shape: self.converted(&member.shape), ..member.clone() })
                };
                Shape::map(members.iter().map(convert).collect(), members.literal.clone())
            }
            Shape::Unknown(_) | Shape::Encoded(_) => shape.clone(),
        }
    }

    fn converted_list(&self, list: &List) -> List {
        let convert = |item: &Item| Item { shape: self.converted(&item.shape), origin: item.origin.clone() };
        List {
            literal: list.literal.clone(),
            choices: list.choices.iter().map(|choice| Rc::new(self.converted_list(choice))).collect(),
            ..list.with_items(list.items.iter().map(convert).collect())
        }
    }

    /// Records a collection whose items are given one type, in whatever order they stand.
    pub(super) fn record_item_types(&self, collection: &Shape, reader: Reader<'_>) {
        self.record(Dependence::TypesInAnyOrder, [collection], reader);
        let nested = collection.children().into_iter().filter(|item| !item.children().is_empty());
        self.record(Dependence::Types, nested, reader);
    }

    /// Records the two branches of a conditional. Beside `[]` or `null`, no item of a branch meets one of the other.
    pub(super) fn record_branches(&self, branches: &[Shape; 2], reader: Reader<'_>) {
        let is_empty = |branch: &Shape| match branch {
            Shape::List(list) => list.is_exact() && list.items.is_empty(),
            _ => branch.is_null(),
        };
        if branches.iter().any(is_empty) {
            branches.iter().for_each(|branch| self.record_item_types(branch, reader));
        } else {
            self.record(Dependence::Types, branches, reader);
        }
    }

    /// A set and `distinct()` compare their items whole, so they depend on the order of every list inside them.
    pub(super) fn record_inner_positions(&self, list: &List, reader: Reader<'_>) {
        let mut pending: Vec<_> = list.items.iter().map(|item| &item.shape).collect();
        while let Some(shape) = pending.pop().filter(|_| self.budget.spend(1)) {
            self.record(Dependence::Positions, shape.as_list().map(|_| shape), reader);
            pending.extend(shape.children());
        }
    }
}

impl Shape {
    /// The same scalar, of any type that its text allows.
    pub(super) fn with_type_in_doubt(&self) -> Self {
        match self {
            Self::Scalar(value, provenance) if value.scalar_text().is_some_and(is_convertible) => {
                Self::Scalar(value.clone(), Provenance { may_be_converted: true, ..provenance.clone() })
            }
            _ => self.clone(),
        }
    }
}

/// A scalar as the type `string`, `number` or `bool` makes it. `None` if that is not known.
pub(super) fn as_primitive(shape: &Shape, name: &str) -> Option<Shape> {
    let (Shape::Scalar(given, provenance), Some(text)) = (shape, shape.as_text()) else {
        return Some(shape.clone());
    };
    let value = match (name, given, text) {
        ("string", Value::Number(number), _) => Value::String(number.exact().into()),
        ("string", _, _) => Value::String(text.into()),
        ("number", Value::String(_), _) if text.parse::<f64>().is_ok() => match Value::parse(text) {
            Ok(Value::Number(number)) => Value::parse(&number.exact()).ok()?,
            // Terraform reads more spellings than JSON has, such as `"01"`.
            _ => return None,
        },
        ("bool", Value::String(_), "true" | "1") => Value::Bool(true),
        ("bool", Value::String(_), "false" | "0") => Value::Bool(false),
        ("number" | "bool", _, _) => given.clone(),
        _ => return Some(shape.clone()),
    };
    Some(Shape::Scalar(value, Provenance { may_be_converted: false, ..provenance.clone() }))
}

/// Whether `text` spells a number or a boolean.
pub(super) fn is_convertible(text: &str) -> bool {
    text.parse::<f64>().is_ok() || text.parse::<bool>().is_ok()
}
