//! HCL text to tokens. The literal text of a template is whatever lies between its tokens.

use super::{MAX_NESTING, SyntaxError};
use crate::text::{Span, content_start, is_name_byte, line_end};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Name,
    Number,
    /// A quoted string without interpolations or directives.
    PlainString,
    OpenQuote,
    CloseQuote,
    /// `<<DELIMITER` and its line end.
    OpenHeredoc,
    /// The closing line without its line end.
    CloseHeredoc,
    OpenInterpolation,
    OpenDirective,
    /// The `}` of an interpolation or a directive.
    CloseTemplate,
    OpenBrace,
    CloseBrace,
    OpenBracket,
    CloseBracket,
    OpenParen,
    CloseParen,
    Comma,
    Dot,
    Ellipsis,
    Colon,
    DoubleColon,
    Question,
    Equal,
    Arrow,
    Bang,
    Minus,
    Star,
    /// Any other binary operator.
    Operator,
    /// `#` or `//`. Only [`Scan::with_comments`] gives this and the next.
    LineComment,
    BlockComment,
    Newline,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub span: Span,
}

type Scanned<T = ()> = Result<T, SyntaxError>;

/// A scanned text. Comments are kept apart, since they may stand between any two tokens.
#[derive(Default)]
pub struct Scan {
    /// With `End` last.
    pub tokens: Vec<Token>,
    /// A line comment is without its line end.
    pub comments: Vec<Span>,
}

impl Scan {
    /// Every token and comment of `text`, in order.
    pub fn with_comments(self, text: &[u8]) -> Vec<Token> {
        let comment = |span: Span| {
            let is_block = text[span.range()].starts_with(b"/*");
            Token { kind: if is_block { TokenKind::BlockComment } else { TokenKind::LineComment }, span }
        };
        let mut tokens = self.tokens;
        tokens.extend(self.comments.into_iter().map(comment));
        // Two sorted runs, which a stable sort merges in one pass.
        tokens.sort_by_key(|token| token.span.start());
        tokens
    }
}

pub fn scan_hcl(text: &[u8]) -> Scanned<Scan> {
    Scanner::run(text, |scanner| scanner.code(None))
}

/// Scans a file that `templatefile` reads.
pub(super) fn scan_template(text: &[u8]) -> Scanned<Scan> {
    Scanner::run(text, |scanner| scanner.lines(None))
}

/// A table, because comparisons would branch on every byte of a string.
fn is_plain_in_string(byte: u8) -> bool {
    static PLAIN_BYTES: [bool; 256] = {
        let mut table = [true; 256];
        let mut byte = 0u8;
        while byte.is_ascii() {
            table[byte as usize] = !matches!(byte, b'"' | b'\\' | b'$' | b'%' | b'\n');
            byte += 1;
        }
        table
    };
    PLAIN_BYTES[usize::from(byte)]
}

/// HCL trims every Unicode space from around a closing marker, the non-breaking one too.
fn closes_heredoc(line: &[u8], delimiter: &[u8]) -> bool {
    match line.trim_ascii() {
        trimmed @ [b'!'..=b'~', .., b'!'..=b'~'] => trimmed == delimiter,
        trimmed => std::str::from_utf8(trimmed).is_ok_and(|line| line.trim().as_bytes() == delimiter),
    }
}

struct Scanner<'t> {
    text: &'t [u8],
    at: usize,
    tokens: Vec<Token>,
    comments: Vec<Span>,
    template_depth: usize,
}

impl<'t> Scanner<'t> {
    fn run(text: &'t [u8], scan: impl FnOnce(&mut Self) -> Scanned) -> Scanned<Scan> {
        let tokens = Vec::with_capacity(text.len() / 5 + 4);
        let mut scanner =
            Self { text, at: content_start(text), tokens, comments: Vec::new(), template_depth: 0 };
        scan(&mut scanner)?;
        scanner.take(TokenKind::End, 0);
        Ok(Scan { tokens: scanner.tokens, comments: scanner.comments })
    }

