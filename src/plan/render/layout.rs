//! Puts what matters first, and says each change once.

use std::cmp::Reverse;

use foldhash::{HashMap, HashMapExt};

use super::access::Movement;
use super::baseline::{self, ALSO_PLANNED};
use super::block::{Block, Listed};
use super::causes::cause_blocks;
use super::changes::{Piece, lines_set_aside, pieces};
use super::lines::{Writer, counted};
use super::renames::rename_block;
use super::titles::{title_notes, verb};
use crate::access::Direction;
use crate::plan::PlanReport;
use crate::plan::report::{Entry, Section, Verdict};
use crate::tfjson::Action;

/// A plan with its name, which is empty in a report of one.
pub type Named<'r> = (&'r str, &'r PlanReport);

/// In the order of the report.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Heading {
    Destructive,
    Access,
    Renames,
    /// The counts of each of several plans.
    Plans,
    Other,
    Unknown,
    Causes,
    Reordered,
    DriftOfAccess,
    Drift,
    ReorderedDrift,
    Accepted,
    Noise,
    Baseline,
}

impl Heading {
    pub fn text(self, is_first: bool) -> &'static str {
        match self {
            Self::Destructive => "Deletes and replacements",
            Self::Access => "Changes of access",
            Self::Renames => "Probably renamed",
            Self::Plans => "Plans",
            Self::Other if is_first => "Changes",
            Self::Other => "Other changes",
            Self::Unknown => "Known after apply",
            Self::Causes => "Why values are unknown",
            Self::Reordered => "Reordered",
            Self::DriftOfAccess => "Access changed outside Terraform",
            Self::Drift => "Changed outside Terraform",
            Self::ReorderedDrift => "Reordered outside Terraform",
            Self::Accepted => "Accepted",
            Self::Noise => "Noise",
            Self::Baseline => "Also planned without this change",
        }
    }

    pub fn is_about_access(self) -> bool {
        matches!(self, Self::Access | Self::DriftOfAccess)
    }

    pub fn of(section: Section, verdict: Verdict, changes_access: bool) -> Self {
        match (verdict, section == Section::Drift) {
            (_, false) if changes_access => Self::Access,
            (_, true) if changes_access => Self::DriftOfAccess,
            (Verdict::Real, false) => Self::Other,
            (Verdict::Real, true) => Self::Drift,
            (Verdict::Unknown, _) => Self::Unknown,
            (Verdict::Reordered, false) => Self::Reordered,
            (Verdict::Reordered, true) => Self::ReorderedDrift,
            (Verdict::Noise, _) => Self::Noise,
        }
    }

    pub fn of_entry(entry: &Entry) -> Self {
        let is_wider = entry.assessment.as_ref().is_some_and(|it| it.direction == Direction::Wider);
        match entry.section {
            _ if entry.is_destructive() => Self::Destructive,
            Section::Change if is_wider => Self::Access,
            _ if entry.is_accepted() => Self::Accepted,
            section => Self::of(section, entry.verdict, entry.changes_access()),
        }
    }
}

pub struct Layout<'r> {
    /// In order of their headings.
    pub blocks: Vec<Block<'r>>,
    /// How many values only a verbose report shows.
    pub folded: usize,
}

/// An entry with the pieces that are still its own.
type Described<'r> = (Listed<'r>, Vec<Piece>);

