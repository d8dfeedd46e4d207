//! Why a text cannot be read, and the limits on what is.

use std::ops::Range;

use crate::text::line_start;

pub const MAX_FILE_BYTES: usize = 32 << 20;
pub const MAX_NESTING: usize = 256;

const CONFLICT: &str = "unresolved merge conflict marker";

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub struct SyntaxError {
    pub offset: usize,
    pub cause: String,
}

impl SyntaxError {
    pub fn new(offset: usize, cause: impl Into<String>) -> Self {
        Self { offset, cause: cause.into() }
    }

    pub(super) fn too_deep(offset: usize) -> Self {
        Self::new(offset, format!("nesting is deeper than the limit of {MAX_NESTING} levels"))
    }

    /// Refuses what no parser should be started on.
    pub fn check_readable(text: &[u8]) -> Result<(), Self> {
        if text.len() > MAX_FILE_BYTES {
            let limit = MAX_FILE_BYTES >> 20;
            return Err(Self::new(0, format!("the file is larger than the size limit of {limit} MiB")));
        }
        match text {
            [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [1..=127, 0, _, 0, ..] | [0, 1..=127, 0, ..] => {
                Err(Self::new(0, "the file is UTF-16; save it as UTF-8"))
            }
            _ => Ok(()),
        }
    }

    /// A conflict marker explains the failure better than the token that the parser met.
    pub(super) fn or_conflict_in(self, text: &[u8], part: Range<usize>) -> Self {
        memchr::memmem::find_iter(&text[part.clone()], b"<<<<<<<")
            .map(|offset| part.start + offset)
            .find(|&offset| line_start(text, offset) == offset)
            .map_or(self, |offset| Self::new(offset, CONFLICT))
    }

    pub fn is_conflict(&self) -> bool {
        self.cause == CONFLICT
    }
}
