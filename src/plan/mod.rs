//! `tfnorm plan`: what a plan really changes.
//!
//! `review` takes each change through `classify`, which gives every differing attribute a verdict, and `causes`,
//! which explains what is known only after apply. `diff` finds the edits to show. The result is a `report`, which
//! `render` prints.

mod causes;
mod classify;
mod diff;
mod normalized;
pub mod render;
mod report;
mod review;

pub use causes::Source;
pub use normalized::normalized;
pub use review::review;
