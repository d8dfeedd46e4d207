//! Turns a plan into a report.

use foldhash::HashMap;

use super::causes::{Explainer, Source, unknown_policies};
use super::classify::{
    AttributePath, Classifier, Difference, Mirrors, Outputs, change_of_marks, difference, member_mask,
};
use super::diff::{edits, mask_replaced_values};
use super::report::{Attribute, Entry, Hunk, PlanReport, Section, Verdict};
use crate::catalog::{Catalog, Version, provider_of};
use crate::compare::Rows;
use crate::lang::is_within;
use crate::tfjson::{
    Action, Change, Configuration, Invocation, Plan, ReadError, Redactor, ResourceChange, Secrets, decode,
    decode_value,
};
use crate::value::Value;

/// Classifies every change of `plan`. `source` lets the search for the cause of an unknown policy pass through locals.
pub fn review(
    plan: &Plan<'_>,
    catalog: &Catalog,
    source: Option<Source<'_>>,
) -> Result<PlanReport, ReadError> {
    let configuration = Configuration::of(plan)?;
    let redactor = Redactor::of_plan(plan)?;
    let outputs: Vec<_> = plan.outputs.iter().filter(|(_, output)| output.action != Action::NoOp).collect();
    let updates_output = outputs.iter().any(|(_, output)| output.action == Action::Update);
    let mut reviewer = Reviewer {
        catalog,
        redactor: &redactor,
        newest: configuration.newest_versions(),
        explainer: Explainer::new(plan, &configuration, &redactor, source),
        mirrors: if updates_output { Some(Mirrors::default()) } else { None },
    };

    let mut entries = Vec::new();
    for resource in &plan.changes {
        entries.extend(reviewer.resource(resource, Section::Change)?);
    }
    for deferred in &plan.deferred {
        let resource = &deferred.resource_change;
        let entry = reviewer
            .resource(resource, Section::Change)?
            .unwrap_or_else(|| Entry { verdict: Verdict::Unknown, ..bare_entry(resource, Section::Change) });
        // What a later plan will make of it is not known, so it is never noise.
        let verdict = entry.verdict.max(Verdict::Unknown);
        entries.push(Entry { deferred: Some(deferred.reason.clone()), verdict, ..entry });
    }
    let invocation =
        |it: &Invocation| Entry { address: it.address.clone(), action: Action::Invoke, ..Entry::default() };
    entries.extend(plan.invocations.iter().map(invocation));
    for deferred in &plan.deferred_invocations {
        let entry = invocation(&deferred.action_invocation);
        entries.push(Entry { verdict: Verdict::Unknown, deferred: Some(deferred.reason.clone()), ..entry });
    }
    for resource in &plan.drift {
        entries.extend(reviewer.resource(resource, Section::Drift)?);
    }
    if !outputs.is_empty() {
        let mirrors = &reviewer.mirrors.unwrap_or_default();
        let reviewer = Outputs { configuration: &configuration, mirrors, redactor: &redactor };
        for (name, output) in outputs {
            entries.push(reviewer.review(name, output)?);
        }
    }
    mask_replaced_values(&mut entries);
    Ok(PlanReport { entries, errored: plan.errored, complete: plan.complete })
}

fn bare_entry(resource: &ResourceChange<'_>, section: Section) -> Entry {
    let action = match resource.change.action {
        Action::NoOp if resource.change.importing.is_some() => Action::Import,
        Action::NoOp if resource.moved_from().is_some() => Action::Move,
        action => action,
    };
    Entry {
        address: resource.address.to_string(),
        section,
        action,
        previous_address: resource.moved_from().map(str::to_owned),
        deposed: resource.deposed.clone().filter(|key| !key.is_empty()),
        action_reason: resource.action_reason.clone(),
        ..Entry::default()
    }
}

struct Reviewer<'a> {
    catalog: &'a Catalog,
    redactor: &'a Redactor,
    newest: HashMap<&'a str, Version>,
    explainer: Explainer<'a>,
    /// Kept only if an output may need them.
    mirrors: Option<Mirrors>,
}

