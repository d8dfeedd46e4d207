//! The readers of a value, summed up: what they take it for and what a change to it would plan.

use std::rc::Rc;

use super::Typing;
use crate::catalog::Traits;
use crate::iam::Position;
use crate::workspace::FileError;

/// How a rewrite changes a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    /// Items move.
    Order,
    /// A value is written another way that the provider takes as equal.
    Spelling,
    /// Something is added or removed, and the provider sees a difference.
    Content,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    #[default]
    Nothing,
    /// At most one in-place update, as far as can be seen.
    Update,
    /// A replacement or another result is possible.
    Forbidden,
}

/// What a reader takes the value for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Policy(Position),
    /// A set in `aws_iam_policy_document`.
    DocumentSet,
    /// An unordered list.
    List,
    /// A single value with a rule of its own.
    Setting,
}

#[derive(Clone, Debug)]
pub struct Readers {
    pub roles: Vec<Role>,
    pub effect: Effect,
    /// Why the effect is what it is, from the first reader that is as bad.
    pub reason: Option<Rc<str>>,
    /// Why a file that may hold another reader cannot be parsed.
    pub unparsed: Option<Rc<FileError>>,
    pub traits_of_all: Traits,
    pub traits_of_any: Traits,
    /// What the type system does to it on any way, even one that ends in no reader.
    pub typing: Typing,
    /// Its place in a policy that `aws_iam_policy_document` merges, if it reaches one.
    pub merged_at: Option<Position>,
    /// It is a `condition.values` of `aws_iam_policy_document`.
    pub is_rendered: bool,
}

impl Default for Readers {
    fn default() -> Self {
        Self {
            roles: Vec::new(),
            effect: Effect::Nothing,
            reason: None,
            unparsed: None,
            traits_of_all: Traits::all(),
            traits_of_any: Traits::empty(),
            typing: Typing::empty(),
            merged_at: None,
            is_rendered: false,
        }
    }
}

impl Readers {
    pub fn add_role(&mut self, role: Role, traits: Traits) {
        if !self.roles.contains(&role) {
            self.roles.push(role);
        }
        self.traits_of_all = self.traits_of_all.intersection(traits);
        self.traits_of_any = self.traits_of_any.union(traits);
    }

    pub fn raise(&mut self, effect: Effect, reason: impl FnOnce() -> String) {
        if effect > self.effect {
            (self.effect, self.reason) = (effect, Some(reason().into()));
        }
    }

    pub fn forbid(&mut self, reason: impl FnOnce() -> String) {
        self.raise(Effect::Forbidden, reason);
    }

    pub fn merge(&mut self, other: &Self) {
        for role in &other.roles {
            self.add_role(*role, other.traits_of_all);
        }
        if other.effect > self.effect {
            (self.effect, self.reason) = (other.effect, other.reason.clone());
        }
        self.traits_of_all = self.traits_of_all.intersection(other.traits_of_all);
        self.traits_of_any = self.traits_of_any.union(other.traits_of_any);
        self.unparsed = self.unparsed.take().or_else(|| other.unparsed.clone());
        self.typing |= other.typing;
        self.merged_at = self.merged_at.or(other.merged_at);
        self.is_rendered |= other.is_rendered;
    }

    /// Whether some reader takes it for a part of a policy that `is_wanted` accepts.
    pub fn any_at(&self, is_wanted: impl Fn(Position) -> bool) -> bool {
        self.roles.iter().any(|role| matches!(role, Role::Policy(position) if is_wanted(*position)))
    }

    /// Whether there is a reader, and every reader takes it for such a part.
    pub fn all_at(&self, is_wanted: impl Fn(Position) -> bool) -> bool {
        !self.roles.is_empty()
            && self.roles.iter().all(|role| matches!(role, Role::Policy(position) if is_wanted(*position)))
    }
}
