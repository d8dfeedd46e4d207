//! The lines under a change that say what kind of difference it is, and what cures it.

use super::changes::label;
use super::lines::{Tone, Writer};
use crate::compare::merged_from;
use crate::plan::report::{Attribute, Entry, Hint, HintKind, Section, Verdict};

/// For an update that is nothing but noise, none of which the source gives rise to.
const NOTHING_IN_SOURCE: &str = "look for a provider upgrade";

/// One sentence, and after it the lines of any `[[accept]]` rows.
fn cure_text(attribute: &Attribute) -> Option<String> {
    attribute.cure.as_ref().map(|cure| cure.shared.as_ref().unwrap_or(&cure.own).text())
}

fn lead(is_certain: bool) -> &'static str {
    if is_certain { "Cure" } else { "Cure, if it comes back" }
}

/// Whether a difference is known to be false.
fn is_certain(attribute: &Attribute) -> bool {
    attribute.lasts || attribute.verdict == Verdict::Noise
}

/// Such as `. Cure: run …`; empty without a cure.
pub fn cure_suffix(attribute: &Attribute) -> String {
    let lead = lead(is_certain(attribute));
    cure_text(attribute).map(|cure| format!(". {lead}: {cure}")).unwrap_or_default()
}

/// The same for the attributes of an entry that is noise.
pub fn cure_suffix_of_noise(entry: &Entry, attributes: &[&Attribute]) -> String {
    // `tags_all` is cured with `tags`.
    let own: Vec<_> = attributes.iter().copied().filter(|it| merged_from(&it.path).is_none()).collect();
    let for_each = |(cure, labels): &(String, Vec<&str>)| format!("for {}, {cure}", labels.join(" and "));
    match &labels_by(own.iter().filter_map(|it| Some((cure_text(it)?, *it))))[..] {
        [] if entry.section == Section::Change => format!(". Cure: {NOTHING_IN_SOURCE}"),
        [] => String::new(),
        [(cure, labels)] if labels.len() == own.len() => format!(". Cure: {cure}"),
        several => format!(". Cure: {}", several.iter().map(for_each).collect::<Vec<_>>().join("; ")),
    }
}

/// The labels of the attributes that have each key, in order of the first.
fn labels_by<'a, K: PartialEq>(keyed: impl Iterator<Item = (K, &'a Attribute)>) -> Vec<(K, Vec<&'a str>)> {
    let mut groups = Vec::<(K, Vec<&str>)>::new();
    for (key, attribute) in keyed {
        match groups.iter_mut().find(|(known, _)| *known == key) {
            Some((_, labels)) => labels.push(label(attribute)),
            None => groups.push((key, vec![label(attribute)])),
        }
    }
    groups
}

impl Writer {
    /// The rows of a cure stand on lines of their own, to be copied.
    fn push_with_rows(&mut self, depth: u8, tone: Tone, sentence: &str, cure: &str) {
        let mut lines = cure.split('\n');
        self.push(depth, tone, [sentence, lines.next().unwrap_or_default()].concat());
        lines.for_each(|line| self.push(depth + 1, Tone::Plain, line.to_owned()));
    }
}

/// One line with each kind of hint, and the cure.
pub fn write_hints(writer: &mut Writer, attribute: &Attribute) {
    let is_cured_below = attribute.hints.iter().any(|hint| is_told_by_entry(hint, attribute));
    let cure = if is_cured_below { String::new() } else { cure_suffix(attribute) };
    // Most hints stand under an ordinary edit, where rows would only be in the way.
    let shows_rows = writer.is_verbose || attribute.lasts || attribute.has_part_in_baseline();
    let cure = if shows_rows || !cure.contains('\n') { cure } else { format!("{} (-v)", first_line(&cure)) };
    let facts = facts(attribute).join("; ");
    if attribute.forces_replacement && !facts.is_empty() {
        writer.push_with_rows(
            2,
            Tone::Warning,
            &format!("WARNING: {facts}, and that forces a replacement"),
            &cure,
        );
    } else if !facts.is_empty() {
        writer.push_with_rows(2, Tone::Aside, &format!("hint: {facts}"), &cure);
    } else if let Some(cure) = cure.strip_prefix(". ").filter(|_| attribute.verdict != Verdict::Noise) {
        writer.push_with_rows(2, Tone::Aside, "", cure);
    }
}

fn facts(attribute: &Attribute) -> Vec<String> {
    let hints = || attribute.hints.iter().filter(|hint| !is_told_by_entry(hint, attribute));
    let mut kinds = Vec::new();
    let mut facts = Vec::new();
    for hint in hints() {
        if kinds.contains(&hint.kind) {
            continue;
        }
        kinds.push(hint.kind);
        let place = match inner_place(hint, attribute) {
            "" => String::new(),
            inside if hints().filter(|it| it.kind == hint.kind).count() > 1 => {
                format!(" at {inside} and others")
            }
            inside => format!(" at {inside}"),
        };
        facts.push(format!("{}{place}", hint.kind.fact()));
    }
    facts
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

pub fn write_entry_hints(writer: &mut Writer, attributes: &[&Attribute]) {
    // Attributes whose cures differ only in their rows share a sentence.
    let told = |attribute: &Attribute| {
        let hint = attribute.hints.iter().find(|hint| is_told_by_entry(hint, attribute))?;
        Some((hint.kind, first_line(&cure_suffix(attribute)).to_owned()))
    };
    for (key, labels) in labels_by(attributes.iter().filter_map(|it| Some((told(it)?, *it)))) {
        let (kind, mut cure) = key.clone();
        for attribute in attributes.iter().filter(|it| told(it).as_ref() == Some(&key)) {
            cure += &cure_suffix(attribute)[key.1.len()..];
        }
        let places = if kind == HintKind::SurvivedApply {
            format!(" in {}", labels.join(", "))
        } else {
            String::new()
        };
        writer.push_with_rows(1, Tone::Aside, &format!("hint: {}{places}", kind.fact()), &cure);
    }
}

fn first_line(text: &str) -> &str {
    text.split('\n').next().unwrap_or_default()
}

/// What ends the one line of a resource that the baseline plans too: the kinds of its hints, and the first step.
/// `-v` gives the rest.
pub fn short_hints(entry: &Entry) -> String {
    let mut kinds = Vec::new();
    let mut cures = Vec::new();
    for attribute in entry.attributes.iter().filter(|it| it.has_part_in_baseline() && entry.may_set_aside(it))
    {
        kinds.extend(attribute.hints.iter().map(|hint| hint.kind.name()));
        cures.extend(attribute.cure.as_ref().map(|cure| cure.own.first_step()));
    }
    kinds.sort_unstable();
    kinds.dedup();
    cures.dedup();
    let kinds = if kinds.is_empty() { String::new() } else { format!(" ({})", kinds.join(", ")) };
    let lead = lead(entry.attributes.iter().filter(|it| it.cure.is_some()).all(is_certain));
    match &cures[..] {
        [] => kinds,
        [cure] => format!("{kinds}. {lead}: {cure}"),
        [cure, ..] => format!("{kinds}. {lead}: {cure}; and more (-v)"),
    }
}
