//! Single settings: those whose values are ordered from closed to open, and those whose values are not.

use std::cmp::Ordering;

use super::rows::{Row, Traits, path_of};
use super::{Assessment, Direction, RemarkKind, Sides};
use crate::value::Value;

/// Each attribute is written as `acl=private<public-read!`. A step may list values with `|` between them, `*` is any
/// other value, and `!` marks a step that lets anyone in.
pub fn assess(row: &Row, sides: Sides) -> Assessment {
    let mut whole = Assessment::default();
    for (path, scale) in row.attributes.iter().filter_map(|attribute| attribute.split_once('=')) {
        if sides.is_update() && !sides.differ_at(path) {
            continue;
        }
        let steps: Vec<&str> = scale.split('<').collect();
        let [before, after] = sides.at(path).map(|value| step_of(value, &steps));
        let direction = direction(row, sides, before, after, steps.len() - 1).unwrap_or(Direction::Unknown);
        whole = whole.at_least(direction);
        if direction == Direction::Wider && sides.after.and(after).is_some_and(|it| steps[it].ends_with('!'))
        {
            whole.remark(RemarkKind::Anyone, None);
        }
    }
    whole
}

fn step_of(value: &Value, steps: &[&str]) -> Option<usize> {
    let text = if value.is_blank() { "" } else { value.scalar_text()? };
    let listing =
        |wanted| steps.iter().position(|step| step.trim_end_matches('!').split('|').any(|it| it == wanted));
    listing(text).or_else(|| listing("*").filter(|_| !text.is_empty()))
}

/// `None` where the steps do not tell.
fn direction(
    row: &Row,
    sides: Sides,
    before: Option<usize>,
    after: Option<usize>,
    top: usize,
) -> Option<Direction> {
    match (sides.before, sides.after) {
        // A new bucket is closed already, so a new public access block that leaves a setting off opens it.
        (None, _) if after? > 0 => Some(Direction::Wider),
        (None, _) if row.traits.contains(Traits::OWN) => Some(Direction::Same),
        (None, _) => Some(Direction::Narrower),
        (_, None) => Some(if before? == top { Direction::Same } else { Direction::Wider }),
        _ => match after?.cmp(&before?) {
            Ordering::Less => Some(Direction::Narrower),
            Ordering::Equal => None,
            Ordering::Greater => Some(Direction::Wider),
        },
    }
}

/// The role that something runs as. Two roles cannot be compared by their names.
pub fn identity(row: &Row, sides: Sides) -> Assessment {
    let direction = |path: &&str| match sides.at(path) {
        _ if !sides.differ_at(path) => Direction::Same,
        [before, _] if before.is_empty() => Direction::Wider,
        [_, after] if after.is_empty() => Direction::Narrower,
        _ => Direction::Unknown,
    };
    Assessment::of(row.attributes.iter().map(direction).max().unwrap_or_default())
}

/// A setting that the type's other rows account for when the resource comes or goes, but not when it changes.
pub fn opaque(row: &Row, sides: Sides) -> Assessment {
    let mut whole = Assessment::default();
    for path in
        row.attributes.iter().map(|it| path_of(it)).filter(|it| sides.is_update() && sides.differ_at(it))
    {
        whole = whole.at_least(Direction::Unknown).with(RemarkKind::NotUnderstood, Some(path));
    }
    whole
}
