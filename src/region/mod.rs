//! Sets of requests, and whether one list of rules lets more of them through than another.
//!
//! A policy statement, a role binding and a firewall rule each allow or deny a [`Region`]: the requests that pass
//! some tests. This folder compares such rules and knows no cloud.

mod comparison;
mod cover;
mod field;
mod glob;
mod heads;
mod index;
mod member;
mod samples;
mod set;

pub use comparison::{Comparison, Direction, Effect, Gain, Outcome, Rule};
pub use field::{Field, Presence, Region, Test};
pub use glob::{Glob, Token};
pub use member::{Member, Span};
pub use set::Set;

/// The bound on one comparison. A step is about one look at one pattern. The manual states this figure.
const MAX_STEPS: usize = 5_000_000;
