//! Recognises sensitive values by their content.
//!
//! Masks are not enough: Terraform copies a marked value into unmarked attributes (`tags_all`, the `output` of
//! `terraform_data`), so a secret is also recognised by its content.

use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::traces::Traces;
use crate::iam::{holds_iam_words, is_iam_word};
use crate::tfjson::{Change, is_marked};
use crate::value::{Value, base64_traces, decode_base64, runs_encoding};

/// A shorter secret is found only as a whole word, or `1` would hide every ARN.
const SHORTEST_FRAGMENT: usize = 4;

/// A secret up to this long may be a word of an argument's name, as `password` is.
pub(super) const LONGEST_WORD: usize = 8;

/// Less text than this may come out of decoding a word that was never Base64.
const SHORTEST_DECODED: usize = 6;

/// A longer secret, such as a certificate, is not looked for in a URL.
const LONGEST_IN_URL: usize = 256;

/// How many levels of JSON inside a string inside JSON are searched.
const ENCODING_LEVELS: usize = 4;

/// The sensitive values of one resource.
#[derive(Clone, Debug, Default)]
pub struct Secrets {
    /// Strings and numbers, as text.
    texts: HashSet<String>,
    /// The lengths of the longer texts by their first bytes, so that a search need not try each text.
    lengths: HashMap<[u8; SHORTEST_FRAGMENT], BTreeSet<usize>>,
    /// A text that has none of these holds none of the longer texts, plain or encoded. Most have none.
    traces: Traces,
    short: Vec<String>,
    /// Values that count only as a whole: chiefly lists, maps and parsed documents, which may recur in another layout.
    wholes: HashSet<Value>,
    /// The members of maps: a copy of one gives away its key.
    members: HashSet<(String, Value)>,
    /// Hiding only the equal booleans would tell the secret.
    has_boolean: bool,
}

impl Secrets {
    /// Learns what `mask` marks in `value`.
    pub fn learn(&mut self, value: &Value, mask: &Value) {
        match (mask, value) {
            (Value::List(flags), Value::List(items)) => {
                items.iter().zip(flags).for_each(|(item, flag)| self.learn(item, flag));
            }
            (Value::Map(_), Value::Map(_)) => {
                for (_, member, flag) in value.zip_members(mask) {
                    if let (Some(member), Some(flag)) = (member, flag) {
                        self.learn(member, flag);
                    }
                }
            }
            _ if is_marked(mask) => {
                self.has_boolean |= matches!(value, Value::Bool(_));
                self.add(value, ENCODING_LEVELS);
            }
            _ => {}
        }
    }

    /// A mask on either side covers both.
    pub fn learn_change(&mut self, change: &Change) {
        for mask in &change.masks {
            self.learn(&change.before, mask);
            self.learn(&change.after, mask);
        }
    }

    pub fn extend(&mut self, other: Self) {
        other.texts.iter().for_each(|text| self.add_text(text));
        self.wholes.extend(other.wholes);
        self.members.extend(other.members);
        self.has_boolean |= other.has_boolean;
    }

    /// Learns a value that may be used anywhere, less its parts that are too short to be told from chance.
    pub(super) fn learn_distinctive(&mut self, value: &Value) {
        match value {
            Value::String(text) if text.len() >= SHORTEST_FRAGMENT => self.add(value, ENCODING_LEVELS),
            Value::Number(number) if number.as_str().len() > SHORTEST_FRAGMENT => self.add(value, 0),
            _ => telling_children(value).for_each(|child| self.learn_distinctive(child)),
        }
    }

    fn add(&mut self, value: &Value, levels: usize) {
        match value {
            Value::String(text) => {
                self.add_spellings(text);
                self.add_text(text.trim());
                if levels > 0
                    && let Some(document) = document_in(value)
                {
                    self.add_document(&document, levels - 1);
                    if !document.is_empty_collection() {
                        self.wholes.insert(document);
                    }
                }
            }
            Value::Number(number) => self.add_text(number.as_str()),
            Value::List(_) | Value::Map(_) if !value.is_empty_collection() => {
                let named = value.members().iter().filter(|(key, member)| {
                    member.as_str().is_some_and(|text| !text.is_empty() && !is_iam_word(text))
                        && !holds_iam_words(value, key)
                });
                self.members.extend(named.cloned());
                self.wholes.insert(value.clone());
                telling_children(value).for_each(|child| self.add(child, levels));
            }
            _ => {}
        }
    }

