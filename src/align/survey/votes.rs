//! From where a list's items are in the plan to the order that each literal should have.

use foldhash::{HashMap, HashSet};

use crate::align::placement::Placement;
use crate::analysis::eval::{List, Spot};

/// The order that each literal's items should have. Only items that the API holds have a say, unless `is_quiet`.
pub fn votes(
    list: &List,
    placement: &Placement,
    partners: &[Option<usize>],
    is_quiet: bool,
) -> Vec<(Spot, Vec<usize>)> {
    let mut literals = Vec::<(Spot, Vec<(usize, usize)>)>::new();
    let mut known = HashMap::default();
    for (item, index) in list.items.iter().zip(&placement.indices) {
        let rank = index.and_then(|index| if is_quiet { Some(index) } else { partners[index] });
        if let (Some((literal, position)), Some(rank)) = (&item.origin, rank) {
            let slot = *known.entry(literal).or_insert(literals.len());
            literals.extend((slot == literals.len()).then(|| (literal.clone(), Vec::new())));
            literals[slot].1.push((rank, *position));
        }
    }
    let in_order = |(literal, mut ranked): (Spot, Vec<(usize, usize)>)| {
        ranked.sort_unstable();
        let mut seen = HashSet::default();
        (
            literal,
            ranked
                .into_iter()
                .map(|(_, position)| position)
                .filter(|position| seen.insert(*position))
                .collect(),
        )
    };
    literals.into_iter().map(in_order).collect()
}

/// Whether the API's order only moves items among the slots of their own literal.
pub fn cures(list: &List, placement: &Placement, partners: &[Option<usize>], wanted: &[usize]) -> bool {
    let mut literal_of = vec![None; partners.len()];
    let mut seen = HashSet::default();
    for (item, index) in list.items.iter().zip(&placement.indices) {
        if let (Some(origin), Some(index)) = (&item.origin, index) {
            // One item that gives several values cannot move them one by one.
            if !seen.insert(origin) {
                return false;
            }
            literal_of[*index] = Some(&origin.0);
        }
    }
    wanted.iter().enumerate().all(|(slot, &index)| {
        slot == index || (literal_of[slot].is_some() && literal_of[slot] == literal_of[index])
    })
}
