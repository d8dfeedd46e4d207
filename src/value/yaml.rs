//! YAML in a string, such as Helm's values, as a [`Value`].

use foldhash::HashMap;
use saphyr_parser::{Event, Parser, ScalarStyle};

use super::Value;
use super::number::Number;

const MAX_DEPTH: usize = 64;
/// Aliases of aliases multiply, so a few lines can stand for billions of values.
const MAX_COPIED_VALUES: usize = 100_000;

impl Value {
    /// The document in a string, in either language.
    pub fn json_or_yaml(&self) -> Option<Self> {
        self.document().or_else(|| self.yaml())
    }

    /// Parses a string of several lines that holds YAML maps or lists, with keys sorted. Several documents give a
    /// list. Unquoted words have their meaning of YAML 1.1, as in Helm and Kubernetes, and numbers compare by text.
    /// `!Ref a` becomes a map from the tag to the text, so that it differs from the string `"!Ref a"`.
    pub fn yaml(&self) -> Option<Self> {
        let mut value = self.yaml_with(unquoted)?;
        value.sort_keys();
        Some(value)
    }

    /// As [`Self::yaml`], but keys keep their order, and a word that parsers read in different ways, such as `no` or
    /// `0644`, equals only itself and prints without quotes.
    pub fn yaml_as_written(&self) -> Option<Self> {
        self.yaml_with(as_written)
    }

    fn yaml_with(&self, read_word: fn(&str) -> Self) -> Option<Self> {
        // Most lines of a script are valid YAML, but mean something else.
        let text = self.as_str().filter(|text| text.contains('\n') && !text.starts_with("#!"))?;
        let mut documents = documents(text, read_word)?;
        if documents.is_empty() || !documents.iter().all(|it| matches!(it, Self::Map(_) | Self::List(_))) {
            return None;
        }
        Some(if documents.len() == 1 { documents.remove(0) } else { Self::List(documents) })
    }

    /// Whether two YAML texts spell a value in ways that not every parser takes for the same, as `no` and `false`.
    pub fn respells_yaml(&self, other: &Self) -> bool {
        let is_respelled = |a: &Self, b: &Self| {
            a != b && a.scalar_text().zip(b.scalar_text()).is_some_and(|(a, b)| unquoted(a) == unquoted(b))
        };
        // Two documents parse to the same value as one list of them.
        let count = |text: &Self| Some(documents(text.as_str()?, unquoted)?.len());
        count(self) != count(other) || any_yaml_pair(self, other, is_respelled)
    }

    /// Whether keys that two YAML texts share stand in another order.
    pub fn reorders_yaml(&self, other: &Self) -> bool {
        any_yaml_pair(self, other, |a, b| {
            let positions: HashMap<_, _> = a.members().iter().map(|(key, _)| key).zip(0..).collect();
            !b.members().iter().filter_map(|(key, _)| positions.get(key)).is_sorted_by(|a: &&usize, b| a <= b)
        })
    }
}

/// Whether `test` holds for the values at any one path of two YAML texts.
fn any_yaml_pair(a: &Value, b: &Value, test: impl Fn(&Value, &Value) -> bool) -> bool {
    let Some((a, b)) = a.yaml_as_written().zip(b.yaml_as_written()) else { return false };
    let mut pending = vec![(&a, &b)];
    while let Some((a, b)) = pending.pop() {
        if test(a, b) {
            return true;
        }
        pending.extend(a.items().iter().zip(b.items()));
        pending.extend(a.zip_members(b).into_iter().filter_map(|(_, a, b)| a.zip(b)));
    }
    false
}

