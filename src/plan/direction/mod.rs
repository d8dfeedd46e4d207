//! Which way an entry moves access: what to ask [`crate::access`], and with which values.

mod drift;
mod surroundings;

use std::cell::Cell;

pub use drift::tell_what_apply_does;

use super::causes::{Evidence, Explainer, KnownPart};
use super::computed::Computed;
use super::report::{Attribute, Entry, Verdict};
use crate::access::{self, Assessment, Context, Direction, RemarkKind, Side, Sides};
use crate::compare::are_numbered;
use crate::diff::Resource;
use crate::lang::Descent;
use crate::tfjson::{Action, Plan, ResourceChange};
use crate::value::Value;
use surroundings::Surroundings;

/// One resource, as far as its direction depends on it.
pub struct Case<'c> {
    pub resource: &'c ResourceChange<'c>,
    /// For drift, the stored side has the echoes already.
    pub values: Resource<'c>,
    pub computed: Computed<'c>,
    pub known_parts: Vec<KnownPart>,
    /// Blanks the copies of secrets in a value, and tells whether there was one.
    pub blank: &'c dyn Fn(&mut Value) -> bool,
}

pub struct Judge<'a> {
    surroundings: Surroundings<'a>,
}

impl<'a> Judge<'a> {
    pub fn new(plan: &'a Plan<'a>) -> Self {
        Self { surroundings: Surroundings::new(plan) }
    }

    /// `None` if the entry, which has its attributes and its content by now, changes no access.
    pub fn assess(&self, entry: &Entry, case: &Case<'_>, explainer: &Explainer<'_>) -> Option<Assessment> {
        let is_certain = entry.access().is_some();
        let mut least = Direction::Same;
        let changed = match entry.action {
            Action::Create | Action::Delete if !is_certain => return None,
            Action::Create => case.access_in(case.values.sides[1]),
            Action::Delete => {
                let mut changed = case.access_in(case.values.sides[0]);
                // What is gone runs as no role, and is in no group.
                if changed.extract_if(.., |name| case.is_of_workload(name)).count() > 0 {
                    least = Direction::Narrower;
                }
                changed
            }
            _ => {
                let moving = entry.attributes.iter().filter(|it| case.may_move_access(entry.action, it));
                Some(Vec::from_iter(moving.map(Attribute::argument))).filter(|it| !it.is_empty())?
            }
        };
        if changed.is_empty() && least == Direction::Same {
            least = Direction::Unknown;
        }
        let mut assessment = self.ask(entry.action, case, &changed, explainer).at_least(least);
        for part in case.known_parts.iter().filter(|part| changed.contains(&part.place.argument())) {
            assessment = match part.evidence {
                Evidence::DocumentWithoutSource if !assessment.may_widen() => {
                    assessment.at_least(Direction::Unknown).with(RemarkKind::UnseenExpression, None)
                }
                Evidence::Source => assessment.at_least(Direction::Unknown),
                _ => assessment,
            };
        }
        (is_certain || assessment.may_widen()).then_some(assessment)
    }

    fn ask(
        &self,
        action: Action,
        case: &Case<'_>,
        changed: &[&str],
        explainer: &Explainer<'_>,
    ) -> Assessment {
        let completed = case.completed_after(changed);
        let after = completed.as_ref().unwrap_or(case.values.sides[1]);
        let sides = Sides {
            before: Some(case.values.sides[0]).filter(|_| action != Action::Create),
            after: Some(after).filter(|_| action != Action::Delete),
        };
        let follows_reference = Cell::new(false);
        let policy_text = |side: Side, attribute: &str, name: &Value| {
            let text = match name {
                Value::Unknown => surroundings::text_of(explainer.named_by(case.resource, attribute)?, side),
                _ => self.surroundings.policy_text(side, name.as_str()?),
            }?;
            follows_reference.set(follows_reference.get() || *name == Value::Unknown);
            Some(if (case.blank)(&mut text.clone()) { Value::Secret(Box::new(text)) } else { text })
        };
        let is_of_aws = case.resource.resource_type.starts_with("aws_");
        let account = if is_of_aws { self.surroundings.account() } else { None };
        let context = Context { account, policy_text: &policy_text };
        let mut assessment = access::assess(case.values.rows.direction(), sides, changed, context);
        // `compact([aws_iam_policy.new.arn, "…/AdministratorAccess"])` is one unknown with one reference.
        if follows_reference.get() {
            assessment = assessment.at_least(Direction::Unknown);
        }
        if assessment.remarks.iter().any(|remark| remark.kind.quotes_a_part()) {
            // No search for a secret ARN finds the account's id that was cut out of it.
            let mut visible = after.clone();
            if (case.blank)(&mut visible) {
                let visible = visible.to_json();
                assessment.mask_where(|kind, text| kind.quotes_a_part() && !visible.contains(text));
            }
        }
        assessment
    }
}

