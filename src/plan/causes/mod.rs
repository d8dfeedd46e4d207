//! Why a value is known only after apply, and what can already be said about a policy that is.

mod cascade;
mod known_part;
mod origins;
mod reads;
mod resolver;
mod search;
mod source;

use std::rc::Rc;

pub use cascade::follow_replacements;
pub use source::Source;

use super::classify::{AttributePath, Classifier, Difference, difference};
use super::report::{Attribute, Cause, CauseKind, Verdict};
use crate::catalog::Holds;
use crate::iam::{Rendered, render_document};
use crate::tfjson::{Action, Configuration, Plan, ReadError, Redactor, ResourceChange};
use crate::value::Value;
use known_part::OpenStatement;
use origins::UnknownParts;
use resolver::{BlockInstance, Resolver};
use search::CauseSearch;

/// How many deferred documents may be merged into one policy before the rest count as holes.
const MAX_MERGED_DOCUMENTS: usize = 64;

/// A difference for each policy of the planned value that is wholly unknown.
pub fn unknown_policies<'v>(classifier: &Classifier<'v>) -> Vec<Difference<'v>> {
    let is_policy = |row| matches!(classifier.holds(row), Holds::Policy | Holds::GooglePolicy);
    let (mut found, mut pending) = (Vec::new(), vec![(AttributePath::default(), classifier.sides[1])]);
    while let Some((place, value)) = pending.pop() {
        let members = value.members().iter().rev().filter(|(_, member)| member.has_unknown());
        pending.extend(members.map(|(key, member)| (place.member(key), member)));
        let blocks = value.items().iter().enumerate().rev().filter(|(_, item)| item.is_map());
        pending.extend(blocks.map(|(at, item)| (place.item(at, item), item)));
        if *value == Value::Unknown && classifier.rows.at(&place.pattern).is_some_and(is_policy) {
            let attribute = Attribute::new(Verdict::Unknown, "known after apply");
            found.push(difference(attribute, place, &Value::Null, value));
        }
    }
    found
}

pub struct Explainer<'a> {
    resolver: Resolver<'a>,
    redactor: &'a Redactor,
}

impl<'a> Explainer<'a> {
    pub fn new(
        plan: &'a Plan<'a>,
        configuration: &'a Configuration<'a>,
        redactor: &'a Redactor,
        source: Option<Source<'a>>,
    ) -> Self {
        Self { resolver: Resolver::new(plan, configuration, source), redactor }
    }

    /// Adds the causes of an unknown policy and, where it is a deferred document, compares its known part.
    pub fn explain(
        &self,
        resource: &ResourceChange<'_>,
        difference: &mut Difference<'_>,
    ) -> Result<(), ReadError> {
        let search = CauseSearch::of_argument(&self.resolver, resource, &difference.place)?;
        let (attribute, mut budget) = (&mut difference.attribute, MAX_MERGED_DOCUMENTS);
        attribute.hunks.clear();
        attribute.sensitive |= difference.before.is_secret()
            || (resource.change.may_be_sensitive() && resource.values()?.marks(&difference.place.pattern));
        if let Some([document]) = search.documents() {
            let is_create = resource.change.action() == Action::Create;
            let mut open = Vec::new();
            let rendered = self.render(document, &mut budget, &mut attribute.sensitive, &mut open)?;
            known_part::compare(&difference.before.revealed(), rendered, open, is_create, attribute);
            if attribute.sensitive {
                attribute.hunks.clear();
            }
        }
        attribute.causes = search.causes;
        Ok(())
    }

