//! Following a value upwards through the expressions around it, to where it leaves them.

use std::borrow::Cow;
use std::rc::Rc;

use super::functions;
use super::loops::Loop;
use crate::iam::Position;
use crate::lang::{Argument, FileFunction, Function, Symbol};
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
    /// What Terraform's type system did with a value on its way.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Typing: u8 {
        /// Its type had to match another's: `c ? ours : null`.
        const UNIFIED = 1;
        /// Its items may have been matched by position with another tuple's: `c ? ours : theirs`.
        const PAIRED = 1 << 1;
        /// It was paired with a literal, and the items of the two are not all of one kind.
        const BESIDE_MIXED = 1 << 2;
        /// `flatten` took it, so its items may be lists.
        const FLATTENED = 1 << 3;
        /// Something that fails on a string took it: `concat(ours, more)`.
        const NEEDS_LIST = 1 << 4;
        /// `merge` may have added keys to it.
        const EXTENDED = 1 << 5;
        /// Its length may have to match another tuple's: `lookup(tomap({ k = ["a", "b"] }), key, ours)`.
        const SIZED = 1 << 6;
    }
}

/// Where the followed value sits in the expression reached so far, and what happened to it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flow {
    /// Innermost first.
    pub steps: Vec<Step>,
    pub typing: Typing,
    /// It became a set, so its order can no longer be seen.
    pub became_set: bool,
    /// It lies in a member of a set, where its content decides the member's place.
    pub is_in_set: bool,
    /// It came through a reference, so what stands beside it is out of sight.
    pub was_referenced: bool,
    /// It lies in a map that has an `Effect`.
    pub has_effect: bool,
    /// It was read back from a resource that plans nothing for the change.
    pub is_read_back: bool,
    /// It was read back as text, and nothing has decoded that text.
    pub is_stored_text: bool,
    /// Whether to take edition 2's ways: through loops, into modules and from Terragrunt's inputs.
    pub reaches_further: bool,
    /// A key was matched in another Unicode form. What reads it then can only object, or edition 1 would rewrite more.
    pub is_under_respelled_key: bool,
    /// A `for` expression made other items of its own, in the same order.
    pub is_mapped: bool,
    /// The value is the name of a file, and the question is only who may open it.
    pub is_file_name: bool,
    /// That name went into the variables of `templatefile()`.
    pub is_given_to_template: bool,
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
    OtherAttribute(Cow<'static, str>),
    /// The collection of a `for` expression or of a `for_each`.
    Loop(Loop<'t>),
    /// A file's name goes into the path of this call, such as `file()`.
    PathOf(Node<'t>),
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

    /// Whether the value is followed into loops and out of the items of lists.
    pub fn follows_elements(&self) -> bool {
        self.is_read_back || self.reaches_further
    }

    /// Records what the type system does to the value. It cannot see into JSON text.
    pub(super) fn note(&mut self, typing: Typing) {
        if !self.is_encoded() {
            self.typing |= typing;
        }
    }

    /// Follows `node` out of its expression. `host` is the string that holds it, if it is embedded JSON.
    pub fn climb<'t>(&mut self, mut node: Node<'t>, mut host: Option<Node<'t>>) -> Exit<'t> {
        loop {
            if self.steps.len() > MAX_STEPS {
                return Exit::Opaque("a structure too deep to follow".into());
            }
            node = match node.parent() {
                Some(parent) if self.is_file_name && takes_as_path(parent, node) => {
                    return Exit::PathOf(parent);
                }
                Some(parent) if self.is_file_name && opens_no_policy(parent, node) => return Exit::Dropped,
                Some(parent) if parent.kind() == Kind::Attribute => return attribute_exit(parent),
                // The key of a map is not below any key.
                Some(parent) if self.is_file_name && node.kind() == Kind::Clause => parent,
                Some(parent) => match self.enter(parent, node) {
                    Ok(()) => parent,
                    // State keeps the old text, so `sha1(aws_iam_policy.p.policy)` stays as it is.
                    Err(Exit::Opaque(_)) if self.is_stored_text && is_hashed(node) => return Exit::Dropped,
                    Err(Exit::Opaque(_)) if self.is_file_name => {
                        self.is_given_to_template |=
                            Function::of(parent) == Some(Function::File(FileFunction::Render));
                        self.steps = vec![Step::Derived];
                        parent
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
        let first_step = Symbol::referred_to_by(reference).and_then(|(_, step)| step);
        match self.traverse(first_step) {
            Ok(()) => {}
            Err(Exit::Opaque(_)) if self.is_file_name => self.steps = vec![Step::Derived],
            Err(exit) => return exit,
        }
        self.climb(reference, None)
    }

    fn enter<'t>(&mut self, parent: Node<'t>, child: Node<'t>) -> Passed<'t> {
        let is_first = parent.child(0) == Some(child);
        match parent.kind() {
            Kind::Paren | Kind::Interpolation => {}
            Kind::List | Kind::ForList => self.steps.push(Step::Item),
            Kind::ForMap => self.steps.push(Step::AnyKey),
            Kind::Entry if is_first => return opaque("a map key"),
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
                    return opaque("a string template");
                }
            }
            Kind::Operation
                if is_presence_test(parent)
                    || (self.reaches_further && is_tested_in_chain(parent, child)) =>
            {
                if self.steps.is_empty() && parent.children().any(|operand| operand.source() == b"\"\"") {
                    // `[""] != ""` holds, and `"" != ""` does not.
                    self.note(Typing::NEEDS_LIST);
                }
                return Err(Exit::Dropped);
            }
            Kind::Clause => return Err(Loop::over(parent).map_or(Exit::Opaque(Loop::FOR.into()), Exit::Loop)),
            _ => return opaque("an expression that may depend on it"),
        }
        Ok(())
    }

    /// Places JSON text in the JSON that a string spells around it: `{"Action": ${jsonencode(ours)}}`.
    fn enter_json_text(&mut self, string: Node<'_>, interpolation: Node<'_>) -> bool {
        if !self.reaches_further || !string.may_hold_json() {
            return false;
        }
        let Ok(json) = Tree::parse_embedded_json(string) else { return false };
        let Some(value) = json.find(Kind::Interpolation, interpolation.span()) else { return false };
        self.steps.pop();
        matches!(self.climb(value, None), Exit::FileContent)
    }

    fn enter_branch<'t>(&mut self, conditional: Node<'t>, branch: Node<'t>) -> Passed<'t> {
        let branches = conditional.as_conditional().map_or([branch; 2], |it| it.branches);
        let other = if branches[0] == branch { branches[1] } else { branches[0] };
        self.note(Typing::UNIFIED);
        if self.may_pair(branch.unwrapped(), other.unwrapped()) {
            self.note(Typing::PAIRED);
        }
        let is_tuple_of_our_length = |node: &Node<'_>| {
            node.kind() == Kind::List && node.children().count() == branch.children().count()
        };
        if self.steps.is_empty() && branches.iter().all(is_tuple_of_our_length) {
            let items = branches.into_iter().flat_map(Node::children);
            let kinds: Vec<_> = items.map(|item| item.unwrapped().kind()).collect();
            let is_mixed = kinds
                .iter()
                .any(|kind| *kind != kinds[0] || !matches!(kind, Kind::String | Kind::Number | Kind::Bool));
            if is_mixed && kinds.iter().any(|kind| matches!(kind, Kind::Number | Kind::Bool)) {
                return opaque(PAIRED);
            }
            if is_mixed {
                self.note(Typing::BESIDE_MIXED);
            }
        }
        Ok(())
    }

    /// Whether unifying two branches can match the value with another one.
    /// `c ? [ours] : []` cannot, but `c ? [ours, theirs] : []` makes a list of the two.
    fn may_pair(&self, branch: Node<'_>, other: Node<'_>) -> bool {
        let length = |node: Node<'_>| node.children().count();
        match (branch.kind(), other.kind()) {
            (_, Kind::Null) => false,
            (Kind::List, Kind::List) if self.steps.is_empty() => length(branch) == length(other),
            (_, Kind::List | Kind::Map) if length(other) == 0 => {
                let is_alone = matches!(branch.kind(), Kind::List | Kind::Map) && length(branch) == 1;
                !self.steps.is_empty() && !is_alone
            }
            _ => true,
        }
    }

    /// Selects a key of the outermost map, or an item of the outermost list; `None` is a computed key.
    pub(super) fn select<'t>(&mut self, key: Option<&str>) -> Passed<'t> {
        match (self.steps.pop(), key) {
            (Some(Step::Key(ours)), Some(key)) if nfc(&*ours) != nfc(key) => Err(Exit::Dropped),
            (Some(Step::Key(ours)), Some(key)) => {
                self.is_under_respelled_key |= *ours != *key && !self.reaches_further;
                Ok(())
            }
            (Some(Step::Key(_) | Step::AnyKey | Step::Instance), _) => Ok(()),
            // The list that is indexed keeps its order: the value lies inside one of its items.
            (Some(Step::Item), _) if self.follows_elements() && !self.is_in_set => Ok(()),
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
                        Some(Step::Item | Step::Instance) => drop(self.steps.pop()),
                        // A splat wraps anything else in a list of one.
                        Some(_) => {}
                        None => return opaque("a splat"),
                    }
                    splats += 1;
                    in_attribute_splat = step.source().starts_with(b".");
                }
                // After `.*`, an index picks from the resulting list.
                Kind::Index if in_attribute_splat => return opaque("an index"),
                _ => self.select(step.field_name().as_deref())?,
            }
        }
        self.steps.extend(std::iter::repeat_n(Step::Item, splats));
        Ok(())
    }
}

