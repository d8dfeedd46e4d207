//! `empty-parameters`.

use std::rc::Rc;

use super::{Rule, argument_holding};
use crate::catalog::{Holds, Version};
use crate::edit::{Edit, Fix};
use crate::eval::Shape;
use crate::format::context::Context;
use crate::lang::{Function, Symbol};
use crate::readers::{Change, Exit, Flow};
use crate::syntax::{Kind, Node};
use crate::workspace::Module;

pub fn check<'a>(cx: &mut Context<'_, 'a>, attribute: Node<'_>) {
    let argument = argument_holding(cx, attribute, Holds::AzureParameterValues);
    let (Some(argument), Some(value), Some(home)) = (argument, attribute.value(), cx.module()) else {
        return;
    };
    let exit = Exit::Argument(argument);
    for branch in branches(value) {
        let applies = |module: &Rc<Module<'a>>| {
            is_empty_json(&cx.evaluator().with_stand_ins(unless_plain).value_in(module, branch))
                && null_is_stable(cx.newest_version(module, "azurerm"))
        };
        if !applies(home) || !cx.all_modules().all(applies) {
            continue;
        }
        let span = branch.span();
        let fix = match branch.tree().comments_in(span) {
            [] => Ok(Fix::new(span, vec![Edit::replace(span, "null")]).dropping(vec![span])),
            _ => Err("a comment would be lost"),
        };
        let readers = cx.readers_after(&exit, Flow::default(), Change::Content);
        let problem = "`parameter_values` is an empty object, where null is the stable spelling";
        cx.warn_or_fix(Rule::EmptyParameters, span, problem, &readers, fix);
    }
}

/// The results that an expression chooses among.
fn branches(value: Node<'_>) -> Vec<Node<'_>> {
    match value.unwrapped().as_conditional() {
        Some(conditional) => conditional.branches.into_iter().flat_map(branches).collect(),
        None => vec![value],
    }
}

/// Null fails to create before azurerm 2.31, and is itself the lasting diff from 3.46 to 3.71.
fn null_is_stable(newest: Option<Version>) -> bool {
    let unstable = [Version([0, 0, 0])..Version([2, 31, 0]), Version([3, 46, 0])..Version([3, 72, 0])];
    newest.is_none_or(|version| !unstable.iter().any(|range| range.contains(&version)))
}

fn is_empty_json(value: &Shape) -> bool {
    let is_empty = |value: &Shape| matches!(value, Shape::Map(members) if members.is_empty());
    matches!(value, Shape::Encoded(inner) if is_empty(inner))
}

/// Only `"{}"` and `jsonencode({})` count, and the map may stand in a local: to find more would rewrite more.
fn unless_plain(node: Node<'_>) -> Option<Shape> {
    let is_in_argument = !node.ancestors().any(|outer| outer.name() == "locals");
    let is_plain = match node.kind() {
        Kind::String | Kind::Heredoc if node.sole_interpolation().is_none() => {
            let is_empty = is_in_argument && node.decoded().split_whitespace().collect::<String>() == "{}";
            return Some(if is_empty {
                Shape::Encoded(Rc::new(Shape::from_iter([])))
            } else {
                Shape::unknown()
            });
        }
        Kind::Call => is_in_argument && Function::of(node) == Some(Function::JsonEncode),
        Kind::Traversal => {
            matches!(Symbol::referred_to_by(node), Some((local, None)) if local.scope == "local")
        }
        kind => matches!(kind, Kind::Map | Kind::Paren | Kind::String),
    };
    if is_plain { None } else { Some(Shape::unknown()) }
}
