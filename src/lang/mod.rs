//! The names of the Terraform language, and what they stand for.

mod argument;
mod function;
mod symbol;

pub use argument::{Argument, has_instances};
pub use function::{FileFunction, Function, Handling, PathFunction};
pub use symbol::Symbol;
