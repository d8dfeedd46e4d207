//! Running `align` without writing, so that a report names no cure that it would decline.

use std::collections::BTreeMap;
use std::path::Path;

use crate::align::{AlignCommand, AlignGoal, AlignOptions, Alignment, Reason, Remedy, align};
use crate::catalog::Catalog;
use crate::cli::commands::align::{check_previous, predates, root_module};
use crate::lang::path_of;
use crate::plan::{AlignRun, Objection};
use crate::tfjson::Plan;
use crate::workspace::Files;

pub struct DryRunner<'a> {
    pub plan: &'a Plan<'a>,
    pub previous: Option<&'a Plan<'a>>,
    pub files: &'a dyn Files,
    pub root: &'a Path,
    pub catalog: &'a Catalog,
}

impl DryRunner<'_> {
    /// What `command` would do. `None` if there is no source at `root`, or the plan cannot be read.
    pub fn run(&self, command: &AlignCommand) -> Option<Alignment> {
        let Self { plan, previous, files, root, catalog } = *self;
        let previous = previous.filter(|previous| check_previous(plan, previous).is_ok());
        let options = AlignOptions {
            command,
            plans: std::slice::from_ref(plan),
            previous: previous.map(std::slice::from_ref).unwrap_or_default(),
            files,
            root,
            module: &root_module(files, root)?,
            catalog,
            predates_plan: &|path, _| predates(path, plan, None).unwrap_or(false),
            formatter_rewrites: &|_, _| Vec::new(),
        };
        align(&options).ok()
    }

    /// Where the source at `root` is not the planned one, there are none.
    pub fn objections(&self, run: AlignRun, addresses: &[String]) -> BTreeMap<String, Objection> {
        let (goal, targets) = match run {
            AlignRun::Order => (AlignGoal::Order, Vec::new()),
            AlignRun::Values => (AlignGoal::OrderAndValues, Vec::new()),
            AlignRun::NamedValues => (AlignGoal::OrderAndValues, addresses.to_vec()),
            AlignRun::IgnoreChanges => (AlignGoal::IgnoreChanges, addresses.to_vec()),
        };
        let alignment = self.run(&AlignCommand { goal, targets, ..AlignCommand::default() });
        let mut objections = BTreeMap::new();
        for declined in alignment.unwrap_or_default().declined {
            let remedy = declined.reason.remedy();
            // The cure itself asks for the proof.
            if matches!(declined.reason, Reason::Stale | Reason::NoBlock) || remedy == Some(Remedy::Prove) {
                continue;
            }
            let objection = Objection {
                reason: declined.reason.to_string(),
                suggests_ignoring: remedy == Some(Remedy::IgnoreChanges),
            };
            objections.insert(path_of(&declined.subject.address, declined.subject.path.steps()), objection);
        }
        objections
    }
}
