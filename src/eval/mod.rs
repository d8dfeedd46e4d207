//! From expressions to shapes, given a plan.
//!
//! This follows where values come from and computes little. What goes into something that is not computed here is
//! recorded, so that a second evaluation shows everything that an edit changes.

mod blocks;
mod calls;
mod conversions;
mod digest;
mod documents;
mod fit;
mod loops;
mod operators;
mod overrides;
mod read_back;
mod recording;
mod scope;
mod shape;
mod terragrunt;
mod variables;

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use foldhash::HashSet;

pub use digest::Digester;
pub use documents::Documents;
pub use fit::{MAX_COMPARISONS, fit, says};
pub use recording::{Agreements, Dependence, Input, Recording};
pub use scope::{Env, Scope};
pub use shape::{Item, List, MapMembers, Member, Provenance, Sequence, Shape, Spot, Unknown};

use crate::budget::Budget;
use crate::syntax::{Dialect, Kind, Node};
use crate::tfjson::PlanIndex;
use crate::value::Value;
use crate::workspace::Workspace;

/// Bounds on the work for one plan, far above real use. Past them nothing is changed.
const MAX_DEPTH: usize = 600;
const MAX_STEPS: usize = 8_000_000;
/// How many of the strings that went into an unknown value are kept to recognise it by.
const MAX_FRAGMENTS: usize = 16;

/// Names what reads a value, if a message needs that.
type Reader<'r> = &'r dyn Fn() -> String;

/// A plan, with the root module that it is of.
#[derive(Clone, Copy)]
struct Planned<'a> {
    values: &'a PlanIndex<'a>,
    root: &'a Path,
    /// The folder of the Terragrunt unit that ran it.
    unit: Option<&'a Path>,
    documents: &'a Documents,
}

pub struct Evaluator<'a> {
    pub workspace: &'a Workspace<'a>,
    plan: Planned<'a>,
    /// Every module instance met so far, by address.
    scopes: RefCell<BTreeMap<String, Rc<Scope<'a>>>>,
    /// The file of the Terragrunt unit that was planned.
    unit_scope: OnceCell<Rc<Scope<'a>>>,
    /// The list literals of root variables whose items the plan shows in another order.
    reordered: RefCell<HashSet<Spot>>,
    recording: RefCell<Recording>,
    pub budget: Budget,
}

impl<'a> Evaluator<'a> {
    /// `agreements` are those of the source that was planned, if it has been edited since.
    pub fn new(
        workspace: &'a Workspace<'a>,
        documents: &'a Documents,
        values: &'a PlanIndex<'a>,
        root: &'a Path,
        unit: Option<&'a Path>,
        agreements: Agreements,
    ) -> Self {
        Self {
            workspace,
            plan: Planned { values, root, unit, documents },
            scopes: RefCell::default(),
            unit_scope: OnceCell::new(),
            reordered: RefCell::default(),
            recording: Recording { agreements, ..Recording::default() }.into(),
            budget: Budget::of(MAX_STEPS).with_depth(MAX_DEPTH),
        }
    }

