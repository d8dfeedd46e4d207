//! The values of a resource that has only one side, or that stay while others change.

use crate::catalog::AccessKind;
use crate::value::Value;

/// A map of attributes, kept as JSON text, which takes a fraction of the memory in a plan of thousands of creates.
#[derive(Debug)]
pub struct Attributes(Box<str>);

impl Attributes {
    pub fn new(map: &Value) -> Self {
        Self(map.to_json().into())
    }

    pub fn value(&self) -> Value {
        Value::parse(&self.0).unwrap_or_default()
    }

    pub fn json(&self) -> &str {
        &self.0
    }

    /// Changes each attribute, given its path.
    pub fn edit(&mut self, edit: impl Fn(&mut String, &mut Value)) {
        if let Value::Map(mut members) = self.value() {
            members.iter_mut().for_each(|(path, value)| edit(path, value));
            *self = Self::new(&Value::Map(members));
        }
    }
}

#[derive(Debug)]
pub struct Content {
    pub shown: Attributes,
    pub folded: Attributes,
    /// How many of the folded attributes a verbose report shows.
    pub folded_count: usize,
    /// The gravest access in it.
    pub access: Option<AccessKind>,
    /// Whether a text in `shown` may grant access, apart from those in `access_apart`. Such a text is never cut.
    pub may_grant: bool,
    /// The part of `shown` that controls access, if the rest is another matter, as a function's environment is.
    pub access_apart: Option<Attributes>,
}

impl Content {
    pub fn parts_mut(&mut self) -> impl Iterator<Item = &mut Attributes> {
        [&mut self.shown, &mut self.folded].into_iter().chain(&mut self.access_apart)
    }
}
