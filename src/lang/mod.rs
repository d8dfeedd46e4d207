//! The names of the Terraform language, and what they stand for.

mod function;

pub use function::Function;
