//! What a command that edits source has to say about one place in it.

use std::path::{Path, PathBuf};

use crate::edit::Fix;
use crate::text::{LineIndex, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    /// This run rewrites it, and `--check` fails on it.
    Change,
    /// Worth a look; never fails a run.
    Warning,
    /// Not in canonical form and not rewritten. Shown with `-v`.
    LeftAlone,
}

#[derive(Debug)]
pub struct Diagnostic {
    /// A rule of the formatter, `directive` for a fault in a `# tfnorm:` comment, or `align`.
    pub rule: &'static str,
    pub span: Span,
    pub level: Level,
    pub message: String,
    /// Whether only `--unsafe` rewrites it.
    pub is_unsafe: bool,
    /// The edits of a change that is still to be made.
    pub fix: Option<Fix>,
}

impl Diagnostic {
    pub fn new(rule: &'static str, span: Span, level: Level, message: String) -> Self {
        Self { rule, span, level, message, is_unsafe: false, fix: None }
    }
}

/// A diagnostic at its place in a file as it was read.
pub struct Located {
    pub path: PathBuf,
    pub line: usize,
    pub column: usize,
    pub diagnostic: Diagnostic,
}

/// Places diagnostics in the file that holds `text`, and lets go of their fixes. It is quickest in source order.
pub fn locate(path: &Path, text: &[u8], diagnostics: impl IntoIterator<Item = Diagnostic>) -> Vec<Located> {
    let mut lines = LineIndex::new(text);
    let located = diagnostics.into_iter().map(|diagnostic| {
        let (line, column) = lines.locate(diagnostic.span.start());
        Located { path: path.to_owned(), line, column, diagnostic: Diagnostic { fix: None, ..diagnostic } }
    });
    located.collect()
}
