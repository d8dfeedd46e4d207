//! `tfnorm align`: copying an API's order from plans into the source.
//!
//! The evaluator turns each argument into a `Shape`, whose items remember the literal they came from. `readers`
//! lays shapes beside the plan's values and notes in `constraints` what each reader of a literal needs. `rewrite`
//! makes the edits that meet every need.

mod constraints;
mod disclosure;
mod placement;
mod readers;
mod rewrite;

use std::path::{Path, PathBuf};

use crate::analysis::eval::{Documents, Evaluator};
use crate::catalog::Catalog;
use crate::diagnostic::Located;
use crate::text::{Span, Text};
use crate::tfjson::{Plan, PlanIndex, ReadError};
use crate::workspace::{FileError, Files, Workspace};
use constraints::Constraints;
pub use disclosure::Disclosure;

pub struct Options<'a> {
    pub files: &'a dyn Files,
    /// The root module's folder, without symbolic links.
    pub root: &'a Path,
    pub catalog: &'a Catalog,
    /// The addresses to align; all if there is none.
    pub targets: &'a [String],
    /// Whether a file was last written before the plan with this index was made.
    pub predates_plan: &'a dyn Fn(&Path, usize) -> bool,
    /// Where the formatter would reorder something if a file held this text.
    pub formatter_would_sort: &'a dyn Fn(&Path, &Text) -> Vec<Span>,
}

pub struct AlignedFile {
    pub real_path: PathBuf,
    pub old: Text,
    pub new: Text,
    pub disclosure: Disclosure,
}

#[derive(Default)]
pub struct Alignment {
    pub files: Vec<AlignedFile>,
    /// What was done or left, in words that hold no value from a plan.
    pub remarks: Vec<Located>,
    pub errors: Vec<FileError>,
}

/// Fails with the index of a plan whose values cannot be read.
pub fn align(plans: &[Plan<'_>], options: &Options<'_>) -> Result<Alignment, (usize, ReadError)> {
    let indexes: Vec<_> = plans.iter().map(PlanIndex::new).collect();
    let (workspace, documents) = (Workspace::new(options.files), Documents::default());
    let mut constraints = Constraints::default();
    for (number, index) in indexes.iter().enumerate() {
        let evaluator = Evaluator::new(&workspace, &documents, index, options.root);
        readers::search(&evaluator, index, (number, plans.len()), options, &mut constraints)
            .map_err(|error| (number, error))?;
    }
    if !constraints.unreadable.is_empty() {
        // A file that cannot be read may hold a reader of any list.
        return Ok(Alignment { errors: constraints.unreadable, ..Alignment::default() });
    }
    Ok(rewrite::rewrite(&constraints, &workspace, &documents, options))
}
