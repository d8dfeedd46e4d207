//! Where Terraform compares whole values or unifies their types, and so depends on the order of lists in them.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::{Evaluator, List, Reader, Sequence, Shape};
use crate::value::Value;

/// What a function does with items that it compares.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Comparison {
    /// It drops the equal ones.
    Distinct,
    /// It also sorts the rest by their content.
    Set,
}

impl Evaluator<'_> {
    /// Records the lists whose order decides the common type of `values`. Tuples of one length are
    /// unified by position: beside `[2, 3]`, `["a", 1]` makes a string of the 2, and `[1, "a"]` of the 3.
    pub(super) fn unify<'s>(&self, values: impl IntoIterator<Item = &'s Shape>, reader: Reader<'_>) {
        let mut groups = vec![Vec::from_iter(values)];
        self.note_common_type(groups.iter().flatten().copied());
        while let Some(mut group) = groups.pop() {
            group.retain(|shape| !shape.is_null());
            if group.len() < 2 || !self.spend(group.len()) {
                continue;
            }
            let (mut lists, mut maps) = (Vec::new(), Vec::new());
            for shape in &group {
                match shape {
                    Shape::List(list) => lists.push(&**list),
                    Shape::Map(members) => maps.push(&members.by_key),
                    _ => {}
                }
            }
            if self.is_recording() {
                self.record_mixed_sizes(&group, reader);
            }
            let lengths = || lists.iter().filter(|list| list.is_exact()).map(|list| list.items.len());
            let is_by_position = lengths().min() == lengths().max();
            if is_by_position && lists.iter().any(|list| self.has_mixed_types(list)) {
                lists.iter().for_each(|list| self.consume_positions(list, reader));
            }
            // What meets what, one level down. Values of different lengths or keys become one collection.
            let mut by_index = BTreeMap::<usize, Vec<&Shape>>::new();
            let keeps_positions = is_by_position && lists.iter().all(|list| list.is_exact());
            for (index, item) in lists.iter().flat_map(|list| list.items.iter().enumerate()) {
                by_index.entry(if keeps_positions { index } else { 0 }).or_default().push(&item.shape);
            }
            let mut by_key = BTreeMap::<&str, Vec<&Shape>>::new();
            let keeps_keys = maps.windows(2).all(|pair| pair[0].keys().eq(pair[1].keys()));
            for (key, member) in maps.into_iter().flatten() {
                by_key.entry(if keeps_keys { key } else { "" }).or_default().push(&member.shape);
            }
            for mut inner in by_index.into_values().chain(by_key.into_values()) {
                // A value that is not computed here may have a part to meet them.
                inner.extend(group.iter().find(|shape| matches!(shape, Shape::Unknown(_))));
                groups.push(inner);
            }
        }
    }

    /// Collections of mixed types unify only while they have the same size: `x ? ["a", []] : ["b", "c", []]` fails.
    fn record_mixed_sizes(&self, group: &[&Shape], reader: Reader<'_>) {
        for parts in group.iter().filter(|shape| shape.as_encoded().is_none()).map(|shape| shape.children()) {
            if !parts.windows(2).all(|pair| self.have_one_type(pair[0], pair[1])) {
                self.record([&Shape::of(&parts.len().into())], reader);
            }
        }
    }

    /// A default must convert to the type of a map's values, so the sizes that they share have to stay:
    /// `lookup(tomap({ k = ["a", "b"] }), key, ["c"])` fails.
    pub(super) fn record_shared_sizes(&self, values: &[&Shape], default: &Shape, reader: Reader<'_>) {
        let parts = default.children();
        let is_alike = |value: &&Shape| match (value, default) {
            (Shape::List(a), Shape::List(b)) => {
                a.sequence == Sequence::Tuple && a.items.len() == b.items.len()
            }
            // The conversion drops any further attributes of the default.
            (Shape::Map(a), Shape::Map(b)) => a.keys().all(|key| b.contains_key(key)),
            _ => false,
        };
        if values.is_empty() || !self.spend(values.len() * (parts.len() + 1)) || !values.iter().all(is_alike)
        {
            return;
        }
        self.record([&Shape::of(&parts.len().into())], reader);
        let keys =
            if let Shape::Map(members) = default { Vec::from_iter(members.keys()) } else { Vec::new() };
        for (index, part) in parts.into_iter().enumerate() {
            let counterparts = values.iter().filter_map(|value| match value {
                Shape::Map(members) => Some(&members.get(keys[index])?.shape),
                _ => Some(&value.as_list()?.items[index].shape),
            });
            self.record_shared_sizes(&Vec::from_iter(counterparts), part, reader);
        }
    }

    fn has_mixed_types(&self, list: &List) -> bool {
        list.sequence == Sequence::Tuple
            && !list.items.windows(2).all(|pair| self.have_one_type(&pair[0].shape, &pair[1].shape))
    }

    /// An item that is not computed here is taken for a string, as nearly all are.
    fn have_one_type(&self, a: &Shape, b: &Shape) -> bool {
        let is_string = |shape: &Shape| {
            matches!(shape, Shape::Scalar(Value::String(_), _) | Shape::Unknown(_) | Shape::Encoded(_))
        };
        let have_one_type_inside =
            || a.children().into_iter().zip(b.children()).all(|(a, b)| self.have_one_type(a, b));
        self.spend(1)
            && match (a, b) {
                (Shape::Scalar(a, _), Shape::Scalar(b, _)) => {
                    std::mem::discriminant(a) == std::mem::discriminant(b)
                }
                (Shape::List(a), Shape::List(b)) => {
                    a.sequence == b.sequence
                        && (a.sequence != Sequence::Tuple || a.items.len() == b.items.len())
                        && have_one_type_inside()
                }
                (Shape::Map(a), Shape::Map(b)) => a.keys().eq(b.keys()) && have_one_type_inside(),
                _ => is_string(a) && is_string(b),
            }
    }

    /// Records the lists inside the items of `list` whose order may decide how two items compare.
    pub(super) fn compare_items(&self, list: &List, comparison: Comparison, reader: Reader<'_>) {
        let shapes: Vec<_> = list.items.iter().map(|item| &item.shape).collect();
        let has_literal: Vec<_> = shapes.iter().map(|shape| self.holds_literal(shape)).collect();
        if !has_literal.contains(&true) {
            return;
        }
        let mut is_unsettled = vec![!list.gaps.is_empty(); shapes.len()];
        // Two items differ if they have other texts at a path that both have, so only the rest need comparing.
        let facts: Vec<_> = shapes.iter().map(|shape| self.facts(shape, comparison)).collect();
        let mut by_paths = BTreeMap::<Vec<_>, Vec<usize>>::new();
        facts
            .iter()
            .enumerate()
            .for_each(|(at, facts)| by_paths.entry(facts.keys().collect()).or_default().push(at));
        for (paths, ours) in &by_paths {
            for theirs in by_paths.values() {
                let shared: Vec<_> =
                    paths.iter().filter(|path| facts[theirs[0]].contains_key(path)).collect();
                let texts = |at: usize| shared.iter().map(|path| &facts[at][path]).collect::<Vec<_>>();
                let (mut alike, has_budget) = (HashMap::<_, Vec<usize>>::default(), self.spend(theirs.len()));
                if has_budget {
                    theirs.iter().for_each(|&at| alike.entry(texts(at)).or_default().push(at));
                }
                for &at in ours.iter().filter(|&&at| has_literal[at]) {
                    let is_settled = |&other: &usize| {
                        other == at
                            || (self.spend(1) && differ_in_any_order(shapes[at], shapes[other], comparison))
                    };
                    is_unsettled[at] = is_unsettled[at]
                        || !has_budget
                        || !alike.get(&texts(at)).into_iter().flatten().all(is_settled);
                }
                if !has_budget {
                    break;
                }
            }
        }
        for at in (0..shapes.len()).filter(|&at| has_literal[at] && is_unsettled[at]) {
            self.consume([shapes[at]], reader);
        }
    }

    /// The texts by which [`differ_in_any_order`] can tell `shape` from another, by path and by whether they are a list.
    fn facts<'s>(
        &self,
        shape: &'s Shape,
        comparison: Comparison,
    ) -> BTreeMap<(Vec<&'s str>, bool), Vec<&'s str>> {
        let (mut facts, mut pending) = (BTreeMap::new(), vec![(Vec::new(), shape)]);
        while let Some((path, shape)) = pending.pop()
            && self.spend(1)
        {
            let (is_list, texts) = match shape {
                Shape::Map(members) => {
                    let compared =
                        members.iter().take_while(|(_, member)| comparison.looks_into(&member.shape));
                    pending.extend(
                        compared.map(|(key, member)| ([&path[..], &[&**key]].concat(), &member.shape)),
                    );
                    continue;
                }
                Shape::List(list) if comparison == Comparison::Distinct => (true, sorted_texts(list)),
                _ => (false, shape.as_text().map(|text| vec![text])),
            };
            facts.extend(texts.map(|texts| ((path, is_list), texts)));
        }
        facts
    }

    /// Whether a list that could be reordered is part of `shape`.
    pub(super) fn holds_literal(&self, shape: &Shape) -> bool {
        self.any_part(
            shape,
            |part| matches!(part, Shape::List(list) if list.items.iter().any(|item| item.origin.is_some())),
        )
    }

    pub fn any_part(&self, shape: &Shape, is_wanted: impl Fn(&Shape) -> bool) -> bool {
        let mut pending = vec![shape];
        while let Some(part) = pending.pop() {
            if is_wanted(part) || !self.spend(1) {
                return true;
            }
            pending.extend(part.children());
        }
        false
    }
}