    /// Records that `reader` may depend on all of these values. The result is what it computes.
    pub fn consume<'s>(&self, shapes: impl IntoIterator<Item = &'s Shape>, reader: Reader<'_>) -> Shape {
        let mut pending: Vec<_> = shapes.into_iter().collect();
        self.record(Dependence::Value, pending.iter().copied(), reader);
        let mut fragments = Vec::new();
        while let Some(shape) = pending.pop()
            && fragments.len() < MAX_FRAGMENTS
            && self.budget.spend(1)
        {
            match shape {
                Shape::Unknown(inner) => fragments.extend(inner.fragments.iter().cloned()),
                _ => fragments.extend(shape.as_text().map(str::to_owned)),
            }
            pending.extend(shape.children());
        }
        fragments.truncate(MAX_FRAGMENTS);
        Shape::Unknown(Rc::new(Unknown { fragments }))
    }

    pub fn evaluate(&self, env: &Env<'a, '_>, node: Node<'_>) -> Shape {
        let evaluated = self.budget.deeper(|| match node.kind() {
            Kind::Null | Kind::Bool | Kind::Number => self.constant(node),
            Kind::Word => Shape::text(node.word()),
            Kind::String | Kind::Heredoc | Kind::Template | Kind::Interpolation => self.text(env, node),
            Kind::Paren | Kind::Clause => self.first_child(env, node),
            Kind::List => self.list(env, node),
            Kind::Map => self.map(env, node),
            Kind::Conditional => self.conditional(env, node),
            Kind::Call => self.call(env, node),
            Kind::ForList | Kind::ForMap => self.comprehension(env, node),
            Kind::Variable => env.binding(node.word()).unwrap_or_else(Shape::unknown),
            Kind::Traversal => self.traversal(env, node),
            Kind::Operation => self.operation(env, node),
            _ => self.consume(&self.children(env, node), &|| env.describe("an expression")),
        });
        let mut shape = evaluated.unwrap_or_else(Shape::unknown);
        if let Shape::Scalar(_, provenance) = &mut shape
            && (node.is_constant_string() || matches!(node.kind(), Kind::Null | Kind::Bool | Kind::Number))
        {
            *provenance = Spot::new(&env.path, node).into();
        }
        shape
    }

    fn constant(&self, node: Node<'_>) -> Shape {
        let parse = |text: &str| Value::parse(text).unwrap_or(Value::Unknown);
        // In JSON text that is compared with a plan, a number keeps its spelling.
        let is_respelled = node.tree().dialect() == Dialect::Hcl;
        match parse(node.word()) {
            // As a key or in a string, `1.0` is "1".
            Value::Number(number) if is_respelled => Shape::of(&parse(&number.exact())),
            value => Shape::of(&value),
        }
    }

    fn first_child(&self, env: &Env<'a, '_>, node: Node<'_>) -> Shape {
        node.child(0).map_or_else(Shape::unknown, |child| self.evaluate(env, child))
    }

    fn children(&self, env: &Env<'a, '_>, node: Node<'_>) -> Vec<Shape> {
        node.children().map(|child| self.evaluate(env, child)).collect()
    }

    fn list(&self, env: &Env<'a, '_>, node: Node<'_>) -> Shape {
        let literal = Spot::new(&env.path, node);
        let item = |(index, shape)| Item { shape, origin: Some((literal.clone(), index)) };
        List {
            items: self.children(env, node).into_iter().enumerate().map(item).collect(),
            literal: Some(literal),
            ..List::default()
        }
        .into()
    }

    fn member(&self, env: &Env<'a, '_>, value: Node<'_>) -> Member {
        let written_at = if env.is_in_resource { Some(Spot::new(&env.path, value)) } else { None };
        Member { shape: self.evaluate(env, value), written_at }
    }

    fn map(&self, env: &Env<'a, '_>, node: Node<'_>) -> Shape {
        let entries = node
            .children()
            .filter_map(|entry| Some((self.first_child(env, entry), self.member(env, entry.value()?))));
        self.keyed(env, entries.collect(), Some(Spot::new(&env.path, node)))
    }

    /// A map, if all its keys are known.
    fn keyed(&self, env: &Env<'a, '_>, entries: Vec<(Shape, Member)>, literal: Option<Spot>) -> Shape {
        let members = entries.iter().map(|(key, member)| Some((key.as_text()?.to_owned(), member.clone())));
        members.collect::<Option<_>>().map_or_else(
            || {
                let reader = || env.describe("a map with a computed key");
                self.record(Dependence::Content, entries.iter().map(|(key, _)| key), &reader);
                self.consume(entries.iter().map(|(_, member)| &member.shape), &reader)
            },
            |members| Shape::map(members, literal),
        )
    }

    fn conditional(&self, env: &Env<'a, '_>, node: Node<'_>) -> Shape {
        let reader = || env.describe("a conditional");
        let Some(parts) = node.as_conditional() else { return Shape::unknown() };
        let [if_true, if_false] = parts.branches;
        let (taken, other) = match self.evaluate(env, parts.condition).as_text() {
            Some("true") => (self.evaluate(env, if_true), if_false),
            Some("false") => (self.evaluate(env, if_false), if_true),
            _ => {
                let branches = parts.branches.map(|branch| self.evaluate(env, branch));
                self.record_branches(&branches, &reader);
                return self.converted(&self.either(env, branches));
            }
        };
        // The branch that is not taken still has a say in the type, unless there is nothing to convert.
        let has_final_type = match &taken {
            Shape::Scalar(value, _) => matches!(value, Value::Null | Value::String(_)),
            Shape::List(_) | Shape::Map(_) => taken.children().is_empty(),
            Shape::Encoded(_) => true,
            Shape::Unknown(_) => false,
        };
        if has_final_type {
            self.record(Dependence::Types, [&taken], &reader);
            return taken;
        }
        self.record_branches(&[taken.clone(), self.evaluate(env, other)], &reader);
        if other.kind() == Kind::Null { taken } else { self.converted(&taken) }
    }

    /// One of two values. The items of two lists are later told apart by their values.
    fn either(&self, env: &Env<'a, '_>, choices: [Shape; 2]) -> Shape {
        match &choices {
            [only, other] | [other, only] if other.is_null() && only.as_text().is_none() => only.clone(),
            [Shape::List(_), Shape::List(_) | Shape::Unknown(_)] | [Shape::Unknown(_), Shape::List(_)] => {
                let lists = choices.iter().flat_map(|choice| match choice {
                    Shape::List(list) if list.choices.is_empty() => vec![list.clone()],
                    Shape::List(list) => list.choices.clone(),
                    _ => vec![Rc::new(List::unknown(Sequence::Tuple))],
                });
                List { is_filtered: true, choices: lists.collect(), ..self.concatenate(env, &choices) }.into()
            }
            _ => self.consume(&choices, &|| env.describe("a choice that the plan does not settle")),
        }
    }

    fn concatenate(&self, env: &Env<'a, '_>, parts: &[Shape]) -> List {
        let mut joined = List::default();
        for part in parts {
            match part {
                Shape::List(list) if self.budget.spend(list.items.len()) => joined.append(list),
                _ => {
                    self.consume([part], &|| env.describe("an expression"));
                    joined.append(&List::unknown(joined.sequence));
                }
            }
        }
        if let [Shape::List(only)] = parts {
            joined.literal.clone_from(&only.literal);
        }
        joined
    }

    fn traversal(&self, env: &Env<'a, '_>, node: Node<'_>) -> Shape {
        let (base, step) = self
            .reference(env, node)
            .unwrap_or_else(|| (self.first_child(env, node), node.children().nth(1)));
        self.steps_from(env, base, step)
    }

    fn steps_from(&self, env: &Env<'a, '_>, mut shape: Shape, mut next: Option<Node<'_>>) -> Shape {
        while let Some(step) = next {
            next = step.next_sibling();
            // After `.*`, an index picks from the resulting list.
            let takes_all_steps = || {
                let mut rest = std::iter::successors(next, |step| step.next_sibling());
                step.source().starts_with(b"[") || rest.all(|step| step.kind() != Kind::Index)
            };
            shape = match (step.kind(), &shape) {
                (Kind::Field, _) => self.select(env, &shape, &Shape::text(step.word())),
                (Kind::Index, _) => self.select(env, &shape, &self.first_child(env, step)),
                (_, Shape::List(list)) if takes_all_steps() => {
                    let each = |item: &Item| Item {
                        shape: self.steps_from(env, item.shape.clone(), next),
                        ..item.clone()
                    };
                    return list.with_items(list.items.iter().map(each).collect()).into();
                }
                _ => self.consume([&shape], &|| env.describe("a splat")),
            };
        }
        shape
    }

    fn select(&self, env: &Env<'a, '_>, collection: &Shape, key: &Shape) -> Shape {
        let reader = || env.describe("an index");
        match (collection, key.as_text()) {
            (Shape::Map(members), Some(key)) => {
                members.get(key).map_or_else(Shape::unknown, |member| member.shape.clone())
            }
            (Shape::List(list), Some(index)) if self.has_known_positions(list) => {
                self.record(Dependence::Positions, [collection], &reader);
                let item = index.parse().ok().and_then(|index: usize| list.items.get(index));
                item.map_or_else(Shape::unknown, |item| item.shape.clone())
            }
            // An instance that the plan does not have reads nothing.
            (Shape::Map(_), None) if env.is_hypothetical => Shape::unknown(),
            (Shape::Map(members), None)
                if members.values().all(|member| matches!(member.shape, Shape::List(_))) =>
            {
                let lists = members.values().map(|member| member.shape.clone());
                lists.reduce(|so_far, next| self.either(env, [so_far, next])).unwrap_or_else(Shape::unknown)
            }
            _ => self.consume([collection, key], &reader),
        }
    }
}