    /// The byte `ahead` of the cursor, or NUL past the end.
    fn peek(&self, ahead: usize) -> u8 {
        self.text.get(self.at + ahead).copied().unwrap_or(0)
    }

    /// How far ahead the run of matching bytes that starts at `from` ends.
    fn run_end(&self, from: usize, matches: impl Fn(u8) -> bool) -> usize {
        from + self.text[self.at + from..].iter().take_while(|byte| matches(**byte)).count()
    }

    fn take(&mut self, kind: TokenKind, length: usize) {
        self.tokens.push(Token { kind, span: Span::new(self.at, self.at + length) });
        self.at += length;
    }

    fn take_comment(&mut self, end: usize) {
        self.comments.push(Span::new(self.at, end));
        self.at = end;
    }

    /// Scans code to the end of the text, or of the `${` or `%{` that opened at `sequence`.
    fn code(&mut self, sequence: Option<usize>) -> Scanned {
        use TokenKind as T;
        let mut braces = 0usize;
        loop {
            self.at += self.run_end(0, |byte| byte == b' ' || byte == b'\t');
            let Some(&byte) = self.text.get(self.at) else {
                let unclosed = |start| Err(SyntaxError::new(start, "this interpolation is never closed"));
                return sequence.map_or(Ok(()), unclosed);
            };
            let (kind, length) = match (byte, self.peek(1)) {
                (b'a'..=b'z' | b'A'..=b'Z' | b'_' | 0x80.., _) => (T::Name, self.run_end(1, is_name_byte)),
                (b'\n', _) => (T::Newline, 1),
                (b'\r', b'\n') => (T::Newline, 2),
                (b'"', _) => {
                    self.quoted()?;
                    continue;
                }
                (b'<', b'<') => {
                    self.heredoc()?;
                    continue;
                }
                (b'0'..=b'9', _) => (T::Number, self.number_length()),
                (b'#', _) | (b'/', b'/') => {
                    self.take_comment(line_end(self.text, self.at));
                    continue;
                }
                (b'/', b'*') => {
                    let length = memchr::memmem::find(&self.text[self.at + 2..], b"*/")
                        .ok_or_else(|| SyntaxError::new(self.at, "this comment is never closed"))?;
                    self.take_comment(self.at + length + 4);
                    continue;
                }
                (b'}', _) | (b'~', b'}') if braces == 0 && sequence.is_some() => {
                    self.take(T::CloseTemplate, if byte == b'~' { 2 } else { 1 });
                    return Ok(());
                }
                (b'{', _) => {
                    braces += 1;
                    (T::OpenBrace, 1)
                }
                (b'}', _) => {
                    braces = braces.saturating_sub(1);
                    (T::CloseBrace, 1)
                }
                (b'[', _) => (T::OpenBracket, 1),
                (b']', _) => (T::CloseBracket, 1),
                (b'(', _) => (T::OpenParen, 1),
                (b')', _) => (T::CloseParen, 1),
                (b',', _) => (T::Comma, 1),
                (b'.', b'.') if self.peek(2) == b'.' => (T::Ellipsis, 3),
                (b'.', _) => (T::Dot, 1),
                (b':', b':') => (T::DoubleColon, 2),
                (b':', _) => (T::Colon, 1),
                (b'?', _) => (T::Question, 1),
                (b'=', b'>') => (T::Arrow, 2),
                (b'=' | b'!' | b'<' | b'>', b'=') | (b'&', b'&') | (b'|', b'|') => (T::Operator, 2),
                (b'=', _) => (T::Equal, 1),
                (b'!', _) => (T::Bang, 1),
                (b'-', _) => (T::Minus, 1),
                (b'*', _) => (T::Star, 1),
                (b'+' | b'/' | b'%' | b'<' | b'>', _) => (T::Operator, 1),
                (b'\'', _) => return Err(SyntaxError::new(self.at, "a string needs double quotes, not `'`")),
                _ => {
                    let cause = format!("unexpected character `{}`", char::from(byte).escape_debug());
                    return Err(SyntaxError::new(self.at, cause));
                }
            };
            self.take(kind, length);
        }
    }

