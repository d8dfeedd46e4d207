//! `--values`: making the source say what the API says.
//!
//! `compare` finds each mismatch and says whether it may be adopted. `follow` leads from a mismatch to the source,
//! and `edits` words the change. The edited source is then evaluated again, and `check` accepts it only if every
//! value that changed, in any reader and any plan, became the one that the API holds there.

mod check;
mod edits;
mod follow;
mod requests;

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::{HashMap, HashSet};

use super::editor::{EditedFiles, Editor, Remark};
use super::evaluation::Evaluation;
use super::{AlignedFile, Alignment, PlanError, STALE};
use crate::diagnostic::Level;
use crate::edit::{self, Unverified};
use crate::syntax::Tree;
use crate::text::{Span, Text};
use crate::tfjson::{PlanIndex, Redactor};
use crate::workspace::FileError;
use edits::SourceEdit;
use requests::{Refusal, ValueRequest};

const SKIP_COMMENT: &str = "# tfnorm: skip (as the API returns it)";

/// Each trial evaluates the whole configuration. One is enough unless a reader objects.
const MAX_TRIALS: usize = 200;

struct Adopter<'a> {
    editor: &'a Editor<'a>,
    indexes: &'a [PlanIndex<'a>],
    redactors: Vec<Redactor>,
    /// The source as it stands.
    evaluation: Evaluation<'a>,
}

pub fn align_values<'a>(
    editor: &'a Editor<'a>,
    indexes: &'a [PlanIndex<'a>],
) -> Result<Alignment, PlanError> {
    let redactor = |(number, index): (usize, &PlanIndex<'_>)| {
        Redactor::of_plan(index.plan).map_err(|error| (number, error))
    };
    let redactors = indexes.iter().enumerate().map(redactor).collect::<Result<_, _>>()?;
    let adopter = Adopter { editor, indexes, redactors, evaluation: Evaluation::of(editor, indexes, None)? };
    let (requests, mut refusals) = adopter.requests()?;
    let accepted = adopter.accepted(&requests, &mut refusals)?;

    let (mut alignment, mut remarks) = (Alignment::default(), Vec::new());
    for (path, edits) in by_file(&accepted) {
        match adopter.write(path, &edits) {
            Ok((file, advice)) => {
                alignment.files.push(file);
                remarks.extend(advice);
            }
            Err(error) => alignment.errors.push(FileError::new(path, error.to_string())),
        }
    }
    remarks.extend(requests::explain(&accepted, editor.options.catalog));
    for Refusal { name, at, reason } in refusals {
        remarks.push((at.clone(), Level::LeftAlone, format!("{name} is left alone: {reason}")));
        if at.is_some() && reason != STALE {
            alignment.declined.push((name, reason));
        }
    }
    Ok(Alignment { remarks: editor.locate(remarks), ..alignment })
}

/// The edits of each file. Instances that share a literal ask for the same edit, which is made once.
fn by_file<'r>(requests: &[&'r ValueRequest]) -> BTreeMap<&'r Path, Vec<&'r SourceEdit>> {
    let (mut by_file, mut seen) = (BTreeMap::<_, Vec<_>>::new(), HashSet::default());
    for request in requests {
        for edit in request.edits().filter(|edit| seen.insert(*edit)) {
            by_file.entry(&*edit.spot.path).or_default().push(edit);
        }
    }
    by_file
}

impl Adopter<'_> {
    /// Tries all requests together, and halves a batch that fails until those at fault stand alone.
    fn accepted<'r>(
        &self,
        requests: &'r [ValueRequest],
        refusals: &mut Vec<Refusal>,
    ) -> Result<Vec<&'r ValueRequest>, PlanError> {
        // Requests for the same edits stand or fall together.
        let (mut alike, mut slots) = (Vec::<Vec<_>>::new(), HashMap::default());
        for request in requests {
            let slot = *slots.entry(Vec::from_iter(request.edits())).or_insert(alike.len());
            alike.resize(alike.len().max(slot + 1), Vec::new());
            alike[slot].push(request);
        }
        let (mut accepted, mut batches, mut trials) = (Vec::new(), vec![&alike[..]], 0);
        while let Some(batch) = batches.pop().filter(|batch| !batch.is_empty()) {
            let tried = [accepted.clone(), batch.concat()].concat();
            trials += 1;
            let fault = match trials {
                ..=MAX_TRIALS => self.fault_of(&tried)?,
                _ => Some(
                    "too many other edits were refused to try this one; narrow the run with --target".into(),
                ),
            };
            match fault {
                None => accepted = tried,
                Some(_) if batch.len() > 1 && trials <= MAX_TRIALS => {
                    let (first, second) = batch.split_at(batch.len() / 2);
                    batches.extend([second, first]);
                }
                Some(reason) => {
                    refusals.extend(batch.concat().iter().map(|request| request.refused(&reason)))
                }
            }
        }
        Ok(accepted)
    }

    /// Why these requests cannot be granted together.
    fn fault_of(&self, requests: &[&ValueRequest]) -> Result<Option<String>, PlanError> {
        let mut files = EditedFiles::new(self.editor.workspace.files(), &[]);
        for (path, edits) in by_file(requests) {
            match self.edited(path, &edits) {
                Ok(edited) => files.texts.insert(path.into(), edited.text().clone()),
                Err(_) => return Ok(Some("the edit would lose a comment or break the syntax".into())),
            };
        }
        let editor = Editor::new(&files, self.editor.options);
        let edited = Evaluation::of(&editor, self.indexes, Some(&self.evaluation))?;
        self.objection(&edited, requests)
    }

    fn edited(&self, path: &Path, edits: &[&SourceEdit]) -> Result<Tree, Unverified> {
        let failed = || Unverified("cannot be made".into());
        let fixes = edits::fixes(self.editor, edits).ok_or_else(failed)?;
        self.editor.with_tree(path, |tree| edit::apply(tree, &fixes)).ok_or_else(failed)?
    }

    fn write(&self, path: &Path, edits: &[&SourceEdit]) -> Result<(AlignedFile, Option<Remark>), Unverified> {
        let old = self.editor.with_tree(path, |tree| tree.text().clone()).unwrap_or_default();
        let tree = self.edited(path, edits)?;
        let undone = self.new_formatter_rewrites(path, &old, tree.text());
        let (new, advice) = self.editor.guard(&edits[0].spot, tree, &undone, SKIP_COMMENT)?;
        let disclosure = self.evaluation.constraints.sensitive.disclosure(path, &old, &new);
        Ok((AlignedFile { real_path: path.into(), old, new, disclosure }, advice))
    }

    /// What the formatter would rewrite in `new`, less what it would have rewritten in `old` just the same.
    fn new_formatter_rewrites(&self, path: &Path, old: &Text, new: &Text) -> Vec<Span> {
        let spans = |text| (self.editor.options.formatter_rewrites)(path, text).into_iter().map(|it| it.span);
        let squeezed = |text: &Text, span: Span| {
            Vec::from_iter(text[span.range()].iter().copied().filter(|byte| !byte.is_ascii_whitespace()))
        };
        let mut undone: Vec<_> = spans(new).collect();
        if !undone.is_empty() {
            let earlier: HashSet<_> = spans(old).map(|span| squeezed(old, span)).collect();
            undone.retain(|span| !earlier.contains(&squeezed(new, *span)));
        }
        undone
    }
}
