//! `tfnorm align`: copying what an API returns from plans into the source.
//!
//! `evaluation` turns each argument into a `Shape`, which remembers the literals it came from. `propose` lays those
//! beside the diff tree and suggests edits: of order, of values, or of `ignore_changes`. `verify` evaluates the edited
//! source, and is the only way to a changed file.

mod command;
mod disclosure;
mod editor;
mod edits;
mod evaluation;
mod evidence;
mod outcome;
mod overlay;
mod place;
mod placement;
mod precedence;
mod propose;
mod reason;
mod verify;

use std::path::Path;

use crate::catalog::Catalog;
use crate::paths::Index;
use crate::text::{Span, Text};
use crate::tfjson::{Plan, ReadError};
use crate::workspace::Files;
pub use command::{AlignCommand, AlignGoal, shell_word};
pub use disclosure::Disclosure;
use editor::Editor;
use evaluation::{Evaluation, Source};
use evidence::Evidence;
pub use outcome::{Alignment, Cured, Declined, HandEdit};
use overlay::Overlay;
use propose::Proposals;
pub use propose::Subject;
pub use reason::{Reason, Remedy};
pub use verify::AlignedFile;

/// The index of a plan whose values cannot be read, and why.
type PlanError = (usize, ReadError);

type Proposer = for<'a> fn(&'a Source<'a>) -> Result<Proposals, PlanError>;

/// A place that the formatter would change.
pub struct FormatterRewrite {
    pub span: Span,
    pub moves_items: bool,
}

pub struct AlignOptions<'a> {
    pub command: &'a AlignCommand,
    pub plans: &'a [Plan<'a>],
    /// For each of the plans, the one that was applied before it; or none at all.
    pub previous: &'a [Plan<'a>],
    pub files: &'a dyn Files,
    /// The folder of the root module or the Terragrunt unit, without symbolic links. Nothing outside it is edited.
    pub root: &'a Path,
    /// The root module's folder, which for a unit may be elsewhere.
    pub module: &'a Path,
    pub catalog: &'a Catalog,
    /// Whether a file was last written before the plan with this index was made.
    pub predates_plan: &'a dyn Fn(&Path, usize) -> bool,
    /// What the formatter would change if a file held this text.
    pub formatter_rewrites: &'a dyn Fn(&Path, &Text) -> Vec<FormatterRewrite>,
}

/// Works out the edits, and writes nothing.
pub fn align(options: &AlignOptions<'_>) -> Result<Alignment, PlanError> {
    let evidence = Evidence::of_all(options)?;
    let unedited = Overlay::new(options.files, &[]);
    let index = Index::new(&unedited, Vec::new());
    let proposers: &[Proposer] = match options.command.goal {
        AlignGoal::Order => &[propose::order],
        AlignGoal::OrderAndValues => &[propose::order, propose::values],
        AlignGoal::IgnoreChanges => &[propose::ignore_changes],
    };
    let mut alignment = Alignment::default();
    for propose in proposers {
        let files = Overlay::new(options.files, &alignment.files);
        let editor = Editor::new(&files, &index, options);
        let evaluation = Evaluation::of(&editor, &evidence, None)?;
        if !evaluation.unreadable.is_empty() {
            // A file that cannot be read may hold a reader of anything.
            return Ok(Alignment { errors: evaluation.unreadable, ..Alignment::default() });
        }
        let source = Source { editor: &editor, evidence: &evidence, evaluation };
        let proposals = propose(&source)?;
        let verified = verify::verify(&source, &proposals.made)?;
        alignment.add(&editor, proposals.refused, verified);
    }
    Ok(alignment)
}
