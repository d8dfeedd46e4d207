//! One evaluation of the source with some edits made, compared with that of the source as it stands.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::{Objection, by_file, edited, order, values};
use crate::align::editor::Editor;
use crate::align::edits::Operation;
use crate::align::evaluation::{Evaluation, ObjectId, Source};
use crate::align::overlay::Overlay;
use crate::align::placement::positions_in;
use crate::align::propose::{Proposal, ignored_in};
use crate::align::reason::Need;
use crate::align::{PlanError, Reason};
use crate::eval::{Dependence, Digester, Input, Shape, Spot};
use crate::lang::{Descent, ValuePath};

const MAX_PARTS_SEARCHED: usize = 10_000;

pub struct Trial<'t, 'a> {
    pub source: &'t Source<'a>,
    /// The address and path of each difference that an edit is for.
    asked: HashSet<(&'t str, String)>,
    pub before: Digester,
    pub after: Digester,
}

/// What the edits do to one resource or output.
#[derive(Default)]
pub struct Outcome {
    /// The places that now have what the API holds.
    pub cured: Vec<ValuePath>,
    pub objections: Vec<Objection>,
}

/// Why these proposals cannot be granted together.
pub fn objections<'a>(source: &'a Source<'a>, proposals: &[&Proposal]) -> Result<Vec<Objection>, PlanError> {
    let mut files = Overlay::new(source.editor.workspace.files(), &[]);
    for (path, edits) in by_file(proposals) {
        let Ok((tree, _)) = edited(source, path, &edits) else {
            return Ok(vec![Reason::BreaksSyntax.into()]);
        };
        files.texts.insert(path.into(), tree.text().clone());
    }
    let editor = Editor::new(&files, source.editor.index, source.editor.options);
    let evaluation = Evaluation::of(&editor, source.evidence, Some(&source.evaluation))?;
    if source.evaluation.is_incomplete || evaluation.is_incomplete {
        return Ok(vec![Reason::TooLarge.into()]);
    }
    let trial = Trial::new(source, proposals);
    let reorders = proposals.iter().flat_map(|it| &it.edits).any(|edit| edit.reorders());
    let mut objections = Vec::new();
    let mut cured = HashMap::default();
    for (plan, (old, new)) in source.evaluation.plans.iter().zip(&evaluation.plans).enumerate() {
        let [old_inputs, new_inputs] = [old, new].map(|it| &it.recording.inputs[..]);
        if reorders {
            objections.extend(trial.lost_inputs(old_inputs, new_inputs));
        } else {
            objections.extend(trial.first_changed_input(old_inputs, new_inputs));
        }
        for (index, (object, edited)) in old.objects.iter().zip(&new.objects).enumerate() {
            if !trial.is_same(&object.shape, &edited.shape) {
                let instance = source.instance(ObjectId { plan, index })?;
                let check = if reorders { order::check } else { values::check };
                let outcome = check(&trial, instance, &edited.shape);
                let paths = outcome.cured.iter().map(|path| path.steps().to_vec());
                cured.insert(ObjectId { plan, index }, BTreeSet::from_iter(paths));
                objections.extend(outcome.objections);
            }
        }
    }
    let has_effect = |proposal: &&Proposal| {
        let cured = cured.get(&proposal.object);
        let block = evaluation.plans[proposal.object.plan].objects[proposal.object.index].block.as_ref();
        proposal.effects.iter().all(|effect| cured.is_some_and(|cured| touches(cured, effect.steps())))
            && is_ignored_as_asked(&editor, block, proposal)
    };
    if objections.is_empty() && !proposals.iter().all(has_effect) {
        objections.push(Reason::NotConfirmed.into());
    }
    Ok(objections)
}

/// Whether one of `paths` leads to `place`, to a part of it, or to what holds it.
fn touches(paths: &BTreeSet<Vec<Descent>>, place: &[Descent]) -> bool {
    let next = paths.range(place.to_vec()..).next();
    next.is_some_and(|path| path.starts_with(place))
        || (0..place.len()).any(|end| paths.contains(&place[..end]))
}

/// Whether the edited `block` ignores the paths that a proposal adds, if it adds any.
fn is_ignored_as_asked(editor: &Editor<'_>, block: Option<&Spot>, proposal: &Proposal) -> bool {
    proposal.edits.iter().all(|edit| {
        let Operation::Ignore(paths) = &edit.operation else { return true };
        let ignored = block.and_then(|block| editor.with_node(block, |node, _| ignored_in(node)));
        ignored.is_some_and(|ignored| paths.iter().all(|path| ignored.contains(path)))
    })
}

