//! What the source means: the values of expressions, who reads a literal, and which files are named.

pub mod eval;
