//! The one check before a write. The edited source is evaluated beside every plan, and whatever changed, in any
//! reader, must have become what the API holds there.

mod order;
mod trial;
mod users;
mod values;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::editor::Remark;
use super::edits::{SourceEdit, fixes};
use super::evaluation::Source;
use super::propose::{Proposal, Refusal};
use super::{Disclosure, PlanError, Reason};
use crate::edit::{self, Unverified};
use crate::eval::Spot;
use crate::syntax::Tree;
use crate::text::{Span, Text};
use crate::workspace::FileError;
use users::Users;

const SKIP_ORDER: &str = "# tfnorm: skip (the order that the API returns)";
const SKIP_VALUE: &str = "# tfnorm: skip (as the API returns it)";

/// Each trial evaluates the whole configuration. One is enough unless a reader objects.
const MAX_TRIALS: usize = 200;

/// A file with edits that have passed. Only this module can make one.
pub struct AlignedFile {
    pub real_path: PathBuf,
    pub old: Text,
    pub new: Text,
    disclosure: Disclosure,
}

impl AlignedFile {
    pub fn disclosure(&self) -> Disclosure {
        self.disclosure
    }

    /// Takes over what a later step made of this file.
    pub(super) fn follow_with(&mut self, later: Self) {
        self.new = later.new;
        self.disclosure = self.disclosure.max(later.disclosure);
    }
}

#[derive(Default)]
pub struct Verified<'p> {
    pub accepted: Vec<&'p Proposal>,
    pub refused: Vec<Refusal>,
    pub files: Vec<AlignedFile>,
    pub advice: Vec<Remark>,
    pub errors: Vec<FileError>,
}

/// Why some edits must not be made together.
struct Objection {
    reason: Reason,
    /// The reordered literals that are at fault, as far as that is known.
    culprits: Vec<Spot>,
}

impl From<Reason> for Objection {
    fn from(reason: Reason) -> Self {
        Self { reason, culprits: Vec::new() }
    }
}

/// Proposals of the same edits, which stand or fall together.
type Alike<'p> = Vec<&'p Proposal>;

pub fn verify<'a, 'p>(source: &'a Source<'a>, proposals: &'p [Proposal]) -> Result<Verified<'p>, PlanError> {
    let mut verified = Verified::default();
    let users = Users::new(source);
    let mut candidates = Vec::new();
    for alike in by_edits(proposals) {
        let edits: Vec<_> = alike[0].edits.iter().collect();
        let obstacle = edits.iter().find_map(|edit| users.objection(&edit.spot));
        match obstacle.or_else(|| fixes(source.editor, &edits).err()) {
            Some(reason) => verified.refuse(&alike, &reason),
            None => candidates.push(alike),
        }
    }
    verified.try_out(source, candidates)?;
    for (path, edits) in by_file(&verified.accepted) {
        if let Err(error) = verified.add_file(source, path, &edits) {
            verified.errors.push(FileError::new(path, error.to_string()));
        }
    }
    Ok(verified)
}

fn by_edits(proposals: &[Proposal]) -> Vec<Alike<'_>> {
    let mut groups = Vec::<Alike<'_>>::new();
    let mut slots = HashMap::default();
    for proposal in proposals {
        let slot = *slots.entry(&proposal.edits).or_insert_with(|| {
            groups.push(Vec::new());
            groups.len() - 1
        });
        groups[slot].push(proposal);
    }
    groups
}

/// The edits of each file. Instances that share a literal ask for the same edit, which is made once.
fn by_file<'p>(proposals: &[&'p Proposal]) -> BTreeMap<&'p Path, Vec<&'p SourceEdit>> {
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    let mut seen = HashSet::default();
    for edit in proposals.iter().flat_map(|proposal| &proposal.edits).filter(|edit| seen.insert(*edit)) {
        by_file.entry(&*edit.spot.path).or_default().push(edit);
    }
    by_file
}

/// The file after the edits, and where the edited nodes now start.
fn edited(source: &Source<'_>, path: &Path, edits: &[&SourceEdit]) -> Result<(Tree, Vec<usize>), Unverified> {
    let failed = || Unverified("cannot be made".into());
    let fixes = fixes(source.editor, edits).map_err(|_| failed())?;
    source.editor.with_tree(path, |tree| edit::apply_tracking(tree, &fixes)).ok_or_else(failed)?
}

