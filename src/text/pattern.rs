//! Text of which only parts are known.

use std::borrow::Cow;

/// The known pieces of a text, with any text between each two: `"a/${x}.json"` is `a/` and `.json`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Pattern(Vec<String>);

impl<T: Into<String>> From<T> for Pattern {
    fn from(text: T) -> Self {
        Self(vec![text.into()])
    }
}

impl Pattern {
    pub fn unknown() -> Self {
        Self(vec![String::new(); 2])
    }

    pub fn pieces(&self) -> &[String] {
        &self.0
    }

    /// The text up to the first unknown part.
    pub fn head(&self) -> &str {
        &self.0[0]
    }

    pub fn as_known(&self) -> Option<&str> {
        if let [text] = &self.0[..] { Some(text) } else { None }
    }

    pub fn starts_unknown(&self) -> bool {
        self.0.len() > 1 && self.head().is_empty()
    }

    pub fn and(mut self, next: impl Into<Self>) -> Self {
        let mut pieces = next.into().0;
        pieces[0].insert_str(0, &self.0.pop().unwrap_or_default());
        self.0.append(&mut pieces);
        self
    }

    /// The same with each known piece rewritten.
    pub fn map(&self, rewrite: impl Fn(&str) -> Self) -> Self {
        let pieces = self.0.iter().map(|piece| rewrite(piece));
        pieces.reduce(|text, next| text.and(Self::unknown()).and(next)).unwrap_or_else(Self::unknown)
    }

    pub fn split(&self, separator: char) -> Vec<Self> {
        let mut parts = vec![Self(Vec::new())];
        for piece in &self.0 {
            let mut texts = piece.split(separator).map(String::from);
            parts.last_mut().into_iter().for_each(|open| open.0.extend(texts.next()));
            parts.extend(texts.map(Self::from));
        }
        parts
    }

    /// Whether it may be this text, which is in lower case. Its own case is ignored, as some file systems do.
    pub fn matches(&self, text: &str) -> bool {
        let mut pieces = self.0.iter().map(|piece| lowercase(piece));
        let Some(rest) = pieces.next().and_then(|head| text.strip_prefix(&*head)) else { return false };
        let Some(tail) = pieces.next_back() else { return rest.is_empty() };
        let between = rest.strip_suffix(&*tail);
        between
            .and_then(|between| pieces.try_fold(between, |rest, piece| Some(rest.split_once(&*piece)?.1)))
            .is_some()
    }
}

fn lowercase(text: &str) -> Cow<'_, str> {
    let is_lowercase = text.is_ascii() && !text.bytes().any(|byte| byte.is_ascii_uppercase());
    if is_lowercase { text.into() } else { text.to_lowercase().into() }
}
