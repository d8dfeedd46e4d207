//! Google's members, bindings and policies, which only add.

use super::grant::{self, names, required, with_everyone};
use super::rows::Row;
use super::sides::{at, blocks};
use super::{Assessment, Direction, RemarkKind, Sides};
use crate::region::{Rule, Test};
use crate::value::Value;

/// The row's first attribute is `member`, or `members` for a binding, which is authoritative for its role.
pub fn binding(row: &Row, sides: Sides) -> Assessment {
    let rules = |resource: &Value| Some(vec![rule(resource, row.attribute())]);
    let found = grant::compare(sides, rules, |_, _| {});
    let takes_over = ["role", "condition"].iter().any(|name| sides.differ_at(name)) && sides.after.is_some();
    if row.reads("members") && takes_over { removing_others(found) } else { found }
}

pub fn policy(sides: Sides) -> Assessment {
    let rules = |resource: &Value| {
        let policy = resource.at("policy_data").document_or_empty().filter(|it| !it.has_repeated_key())?;
        let is_known = |key: &str| matches!(key, "auditConfigs" | "bindings" | "etag" | "version");
        if !policy.is_map() || !policy.members().iter().all(|(key, _)| is_known(key)) {
            return None;
        }
        Some(blocks(policy.at("bindings"))?.iter().map(|binding| rule(binding, "members")).collect())
    };
    let found = grant::compare(sides, rules, |_, _| {});
    if sides.before.is_none() { removing_others(found) } else { found }
}

fn removing_others(found: Assessment) -> Assessment {
    found.at_least(Direction::Narrower).with(RemarkKind::RemovesEveryoneElse, None)
}

fn rule(binding: &Value, members: &str) -> Rule {
    let tests = [
        Test::of("member", with_everyone(names(required(binding.at(members))), "allUsers")),
        Test::of("role", names(required(binding.at("role")))),
    ];
    Rule::allow(tests.into_iter().chain(grant::condition(at(binding, "condition.expression"))))
}
