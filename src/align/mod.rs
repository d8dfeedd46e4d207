//! `tfnorm align`: copying what an API returns from plans into the source.
//!
//! The evaluator turns each argument into a `Shape`, which remembers the literals it came from, and `readers` visits
//! every block of the configuration with it. Then `order` moves items, `values` respells, adds and removes, and
//! `ignore` writes `ignore_changes`.

mod constraints;
mod disclosure;
mod editor;
mod evaluation;
mod ignore;
mod order;
mod placement;
mod readers;
mod values;

use std::path::{Path, PathBuf};

use crate::catalog::Catalog;
use crate::diagnostic::Located;
use crate::text::{Span, Text};
use crate::tfjson::{Plan, PlanIndex, ReadError};
use crate::workspace::{FileError, Files};
pub use disclosure::Disclosure;
use editor::{EditedFiles, Editor};

const STALE: &str = "the source matches neither side of the plan, so the plan is stale; plan again";
/// Ends a reason for which `ignore_changes` may stand in.
const OR_IGNORE: &str = ", or use --ignore-changes unless it grants access";

/// The index of a plan whose values cannot be read, and why.
type PlanError = (usize, ReadError);

/// What the source takes from the plans.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AlignGoal {
    Order,
    OrderAndValues,
    IgnoreChanges,
}

/// A place that the formatter would change.
pub struct FormatterRewrite {
    pub span: Span,
    pub moves_items: bool,
}

pub struct AlignOptions<'a> {
    pub goal: AlignGoal,
    pub files: &'a dyn Files,
    /// The folder of the root module or the Terragrunt unit, without symbolic links. Nothing outside it is edited.
    pub root: &'a Path,
    /// The root module's folder, which for a unit may be elsewhere.
    pub module: &'a Path,
    pub catalog: &'a Catalog,
    /// The addresses to align; all if there is none.
    pub targets: &'a [String],
    /// Whether a file was last written before the plan with this index was made.
    pub predates_plan: &'a dyn Fn(&Path, usize) -> bool,
    /// What the formatter would change if a file held this text.
    pub formatter_rewrites: &'a dyn Fn(&Path, &Text) -> Vec<FormatterRewrite>,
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
    /// What was done or left, in words that hold no sensitive value.
    pub remarks: Vec<Located>,
    pub errors: Vec<FileError>,
    /// The address and path of each difference that the source as it stands cannot cure, with the reason.
    declined: Vec<(String, String)>,
}

pub fn align(plans: &[Plan<'_>], options: &AlignOptions<'_>) -> Result<Alignment, PlanError> {
    let indexes: Vec<_> = plans.iter().map(PlanIndex::new).collect();
    let editor = Editor::new(options.files, options);
    if options.goal == AlignGoal::IgnoreChanges {
        return ignore::ignore_changes(&editor, &indexes);
    }
    let mut alignment = order::align_order(&editor, &indexes)?;
    if options.goal == AlignGoal::OrderAndValues && alignment.errors.is_empty() {
        let reordered = EditedFiles::new(options.files, &alignment.files);
        let editor = Editor::new(&reordered, options);
        alignment.extend(values::align_values(&editor, &indexes)?);
    }
    Ok(alignment)
}

impl Alignment {
    /// Each of `declined`, with whether `--ignore-changes` is worth trying in place of that advice.
    pub fn declined_cures(&self) -> impl Iterator<Item = (&str, (&str, bool))> {
        self.declined.iter().map(|(name, reason)| match reason.strip_suffix(OR_IGNORE) {
            Some(reason) => (name.as_str(), (reason, true)),
            None => (name.as_str(), (reason.as_str(), false)),
        })
    }

    /// Adds what a later step did to the files as this one left them.
    fn extend(&mut self, later: Self) {
        for file in later.files {
            match self.files.iter_mut().find(|earlier| earlier.real_path == file.real_path) {
                Some(earlier) => {
                    (earlier.new, earlier.disclosure) = (file.new, file.disclosure.max(earlier.disclosure))
                }
                None => self.files.push(file),
            }
        }
        self.remarks.extend(later.remarks);
        self.errors.extend(later.errors);
        self.declined.extend(later.declined);
    }
}
