//! One entry as a title and pieces of lines. A piece is one change, which other entries may share.

use std::fmt::Write;

use foldhash::HashSet;

use super::baseline::ALSO_PLANNED;
use super::hints::{cure_suffix, cure_suffix_of_noise, is_told_by_entry, write_entry_hints, write_hints};
use super::layout::Heading;
use super::lines::{Line, Tone, Writer, labelled, packed};
use crate::compare::merged_from;
use crate::plan::report::{
    Attribute, Content, EditKind, Entry, Fold, Hunk, Revert, Section, ValueEdit, Verdict,
};
use crate::tfjson::Action;
use crate::value::Value;

pub const REPLACED_BY_NOISE: &str = "only noise or order forces this replacement";

pub struct Piece {
    pub heading: Heading,
    pub lines: Box<[Line]>,
    /// Equal lines stand for an equal change: nothing in them is masked or cut.
    pub is_exact: bool,
    /// It may be told apart from the rest of its entry.
    pub is_separable: bool,
}

/// The part of an entry that is written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    /// What stands in the entry's own section.
    Kept,
    /// What the baseline has too, and stands at the end.
    SetAside,
}

pub fn pieces(entry: &Entry, writer: &mut Writer) -> Vec<Piece> {
    Builder { entry, writer, part: Part::Kept, pieces: Vec::new() }.build()
}

pub fn lines_set_aside(entry: &Entry, writer: &mut Writer) -> Vec<Line> {
    let pieces = Builder { entry, writer, part: Part::SetAside, pieces: Vec::new() }.build();
    pieces.into_iter().flat_map(|piece| piece.lines).collect()
}

/// A direction is true of all that an entry changes of access, so none of that is shared without the rest.
fn join_access(pieces: &mut Vec<Piece>) {
    let Some(first) = pieces.iter().position(|piece| piece.heading.is_about_access()) else {
        return pieces.iter_mut().for_each(|piece| piece.is_separable = false);
    };
    let parts: Vec<_> = pieces.extract_if(.., |piece| piece.heading.is_about_access()).collect();
    let whole = Piece {
        heading: parts[0].heading,
        is_exact: parts.iter().all(|part| part.is_exact),
        is_separable: parts.iter().all(|part| part.is_separable),
        lines: parts.into_iter().flat_map(|part| part.lines).collect(),
    };
    pieces.insert(first, whole);
}

struct Builder<'a> {
    entry: &'a Entry,
    writer: &'a mut Writer,
    part: Part,
    pieces: Vec<Piece>,
}

impl<'a> Builder<'a> {
    fn build(mut self) -> Vec<Piece> {
        if self.entry.verdict == Verdict::Noise {
            self.noise();
        } else {
            self.changes();
        }
        if self.entry.changes_access() {
            join_access(&mut self.pieces);
        }
        self.pieces.shrink_to_fit();
        self.pieces
    }

    /// Whether an attribute, or some of its edits, belong to the part that is written.
    fn writes(&self, attribute: &Attribute, is_in_baseline: bool) -> bool {
        (is_in_baseline && self.entry.may_set_aside(attribute)) == (self.part == Part::SetAside)
    }

