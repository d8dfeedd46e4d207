//! A fact about a difference that suggests a false one. It never changes a verdict.

use crate::diff::{Lasting, MismatchKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HintKind {
    Mismatch(MismatchKind),
    ComputedOnly,
    /// Given only where a second plan shows that the code is not the cause.
    Lasting(Lasting),
    SecondOwner,
    SurvivedApply,
}

#[derive(Debug)]
pub struct Hint {
    pub kind: HintKind,
    /// The attribute's path, and the way on into its value or document.
    pub path: String,
}

impl HintKind {
    pub const ALL: [Self; 10] = [
        Self::Mismatch(MismatchKind::LetterCase),
        Self::Mismatch(MismatchKind::UnsetOrEmpty),
        Self::Mismatch(MismatchKind::ShortName),
        Self::Mismatch(MismatchKind::SameQuantity),
        Self::Mismatch(MismatchKind::Layout),
        Self::ComputedOnly,
        Self::Lasting(Lasting::FilledIn),
        Self::Lasting(Lasting::NotReturned),
        Self::SecondOwner,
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
            Self::Lasting(Lasting::FilledIn) => "filled-in",
            Self::Lasting(Lasting::NotReturned) => "not-returned",
            Self::SecondOwner => "second-owner",
            Self::SurvivedApply => "survived-apply",
        }
    }

    pub fn fact(self) -> &'static str {
        match self {
            Self::Mismatch(MismatchKind::LetterCase) => "only letter case differs",
            Self::Mismatch(MismatchKind::UnsetOrEmpty) => "unset against empty",
            Self::Mismatch(MismatchKind::ShortName) => "a short name against its full form",
            Self::Mismatch(MismatchKind::SameQuantity) => "the same amount in another unit or notation",
            Self::Mismatch(MismatchKind::Layout) => "only the layout differs",
            Self::ComputedOnly => "only computed attributes turn unknown",
            Self::Lasting(lasting) => lasting.fact(),
            Self::SecondOwner => "a second resource holds this value",
            Self::SurvivedApply => "the last apply did not remove the difference",
        }
    }
}
