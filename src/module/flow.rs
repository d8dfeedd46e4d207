//! Following a value upwards through the expressions around it, to where it leaves them.

use std::borrow::Cow;
use std::rc::Rc;

use super::{Symbol, functions};
use crate::policy::Position;
use crate::syntax::{Dialect, Kind, Node, Part, nfc};

/// A value wrapped deeper than this is given up on, which also ends cycles that keep wrapping it.
const MAX_STEPS: usize = 24;

/// One layer around the value being followed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Key(Rc<str>),
    /// A computed key, or the key of a resource instance.
    AnyKey,
    Item,
    /// The JSON text of what lies inside.
    Encoded,
    /// Something computed from what lies inside, such as its hash.
    Derived,
}

/// Where the followed value sits in the expression reached so far, and what happened to it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flow {
    /// Innermost first.
    pub steps: Vec<Step>,
    /// Its type had to match another's, as in the branches of a conditional.
    pub unified: bool,
    /// It became a set, so its order can no longer be seen.
    pub became_set: bool,
    /// `merge` may have added keys to it.
    pub extended: bool,
    /// A conditional paired its items with another list's, which matters if they may be lists themselves.
    pub is_paired: bool,
    /// It came through a reference, so what stands beside it is out of sight.
    pub was_referenced: bool,
    /// It lies in a map that has an `Effect`.
    pub has_effect: bool,
}

/// An argument of a resource or a data source.
pub struct Argument<'t> {
    pub resource: Symbol<'t>,
    /// The top-level block.
    pub block: Node<'t>,
    /// The attribute, or the nested block.
    pub member: Node<'t>,
    /// Nested block names and the argument's own, joined by dots.
    pub path: String,
}

