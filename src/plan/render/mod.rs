//! A report as text, Markdown or JSON.
//!
//! Text and Markdown share their wording. `changes` turns an entry into pieces of lines, with the help of `values`
//! and `statements`. `layout` gathers equal pieces into blocks and puts those under headings, and `fit` cuts
//! them to the size of a comment.

mod access;
mod baseline;
mod block;
mod causes;
mod changes;
mod fit;
mod hints;
mod json;
mod layout;
mod lines;
mod markdown;
mod renames;
mod several;
mod statements;
mod summary;
mod text;
mod titles;
mod values;

pub use json::{json, json_of_several};
pub use markdown::markdown;
pub use several::{NamedReport, markdown_of_several, text_of_several};
pub use text::text;

#[derive(Clone, Copy, Default)]
pub struct Options {
    pub is_colored: bool,
    /// Shows what is otherwise only counted.
    pub is_verbose: bool,
    /// How many plans in a folder of baselines change something, and are the baseline of no plan.
    pub unpaired_baselines: usize,
}
