//! JSON in a file, a heredoc or a quoted string, to a tree whose spans lie in the source.
//!
//! The JSON is first taken out of its template: escapes are decoded and each interpolation is
//! masked. A table of offsets leads back from that text to the source.

use jsonc_parser::ast::{ObjectPropName, StringLit, Value};
use jsonc_parser::common::{Range, Ranged};
use jsonc_parser::{CollectOptions, ParseOptions};

use super::tree::{Builder, JsonString};
use super::{Dialect, Kind, MAX_NESTING, Node, Part, SyntaxError, Tree};
use crate::text::{Span, Text, content_start};

/// Stands for an interpolation. Unicode reserves it for such internal use.
const MASK: &str = "\u{FFFF}";

const STRICT: ParseOptions = ParseOptions {
    allow_comments: false,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

impl Tree {
    /// Parses a JSON file, in which `${` means nothing.
    pub fn parse_json(text: Text) -> Result<Self, SyntaxError> {
        SyntaxError::check_readable(&text)?;
        let mut masked = Masked::default();
        let start = content_start(&text);
        masked.push(start, &text[start..]);
        masked.parse(&text, Dialect::Json, Span::new(start, text.len()))
    }

    /// Parses the JSON that an HCL string, a heredoc or a template file spells.
    pub fn parse_embedded_json(host: Node<'_>) -> Result<Self, SyntaxError> {
        let mut masked = Masked::default();
        for part in host.parts() {
            match part {
                Part::Literal(span) => host.decode_literal(span, |offset, bytes| masked.push(offset, bytes)),
                Part::Sequence(sequence) if sequence.kind() == Kind::Directive => {
                    return Err(SyntaxError::new(sequence.span().start(), "it holds a `%{` directive"));
                }
                Part::Sequence(sequence) => masked.push_interpolation(sequence.span()),
            }
        }
        let dialect = if host.kind() == Kind::String { Dialect::QuotedJson } else { Dialect::Json };
        let json = masked.parse(host.tree().text(), dialect, host.span())?;
        // The parser skips more kinds of white space than JSON has, and callers rely on the cheap test agreeing.
        if !host.may_hold_json() {
            return Err(SyntaxError::new(host.span().start(), "it does not start with `{` or `[`"));
        }
        Ok(json)
    }
}

impl Node<'_> {
    /// A cheap test: whether this string, heredoc or template starts like a JSON object or array.
    pub fn may_hold_json(self) -> bool {
        let source = self.source();
        let content = match self.kind() {
            Kind::String if self.tree().dialect() == Dialect::Hcl => &source[1..],
            Kind::Heredoc => &source[memchr::memchr(b'\n', source).unwrap_or(0)..],
            Kind::Template => source,
            _ => return false,
        };
        let mut content = content.trim_ascii_start();
        while let [b'\\', b'n' | b'r' | b't', rest @ ..] = content {
            content = rest.trim_ascii_start();
        }
        matches!(content, [b'{' | b'[', ..])
    }
}

#[derive(Default)]
struct Masked {
    json: Vec<u8>,
    /// Pairs of an offset in `json` and the source offset it comes from, ascending.
    origins: Vec<(usize, usize)>,
    interpolations: Vec<Span>,
    /// How much of `json` is accounted for in `in_string`.
    tracked: usize,
    in_string: bool,
}

impl Masked {
    fn push(&mut self, source_offset: usize, bytes: &[u8]) {
        self.origins.push((self.json.len(), source_offset));
        self.json.extend_from_slice(bytes);
    }

    fn push_interpolation(&mut self, span: Span) {
        while let Some(&byte) = self.json.get(self.tracked) {
            self.in_string ^= byte == b'"';
            self.tracked += if byte == b'\\' { 2 } else { 1 };
        }
        let mask = if self.in_string { MASK.to_owned() } else { format!("\"{MASK}\"") };
        self.push(span.start(), mask.as_bytes());
        self.origins.push((self.json.len(), span.end()));
        self.interpolations.push(span);
    }

    fn source_offset(&self, offset: usize) -> usize {
        let following = self.origins.partition_point(|(masked, _)| *masked <= offset);
        self.origins[..following].last().map_or(0, |(masked, source)| source + offset - masked)
    }

