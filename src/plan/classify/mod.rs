//! Gives each attribute that differs a verdict: noise, reordered, unknown or real.

mod attributes;
mod marks;
mod outputs;
mod verdict;

pub use attributes::{AttributePath, Difference, difference};
pub use marks::{change_of_marks, member_mask};
pub use outputs::{Mirrors, Outputs};
pub use verdict::Classifier;
