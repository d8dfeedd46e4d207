//! Why a value is known only after apply, and what can already be said about a policy that is.

mod cascade;
mod known_part;
mod origins;
mod reads;
mod resolver;
mod search;
mod sensitivity;
mod source;
mod written;

use std::cell::OnceCell;
use std::rc::Rc;

pub use cascade::follow_replacements;
pub use source::Source;
pub use written::Evaluation;

use super::classify::{Difference, Naming};
use super::report::{Attribute, Cause, CauseKind, Verdict};
use crate::catalog::Holds;
use crate::diff::Resource;
use crate::eval::Evaluator;
use crate::iam::{Rendered, render_document};
use crate::lang::ValuePath;
use crate::tfjson::{Action, Configuration, Instance, Plan, ReadError, ResourceChange, Secrets};
use crate::value::Value;
use known_part::{KNOWN_SO_FAR, OpenStatement};
use origins::UnknownParts;
use resolver::{BlockInstance, Resolver};
use search::CauseSearch;
use sensitivity::{Literals, Sensitivity};
use written::{Written, written_policy};

/// How many deferred documents may be merged into one policy before the rest count as holes.
const MAX_MERGED_DOCUMENTS: usize = 64;
/// Each traced statement is tried against each old one that it fits. In a document with more unknown statements none is
/// traced, so its policy is never expected to be equal.
const MAX_TRACED_STATEMENTS: usize = 100;

/// A difference for each policy of the planned value that is wholly unknown.
pub fn unknown_policies(resource: Resource<'_>) -> Vec<Difference<'_>> {
    let planned = resource.root().without_stored();
    let mut pending: Vec<_> = vec![(planned, Naming::default())];
    let mut found = Vec::new();
    while let Some((node, naming)) = pending.pop() {
        let members = node.after().members().iter().rev().filter(|(_, member)| member.has_unknown());
        pending.extend(members.map(|(key, _)| (node.member(key), naming.member(key))));
        let blocks = node.after().items().iter().enumerate().rev().filter(|(_, item)| item.is_map());
        pending.extend(blocks.map(|(at, item)| (node.planned_item(at), naming.item(at, item))));
        if *node.after() == Value::Unknown
            && matches!(node.holds(), Some(Holds::Policy | Holds::GooglePolicy))
        {
            found.push(Difference::new(Attribute::new(Verdict::Unknown, "known after apply"), node, naming));
        }
    }
    found
}

pub struct Explainer<'a> {
    resolver: Resolver<'a>,
    evaluation: Option<&'a Evaluation<'a>>,
    evaluator: OnceCell<Evaluator<'a>>,
    sensitivity: Sensitivity,
}

/// What can be told of a policy that is known after apply.
pub struct KnownPart {
    pub place: ValuePath,
    /// With holes. It is a secret if anything sensitive goes into it.
    pub policy: Value,
    pub evidence: Evidence,
}

/// What shows the known part. Only the first can prove that a policy grants no more.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Evidence {
    /// The plan has the document, and the source shows that the policy is just that.
    Document,
    /// Plan JSON would hide a function around the document, such as `replace`.
    DocumentWithoutSource,
    /// It may be another revision than the one that was planned.
    Source,
}

impl KnownPart {
    fn new(place: &ValuePath, rendered: &Rendered, evidence: Evidence, is_hidden: bool) -> Self {
        let mut policy =
            if rendered.may_lose_named_statements { Value::Unknown } else { rendered.document.clone() };
        if rendered.may_gain_statements {
            let known = policy.at("Statement").items().iter().cloned();
            policy.set("Statement", known.chain([Value::Unknown]).collect());
        }
        if is_hidden {
            policy = Value::Secret(Box::new(policy));
        }
        Self { place: place.clone(), policy, evidence }
    }
}

#[derive(Default)]
pub struct Explained {
    /// What the documents that the policy comes from mark as sensitive.
    pub secrets: Secrets,
    pub known_part: Option<KnownPart>,
}

