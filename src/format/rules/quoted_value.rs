//! `quoted-value`.

use super::{Rule, owner};
use crate::catalog::Traits;
use crate::edit::{Edit, Fix, quote};
use crate::format::context::Context;
use crate::format::obstacle::Obstacle;
use crate::iam::{Element, Position};
use crate::readers::Change;
use crate::syntax::{Kind, Node};

/// The provider compares numbers as 64-bit floats, which hold every integer of this many digits.
const MAX_DIGITS: usize = 15;

pub fn check(cx: &mut Context<'_, '_>, value: Node<'_>) {
    let mut bare = if value.kind() == Kind::List { value.children().collect() } else { vec![value] };
    bare.retain(|item| is_quotable(*item));
    if bare.is_empty() || !cx.enables(Rule::QuotedValue) {
        return;
    }
    let readers = cx.readers(value, Change::Spelling);
    let is_wanted = readers.all_at(|position| position == Position::Values(Element::Condition))
        && readers.traits_of_all.contains(Traits::QUOTED_VALUE);
    if is_wanted {
        let ends = bare.iter().flat_map(|item| [item.span().start(), item.span().end()]);
        let fix = Fix::new(value.span(), ends.map(|offset| Edit::insert(offset, quote(value))).collect());
        let problem = format!("{} has a bare value, which the service returns as a string", owner(value));
        // In `tomap({ a = 1, b = 2 })`, quoting `a` turns `b` into a string too.
        let fix = if readers.passage.is_plain() { Ok(fix) } else { Err(Obstacle::ChangesType) };
        cx.rewrite(Rule::QuotedValue, value.span(), &problem, &readers, fix);
    }
}

/// A boolean, or an integer whose text is the one that JSON encoding gives it.
fn is_quotable(item: Node<'_>) -> bool {
    let is_plain_integer = || {
        let digits = item.word().trim_start_matches('-');
        digits.len() <= MAX_DIGITS
            && item.word().parse::<i64>().is_ok_and(|number| number.to_string() == item.word())
    };
    item.kind() == Kind::Bool || (item.kind() == Kind::Number && is_plain_integer())
}