fn documents(text: &str, read_word: fn(&str) -> Value) -> Option<Vec<Value>> {
    // Each open collection with its anchor. The keys and values of a map take turns.
    let mut open: Vec<(usize, Vec<Value>)> = vec![(0, Vec::new())];
    let (mut anchored, mut budget) = (HashMap::<usize, Value>::default(), MAX_COPIED_VALUES);
    for event in Parser::new_from_str(text) {
        let (anchor, value) = match event.ok()?.0 {
            Event::Scalar(text, _, anchor, Some(tag)) => {
                (anchor, Value::Map(vec![(tag.to_string(), text.into_owned().into())]))
            }
            Event::Scalar(text, ScalarStyle::Plain, anchor, None) => (anchor, read_word(&text)),
            Event::Scalar(text, _, anchor, None) => (anchor, text.into_owned().into()),
            Event::SequenceStart(anchor, tag) | Event::MappingStart(anchor, tag) => {
                // A value has no place for the tag of `!Join [a, b]`.
                if tag.is_some() || open.len() > MAX_DEPTH {
                    return None;
                }
                open.push((anchor, Vec::new()));
                continue;
            }
            Event::SequenceEnd => open.pop().map(|(anchor, items)| (anchor, Value::List(items)))?,
            Event::MappingEnd => open.pop().map(|(anchor, parts)| (anchor, map_of(parts)))?,
            Event::Alias(anchor) => (0, copy(anchored.get(&anchor)?, open.len(), &mut budget)?),
            _ => continue,
        };
        if anchor != 0 {
            anchored.insert(anchor, copy(&value, open.len(), &mut budget)?);
        }
        open.last_mut()?.1.push(value);
    }
    open.pop().map(|(_, documents)| documents.into_iter().filter(|it| *it != Value::Null).collect())
}

fn unquoted(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => true.into(),
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => false.into(),
        _ => match Value::parse(text) {
            Ok(Value::Number(mut number)) => {
                number.compare_by_text();
                Value::Number(number)
            }
            _ => text.into(),
        },
    }
}

fn as_written(text: &str) -> Value {
    let value = unquoted(text);
    // Octal, hexadecimal and sexagesimal numbers, and dates; not a version such as `1.2.3`.
    let digits = text.trim_start_matches(['+', '-', '.']);
    let is_numeric = digits.starts_with(|c: char| c.is_ascii_digit())
        && text.matches('.').count() <= 1
        && (digits.starts_with("0x")
            || digits.chars().all(|c| c.is_ascii_digit() || "_:.+-eEobTZ".contains(c)));
    let is_ambiguous = match value {
        Value::Bool(_) => value.scalar_text() != Some(text),
        Value::String(_) => {
            is_numeric || matches!(text, "y" | "Y" | "n" | "N") || matches!(digits, "inf" | "nan")
        }
        _ => false,
    };
    if !is_ambiguous {
        return value;
    }
    // A number is the kind of value that keeps its text and has no quotes.
    let mut word = Number::new(text);
    word.compare_by_text();
    Value::Number(word)
}

fn map_of(parts: Vec<Value>) -> Value {
    let (mut parts, mut members) = (parts.into_iter(), Vec::new());
    while let Some((key, value)) = parts.next().zip(parts.next()) {
        members.push((if let Value::String(key) = key { key } else { key.to_string() }, value));
    }
    Value::Map(members)
}

/// A copy to be put at `depth`, unless it is too deep or too large.
fn copy(value: &Value, depth: usize, budget: &mut usize) -> Option<Value> {
    let mut pending = vec![(value, depth)];
    while let Some((part, depth)) = pending.pop() {
        *budget = budget.checked_sub(1 + part.as_str().map_or(0, |text| text.len() / 32))?;
        if depth > MAX_DEPTH {
            return None;
        }
        pending.extend(part.children().map(|child| (child, depth + 1)));
    }
    Some(value.clone())
}

#[cfg(test)]
mod tests {
    use super::Value;

    fn parsed(text: &str) -> Option<String> {
        Value::from(text).yaml().map(|value| value.to_string())
    }

    #[test]
    fn quotes_tags_and_aliases_keep_their_meaning() {
        let text = "b: &x [yes, 'yes', 1.10, '1', ~]\na: *x\nc: !Ref d\n";
        let list = r#"[true,"yes",1.10,"1",null]"#;
        assert_eq!(parsed(text).unwrap(), format!(r#"{{"a":{list},"b":{list},"c":{{"!Ref":"d"}}}}"#));
        assert_eq!(parsed("a: 1\n---\nb: 2\n").unwrap(), r#"[{"a":1},{"b":2}]"#);
    }

    #[test]
    fn scripts_prose_and_bombs_are_not_parsed() {
        let bomb: String = (1..40).map(|n| format!("k{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
        let (bomb, deep) = (format!("k0: &a0 x\n{bomb}"), "- ".repeat(10_000) + "x\n");
        for text in ["#!/bin/sh\nusage: x\n", "two\nlines\n", "a: [\n", "a: !Join [b]\n", &bomb, &deep] {
            assert_eq!(parsed(text), None);
        }
    }
}
