//! IAM policies: their grammar and their meaning.

mod grammar;

pub use grammar::{Element, Position};