    fn attributes(&self) -> Vec<&'a Attribute> {
        let has_edits_here = |attribute: &Attribute| match &attribute.hunks[..] {
            [hunk] if hunk.context.is_empty() && !hunk.in_baseline.is_empty() => {
                hunk.shown_by_path().any(|(_, is_old)| self.writes(attribute, is_old))
            }
            _ => self.writes(attribute, attribute.in_baseline),
        };
        self.entry.attributes.iter().filter(|it| has_edits_here(it)).collect()
    }

    /// Whether what is old must be marked, since it stands beside what is new.
    fn marks_old(&self) -> bool {
        self.part == Part::Kept && !self.entry.in_baseline() && self.entry.section != Section::Drift
    }

    /// Makes a piece of the lines written since the last one.
    fn finish(&mut self, heading: Heading, is_separable: bool) {
        let lines: Box<[Line]> = self.writer.lines.drain(..).collect();
        let is_masked = lines.iter().any(|line| line.text.contains(Value::SECRET_TEXT));
        let is_exact = !std::mem::take(&mut self.writer.is_partial) && !is_masked;
        if !lines.is_empty() {
            self.pieces.push(Piece { heading, lines, is_exact, is_separable });
        }
    }

    fn noise(&mut self) {
        // Where nothing else differs, this is why the resource is updated, and it has a cure.
        let is_all_folded = self.entry.attributes.iter().all(is_null_against_empty);
        let mut attributes = self.attributes();
        attributes.retain(|it| is_all_folded || !self.writer.folds_null_against_empty(it));
        let reasons: Vec<_> =
            attributes.iter().map(|it| labelled(label(it), &it.reasons.join("; "))).collect();
        self.writer.push(1, Tone::Aside, reasons.join("; ") + &cure_suffix_of_noise(self.entry, &attributes));
        self.computed(Vec::new());
        self.finish(Heading::Noise, false);
    }

    fn changes(&mut self) {
        let (entry, own) = (self.entry, Heading::of_entry(self.entry));
        if entry.replaced_by_noise {
            self.writer.push(1, Tone::Warning, format!("WARNING: {REPLACED_BY_NOISE}"));
        }
        let is_rule =
            !matches!(entry.action, Action::Create | Action::Delete | Action::Forget | Action::Invoke);
        match &entry.content {
            Some(content) if !is_rule => self.content(content),
            _ => self.finish(own, false),
        }

        let (accepted, mut attributes): (Vec<_>, Vec<_>) =
            self.attributes().into_iter().partition(|it| it.accepted.is_some());
        let hinted = attributes.clone();
        // What stays of a rule belongs to all that changes in it, so those make one piece.
        if is_rule
            && self.part == Part::Kept
            && !entry.is_accepted()
            && let Some(content) = &entry.content
        {
            let changed: Vec<_> = attributes.extract_if(.., |it| it.changes_access()).collect();
            changed.iter().for_each(|attribute| self.attribute(attribute, false));
            self.writer.whole_content(1, Tone::Unchanged, &content.shown.value());
            self.finish(Heading::of(entry.section, Verdict::Real, true), entry.action == Action::Update);
        }
        // If nothing else differs, these are the reason for the update.
        let only_sdk = entry.action == Action::Update
            && entry
                .attributes
                .iter()
                .all(|it| it.fold == Some(Fold::SdkDifference) || it.verdict < Verdict::Real);
        let mut computed = Vec::new();
        for attribute in attributes {
            let is_new_object = matches!(entry.action, Action::Create | Action::Replace);
            match attribute.fold {
                _ if attribute.forces_replacement => self.attribute(attribute, true),
                _ if self.writer.folds_null_against_empty(attribute) => {}
                _ if attribute.is_echo() && self.writer.folds(1) => {}
                _ if attribute.is_computed() && entry.action == Action::Create => {}
                _ if attribute.is_computed() && is_new_object && self.writer.folds(attribute.hunks.len()) => {
                    computed.push(label(attribute));
                }
                Some(Fold::OldValue) if self.writer.folds(1) => computed.push(label(attribute)),
                Some(Fold::SdkDifference | Fold::Order)
                    if !only_sdk && attribute.hints.is_empty() && self.writer.folds(1) => {}
                _ => self.attribute(attribute, true),
            }
        }
        self.computed(computed);
        write_entry_hints(self.writer, &hinted);
        if entry.action == Action::Update && entry.attributes.is_empty() {
            self.writer.push(
                1,
                Tone::Aside,
                "no visible difference, so nothing shows it to be noise".to_owned(),
            );
        }
        self.finish(Heading::Unknown, false);
        self.accepted(&accepted);
    }

    /// One line for each reason, and in a verbose report the differences under it.
    fn accepted(&mut self, attributes: &[&Attribute]) {
        for alike in attributes.chunk_by(|a, b| a.accepted == b.accepted) {
            let labels = alike.iter().map(|it| label(it)).collect::<Vec<_>>().join(", ");
            let reason = alike[0].accepted.as_deref().unwrap_or_default();
            let lead = if self.entry.is_accepted() { labels } else { format!("{labels} (accepted)") };
            self.writer.push(1, Tone::Aside, labelled(&lead, reason));
            if !self.writer.folds(alike.len()) {
                alike.iter().for_each(|attribute| self.attribute(attribute, false));
            }
            self.finish(Heading::Accepted, false);
        }
    }

    /// Names what turns unknown without a cause in the configuration: a new object has a new id, ARN and so on.
    fn computed(&mut self, labels: Vec<&str>) {
        let recomputed = &self.entry.recomputed[..];
        let recomputed = if self.writer.folds(recomputed.len()) { &[] } else { recomputed };
        for row in packed(labels.into_iter().chain(recomputed.iter().map(String::as_str))) {
            self.writer.push(1, Tone::Aside, format!("known after apply: {row}"));
        }
    }

    fn content(&mut self, content: &Content) {
        let tone = match self.entry.action {
            Action::Create | Action::Invoke => Tone::Added,
            Action::Delete => Tone::Removed,
            _ => Tone::Unchanged,
        };
        let mut heading = Heading::of_entry(self.entry);
        let mut shown = content.shown.value();
        if let Some(access) = &content.access_apart {
            let access = access.value();
            self.writer.whole_content(1, tone, &access);
            self.finish(heading, false);
            shown.retain(|key, value| access.get(key) != Some(value));
            heading = Heading::of(self.entry.section, self.entry.verdict, false);
        }
        if content.may_grant {
            self.writer.whole_content(1, tone, &shown);
        } else {
            self.writer.content(1, tone, &shown);
        }
        if !self.writer.folds(content.folded_count) {
            self.writer.content(1, tone, &content.folded.value());
        }
        self.finish(heading, false);
    }

    /// Writes an attribute. With `ends_pieces`, it makes one piece of it, or one for each key that changes.
    fn attribute(&mut self, attribute: &Attribute, ends_pieces: bool) {
        let heading = Heading::of(self.entry.section, attribute.verdict, attribute.changes_access());
        let label = label(attribute);
        let mut notes = notes(attribute, attribute.reverts_drift, true);
        if attribute.in_baseline && self.marks_old() {
            notes += ALSO_PLANNED;
        }
        let mut remarks = attribute.reasons.join("; ");
        // A hint stays with all that it is about.
        let splits_by_key =
            ends_pieces && attribute.hints.is_empty() && attribute.verdict != Verdict::Reordered;
        let is_plain = remarks.is_empty() || attribute.is_bare_unknown();
        match &attribute.hunks[..] {
            _ if attribute.verdict == Verdict::Noise => {
                let cure = cure_suffix(attribute);
                self.writer.push(1, Tone::Aside, format!("{label}{notes} is noise: {remarks}{cure}"));
            }
            [hunk]
                if hunk.context.is_empty()
                    && (is_plain || hunk.shown().iter().all(|it| it.kind == EditKind::Order)) =>
            {
                let mirrored = mirrored_edits(self.entry, attribute);
                let mut all_notes = notes_by_edit(attribute, hunk.shown());
                for (at, notes) in all_notes.iter_mut().enumerate() {
                    if self.marks_old() && (attribute.in_baseline || hunk.is_in_baseline(at)) {
                        *notes += ALSO_PLANNED;
                    }
                }
                let mut end = 0;
                for (edits, is_old) in hunk.shown_by_path() {
                    let mut start = end;
                    end += edits.len();
                    if !self.writes(attribute, is_old || attribute.in_baseline) {
                        continue;
                    }
                    if edits.iter().all(|edit| mirrored.contains(edit)) && self.writer.folds(1) {
                        continue;
                    }
                    let first = self.writer.lines.len();
                    for alike in all_notes[start..end].chunk_by(|a, b| a == b) {
                        let edits = &hunk.shown()[start..start + alike.len()];
                        self.writer.edits(1, [label, &alike[0]], edits, false);
                        start += alike.len();
                    }
                    if !is_plain && let Some(line) = self.writer.lines.get_mut(first) {
                        *line = Line::new(line.depth, line.tone, format!("{} ({remarks})", line.text));
                    }
                    if splits_by_key {
                        self.finish(heading, !attribute.forces_replacement);
                    }
                }
            }
            hunks => {
                if hunks.is_empty() && attribute.sensitive {
                    remarks = labelled(Value::SECRET_TEXT, &remarks);
                }
                let title = labelled(&format!("{label}{notes}"), &remarks);
                let depth = 1 + u8::from(!title.is_empty());
                if !title.is_empty() {
                    self.writer.push(1, Tone::Plain, title);
                }
                for hunk in hunks {
                    if hunk.context.is_empty() {
                        self.writer.edits(depth, ["", ""], hunk.shown(), false);
                    } else {
                        self.statement(depth, hunk);
                    }
                }
            }
        }
        if self.writes(attribute, attribute.has_part_in_baseline()) {
            write_hints(self.writer, attribute);
        }
        if ends_pieces {
            let has_hint_below = attribute.hints.iter().any(|hint| is_told_by_entry(hint, attribute));
            self.finish(heading, !attribute.forces_replacement && !has_hint_below);
        }
    }

    /// A hunk with a heading, which says so if the baseline has all of its edits.
    fn statement(&mut self, depth: u8, hunk: &Hunk) {
        let first = self.writer.lines.len();
        self.writer.hunk_with_heading(depth, hunk);
        let is_old = !hunk.in_baseline.is_empty() && hunk.in_baseline.iter().all(|is_old| *is_old);
        if is_old
            && self.marks_old()
            && let Some(line) = self.writer.lines.get_mut(first)
        {
            *line = Line::new(line.depth, line.tone, format!("{}{ALSO_PLANNED}", line.text));
        }
    }
}

