//! What becomes of drift, and of an object that seems to be deleted.

/// What becomes of a change that was made outside Terraform.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AfterApply {
    Undone,
    /// The plan changes the same arguments, but not simply back.
    ChangedAgain,
    Stays,
}

impl AfterApply {
    pub fn name(self) -> &'static str {
        match self {
            Self::Undone => "undone",
            Self::ChangedAgain => "changed-again",
            Self::Stays => "stays",
        }
    }
}

/// An object that goes has the configured values of one that comes.
#[derive(Debug)]
pub struct Rename {
    pub to: String,
    /// False where one of the two addresses has an object before and after, which rules out a `moved` block.
    pub can_be_moved: bool,
}
