//! Wraps what is sensitive in [`Value::Secret`], which nothing can print.
//!
//! Masks are not enough: Terraform copies a marked value into unmarked attributes (`tags_all`, the `output` of
//! `terraform_data`), so a secret is also recognised by its content.

use foldhash::{HashMap, HashSet};

use super::configuration::Configuration;
use super::input::decode_value;
use super::read::is_marked;
use super::{Change, Plan, ReadError};
use crate::policy::{Element, Position};
use crate::syntax::Value;

/// A shorter secret is found only as a whole word, or `1` would hide every ARN.
const SHORTEST_FRAGMENT: usize = 4;
/// In another resource, a shorter value that equals a secret is taken for a coincidence.
const SHORTEST_FOREIGN: usize = 8;
/// How many levels of JSON inside a string inside JSON are searched.
const ENCODING_LEVELS: usize = 4;

/// The sensitive values of one resource.
#[derive(Clone, Debug, Default)]
pub struct Secrets {
    /// Strings and numbers, as text.
    texts: HashSet<String>,
    /// The longer texts by their first bytes, so that a search costs the same for any number of them.
    by_prefix: HashMap<[u8; SHORTEST_FRAGMENT], Vec<String>>,
    short: Vec<String>,
    /// Lists, maps and parsed documents, which may recur in another layout.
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

    fn add(&mut self, value: &Value, levels: usize) {
        match value {
            Value::String(text) => {
                self.add_text(text);
                self.add_text(text.trim());
                if let Some(document) = value.document().filter(|_| levels > 0) {
                    self.add_document(Some(Position::Document), &document, levels - 1);
                    self.wholes.extend((!document.is_empty_collection()).then_some(document));
                }
            }
            Value::Number(number) => self.add_text(number.as_str()),
            Value::List(_) | Value::Map(_) if !value.is_empty_collection() => {
                let named = value.members().iter().filter(|(_, member)| member.as_str() > Some(""));
                self.members.extend(named.cloned());
                self.wholes.insert(value.clone());
                value.children().for_each(|child| self.add(child, levels));
            }
            _ => {}
        }
    }

    /// Any string in a sensitive document may be the reason that it is sensitive, but for the words that every
    /// policy shares.
    fn add_document(&mut self, position: Option<Position>, value: &Value, levels: usize) {
        if position == Some(Position::Values(Element::Action)) {
            return;
        }
        if value.as_str().is_some_and(|text| text.len() >= SHORTEST_FRAGMENT) {
            self.add(value, levels);
        }
        for item in value.items() {
            self.add_document(position.and_then(Position::item), item, levels);
        }
        for (key, member) in value.members() {
            if position.is_none() || !matches!(key.as_str(), "Version" | "Effect") {
                self.add_document(position.and_then(|position| position.under_key(key)), member, levels);
            }
        }
    }

    fn add_text(&mut self, text: &str) {
        if !text.is_empty() && self.texts.insert(text.to_owned()) {
            match text.as_bytes().first_chunk() {
                Some(prefix) => self.by_prefix.entry(*prefix).or_default().push(text.to_owned()),
                None => self.short.push(text.to_owned()),
            }
        }
    }

    fn is_empty(&self) -> bool {
        self.texts.is_empty() && self.wholes.is_empty() && !self.has_boolean
    }

    fn occur_in(&self, text: &str) -> bool {
        let bytes = text.as_bytes();
        let starts_at = |at: usize| {
            let candidates = bytes[at..].first_chunk().and_then(|prefix| self.by_prefix.get(prefix));
            candidates.is_some_and(|all| all.iter().any(|secret| bytes[at..].starts_with(secret.as_bytes())))
        };
        let is_word_in_text = |secret: &String| {
            text.match_indices(secret.as_str()).any(|(at, _)| {
                !text[..at].ends_with(char::is_alphanumeric)
                    && !text[at + secret.len()..].starts_with(char::is_alphanumeric)
            })
        };
        self.texts.contains(text)
            || (!self.by_prefix.is_empty() && (0..bytes.len()).any(starts_at))
            || self.short.iter().any(is_word_in_text)
    }