impl<'t, 'a> Trial<'t, 'a> {
    fn new(source: &'t Source<'a>, proposals: &[&'t Proposal]) -> Self {
        let moves = proposals.iter().flat_map(|it| &it.edits).filter_map(|edit| match &edit.operation {
            Operation::Permute(order) => Some((edit.spot.clone(), positions_in(order))),
            _ => None,
        });
        Self {
            source,
            asked: proposals.iter().map(|it| (&*it.subject.address, it.subject.path.to_string())).collect(),
            before: Digester::before(moves.collect()),
            after: Digester::default(),
        }
    }

    pub fn is_same(&self, old: &Shape, new: &Shape) -> bool {
        self.before.digest(old, Dependence::Value) == self.after.digest(new, Dependence::Value)
    }

    /// Whether an edit is for this place, in any plan.
    pub fn is_asked_for(&self, address: &str, path: &ValuePath) -> bool {
        self.asked.contains(&(address, path.to_string()))
    }

    /// New values leave the course of an evaluation as it was, so the inputs pair up.
    fn first_changed_input(&self, old: &[Input], new: &[Input]) -> Option<Objection> {
        let is_kept = |old: &Input, new: &Input| {
            let may_be_null = need_of(old.dependence) == Some(Need::Type);
            let is_same = self.before.digest(&old.shape, old.dependence)
                == self.after.digest(&new.shape, new.dependence);
            old.reader == new.reader && (is_same || (may_be_null && new.shape.is_null()))
        };
        let changed = old.iter().zip(new).find(|(old, new)| !is_kept(old, new)).map(|(old, _)| old);
        let input = changed.or(old.get(new.len())).or(new.get(old.len()))?;
        Some(
            Reason::OtherReader(input.reader.clone(), need_of(input.dependence).unwrap_or(Need::Value))
                .into(),
        )
    }

    /// Moved items are evaluated in another order, so each input only has to occur again.
    fn lost_inputs(&self, old: &[Input], new: &[Input]) -> Vec<Objection> {
        let mut counts = HashMap::<_, usize>::default();
        for input in new {
            let digest = self.after.digest(&input.shape, input.dependence);
            *counts.entry((&input.reader, input.dependence, digest)).or_default() += 1;
        }
        let mut objections = Vec::new();
        let mut blamed = HashSet::default();
        for input in old {
            let digest = self.before.digest(&input.shape, input.dependence);
            match counts.get_mut(&(&input.reader, input.dependence, digest)) {
                Some(count) if *count > 0 => *count -= 1,
                // Each of a thousand instances may read one list.
                _ if !blamed.insert((input.dependence, digest, input.shape.literal())) => {}
                _ => objections.push(self.objection_of(input)),
            }
        }
        objections
    }

    fn objection_of(&self, input: &Input) -> Objection {
        let culprits = match input.dependence {
            Dependence::Positions => self.moved_in_list(&input.shape),
            Dependence::Value => self.moved_within(&input.shape),
            // Not every move changes these.
            Dependence::Content | Dependence::Types | Dependence::TypesInAnyOrder => Vec::new(),
        };
        let need = need_of(input.dependence).unwrap_or(Need::Order);
        Objection { reason: Reason::OtherReader(input.reader.clone(), need), culprits }
    }

    /// The reordered literals that give this list its items.
    pub fn moved_in_list(&self, shape: &Shape) -> Vec<Spot> {
        let origins = shape.as_list().into_iter().flat_map(|list| &list.items).flat_map(|item| &item.origin);
        let mut literals: Vec<_> = origins.map(|(literal, _)| literal).collect();
        literals.dedup();
        literals.into_iter().filter(|literal| self.before.moves.contains_key(literal)).cloned().collect()
    }

    /// The same for every list inside a value too.
    pub fn moved_within(&self, shape: &Shape) -> Vec<Spot> {
        let mut literals = Vec::new();
        let mut pending = vec![shape];
        // Shapes share their parts, so there may be too many to visit. Halving the batch finds the rest.
        for _ in 0..MAX_PARTS_SEARCHED {
            let Some(part) = pending.pop() else { break };
            literals.extend(self.moved_in_list(part));
            pending.extend(part.children());
        }
        literals
    }
}

fn need_of(dependence: Dependence) -> Option<Need> {
    matches!(dependence, Dependence::Types | Dependence::TypesInAnyOrder).then_some(Need::Type)
}
