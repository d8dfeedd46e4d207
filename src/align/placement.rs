//! Finding the items of a list in the source among the items of the plan.

use foldhash::HashMap;

use super::Reason;
use crate::compare::Pairing;
use crate::eval::{List, MAX_COMPARISONS, Sequence, Shape, fit};
use crate::value::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceOrder {
    /// The source is in the order that was planned.
    Planned,
    /// The source is in the API's order already.
    Api,
    /// The source is in a third order.
    Neither,
}

pub struct Placement {
    /// For each item of the list, its index in the planned value, if it is there.
    pub indices: Vec<Option<usize>>,
    pub order: SourceOrder,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unplaced {
    /// The source has items that the plan lacks, or lacks some that it has.
    Stale,
    /// Nothing that can be evaluated tells the items apart.
    Indistinct,
}

impl From<Unplaced> for Reason {
    fn from(unplaced: Unplaced) -> Self {
        match unplaced {
            Unplaced::Stale => Self::Stale,
            Unplaced::Indistinct => Self::Indistinct,
        }
    }
}

/// The list, or the one of its choices that is the planned one, and the planned index of each of its items.
pub fn placed<'l>(
    list: &'l List,
    planned: &[Value],
    pairing: &Pairing,
) -> Result<(&'l List, Vec<Option<usize>>), Unplaced> {
    let order = pairing.in_old_order();
    let place =
        |list: &'l List| place_items(list, planned, &order, false).map(|placement| (list, placement.indices));
    let mut possible = list.choices.iter().filter_map(|choice| place(choice).ok());
    match (possible.next(), possible.next()) {
        (Some(only), None) => Ok(only),
        _ => place(list),
    }
}

/// Places the list's items in `planned`. `api_order` is the order that they should end up in.
/// `is_unedited` says that the source is known to be the one that was planned.
pub fn place_items(
    list: &List,
    planned: &[Value],
    api_order: &[usize],
    is_unedited: bool,
) -> Result<Placement, Unplaced> {
    if let Some(positions) = positions(list, planned.len()) {
        let fits = |indices: &[usize]| {
            list.items
                .iter()
                .zip(indices)
                .map(|(item, index)| fit(&item.shape, &planned[*index]))
                .collect::<Option<Vec<_>>>()
        };
        let aligned: Vec<_> = positions.iter().map(|position| api_order[*position]).collect();
        let moved = || (0..positions.len()).filter(|&item| positions[item] != aligned[item]);
        // Position alone is not certain: the source may have been aligned since the plan was made.
        let order = match (fits(&positions), fits(&aligned)) {
            (None, None) => None,
            (Some(_), None) => Some(SourceOrder::Planned),
            (None, Some(_)) => Some(SourceOrder::Api),
            (Some(here), Some(there)) if is_unedited || moved().all(|item| here[item] > there[item]) => {
                Some(SourceOrder::Planned)
            }
            (Some(here), Some(there)) if moved().all(|item| here[item] < there[item]) => {
                Some(SourceOrder::Api)
            }
            _ => return Err(Unplaced::Indistinct),
        };
        if let Some(order) = order {
            let indices = if order == SourceOrder::Api { aligned } else { positions };
            return Ok(Placement { indices: indices.into_iter().map(Some).collect(), order });
        }
    }
    let indices = by_value(list, planned)?;
    let found = || indices.iter().flatten().copied();
    let rank = positions_in(api_order);
    let order = match (found().is_sorted(), found().map(|index| rank[index]).is_sorted()) {
        (true, _) => SourceOrder::Planned,
        (false, true) => SourceOrder::Api,
        (false, false) => SourceOrder::Neither,
    };
    Ok(Placement { indices, order })
}

/// For each item, its position in `order`.
pub fn positions_in(order: &[usize]) -> Vec<usize> {
    let mut positions = vec![0; order.len()];
    order.iter().enumerate().for_each(|(position, item)| positions[*item] = position);
    positions
}

/// Each item's index in a value of this length, where counting is enough to tell, as in `concat(["a"], x, ["b"])`.
fn positions(list: &List, length: usize) -> Option<Vec<usize>> {
    if list.is_filtered || list.sequence == Sequence::Set {
        return None;
    }
    let surplus = length.checked_sub(list.items.len())?;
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
        .filter_map(|(index, item)| Some((item.scalar_text()?, index)))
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
