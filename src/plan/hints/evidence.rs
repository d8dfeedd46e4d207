//! What a second plan, or a second resource, shows about the places of a difference.

use std::collections::BTreeMap;

use crate::lang::Descent;
use crate::plan::classify::Difference;
use crate::plan::matching::{Match, Presence, Unknown};

/// What is known of a resource beside its own change.
pub struct Evidence<'a> {
    /// In the plan that was applied before this one.
    pub previous: Option<Match<'a>>,
    pub baseline: Option<Match<'a>>,
    /// Its attributes that list what other resources manage, with the owners of what the plan would take away.
    pub mirrored: Vec<(&'static str, Vec<String>)>,
}

/// How the other plans have one place. The later variants prove more.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Proof {
    None,
    /// The base branch plans it too.
    NotOwn,
    /// It is back after an apply.
    Survived,
    /// Another plan asks for the same value, and the service then had a third.
    Moves,
}

/// The proof for each leaf of one difference.
pub struct Proofs<'e>(BTreeMap<&'e [Descent], Proof>);

impl Evidence<'_> {
    pub fn proofs(&self, difference: &Difference<'_>) -> Proofs<'_> {
        let mut proofs = BTreeMap::new();
        for (found, if_same) in [(&self.baseline, Proof::NotOwn), (&self.previous, Proof::Survived)] {
            for part in found.iter().flat_map(|found| found.parts(difference)) {
                let proof = match part.presence {
                    Presence::Same
                        if if_same == Proof::NotOwn && part.unknown == Some(Unknown::Configured) =>
                    {
                        Proof::None
                    }
                    Presence::Same => if_same,
                    // What turns unknown in every plan is stored anew by every apply.
                    Presence::Moving if part.unknown.is_some() && if_same == Proof::Survived => {
                        Proof::Survived
                    }
                    Presence::Moving if part.unknown.is_none() => Proof::Moves,
                    Presence::Moving | Presence::Absent => Proof::None,
                };
                let known = proofs.entry(part.path.steps()).or_insert(proof);
                *known = proof.max(*known);
            }
        }
        Proofs(proofs)
    }
}

impl Proofs<'_> {
    /// The weakest proof of the leaves below a place, or else that of the leaf that holds it.
    pub fn at(&self, steps: &[Descent]) -> Proof {
        let from = (std::ops::Bound::Included(steps), std::ops::Bound::Unbounded);
        let below = self.0.range::<[Descent], _>(from).take_while(|(leaf, _)| leaf.starts_with(steps));
        let above = || (0..steps.len()).rev().find_map(|depth| self.0.get(&steps[..depth]));
        below.map(|(_, proof)| proof).min().or_else(above).copied().unwrap_or(Proof::None)
    }

    pub fn has_any(&self) -> bool {
        self.0.values().any(|proof| *proof != Proof::None)
    }
}
