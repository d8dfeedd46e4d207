//! Strict JSON text to a [`Value`]. serde_json would round numbers and drop repeated keys.

use super::{Number, Value};

/// Every walk over a value recurses, so this bounds their stacks. WAF rules, the deepest in use, stay far below.
const MAX_DEPTH: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ValueError {
    #[error("invalid JSON at byte {0} of the value")]
    Invalid(usize),
    #[error("a value is nested more than {MAX_DEPTH} levels deep")]
    TooDeep,
}

impl Value {
    pub fn parse(text: &str) -> Result<Self, ValueError> {
        let mut parser = JsonParser { text, at: 0, unescaped: String::new() };
        let value = parser.value(0)?;
        if parser.next_token().is_some() { Err(parser.invalid()) } else { Ok(value) }
    }
}

struct JsonParser<'a> {
    text: &'a str,
    at: usize,
    /// Reused by every string with escapes, so that each is allocated once.
    unescaped: String,
}

impl<'a> JsonParser<'a> {
    fn invalid(&self) -> ValueError {
        ValueError::Invalid(self.at)
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    /// Skips white space and returns the byte after it, unconsumed.
    fn next_token(&mut self) -> Option<u8> {
        while matches!(self.peek(), Some(b' ' | b'\t' | b'\n' | b'\r')) {
            self.at += 1;
        }
        self.peek()
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    fn eat_token(&mut self, byte: u8) -> bool {
        self.next_token();
        self.eat(byte)
    }

    fn expect(&mut self, byte: u8) -> Result<(), ValueError> {
        if self.eat_token(byte) { Ok(()) } else { Err(self.invalid()) }
    }

    fn value(&mut self, depth: usize) -> Result<Value, ValueError> {
        match self.next_token() {
            Some(b'[' | b'{') if depth == MAX_DEPTH => Err(ValueError::TooDeep),
            Some(b'[') => self.sequence(b']', |parser| parser.value(depth + 1)).map(Value::List),
            Some(b'{') => self.sequence(b'}', |parser| parser.member(depth + 1)).map(Value::Map),
            Some(b'"') => self.string().map(Value::String),
            Some(b't') => self.word("true", Value::Bool(true)),
            Some(b'f') => self.word("false", Value::Bool(false)),
            Some(b'n') => self.word("null", Value::Null),
            _ => self.number().map(Value::Number).ok_or_else(|| self.invalid()),
        }
    }

    fn sequence<T>(
        &mut self,
        closer: u8,
        item: impl Fn(&mut Self) -> Result<T, ValueError>,
    ) -> Result<Vec<T>, ValueError> {
        self.at += 1;
        if self.eat_token(closer) {
            return Ok(Vec::new());
        }
        let mut items = Vec::with_capacity(4);
        loop {
            items.push(item(self)?);
            if self.eat_token(closer) {
                return Ok(items);
            }
            self.expect(b',')?;
        }
    }

    fn member(&mut self, depth: usize) -> Result<(String, Value), ValueError> {
        let key = self.string()?;
        self.expect(b':')?;
        Ok((key, self.value(depth)?))
    }

    fn word(&mut self, word: &str, value: Value) -> Result<Value, ValueError> {
        if !self.text[self.at..].starts_with(word) {
            return Err(self.invalid());
        }
        self.at += word.len();
        Ok(value)
    }

    fn number(&mut self) -> Option<Number> {
        let start = self.at;
        self.eat(b'-');
        if !self.eat(b'0') {
            self.digits()?;
        }
        if self.eat(b'.') {
            self.digits()?;
        }
        if self.eat(b'e') || self.eat(b'E') {
            if !self.eat(b'+') {
                self.eat(b'-');
            }
            self.digits()?;
        }
        Some(Number::new(&self.text[start..self.at]))
    }

    fn digits(&mut self) -> Option<()> {
        let count = self.text.as_bytes()[self.at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.at += count;
        if count > 0 { Some(()) } else { None }
    }

    fn string(&mut self) -> Result<String, ValueError> {
        self.expect(b'"')?;
        let plain = self.plain_text();
        if self.eat(b'"') {
            return Ok(plain.to_owned());
        }
        self.unescaped.clear();
        self.unescaped.push_str(plain);
        while !self.eat(b'"') {
            let character = self.escape().ok_or_else(|| self.invalid())?;
            let plain = self.plain_text();
            self.unescaped.push(character);
            self.unescaped.push_str(plain);
        }
        Ok(self.unescaped.clone())
    }

    /// Consumes all up to the next quote, backslash or control character.
    #[inline(always)]
    fn plain_text(&mut self) -> &'a str {
        let rest = &self.text[self.at..];
        let length = plain_length(rest.as_bytes());
        self.at += length;
        &rest[..length]
    }

    fn escape(&mut self) -> Option<char> {
        let &[b'\\', letter, ..] = &self.text.as_bytes()[self.at..] else { return None };
        let character = match letter {
            b'"' | b'\\' | b'/' => char::from(letter),
            b'b' => '\u{8}',
            b'f' => '\u{c}',
            b'n' => '\n',
            b'r' => '\r',
            b't' => '\t',
            _ => {
                let first = self.code_unit()?;
                return char::from_u32(first.into())
                    .or_else(|| char::decode_utf16([first, self.code_unit()?]).next()?.ok());
            }
        };
        self.at += 2;
        Some(character)
    }

    fn code_unit(&mut self) -> Option<u16> {
        let digits = self.text[self.at..].strip_prefix("\\u")?.get(..4)?;
        let unit = if digits.starts_with('+') { None } else { u16::from_str_radix(digits, 16).ok() }?;
        self.at += "\\u0000".len();
        Some(unit)
    }
}

/// The offset of the first quote, backslash or control character. It tests eight bytes at once, as one number.
#[inline(always)]
fn plain_length(bytes: &[u8]) -> usize {
    let each = |byte: u8| u64::from_le_bytes([byte; 8]);
    // Sets the top bit of the first byte that is below `limit`, and perhaps of later ones.
    let below = |word: u64, limit: u8| word.wrapping_sub(each(limit)) & !word & each(0x80);
    let (words, rest) = bytes.as_chunks();
    for (index, word) in words.iter().map(|word| u64::from_le_bytes(*word)).enumerate() {
        let ends = below(word, b' ') | below(word ^ each(b'"'), 1) | below(word ^ each(b'\\'), 1);
        if ends != 0 {
            return 8 * index + ends.trailing_zeros() as usize / 8;
        }
    }
    8 * words.len() + rest.iter().take_while(|byte| !matches!(byte, b'"' | b'\\' | ..b' ')).count()
}

#[test]
fn plain_text_ends_at_the_same_bytes_in_every_position() {
    for (byte, position) in (0..=u8::MAX).flat_map(|byte| (0..20).map(move |position| (byte, position))) {
        let mut text = [0xc3; 20];
        text[position] = byte;
        let ends = byte == b'"' || byte == b'\\' || byte < b' ';
        assert_eq!(plain_length(&text), if ends { position } else { 20 });
    }
}