impl Reviewer<'_> {
    /// `None` for a resource to which nothing happens.
    fn resource(
        &mut self,
        resource: &ResourceChange<'_>,
        section: Section,
    ) -> Result<Option<Entry>, ReadError> {
        let (action, importing) = (resource.change.action, resource.change.importing);
        let changes_identity = importing.is_some() || resource.moved_from().is_some();
        // A data source in a `check` block is read again on every apply, and feeds nothing.
        let is_check = resource.action_reason.as_deref() == Some("read_because_check_nested");
        if (action == Action::NoOp && !changes_identity) || (action == Action::Read && is_check) {
            return Ok(None);
        }
        let mut entry = bare_entry(resource, section);
        let rows = Rows::of(self.catalog, &resource.catalog_type());
        let compares = matches!(action, Action::Update | Action::Replace | Action::Other);
        let may_list_policies =
            action == Action::Create && resource.change.may_be_unknown() && rows.has_policy();
        if compares || may_list_policies || importing.is_some() {
            let mut change = resource.values()?;
            let is_planned_update = action == Action::Update && section == Section::Change;
            let new_marks = if is_planned_update && resource.change.may_change_marks() {
                changed_marks(&change)
            } else {
                Vec::new()
            };
            let secrets = self.redactor.conceal_resource(&resource.address, &mut change);
            entry.importing = importing.map(|raw| {
                let mut id = decode(Some(raw)).at("id").clone();
                self.redactor.conceal(&mut id, &[], &[&secrets]);
                self.redactor.blank_out(&mut id);
                id
            });
            let provider = provider_of(&resource.resource_type);
            let classifier = Classifier {
                rows: &rows,
                sides: [&change.before, &change.after],
                is_drift: section == Section::Drift,
                newest: self.newest.get(provider).copied(),
            };
            let mut differences = if compares { classifier.differences() } else { Vec::new() };
            if resource.change.may_be_unknown() {
                self.explain(resource, unknown_policies(&classifier), &mut differences)?;
            }
            for (place, reason) in new_marks {
                // A real change of the value says enough.
                let is_real = |found: &Difference<'_>| {
                    found.attribute.verdict == Verdict::Real && is_within(&found.place.path, &place.path)
                };
                if !differences.iter().any(is_real) {
                    let attribute = Attribute { sensitive: true, ..Attribute::new(Verdict::Real, reason) };
                    differences.push(difference(attribute, place, &Value::Null, &Value::Null));
                }
            }
            if action == Action::Update {
                differences.extend(changed_identity(resource)?);
            }
            if action == Action::Replace {
                entry.replaced_by_noise = mark_forcing(resource, &mut differences);
            }
            entry.attributes = differences
                .into_iter()
                .map(|difference| self.publish(resource, difference, &secrets))
                .collect();
            entry.attributes.shrink_to_fit();
            entry.attributes.sort_by_key(|attribute| std::cmp::Reverse(attribute.verdict));
        }
        entry.verdict = match (action, entry.attributes.first()) {
            (Action::Read, _) => Verdict::Unknown,
            (Action::Update, Some(worst)) if !changes_identity => worst.verdict,
            _ => Verdict::Real,
        };
        Ok(Some(entry))
    }

    /// Adds to `differences` why each of `policies` is unknown. Those in new blocks have no difference yet.
    fn explain<'v>(
        &self,
        resource: &ResourceChange<'_>,
        policies: Vec<Difference<'v>>,
        differences: &mut Vec<Difference<'v>>,
    ) -> Result<(), ReadError> {
        for policy in policies {
            let known = differences.iter().position(|difference| difference.place.path == policy.place.path);
            let at = known.unwrap_or_else(|| {
                differences.push(policy);
                differences.len() - 1
            });
            self.explainer.explain(resource, &mut differences[at])?;
        }
        Ok(())
    }

    fn publish(
        &mut self,
        resource: &ResourceChange<'_>,
        difference: Difference<'_>,
        secrets: &Secrets,
    ) -> Attribute {
        let mut attribute = difference.attribute;
        if attribute.verdict == Verdict::Noise
            && let Some(mirrors) = &mut self.mirrors
        {
            mirrors.add(&resource.address, difference.before, difference.after);
        }
        // Parts of a document meet the plan's secrets only now that they stand alone.
        for hunk in &mut attribute.hunks {
            hunk.edits.iter_mut().for_each(|edit| self.redactor.blank_out_text(&mut edit.path));
            for value in hunk.values_mut() {
                self.redactor.conceal(value, &[], &[secrets]);
                self.redactor.blank_out(value);
            }
            // The report of a large plan must stay small beside the plan.
            hunk.edits.shrink_to_fit();
            hunk.context.shrink_to_fit();
        }
        attribute.hunks.shrink_to_fit();
        attribute.causes.shrink_to_fit();
        if attribute.label != attribute.path {
            self.redactor.blank_out_text(&mut attribute.label);
        }
        attribute
    }
}

/// The attributes whose sensitivity changes, and how. What is unknown has no marks yet.
fn changed_marks(change: &Change) -> Vec<(AttributePath, &'static str)> {
    let known = change.after.members().iter().filter(|(_, after)| !after.has_unknown());
    let changed = known.filter_map(|(name, after)| {
        let masks = change.masks.each_ref().map(|mask| member_mask(mask, name));
        let reason = change_of_marks([change.before.at(name), after], masks)?;
        Some((AttributePath::default().member(name), reason))
    });
    changed.collect()
}

/// The identity is what the provider finds the object by. Plans keep it apart from the attributes.
fn changed_identity(resource: &ResourceChange<'_>) -> Result<Option<Difference<'static>>, ReadError> {
    let before = decode_value(resource.change.before_identity, &resource.address)?;
    let after = decode_value(resource.change.after_identity, &resource.address)?;
    if before == after || before == Value::Null || after == Value::Null {
        return Ok(None);
    }
    let hunks = Hunk::plain(edits(&before, &after));
    let attribute = Attribute { hunks, ..Attribute::new(Verdict::Real, "the resource's identity changes") };
    Ok(Some(difference(attribute, AttributePath::default().member("identity"), &Value::Null, &Value::Null)))
}

/// Marks what forces a replacement, and tells whether that is nothing but noise and order.
fn mark_forcing(resource: &ResourceChange<'_>, differences: &mut Vec<Difference<'_>>) -> bool {
    let paths = decode(resource.change.replace_paths);
    let mut is_all_noise = !paths.items().is_empty();
    for path in paths.items() {
        let names = || path.items().iter().filter_map(Value::as_str);
        let overlaps = |difference: &&mut Difference<'_>| {
            difference.place.pattern.split('.').zip(names()).all(|(a, b)| a == b)
        };
        let mut is_explained = false;
        for Difference { attribute, .. } in differences.iter_mut().filter(overlaps) {
            attribute.forces_replacement = true;
            is_explained = true;
            is_all_noise &= attribute.only_order || attribute.verdict <= Verdict::Reordered;
        }
        is_all_noise &= is_explained;
    }
    // The new object is planned from scratch, so each unset argument goes from its stored zero value to null.
    differences.retain(|difference| {
        difference.attribute.forces_replacement
            || !(difference.before.is_empty() && *difference.after == Value::Null)
    });
    is_all_noise && matches!(resource.action_reason.as_deref(), None | Some("replace_because_cannot_update"))
}
