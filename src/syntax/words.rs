//! Searching text for words, which is much cheaper than parsing it.

use std::sync::OnceLock;

use memchr::memmem::Finder;

use super::is_name_byte;

/// Fixed words whose searchers are built once.
pub struct Words<const N: usize> {
    words: [&'static str; N],
    finders: OnceLock<[Finder<'static>; N]>,
}

impl<const N: usize> Words<N> {
    pub const fn new(words: [&'static str; N]) -> Self {
        Self { words, finders: OnceLock::new() }
    }

    pub fn finders(&self) -> &[Finder<'static>; N] {
        self.finders.get_or_init(|| self.words.map(Finder::new))
    }

    pub fn any_in(&self, text: &[u8]) -> bool {
        self.finders().iter().any(|finder| finder.find(text).is_some())
    }
}

/// Whether the text holds the key that every IAM policy has.
pub fn mentions_statement(text: &[u8]) -> bool {
    static STATEMENT: Words<1> = Words::new(["Statement"]);
    STATEMENT.any_in(text)
}

/// Whether the finder's word stands in the text, and not as the start of a longer name.
pub fn has_word(text: &[u8], word: &Finder<'_>) -> bool {
    word.find_iter(text)
        .any(|offset| text.get(offset + word.needle().len()).is_none_or(|byte| !is_name_byte(*byte)))
}
