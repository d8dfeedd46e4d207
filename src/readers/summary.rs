//! The readers of a value, summed up: what they take it for and what a change to it would plan.

use std::rc::Rc;

use super::{Passage, Reason, Route};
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

/// A value that reaches more outputs of one call than this is given up on.
const MAX_RETURNS: usize = 256;

#[derive(Clone)]
pub struct Readers {
    pub roles: Vec<Role>,
    pub effect: Effect,
    /// Why the effect is what it is, from the first reader that is as bad.
    pub reason: Option<Rc<Reason>>,
    /// Why a file that may hold another reader cannot be parsed.
    pub unparsed: Option<Rc<FileError>>,
    pub traits_of_all: Traits,
    pub traits_of_any: Traits,
    /// What it passes through on any way, even one that ends in no reader.
    pub passage: Passage,
    /// Its place in a policy that `aws_iam_policy_document` merges, if it reaches one.
    pub merged_at: Option<Position>,
    /// Its place in a whole policy that is handed to readers outside the repository, if it is in one.
    pub exposed_at: Option<Position>,
    /// It is a `condition.values` of `aws_iam_policy_document`.
    pub is_rendered: bool,
    /// It is, or is part of, a storage ACL.
    pub is_acl: bool,
    /// `template_file` takes the text around it for a template.
    pub is_in_template: bool,
    /// It reaches something other than a local, whether that objects or not.
    pub is_used: bool,
    /// It reaches an output, so the module's callers may read it.
    pub leaves_by_output: bool,
    /// How it comes back from the call that it was given to. `merge` leaves these out.
    pub(super) returns: Vec<Route>,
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
            passage: Passage::empty(),
            merged_at: None,
            exposed_at: None,
            is_rendered: false,
            is_acl: false,
            is_in_template: false,
            is_used: false,
            leaves_by_output: false,
            returns: Vec::new(),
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

    pub fn raise(&mut self, effect: Effect, reason: impl FnOnce() -> Reason) {
        if effect > self.effect {
            self.effect = effect;
            self.reason = Some(reason().into());
        }
    }

    pub fn forbid(&mut self, reason: impl FnOnce() -> Reason) {
        self.raise(Effect::Forbidden, reason);
    }

    pub(super) fn add_return(&mut self, route: Route) {
        if self.returns.len() == MAX_RETURNS {
            self.forbid(|| Reason::TooManyReaders);
        } else if !self.returns.contains(&route) {
            self.returns.push(route);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        for role in &other.roles {
            self.add_role(*role, other.traits_of_all);
        }
        if other.effect > self.effect {
            self.effect = other.effect;
            self.reason.clone_from(&other.reason);
        }
        self.traits_of_all = self.traits_of_all.intersection(other.traits_of_all);
        self.traits_of_any = self.traits_of_any.union(other.traits_of_any);
        self.unparsed = self.unparsed.take().or_else(|| other.unparsed.clone());
        self.passage |= other.passage;
        self.merged_at = self.merged_at.or(other.merged_at);
        self.exposed_at = self.exposed_at.or(other.exposed_at);
        self.is_rendered |= other.is_rendered;
        self.is_acl |= other.is_acl;
        self.is_in_template |= other.is_in_template;
        self.is_used |= other.is_used;
        self.leaves_by_output |= other.leaves_by_output;
    }

    /// If no reader is seen, those outside the repository are trusted to take a whole policy for one.
    pub fn trust_unseen(&mut self) {
        if let (Some(position), true) = (self.exposed_at, self.roles.is_empty()) {
            self.add_role(Role::Policy(position), Traits::empty());
        }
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
