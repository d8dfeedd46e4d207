//! `single-value`.

use super::{Rule, owner};
use crate::catalog::Traits;
use crate::edit::{Edit, Fix};
use crate::format::context::Context;
use crate::format::obstacle::Obstacle;
use crate::iam::Position;
use crate::readers::{Change, Flow};
use crate::syntax::{Dialect, Kind, Node};
use crate::text::Span;

pub fn check(cx: &mut Context<'_, '_>, list: Node<'_>) {
    let Some(item) = list.only_child() else { return };
    if list.kind() != Kind::List || !cx.enables(Rule::SingleValue) {
        return;
    }
    let mut readers = cx.readers_in_module(list, Flow::default(), Change::Spelling);
    let is_wanted = readers.all_at(|position| matches!(position, Position::Values(_)))
        && readers.traits_of_all.contains(Traits::SINGLE_VALUE);
    if !is_wanted {
        return;
    }
    // Most such lists hold a reference, and are not worth a search of the repository.
    if is_one_value(item) {
        readers = cx.readers(list, Change::Spelling);
    }
    let fix = if !is_one_value(item) {
        Err(Obstacle::NotOneString)
    } else if !list.tree().comments_in(list.span()).is_empty() {
        Err(Obstacle::LosesComment)
    } else if !readers.passage.is_plain() {
        Err(Obstacle::ChangesType)
    } else {
        let (outer, inner) = (list.span(), item.span());
        let brackets = [Span::new(outer.start(), inner.start()), Span::new(inner.end(), outer.end())];
        Ok(Fix::new(outer, brackets.map(Edit::delete).into()))
    };
    let problem = format!("{} is a one-item list, which the service returns as a single value", owner(list));
    cx.rewrite(Rule::SingleValue, list.span(), &problem, &readers, fix);
}

fn is_one_value(item: Node<'_>) -> bool {
    match (item.kind(), item.tree().dialect()) {
        (Kind::Bool | Kind::Number, _) => true,
        // `"${x}"` has the type of `x`.
        (Kind::String, Dialect::Hcl) => {
            item.sole_interpolation().is_none() && !item.source().contains(&b'\n')
        }
        // In JSON text an interpolation can close the string and add items.
        (Kind::String, _) => item.is_constant_string(),
        _ => false,
    }
}
