//! The entry for one resource or action, with its values still in the clear or merely wrapped.

use std::rc::Rc;

use foldhash::HashMap;

use super::baseline;
use super::causes::{Evaluation, Explained, Explainer, Secrecy, unknown_policies};
use super::classify::{Classifier, Difference, Mirrors, add_changed_marks, changed_marks};
use super::computed::Computed;
use super::content::ContentChooser;
use super::direction::{Case, Judge};
use super::drift::Drift;
use super::edits::edits;
use super::hints::{Changed, Evidence, Hinter};
use super::matching::OtherPlan;
use super::replacement::mark_forcing;
use super::report::{Attribute, Content, Entry, Fold, Hunk, Import, Section, Verdict};
use super::review::ReviewOptions;
use crate::catalog::{Catalog, Holds, Version, provider_of};
use crate::compare::Rows;
use crate::diff::{Node, Resource};
use crate::tfjson::{
    Action, BlockConfig, Change, Configuration, Invocation, Plan, ReadError, Redactor, ResourceChange,
    Secrets, decode, decode_value, is_marked, schema_mask,
};
use crate::value::Value;

/// An entry, with the secrets that its resource marks.
type Reviewed = (Entry, Secrets);

/// The plans in which to look for the same differences.
pub struct OtherPlans<'a> {
    pub previous: Option<OtherPlan<'a>>,
    pub baseline: Option<OtherPlan<'a>>,
}

pub struct Reviewer<'a> {
    catalog: &'a Catalog,
    configuration: &'a Configuration<'a>,
    rows: HashMap<String, Rc<Rows<'a>>>,
    /// Those of the last create, decoded. The instances of a resource follow one another.
    expressions: Option<(&'a BlockConfig<'a>, Value)>,
    /// `None` if secrets are to be shown.
    redactor: Option<&'a Redactor>,
    newest: HashMap<&'a str, Version>,
    explainer: Explainer<'a>,
    drift: Drift<'a>,
    judge: Judge<'a>,
    hinter: Hinter<'a>,
    others: &'a OtherPlans<'a>,
    /// How many resources the baseline changes in a place that this plan leaves alone, beside others.
    pub shrunk: usize,
    updates_output: bool,
    /// The noise and the accepted differences, which an output that is updated may repeat.
    pub noise: Mirrors,
    pub accepted: Mirrors,
}

impl<'a> Reviewer<'a> {
    pub fn new(
        plan: &'a Plan<'a>,
        configuration: &'a Configuration<'a>,
        redactor: Option<&'a Redactor>,
        others: &'a OtherPlans<'a>,
        evaluation: Option<&'a Evaluation<'a>>,
        options: ReviewOptions<'a>,
    ) -> Self {
        Self {
            catalog: options.catalog,
            configuration,
            rows: HashMap::default(),
            expressions: None,
            redactor,
            newest: configuration.newest_versions(),
            explainer: Explainer::new(plan, configuration, evaluation),
            judge: Judge::new(plan),
            drift: Drift::new(plan, configuration),
            hinter: Hinter::new(plan, configuration, options.accept_rows),
            others,
            shrunk: 0,
            updates_output: plan.outputs.values().any(|output| output.action() == Action::Update),
            noise: Mirrors::default(),
            accepted: Mirrors::default(),
        }
    }

    pub fn used_accept_rows(self) -> Vec<usize> {
        self.hinter.used_rows.into_iter().collect()
    }

    /// `None` for a resource to which nothing happens.
    pub fn resource(
        &mut self,
        resource: &ResourceChange<'_>,
        section: Section,
    ) -> Result<Option<Reviewed>, ReadError> {
        let action = resource.change.action();
        let is_imported = resource.change.importing.is_some();
        let changes_identity = is_imported || resource.moved_from().is_some();
        if resource.is_idle() {
            return Ok(None);
        }
        let mut entry = bare_entry(resource, section);
        entry.recreates_deleted = section == Section::Change && self.drift.is_recreated(resource);
        if section == Section::Change && action == Action::Replace {
            entry.accepted_replacement = self.hinter.accept_replacement(resource);
        }
        if action == Action::Read {
            entry.causes = self.explainer.causes_of_read(resource)?;
        }
        let has_values = is_imported || !matches!(action, Action::NoOp | Action::Read);
        let secrets = if has_values { self.add_values(resource, &mut entry)? } else { Secrets::default() };
        if !has_values && self.others.baseline.is_some() {
            let rows = self.rows(&resource.catalog_type());
            let classifier = Classifier {
                resource: Resource { rows: &rows, sides: [&Value::Null; 2] },
                is_drift: section == Section::Drift,
                may_split: &|_| false,
                newest: None,
            };
            self.compare(resource, &classifier, &mut entry, &mut [])?;
        }
        entry.verdict = match (action, entry.attributes.first()) {
            (Action::Read, _) => Verdict::Unknown,
            (Action::Update, Some(worst)) if !changes_identity => worst.verdict,
            _ => Verdict::Real,
        };
        Ok(Some((entry, secrets)))
    }

