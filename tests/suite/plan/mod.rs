//! `tfnorm plan`.

mod output;
mod pairs;
mod properties;
pub mod support;
mod verdicts;
