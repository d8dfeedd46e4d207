//! Masks what looks like a secret in decoded text.
//!
//! Terraform prints Base64 as it is, so a secret in there that the plan marks nowhere would reach a reader only
//! through this report. Its name is all that tells it.

use crate::catalog::is_secret_name;
use crate::plan::edits::DECODED;
use crate::plan::report::Entry;
use crate::text::words_of;
use crate::value::Value;

pub fn mask_named_secrets(entry: &mut Entry) {
    let hunks = entry.attributes.iter_mut().flat_map(|attribute| &mut attribute.hunks);
    for edit in hunks.flat_map(|hunk| hunk.readable.iter_mut().flatten()) {
        let is_decoded = edit.path.split(['.', '[']).any(|name| name == DECODED);
        for value in edit.before.iter_mut().chain(&mut edit.after) {
            if is_decoded { mask(&edit.path, value) } else { mask_in_decoded_parts(value) }
        }
    }
    for attributes in entry.content.iter_mut().flat_map(|content| content.parts_mut()) {
        if attributes.json().contains(DECODED) {
            attributes.edit(|_, value| mask_in_decoded_parts(value));
        }
    }
}

fn mask_in_decoded_parts(value: &mut Value) {
    match value.get_mut(DECODED) {
        Some(decoded) => mask("", decoded),
        None => value.children_mut().for_each(mask_in_decoded_parts),
    }
}

/// `name` is the key or the path under which the value stands.
fn mask(name: &str, value: &mut Value) {
    match value {
        Value::String(text) if names_secret(name) && is_literal(text) => {
            *value = Value::Secret(Box::default())
        }
        Value::String(text) => *text = text.split_inclusive('\n').map(masked_line).collect(),
        Value::Map(members) => members.iter_mut().for_each(|(key, member)| mask(key, member)),
        _ => value.children_mut().for_each(|item| mask(name, item)),
    }
}

/// Masks the value in `export DB_PASSWORD=…`, `token: …` and `--token …`, and leaves the rest of the line.
fn masked_line(line: &str) -> String {
    let mut masked = String::new();
    let mut follows_name = false;
    for piece in line.split_inclusive(char::is_whitespace) {
        let word = piece.trim_end();
        match word.split_once('=') {
            _ if word.is_empty() || (follows_name && word == "=") => {
                masked += piece;
                continue;
            }
            _ if follows_name && is_literal(word) => masked += Value::SECRET_TEXT,
            Some((name, value)) if names_secret(name) && is_literal(value) => {
                masked.extend([name, "=", Value::SECRET_TEXT])
            }
            _ => masked += word,
        }
        masked += &piece[word.len()..];
        let is_option_or_key = (word.starts_with("--") || word.ends_with(':')) && !word.contains('=');
        follows_name = word == "Bearer" || (is_option_or_key && names_secret(word));
    }
    masked
}

fn names_secret(name: &str) -> bool {
    is_secret_name(&words_of(name).join("_"))
}

/// `$TOKEN`, `$(aws ssm …)` and what is masked already give nothing away.
fn is_literal(value: &str) -> bool {
    let value = value.trim_matches(['"', '\'']);
    !value.is_empty() && !value.starts_with(['$', '`', '(', '-'])
}
