//! The names of the Terraform language, and what they stand for.

mod argument;
mod function;
mod symbol;

pub use argument::{Argument, has_instances};
pub use function::Function;
pub use symbol::Symbol;