pub enum Exit<'t> {
    Local(Symbol<'t>),
    Argument(Argument<'t>),
    /// The attribute of a `module` block.
    ModuleInput(Node<'t>),
    Output(Symbol<'t>),
    VariableDefault(Symbol<'t>),
    /// An attribute outside any block, as in `.tfvars` and Terragrunt files.
    TopLevel(&'t str),
    /// The value is the content of its file.
    FileContent,
    /// Only its size or its members are used, not their order.
    Counted,
    /// It is not used at all: another key was selected, say.
    Dropped,
    /// It goes into something whose result may depend on anything about it.
    Opaque(Cow<'static, str>),
}

pub(super) type Passed<'t> = Result<(), Exit<'t>>;

pub(super) fn opaque<'t>(what: impl Into<Cow<'static, str>>) -> Passed<'t> {
    Err(Exit::Opaque(what.into()))
}

/// The name that `.name` or `["name"]` selects.
pub fn field_name(step: Node<'_>) -> Option<Cow<'_, str>> {
    match step.kind() {
        Kind::Field => Some(step.word().into()),
        Kind::Index => step.child(0)?.constant_string(),
        _ => None,
    }
}

impl<'t> Argument<'t> {
    /// The argument that an attribute or a nested block sets, seen through `dynamic` blocks.
    pub fn of(member: Node<'t>) -> Option<Self> {
        let is_dynamic = |node: Node<'_>| node.kind() == Kind::Block && node.name() == "dynamic";
        let mut names = Vec::new();
        let mut node = member;
        while let Some(outer) = node.enclosing_block().filter(|outer| outer.name() != "check") {
            if is_dynamic(node) {
                names.push(node.label(0)?);
            } else if !is_dynamic(outer) {
                names.push(node.name().into());
            } else if node.kind() != Kind::Block {
                return None;
            }
            node = outer;
        }
        names.reverse();
        let resource = Symbol::defined_by(node).filter(|_| matches!(node.name(), "resource" | "data"))?;
        Some(Self { resource, block: node, member, path: names.join(".") })
    }
}

/// Whether a resource or a module call has `count` or `for_each`, so that references select an instance.
pub fn has_instances(block: Node<'_>) -> bool {
    block.attribute("count").is_some() || block.attribute("for_each").is_some()
}

impl Flow {
    pub fn outermost(&self) -> Option<&Step> {
        self.steps.last()
    }

    /// The key under which the value sits, for narrowing a search of references.
    pub fn outermost_key(&self) -> Option<&str> {
        if let Some(Step::Key(key)) = self.outermost() { Some(key) } else { None }
    }

    pub(super) fn is_encoded(&self) -> bool {
        self.steps.contains(&Step::Encoded)
    }

    /// Follows `node` out of its expression. `host` is the string that holds it, if it is embedded JSON.
    pub fn climb<'t>(&mut self, mut node: Node<'t>, mut host: Option<Node<'t>>) -> Exit<'t> {
        loop {
            if self.steps.len() > MAX_STEPS {
                return Exit::Opaque("a structure too deep to follow".into());
            }
            node = match node.parent() {
                Some(parent) if parent.kind() == Kind::Attribute => return attribute_exit(parent),
                Some(parent) => match self.enter(parent, node) {
                    Ok(()) => parent,
                    Err(exit) => return exit,
                },
                None => {
                    if node.tree().dialect() != Dialect::Hcl {
                        self.steps.push(Step::Encoded);
                    }
                    let Some(host) = host.take() else { return Exit::FileContent };
                    host
                }
            };
        }
    }

    /// Follows the value from a traversal that refers to the symbol holding it.
    pub fn climb_from_reference<'t>(&mut self, reference: Node<'t>) -> Exit<'t> {
        self.was_referenced = true;
        let first_step = Symbol::referred_to_by(reference).and_then(|(_, step)| step);
        match self.traverse(first_step) {
            Ok(()) => self.climb(reference, None),
            Err(exit) => exit,
        }
    }

    fn enter<'t>(&mut self, parent: Node<'t>, child: Node<'t>) -> Passed<'t> {
        let is_first = parent.child(0) == Some(child);
        match parent.kind() {
            Kind::Paren | Kind::Interpolation => {}
            Kind::List | Kind::ForList => self.steps.push(Step::Item),
            Kind::ForMap => self.steps.push(Step::AnyKey),
            Kind::Entry if is_first => return opaque("a map key"),
            Kind::Entry => self.steps.push(parent.key().map_or(Step::AnyKey, |key| Step::Key(key.into()))),
            Kind::Map => {
                let is_statement_key =
                    child.key().is_some_and(|key| Position::Statement.under_key(&key).is_some());
                self.has_effect |= is_statement_key && parent.get("Effect").is_some();
            }
            Kind::Spread if parent.parent().is_some_and(|outer| outer.kind() == Kind::ForMap) => {
                self.steps.push(Step::Item);
            }
            Kind::Spread if self.outermost() == Some(&Step::Item) && functions::takes_spread(parent) => {
                self.steps.pop();
            }
            Kind::Conditional if !is_first => return self.enter_branch(parent, child),
            Kind::Call => return functions::enter(self, parent, child),
            Kind::Traversal if is_first => return self.traverse(child.next_sibling()),
            Kind::String if parent.sole_interpolation().is_some() => {}
            Kind::String | Kind::Heredoc | Kind::Template => {
                if self.outermost() != Some(&Step::Encoded) || !is_only_content(parent) {
                    return opaque("a string template");
                }
            }
            Kind::Operation if is_presence_test(parent) => return Err(Exit::Dropped),
            Kind::Clause => return opaque("a `for` expression, as its collection, key or filter"),
            _ => return opaque("an expression that may depend on it"),
        }
        Ok(())
    }

    fn enter_branch<'t>(&mut self, conditional: Node<'t>, branch: Node<'t>) -> Passed<'t> {
        self.unified |= !self.is_encoded();
        // Tuples of one length unify item by item, so items of different types must keep their places.
        let branches = conditional.children().skip(1);
        let is_tuple_of_our_length = |other: Node<'_>| {
            other.kind() == Kind::List && other.children().count() == branch.children().count()
        };
        if self.steps.is_empty() && branches.clone().all(is_tuple_of_our_length) {
            let kinds: Vec<_> =
                branches.flat_map(Node::children).map(|item| item.unwrapped().kind()).collect();
            let is_mixed = kinds
                .iter()
                .any(|kind| *kind != kinds[0] || !matches!(kind, Kind::String | Kind::Number | Kind::Bool));
            if is_mixed && kinds.iter().any(|kind| matches!(kind, Kind::Number | Kind::Bool)) {
                return opaque(PAIRED);
            }
            self.is_paired |= is_mixed;
        }
        Ok(())
    }

    /// Selects a key of the outermost map; `None` is a computed key.
    pub(super) fn select<'t>(&mut self, key: Option<&str>) -> Passed<'t> {
        match (self.steps.pop(), key) {
            (Some(Step::Key(ours)), Some(key)) if nfc(&*ours) != nfc(key) => Err(Exit::Dropped),
            (Some(Step::Key(_) | Step::AnyKey), _) => Ok(()),
            _ => opaque("an index"),
        }
    }

    fn traverse<'t>(&mut self, mut next: Option<Node<'t>>) -> Passed<'t> {
        let mut splats = 0;
        let mut in_attribute_splat = false;
        while let Some(step) = next {
            next = step.next_sibling();
            match step.kind() {
                Kind::Splat => {
                    match self.outermost() {
                        Some(Step::Item | Step::AnyKey) => drop(self.steps.pop()),
                        Some(_) => {}
                        None => return opaque("a splat"),
                    }
                    splats += 1;
                    in_attribute_splat = step.source().starts_with(b".");
                }
                // After `.*`, an index picks from the resulting list.
                Kind::Index if in_attribute_splat => return opaque("an index"),
                _ => self.select(field_name(step).as_deref())?,
            }
        }
        self.steps.extend(std::iter::repeat_n(Step::Item, splats));
        Ok(())
    }
}

pub(super) const PAIRED: &str = "a conditional that pairs items by position";

/// Whether a template is one interpolation with only white space around it.
fn is_only_content(template: Node<'_>) -> bool {
    let text = template.tree().text();
    template.only_child().is_some()
        && template.parts().iter().all(|part| match part {
            Part::Literal(span) => text[span.range()].trim_ascii().is_empty(),
            Part::Sequence(_) => true,
        })
}

/// `x == null` or `x != ""`.
fn is_presence_test(operation: Node<'_>) -> bool {
    let is_nothing = |operand: Node<'_>| matches!(operand.source(), b"null" | b"\"\"");
    operation.children().count() == 2 && operation.children().any(is_nothing)
}

fn attribute_exit(attribute: Node<'_>) -> Exit<'_> {
    let name = attribute.name();
    let Some(block) = attribute.enclosing_block() else { return Exit::TopLevel(name) };
    if let Some(local) = Symbol::defined_by(attribute) {
        return Exit::Local(local);
    }
    match (block.name(), name, Symbol::defined_by(block)) {
        (_, "depends_on", Some(_)) => Exit::Dropped,
        (_, "count" | "for_each", _) => Exit::Opaque(format!("`{name}`").into()),
        ("module", _, Some(_)) => Exit::ModuleInput(attribute),
        ("output", "value", Some(output)) => Exit::Output(output),
        ("variable", "default", Some(variable)) => Exit::VariableDefault(variable),
        _ => Argument::of(attribute).map_or_else(
            || Exit::Opaque(format!("`{name}` of a `{}` block", block.name()).into()),
            Exit::Argument,
        ),
    }
}
