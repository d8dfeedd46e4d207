//! The wording that text and Markdown share. A line holds no control character, whatever the plan does.

use std::borrow::Cow;
use std::fmt::Write;

use crate::plan::report::{Attribute, Cause, Cure, Entry, PlanReport, Section, ValueEdit, Verdict};
use crate::text::{is_unprintable, printable};
use crate::tfjson::Action;
use crate::value::Value;

/// A list or a map that is longer than this is spread over several lines.
const WIDEST_INLINE: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Title(Verdict),
    Plain,
    Aside,
    Warning,
    Added,
    Removed,
    Changed,
}

impl Tone {
    pub fn sign(self) -> Option<char> {
        match self {
            Self::Added => Some('+'),
            Self::Removed => Some('-'),
            Self::Changed => Some('~'),
            _ => None,
        }
    }
}

pub struct Line {
    pub depth: usize,
    pub tone: Tone,
    pub text: String,
}

impl Line {
    fn new(depth: usize, tone: Tone, text: String) -> Self {
        let text = if let Cow::Owned(escaped) = printable(&text) { escaped } else { text };
        Self { depth, tone, text }
    }
}

/// Entries under one heading.
pub struct Group<'r> {
    pub heading: &'static str,
    pub verdict: Verdict,
    pub entries: Vec<&'r Entry>,
}

/// The groups that have entries: real changes first, noise last.
pub fn groups(report: &PlanReport) -> impl Iterator<Item = Group<'_>> {
    use Section::{Change, Drift, Output};
    let layout: [(&str, Verdict, &[Section]); 6] = [
        ("Real changes", Verdict::Real, &[Change, Output]),
        ("Known after apply", Verdict::Unknown, &[Change, Output, Drift]),
        ("Reordered", Verdict::Reordered, &[Change, Output]),
        ("Changed outside Terraform", Verdict::Real, &[Drift]),
        ("Reordered outside Terraform", Verdict::Reordered, &[Drift]),
        ("Noise", Verdict::Noise, &[Change, Output, Drift]),
    ];
    let group = |(heading, verdict, sections): (_, _, &[Section])| {
        let entries = sections.iter().flat_map(|section| report.of(*section, verdict)).collect();
        Group { heading, verdict, entries }
    };
    layout.into_iter().map(group).filter(|group| !group.entries.is_empty())
}

/// Such as `Changes: 3 real, 1 noise. Drift: 6 noise.`
pub fn summary(report: &PlanReport) -> String {
    let sentence = |(section, title)| {
        let count = |verdict: Verdict| match report.of(section, verdict).count() {
            0 => None,
            count => Some(format!("{count} {}", verdict.name())),
        };
        let counts: Vec<_> = Verdict::WORST_FIRST.into_iter().filter_map(count).collect();
        match section {
            _ if !counts.is_empty() => Some(format!("{title}: {}.", counts.join(", "))),
            Section::Change => Some("No resource changes.".to_owned()),
            _ => None,
        }
    };
    let sections = [(Section::Change, "Changes"), (Section::Output, "Outputs"), (Section::Drift, "Drift")];
    sections.into_iter().filter_map(sentence).collect::<Vec<_>>().join(" ")
}

/// What a reader must know about the plan as a whole.
pub fn warning(report: &PlanReport) -> Option<&'static str> {
    if report.errored {
        Some("This plan errored: it is incomplete and cannot be applied.")
    } else if report.complete == Some(false) {
        Some("This plan is incomplete (targeted or deferred): another plan may change more.")
    } else {
        None
    }
}

pub const REPLACED_BY_NOISE: &str = "only noise or order forces this replacement";

pub fn entry_lines(entry: &Entry) -> Vec<Line> {
    let mut title = title(entry);
    if entry.verdict == Verdict::Noise {
        let folded: Vec<_> = entry.attributes.iter().map(noise).collect();
        let mut cures: Vec<_> = entry.attributes.iter().filter_map(|it| it.cure.as_ref()).collect();
        cures.retain(|cure| **cure != Cure::None);
        cures.dedup();
        let cures: Vec<_> = cures.into_iter().map(Cure::to_string).collect();
        let cures = if cures.is_empty() { Cure::None.to_string() } else { cures.join("; ") };
        _ = write!(title, ": {}. Cure: {cures}", folded.join("; "));
        return vec![Line::new(0, Tone::Aside, title)];
    }
    let mut lines = vec![Line::new(0, Tone::Title(entry.verdict), title)];
    if entry.replaced_by_noise {
        lines.push(Line::new(1, Tone::Warning, format!("WARNING: {REPLACED_BY_NOISE}")));
    }
    // A new object has a new id, a new ARN and so on, which nobody needs to read one by one.
    let is_folded = |attribute: &&Attribute| {
        entry.action == Action::Replace && attribute.is_bare_unknown() && !attribute.forces_replacement
    };
    let (folded, shown): (Vec<_>, Vec<_>) = entry.attributes.iter().partition(is_folded);
    shown.into_iter().for_each(|attribute| attribute_lines(attribute, &mut lines));
    if !folded.is_empty() {
        let labels: Vec<_> = folded.iter().map(|attribute| attribute.label.as_str()).collect();
        lines.push(Line::new(1, Tone::Aside, format!("known after apply: {}", labels.join(", "))));
    }
    if entry.action == Action::Update && entry.attributes.is_empty() {
        let text = "no visible difference, so nothing shows it to be noise";
        lines.push(Line::new(1, Tone::Aside, text.to_owned()));
    }
    lines
}

