//! What a review found. Every value in here is already masked.

mod cause;
mod cure;

pub use cause::{Cause, CauseKind};
pub use cure::Cure;

use std::borrow::Cow;

use crate::tfjson::Action;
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Section {
    #[default]
    Change,
    Drift,
    Output,
}

#[derive(Debug, Default)]
pub struct PlanReport {
    /// Changes, then drift, then outputs, each in the plan's order.
    pub entries: Vec<Entry>,
    pub errored: bool,
    /// `None` where the plan does not say.
    pub complete: Option<bool>,
}

impl PlanReport {
    pub fn of(&self, section: Section, verdict: Verdict) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(move |entry| entry.section == section && entry.verdict == verdict)
    }

    /// Whether apply would change nothing but noise. An errored plan does not list all that it would do.
    pub fn is_only_noise(&self) -> bool {
        let is_harmless = |entry: &Entry| entry.section == Section::Drift || entry.verdict == Verdict::Noise;
        !self.errored && self.entries.iter().all(is_harmless)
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
    /// The id being imported; null for an import by identity.
    pub importing: Option<Value>,
    pub deposed: Option<String>,
    /// Why Terraform put this change off to a later plan.
    pub deferred: Option<String>,
    pub action_reason: Option<String>,
    /// A replacement that only noise or order forces.
    pub replaced_by_noise: bool,
}

pub type Reason = Cow<'static, str>;

#[derive(Debug, Default)]
pub struct Attribute {
    /// Such as `inline_policy[0].policy`, with the indices of the planned value.
    pub path: String,
    /// The path with names for indices, where blocks have names: `inline_policy["read"].policy`.
    pub label: String,
    pub verdict: Verdict,
    pub reasons: Vec<Reason>,
    pub hunks: Vec<Hunk>,
    pub cure: Option<Cure>,
    pub causes: Vec<Cause>,
    pub sensitive: bool,
    pub forces_replacement: bool,
    /// Both sides hold the same items, whatever their order means.
    pub only_order: bool,
    /// An unknown policy whose known part is as it was, and whose other parts should come back as they were.
    pub expected_equal: bool,
}

impl Attribute {
    pub fn new(verdict: Verdict, reason: impl Into<Reason>) -> Self {
        Self { verdict, reasons: vec![reason.into()], ..Self::default() }
    }

    pub fn noise(reason: impl Into<Reason>, cure: Cure) -> Self {
        Self { cure: Some(cure), ..Self::new(Verdict::Noise, reason) }
    }

    /// Says no more than "known after apply".
    pub fn is_bare_unknown(&self) -> bool {
        let is_whole = |hunk: &Hunk| {
            hunk.edits.iter().all(|edit| edit.path.is_empty() && edit.after == Some(Value::Unknown))
        };
        self.verdict == Verdict::Unknown && self.causes.is_empty() && self.hunks.iter().all(is_whole)
    }
}

/// Edits under one heading, such as a statement or a role.
#[derive(Debug, Default)]
pub struct Hunk {
    /// Pieces to print one after the other. They stay values so that each can be masked.
    pub context: Vec<Value>,
    pub edits: Vec<ValueEdit>,
}

impl Hunk {
    /// Whether all under the heading goes, as a statement does that only the old policy has.
    pub fn is_removal(&self) -> bool {
        self.context.first().and_then(Value::as_str) == Some("removed statement")
    }

    /// Every value that would be printed.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let sides = self.edits.iter_mut().flat_map(|edit| edit.before.iter_mut().chain(&mut edit.after));
        sides.chain(&mut self.context)
    }

    /// The edits without a heading; nothing if there are none.
    pub fn plain(edits: Vec<ValueEdit>) -> Vec<Self> {
        if edits.is_empty() { Vec::new() } else { vec![Self { context: Vec::new(), edits }] }
    }
}

/// An addition has no `before`, and a removal no `after`.
#[derive(Debug)]
pub struct ValueEdit {
    /// Where inside the attribute or the hunk; empty for the whole.
    pub path: String,
    pub before: Option<Value>,
    pub after: Option<Value>,
}

impl ValueEdit {
    pub fn new(path: &str, before: Option<&Value>, after: Option<&Value>) -> Self {
        Self { path: path.to_owned(), before: before.cloned(), after: after.cloned() }
    }
}
