//! Text of which only parts are known.

use std::borrow::Cow;

/// Stands for any text. No path holds this character, and another text that does is only known less exactly.
const GAP: char = '\0';

/// The known pieces of a text, with any text between each two: `"a/${x}.json"` is `a/` and `.json`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pattern(String);

impl<T: Into<String>> From<T> for Pattern {
    fn from(text: T) -> Self {
        Self(text.into())
    }
}

impl Pattern {
    pub fn unknown() -> Self {
        GAP.into()
    }

    /// `text`, with an unknown part wherever `marker` stands in it.
    pub fn with_gaps_for(text: &str, marker: &str) -> Self {
        Self(text.replace(marker, GAP.encode_utf8(&mut [0; 4])))
    }

    pub fn pieces(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.split(GAP)
    }

    /// The text up to the first unknown part.
    pub fn head(&self) -> &str {
        self.pieces().next().unwrap_or_default()
    }

    /// The text after the last unknown part.
    pub fn tail(&self) -> &str {
        self.pieces().next_back().unwrap_or_default()
    }

    pub fn as_known(&self) -> Option<&str> {
        if self.0.contains(GAP) { None } else { Some(&self.0) }
    }

    pub fn starts_unknown(&self) -> bool {
        self.0.starts_with(GAP)
    }

    pub fn and(self, next: impl Into<Self>) -> Self {
        Self(self.0 + &next.into().0)
    }

    /// The same with each known piece rewritten.
    pub fn map(&self, rewrite: impl Fn(&str) -> Self) -> Self {
        self.pieces().map(rewrite).reduce(|text, next| text.and(GAP).and(next)).unwrap_or_else(Self::unknown)
    }

    pub fn with_forward_slashes(&self) -> Self {
        Self(self.0.replace('\\', "/"))
    }

    /// The same with `new` in place of `old`, if it starts with that.
    pub fn with_start_replaced(&self, old: &str, new: &str) -> Self {
        self.0.strip_prefix(old).map_or_else(|| self.clone(), |rest| Self([new, rest].concat()))
    }

    /// The text up to the first known `separator`.
    pub fn before(&self, separator: char) -> Self {
        self.0.split(separator).next().unwrap_or_default().into()
    }

    /// The stretches between the known characters that `is_separator` accepts.
    pub fn split(&self, is_separator: impl Fn(char) -> bool) -> impl DoubleEndedIterator<Item = Self> {
        self.0.split(is_separator).filter(|part| !part.is_empty()).map(Self::from)
    }

    /// Those stretches between the `separators` that are wholly known.
    pub fn known_stretches<'p>(&'p self, separators: &'p [char]) -> impl DoubleEndedIterator<Item = &'p str> {
        self.0.split(separators).filter(|part| !part.contains(GAP))
    }

    /// The text before and after the last known `separator`.
    pub fn rsplit_once(&self, separator: char) -> Option<(Self, Self)> {
        self.0.rsplit_once(separator).map(|(before, after)| (before.into(), after.into()))
    }

    /// Whether a known character is one that `is_wanted` accepts.
    pub fn contains(&self, is_wanted: impl Fn(char) -> bool) -> bool {
        self.0.contains(|character| character != GAP && is_wanted(character))
    }

    /// The number of bytes that it takes to keep.
    pub fn size(&self) -> usize {
        self.0.len()
    }

    /// For a path with forward slashes: the same without `.`, `..` and doubled slashes.
    pub fn as_normal_path(&self) -> Self {
        let (unknown, mut parts) = (Self::unknown(), Vec::<&str>::new());
        for (index, part) in self.0.split('/').enumerate() {
            match (part, parts.last()) {
                (".", _) | ("..", Some(&"")) => {}
                ("", _) if index > 0 => {}
                // What stands above an unknown folder is unknown too.
                ("..", Some(last)) if last.contains(GAP) => parts = vec![&unknown.0],
                ("..", Some(last)) if *last != ".." => drop(parts.pop()),
                _ => parts.push(part),
            }
        }
        parts.join("/").into()
    }

    /// Whether it may be this text, which is in lower case. Its own case is ignored, as some file systems do.
    pub fn matches(&self, text: &str) -> bool {
        let mut pieces = self.pieces().map(lowercase);
        let Some(rest) = pieces.next().and_then(|head| text.strip_prefix(&*head)) else { return false };
        let Some(tail) = pieces.next_back() else { return rest.is_empty() };
        let between = rest.strip_suffix(&*tail);
        between
            .and_then(|between| pieces.try_fold(between, |rest, piece| Some(rest.split_once(&*piece)?.1)))
            .is_some()
    }
}

pub fn lowercase(text: &str) -> Cow<'_, str> {
    let is_lowercase = text.is_ascii() && !text.bytes().any(|byte| byte.is_ascii_uppercase());
    if is_lowercase { text.into() } else { text.to_lowercase().into() }
}
