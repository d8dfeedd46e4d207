//! An owned JSON value that loses nothing: numbers stay exact, and repeated keys stay.

mod encoded;
mod number;
mod parse;
mod write;
mod yaml;

pub use encoded::{base64_traces, decode_base64, runs_encoding};
use number::Number;
pub use parse::ValueError;

/// Among so few keys, comparing each with each is the quickest way to find a repeat.
const FEW_KEYS: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Number(Number),
    String(String),
    List(Vec<Value>),
    /// Members in order. Order counts in comparisons, so compare after [`Value::sort_keys`].
    Map(Vec<(String, Value)>),
    /// Known after apply. No text parses to this.
    Unknown,
    /// A sensitive value. No text parses to this, and no writer prints what it holds.
    Secret(Box<Value>),
}

impl Value {
    /// Parses a string that holds a JSON object or list, with keys sorted.
    pub fn document(&self) -> Option<Self> {
        let text = self.as_str().filter(|text| text.trim_start().starts_with(['{', '[']))?;
        let mut document = Self::parse(text).ok()?;
        document.sort_keys();
        Some(document)
    }

    /// As [`Self::document`], but an unset string is an empty object.
    pub fn document_or_empty(&self) -> Option<Self> {
        if self.is_blank() { Some(Self::Map(Vec::new())) } else { self.document() }
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    /// The string that Terraform would convert a scalar to.
    pub fn scalar_text(&self) -> Option<&str> {
        match self {
            Self::Number(number) => Some(number.as_str()),
            Self::Bool(flag) => Some(if *flag { "true" } else { "false" }),
            _ => self.as_str(),
        }
    }

    /// A list's items; nothing for any other value.
    pub fn items(&self) -> &[Self] {
        match self {
            Self::List(items) => items,
            _ => &[],
        }
    }

    /// A map's members; nothing for any other value.
    pub fn members(&self) -> &[(String, Self)] {
        match self {
            Self::Map(members) => members,
            _ => &[],
        }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.members().iter().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    /// The member `key`, or null where there is none.
    pub fn at(&self, key: &str) -> &Self {
        self.get(key).unwrap_or(&Self::Null)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        let Self::Map(members) = self else { return None };
        members.iter_mut().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    /// Sets a member of a map, keeping sorted keys sorted.
    pub fn set(&mut self, key: &str, value: Self) {
        if let Some(slot) = self.get_mut(key) {
            *slot = value;
        } else if let Self::Map(members) = self {
            let place = members.partition_point(|(name, _)| name.as_str() < key);
            members.insert(place, (key.to_owned(), value));
        }
    }

    /// Keeps the members of a map that `keep` accepts.
    pub fn retain(&mut self, keep: impl Fn(&str, &Self) -> bool) {
        if let Self::Map(members) = self {
            members.retain(|(key, value)| keep(key, value));
        }
    }

    /// A list's items or a map's values.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        self.items().iter().chain(self.members().iter().map(|(_, value)| value))
    }

    pub fn children_mut(&mut self) -> impl Iterator<Item = &mut Self> {
        let (items, members): (&mut [Self], &mut [(String, Self)]) = match self {
            Self::List(items) => (items, &mut []),
            Self::Map(members) => (&mut [], members),
            _ => (&mut [], &mut []),
        };
        items.iter_mut().chain(members.iter_mut().map(|(_, value)| value))
    }

    /// Whether `test` holds for this value or one inside it. A secret's content is not searched.
    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        match self {
            _ if test(self) => true,
            Self::List(items) => items.iter().any(|item| item.any(test)),
            Self::Map(members) => members.iter().any(|(_, value)| value.any(test)),
            _ => false,
        }
    }

    pub fn is_map(&self) -> bool {
        matches!(self, Self::Map(_))
    }

    /// Whether this is a list of objects, as a plan shows repeated blocks. An empty list may be one.
    pub fn is_blocks(&self) -> bool {
        matches!(self, Self::List(items) if items.iter().all(Self::is_map))
    }

    /// Whether this is a script or a document, encoded or not, and no mere word.
    pub fn is_text(&self) -> bool {
        self.as_str().is_some_and(|text| text.contains('\n') || text.starts_with('{'))
            || self.base64_text().is_some()
    }

    pub fn is_secret(&self) -> bool {
        matches!(self, Self::Secret(_))
    }

    pub fn is_empty_collection(&self) -> bool {
        matches!(self, Self::List(_) | Self::Map(_)) && self.children().next().is_none()
    }

    /// Null or the empty string: the two ways in which providers store an unset string.
    pub fn is_blank(&self) -> bool {
        matches!(self, Self::Null) || self.as_str() == Some("")
    }

    /// Null, `""`, `[]` or `{}`.
    pub fn is_empty(&self) -> bool {
        self.is_blank() || self.is_empty_collection()
    }

    pub fn has_unknown(&self) -> bool {
        self.any(&|value| matches!(value, Self::Unknown))
    }

    pub fn has_secret(&self) -> bool {
        self.any(&Self::is_secret)
    }

    /// Whether this map, or one inside this value, has a key twice.
    pub fn has_repeated_key(&self) -> bool {
        self.any(&|value| matches!(value, Self::Map(members) if keys_repeat(members)))
    }

    /// A copy with every secret in the clear: for comparing, never for printing.
    pub fn revealed(&self) -> Self {
        match self {
            Self::Secret(content) => content.revealed(),
            Self::List(items) => Self::List(items.iter().map(Self::revealed).collect()),
            Self::Map(members) => {
                Self::Map(members.iter().map(|(key, value)| (key.clone(), value.revealed())).collect())
            }
            scalar => scalar.clone(),
        }
    }

    /// Sorts keys at every depth. A map with a repeated key keeps its order, which decides who wins.
    pub fn sort_keys(&mut self) {
        match self {
            Self::List(items) => items.iter_mut().for_each(Self::sort_keys),
            Self::Map(members) => {
                if !members.is_sorted_by(|a, b| a.0 < b.0) && !keys_repeat(members) {
                    members.sort_unstable_by(|a, b| a.0.cmp(&b.0));
                }
                members.iter_mut().for_each(|(_, value)| value.sort_keys());
            }
            _ => {}
        }
    }

    /// The members of two maps side by side, in key order. The n-th repeat of a key meets its n-th repeat.
    pub fn zip_members<'a>(&'a self, other: &'a Self) -> Vec<(&'a str, Option<&'a Self>, Option<&'a Self>)> {
        let in_order = |map: &'a Self| {
            let mut members: Vec<_> = map.members().iter().collect();
            members.sort_by(|a, b| a.0.cmp(&b.0));
            members.into_iter().peekable()
        };
        let (mut left, mut right) = (in_order(self), in_order(other));
        let mut zipped = Vec::with_capacity(left.len());
        while let Some(key) = [left.peek(), right.peek()].into_iter().flatten().map(|&(key, _)| key).min() {
            let ours = left.next_if(|(name, _)| name == key).map(|(_, value)| value);
            let theirs = right.next_if(|(name, _)| name == key).map(|(_, value)| value);
            zipped.push((key.as_str(), ours, theirs));
        }
        zipped
    }
}

