//! Following a value upwards through the expressions around it, to where it leaves them.

use std::rc::Rc;

use super::{Consumer, Loop, functions};
use crate::iam::Position;
use crate::lang::{Argument, Function, Symbol};
use crate::syntax::{Dialect, Kind, Node, Part, Tree};
use crate::text::nfc;

/// A value wrapped deeper than this is given up on, which also ends cycles that keep wrapping it.
const MAX_STEPS: usize = 24;

/// One layer around the value being followed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Key(Rc<str>),
    /// A computed key, or the key of an instance of a block with `for_each`.
    AnyKey,
    /// An instance of a block with `count`.
    Instance,
    Item,
    /// The JSON text of what lies inside.
    Encoded,
    /// Something computed from what lies inside, such as its hash.
    Derived,
}

bitflags::bitflags! {
    /// What a value passed through on its way.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Passage: u8 {
        /// A conditional, a function or a type constraint. What these do to types is not modelled, so they refuse
        /// every edit that changes a type or a length: `c ? { Action = ["a"] } : { Action = ["a", "b"] }`.
        const CONVERTED = 1;
        /// `flatten`, so its items may be lists. It refuses those edits too.
        const FLATTENED = 1 << 1;
        /// `merge`, which may have added keys to it.
        const EXTENDED = 1 << 2;
        /// A loop, an index, other JSON text or the border of a module, beyond which a rule may have no business.
        const FAR = 1 << 3;
        /// A conditional whose other branch is a tuple of its length that may hold lists.
        const BESIDE_MIXED = 1 << 4;
    }
}

impl Passage {
    /// Whether the value passed only through references, `jsonencode` and JSON text, so that its type is free.
    pub fn is_plain(self) -> bool {
        !self.intersects(Self::CONVERTED | Self::FLATTENED)
    }
}

/// Where a reader gets the value from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Source {
    #[default]
    Literal,
    /// It was read back from a resource that plans nothing for the change.
    Attribute,
    /// The same, as text that nothing has decoded.
    StoredText,
}