    /// Adds causes to the other configured attributes that turn unknown. What forces a replacement is marked by now.
    pub fn explain_others(
        &self,
        resource: &ResourceChange<'_>,
        differences: &mut [Difference<'_>],
    ) -> Result<(), ReadError> {
        if !resource.change.may_be_unknown() {
            return Ok(());
        }
        let mut configured = None;
        for Difference { attribute, place, after, .. } in differences {
            if !attribute.causes.is_empty() || !after.has_unknown() {
                continue;
            }
            let configured =
                configured.get_or_insert_with(|| self.resolver.open_arguments(&BlockInstance::of(resource)));
            if !configured.iter().any(|name| place.pattern.split('.').next() == Some(name)) {
                continue;
            }
            attribute.causes = CauseSearch::of_argument(&self.resolver, resource, place)?.causes;
            // In a new object, `name = var.name` is also unknown where the variable is null and the provider picks a
            // name. So a trail that ends early proves nothing there.
            let may_be_computed =
                resource.change.action() == Action::Replace && !attribute.forces_replacement;
            attribute
                .causes
                .retain(|cause| cause.kind != CauseKind::Provider && (cause.is_root() || !may_be_computed));
        }
        Ok(())
    }

    pub fn causes_of_read(&self, data: &ResourceChange<'_>) -> Result<Vec<Cause>, ReadError> {
        match self.resolver.instance(&data.address) {
            Some(data) if self.resolver.config(&BlockInstance::of(data)).is_some() => {
                Ok(CauseSearch::of_read(&self.resolver, data)?.causes)
            }
            _ => Ok(Vec::new()),
        }
    }

    /// Renders a deferred `aws_iam_policy_document`, with the deferred documents that it merges. Adds their
    /// statements that have unknown parts to `open`.
    fn render(
        &self,
        document: &ResourceChange<'_>,
        budget: &mut usize,
        sensitive: &mut bool,
        open: &mut Vec<OpenStatement>,
    ) -> Result<Rendered, ReadError> {
        let mut arguments = document.values()?.after;
        *sensitive |= document.change.has_marks() || self.redactor.hides_any_of(&arguments);
        self.trace_statements(document, arguments.at("statement").items(), open)?;
        let (mut may_gain, mut may_lose) = (false, false);
        for argument in ["source_policy_documents", "override_policy_documents"] {
            let Some(slots) = arguments.get_mut(argument).filter(|slots| slots.has_unknown()) else {
                continue;
            };
            let search = CauseSearch::of_argument(
                &self.resolver,
                document,
                &AttributePath::default().member(argument),
            )?;
            let holes: Vec<_> = slots.children_mut().filter(|slot| **slot == Value::Unknown).collect();
            let merged =
                search.documents().filter(|merged| merged.len() == holes.len() && merged.len() <= *budget);
            *budget -= merged.map_or(0, <[_]>::len);
            for (hole, merged) in holes.into_iter().zip(merged.unwrap_or_default()) {
                let rendered = self.render(merged, budget, sensitive, open)?;
                may_gain |= rendered.may_gain_statements;
                may_lose |= rendered.may_lose_named_statements
                    || (rendered.may_gain_statements && argument.starts_with("override"));
                *hole = rendered.document;
            }
        }
        let mut rendered = render_document(&arguments);
        rendered.may_gain_statements |= may_gain;
        rendered.may_lose_named_statements |= may_lose;
        Ok(rendered)
    }

    fn trace_statements(
        &self,
        document: &ResourceChange<'_>,
        blocks: &[Value],
        open: &mut Vec<OpenStatement>,
    ) -> Result<(), ReadError> {
        if !blocks.iter().any(Value::has_unknown) {
            return Ok(());
        }
        let (block, all) = (BlockInstance::of(document), AttributePath::default().member("statement"));
        let trace = |place: &AttributePath, is_shared: bool| {
            let mut traced = CauseSearch::of_argument(&self.resolver, document, place)?.traced;
            traced.is_partial |= is_shared && !self.resolver.has_source(&block);
            UnknownParts::new(&self.resolver, traced, is_shared && blocks.len() > 1).map(Rc::new)
        };
        // With a `dynamic` block, a statement's position does not lead to its source.
        let has_dynamic = self.resolver.static_blocks(&block, "statement") != blocks.len();
        let shared = if has_dynamic { Some(trace(&all, true)?) } else { None };
        for (at, block) in
            blocks.iter().enumerate().filter(|(_, block)| block.is_map() && block.has_unknown())
        {
            let origins = match &shared {
                Some(shared) => Rc::clone(shared),
                None => trace(&all.member(&at.to_string()), false)?,
            };
            let alone = Value::from([("statement", Value::List(vec![block.clone()]))]);
            open.push(OpenStatement { document: render_document(&alone).document, origins });
        }
        Ok(())
    }
}
