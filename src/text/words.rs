//! Searching text for words, which is much cheaper than parsing it.

use std::sync::{LazyLock, OnceLock};

use memchr::memmem::Finder;

/// Whether a search of the text may spare a file the parser. A debug build lets a test switch that off.
pub fn uses_shortcuts() -> bool {
    static IS_OFF: LazyLock<bool> = LazyLock::new(|| std::env::var_os("TFNORM_TEST_NO_SHORTCUTS").is_some());
    !(cfg!(debug_assertions) && *IS_OFF)
}

/// Fixed words whose searchers are built once.
pub struct Words {
    words: &'static [&'static str],
    finders: OnceLock<Vec<Finder<'static>>>,
}

impl Words {
    pub const fn new(words: &'static [&'static str]) -> Self {
        Self { words, finders: OnceLock::new() }
    }

    fn finders(&self) -> &[Finder<'static>] {
        self.finders.get_or_init(|| self.words.iter().map(Finder::new).collect())
    }

    /// Every place where each word in turn stands in the text: the word, and the text after it.
    pub fn find_in<'t>(&self, text: &'t [u8]) -> impl Iterator<Item = (&'static str, &'t [u8])> {
        self.words.iter().zip(self.finders()).flat_map(move |(word, finder)| {
            let after = move |text: &'t [u8]| Some(&text[finder.find(text)? + word.len()..]);
            std::iter::successors(after(text), move |rest| after(rest)).map(|rest| (*word, rest))
        })
    }

    pub fn any_in(&self, text: &[u8]) -> bool {
        self.finders().iter().any(|finder| finder.find(text).is_some())
    }
}

/// Whether the text holds the key that every IAM policy has.
pub fn mentions_statement(text: &[u8]) -> bool {
    static STATEMENT: Words = Words::new(&["Statement"]);
    STATEMENT.any_in(text)
}

/// Whether what follows a word could be the labels of a block.
pub fn may_start_labels(after_word: &[u8]) -> bool {
    matches!(after_word.first(), Some(b' ' | b'\t' | b'"' | b'/'))
        && !after_word.trim_ascii_start().starts_with(b"=")
}

/// Whether an argument's name is followed by a string that starts with a letter or a digit, as no local `source` does.
pub fn is_set_to_word(after_name: &[u8]) -> bool {
    let [b'=', value @ ..] = after_name.trim_ascii_start() else { return false };
    matches!(value.trim_ascii_start(), [b'"', first, ..] if first.is_ascii_alphanumeric())
}

/// Where the finder's word stands in the text, and not as the start of a longer name.
pub fn word_offsets(text: &[u8], word: &Finder<'_>) -> impl Iterator<Item = usize> {
    word.find_iter(text)
        .filter(|offset| text.get(offset + word.needle().len()).is_none_or(|byte| !is_name_byte(*byte)))
}

/// Whether the byte may stand inside an identifier.
pub fn is_name_byte(byte: u8) -> bool {
    static NAME_BYTES: [bool; 256] = {
        let mut table = [true; 256];
        let mut byte = 0u8;
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-';
            byte += 1;
        }
        table
    };
    NAME_BYTES[usize::from(byte)]
}

/// The words of a name in lower case: `max`, `idle` and `ttl` for `max_idle.ttl` or `maxIdleTTL`.
pub fn words_of(name: &str) -> Vec<String> {
    let (mut words, mut previous) = (Vec::<String>::new(), '_');
    for character in name.chars() {
        let starts_word =
            !previous.is_alphanumeric() || (previous.is_lowercase() && character.is_uppercase());
        match words.last_mut() {
            _ if !character.is_alphanumeric() => {}
            Some(word) if !starts_word => word.extend(character.to_lowercase()),
            _ => words.push(character.to_lowercase().collect()),
        }
        previous = character;
    }
    words
}
