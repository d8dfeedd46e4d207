//! What a report says of the plan as a whole.

use super::lines::{Line, Tone, counted, labelled};
use super::values::show;
use crate::plan::PlanReport;
use crate::plan::report::{Entry, FailedCheck, Section, Verdict};
use crate::tfjson::Action;

/// The gravest first.
pub const ACTIONS: [Action; 11] = {
    use Action::*;
    [Delete, Replace, Create, Update, Import, Move, Forget, Invoke, Read, NoOp, Other]
};

/// How many of `entries` are planned changes with this action. An update that also imports or moves counts twice.
pub fn count_of<'r>(entries: impl Iterator<Item = &'r Entry>, action: Action) -> usize {
    let has_action = |entry: &&Entry| match action {
        Action::Import => entry.importing.is_some(),
        Action::Move => entry.previous_address.is_some(),
        _ => entry.action == action,
    };
    entries.filter(|entry| entry.section == Section::Change).filter(has_action).count()
}

/// Such as `1 to delete` and `20 to update`.
pub fn counts_by_action<'r>(entries: impl Iterator<Item = &'r Entry> + Clone) -> Vec<String> {
    let phrase = |action| match (count_of(entries.clone(), action), action) {
        (0, _) => None,
        (count, Action::NoOp) => Some(format!("{count} deferred")),
        (count, Action::Other) => Some(format!("{count} with an unknown action")),
        (count, _) => Some(format!("{count} to {}", action.name())),
    };
    ACTIONS.into_iter().filter_map(phrase).collect()
}

/// Such as `Plan: 1 to delete, 20 to update.`
pub fn action_counts(reports: &[&PlanReport]) -> String {
    let counts = counts_by_action(reports.iter().flat_map(|report| &report.entries));
    format!(
        "Plan: {}.",
        if counts.is_empty() { "nothing to do for any resource".to_owned() } else { counts.join(", ") }
    )
}

/// Such as `Changes: 3 real, 1 noise. Drift: 6 noise, 2 echoes.`
pub fn summary(reports: &[&PlanReport]) -> String {
    let sentence = |(section, title)| {
        let all = || reports.iter().flat_map(|report| &report.entries).filter(|it| it.section == section);
        let is_old = |entry: &&Entry| entry.in_baseline() && section != Section::Drift;
        let entries = || all().filter(|entry| !is_old(entry));
        let count = |verdict: Verdict| match entries()
            .filter(|it| it.verdict == verdict && !it.is_echo() && !it.is_accepted())
            .count()
        {
            0 => None,
            count => Some(format!("{count} {}", verdict.name())),
        };
        let mut counts: Vec<_> = Verdict::WORST_FIRST.into_iter().filter_map(count).collect();
        match entries().filter(|entry| entry.is_echo()).count() {
            0 => {}
            count => counts.push(counted(count, "echo", "echoes")),
        }
        match entries().filter(|entry| entry.is_accepted() && !entry.is_echo()).count() {
            0 => {}
            count => counts.push(format!("{count} accepted")),
        }
        match all().filter(is_old).count() {
            0 => {}
            count => counts.push(format!("{count} in the baseline")),
        }
        match section {
            _ if !counts.is_empty() => Some(format!("{title}: {}.", counts.join(", "))),
            Section::Change => Some("No resource changes.".to_owned()),
            _ => None,
        }
    };
    let sections = [(Section::Change, "Changes"), (Section::Output, "Outputs"), (Section::Drift, "Drift")];
    sections.into_iter().filter_map(sentence).collect::<Vec<_>>().join(" ")
}

pub fn warning(report: &PlanReport) -> Option<&'static str> {
    if report.errored {
        Some("This plan errored: it is incomplete and cannot be applied.")
    } else if report.complete == Some(false) {
        Some("This plan is incomplete (targeted or deferred): another plan may change more.")
    } else {
        None
    }
}

pub fn failed_checks(report: &PlanReport) -> Vec<Line> {
    let line = |check: &FailedCheck| {
        let message = match check.message.as_str() {
            Some(text) => text.split_whitespace().collect::<Vec<_>>().join(" "),
            None if check.message.is_blank() => String::new(),
            None => show(&check.message, false),
        };
        Line::new(0, Tone::Warning, labelled(&format!("Failed: {}", check.address), &message))
    };
    report.failed_checks.iter().map(line).collect()
}

/// The line that counts what was folded, with `flag` as the format spells `-v`.
pub fn folded(count: usize, flag: &str) -> Option<String> {
    (count > 0).then(|| format!("{flag} shows {}.", counted(count, "more value", "more values")))
}
