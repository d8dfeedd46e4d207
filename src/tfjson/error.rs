//! Why an input cannot be read, and what to run instead. No message quotes a value: it may be a secret.

use serde_json::error::Category;

use crate::text::printable;
use crate::value::ValueError;

const SHOW_PLAN: &str =
    "run `terraform plan -out=plan.bin`, then `terraform show -json plan.bin` (or `tofu`)";

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("the input is empty; expected the output of `terraform show -json`")]
    Empty,
    #[error(
        "this is a binary plan file; convert it with `terraform show -json FILE` (or `tofu show -json FILE`)"
    )]
    BinaryPlan,
    #[error("this is the event stream of `terraform plan -json`, which holds no values; {SHOW_PLAN}")]
    EventStream,
    #[error(
        "this holds several outputs of `show -json`; give each a file of its own, as Terragrunt's `--json-out-dir` does"
    )]
    SeveralDocuments,
    #[error("this is a state, not a plan; view it with `tfnorm state`, or {SHOW_PLAN}")]
    StateAsPlan,
    #[error(
        "this is a plan, not a state; review it with `tfnorm plan`, or run `terraform show -json` without a file"
    )]
    PlanAsState,
    #[error("this is not a whole state; expected the output of `terraform show -json`, or a state file")]
    NoWholeState,
    #[error("this file is encrypted by OpenTofu; decrypt it with `tofu show -json`")]
    Encrypted,
    #[error("this is JSON, but neither a plan nor a state; expected the output of `terraform show -json`")]
    OtherJson,
    #[error(
        "this is not JSON; expected the output of `terraform show -json`, with nothing printed before it. \
         For a plan, {SHOW_PLAN}"
    )]
    NotJson,
    #[error("the text is neither UTF-8 nor UTF-16 at byte {0}; write it again with `terraform show -json`")]
    Encoding(usize),
    #[error(
        "the file is cut off (truncated JSON) at line {line}, column {column}; write it again with \
         `terraform show -json`"
    )]
    CutOff { line: usize, column: usize },
    #[error(
        "invalid JSON at line {line}, column {column}: {cause}; write it again with `terraform show -json`"
    )]
    Syntax { line: usize, column: usize, cause: String },
    #[error(
        "in `{field}` at line {line}, column {column}: {cause}; this is not what `terraform show -json` writes"
    )]
    Shape { field: String, line: usize, column: usize, cause: String },
    #[error(
        "format_version {0} is not supported: this tfnorm reads major versions 0 and 1 of `terraform show -json`; \
         upgrade tfnorm"
    )]
    FormatVersion(String),
    #[error("raw state version {0} is not supported, only version 4; convert it with `terraform show -json`")]
    StateVersion(u64),
    #[error("in `{field}`: {cause}; this is not what Terraform writes")]
    Part { field: String, cause: String },
    #[error("{place}: {cause}")]
    Value { place: String, cause: ValueError },
}

impl ReadError {
    /// For a member that is parsed on its own, where lines and columns would mislead.
    pub(super) fn in_part(self, part: &str) -> Self {
        match self {
            Self::Shape { field, cause, .. } => {
                let dot = if field.starts_with(['[', '.']) { "" } else { "." };
                Self::Part { field: format!("{part}{dot}{}", field.trim_end_matches('.')), cause }
            }
            Self::Syntax { cause, .. } => Self::Part { field: part.to_owned(), cause },
            other => other,
        }
    }

    pub fn in_value(place: &str) -> impl Fn(ValueError) -> Self {
        move |cause| Self::Value { place: place.to_owned(), cause }
    }

    /// `field` is the path at which reading stopped.
    pub(super) fn of_json(error: &serde_json::Error, field: String) -> Self {
        let (line, column) = (error.line(), error.column());
        let message = error.to_string();
        let message = message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
        match error.classify() {
            Category::Eof => Self::CutOff { line, column },
            Category::Syntax | Category::Io => Self::Syntax { line, column, cause: message.to_owned() },
            Category::Data => {
                // serde quotes the offending value before this phrase.
                let expected = message.rsplit_once(", expected ").map(|(_, what)| format!("expected {what}"));
                let field = printable(&field).into_owned();
                Self::Shape { field, line, column, cause: expected.unwrap_or_else(|| message.to_owned()) }
            }
        }
    }
}
