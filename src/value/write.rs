//! A [`Value`] as JSON text: compact with `{}`, indented with `{:#}`.

use std::fmt::{self, Write};

use super::Value;
use crate::text::{all_bytes, is_unprintable};

impl Value {
    pub const SECRET_TEXT: &str = "(sensitive value)";
    pub const UNKNOWN_TEXT: &str = "(known after apply)";

    /// The same as `to_string`, and several times as fast.
    pub fn to_json(&self) -> String {
        let mut text = String::with_capacity(self.as_str().map_or(256, |text| text.len() + 2));
        self.write(&mut text, None).expect("a string takes any text");
        text
    }

    /// `depth` is the current indentation, or `None` for compact text.
    fn write(&self, out: &mut impl Write, depth: Option<usize>) -> fmt::Result {
        match self {
            Self::Null => out.write_str("null"),
            Self::Bool(flag) => write!(out, "{flag}"),
            Self::Number(number) => out.write_str(number.as_str()),
            Self::String(text) => write_string(out, text),
            Self::Unknown => write_string(out, Self::UNKNOWN_TEXT),
            Self::Secret(_) => write_string(out, Self::SECRET_TEXT),
            Self::List(items) => write_entries(out, ['[', ']'], items.iter().map(|item| (None, item)), depth),
            Self::Map(members) => {
                let entries = members.iter().map(|(key, value)| (Some(key.as_str()), value));
                write_entries(out, ['{', '}'], entries, depth)
            }
        }
    }
}

fn write_entries<'a>(
    out: &mut impl Write,
    [opener, closer]: [char; 2],
    entries: impl Iterator<Item = (Option<&'a str>, &'a Value)>,
    depth: Option<usize>,
) -> fmt::Result {
    let inner = depth.map(|depth| depth + 1);
    let mut is_empty = true;
    out.write_char(opener)?;
    for (key, value) in entries {
        if !std::mem::take(&mut is_empty) {
            out.write_char(',')?;
        }
        break_line(out, inner)?;
        if let Some(key) = key {
            write_string(out, key)?;
            out.write_str(if depth.is_some() { ": " } else { ":" })?;
        }
        value.write(out, inner)?;
    }
    if !is_empty {
        break_line(out, depth)?;
    }
    out.write_char(closer)
}

fn break_line(out: &mut impl Write, depth: Option<usize>) -> fmt::Result {
    let Some(depth) = depth else { return Ok(()) };
    out.write_char('\n')?;
    (0..depth).try_for_each(|_| out.write_str("  "))
}

fn write_string(out: &mut impl Write, text: &str) -> fmt::Result {
    out.write_char('"')?;
    let is_plain = all_bytes(text, |byte| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\');
    let (mut written, searched) = (0, if is_plain { "" } else { text });
    for (at, character) in
        searched.char_indices().filter(|&(_, c)| c == '"' || c == '\\' || is_unprintable(c))
    {
        out.write_str(&text[written..at])?;
        written = at + character.len_utf8();
        match character {
            '"' => out.write_str("\\\""),
            '\\' => out.write_str("\\\\"),
            '\n' => out.write_str("\\n"),
            '\r' => out.write_str("\\r"),
            '\t' => out.write_str("\\t"),
            _ => write!(out, "\\u{:04x}", u32::from(character)),
        }?;
    }
    out.write_str(&text[written..])?;
    out.write_char('"')
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let depth = if f.alternate() { Some(0) } else { None };
        self.write(f, depth)
    }
}
