//! Tokens to a tree, by recursive descent.

use super::scanner::{Scan, Token, TokenKind as T, scan_hcl, scan_template};
use super::tree::{Builder, Mark};
use super::{Dialect, Kind, MAX_NESTING, SyntaxError, Tree};
use crate::text::{Span, Text, content_start};

type Parsed<V = ()> = Result<V, SyntaxError>;

impl Tree {
    /// Parses an HCL file. The root is its `Body`.
    pub fn parse_hcl(text: Text) -> Parsed<Self> {
        Parser::run(text, scan_hcl, Kind::Body, |parser| parser.members(T::End))
    }

    /// Parses a file that `templatefile` reads. The root is a `Template`.
    pub fn parse_template(text: Text) -> Parsed<Self> {
        Parser::run(text, scan_template, Kind::Template, |parser| parser.sequences())
    }
}

struct Parser<'t> {
    text: &'t [u8],
    tokens: &'t [Token],
    next: usize,
    /// Where the last token taken ends.
    end: usize,
    /// False inside brackets and parentheses, where a line end is white space.
    newlines_count: bool,
    depth: usize,
    builder: Builder,
}

/// Where a node starts, in the text and among the builder's nodes.
#[derive(Clone, Copy)]
struct Start(usize, Mark);

impl<'t> Parser<'t> {
    fn run(
        text: Text,
        scan: fn(&[u8]) -> Parsed<Scan>,
        root: Kind,
        parse: fn(&mut Parser<'_>) -> Parsed,
    ) -> Parsed<Tree> {
        SyntaxError::check_readable(&text)?;
        let Scan { tokens, comments } =
            scan(&text).map_err(|error| error.or_conflict_in(&text, 0..text.len()))?;
        if !text.is_utf8() {
            check_utf8_outside(&text, &comments)?;
        }
        let mut builder = Builder::with_capacity(tokens.len());
        builder.comments = comments;
        let mark = builder.mark();
        let mut parser =
            Parser { text: &text, tokens: &tokens, next: 0, end: 0, newlines_count: true, depth: 0, builder };
        parse(&mut parser).map_err(|error| error.or_conflict_in(&text, 0..text.len()))?;
        let mut builder = parser.builder;
        builder.finish(mark, root, Span::new(content_start(&text), text.len()));
        Ok(builder.into_tree(text, Dialect::Hcl))
    }

    fn skip_newlines(&mut self) {
        while self.tokens[self.next].kind == T::Newline {
            self.next += 1;
        }
    }

    fn peek(&mut self) -> T {
        if !self.newlines_count {
            self.skip_newlines();
        }
        self.tokens[self.next].kind
    }

    fn next_text(&mut self) -> &'t [u8] {
        self.peek();
        &self.text[self.tokens[self.next].span.range()]
    }

    fn take(&mut self) -> Span {
        let is_last = self.peek() == T::End;
        let span = self.tokens[self.next].span;
        self.next += usize::from(!is_last);
        self.end = span.end();
        span
    }

    fn take_if(&mut self, kind: T) -> bool {
        let found = self.peek() == kind;
        if found {
            self.take();
        }
        found
    }

    fn take_keyword(&mut self, keyword: &str) -> bool {
        self.next_text() == keyword.as_bytes() && self.take_if(T::Name)
    }

    fn take_leaf(&mut self, kind: Kind) {
        let span = self.take();
        self.builder.leaf(kind, span);
    }

    fn expect(&mut self, kind: T, expected: &str) -> Parsed {
        if self.take_if(kind) { Ok(()) } else { Err(self.unexpected(expected)) }
    }

