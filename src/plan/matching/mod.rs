//! Finding the differences of one plan in another. `--baseline` and `--previous` both ask this.
//!
//! A difference is in the other plan if the same place has the same old and new value there: by meaning, unmasked, and
//! key by key. What that proves is for the caller to say.

mod leaves;

use std::collections::BTreeMap;
use std::rc::Rc;

use foldhash::HashMap;

use super::classify::{Classifier, Difference};
use super::computed::Computed;
use super::report::Section;
use crate::lang::{Descent, ValuePath};
use crate::tfjson::{Action, Change, Configuration, Plan, ReadError, ResourceChange};
use crate::value::Value;
use leaves::{Leaf, Shape, leaves};

pub struct OtherPlan<'a> {
    pub plan: &'a Plan<'a>,
    pub configuration: Configuration<'a>,
    /// By section, address and deposed key.
    resources: HashMap<(Section, &'a str, Option<&'a str>), &'a ResourceChange<'a>>,
}

/// What the other plan has at the place of a leaf.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Same,
    /// It plans the same value, but another one was stored.
    Moving,
    Absent,
}

/// Why a planned value is unknown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unknown {
    /// Neither configuration sets it.
    Computed,
    Configured,
}

/// One leaf of a change, as found in the other plan.
pub struct Part {
    pub path: ValuePath,
    pub presence: Presence,
    pub unknown: Option<Unknown>,
    /// Nothing of the planned value is known.
    pub is_blank_unknown: bool,
}

/// One resource, as found in the other plan.
pub struct Match<'a> {
    pub other: &'a ResourceChange<'a>,
    /// Both versions in the clear.
    pub own_values: Rc<Change>,
    pub other_values: Rc<Change>,
    /// By the path of the difference that they belong to.
    owned: BTreeMap<Vec<Descent>, Vec<Part>>,
    /// Those of no difference, as all of a create or a delete are.
    pub unowned: Vec<Part>,
    /// The other plan changes a place that this one leaves alone.
    pub has_dropped_leaf: bool,
}

impl<'a> OtherPlan<'a> {
    pub fn new(plan: &'a Plan<'a>) -> Result<Self, ReadError> {
        let mut resources = HashMap::default();
        for (section, listed) in [(Section::Change, &plan.changes), (Section::Drift, &plan.drift)] {
            let active = listed.iter().filter(|resource| !resource.is_idle());
            resources.extend(active.map(|it| ((section, &*it.address, it.deposed.as_deref()), it)));
        }
        Ok(Self { plan, configuration: Configuration::of(plan)?, resources })
    }

    /// `None` if the other plan does nothing to the resource, or nothing that compares.
    pub fn find(
        &self,
        resource: &ResourceChange<'_>,
        classifier: &Classifier<'_>,
        computed: &Computed<'_>,
        differences: &[Difference<'_>],
    ) -> Result<Option<Match<'a>>, ReadError> {
        let section = if classifier.is_drift { Section::Drift } else { Section::Change };
        let other = self.resources.get(&(section, &*resource.address, resource.deposed.as_deref()));
        let Some(other) = other.copied().filter(|other| are_comparable(resource, other)) else {
            return Ok(None);
        };
        let is_copy = resource.change.has_same_text(&other.change);
        let own_values = Rc::new(resource.values()?);
        let other_values = if is_copy { Rc::clone(&own_values) } else { Rc::new(other.values()?) };
        let own = classifier.of_sides([&own_values.before, &own_values.after]);
        let other_root = classifier.of_sides([&other_values.before, &other_values.after]).resource.root();
        let other_leaves = if is_copy { Vec::new() } else { leaves(&other_root) };
        let mut unclaimed: HashMap<_, _> =
            other_leaves.into_iter().map(|mut leaf| (std::mem::take(&mut leaf.place), leaf)).collect();
        let other_computed = computed.in_plan(&self.configuration, other);

        let with_values = differences.iter().filter(|it| it.has_values());
        let mut owned: BTreeMap<_, _> =
            with_values.map(|it| (it.node.path.steps().to_vec(), Vec::new())).collect();
        let mut unowned = Vec::new();
        for leaf in leaves(&own.resource.root()) {
            let claimed = unclaimed.remove(&leaf.place);
            let twin = if is_copy { Some(&leaf) } else { claimed.as_ref() };
            let is_computed = || {
                computed.covers(&leaf.node, &own_values.after)
                    && twin.is_none_or(|twin| other_computed.covers(&twin.node, &other_values.after))
            };
            let unknown = || if is_computed() { Unknown::Computed } else { Unknown::Configured };
            let part = Part {
                presence: twin.map_or(Presence::Absent, |twin| presence(&own, &leaf, twin)),
                unknown: leaf.sides[1].has_unknown().then(unknown),
                is_blank_unknown: *leaf.node.after() == Value::Unknown,
                path: leaf.node.path,
            };
            let steps = part.path.steps();
            let depth = (0..=steps.len()).rev().find(|&depth| owned.contains_key(&steps[..depth]));
            depth.and_then(|depth| owned.get_mut(&steps[..depth])).unwrap_or(&mut unowned).push(part);
        }
        let has_dropped_leaf = unclaimed.into_values().any(|leaf| leaf.shape != Shape::Emptied);
        Ok(Some(Match { other, own_values, other_values, owned, unowned, has_dropped_leaf }))
    }
}

impl Match<'_> {
    /// The leaves of a difference. One that the plan tells beside the values has none.
    pub fn parts(&self, difference: &Difference<'_>) -> &[Part] {
        let parts = self.owned.get(difference.node.path.steps()).filter(|_| difference.has_values());
        parts.map_or(&[], Vec::as_slice)
    }

    /// Whether all of a difference is in the other plan too.
    pub fn has(&self, difference: &Difference<'_>) -> bool {
        let parts = self.parts(difference);
        !parts.is_empty() && parts.iter().all(|part| part.presence == Presence::Same)
    }
}

fn are_comparable(own: &ResourceChange<'_>, other: &ResourceChange<'_>) -> bool {
    let actions = [own, other].map(|resource| resource.change.action());
    actions[0] == actions[1]
        || actions.iter().all(|action| matches!(action, Action::Update | Action::Replace))
}

fn presence(classifier: &Classifier<'_>, leaf: &Leaf<'_>, twin: &Leaf<'_>) -> Presence {
    let is_same = |side: usize| classifier.means_the_same(&leaf.node, [&twin.sides[side], &leaf.sides[side]]);
    if leaf.shape != twin.shape || !is_same(1) {
        Presence::Absent
    } else if is_same(0) {
        Presence::Same
    } else {
        Presence::Moving
    }
}
