//! Telling a manual edit from drift that only echoes the configuration, and finding the changes that undo one.
//!
//! An `aws_iam_role` lists its inline policies, so an `aws_iam_role_policy` shows up as drift of the role on the next
//! refresh. That is an echo: nobody edited anything.

mod echoes;
mod owners;
mod reverts;

use foldhash::{HashMap, HashSet};

use super::classify::{Classifier, Difference};
use super::report::Verdict;
use crate::catalog::echoes::mirroring_attributes;
use crate::tfjson::{Action, Configuration, Plan, ReadError, ResourceChange};
use crate::value::Value;
use echoes::Echo;
use owners::Owners;

pub struct Drift<'a> {
    by_address: HashMap<&'a str, &'a ResourceChange<'a>>,
    owners: Owners<'a>,
    /// The addresses to which the plan does something.
    changing: HashSet<&'a str>,
}

/// A drifted resource as its state would have held it, had the state known of the echoes.
pub struct Echoed {
    pub value: Value,
    /// By attribute, what it echoes.
    sources: Vec<(&'static str, Vec<String>)>,
}

impl<'a> Drift<'a> {
    pub fn new(plan: &'a Plan<'a>, configuration: &'a Configuration<'a>) -> Self {
        let by_address = plan.drift.iter().map(|resource| (&*resource.address, resource)).collect();
        let changing = plan.changes.iter().filter(|it| !it.is_idle()).map(|it| &*it.address).collect();
        Self { by_address, owners: Owners::new(plan, configuration), changing }
    }

    /// Adds the echoes in `after` to `before`; `None` if there are none. Masked values stay masked.
    pub fn echoed(&self, resource: &ResourceChange<'_>, [before, after]: [&Value; 2]) -> Option<Echoed> {
        let mut found = Vec::from_iter(echoes::of_default_tags(before, after).map(|echo| ("tags", echo)));
        for attribute in mirroring_attributes(&resource.resource_type) {
            let sides = [before.at(attribute), after.at(attribute)];
            if sides[0] != sides[1] {
                let owners = self.owners.of(resource, attribute, after);
                found.extend(echoes::of_owners(sides, &owners).map(|echo| (attribute, echo)));
            }
        }
        if found.is_empty() {
            return None;
        }
        let mut echoed = Echoed { value: before.clone(), sources: Vec::new() };
        for (attribute, Echo { value, sources }) in found {
            echoed.value.set(attribute, value);
            echoed.sources.push((attribute, sources));
        }
        Some(echoed)
    }

    /// The attributes from which a planned update takes what other resources manage, with those resources.
    pub fn second_owners(
        &self,
        resource: &ResourceChange<'_>,
        planned: &Classifier<'_>,
    ) -> Vec<(&'static str, Vec<String>)> {
        if planned.is_drift || resource.change.action() != Action::Update {
            return Vec::new();
        }
        let [stored, planned] = planned.resource.sides;
        let owners_of = |attribute: &'static str| {
            let sides = [planned.at(attribute), stored.at(attribute)];
            if sides[0] == sides[1] || *sides[0] == Value::Unknown {
                return None;
            }
            let mut owners = self.owners.of(resource, attribute, stored);
            // An author who changes or deletes the owner too has seen to both.
            owners.retain(|owner| !self.changing.contains(&*owner.resource.address));
            Some((attribute, echoes::of_owners(sides, &owners)?.sources))
        };
        mirroring_attributes(&resource.resource_type).into_iter().filter_map(owners_of).collect()
    }

    /// Whether a resource is created because it was deleted outside Terraform.
    pub fn is_recreated(&self, resource: &ResourceChange<'_>) -> bool {
        let drift = self.by_address.get(&*resource.address);
        resource.change.action() == Action::Create
            && drift.is_some_and(|it| it.change.action() == Action::Delete)
    }

    /// Marks the `differences` of a planned change that undo a manual edit.
    pub fn mark_reverts(
        &self,
        resource: &ResourceChange<'_>,
        planned: &Classifier<'_>,
        differences: &mut [Difference<'_>],
    ) -> Result<(), ReadError> {
        let Some(drift) = self.by_address.get(&*resource.address) else { return Ok(()) };
        if drift.change.action() == Action::Update && drift.deposed == resource.deposed {
            let change = drift.values()?;
            let echoed = self.echoed(drift, [&change.before, &change.after]);
            let unedited = echoed.as_ref().map_or(&change.before, |echoed| &echoed.value);
            reverts::mark([unedited, &change.after], planned, differences);
        }
        Ok(())
    }
}

impl Echoed {
    /// The differences of a drifted resource: first its manual edits, then its echoes.
    pub fn differences<'v>(&'v self, whole: &Classifier<'v>) -> Vec<Difference<'v>> {
        let [before, after] = whole.resource.sides;
        let mut differences = whole.of_sides([&self.value, after]).differences();
        for mut echo in whole.of_sides([before, &self.value]).differences() {
            let sources = self.sources.iter().find(|(attribute, _)| *attribute == echo.node.path.argument());
            if let Some((_, sources)) = sources
                && echo.attribute.verdict != Verdict::Noise
            {
                echo.attribute.echo_of.clone_from(sources);
            }
            differences.push(echo);
        }
        differences
    }
}
