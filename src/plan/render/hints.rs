//! The lines under a change that say what kind of difference it is, and what cures it.

use super::changes::label;
use super::lines::{Tone, Writer};
use crate::plan::report::{Attribute, Cure, Entry, Hint, HintKind, Verdict};

/// The cure with the resource's address in its command, unless other resources share the line.
pub fn cure_text(cure: &Cure, entry: &Entry, attribute: &Attribute) -> String {
    cure.text(if attribute.shares_cure { "ADDRESS" } else { &entry.address })
}

/// One line for each kind of hint. A reordering that has none names its cure.
pub fn write_hints(writer: &mut Writer, entry: &Entry, attribute: &Attribute) {
    let mut said = Vec::new();
    for hint in attribute.hints.iter().filter(|hint| !is_told_by_entry(hint, attribute)) {
        if said.contains(&(hint.kind, &hint.cure)) {
            continue;
        }
        said.push((hint.kind, &hint.cure));
        let alike = attribute.hints.iter().filter(|it| it.kind == hint.kind && it.cure == hint.cure).count();
        let place = match inner_place(hint, attribute) {
            "" => String::new(),
            inside if alike > 1 => format!(" at {inside} and others"),
            inside => format!(" at {inside}"),
        };
        let (fact, cure) = (hint.kind.fact(), cure_text(&hint.cure, entry, attribute));
        let lead = if hint.kind == HintKind::SurvivedApply { "Cure" } else { "Cure, if it comes back" };
        if attribute.forces_replacement {
            writer.push(
                2,
                Tone::Warning,
                format!("WARNING: {fact}{place}, and that forces a replacement. {lead}: {cure}"),
            );
        } else {
            writer.push(2, Tone::Aside, format!("hint: {fact}{place}. {lead}: {cure}"));
        }
    }
    if attribute.hints.is_empty()
        && attribute.verdict == Verdict::Reordered
        && let Some(cure) = &attribute.cure
    {
        writer.push(2, Tone::Aside, format!("Cure, if it comes back: {}", cure_text(cure, entry, attribute)));
    }
}

/// Where inside its attribute a hint applies. An index alone would tell a reader nothing, since the edits show none.
fn inner_place<'h>(hint: &'h Hint, attribute: &Attribute) -> &'h str {
    let mut inside = hint.path.strip_prefix(&attribute.path).unwrap_or_default();
    while let Some((index, rest)) = inside.strip_prefix('[').and_then(|rest| rest.split_once(']'))
        && index.parse::<usize>().is_ok()
    {
        inside = rest;
    }
    inside.trim_start_matches('.')
}

/// Several attributes often share such a hint and its cure, so it follows them all.
pub fn is_told_by_entry(hint: &Hint, attribute: &Attribute) -> bool {
    hint.kind == HintKind::ComputedOnly
        || (hint.kind == HintKind::SurvivedApply && !attribute.forces_replacement)
}

pub fn write_entry_hints(writer: &mut Writer, entry: &Entry, attributes: &[&Attribute]) {
    let mut lines = Vec::<(HintKind, String, Vec<&str>)>::new();
    for attribute in attributes {
        for hint in attribute.hints.iter().filter(|hint| is_told_by_entry(hint, attribute)) {
            let cure = cure_text(&hint.cure, entry, attribute);
            match lines.iter_mut().find(|(kind, known, _)| *kind == hint.kind && *known == cure) {
                Some((.., labels)) => labels.push(label(attribute)),
                None => lines.push((hint.kind, cure, vec![label(attribute)])),
            }
        }
    }
    for (kind, cure, labels) in lines {
        let line = match kind {
            HintKind::SurvivedApply => {
                format!("hint: {} in {}. Cure: {cure}", kind.fact(), labels.join(", "))
            }
            _ => format!("hint: {}. Cure, if it comes back: {cure}", kind.fact()),
        };
        writer.push(1, Tone::Aside, line);
    }
}

/// What ends the one line of a resource that the baseline plans too.
pub fn short_hints(entry: &Entry) -> String {
    let mut cures = Vec::new();
    for attribute in entry.attributes.iter().filter(|it| it.in_baseline && entry.may_set_aside(it)) {
        let all = attribute.hints.iter().map(|hint| &hint.cure).chain(&attribute.cure);
        for cure in all.filter(|cure| **cure != Cure::None).map(|cure| cure.text(&entry.address)) {
            if !cures.contains(&cure) {
                cures.push(cure);
            }
        }
    }
    if cures.is_empty() { String::new() } else { format!(". Cure: {}", cures.join("; ")) }
}
