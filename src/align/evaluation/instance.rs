//! A resource instance or an output, with both sides of its change.

use std::cell::RefCell;

use foldhash::HashMap;

use super::{ObjectId, Source, SourceObject};
use crate::align::evidence::{Evidence, Proof};
use crate::align::propose::Subject;
use crate::align::{PlanError, Reason};
use crate::compare::{Rows, merged_from};
use crate::diff::{Comparer, Mismatch, Node, Owned, Resource};
use crate::lang::{ValuePath, path_of};
use crate::tfjson::Change;
use crate::value::Value;

pub struct Instance<'s> {
    source: &'s Source<'s>,
    pub id: ObjectId,
    pub object: &'s SourceObject<'s>,
    pub evidence: &'s Evidence<'s>,
    pub change: Change,
    pub rows: Rows<'s>,
    /// By argument, since thousands of differences may lie in one.
    may_hide_grant: RefCell<HashMap<String, bool>>,
}

impl<'s> Source<'s> {
    pub fn instance(&'s self, id: ObjectId) -> Result<Instance<'s>, PlanError> {
        let object = self.object(id);
        let change = match object.resource {
            Some(resource) => resource.values(),
            None => object.change.values(&object.address),
        };
        Ok(Instance {
            source: self,
            id,
            object,
            evidence: &self.evidence[id.plan],
            change: change.map_err(|error| (id.plan, error))?,
            rows: Rows::of(self.editor.options.catalog, object.resource_type()),
            may_hide_grant: RefCell::default(),
        })
    }
}

impl Instance<'_> {
    /// The same with every secret wrapped, so that it is neither matched nor written.
    pub fn concealed(mut self) -> Self {
        let redactor = &self.evidence.redactor;
        match self.object.resource {
            Some(_) => redactor.conceal_resource(&self.object.address, &mut self.change),
            None => redactor.conceal(&mut self.change.before, &self.change.masks, &[]),
        }
        self
    }

    pub fn root(&self) -> Node<'_> {
        Resource { rows: &self.rows, sides: [&self.change.before, &self.change.after] }.root()
    }

    pub fn mismatches(&self) -> Vec<Mismatch> {
        Comparer::default().mismatches(&self.root())
    }

    pub fn proof(&self) -> Proof {
        self.evidence.proof_for(&self.object.address, self.source.editor.options.catalog)
    }

    /// What the plan takes away here, and another resource holds.
    pub fn owned(&self) -> Vec<Owned> {
        let owned = |resource| self.evidence.second_owners.at(resource, &self.change.before, &self.root());
        self.object.resource.map(owned).unwrap_or_default()
    }

    pub fn subject(&self, path: &ValuePath) -> Subject {
        let mut by_argument = self.may_hide_grant.borrow_mut();
        let may_hide_grant = by_argument.entry(path.argument().into());
        Subject {
            address: self.object.address.clone(),
            block: self.object.resource.map_or(self.object.address.clone(), |it| it.address_without_key()),
            lasting: None,
            path: path.clone(),
            name: self.name_of(path),
            is_sensitive: self.steps_to_secret(path).is_some(),
            may_hide_grant: *may_hide_grant
                .or_insert_with_key(|name| self.root().member(name).may_hide_grant()),
        }
    }

    /// The address and the path. That ends at a sensitive value, since the keys inside one are part of it.
    pub fn name_of(&self, path: &ValuePath) -> String {
        let steps = &path.steps()[..self.steps_to_secret(path).unwrap_or(path.steps().len())];
        let mut name = path_of(&self.object.address, steps);
        self.evidence.redactor.blank_name(&mut name, &[]);
        name
    }

    /// The same, with its plan if there are several.
    pub fn as_reader(&self, path: &ValuePath) -> String {
        self.source.in_plan(&self.name_of(path), self.id)
    }

    fn steps_to_secret(&self, path: &ValuePath) -> Option<usize> {
        let steps = path.steps();
        (0..=steps.len()).find(|count| self.change.marks(ValuePath::from(&steps[..*count]).pattern()))
    }

    /// Each attribute such as `tags_all` that differs in a key where `tags` does not.
    pub fn differing_defaults(&self) -> Vec<(Subject, Reason)> {
        let Change { before, after, .. } = &self.change;
        let mut found = Vec::new();
        for (name, planned) in after.members().iter().filter(|(_, planned)| planned.is_map()) {
            let Some(argument) = merged_from(name) else { continue };
            let [old, new] = [before, after].map(|side| side.at(argument));
            let is_default = |(key, a, b): (&str, Option<&Value>, Option<&Value>)| {
                a != b && b != Some(&Value::Unknown) && old.get(key) == new.get(key)
            };
            let is_readable = !old.is_secret() && !new.is_secret();
            if is_readable && before.at(name).zip_members(planned).into_iter().any(is_default) {
                found.push((
                    self.subject(&ValuePath::default().member(name)),
                    Reason::ProviderDefault(argument),
                ));
            }
        }
        found
    }
}
