//! Holding the cures that a report names to what `align` would really do.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::lang::{address_in, is_within};
use crate::plan::report::{AlignRun, Cure, Entry, HintKind, PlanReport};

impl PlanReport {
    /// The addresses of the resources for which the report names this run as a cure.
    pub fn cured_by(&self, run: AlignRun) -> Vec<String> {
        let names_it = |entry: &&Entry| {
            let mut cures = entry
                .attributes
                .iter()
                .flat_map(|it| it.cure.iter().chain(it.hints.iter().map(|hint| &hint.cure)));
            cures.any(|cure| cure.names(run))
        };
        self.entries.iter().filter(names_it).map(|entry| entry.address.clone()).collect()
    }

    /// Puts the reason in the place of each cure that `run` declines. `declined` has addresses with paths, each with
    /// its reason and whether `ignore_changes` may stand in for noise there.
    pub fn withdraw_cures(&mut self, run: AlignRun, declined: &BTreeMap<&str, (&str, bool)>) {
        let reason_for = |name: String| {
            let below = declined.range(name.as_str()..).take_while(|(other, _)| other.starts_with(&name));
            let above =
                name.match_indices(['.', '[']).filter_map(|(end, _)| declined.get_key_value(&name[..end]));
            below.filter(|(other, _)| is_within(other, &name)).chain(above).next().map(|(_, reason)| *reason)
        };
        for Entry { address, attributes, .. } in &mut self.entries {
            for attribute in attributes {
                if let Some(cure) = &mut attribute.cure
                    && let Some((reason, or_ignore)) = reason_for(address_in(address, &attribute.path))
                {
                    *cure = cure.without(run, reason, or_ignore && attribute.may_be_ignored);
                }
                for hint in &mut attribute.hints {
                    if let Some((reason, _)) = reason_for(address_in(address, &hint.path)) {
                        hint.cure = hint.cure.without(run, reason, attribute.may_be_ignored);
                    }
                }
            }
        }
    }
}

/// Notes the attributes whose hint or cure several resources have. Their address is left out of the command, so
/// that the change is still told once.
pub fn mark_shared_cures(entries: &mut [Entry]) {
    let mut holders = HashMap::<(&str, Option<HintKind>), Vec<(usize, usize)>>::default();
    for (at, entry) in entries.iter().enumerate() {
        for (position, attribute) in entry.attributes.iter().enumerate() {
            if !attribute.hints.is_empty() || matches!(attribute.cure, Some(Cure::Adopt { .. })) {
                let kind = attribute.hints.first().map(|hint| hint.kind);
                holders.entry((&attribute.label, kind)).or_default().push((at, position));
            }
        }
    }
    let shared: Vec<_> = holders.into_values().filter(|holders| holders.len() > 1).flatten().collect();
    shared.into_iter().for_each(|(at, position)| entries[at].attributes[position].shares_cure = true);
}