impl Comparison {
    /// A set compares objects attribute by attribute, so only those before the first list can settle it.
    fn looks_into(self, member: &Shape) -> bool {
        self == Self::Distinct || member.children().is_empty()
    }
}

/// Whether two values compare the same way whatever the order of the lists in them.
fn differ_in_any_order(a: &Shape, b: &Shape, comparison: Comparison) -> bool {
    match (a, b) {
        (Shape::Map(a), Shape::Map(b)) => {
            let mut members = a.iter().take_while(|(_, member)| comparison.looks_into(&member.shape));
            members.any(|(key, ours)| {
                b.get(key).is_some_and(|theirs| differ_in_any_order(&ours.shape, &theirs.shape, comparison))
            })
        }
        (Shape::List(a), Shape::List(b)) => {
            comparison == Comparison::Distinct
                && matches!((sorted_texts(a), sorted_texts(b)), (Some(a), Some(b)) if a != b)
        }
        _ => matches!((a.as_text(), b.as_text()), (Some(a), Some(b)) if a != b),
    }
}

fn sorted_texts(list: &List) -> Option<Vec<&str>> {
    let mut texts = list.items.iter().map(|item| item.shape.as_text()).collect::<Option<Vec<_>>>()?;
    texts.sort_unstable();
    list.is_exact().then_some(texts)
}
