//! What a run did and left, as data and in words.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use foldhash::HashMap;

use super::editor::{Editor, Remark};
use super::propose::{Note, Proposal, Refusal, Subject};
use super::verify::Verified;
use super::{AlignCommand, AlignGoal, AlignedFile, Reason, Remedy};
use crate::diagnostic::{Level, Located};
use crate::diff::Prohibition;
use crate::workspace::FileError;

/// Stands for the file of the plan that was applied before.
const EARLIER_PLAN: &str = "EARLIER_PLAN";

#[derive(Default)]
pub struct Alignment {
    pub files: Vec<AlignedFile>,
    /// The differences that the edits end.
    pub cured: Vec<Cured>,
    pub declined: Vec<Declined>,
    /// Both, in words that hold no sensitive value.
    pub remarks: Vec<Located>,
    pub errors: Vec<FileError>,
}

pub struct Cured {
    pub subject: Subject,
    /// The same for all the differences that one edit ends.
    pub edit: usize,
    /// Whether `ignore_changes` also covers values that do not differ.
    pub covers_more: bool,
}

/// A difference that is left alone.
pub struct Declined {
    pub subject: Subject,
    pub reason: Reason,
    /// Where its literal or its block is, such as `main.tf:12`.
    pub place: Option<String>,
    /// What the author may do instead, where the reason leaves that open.
    pub by_hand: Vec<HandEdit>,
}

/// An edit for the author to make. Its text holds nothing that is, or looks like, a secret.
#[derive(Clone)]
pub struct HandEdit {
    /// As `--source` leads to it.
    pub file: PathBuf,
    pub line: usize,
    pub change: HandChange,
}

#[derive(Clone)]
pub enum HandChange {
    /// The value that starts on the line.
    Replace(String),
    AddAfter(String),
    Remove,
}

impl Alignment {
    /// Adds what one step did to the files as the earlier ones left them.
    pub(super) fn add(&mut self, editor: &Editor<'_>, refused: Vec<Refusal>, verified: Verified<'_>) {
        let mut remarks = verified.advice;
        remarks.extend(explain(&verified.accepted));
        self.add_cured(&verified.accepted);
        for Refusal { subject, at, reason, mut by_hand } in refused.into_iter().chain(verified.refused) {
            by_hand.retain(|_| reason.leaves_edit_to_author());
            let place = at.as_ref().and_then(|at| {
                Some(format!(
                    "{}:{}",
                    editor.shown(&at.path).display(),
                    editor.line_at(&at.path, at.span.start())?
                ))
            });
            let declined = Declined { subject, reason, place, by_hand };
            remarks.push(Remark { at, level: Level::LeftAlone, text: declined.text(editor.options.command) });
            self.declined.push(declined);
        }
        self.remarks.extend(editor.locate(remarks));
        self.errors.extend(verified.errors);
        for file in verified.files {
            match self.files.iter_mut().find(|earlier| earlier.real_path == file.real_path) {
                Some(earlier) => earlier.follow_with(file),
                None => self.files.push(file),
            }
        }
    }

    fn add_cured(&mut self, accepted: &[&Proposal]) {
        let mut numbers = HashMap::default();
        for proposal in accepted {
            let edit = *numbers.entry(proposal.edits.first()).or_insert(self.cured.len());
            let ignored = proposal.ignored.iter().map(|it| (&it.subject, it.covers_more));
            let own = proposal.ignored.is_empty().then_some((&proposal.subject, false));
            let cured = ignored.chain(own).map(|(subject, covers_more)| Cured {
                subject: subject.clone(),
                edit,
                covers_more,
            });
            self.cured.extend(cured);
        }
    }
}

impl Declined {
    /// The run that may succeed where `this` one did not.
    pub fn next_command(&self, this: &AlignCommand) -> Option<AlignCommand> {
        let with_goal = |goal| this.for_resource(goal, &self.subject.address);
        Some(match self.reason.remedy()? {
            Remedy::Name => with_goal(this.goal),
            Remedy::Prove => AlignCommand {
                previous: vec![EARLIER_PLAN.to_owned(); this.plans.len().max(1)],
                ..with_goal(AlignGoal::OrderAndValues)
            },
            Remedy::IgnoreChanges if self.subject.may_hide_grant => return None,
            Remedy::IgnoreChanges => with_goal(AlignGoal::IgnoreChanges),
        })
    }

    fn text(&self, command: &AlignCommand) -> String {
        let mut text = format!("{} is left alone: {}", self.subject.name, self.reason);
        let is_told =
            matches!(self.reason, Reason::Prohibited(Prohibition::NotReturned) | Reason::SecondOwner(_));
        if let Some(lasting) = self.subject.lasting.filter(|_| !is_told) {
            text += &format!(". Here {}", lasting.fact());
        }
        if let Some((remedy, next)) = self.reason.remedy().zip(self.next_command(command)) {
            let purpose = match remedy {
                Remedy::Name => "To take the API's side all the same",
                Remedy::Prove => "If it is back after an apply",
                Remedy::IgnoreChanges => "To leave it to the API",
            };
            text += &format!(". {purpose}, run `{next}`");
        }
        if !self.by_hand.is_empty() {
            let edits: Vec<_> = self.by_hand.iter().map(HandEdit::to_string).collect();
            text += &format!(". To take it by hand: {}", edits.join("; "));
        }
        if self.reason.leaves_only_accepting() {
            text += ". As a last resort, `tfnorm plan` with --baseline or --previous prints an [[accept]] row for it";
        }
        text
    }
}

impl fmt::Display for HandEdit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A message takes one line.
        let quoted = |text: &str| {
            let lines: Vec<_> =
                text.lines().filter(|it| !it.is_empty()).map(|it| format!("`{}`", it.trim())).collect();
            if lines.len() > 1 { format!("the lines {}", lines.join(", ")) } else { lines.concat() }
        };
        let place = format!("{}:{}", self.file.display(), self.line);
        match &self.change {
            HandChange::Replace(text) => write!(f, "replace the value at {place} with {}", quoted(text)),
            HandChange::AddAfter(text) => write!(f, "after {place}, add {}", quoted(text)),
            HandChange::Remove => write!(f, "remove the empty value at {place}"),
        }
    }
}

/// One line for each thing that happens, however many instances share it.
fn explain(accepted: &[&Proposal]) -> Vec<Remark> {
    let mut alike = BTreeMap::<_, Vec<_>>::new();
    for note in accepted.iter().flat_map(|proposal| &proposal.notes) {
        // Each warning is about its own place.
        let owner = (note.level == Level::Warning).then_some(&note.name);
        alike.entry((&note.at.path, note.at.span, owner, &note.predicate)).or_default().push(note);
    }
    let remark = |mut notes: Vec<&Note>| {
        notes.dedup_by_key(|note| &note.name);
        let others = if notes.len() > 1 { format!(" and {} more", notes.len() - 1) } else { String::new() };
        let first = notes[0];
        let text = format!("{}{others} {}", first.name, first.predicate);
        Remark { at: Some(first.at.clone()), level: first.level, text }
    };
    alike.into_values().map(remark).collect()
}
