//! The `moved` blocks that would spare a plan its deletes, together so that they can be copied.

use super::block::Block;
use super::layout::Heading;
use super::lines::{Line, Tone};
use crate::plan::PlanReport;

pub fn rename_block<'r>(report: &PlanReport) -> Option<Block<'r>> {
    let mut lines = Vec::new();
    for entry in &report.entries {
        if let Some(rename) = entry.rename.as_ref().filter(|rename| rename.can_be_moved) {
            let from = format!("  from = {}", entry.address);
            let to = format!("  to   = {}", rename.to);
            lines.extend(
                ["moved {".to_owned(), from, to, "}".to_owned()].map(|it| Line::new(1, Tone::Plain, it)),
            );
        }
    }
    let title = "to keep what is deleted and created again with the same values, add:";
    (!lines.is_empty()).then(|| Block::of_note(Heading::Renames, title.to_owned(), lines))
}
