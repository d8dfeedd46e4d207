//! Trying the cures that a report names, without writing, so that it names none that `align` would decline.

use std::path::Path;

use crate::align::{AlignGoal, AlignOptions, align};
use crate::catalog::Catalog;
use crate::cli::commands::align::{predates, root_module};
use crate::plan::{AlignRun, PlanReport};
use crate::tfjson::Plan;
use crate::workspace::Files;

/// Where the source at `root` is not the planned one, the cures stay as they are.
pub fn try_cures(
    report: &mut PlanReport,
    plan: &Plan<'_>,
    files: &dyn Files,
    root: &Path,
    catalog: &Catalog,
) {
    for run in AlignRun::ALL {
        let addresses = report.cured_by(run);
        if addresses.is_empty() {
            continue;
        }
        let Some(module) = root_module(files, root) else { return };
        let (goal, targets) = match run {
            AlignRun::Order => (AlignGoal::Order, &[][..]),
            AlignRun::Values => (AlignGoal::OrderAndValues, &[][..]),
            AlignRun::NamedValues => (AlignGoal::OrderAndValues, &addresses[..]),
            AlignRun::IgnoreChanges => (AlignGoal::IgnoreChanges, &addresses[..]),
        };
        let options = AlignOptions {
            goal,
            files,
            root,
            module: &module,
            catalog,
            targets,
            predates_plan: &|path, _| predates(path, plan, None).unwrap_or(false),
            formatter_rewrites: &|_, _| Vec::new(),
        };
        if let Ok(alignment) = align(std::slice::from_ref(plan), &options) {
            report.withdraw_cures(run, &alignment.declined_cures().collect());
        }
    }
}
