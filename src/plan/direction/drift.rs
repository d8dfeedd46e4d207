//! Whether a change of access that was made outside Terraform outlasts this apply.

use foldhash::HashMap;

use crate::plan::report::{AfterApply, Attribute, Entry, Revert, Section, Verdict};
use crate::tfjson::Action;

pub fn tell_what_apply_does(entries: &mut [Entry]) {
    let is_drift_of_access = |entry: &Entry| entry.section == Section::Drift && entry.changes_access();
    if !entries.iter().any(is_drift_of_access) {
        return;
    }
    let planned = entries.iter().filter(|it| it.section == Section::Change && it.deferred.is_none());
    let planned: HashMap<_, _> = planned.map(|entry| ((&entry.address, &entry.deposed), entry)).collect();
    let outcome = |drift: &Entry| {
        let change = planned.get(&(&drift.address, &drift.deposed));
        is_drift_of_access(drift).then(|| change.map_or(AfterApply::Stays, |it| after_apply(drift, it)))
    };
    let outcomes: Vec<_> = entries.iter().map(outcome).collect();
    for (entry, outcome) in entries.iter_mut().zip(outcomes) {
        entry.after_apply = outcome;
    }
}

fn after_apply(drift: &Entry, change: &Entry) -> AfterApply {
    let of_attribute = |edited: &Attribute| {
        let is_rewritten =
            |it: &&Attribute| it.argument() == edited.argument() && it.verdict > Verdict::Reordered;
        let rewritten = Vec::from_iter(change.attributes.iter().filter(is_rewritten));
        match &rewritten[..] {
            [] => AfterApply::Stays,
            all if all.iter().all(|it| it.reverts_drift == Some(Revert::Only)) => AfterApply::Undone,
            _ => AfterApply::ChangedAgain,
        }
    };
    match (drift.action, change.action) {
        (Action::Delete, Action::Create) => AfterApply::Undone,
        (Action::Delete, _) => AfterApply::Stays,
        (_, Action::Delete) => AfterApply::ChangedAgain,
        _ => {
            let edited = drift.attributes.iter().filter(|it| it.access.is_some() && !it.is_echo());
            let outcomes = edited.filter(|it| it.fold.is_none()).map(of_attribute);
            outcomes
                .reduce(|a, b| if a == b { a } else { AfterApply::ChangedAgain })
                .unwrap_or(AfterApply::Stays)
        }
    }
}
