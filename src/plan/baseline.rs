//! `--baseline`: what a plan of the base branch plans too is not the work of this change.

use foldhash::{HashMap, HashSet};
use serde_json::value::RawValue;

use super::classify::{Classifier, Difference, changed_marks};
use super::matching::{Match, OtherPlan, Part, Presence, Unknown};
use super::report::{Attribute, Comparison, EditKind, Entry, Overlap, Section, ValueEdit, Verdict};
use crate::tfjson::{Action, Configuration, Plan, RawChange, ReadError, ResourceChange, decode};
use crate::value::Value;

/// The plan of the base branch.
#[derive(Clone, Copy)]
pub enum Baseline<'a> {
    Plan(&'a Plan<'a>),
    /// There is none, as for a new root module. All that is planned is new.
    Missing,
}

/// Marks the differences of a resource that the baseline has too, and tells how much of the resource that is.
pub fn mark(
    resource: &ResourceChange<'_>,
    classifier: &Classifier<'_>,
    found: &Match<'_>,
    differences: &mut [Difference<'_>],
) -> Overlap {
    // What no difference shows could not stand out from the rest.
    if !found.unowned.iter().all(is_old) || !has_same_marks(found) {
        return Overlap::None;
    }
    let action = resource.change.action();
    let is_same_action = action == found.other.change.action();
    for difference in differences.iter_mut() {
        let forces_anew = difference.attribute.forces_replacement && !is_same_action;
        difference.attribute.in_baseline =
            found.has(difference) && found.parts(difference).iter().all(is_old) && !forces_anew;
    }
    let is_same_step = is_same_step(resource, found.other);
    let is_own = |it: &Difference<'_>| !it.attribute.in_baseline && it.attribute.verdict != Verdict::Noise;
    if !is_same_step || differences.iter().any(is_own) {
        // What the provider recomputes, it now recomputes for this change.
        for difference in differences.iter_mut() {
            difference.attribute.in_baseline &= !found.parts(difference).iter().all(|it| it.is_blank_unknown);
        }
        mark_edits(classifier, found, differences);
    }
    let shows_nothing = matches!(action, Action::Update | Action::Other) && differences.is_empty();
    // A new object that lacks a key of the baseline's is another object.
    let is_other_object = action == Action::Create && found.has_dropped_leaf;
    if !is_same_step || shows_nothing || is_other_object {
        Overlap::None
    } else if differences.iter().all(|it| it.attribute.in_baseline) {
        Overlap::Whole
    } else {
        Overlap::Step
    }
}

/// Whether the same values become sensitive in both plans, or cease to be.
fn has_same_marks(Match { own_values, other_values, .. }: &Match<'_>) -> bool {
    own_values.masks == other_values.masks || changed_marks(own_values) == changed_marks(other_values)
}

/// Behind a configured value that is unknown in both plans, anything may have been edited.
fn is_old(part: &Part) -> bool {
    part.presence == Presence::Same && part.unknown != Some(Unknown::Configured)
}

/// Whether two plans do the same to a resource, its values aside.
fn is_same_step(own: &ResourceChange<'_>, other: &ResourceChange<'_>) -> bool {
    let is_same = |field: for<'r> fn(&RawChange<'r>) -> Option<&'r RawValue>| {
        decode(field(&own.change)) == decode(field(&other.change))
    };
    own.change.action() == other.change.action()
        && own.change.old_object() == other.change.old_object()
        && own.action_reason == other.action_reason
        && own.moved_from() == other.moved_from()
        && is_same(|change| change.importing)
        && is_same(|change| change.after_identity)
}

/// Marks the old edits of an attribute that has new ones too, such as one tag among others.
fn mark_edits(classifier: &Classifier<'_>, found: &Match<'_>, differences: &mut [Difference<'_>]) {
    let may_be_mixed = |it: &Difference<'_>| {
        !it.attribute.in_baseline && it.attribute.hunks.iter().flat_map(|hunk| hunk.shown()).count() > 1
    };
    if !differences.iter().any(may_be_mixed) {
        return;
    }
    let others = classifier.of_sides([&found.other_values.before, &found.other_values.after]).differences();
    let others: HashMap<_, _> = others.iter().map(|it| (&it.attribute.label, it)).collect();
    for difference in differences.iter_mut().filter(|it| may_be_mixed(it)) {
        if let Some(other) = others.get(&difference.attribute.label)
            && *other.node.before() == difference.node.before().revealed()
        {
            let old = found.parts(difference).iter().filter(|part| is_old(part));
            let old_paths = old.map(|part| part.path.to_string()).collect();
            mark_shown_edits(&mut difference.attribute, &other.attribute, &old_paths);
        }
    }
}

