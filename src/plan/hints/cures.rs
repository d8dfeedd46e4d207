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

    /// Puts the reason in the place of each cure that `run` declines. `declined` has addresses with paths.
    pub fn withdraw_cures(&mut self, run: AlignRun, declined: Vec<(String, String)>) {
        let declined: BTreeMap<_, _> = declined.into_iter().collect();
        let withdraw = |cure: &mut Cure, name: String, may_ignore: bool| {
            let below = declined.range(name.clone()..).take_while(|(other, _)| other.starts_with(&name));
            let above =
                name.match_indices(['.', '[']).filter_map(|(end, _)| declined.get_key_value(&name[..end]));
            let reason = below.filter(|(other, _)| is_within(other, &name)).chain(above).next();
            if let Some((_, reason)) = reason {
                *cure = cure.without(run, reason, may_ignore);
            }
        };
        for Entry { address, attributes, .. } in &mut self.entries {
            for attribute in attributes {
                if let Some(cure) = &mut attribute.cure {
                    withdraw(cure, address_in(address, &attribute.path), false);
                }
                for hint in &mut attribute.hints {
                    withdraw(&mut hint.cure, address_in(address, &hint.path), attribute.may_be_ignored);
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
