//! Chooses which values of a created, deleted or replaced resource a reviewer sees.

use super::diff::opened;
use super::report::Content;
use crate::catalog::{Holds, Property, overlap};
use crate::compare::{BlockNames, Pairing, Rows, canonical, changes_grant, differs_by_sdk, is_zero};
use crate::lang::child_path;
use crate::tfjson::{Redactor, Secrets};
use crate::value::Value;

/// The attributes that name a resource, by preference.
const NAMES: &[&str] =
    &["name", "bucket", "identifier", "cluster_identifier", "function_name", "display_name", "filename"];
/// These identify it too, but a new object has new ones.
const IDS: &[&str] = &["id", "arn"];
const MAX_IDENTIFYING: usize = 2;
/// Where these are true, a delete takes data with it.
const LOSING_DATA: &[&str] = &["force_destroy", "force_delete", "skip_final_snapshot"];
/// Maps to which the provider adds its default tags or labels. Any other map may be a dynamic block.
const MERGED_MAPS: &[&str] = &["tags_all", "effective_labels", "terraform_labels", "effective_annotations"];

pub struct ContentChooser<'a> {
    pub rows: &'a Rows<'a>,
    pub redactor: &'a Redactor,
    pub secrets: &'a Secrets,
}

/// Attributes by path: those to show, and those to count.
#[derive(Default)]
struct Parts {
    shown: Vec<(String, Value)>,
    folded: Vec<(String, Value)>,
}

