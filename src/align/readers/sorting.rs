//! A reordering that no order of literals gives: `sort()` may cure it, and otherwise the user is told what remains.

use super::NO_BLOCK;
use super::location::{Location, PlannedObject};
use crate::align::OR_IGNORE;
use crate::catalog::Holds;
use crate::eval::{List, Sequence, Shape, Spot, fit};
use crate::value::Value;

/// Fewer strings are too often in ascending order by chance.
const FEWEST_TO_SORT: usize = 4;

pub fn is_ascending(items: &[Value]) -> bool {
    items.iter().all(|item| item.as_str().is_some()) && items.is_sorted_by(|a, b| a < b)
}

/// The expression to wrap in `sort()`, or why there is none.
pub fn expression_to_sort<'e>(
    object: &PlannedObject<'_>,
    at: &Location<'_>,
    (list, expression): (&List, Option<&'e Spot>),
    stored: &[Value],
    wanted: &[usize],
) -> Result<&'e Spot, String> {
    let in_order = || {
        let positions: Vec<_> = wanted.iter().map(|index| (index + 1).to_string()).collect();
        format!("so that the planned items stand in the order {}", positions.join(", "))
    };
    if let Some(call) = object.remote_call {
        let argument = argument_holding(&call.arguments, stored);
        return Err(format!("{} is not a local module; change {argument} {}", call.address, in_order()));
    }
    if let Some(variable) = &list.supplied_as {
        let cause = "is set by -var, -var-file or the environment, or else the plan is stale";
        return Err(format!("{variable} {cause}; change it where it is set, {}", in_order()));
    }
    if object.block.is_none() {
        return Err(NO_BLOCK.into());
    }
    // `sort()` turns a tuple into a list, which shows only in an untyped argument, such as `terraform_data.input`.
    let keeps_type = at.is_in_document || !at.holds(Holds::FreeForm) || list.sequence == Sequence::List;
    let cause = match expression {
        _ if !is_ascending(stored) && list.items.iter().any(|item| item.origin.is_some()) => {
            "the list is joined from parts, and no order of their items gives the API's"
        }
        _ if !is_ascending(stored) => "the list is computed, with no literal behind it that align can follow",
        _ if stored.len() < FEWEST_TO_SORT => {
            "the list is computed, and too short to show that the API sorts it"
        }
        _ if !keeps_type => "the list is computed, and sort() could change its type",
        None => "the list is computed outside the resource, where sort() would reach other readers",
        Some(expression) => return Ok(expression),
    };
    let upgrade = at.row.and_then(|row| Some(row.upgrade_to(row.fixed_in?).to_string()));
    let upgrade = upgrade.as_deref().unwrap_or("look for a provider upgrade");
    Err(format!("{cause}, so there is no cure in the source; {upgrade}{OR_IGNORE}"))
}

/// Names the argument of a module call that holds these items.
fn argument_holding(arguments: &Shape, stored: &[Value]) -> String {
    let value = Value::List(stored.to_vec());
    let holds_list = |shape: &Shape| {
        let mut pending = vec![shape];
        std::iter::from_fn(|| pending.pop().inspect(|shape| pending.extend(shape.children()))).any(|shape| {
            matches!(shape, Shape::List(list) if list.items.len() > 1) && fit(shape, &value) > Some(0)
        })
    };
    let members = if let Shape::Map(members) = arguments { Some(members.iter()) } else { None };
    let argument = members.into_iter().flatten().find(|(_, member)| holds_list(&member.shape));
    argument.map_or("the argument that feeds it".into(), |(name, _)| format!("its argument `{name}`"))
}
