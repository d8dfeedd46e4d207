//! Scalars that Terraform may have given another type, so that they no longer equal what was written.
//!
//! In a `map(any)` given `{ on = true, name = "x" }`, `on` is `"true"`, and `on == true` is false.

use super::{Clue, Evaluator, Sequence, Shape, Spot};
use crate::lang::Function as F;
use crate::value::Value;

/// A scalar's text, with its literal unless it is computed.
pub(super) type ScalarId = (String, Option<Spot>);

impl Shape {
    /// A value that is not computed here is taken for a string, as nearly all are.
    pub(super) fn may_be_string(&self) -> bool {
        matches!(self, Self::Scalar(Value::String(_), _) | Self::Unknown(_) | Self::Encoded(_))
    }

    pub(super) fn is_number_or_bool(&self) -> bool {
        matches!(self, Self::Scalar(Value::Number(_) | Value::Bool(_), _))
    }
}

impl Evaluator<'_> {
    /// Without a plan conversions are not followed, so any number or boolean may have had one.
    pub(super) fn may_be_converted(&self, shape: &Shape) -> bool {
        id_of(shape).is_some_and(|id| self.plan.is_none() || self.converted.borrow().contains(&id))
    }

    /// Notes what becomes of `values` when they are given one type.
    pub(super) fn note_common_type(&self, values: &[&Shape]) {
        if values.iter().any(|value| self.may_end_as_string(value)) {
            self.note_converted(values.iter().copied());
        }
    }

    /// Notes the conversions of the functions that do not unify whole arguments.
    pub(super) fn note_conversions_of(&self, function: F, arguments: &[Shape]) {
        let may_be_list = |part: &Shape| part.as_list().is_none_or(|list| list.sequence == Sequence::List);
        match (function, arguments) {
            (F::Compact, [list]) => self.note_converted(list.children()),
            (F::Concat, _) if arguments.iter().all(may_be_list) => {
                let unknown = arguments.iter().filter(|part| part.as_list().is_none());
                self.note_common_type(&Vec::from_iter(
                    arguments.iter().flat_map(Shape::children).chain(unknown),
                ));
            }
            // A map of strings converts the default. An object, whose values may differ in type, does not.
            (F::Lookup, [Shape::Map(members), _, default])
                if default.is_number_or_bool()
                    && members.values().all(|it| it.shape.is_null() || self.may_end_as_string(&it.shape)) =>
            {
                self.note_converted([default]);
            }
            _ => {}
        }
    }

    /// The default of `lookup`. A map of numbers makes `1` of `"1"`, so only the text of such a default is certain.
    pub(super) fn as_default_in(&self, map: &Shape, default: &Shape) -> Shape {
        let Shape::Scalar(Value::String(text), _) = default else { return default.clone() };
        let is_string =
            |member: &&Shape| matches!(self.evaluated((*member).clone()), Shape::Scalar(Value::String(_), _));
        let is_convertible = text.parse::<f64>().is_ok() || text.parse::<bool>().is_ok();
        if is_convertible && !map.children().first().is_some_and(is_string) {
            Shape::with_clue(Clue::Text(default.pattern()))
        } else {
            default.clone()
        }
    }

    fn may_end_as_string(&self, shape: &Shape) -> bool {
        shape.may_be_string() || self.may_be_converted(shape)
    }

    fn note_converted<'s>(&self, values: impl IntoIterator<Item = &'s Shape>) {
        self.converted.borrow_mut().extend(values.into_iter().filter_map(id_of));
    }
}

fn id_of(shape: &Shape) -> Option<ScalarId> {
    match shape {
        Shape::Scalar(_, literal) if shape.is_number_or_bool() => {
            Some((shape.as_text()?.into(), literal.clone()))
        }
        _ => None,
    }
}
