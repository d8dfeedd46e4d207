//! Paths to the attributes of a resource, such as `inline_policy[0].policy`.

use crate::value::Value;

/// `parent.key`, or `parent["key"]` where a dot would mislead.
pub fn child_path(parent: &str, key: &str) -> String {
    let is_word = !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_-:/".contains(c));
    match (is_word, parent) {
        (true, "") => key.to_owned(),
        (true, _) => [parent, ".", key].concat(),
        (false, _) => format!("{parent}[{}]", Value::from(key)),
    }
}