    fn number_length(&self) -> usize {
        let digits_from = |from| self.run_end(from, |byte| byte.is_ascii_digit());
        let mut length = digits_from(1);
        if self.peek(length) == b'.' && self.peek(length + 1).is_ascii_digit() {
            length = digits_from(length + 1);
        }
        if matches!(self.peek(length), b'e' | b'E') {
            let exponent = length + 1 + usize::from(matches!(self.peek(length + 1), b'+' | b'-'));
            if self.peek(exponent).is_ascii_digit() {
                length = digits_from(exponent);
            }
        }
        length
    }

    fn quoted(&mut self) -> Scanned {
        let (start, first_token) = (self.at, self.tokens.len());
        self.take(TokenKind::OpenQuote, 1);
        loop {
            self.at += self.run_end(0, is_plain_in_string);
            match self.peek(0) {
                b'"' if self.tokens.len() == first_token + 1 => {
                    self.at += 1;
                    self.tokens[first_token] =
                        Token { kind: TokenKind::PlainString, span: Span::new(start, self.at) };
                    return Ok(());
                }
                b'"' => {
                    self.take(TokenKind::CloseQuote, 1);
                    return Ok(());
                }
                b'\\' => match super::template::unescape(&self.text[self.at..]) {
                    Some((_, length)) => self.at += length,
                    None => return Err(SyntaxError::new(self.at, "invalid escape sequence")),
                },
                b'$' | b'%' => self.sigil()?,
                _ => return Err(SyntaxError::new(start, "this string is not closed on its line")),
            }
        }
    }

    /// Passes a `$` or `%` in a template, with the escape or the sequence that it starts.
    fn sigil(&mut self) -> Scanned {
        let (sigil, start) = (self.peek(0), self.at);
        if self.peek(1) != b'{' {
            self.at += if self.peek(1) == sigil && self.peek(2) == b'{' { 3 } else { 1 };
            return Ok(());
        }
        if self.template_depth == MAX_NESTING {
            return Err(SyntaxError::too_deep(start));
        }
        let kind = if sigil == b'$' { TokenKind::OpenInterpolation } else { TokenKind::OpenDirective };
        self.take(kind, if self.peek(2) == b'~' { 3 } else { 2 });
        self.template_depth += 1;
        self.code(Some(start))?;
        self.template_depth -= 1;
        Ok(())
    }

    fn heredoc(&mut self) -> Scanned {
        let start = self.at;
        let name_start = if self.peek(2) == b'-' { 3 } else { 2 };
        let name_end = self.run_end(name_start, is_name_byte);
        let newline = name_end + usize::from(self.peek(name_end) == b'\r');
        if name_end == name_start || self.peek(newline) != b'\n' {
            return Err(SyntaxError::new(start, "a heredoc needs a delimiter and then a line end"));
        }
        self.take(TokenKind::OpenHeredoc, newline + 1);
        self.lines(Some((start, &self.text[start + name_start..start + name_end])))
    }

    /// Scans template lines up to a heredoc's delimiter, or without one to the end of the text.
    fn lines(&mut self, heredoc: Option<(usize, &[u8])>) -> Scanned {
        loop {
            if let Some((_, delimiter)) = heredoc {
                let line = &self.text[self.at..line_end(self.text, self.at)];
                if closes_heredoc(line, delimiter) {
                    self.take(TokenKind::CloseHeredoc, line.len());
                    return Ok(());
                }
            }
            loop {
                let Some(length) = memchr::memchr3(b'\n', b'$', b'%', &self.text[self.at..]) else {
                    self.at = self.text.len();
                    let unclosed = |(start, _)| Err(SyntaxError::new(start, "this heredoc is never closed"));
                    return heredoc.map_or(Ok(()), unclosed);
                };
                self.at += length;
                if self.peek(0) == b'\n' {
                    self.at += 1;
                    break;
                }
                self.sigil()?;
            }
        }
    }
}
