//! `tfnorm plan`: what a plan really changes.
//!
//! `review` takes each resource through `resources`. There `classify` reads its diff tree and gives every attribute that
//! differs a verdict, `edits` and `content` choose what to show, `causes` explains what is known only after apply,
//! `drift` tells echoes from manual edits, `matching` finds differences again in a second plan, `baseline` marks those
//! that are not the author's, `hints` looks for false differences, and `direction` tells which way access moves.
//! `renames` pairs deletes with creates. The findings, whose types are in `report`, then pass `redaction`, which is the
//! only way to the [`PlanReport`] that `render` prints.

mod baseline;
mod causes;
mod classify;
mod computed;
mod content;
mod direction;
mod drift;
mod edits;
mod hints;
mod matching;
mod normalized;
mod redaction;
mod renames;
pub mod render;
mod replacement;
mod report;
mod resources;
mod review;

pub use baseline::Baseline;
pub use causes::Source;
pub use hints::{AcceptRow, AcceptScope, Accepts, Command, DryRun, Objection, Outcome};
pub use normalized::normalized;
pub use redaction::PlanReport;
pub use report::{AlignRun, HintKind};
pub use review::{ReviewOptions, review};
