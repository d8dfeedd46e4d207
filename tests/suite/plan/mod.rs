//! `tfnorm plan`.

mod access;
mod causes;
mod completeness;
mod drift;
mod hints;
mod output;
mod pairs;
mod properties;
mod review;
mod several;
pub mod support;
mod values;
mod verdicts;
