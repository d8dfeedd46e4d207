//! `statement-order`.

use std::borrow::Cow;

use super::Rule;
use super::order::sort_key;
use crate::edit::Slots;
use crate::format::context::Context;
use crate::format::obstacle::Obstacle;
use crate::iam::Position;
use crate::lang::Argument;
use crate::readers::{Change, Exit, Flow, Passage, Readers};
use crate::syntax::{Kind, Node};

const RULE: Rule = Rule::StatementOrder;

pub fn check_list(cx: &mut Context<'_, '_>, list: Node<'_>) {
    if !cx.enables(RULE) {
        return;
    }
    let sids: Vec<_> =
        list.children().map(|item| (item.kind() == Kind::Map).then(|| sid_key(item.get("Sid")))).collect();
    if let Some(order) = order_by(&sids) {
        let flow =
            Flow { has_effect: list.children().any(|item| item.get("Effect").is_some()), ..Flow::default() };
        let readers = cx.readers_with(list, flow, Change::Order);
        report(cx, list, &order, &readers);
    }
}

/// Orders the `statement` blocks of an `aws_iam_policy_document`.
pub fn check_blocks(cx: &mut Context<'_, '_>, document: Node<'_>) {
    let Some(body) = document.children().last() else { return };
    let is_statement = |member: &Node<'_>| member.kind() == Kind::Block && member.name() == "statement";
    let sids: Vec<_> = body
        .members()
        .map(|member| is_statement(&member).then(|| sid_key(member.attribute("sid"))))
        .collect();
    if let (Some(order), Some(argument)) =
        (order_by(&sids), body.members().find(is_statement).and_then(Argument::of))
    {
        let readers = cx.readers_after(&Exit::Argument(argument), Flow::default(), Change::Order);
        report(cx, body, &order, &readers);
    }
}

fn sid_key(sid: Option<Node<'_>>) -> Cow<'_, str> {
    sid.map(sort_key).unwrap_or_default()
}

/// The order that sorts the statements among their own slots; `None` if they are sorted.
fn order_by(sids: &[Option<Cow<'_, str>>]) -> Option<Vec<usize>> {
    let mut statements: Vec<_> = (0..sids.len()).filter(|&index| sids[index].is_some()).collect();
    statements.sort_by_key(|&index| &sids[index]);
    let mut sorted = statements.into_iter();
    let order: Vec<_> = (0..sids.len())
        .map(|index| sids[index].as_ref().and_then(|_| sorted.next()).unwrap_or(index))
        .collect();
    (!order.is_sorted()).then_some(order)
}

fn report(cx: &mut Context<'_, '_>, container: Node<'_>, order: &[usize], readers: &Readers) {
    if !readers.all_at(|position| position == Position::Statements) {
        return;
    }
    let fix = if readers.passage.contains(Passage::CONVERTED) {
        Err(Obstacle::MovesTypes)
    } else {
        Slots::of(container).permute(order).ok_or(Obstacle::AmbiguousMove)
    };
    cx.rewrite(RULE, container.span(), "the statements are not in order of Sid", readers, fix);
}
