//! Wraps what is sensitive in [`Value::Secret`], which nothing can print.

mod encoded;
mod secrets;

pub use secrets::Secrets;

use foldhash::{HashMap, HashSet};

use super::state::sensitive_data_sources;
use super::{Change, Configuration, Plan, ReadError, decode_value, is_marked};
use crate::iam::{holds_iam_words, is_iam_word};
use crate::value::Value;
use secrets::{document_in, telling_children};

/// In another resource, a shorter string that equals a secret is taken for a coincidence.
const SHORTEST_FOREIGN: usize = 8;

/// The secrets of a whole plan or state, as far as they matter outside the resource that holds them.
#[derive(Debug, Default)]
pub struct Redactor {
    /// Sensitive root variables, which can reach any resource.
    variables: Secrets,
    /// The longer sensitive strings of all resources. Terraform drops the mark on the way through `terraform_data`
    /// and data sources, so these turn up unmarked elsewhere.
    foreign: Secrets,
    /// The other sensitive values of all resources. Only outputs are searched for them: one that reads an unmarked
    /// copy has no mask either, and holds little else that could match by chance.
    brief: Secrets,
    /// The secrets of resources that a plan lists twice, as drift and as a change.
    by_address: HashMap<String, Secrets>,
}

impl Redactor {
    pub fn of_plan(plan: &Plan<'_>) -> Result<Self, ReadError> {
        let mut redactor = Self::default();
        let configuration =
            if plan.variables.is_empty() { Configuration::default() } else { Configuration::of(plan)? };
        for name in configuration.sensitive_variables() {
            let value = decode_value(plan.variables.get(name).and_then(|variable| variable.value), name)?;
            redactor.variables.learn_distinctive(&value);
        }

        let drifted: HashSet<&str> = plan.drift.iter().map(|resource| &*resource.address).collect();
        for resource in plan.all_resources().filter(|resource| resource.change.may_be_sensitive()) {
            let change = resource.values()?;
            redactor.remember_change(&change);
            if drifted.contains(&*resource.address) {
                redactor.by_address.entry(resource.address.to_string()).or_default().learn_change(&change);
            }
        }
        for (name, output) in plan.outputs.iter().filter(|(_, output)| output.may_be_sensitive()) {
            redactor.remember_change(&output.values(name)?);
        }
        for data in sensitive_data_sources(plan.prior_state)? {
            redactor.remember(&data.value, &data.mask);
        }
        Ok(redactor)
    }

    /// The old value that a secret replaces is taken for a secret too.
    fn remember_change(&mut self, change: &Change) {
        self.remember(&change.before, &change.masks[0]);
        if change.masks[0] != change.masks[1] {
            self.remember(&change.before, &change.masks[1]);
        }
        self.remember(&change.after, &change.masks[1]);
    }

    /// Notes what `mask` marks, to hide copies of it in other resources and in outputs.
    pub fn remember(&mut self, value: &Value, mask: &Value) {
        match (mask, value) {
            (Value::Bool(true), Value::String(text)) if text.len() >= SHORTEST_FOREIGN => {
                // A text of several lines is compared, and printed, line by line.
                let lines = text.lines().map(str::trim).filter(|line| line.len() >= 2 * SHORTEST_FOREIGN);
                lines.for_each(|line| self.foreign.add_text(line));
                self.foreign.add_spellings(text);
                if let Some(document) = document_in(value) {
                    self.remember_members(&document);
                }
            }
            (Value::Bool(true), _) => {
                self.brief.add_copy(value);
                telling_children(value).for_each(|child| self.remember(child, mask));
            }
            (Value::List(flags), _) => {
                value.items().iter().zip(flags).for_each(|(item, flag)| self.remember(item, flag));
            }
            (Value::Map(_), _) => {
                for (key, member, flag) in value.zip_members(mask) {
                    if let Some((member, flag)) = member.zip(flag)
                        && is_marked(flag)
                        && !holds_iam_words(value, key)
                    {
                        self.remember(member, flag);
                    }
                }
            }
            _ => {}
        }
    }

