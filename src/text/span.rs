//! Byte ranges, and their lines and columns.

use std::ops::Range;

use super::content_start;

/// A byte range. Offsets fit 32 bits because files are limited in size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    start: u32,
    end: u32,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    pub fn empty(offset: usize) -> Self {
        Self::new(offset, offset)
    }

    pub fn start(self) -> usize {
        self.start as usize
    }

    pub fn end(self) -> usize {
        self.end as usize
    }

    pub fn range(self) -> Range<usize> {
        self.start()..self.end()
    }

    pub fn contains(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }
}

/// The offset of the first byte of the line that holds `offset`.
pub fn line_start(text: &[u8], offset: usize) -> usize {
    memchr::memrchr(b'\n', &text[..offset]).map_or(content_start(text).min(offset), |newline| newline + 1)
}

/// The offset of the LF or CRLF that ends the line holding `offset`, or of the text's end.
pub fn line_end(text: &[u8], offset: usize) -> usize {
    match memchr::memchr(b'\n', &text[offset..]) {
        Some(length) if length > 0 && text[offset + length - 1] == b'\r' => offset + length - 1,
        Some(length) => offset + length,
        None => text.len(),
    }
}

/// Turns offsets into lines and columns, in one pass when they come in ascending order.
pub struct LineIndex<'t> {
    text: &'t [u8],
    offset: usize,
    line: usize,
    column: usize,
}

impl<'t> LineIndex<'t> {
    pub fn new(text: &'t [u8]) -> Self {
        Self { text, offset: content_start(text), line: 1, column: 1 }
    }

    /// The line and the column in characters, both from 1.
    pub fn locate(&mut self, offset: usize) -> (usize, usize) {
        let offset = offset.clamp(content_start(self.text), self.text.len());
        if offset < self.offset {
            *self = Self::new(self.text);
        }
        let mut passed = &self.text[self.offset..offset];
        if let Some(last) = memchr::memrchr(b'\n', passed) {
            self.line += memchr::memchr_iter(b'\n', passed).count();
            self.column = 1;
            passed = &passed[last + 1..];
        }
        self.column += passed.iter().filter(|byte| *byte & 0xC0 != 0x80).count();
        self.offset = offset;
        (self.line, self.column)
    }
}
