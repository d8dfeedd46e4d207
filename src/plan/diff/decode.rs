//! What a string holds: Base64, gzip or JSON.

use std::io::Read;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::read::MultiGzDecoder;

use crate::tfjson::Redactor;
use crate::value::Value;

/// A longer text stays encoded.
const MAX_DECODED_BYTES: usize = 1 << 20;
/// A shorter word may be valid Base64 by chance.
const SHORTEST_ENCODED: usize = 16;
/// How many levels of documents in strings in documents are opened.
pub const MAX_LEVELS: usize = 3;
/// The step of a path that leads into a decoded text, as in `user_data.decoded`.
pub const DECODED: &str = "decoded";

/// The text that a string holds in Base64, compressed with gzip or not.
pub fn decoded(value: &Value) -> Option<Value> {
    let encoded = value.as_str().filter(|text| text.len() >= SHORTEST_ENCODED && text.len() % 4 == 0)?;
    let mut bytes = STANDARD.decode(encoded).ok()?;
    if bytes.starts_with(&[0x1f, 0x8b]) {
        let mut inflated = Vec::new();
        MultiGzDecoder::new(&bytes[..]).take(MAX_DECODED_BYTES as u64 + 1).read_to_end(&mut inflated).ok()?;
        bytes = inflated;
    }
    let text = String::from_utf8(bytes).ok()?;
    let is_binary = text.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\r' | '\t'));
    if is_binary || text.len() > MAX_DECODED_BYTES { None } else { Some(text.into()) }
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