fn is_null_against_empty(attribute: &Attribute) -> bool {
    attribute.fold == Some(Fold::NullAgainstEmpty)
}

impl Writer {
    /// Counts an attribute that differs only as null and empty, unless it has a cure or this is a verbose report.
    fn folds_null_against_empty(&mut self, attribute: &Attribute) -> bool {
        let folds = is_null_against_empty(attribute) && attribute.cure.is_none() && self.folds(1);
        self.null_against_empty += usize::from(folds);
        folds
    }

    /// Counts drift that is nothing but echoes, or null against empty. Returns false if it is to be shown.
    pub fn folds_entry(&mut self, entry: &Entry) -> bool {
        let is_all_empty = entry.section == Section::Drift
            && entry.verdict == Verdict::Noise
            && entry.attributes.iter().all(is_null_against_empty);
        let folds = (entry.is_echo() || is_all_empty) && self.folds(entry.attributes.len());
        if folds && is_all_empty {
            self.null_against_empty += entry.attributes.len();
        }
        folds
    }
}

/// For `tags_all`, the edits that `tags` shows.
fn mirrored_edits<'e>(entry: &'e Entry, attribute: &Attribute) -> HashSet<&'e ValueEdit> {
    match merged_from(&attribute.path) {
        Some(source) if !attribute.forces_replacement => {
            let sources = entry.attributes.iter().filter(|it| it.path == source && !it.is_echo());
            sources.flat_map(|it| &it.hunks).flat_map(Hunk::shown).collect()
        }
        _ => HashSet::default(),
    }
}

