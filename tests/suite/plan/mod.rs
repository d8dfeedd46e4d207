//! `tfnorm plan`.

mod access;
mod baseline;
mod causes;
mod completeness;
mod cures;
mod direction;
mod drift;
mod hints;
mod omissions;
mod output;
mod pairs;
mod properties;
mod renames;
mod review;
mod secrets;
mod several;
pub mod support;
mod values;
mod verdicts;
mod written;
