//! IAM policies: their grammar and their meaning.

mod canonical;
mod document;
mod grammar;

pub use canonical::{Respelling, Spellings};
pub use document::{Rendered, render_document};
pub use grammar::{Element, Position};
