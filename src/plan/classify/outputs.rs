//! Outputs. They have no type to look up, so one is noise only where it mirrors a noise attribute.

use foldhash::HashMap;

use super::marks::{NO_LONGER_SENSITIVE, change_of_marks};
use super::verdict::classify_plainly;
use crate::compare::Order;
use crate::diff::Node;
use crate::lang::is_within;
use crate::plan::edits::hunks;
use crate::plan::report::{Attribute, Entry, Lead, Section, Verdict};
use crate::tfjson::{Action, Configuration, RawChange, ReadError, Redactor, Secrets};
use crate::value::Value;

const MAY_BE_NEWLY_SENSITIVE: &str =
    "its value mirrors noise, but the plan does not show whether it was sensitive before";

/// The two sides, in the clear, of each noise attribute, with the resources that have it.
#[derive(Default)]
pub struct Mirrors(HashMap<[Value; 2], Vec<String>>);

impl Mirrors {
    pub fn add(&mut self, address: &str, before: &Value, after: &Value) {
        self.0.entry([before.revealed(), after.revealed()]).or_default().push(address.to_owned());
    }

    /// A resource that is mirrored, if every difference mirrors one. `references` are the output's, if known.
    fn find(&self, before: &Value, after: &Value, references: Option<&[String]>) -> Option<&str> {
        // Null against empty is everywhere, so only a reference ties it to a resource.
        let is_distinctive = *before != Value::Null && *after != Value::Null;
        let may_read = |address: &&String| {
            references.is_none_or(|references| {
                references.iter().any(|reference| {
                    is_within(address, reference) || (is_distinctive && reference.starts_with("local."))
                })
            })
        };
        let holders = self.0.get(&[before.clone(), after.clone()]);
        if let Some(address) = holders.and_then(|holders| holders.iter().find(may_read)) {
            return Some(address);
        }
        let is_same_shape = match (before, after) {
            (Value::List(old), Value::List(new)) => old.len() == new.len(),
            (Value::Map(old), Value::Map(new)) => {
                old.iter().map(|(key, _)| key).eq(new.iter().map(|(key, _)| key))
            }
            _ => false,
        };
        let differing =
            before.children().zip(after.children()).filter(|(old, new)| is_same_shape && old != new);
        differing.map(|(old, new)| self.find(old, new, references)).reduce(Option::and)?
    }
}

pub struct Outputs<'a> {
    pub configuration: &'a Configuration<'a>,
    pub mirrors: &'a Mirrors,
    pub accepted: &'a Mirrors,
    pub redactor: Option<&'a Redactor>,
}

impl Outputs<'_> {
    /// The entry, with the secrets that the output marks.
    pub fn review(&self, name: &str, output: &RawChange<'_>) -> Result<(Entry, Secrets), ReadError> {
        let mut change = output.values(&format!("output.{name}"))?;
        let references = self.configuration.output_references(name);
        let is_update = output.action() == Action::Update;
        let mirrored = self.mirrors.find(&change.before, &change.after, references.as_deref());
        let [old_mask, new_mask] = &change.masks;
        // Terraform marks both sides of an output if either is sensitive.
        let is_marked_whole = *new_mask == Value::Bool(true);
        let new_marks = if !is_update || !output.may_change_marks() {
            None
        } else if is_marked_whole && self.configuration.is_plain_output(name) {
            Some(NO_LONGER_SENSITIVE)
        } else {
            change_of_marks([&change.before, &change.after], [old_mask, new_mask])
        };
        let classified = match mirrored {
            _ if !is_update || change.before == change.after => Attribute::default(),
            Some(_) if is_marked_whole => Attribute::new(Verdict::Real, MAY_BE_NEWLY_SENSITIVE),
            Some(address) => Attribute::noise(format!("mirrors noise in {address}"), Lead::Nothing),
            None => classify_plainly(&change.before, &change.after, Order::UNKNOWN),
        };

        let classified = match new_marks {
            Some(reason) if !change.after.has_unknown() => Attribute::new(Verdict::Real, reason),
            _ => classified,
        };

        let repeated = self.accepted.find(&change.before, &change.after, references.as_deref());
        let accepted = match repeated {
            Some(address) if is_update && new_marks.is_none() => {
                Some(format!("it repeats what is accepted in {address}"))
            }
            _ => None,
        };
        let mut own = Secrets::default();
        if let Some(redactor) = self.redactor {
            own.learn_change(&change);
            let mut masks = change.masks.to_vec();
            masks.push(self.configuration.is_sensitive_output(name).into());
            for side in [&mut change.before, &mut change.after] {
                redactor.wrap(side, &masks, &[&own, redactor.brief()]);
            }
        }
        let is_hidden = change.before.is_secret() || change.after.is_secret();
        let shows_edits = !is_hidden && classified.verdict != Verdict::Noise;
        let may_split =
            |text: &str| self.redactor.is_none_or(|it| it.allows_splitting(text, &[&own, it.brief()]));
        let node = Node::of_values(Some(&change.before), Some(&change.after));
        let hunks = if shows_edits { hunks(&node, &may_split) } else { Vec::new() };
        let sensitive = change.before.has_secret() || change.after.has_secret();
        let entry = Entry {
            address: name.to_owned(),
            section: Section::Output,
            action: output.action(),
            verdict: classified.verdict,
            attributes: vec![Attribute { hunks, sensitive, accepted, ..classified }],
            ..Entry::default()
        };
        Ok((entry, own))
    }
}
