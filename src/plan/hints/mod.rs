//! Hints at false differences, the cures that `align` offers for them, and the differences that a user accepts.

mod accept;
mod cures;
mod diagnosis;
mod dry_run;
mod evidence;
mod steps;

use std::cell::OnceCell;
use std::path::Path;

use foldhash::HashSet;

pub use accept::{AcceptRow, AcceptScope, Accepts};
pub use cures::decide_cures;
pub use dry_run::{Command, DryRun, Objection, Outcome};
pub use evidence::Evidence;

use super::classify::{Classifier, Difference};
use super::computed::Computed;
use super::report::{Fold, Hint, HintKind, Ignoring, Lead, Verdict};
use crate::catalog::{Holds, Property};
use crate::compare::merged_from;
use crate::diff::{Adoption, Comparer, Mismatch, MismatchKind, Node, Prohibition, SecondOwners};
use crate::lang::{address_in, module_steps, path_of};
use crate::tfjson::{Action, Configuration, Plan, ResourceChange, data_sources, decode};
use crate::value::Value;
use crate::workspace::local_folder;

/// More hints of one kind under one attribute would say nothing new.
const MAX_HINTS: usize = 20;

const POLICY_DOCUMENT: &str = "data.aws_iam_policy_document.";
const RENDERED: &str =
    "a data source renders it in a form of its own, so write it with `jsonencode` in the API's form";
const NOT_IN_EFFECT: &str =
    "this setting may not be in effect, so check the provider's documentation and its issues";
const XML_ORDER: &str = "write the XML attributes in the API's order";

pub struct Hinter<'a> {
    plan: &'a Plan<'a>,
    configuration: &'a Configuration<'a>,
    second_owners: SecondOwners<'a>,
    accept_rows: &'a [AcceptRow],
    /// The indices of those that matched.
    pub used_rows: HashSet<usize>,
    /// The documents that `aws_iam_policy_document` renders in this plan; `None` if it is not used.
    rendered: OnceCell<Option<HashSet<Value>>>,
}

/// One resource with both sides of its change.
pub struct Changed<'c> {
    pub resource: &'c ResourceChange<'c>,
    pub classifier: &'c Classifier<'c>,
    pub computed: Computed<'c>,
    pub evidence: Evidence<'c>,
}

impl<'a> Hinter<'a> {
    pub fn new(
        plan: &'a Plan<'a>,
        configuration: &'a Configuration<'a>,
        accept_rows: &'a [AcceptRow],
    ) -> Self {
        let (used_rows, rendered) = Default::default();
        Self { plan, configuration, second_owners: SecondOwners::new(plan), accept_rows, used_rows, rendered }
    }

