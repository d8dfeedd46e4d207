//! Attributes that hold an IAM policy, or name one that sets a limit.

use super::rows::{Row, Traits};
use super::sides::{blocks, listed};
use super::{Assessment, Context, Direction, RemarkKind, Side, Sides, policy_risks};
use crate::iam::PolicyChange;
use crate::value::Value;

/// Compares the policies that apply together before with those after.
pub fn compare(row: &Row, old: Vec<Value>, new: Vec<Value>, context: Context) -> Assessment {
    let change = PolicyChange::new(old, new);
    let comparison = change.comparison();
    let mut assessment = Assessment::from(change.outcome_of(&comparison));
    if assessment.may_widen() && !row.traits.contains(Traits::LIMIT) {
        policy_risks::find(&change, comparison, context.account, &mut assessment);
    }
    assessment
}

pub fn document(row: &Row, sides: Sides, context: Context) -> Assessment {
    let [old, new] = sides.at(row.attribute()).map(|policy| vec![policy.clone()]);
    compare(row, old, new, context)
}

/// Blocks with a `policy` each. A statement may move from one to another.
pub fn inline(row: &Row, sides: Sides, context: Context) -> Assessment {
    let [old, new] = sides.at(row.attribute()).map(|value| match blocks(value) {
        Some(blocks) => blocks.iter().map(|block| block.at("policy").clone()).collect(),
        None => vec![Value::Unknown],
    });
    compare(row, old, new, context)
}

/// A policy without which everything is allowed, such as a session policy.
pub fn ceiling(row: &Row, sides: Sides) -> Assessment {
    compare_limits(row, sides, |_, policy| policy.clone())
}

/// As [`ceiling`], where the attribute names the policy.
pub fn boundary(row: &Row, sides: Sides, context: Context) -> Assessment {
    let text = |side, name: &Value| (context.policy_text)(side, row.attribute(), name);
    compare_limits(row, sides, |side, name| text(side, name).map_or(Value::Unknown, |it| it.revealed()))
}

fn compare_limits(row: &Row, sides: Sides, policy: impl Fn(Side, &Value) -> Value) -> Assessment {
    let [before, after] = sides.at(row.attribute());
    let is_new_resource = row.traits.contains(Traits::OWN) && sides.before.is_none();
    if is_new_resource || !sides.differ_at(row.attribute()) {
        return Assessment::of(Direction::Same);
    }
    match (listed(before), listed(after)) {
        ([], _) => Assessment::of(Direction::Narrower),
        (_, []) => Assessment::of(Direction::Wider).with(RemarkKind::LiftsLimit, None),
        _ => PolicyChange::new(vec![policy(Side::Before, before)], vec![policy(Side::After, after)])
            .outcome()
            .into(),
    }
}