impl<'r> Layout<'r> {
    /// One set of sections for all plans, so that the routine of one never stands above another's delete.
    pub fn of(plans: &[Named<'r>], is_verbose: bool) -> Self {
        let mut writer = Writer { is_verbose, ..Writer::default() };
        let mut described = Vec::new();
        let mut set_aside = Vec::new();
        for &(plan, report) in plans {
            for entry in &report.entries {
                let listed = Listed { plan, entry };
                if let Some(mut block) = baseline::block(listed, &mut writer) {
                    if is_verbose {
                        block.lines = lines_set_aside(entry, &mut writer);
                    }
                    set_aside.push(block);
                }
                if !entry.is_set_aside() && !writer.folds_entry(entry) {
                    described.push((listed, pieces(entry, &mut writer)));
                }
            }
        }
        let (shared, is_sharing) = take_shared(&mut described);
        let mut blocks = own_blocks(described, &is_sharing);
        blocks.iter_mut().for_each(|block| block.name_replaced(&mut writer));
        blocks.extend(shared);
        blocks.iter_mut().for_each(|block| block.finish(&mut writer));
        blocks.extend(set_aside);
        blocks.extend(shared_notes(plans, |report| Vec::from_iter(rename_block(report))));
        blocks.extend(shared_notes(plans, |report| cause_blocks(report, &mut writer)));
        if writer.null_against_empty > 0 {
            let count = counted(writer.null_against_empty, "attribute", "attributes");
            blocks.push(Block::of_note(Heading::Noise, format!("null against empty: {count}"), Vec::new()));
        }
        blocks.iter_mut().for_each(|block| block.names_all_plans = is_verbose);
        blocks.sort_by_cached_key(place);
        Self { blocks, folded: writer.folded }
    }

    pub fn sections(&self) -> impl Iterator<Item = &[Block<'r>]> {
        self.blocks.chunk_by(|a, b| a.heading == b.heading)
    }
}

/// Widenings lead their section, and those with a risk lead them. Otherwise what is new comes first, deletes before
/// replacements, outputs after resources and reads last.
fn place(block: &Block<'_>) -> impl Ord + use<> {
    let first = block.entries.first();
    let is = |action| first.is_some_and(|entry| entry.action == action);
    let has_risk =
        block.is_about_access() && block.movement.is_some_and(|it| !it.assessment.risks().is_empty());
    let is_old = block.heading != Heading::Baseline && block.entries.iter().all(|entry| entry.in_baseline());
    let may_widen = block.movement.is_some_and(|it| it.assessment.may_widen());
    let is_output = first.is_some_and(|entry| entry.section == Section::Output);
    (
        block.heading,
        Reverse((block.direction(), has_risk)),
        is_old,
        is(Action::Read),
        is_output,
        !is(Action::Delete),
        !may_widen,
    )
}

/// The notes of each plan. One that several have stands once.
pub fn shared_notes<'r>(
    plans: &[Named<'r>],
    mut notes_of: impl FnMut(&'r PlanReport) -> Vec<Block<'r>>,
) -> Vec<Block<'r>> {
    let mut blocks = Vec::new();
    let mut places = HashMap::default();
    for &(plan, report) in plans {
        for note in notes_of(report) {
            let at = *places.entry((note.notes.clone(), note.lines.clone())).or_insert_with(|| {
                blocks.push(note);
                blocks.len() - 1
            });
            blocks[at].plans.push(plan);
        }
    }
    blocks
}

/// The direction that goes with a piece.
fn movement_of<'r>(listed: Listed<'r>, piece: &Piece) -> Option<Movement<'r>> {
    Movement::of(listed.entry).filter(|_| piece.heading.is_about_access())
}

