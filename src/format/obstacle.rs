//! Why something that is not in canonical form is left as it is, and what the user can do about it.

use std::fmt;
use std::rc::Rc;

use crate::edit::AMBIGUOUS;
use crate::readers::{Advice, Reason};

#[derive(Clone)]
pub enum Obstacle {
    /// Something that uses the value, or its file.
    Reader(Rc<Reason>),
    NoReader,
    NoReaderOfFile,
    /// Its items become statements, or other things that no rule sorts.
    OrderOfOthers,
    Protected,
    Generated,
    UnlistedRepository,

    // What the edit would do to types.
    ChangesType,
    MovesTypes,

    // What the text does not allow.
    AmbiguousMove,
    LosesComment,
    NoRoom,
    NotJson,
    NotOneString,
    TwoUnicodeForms,
    RepeatedEntity,
    MakesPolicyVariable,
    HiddenStatements,
}

impl From<Reason> for Obstacle {
    fn from(reason: Reason) -> Self {
        Self::Reader(reason.into())
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Reader(reason) => return reason.fmt(f),
            Self::NoReader | Self::NoReaderOfFile => "nothing is seen to read it",
            Self::OrderOfOthers => "its order decides that of other values",
            Self::Protected => "a `# tfnorm:` comment protects it",
            Self::Generated => "the file says that it is generated",
            Self::UnlistedRepository => "the files of its repository cannot be listed",
            Self::ChangesType => {
                "a conditional, a function or a type above it may need its type or its length"
            }
            Self::MovesTypes => "a conditional or a function above it matches the items' types by position",
            Self::AmbiguousMove => AMBIGUOUS,
            Self::LosesComment => "a comment would be lost",
            Self::NoRoom => "there is no line to add it on",
            Self::NotJson => "its lists cannot be told apart",
            Self::NotOneString => "the item is not certainly one string",
            Self::TwoUnicodeForms => "it is written in two Unicode forms",
            Self::RepeatedEntity => "it names an entity twice",
            Self::MakesPolicyVariable => "adding it could turn `${...}` from text into a policy variable",
            Self::HiddenStatements => {
                "its statements cannot be checked for text that would become a policy variable"
            }
        })
    }
}

impl Obstacle {
    pub fn advice(&self) -> Option<Advice> {
        match self {
            Self::Reader(reason) => Some(reason.advice()),
            Self::NoReaderOfFile => Some(Advice::DeclareFile),
            Self::Protected => Some(Advice::Unprotect),
            Self::Generated => Some(Advice::FormatTemplate),
            Self::NotJson | Self::UnlistedRepository => None,
            _ => Some(Advice::SortByHand),
        }
    }
}
