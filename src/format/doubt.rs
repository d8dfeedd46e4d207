//! A place that holds a policy file back although it only may name that file.

use std::path::PathBuf;

use crate::paths::{Place, Usage};
use crate::text::LineIndex;

const LONGEST_EXPRESSION: usize = 80;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Doubt {
    pub path: PathBuf,
    /// `None` in generated code, and in JSON syntax.
    pub line: Option<usize>,
    pub expression: String,
}

impl Doubt {
    pub(super) fn at(Place { file, span }: &Place, usage: Usage) -> Self {
        let text = file.text().cloned().unwrap_or_default();
        let source = text.lossy(span.range());
        // Only a path is shown. A command, an input or the variables of a template may hold a secret.
        let ends: &[char] = match usage {
            Usage::UnseenInput | Usage::Command => &['=', '(', '\r', '\n'],
            _ => &[',', '\r', '\n'],
        };
        let start: String =
            source.split(ends).next().unwrap_or_default().chars().take(LONGEST_EXPRESSION).collect();
        let words = start.split_whitespace().collect::<Vec<_>>().join(" ");
        Self {
            path: file.path().into(),
            line: file.is_native().then(|| LineIndex::new(&text).locate(span.start()).0),
            expression: if start.len() < source.len() || source.is_empty() { words + " ..." } else { words },
        }
    }
}
