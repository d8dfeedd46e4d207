//! `--values`: making the source say what the API says.
//!
//! `diff` finds each mismatch and says what it takes to adopt it. `follow` leads from a mismatch to the source,
//! `edits` words the change, and `words` tells the author.

mod edits;
mod follow;
mod words;

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::{Proposal, Proposals, Refusal, Subject};
use crate::align::edits::SourceEdit;
use crate::align::evaluation::{Instance, Source};
use crate::align::evidence::Proof;
use crate::align::{PlanError, Reason};
use crate::compare::merged_from;
use crate::diff::{Adoption, Mismatch, MismatchKind, Owned, Prohibition};
use crate::lang::{Descent, ValuePath};
use crate::value::Value;
use follow::Follower;

/// Each mismatch is followed from the top of its resource, so many in one long list would take quadratic time.
const MAX_MISMATCHES: usize = 500;

pub fn values<'a>(source: &'a Source<'a>) -> Result<Proposals, PlanError> {
    let mut proposals = Proposals::default();
    for id in source.selected_changes() {
        propose_for(source, &source.instance(id)?.concealed(), &mut proposals);
    }
    refuse_lone_layouts(source, &mut proposals);
    Ok(proposals)
}

fn propose_for<'a>(source: &Source<'a>, instance: &Instance<'a>, proposals: &mut Proposals) {
    let Instance { object, change, .. } = instance;
    let mut mismatches = instance.mismatches();
    mismatches
        .retain(|it| !matches!(it.steps.first(), Some(Descent::Key(key)) if merged_from(key).is_some()));
    for (subject, reason) in instance.differing_defaults() {
        proposals.refuse(subject, object.block.as_ref(), reason);
    }
    let whole = || instance.subject(&ValuePath::default());
    if mismatches.len() > MAX_MISMATCHES {
        return proposals.refuse(whole(), object.block.as_ref(), Reason::TooManyValues(MAX_MISMATCHES));
    }
    let is_same = |(key, value): &(String, Value)| *value == Value::Unknown || value == change.before.at(key);
    if object.is_named && mismatches.is_empty() && change.after.members().iter().all(is_same) {
        return proposals.refuse(whole(), object.block.as_ref(), Reason::NoKnownDifference);
    }
    let follower = Follower {
        editor: source.editor,
        recording: &source.evaluation.plans[instance.id.plan].recording,
        object,
        change,
        all: &mismatches,
    };
    let adopter = Adopter { source, instance, follower, proof: instance.proof(), owned: instance.owned() };
    for (steps, group) in groups(&mismatches) {
        adopter.propose(&steps.into(), &group, proposals);
    }
}

struct Adopter<'s, 'a> {
    source: &'s Source<'a>,
    instance: &'s Instance<'a>,
    follower: Follower<'s, 'a>,
    proof: Proof,
    owned: Vec<Owned>,
}

impl Adopter<'_, '_> {
    /// Proposes the edits for all the mismatches of `group`, or for none.
    fn propose(&self, path: &ValuePath, group: &[&Mismatch], proposals: &mut Proposals) {
        let mut proposal = Proposal {
            object: self.instance.id,
            subject: Subject {
                lasting: group.iter().find_map(|it| it.lasting()),
                ..self.instance.subject(path)
            },
            edits: Vec::new(),
            effects: Vec::new(),
            ignored: Vec::new(),
            notes: Vec::new(),
            by_hand: Vec::new(),
        };
        let mut objections = Vec::new();
        for mismatch in group {
            let edits = self.follower.edits(mismatch);
            if edits.as_ref().is_ok_and(Vec::is_empty) {
                continue;
            }
            objections.extend(self.objection(mismatch));
            match edits {
                Ok(edits) => self.add(mismatch, edits, &mut proposal),
                Err(reason) => objections.push(reason),
            }
        }
        // What no other run would mend comes first, and a prohibition before all.
        let rank = |reason: &Reason| match reason {
            Reason::SecondOwner(_) => (4, None),
            Reason::Prohibited(prohibition) => (3, Some(*prohibition)),
            Reason::Unproven | Reason::NotInPrevious => (1, None),
            Reason::NotNamed => (0, None),
            _ => (2, None),
        };
        match objections.into_iter().max_by_key(rank) {
            Some(reason) => {
                let at = self.instance.object.block.clone();
                proposals.refused.push(Refusal { at, ..proposal.refused(reason) });
            }
            None if proposal.edits.is_empty() => {}
            None => proposals.made.push(proposal),
        }
    }

