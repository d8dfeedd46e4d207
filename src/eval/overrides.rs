//! Whether a root variable has the value that the source shows, or one from `-var`, `-var-file` or the environment.

use super::{Evaluator, Item, List, Shape};
use crate::lang::Symbol;
use crate::value::Value;

/// How the written value of a root variable compares with the plan's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Agreement {
    Exact,
    /// But for order, which an earlier run may have aligned, and for types: `-var on=true` gives a string.
    Loose,
    None,
}

impl Evaluator<'_> {
    /// The `written` value if the plan shows it, or else the plan's. `typed` converts to the variable's type.
    pub(super) fn planned_root_value(
        &self,
        symbol: &Symbol<'_>,
        written: Option<Shape>,
        typed: &dyn Fn(Shape) -> Shape,
    ) -> Option<Shape> {
        let Some(planned) = self.plan.values.variable(&symbol.name) else { return written };
        let supplied = || Shape::supplied(&planned, Some(&symbol.to_string().into()));
        let Some(written) = written else { return Some(supplied()) };
        // A plan holds some values as they were given and some as they were converted.
        let typed_written = typed(written.clone());
        let typed_planned = planned.scalar_text().map(|_| typed(Shape::of(&planned)));
        let agrees = |agreement: &Agreement| match &typed_planned {
            Some(Shape::Scalar(converted, _)) => self.is_source_of(&typed_written, converted, *agreement),
            _ => [&written, &typed_written].iter().any(|it| self.is_source_of(it, &planned, *agreement)),
        };
        let agreement = *(self.recording.borrow_mut().agreements.variables)
            .entry(symbol.name.to_string())
            .or_insert_with(|| {
                [Agreement::Exact, Agreement::Loose].into_iter().find(agrees).unwrap_or(Agreement::None)
            });
        Some(match agreement {
            Agreement::Exact => written,
            Agreement::Loose => {
                self.doubt_positions(&written);
                self.converted(&written)
            }
            Agreement::None => supplied(),
        })
    }

    fn is_source_of(&self, written: &Shape, planned: &Value, agreement: Agreement) -> bool {
        self.budget.spend(1)
            && match (written, planned) {
                (Shape::Unknown(_), _) | (_, Value::Unknown) => true,
                (Shape::Scalar(value, _), _) => {
                    let is_alike = written.as_text().is_some() && written.as_text() == planned.scalar_text();
                    value == planned || (is_alike && agreement == Agreement::Loose)
                }
                (Shape::Encoded(inner), _) => {
                    planned.json_or_yaml().is_some_and(|it| self.is_source_of(inner, &it, agreement))
                }
                (Shape::List(list), Value::List(items)) => self.has_items(list, items, agreement),
                (Shape::Map(members), Value::Map(given)) => {
                    members.len() == given.len()
                        && members.iter().all(|(key, member)| {
                            planned.get(key).is_some_and(|it| self.is_source_of(&member.shape, it, agreement))
                        })
                }
                _ => false,
            }
    }

    fn doubt_positions(&self, written: &Shape) {
        let mut pending = vec![written];
        while let Some(shape) = pending.pop().filter(|_| self.budget.spend(1)) {
            let items = shape.as_list().into_iter().flat_map(|list| &list.items);
            self.reordered.borrow_mut().extend(items.filter_map(|item| Some(item.origin.clone()?.0)));
            pending.extend(shape.children());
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

    fn has_items(&self, written: &List, planned: &[Value], agreement: Agreement) -> bool {
        let mut items = Vec::from_iter(written.items.iter().map(|item| &item.shape));
        if items.len() != planned.len() {
            return false;
        }
        let is_in_order = items.iter().zip(planned).all(|(item, it)| self.is_source_of(item, it, agreement));
        if is_in_order || agreement == Agreement::Exact {
            return is_in_order;
        }
        // Sorted alike, scalars meet their match at once. Items that match anything choose last.
        items.sort_by_key(|item| (matches!(item, Shape::Unknown(_)), item.as_text()));
        let mut unmatched = Vec::from_iter(planned);
        unmatched.sort_by_key(|value| value.scalar_text());
        unmatched.reverse();
        items.into_iter().all(|item| {
            let found = unmatched.iter().rposition(|value| self.is_source_of(item, value, agreement));
            found.map(|at| unmatched.remove(at)).is_some()
        })
    }
}
