//! Google IAM `policy_data`: a map from role and condition to a set of members.

use std::collections::{BTreeMap, BTreeSet};

use crate::plan::edits::add_edits;
use crate::plan::report::{Edit, Hunk, child_path};
use crate::value::Value;

/// Each binding less its members, with the members of all bindings like it.
type Grants = BTreeMap<Value, BTreeSet<String>>;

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

fn grants(bindings: &Value) -> Option<Grants> {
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

/// The members that each role gains and loses, between two canonical policies.
pub fn binding_hunks(before: &Value, after: &Value) -> Option<Vec<Hunk>> {
    let of = |policy: &Value| match policy.get("bindings") {
        _ if !policy.is_map() || policy.has_repeated_key() => None,
        Some(bindings) => grants(bindings),
        None => Some(Grants::new()),
    };
    let (old, new, nobody) = (of(before)?, of(after)?, BTreeSet::new());
    let mut outside = Vec::new();
    for (key, old, new) in before.zip_members(after).into_iter().filter(|(key, ..)| *key != "bindings") {
        add_edits(&child_path("", key), old, new, &mut outside);
    }
    let mut hunks = Hunk::plain(outside);
    for role in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        let (had, has) = (old.get(role).unwrap_or(&nobody), new.get(role).unwrap_or(&nobody));
        let lost = had.difference(has).map(|member| Edit::new("", Some(&member.as_str().into()), None));
        let gained = has.difference(had).map(|member| Edit::new("", None, Some(&member.as_str().into())));
        let edits: Vec<_> = lost.chain(gained).collect();
        let mut context = vec![role.at("role").clone()];
        for (key, value) in role.members().iter().filter(|(key, _)| key != "role") {
            context.extend([", ".into(), key.as_str().into(), " ".into(), value.clone()]);
        }
        hunks.extend((!edits.is_empty()).then_some(Hunk { context, edits }));
    }
    (!hunks.is_empty()).then_some(hunks)
}
