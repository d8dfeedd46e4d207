//! From an expression to all the strings that it may give.
//!
//! The answer may hold too much and never too little. Both branches of a conditional count, and whatever is not
//! computed is unknown.

mod collections;
mod conditions;
mod functions;
mod loops;
mod path_functions;
mod possible;
mod scope;
mod spelled;
mod terragrunt;
mod types;

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;

pub use collections::{Held, Visited};
pub use possible::{Choice, Lazy, Possible};
pub use scope::{Caller, Root, Scope, ScopeId, Start};

use crate::budget::Budget;
use crate::syntax::{Kind, Node, Part};
use crate::text::Pattern;
use crate::value::Value;
use crate::workspace::{FileKind, Site, SourceFile, UNKNOWN_TEXT, UnitFile, Workspace};
use possible::{Entry, Order, Pending};

/// Bounds on the work for one root module, far above real use. Past them any file may be named.
const MAX_DEPTH: usize = 400;
const MAX_STEPS: usize = 8_000_000;
/// A string with several interpolations has no more choices than this, or than one of them has.
const MAX_COMBINATIONS: usize = 1024;

/// Where an expression stands.
#[derive(Clone)]
pub struct Env {
    pub scope: ScopeId,
    file: Option<Arc<SourceFile>>,
    /// The variables of the `for` expressions that are being gone through; the innermost last.
    bindings: Vec<(Rc<str>, Lazy)>,
    /// In a template file, the map that it is rendered with.
    template_variables: Option<Possible>,
}

impl Env {
    /// For nodes of a tree that does not last. The members of their collections are resolved at once.
    pub fn new(scope: ScopeId) -> Rc<Self> {
        Rc::new(Self { scope, file: None, bindings: Vec::new(), template_variables: None })
    }

    pub fn in_file(scope: ScopeId, file: &Arc<SourceFile>) -> Rc<Self> {
        Rc::new(Self { scope, file: Some(file.clone()), bindings: Vec::new(), template_variables: None })
    }

    pub fn in_template(scope: ScopeId, variables: Possible) -> Rc<Self> {
        Rc::new(Self { scope, file: None, bindings: Vec::new(), template_variables: Some(variables) })
    }
}

pub struct Resolver<'w> {
    pub workspace: &'w Workspace<'w>,
    scopes: RefCell<Vec<Rc<Scope<'w>>>>,
    unit_scopes: RefCell<HashMap<UnitFile, ScopeId>>,
    pub budget: Budget,
}

impl<'w> Resolver<'w> {
    pub fn new(workspace: &'w Workspace<'w>) -> Self {
        Self {
            workspace,
            scopes: RefCell::default(),
            unit_scopes: RefCell::default(),
            budget: Budget::of(MAX_STEPS).with_depth(MAX_DEPTH),
        }
    }

    pub fn resolve(&self, env: &Rc<Env>, node: Node<'_>) -> Possible {
        self.deeper(|| match node.kind() {
            Kind::Null => Choice::Null.into(),
            Kind::Bool | Kind::Word => Possible::text(node.word()),
            // As a key or in a string, `1.0` is "1".
            Kind::Number => match Value::parse(node.word()) {
                Ok(Value::Number(number)) => Possible::text(number.exact()),
                _ => Possible::unknown(),
            },
            Kind::String | Kind::Heredoc => self.string(env, node),
            Kind::Paren | Kind::Clause | Kind::Interpolation | Kind::Spread => self.first_child(env, node),
            Kind::List => Possible::sequence(Order::Exact, node.children().map(|item| self.later(env, item))),
            Kind::Map => self.map(env, node),
            Kind::Conditional => Possible::any_of(node.children().skip(1).map(|it| self.resolve(env, it))),
            Kind::Call => self.call(env, node),
            Kind::ForList | Kind::ForMap => self.comprehension(env, node),
            Kind::Variable => self.loop_variable(env, node).unwrap_or_else(Possible::unknown),
            Kind::Traversal => self.traversal(env, node),
            Kind::Operation => self.operation(env, node),
            _ => Possible::unknown(),
        })
    }

    fn deeper(&self, resolve: impl FnOnce() -> Possible) -> Possible {
        let value = self.budget.deeper(resolve).unwrap_or_else(Possible::unknown);
        self.budget.spend(value.choices().len() / 8);
        value
    }

    fn first_child(&self, env: &Rc<Env>, node: Node<'_>) -> Possible {
        node.child(0).map_or_else(Possible::unknown, |child| self.resolve(env, child))
    }

    fn later(&self, env: &Rc<Env>, node: Node<'_>) -> Lazy {
        match &env.file {
            Some(file) => Pending::Expression(env.clone(), Site::new(file, node.id())).into(),
            None => self.resolve(env, node).into(),
        }
    }

    pub fn force(&self, lazy: &Lazy) -> Possible {
        if let Pending::Resolved(value) = &*lazy.0.borrow() {
            return value.clone();
        }
        // A value that needs itself finds this.
        let value = match lazy.0.replace(Pending::Resolved(Possible::unknown())) {
            Pending::Expression(env, site) => self.resolve(&env, site.node()),
            Pending::Member(collection, key) => self.deeper(|| self.member(&collection, &key)),
            Pending::Typed(given, env, site) => self.deeper(|| self.typed(&self.force(&given), &env, &site)),
            Pending::Converted(given) => self.deeper(|| self.converted(&self.force(&given))),
            Pending::Resolved(value) => value,
        };
        lazy.0.replace(Pending::Resolved(value.clone()));
        value
    }

