//! IAM policies: their grammar and their meaning.

mod canonical;
mod document;
mod grammar;
mod widening;
mod words;

pub use canonical::{Respelling, Spellings};
pub use document::{Rendered, render_document};
pub use grammar::{Element, Position};
pub use widening::{ACTION, PRINCIPAL, PolicyChange, may_widen};
pub use words::{holds_iam_words, is_iam_word};
