//! The values of strings, heredocs and template files.

use std::borrow::Cow;

use super::{Dialect, Kind, Node};
use crate::text::{Span, line_start, nfc};

/// One stretch of a template.
#[derive(Clone, Copy)]
pub enum Part<'t> {
    /// Literal text, with its escapes still in it.
    Literal(Span),
    /// An `Interpolation` or a `Directive`.
    Sequence(Node<'t>),
}

/// The character of the backslash escape that starts `text`, and the escape's length.
pub(super) fn unescape(text: &[u8]) -> Option<(char, usize)> {
    let digits = match text.get(1)? {
        b'n' => return Some(('\n', 2)),
        b'r' => return Some(('\r', 2)),
        b't' => return Some(('\t', 2)),
        &same @ (b'"' | b'\\') => return Some((char::from(same), 2)),
        b'u' => 4,
        b'U' => 8,
        _ => return None,
    };
    let hex = text.get(2..2 + digits)?;
    let code = hex.iter().try_fold(0, |code, digit| Some(code * 16 + char::from(*digit).to_digit(16)?))?;
    Some((char::from_u32(code)?, 2 + digits))
}

impl<'t> Node<'t> {
    /// The literal text and the sequences of an HCL string, a heredoc or a template file.
    pub fn parts(self) -> Vec<Part<'t>> {
        let (text, span) = (self.tree().text(), self.span());
        let (mut from, end) = match self.kind() {
            Kind::String => (span.start() + 1, span.end() - 1),
            Kind::Heredoc => {
                let opener = memchr::memchr(b'\n', self.source()).map_or(0, |newline| newline + 1);
                (span.start() + opener, line_start(text, span.end()))
            }
            _ => (span.start(), span.end()),
        };
        let mut parts = Vec::new();
        for sequence in self.children().map(Some).chain([None]) {
            let to = sequence.map_or(end, |sequence| sequence.span().start());
            if from < to {
                parts.push(Part::Literal(Span::new(from, to)));
            }
            if let Some(sequence) = sequence {
                parts.push(Part::Sequence(sequence));
                from = sequence.span().end();
            }
        }
        parts
    }

    /// Calls `emit` with each stretch of a literal part's value and the offset it comes from.
    pub(super) fn decode_literal(self, literal: Span, mut emit: impl FnMut(usize, &[u8])) {
        let text = &self.tree().text()[..literal.end()];
        let mut at = literal.start();
        while at < text.len() {
            let plain = memchr::memchr3(b'\\', b'$', b'%', &text[at..]).unwrap_or(text.len() - at);
            let mut buffer = [0; 4];
            let (value, length) = match &text[at..] {
                rest if plain > 0 => (&rest[..plain], plain),
                rest @ ([b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..]) => (&rest[1..3], 3),
                rest => match unescape(rest).filter(|_| rest[0] == b'\\' && self.kind() == Kind::String) {
                    Some((character, length)) => (character.encode_utf8(&mut buffer).as_bytes(), length),
                    None => (&rest[..1], 1),
                },
            };
            emit(at, value);
            at += length;
        }
    }

    /// The value of a literal part.
    pub fn literal_text(self, literal: Span) -> String {
        let mut value = Vec::new();
        self.decode_literal(literal, |_, bytes| value.extend_from_slice(bytes));
        nfc(String::from_utf8_lossy(&value)).into_owned()
    }

    /// The value of a string or a heredoc, with each interpolation as its source text.
    pub fn decoded(self) -> Cow<'t, str> {
        nfc(self.decoded_as_written())
    }

    /// The same before Unicode normalisation, for sorting and for finding the text again. Not for equality.
    pub fn decoded_as_written(self) -> Cow<'t, str> {
        let source = self.source();
        let (text, span) = (self.tree().text(), self.span());
        let between = |quote: usize| text.lossy(span.start() + quote..span.end() - quote);
        match (self.tree().dialect(), self.json_string()) {
            (_, Some(string)) => return Cow::Borrowed(&string.value),
            (Dialect::Json, None) => return between(1),
            (Dialect::QuotedJson, None) => return between(2),
            (Dialect::Hcl, None) => {}
        }
        if self.kind() == Kind::String && memchr::memchr3(b'\\', b'$', b'%', source).is_none() {
            return between(1);
        }
        let mut value = Vec::with_capacity(source.len());
        for part in self.parts() {
            match part {
                Part::Literal(span) => self.decode_literal(span, |_, bytes| value.extend_from_slice(bytes)),
                Part::Sequence(sequence) => value.extend_from_slice(sequence.source()),
            }
        }
        String::from_utf8(value)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into())
            .into()
    }

    /// Whether this is a quoted string without interpolations.
    pub fn is_constant_string(self) -> bool {
        self.kind() == Kind::String
            && self.child(0).is_none()
            && self.json_string().is_none_or(|string| string.is_constant)
    }

    pub fn constant_string(self) -> Option<Cow<'t, str>> {
        self.is_constant_string().then(|| self.decoded())
    }
}
