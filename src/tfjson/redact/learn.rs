//! Finding the secrets of a plan or a state.

use foldhash::HashSet;

use super::Redactor;
use super::secrets::{document_in, telling_children};
use crate::catalog::{is_marked_but_plain, may_be_marked_but_plain};
use crate::iam::holds_iam_words;
use crate::tfjson::state::sensitive_data_sources;
use crate::tfjson::{
    Change, Configuration, Plan, ReadError, StateObject, decode_value, is_marked, schema_mask,
};
use crate::value::Value;

/// In another resource, a shorter string that equals a secret is taken for a coincidence.
const SHORTEST_FOREIGN: usize = 8;
/// These are never what makes a document sensitive, and a reviewer must see them in a rule.
const EVERYONE: [&str; 3] = ["*", "0.0.0.0/0", "::/0"];

impl Redactor {
    pub fn of_plan(plan: &Plan<'_>) -> Result<Self, ReadError> {
        let mut redactor = Self::default();
        let configuration =
            if plan.variables.is_empty() { Configuration::default() } else { Configuration::of(plan)? };
        for name in configuration.sensitive_variables() {
            let value = decode_value(plan.variables.get(name).and_then(|variable| variable.value), name)?;
            redactor.variables.learn_distinctive(&value);
        }

        let data_sources = sensitive_data_sources(plan.prior_state)?;
        data_sources.iter().for_each(|data| redactor.note_plain(&data.resource_type, &data.value));
        for resource in plan.all_resources().filter(|it| may_be_marked_but_plain(&it.resource_type)) {
            let change = resource.values()?;
            redactor.note_plain(&resource.resource_type, &change.before);
            redactor.note_plain(&resource.resource_type, &change.after);
        }

        let marked = || plan.all_resources().filter(|resource| resource.change.may_be_sensitive());
        data_sources.iter().for_each(|data| redactor.remember_object(data));
        for resource in marked() {
            let change = resource.values()?;
            redactor.remember_declared(&resource.catalog_type(), &change.before);
            redactor.remember_declared(&resource.catalog_type(), &change.after);
        }
        redactor.sources = redactor.foreign.clone();
        redactor.sources.extend(redactor.variables.clone());

        let drifted: HashSet<&str> = plan.drift.iter().map(|resource| &*resource.address).collect();
        for resource in marked() {
            let change = resource.values()?;
            redactor.remember_change(&change);
            if drifted.contains(&*resource.address) {
                redactor.by_address.entry(resource.address.to_string()).or_default().learn_change(&change);
            }
        }
        for (name, output) in plan.outputs.iter().filter(|(_, output)| output.may_be_sensitive()) {
            redactor.remember_change(&output.values(name)?);
        }
        for (invocation, _) in plan.all_invocations() {
            redactor.remember_change(&invocation.arguments()?);
        }
        Ok(redactor)
    }

    pub fn of_state<'s>(objects: impl Iterator<Item = &'s StateObject> + Clone) -> Self {
        let mut redactor = Self::default();
        objects.clone().for_each(|object| redactor.note_plain(&object.resource_type, &object.value));
        objects.for_each(|object| redactor.remember_object(object));
        redactor
    }

    fn note_plain(&mut self, resource_type: &str, attributes: &Value) {
        if is_marked_but_plain(resource_type, attributes) {
            self.plain.extend(attributes.at("value").as_str().map(str::to_owned));
        }
    }

    fn remember_object(&mut self, object: &StateObject) {
        self.remember(&object.value, &object.mask);
        self.remember_declared(&object.resource_type, &object.value);
    }

    /// The result of a `random_password` stays a secret, even if somebody stores it in a plain parameter.
    fn remember_declared(&mut self, resource_type: &str, attributes: &Value) {
        if !is_marked_but_plain(resource_type, attributes) {
            let plain = std::mem::take(&mut self.plain);
            self.remember(attributes, &schema_mask(resource_type, attributes));
            self.plain = plain;
        }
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
            (_, Value::String(text)) if self.plain.contains(text) => {}
            (Value::Bool(true), Value::String(text)) if text.len() >= SHORTEST_FOREIGN => {
                // A text of several lines is compared, and printed, line by line.
                let lines = text.lines().map(str::trim).filter(|line| line.len() >= 2 * SHORTEST_FOREIGN);
                lines.for_each(|line| self.foreign.add_text(line));
                self.foreign.add_spellings(text);
                if let Some(mut document) = document_in(value) {
                    // A trust policy that holds a secret `ExternalId` is marked for that, and not for its principal.
                    if self.sources.occur_in(text) {
                        remove_parties(&mut document);
                    }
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
            Value::String(text) if EVERYONE.contains(&text.as_str()) => {}
            Value::Number(number) if number.as_str().len() >= SHORTEST_FOREIGN => {
                self.foreign.add_text(number.as_str());
            }
            Value::String(text) if text.len() >= SHORTEST_FOREIGN => self.remember(document, &true.into()),
            Value::String(_) | Value::Number(_) => self.brief.add_copy(document),
            _ => telling_children(document).for_each(|member| self.remember_members(member)),
        }
    }
}

/// Takes the principals and resources out of each policy statement.
fn remove_parties(document: &mut Value) {
    if document.get("Effect").is_some() {
        document.retain(|key, _| !matches!(key.trim_start_matches("Not"), "Principal" | "Resource"));
    } else {
        document.children_mut().for_each(remove_parties);
    }
}
