//! Azure's role assignments and definitions, which only add. Azure ignores letter case in both.

use super::grant::{self, members, names, required};
use super::sides::blocks;
use super::{Assessment, RemarkKind, Sides};
use crate::region::{Glob, Member, Rule, Set, Test, Token};
use crate::value::Value;

const ASSIGNS_ROLES: &str = "Microsoft.Authorization/roleAssignments/write";

pub fn assignment(sides: Sides) -> Assessment {
    // The configuration gives the role's name or its id, and the provider fills in the other during the apply.
    let is_named = |side: &Value| side.at("role_definition_name").as_str().is_some_and(|it| !it.is_empty());
    let ids = sides.at("role_definition_id").map(Value::as_str);
    let has_two_ids = matches!(ids, [Some(old), Some(new)] if old != new);
    let by_name = !has_two_ids && [sides.before, sides.after].into_iter().flatten().all(is_named);
    let role = if by_name { "role_definition_name" } else { "role_definition_id" };
    let rules = |resource: &Value| {
        let given = |name| required(resource.at(name));
        let tests = [
            Test::of("principal_id", members(given("principal_id"), |id| Member::Name(id.to_lowercase()))),
            Test::of(role, names(given(role))),
            Test::of("scope", scopes(given("scope"))),
        ];
        Some(vec![Rule::allow(tests.into_iter().chain(grant::condition(resource.at("condition"))))])
    };
    grant::compare(sides, rules, |_, _| {})
}

/// A scope holds all that is below it.
fn scopes(ids: &Value) -> Set {
    members(ids, |id| {
        let folder = format!("{}/", id.trim_end_matches('/').to_lowercase());
        Glob::literal(&folder).then(Token::AnyText).into()
    })
}

pub fn definition(sides: Sides) -> Assessment {
    grant::compare(sides, definition_rules, |gain, assessment| {
        if grant::includes(gain, &[("plane", "actions"), ("action", &ASSIGNS_ROLES.to_lowercase())]) {
            assessment.remark(RemarkKind::AdminAction, Some(ASSIGNS_ROLES));
        }
    })
}

/// `not_actions` is no Deny: it only takes from the `actions` beside it.
fn definition_rules(resource: &Value) -> Option<Vec<Rule>> {
    let assignable = resource.at("assignable_scopes");
    let scope = if assignable.is_empty() { required(resource.at("scope")) } else { assignable };
    let actions = |value| members(value, |action| Glob::starred(&action.to_lowercase()).into());
    let mut rules = Vec::new();
    for block in blocks(resource.at("permissions"))? {
        for plane in ["actions", "data_actions"] {
            rules.push(Rule::allow([
                Test::of("plane", Member::from(Glob::literal(plane))),
                Test::of("action", actions(block.at(plane))),
                Test { excludes: true, ..Test::of("action", actions(block.at(&format!("not_{plane}")))) },
                Test::of("scope", scopes(scope)),
            ]));
        }
    }
    Some(rules)
}
