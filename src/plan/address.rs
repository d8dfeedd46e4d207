//! The addresses of resources and modules, such as `module.app["eu"].aws_iam_role.main[0]`.

use crate::syntax::Value;

/// Whether `outer` names the instance at `address`, its resource, or a module around it.
pub fn is_within(address: &str, outer: &str) -> bool {
    address.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

/// Reads the key that follows a `[`, and returns it with the text after its `]`.
pub fn split_key(text: &str) -> Option<(Value, &str)> {
    // A quoted key may itself hold a bracket, so the key ends at the first one where it parses.
    text.match_indices(']').find_map(|(end, _)| {
        // Keys are quoted as in HCL, which is JSON but for doubled template markers.
        let key = Value::parse(&text[..end].replace("$${", "${").replace("%%{", "%{")).ok()?;
        Some((key, &text[end + 1..]))
    })
}