impl ContentChooser<'_> {
    /// `expressions` are the resource's in the plan's `configuration`, if that has the resource.
    pub fn of_create(&self, after: &Value, expressions: Option<&Value>) -> Content {
        let mut folded = Vec::new();
        let shown = self.block(["", ""], after, expressions.map(std::slice::from_ref), &mut folded);
        self.finish(Parts { shown, folded })
    }

    pub fn of_delete(&self, before: &Value) -> Content {
        let identifying = self.identifying(before, IDS);
        let matters = |(key, value): &(String, Value)| {
            identifying.contains(&key.as_str())
                || (LOSING_DATA.contains(&key.as_str()) && *value == Value::Bool(true))
                || (self.rows.controls_access(key) && *value != Value::Bool(false))
                || (changes_grant(value, &Value::Null) && !self.rows.review().is_echo(key))
        };
        let (mut shown, folded): (Vec<_>, _) =
            self.block(["", ""], before, None, &mut Vec::new()).into_iter().partition(matters);
        for path in identifying {
            if !shown.iter().any(|(key, _)| overlap(key, path)) {
                shown.push((path.to_owned(), at_path(before, path).clone()));
            }
        }
        self.finish(Parts { shown, folded })
    }

    /// What names a replaced resource, and what makes it lose data. If one of those changes, its edit shows it,
    /// unless the change is noise.
    pub fn of_replaced(
        &self,
        before: &Value,
        after: &Value,
        is_noise: impl Fn(&str) -> bool,
    ) -> Option<Content> {
        let losing_data = LOSING_DATA.iter().copied().filter(|key| *before.at(key) == Value::Bool(true));
        let mut shown = Vec::new();
        for path in self.identifying(before, &[]).into_iter().chain(losing_data) {
            let (old, new) = (at_path(before, path), at_path(after, path));
            if old == new || *new == Value::Unknown || is_noise(path) {
                shown.push((path.to_owned(), old.clone()));
            }
        }
        if shown.is_empty() { None } else { Some(self.finish(Parts { shown, folded: Vec::new() })) }
    }

    /// The dotted paths that identify a resource: those of the catalogue, or else its names and `ids`.
    fn identifying(&self, resource: &Value, ids: &[&'static str]) -> Vec<&'static str> {
        let is_set = |path: &&str| !at_path(resource, path).is_empty();
        let mut paths: Vec<_> = self.rows.review().identifying.iter().copied().filter(is_set).collect();
        if paths.is_empty() {
            for key in NAMES.iter().chain(ids).copied().filter(is_set) {
                if paths.len() < MAX_IDENTIFYING && paths.iter().all(|it| resource.at(it) != resource.at(key))
                {
                    paths.push(key);
                }
            }
        }
        paths
    }

    /// What stays of a binding or a firewall rule that changes: a new member says little without its role.
    pub fn of_update(&self, before: &Value, after: &Value) -> Option<Content> {
        let mut shown = Vec::new();
        if self.rows.review().is_all_access() {
            shown = self.unchanged("", before, after);
        }
        for (key, value) in after.members() {
            let (old, new) = (before.at(key).items(), value.items());
            // A rule of a security group and a named policy are shown whole, or not at all.
            let are_rules =
                old != new && self.rows.at(key).is_none() && self.rows.review().controls_access(key);
            if are_rules && old.iter().chain(new).all(Value::is_map) {
                let names = BlockNames::of(new);
                for (to, from) in Pairing::of_blocks(old, new).old_of_new.into_iter().enumerate() {
                    let Some(partner) = from.map(|from| &old[from]) else { continue };
                    let is_edited = |(key, old, new): (&str, Option<&Value>, Option<&Value>)| {
                        let [old, new] = [old, new].map(|side| side.unwrap_or(&Value::Null));
                        old != new && !(old.is_empty() && new.is_empty()) && !differs_by_sdk(key, old, new)
                    };
                    let kept = self.unchanged(key, partner, &new[to]);
                    if !kept.is_empty() && partner.zip_members(&new[to]).into_iter().any(is_edited) {
                        shown.push((format!("{key}[{}]", names.name(to, partner)), Value::Map(kept)));
                    }
                }
            }
        }
        if shown.is_empty() { None } else { Some(self.finish(Parts { shown, folded: Vec::new() })) }
    }

    /// The arguments of the block at `pattern` that control access, are set and stay.
    fn unchanged(&self, pattern: &str, before: &Value, after: &Value) -> Vec<(String, Value)> {
        let mut kept = self.block([pattern, ""], after, None, &mut Vec::new());
        kept.retain(|(key, value)| {
            let (pattern, old, new) = (child_path(pattern, key), before.at(key), after.at(key));
            let is_policy = self.rows.at(&pattern).is_some_and(|row| row.holds.is(Property::Policy));
            let stays = old == new || differs_by_sdk(key, old, new);
            stays
                && self.rows.controls_access(&pattern)
                && !is_policy
                && !is_zero(value)
                && key != "description"
        });
        kept
    }

    fn finish(&self, parts: Parts) -> Content {
        let has_access = self.rows.review().is_all_access()
            || parts
                .shown
                .iter()
                .any(|(key, value)| self.holds_access(key, value) || changes_grant(&Value::Null, value));
        let [shown, folded] = [parts.shown, parts.folded].map(|mut members| {
            for (key, value) in &mut members {
                *value = opened(value, self.redactor);
                self.redactor.mask(value, self.secrets);
                self.redactor.hide_short_copies(value);
                self.redactor.blank_out_text(key);
            }
            Value::Map(members)
        });
        Content::new(&shown, &folded, has_access)
    }

    /// Whether something that is set, and not only the block around it, controls access.
    fn holds_access(&self, pattern: &str, value: &Value) -> bool {
        let mut inner = value.items().iter().flat_map(Value::members).peekable();
        self.rows.controls_access(pattern)
            && *value != Value::Bool(false)
            && (inner.peek().is_none()
                || inner.any(|(key, member)| self.holds_access(&child_path(pattern, key), member)))
    }

    /// The members of a block that are worth showing. `written` are the blocks in the configuration of which it is
    /// one, if those are known. Defaults and computed values go to `folded`.
    fn block(
        &self,
        [pattern, path]: [&str; 2],
        block: &Value,
        written: Option<&[Value]>,
        folded: &mut Vec<(String, Value)>,
    ) -> Vec<(String, Value)> {
        let mut shown = Vec::new();
        for (key, value) in block.members().iter().filter(|(_, value)| !value.is_empty()) {
            let (pattern, path) = (child_path(pattern, key), child_path(path, key));
            let holds = self.rows.at(&pattern).map(|row| row.holds);
            let expressions: Vec<_> =
                written.into_iter().flatten().filter_map(|block| block.get(key)).collect();
            let is_default = written.is_some() && expressions.is_empty();
            let is_policy = holds.is_some_and(|holds| holds.is(Property::Policy));
            let kept = match value {
                // An unknown policy is explained among the attributes.
                Value::Unknown if is_policy && !is_default => continue,
                Value::Unknown if !expressions.is_empty() => Some(unknown_from(&expressions)),
                // In a dynamic block, nothing tells an unknown source of a rule from a computed value.
                Value::Unknown if written.is_none() && self.rows.controls_access(&pattern) => {
                    Some(Value::Unknown)
                }
                Value::Unknown => None,
                _ if is_default && MERGED_MAPS.contains(&pattern.as_str()) => None,
                _ if pattern == "tags_all" && block.at("tags") == value => None,
                _ if holds.is_some_and(|holds| holds.is(Property::Untyped)) => Some(value.clone()),
                _ if holds == Some(Holds::SecurityGroupRules)
                    && !value.has_unknown()
                    && !value.has_secret() =>
                {
                    canonical::form(Holds::SecurityGroupRules, value, block, &Default::default())
                        .or_else(|| Some(value.clone()))
                }
                Value::List(blocks) if blocks.iter().all(Value::is_map) => {
                    // Only if the configuration spells out every block can none of them be dynamic.
                    let written = match expressions[..] {
                        [Value::List(written)] if written.len() == blocks.len() => Some(&written[..]),
                        _ => None,
                    };
                    let item = |(at, block)| {
                        Value::Map(self.block([&pattern, &format!("{path}[{at}]")], block, written, folded))
                    };
                    Some(blocks.iter().enumerate().map(item).collect())
                }
                Value::Map(_) => Some(without_nulls(value)).filter(|kept| !kept.is_empty()),
                _ if is_default && !is_policy && !value.children().any(Value::is_secret) => None,
                _ => Some(value.clone()),
            };
            match kept {
                Some(kept) => shown.push((key.clone(), kept)),
                None => folded.push((path, value.clone())),
            }
        }
        shown
    }
}

fn at_path<'v>(resource: &'v Value, path: &str) -> &'v Value {
    path.split('.').fold(resource, Value::at)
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
