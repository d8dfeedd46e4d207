//! From where a list's items are in the plan to the order that each literal should have.

use foldhash::{HashMap, HashSet};

use crate::align::placement::{Placement, positions_in};
use crate::eval::{List, Spot};

/// The order that each literal's items should have. `partners` has the API's index of each planned item.
pub fn literal_orders(
    list: &List,
    placement: &Placement,
    partners: &[Option<usize>],
) -> Vec<(Spot, Vec<usize>)> {
    let mut literals = Vec::<(&Spot, Vec<(usize, usize)>)>::new();
    let mut slots = HashMap::default();
    for (item, index) in list.items.iter().zip(&placement.indices) {
        if let (Some((literal, position)), Some(rank)) =
            (&item.origin, index.and_then(|index| partners[index]))
        {
            let slot = *slots.entry(literal).or_insert_with(|| {
                literals.push((literal, Vec::new()));
                literals.len() - 1
            });
            literals[slot].1.push((rank, *position));
        }
    }
    let in_order = |(literal, mut ranked): (&Spot, Vec<(usize, usize)>)| {
        ranked.sort_unstable();
        let (positions, mut seen) = (ranked.into_iter().map(|(_, position)| position), HashSet::default());
        (literal.clone(), positions.filter(|position| seen.insert(*position)).collect())
    };
    literals.into_iter().map(in_order).collect()
}

/// Whether the API's order only moves items among the slots of their own literal.
pub fn stays_within_literals(list: &List, placement: &Placement, wanted: &[usize]) -> bool {
    let mut literal_of = vec![None; wanted.len()];
    let mut seen = HashSet::default();
    for (item, index) in list.items.iter().zip(&placement.indices) {
        if let (Some(origin), Some(index)) = (&item.origin, index) {
            // In `concat(local.a, local.a)` one item gives two values, which cannot move one by one.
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

/// Makes the items `wanted` stand in that order, in the slots that they hold in `order`.
pub fn merge_order(order: &mut Vec<usize>, wanted: &[usize]) {
    order.extend(order.len()..=wanted.iter().copied().max().unwrap_or_default());
    let positions = positions_in(order);
    let mut slots: Vec<_> = wanted.iter().map(|item| positions[*item]).collect();
    slots.sort_unstable();
    slots.into_iter().zip(wanted).for_each(|(slot, item)| order[slot] = *item);
}
