//! A fact about the two sides of a difference that suggests a false one. It never changes a verdict.

use super::{Cure, Lead};
use crate::diff::MismatchKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HintKind {
    Mismatch(MismatchKind),
    ComputedOnly,
    SurvivedApply,
}

#[derive(Debug)]
pub struct Hint {
    pub kind: HintKind,
    /// The attribute's path, and the way on into its value or document.
    pub path: String,
    pub lead: Lead,
    pub cure: Cure,
}

impl Hint {
    /// Its cure is decided later, from `lead`.
    pub fn new(kind: HintKind, path: String, lead: Lead) -> Self {
        Self { kind, path, lead, cure: Cure::None }
    }
}

impl HintKind {
    pub const ALL: [Self; 7] = [
        Self::Mismatch(MismatchKind::LetterCase),
        Self::Mismatch(MismatchKind::UnsetOrEmpty),
        Self::Mismatch(MismatchKind::ShortName),
        Self::Mismatch(MismatchKind::SameQuantity),
        Self::Mismatch(MismatchKind::Layout),
        Self::ComputedOnly,
        Self::SurvivedApply,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Mismatch(MismatchKind::LetterCase) => "letter-case",
            Self::Mismatch(MismatchKind::UnsetOrEmpty) => "unset-or-empty",
            Self::Mismatch(MismatchKind::ShortName) => "short-name",
            Self::Mismatch(MismatchKind::SameQuantity) => "same-quantity",
            Self::Mismatch(MismatchKind::Layout) => "layout",
            Self::ComputedOnly => "computed-only",
            Self::SurvivedApply => "survived-apply",
        }
    }

    pub fn fact(self) -> &'static str {
        match self {
            Self::Mismatch(MismatchKind::LetterCase) => "only letter case differs",
            Self::Mismatch(MismatchKind::UnsetOrEmpty) => "unset against empty",
            Self::Mismatch(MismatchKind::ShortName) => "a short name against its full form",
            Self::Mismatch(MismatchKind::SameQuantity) => "the same amount in another unit",
            Self::Mismatch(MismatchKind::Layout) => "only the layout differs",
            Self::ComputedOnly => "only computed attributes turn unknown",
            Self::SurvivedApply => "the last apply did not remove the difference",
        }
    }
}
