//! Taking copies of secrets out of what is about to be printed. The rest of each text stays, since a secret is often a
//! name or a region that every ARN holds.

use std::ops::Range;

use super::secrets::LONGEST_WORD;
use super::{Redactor, Secrets, hide};
use crate::iam::is_iam_word;
use crate::value::Value;

impl Redactor {
    /// Blanks every secret in the strings, numbers and keys of a value. Returns whether there was one.
    pub fn blank(&self, value: &mut Value, known: &[&Secrets]) -> bool {
        let mut searched = self.searched(known);
        let is_secret = match &*value {
            Value::Number(number) => {
                searched.any(|it| it.include(value) || it.find_in(number.as_str()).next().is_some())
            }
            _ => searched.any(|secrets| secrets.include(value)),
        };
        if is_secret || self.has_secret_out_of_reach(value, known) {
            hide(value);
            return true;
        }
        let mut has_secret = false;
        match value {
            Value::String(text) => has_secret = self.blank_text(text, known),
            Value::Map(members) => {
                members.iter_mut().for_each(|(key, _)| has_secret |= self.blank_name(key, known))
            }
            _ => {}
        }
        value.children_mut().for_each(|child| has_secret |= self.blank(child, known));
        has_secret
    }

    /// False if neither [`Self::blank`] nor [`Self::hide_short_copies`] would change the value that `json` spells. That
    /// spares parsing it.
    pub fn may_find_in(&self, json: &str, known: &[&Secrets]) -> bool {
        json.contains('\\')
            || self.brief.has_trace_in(json)
            || self.searched(known).any(|secrets| !secrets.are_all_traced() || secrets.has_trace_in(json))
    }

    /// Whether a document in a string holds a secret in a spelling that no search of the text finds, as after two
    /// rounds of `jsonencode`.
    fn has_secret_out_of_reach(&self, value: &Value, known: &[&Secrets]) -> bool {
        let Some(text) = value.as_str().filter(|text| text.contains('\\')) else { return false };
        let rest = Value::from(with_spans_replaced(text, self.spans_in(text, known), ""));
        rest.document().is_some_and(|mut document| self.blank(&mut document, known))
    }

    /// Returns whether there was a secret.
    pub fn blank_text(&self, text: &mut String, known: &[&Secrets]) -> bool {
        blank_spans(self.spans_in(text, known), text)
    }

    /// The same for a key or a path. Those are mostly a schema's own words, so a secret such as `password` must not
    /// hide a part of `password_length`.
    pub fn blank_name(&self, name: &mut String, known: &[&Secrets]) -> bool {
        let is_of_word = |c: char| c.is_ascii_lowercase() || c == '_';
        let is_part_of_word = |span: &Range<usize>| {
            span.len() <= LONGEST_WORD
                && name[span.clone()].chars().all(is_of_word)
                && (name[..span.start].ends_with(is_of_word) || name[span.end..].starts_with(is_of_word))
        };
        let is_index =
            |span: &Range<usize>| name[..span.start].ends_with('[') && name[span.end..].starts_with(']');
        let mut spans = self.spans_in(name, known);
        spans.retain(|span| !is_part_of_word(span) && !is_index(span));
        blank_spans(spans, name)
    }

    fn spans_in(&self, text: &str, known: &[&Secrets]) -> Vec<Range<usize>> {
        let mut spans: Vec<_> = self.searched(known).flat_map(|secrets| secrets.spans_in(text)).collect();
        if !spans.is_empty() && (is_iam_word(text) || text == Value::SECRET_TEXT) {
            spans.clear();
        }
        spans
    }

    /// Whether each secret in `text` would still be recognised in the lines or members of that text.
    pub fn allows_splitting(&self, text: &str, known: &[&Secrets]) -> bool {
        self.searched(known)
            .filter(|secrets| secrets.has_trace_in(text))
            .all(|secrets| secrets.find_in(text).all(|span| stays_whole(&text[span], text, secrets)))
    }

    /// Hides strings that equal one of the shorter secrets of any resource. That may be chance, so it is for
    /// whole resources and statements, and not for the edits of an update.
    pub fn hide_short_copies(&self, value: &mut Value) {
        if value.as_str().is_some_and(|text| self.brief.holds_text(text)) {
            hide(value);
        }
        value.children_mut().for_each(|child| self.hide_short_copies(child));
    }
}

/// Whether `secret`, as it is spelled in `text`, would lie within one line or member, and read as one of `secrets` there.
fn stays_whole(secret: &str, text: &str, secrets: &Secrets) -> bool {
    let is_yaml_syntax = secret.contains(['\n', '\t', ',', '[', ']', '{', '}', '\'', '"', '\\'])
        || [": ", " #", "  "].iter().any(|sign| secret.contains(sign))
        || secret.trim() != secret;
    if !is_yaml_syntax {
        true
    } else if text.starts_with("#!") {
        !secret.contains('\n')
    } else {
        // In JSON it must lie within one string, and its escapes must give a secret again.
        let unescaped = Value::parse(&format!("\"{secret}\""));
        unescaped.is_ok_and(|plain| secrets.include(&plain)) && Value::from(text).document().is_some()
    }
}

fn blank_spans(spans: Vec<Range<usize>>, text: &mut String) -> bool {
    let has_any = !spans.is_empty();
    if has_any {
        *text = with_spans_replaced(text, spans, Value::SECRET_TEXT);
    }
    has_any
}

/// Spans that overlap count as one.
fn with_spans_replaced(text: &str, mut spans: Vec<Range<usize>>, replacement: &str) -> String {
    spans.sort_unstable_by_key(|span| span.start);
    let mut replaced = String::new();
    let mut done = 0;
    for span in spans {
        if span.start >= done {
            replaced.extend([&text[done..span.start], replacement]);
        }
        done = done.max(span.end);
    }
    replaced + &text[done..]
}
