//! HCL and JSON text to one small tree with byte spans.
//!
//! The parser works on bytes and keeps only spans, since edits splice the source and never print it.

mod error;
mod json;
mod parser;
mod printable;
mod scanner;
mod span;
mod template;
#[cfg(test)]
mod tests;
mod text;
mod tree;
mod value;
mod views;
mod words;

pub use error::{MAX_FILE_BYTES, MAX_NESTING, SyntaxError};
pub use printable::{is_unprintable, printable};
pub use scanner::{Token, TokenKind, is_name_byte, scan_hcl};
pub use span::{LineIndex, Span, line_end, line_start};
pub use template::Part;
pub use text::{Text, nfc};
pub use tree::{Dialect, Kind, Node, NodeId, Tree};
pub use value::{Value, ValueError};
pub use words::{Words, mentions_statement, uses_shortcuts, word_offsets};

pub const BOM: &[u8] = b"\xEF\xBB\xBF";

/// Where the content starts: after the byte-order mark, if there is one.
pub fn content_start(text: &[u8]) -> usize {
    if text.starts_with(BOM) { BOM.len() } else { 0 }
}
