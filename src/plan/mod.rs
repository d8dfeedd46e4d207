//! `tfnorm plan`: what a plan really changes.
//!
//! `review` takes each change through `classify`, which gives every differing attribute a verdict, and `causes`,
//! which explains what is known only after apply. `diff` finds the edits to show, and `content` the values
//! of a create or a delete. The result is a `report`, which
//! `render` prints.

mod causes;
mod classify;
mod content;
mod diff;
mod drift;
mod hints;
mod normalized;
pub mod render;
mod replacement;
mod report;
mod review;

pub use causes::Source;
pub use hints::{AcceptRow, AcceptScope};
pub use normalized::normalized;
pub use report::{AlignRun, HintKind, PlanReport};
pub use review::{ReviewOptions, review};