fn keys_repeat(members: &[(String, Value)]) -> bool {
    if members.len() <= FEW_KEYS {
        return (1..members.len()).any(|at| members[..at].iter().any(|(key, _)| *key == members[at].0));
    } else if members.is_sorted_by(|a, b| a.0 < b.0) {
        return false;
    }
    let mut keys: Vec<&str> = members.iter().map(|(key, _)| key.as_str()).collect();
    keys.sort_unstable();
    keys.windows(2).any(|pair| pair[0] == pair[1])
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.to_owned())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::String(text)
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Self::Number(Number::from(count))
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl<const N: usize> From<[(&str, Value); N]> for Value {
    fn from(members: [(&str, Value); N]) -> Self {
        Self::Map(members.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
    }
}

impl<T: Into<Value>> FromIterator<T> for Value {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::{FEW_KEYS, Value};

    fn parse(text: &str) -> Value {
        Value::parse(text).unwrap()
    }

    #[test]
    fn numbers_compare_by_exact_value_and_print_as_written() {
        for (a, b) in [("1", "1.0"), ("100", "1e2"), ("0", "-0.0"), ("0.05", "5E-2"), ("1e400", "10e399")] {
            assert_eq!(parse(a), parse(b));
            assert_eq!(parse(b).to_string(), b);
        }
        assert_ne!(parse("123456789012345678901234567890"), parse("123456789012345678901234567891"));
        assert_ne!(parse("1"), parse("-1"));
    }

    #[test]
    fn only_strict_json_parses() {
        let deep = "[".repeat(100_000);
        for text in ["", "[1,]", "01", "1.", "{\"a\"}", "\"\n\"", "\"\\ud800\"", "{} x", "nul", &deep] {
            assert!(Value::parse(text).is_err(), "{text}");
        }
        assert_eq!(parse(r#""\ud83d\ude00\u003c\/""#), Value::from("😀</"));
    }

    #[test]
    fn a_map_with_a_repeated_key_keeps_its_order() {
        let mut value = parse(r#"{"z":{"b":1,"a":2,"b":3},"y":0}"#);
        value.sort_keys();
        assert_eq!(value.to_string(), r#"{"y":0,"z":{"b":1,"a":2,"b":3}}"#);
    }

    #[test]
    fn a_repeated_key_is_found_among_few_keys_and_many() {
        let map =
            |keys: &[usize]| Value::Map(keys.iter().map(|key| (key.to_string(), Value::Null)).collect());
        for count in 1..2 * FEW_KEYS {
            let keys = Vec::from_iter((0..count).rev());
            assert!(!map(&keys).has_repeated_key());
            assert!(keys.iter().all(|key| map(&[&keys[..], &[*key]].concat()).has_repeated_key()));
        }
    }

    #[test]
    fn secrets_and_terminal_escapes_are_never_written() {
        let value = Value::List(vec![Value::Secret(Box::new("hunter2".into())), "\x1b\u{9b}\u{202e}".into()]);
        assert_eq!(value.to_string(), r#"["(sensitive value)","\u001b\u009b\u202e"]"#);
    }
}