impl<'c> Case<'c> {
    /// The top-level attributes that are access, in a resource that comes or goes.
    fn access_in(&self, side: &'c Value) -> Vec<&'c str> {
        let root = Resource { sides: [side; 2], ..self.values }.root().without_stored();
        let is_access = |(name, value): &&(String, Value)| {
            !value.is_empty()
                && !self.is_computed(name, value)
                && !self.values.rows.review().is_echo(name)
                && root.member(name).certain_access().is_some()
        };
        side.members().iter().filter(is_access).map(|(name, _)| name.as_str()).collect()
    }

    fn is_of_workload(&self, name: &str) -> bool {
        let kind = self.values.root().member(name).certain_access();
        kind.is_some_and(|kind| kind.is_of_workload()) && !self.values.rows.access().is_all_access()
    }

    /// Whether the provider computes all that is unknown in an attribute.
    fn is_left_to_provider(&self, name: &str) -> bool {
        self.computed.covers(&self.values.root().member(name), self.values.sides[1])
    }

    fn is_computed(&self, name: &str, value: &Value) -> bool {
        *value == Value::Unknown && self.is_left_to_provider(name)
    }

    /// Beside what is certain to change access, this takes in what nothing proves harmless.
    fn may_move_access(&self, action: Action, attribute: &Attribute) -> bool {
        if attribute.changes_access() || attribute.access.is_none() || attribute.is_echo() {
            return attribute.changes_access();
        }
        let name = attribute.argument();
        let [before, after] = self.values.sides.map(|side| side.at(name));
        match attribute.verdict {
            // The first rule that matches may be the one that decides.
            Verdict::Reordered => {
                after.is_blocks() && after.items().len() > 1 && !are_numbered(after.items())
            }
            Verdict::Unknown if attribute.source_shows_equal => false,
            Verdict::Unknown if attribute.forces_replacement => true,
            // A new role lists its policies anew, and a new group its rules.
            Verdict::Unknown if action == Action::Replace && before.is_blocks() => false,
            Verdict::Unknown => !self.is_left_to_provider(name),
            Verdict::Real | Verdict::Noise => false,
        }
    }

    /// The planned side with the known part of each policy, and without what the provider may fill in where nothing
    /// was. `None` if nothing is unknown in it.
    fn completed_after(&self, changed: &[&str]) -> Option<Value> {
        let [before, after] = self.values.sides;
        let mut completed = after.has_unknown().then(|| after.clone())?;
        for (name, value) in after.members() {
            if self.is_computed(name, value)
                && before.at(name).is_empty()
                && !changed.contains(&name.as_str())
            {
                completed.set(name, before.at(name).clone());
            }
        }
        for KnownPart { place, policy, .. } in &self.known_parts {
            let hole = place.steps().iter().try_fold(&mut completed, |value, step| match step {
                Descent::Key(key) => value.get_mut(key),
                Descent::Item(index) => value.children_mut().nth(*index),
                Descent::ItemAfter(_) | Descent::Document => None,
            });
            if let Some(hole) = hole {
                hole.clone_from(policy);
            }
        }
        Some(completed)
    }
}