    /// A change that is put off. What a later plan will make of it is not known, so it is never noise.
    pub fn deferred(&mut self, resource: &ResourceChange<'_>, reason: &str) -> Result<Reviewed, ReadError> {
        let unchanged = || Entry { verdict: Verdict::Unknown, ..bare_entry(resource, Section::Change) };
        let (entry, secrets) =
            self.resource(resource, Section::Change)?.unwrap_or_else(|| (unchanged(), Secrets::default()));
        let verdict = entry.verdict.max(Verdict::Unknown);
        Ok((Entry { deferred: Some(reason.to_owned()), verdict, ..entry }, secrets))
    }

    pub fn invocation(
        &mut self,
        invocation: &Invocation<'_>,
        deferral: Option<&str>,
    ) -> Result<Reviewed, ReadError> {
        let mut arguments = invocation.arguments()?;
        let secrets = self.wrap(&invocation.address, &mut arguments);
        let redactor = self.redactor;
        let may_split = |text: &str| redactor.is_none_or(|it| it.allows_splitting(text, &[&secrets]));
        let chooser = ContentChooser { rows: &self.rows(""), may_split: &may_split };
        let entry = Entry {
            address: invocation.address.clone(),
            action: Action::Invoke,
            verdict: if deferral.is_some() { Verdict::Unknown } else { Verdict::Real },
            deferred: deferral.map(str::to_owned),
            trigger: invocation.lifecycle_action_trigger.clone().map(Box::new),
            content: chooser.of_invocation(&arguments.after).map(Box::new),
            ..Entry::default()
        };
        Ok((entry, secrets))
    }

