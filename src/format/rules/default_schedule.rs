//! `default-schedule`.

use super::Rule;
use crate::catalog::Holds;
use crate::edit::append_attribute;
use crate::format::context::Context;
use crate::format::obstacle::Obstacle;
use crate::lang::Argument;
use crate::readers::{Change, Exit, Flow};
use crate::syntax::Node;

pub fn check(cx: &mut Context<'_, '_>, block: Node<'_>) {
    let Some(mut argument) = Argument::of(block) else { return };
    argument.path += ".schedule";
    let row = cx.catalog().row(&argument.resource.resource_type(), &argument.path);
    let rule = block.as_dynamic_block().map_or(Some(block), |dynamic| dynamic.content);
    let Some((rule, name)) = rule.zip(rule.and_then(|rule| rule.child(0))) else { return };
    if row.is_none_or(|row| row.holds != Holds::BackupSchedule) || rule.attribute("schedule").is_some() {
        return;
    }
    let readers = cx.readers_after(&Exit::Argument(argument), Flow::default(), Change::Content);
    let fix = append_attribute(rule, "schedule = \"cron(0 5 ? * * *)\"").ok_or(Obstacle::NoRoom);
    let problem = "the rule has no schedule, so AWS's default shows as a difference in every plan";
    cx.warn_or_fix(Rule::DefaultSchedule, name.span(), problem, &readers, fix);
}
