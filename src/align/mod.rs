//! `tfnorm align`: copying an API's order from plans into the source.
//!
//! `evaluate` turns each argument into a `Shape`, whose items remember the literal they came from. `survey`
//! lays shapes beside the plan's values, and every reader of a literal votes in the `ballot`. `rewrite` makes
//! the edits on which all agree.

mod ballot;
mod pairing;
mod placement;
mod rewrite;
mod survey;

use std::path::{Path, PathBuf};

use crate::analysis::eval::{Documents, Evaluator};
use crate::catalog::Catalog;
use crate::format::Level;
use crate::text::{Span, Text};
use crate::tfjson::{Plan, PlanIndex, ReadError};
use crate::workspace::{FileError, Files, Workspace};
use ballot::Ballot;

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

/// Something done or left, in words that hold no value from a plan.
pub struct Remark {
    pub path: PathBuf,
    pub place: (usize, usize),
    pub level: Level,
    pub message: String,
}

pub struct AlignedFile {
    pub real_path: PathBuf,
    pub old: Text,
    pub new: Text,
    pub disclosure: Disclosure,
}

/// How much of a file a diff may show without giving a sensitive value away.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Disclosure {
    WithContext,
    ChangedLines,
    Nothing,
}

#[derive(Default)]
pub struct Alignment {
    pub files: Vec<AlignedFile>,
    pub remarks: Vec<Remark>,
    pub errors: Vec<FileError>,
}

/// Fails with the index of a plan whose values cannot be read.
pub fn align(plans: &[Plan<'_>], options: &Options<'_>) -> Result<Alignment, (usize, ReadError)> {
    let values: Vec<_> = plans.iter().map(PlanIndex::new).collect();
    let (workspace, documents) = (Workspace::new(options.files), Documents::default());
    let mut ballot = Ballot::default();
    for (index, values) in values.iter().enumerate() {
        let evaluator = Evaluator::new(&workspace, &documents, values, options.root);
        survey::survey(&evaluator, values, (index, plans.len()), options, &mut ballot)
            .map_err(|error| (index, error))?;
    }
    if !ballot.unreadable.is_empty() {
        // A file that cannot be read may hold a reader of any list.
        return Ok(Alignment { errors: ballot.unreadable, ..Alignment::default() });
    }
    Ok(rewrite::rewrite(&ballot, &workspace, &documents, options))
}
