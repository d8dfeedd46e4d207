//! Blocks that take each other's place, as `allow {}` does that of `block {}`. Which one stands is the whole setting.

use foldhash::HashSet;

use super::Pairing;
use super::mismatch_kind::is_unset;
use crate::lang::child_path;
use crate::value::Value;

/// Whether a value is an object, or blocks.
pub(super) fn holds_block(value: &Value) -> bool {
    value.is_map() || value.items().first().is_some_and(Value::is_map)
}

/// Adds the patterns below `pattern` at which a block goes while one beside it comes, or the reverse.
pub(super) fn add_swaps(pattern: &str, stored: &Value, planned: &Value, swaps: &mut HashSet<String>) {
    match (stored, planned) {
        _ if stored == planned => {}
        (Value::Map(_), Value::Map(_)) => {
            // An object at the top is an argument such as `tags`, and no block.
            let is_block = |value: &Value| holds_block(value) && !(pattern.is_empty() && value.is_map());
            let is_only_in = |a: &Value, b: &Value| is_block(a) && is_unset(b) && !b.is_map();
            let (mut going, mut coming) = (Vec::new(), Vec::new());
            for (key, old, new) in stored.zip_members(planned) {
                let (inner, [old, new]) =
                    (child_path(pattern, key), [old, new].map(|it| it.unwrap_or(&Value::Null)));
                if is_only_in(old, new) {
                    going.push(inner);
                } else if is_only_in(new, old) {
                    coming.push(inner);
                } else {
                    add_swaps(&inner, old, new, swaps);
                }
            }
            if !going.is_empty() && !coming.is_empty() {
                swaps.extend(going.into_iter().chain(coming));
            }
        }
        (Value::List(old), Value::List(new)) => {
            for (item, partner) in new.iter().zip(Pairing::by_any_means(old, new).old_of_new) {
                if let Some(partner) = partner {
                    add_swaps(pattern, &old[partner], item, swaps);
                }
            }
        }
        _ => {
            if let Some((old, new)) = stored.json_or_yaml().zip(planned.json_or_yaml()) {
                add_swaps(pattern, &old, &new, swaps);
            }
        }
    }
}
