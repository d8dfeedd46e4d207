//! Types: what a variable's constraint does to a value, and what can be told about the items of a list.

use super::flow::{Passed, opaque};
use super::{Consumer, Exit, Flow, Passage, Step};
use crate::lang::Symbol;
use crate::syntax::{Kind, Node};
use crate::workspace::Module;

/// How many locals that only name another are followed, which also ends cycles.
const MAX_LOCALS: usize = 32;

impl Flow {
    /// Passes the value through a `type`, which may drop its key or make a set of it.
    pub fn convert<'t>(&mut self, mut constraint: Node<'_>) -> Passed<'t> {
        if constraint.source() == b"any" {
            return Ok(());
        }
        self.note(Passage::CONVERTED);
        let mut outer_steps = self.steps.iter().rev();
        loop {
            if constraint.name() == "optional"
                && let Some(inner) = constraint.argument(0)
            {
                constraint = inner;
            }
            constraint = match (constraint.name(), outer_steps.next(), constraint.argument(0)) {
                (_, Some(Step::Encoded | Step::Derived), _) => return Ok(()),
                (collection @ ("list" | "set"), None, _) => {
                    self.became_set |= collection == "set";
                    return Ok(());
                }
                ("set", Some(_), Some(_)) if !self.became_set => return opaque(Consumer::SetType),
                ("list" | "set" | "map", Some(_), Some(inner)) => inner,
                ("object", Some(Step::Key(key)), Some(attributes)) => {
                    attributes.get(key).ok_or(Exit::Dropped)?
                }
                _ if constraint.subtree().any(|node| matches!(node.name(), "tuple" | "set")) => {
                    return opaque(Consumer::TupleType);
                }
                _ => return Ok(()),
            };
        }
    }
}

/// How the types of a list's items compare.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ItemTypes {
    /// All strings, all numbers or all booleans, so the tuple has one type in any order.
    Same,
    /// Some cannot be told, and the others are of one type.
    Unknown,
    Different,
}

impl ItemTypes {
    pub fn of(list: Node<'_>, module: Option<&Module<'_>>) -> Self {
        let (mut first, mut types) = (None, Self::Same);
        for item in list.children() {
            match kind_of_value(item, module, MAX_LOCALS) {
                None => types = Self::Unknown,
                Some(kind @ (Kind::String | Kind::Number | Kind::Bool))
                    if *first.get_or_insert(kind) == kind => {}
                Some(_) => return Self::Different,
            }
        }
        if types == Self::Unknown && first.is_some_and(|kind| kind != Kind::String) {
            Self::Different
        } else {
            types
        }
    }
}

/// The kind of literal that has the type of this expression, if that can be told.
fn kind_of_value(value: Node<'_>, module: Option<&Module<'_>>, locals_left: usize) -> Option<Kind> {
    let value = value.unwrapped();
    match value.kind() {
        Kind::String | Kind::Heredoc => Some(Kind::String),
        Kind::List | Kind::ForList => Some(Kind::List),
        Kind::Map | Kind::ForMap => Some(Kind::Map),
        kind @ (Kind::Number | Kind::Bool | Kind::Null) => Some(kind),
        _ => {
            if let Some(local) = module?.local_value(value) {
                return kind_of_value(local.node(), module, locals_left.checked_sub(1)?);
            }
            let (variable, None) = Symbol::referred_to_by(value)? else { return None };
            let declaration = module?.definition(&variable)?;
            let constraint = declaration.node().attribute("type")?;
            match (variable.scope.as_ref(), constraint.source(), constraint.name()) {
                ("var", b"string", _) => Some(Kind::String),
                ("var", b"number", _) => Some(Kind::Number),
                ("var", b"bool", _) => Some(Kind::Bool),
                ("var", _, "list" | "set" | "tuple") => Some(Kind::List),
                _ => None,
            }
        }
    }
}