    #[cold]
    fn unexpected(&mut self, expected: &str) -> SyntaxError {
        if let Some(error) =
            self.tokens[..=self.next].iter().rev().take(2).find_map(|it| pasted_character(self.text, it))
        {
            return error;
        }
        let found = match self.peek() {
            T::End => return self.unclosed(expected),
            T::Newline => "the end of the line".to_owned(),
            T::PlainString | T::OpenQuote | T::OpenHeredoc => "a string".to_owned(),
            _ => format!("`{:.40}`", String::from_utf8_lossy(self.next_text())),
        };
        SyntaxError::new(self.tokens[self.next].span.start(), format!("expected {expected}, found {found}"))
    }

    /// The text ended too soon. The bracket that is still open says more than the last line does.
    fn unclosed(&self, expected: &str) -> SyntaxError {
        let mut open = Vec::new();
        for token in self.tokens {
            match token.kind {
                T::OpenBrace | T::OpenBracket | T::OpenParen => open.push(token.span.start()),
                T::CloseBrace | T::CloseBracket | T::CloseParen => drop(open.pop()),
                _ => {}
            }
        }
        let cause = format!("expected {expected}, found the end of the file");
        match open.pop() {
            Some(at) => {
                SyntaxError::new(at, format!("this `{}` is never closed: {cause}", char::from(self.text[at])))
            }
            None => SyntaxError::new(self.text.len(), cause),
        }
    }

    fn start(&mut self) -> Start {
        self.peek();
        Start(self.tokens[self.next].span.start(), self.builder.mark())
    }

    fn finish(&mut self, Start(offset, mark): Start, kind: Kind) {
        self.builder.finish(mark, kind, Span::new(offset, self.end));
    }

    /// Parses one level further in. Every cycle of the grammar passes here, which bounds the stack.
    fn nested<V>(&mut self, newlines_count: bool, parse: impl FnOnce(&mut Self) -> Parsed<V>) -> Parsed<V> {
        if self.depth == MAX_NESTING {
            return Err(SyntaxError::too_deep(self.tokens[self.next].span.start()));
        }
        let outer = std::mem::replace(&mut self.newlines_count, newlines_count);
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        self.newlines_count = outer;
        parsed
    }

    fn members(&mut self, closer: T) -> Parsed {
        loop {
            self.skip_newlines();
            match self.peek() {
                T::Name => self.member()?,
                kind if kind == closer => return Ok(()),
                T::End => return Err(self.unexpected("`}`")),
                _ => return Err(self.unexpected("an argument or a block")),
            }
            if self.peek() != closer && self.peek() != T::End {
                self.expect(T::Newline, "the end of the line")?;
            }
        }
    }

    fn member(&mut self) -> Parsed {
        let start = self.start();
        self.take_leaf(Kind::Word);
        if self.take_if(T::Equal) {
            self.expression()?;
            self.finish(start, Kind::Attribute);
            return Ok(());
        }
        loop {
            match self.peek() {
                T::Name => self.take_leaf(Kind::Word),
                T::PlainString => self.take_leaf(Kind::String),
                _ => break,
            }
        }
        let body = self.start();
        self.expect(T::OpenBrace, "`=` or `{`")?;
        self.nested(true, |parser| parser.members(T::CloseBrace))?;
        self.take();
        self.finish(body, Kind::Body);
        self.finish(start, Kind::Block);
        Ok(())
    }

    fn expression(&mut self) -> Parsed {
        let start = self.start();
        self.operation(start)?;
        if self.take_if(T::Question) {
            self.nested(self.newlines_count, |parser| {
                parser.expression()?;
                parser.expect(T::Colon, "`:`")?;
                parser.expression()
            })?;
            self.finish(start, Kind::Conditional);
        }
        Ok(())
    }

    fn operation(&mut self, start: Start) -> Parsed {
        let mut has_operator = false;
        loop {
            while matches!(self.peek(), T::Bang | T::Minus) && !self.at_negative_number() {
                self.take();
                has_operator = true;
            }
            self.traversal()?;
            if !matches!(self.peek(), T::Operator | T::Minus | T::Star) {
                break;
            }
            self.take();
            has_operator = true;
        }
        if has_operator {
            self.finish(start, Kind::Operation);
        }
        Ok(())
    }

