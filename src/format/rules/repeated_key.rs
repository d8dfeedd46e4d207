//! `repeated-key`.

use foldhash::HashSet;

use super::Rule;
use crate::format::context::Context;
use crate::readers::{Change, Flow};
use crate::syntax::Node;

pub fn check(cx: &mut Context<'_, '_>, map: Node<'_>) {
    if !map.has_several_children() || !cx.enables(Rule::RepeatedKey) {
        return;
    }
    let mut seen = HashSet::default();
    let keyed = map.children().filter_map(|entry| Some((entry.child(0)?, entry.key()?)));
    let repeats: Vec<_> = keyed.filter(|(_, key)| !seen.insert(key.clone())).collect();
    if repeats.is_empty() {
        return;
    }
    let flow = Flow { has_effect: map.get("Effect").is_some(), ..Flow::default() };
    let readers = cx.readers_in_module(map, flow, Change::Order);
    if readers.any_at(|_| true) || readers.merged_at.is_some() {
        for (node, key) in repeats {
            cx.warn(
                Rule::RepeatedKey,
                node.span(),
                format!("the policy repeats the key `{key}`, and only one can count"),
            );
        }
    }
}
