//! Scalars that Terraform may have given another type, so that they no longer equal what was written.
//!
//! In a `map(any)` given `{ on = true, name = "x" }`, `on` is `"true"`, and `on == true` is false.

use super::{Evaluator, Shape, Spot};
use crate::lang::Function as F;
use crate::value::Value;

/// A scalar's text, with its literal unless it is computed.
pub(super) type ScalarId = (String, Option<Spot>);

impl Shape {
    pub(super) fn is_number_or_bool(&self) -> bool {
        matches!(self, Self::Scalar(Value::Number(_) | Value::Bool(_), _))
    }
}

impl Evaluator<'_> {
    pub(super) fn may_be_converted(&self, shape: &Shape) -> bool {
        id_of(shape).is_some_and(|id| self.converted.borrow().contains(&id))
    }

    /// Notes that `values` are given one type, which may make a string of any number or boolean in them.
    /// The values do not tell if it does: in `coalesce(var.name, 80)`, a null of the type `string` is enough.
    pub(super) fn note_common_type<'s>(&self, values: impl IntoIterator<Item = &'s Shape>) {
        self.note_converted(values, Shape::is_number_or_bool);
    }

    /// Notes that the scalars in `value` may have any type that their text allows.
    pub(super) fn note_any_type(&self, value: &Shape) {
        self.note_converted([value], |_| true);
    }

    /// Notes the conversions of the functions that do not unify whole arguments.
    pub(super) fn note_conversions_of(&self, function: F, arguments: &[Shape]) {
        match (function, arguments) {
            (F::Compact | F::Concat, _) => self.note_common_type(arguments),
            (F::Lookup, [_, _, default]) => self.note_any_type(default),
            _ => {}
        }
    }

    /// The default of `lookup`, unless the map may respell it: a map of numbers makes `1` of `"1.0"`.
    pub(super) fn as_default_in(&self, map: &Shape, default: &Shape) -> Shape {
        let is_respelled = |name| as_primitive(default, name).as_text() != default.as_text();
        let is_string = |member: &&Shape| matches!(member, Shape::Scalar(Value::String(_), _));
        if ["number", "bool"].into_iter().any(is_respelled) && !map.children().first().is_some_and(is_string)
        {
            Shape::unknown()
        } else {
            default.clone()
        }
    }

    fn note_converted<'s>(
        &self,
        values: impl IntoIterator<Item = &'s Shape>,
        is_affected: fn(&Shape) -> bool,
    ) {
        let mut pending = Vec::from_iter(values);
        while let Some(shape) = pending.pop().filter(|_| self.spend(1)) {
            match shape {
                Shape::List(_) | Shape::Map(_) => pending.extend(shape.children()),
                _ if is_affected(shape) => self.converted.borrow_mut().extend(id_of(shape)),
                _ => {}
            }
        }
    }
}

/// A scalar as the type `string`, `number` or `bool` makes it, which decides what it is equal to.
pub(super) fn as_primitive(shape: &Shape, name: &str) -> Shape {
    let (Shape::Scalar(given, literal), Some(text)) = (shape, shape.as_text()) else { return shape.clone() };
    let value = match (name, given, text) {
        ("string", Value::Number(number), _) => Some(Value::String(number.exact().into())),
        ("string", Value::Bool(_), _) => Some(Value::String(text.into())),
        ("number", Value::String(_), _) if text.parse::<f64>().is_ok() => match Value::parse(text) {
            Ok(Value::Number(number)) => Value::parse(&number.exact()).ok(),
            // Terraform reads more spellings than JSON has, such as `"01"`.
            _ => None,
        },
        ("bool", Value::String(_), "true" | "1") => Some(Value::Bool(true)),
        ("bool", Value::String(_), "false" | "0") => Some(Value::Bool(false)),
        _ => return shape.clone(),
    };
    value.map_or_else(Shape::unknown, |value| Shape::Scalar(value, literal.clone()))
}

/// Whether `text` spells a number or a boolean.
pub(super) fn is_convertible(text: &str) -> bool {
    text.parse::<f64>().is_ok() || text.parse::<bool>().is_ok()
}

fn id_of(shape: &Shape) -> Option<ScalarId> {
    let Shape::Scalar(value, literal) = shape else { return None };
    Some((value.scalar_text().filter(|text| is_convertible(text))?.into(), literal.clone()))
}