    fn at_negative_number(&self) -> bool {
        matches!(&self.tokens[self.next..], [sign, digits, ..]
            if sign.kind == T::Minus && digits.kind == T::Number && sign.span.end() == digits.span.start())
    }

    fn traversal(&mut self) -> Parsed {
        let start = self.start();
        self.term(start)?;
        if !matches!(self.peek(), T::Dot | T::OpenBracket) {
            return Ok(());
        }
        while matches!(self.peek(), T::Dot | T::OpenBracket) {
            self.step()?;
        }
        self.finish(start, Kind::Traversal);
        Ok(())
    }

    fn step(&mut self) -> Parsed {
        let start = self.start();
        let kind = if self.take_if(T::OpenBracket) {
            self.nested(false, |parser| {
                let kind = if parser.take_if(T::Star) {
                    Kind::Splat
                } else {
                    parser.expression().map(|()| Kind::Index)?
                };
                parser.expect(T::CloseBracket, "`]`").map(|()| kind)
            })?
        } else {
            self.take();
            match self.peek() {
                T::Name => {
                    self.take_leaf(Kind::Field);
                    return Ok(());
                }
                T::Number => {
                    self.take_leaf(Kind::Number);
                    Kind::Index
                }
                _ => self.expect(T::Star, "an attribute name").map(|()| Kind::Splat)?,
            }
        };
        self.finish(start, kind);
        Ok(())
    }

    fn term(&mut self, start: Start) -> Parsed {
        let (opener, before) = (self.peek(), self.next);
        let span = self.take();
        let kind = match opener {
            T::PlainString => Kind::String,
            T::Number => Kind::Number,
            T::Minus => self.expect(T::Number, "a number").map(|()| Kind::Number)?,
            T::Name if matches!(self.peek(), T::OpenParen | T::DoubleColon) => self.call(span)?,
            T::Name => match &self.text[span.range()] {
                b"true" | b"false" => Kind::Bool,
                b"null" => Kind::Null,
                _ => Kind::Variable,
            },
            T::OpenQuote | T::OpenHeredoc => {
                self.sequences()?;
                self.take();
                if opener == T::OpenQuote { Kind::String } else { Kind::Heredoc }
            }
            T::OpenParen => self.nested(false, |parser| {
                parser.expression()?;
                parser.expect(T::CloseParen, "`)`").map(|()| Kind::Paren)
            })?,
            T::OpenBracket => self.nested(false, Self::list)?,
            T::OpenBrace => self.nested(false, Self::map)?,
            _ => {
                self.next = before;
                return Err(self.unexpected("an expression"));
            }
        };
        self.finish(start, kind);
        Ok(())
    }

    fn call(&mut self, first_name: Span) -> Parsed<Kind> {
        while self.take_if(T::DoubleColon) {
            self.expect(T::Name, "a function name")?;
        }
        self.builder.leaf(Kind::Word, Span::new(first_name.start(), self.end));
        self.expect(T::OpenParen, "`(`")?;
        self.nested(false, |parser| parser.separated(Self::spreadable, T::CloseParen, "`,` or `)`"))?;
        Ok(Kind::Call)
    }

    fn spreadable(&mut self) -> Parsed {
        let start = self.start();
        self.expression()?;
        if self.take_if(T::Ellipsis) {
            self.finish(start, Kind::Spread);
        }
        Ok(())
    }

    fn separated(&mut self, item: fn(&mut Self) -> Parsed, closer: T, expected: &str) -> Parsed {
        while !self.take_if(closer) {
            item(self)?;
            if self.peek() != closer {
                self.expect(T::Comma, expected)?;
            }
        }
        Ok(())
    }

    fn list(&mut self) -> Parsed<Kind> {
        if self.take_keyword("for") {
            return self.comprehension(Kind::ForList);
        }
        self.separated(Self::expression, T::CloseBracket, "`,` or `]`").map(|()| Kind::List)
    }

