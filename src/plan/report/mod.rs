//! What a review found. Only `redaction` turns it into something that can be printed.

mod baseline;
mod cause;
mod content;
mod cure;
mod edits;
mod fate;
mod hint;

pub use baseline::{Comparison, Overlap};
pub use cause::{Cause, CauseKind};
pub use content::{Attributes, Content};
pub use cure::{AlignRun, Case, Cure, Ignoring, Lead, Phrase, RowDraft, Wording};
pub use edits::{EditKind, Hunk, StatementChange, ValueEdit};
pub use fate::{AfterApply, Rename};
pub use hint::{Hint, HintKind};

use std::borrow::Cow;

use crate::access::Assessment;
use crate::catalog::AccessKind;
use crate::tfjson::{Action, OldObject, Trigger};
use crate::value::Value;

/// From best to worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// Provably the same.
    Noise,
    /// The same content in another order or layout, which may matter.
    Reordered,
    /// Differs only in values known after apply.
    Unknown,
    #[default]
    Real,
}

impl Verdict {
    pub const WORST_FIRST: [Self; 4] = [Self::Real, Self::Unknown, Self::Reordered, Self::Noise];

    pub fn name(self) -> &'static str {
        match self {
            Self::Noise => "noise",
            Self::Reordered => "reordered",
            Self::Unknown => "unknown",
            Self::Real => "real",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Section {
    #[default]
    Change,
    Drift,
    Output,
}

#[derive(Debug, Default)]
pub struct Findings {
    /// Changes, then drift, then outputs, each in the plan's order.
    pub entries: Vec<Entry>,
    pub errored: bool,
    /// `None` where the plan does not say.
    pub complete: Option<bool>,
    pub failed_checks: Vec<FailedCheck>,
    /// The indices of the `[[accept]]` rows that matched.
    pub used_accept_rows: Vec<usize>,
    /// `None` without `--baseline`.
    pub comparison: Option<Comparison>,
}

/// A `check` block, a condition or a validation that does not hold.
#[derive(Debug)]
pub struct FailedCheck {
    pub address: String,
    /// Null where the plan gives none.
    pub message: Value,
}

impl Findings {
    pub fn of(&self, section: Section, verdict: Verdict) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(move |entry| entry.section == section && entry.verdict == verdict)
    }

    pub fn has_failed_check(&self) -> bool {
        !self.failed_checks.is_empty()
    }

    pub fn plans_to(&self, action: Action) -> bool {
        self.entries.iter().any(|entry| entry.section == Section::Change && entry.action == action)
    }

    /// Whether it replaces something that no `[[accept]]` row lets it.
    pub fn has_unaccepted_replacement(&self) -> bool {
        self.entries.iter().any(|entry| entry.action == Action::Replace && entry.is_destructive())
    }

    /// Whether a planned change of access is wider or unknown.
    pub fn may_widen_access(&self) -> bool {
        self.entries.iter().any(|entry| entry.section == Section::Change && entry.may_widen_access())
    }

    /// Whether there is drift that is neither noise nor an echo of the configuration.
    pub fn has_outside_change(&self) -> bool {
        let is_edit = |attribute: &Attribute| {
            !attribute.is_echo() && attribute.verdict != Verdict::Noise && attribute.accepted.is_none()
        };
        self.entries.iter().filter(|entry| entry.section == Section::Drift).any(|entry| match entry.action {
            // Terraform lists a moved resource as drift too.
            Action::Update | Action::Move => entry.attributes.iter().any(is_edit),
            _ => true,
        })
    }

    /// Whether apply would change nothing but noise and what is accepted. An errored plan does not list all that
    /// it would do.
    pub fn is_only_noise(&self) -> bool {
        !self.errored && self.entries.iter().all(Entry::is_harmless)
    }
}

/// A resource instance or an output.
#[derive(Debug, Default)]
pub struct Entry {
    /// An output's is its name.
    pub address: String,
    pub section: Section,
    pub action: Action,
    pub verdict: Verdict,
    pub attributes: Vec<Attribute>,
    pub previous_address: Option<String>,
    pub importing: Option<Box<Import>>,
    /// What makes apply run an action.
    pub trigger: Option<Box<Trigger>>,
    pub deposed: Option<String>,
    /// Why Terraform put this change off to a later plan.
    pub deferred: Option<String>,
    pub action_reason: Option<String>,
    pub old_object: Option<OldObject>,
    /// A replacement that only noise or order forces.
    pub replaced_by_noise: bool,
    /// A create that makes up for a deletion outside Terraform.
    pub recreates_deleted: bool,
    /// Why a data source is read only during apply.
    pub causes: Vec<Cause>,
    /// What a create makes, what a delete takes away, or what stays of a rule that changes.
    pub content: Option<Box<Content>>,
    /// What identifies the object that a replacement removes, where no edit shows that.
    pub replaced: Option<Attributes>,
    /// Revisions and time stamps that turn unknown on any update. They have no verdict.
    pub recomputed: Vec<String>,
    pub overlap: Overlap,
    /// Which way it moves access, if it does.
    pub assessment: Option<Box<Assessment>>,
    /// Set for drift of access.
    pub after_apply: Option<AfterApply>,
    pub rename: Option<Box<Rename>>,
    /// The reason that an `[[accept]]` row gives for a replacement.
    pub accepted_replacement: Option<Box<str>>,
}

/// The object that is imported. One of the two is null.
#[derive(Debug)]
pub struct Import {
    pub id: Value,
    pub identity: Value,
}

impl Entry {
    fn is_harmless(&self) -> bool {
        self.section == Section::Drift || self.verdict == Verdict::Noise || self.is_accepted()
    }