    fn parse(mut self, text: &Text, dialect: Dialect, host: Span) -> Result<Tree, SyntaxError> {
        if dialect == Dialect::QuotedJson {
            // The last character may be an escape, which is longer in the source.
            self.origins.push((self.json.len(), host.end() - 1));
        }
        let fail = |offset: usize, cause: String| {
            let error = SyntaxError::new(self.source_offset(offset).clamp(host.start(), host.end()), cause);
            error.or_conflict_in(text, host.range())
        };
        let json =
            std::str::from_utf8(&self.json).map_err(|error| fail(error.valid_up_to(), "not UTF-8".into()))?;
        let value = jsonc_parser::parse_to_ast(json, &CollectOptions::default(), &STRICT)
            .map_err(|error| fail(error.range().start, error.kind().to_string().to_lowercase()))?
            .value
            .ok_or_else(|| fail(0, "it is empty".into()))?;
        let builder = Builder::with_capacity(json.len() / 12);
        let mut converter = Converter { masked: &self, text, dialect, masks_seen: 0, builder };
        converter.value(&value, 0)?;
        if converter.masks_seen != self.interpolations.len() {
            return Err(fail(0, "it holds the non-character U+FFFF".into()));
        }
        Ok(converter.builder.into_tree(text.clone(), dialect))
    }
}

struct Converter<'m> {
    masked: &'m Masked,
    text: &'m [u8],
    dialect: Dialect,
    masks_seen: usize,
    builder: Builder,
}

impl Converter<'_> {
    fn span(&self, range: Range) -> Span {
        Span::new(self.masked.source_offset(range.start), self.masked.source_offset(range.end))
    }

    fn value(&mut self, value: &Value<'_>, depth: usize) -> Result<(), SyntaxError> {
        let (mark, span) = (self.builder.mark(), self.span(value.range()));
        if depth > MAX_NESTING {
            return Err(SyntaxError::too_deep(span.start()));
        }
        let kind = match value {
            Value::StringLit(string) => {
                self.string(string);
                return Ok(());
            }
            Value::NumberLit(_) => Kind::Number,
            Value::BooleanLit(_) => Kind::Bool,
            Value::NullKeyword(_) => Kind::Null,
            Value::Array(array) => {
                array.elements.iter().try_for_each(|item| self.value(item, depth + 1))?;
                Kind::List
            }
            Value::Object(object) => {
                for property in &object.properties {
                    let entry = self.builder.mark();
                    match &property.name {
                        ObjectPropName::String(key) => self.string(key),
                        ObjectPropName::Word(_) => {
                            return Err(SyntaxError::new(span.start(), "a key is not quoted"));
                        }
                    }
                    self.value(&property.value, depth + 1)?;
                    self.builder.finish(entry, Kind::Entry, self.span(property.range));
                }
                Kind::Map
            }
        };
        self.builder.finish(mark, kind, span);
        Ok(())
    }

    fn string(&mut self, string: &StringLit<'_>) {
        let span = self.span(string.range);
        let pending = self.masked.interpolations.get(self.masks_seen..).unwrap_or_default();
        if pending.first() == Some(&span) {
            self.masks_seen += 1;
            self.builder.leaf(Kind::Interpolation, span);
            return;
        }
        let id = self.builder.leaf(Kind::String, span);
        let quotes = if self.dialect == Dialect::QuotedJson { 4 } else { 2 };
        let masks =
            if self.masked.interpolations.is_empty() { 0 } else { string.value.matches(MASK).count() };
        // Every escape is longer than its value, so equal lengths mean that there is none.
        if masks == 0 && span.range().len() == string.value.len() + quotes {
            return;
        }
        let mut sources = pending.iter().take(masks);
        let mut value = String::new();
        for literal in string.value.splitn(masks + 1, MASK) {
            value.push_str(literal);
            if let Some(source) = sources.next() {
                value.push_str(&String::from_utf8_lossy(&self.text[source.range()]));
            }
        }
        self.masks_seen += masks;
        self.builder.json_strings.insert(id, JsonString { value: value.into(), is_constant: masks == 0 });
    }
}
