//! Users' text, kept from steering a terminal.

use std::borrow::Cow;

/// Whether a terminal would act on this character, hide it, or let it reorder the text around it.
pub fn is_unprintable(character: char) -> bool {
    if character.is_ascii() {
        return character.is_ascii_control();
    }
    let is_invisible = matches!(character, '\u{200b}' | '\u{2060}'..='\u{2065}' | '\u{feff}');
    let breaks_line = matches!(character, '\u{2028}' | '\u{2029}');
    let sets_direction = matches!(
        character,
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
    );
    character.is_control() || is_invisible || breaks_line || sets_direction
}

/// The text with everything that could steer a terminal, or start a line, written as an escape.
pub fn printable(text: &str) -> Cow<'_, str> {
    if all_bytes(text, |byte| matches!(byte, b' '..=b'~')) || !text.contains(is_unprintable) {
        return text.into();
    }
    text.chars()
        .map(|c| if is_unprintable(c) { c.escape_default().collect() } else { c.to_string() })
        .collect::<String>()
        .into()
}

/// As `bytes().all()`, but without its early exit, so that the compiler tests many bytes at once.
pub fn all_bytes(text: &str, test: impl Fn(u8) -> bool) -> bool {
    text.bytes().fold(true, |all, byte| all & test(byte))
}
