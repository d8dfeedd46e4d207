//! Puts what matters first, and says each change once.

use foldhash::HashMap;

use super::baseline::{self, ALSO_PLANNED};
use super::causes::cause_blocks;
use super::changes::{Piece, lines_set_aside, pieces};
use super::lines::{Line, Tone, Writer, counted, labelled, packed};
use super::titles::{title_notes, verb};
use crate::plan::PlanReport;
use crate::plan::report::{Entry, Section, Verdict};
use crate::tfjson::Action;

/// How many resources a block names, unless they are deleted or replaced or their access changes.
pub const MAX_ADDRESSES: usize = 50;
const MAX_READS: usize = 3;

/// In the order of the report.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Heading {
    Destructive,
    Access,
    /// The counts of each plan, in a comment that had to be cut.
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
        match (entry.section, entry.action) {
            (Section::Change, Action::Delete | Action::Replace) => Self::Destructive,
            _ if entry.is_accepted() => Self::Accepted,
            (section, _) => Self::of(section, entry.verdict, entry.changes_access()),
        }
    }
}

/// Lines under one title.
pub struct Block<'r> {
    pub heading: Heading,
    pub verb: &'static str,
    /// Those that the lines are true of. A cause has none.
    pub entries: Vec<&'r Entry>,
    /// The rest of the title.
    pub notes: String,
    pub lines: Vec<Line>,
    /// The name of its plan, where the blocks of several stand together.
    pub plan: Option<&'r str>,
}

impl Block<'_> {
    /// A block that is about no entry.
    pub fn of_note(heading: Heading, title: String, lines: Vec<Line>) -> Self {
        Self { heading, verb: "", entries: Vec::new(), notes: title, lines, plan: None }
    }

    pub fn is_about_access(&self) -> bool {
        matches!(self.heading, Heading::Access | Heading::DriftOfAccess)
    }

    /// How many of its entries the block names.
    pub fn named(&self, is_verbose: bool) -> usize {
        let limit = if self.verb == Action::Read.name() { MAX_READS } else { MAX_ADDRESSES };
        let is_grave = self.heading == Heading::Destructive || self.is_about_access();
        let names_all = is_verbose || is_grave || self.entries.len() <= limit + 1;
        if names_all { self.entries.len() } else { limit }
    }

    /// Adds what each replacement removes. That comes late, so that names keep no two blocks apart.
    fn name_replaced(&mut self, writer: &mut Writer) {
        for (entry, content) in self.entries.iter().filter_map(|it| Some((it, it.replaced.as_ref()?))) {
            let first = writer.lines.len();
            writer.content(1, Tone::Unchanged, &content.value());
            if self.entries.len() > 1
                && let Some(line) = writer.lines.get_mut(first)
            {
                *line = Line::new(line.depth, line.tone, format!("{}: {}", entry.address, line.text));
            }
        }
        // Many names go last, since a comment that is too long loses its last lines.
        let at = if self.entries.len() > 1 { self.lines.len() } else { 0 };
        self.lines.splice(at..at, writer.lines.drain(..));
    }

    /// The title, and for several entries the addresses of the first `named`.
    pub fn head(&self, named: usize) -> Vec<Line> {
        let Self { verb, notes, entries, .. } = self;
        let tone = if self.heading >= Heading::Accepted { Tone::Aside } else { Tone::Title };
        let title = match entries[..] {
            [] => notes.clone(),
            [entry] => format!("{verb} {}{notes}", address(entry)),
            [first, ..] if first.section == Section::Output => {
                format!("{verb} {} outputs{notes}", entries.len())
            }
            [first, ..] if first.action == Action::Read => {
                format!("{verb} {} data sources{notes}", entries.len())
            }
            _ => format!("{verb} {} resources{notes}", entries.len()),
        };
        let mut lines = vec![Line::new(0, tone, labelled(self.plan.unwrap_or_default(), &title))];
        if entries.len() > 1 {
            let mut names: Vec<_> = entries[..named].iter().map(|entry| address(entry)).collect();
            if named < entries.len() {
                names.push(format!("and {} more (-v)", entries.len() - named));
            }
            lines.extend(packed(names).into_iter().map(|row| Line::new(1, Tone::Aside, row)));
        }
        lines
    }
}

fn address(entry: &Entry) -> String {
    [if entry.section == Section::Output { "output." } else { "" }, &entry.address].concat()
}

pub struct Layout<'r> {
    /// In order of their headings.
    pub blocks: Vec<Block<'r>>,
    /// How many values only a verbose report shows.
    pub folded: usize,
}

