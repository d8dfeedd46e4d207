//! The policy that the source writes with `jsonencode`, a heredoc or a template, evaluated against the plan.

use std::cell::OnceCell;
use std::path::PathBuf;
use std::rc::Rc;

use super::source::Source;
use crate::eval::{Documents, Evaluator, Scope, Shape};
use crate::iam::Rendered;
use crate::lang::{Symbol, ValuePath, module_steps};
use crate::paths::{self, terragrunt_source};
use crate::tfjson::{Plan, PlanIndex, ResourceChange, decode};
use crate::value::Value;
use crate::workspace::Workspace;

/// All that an evaluator borrows. Nothing is read until a policy is unknown.
pub struct Evaluation<'a> {
    plan: &'a Plan<'a>,
    source: Source<'a>,
    workspace: Workspace<'a>,
    documents: Documents,
    index: OnceCell<PlanIndex<'a>>,
    /// The root module, if `source` is a Terragrunt unit.
    module_of_unit: OnceCell<Option<PathBuf>>,
}

impl<'a> Evaluation<'a> {
    pub fn new(plan: &'a Plan<'a>, source: Source<'a>) -> Self {
        Self {
            plan,
            source,
            workspace: paths::workspace(source.files),
            documents: Documents::default(),
            index: OnceCell::new(),
            module_of_unit: OnceCell::new(),
        }
    }

    pub fn source(&self) -> Source<'a> {
        self.source
    }

    pub(super) fn evaluator(&'a self) -> Evaluator<'a> {
        let Source { files, root } = self.source;
        let index = self.index.get_or_init(|| PlanIndex::new(self.plan));
        match self.module_of_unit.get_or_init(|| terragrunt_source(files, root)) {
            Some(module) => Evaluator::new(
                &self.workspace,
                &self.documents,
                index,
                module,
                Some(root),
                Default::default(),
            ),
            None => Evaluator::new(&self.workspace, &self.documents, index, root, None, Default::default()),
        }
    }
}

pub struct Written {
    pub rendered: Rendered,
    /// A hole in a list may stand for any number of values.
    pub has_gaps: bool,
}

/// The policy at `place` of a resource, unless the source hides all its statements. `block_name` picks among blocks.
pub fn written_policy(
    evaluator: &Evaluator<'_>,
    resource: &ResourceChange<'_>,
    place: &ValuePath,
    block_name: Option<&str>,
) -> Option<Written> {
    let scope = scope_of(evaluator, &resource.module_address)?;
    let symbol = Symbol::new(&*resource.resource_type, &*resource.name);
    let block = scope.module.definition(&symbol).filter(|_| !scope.is_overridden(&symbol))?;
    let arguments = evaluator.resource(&scope, &block, &decode(resource.index));
    let policy = place.keys().try_fold(&arguments, |shape, key| member(shape, key, block_name))?;
    let Shape::Map(members) = policy.as_encoded().filter(|_| !evaluator.budget.is_spent())? else {
        return None;
    };

    let mut has_gaps = false;
    let (known, may_gain_statements) = known_statements(&members.get("Statement")?.shape)?;
    let mut document = Value::Map(Vec::new());
    for (key, member) in members.iter().filter(|(key, _)| *key != "Statement") {
        document.set(key, value_of(&member.shape, &mut has_gaps));
    }
    document.set("Statement", known.into_iter().map(|it| value_of(it, &mut has_gaps)).collect());
    let rendered = Rendered { document, may_gain_statements, may_lose_named_statements: false };
    Some(Written { rendered, has_gaps })
}

fn scope_of<'a>(evaluator: &Evaluator<'a>, module_address: &str) -> Option<Rc<Scope<'a>>> {
    module_steps(module_address).try_fold(evaluator.root_scope(), |caller, step| {
        let call = caller.module.definition(&Symbol::new("module", step.name))?;
        evaluator.called_scopes(&caller, &call)?.into_iter().find(|called| called.address == step.address)
    })
}

/// A plan orders repeated blocks in its own way, so only a name tells which one is meant.
fn member<'s>(shape: &'s Shape, key: &str, block_name: Option<&str>) -> Option<&'s Shape> {
    match shape {
        Shape::Map(members) => Some(&members.get(key)?.shape),
        Shape::List(blocks) if blocks.is_exact() && blocks.items.len() == 1 => {
            member(&blocks.items[0].shape, key, None)
        }
        Shape::List(blocks) => {
            let name = block_name?;
            let is_named =
                |block: &&Shape| member(block, "name", None).and_then(Shape::as_text) == Some(name);
            member(blocks.items.iter().map(|item| &item.shape).find(is_named)?, key, None)
        }
        _ => None,
    }
}

/// The statements that are certain to be there, and whether others may join them.
fn known_statements(statements: &Shape) -> Option<(Vec<&Shape>, bool)> {
    match statements {
        Shape::Map(_) => Some((vec![statements], false)),
        Shape::List(list) if !list.is_filtered => {
            let mut known = statements.children();
            known.retain(|statement| matches!(statement, Shape::Map(_)));
            let may_gain = !list.gaps.is_empty() || known.len() < list.items.len();
            (!known.is_empty()).then_some((known, may_gain))
        }
        _ => None,
    }
}

fn value_of(shape: &Shape, has_gaps: &mut bool) -> Value {
    match shape {
        Shape::Scalar(value, _) => value.clone(),
        Shape::Map(members) => {
            Value::Map(members.iter().map(|(key, it)| (key.clone(), value_of(&it.shape, has_gaps))).collect())
        }
        Shape::List(list) if !list.is_filtered && (list.gaps.is_empty() || !list.items.is_empty()) => {
            *has_gaps |= !list.gaps.is_empty();
            let items = list.items.iter().map(|item| value_of(&item.shape, has_gaps));
            items.chain(list.gaps.first().map(|_| Value::Unknown)).collect()
        }
        _ => Value::Unknown,
    }
}
