//! References and module addresses, as steps.

use std::fmt;

use crate::plan::address;
use crate::value::Value;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Name(String),
    Index(Value),
    /// `[each.key]` or `[count.index]`, until the instance is known.
    OwnKey,
    /// A splat or a computed index.
    Any,
}

impl Step {
    /// The map key or attribute that this step selects.
    pub fn key(&self) -> Option<&str> {
        match self {
            Self::Name(name) => Some(name),
            Self::Index(index) => index.as_str(),
            Self::OwnKey | Self::Any => None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Reference(pub Vec<Step>);

impl Reference {
    /// Reads `module.a["x"].b[0]`, as far as it is well formed.
    pub fn parse(mut text: &str) -> Self {
        let mut steps = Vec::new();
        while !text.is_empty() {
            if let Some(inside) = text.strip_prefix('[') {
                let Some((index, rest)) = address::split_key(inside) else { break };
                steps.push(Step::Index(index));
                text = rest;
            } else {
                let name = text.strip_prefix('.').unwrap_or(text);
                let (name, rest) = name.split_at(name.find(['.', '[']).unwrap_or(name.len()));
                steps.push(Step::Name(name.to_owned()));
                text = rest;
            }
        }
        Self(steps)
    }

    pub fn starts_with(&self, names: [&str; 2]) -> bool {
        self.0.iter().take(2).map(Step::key).eq(names.map(Some))
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(at, step)| match step {
            Step::Name(name) => write!(f, "{}{name}", if at == 0 { "" } else { "." }),
            Step::Index(index) => write!(f, "[{index}]"),
            Step::OwnKey | Step::Any => f.write_str("[*]"),
        })
    }
}

/// One instance of a module: each call from the root down, with its key.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Scope(pub Vec<(String, Option<Value>)>);

impl Scope {
    pub fn parse(module_address: &str) -> Self {
        let mut calls = Vec::new();
        let mut steps = Reference::parse(module_address).0.into_iter().peekable();
        while let (Some(_module), Some(Step::Name(name))) = (steps.next(), steps.next()) {
            let key = match steps.next_if(|step| matches!(step, Step::Index(_))) {
                Some(Step::Index(key)) => Some(key),
                _ => None,
            };
            calls.push((name, key));
        }
        Self(calls)
    }

    pub fn child(&self, call: &str, key: Option<Value>) -> Self {
        Self(self.0.iter().cloned().chain([(call.to_owned(), key)]).collect())
    }

    /// The calling module, the call's name and this instance's key.
    pub fn caller(&self) -> Option<(Self, &str, Option<&Value>)> {
        let ((call, key), above) = self.0.split_last()?;
        Some((Self(above.to_vec()), call, key.as_ref()))
    }
}

/// The prefix of the addresses in this module, with its final dot.
impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(call, key)| match key {
            Some(key) => write!(f, "module.{call}[{key}]."),
            None => write!(f, "module.{call}."),
        })
    }
}

/// A string with one interpolation, such as `"${aws_s3_bucket.b.arn}/*"`.
#[derive(Clone, Debug)]
pub struct Template {
    prefix: String,
    pub expression: String,
    suffix: String,
}

impl Template {
    /// Of several interpolations the first counts, and the others stay text that no value ends with.
    pub fn parse(text: &str) -> Option<Self> {
        let (prefix, rest) = text.split_once("${")?;
        let (expression, suffix) = rest.split_once('}')?;
        // `aws_iam_policy_document` spells a policy variable `&{…}`.
        let literal = |text: &str| text.replace("&{", "${");
        Some(Self { prefix: literal(prefix), expression: expression.to_owned(), suffix: literal(suffix) })
    }

    /// What the interpolation must be for the template to give `text`.
    pub fn filling<'t>(&self, text: &'t str) -> Option<&'t str> {
        text.strip_prefix(&self.prefix)?.strip_suffix(&self.suffix)
    }
}

/// What an expression reads.
#[derive(Debug, Default)]
pub struct Reads {
    pub references: Vec<Reference>,
    pub functions: Vec<String>,
    /// Every field that it selects anywhere: the best guess at what it takes from a whole resource.
    pub fields: Vec<String>,
    pub templates: Vec<Template>,
    /// It builds new text around what it reads.
    pub is_template: bool,
    /// False if this comes from plan JSON alone, which hides functions and dynamic blocks.
    pub is_complete: bool,
}

impl Reads {
    /// Gathers the references of an expression of plan JSON, or of all those in a block.
    pub fn add_planned(&mut self, expression: &Value) {
        let listed: Vec<_> = expression
            .at("references")
            .items()
            .iter()
            .filter_map(Value::as_str)
            .map(Reference::parse)
            .collect();
        let uses_key =
            listed.iter().any(|it| it.starts_with(["each", "key"]) || it.starts_with(["count", "index"]));
        for (at, reference) in listed.iter().enumerate() {
            // Each reference is followed by its prefixes, and one with a computed index stops before that index.
            if at == 0 || !listed[at - 1].0.starts_with(&reference.0) {
                let mut reference = reference.clone();
                let named = if reference.0.first().and_then(Step::key) == Some("data") { 3 } else { 2 };
                reference.0.extend((uses_key && reference.0.len() == named).then_some(Step::OwnKey));
                self.references.push(reference);
            }
        }
        if expression.get("constant_value").is_none() {
            expression
                .children()
                .filter(|child| child.as_str().is_none())
                .for_each(|child| self.add_planned(child));
        }
    }

    pub fn extend(&mut self, other: Self) {
        self.references.extend(other.references);
        self.functions.extend(other.functions);
        self.fields.extend(other.fields);
        self.templates.extend(other.templates);
        self.is_template |= other.is_template;
        self.is_complete &= other.is_complete;
    }
}

/// Splits off the position that picks one of the repeated blocks, as in the path `statement.2.resources`.
pub fn split_position<'p, 's>(path: &'p [&'s str]) -> (Option<usize>, &'p [&'s str]) {
    match path.first().and_then(|step| step.parse().ok()) {
        Some(position) => (Some(position), &path[1..]),
        None => (None, path),
    }
}
