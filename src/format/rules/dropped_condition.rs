//! `dropped-condition`.

use super::{Rule, owner};
use crate::format::context::Context;
use crate::iam::{Element, Position};
use crate::readers::{Change, Flow};
use crate::syntax::{Kind, Node};

pub fn check(cx: &mut Context<'_, '_>, value: Node<'_>) {
    let results = value.children().skip(usize::from(value.kind() == Kind::Conditional));
    let Some(number) = results.chain([value]).find(|node| node.kind() == Kind::Number) else { return };
    if cx.enables(Rule::DroppedCondition)
        && cx.readers_in_module(value, Flow::default(), Change::Order).merged_at
            == Some(Position::Values(Element::Condition))
    {
        let message = format!(
            "aws_iam_policy_document cannot merge the number in {} and silently drops the condition; \
             quoting it restores the condition, which changes access",
            owner(value)
        );
        cx.warn(Rule::DroppedCondition, number.span(), message);
    }
}
