//! Finding the items of a list in the source among the items of the plan.

use foldhash::{HashMap, HashSet};

use super::shape::{List, Sequence, Shape, scalar_text};
use crate::syntax::Value;

/// Comparing every item with every other is given up past this many pairs.
const MAX_COMPARISONS: usize = 250_000;

/// How much speaks for `shape` being `value`, whatever the order inside them; `None` if it cannot be.
pub fn fit(shape: &Shape, value: &Value) -> Option<usize> {
    match (shape, value) {
        (Shape::Scalar(Value::Null), _) | (_, Value::Unknown) => Some(0),
        (Shape::Scalar(written), _) if written == value => Some(2),
        (Shape::Scalar(_), _) => {
            let (written, planned) = (shape.as_text()?, scalar_text(value).unwrap_or_default());
            // Providers change the case of names, and store an empty string as null.
            if written == planned { Some(2) } else { written.eq_ignore_ascii_case(planned).then_some(1) }
        }
        (Shape::Unknown(fragments), _) => {
            let text = scalar_text(value).map_or_else(|| value.to_string(), str::to_owned).to_lowercase();
            // The pieces of a format string count one by one.
            let pieces =
                fragments.iter().flat_map(|fragment| fragment.split("%s")).filter(|piece| !piece.is_empty());
            Some(pieces.filter(|piece| text.contains(&piece.to_lowercase())).count())
        }
        (Shape::Encoded(inner), _) => fit(inner, &value.document()?),
        (Shape::Map(members), Value::Map(_)) => members
            .iter()
            .map(|(key, member)| value.get(key).map_or(Some(0), |planned| fit(&member.shape, planned)))
            .sum(),
        // A block that may stand only once is a map in some providers' plans.
        (Shape::List(list), Value::Map(_)) if list.items.len() == 1 => fit(&list.items[0].shape, value),
        (Shape::List(list), Value::List(items)) => fit_items(list, items),
        (Shape::List(list), Value::Null) => (list.items.is_empty() || list.is_filtered).then_some(0),
        _ => None,
    }
}

fn fit_items(list: &List, items: &[Value]) -> Option<usize> {
    let texts: HashSet<_> = items.iter().filter_map(scalar_text).collect();
    let is_cheap = list.items.len() * items.len() <= MAX_COMPARISONS / 100;
    let best = |shape: &Shape| match shape.as_text() {
        Some(text) if texts.contains(text) => Some(2),
        None if !is_cheap => Some(0),
        _ => items.iter().filter_map(|item| fit(shape, item)).max(),
    };
    list.items.iter().map(|item| best(&item.shape).or(list.is_filtered.then_some(0))).sum()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// The source is in the order that was planned.
    AsPlanned,
    /// The source is in the API's order already.
    Aligned,
    /// The source is in a third order.
    Neither,
}

pub struct Placement {
    /// For each item of the list, its index in the planned value, if it is there.
    pub indices: Vec<Option<usize>>,
    pub standing: Standing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unplaced {
    /// The source has items that the plan lacks, or lacks some that it has.
    Stale,
    /// Nothing that can be evaluated tells the items apart.
    Indistinct,
}

/// Places the list's items in `planned`. `api_order` is the order that they should end up in.
pub fn place_items(list: &List, planned: &[Value], api_order: &[usize]) -> Result<Placement, Unplaced> {
    if let Some(positions) = positions(list, planned.len()) {
        let evidence = |index_at: &dyn Fn(usize) -> usize| {
            list.items
                .iter()
                .zip(&positions)
                .map(|(item, position)| fit(&item.shape, &planned[index_at(*position)]))
                .sum::<Option<usize>>()
        };
        let placed = |standing, index_at: &dyn Fn(usize) -> usize| Placement {
            indices: positions.iter().map(|position| Some(index_at(*position))).collect(),
            standing,
        };
        let (same, aligned) = (|position| position, |position: usize| api_order[position]);
        let is_unmoved = positions.iter().all(|&position| api_order[position] == position);
        // Position alone is not certain: the source may have been aligned since the plan was made.
        match (evidence(&same), evidence(&aligned)) {
            (None, None) => {}
            (as_planned, as_aligned) if is_unmoved || as_planned > as_aligned => {
                return Ok(placed(Standing::AsPlanned, &same));
            }
            (as_planned, as_aligned) if as_planned < as_aligned => {
                return Ok(placed(Standing::Aligned, &aligned));
            }
            _ => return Err(Unplaced::Indistinct),
        }
    }
    let indices = by_value(list, planned)?;
    let found = || indices.iter().flatten().copied();
    let mut rank = vec![0; api_order.len()];
    api_order.iter().enumerate().for_each(|(position, index)| rank[*index] = position);
    let standing = match (found().is_sorted(), found().map(|index| rank[index]).is_sorted()) {
        (true, _) => Standing::AsPlanned,
        (false, true) => Standing::Aligned,
        (false, false) => Standing::Neither,
    };
    Ok(Placement { indices, standing })
}

/// Each item's index in a value of this length, where counting is enough to tell.
fn positions(list: &List, length: usize) -> Option<Vec<usize>> {
    let surplus = length
        .checked_sub(list.items.len())
        .filter(|_| !list.is_filtered && list.sequence != Sequence::Set)?;
    let gap = match list.gaps[..] {
        _ if surplus == 0 => 0,
        [gap] => gap,
        _ => return None,
    };
    Some((0..list.items.len()).map(|index| if index < gap { index } else { index + surplus }).collect())
}

fn by_value(list: &List, planned: &[Value]) -> Result<Vec<Option<usize>>, Unplaced> {
    if list.is_exact() && list.items.len() != planned.len() {
        return Err(Unplaced::Stale);
    }
    let by_text: HashMap<_, _> = planned
        .iter()
        .enumerate()
        .rev()
        .filter_map(|(index, item)| Some((scalar_text(item)?, index)))
        .collect();
    let mut is_taken = vec![false; planned.len()];
    let mut place = |shape: &Shape| {
        let index = match shape.as_text() {
            Some(text) => by_text.get(text).copied(),
            None if shape.is_null() => None,
            None if list.items.len() * planned.len() > MAX_COMPARISONS => return Err(Unplaced::Indistinct),
            None => {
                let mut fits: Vec<_> = planned
                    .iter()
                    .enumerate()
                    .filter_map(|(index, item)| Some((fit(shape, item)?, index)))
                    .collect();
                fits.sort_unstable();
                match fits[..] {
                    [.., (second, _), (best, _)] if second == best => return Err(Unplaced::Indistinct),
                    _ => fits.pop().map(|(_, index)| index),
                }
            }
        };
        match index {
            None if !list.is_filtered && list.sequence != Sequence::Set => Err(Unplaced::Stale),
            Some(index) if std::mem::replace(&mut is_taken[index], true) => Err(Unplaced::Indistinct),
            _ => Ok(index),
        }
    };
    list.items.iter().map(|item| place(&item.shape)).collect()
}