    /// `jsondecode` and `yamldecode` hand out the members of a sensitive string one by one.
    fn remember_members(&mut self, document: &Value) {
        match document {
            Value::Number(number) if number.as_str().len() >= SHORTEST_FOREIGN => {
                self.foreign.add_text(number.as_str());
            }
            Value::String(text) if text.len() >= SHORTEST_FOREIGN => self.remember(document, &true.into()),
            Value::String(_) | Value::Number(_) if document.as_str() != Some("*") => {
                self.brief.add_copy(document)
            }
            _ => telling_children(document).for_each(|member| self.remember_members(member)),
        }
    }

    /// As [`Self::conceal`], for an output, which can be built from the secrets of any resource.
    pub fn conceal_output(&self, value: &mut Value, masks: &[Value], own: &Secrets) {
        self.conceal(value, masks, &[own, &self.foreign, &self.brief]);
    }

    /// Blanks other resources' secrets within the strings and keys of a value that is about to be printed. The
    /// rest of each string stays, since such a secret is often a name or a region that every ARN holds.
    pub fn blank_out(&self, value: &mut Value) {
        match value {
            Value::String(text) => self.blank_out_text(text),
            Value::Number(number) if self.foreign.find_in(number.as_str()).next().is_some() => hide(value),
            Value::Map(members) => members.iter_mut().for_each(|(key, _)| self.blank_out_text(key)),
            _ => {}
        }
        value.children_mut().for_each(|child| self.blank_out(child));
    }

    pub fn blank_out_text(&self, text: &mut String) {
        let mut spans = self.foreign.find_encoded_in(text);
        spans.extend(self.foreign.find_in(text));
        if spans.is_empty() || is_iam_word(text) {
            return;
        }
        spans.sort_unstable_by_key(|span| span.start);
        let (mut blanked, mut done) = (String::new(), 0);
        for span in spans {
            if span.start >= done {
                blanked.extend([&text[done..span.start], Value::SECRET_TEXT]);
            }
            done = done.max(span.end);
        }
        *text = blanked + &text[done..];
    }

    /// Whether each secret in `text` would still be recognised in the lines or members of that text.
    pub fn allows_splitting(&self, text: &str) -> bool {
        let may_split = |c: char| c.is_whitespace() || ",[]{}'\"\\".contains(c);
        let mut found =
            [&self.foreign, &self.variables].into_iter().flat_map(|secrets| secrets.find_in(text));
        !found.any(|span| text[span].contains(may_split))
    }

    /// Hides and blanks every secret in a value that is about to be printed. `own` are its resource's.
    pub fn mask(&self, value: &mut Value, own: &Secrets) {
        self.conceal(value, &[], &[own]);
        self.blank_out(value);
    }

    /// Hides strings that equal one of the shorter secrets of any resource. That may be chance, so it is for
    /// whole resources and statements, and not for the edits of an update.
    pub fn hide_short_copies(&self, value: &mut Value) {
        if value.as_str().is_some_and(|text| self.brief.holds_text(text)) {
            hide(value);
        }
        value.children_mut().for_each(|child| self.hide_short_copies(child));
    }

    /// Whether a sensitive variable recurs in `value`.
    pub fn hides_any_of(&self, value: &Value) -> bool {
        value.any(&|part| self.variables.are_shown_by(part))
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
    pub fn conceal_attributes(&self, attributes: &mut Value, masks: &[Value], known: &[&Secrets]) {
        for mask in masks {
            match mask {
                Value::Bool(true) if attributes.is_map() => attributes.children_mut().for_each(hide),
                _ => apply_mask(attributes, mask),
            }
        }
        if !known.iter().copied().chain([&self.variables, &self.foreign]).all(Secrets::is_empty) {
            attributes.children_mut().for_each(|attribute| self.conceal(attribute, &[], known));
        }
    }

    /// Hides what `masks` mark, and every recurrence of a secret.
    pub fn conceal(&self, value: &mut Value, masks: &[Value], known: &[&Secrets]) {
        masks.iter().for_each(|mask| apply_mask(value, mask));
        let is_foreign = value.as_str().is_some_and(|text| self.foreign.holds_text(text));
        let mut searched = known.iter().copied().chain([&self.variables]);
        if is_foreign || searched.any(|secrets| secrets.are_shown_by(value)) {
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