/// Takes the pieces that several updates have out of them, and makes a block for each set of entries that share some.
/// Also tells which entries lost a piece.
fn take_shared<'r>(described: &mut [Described<'r>]) -> (Vec<Block<'r>>, Vec<bool>) {
    // The entries that have each piece, and its position in each.
    let mut holders = HashMap::<_, Vec<(usize, usize)>>::default();
    for (at, (entry, pieces)) in described.iter().enumerate() {
        // The remark on what the baseline plans too stands in the title of its own block.
        let may_share = entry.section != Section::Output && !is_also_planned(entry);
        if may_share && matches!(entry.action, Action::Update | Action::Replace) {
            for (position, piece) in
                pieces.iter().enumerate().filter(|(_, it)| it.is_exact && it.is_separable)
            {
                let key = (entry.section, piece.heading, movement_of(*entry, piece), &piece.lines[..]);
                let holders = holders.entry(key).or_default();
                if holders.last().is_none_or(|(last, _)| *last != at) {
                    holders.push((at, position));
                }
            }
        }
    }
    // Replacements that are alike are one block anyway.
    let is_update = |&(at, _): &(usize, usize)| described[at].0.action == Action::Update;
    let mut shared: Vec<_> =
        holders.into_values().filter(|it| it.len() > 1 && it.iter().any(is_update)).collect();
    shared.sort_unstable();

    let (mut blocks, mut block_of, mut is_sharing) =
        (Vec::<Block<'r>>::new(), HashMap::default(), vec![false; described.len()]);
    for holders in shared {
        let (first, position) = holders[0];
        let piece = &described[first].1[position];
        let at =
            *block_of.entry(holders.iter().map(|(at, _)| *at).collect::<Vec<_>>()).or_insert_with(|| {
                let entries: Vec<_> = holders.iter().map(|(at, _)| described[*at].0).collect();
                let verb = if entries.iter().all(|it| it.action == Action::Update) {
                    verb(&entries[0])
                } else {
                    "change"
                };
                blocks.push(Block::of_entries(piece.heading, verb, entries));
                blocks.len() - 1
            });
        blocks[at].heading = blocks[at].heading.min(piece.heading);
        blocks[at].movement = blocks[at].movement.or(movement_of(described[first].0, piece));
        blocks[at].lines.extend_from_slice(&piece.lines);
        for (at, position) in holders {
            described[at].1[position].lines = Box::default();
            is_sharing[at] = true;
        }
    }
    (blocks, is_sharing)
}

fn is_also_planned(entry: &Entry) -> bool {
    entry.in_baseline() && entry.section != Section::Drift
}

/// A block for each entry that has something of its own to say, or one for all that say the same.
fn own_blocks<'r>(described: Vec<Described<'r>>, is_sharing: &[bool]) -> Vec<Block<'r>> {
    let (mut blocks, mut are_exact) = (Vec::new(), Vec::new());
    for ((entry, mut pieces), &is_sharing) in described.into_iter().zip(is_sharing) {
        let shares_access =
            pieces.iter().any(|piece| piece.heading.is_about_access() && piece.lines.is_empty());
        pieces.retain(|piece| !piece.lines.is_empty());
        let mut notes = title_notes(&entry);
        let mut heading = Heading::of_entry(&entry);
        let mut movement =
            Movement::of(entry.entry).filter(|_| !shares_access || entry.action != Action::Update);
        let has_lost_pieces =
            is_sharing || entry.attributes.iter().any(|it| it.in_baseline && entry.may_set_aside(it));
        if has_lost_pieces && movement.is_none() && entry.action == Action::Update {
            let of_notes =
                if notes.is_empty() { None } else { Some(Heading::of(entry.section, entry.verdict, false)) };
            let Some(highest) = pieces.iter().map(|piece| piece.heading).chain(of_notes).min() else {
                continue;
            };
            heading = highest;
        }
        if is_also_planned(&entry) {
            notes += ALSO_PLANNED;
        }
        if is_sharing {
            notes += " (and shared changes)";
        }
        let mut add = |heading, pieces: Vec<Piece>| {
            are_exact.push(pieces.iter().all(|piece| piece.is_exact));
            let lines = pieces.into_iter().flat_map(|piece| piece.lines).collect();
            let notes = notes.clone();
            let block = Block::of_entries(heading, verb(&entry), vec![entry]);
            blocks.push(Block { notes, lines, movement: movement.take(), ..block });
        };
        // Of a new workload, only its role and the like stand among the changes of access.
        let has_access_apart = entry.content.as_ref().is_some_and(|content| content.access_apart.is_some());
        let rest: Vec<_> =
            pieces.extract_if(.., |piece| has_access_apart && piece.heading != heading).collect();
        add(heading, pieces);
        if let Some(first) = rest.first() {
            add(first.heading, rest);
        }
    }

    let mut firsts = HashMap::with_capacity(blocks.len());
    let mut targets = Vec::new();
    for (at, block) in blocks.iter().enumerate() {
        let key =
            (block.heading, block.entries[0].section, block.verb, block.movement, &block.notes, &block.lines);
        targets.push(if are_exact[at] { *firsts.entry(key).or_insert(at) } else { at });
    }
    for (at, target) in targets.into_iter().enumerate().filter(|(at, target)| at != target) {
        let entries = std::mem::take(&mut blocks[at].entries);
        blocks[target].entries.extend(entries);
    }
    blocks.retain(|block| !block.entries.is_empty());
    blocks
}