/// Where the followed value sits in the expression reached so far, and what happened to it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flow {
    /// Innermost first.
    pub steps: Vec<Step>,
    pub passage: Passage,
    pub source: Source,
    /// It became a set, so its order can no longer be seen.
    pub became_set: bool,
    /// It lies in a member of a set, where its content decides the member's place.
    pub is_in_set: bool,
    /// It came through a reference, so what stands beside it is out of sight.
    pub was_referenced: bool,
    /// It lies in a map that has an `Effect`.
    pub has_effect: bool,
    /// A `for` expression made other items of its own, in the same order.
    pub is_mapped: bool,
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
    /// An attribute of any other block, such as `to` in `moved`.
    OtherAttribute(Node<'t>),
    /// The collection of a `for` expression or of a `for_each`.
    Loop(Loop<'t>),
    /// The value is the content of its file.
    FileContent,
    /// Only its size or its members are used, not their order.
    Counted,
    /// It is not used at all: another key was selected, say.
    Dropped,
    /// It goes into something whose result may depend on anything about it.
    Opaque(Consumer),
}

pub(super) type Passed<'t> = Result<(), Exit<'t>>;

pub(super) fn opaque<'t>(consumer: Consumer) -> Passed<'t> {
    Err(Exit::Opaque(consumer))
}

impl Flow {
    pub fn outermost(&self) -> Option<&Step> {
        self.steps.last()
    }

    /// The key under which the value sits, for narrowing a search of references.
    pub fn outermost_key(&self) -> Option<&str> {
        if let Some(Step::Key(key)) = self.outermost() { Some(key) } else { None }
    }

    pub fn is_encoded(&self) -> bool {
        self.steps.contains(&Step::Encoded)
    }

    pub fn is_read_back(&self) -> bool {
        self.source != Source::Literal
    }

    /// Records what is done to the value. Nothing that looks at types can see into JSON text.
    pub(super) fn note(&mut self, passage: Passage) {
        if !self.is_encoded() {
            self.passage |= passage;
        }
    }

    /// Follows `node` out of its expression. `host` is the string that holds it, if it is embedded JSON.
    pub fn climb<'t>(&mut self, mut node: Node<'t>, mut host: Option<Node<'t>>) -> Exit<'t> {
        loop {
            if self.steps.len() > MAX_STEPS {
                return Exit::Opaque(Consumer::TooDeep);
            }
            node = match node.parent() {
                Some(parent) if parent.kind() == Kind::Attribute => return attribute_exit(parent),
                Some(parent) => match self.enter(parent, node) {
                    Ok(()) => parent,
                    // State keeps the old text, so `sha1(aws_iam_policy.p.policy)` stays as it is.
                    Err(Exit::Opaque(_)) if self.source == Source::StoredText && is_hashed(node) => {
                        return Exit::Dropped;
                    }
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
        match self.traverse(Symbol::referred_to_by(reference).and_then(|(_, step)| step)) {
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
            Kind::Entry if is_first => return opaque(Consumer::MapKey),
            Kind::Entry => {
                self.steps.push(parent.key_as_written().map_or(Step::AnyKey, |key| Step::Key(key.into())))
            }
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
                let is_json = self.outermost() == Some(&Step::Encoded);
                if !is_json || !(is_only_content(parent) || self.enter_json_text(parent, child)) {
                    return opaque(Consumer::Template);
                }
            }
            Kind::Operation if is_presence_test(parent, child) => {
                // `[""] != ""` holds, and `"" != ""` does not.
                if self.steps.is_empty() && parent.children().any(|operand| operand.source() == b"\"\"") {
                    self.note(Passage::CONVERTED);
                }
                if parent.children().count() > 2 || !parent.children().any(is_nothing) {
                    self.passage |= Passage::FAR;
                }
                return Err(Exit::Dropped);
            }
            Kind::Clause => {
                return Err(Loop::over(parent).map_or(Exit::Opaque(Consumer::ForClause), Exit::Loop));
            }
            _ => return opaque(Consumer::Expression),
        }
        Ok(())
    }

    /// Places JSON text in the JSON that a string spells around it: `{"Action": ${jsonencode(ours)}}`.
    fn enter_json_text(&mut self, string: Node<'_>, interpolation: Node<'_>) -> bool {
        if !string.may_hold_json() {
            return false;
        }
        let Ok(json) = Tree::parse_embedded_json(string) else { return false };
        let Some(value) = json.find(Kind::Interpolation, interpolation.span()) else { return false };
        self.steps.pop();
        self.passage |= Passage::FAR;
        matches!(self.climb(value, None), Exit::FileContent)
    }

    fn enter_branch<'t>(&mut self, conditional: Node<'t>, branch: Node<'t>) -> Passed<'t> {
        self.note(Passage::CONVERTED);
        // Two tuples of one length are matched item by item: `c ? ["b", "a"] : [1, ["x"]]`.
        let branches = || conditional.children().skip(1);
        let is_twin = |list: Node<'_>| {
            list.kind() == Kind::List && list.children().count() == branch.children().count()
        };
        if !self.steps.is_empty() || !branches().all(is_twin) {
            return Ok(());
        }
        let kinds = || branches().flat_map(Node::children).map(|item| item.unwrapped().kind());
        let are_all = |kind: Kind| kinds().all(|it| it == kind);
        if [Kind::String, Kind::Number, Kind::Bool].into_iter().any(are_all) {
            return Ok(());
        }
        if kinds().any(|kind| matches!(kind, Kind::Number | Kind::Bool)) {
            return opaque(Consumer::MixedConditional);
        }
        self.note(Passage::BESIDE_MIXED);
        Ok(())
    }

    /// Selects a key of the outermost map, or an item of the outermost list; `None` is a computed key.
    pub(super) fn select<'t>(&mut self, key: Option<&str>) -> Passed<'t> {
        match (self.steps.pop(), key) {
            (Some(Step::Key(ours)), Some(key)) if nfc(&*ours) != nfc(key) => Err(Exit::Dropped),
            (Some(Step::Key(_) | Step::AnyKey | Step::Instance), _) => Ok(()),
            // The list that is indexed keeps its order: the value lies inside one of its items.
            (Some(Step::Item), _) if !self.is_in_set => {
                self.passage |= Passage::FAR;
                Ok(())
            }
            _ => opaque(Consumer::Index),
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
                        Some(Step::Item | Step::Instance) => drop(self.steps.pop()),
                        // A splat wraps anything else in a list of one.
                        Some(_) => {}
                        None => return opaque(Consumer::Splat),
                    }
                    splats += 1;
                    in_attribute_splat = step.source().starts_with(b".");
                }
                // After `.*`, an index picks from the resulting list.
                Kind::Index if in_attribute_splat => return opaque(Consumer::Index),
                _ => self.select(step.field_name().as_deref())?,
            }
        }
        self.steps.extend(std::iter::repeat_n(Step::Item, splats));
        Ok(())
    }
}

