//! `default-schedule`.

use super::Rule;
use crate::catalog::Holds;
use crate::edit::append_attribute;
use crate::format::context::Context;
use crate::format::readers::Change;
use crate::lang::Argument;
use crate::syntax::Node;
use crate::workspace::{Exit, Flow};

pub fn check(cx: &mut Context<'_, '_>, block: Node<'_>) {
    let Some(mut argument) = Argument::of(block).filter(|_| cx.enables(Rule::DefaultSchedule)) else {
        return;
    };
    argument.path += ".schedule";
    let row = cx.catalog().row(&argument.resource.resource_type(), &argument.path);
    let rule = if block.name() == "dynamic" { block.blocks("content").next() } else { Some(block) };
    let Some(rule) = rule.filter(|_| row.is_some_and(|row| row.holds == Holds::BackupSchedule)) else {
        return;
    };
    let Some(name) = rule.child(0).filter(|_| rule.attribute("schedule").is_none()) else { return };
    let readers = cx.readers_after(&Exit::Argument(argument), Flow::default(), Change::Content);
    let fix = append_attribute(rule, "schedule = \"cron(0 5 ? * * *)\"")
        .ok_or("the block has no line to add it on");
    let problem = "the rule has no schedule, so AWS's default shows as a difference in every plan";
    cx.warn_or_fix(Rule::DefaultSchedule, name.span(), problem, &readers, fix);
}
