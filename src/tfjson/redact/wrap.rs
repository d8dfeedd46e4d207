//! Wrapping whole values in [`Value::Secret`].

use super::{Redactor, Secrets, hide};
use crate::tfjson::{Change, is_marked};
use crate::value::Value;

impl Redactor {
    /// Wraps what is marked on both sides of a change of the resource at `address`, and each value that is all a copy
    /// of a secret. Returns the resource's own secrets, for [`Self::blank`].
    pub fn wrap_resource(&self, address: &str, change: &mut Change) -> Secrets {
        let mut own = self.by_address.get(address).cloned().unwrap_or_default();
        own.learn_change(change);
        for side in [&mut change.before, &mut change.after] {
            self.wrap_attributes(side, &change.masks, &own);
        }
        own
    }

    /// The same for one side. Attribute names are the schema's, and are never taken for secrets.
    pub fn wrap_attributes(&self, attributes: &mut Value, masks: &[Value], own: &Secrets) {
        apply_masks_to_attributes(attributes, masks);
        let Value::Map(members) = attributes else { return };
        if self.searched(&[own]).next().is_none() {
            return;
        }
        for (name, attribute) in members {
            // Elsewhere a boolean is too common to be a copy.
            if name == "output" && own.include_boolean() {
                wrap_booleans(attribute);
            }
            if !attribute.is_blocks() && !own.include(attribute) {
                wrap_copied_members(attribute, own);
            }
            self.wrap(attribute, &[], &[own]);
        }
    }

    /// Wraps what `masks` mark in one value, and each part that is all a copy of a secret.
    pub fn wrap(&self, value: &mut Value, masks: &[Value], known: &[&Secrets]) {
        masks.iter().for_each(|mask| apply_mask(value, mask));
        if self.searched(known).any(|secrets| secrets.include(value)) {
            hide(value);
        }
        value.children_mut().for_each(|child| self.wrap(child, &[], known));
    }

    /// As [`Self::wrap_resource`], but also wraps each value that only holds a secret among other text. That suits
    /// `align`, which must write no part of such a value.
    pub fn conceal_resource(&self, address: &str, change: &mut Change) {
        let mut own = self.by_address.get(address).cloned().unwrap_or_default();
        own.learn_change(change);
        for side in [&mut change.before, &mut change.after] {
            apply_masks_to_attributes(side, &change.masks);
            side.children_mut().for_each(|attribute| self.conceal(attribute, &[], &[&own]));
        }
    }

    /// The same for one value.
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

/// Wrapping only the equal ones would tell the secret.
fn wrap_booleans(value: &mut Value) {
    if matches!(value, Value::Bool(_)) {
        hide(value);
    }
    value.children_mut().for_each(wrap_booleans);
}

/// The keys of a sensitive map are secret too, so its copies in `tags_all` go under one key that tells nothing.
fn wrap_copied_members(value: &mut Value, own: &Secrets) {
    if let Value::Map(members) = value
        && members.iter().any(|member| own.include_member(member))
    {
        let copies = members.extract_if(.., |member| own.include_member(member)).collect();
        value.set(Value::SECRET_TEXT, Value::Secret(Box::new(Value::Map(copies))));
    }
    value.children_mut().for_each(|child| wrap_copied_members(child, own));
}

fn apply_masks_to_attributes(attributes: &mut Value, masks: &[Value]) {
    for mask in masks {
        match mask {
            Value::Bool(true) if attributes.is_map() => attributes.children_mut().for_each(hide),
            _ => apply_mask(attributes, mask),
        }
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