fn title(entry: &Entry) -> String {
    let mut title = match (entry.section, entry.action) {
        (Section::Output, action) => format!("{} output.{}", action.name(), entry.address),
        (Section::Drift, Action::Update) => format!("drift {}", entry.address),
        (Section::Drift, Action::Delete) => format!("deleted {}", entry.address),
        (_, action) => format!("{} {}", action.name(), entry.address),
    };
    let cause = match entry.action_reason.as_deref() {
        Some("replace_because_tainted") => Some("tainted"),
        Some("replace_by_request") => Some("requested with -replace"),
        Some("replace_by_triggers") => Some("by replace_triggered_by"),
        _ => None,
    };
    let import = |id: &Value| {
        if *id == Value::Null { "import by identity".to_owned() } else { format!("import id {id}") }
    };
    let notes = [
        entry.deposed.as_ref().map(|key| format!("deposed object {key}")),
        entry.previous_address.as_ref().map(|address| format!("moved from {address}")),
        entry.importing.as_ref().map(import),
        entry.deferred.as_ref().map(|reason| format!("deferred: {}", reason.replace('_', " "))),
        cause.map(str::to_owned),
    ];
    notes.into_iter().flatten().for_each(|note| _ = write!(title, " ({note})"));
    title
}

fn noise(attribute: &Attribute) -> String {
    labelled(&attribute.label, &attribute.reasons.join("; "))
}

fn labelled(label: &str, text: &str) -> String {
    if label.is_empty() || text.is_empty() { [label, text].concat() } else { format!("{label}: {text}") }
}

fn attribute_lines(attribute: &Attribute, lines: &mut Vec<Line>) {
    let forces = if attribute.forces_replacement { " (forces replacement)" } else { "" };
    let label = format!("{}{forces}", attribute.label);
    let mut remarks = attribute.reasons.join("; ");
    match (&attribute.hunks[..], &attribute.causes[..]) {
        _ if attribute.verdict == Verdict::Noise => {
            let cure = attribute.cure.as_ref().unwrap_or(&Cure::None);
            let text = format!("{label} is noise: {remarks}. Cure: {cure}");
            return lines.push(Line::new(1, Tone::Aside, text));
        }
        ([hunk], []) if hunk.context.is_empty() && (remarks.is_empty() || attribute.is_bare_unknown()) => {
            if let [edit @ ValueEdit { path, .. }] = &hunk.edits[..]
                && path.is_empty()
            {
                return edit_lines(1, &label, edit, false, lines);
            }
        }
        ([], _) if attribute.sensitive => remarks = labelled(Value::SECRET_TEXT, &remarks),
        _ => {}
    }
    let heading = labelled(&label, &remarks);
    let depth = 1 + usize::from(!heading.is_empty());
    if !heading.is_empty() {
        lines.push(Line::new(1, Tone::Plain, heading));
    }
    for hunk in &attribute.hunks {
        let has_context = !hunk.context.is_empty();
        if has_context {
            lines.push(Line::new(depth, Tone::Plain, context(&hunk.context)));
        }
        for edit in &hunk.edits {
            // Under a statement's heading, an action speaks for itself.
            let path = if has_context && edit.path == "Action" { "" } else { &edit.path };
            edit_lines(depth + usize::from(has_context), path, edit, has_context, lines);
        }
    }
    cause_lines(depth, &attribute.causes, lines);
}

fn cause_lines(depth: usize, causes: &[Cause], lines: &mut Vec<Line>) {
    for (at, cause) in causes.iter().enumerate() {
        lines.push(Line::new(depth, Tone::Plain, format!("cause: {}", cause.explanation())));
        if !cause.chain.is_empty() {
            let chain = format!("chain: {} <- {}", cause.chain.join(" <- "), cause.root);
            lines.push(Line::new(depth, Tone::Aside, chain));
        }
        if cause.needs_remedy() && causes.get(at + 1).is_none_or(|next| next.remedy() != cause.remedy()) {
            lines.push(Line::new(depth, Tone::Aside, format!("remedy: {}", cause.remedy())));
        }
    }
}

pub fn context(pieces: &[Value]) -> String {
    pieces.iter().map(|piece| piece.as_str().map_or_else(|| show(piece, false), str::to_owned)).collect()
}

/// `is_bare` drops the quotes of a string where that cannot mislead.
fn show(value: &Value, is_bare: bool) -> String {
    let needs_quotes = |c: char| c.is_whitespace() || is_unprintable(c) || matches!(c, '"' | '\\');
    match value {
        Value::Unknown => Value::UNKNOWN_TEXT.to_owned(),
        Value::Secret(_) => Value::SECRET_TEXT.to_owned(),
        Value::String(text) if is_bare && !text.is_empty() && !text.contains(needs_quotes) => text.clone(),
        _ => value.to_string(),
    }
}

fn edit_lines(depth: usize, path: &str, edit: &ValueEdit, is_bare: bool, lines: &mut Vec<Line>) {
    let is_wide =
        |value: &Value| value.children().next().is_some() && value.to_string().len() > WIDEST_INLINE;
    if let (Some(before), Some(after)) = (&edit.before, &edit.after)
        && !is_wide(before)
        && !is_wide(after)
    {
        // Quotes tell a string from a value of another type.
        let is_bare =
            is_bare && (before.as_str().is_some() == after.as_str().is_some() || *after == Value::Unknown);
        let change = format!("{} -> {}", show(before, is_bare), show(after, is_bare));
        return lines.push(Line::new(depth, Tone::Changed, labelled(path, &change)));
    }
    for (tone, value) in [(Tone::Removed, &edit.before), (Tone::Added, &edit.after)] {
        let Some(value) = value else { continue };
        let text = if is_wide(value) { format!("{value:#}") } else { show(value, is_bare) };
        let mut rows = text.lines();
        lines.extend(rows.next().map(|first| Line::new(depth, tone, labelled(path, first))));
        lines.extend(rows.map(|row| Line::new(depth, tone, row.to_owned())));
    }
}
