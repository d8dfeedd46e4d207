//! What a review asks of `align`, and what it hears back.

use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::HashSet;

use crate::lang::{enclosing, is_within};
use crate::plan::report::AlignRun;

pub trait DryRun {
    /// Runs `align` for the resources at these addresses without writing. `None` without the source.
    fn run(&self, run: AlignRun, addresses: &[String]) -> Option<Outcome>;

    /// Whether `align` would be given the plan that was applied before.
    fn has_proof(&self) -> bool;

    /// What to do, such as ``run `tfnorm align plan.json` ``.
    fn align_step(&self, command: &Command) -> String;

    fn format_step(&self) -> String;
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Command {
    pub run: AlignRun,
    pub targets: Vec<String>,
    pub needs_proof: bool,
    pub needs_commit: bool,
}

#[derive(Default)]
pub struct Outcome {
    /// For each place that is cured, the targets that a run needs for it: those that share its edit.
    pub cured: Places<Rc<[String]>>,
    pub declined: Places<Objection>,
    /// The resources of which `ignore_changes` would cover more than differs.
    pub overreached: HashSet<String>,
    /// Whether it edits a file that Git could not give back.
    pub is_dirty: bool,
}

pub struct Objection {
    pub reason: String,
    /// Such as `main.tf:12`.
    pub place: Option<String>,
    /// The edits that the author may make instead.
    pub by_hand: Vec<String>,
    pub suggests_ignoring: bool,
    /// Whether `reason` names the call of a downloaded module.
    pub names_call: bool,
}

/// By address and path, as in `aws_lb.main.subnets[0]`.
pub struct Places<T>(BTreeMap<String, Vec<T>>);

impl<T> Default for Places<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> Places<T> {
    pub fn add(&mut self, place: String, value: T) {
        self.0.entry(place).or_default().push(value);
    }

    /// All at, below or above a place.
    pub fn around(&self, place: &str) -> Vec<&T> {
        let following = self.0.range(place.to_owned()..).take_while(|(other, _)| other.starts_with(place));
        let below = following.filter(|(other, _)| is_within(other, place)).map(|(_, values)| values);
        let above = enclosing(place).filter(|outer| *outer != place).filter_map(|outer| self.0.get(outer));
        below.chain(above).flatten().collect()
    }
}
