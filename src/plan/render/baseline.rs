//! What a report says of the baseline: its first lines, and one line for each resource that the baseline plans too.

use super::block::{Block, Listed};
use super::changes::label;
use super::hints::short_hints;
use super::layout::Heading;
use super::lines::{Writer, counted, joined};
use super::summary::counts_by_action;
use super::titles::{title_notes, verb};
use crate::compare::merged_from;
use crate::plan::PlanReport;
use crate::plan::report::{Attribute, Comparison, Entry, Section, Verdict};

/// Marks what stays in its own section although the baseline has it.
pub const ALSO_PLANNED: &str = " (also planned without this change)";
/// How many places the line of a resource names.
const MAX_PLACES: usize = 6;

/// What this change does, and what it no longer does. Nothing without `--baseline`. `unpaired` counts the baseline's
/// plans with changes that have no plan among `reports`.
pub fn opening(reports: &[&PlanReport], unpaired: usize) -> Vec<String> {
    if reports.iter().all(|report| report.comparison.is_none()) {
        return Vec::new();
    }
    if unpaired == 0 && reports.iter().all(|report| report.is_same_as_baseline()) {
        return vec!["The same as the baseline: nothing new, and nothing gone.".to_owned()];
    }
    let mut lines = vec![format!("This change: {}.", own_counts(reports))];
    let gone: usize = reports.iter().map(|report| report.gone()).sum();
    if gone > 0 {
        lines.push(format!(
            "No longer planned, in whole or in part: {} of the baseline.",
            counted(gone, "change", "changes")
        ));
    }
    if unpaired > 0 {
        lines.push(format!(
            "Not compared: {} with changes that only the baseline has.",
            counted(unpaired, "plan", "plans")
        ));
    }
    match reports.iter().filter(|report| report.comparison == Some(Comparison::NoBaseline)).count() {
        0 => {}
        _ if reports.len() == 1 => {
            lines.push("The baseline has no such plan, so all of it is new.".to_owned())
        }
        count => lines
            .push(format!("New as a whole: {} that the baseline lacks.", counted(count, "plan", "plans"))),
    }
    if reports
        .iter()
        .any(|it| matches!(it.comparison, Some(Comparison::Made { is_baseline_whole: false, .. })))
    {
        lines.push("The baseline errored or is incomplete, so old differences may count as new.".to_owned());
    }
    lines
}

fn own_counts(reports: &[&PlanReport]) -> String {
    let own = reports.iter().flat_map(|report| &report.entries).filter(|entry| !entry.in_baseline());
    let mut counts = counts_by_action(own.clone());
    match own.filter(|entry| entry.section == Section::Output).count() {
        0 => {}
        count => counts.push(counted(count, "output", "outputs")),
    }
    if counts.is_empty() { "nothing new".to_owned() } else { counts.join(", ") }
}

/// The one line for what is set aside of an entry, if anything is.
pub fn block<'r>(listed: Listed<'r>, writer: &mut Writer) -> Option<Block<'r>> {
    let entry = listed.entry;
    let mut places = places_set_aside(entry);
    if places.is_empty() && !entry.is_set_aside() {
        return None;
    }
    writer.folds(places.len().max(1));
    let named = writer.limit(places.len(), MAX_PLACES);
    let unnamed = places.split_off(named).len();
    places.retain(|place| !place.is_empty());
    places.extend((unnamed > 0).then(|| format!("and {unnamed} more")));
    let mut notes = if entry.is_set_aside() { title_notes(entry) } else { String::new() };
    if !places.is_empty() {
        notes += &format!(": {}", places.join(", "));
    }
    notes += &short_hints(entry);
    Some(Block { notes, ..Block::of_entries(Heading::Baseline, verb(entry), vec![listed]) })
}

fn places_set_aside(entry: &Entry) -> Vec<String> {
    let movable = || entry.attributes.iter().filter(|it| entry.may_set_aside(it));
    // What merely follows other differences is named only if there are none.
    let is_telling = |it: &&Attribute| {
        it.verdict != Verdict::Noise && !it.is_computed() && merged_from(&it.path).is_none()
    };
    let places_of = |attribute: &Attribute| match &attribute.hunks[..] {
        [hunk] if hunk.context.is_empty() => {
            let old = hunk.shown_by_path().filter(|(_, is_old)| *is_old || attribute.in_baseline);
            old.map(|(edits, _)| joined(label(attribute), &edits[0].path)).collect()
        }
        _ => Vec::from_iter(attribute.in_baseline.then(|| label(attribute).to_owned())),
    };
    let places: Vec<_> = movable().filter(is_telling).flat_map(places_of).collect();
    if places.is_empty() { movable().flat_map(places_of).collect() } else { places }
}
