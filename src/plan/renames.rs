//! Finds the objects that a plan deletes at one address and creates at another.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::classify::{Classifier, Difference};
use super::report::{Entry, Rename, Section, Verdict};
use crate::catalog::{Catalog, Property};
use crate::compare::{Rows, is_zero};
use crate::diff::Resource;
use crate::tfjson::{Action, Mode, Plan, ReadError, ResourceChange, decode};
use crate::value::Value;

/// Among more objects with the same plain values, none is taken for another.
const MAX_ALIKE: usize = 16;

/// One side of a change: the object that goes, or the one that comes.
struct Object<'p> {
    resource: &'p ResourceChange<'p>,
    values: Value,
}

/// What two addresses have in common. Equal objects, such as the instances of a renamed module, are told apart by it.
#[derive(Clone, Copy)]
enum Kinship {
    NameAndKey,
    Key,
    None,
}

pub fn find_renames(plan: &Plan<'_>, catalog: &Catalog, entries: &mut [Entry]) -> Result<(), ReadError> {
    let mut by_type = HashMap::<&str, Vec<_>>::default();
    for resource in plan.changes.iter().filter(|it| it.mode == Mode::Managed && it.deposed.is_none()) {
        if matches!(resource.change.action(), Action::Create | Action::Delete | Action::Replace) {
            by_type.entry(&resource.resource_type).or_default().push(resource);
        }
    }
    let mut renames = HashMap::default();
    for (resource_type, mut resources) in by_type {
        // A replacement is half of a pair only where a list has shifted under `count`.
        resources.retain(|it| it.change.action() != Action::Replace || is_counted(it));
        let are_all = |action| resources.iter().all(|it| it.change.action() == action);
        if !are_all(Action::Create) && !are_all(Action::Delete) {
            renames.extend(pairs(&Rows::of(catalog, resource_type), &resources)?);
        }
    }
    for entry in entries.iter_mut().filter(|it| it.section == Section::Change && it.deposed.is_none()) {
        entry.rename = renames.remove(entry.address.as_str()).map(Box::new);
    }
    Ok(())
}

fn is_counted(resource: &ResourceChange<'_>) -> bool {
    matches!(decode(resource.index), Value::Number(_))
}

/// The renames among resources of one type, by the address that loses its object.
fn pairs<'p>(
    rows: &Rows<'_>,
    resources: &[&'p ResourceChange<'p>],
) -> Result<Vec<(&'p str, Rename)>, ReadError> {
    let mut going = Vec::new();
    let mut coming = Vec::new();
    for &resource in resources {
        let change = resource.values()?;
        going.extend(change.before.is_map().then_some(Object { resource, values: change.before }));
        coming.extend(change.after.is_map().then_some(Object { resource, values: change.after }));
    }
    let mut renames = Vec::new();
    for kinship in [Kinship::NameAndKey, Kinship::Key, Kinship::None] {
        let found = sole_matches(rows, &going, &coming, kinship);
        for (old, new) in &found {
            let can_be_moved = old.change.action() == Action::Delete && new.change.action() == Action::Create;
            renames.push((&*old.address, Rename { to: new.address.to_string(), can_be_moved }));
        }
        let gone: HashSet<_> = found.iter().map(|(old, _)| &old.address).collect();
        let come: HashSet<_> = found.iter().map(|(_, new)| &new.address).collect();
        going.retain(|object| !gone.contains(&object.resource.address));
        coming.retain(|object| !come.contains(&object.resource.address));
    }
    Ok(renames)
}

/// The pairs in which neither object matches a third.
fn sole_matches<'p>(
    rows: &Rows<'_>,
    going: &[Object<'p>],
    coming: &[Object<'p>],
    kinship: Kinship,
) -> Vec<(&'p ResourceChange<'p>, &'p ResourceChange<'p>)> {
    // A stored object also has what the provider computed, so it is looked up by the names that a new one sets.
    let mut by_names = BTreeMap::<_, Vec<_>>::new();
    for new in coming {
        by_names.entry(new.telling_names(rows)).or_default().push(new);
    }
    let mut matches = Vec::new();
    for (names, coming) in by_names.iter().filter(|(names, _)| !names.is_empty()) {
        let mut alike = HashMap::<_, Vec<_>>::default();
        for old in going {
            alike.entry(old.key(names, kinship)).or_default().push(old);
        }
        for new in coming {
            let candidates = alike.get(&new.key(names, kinship)).filter(|it| it.len() <= MAX_ALIKE);
            let equal = candidates.into_iter().flatten().filter(|old| is_same_object(rows, old, new));
            matches.extend(equal.map(|old| (old.resource, new.resource)));
        }
    }
    let mut of_old = HashMap::<_, usize>::default();
    let mut of_new = HashMap::<_, usize>::default();
    for (old, new) in &matches {
        *of_old.entry(&old.address).or_default() += 1;
        *of_new.entry(&new.address).or_default() += 1;
    }
    matches.retain(|(old, new)| of_old[&old.address] == 1 && of_new[&new.address] == 1);
    matches
}

impl Object<'_> {
    /// The attributes with a value that the API hands back as it is given.
    fn telling_names(&self, rows: &Rows<'_>) -> Vec<&str> {
        let may_be_respelled = |name: &str| rows.at(name).is_some_and(|row| !row.holds.is(Property::Exact));
        let is_telling = |(name, value): &&(String, Value)| match value {
            Value::String(text) => !text.is_empty() && !value.is_text() && !may_be_respelled(name),
            _ => name == "tags" && !value.is_empty() && !value.has_unknown(),
        };
        self.values.members().iter().filter(is_telling).map(|(name, _)| name.as_str()).collect()
    }

    fn key(&self, names: &[&str], kinship: Kinship) -> (Vec<&Value>, &str, Value) {
        let values = names.iter().map(|name| self.values.at(name)).collect();
        match kinship {
            Kinship::NameAndKey => (values, &self.resource.name, decode(self.resource.index)),
            Kinship::Key => (values, "", decode(self.resource.index)),
            Kinship::None => (values, "", Value::Null),
        }
    }
}

/// Whether all that is known of the new object is as it was in the old one.
fn is_same_object(rows: &Rows<'_>, old: &Object<'_>, new: &Object<'_>) -> bool {
    let is_replaced = [old, new].iter().any(|it| it.resource.change.action() == Action::Replace);
    let are_siblings = || old.resource.address_without_key() == new.resource.address_without_key();
    if old.resource.address == new.resource.address || (is_replaced && !are_siblings()) {
        return false;
    }
    let resource = Resource { rows, sides: [&old.values, &new.values] };
    let classifier = Classifier { resource, is_drift: false, may_split: &|_| false, newest: None };
    classifier.differences().iter().all(|Difference { attribute, node, .. }| {
        let is_unset = |value: &Value| value.is_empty() || is_zero(value);
        attribute.verdict != Verdict::Real || (is_unset(node.before()) && is_unset(node.after()))
    })
}