/// Whether the text goes into a hash before anything could look inside it.
fn is_hashed(node: Node<'_>) -> bool {
    let mut calls = node.ancestors().filter_map(Function::of);
    calls.find(|function| {
        matches!(function, Function::Hash | Function::JsonDecode | Function::Respell | Function::Other)
    }) == Some(Function::Hash)
}

/// Whether a template is one interpolation with only white space around it.
fn is_only_content(template: Node<'_>) -> bool {
    let text = template.tree().text();
    template.only_child().is_some()
        && template.parts().iter().all(|part| match part {
            Part::Literal(span) => text[span.range()].trim_ascii().is_empty(),
            Part::Sequence(_) => true,
        })
}

/// Whether an operand is only compared with nothing: `x == null`, `x != ""` or `create && x != []`.
fn is_presence_test(operation: Node<'_>, operand: Node<'_>) -> bool {
    let operands: Vec<_> = operation.children().collect();
    if operands.len() == 2 && operands.iter().copied().any(is_nothing) {
        return true;
    }
    let operator_before = |index: usize| {
        let start =
            index.checked_sub(1).map_or(operation.span().start(), |before| operands[before].span().end());
        let end = operands.get(index).map_or(operation.span().end(), |next| next.span().start());
        operation.tree().text()[start..end].trim_ascii()
    };
    operands.windows(2).enumerate().any(|(index, pair)| {
        pair.contains(&operand)
            && pair.iter().any(|it| is_nothing(*it) || matches!(it.source(), b"[]" | b"{}"))
            && matches!(operator_before(index + 1), b"==" | b"!=")
            && [index, index + 2].into_iter().all(|edge| matches!(operator_before(edge), b"" | b"&&" | b"||"))
    })
}

fn is_nothing(operand: Node<'_>) -> bool {
    matches!(operand.source(), b"null" | b"\"\"")
}

fn attribute_exit(attribute: Node<'_>) -> Exit<'_> {
    let name = attribute.name();
    let Some(block) = attribute.enclosing_block() else { return Exit::TopLevel(name) };
    if let Some(local) = Symbol::defined_by(attribute) {
        return Exit::Local(local);
    }
    match (block.name(), name, Symbol::defined_by(block)) {
        (_, "depends_on", Some(_)) => Exit::Dropped,
        (_, "for_each", _) => Exit::Loop(Loop::Block(block)),
        (_, "count", _) => Exit::Opaque(Consumer::Count),
        ("module", _, Some(_)) => Exit::ModuleInput(attribute),
        ("output", "value", Some(output)) => Exit::Output(output),
        ("variable", "default", Some(variable)) => Exit::VariableDefault(variable),
        _ => Argument::of(attribute).map_or(Exit::OtherAttribute(attribute), Exit::Argument),
    }
}
