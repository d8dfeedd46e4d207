//! What the source means: the values of expressions, who calls a module, who reads a literal, which files are named.

pub mod calls;
pub mod eval;
pub mod paths;
mod threads;
pub mod uses;
