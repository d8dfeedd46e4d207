//! Bytes, spans, words and printable text.

mod content;
mod line_diff;
mod pattern;
mod printable;
mod span;
mod words;

pub use content::{Text, nfc};
pub use line_diff::diff_lines;
pub use pattern::{Pattern, lowercase};
pub use printable::{all_bytes, is_unprintable, printable};
pub use span::{LineIndex, Span, line_end, line_start};
pub use words::{
    Words, is_name_byte, is_set_to_word, may_start_labels, mentions_statement, uses_shortcuts, word_offsets,
    words_of,
};

pub const BOM: &[u8] = b"\xEF\xBB\xBF";

/// Where the content starts: after the byte-order mark, if there is one.
pub fn content_start(text: &[u8]) -> usize {
    if text.starts_with(BOM) { BOM.len() } else { 0 }
}
