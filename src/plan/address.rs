//! The addresses of resources and modules, such as `module.app["eu"].aws_iam_role.main[0]`.

use crate::value::Value;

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

/// The address of the instance with `key`, quoted as Terraform does. A lone instance has the key null.
pub fn with_key(address: &str, key: &Value) -> String {
    match key {
        Value::Null => address.to_owned(),
        Value::String(text) => {
            let escaped: String = text.chars().map(escape).collect();
            format!("{address}[\"{}\"]", escaped.replace("${", "$${").replace("%{", "%%{"))
        }
        index => format!("{address}[{index}]"),
    }
}

fn escape(character: char) -> String {
    // Rust and Go agree on what is printable, except for a combining mark at the start of a text.
    let is_printable = || format!("a{character}").escape_debug().count() == 2;
    match character {
        '"' | '\\' | '\n' | '\r' | '\t' => character.escape_default().to_string(),
        _ if character == '\'' || is_printable() => character.to_string(),
        ..='\u{ffff}' => format!("\\u{:04x}", u32::from(character)),
        _ => format!("\\U{:08x}", u32::from(character)),
    }
}