    /// Adds hints, cures and acceptance to the differences of an update or a replacement.
    pub fn annotate(&mut self, changed: &Changed<'_>, differences: &mut [Difference<'_>]) {
        let Changed { resource, classifier, .. } = changed;
        if !classifier.is_drift {
            self.add_mismatch_hints(changed, differences);
            self.add_computed_only(changed, differences);
            self.add_leads_of_noise(changed, differences);
            self.add_diagnoses(changed, differences);
            self.settle_cases(changed, differences);
        }
        if resource.change.action() == Action::Update && !self.accept_rows.is_empty() {
            self.accept(changed, differences);
        }
    }

    fn add_mismatch_hints(&self, changed: &Changed<'_>, differences: &mut [Difference<'_>]) {
        let is_replaced = changed.resource.change.action() == Action::Replace;
        let mut edited = HashSet::default();
        for index in 0..differences.len() {
            let Difference { attribute, node, .. } = &differences[index];
            // A new object is planned from scratch, so what it does not set says nothing.
            let is_unset_anew = is_replaced && !attribute.forces_replacement && *node.after() == Value::Null;
            let is_exact = node.is(Property::Policy) || node.is(Property::Exact);
            let is_repeat = merged_from(node.pattern()).is_some();
            if attribute.verdict == Verdict::Noise || is_unset_anew || is_exact || is_repeat {
                continue;
            }
            let mut hints = Vec::new();
            for mismatch in own_mismatches(&Comparer::only_respellings(), node, differences) {
                match mismatch.kind.filter(|_| mismatch.whole.is_none() && !mismatch.is_exact) {
                    Some(kind) if hints.len() < MAX_HINTS => {
                        hints.push(Hint {
                            kind: HintKind::Mismatch(kind),
                            path: path_of("", &mismatch.steps),
                        });
                    }
                    Some(_) => {}
                    None => _ = edited.insert(node.path.argument().to_owned()),
                }
            }
            differences[index].attribute.hints = hints;
        }
        // Beside a real edit of a block, its unset arguments turn from zero values to null.
        for Difference { attribute, node, .. } in differences {
            if !attribute.hints.is_empty() && edited.contains(node.path.argument()) {
                attribute.hints.retain(|hint| hint.kind != HintKind::Mismatch(MismatchKind::UnsetOrEmpty));
            }
        }
    }

    fn add_computed_only(&self, changed: &Changed<'_>, differences: &mut [Difference<'_>]) {
        let is_computed = |difference: &Difference<'_>| self.is_computed(changed, difference);
        if changed.resource.change.action() == Action::Update && differences.iter().all(is_computed) {
            for Difference { attribute, .. } in differences {
                attribute.hints.push(Hint { kind: HintKind::ComputedOnly, path: attribute.path.clone() });
            }
        }
    }

    /// Whether an attribute turns unknown that the configuration does not set.
    fn is_computed(&self, changed: &Changed<'_>, difference: &Difference<'_>) -> bool {
        let Difference { attribute, node, .. } = difference;
        attribute.verdict == Verdict::Unknown
            && attribute.causes.iter().all(|cause| !cause.needs_remedy())
            && node.certain_access().is_none()
            && changed.computed.covers(node, changed.classifier.resource.sides[1])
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

    /// Whether a difference comes of the others, so that their cures end it too.
    fn follows_others(&self, changed: &Changed<'_>, difference: &Difference<'_>) -> bool {
        let Difference { attribute, node, .. } = difference;
        let is_replaced = changed.resource.change.action() == Action::Replace;
        (is_replaced && !attribute.forces_replacement)
            || merged_from(node.pattern()).is_some()
            || self.is_computed(changed, difference)
    }

    fn add_leads_of_noise(&self, changed: &Changed<'_>, differences: &mut [Difference<'_>]) {
        let is_only_noise = differences
            .iter()
            .all(|it| it.attribute.verdict == Verdict::Noise || self.is_computed(changed, it));
        for difference in differences {
            if let Some(lead) = self.lead_of(changed, difference, is_only_noise) {
                difference.attribute.lead = Some(lead);
            }
            let Difference { attribute, node, .. } = difference;
            if attribute.lead.as_ref().is_some_and(|lead| *lead != Lead::Nothing) && !node.may_hide_grant() {
                attribute.case.get_or_insert_default().ignoring = Ignoring::IfSuggested;
            }
        }
    }

    fn add_diagnoses(&self, changed: &Changed<'_>, differences: &mut [Difference<'_>]) {
        for index in 0..differences.len() {
            let difference = &differences[index];
            let is_follower =
                difference.attribute.hints.is_empty() && self.follows_others(changed, difference);
            if difference.attribute.verdict != Verdict::Noise
                && !is_follower
                && let Some(diagnosis) = self.diagnose(changed, difference, differences)
            {
                diagnosis.apply(changed, &mut differences[index]);
            }
        }
    }

    /// Adds to each case what holds for the whole resource.
    fn settle_cases(&self, changed: &Changed<'_>, differences: &mut [Difference<'_>]) {
        // `--ignore-changes` covers all that differs in a resource, so all of that must be fit for it.
        let is_fit = |it: &Difference<'_>| {
            it.attribute.case.as_ref().is_some_and(|case| case.ignoring != Ignoring::Never)
                || it.attribute.fold == Some(Fold::NullAgainstEmpty)
                || merged_from(it.node.pattern()).is_some()
                || self.is_computed(changed, it)
        };
        let may_ignore = differences.iter().all(is_fit);
        let remote_call = self.remote_call(changed.resource);
        for Difference { attribute, .. } in differences.iter_mut().filter(|it| it.attribute.lead.is_some()) {
            if remote_call.is_some() {
                attribute.case.get_or_insert_default().remote_call.clone_from(&remote_call);
            }
            attribute
                .case
                .iter_mut()
                .filter(|_| !may_ignore)
                .for_each(|case| case.ignoring = Ignoring::Never);
        }
    }

    /// The outermost call of a downloaded module that a resource is in.
    fn remote_call(&self, resource: &ResourceChange<'_>) -> Option<String> {
        module_steps(&resource.module_address).find_map(|step| {
            let source = &self.configuration.module(step.caller)?.module_calls.get(step.name)?.source;
            let is_remote = !source.is_empty() && local_folder(Path::new(""), source).is_none();
            is_remote.then(|| address_in(step.caller, format_args!("module.{}", step.name)))
        })
    }

    /// The lead for noise or a reordering, where the rest of the plan tells more than the row did.
    fn lead_of(
        &self,
        changed: &Changed<'_>,
        difference: &Difference<'_>,
        is_only_noise: bool,
    ) -> Option<Lead> {
        let Difference { attribute, node, .. } = difference;
        let has_none = attribute.lead.as_ref().is_none_or(|lead| *lead == Lead::Nothing);
        match attribute.verdict {
            Verdict::Reordered if node.holds() == Some(Holds::Xml) => Some(Lead::Advice(XML_ORDER.into())),
            Verdict::Reordered => Some(Lead::Order(None)),
            // Beside a real change, noise comes of that change.
            Verdict::Noise
                if has_none && is_only_noise && !node.holds().is_some_and(is_rearranged_by_provider) =>
            {
                let mismatches = Comparer::default().mismatches(node);
                let is_curable = |it: &Mismatch| {
                    it.kind != Some(MismatchKind::Layout)
                        && (node.row.is_some() || it.adoption == Adoption::Always)
                };
                // `tags_all` is cured only through `tags`.
                let [before, after] = changed.classifier.resource.sides;
                let is_default = merged_from(node.pattern()).is_some_and(|it| before.at(it) == after.at(it));
                let has_cure = !is_default && !mismatches.is_empty() && mismatches.iter().all(is_curable);
                // An empty list that `align` must keep, such as `managed_policy_arns`, is there for a reason.
                let must_stay = |lead: &Lead| {
                    matches!(lead, Lead::Refused(_)) && attribute.fold == Some(Fold::NullAgainstEmpty)
                };
                has_cure.then(|| lead_of_mismatches(&mismatches)).filter(|lead| !must_stay(lead))
            }
            Verdict::Noise if node.holds() == Some(Holds::Policy) => {
                let lead = attribute.lead.as_ref().filter(|lead| lead.run().is_some())?;
                let instead = match lead {
                    Lead::Order(Some(release)) => Lead::Upgrade(release.clone()),
                    _ => Lead::Advice(RENDERED.into()),
                };
                self.is_rendered(changed.resource, difference).then_some(instead)
            }
            _ => None,
        }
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
        difference.node.after().revealed().document().is_some_and(|document| rendered.contains(&document))
            || self
                .expressions_at(resource, difference.node.pattern())
                .is_some_and(|found| found.iter().any(reads_it))
    }
}

