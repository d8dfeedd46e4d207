//! A resource as others read it: what the source says, completed by what the plan computed.

use std::collections::BTreeMap;

use super::{Evaluator, List, Member, Shape};
use crate::lang::{Descent, ValuePath};
use crate::value::Value;

impl Evaluator<'_> {
    /// `instance` is any name that tells this resource instance from all others.
    pub(super) fn read_back(&self, instance: String, written: &Shape, planned: &Value) -> Shape {
        let top = ValuePath::default();
        let overruled = &mut self.recording.borrow_mut().agreements.overruled;
        let overruled = overruled.entry(instance).or_insert_with(|| overruled_in(written, planned, &top));
        completed(written, planned, &top, overruled)
    }
}

/// The places at which the plan has another scalar than the source.
fn overruled_in(written: &Shape, planned: &Value, path: &ValuePath) -> Vec<ValuePath> {
    if let Some((block, planned)) = only_block(written, planned) {
        return overruled_in(block, planned, &path.then(Descent::Item(0)));
    }
    match (written, planned) {
        (Shape::Map(members), Value::Map(_)) => members
            .iter()
            .flat_map(|(key, member)| overruled_in(&member.shape, planned.at(key), &path.member(key)))
            .collect(),
        (_, Value::Unknown) => Vec::new(),
        _ if written.as_text().is_some_and(|text| Some(text) != planned.scalar_text()) => vec![path.clone()],
        _ => Vec::new(),
    }
}

fn completed(written: &Shape, planned: &Value, path: &ValuePath, overruled: &[ValuePath]) -> Shape {
    if let Some((block, planned)) = only_block(written, planned) {
        return List::of([completed(block, planned, &path.then(Descent::Item(0)), overruled)]).into();
    }
    match (written, planned) {
        (Shape::Map(members), Value::Map(computed)) => {
            let mut all: BTreeMap<_, Member> =
                computed.iter().map(|(key, value)| (key.clone(), Shape::of(value).into())).collect();
            for (key, member) in members.iter() {
                let shape = completed(&member.shape, planned.at(key), &path.member(key), overruled);
                all.insert(key.clone(), shape.into());
            }
            Shape::map(all, members.literal.clone())
        }
        (Shape::Unknown(_), _) => Shape::of(planned),
        _ if written.is_null() || overruled.contains(path) => Shape::of(planned),
        // The provider's schema makes a number of `port = "80"`.
        _ => written.with_type_in_doubt(),
    }
}

fn only_block<'b>(written: &'b Shape, planned: &'b Value) -> Option<(&'b Shape, &'b Value)> {
    match (&written.as_list().filter(|list| list.is_exact())?.items[..], planned.items()) {
        ([item], [planned]) if matches!(item.shape, Shape::Map(_)) => Some((&item.shape, planned)),
        _ => None,
    }
}
