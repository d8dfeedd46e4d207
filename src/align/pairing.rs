//! Which item of a planned list is which item of the list that the API holds.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use crate::analysis::eval::scalar_text;
use crate::compare::name_of;
use crate::value::Value;

/// For each item of `after`, its index in `before`, unless it is new.
pub fn partners(before: &[Value], after: &[Value]) -> Vec<Option<usize>> {
    let mut partners = vec![None; after.len()];
    let mut is_taken = vec![false; before.len()];
    let name = |item: &Value| {
        item.at("Sid").as_str().filter(|sid| !sid.is_empty()).or(name_of(item)).map(Value::from)
    };
    // An item that stayed as it was, then one whose own lists moved, then an edited one of the same name.
    let identities: [fn(&Value) -> Option<Value>; 3] =
        [|item| Some(item.clone()), |item| Some(content(item)), name];
    for identity in identities {
        let mut free = HashMap::<Value, VecDeque<usize>>::default();
        for index in (0..before.len()).filter(|index| !is_taken[*index]) {
            if let Some(identity) = identity(&before[index]) {
                free.entry(identity).or_default().push_back(index);
            }
        }
        for (item, partner) in after.iter().zip(&mut partners).filter(|(_, partner)| partner.is_none()) {
            *partner = identity(item).and_then(|identity| free.get_mut(&identity)?.pop_front());
            if let Some(index) = *partner {
                is_taken[index] = true;
            }
        }
    }
    pair_edited(before, after, &mut partners, &mut is_taken);
    partners
}

/// Pairs the objects that are left with the one they resemble most, if they share over half of their content.
fn pair_edited(before: &[Value], after: &[Value], partners: &mut [Option<usize>], is_taken: &mut [bool]) {
    const MAX_COMPARISONS: usize = 10_000;
    let is_nameless = |item: &Value| item.is_map() && name_of(item).is_none() && item.at("Sid").is_blank();
    let old: Vec<_> =
        (0..before.len()).filter(|&index| !is_taken[index] && is_nameless(&before[index])).collect();
    let new: Vec<_> =
        (0..after.len()).filter(|&index| partners[index].is_none() && is_nameless(&after[index])).collect();
    if !(1..=MAX_COMPARISONS).contains(&(old.len() * new.len())) {
        return;
    }
    let new: Vec<_> = new.into_iter().map(|index| (index, leaves(&after[index]))).collect();
    let mut scores = Vec::new();
    for old in old {
        let ours = leaves(&before[old]);
        for (new, theirs) in &new {
            let shared = ours.intersection(theirs).count();
            if 2 * shared > ours.len().min(theirs.len()) {
                scores.push((std::cmp::Reverse(shared), old.abs_diff(*new), old, *new));
            }
        }
    }
    scores.sort_unstable();
    for (_, _, old, new) in scores {
        if !is_taken[old] && partners[new].is_none() {
            (is_taken[old], partners[new]) = (true, Some(old));
        }
    }
}

/// Each scalar that says something, with the key it stands under.
fn leaves(value: &Value) -> HashSet<(&str, &str)> {
    let mut found = HashSet::default();
    let mut pending = vec![("", value)];
    while let Some((key, value)) = pending.pop() {
        found.extend(scalar_text(value).filter(|text| !text.is_empty()).map(|text| (key, text)));
        pending.extend(value.items().iter().map(|item| (key, item)));
        pending.extend(value.members().iter().map(|(key, member)| (key.as_str(), member)));
    }
    found
}

/// A value without its order and the spellings that an API changes along with it.
fn content(value: &Value) -> Value {
    match value {
        Value::List(items) => {
            let mut items: Vec<_> = items.iter().map(content).collect();
            items.sort_unstable();
            if items.len() == 1 { items.remove(0) } else { Value::List(items) }
        }
        Value::Map(members) => {
            let is_set = |(_, member): &&(String, Value)| !member.is_blank() && !member.is_empty_collection();
            Value::Map(
                members.iter().filter(is_set).map(|(key, member)| (key.clone(), content(member))).collect(),
            )
        }
        _ => match (value.document(), scalar_text(value)) {
            (Some(document), _) => content(&document),
            (None, text) => text.map_or_else(|| value.clone(), Value::from),
        },
    }
}

/// The indices of `after` with the shared items in the API's order. New items keep their places.
pub fn api_order(partners: &[Option<usize>]) -> Vec<usize> {
    let mut shared: Vec<_> = (0..partners.len()).filter(|&index| partners[index].is_some()).collect();
    shared.sort_by_key(|&index| partners[index]);
    let mut shared = shared.into_iter();
    (0..partners.len()).map(|index| partners[index].and_then(|_| shared.next()).unwrap_or(index)).collect()
}

/// For each item, its position in `order`.
pub fn positions_in(order: &[usize]) -> Vec<usize> {
    let mut positions = vec![0; order.len()];
    order.iter().enumerate().for_each(|(position, item)| positions[*item] = position);
    positions
}
