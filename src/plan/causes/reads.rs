//! What an expression reads: references, functions and templates.

use crate::lang::{Reference, Step};
use crate::value::Value;

/// A string with one interpolation, such as `"${aws_s3_bucket.b.arn}/*"`.
#[derive(Clone, Debug)]
pub struct Template {
    prefix: String,
    suffix: String,
}

impl Template {
    /// Of several interpolations the first counts, and the others stay text that no value ends with.
    pub fn parse(text: &str) -> Option<Self> {
        let (prefix, rest) = text.split_once("${")?;
        let (_, suffix) = rest.split_once('}')?;
        // `aws_iam_policy_document` spells a policy variable `&{…}`.
        let literal = |text: &str| text.replace("&{", "${");
        Some(Self { prefix: literal(prefix), suffix: literal(suffix) })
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
    /// Those of them that choose a value and need not be a part of it, as in a condition or a key.
    pub choosers: Vec<Reference>,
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
            // `a.b[0].c` is listed as `a.b[0].c`, `a.b[0]` and `a.b`. `a.b[each.key].c` is listed as `a.b` and `each.key`.
            if at == 0 || !listed[at - 1].0.starts_with(&reference.0) {
                let mut reference = reference.clone();
                let named = if reference.0.first().and_then(Step::key) == Some("data") { 3 } else { 2 };
                if uses_key && reference.0.len() == named {
                    reference.0.push(Step::OwnKey);
                }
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
        self.choosers.extend(other.choosers);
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
