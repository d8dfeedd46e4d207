//! The values of a resource that has only one side, or that stay while others change.

use crate::value::Value;

/// Both parts are kept as JSON text, which takes a fraction of the memory in a plan of thousands of creates.
#[derive(Debug)]
pub struct Content {
    shown: Box<str>,
    folded: Box<str>,
    /// How many of the folded attributes are known, and how many are not.
    pub folded_counts: [usize; 2],
    /// Something in it controls access.
    pub has_access: bool,
}

impl Content {
    /// Takes two maps of masked attributes.
    pub fn new(shown: &Value, folded: &Value, has_access: bool) -> Self {
        let unknown = folded.children().filter(|value| **value == Value::Unknown).count();
        let folded_counts = [folded.members().len() - unknown, unknown];
        Self { shown: shown.to_json().into(), folded: folded.to_json().into(), folded_counts, has_access }
    }

    pub fn shown(&self) -> Value {
        Value::parse(&self.shown).unwrap_or_default()
    }

    pub fn folded(&self) -> Value {
        Value::parse(&self.folded).unwrap_or_default()
    }

    /// Masks more of both parts.
    pub fn mask(&mut self, mask: impl Fn(&mut Value)) {
        for text in [&mut self.shown, &mut self.folded] {
            let mut part = Value::parse(text).unwrap_or_default();
            mask(&mut part);
            *text = part.to_json().into();
        }
    }
}
