//! The diff tree: the one walk over the two sides of a resource.
//!
//! A [`Node`] is a place at which they differ. It knows its row in the catalogue, how the items of its lists pair up,
//! what kind of difference it is, and what it has to do with access. Verdicts, the edits of a report, hints and the
//! edits of `align` all read these nodes, so they cannot disagree about what belongs to what.

mod access;
mod adoption;
mod kind;
mod lasting;
mod mismatch;
mod quantity;
mod second_owner;
mod secret_like;
mod tree;

pub use adoption::{Adoption, Prohibition};
pub use kind::{MismatchKind, says_nothing};
pub use lasting::{Lasting, is_trigger};
pub use mismatch::{Comparer, Mismatch};
pub use second_owner::{Owned, SecondOwners};
pub use secret_like::mask_secret_like;
pub use tree::{Inside, Items, Language, Node, Opened, Resource};
