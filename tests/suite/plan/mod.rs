//! `tfnorm plan`.

mod causes;
mod drift;
mod output;
mod pairs;
mod properties;
mod several;
pub mod support;
mod verdicts;