/// An edit of a secret shows nothing to compare, so it goes by `old_paths`, which the baseline has in full.
fn mark_shown_edits(attribute: &mut Attribute, other: &Attribute, old_paths: &HashSet<String>) {
    let is_old_secret = |edit: &ValueEdit| {
        let separator = if edit.path.starts_with('[') { "" } else { "." };
        edit.after.iter().any(Value::is_secret)
            && old_paths.contains(&[&attribute.path, separator, &edit.path].concat())
    };
    let mut unclaimed = HashMap::<(&[Value], &ValueEdit), usize>::default();
    for hunk in &other.hunks {
        let stand_alone = hunk.shown().iter().filter(|edit| {
            matches!(edit.kind, EditKind::Value | EditKind::Item)
                && !edit.after.iter().any(Value::has_unknown)
        });
        stand_alone.for_each(|edit| *unclaimed.entry((&hunk.context, edit)).or_default() += 1);
    }
    let mut marks = Vec::<Box<[bool]>>::new();
    for hunk in &attribute.hunks {
        let mut claim = |edit| match unclaimed.get_mut(&(&hunk.context[..], edit)) {
            Some(count @ 1..) => {
                *count -= 1;
                true
            }
            _ => is_old_secret(edit),
        };
        marks.push(hunk.shown().iter().map(&mut claim).collect());
    }
    // Something differs from the baseline. If no edit shows it, none may be set aside.
    if marks.iter().flatten().any(|is_old| !is_old) {
        attribute.hunks.iter_mut().zip(marks).for_each(|(hunk, marks)| hunk.in_baseline = marks);
    }
}

/// Marks an output that the baseline changes in the same way.
pub fn mark_output(
    entry: &mut Entry,
    output: &RawChange<'_>,
    configuration: &Configuration<'_>,
    baseline: &OtherPlan<'_>,
) -> Result<(), ReadError> {
    let name = &entry.address;
    let Some(other) = baseline.plan.outputs.get(name).filter(|it| it.action() == output.action()) else {
        return Ok(());
    };
    let place = format!("output.{name}");
    let own = output.values(&place)?;
    let other = other.values(&place)?;
    let is_same = [&own.before, &own.after] == [&other.before, &other.after]
        && own.masks == other.masks
        && configuration.is_sensitive_output(name) == baseline.configuration.is_sensitive_output(name);
    if is_same && own.before != own.after && !own.after.has_unknown() {
        entry.overlap = Overlap::Whole;
        entry.attributes.iter_mut().for_each(|attribute| attribute.in_baseline = true);
    }
    Ok(())
}

/// `shrunk` counts the resources that both plans change, but this one in fewer places.
pub fn compare(baseline: Baseline<'_>, entries: &[Entry], shrunk: usize) -> Comparison {
    let Baseline::Plan(plan) = baseline else { return Comparison::NoBaseline };
    let planned: HashSet<_> =
        entries.iter().map(|it| (it.section, &*it.address, it.deposed.as_deref())).collect();
    let resources = plan.changes.iter().chain(plan.deferred.iter().map(|it| &it.resource_change));
    let resources = resources
        .filter(|it| !it.is_idle())
        .map(|it| (Section::Change, &*it.address, it.deposed.as_deref().filter(|key| !key.is_empty())));
    let actions = plan.all_invocations().map(|(it, _)| (Section::Change, &*it.address, None));
    let outputs = plan.outputs.iter().filter(|(_, it)| it.action() != Action::NoOp);
    let outputs = outputs.map(|(name, _)| (Section::Output, &**name, None));
    let gone = resources.chain(actions).chain(outputs).filter(|it| !planned.contains(it)).count();
    Comparison::Made { gone: gone + shrunk, is_baseline_whole: !plan.errored && plan.complete != Some(false) }
}
