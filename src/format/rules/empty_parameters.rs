//! `empty-parameters`.

use std::rc::Rc;

use super::{Rule, argument_holding};
use crate::catalog::{Holds, Version};
use crate::edit::{Edit, Fix};
use crate::format::context::Context;
use crate::format::readers::Change;
use crate::syntax::{Kind, Node};
use crate::workspace::{Exit, Flow, Module};

/// How many locals that only name another are followed, which also ends cycles.
const MAX_LOCALS: usize = 32;

pub fn check<'a>(cx: &mut Context<'_, 'a>, attribute: Node<'_>) {
    let argument = argument_holding(cx, attribute, Holds::AzureParameterValues)
        .filter(|_| cx.enables(Rule::EmptyParameters));
    let (Some(argument), Some(value), Some(home)) = (argument, attribute.value(), cx.module()) else {
        return;
    };
    let exit = Exit::Argument(argument);
    for branch in branches(value) {
        let applies = |module: &Rc<Module<'a>>| {
            is_empty_json(module, branch.unwrapped()) && null_is_stable(cx.newest_version(module, "azurerm"))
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
    match value.unwrapped() {
        conditional if conditional.kind() == Kind::Conditional => {
            conditional.children().skip(1).flat_map(branches).collect()
        }
        _ => vec![value],
    }
}

/// Null fails to create before azurerm 2.31, and is itself the lasting diff from 3.46 to 3.71.
fn null_is_stable(newest: Option<Version>) -> bool {
    let unstable = [Version([0, 0, 0])..Version([2, 31, 0]), Version([3, 46, 0])..Version([3, 72, 0])];
    newest.is_none_or(|version| !unstable.iter().any(|range| range.contains(&version)))
}

fn is_empty_json(module: &Module<'_>, value: Node<'_>) -> bool {
    match value.child(1).filter(|_| value.name() == "jsonencode") {
        Some(encoded) => is_empty_map(module, encoded, MAX_LOCALS),
        None => {
            matches!(value.kind(), Kind::String | Kind::Heredoc)
                && value.decoded().split_whitespace().collect::<String>() == "{}"
        }
    }
}

fn is_empty_map(module: &Module<'_>, value: Node<'_>, locals_left: usize) -> bool {
    let value = value.unwrapped();
    match module.local_value(value) {
        Some(local) => locals_left > 0 && is_empty_map(module, local.node(), locals_left - 1),
        None => value.kind() == Kind::Map && value.child(0).is_none(),
    }
}
