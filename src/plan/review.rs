//! Turns a plan into a report.

use std::rc::Rc;

use foldhash::HashMap;

use super::causes::{Explainer, Source, follow_replacements, unknown_policies};
use super::classify::{
    AttributePath, Classifier, Difference, Mirrors, Outputs, change_of_marks, difference, member_mask,
};
use super::content::ContentChooser;
use super::diff::{edits, mask_replaced_values};
use super::drift::Drift;
use super::hints::{AcceptRow, Hinter, mark_shared_cures};
use super::replacement::mark_forcing;
use super::report::{Attribute, Content, Entry, FailedCheck, Fold, Hunk, PlanReport, Section, Verdict};
use crate::catalog::{Catalog, Holds, Version, provider_of};
use crate::compare::{Rows, changes_grant};
use crate::lang::is_within;
use crate::tfjson::{
    Action, Change, Configuration, Invocation, Plan, ReadError, Redactor, ResourceChange, Secrets, decode,
    decode_value, is_marked, schema_mask,
};
use crate::value::Value;

pub struct ReviewOptions<'a> {
    pub catalog: &'a Catalog,
    /// Lets the search for the cause of an unknown value pass through locals.
    pub source: Option<Source<'a>>,
    /// The plan that was applied before this one.
    pub previous: Option<&'a Plan<'a>>,
    pub accept_rows: &'a [AcceptRow],
}

/// Classifies every change of `plan`.
pub fn review(plan: &Plan<'_>, options: ReviewOptions<'_>) -> Result<PlanReport, ReadError> {
    let ReviewOptions { catalog, source, previous, accept_rows } = options;
    let configuration = Configuration::of(plan)?;
    let redactor = Redactor::of_plan(plan)?;
    let outputs: Vec<_> = plan.outputs.iter().filter(|(_, output)| output.action() != Action::NoOp).collect();
    let updates_output = outputs.iter().any(|(_, output)| output.action() == Action::Update);
    let mut reviewer = Reviewer {
        catalog,
        configuration: &configuration,
        rows: HashMap::default(),
        expressions: None,
        redactor: &redactor,
        newest: configuration.newest_versions(),
        explainer: Explainer::new(plan, &configuration, &redactor, source),
        drift: Drift::new(plan, &configuration),
        hinter: Hinter::new(plan, &configuration, &redactor, previous, accept_rows),
        accepted: Mirrors::default(),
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
        let accepted = &reviewer.accepted;
        let reviewer = Outputs { configuration: &configuration, mirrors, accepted, redactor: &redactor };
        for (name, output) in outputs {
            entries.push(reviewer.review(name, output)?);
        }
    }
    follow_replacements(&mut entries);
    mask_replaced_values(&mut entries);
    mark_shared_cures(&mut entries);
    let failed_check = |(address, mut message)| {
        redactor.mask(&mut message, &Secrets::default());
        FailedCheck { address, message }
    };
    let failed_checks = plan.failed_checks().into_iter().map(failed_check).collect();
    let used_accept_rows = reviewer.hinter.used_rows.into_iter().collect();
    Ok(PlanReport {
        entries,
        errored: plan.errored,
        complete: plan.complete,
        failed_checks,
        used_accept_rows,
    })
}

fn bare_entry(resource: &ResourceChange<'_>, section: Section) -> Entry {
    let action = match resource.change.action() {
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
        old_object: resource.change.old_object(),
        ..Entry::default()
    }
}

struct Reviewer<'a> {
    catalog: &'a Catalog,
    configuration: &'a Configuration<'a>,
    rows: HashMap<String, Rc<Rows<'a>>>,
    /// Those of the last create, decoded. The instances of a resource follow one another.
    expressions: Option<(&'a str, Value)>,
    redactor: &'a Redactor,
    newest: HashMap<&'a str, Version>,
    explainer: Explainer<'a>,
    drift: Drift<'a>,
    hinter: Hinter<'a>,
    /// The accepted differences, which an output may repeat.
    accepted: Mirrors,
    /// Kept only if an output may need them.
    mirrors: Option<Mirrors>,
}

