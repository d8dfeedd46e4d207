//! One plan, and what the plan that was applied before it proves.
//!
//! An edit made by hand is gone after an apply. What the service itself does comes back.

use foldhash::HashSet;

use super::{AlignOptions, PlanError, Reason};
use crate::catalog::Catalog;
use crate::compare::Rows;
use crate::diff::{Adoption, Comparer, Mismatch, Resource, SecondOwners};
use crate::lang::path_of;
use crate::tfjson::{Action, PlanIndex, Redactor};
use crate::value::Value;

pub struct Evidence<'p> {
    pub index: PlanIndex<'p>,
    pub redactor: Redactor,
    pub second_owners: SecondOwners<'p>,
    previous: Option<PlanIndex<'p>>,
}

/// The mismatches that one resource had in the earlier plan; `None` without such a plan.
pub struct Proof(Option<HashSet<Difference>>);

#[derive(PartialEq, Eq, Hash)]
struct Difference {
    path: String,
    stored: Option<Value>,
    planned: Option<Value>,
}

impl<'p> Evidence<'p> {
    pub fn of_all(options: &AlignOptions<'p>) -> Result<Vec<Self>, PlanError> {
        let evidence = |(number, plan)| {
            Ok(Self {
                index: PlanIndex::new(plan),
                redactor: Redactor::of_plan(plan).map_err(|error| (number, error))?,
                second_owners: SecondOwners::new(plan),
                previous: options.previous.get(number).map(PlanIndex::new),
            })
        };
        options.plans.iter().enumerate().map(evidence).collect()
    }

    pub fn proof_for(&self, address: &str, catalog: &Catalog) -> Proof {
        let differences = |previous: &PlanIndex<'_>| {
            let resource = previous.instance(address)?;
            if !matches!(resource.change.action(), Action::Update | Action::Replace) {
                return None;
            }
            let change = resource.values().ok()?;
            let rows = Rows::of(catalog, &resource.resource_type);
            let root = Resource { rows: &rows, sides: [&change.before, &change.after] }.root();
            Some(Comparer::default().mismatches(&root).iter().map(Difference::of).collect())
        };
        Proof(self.previous.as_ref().map(|previous| differences(previous).unwrap_or_default()))
    }
}

impl Proof {
    /// Why the source may not take the API's side of a mismatch, even if `--target` names the resource.
    pub fn objection(&self, mismatch: &Mismatch) -> Option<Reason> {
        match (mismatch.adoption, &self.0) {
            (Adoption::Always | Adoption::IfNamed, _) => None,
            (Adoption::IfLasting, Some(earlier)) if earlier.contains(&Difference::of(mismatch)) => None,
            (Adoption::IfLasting, Some(_)) => Some(Reason::NotInPrevious),
            (Adoption::IfLasting, None) => Some(Reason::Unproven),
            (Adoption::Never(prohibition), _) => Some(Reason::Prohibited(prohibition)),
        }
    }
}

impl Difference {
    fn of(mismatch: &Mismatch) -> Self {
        Self {
            path: path_of("", &mismatch.steps),
            stored: mismatch.stored.clone(),
            planned: mismatch.planned.clone(),
        }
    }
}