    fn map(&self, env: &Rc<Env>, node: Node<'_>) -> Possible {
        let entry = |entry: Node<'_>| {
            let value = self.later(env, entry.value()?);
            Some(Entry { key: self.first_child(env, entry), value, is_certain: true })
        };
        Choice::Map(node.children().filter_map(entry).collect()).into()
    }

    fn string(&self, env: &Rc<Env>, node: Node<'_>) -> Possible {
        if let Some(inner) = node.sole_interpolation() {
            return self.resolve(env, inner);
        }
        let is_generated = env.file.as_ref().is_some_and(|file| file.kind() == FileKind::Generated);
        let literal = |text: String| match is_generated {
            true => Possible::text(Pattern::with_gaps_for(&text, UNKNOWN_TEXT)),
            false => Possible::text(text),
        };
        if let Some(text) = node.constant_string() {
            return literal(text.into_owned());
        }
        let part = |part| match part {
            Part::Literal(span) => literal(node.literal_text(span)),
            // What stands on its two sides need not touch.
            Part::Sequence(directive) if directive.kind() == Kind::Directive => {
                Possible::new(vec![Choice::Text(" ".into())], vec![self.first_child(env, directive).into()])
            }
            Part::Sequence(interpolation) => self.resolve(env, interpolation),
        };
        let text = self.joined(&node.parts().into_iter().map(part).collect::<Vec<_>>());
        // Directives, strip markers and a heredoc's indentation change the text around the parts.
        let is_plain = |sequence: Node<'_>| {
            let source = sequence.source();
            sequence.kind() == Kind::Interpolation && !source.starts_with(b"${~") && !source.ends_with(b"~}")
        };
        if node.kind() == Kind::String && node.children().all(is_plain) {
            text
        } else {
            Possible::made_of([text])
        }
    }

    /// The text that `parts` make end to end, for every choice in each of them.
    fn joined(&self, parts: &[Possible]) -> Possible {
        let mut texts = vec![Pattern::from("")];
        let mut inputs = Vec::new();
        for part in parts {
            let mut ends: Vec<_> = part.texts().collect();
            let is_too_many =
                texts.len() > 1 && ends.len() > 1 && texts.len() * ends.len() > MAX_COMBINATIONS;
            let bytes = |texts: &[Pattern]| texts.iter().map(Pattern::size).sum::<usize>();
            if is_too_many
                || !self.budget.spend((bytes(&texts) * ends.len() + bytes(&ends) * texts.len()) / 32)
            {
                ends = vec![Pattern::unknown()];
                inputs.push(part.clone().into());
            }
            inputs.extend_from_slice(part.inputs());
            texts = match &ends[..] {
                [end] => texts.into_iter().map(|start| start.and(end.clone())).collect(),
                _ => texts
                    .iter()
                    .flat_map(|start| ends.iter().map(|end| start.clone().and(end.clone())))
                    .collect(),
            };
        }
        Possible::new(texts.into_iter().map(Choice::Text).collect(), inputs)
    }

    fn traversal(&self, env: &Rc<Env>, node: Node<'_>) -> Possible {
        let Some(first) = node.child(0) else { return Possible::unknown() };
        let (base, step) = if first.kind() != Kind::Variable {
            (self.resolve(env, first), first.next_sibling())
        } else if let Some(value) = self.loop_variable(env, first) {
            (value, first.next_sibling())
        } else {
            self.reference(env, node).unwrap_or_else(|| (Possible::unknown(), None))
        };
        self.after_steps(env, base, step)
    }

    fn after_steps(&self, env: &Rc<Env>, mut value: Possible, mut next: Option<Node<'_>>) -> Possible {
        while let Some(step) = next {
            next = step.next_sibling();
            value = match step.kind() {
                Kind::Field => self.member(&value, &Possible::text(step.word())),
                Kind::Index => self.member(&value, &self.first_child(env, step)),
                _ => return self.splat(env, &value, step),
            };
        }
        value
    }

    fn splat(&self, env: &Rc<Env>, value: &Possible, splat: Node<'_>) -> Possible {
        // After `.*`, an index picks from the resulting list.
        let mut rest = std::iter::successors(splat.next_sibling(), |step| step.next_sibling());
        if splat.source().starts_with(b".") && rest.any(|step| step.kind() == Kind::Index) {
            return Possible::made_of([value.clone()]);
        }
        let select =
            |item: Possible| Lazy::from(self.deeper(|| self.after_steps(env, item, splat.next_sibling())));
        value.flat_map(|choice| match choice {
            Choice::Sequence(order, items) => {
                let order = if *order == Order::Exact { Order::Exact } else { Order::Unknown };
                Possible::sequence(order, items.iter().map(|item| select(self.force(item))))
            }
            // A splat takes anything else for a list of one, and what is unknown may be either.
            other => Possible::sequence(Order::Unknown, [select(other.clone().into())]),
        })
    }
}
