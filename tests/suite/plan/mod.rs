//! `tfnorm plan`.

mod causes;
mod completeness;
mod drift;
mod output;
mod output;
mod pairs;
mod pairs;
mod properties;
mod properties;
mod review;
mod several;
pub mod support;
mod values;
mod verdicts;