impl<'a> Reviewer<'a> {
    /// `None` for a resource to which nothing happens.
    fn resource(
        &mut self,
        resource: &ResourceChange<'_>,
        section: Section,
    ) -> Result<Option<Entry>, ReadError> {
        let (action, importing) = (resource.change.action(), resource.change.importing);
        let changes_identity = importing.is_some() || resource.moved_from().is_some();
        // A data source in a `check` block is read again on every apply, and feeds nothing.
        let is_check = resource.action_reason.as_deref() == Some("read_because_check_nested");
        if (action == Action::NoOp && !changes_identity) || (action == Action::Read && is_check) {
            return Ok(None);
        }
        let mut entry = bare_entry(resource, section);
        entry.recreates_deleted = section == Section::Change && self.drift.is_recreated(resource);
        if action == Action::Read {
            entry.causes = self.explainer.causes_of_read(resource)?;
        }
        if !matches!(action, Action::NoOp | Action::Read) || importing.is_some() {
            self.add_values(resource, &mut entry)?;
        }
        entry.verdict = match (action, entry.attributes.first()) {
            (Action::Read, _) => Verdict::Unknown,
            (Action::Update, Some(worst)) if !changes_identity => worst.verdict,
            _ => Verdict::Real,
        };
        Ok(Some(entry))
    }

