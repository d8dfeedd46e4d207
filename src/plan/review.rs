//! Turns a plan into a report: first the findings, then their cures, then the one redaction.

use foldhash::HashMap;

use super::baseline::{self, Baseline};
use super::causes::{Evaluation, Source, follow_replacements};
use super::classify::Outputs;
use super::direction::tell_what_apply_does;
use super::hints::{AcceptRow, DryRun, decide_cures};
use super::matching::OtherPlan;
use super::redaction::{PlanReport, Redaction};
use super::renames::find_renames;
use super::report::{Entry, FailedCheck, Findings, Section};
use super::resources::{OtherPlans, Reviewer};
use crate::catalog::Catalog;
use crate::tfjson::{Action, Configuration, Plan, ReadError, Redactor, Secrets};

#[derive(Clone, Copy)]
pub struct ReviewOptions<'a> {
    pub catalog: &'a Catalog,
    /// Lets the search for the cause of an unknown value pass through locals.
    pub source: Option<Source<'a>>,
    /// The plan that was applied before this one.
    pub previous: Option<&'a Plan<'a>>,
    pub baseline: Option<Baseline<'a>>,
    pub accept_rows: &'a [AcceptRow],
    pub dry_run: &'a dyn DryRun,
    pub shows_sensitive: bool,
}

/// Classifies every change of `plan`.
pub fn review(plan: &Plan<'_>, options: ReviewOptions<'_>) -> Result<PlanReport, ReadError> {
    let configuration = Configuration::of(plan)?;
    let redactor = if options.shows_sensitive { None } else { Some(Redactor::of_plan(plan)?) };
    let others = OtherPlans {
        previous: options.previous.map(OtherPlan::new).transpose()?,
        baseline: match options.baseline {
            Some(Baseline::Plan(plan)) => Some(OtherPlan::new(plan)?),
            Some(Baseline::Missing) | None => None,
        },
    };
    let evaluation = options.source.map(|source| Evaluation::new(plan, source));
    let mut reviewer =
        Reviewer::new(plan, &configuration, redactor.as_ref(), &others, evaluation.as_ref(), options);

    let mut entries = Vec::new();
    let mut own_secrets = HashMap::default();
    let mut add = |(entry, secrets): (Entry, Secrets)| {
        if !secrets.is_empty() {
            own_secrets.insert(entries.len(), secrets);
        }
        entries.push(entry);
    };
    for resource in &plan.changes {
        reviewer.resource(resource, Section::Change)?.map(&mut add);
    }
    for deferred in &plan.deferred {
        add(reviewer.deferred(&deferred.resource_change, &deferred.reason)?);
    }
    for (invocation, deferral) in plan.all_invocations() {
        add(reviewer.invocation(invocation, deferral)?);
    }
    for resource in &plan.drift {
        reviewer.resource(resource, Section::Drift)?.map(&mut add);
    }
    let outputs = Outputs {
        configuration: &configuration,
        mirrors: &reviewer.noise,
        accepted: &reviewer.accepted,
        redactor: redactor.as_ref(),
    };
    for (name, output) in plan.outputs.iter().filter(|(_, output)| output.action() != Action::NoOp) {
        let (mut entry, secrets) = outputs.review(name, output)?;
        if let Some(baseline) = &others.baseline {
            baseline::mark_output(&mut entry, output, &configuration, baseline)?;
        }
        add((entry, secrets));
    }
    follow_replacements(&mut entries);
    tell_what_apply_does(&mut entries);
    find_renames(plan, options.catalog, &mut entries)?;
    decide_cures(&mut entries, options.dry_run);

    let failed_checks =
        plan.failed_checks().into_iter().map(|(address, message)| FailedCheck { address, message });
    let findings = Findings {
        comparison: options.baseline.map(|baseline| baseline::compare(baseline, &entries, reviewer.shrunk)),
        entries,
        errored: plan.errored,
        complete: plan.complete,
        failed_checks: failed_checks.collect(),
        used_accept_rows: reviewer.used_accept_rows(),
    };
    let is_refresh_only = plan.is_refresh_only();
    Ok(PlanReport::of(
        findings,
        redactor.map(|redactor| Redaction { redactor, own_secrets, is_refresh_only }),
    ))
}