    fn rows(&mut self, resource_type: &str) -> Rc<Rows<'a>> {
        if !self.rows.contains_key(resource_type) {
            self.rows.insert(resource_type.to_owned(), Rc::new(Rows::of(self.catalog, resource_type)));
        }
        Rc::clone(&self.rows[resource_type])
    }

    fn wrap(&self, address: &str, change: &mut Change) -> Secrets {
        self.redactor.map(|redactor| redactor.wrap_resource(address, change)).unwrap_or_default()
    }

    /// Adds all that the two sides of a resource say, and returns its secrets.
    fn add_values(&mut self, resource: &ResourceChange<'_>, entry: &mut Entry) -> Result<Secrets, ReadError> {
        let action = resource.change.action();
        let rows = self.rows(&resource.catalog_type());
        let mut change = resource.values()?;
        let is_planned = entry.section == Section::Change;
        let may_change_marks = is_planned && action == Action::Update && resource.change.may_change_marks();
        let new_marks = if may_change_marks { changed_marks(&change) } else { Vec::new() };
        add_declared_marks(resource, &mut change);
        let mut secrets = self.wrap(&resource.address, &mut change);
        let redactor = self.redactor;
        let may_split = |text: &str| redactor.is_none_or(|it| it.allows_splitting(text, &[&secrets]));
        let classifier = Classifier {
            resource: Resource { rows: &rows, sides: [&change.before, &change.after] },
            is_drift: !is_planned,
            may_split: &may_split,
            newest: self.newest.get(provider_of(&resource.resource_type)).copied(),
        };

        let compares = matches!(action, Action::Update | Action::Replace | Action::Other);
        let echoed = if is_planned { None } else { self.drift.echoed(resource, classifier.resource.sides) };
        let mut differences = match &echoed {
            _ if !compares => Vec::new(),
            Some(echoed) => echoed.differences(&classifier),
            None => classifier.differences(),
        };
        if is_planned {
            self.drift.mark_reverts(resource, &classifier, &mut differences)?;
        }
        let explained = self.explain_policies(resource, &change, classifier.resource, &mut differences)?;
        add_changed_marks(new_marks, &mut differences);
        match action {
            Action::Update => differences.extend(changed_identity(resource)?),
            Action::Replace => entry.replaced_by_noise = mark_forcing(resource, &rows, &mut differences),
            _ => {}
        }
        self.explainer.explain_others(resource, &mut differences)?;
        self.compare(resource, &classifier, entry, &mut differences)?;
        self.add_attributes(entry, &rows, differences);
        if compares {
            entry.recomputed = recomputed(classifier.resource);
        }
        entry.importing = resource.change.importing.map(|raw| {
            let import = decode(Some(raw));
            Box::new(Import { id: import.at("id").clone(), identity: import.at("identity").clone() })
        });
        self.add_content(resource, entry, &change, &ContentChooser { rows: &rows, may_split: &may_split });
        let mut known_parts = Vec::new();
        for Explained { secrets: of_documents, known_part } in explained {
            secrets.extend(of_documents);
            known_parts.extend(known_part);
        }
        if entry.access().is_some() || entry.attributes.iter().any(|it| it.access.is_some()) {
            let before = echoed.as_ref().map_or(&change.before, |echoed| &echoed.value);
            let has_dynamic_block =
                |it: &ResourceChange<'_>, name: &str| self.explainer.has_dynamic_block(it, name);
            let case = Case {
                resource,
                values: Resource { rows: &rows, sides: [before, &change.after] },
                computed: Computed::new(self.configuration, &has_dynamic_block, resource),
                known_parts,
                blank: &|value| redactor.is_some_and(|it| it.blank(value, &[&secrets])),
            };
            entry.assessment = self.judge.assess(entry, &case, &self.explainer).map(Box::new);
        }
        Ok(secrets)
    }

    /// Looks for the differences of a resource in the other plans, marks those of the baseline, and adds hints.
    fn compare(
        &mut self,
        resource: &ResourceChange<'_>,
        classifier: &Classifier<'_>,
        entry: &mut Entry,
        differences: &mut [Difference<'_>],
    ) -> Result<(), ReadError> {
        let has_dynamic_block =
            |it: &ResourceChange<'_>, name: &str| self.explainer.has_dynamic_block(it, name);
        let computed = Computed::new(self.configuration, &has_dynamic_block, resource);
        let find = |other: &Option<OtherPlan<'a>>| match other {
            // What a later plan will make of a deferred change is not known.
            Some(other) if !resource.is_deferred => other.find(resource, classifier, &computed, differences),
            _ => Ok(None),
        };
        let evidence = Evidence {
            previous: find(&self.others.previous)?,
            baseline: find(&self.others.baseline)?,
            mirrored: self.drift.second_owners(resource, classifier),
        };
        if let Some(found) = &evidence.baseline {
            entry.overlap = baseline::mark(resource, classifier, found, differences);
            self.shrunk += usize::from(found.has_dropped_leaf && !classifier.is_drift);
        }
        if matches!(entry.action, Action::Update | Action::Replace) {
            self.hinter.annotate(&Changed { resource, classifier, computed, evidence }, differences);
        }
        Ok(())
    }

    /// Adds to `differences` why each unknown policy is so. Those in new blocks have no difference yet.
    fn explain_policies<'v>(
        &self,
        resource: &ResourceChange<'_>,
        change: &Change,
        values: Resource<'v>,
        differences: &mut Vec<Difference<'v>>,
    ) -> Result<Vec<Explained>, ReadError> {
        let mut explained = Vec::new();
        if !resource.change.may_be_unknown() {
            return Ok(explained);
        }
        for policy in unknown_policies(values) {
            let known = differences.iter().position(|difference| difference.node.path == policy.node.path);
            let at = known.unwrap_or_else(|| {
                differences.push(policy);
                differences.len() - 1
            });
            let node = &differences[at].node;
            let secrecy = match self.redactor {
                None => Secrecy::Off,
                Some(_) if node.before().is_secret() || change.marks(node.pattern()) => Secrecy::Marked,
                Some(_) => Secrecy::Unmarked,
            };
            explained.push(self.explainer.explain(resource, &mut differences[at], secrecy)?);
        }
        Ok(explained)
    }

    fn add_attributes(&mut self, entry: &mut Entry, rows: &Rows<'_>, differences: Vec<Difference<'_>>) {
        entry.attributes.reserve_exact(differences.len());
        for Difference { mut attribute, node, .. } in differences {
            if attribute.verdict != Verdict::Noise {
                attribute.access = node.certain_access();
            } else if self.updates_output {
                self.noise.add(&entry.address, node.before(), node.after());
            }
            if attribute.accepted.is_some() && self.updates_output {
                self.accepted.add(&entry.address, node.before(), node.after());
            }
            // The first refresh turns the configured `protocol = "tcp"` into "6", and nobody edited anything.
            if entry.section == Section::Drift
                && attribute.fold == Some(Fold::SdkDifference)
                && !attribute.is_echo()
            {
                attribute.echo_of.push(entry.address.clone());
            }
            if attribute.verdict == Verdict::Unknown && rows.review().is_echo(node.pattern()) {
                attribute.fold = Some(Fold::OldValue);
            }
            if entry.section == Section::Change
                && let Some(name) =
                    node.path.name().strip_suffix("_version").filter(|name| name.ends_with("_wo"))
            {
                attribute.reasons.push(format!("apply sends the write-only {name}").into());
            }
            shrink(&mut attribute);
            entry.attributes.push(attribute);
        }
        entry.attributes.sort_by_key(|attribute| std::cmp::Reverse(attribute.verdict));
    }

    fn add_content(
        &mut self,
        resource: &ResourceChange<'_>,
        entry: &mut Entry,
        change: &Change,
        chooser: &ContentChooser<'_>,
    ) {
        let content: Option<Content> = match entry.action {
            Action::Create => Some(chooser.of_create(&change.after, self.expressions_of(resource))),
            Action::Delete | Action::Forget => Some(chooser.of_delete(&change.before)),
            _ if entry.access().is_some() => chooser.of_update(&change.before, &change.after),
            _ => None,
        };
        // What stays of a binding or a rule identifies it already.
        if entry.action == Action::Replace && !(content.is_some() && chooser.rows.access().is_all_access()) {
            let is_noise = |path: &str| {
                entry.attributes.iter().any(|it| it.path == path && it.verdict == Verdict::Noise)
            };
            entry.replaced = chooser.of_replaced(&change.before, &change.after, is_noise);
        }
        entry.content = content.map(Box::new);
    }

    /// What the plan's `configuration` has for a resource, if it has the resource. A `dynamic` block that the source
    /// shows is added as unknown, so that it is not taken for something that the provider computes.
    fn expressions_of(&mut self, resource: &ResourceChange<'_>) -> Option<&Value> {
        let block = self.configuration.of_resource(resource)?;
        if self.expressions.as_ref().is_none_or(|(known, _)| !std::ptr::eq(*known, block)) {
            let mut expressions = Value::Map(decode(block.expressions).members().to_vec());
            for name in self.explainer.dynamic_blocks(resource) {
                expressions.set(&name, Value::Unknown);
            }
            self.expressions = Some((block, expressions));
        }
        self.expressions.as_ref().map(|(_, decoded)| decoded)
    }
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

