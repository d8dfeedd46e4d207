//! HCL and JSON text to one small tree with byte spans.
//!
//! The parser works on bytes and keeps only spans, since edits splice the source and never print it.

mod error;
mod json;
mod parser;
mod scanner;
mod template;
#[cfg(test)]
mod tests;
mod tree;
mod views;

pub use error::{MAX_FILE_BYTES, MAX_NESTING, SyntaxError};
pub use scanner::{Token, TokenKind, scan_hcl};
pub use template::Part;
pub use tree::{Dialect, Kind, Node, NodeId, Tree};
