//! Whether a shape from the source can be a value from the plan.

use foldhash::HashSet;

use super::{List, Shape};
use crate::compare::each_has_its_own;
use crate::value::Value;

/// Comparing every item with every other is given up past this many pairs.
pub const MAX_COMPARISONS: usize = 250_000;

/// How much speaks for `shape` being `value`, whatever the order inside them; `None` if it cannot be.
pub fn fit(shape: &Shape, value: &Value) -> Option<usize> {
    match (shape, value) {
        (Shape::Scalar(Value::Null, _), _) | (_, Value::Unknown) => Some(0),
        (Shape::Scalar(written, _), _) if written == value => Some(2),
        (Shape::Scalar(..), _) => {
            let (written, planned) = (shape.as_text()?, value.scalar_text().unwrap_or_default());
            // Providers change the case of names, and store an empty string as null.
            if written == planned { Some(2) } else { written.eq_ignore_ascii_case(planned).then_some(1) }
        }
        (Shape::Unknown(unknown), _) => {
            let text = value.scalar_text().map_or_else(|| value.to_string(), str::to_owned);
            // Whole words only: a digit or a letter is found inside almost anything.
            let words = |text: &'_ str| {
                text.to_lowercase()
                    .split(|c: char| !c.is_alphanumeric())
                    .map(str::to_owned)
                    .collect::<HashSet<_>>()
            };
            let found = words(&text);
            Some(
                words(&unknown.fragments.join(" ").replace("%s", " "))
                    .iter()
                    .filter(|word| !word.is_empty() && found.contains(*word))
                    .count(),
            )
        }
        (Shape::Encoded(inner), _) => fit(inner, &value.json_or_yaml()?),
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
    let texts: HashSet<_> = items.iter().filter_map(Value::scalar_text).collect();
    let is_cheap = list.items.len() * items.len() <= MAX_COMPARISONS / 100;
    let best = |shape: &Shape| match shape.as_text() {
        Some(text) if texts.contains(text) => Some(2),
        None if !is_cheap => Some(0),
        _ => items.iter().filter_map(|item| fit(shape, item)).max(),
    };
    list.items.iter().map(|item| best(&item.shape).or(list.is_filtered.then_some(0))).sum()
}

/// Whether a shape gives `value`, in whatever order. What is not computed here passes. Outside a document Terraform
/// converts scalars, and the provider fills in what is not set.
pub fn says(shape: &Shape, value: &Value, is_in_document: bool) -> bool {
    match (shape, value) {
        (_, Value::Secret(_) | Value::Unknown) => false,
        (Shape::Unknown(_), _) => true,
        // The numbers of YAML compare by their text.
        (Shape::Scalar(Value::Number(a), _), Value::Number(b)) if a.as_str() == b.as_str() => true,
        (Shape::Scalar(written, _), _) if written == value || is_in_document => written == value,
        (Shape::Scalar(written, _), _) => {
            written.scalar_text().is_some_and(|text| Some(text) == value.scalar_text())
        }
        (Shape::Encoded(inner), _) => {
            value.json_or_yaml().is_some_and(|document| says(inner, &document, true))
        }
        (Shape::Map(members), Value::Map(stored)) => {
            let is_unset = |shape: &Shape| shape.is_null() && !is_in_document;
            (!is_in_document || stored.len() == members.len())
                && members.iter().filter(|(_, it)| !is_unset(&it.shape)).all(|(key, member)| {
                    value.get(key).is_some_and(|stored| says(&member.shape, stored, is_in_document))
                })
        }
        (Shape::List(list), Value::Map(_)) if !is_in_document => {
            matches!(&list.items[..], [only] if says(&only.shape, value, false))
        }
        (Shape::List(list), Value::List(items)) => {
            let fits = |item: usize, at: usize| says(&list.items[item].shape, &items[at], is_in_document);
            list.gaps.is_empty()
                && list.items.len() == items.len()
                && each_has_its_own(&vec![0; items.len()], &[(0..items.len()).collect()], items.len(), fits)
        }
        _ => false,
    }
}
