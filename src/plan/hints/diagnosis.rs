//! For a difference that is no noise and may be false: what causes each place of it, and what follows for its cure.

use super::evidence::Proof;
use super::{Changed, Hinter, MAX_HINTS, NOT_IN_EFFECT, lead_of_mismatches, own_mismatches};
use crate::catalog::Property;
use crate::diff::{Adoption, Comparer, Lasting, Mismatch, MismatchKind, Node, Prohibition, is_trigger};
use crate::lang::{Descent, keys_of, path_of};
use crate::plan::classify::Difference;
use crate::plan::report::{Attribute, Case, Hint, HintKind, Ignoring, Lead, RowDraft, Verdict};
use crate::tfjson::Action;

/// With more places than this, one row accepts the whole attribute.
const MAX_ROWS: usize = 8;

const UNSTEADY_TRIGGER: &str =
    "it sets off deployments, so make what it is computed from the same on every run";
const MOVES: &str = "something else keeps changing it, so no value in the source will stay";
const RECOMPUTED: &str = "look for a provider upgrade";
const LASTS: &str = "it comes back after every apply";

/// One mismatch, with what is known of it.
struct Place {
    mismatch: Mismatch,
    proof: Proof,
    kind: Option<HintKind>,
}

impl Place {
    /// Whether anything suggests that it is not the author's.
    fn is_suspect(&self) -> bool {
        self.proof != Proof::None || self.kind.is_some()
    }

    fn path(&self) -> String {
        path_of("", &self.mismatch.steps)
    }

    /// An empty value that `align` drops is only a spelling.
    fn is_not_returned(&self) -> bool {
        match self.kind {
            Some(HintKind::Lasting(lasting)) => lasting == Lasting::NotReturned,
            _ => {
                matches!(self.mismatch.adoption, Adoption::Never(_))
                    && self.mismatch.lasting() == Some(Lasting::NotReturned)
            }
        }
    }
}

pub struct Diagnosis {
    /// The suspect ones.
    places: Vec<Place>,
    /// Whether those are all of the difference.
    is_whole: bool,
    /// For the difference as a whole.
    proof: Proof,
    owners: Vec<String>,
    has_other_order: bool,
}

impl Hinter<'_> {
    /// `None` for what looks like any edit.
    pub(super) fn diagnose(
        &self,
        changed: &Changed<'_>,
        difference: &Difference<'_>,
        all: &[Difference<'_>],
    ) -> Option<Diagnosis> {
        let Difference { attribute, node, .. } = difference;
        let proofs = changed.evidence.proofs(difference);
        let owned = self.second_owners.at(changed.resource, changed.classifier.resource.sides[0], node);
        let mirrored = changed.evidence.mirrored.iter().find(|(name, _)| *name == node.path.argument());
        if attribute.hints.is_empty() && !proofs.has_any() && owned.is_empty() && mirrored.is_none() {
            return None;
        }
        let has_hint = |kind| attribute.hints.iter().any(|hint| hint.kind == kind);
        let place_of = |mismatch: Mismatch| {
            let proof = proofs.at(&mismatch.steps);
            let is_owned = owned.iter().any(|it| mismatch.steps.starts_with(it.path.steps()))
                || (mirrored.is_some() && mismatch.stored.is_some());
            let kind = match mismatch.kind.map(HintKind::Mismatch).filter(|kind| has_hint(*kind)) {
                _ if is_owned => Some(HintKind::SecondOwner),
                None if proof != Proof::None => lasting_kind(changed, &mismatch).map(HintKind::Lasting),
                kind => kind,
            };
            Place { mismatch, proof, kind }
        };
        let comparer = Comparer::key_by_key();
        let proof = proofs.at(node.path.steps());
        // Only its author may judge a policy, so its parts are worth the search only once it is back after an apply.
        let is_one_piece = node.is(Property::Policy) && proof == Proof::NotOwn && mirrored.is_none();
        let mismatches = if is_one_piece { Vec::new() } else { own_mismatches(&comparer, node, all) };
        let (places, others): (Vec<_>, Vec<_>) =
            mismatches.into_iter().map(place_of).partition(Place::is_suspect);
        let mut owners: Vec<_> = owned.iter().map(|it| it.owner.clone()).collect();
        owners.extend(mirrored.iter().flat_map(|(_, owners)| owners.clone()));
        owners.sort_unstable();
        owners.dedup();
        Some(Diagnosis {
            places,
            is_whole: others.iter().all(|place| place.mismatch.kind == Some(MismatchKind::UnsetOrEmpty)),
            proof,
            owners,
            has_other_order: comparer.saw_another_order(),
        })
    }
}

fn lasting_kind(changed: &Changed<'_>, mismatch: &Mismatch) -> Option<Lasting> {
    // A provider plans its own default for an argument that the source leaves out.
    let is_default = || changed.computed.is_unwritten(&mismatch.steps, changed.classifier.resource.sides[1]);
    if mismatch.planned.is_some() && is_default() { Some(Lasting::FilledIn) } else { mismatch.lasting() }
}