impl<'p> Verified<'p> {
    fn refuse(&mut self, proposals: &[&Proposal], reason: &Reason) {
        self.refused.extend(proposals.iter().map(|proposal| proposal.refused(reason.clone())));
    }

    /// Tries all candidates together. A batch that fails loses those that are known to be at fault, or else is halved.
    fn try_out<'a>(&mut self, source: &'a Source<'a>, candidates: Vec<Alike<'p>>) -> Result<(), PlanError> {
        let mut batches = vec![candidates];
        let mut trials = 0;
        while let Some(mut batch) = batches.pop() {
            if batch.is_empty() {
                continue;
            }
            trials += 1;
            if trials > MAX_TRIALS {
                self.refuse(&batch.concat(), &Reason::TooManyTrials);
                continue;
            }
            let tried = [self.accepted.clone(), batch.concat()].concat();
            let objections = trial::objections(source, &tried)?;
            let Some(first) = objections.first() else {
                self.accepted = tried;
                continue;
            };
            if self.refuse_culprits(&mut batch, &objections) {
                batches.push(batch);
            } else if batch.len() > 1 {
                let second_half = batch.split_off(batch.len() / 2);
                batches.extend([second_half, batch]);
            } else {
                self.refuse(&batch[0], &first.reason);
            }
        }
        Ok(())
    }

    /// Returns whether `batch` had any.
    fn refuse_culprits(&mut self, batch: &mut Vec<Alike<'p>>, objections: &[Objection]) -> bool {
        let mut reasons = HashMap::default();
        for Objection { reason, culprits } in objections {
            culprits.iter().for_each(|literal| _ = reasons.entry(literal).or_insert(reason));
        }
        let count = batch.len();
        batch.retain(|alike| {
            let reason = alike[0].edits.iter().find_map(|edit| reasons.get(&edit.spot));
            reason.inspect(|reason| self.refuse(alike, reason)).is_none()
        });
        batch.len() < count
    }

    fn add_file(
        &mut self,
        source: &Source<'_>,
        path: &Path,
        edits: &[&SourceEdit],
    ) -> Result<(), Unverified> {
        let editor = source.editor;
        let old = editor.with_tree(path, |tree| tree.text().clone()).unwrap_or_default();
        let (tree, starts) = edited(source, path, edits)?;
        let (undone, comment) = if edits.iter().any(|edit| edit.reorders()) {
            (sorted_again(source, path, tree.text(), &starts), SKIP_ORDER)
        } else {
            (new_formatter_rewrites(source, path, &old, tree.text()), SKIP_VALUE)
        };
        let (new, advice) = editor.guard(&edits[0].spot, tree, &undone, comment)?;
        let is_here = |proposal: &&&Proposal| proposal.edits.iter().any(|edit| *edit.spot.path == *path);
        let disclosure = if self.accepted.iter().filter(is_here).any(|it| it.subject.is_sensitive) {
            Disclosure::Nothing
        } else {
            source.evaluation.sensitive.disclosure(path, &old, &new)
        };
        self.files.push(AlignedFile { real_path: path.into(), old, new, disclosure });
        self.advice.extend(advice);
        Ok(())
    }
}

/// The lists at `starts` that the formatter would give its own order.
fn sorted_again(source: &Source<'_>, path: &Path, text: &Text, starts: &[usize]) -> Vec<Span> {
    let rewrites = (source.editor.options.formatter_rewrites)(path, text).into_iter();
    let undone = rewrites.filter(|it| it.moves_items && starts.binary_search(&it.span.start()).is_ok());
    undone.map(|rewrite| rewrite.span).collect()
}

/// What the formatter would rewrite in `new`, less what it would have rewritten in `old` just the same.
fn new_formatter_rewrites(source: &Source<'_>, path: &Path, old: &Text, new: &Text) -> Vec<Span> {
    let spans = |text| (source.editor.options.formatter_rewrites)(path, text).into_iter().map(|it| it.span);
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
