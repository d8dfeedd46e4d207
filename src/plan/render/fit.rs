//! Cuts a report to the size of a comment, by risk. Nothing routine stays while a delete, a policy or a rule loses its
//! name or a line.

use foldhash::HashSet;

use super::block::{Block, Listed};
use super::layout::Heading;
use super::lines::{Line, counted};
use super::markdown::diff_line;
use super::summary::counts_by_action;
use crate::access::Direction;
use crate::plan::report::{Entry, Section};
use crate::tfjson::Action;

/// Once something has to be cut, no line is longer than this.
const LINE_BYTES: usize = 1_000;
/// What the line takes that says how many are cut.
const MARK_BYTES: usize = 32;

pub struct Fitted {
    /// Each heading with the number of its entries and its lines in diff syntax.
    pub sections: Vec<(Heading, usize, String)>,
    /// What was cut, counted by action.
    pub cuts: Vec<String>,
}

/// A block with as much of it as fits.
struct Part<'r> {
    block: Block<'r>,
    risk: Risk,
    /// How many of its entries are named.
    named: usize,
    /// Empty for a block that is left out.
    head: String,
    details: String,
    is_whole: bool,
}

fn size(lines: &[Line]) -> usize {
    lines.iter().map(|line| diff_line(line).len()).sum()
}

/// The gravest first.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Risk {
    Destructive,
    /// A change of access that is or may be wider, unless it only gives a new workload its role and its groups.
    Widening,
    PolicyOrRule,
    Routine,
    Noise,
}

impl Risk {
    fn of(block: &Block<'_>) -> Self {
        let is_new_workload = |entry: &Listed<'_>| {
            entry.action == Action::Create && entry.access().is_some_and(|kind| kind.is_of_workload())
        };
        match block.heading {
            Heading::Destructive => Self::Destructive,
            _ if block.is_about_access() && !block.entries.iter().all(is_new_workload) => {
                if block.direction() > Some(Direction::Narrower) {
                    Self::Widening
                } else {
                    Self::PolicyOrRule
                }
            }
            Heading::Noise | Heading::Baseline => Self::Noise,
            _ => Self::Routine,
        }
    }
}

fn with_risks<'p, 'r>(parts: &'p mut [Part<'r>], risks: &[Risk]) -> Vec<&'p mut Part<'r>> {
    parts.iter_mut().filter(|part| risks.contains(&part.risk)).collect()
}

/// `blocks` are in order of their headings.
pub fn fit(mut blocks: Vec<Block<'_>>, is_verbose: bool, mut room: usize) -> Fitted {
    const GRAVE: [Risk; 2] = [Risk::Destructive, Risk::Widening];
    let grave = blocks.iter().filter(|block| GRAVE.contains(&Risk::of(block)));
    let is_merged = grave.map(|block| size(&block.head(block.named(is_verbose)))).sum::<usize>() > room;
    if is_merged {
        merge_destructive(&mut blocks);
    }
    let mut parts = Vec::new();
    for block in blocks {
        let risk = Risk::of(&block);
        let is_whole = block.lines.is_empty() && !(is_merged && risk == Risk::Destructive);
        parts.push(Part { block, risk, named: 0, head: String::new(), details: String::new(), is_whole });
    }
    for risk in GRAVE {
        room -= add_heads(with_risks(&mut parts, &[risk]), is_verbose, room);
    }
    room -= add_details(with_risks(&mut parts, &GRAVE), room);
    let is_intact = |part: &&mut Part<'_>| part.is_whole && part.named == part.block.entries.len();
    let tiers: [(&[Risk], &[Risk]); 2] =
        [(&GRAVE, &[Risk::PolicyOrRule]), (&[Risk::PolicyOrRule], &[Risk::Routine, Risk::Noise])];
    for (graver, next) in tiers {
        if !with_risks(&mut parts, graver).iter().all(is_intact) {
            break;
        }
        for &risk in next {
            room -= add_heads(with_risks(&mut parts, &[risk]), is_verbose, room);
            room -= add_details(with_risks(&mut parts, &[risk]), room);
        }
    }

    let section = |parts: &[Part<'_>]| {
        let entries: HashSet<_> =
            parts.iter().flat_map(|it| &it.block.entries).map(|it| identity(it)).collect();
        (
            parts[0].block.heading,
            entries.len(),
            parts.iter().flat_map(|it| [&*it.head, &it.details]).collect::<String>(),
        )
    };
    let sections = parts.chunk_by(|a, b| a.block.heading == b.block.heading).map(section);
    Fitted {
        sections: sections.filter(|(.., body)| !body.is_empty()).collect(),
        cuts: cuts(&parts, is_verbose),
    }
}

