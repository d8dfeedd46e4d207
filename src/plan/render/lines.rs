//! The lines of a report for people. A line holds no control character, whatever the plan does.

use std::borrow::Cow;

use crate::access::Direction;
use crate::text::printable;

/// Several short values share a line up to this width.
pub const WIDTH: usize = 112;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Tone {
    Title,
    Plain,
    Aside,
    Warning,
    Added,
    Removed,
    Changed,
    /// A value that stays, beside those that change.
    Unchanged,
}

impl Tone {
    pub fn sign(self) -> Option<char> {
        match self {
            Self::Added => Some('+'),
            Self::Removed => Some('-'),
            Self::Changed => Some('~'),
            Self::Unchanged => Some(' '),
            Self::Title | Self::Plain | Self::Aside | Self::Warning => None,
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Line {
    pub depth: u8,
    pub tone: Tone,
    pub text: Box<str>,
    /// Among the changes of access, this and not the sign gives a line its colour.
    pub direction: Option<Direction>,
}

impl Line {
    pub fn new(depth: u8, tone: Tone, text: String) -> Self {
        let text = if let Cow::Owned(escaped) = printable(&text) { escaped } else { text };
        Self { depth, tone, text: text.into(), direction: None }
    }
}

/// Collects lines, and counts what is folded away.
#[derive(Default)]
pub struct Writer {
    pub is_verbose: bool,
    pub lines: Vec<Line>,
    /// The lines leave something out, so equal lines may stand for different values.
    pub is_partial: bool,
    /// How many values only a verbose report shows.
    pub folded: usize,
    /// How many of those differ only as null and empty.
    pub null_against_empty: usize,
}

impl Writer {
    pub fn push(&mut self, depth: u8, tone: Tone, text: String) {
        self.lines.push(Line::new(depth, tone, text));
    }

    /// Counts something that only a verbose report shows. Returns false if this is one.
    pub fn folds(&mut self, count: usize) -> bool {
        if !self.is_verbose {
            self.folded += count;
        }
        !self.is_verbose
    }

    /// How many of `count` things to show, if only a verbose report shows more than `limit`.
    pub fn limit(&self, count: usize, limit: usize) -> usize {
        // "and 1 more" saves nothing.
        if self.is_verbose || count <= limit + 1 { count } else { limit }
    }
}

/// The parts, with commas, on as few lines as [`WIDTH`] allows.
pub fn packed(parts: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    let mut rows: Vec<String> = Vec::new();
    for part in parts {
        match (rows.last_mut(), part.as_ref()) {
            (Some(row), part) if row.len() + part.len() + 2 <= WIDTH => row.extend([", ", part]),
            (_, part) => rows.push(part.to_owned()),
        }
    }
    rows
}

pub fn labelled(label: &str, text: &str) -> String {
    [label, if label.is_empty() || text.is_empty() { "" } else { ": " }, text].concat()
}

/// `path` as seen from outside the attribute at `label`.
pub fn joined(label: &str, path: &str) -> String {
    [label, if label.is_empty() || path.is_empty() || path.starts_with('[') { "" } else { "." }, path]
        .concat()
}

pub fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
