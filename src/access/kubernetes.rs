//! Kubernetes' roles and bindings, which only add.

use super::grant::{self, members};
use super::sides::{at, blocks};
use super::{Assessment, RemarkKind, Sides};
use crate::region::{Gain, Glob, Member, Rule, Set, Test, Token};
use crate::value::Value;

const RBAC: &str = "rbac.authorization.k8s.io";
/// The verb, group and resource of requests that hand out access.
const ADMIN_REQUESTS: &[[&str; 3]] = &[
    ["bind", RBAC, "clusterroles"],
    ["bind", RBAC, "roles"],
    ["create", RBAC, "clusterrolebindings"],
    ["create", RBAC, "rolebindings"],
    ["escalate", RBAC, "clusterroles"],
    ["escalate", RBAC, "roles"],
    ["impersonate", "", "groups"],
    ["impersonate", "", "serviceaccounts"],
    ["impersonate", "", "users"],
];

pub fn role(sides: Sides) -> Assessment {
    let rules = |role: &Value| Some(blocks(role.at("rule"))?.iter().flat_map(rules_of).collect());
    grant::compare(sides, rules, remark_on_admin)
}

/// One rule for resources and one for URLs. That with an empty list allows nothing.
fn rules_of(block: &Value) -> [Rule; 2] {
    let test = |name| Test::of(name, words(block.at(name)));
    let target = |kind| Test::of("target", literal(kind));
    let mut on_resources = vec![target("resource"), test("verbs"), test("api_groups"), test("resources")];
    // A `*` among the names is no wildcard.
    if !block.at("resource_names").is_empty() {
        on_resources.push(Test::of("resource_names", members(block.at("resource_names"), literal)));
    }
    let urls = Test::of("url", members(block.at("non_resource_urls"), url));
    [Rule::allow(on_resources), Rule::allow([target("url"), test("verbs"), urls])]
}

fn literal(text: &str) -> Member {
    Glob::literal(text).into()
}

fn words(list: &Value) -> Set {
    // The provider stores the core group, `""`, as null.
    let spelled = |item: &Value| if item.is_blank() { "".into() } else { item.clone() };
    let list = if let Value::List(items) = list { items.iter().map(spelled).collect() } else { list.clone() };
    members(&list, |word| if word == "*" { Member::Everything } else { literal(word) })
}

/// Only a `*` at the end is a wildcard.
fn url(text: &str) -> Member {
    let Some(start) = text.strip_suffix('*') else { return literal(text) };
    Glob::literal(start).then(Token::AnyText).into()
}

fn remark_on_admin(gain: &Gain, assessment: &mut Assessment) {
    let is_gained = |[verb, group, resource]: &&[&str; 3]| {
        let request =
            [("target", "resource"), ("verbs", verb), ("api_groups", group), ("resources", resource)];
        grant::includes(gain, &request)
    };
    if let Some([verb, _, resource]) = ADMIN_REQUESTS.iter().find(is_gained) {
        match gain.region().test("verbs").or(gain.region().test("resources")) {
            None => assessment.remark(RemarkKind::EveryAction, None),
            Some(_) => assessment.remark(RemarkKind::AdminAction, Some(&format!("{verb} {resource}"))),
        }
    }
}

pub fn binding(sides: Sides) -> Assessment {
    let rules = |binding: &Value| {
        let subjects: Set = blocks(binding.at("subject"))?.iter().map(reference).collect();
        Some(vec![Rule::allow([
            Test::of("subject", subjects),
            Test::of("role_ref", reference(binding.at("role_ref"))),
        ])])
    };
    grant::compare(sides, rules, |_, _| {})
}

/// Such as `ClusterRole view` or `ServiceAccount tools/deployer`.
fn reference(block: &Value) -> Member {
    let text = |name| at(block, name).as_str();
    let spelled = || match text("kind")? {
        "ServiceAccount" => Some(format!("ServiceAccount {}/{}", text("namespace")?, text("name")?)),
        kind => Some(format!("{kind} {}", text("name")?)),
    };
    spelled().map_or(Member::Hole, Member::Name)
}