    fn rows(&mut self, resource_type: &str) -> Rc<Rows<'a>> {
        if !self.rows.contains_key(resource_type) {
            self.rows.insert(resource_type.to_owned(), Rc::new(Rows::of(self.catalog, resource_type)));
        }
        Rc::clone(&self.rows[resource_type])
    }

    /// Adds all that the two sides of a resource say.
    fn add_values(&mut self, resource: &ResourceChange<'_>, entry: &mut Entry) -> Result<(), ReadError> {
        let (action, rows) = (resource.change.action(), self.rows(&resource.catalog_type()));
        let mut change = resource.values()?;
        let is_planned = entry.section == Section::Change;
        let may_change_marks = is_planned && action == Action::Update && resource.change.may_change_marks();
        let new_marks = if may_change_marks { changed_marks(&change) } else { Vec::new() };
        if matches!(action, Action::Create | Action::Delete | Action::Forget) {
            // Some releases mark only what the configuration calls sensitive, and not what the provider does. The mask
            // of the side that is absent is free, and covers both sides.
            let (side, free) =
                if action == Action::Create { (&change.after, 0) } else { (&change.before, 1) };
            if !is_marked(&change.masks[free]) {
                change.masks[free] = schema_mask(&resource.catalog_type(), side);
            }
        }
        let secrets = self.redactor.conceal_resource(&resource.address, &mut change);
        entry.importing = resource.change.importing.map(|raw| {
            let mut id = decode(Some(raw)).at("id").clone();
            self.redactor.mask(&mut id, &secrets);
            id
        });
        let classifier = Classifier {
            rows: &rows,
            sides: [&change.before, &change.after],
            is_drift: !is_planned,
            redactor: Some(self.redactor),
            newest: self.newest.get(provider_of(&resource.resource_type)).copied(),
        };
        let compares = matches!(action, Action::Update | Action::Replace | Action::Other);
        let echoed = if is_planned { None } else { self.drift.echoed(resource, classifier.sides) };
        let mut differences = match &echoed {
            _ if !compares => Vec::new(),
            Some(echoed) => echoed.differences(&classifier),
            None => classifier.differences(),
        };
        if is_planned {
            self.drift.mark_reverts(resource, &classifier, &mut differences)?;
        }
        if resource.change.may_be_unknown() {
            self.explain(resource, unknown_policies(&classifier), &mut differences)?;
        }
        add_changed_marks(new_marks, &mut differences);
        match action {
            Action::Update => differences.extend(changed_identity(resource)?),
            Action::Replace => entry.replaced_by_noise = mark_forcing(resource, &rows, &mut differences),
            _ => {}
        }
        self.explainer.explain_others(resource, &mut differences)?;
        if matches!(action, Action::Update | Action::Replace) {
            self.hinter.annotate(resource, &classifier, &mut differences)?;
        }
        for mut difference in differences {
            // The first refresh turns the configured `protocol = "tcp"` into "6", and nobody edited anything.
            if !is_planned
                && difference.attribute.fold == Some(Fold::SdkDifference)
                && !difference.attribute.is_echo()
            {
                difference.attribute.echo_of.push(resource.address.to_string());
            }
            entry.attributes.push(self.publish(resource, &rows, difference, &secrets));
        }
        entry.attributes.shrink_to_fit();
        entry.attributes.sort_by_key(|attribute| std::cmp::Reverse(attribute.verdict));
        if compares {
            let is_recomputed = |(key, value): &&(String, Value)| {
                *value == Value::Unknown && rows.at(key).is_some_and(|row| row.holds == Holds::Computed)
            };
            entry.recomputed =
                change.after.members().iter().filter(is_recomputed).map(|(key, _)| key.clone()).collect();
        }
        let chooser = ContentChooser { rows: &rows, redactor: self.redactor, secrets: &secrets };
        entry.content = self.content(resource, entry, &change, &chooser).map(Box::new);
        // What stays of a binding or a rule identifies it already.
        if action == Action::Replace && !(entry.content.is_some() && rows.review().is_all_access()) {
            let is_noise = |path: &str| {
                entry.attributes.iter().any(|it| it.path == path && it.verdict == Verdict::Noise)
            };
            entry.replaced = chooser.of_replaced(&change.before, &change.after, is_noise).map(Box::new);
        }
        Ok(())
    }

    fn content(
        &mut self,
        resource: &ResourceChange<'_>,
        entry: &Entry,
        change: &Change,
        chooser: &ContentChooser<'_>,
    ) -> Option<Content> {
        match entry.action {
            Action::Create => {
                let Some(block) = self.configuration.of_resource(resource) else {
                    return Some(chooser.of_create(&change.after, None));
                };
                let text = block.expressions.map_or("", |raw| raw.get());
                if self.expressions.as_ref().is_none_or(|(known, _)| !std::ptr::eq(*known, text)) {
                    self.expressions = Some((text, decode(block.expressions)));
                }
                Some(chooser.of_create(&change.after, self.expressions.as_ref().map(|(_, decoded)| decoded)))
            }
            Action::Delete | Action::Forget => Some(chooser.of_delete(&change.before)),
            _ if entry.changes_access() => chooser.of_update(&change.before, &change.after),
            _ => None,
        }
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
        rows: &Rows<'_>,
        difference: Difference<'_>,
        secrets: &Secrets,
    ) -> Attribute {
        let mut attribute = difference.attribute;
        if attribute.verdict == Verdict::Noise
            && let Some(mirrors) = &mut self.mirrors
        {
            mirrors.add(&resource.address, difference.before, difference.after);
        }
        if attribute.accepted.is_some() {
            self.accepted.add(&resource.address, difference.before, difference.after);
        }
        attribute.controls_access = rows.controls_access(&difference.place.pattern)
            || changes_grant(difference.before, difference.after);
        if attribute.verdict == Verdict::Unknown && rows.review().is_echo(&difference.place.pattern) {
            attribute.fold = Some(Fold::OldValue);
        }
        // Parts of a document meet the plan's secrets only now that they stand alone.
        for hunk in &mut attribute.hunks {
            hunk.edits.iter_mut().for_each(|edit| self.redactor.blank_out_text(&mut edit.path));
            for edit in hunk.readable.iter_mut().flatten() {
                // A key that was compressed has not met the resource's own secrets either.
                let mut path = Value::from(std::mem::take(&mut edit.path));
                self.redactor.mask(&mut path, secrets);
                edit.path = path.as_str().unwrap_or(Value::SECRET_TEXT).to_owned();
            }
            hunk.values_mut().for_each(|value| self.redactor.mask(value, secrets));
            hunk.statement.iter_mut().for_each(|whole| self.redactor.hide_short_copies(&mut whole.1));
            // The report of a large plan must stay small beside the plan.
            hunk.edits.shrink_to_fit();
            hunk.context.shrink_to_fit();
        }
        attribute.hunks.shrink_to_fit();
        attribute.causes.shrink_to_fit();
        if attribute.label != attribute.path {
            self.redactor.blank_out_text(&mut attribute.label);
        }
        attribute.long_label.iter_mut().for_each(|label| self.redactor.blank_out_text(label));
        attribute
    }
}

fn add_changed_marks(marks: Vec<(AttributePath, &'static str)>, differences: &mut Vec<Difference<'_>>) {
    for (place, reason) in marks {
        // A real change of the value says enough.
        let is_real = |found: &Difference<'_>| {
            found.attribute.verdict == Verdict::Real && is_within(&found.place.path, &place.path)
        };
        if !differences.iter().any(is_real) {
            let attribute = Attribute { sensitive: true, ..Attribute::new(Verdict::Real, reason) };
            differences.push(difference(attribute, place, &Value::Null, &Value::Null));
        }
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
