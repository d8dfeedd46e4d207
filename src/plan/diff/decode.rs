//! What a string holds: Base64, gzip or JSON.

use crate::tfjson::Redactor;
use crate::value::Value;

/// A shorter word may be valid Base64 by chance.
const SHORTEST_ENCODED: usize = 16;
/// How many levels of documents in strings in documents are opened.
pub const MAX_LEVELS: usize = 3;
/// The step of a path that leads into a decoded text, as in `user_data.decoded`.
pub const DECODED: &str = "decoded";

/// The readable text that a string holds in Base64, compressed with gzip or not.
pub fn decoded(value: &Value) -> Option<Value> {
    if value.as_str()?.len() < SHORTEST_ENCODED {
        return None;
    }
    let text = value.base64_text()?;
    let is_binary = text.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\r' | '\t'));
    if is_binary { None } else { Some(text.into()) }
}

/// A copy in which strings that hold JSON or Base64 are replaced by what they hold.
pub fn opened(value: &Value, redactor: &Redactor) -> Value {
    let mut copy = value.clone();
    open(&mut copy, redactor, MAX_LEVELS);
    copy
}

fn open(value: &mut Value, redactor: &Redactor, levels: usize) {
    let Value::String(text) = &*value else {
        return value.children_mut().for_each(|child| open(child, redactor, levels));
    };
    if levels == 0 {
        return;
    } else if let Some(inner) = decoded(value) {
        *value = Value::from([(DECODED, inner)]);
    } else if let Some(document) = value.document()
        && !document.is_empty_collection()
        && redactor.allows_splitting(text)
    {
        *value = document;
    } else {
        return;
    }
    open(value, redactor, levels - 1);
}