impl Diagnosis {
    /// Adds the hints that need evidence, the lead and the case.
    pub(super) fn apply(
        &self,
        changed: &Changed<'_>,
        Difference { attribute, node, .. }: &mut Difference<'_>,
    ) {
        let needs_evidence = |kind: &HintKind| !matches!(kind, HintKind::Mismatch(_));
        let hints = self
            .places
            .iter()
            .filter_map(|it| Some(Hint { kind: it.kind.filter(needs_evidence)?, path: it.path() }));
        attribute.hints.extend(hints.take(MAX_HINTS));
        if self.proof >= Proof::Survived {
            attribute.hints.push(Hint { kind: HintKind::SurvivedApply, path: attribute.path.clone() });
        }
        let is_lasting =
            |place: &Place| place.proof >= Proof::Survived || place.kind == Some(HintKind::SecondOwner);
        attribute.lasts = self.proof >= Proof::Survived || self.places.iter().any(is_lasting);
        if attribute.lasts && self.is_whole && self.places.iter().all(is_lasting) {
            // Neither the service nor another resource is somebody's hand.
            attribute.reverts_drift = None;
            attribute.reverts_by_edit = Box::default();
        }
        attribute.lead = Some(self.lead(attribute, node));
        let may_accept = changed.resource.change.action() == Action::Update && self.owners.is_empty();
        attribute.case = Some(Box::new(Case {
            part: (!self.is_whole).then(|| self.places.iter().map(Place::path).collect()),
            ignoring: self.ignoring(node),
            rows: if may_accept { self.rows(attribute, node) } else { Vec::new() },
            remote_call: None,
        }));
    }

    fn lead(&self, attribute: &Attribute, node: &Node<'_>) -> Lead {
        let remedy = attribute.causes.iter().find(|cause| cause.is_root() && cause.needs_remedy());
        match &self.owners[..] {
            [owner] => {
                Lead::Advice(format!("{owner} manages it too, so remove it from one of the two").into())
            }
            [owner, others @ ..] => {
                let count = others.len();
                Lead::Advice(
                    format!("{owner} and {count} more manage it too, so remove it either there or here")
                        .into(),
                )
            }
            [] if self.places.iter().any(Place::is_not_returned) => Lead::Advice(NOT_IN_EFFECT.into()),
            [] if self.places.is_empty() && node.after().has_unknown() => {
                Lead::Advice(remedy.map_or(RECOMPUTED, |cause| cause.remedy()).into())
            }
            [] if self.is_at_trigger(node) && self.places.iter().any(|it| it.kind.is_none()) => {
                Lead::Advice(UNSTEADY_TRIGGER.into())
            }
            [] if self.places.iter().any(|place| place.proof == Proof::Moves) => Lead::Advice(MOVES.into()),
            [] if self.places.is_empty() && node.is(Property::Policy) => {
                Lead::Refused(Prohibition::Access.text())
            }
            [] if self.places.is_empty() => attribute.lead.clone().unwrap_or(Lead::Order(None)),
            [] => lead_of_mismatches(self.places.iter().map(|place| &place.mismatch)),
        }
    }

    fn is_at_trigger(&self, node: &Node<'_>) -> bool {
        is_trigger(node.path.steps()) || self.places.iter().any(|place| is_trigger(&place.mismatch.steps))
    }

    fn ignoring(&self, node: &Node<'_>) -> Ignoring {
        // No path leads to one item of a list or into a document, so all the rest would be ignored with it.
        let is_one_member = |place: &Place| {
            let is_item =
                matches!(place.mismatch.steps.last(), Some(Descent::Item(_) | Descent::ItemAfter(_)));
            (is_item && !node.after().is_empty()) || place.mismatch.steps.contains(&Descent::Document)
        };
        let hides_more = self.places.iter().any(|place| place.is_not_returned() || is_one_member(place));
        let is_foreign = |place: &Place| {
            place.proof == Proof::Moves || (place.proof != Proof::None && place.mismatch.is_at_vendor_key())
        };
        if !self.is_whole
            || node.may_hide_grant()
            || hides_more
            || self.is_at_trigger(node)
            || node.after().has_unknown()
        {
            Ignoring::Never
        } else if self.owners.is_empty() && self.places.iter().any(is_foreign) {
            Ignoring::First
        } else if self.proof != Proof::None || !self.owners.is_empty() {
            Ignoring::Second
        } else {
            Ignoring::IfSuggested
        }
    }

    /// The narrowest rows that accept it.
    fn rows(&self, attribute: &Attribute, node: &Node<'_>) -> Vec<RowDraft> {
        // A row for any difference would pass each later edit there too.
        let must_stay_narrow = node.access().is_some() || self.is_at_trigger(node);
        let draft = |steps: &[Descent], kind: Option<HintKind>| {
            let survived = (self.proof >= Proof::Survived).then_some(HintKind::SurvivedApply);
            let when = match kind {
                Some(HintKind::Mismatch(_) | HintKind::ComputedOnly) => kind,
                _ if must_stay_narrow => Some(kind.or(survived)?),
                _ => None,
            };
            let attribute = keys_of(steps).collect::<Vec<_>>().join(".");
            let can_be_written = !attribute.contains('[') && !attribute.ends_with('.');
            can_be_written.then(|| RowDraft { attribute, when, reason: kind.map_or(LASTS, HintKind::fact) })
        };
        let has_other_parts = self.has_other_order || node.after().has_unknown();
        let by_place = self.places.iter().map(|place| draft(&place.mismatch.steps, place.kind));
        let mut rows: Vec<_> = by_place.collect::<Option<_>>().unwrap_or_default();
        rows.dedup();
        if !rows.is_empty() && rows.len() <= MAX_ROWS && !has_other_parts {
            return rows;
        }
        let is_computed = attribute.verdict == Verdict::Unknown
            && attribute.hints.iter().any(|hint| hint.kind == HintKind::ComputedOnly);
        let whole = draft(node.path.steps(), is_computed.then_some(HintKind::ComputedOnly));
        Vec::from_iter(whole.filter(|_| self.is_whole))
    }
}
