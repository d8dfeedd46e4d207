//! Hints at false differences, the cures that `align` offers for them, and the differences that a user accepts.

mod accept;
mod cures;

use std::cell::OnceCell;

use foldhash::HashSet;

pub use accept::{AcceptRow, AcceptScope};
pub use cures::mark_shared_cures;

use super::classify::{Classifier, Difference};
use super::report::{AlignRun, Attribute, Cure, Hint, HintKind, Verdict};
use crate::catalog::{Holds, Property};
use crate::compare::{Adoption, Comparer, Mismatch, MismatchKind, merged_from, path_of};
use crate::lang::is_within;
use crate::tfjson::{
    Action, Configuration, Plan, PlanIndex, ReadError, Redactor, ResourceChange, data_sources, decode,
};
use crate::value::Value;

/// More hints of one kind under one attribute would say nothing new.
const MAX_HINTS: usize = 20;

const POLICY_DOCUMENT: &str = "data.aws_iam_policy_document.";
const RENDERED: &str = "a data source renders it, in an order and a spelling of its own";
const REPLACED: &str = "an [[accept]] row never covers a replacement";

pub struct Hinter<'a> {
    plan: &'a Plan<'a>,
    configuration: &'a Configuration<'a>,
    redactor: &'a Redactor,
    /// The plan that was applied before this one.
    previous: Option<PlanIndex<'a>>,
    accept_rows: &'a [AcceptRow],
    /// The indices of those that matched.
    pub used_rows: HashSet<usize>,
    /// The documents that `aws_iam_policy_document` renders in this plan; `None` if it is not used.
    rendered: OnceCell<Option<HashSet<Value>>>,
}

/// One resource with both sides of its change.
struct Changed<'c> {
    resource: &'c ResourceChange<'c>,
    classifier: &'c Classifier<'c>,
}

impl Changed<'_> {
    fn comparer(&self) -> Comparer<'_> {
        Comparer::new(self.classifier.rows, self.classifier.sides)
    }

    fn holds(&self, difference: &Difference<'_>) -> Option<Holds> {
        self.classifier.rows.at(&difference.place.pattern).map(|row| self.classifier.holds(row))
    }

    fn may_ignore(&self, difference: &Difference<'_>) -> bool {
        let Difference { place, before, after, .. } = difference;
        !self.classifier.rows.hides_grant(self.classifier.sides[0], &place.pattern, [before, after])
    }

    /// The cure that `align --values` has for these mismatches. `ignore_changes` serves where the API's value may
    /// not be taken, and where something else may own it.
    fn cure(&self, difference: &Difference<'_>, mismatches: &[&Mismatch], may_have_owner: bool) -> Cure {
        let may_ignore = || self.may_ignore(difference);
        match mismatches.iter().map(|mismatch| mismatch.adoption).max() {
            Some(Adoption::Always) => Cure::Respell,
            Some(Adoption::IfNamed) => Cure::Adopt { or_ignore: may_have_owner && may_ignore() },
            Some(Adoption::Never(reason)) => {
                Cure::Declined { reason: reason.into(), or_ignore: may_ignore() }
            }
            None if !difference.after.has_unknown() => Cure::Align(None),
            None if self.resource.change.action() == Action::Update => Cure::Accept,
            None => Cure::Declined { reason: REPLACED.into(), or_ignore: false },
        }
    }
}

impl<'a> Hinter<'a> {
    pub fn new(
        plan: &'a Plan<'a>,
        configuration: &'a Configuration<'a>,
        redactor: &'a Redactor,
        previous: Option<&'a Plan<'a>>,
        accept_rows: &'a [AcceptRow],
    ) -> Self {
        let (used_rows, rendered) = Default::default();
        Self {
            plan,
            configuration,
            redactor,
            previous: previous.map(PlanIndex::new),
            accept_rows,
            used_rows,
            rendered,
        }
    }