    /// An update in which all but noise is accepted.
    pub fn is_accepted(&self) -> bool {
        let does_more = self.importing.is_some()
            || self.deferred.is_some()
            || (self.previous_address.is_some() && self.section == Section::Change);
        self.action == Action::Update
            && !does_more
            && self.verdict != Verdict::Noise
            && self.attributes.iter().any(|it| it.accepted.is_some())
            && self
                .attributes
                .iter()
                .all(|it| it.accepted.is_some() || it.verdict == Verdict::Noise || it.is_echo())
    }

    /// Drift that only echoes the configuration.
    pub fn is_echo(&self) -> bool {
        self.attributes.iter().any(Attribute::is_echo)
            && self.attributes.iter().all(|it| it.is_echo() || it.verdict == Verdict::Noise)
    }

    /// The gravest access that it changes.
    pub fn access(&self) -> Option<AccessKind> {
        let content =
            self.content.as_ref().filter(|_| matches!(self.action, Action::Create | Action::Delete));
        let of_attributes =
            self.attributes.iter().filter(|it| it.changes_access()).filter_map(|it| it.access);
        of_attributes.chain(content.and_then(|content| content.access)).min()
    }

    pub fn changes_access(&self) -> bool {
        self.assessment.is_some()
    }

    pub fn may_widen_access(&self) -> bool {
        self.assessment.as_ref().is_some_and(|assessment| assessment.may_widen())
    }

    /// A planned delete, or a replacement that is not accepted.
    pub fn is_destructive(&self) -> bool {
        self.section == Section::Change
            && matches!(self.action, Action::Delete | Action::Replace)
            && self.accepted_replacement.is_none()
    }
}

/// How a planned difference undoes an edit that was made outside Terraform.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Revert {
    /// The argument goes back to what it was before the edit.
    Only,
    AmongOtherChanges,
}

impl Revert {
    pub fn name(self) -> &'static str {
        match self {
            Self::Only => "only",
            Self::AmongOtherChanges => "among-other-changes",
        }
    }
}

