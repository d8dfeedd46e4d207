//! `empty-parameters`.

use std::rc::Rc;

use super::{Rule, argument_holding};
use crate::catalog::{Holds, Version};
use crate::edit::{Edit, Fix};
use crate::format::context::Context;
use crate::format::obstacle::Obstacle;
use crate::lang::Function;
use crate::readers::{Change, Exit, Flow};
use crate::syntax::{Kind, Node};
use crate::workspace::Module;

/// How many locals that only name another are followed, which also ends cycles.
const MAX_LOCALS: usize = 32;

pub fn check<'a>(cx: &mut Context<'_, 'a>, attribute: Node<'_>) {
    let argument = argument_holding(cx, attribute, Holds::AzureParameterValues);
    let (Some(argument), Some(value), Some(home)) = (argument, attribute.value(), cx.module()) else {
        return;
    };
    let exit = Exit::Argument(argument);
    for branch in branches(value) {
        let applies = |module: &Rc<Module<'a>>| {
            is_empty_json(module, branch) && null_is_stable(cx.newest_version(module, "azurerm"))
        };
        if !applies(home) || !cx.all_modules().all(applies) {
            continue;
        }
        let span = branch.span();
        let fix = match branch.tree().comments_in(span) {
            [] => Ok(Fix::new(span, vec![Edit::replace(span, "null")]).dropping(vec![span])),
            _ => Err(Obstacle::LosesComment),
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

/// `"{}"`, or `jsonencode({})`, whose map may stand in a local.
fn is_empty_json(module: &Module<'_>, value: Node<'_>) -> bool {
    let value = value.unwrapped();
    match (value.kind(), value.argument(0)) {
        (Kind::String | Kind::Heredoc, _) => value.decoded().split_whitespace().collect::<String>() == "{}",
        (Kind::Call, Some(map)) if Function::of(value) == Some(Function::JsonEncode) => {
            is_empty_map(module, map, MAX_LOCALS)
        }
        _ => false,
    }
}

fn is_empty_map(module: &Module<'_>, value: Node<'_>, locals_left: usize) -> bool {
    let value = value.unwrapped();
    match module.local_value(value) {
        Some(local) => locals_left > 0 && is_empty_map(module, local.node(), locals_left - 1),
        None => value.kind() == Kind::Map && value.child(0).is_none(),
    }
}
