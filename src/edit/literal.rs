//! Values as source text, in the language of the place where they go.

use hcl::expr::{Expression, ObjectKey, Variable};

use crate::syntax::{Dialect, Kind, Node};
use crate::text::is_unprintable;
use crate::value::Value;

/// The language that new text must be in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Notation {
    Hcl,
    JsonFile,
    /// JSON in a heredoc or a template file, where `${` starts code.
    JsonInTemplate,
    /// JSON in an HCL quoted string.
    JsonInString,
}

impl Notation {
    /// `is_embedded` says that the node's tree is the JSON in an HCL string, a heredoc or a template.
    pub fn of(node: Node<'_>, is_embedded: bool) -> Self {
        match node.tree().dialect() {
            Dialect::Hcl => Self::Hcl,
            Dialect::QuotedJson => Self::JsonInString,
            Dialect::Json if is_embedded => Self::JsonInTemplate,
            Dialect::Json => Self::JsonFile,
        }
    }

    /// HCL takes a line for each member of an object, indented from column 0. JSON takes one line.
    pub fn value(self, value: &Value) -> String {
        match self {
            Self::Hcl => hcl_text(&expression_of(value)),
            Self::JsonFile => value.to_string(),
            Self::JsonInTemplate => escape_template(&value.to_string()),
            Self::JsonInString => escape_string(&value.to_string()),
        }
    }

    /// The text to put in the place of `node`. Several lines that are a whole argument make a heredoc.
    pub fn value_for(self, node: Node<'_>, value: &Value) -> String {
        let (source, end) = (node.tree().text(), node.span().end());
        let is_argument =
            node.parent().is_some_and(|it| it.kind() == Kind::Attribute) && source.get(end) == Some(&b'\n');
        let fits = |line: &str| line.trim() != "EOT" && !line.contains(|c| is_unprintable(c) && c != '\t');
        match value.as_str().and_then(|text| text.strip_suffix('\n')) {
            Some(lines) if is_argument && lines.contains('\n') && lines.split('\n').all(fits) => {
                format!("<<EOT\n{}\nEOT", escape_template(lines))
            }
            _ => self.value(value),
        }
    }

    /// A member for `map`, with its key and separator written like those of the others.
    pub fn entry(self, map: Node<'_>, key: &str, value: &Value) -> String {
        let sides = map.children().last().and_then(|entry| Some((entry.children().next()?, entry.value()?)));
        let between =
            sides.map(|(key, value)| map.tree().text().lossy(key.span().end()..value.span().start()));
        let separator = match between.as_deref() {
            Some(between @ (":" | ": " | " : ")) => between,
            _ if self == Self::Hcl => " = ",
            _ => ": ",
        };
        let is_quoted = sides.is_some_and(|(key, _)| key.kind() == Kind::String);
        let key = if is_quoted { self.value(&key.into()) } else { self.key(key) };
        format!("{key}{separator}{}", self.value(value))
    }

    fn key(self, key: &str) -> String {
        if self == Self::Hcl && is_bare_key(key) { key.to_owned() } else { self.value(&key.into()) }
    }
}

fn hcl_text(expression: &Expression) -> String {
    let mut formatter = hcl::format::Formatter::builder().compact_arrays(true).build_vec();
    hcl::format::Format::format_string(expression, &mut formatter).expect("writing to memory does not fail")
}

fn expression_of(value: &Value) -> Expression {
    let verbatim = |text: String| Expression::Variable(Variable::unchecked(text));
    match value {
        Value::Bool(flag) => Expression::Bool(*flag),
        // hcl-rs leaves `%${x}` an interpolation, and does not escape a character that reorders text.
        Value::String(text) if text.contains(|c| c == '{' || is_unprintable(c)) => {
            verbatim(format!("\"{}\"", escape_string(text)))
        }
        Value::String(text) => Expression::String(text.clone()),
        Value::List(items) => items.iter().map(expression_of).collect(),
        Value::Map(members) => {
            let key =
                |key: &str| if is_bare_key(key) { verbatim(key.into()) } else { expression_of(&key.into()) };
            members.iter().map(|(name, it)| (ObjectKey::Expression(key(name)), expression_of(it))).collect()
        }
        Value::Null => Expression::Null,
        // A number keeps all its digits.
        Value::Number(_) | Value::Unknown | Value::Secret(_) => verbatim(value.to_string()),
    }
}

fn is_bare_key(key: &str) -> bool {
    is_identifier(key) && !matches!(key, "for" | "null" | "true" | "false")
}

pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
}

/// `lines` between an opening and a closing line, one level deeper.
pub fn enclosed(opener: &str, lines: impl Iterator<Item = String>, closer: &str) -> String {
    let inside: String = lines.map(|line| format!("\n  {}", line.replace('\n', "\n  "))).collect();
    if inside.is_empty() { [opener, closer].concat() } else { format!("{opener}{inside}\n{closer}") }
}

fn escape_string(text: &str) -> String {
    let escape = |character: char| match character {
        '"' | '\\' | '\n' | '\r' | '\t' => character.escape_default().to_string(),
        _ if !is_unprintable(character) => character.to_string(),
        ..='\u{ffff}' => format!("\\u{:04x}", u32::from(character)),
        _ => format!("\\U{:08x}", u32::from(character)),
    };
    escape_template(&text.chars().map(escape).collect::<String>())
}

fn escape_template(text: &str) -> String {
    text.replace("${", "$${").replace("%{", "%%{")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_written_so_that_it_reads_back_the_same() {
        for (json, hcl) in [
            (r#""a\"b\\""#, r#""a\"b\\""#),
            (r#""%${x} $${y} \u202e""#, r#""%$${x} $$${y} \u202e""#),
            ("[123456789012345678901234567890,true,null]", "[123456789012345678901234567890, true, null]"),
            (r#"[{"a":{},"b c":[],"for":1}]"#, "[{\n  a = {}\n  \"b c\" = []\n  \"for\" = 1\n}]"),
        ] {
            assert_eq!(Notation::Hcl.value(&Value::parse(json).unwrap()), hcl);
        }
    }
}