/// Some releases mark only what the configuration calls sensitive, and not what the provider does. The mask of the side
/// that a create or a delete lacks is free, and covers both sides.
fn add_declared_marks(resource: &ResourceChange<'_>, change: &mut Change) {
    let (side, free) = match resource.change.action() {
        Action::Create => (&change.after, &mut change.masks[0]),
        Action::Delete | Action::Forget => (&change.before, &mut change.masks[1]),
        _ => return,
    };
    if !is_marked(free) {
        *free = schema_mask(&resource.catalog_type(), side);
    }
}

/// The revisions and time stamps that turn unknown.
fn recomputed(Resource { rows, sides: [_, after] }: Resource<'_>) -> Vec<String> {
    let is_recomputed = |(key, value): &&(String, Value)| {
        *value == Value::Unknown && rows.at(key).is_some_and(|row| row.holds == Holds::Computed)
    };
    after.members().iter().filter(is_recomputed).map(|(key, _)| key.clone()).collect()
}

/// The report of a large plan must stay small beside the plan.
fn shrink(attribute: &mut Attribute) {
    for hunk in &mut attribute.hunks {
        hunk.edits.shrink_to_fit();
        hunk.context.shrink_to_fit();
    }
    attribute.hunks.shrink_to_fit();
    attribute.causes.shrink_to_fit();
}

/// The identity is what the provider finds the object by. Plans keep it apart from the attributes.
fn changed_identity(resource: &ResourceChange<'_>) -> Result<Option<Difference<'static>>, ReadError> {
    let before = decode_value(resource.change.before_identity, &resource.address)?;
    let after = decode_value(resource.change.after_identity, &resource.address)?;
    if before == after || before == Value::Null || after == Value::Null {
        return Ok(None);
    }
    let hunks = Hunk::plain(edits(&Node::of_values(Some(&before), Some(&after)), &|_| false));
    let attribute = Attribute { hunks, ..Attribute::new(Verdict::Real, "the resource's identity changes") };
    Ok(Some(Difference::beside_values(attribute, "identity")))
}
