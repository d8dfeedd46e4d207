//! Each cause of unknown values once, with all that it defers, and each remedy once.

use foldhash::HashMap;

use super::block::{Block, MAX_ADDRESSES};
use super::changes::label;
use super::layout::Heading;
use super::lines::{Tone, Writer, counted, joined, packed};
use crate::plan::PlanReport;
use crate::plan::report::Cause;

/// All that one cause makes unknown.
#[derive(Default)]
struct Effects<'r> {
    /// Each attribute with its chain, those that force a replacement first.
    attributes: Vec<(bool, String, &'r Cause)>,
    reads: Vec<(&'r str, &'r Cause)>,
}

pub fn cause_blocks<'r>(report: &'r PlanReport, writer: &mut Writer) -> Vec<Block<'r>> {
    let (mut order, mut effects) = (Vec::new(), HashMap::<_, Effects<'_>>::default());
    let is_told = |cause: &&Cause| cause.needs_remedy() && !cause.is_intermediate;
    for entry in &report.entries {
        let of_attributes =
            entry.attributes.iter().flat_map(|it| it.causes.iter().map(move |cause| (Some(it), cause)));
        for (attribute, cause) in of_attributes
            .chain(entry.causes.iter().map(|cause| (None, cause)))
            .filter(|(_, cause)| is_told(cause))
        {
            let effects = effects.entry((cause.kind, &cause.root)).or_insert_with(|| {
                order.push(cause);
                Effects::default()
            });
            match attribute {
                Some(it) => {
                    effects.attributes.push((it.forces_replacement, joined(&entry.address, label(it)), cause))
                }
                None => effects.reads.push((&entry.address, cause)),
            }
        }
    }
    // What replaces a resource comes first.
    order.sort_by_cached_key(|cause| {
        !effects[&(cause.kind, &cause.root)].attributes.iter().any(|(forces, ..)| *forces)
    });
    // Causes with one remedy stand together, and the last of them has it.
    let mut ranks = HashMap::default();
    for (rank, cause) in order.iter().enumerate() {
        ranks.entry(cause.remedy()).or_insert(rank);
    }
    order.sort_by_key(|cause| ranks[cause.remedy()]);
    let mut blocks = Vec::new();
    for same_remedy in order.chunk_by(|a, b| a.remedy() == b.remedy()) {
        for (at, cause) in same_remedy.iter().enumerate() {
            write_effects(effects.remove(&(cause.kind, &cause.root)).unwrap_or_default(), writer);
            match same_remedy.len() {
                1 => writer.push(1, Tone::Aside, format!("remedy: {}", cause.remedy())),
                count if at + 1 == count => {
                    writer.push(1, Tone::Aside, format!("remedy for these {count}: {}", cause.remedy()))
                }
                _ => {}
            }
            let title = format!("cause: {}", cause.explanation());
            blocks.push(Block::of_note(Heading::Causes, title, std::mem::take(&mut writer.lines)));
        }
    }
    blocks
}

fn write_effects(Effects { mut attributes, reads }: Effects<'_>, writer: &mut Writer) {
    attributes.sort_by_key(|(forces, ..)| !forces);
    let shown = writer.limit(attributes.len(), MAX_ADDRESSES);
    let name = |(forces, name, _): &(bool, String, _)| {
        [name.as_str(), if *forces { " (forces replacement)" } else { "" }].concat()
    };
    let mut names: Vec<_> = attributes[..shown].iter().map(name).collect();
    if shown < attributes.len() {
        names.push(format!("{} more (-v)", attributes.len() - shown));
    }
    if writer.is_verbose || reads.len() == 1 {
        names.extend(reads.iter().map(|(address, _)| (*address).to_owned()));
    } else if !reads.is_empty() {
        names.push(counted(reads.len(), "data source", "data sources"));
    }
    packed(names).into_iter().for_each(|row| writer.push(1, Tone::Plain, format!("defers: {row}")));

    let causes = attributes.iter().map(|(.., cause)| *cause);
    let mut chains: Vec<_> = causes.filter(|cause| !cause.chain.is_empty()).collect();
    if chains.is_empty() {
        chains.extend(reads.iter().map(|(_, cause)| *cause).filter(|cause| cause.chain.len() > 1));
    }
    chains.dedup_by_key(|cause| &cause.chain);
    if writer.folds(chains.len().saturating_sub(1)) {
        chains.truncate(1);
    }
    for cause in chains {
        writer.push(1, Tone::Aside, format!("chain: {} <- {}", cause.chain.join(" <- "), cause.root));
    }
}