    /// Adds hints, cures and acceptance to the differences of an update or a replacement.
    pub fn annotate(
        &mut self,
        resource: &ResourceChange<'_>,
        classifier: &Classifier<'_>,
        differences: &mut [Difference<'_>],
    ) -> Result<(), ReadError> {
        let changed = Changed { resource, classifier };
        if !classifier.is_drift {
            self.add_mismatch_hints(&changed, differences);
            self.add_computed_only(&changed, differences);
            self.add_survivors(&changed, differences)?;
            let is_only_noise = differences.iter().all(|it| it.attribute.verdict == Verdict::Noise);
            for difference in differences.iter_mut() {
                self.name_cure(&changed, difference, is_only_noise);
                let Attribute { cure, hints, .. } = &difference.attribute;
                let names_align = |cure: &Cure| AlignRun::ALL.into_iter().any(|run| cure.names(run));
                let may_need_it = !hints.is_empty() || cure.as_ref().is_some_and(names_align);
                difference.attribute.may_be_ignored = may_need_it && changed.may_ignore(difference);
            }
        }
        if resource.change.action() == Action::Update && !self.accept_rows.is_empty() {
            self.accept(&changed, differences);
        }
        Ok(())
    }

    fn add_mismatch_hints(&self, changed: &Changed<'_>, differences: &mut [Difference<'_>]) {
        let (comparer, is_replaced) =
            (changed.comparer().only_respellings(), changed.resource.change.action() == Action::Replace);
        let mut edited = HashSet::default();
        for index in 0..differences.len() {
            let difference = &differences[index];
            let (attribute, place) = (&difference.attribute, &difference.place);
            // A new object is planned from scratch, so what it does not set says nothing.
            let is_unset_anew =
                is_replaced && !attribute.forces_replacement && *difference.after == Value::Null;
            let is_exact =
                changed.holds(difference).is_some_and(|it| it.is(Property::Policy) || it.is(Property::Exact));
            if attribute.verdict == Verdict::Noise
                || is_unset_anew
                || is_exact
                || merged_from(&place.pattern).is_some()
            {
                continue;
            }
            let mut hints = Vec::new();
            for mismatch in
                own_mismatches(&comparer, differences, index, [difference.before, difference.after])
            {
                match mismatch.kind {
                    Some(kind) if mismatch.whole.is_none() && !mismatch.is_exact => {
                        if hints.len() < MAX_HINTS {
                            let mut path = path_of(&place.path, &mismatch.steps);
                            self.redactor.blank_out_text(&mut path);
                            let cure = changed.cure(difference, &[&mismatch], false);
                            hints.push(Hint { kind: HintKind::Mismatch(kind), path, cure });
                        }
                    }
                    _ => _ = edited.insert(top_level(&place.pattern).to_owned()),
                }
            }
            differences[index].attribute.hints = hints;
        }
        // Beside a real edit of a block, its unset arguments turn from zero values to null.
        for Difference { attribute, place, .. } in differences {
            if !attribute.hints.is_empty() && edited.contains(top_level(&place.pattern)) {
                attribute.hints.retain(|hint| hint.kind != HintKind::Mismatch(MismatchKind::UnsetOrEmpty));
            }
        }
    }