/// An entry with the pieces that are still its own.
type Described<'r> = (&'r Entry, Vec<Piece>);

impl<'r> Layout<'r> {
    pub fn of(report: &'r PlanReport, is_verbose: bool) -> Self {
        let mut writer = Writer { is_verbose, ..Writer::default() };
        let mut described = Vec::new();
        let mut set_aside = Vec::new();
        for entry in &report.entries {
            if let Some(mut block) = baseline::block(entry, &mut writer) {
                if is_verbose {
                    block.lines = lines_set_aside(entry, &mut writer);
                }
                set_aside.push(block);
            }
            if !entry.is_set_aside() && !writer.folds_entry(entry) {
                described.push((entry, pieces(entry, &mut writer)));
            }
        }
        let (shared, is_sharing) = take_shared(&mut described);
        let mut blocks = own_blocks(described, &is_sharing);
        blocks.iter_mut().for_each(|block| block.name_replaced(&mut writer));
        blocks.extend(shared);
        blocks.extend(set_aside);
        blocks.extend(cause_blocks(report, &mut writer));
        if writer.null_against_empty > 0 {
            let count = counted(writer.null_against_empty, "attribute", "attributes");
            blocks.push(Block::of_note(Heading::Noise, format!("null against empty: {count}"), Vec::new()));
        }
        // What is new comes first, deletes before replacements, outputs after resources and reads last.
        blocks.sort_by_key(|block| {
            let first = block.entries.first();
            let is = |action| first.is_some_and(|entry| entry.action == action);
            (
                block.heading,
                block.heading != Heading::Baseline && block.entries.iter().all(|entry| entry.in_baseline()),
                is(Action::Read),
                first.is_some_and(|entry| entry.section == Section::Output),
                !is(Action::Delete),
            )
        });
        Self { blocks, folded: writer.folded }
    }

    pub fn sections(&self) -> impl Iterator<Item = &[Block<'r>]> {
        self.blocks.chunk_by(|a, b| a.heading == b.heading)
    }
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
                let holders = holders.entry((entry.section, piece.heading, &piece.lines[..])).or_default();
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
                    verb(entries[0])
                } else {
                    "change"
                };
                blocks.push(Block {
                    heading: piece.heading,
                    verb,
                    entries,
                    notes: String::new(),
                    lines: Vec::new(),
                    plan: None,
                });
                blocks.len() - 1
            });
        blocks[at].heading = blocks[at].heading.min(piece.heading);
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
        pieces.retain(|piece| !piece.lines.is_empty());
        let (mut notes, mut heading) = (title_notes(entry), Heading::of_entry(entry));
        let has_lost_pieces =
            is_sharing || entry.attributes.iter().any(|it| it.in_baseline && entry.may_set_aside(it));
        if has_lost_pieces && entry.action == Action::Update {
            let of_notes =
                if notes.is_empty() { None } else { Some(Heading::of(entry.section, entry.verdict, false)) };
            let Some(highest) = pieces.iter().map(|piece| piece.heading).chain(of_notes).min() else {
                continue;
            };
            heading = highest;
        }
        if is_also_planned(entry) {
            notes += ALSO_PLANNED;
        }
        if is_sharing {
            notes += " (and shared changes)";
        }
        let mut add = |heading, pieces: Vec<Piece>| {
            are_exact.push(pieces.iter().all(|piece| piece.is_exact));
            let lines = pieces.into_iter().flat_map(|piece| piece.lines).collect();
            let notes = notes.clone();
            blocks.push(Block { heading, verb: verb(entry), entries: vec![entry], notes, lines, plan: None });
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

    let mut firsts = HashMap::default();
    let mut targets = Vec::new();
    for (at, block) in blocks.iter().enumerate() {
        let key = (block.heading, block.entries[0].section, block.verb, &block.notes, &block.lines);
        targets.push(if are_exact[at] { *firsts.entry(key).or_insert(at) } else { at });
    }
    for (at, target) in targets.into_iter().enumerate().filter(|(at, target)| at != target) {
        let entries = std::mem::take(&mut blocks[at].entries);
        blocks[target].entries.extend(entries);
    }
    blocks.retain(|block| !block.entries.is_empty());
    for block in &mut blocks {
        // Noise and outputs mostly have one line, which then follows the address.
        let is_minor = block.heading >= Heading::Accepted || block.entries[0].section == Section::Output;
        if let ([_], [line]) = (&block.entries[..], &block.lines[..])
            && is_minor
        {
            block.notes = format!("{}: {}", block.notes, line.text);
            block.lines.clear();
        }
    }
    blocks
}