/// What `align` makes of some mismatches. Without any, only the order differs.
fn lead_of_mismatches<'m>(mismatches: impl IntoIterator<Item = &'m Mismatch>) -> Lead {
    match mismatches.into_iter().map(|mismatch| mismatch.adoption).max() {
        None => Lead::Order(None),
        Some(Adoption::Always) => Lead::Respell,
        Some(Adoption::IfNamed) => Lead::Adopt { needs_proof: false },
        Some(Adoption::IfLasting) => Lead::Adopt { needs_proof: true },
        Some(Adoption::Never(Prohibition::NotReturned)) => Lead::Advice(NOT_IN_EFFECT.into()),
        Some(Adoption::Never(prohibition)) => Lead::Refused(prohibition.text()),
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

/// The mismatches at the node of one difference. Where blocks come or go, what changes in the others is a difference
/// of its own among `all`.
fn own_mismatches(comparer: &Comparer, node: &Node<'_>, all: &[Difference<'_>]) -> Vec<Mismatch> {
    let mut mismatches = comparer.mismatches(node);
    let item_depth = node.path.steps().len() + 1;
    let is_inside =
        |other: &Difference<'_>| other.node.path != node.path && other.node.path.is_within(&node.path);
    let has_deeper = mismatches.iter().any(|it| it.steps.len() > item_depth);
    if has_deeper && matches!(node.after(), Value::List(_)) && all.iter().any(is_inside) {
        mismatches.retain(|it| it.steps.len() == item_depth);
    }
    mismatches
}
