//! The readers of a value, summed up: what they take it for and what a change to it would plan.

use std::path::Path;
use std::rc::Rc;

use super::{Route, Typing};
use crate::catalog::Traits;
use crate::iam::Position;
use crate::text::Span;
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

/// What the user can do about a reader that prevents a rewrite.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Advice {
    #[default]
    ByHand,
    ArgumentRow,
    ModuleRow,
    DeclareFile,
    HashAttribute,
    Unprotect,
}

impl Advice {
    pub fn text(self) -> &'static str {
        match self {
            Self::ByHand => "if the order means nothing, sort it by hand and check the plan",
            Self::ArgumentRow => "if the order plans nothing there, add a `[[list]]` or `[[policy]]` row",
            Self::ModuleRow => {
                "if the module ignores the order, add a `[[list]]` or `[[policy]]` row with its `module`"
            }
            Self::DeclareFile => "if nothing needs the file's bytes, name it in `policy-files`",
            Self::HashAttribute => "hash the resource's attribute instead, such as `aws_iam_policy.x.policy`",
            Self::Unprotect => "remove the comment to have it sorted",
        }
    }
}

/// A value that reaches more outputs of one call, or more calls that open it, than this is given up on.
const MAX_ENDS: usize = 256;

#[derive(Clone)]
pub struct Readers {
    pub roles: Vec<Role>,
    pub effect: Effect,
    /// Why the effect is what it is, from the first reader that is as bad.
    pub reason: Option<Rc<str>>,
    pub advice: Advice,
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
    /// It is, or is part of, a storage ACL.
    pub is_acl: bool,
    /// `template_file` takes the text around it for a template.
    pub is_in_template: bool,
    /// For a file's name: it is among the variables of a template.
    pub is_given_to_template: bool,
    /// It reaches an output, so the module's callers may read it.
    pub leaves_by_output: bool,
    /// For a file's name, the calls such as `file()` that it reaches, each with the file that holds it.
    pub path_calls: Vec<(Rc<Path>, Span)>,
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
            typing: Typing::empty(),
            merged_at: None,
            is_rendered: false,
            advice: Advice::default(),
            is_acl: false,
            is_in_template: false,
            is_given_to_template: false,
            leaves_by_output: false,
            path_calls: Vec::new(),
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

    pub fn raise(&mut self, effect: Effect, reason: impl FnOnce() -> String) {
        if effect > self.effect {
            (self.effect, self.reason) = (effect, Some(reason().into()));
        }
    }

    pub fn forbid(&mut self, reason: impl FnOnce() -> String) {
        self.raise(Effect::Forbidden, reason);
    }

    pub fn forbid_with(&mut self, advice: Advice, reason: impl FnOnce() -> String) {
        if self.effect != Effect::Forbidden {
            self.advice = advice;
        }
        self.forbid(reason);
    }

    pub(super) fn add_path_call(&mut self, call: &(Rc<Path>, Span)) {
        if self.path_calls.len() == MAX_ENDS {
            self.forbid(|| "it has too many readers to follow".into());
        } else if !self.path_calls.contains(call) {
            self.path_calls.push(call.clone());
        }
    }

    pub(super) fn add_return(&mut self, route: Route) {
        if self.returns.len() == MAX_ENDS {
            self.forbid(|| "it has too many readers to follow".into());
        } else if !self.returns.contains(&route) {
            self.returns.push(route);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        for role in &other.roles {
            self.add_role(*role, other.traits_of_all);
        }
        if other.effect > self.effect {
            (self.effect, self.reason, self.advice) = (other.effect, other.reason.clone(), other.advice);
        }
        self.traits_of_all = self.traits_of_all.intersection(other.traits_of_all);
        self.traits_of_any = self.traits_of_any.union(other.traits_of_any);
        self.unparsed = self.unparsed.take().or_else(|| other.unparsed.clone());
        self.typing |= other.typing;
        self.merged_at = self.merged_at.or(other.merged_at);
        self.is_rendered |= other.is_rendered;
        other.path_calls.iter().for_each(|call| self.add_path_call(call));
        self.is_acl |= other.is_acl;
        self.is_in_template |= other.is_in_template;
        self.is_given_to_template |= other.is_given_to_template;
        self.leaves_by_output |= other.leaves_by_output;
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
