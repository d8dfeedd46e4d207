//! A report as text, Markdown or JSON.

mod json;
mod lines;
mod markdown;
mod text;

pub use json::json;
pub use markdown::markdown;
pub use text::text;
