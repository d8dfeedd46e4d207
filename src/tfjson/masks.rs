//! Sensitivity masks: values of the shape of what they describe, in which `true` covers all below it.

use crate::catalog::is_declared_secret;
use crate::lang::child_path;
use crate::value::Value;
use serde_json::value::RawValue;

/// Marks in a resource what its provider declares sensitive, which raw states and older plans do not record.
pub fn schema_mask(resource_type: &str, attributes: &Value) -> Value {
    block_mask(resource_type, "", attributes)
}

fn block_mask(resource_type: &str, pattern: &str, block: &Value) -> Value {
    let flag = |(key, member): &(String, Value)| {
        let pattern = child_path(pattern, key);
        let flag = match member {
            _ if is_declared_secret(resource_type, &pattern, member.as_str().is_some()) => true.into(),
            Value::List(blocks) => {
                blocks.iter().map(|block| block_mask(resource_type, &pattern, block)).collect()
            }
            _ => block_mask(resource_type, &pattern, member),
        };
        (key.clone(), flag)
    };
    if block.is_map() { Value::Map(block.members().iter().map(flag).collect()) } else { Value::Null }
}

/// Marks every string that is not empty.
pub(super) fn string_mask(value: &Value) -> Value {
    match value {
        Value::List(items) => items.iter().map(string_mask).collect(),
        Value::Map(members) => {
            Value::Map(members.iter().map(|(key, it)| (key.clone(), string_mask(it))).collect())
        }
        _ => value.as_str().is_some_and(|text| !text.is_empty()).into(),
    }
}

pub(super) fn marks_anything(mask: Option<&RawValue>) -> bool {
    mask.is_some_and(|mask| mask.get().contains("true"))
}

pub fn is_marked(mask: &Value) -> bool {
    mask.any(&|flag| *flag == Value::Bool(true))
}

/// An unknown member is missing from `after`, and an unknown item is null there.
pub(super) fn mark_unknown(value: &mut Value, mask: &Value) {
    match mask {
        Value::Bool(true) => *value = Value::Unknown,
        Value::List(flags) if is_marked(mask) => {
            if *value == Value::Null {
                *value = Value::List(Vec::new());
            }
            let Value::List(items) = value else { return *value = Value::Unknown };
            items.resize(items.len().max(flags.len()), Value::Null);
            items.iter_mut().zip(flags).for_each(|(item, flag)| mark_unknown(item, flag));
        }
        Value::Map(flags) if is_marked(mask) => {
            if *value == Value::Null {
                *value = Value::Map(Vec::new());
            }
            let Value::Map(members) = value else { return *value = Value::Unknown };
            let known = members.len();
            for (key, flag) in flags.iter().filter(|(_, flag)| is_marked(flag)) {
                let place =
                    members[..known].binary_search_by(|(name, _)| name.cmp(key)).unwrap_or_else(|_| {
                        members.push((key.clone(), Value::Null));
                        members.len() - 1
                    });
                mark_unknown(&mut members[place].1, flag);
            }
            members.sort_by(|a, b| a.0.cmp(&b.0));
        }
        _ => {}
    }
}
