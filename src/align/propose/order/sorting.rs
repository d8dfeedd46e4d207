//! A reordering that no order of literals gives: `sort()` may cure it, and otherwise the user is told what remains.

use crate::align::Reason;
use crate::align::evaluation::SourceObject;
use crate::align::place::{ListSides, is_ascending};
use crate::align::reason::{Computed, ItemOrder};
use crate::catalog::Holds;
use crate::eval::{List, Member, Sequence, Shape, Spot, fit};
use crate::value::Value;

/// Fewer strings are too often in ascending order by chance.
const FEWEST_TO_SORT: usize = 4;

/// The expression of `member` to wrap in `sort()`, or why there is none.
pub fn expression_to_sort<'m>(
    object: &SourceObject<'_>,
    sides: &ListSides<'_, '_>,
    list: &List,
    member: &'m Member,
) -> Result<&'m Spot, Reason> {
    let ListSides { at, stored, .. } = *sides;
    let order = ItemOrder(sides.wanted.clone());
    if let Some(call) = &object.remote_call {
        let argument = argument_holding(&call.arguments, stored);
        return Err(Reason::RemoteModule { call: call.address.clone(), argument, order: Some(order) });
    }
    if let Some(variable) = &list.supplied_as {
        return Err(Reason::Supplied { variable: variable.to_string(), order });
    }
    if object.block.is_none() {
        return Err(Reason::NoBlock);
    }
    // `sort()` turns a tuple into a list, which shows only in an untyped argument, such as `terraform_data.input`.
    let keeps_type =
        at.node.path.is_in_document() || !at.holds(Holds::FreeForm) || list.sequence == Sequence::List;
    let cause = match &member.written_at {
        _ if !is_ascending(stored) && list.items.iter().any(|item| item.origin.is_some()) => Computed::Joined,
        _ if !is_ascending(stored) => Computed::WithoutLiteral,
        _ if stored.len() < FEWEST_TO_SORT => Computed::TooShort,
        _ if !keeps_type => Computed::Untyped,
        None => Computed::Elsewhere,
        Some(expression) => return Ok(expression),
    };
    Err(Reason::Computed(cause, at.row.and_then(|row| Some(row.upgrade_to(row.fixed_in?)))))
}

/// The argument of a module call that holds these items.
fn argument_holding(arguments: &Shape, stored: &[Value]) -> Option<String> {
    let Shape::Map(members) = arguments else { return None };
    let value = Value::List(stored.to_vec());
    let is_the_list = |shape: &Shape| {
        shape.as_list().is_some_and(|list| list.items.len() > 1) && fit(shape, &value) > Some(0)
    };
    members.iter().find(|(_, member)| member.shape.any(&is_the_list)).map(|(name, _)| name.clone())
}