pub(super) const PAIRED: &str = "a conditional that pairs items by position";

/// Whether the text goes into a hash before anything could look inside it.
fn is_hashed(node: Node<'_>) -> bool {
    let mut calls = node.ancestors().filter_map(Function::of);
    calls.find(|function| {
        matches!(function, Function::Hash | Function::JsonDecode | Function::Respell | Function::Other)
    }) == Some(Function::Hash)
}

fn takes_as_path(call: Node<'_>, argument: Node<'_>) -> bool {
    matches!(Function::of(call), Some(Function::File(function)) if function == FileFunction::List || call.argument(0) == Some(argument))
}

/// Whether a path is only counted, tested or described here, or names a module or a Terragrunt file.
fn opens_no_policy(parent: Node<'_>, child: Node<'_>) -> bool {
    let block = parent.enclosing_block().map_or("", Node::name);
    match parent.kind() {
        Kind::Call => matches!(parent.name(), "fileexists" | "read_terragrunt_config"),
        Kind::Attribute => {
            matches!(parent.name(), "count" | "condition" | "description" | "error_message")
                || matches!(
                    (block, parent.name()),
                    ("terraform", "source") | ("include", "path") | ("dependency", "config_path")
                )
        }
        _ => parent.as_conditional().is_some_and(|it| it.condition == child),
    }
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

/// `x == null` or `x != ""`.
fn is_presence_test(operation: Node<'_>) -> bool {
    operation.children().count() == 2 && operation.children().any(is_nothing)
}

/// The same for one operand in a chain, and for an empty collection: `create && x != []`.
fn is_tested_in_chain(operation: Node<'_>, operand: Node<'_>) -> bool {
    let operands: Vec<_> = operation.children().collect();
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
        (_, "count", _) => Exit::Opaque("`count`".into()),
        ("module", _, Some(_)) => Exit::ModuleInput(attribute),
        ("output", "value", Some(output)) => Exit::Output(output),
        ("variable", "default", Some(variable)) => Exit::VariableDefault(variable),
        _ => Argument::of(attribute).map_or_else(
            || Exit::OtherAttribute(format!("`{name}` of a `{}` block", block.name()).into()),
            Exit::Argument,
        ),
    }
}
