//! Paths to the attributes of a resource, such as `inline_policy[0].policy`.

use std::fmt;

use crate::value::Value;

/// One step from a value to a part of it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Descent {
    Key(String),
    /// By its index among the planned items.
    Item(usize),
    /// An item that only the API has. There it follows the planned item with this index, or stands first.
    ItemAfter(Option<usize>),
    /// Into the document that a string holds.
    Document,
}

/// The way from a resource to a part of it. It prints as `rule[0].model.interval`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ValuePath {
    steps: Vec<Descent>,
    pattern: String,
}

impl ValuePath {
    pub fn then(&self, step: Descent) -> Self {
        let pattern = match &step {
            Descent::Key(key) => child_path(&self.pattern, key),
            _ => self.pattern.clone(),
        };
        Self { steps: self.steps.iter().cloned().chain([step]).collect(), pattern }
    }

    pub fn member(&self, key: &str) -> Self {
        self.then(Descent::Key(key.to_owned()))
    }

    pub fn steps(&self) -> &[Descent] {
        &self.steps
    }

    /// The path as the catalogue spells it: dotted, without indices.
    pub fn pattern(&self) -> &str {
        &self.pattern
    }

    pub fn keys(&self) -> impl DoubleEndedIterator<Item = &str> {
        keys_of(&self.steps)
    }

    /// The top-level argument that the path lies in.
    pub fn argument(&self) -> &str {
        self.keys().next().unwrap_or_default()
    }

    /// The nearest key.
    pub fn name(&self) -> &str {
        self.keys().next_back().unwrap_or_default()
    }

    pub fn is_top_level(&self) -> bool {
        self.steps.len() == 1
    }

    pub fn is_in_document(&self) -> bool {
        self.steps.contains(&Descent::Document)
    }

    /// Whether it leads to `outer` or to a part of that.
    pub fn is_within(&self, outer: &Self) -> bool {
        self.steps.starts_with(&outer.steps)
    }
}

impl From<&[Descent]> for ValuePath {
    fn from(steps: &[Descent]) -> Self {
        Self {
            steps: steps.to_vec(),
            pattern: keys_of(steps).fold(String::new(), |path, key| child_path(&path, key)),
        }
    }
}

impl fmt::Display for ValuePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&path_of("", &self.steps))
    }
}

pub fn keys_of(steps: &[Descent]) -> impl DoubleEndedIterator<Item = &str> {
    steps.iter().filter_map(|step| if let Descent::Key(key) = step { Some(key.as_str()) } else { None })
}

/// `start` with the steps after it.
pub fn path_of(start: &str, steps: &[Descent]) -> String {
    steps.iter().fold(start.to_owned(), |path, step| match step {
        Descent::Key(key) => child_path(&path, key),
        Descent::Item(index) => format!("{path}[{index}]"),
        Descent::ItemAfter(_) | Descent::Document => path,
    })
}

/// `parent.key`, or `parent["key"]` where a dot would mislead.
pub fn child_path(parent: &str, key: &str) -> String {
    let is_word = !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_-:/".contains(c));
    match (is_word, parent) {
        (true, "") => key.to_owned(),
        (true, _) => [parent, ".", key].concat(),
        (false, _) => format!("{parent}[{}]", Value::from(key)),
    }
}
