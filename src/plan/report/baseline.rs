//! How a plan stands to its baseline.

use super::{Attribute, Entry, Findings, Section, Verdict};
use crate::tfjson::Action;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    /// The folder of baselines has no plan of this name.
    NoBaseline,
    Made {
        /// How many of the baseline's changes this plan lacks, in whole or in part.
        gone: usize,
        /// False if the baseline errored or is incomplete.
        is_baseline_whole: bool,
    },
}

/// How much of an entry the baseline has too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Overlap {
    /// At most some of its attributes.
    #[default]
    None,
    /// All but the attributes that are not marked.
    Step,
    Whole,
}

impl Findings {
    pub fn gone(&self) -> usize {
        match self.comparison {
            Some(Comparison::Made { gone, .. }) => gone,
            _ => 0,
        }
    }

    /// Nothing is new, not even noise, and nothing is gone.
    pub fn is_same_as_baseline(&self) -> bool {
        self.comparison == Some(Comparison::Made { gone: 0, is_baseline_whole: true })
            && !self.errored
            && self.complete != Some(false)
            && self.entries.iter().all(|entry| entry.section == Section::Drift || entry.in_baseline())
    }

    /// Whether apply would change more than noise, what is accepted and what the baseline plans too. An errored plan
    /// does not list all that it would do.
    pub fn has_own_change(&self) -> bool {
        self.errored || !self.entries.iter().all(|entry| entry.is_harmless() || entry.adds_nothing())
    }
}

impl Entry {
    pub fn in_baseline(&self) -> bool {
        self.overlap == Overlap::Whole
    }

    fn adds_nothing(&self) -> bool {
        let is_settled =
            |it: &Attribute| it.in_baseline || it.verdict == Verdict::Noise || it.accepted.is_some();
        match self.overlap {
            Overlap::None => false,
            Overlap::Step => self.action == Action::Update && self.attributes.iter().all(is_settled),
            Overlap::Whole => true,
        }
    }

    /// Whether a report gives it just one line, at its end.
    pub fn is_set_aside(&self) -> bool {
        self.in_baseline() && !self.stays_in_full() && !self.changes_access()
    }

    /// Whether what the baseline has of an attribute moves to that line. An apply still does it, so access never does.
    pub fn may_set_aside(&self, attribute: &Attribute) -> bool {
        let is_with_access =
            if self.in_baseline() { self.changes_access() } else { attribute.changes_access() };
        !self.stays_in_full() && !is_with_access
    }

    fn stays_in_full(&self) -> bool {
        match self.section {
            Section::Change => matches!(self.action, Action::Delete | Action::Replace),
            // Echoes and noise have a short form of their own.
            Section::Drift => {
                !self.in_baseline()
                    || self.action != Action::Update
                    || self.is_echo()
                    || self.verdict == Verdict::Noise
            }
            Section::Output => false,
        }
    }
}

impl Attribute {
    pub fn has_part_in_baseline(&self) -> bool {
        self.in_baseline || self.hunks.iter().any(|hunk| hunk.in_baseline.contains(&true))
    }
}