pub fn label(attribute: &Attribute) -> &str {
    attribute.long_label.as_ref().unwrap_or(&attribute.label)
}

/// The notes that are true of each of the edits of an attribute.
fn notes_by_edit(attribute: &Attribute, edits: &[ValueEdit]) -> Vec<String> {
    let turns_unknown = |edit: &ValueEdit| edit.after.as_ref().is_some_and(Value::has_unknown);
    // A secret may hide what is unknown.
    let shows_unknown = edits.iter().any(turns_unknown);
    let of_edit = |(at, edit)| {
        let revert = attribute.reverts_by_edit.get(at).copied().unwrap_or(attribute.reverts_drift);
        notes(attribute, revert, !shows_unknown || turns_unknown(edit))
    };
    edits.iter().enumerate().map(of_edit).collect()
}

/// What follows the label of an attribute.
fn notes(attribute: &Attribute, revert: Option<Revert>, names_causes: bool) -> String {
    let mut notes = String::new();
    if attribute.forces_replacement {
        notes += " (forces replacement)";
    }
    match revert {
        Some(Revert::Only) => notes += " (reverts a manual edit)",
        Some(Revert::AmongOtherChanges) => notes += " (overwrites a manual edit, among other changes)",
        None => {}
    }
    if attribute.is_echo() {
        _ = write!(notes, " (echoes {})", attribute.echo_of.join(", "));
    }
    let roots = attribute.causes.iter().filter(|it| it.is_root() && it.needs_remedy() && !it.is_intermediate);
    match &roots.map(|cause| cause.root.as_str()).collect::<Vec<_>>()[..] {
        roots if roots.is_empty() || !names_causes => {}
        [first, rest @ ..] if rest.len() > 1 => {
            _ = write!(notes, " (because of {first} and {} more)", rest.len())
        }
        roots => _ = write!(notes, " (because of {})", roots.join(" and ")),
    }
    notes
}
