//! The whole configuration evaluated beside each plan, as `--values` and `--ignore-changes` need it.

use foldhash::HashSet;

use super::PlanError;
use super::constraints::Constraints;
use super::editor::Editor;
use super::readers::{self, SourceObject};
use crate::catalog::Catalog;
use crate::compare::{Rows, merged_from};
use crate::diff::{Comparer, Mismatch, Resource};
use crate::eval::Recording;
use crate::tfjson::{Action, Change, PlanIndex, ReadError, Redactor, decode};
use crate::value::Value;

pub struct Evaluation<'p> {
    pub plans: Vec<EvaluatedPlan<'p>>,
    pub constraints: Constraints,
}

pub struct EvaluatedPlan<'p> {
    pub objects: Vec<SourceObject<'p>>,
    pub recording: Recording,
}

impl<'p> Evaluation<'p> {
    /// `earlier` is the evaluation of the source that was planned, if the editor's files have been edited since.
    pub fn of(
        editor: &'p Editor<'p>,
        indexes: &'p [PlanIndex<'p>],
        earlier: Option<&Evaluation<'_>>,
    ) -> Result<Self, PlanError> {
        let (mut plans, mut constraints) = (Vec::new(), Constraints::default());
        for (number, index) in indexes.iter().enumerate() {
            let written = earlier
                .map_or_else(HashSet::default, |it| it.plans[number].recording.written_variables.clone());
            let evaluator = editor.evaluator(index).recording(written);
            let objects =
                readers::search(&evaluator, index, (number, indexes.len()), editor.options, &mut constraints)
                    .map_err(|error| (number, error))?;
            plans.push(EvaluatedPlan { objects, recording: evaluator.take_recording() });
        }
        Ok(Self { plans, constraints })
    }
}

impl SourceObject<'_> {
    pub fn is_changed(&self) -> bool {
        matches!(self.change.action(), Action::Update | Action::Replace)
    }

    /// Both sides of its change, with every secret wrapped so that it is neither matched nor written.
    pub fn concealed(&self, redactor: &Redactor) -> Result<Change, ReadError> {
        let Some(resource) = self.resource else {
            let mut change = self.change.values(&self.address)?;
            redactor.conceal(&mut change.before, &change.masks, &[]);
            return Ok(change);
        };
        let mut change = resource.values()?;
        redactor.conceal_resource(&self.address, &mut change);
        Ok(change)
    }

    pub fn resource_type(&self) -> &str {
        self.resource.map_or("", |resource| &resource.resource_type)
    }

    pub fn mismatches(&self, change: &Change, catalog: &Catalog) -> Vec<Mismatch> {
        let rows = Rows::of(catalog, self.resource_type());
        Comparer::default()
            .mismatches(&Resource { rows: &rows, sides: [&change.before, &change.after] }.root())
    }

    /// A replacement is planned from scratch, so every argument that is not set differs from its stored value.
    /// Of those, only one that forces the replacement is a difference that lasts.
    pub fn unset_may_differ(&self, argument: &str) -> bool {
        let forces = |path: &Value| path.items().first().and_then(Value::as_str) == Some(argument);
        self.change.action() != Action::Replace
            || decode(self.change.replace_paths).items().iter().any(forces)
    }
}

/// Each attribute such as `tags_all` that differs in a key where `tags` does not, with why it is left.
pub fn differing_defaults(change: &Change) -> Vec<(&str, String)> {
    let mut found = Vec::new();
    for (name, planned) in change.after.members().iter().filter(|(_, planned)| planned.is_map()) {
        let Some(source) = merged_from(name) else { continue };
        let [old, new] = [&change.before, &change.after].map(|side| side.at(source));
        let is_default = |(key, a, b): (&str, Option<&Value>, Option<&Value>)| {
            a != b && b != Some(&Value::Unknown) && old.get(key) == new.get(key)
        };
        if !old.is_secret()
            && !new.is_secret()
            && change.before.at(name).zip_members(planned).into_iter().any(is_default)
        {
            let advice = "change the provider's defaults, or tell the provider to ignore that key";
            found.push((name.as_str(), format!("it differs where `{source}` does not; {advice}")));
        }
    }
    found
}
