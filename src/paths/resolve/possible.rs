//! All that an expression may be.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::HashSet;

use super::{Env, ScopeId};
use crate::text::Pattern;
use crate::workspace::Site;

/// A longer list of inputs is kept behind one pointer, so that passing it on stays cheap.
const MAX_LOOSE_INPUTS: usize = 8;

#[derive(Clone)]
pub enum Choice {
    Unknown,
    Null,
    /// The key that was asked for is not there.
    Missing,
    /// A string, or a number or a boolean as the string that it converts to.
    Text(Pattern),
    Sequence(Order, Rc<[Lazy]>),
    /// Where a key repeats, the later entry counts.
    Map(Rc<[Entry]>),
    /// The outputs of a called module.
    Outputs(ScopeId),
    /// A resource, of which only the arguments that are written are known.
    Resource(ScopeId, Site),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// Every item is there, at its index.
    Exact,
    /// Some of the items, in any order.
    Unknown,
    /// The same, and each item is its own key.
    Set,
}

#[derive(Clone)]
pub struct Entry {
    pub key: Possible,
    pub value: Lazy,
    /// False if the map may lack it.
    pub is_certain: bool,
}

#[derive(Clone)]
pub struct Possible(Rc<Parts>);

struct Parts {
    choices: Vec<Choice>,
    /// The values that went into what is unknown about it: `pathexpand("../a.json")` still holds that name.
    inputs: Vec<Lazy>,
}

impl From<Choice> for Possible {
    fn from(choice: Choice) -> Self {
        Self::new(vec![choice], Vec::new())
    }
}

impl Possible {
    pub fn new(choices: Vec<Choice>, mut inputs: Vec<Lazy>) -> Self {
        if inputs.len() > MAX_LOOSE_INPUTS {
            inputs = vec![Self(Rc::new(Parts { choices: Vec::new(), inputs })).into()];
        }
        Self(Rc::new(Parts { choices, inputs }))
    }

    pub fn unknown() -> Self {
        thread_local! {
            static UNKNOWN: Possible = Choice::Unknown.into();
        }
        UNKNOWN.with(Self::clone)
    }

    pub fn text(text: impl Into<Pattern>) -> Self {
        Choice::Text(text.into()).into()
    }

    pub fn sequence(order: Order, items: impl IntoIterator<Item = Lazy>) -> Self {
        Choice::Sequence(order, items.into_iter().collect()).into()
    }

    /// The result of something that is not computed.
    pub fn made_of(inputs: impl IntoIterator<Item = Self>) -> Self {
        Self::new(vec![Choice::Unknown], inputs.into_iter().map(Lazy::from).collect())
    }

    /// An unknown part of this value.
    pub fn unknown_part(&self) -> Self {
        Self::new(vec![Choice::Unknown], self.inputs().to_vec())
    }

    pub fn any_of(values: impl IntoIterator<Item = Self>) -> Self {
        let mut values = values.into_iter().fuse();
        let values: Vec<_> = match (values.next(), values.next()) {
            (Some(only), None) => return only,
            (first, second) => first.into_iter().chain(second).chain(values).collect(),
        };
        let mut seen = HashSet::default();
        let choices =
            values.iter().flat_map(Self::choices).filter(|choice| seen.insert(Identity::of(choice)));
        Self::new(choices.cloned().collect(), values.iter().flat_map(Self::inputs).cloned().collect())
    }

    /// The same with each choice replaced by what `replace` makes of it.
    pub fn flat_map(&self, replace: impl FnMut(&Choice) -> Self) -> Self {
        let inputs = (!self.inputs().is_empty()).then(|| Self::new(Vec::new(), self.inputs().to_vec()));
        Self::any_of(self.choices().iter().map(replace).chain(inputs))
    }

    pub fn choices(&self) -> &[Choice] {
        &self.0.choices
    }

    pub fn inputs(&self) -> &[Lazy] {
        &self.0.inputs
    }

    /// The same for two that share their memory.
    pub fn address(&self) -> *const () {
        Rc::as_ptr(&self.0).cast()
    }

    /// The string that it certainly is.
    pub fn as_known(&self) -> Option<&str> {
        if let [Choice::Text(text)] = self.choices() { text.as_known() } else { None }
    }

    /// The strings that it may be. Terraform makes none of null or of a collection.
    pub fn texts(&self) -> impl Iterator<Item = Pattern> {
        self.choices().iter().filter_map(|choice| match choice {
            Choice::Text(text) => Some(text.clone()),
            Choice::Unknown => Some(Pattern::unknown()),
            _ => None,
        })
    }

    /// The paths that it may spell, with forward slashes.
    pub fn paths(&self) -> impl Iterator<Item = Pattern> {
        self.texts().map(|path| path.with_forward_slashes())
    }
}

/// Equal for two choices that are certainly the same.
#[derive(PartialEq, Eq, Hash)]
enum Identity<'c> {
    Plain(std::mem::Discriminant<Choice>),
    Text(&'c Pattern),
    Collection(*const ()),
    Outputs(ScopeId),
    Resource(ScopeId, &'c [u8]),
}

impl<'c> Identity<'c> {
    fn of(choice: &'c Choice) -> Self {
        match choice {
            Choice::Unknown | Choice::Null | Choice::Missing => Self::Plain(std::mem::discriminant(choice)),
            Choice::Text(text) => Self::Text(text),
            Choice::Sequence(_, items) => Self::Collection(items.as_ptr().cast()),
            Choice::Map(entries) => Self::Collection(entries.as_ptr().cast()),
            Choice::Outputs(scope) => Self::Outputs(*scope),
            Choice::Resource(scope, block) => Self::Resource(*scope, block.node().source()),
        }
    }
}

/// A member of a collection, which is resolved when it is first read. A path often comes from one key of a huge local.
#[derive(Clone)]
pub struct Lazy(pub(super) Rc<RefCell<Pending>>);

pub(super) enum Pending {
    Expression(Rc<Env>, Site),
    /// What a collection has under a key.
    Member(Possible, Possible),
    /// A value that is yet to be given the type at this site.
    Typed(Lazy, Rc<Env>, Site),
    /// A value that is yet to be given a type that is not known.
    Converted(Lazy),
    Resolved(Possible),
}

impl From<Pending> for Lazy {
    fn from(pending: Pending) -> Self {
        Self(Rc::new(pending.into()))
    }
}

impl From<Possible> for Lazy {
    fn from(value: Possible) -> Self {
        Pending::Resolved(value).into()
    }
}