/// Leaves one list of addresses for the deletes and one for the replacements, which is the shortest way to name them.
fn merge_destructive(blocks: &mut Vec<Block<'_>>) {
    blocks.dedup_by(|next, first| {
        let is_alike = next.heading == Heading::Destructive && next.verb == first.verb;
        if is_alike {
            first.entries.append(&mut next.entries);
            (first.notes, first.lines) = Default::default();
        }
        is_alike
    });
    blocks.iter_mut().for_each(Block::gather_addresses);
}

/// Returns the bytes taken.
fn add_heads(parts: Vec<&mut Part<'_>>, is_verbose: bool, room: usize) -> usize {
    let mut taken = 0;
    for part in parts {
        let counts: Vec<_> = (1..=part.block.named(is_verbose).max(1)).collect();
        let fits = |&named: &usize| taken + size(&part.block.head(named)) <= room;
        let named = if counts.last().is_some_and(fits) { counts.len() } else { counts.partition_point(fits) };
        if named > 0 {
            part.named = named.min(part.block.entries.len());
            part.head = part.block.head(named).iter().map(diff_line).collect();
            taken += part.head.len();
        }
    }
    taken
}

/// Gives each part an equal share, so that one huge change does not push all others out. Returns the bytes taken.
fn add_details(mut wanting: Vec<&mut Part<'_>>, room: usize) -> usize {
    wanting.retain(|part| !part.head.is_empty() && !part.block.lines.is_empty());
    wanting.sort_by_cached_key(|part| size(&part.block.lines));
    let (mut taken, count) = (0, wanting.len());
    for (at, part) in wanting.into_iter().enumerate() {
        // A share too small for a few lines helps nobody, so the first parts then get more.
        let share = ((room - taken) / (count - at)).max(LINE_BYTES / 2).min(room - taken);
        (part.details, part.is_whole) = within(&part.block.lines, share);
        taken += part.details.len();
    }
    taken
}

/// As many of the lines as fit, and whether that is all of them.
pub fn within(lines: &[Line], room: usize) -> (String, bool) {
    if size(lines) <= room {
        return (lines.iter().map(diff_line).collect(), true);
    }
    let mut text = String::new();
    for (at, line) in lines.iter().enumerate() {
        let mut row = diff_line(line);
        if row.len() > LINE_BYTES {
            let end = (0..=LINE_BYTES).rev().find(|&end| row.is_char_boundary(end)).unwrap_or(0);
            row.replace_range(end.., " ... (cut)\n");
        }
        if text.len() + row.len() + MARK_BYTES > room {
            if at > 0 {
                text += &format!("# ... {} more lines cut\n", lines.len() - at);
            }
            break;
        }
        text += &row;
    }
    (text, false)
}

/// Two plans may each have an entry at one address.
fn identity(entry: &Entry) -> *const Entry {
    entry
}

fn cuts(parts: &[Part<'_>], is_verbose: bool) -> Vec<String> {
    let named: HashSet<_> =
        parts.iter().flat_map(|it| &it.block.entries[..it.named]).map(|it| identity(it)).collect();
    let (mut seen, mut omitted, mut shortened) = (HashSet::default(), Vec::new(), Vec::new());
    for part in parts {
        let is_cut = part.named < part.block.named(is_verbose);
        for (at, entry) in part.block.entries.iter().enumerate() {
            let is_lost = at >= part.named && is_cut;
            if (is_lost || !part.is_whole) && seen.insert(identity(entry)) {
                if is_lost && !named.contains(&identity(entry)) { &mut omitted } else { &mut shortened }
                    .push(entry.entry);
            }
        }
    }
    let mut cuts = Vec::new();
    for (what, entries) in [("omitted", omitted), ("details of", shortened)] {
        let mut counts = counts_by_action(entries.iter().copied());
        for (section, one, many) in
            [(Section::Output, "output", "outputs"), (Section::Drift, "drift", "drifts")]
        {
            match entries.iter().filter(|entry| entry.section == section).count() {
                0 => {}
                count => counts.push(counted(count, one, many)),
            }
        }
        if !counts.is_empty() {
            cuts.push(format!("{what} {}", counts.join(", ")));
        }
    }
    match parts.iter().filter(|part| part.block.heading == Heading::Causes && !part.is_whole).count() {
        0 => {}
        count => cuts.push(counted(count, "cause", "causes")),
    }
    cuts
}