    fn map(&mut self) -> Parsed<Kind> {
        if self.take_keyword("for") {
            return self.comprehension(Kind::ForMap);
        }
        self.newlines_count = true;
        loop {
            self.skip_newlines();
            if self.take_if(T::CloseBrace) {
                return Ok(Kind::Map);
            }
            let start = self.start();
            self.expression()?;
            self.builder.read_last_as_word();
            if !self.take_if(T::Colon) {
                self.expect(T::Equal, "`=` or `:`")?;
            }
            self.expression()?;
            self.finish(start, Kind::Entry);
            if !matches!(self.peek(), T::Newline | T::CloseBrace) {
                self.expect(T::Comma, "`,`, `}` or the end of the line")?;
            }
        }
    }

    /// What follows `for`, up to and with the collection.
    fn loop_head(&mut self) -> Parsed {
        self.expect(T::Name, "a variable name")?;
        if self.take_if(T::Comma) {
            self.expect(T::Name, "a variable name")?;
        }
        if self.take_keyword("in") { self.clause() } else { Err(self.unexpected("`in`")) }
    }

    fn clause(&mut self) -> Parsed {
        let start = self.start();
        self.expression()?;
        self.finish(start, Kind::Clause);
        Ok(())
    }

    fn comprehension(&mut self, kind: Kind) -> Parsed<Kind> {
        self.loop_head()?;
        self.expect(T::Colon, "`:`")?;
        if kind == Kind::ForMap {
            self.clause()?;
            self.expect(T::Arrow, "`=>`")?;
        }
        self.spreadable()?;
        if self.take_keyword("if") {
            self.clause()?;
        }
        let (closer, expected) =
            if kind == Kind::ForMap { (T::CloseBrace, "`}`") } else { (T::CloseBracket, "`]`") };
        self.expect(closer, expected).map(|()| kind)
    }

    /// The interpolations and directives of a template.
    fn sequences(&mut self) -> Parsed {
        loop {
            let start = self.start();
            let kind = match self.peek() {
                T::OpenInterpolation => Kind::Interpolation,
                T::OpenDirective => Kind::Directive,
                _ => return Ok(()),
            };
            self.take();
            self.nested(false, |parser| {
                if kind == Kind::Interpolation || parser.take_keyword("if") {
                    parser.expression()?;
                } else if parser.take_keyword("for") {
                    parser.loop_head()?;
                } else if !["else", "endif", "endfor"].iter().any(|keyword| parser.take_keyword(keyword)) {
                    return Err(parser.unexpected("`if`, `else`, `endif`, `for` or `endfor`"));
                }
                parser.expect(T::CloseTemplate, "`}`")
            })?;
            self.finish(start, kind);
        }
    }
}

/// Characters that come with text pasted from a document or a chat. They scan as part of a name.
fn pasted_character(text: &[u8], token: &Token) -> Option<SyntaxError> {
    let name = std::str::from_utf8(&text[token.span.range()]).ok().filter(|_| token.kind == T::Name)?;
    name.char_indices().find_map(|(at, character)| {
        let cause = match character {
            '\u{2018}'..='\u{201d}' => "a string needs straight double quotes, not curly ones",
            '\u{a0}' => "this is a non-breaking space; replace it with a plain one",
            _ => return None,
        };
        Some(SyntaxError::new(token.span.start() + at, cause))
    })
}

/// Terraform accepts any bytes in a comment, and only UTF-8 elsewhere.
fn check_utf8_outside(text: &[u8], comments: &[Span]) -> Parsed {
    let mut from = 0;
    while let Err(error) = std::str::from_utf8(&text[from..]) {
        let offset = from + error.valid_up_to();
        match comments.get(comments.partition_point(|comment| comment.end() <= offset)) {
            Some(comment) if comment.start() <= offset => from = comment.end(),
            _ => return Err(SyntaxError::new(offset, "this byte is not UTF-8; save the file as UTF-8")),
        }
    }
    Ok(())
}
