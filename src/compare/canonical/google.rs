//! Google IAM `policy_data`: a map from role and condition to a set of members.

use std::collections::{BTreeMap, BTreeSet};

use crate::value::Value;

/// Each binding less its members, with the members of all bindings like it.
pub type Grants = BTreeMap<Value, BTreeSet<String>>;

pub fn canonicalize(policy: &mut Value) {
    if let Some(grants) = policy.get("bindings").and_then(grants) {
        let binding = |(mut binding, members): (Value, BTreeSet<String>)| {
            binding.set("members", members.into_iter().collect());
            binding
        };
        policy.set("bindings", grants.into_iter().map(binding).collect());
    }
    policy.get_mut("auditConfigs").into_iter().for_each(sort_lists);
}

/// Services, log types and exempted members are all sets.
fn sort_lists(value: &mut Value) {
    value.children_mut().for_each(sort_lists);
    if let Value::List(items) = value {
        items.sort_unstable();
    }
}

pub fn grants(bindings: &Value) -> Option<Grants> {
    let Value::List(bindings) = bindings else { return None };
    let mut grants = Grants::new();
    for binding in bindings {
        let Value::List(members) = binding.at("members") else { return None };
        let mut role = binding.clone();
        role.retain(|key, _| key != "members");
        let granted = grants.entry(role).or_default();
        for member in members {
            granted.insert(canonical_member(member.as_str()?));
        }
    }
    Some(grants)
}

/// E-mail addresses and domains ignore case. A member's type and a federated identity do not, whatever stands
/// before it: `iamMember:principal://…/Alice`, or `serviceAccount:p.svc.id.goog[namespace/name]`.
fn canonical_member(member: &str) -> String {
    match member.rsplit_once(':') {
        Some((kind, name)) if !member.contains(['/', '[']) && ignores_case(kind) => {
            format!("{kind}:{}", name.to_ascii_lowercase())
        }
        _ => member.to_owned(),
    }
}

fn ignores_case(kind: &str) -> bool {
    let kind = kind.trim_start_matches("iamMember:").trim_start_matches("deleted:");
    matches!(kind, "user" | "group" | "serviceAccount" | "domain")
}
