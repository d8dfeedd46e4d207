//! Gives each attribute that differs a verdict: noise, reordered, unknown or real.

mod attributes;
mod marks;
mod outputs;
mod verdict;

pub use attributes::{Difference, Naming};
pub use marks::{add_changed_marks, changed_marks};
pub use outputs::{Mirrors, Outputs};
pub use verdict::Classifier;
