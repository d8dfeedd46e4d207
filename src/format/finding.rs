//! What a rule has to say about one place.

use super::Rule;
use crate::edit::Fix;
use crate::text::Span;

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
pub struct Finding {
    /// `None` for a fault in a `# tfnorm:` comment.
    pub rule: Option<Rule>,
    pub span: Span,
    pub level: Level,
    pub message: String,
    /// Whether only `--unsafe` rewrites it.
    pub is_unsafe: bool,
    /// Present exactly when the level is `Change`.
    pub(super) fix: Option<Fix>,
}

impl Finding {
    pub(super) fn new(rule: Option<Rule>, span: Span, level: Level, message: String) -> Self {
        Self { rule, span, level, message, is_unsafe: false, fix: None }
    }
}
