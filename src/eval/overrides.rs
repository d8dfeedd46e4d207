//! Whether a root variable has the value that the source shows, or one from `-var`, `-var-file` or the environment.

use std::mem::discriminant;

use super::{Evaluator, Item, List, Shape};
use crate::lang::Symbol;
use crate::value::Value;

impl Evaluator<'_> {
    /// The `written` value if the plan shows it, or else the plan's. `typed` converts to the variable's type.
    pub(super) fn planned_root_value(
        &self,
        symbol: &Symbol<'_>,
        written: Option<Shape>,
        typed: &dyn Fn(Shape) -> Shape,
    ) -> Option<Shape> {
        let Some(planned) = self.plan.values.variable(&symbol.name) else { return written };
        // A plan holds some values as they were given and some as they were converted.
        let fits_plan = |written: &Shape| match planned.scalar_text().map(|_| typed(Shape::of(&planned))) {
            Some(Shape::Scalar(converted, _)) => self.is_source_of(&typed(written.clone()), &converted),
            _ => self.is_source_of(written, &planned) || self.is_source_of(&typed(written.clone()), &planned),
        };
        let written = written.filter(|written| self.is_written(&symbol.name, fits_plan(written)));
        written.or_else(|| Some(Shape::supplied(&planned, Some(&symbol.to_string().into()))))
    }

    /// Whether the written value holds what the plan's does. Order may differ: an earlier run may have aligned it.
    fn is_source_of(&self, written: &Shape, planned: &Value) -> bool {
        self.spend(1)
            && match (written, planned) {
                (Shape::Unknown(_), _) | (_, Value::Unknown) => true,
                (Shape::Scalar(value, _), _) if discriminant(value) == discriminant(planned) => {
                    value == planned
                }
                (Shape::Scalar(..), _) => {
                    let is_alike = written.as_text().is_some() && written.as_text() == planned.scalar_text();
                    // `-var on=true` gives a string to a variable without a type.
                    if is_alike {
                        self.note_any_type(written);
                    }
                    is_alike
                }
                (Shape::Encoded(inner), _) => {
                    planned.json_or_yaml().is_some_and(|it| self.is_source_of(inner, &it))
                }
                (Shape::List(list), Value::List(items)) => self.has_items(list, items),
                (Shape::Map(members), Value::Map(given)) => {
                    members.len() == given.len()
                        && members.iter().all(|(key, member)| {
                            planned.get(key).is_some_and(|planned| self.is_source_of(&member.shape, planned))
                        })
                }
                _ => false,
            }
    }

    /// Whether it is certain which item stands where. In a list that the plan shows in another order, it is not.
    pub(super) fn has_known_positions(&self, list: &List) -> bool {
        list.is_exact() && !self.is_reordered(list)
    }

    pub(super) fn is_reordered(&self, list: &List) -> bool {
        let reordered = self.reordered.borrow();
        let is_moved = |item: &Item| item.origin.as_ref().is_some_and(|(it, _)| reordered.contains(it));
        !reordered.is_empty() && list.items.iter().any(is_moved)
    }

    fn has_items(&self, written: &List, planned: &[Value]) -> bool {
        let mut items = Vec::from_iter(written.items.iter().map(|item| &item.shape));
        if items.len() != planned.len() {
            return false;
        }
        if items.iter().zip(planned).all(|(item, value)| self.is_source_of(item, value)) {
            return true;
        }
        // Sorted alike, scalars meet their match at once. Items that match anything choose last.
        items.sort_by_key(|item| (matches!(item, Shape::Unknown(_)), item.as_text()));
        let mut unmatched = Vec::from_iter(planned);
        unmatched.sort_by_key(|value| value.scalar_text());
        unmatched.reverse();
        let is_reordered = items.into_iter().all(|item| {
            let found = unmatched.iter().rposition(|value| self.is_source_of(item, value));
            found.map(|at| unmatched.remove(at)).is_some()
        });
        if is_reordered {
            let origins = written.items.iter().filter_map(|item| Some(item.origin.as_ref()?.0.clone()));
            self.reordered.borrow_mut().extend(origins);
        }
        is_reordered
    }
}
