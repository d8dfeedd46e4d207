//! A file's content, shared and checked for UTF-8 once.

use std::borrow::Cow;
use std::ops::{Deref, Range};
use std::sync::Arc;

use unicode_normalization::{UnicodeNormalization, is_nfc};

/// A string as Terraform holds it: in Unicode's composed form, so that `"e\u0301"` equals `"é"`.
pub fn nfc<'t>(text: impl Into<Cow<'t, str>>) -> Cow<'t, str> {
    let text = text.into();
    if text.is_ascii() || is_nfc(&text) { text } else { text.nfc().collect() }
}

/// A file's bytes. Comments need not be UTF-8, so this is no string.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Text(Arc<Content>);

#[derive(Debug, PartialEq, Eq)]
enum Content {
    Utf8(String),
    Other(Vec<u8>),
}

impl Text {
    pub fn is_utf8(&self) -> bool {
        matches!(*self.0, Content::Utf8(_))
    }

    /// A stretch of the text, if it is UTF-8.
    pub fn characters(&self, range: Range<usize>) -> Option<&str> {
        match &*self.0 {
            Content::Utf8(text) => text.get(range),
            Content::Other(bytes) => std::str::from_utf8(&bytes[range]).ok(),
        }
    }

    /// A stretch of the text, with U+FFFD for what is not UTF-8.
    pub fn lossy(&self, range: Range<usize>) -> Cow<'_, str> {
        self.characters(range.clone()).map_or_else(|| String::from_utf8_lossy(&self[range]), Cow::Borrowed)
    }
}

impl From<Vec<u8>> for Text {
    fn from(bytes: Vec<u8>) -> Self {
        let content = String::from_utf8(bytes);
        Self(Arc::new(content.map_or_else(|error| Content::Other(error.into_bytes()), Content::Utf8)))
    }
}

impl Default for Text {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl Deref for Text {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &*self.0 {
            Content::Utf8(text) => text.as_bytes(),
            Content::Other(bytes) => bytes,
        }
    }
}