/// What a report for people counts instead of showing, unless it is verbose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fold {
    /// Null against `""`, `0` or `false`, or a protocol's number against its name.
    SdkDifference,
    /// The order of rules that have numbers, beside an edit of one of them.
    Order,
    /// What an attribute held before it turned unknown.
    OldValue,
    NullAgainstEmpty,
}

/// Stands for an argument whose value no plan holds.
pub const WRITE_ONLY: &str = "(write-only)";
/// Stands for a drifted value that a report only names by its path.
pub const WITHHELD: &str = "(not shown)";

pub type Reason = Cow<'static, str>;

#[derive(Debug, Default)]
pub struct Attribute {
    /// Such as `inline_policy[0].policy`, with the indices of the planned value.
    pub path: String,
    /// The path with names for indices, where blocks have names: `inline_policy["read"].policy`.
    pub label: String,
    /// The label with what identifies each block that has no name, as in `ingress[rule_no = 102].action`.
    pub long_label: Option<String>,
    pub verdict: Verdict,
    pub reasons: Vec<Reason>,
    pub hunks: Vec<Hunk>,
    /// What the two values suggest as a cure, before `align` is asked.
    pub lead: Option<Lead>,
    pub case: Option<Box<Case>>,
    pub cure: Option<Box<Cure>>,
    pub hints: Vec<Hint>,
    /// It is known to come back after an apply.
    pub lasts: bool,
    /// The reason that `[[accept]]` rows give for it.
    pub accepted: Option<String>,
    /// The baseline has all of it too.
    pub in_baseline: bool,
    pub causes: Vec<Cause>,
    pub sensitive: bool,
    pub forces_replacement: bool,
    /// Both sides hold the same items, whatever their order means.
    pub only_order: bool,
    /// An unknown policy whose known part is as it was, and whose other parts should come back as they were.
    pub expected_equal: bool,
    /// That is no guess: the source shows all that stands between those parts and the policy.
    pub source_shows_equal: bool,
    /// The gravest access that is certain to be among what differs.
    pub access: Option<AccessKind>,
    /// Why a report for people only counts it.
    pub fold: Option<Fold>,
    /// The resources, or `default_tags`, that this drift only echoes.
    pub echo_of: Vec<String>,
    pub reverts_drift: Option<Revert>,
    /// The same for each edit that its only hunk shows, where they may differ in that. Otherwise empty.
    pub reverts_by_edit: Box<[Option<Revert>]>,
}

impl Attribute {
    pub fn new(verdict: Verdict, reason: impl Into<Reason>) -> Self {
        Self { verdict, reasons: vec![reason.into()], ..Self::default() }
    }

    pub fn noise(reason: impl Into<Reason>, lead: Lead) -> Self {
        Self { lead: Some(lead), ..Self::new(Verdict::Noise, reason) }
    }

    pub fn is_echo(&self) -> bool {
        !self.echo_of.is_empty()
    }

    /// The top-level argument that it lies in.
    pub fn argument(&self) -> &str {
        self.path.split(['.', '[']).next().unwrap_or_default()
    }

    /// Says no more than "known after apply".
    pub fn is_bare_unknown(&self) -> bool {
        let is_whole = |hunk: &Hunk| {
            hunk.edits.iter().all(|edit| edit.path.is_empty() && edit.after == Some(Value::Unknown))
        };
        self.verdict == Verdict::Unknown && self.hunks.iter().all(is_whole)
    }

    /// It is unknown, and nothing in the configuration is known to make it so.
    pub fn is_computed(&self) -> bool {
        self.is_bare_unknown() && !self.causes.iter().any(Cause::needs_remedy)
    }

    pub fn changes_access(&self) -> bool {
        let may_differ = match self.verdict {
            Verdict::Real => self.fold.is_none() && !self.is_echo(),
            Verdict::Unknown => !self.source_shows_equal && !self.is_computed(),
            Verdict::Reordered | Verdict::Noise => false,
        };
        self.access.is_some() && may_differ
    }
}