    fn add_computed_only(&self, changed: &Changed<'_>, differences: &mut [Difference<'_>]) {
        let is_computed = |difference: &Difference<'_>| self.is_computed(changed, difference);
        if changed.resource.change.action() == Action::Update && differences.iter().all(is_computed) {
            for Difference { attribute, .. } in differences {
                let path = attribute.path.clone();
                attribute.hints.push(Hint { kind: HintKind::ComputedOnly, path, cure: Cure::Accept });
            }
        }
    }

    /// Whether an attribute turns unknown that the configuration does not set.
    fn is_computed(&self, changed: &Changed<'_>, difference: &Difference<'_>) -> bool {
        let (attribute, pattern) = (&difference.attribute, &difference.place.pattern);
        attribute.verdict == Verdict::Unknown
            && attribute.causes.iter().all(|cause| !cause.needs_remedy())
            && !changed.classifier.rows.controls_access(pattern)
            && self.expressions_at(changed.resource, pattern).is_some_and(|found| found.is_empty())
            && !self.may_be_dynamic(changed, difference)
    }

    /// Whether an attribute may be a `dynamic` block or stand in one. The configuration leaves those out.
    fn may_be_dynamic(&self, changed: &Changed<'_>, difference: &Difference<'_>) -> bool {
        let pattern = &difference.place.pattern;
        if changed.classifier.rows.review().is_echo(pattern) {
            return false;
        }
        if matches!(difference.before.revealed(), Value::List(items) if items.iter().all(Value::is_map)) {
            return true;
        }
        let Some((block, _)) = pattern.rsplit_once('.') else { return false };
        self.expressions_at(changed.resource, block).is_none_or(|found| found.is_empty())
    }

    /// What the configuration has for an attribute, in each of the blocks on the way. `None` if the plan has none.
    fn expressions_at(&self, resource: &ResourceChange<'_>, pattern: &str) -> Option<Vec<Value>> {
        let mut found = vec![decode(self.configuration.of_resource(resource)?.expressions)];
        for key in pattern.split('.') {
            let inside = |block: &Value| {
                if block.get("references").is_some() { Some(block.clone()) } else { block.get(key).cloned() }
            };
            found = found.iter().flat_map(|it| it.items().iter().chain([it])).filter_map(inside).collect();
        }
        Some(found)
    }

    fn add_survivors(
        &self,
        changed: &Changed<'_>,
        differences: &mut [Difference<'_>],
    ) -> Result<(), ReadError> {
        let earlier = self.previous.as_ref().and_then(|plan| plan.instance(&changed.resource.address));
        let Some(earlier) =
            earlier.filter(|it| matches!(it.change.action(), Action::Update | Action::Replace))
        else {
            return Ok(());
        };
        let change = earlier.values()?;
        let classifier =
            Classifier { sides: [&change.before, &change.after], redactor: None, ..*changed.classifier };
        let applied = classifier.differences();
        let applied: HashSet<_> =
            applied.iter().map(|it| (&*it.place.pattern, it.before, it.after)).collect();
        let is_replaced = changed.resource.change.action() == Action::Replace;
        for difference in differences.iter_mut() {
            let (attribute, place) = (&difference.attribute, &difference.place);
            let follows_others = (is_replaced && !attribute.forces_replacement)
                || merged_from(&place.pattern).is_some()
                || self.is_computed(changed, difference);
            let (before, after) = (difference.before.revealed(), difference.after.revealed());
            if attribute.verdict != Verdict::Noise
                && !follows_others
                && applied.contains(&(&*place.pattern, &before, &after))
            {
                let mismatches =
                    changed.comparer().mismatches(&place.pattern, difference.before, difference.after);
                let cure = changed.cure(difference, &Vec::from_iter(&mismatches), true);
                let path = place.path.clone();
                difference.attribute.hints.push(Hint { kind: HintKind::SurvivedApply, path, cure });
            }
        }
        Ok(())
    }

    /// Gives noise and reorderings the cure that `align` has for them, and takes away one that it cannot deliver.
    fn name_cure(&self, changed: &Changed<'_>, difference: &mut Difference<'_>, is_only_noise: bool) {
        let (attribute, holds) = (&difference.attribute, changed.holds(difference));
        let has_none = attribute.cure.as_ref().is_none_or(|cure| *cure == Cure::None);
        let cure = match attribute.verdict {
            Verdict::Reordered => match attribute.hints.first() {
                Some(hint) if hint.kind == HintKind::Mismatch(MismatchKind::Layout) => hint.cure.clone(),
                _ if holds == Some(Holds::Xml) => Cure::None,
                _ => Cure::Align(None),
            },
            // Beside a real change, noise comes of that change.
            Verdict::Noise if has_none && is_only_noise && !holds.is_some_and(is_rearranged_by_provider) => {
                let mismatches = changed.comparer().mismatches(
                    &difference.place.pattern,
                    difference.before,
                    difference.after,
                );
                let is_curable = |it: &Mismatch| {
                    it.kind != Some(MismatchKind::Layout)
                        && (holds.is_some() || it.adoption == Adoption::Always)
                };
                // `tags_all` is cured only through `tags`.
                let [before, after] = changed.classifier.sides;
                let is_default =
                    merged_from(&difference.place.pattern).is_some_and(|it| before.at(it) == after.at(it));
                if is_default || mismatches.is_empty() || !mismatches.iter().all(is_curable) {
                    return;
                }
                changed.cure(difference, &Vec::from_iter(&mismatches), false)
            }
            Verdict::Noise if holds == Some(Holds::Policy) => {
                let Some(cure) = &attribute.cure else { return };
                match AlignRun::ALL.into_iter().find(|run| cure.names(*run)) {
                    Some(run) if self.is_rendered(changed.resource, difference) => {
                        cure.without(run, RENDERED, false)
                    }
                    _ => return,
                }
            }
            _ => return,
        };
        difference.attribute.cure = Some(cure);
    }

    /// Whether a policy is what a data source renders, by its content or else by the configuration.
    fn is_rendered(&self, resource: &ResourceChange<'_>, difference: &Difference<'_>) -> bool {
        let documents = || {
            if !self.plan.configuration.is_some_and(|text| text.get().contains(POLICY_DOCUMENT)) {
                return None;
            }
            let sources = data_sources(self.plan.prior_state)
                .into_iter()
                .filter(|(it, _)| it.contains(POLICY_DOCUMENT));
            Some(
                sources
                    .flat_map(|(_, instances)| instances)
                    .filter_map(|(_, it)| it.at("json").document())
                    .collect(),
            )
        };
        let Some(rendered) = self.rendered.get_or_init(documents) else { return false };
        let reads_it = |expression: &Value| {
            let first = expression.at("references").items().first().and_then(Value::as_str);
            first.is_some_and(|it| it.starts_with(POLICY_DOCUMENT) && it.ends_with("json"))
        };
        difference.after.revealed().document().is_some_and(|document| rendered.contains(&document))
            || self
                .expressions_at(resource, &difference.place.pattern)
                .is_some_and(|found| found.iter().any(reads_it))
    }
}

/// Values that a provider regroups or fills in by itself, so that no spelling in the source gives the API's.
fn is_rearranged_by_provider(holds: Holds) -> bool {
    holds.is(Property::Policy)
        || matches!(
            holds,
            Holds::SecurityGroupRules
                | Holds::InlinePolicies
                | Holds::AzureMetadata
                | Holds::AzureSetMetadata
        )
}

fn top_level(pattern: &str) -> &str {
    pattern.split(['.', '[']).next().unwrap_or_default()
}

/// The mismatches of one difference. Where blocks come or go, what changes in the others is a difference of its own.
fn own_mismatches(
    comparer: &Comparer<'_>,
    all: &[Difference<'_>],
    index: usize,
    [before, after]: [&Value; 2],
) -> Vec<Mismatch> {
    let place = &all[index].place;
    let mut mismatches = comparer.mismatches(&place.pattern, before, after);
    let is_inside =
        |other: &Difference<'_>| other.place.path != place.path && is_within(&other.place.path, &place.path);
    if mismatches.iter().any(|it| it.steps.len() > 1)
        && matches!(after, Value::List(_))
        && all.iter().any(is_inside)
    {
        mismatches.retain(|it| it.steps.len() == 1);
    }
    mismatches
}