    /// Any string in a sensitive document may be the reason that it is sensitive.
    fn add_document(&mut self, value: &Value, levels: usize) {
        match value {
            Value::String(text) if text.len() >= SHORTEST_FRAGMENT => self.add(value, levels),
            Value::Number(_) => self.learn_distinctive(value),
            _ => telling_children(value).for_each(|child| self.add_document(child, levels)),
        }
    }

    /// Learns a value itself, not its parts. A very short string is then recognised only where it stands alone.
    pub fn add_copy(&mut self, value: &Value) {
        match value {
            Value::String(text) if text.len() >= SHORTEST_FRAGMENT => self.add_spellings(text),
            Value::String(text) if !text.is_empty() => _ = self.wholes.insert(value.clone()),
            Value::Number(number) if number.as_str().len() >= SHORTEST_FRAGMENT => {
                self.add_text(number.as_str())
            }
            _ if value.children().next().is_some() => _ = self.wholes.insert(value.clone()),
            _ => {}
        }
    }

    /// Adds a text, also as JSON and `jsonencode` write it: a script or a template may embed JSON and not be JSON.
    pub(super) fn add_spellings(&mut self, text: &str) {
        self.add_text(text);
        if let Some(plain) = decode_base64(text).filter(|plain| plain.len() >= SHORTEST_DECODED) {
            self.add_text(&plain);
        }
        if text.len() <= LONGEST_IN_URL {
            self.add_text(&url_encoded(text));
        }
        // A canonical form may put a name into lower case.
        if text.len() >= SHORTEST_DECODED && text.contains(|c: char| c.is_ascii_uppercase()) {
            self.add_text(&text.to_ascii_lowercase());
        }
        // `join("\",\"", var.arns)` in a heredoc becomes several items of a policy.
        if text.contains("\",")
            && let Ok(items) = Value::parse(&format!("[\"{}\"]", text.trim_matches('"')))
        {
            let texts = items.children().filter_map(Value::as_str);
            texts.filter(|item| item.len() >= SHORTEST_FRAGMENT).for_each(|item| self.add_text(item));
        }
        if text.contains(|c: char| c.is_control() || "\"\\<>&".contains(c)) {
            let quoted = Value::from(text).to_string();
            let escaped = &quoted[1..quoted.len() - 1];
            self.add_text(escaped);
            self.add_text(&escaped.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026"));
        }
    }

    pub(super) fn add_text(&mut self, text: &str) {
        if !text.is_empty() && !is_iam_word(text) && self.texts.insert(text.to_owned()) {
            match text.as_bytes().first_chunk() {
                Some(prefix) => {
                    self.lengths.entry(*prefix).or_default().insert(text.len());
                    base64_traces(text).chain([*prefix]).for_each(|trace| self.traces.insert(trace));
                }
                None => self.short.push(text.to_owned()),
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.texts.is_empty() && self.wholes.is_empty() && !self.has_boolean
    }

    pub(super) fn holds_text(&self, text: &str) -> bool {
        self.texts.contains(text)
    }

    /// Where each of the longer secrets stands in `text`, from left to right. They may overlap.
    pub(super) fn find_in<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        let starts = if self.lengths.is_empty() { 0 } else { text.len() };
        (0..starts).filter_map(move |at| {
            let lengths = self.lengths.get(text.as_bytes()[at..].first_chunk()?)?.range(..=text.len() - at);
            let mut spans = lengths.rev().map(|length| at..at + length);
            spans.find(|span| text.get(span.clone()).is_some_and(|part| self.texts.contains(part)))
        })
    }

    pub(super) fn has_trace_in(&self, text: &str) -> bool {
        self.traces.any_in(text)
    }

    /// Whether every secret is a text that is long enough to leave a trace.
    pub(super) fn are_all_traced(&self) -> bool {
        self.short.is_empty() && self.wholes.is_empty()
    }

    /// Where `text` holds a secret, plain or in Base64. The spans may overlap.
    pub(super) fn spans_in(&self, text: &str) -> Vec<Range<usize>> {
        let mut spans = Vec::new();
        if self.has_trace_in(text) {
            spans.extend(runs_encoding(text, |plain| self.find_in(plain).next().is_some()));
            spans.extend(self.find_in(text));
        }
        let is_word = |span: &Range<usize>| {
            !text[..span.start].ends_with(char::is_alphanumeric)
                && !text[span.end..].starts_with(char::is_alphanumeric)
        };
        for secret in &self.short {
            spans.extend(
                text.match_indices(secret.as_str()).map(|(at, _)| at..at + secret.len()).filter(is_word),
            );
        }
        if !self.short.is_empty() && decode_base64(text).is_some_and(|plain| self.texts.contains(&plain)) {
            spans.push(0..text.len());
        }
        spans
    }

    pub fn occur_in(&self, text: &str) -> bool {
        !self.spans_in(text).is_empty()
    }

    /// Whether all of `value` is a secret, and not only a part of it.
    pub(super) fn include(&self, value: &Value) -> bool {
        let is_whole = |value: &Value| !self.wholes.is_empty() && self.wholes.contains(value);
        match value {
            Value::Number(number) => self.texts.contains(number.as_str()),
            Value::String(text) => {
                self.texts.contains(text)
                    || is_whole(value)
                    || (!self.wholes.is_empty()
                        && value.document().is_some_and(|document| is_whole(&document)))
            }
            _ => is_whole(value),
        }
    }

    /// Whether a secret map has this member, whose key is then part of the secret.
    pub(super) fn include_member(&self, member: &(String, Value)) -> bool {
        self.members.contains(member)
    }

    pub(super) fn include_boolean(&self) -> bool {
        self.has_boolean
    }

    /// Whether printing `value` would give a secret away, apart from what its children would.
    pub(super) fn are_shown_by(&self, value: &Value) -> bool {
        !self.is_empty() && self.occur_in_value(value, ENCODING_LEVELS)
    }

    fn occur_in_value(&self, value: &Value, levels: usize) -> bool {
        match value {
            Value::Bool(_) => self.has_boolean,
            Value::Number(number) => self.texts.contains(number.as_str()),
            Value::String(text) => {
                let in_document = |document: Value| {
                    document
                        .any(&|part| !matches!(part, Value::Bool(_)) && self.occur_in_value(part, levels - 1))
                };
                (!is_iam_word(text) && self.occur_in(text))
                    || self.wholes.contains(value)
                    || (levels > 0 && value.document().is_some_and(in_document))
            }
            Value::List(_) | Value::Map(_) => {
                let gives_away = |member: &(String, Value)| {
                    let key = &member.0;
                    self.members.contains(member) || self.texts.contains(key) || self.occur_in_key(key)
                };
                (!self.wholes.is_empty() && self.wholes.contains(value))
                    || value.members().iter().any(gives_away)
            }
            Value::Null | Value::Unknown | Value::Secret(_) => false,
        }
    }

    /// Keys are mostly a schema's own words, so a secret such as `password` must not hide `password_length`.
    fn occur_in_key(&self, key: &str) -> bool {
        if is_iam_word(key) {
            false
        } else if key.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_') {
            self.find_in(key).any(|span| span.len() > LONGEST_WORD)
        } else {
            self.occur_in(key)
        }
    }
}

/// As `urlencode` writes it, which is how a password gets into a connection string.
fn url_encoded(text: &str) -> String {
    let encoded = |byte: u8| match byte {
        b' ' => "+".to_owned(),
        _ if byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    text.bytes().map(encoded).collect()
}

/// The JSON or YAML in a sensitive string. One line is enough here, as in Helm's `values = ["password: …"]`.
pub(super) fn document_in(value: &Value) -> Option<Value> {
    match value.as_str()? {
        line if line.contains(": ") && !line.contains('\n') => {
            Value::from(format!("{line}\n")).json_or_yaml()
        }
        _ => value.json_or_yaml(),
    }
}

/// The children of a sensitive value, less the words that every policy shares.
pub(super) fn telling_children(value: &Value) -> impl Iterator<Item = &Value> {
    let members = value.members().iter().filter(|(key, _)| !holds_iam_words(value, key));
    value.items().iter().chain(members.map(|(_, member)| member))
}
