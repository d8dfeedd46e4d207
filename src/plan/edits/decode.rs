//! What a string holds: Base64, gzip or JSON.

use crate::value::Value;

/// How many levels of documents in strings in documents are opened.
pub const MAX_LEVELS: usize = 3;
/// The step of a path that leads into a decoded text, as in `user_data.decoded`.
pub const DECODED: &str = "decoded";

/// Whether a text may be shown as lines or members. It may not if that would cut a secret in two.
pub type MaySplit<'a> = &'a dyn Fn(&str) -> bool;

/// A planned value in which strings that hold JSON or Base64 are replaced by what they hold.
pub fn opened_new(mut value: Value, may_split: MaySplit<'_>) -> Value {
    open(&mut value, may_split, Value::base64_text, MAX_LEVELS);
    value
}

/// The same for a value that goes or turns unknown, but Base64 stays. The data source that would have marked a secret
/// in it may be deferred or gone.
pub fn opened_old(mut value: Value, may_split: MaySplit<'_>) -> Value {
    open(&mut value, may_split, |_| None, MAX_LEVELS);
    value
}

fn open(value: &mut Value, may_split: MaySplit<'_>, decode: fn(&Value) -> Option<Value>, levels: usize) {
    let Value::String(text) = &*value else {
        return value.children_mut().for_each(|child| open(child, may_split, decode, levels));
    };
    if levels == 0 {
        return;
    } else if let Some(inner) = decode(value) {
        *value = Value::from([(DECODED, inner)]);
    } else if let Some(document) = value.document()
        && !document.is_empty_collection()
        && may_split(text)
    {
        *value = document;
    } else {
        return;
    }
    open(value, may_split, decode, levels - 1);
}
