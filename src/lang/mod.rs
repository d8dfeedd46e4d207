//! The names of the Terraform language, and what they stand for.

mod address;
mod argument;
mod function;
mod path;
mod symbol;

pub use address::{
    ModulePath, ModuleStep, Reference, Step, address_in, covers_address, enclosing, is_within, module_steps,
    with_key,
};
pub use argument::{Argument, has_instances};
pub use function::{FileFunction, Function, Handling, PathFunction};
pub use path::{Descent, ValuePath, child_path, keys_of, path_of};
pub use symbol::Symbol;
