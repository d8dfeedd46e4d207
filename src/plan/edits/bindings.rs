//! A changed Google IAM policy as the members that each role gains and loses.

use std::collections::BTreeSet;

use super::values::add_edits;
use crate::compare::canonical::{Grants, grants};
use crate::lang::child_path;
use crate::plan::report::{Hunk, ValueEdit};
use crate::value::Value;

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
        let lost = had.difference(has).map(|member| ValueEdit::new("", Some(&member.as_str().into()), None));
        let gained =
            has.difference(had).map(|member| ValueEdit::new("", None, Some(&member.as_str().into())));
        let edits: Vec<_> = lost.chain(gained).collect();
        let mut context = vec![role.at("role").clone()];
        for (key, value) in role.members().iter().filter(|(key, _)| key != "role") {
            context.extend([", ".into(), key.as_str().into(), " ".into(), value.clone()]);
        }
        if !edits.is_empty() {
            hunks.push(Hunk { context, edits, ..Hunk::default() });
        }
    }
    if hunks.is_empty() { None } else { Some(hunks) }
}
