//! Sorts the arguments of a resource into those to show and those to fold. A fold needs proof that nobody set it.

use crate::catalog::{Holds, Property};
use crate::compare::{Rows, canonical};
use crate::lang::child_path;
use crate::plan::report::WRITE_ONLY;
use crate::value::Value;

/// Maps to which the provider adds its default tags or labels. Any other map may be a dynamic block.
const MERGED_MAPS: &[&str] = &["tags_all", "effective_labels", "terraform_labels", "effective_annotations"];

pub type Members = Vec<(String, Value)>;

/// All the blocks of a resource that stand at one dotted path, with the blocks that the configuration has there.
///
/// A plan does not say which block comes from which, and its `configuration` leaves out `dynamic` ones. So what is
/// written counts only if it accounts for every block.
struct Level<'v> {
    pattern: String,
    blocks: Vec<&'v Value>,
    written: Option<Vec<&'v Value>>,
}

impl<'v> Level<'v> {
    /// The expressions for the argument `key`, in any of the blocks.
    fn expressions(&self, key: &str) -> Vec<&'v Value> {
        self.written.iter().flatten().filter_map(|block| block.get(key)).collect()
    }

    fn below(&self, key: &str) -> Self {
        let blocks: Vec<_> = self.blocks.iter().flat_map(|block| block.at(key).items()).collect();
        let expressions = self.expressions(key);
        let written: Vec<_> = expressions.iter().flat_map(|expression| expression.items()).collect();
        // `ingress = [...]` is one expression, and tells nothing of what each item sets.
        let are_blocks = expressions.iter().all(|expression| expression.is_blocks());
        let is_complete = self.written.is_some() && are_blocks && written.len() == blocks.len();
        Self { pattern: child_path(&self.pattern, key), blocks, written: is_complete.then_some(written) }
    }
}

pub struct Sorter<'a> {
    rows: &'a Rows<'a>,
    /// Defaults and computed values, by path.
    pub folded: Members,
}

impl<'a> Sorter<'a> {
    pub fn new(rows: &'a Rows<'a>) -> Self {
        Self { rows, folded: Vec::new() }
    }

    /// The attributes that are worth showing. `expressions` are the resource's in the plan's `configuration`.
    pub fn of_resource(&mut self, attributes: &Value, expressions: Option<&Value>) -> Members {
        let level = Level {
            pattern: String::new(),
            blocks: vec![attributes],
            written: expressions.map(|it| vec![it]),
        };
        self.block(&level, "", attributes, &mut Vec::new())
    }

    /// The same for one block, of whose configuration nothing is known.
    pub fn of_block(&mut self, pattern: &str, block: &Value) -> Members {
        let level = Level { pattern: pattern.to_owned(), blocks: vec![block], written: None };
        self.block(&level, "", block, &mut Vec::new())
    }

    fn block<'v>(
        &mut self,
        level: &Level<'v>,
        path: &str,
        block: &Value,
        below: &mut Vec<Level<'v>>,
    ) -> Members {
        let mut shown = Vec::new();
        for (key, value) in block.members() {
            if value.is_empty() {
                shown.extend(self.telling_emptiness(level, key, value).map(|value| (key.clone(), value)));
                continue;
            }
            match self.argument(level, [path, key], block, value, below) {
                Some(kept) => shown.push((key.clone(), kept)),
                None => self.folded.push((child_path(path, key), value.clone())),
            }
        }
        shown.retain(|(_, value)| *value != Value::Null);
        shown
    }

    /// What to show for an argument that is empty and still says something.
    fn telling_emptiness(&self, level: &Level<'_>, key: &str, value: &Value) -> Option<Value> {
        let is_set = |expression: &&Value| {
            expression.is_map() && expression.get("constant_value") != Some(&Value::Null)
        };
        let is_configured = || level.expressions(key).iter().any(is_set);
        match value {
            // A plan never holds the value of a write-only argument.
            Value::Null if key.ends_with("_wo") && is_configured() => Some(WRITE_ONLY.into()),
            // In an authoritative resource, `members = []` revokes everything.
            Value::List(_) if is_configured() => Some(value.clone()),
            _ => None,
        }
    }

    /// What to show for an argument that is not empty: `None` to fold it, and null to leave it to another part of the
    /// report. `below` keeps the levels below this one, which all its blocks share.
    fn argument<'v>(
        &mut self,
        level: &Level<'v>,
        [path, key]: [&str; 2],
        block: &Value,
        value: &Value,
        below: &mut Vec<Level<'v>>,
    ) -> Option<Value> {
        let pattern = child_path(&level.pattern, key);
        let holds = self.rows.at(&pattern).map(|row| row.holds);
        let is = |property| holds.is_some_and(|holds| holds.is(property));
        let expressions = level.expressions(key);
        let is_default = level.written.is_some() && expressions.is_empty();
        match value {
            // An unknown policy is explained among the attributes.
            Value::Unknown if is(Property::Policy) && !is_default => Some(Value::Null),
            Value::Unknown if !expressions.is_empty() => Some(unknown_from(&expressions)),
            // In a dynamic block, nothing tells an unknown source of a rule from a computed value.
            Value::Unknown
                if level.written.is_none() && self.rows.access().certain_at(&pattern).is_some() =>
            {
                Some(Value::Unknown)
            }
            Value::Unknown => None,
            _ if is_default && MERGED_MAPS.contains(&pattern.as_str()) => None,
            _ if pattern == "tags_all" && block.at("tags") == value => None,
            _ if is(Property::Untyped) => Some(value.clone()),
            _ if holds == Some(Holds::SecurityGroupRules) && !value.has_unknown() && !value.has_secret() => {
                let permissions =
                    canonical::form(Holds::SecurityGroupRules, value, block, &Default::default());
                Some(permissions.unwrap_or_else(|| value.clone()))
            }
            Value::List(blocks) if value.is_blocks() => {
                let known = below.iter().position(|inner| inner.pattern == pattern);
                let inner = known.map_or_else(|| level.below(key), |at| below.swap_remove(at));
                let path = child_path(path, key);
                let item =
                    |(at, block)| Value::Map(self.block(&inner, &format!("{path}[{at}]"), block, below));
                let shown = blocks.iter().enumerate().map(item).collect();
                below.push(inner);
                Some(shown)
            }
            Value::Map(_) => Some(without_nulls(value)).filter(|kept| !kept.is_empty()),
            _ if is_default && !is(Property::Policy) && !value.children().any(Value::is_secret) => None,
            _ => Some(value.clone()),
        }
    }
}

/// Such as `(known after apply, from aws_iam_role.app.name)`.
fn unknown_from(expressions: &[&Value]) -> Value {
    let references = expressions[0].at("references").items();
    // Each reference is followed by its prefixes, so a lone one has nothing else after it.
    match references.first().and_then(Value::as_str) {
        Some(first)
            if expressions.len() == 1
                && references.iter().filter_map(Value::as_str).all(|it| first.starts_with(it)) =>
        {
            format!("{}, from {first})", Value::UNKNOWN_TEXT.trim_end_matches(')')).into()
        }
        _ => Value::Unknown,
    }
}

/// An object of a provider's schema lists all its attributes, set or not.
fn without_nulls(value: &Value) -> Value {
    match value {
        Value::List(items) => items.iter().map(without_nulls).collect(),
        Value::Map(members) => {
            let set = members.iter().filter(|(_, member)| *member != Value::Null);
            Value::Map(set.map(|(key, member)| (key.clone(), without_nulls(member))).collect())
        }
        scalar => scalar.clone(),
    }
}
