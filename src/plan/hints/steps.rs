//! The steps of a cure, and their wording.

use std::mem::{Discriminant, discriminant};

use foldhash::HashMap;

use super::dry_run::{Command, DryRun};
use crate::plan::report::{Attribute, Cure, Entry, HintKind, Hunk, Phrase, RowDraft, ValueEdit, Wording};
use crate::value::Value;

/// How many resources a command names in a line that they share.
const MAX_SHARING: usize = 20;
/// How many edits by hand a cure lists.
const MAX_EDITS: usize = 10;

#[derive(Clone)]
pub enum Step {
    Run(Command),
    IgnoreIfOwned(Command),
    Format,
    Say(String),
    /// Why `align` declines, in its words.
    Explain(String),
    Edit {
        edits: Vec<String>,
        /// Whether a part of the difference needs a command too.
        leaves_some: bool,
    },
    Accept(Vec<RowDraft>),
}

impl Step {
    /// Whether its words differ from one resource to the next.
    fn is_particular(&self) -> bool {
        match self {
            Self::Run(command) | Self::IgnoreIfOwned(command) => !command.targets.is_empty(),
            Self::Explain(_) | Self::Edit { .. } | Self::Accept(_) => true,
            Self::Format | Self::Say(_) => false,
        }
    }

    fn command(&self) -> Option<&Command> {
        match self {
            Self::Run(command) | Self::IgnoreIfOwned(command) => Some(command),
            _ => None,
        }
    }
}

/// The cure of one attribute.
struct Decided {
    entry: usize,
    attribute: usize,
    steps: Vec<Step>,
}

/// What the attributes have in common that a report tells once.
#[derive(PartialEq, Eq, Hash)]
struct Likeness<'e> {
    label: &'e str,
    edits: Vec<&'e ValueEdit>,
    steps: Vec<Discriminant<Step>>,
    sayings: Vec<&'e str>,
}

/// Gives each attribute that has steps its cure.
pub fn word_cures(
    entries: &mut [Entry],
    steps_of: &dyn Fn(&Entry, &Attribute) -> Vec<Step>,
    dry_run: &dyn DryRun,
) {
    let mut decided = Vec::new();
    for (at, entry) in entries.iter().enumerate() {
        for (position, attribute) in entry.attributes.iter().enumerate() {
            decided.push(Decided { entry: at, attribute: position, steps: steps_of(entry, attribute) });
            decided.pop_if(|it| it.steps.is_empty());
        }
    }
    let mut shared = vec![None; decided.len()];
    for group in alike(entries, &decided) {
        let members: Vec<_> = group.iter().map(|at| &decided[*at]).collect();
        let wording = shared_wording(&members, &entries[members[0].entry].address, dry_run);
        group.into_iter().for_each(|at| shared[at] = Some(wording.clone()));
    }
    for (Decided { entry, attribute, steps }, shared) in decided.into_iter().zip(shared) {
        let Entry { address, attributes, .. } = &mut entries[entry];
        attributes[attribute].cure = Some(Box::new(Cure { own: wording(&steps, address, dry_run), shared }));
    }
}

/// The places in `decided` of each set of equal changes whose cures would keep them apart.
fn alike(entries: &[Entry], decided: &[Decided]) -> Vec<Vec<usize>> {
    let mut groups = HashMap::<_, Vec<_>>::default();
    for (at, it) in decided.iter().enumerate().filter(|(_, it)| it.steps.iter().any(Step::is_particular)) {
        let attribute = &entries[it.entry].attributes[it.attribute];
        // A difference that is known to last is worth its own edit or row.
        if attribute.lasts && it.steps.iter().any(|step| step.command().is_none()) {
            continue;
        }
        let sayings = it.steps.iter().filter_map(|step| match step {
            Step::Say(text) => Some(text.as_str()),
            _ => None,
        });
        let likeness = Likeness {
            label: &attribute.label,
            edits: attribute.hunks.iter().flat_map(Hunk::shown).collect(),
            steps: it.steps.iter().map(discriminant).collect(),
            sayings: sayings.collect(),
        };
        groups.entry(likeness).or_default().push(at);
    }
    groups.into_values().filter(|group| group.len() > 1).collect()
}

/// The steps of the first of `members`, which has `address`, with commands that name the others too.
fn shared_wording(members: &[&Decided], address: &str, dry_run: &dyn DryRun) -> Wording {
    let mut steps = members[0].steps.clone();
    let mut covers_all = members.len() <= MAX_SHARING;
    for (at, step) in steps.iter_mut().enumerate() {
        let (Step::Run(command) | Step::IgnoreIfOwned(command)) = step else {
            covers_all &= !step.is_particular();
            continue;
        };
        for other in members.iter().take(MAX_SHARING).filter_map(|member| member.steps[at].command()) {
            command.targets.extend_from_slice(&other.targets);
            command.needs_proof |= other.needs_proof;
        }
        command.targets.sort_unstable();
        command.targets.dedup();
    }
    let mut wording = wording(&steps, address, dry_run);
    if !covers_all {
        wording.0.insert(0, Phrase::Fixed(format!("for {address}, and likewise for the others, ")));
    }
    wording
}

fn wording(steps: &[Step], address: &str, dry_run: &dyn DryRun) -> Wording {
    let mut phrases = Vec::new();
    for step in steps {
        if let Some(first) = steps.first().filter(|_| !phrases.is_empty()) {
            phrases.push(Phrase::Fixed(if first.command().is_some() { ", or " } else { "; or " }.into()));
        }
        match step {
            Step::Run(command) => phrases.push(Phrase::Fixed(dry_run.align_step(command))),
            Step::IgnoreIfOwned(command) => {
                phrases.push(Phrase::Fixed(format!(
                    "if something else owns it, {}",
                    dry_run.align_step(command)
                )));
            }
            Step::Format => phrases.push(Phrase::Fixed(dry_run.format_step())),
            Step::Say(text) => phrases.push(Phrase::Fixed(text.clone())),
            Step::Explain(text) => phrases.push(Phrase::FromValues(text.clone())),
            Step::Edit { edits, leaves_some } => {
                let listed = edits[..edits.len().min(MAX_EDITS)].join("; ");
                let rest = if edits.len() > MAX_EDITS || *leaves_some {
                    "; then plan again for the rest"
                } else {
                    ""
                };
                phrases.push(Phrase::FromValues(format!("by hand, {listed}{rest}")));
            }
            Step::Accept(rows) => {
                phrases.push(Phrase::Fixed("as a last resort, add an [[accept]] row to tfnorm.toml".into()));
                phrases.extend(rows.iter().flat_map(|row| row_phrases(row, address)));
            }
        }
    }
    Wording(phrases)
}

/// A JSON string is one in TOML too.
fn row_phrases(row: &RowDraft, address: &str) -> [Phrase; 3] {
    let when = row.when.map_or("any", HintKind::name);
    [
        Phrase::Fixed(format!("\n[[accept]]\naddress = {}\nattribute = ", Value::from(address))),
        Phrase::FromValues(Value::from(row.attribute.as_str()).to_string()),
        Phrase::Fixed(format!("\nwhen = \"{when}\"\nreason = \"{}\"", row.reason)),
    ]
}