/// How much of an unknown policy a report may show.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Secrecy {
    /// The user has asked to see everything.
    Off,
    Unmarked,
    /// The plan marks the policy, or the one that it replaces.
    Marked,
}

/// What the documents that make up one deferred policy hold beside their text.
struct Parts {
    /// How many more documents may be merged.
    budget: usize,
    /// The statements that have unknown parts.
    open: Vec<OpenStatement>,
    secrets: Secrets,
}

impl<'a> Explainer<'a> {
    pub fn new(
        plan: &'a Plan<'a>,
        configuration: &'a Configuration<'a>,
        evaluation: Option<&'a Evaluation<'a>>,
    ) -> Self {
        Self {
            resolver: Resolver::new(plan, configuration, evaluation.map(Evaluation::source)),
            evaluation,
            evaluator: OnceCell::new(),
            sensitivity: Sensitivity::default(),
        }
    }

    /// Adds the causes of an unknown policy, and compares its known part where a deferred document or the source
    /// shows one.
    pub fn explain(
        &self,
        resource: &ResourceChange<'_>,
        difference: &mut Difference<'_>,
        secrecy: Secrecy,
    ) -> Result<Explained, ReadError> {
        let Difference { attribute, node, block_name } = difference;
        let search = CauseSearch::of_argument(&self.resolver, resource, &node.path, block_name.as_deref())?;
        attribute.hunks.clear();
        attribute.sensitive |= secrecy == Secrecy::Marked;
        attribute.causes.clone_from(&search.causes);
        let Some([document]) = search.documents() else {
            let agrees_with_plan = !search.traced.lacks_source;
            let known_part =
                if agrees_with_plan { self.see_written(resource, difference, secrecy) } else { None };
            return Ok(Explained { known_part, ..Explained::default() });
        };
        let mut parts = Parts { budget: MAX_MERGED_DOCUMENTS, open: Vec::new(), secrets: Secrets::default() };
        let is_create = resource.change.action() == Action::Create;
        let rendered = self.render(document, &mut parts)?;
        let evidence =
            if search.traced.lacks_source { Evidence::DocumentWithoutSource } else { Evidence::Document };
        let known_part = KnownPart::new(&node.path, &rendered, evidence, secrecy == Secrecy::Marked);
        let lacks_source = search.traced.lacks_source || parts.open.iter().any(|it| it.origins.lacks_source);
        known_part::compare(&node.before().revealed(), rendered, parts.open, is_create, None, attribute);
        attribute.source_shows_equal = attribute.expected_equal && !lacks_source;
        if secrecy == Secrecy::Marked {
            attribute.hunks.clear();
        }
        Ok(Explained { secrets: parts.secrets, known_part: Some(known_part) })
    }

    /// Compares the policy that the source writes with the current one.
    fn see_written(
        &self,
        resource: &ResourceChange<'_>,
        difference: &mut Difference<'_>,
        secrecy: Secrecy,
    ) -> Option<KnownPart> {
        let Difference { attribute, node, block_name } = difference;
        let block = BlockInstance::of(resource);
        let site = self.resolver.definition(&block.scope, &block.address)?;
        let evaluation = self.evaluation.filter(|_| attribute.causes.iter().any(Cause::needs_remedy))?;
        let evaluator = self.evaluator.get_or_init(|| evaluation.evaluator());
        let Written { rendered, has_gaps } =
            written_policy(evaluator, resource, &node.path, block_name.as_deref())?;

        let is_sensitive = match secrecy {
            Secrecy::Off => false,
            Secrecy::Unmarked => {
                self.sensitivity.may_reach(&self.resolver, &block, &Vec::from_iter(node.path.keys()))
            }
            Secrecy::Marked => true,
        };
        let literals = || site.node().attribute(node.path.argument()).map(Literals::of).unwrap_or_default();
        let shown = is_sensitive.then(literals);
        let known_part = KnownPart::new(&node.path, &rendered, Evidence::Source, is_sensitive);
        let is_create = resource.change.action() == Action::Create;
        known_part::compare(
            &node.before().revealed(),
            rendered,
            Vec::new(),
            is_create,
            shown.as_ref(),
            attribute,
        );
        attribute.sensitive |= is_sensitive;
        // A gap may stand for just what seems to go. And nothing was traced, so nothing is expected to return.
        if has_gaps || attribute.expected_equal {
            attribute.expected_equal = false;
            attribute.verdict = Verdict::Unknown;
            attribute.reasons = vec![KNOWN_SO_FAR.into()];
        }
        Some(known_part)
    }

