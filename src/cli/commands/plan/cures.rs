//! Running `align` without writing, so that a report names no cure that it would decline.

use std::collections::BTreeMap;
use std::path::Path;

use crate::align::{AlignGoal, AlignOptions, align};
use crate::catalog::Catalog;
use crate::cli::commands::align::{predates, root_module};
use crate::plan::{AlignRun, Objection};
use crate::tfjson::Plan;
use crate::workspace::Files;

pub struct DryRunner<'a> {
    pub plan: &'a Plan<'a>,
    pub files: &'a dyn Files,
    pub root: &'a Path,
    pub catalog: &'a Catalog,
}

impl DryRunner<'_> {
    /// Where the source at `root` is not the planned one, there are none.
    pub fn objections(&self, run: AlignRun, addresses: &[String]) -> BTreeMap<String, Objection> {
        let Self { plan, files, root, catalog } = *self;
        let Some(module) = root_module(files, root) else { return BTreeMap::new() };
        let (goal, targets) = match run {
            AlignRun::Order => (AlignGoal::Order, &[][..]),
            AlignRun::Values => (AlignGoal::OrderAndValues, &[][..]),
            AlignRun::NamedValues => (AlignGoal::OrderAndValues, addresses),
            AlignRun::IgnoreChanges => (AlignGoal::IgnoreChanges, addresses),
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
        let alignment = align(std::slice::from_ref(plan), &options).unwrap_or_default();
        let objection = |(name, (reason, suggests_ignoring)): (&str, (&str, bool))| {
            (name.to_owned(), Objection { reason: reason.to_owned(), suggests_ignoring })
        };
        alignment.declined_cures().map(objection).collect()
    }
}