    fn add(&self, mismatch: &Mismatch, edits: Vec<SourceEdit>, proposal: &mut Proposal) {
        let path = ValuePath::from(&mismatch.steps[..]);
        // One value may be put together from several files, and the report names each.
        let mut files = HashSet::default();
        for edit in edits.iter().filter(|edit| files.insert(&edit.spot.path)) {
            proposal.notes.extend(words::notes(mismatch, &edit.spot, self.instance.name_of(&path)));
        }
        proposal
            .by_hand
            .extend(edits.iter().filter_map(|edit| words::by_hand(self.source.editor, mismatch, edit)));
        proposal.edits.extend(edits);
        // An evaluation shows a document's content, and not its layout.
        if mismatch.kind != Some(MismatchKind::Layout) {
            proposal.effects.push(path);
        }
    }

    fn objection(&self, mismatch: &Mismatch) -> Option<Reason> {
        if mismatch.stored.as_ref().is_some_and(|value| self.holds_secret(value)) {
            return Some(Reason::Prohibited(Prohibition::Sensitive));
        }
        if let Some(owned) = self.owned.iter().find(|it| mismatch.steps.starts_with(it.path.steps())) {
            return Some(Reason::SecondOwner(owned.owner.clone()));
        }
        let lacks_name = mismatch.adoption != Adoption::Always && !self.instance.object.is_named;
        self.proof.objection(mismatch).or(lacks_name.then_some(Reason::NotNamed))
    }

    /// Whether a value holds a secret of another resource, or one that only the source marks.
    fn holds_secret(&self, value: &Value) -> bool {
        let mut blanked = value.clone();
        self.instance.evidence.redactor.blank(&mut blanked, &[]);
        let secrets = &self.source.evaluation.sensitive.values;
        blanked != *value || value.any(&|part| part.as_str().is_some_and(|text| secrets.occur_in(text)))
    }
}

/// The mismatches that belong together, by the path that they share: those of a policy or of noise, and the new
/// values in a list that gains or loses an item.
fn groups(mismatches: &[Mismatch]) -> BTreeMap<&[Descent], Vec<&Mismatch>> {
    let lone_items = mismatches.iter().filter(|it| it.is_lone_item());
    let resized: Vec<_> = lone_items.map(|it| &it.steps[..it.steps.len() - 1]).collect();
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for mismatch in mismatches {
        let is_part =
            |list: &&&[Descent]| mismatch.adoption != Adoption::Always && mismatch.steps.starts_with(list);
        let lists = resized.iter().filter(is_part).map(|list| list.len());
        let length = lists.chain(mismatch.whole).min().unwrap_or(mismatch.steps.len());
        groups.entry(&mismatch.steps[..length]).or_default().push(mismatch);
    }
    groups
}

/// An evaluation cannot confirm a new layout, so every instance of the block, in every plan, must ask for it itself.
fn refuse_lone_layouts(source: &Source<'_>, proposals: &mut Proposals) {
    let is_layout = |proposal: &Proposal| proposal.effects.is_empty();
    let mut instances = HashMap::<_, usize>::default();
    for object in source.evaluation.plans.iter().flat_map(|plan| &plan.objects) {
        *instances.entry(&object.block).or_default() += 1;
    }
    let mut asking = HashMap::<_, usize>::default();
    for proposal in proposals.made.iter().filter(|proposal| is_layout(proposal)) {
        *asking.entry(proposal.edits.clone()).or_default() += 1;
    }
    let is_lone =
        |it: &mut Proposal| is_layout(it) && asking[&it.edits] < instances[&source.object(it.object).block];
    let lone = proposals.made.extract_if(.., is_lone);
    proposals.refused.extend(lone.map(|proposal| proposal.refused(Reason::LoneLayout)));
}