    /// The one resource whose ARN or id an unknown argument is, as it is.
    pub fn named_by(&self, resource: &ResourceChange<'_>, argument: &str) -> Option<Instance<'a>> {
        let place = ValuePath::default().member(argument);
        let traced = CauseSearch::of_argument(&self.resolver, resource, &place, None).ok()?.traced;
        let is_plain = !traced.is_partial && !traced.is_transformed && traced.templates.is_empty();
        match &traced.attributes[..] {
            [(named, attribute)] if is_plain && matches!(attribute.as_str(), "arn" | "id") => Some(named),
            _ => None,
        }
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
        for Difference { attribute, node, block_name } in differences {
            if !attribute.causes.is_empty() || !node.after().has_unknown() {
                continue;
            }
            let configured =
                configured.get_or_insert_with(|| self.resolver.open_arguments(&BlockInstance::of(resource)));
            if !configured.iter().any(|name| node.path.argument() == name) {
                continue;
            }
            attribute.causes =
                CauseSearch::of_argument(&self.resolver, resource, &node.path, block_name.as_deref())?.causes;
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

    pub fn dynamic_blocks(&self, resource: &ResourceChange<'_>) -> Vec<String> {
        self.resolver.dynamic_blocks(&BlockInstance::of(resource))
    }

    /// Whether `argument` is a `dynamic` block or holds one; `None` without the source.
    pub fn has_dynamic_block(&self, resource: &ResourceChange<'_>, argument: &str) -> Option<bool> {
        self.resolver.has_dynamic_block(&BlockInstance::of(resource), argument)
    }

    pub fn causes_of_read(&self, data: &ResourceChange<'_>) -> Result<Vec<Cause>, ReadError> {
        match self.resolver.instance(&data.address) {
            Some(data) if self.resolver.config(&BlockInstance::of(data)).is_some() => {
                Ok(CauseSearch::of_read(&self.resolver, data)?.causes)
            }
            _ => Ok(Vec::new()),
        }
    }

    /// Renders a deferred `aws_iam_policy_document`, with the deferred documents that it merges.
    fn render(&self, document: &ResourceChange<'_>, parts: &mut Parts) -> Result<Rendered, ReadError> {
        let change = document.values()?;
        parts.secrets.learn_change(&change);
        let mut arguments = change.after;
        self.trace_statements(document, arguments.at("statement").items(), &mut parts.open)?;
        let (mut may_gain, mut may_lose) = (false, false);
        for argument in ["source_policy_documents", "override_policy_documents"] {
            let Some(slots) = arguments.get_mut(argument).filter(|slots| slots.has_unknown()) else {
                continue;
            };
            let search = CauseSearch::of_argument(
                &self.resolver,
                document,
                &ValuePath::default().member(argument),
                None,
            )?;
            let holes: Vec<_> = slots.children_mut().filter(|slot| **slot == Value::Unknown).collect();
            let merged = search
                .documents()
                .filter(|merged| merged.len() == holes.len() && merged.len() <= parts.budget);
            parts.budget -= merged.map_or(0, <[_]>::len);
            for (hole, merged) in holes.into_iter().zip(merged.unwrap_or_default()) {
                let rendered = self.render(merged, parts)?;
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
        if !(1..=MAX_TRACED_STATEMENTS).contains(&blocks.iter().filter(|block| block.has_unknown()).count()) {
            return Ok(());
        }
        let (block, all) = (BlockInstance::of(document), ValuePath::default().member("statement"));
        let trace = |place: &ValuePath, is_shared: bool| {
            let mut traced = CauseSearch::of_argument(&self.resolver, document, place, None)?.traced;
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