    /// Whether printing `value` would give a secret away, apart from what its children would.
    fn are_shown_by(&self, value: &Value, levels: usize) -> bool {
        match value {
            Value::Bool(_) => self.has_boolean,
            Value::Number(number) => self.texts.contains(number.as_str()),
            Value::String(text) => {
                let in_document = |document: Value| {
                    document
                        .any(&|part| !matches!(part, Value::Bool(_)) && self.are_shown_by(part, levels - 1))
                };
                self.occur_in(text) || (levels > 0 && value.document().is_some_and(in_document))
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
        !key.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_') && self.occur_in(key)
    }
}

/// The secrets of a whole plan or state, as far as they matter outside the resource that holds them.
#[derive(Debug, Default)]
pub struct Vault {
    /// Sensitive root variables, which can reach any resource.
    variables: Secrets,
    foreign: HashSet<String>,
    /// The secrets of resources that a plan lists twice, as drift and as a change.
    by_address: HashMap<String, Secrets>,
}

impl Vault {
    pub fn of_plan(plan: &Plan<'_>) -> Result<Self, ReadError> {
        let mut vault = Self::default();
        let configuration =
            if plan.variables.is_empty() { Configuration::default() } else { Configuration::of(plan)? };
        for name in configuration.sensitive_variables() {
            let value = decode_value(plan.variables.get(name).and_then(|variable| variable.value), name)?;
            let is_distinctive = |text: &str| text.len() >= SHORTEST_FRAGMENT;
            if value.any(&|part| part.as_str().is_some_and(is_distinctive)) {
                vault.variables.add(&value, ENCODING_LEVELS);
            }
        }
        vault.variables.short.clear();
        vault.variables.texts.retain(|text| text.len() >= SHORTEST_FRAGMENT);

        let drifted: HashSet<&str> = plan.drift.iter().map(|resource| &*resource.address).collect();
        for resource in plan.all_resources().filter(|resource| resource.change.may_be_sensitive()) {
            let change = resource.values()?;
            vault.remember_change(&change);
            if drifted.contains(&*resource.address) {
                vault.by_address.entry(resource.address.to_string()).or_default().learn_change(&change);
            }
        }
        for (name, output) in plan.outputs.iter().filter(|(_, output)| output.may_be_sensitive()) {
            vault.remember_change(&output.values(name)?);
        }
        Ok(vault)
    }

    fn remember_change(&mut self, change: &Change) {
        self.remember(&change.before, &change.masks[0]);
        self.remember(&change.after, &change.masks[1]);
    }

    /// Notes the strings that `mask` marks, to hide exact copies of them in other resources.
    pub(super) fn remember(&mut self, value: &Value, mask: &Value) {
        match (mask, value) {
            (Value::Bool(true), Value::String(text)) if text.len() >= SHORTEST_FOREIGN => {
                self.foreign.insert(text.clone());
            }
            (Value::Bool(true), _) => value.children().for_each(|child| self.remember(child, mask)),
            (Value::List(flags), _) => {
                value.items().iter().zip(flags).for_each(|(item, flag)| self.remember(item, flag));
            }
            _ => {
                for (key, flag) in mask.members().iter().filter(|(_, flag)| is_marked(flag)) {
                    self.remember(value.at(key), flag);
                }
            }
        }
    }

    /// Every secret of the plan, for outputs: those are few, and can be built from anything.
    pub(super) fn everything(&self) -> Secrets {
        let mut secrets = Secrets::default();
        self.foreign.iter().for_each(|text| secrets.add_text(text));
        secrets
    }

    /// Whether a sensitive variable recurs in `value`.
    pub(super) fn hides_any_of(&self, value: &Value) -> bool {
        !self.variables.is_empty() && value.any(&|part| self.variables.are_shown_by(part, ENCODING_LEVELS))
    }

    /// Hides all that is sensitive on both sides of the change of the resource at `address`, and returns
    /// that resource's secrets.
    pub fn conceal_resource(&self, address: &str, change: &mut Change) -> Secrets {
        let mut own = self.by_address.get(address).cloned().unwrap_or_default();
        own.learn_change(change);
        for side in [&mut change.before, &mut change.after] {
            self.conceal_attributes(side, &change.masks, &[&own]);
        }
        own
    }

    /// As [`Self::conceal`], but attribute names, which are the schema's, are never taken for secrets.
    pub(super) fn conceal_attributes(&self, attributes: &mut Value, masks: &[Value], known: &[&Secrets]) {
        for mask in masks {
            match mask {
                Value::Bool(true) if attributes.is_map() => attributes.children_mut().for_each(hide),
                _ => apply_mask(attributes, mask),
            }
        }
        attributes.children_mut().for_each(|attribute| self.conceal(attribute, &[], known));
    }

    /// Hides what `masks` mark, and every recurrence of a secret.
    pub(super) fn conceal(&self, value: &mut Value, masks: &[Value], known: &[&Secrets]) {
        masks.iter().for_each(|mask| apply_mask(value, mask));
        let is_foreign =
            !self.foreign.is_empty() && value.as_str().is_some_and(|text| self.foreign.contains(text));
        let mut searched =
            known.iter().copied().chain([&self.variables]).filter(|secrets| !secrets.is_empty());
        if is_foreign || searched.any(|secrets| secrets.are_shown_by(value, ENCODING_LEVELS)) {
            hide(value);
        } else {
            value.children_mut().for_each(|child| self.conceal(child, &[], known));
        }
    }
}

fn hide(value: &mut Value) {
    if !matches!(value, Value::Null | Value::Unknown | Value::Secret(_)) {
        *value = Value::Secret(Box::new(std::mem::take(value)));
    }
}

/// A mask of another shape than its value hides the whole value.
fn apply_mask(value: &mut Value, mask: &Value) {
    match (mask, &mut *value) {
        (Value::List(flags), Value::List(items)) => {
            items.iter_mut().zip(flags).for_each(|(item, flag)| apply_mask(item, flag));
        }
        (Value::Map(flags), Value::Map(members)) => {
            for (key, member) in members {
                let from = flags.partition_point(|(name, _)| name < key);
                let own = flags[from..].iter().take_while(|(name, _)| name == key);
                own.for_each(|(_, flag)| apply_mask(member, flag));
            }
        }
        _ if is_marked(mask) => hide(value),
        _ => {}
    }
}
