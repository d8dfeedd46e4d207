//! The plan in Terraform's own schema, with canonical values on both sides. Nothing here is masked.

use std::borrow::Cow;
use std::fmt;

use foldhash::HashMap;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::classify::Classifier;
use super::report::{PlanReport, Section, Verdict};
use crate::catalog::{Catalog, Holds, Property};
use crate::compare::{Rows, canonical};
use crate::iam::Spellings;
use crate::tfjson::{Action, Plan, ReadError, ResourceChange, is_marked};
use crate::value::Value;

/// New values for top-level attributes, and whether each is sensitive in any part.
type Patch = Vec<(String, Value, bool)>;

/// Rewrites `text`, given the plan that was parsed from it and that plan's report.
pub fn normalized(
    text: &str,
    plan: &Plan<'_>,
    report: &PlanReport,
    catalog: &Catalog,
) -> Result<String, ReadError> {
    let noise: Vec<_> = report.of(Section::Output, Verdict::Noise).map(|output| &output.address).collect();
    let patches = |resources: &mut dyn Iterator<Item = &ResourceChange<'_>>, is_drift| {
        resources.map(|resource| patches(resource, catalog, is_drift)).collect::<Result<Vec<_>, _>>()
    };
    let changes = patches(&mut plan.changes.iter(), false)?;
    let drift = patches(&mut plan.drift.iter(), true)?;
    let deferred = patches(&mut plan.deferred.iter().map(|deferred| &deferred.resource_change), false)?;
    let current = plan.changes.iter().zip(&changes).filter(|(resource, _)| resource.deposed.is_none());
    let by_address: HashMap<&str, _> = current.map(|(resource, sides)| (&*resource.address, sides)).collect();

    let resource =
        |raw: &str, sides: &[Patch; 2]| in_member(raw, "change", |change| patch_change(change, sides));
    let snapshot = |raw: &str, side: usize| {
        in_member(raw, "root_module", |module| {
            patch_module(module, &|address| Some(&by_address.get(address)?[side]))
        })
    };
    in_members(text, |key, raw| match key {
        "resource_changes" => in_items(raw, |at, raw| resource(raw, &changes[at])),
        "resource_drift" => in_items(raw, |at, raw| resource(raw, &drift[at])),
        "deferred_changes" => {
            in_items(raw, |at, raw| in_member(raw, "resource_change", |raw| resource(raw, &deferred[at])))
        }
        "planned_values" => snapshot(raw, 1),
        "prior_state" => in_member(raw, "values", |values| snapshot(values, 0)),
        "output_changes" => in_members(raw, |name, output| match member(output, "after") {
            Some(after) if noise.iter().any(|noise| *noise == name) => {
                in_member(output, "before", |_| Ok(after.to_owned()))
            }
            _ => Ok(output.to_owned()),
        }),
        _ => Ok(raw.to_owned()),
    })
}

/// What changes on each side of a resource.
fn patches(
    resource: &ResourceChange<'_>,
    catalog: &Catalog,
    is_drift: bool,
) -> Result<[Patch; 2], ReadError> {
    let rows = Rows::of(catalog, &resource.catalog_type());
    let compares = matches!(resource.change.action, Action::Update | Action::Replace);
    if rows.is_empty() && !compares {
        return Ok(Default::default());
    }
    let change = resource.values()?;
    let old = [&change.before, &change.after];
    let mut documents = Vec::new();
    for side in old.into_iter().rev() {
        rows.visit("", &mut side.clone(), &mut |holds, value| {
            if canonical::resolve(holds, &old) == Holds::Policy {
                documents.extend(value.document());
            }
        });
    }
    let spellings = Spellings::of(&documents).for_resource_in(canonical::partition_of(&change.before));
    let mut new = old.map(|side| {
        let mut canonical = side.clone();
        rows.visit("", &mut canonical, &mut |holds, value| {
            let holds = canonical::resolve(holds, &old);
            match canonical::form(holds, value, side, &spellings) {
                Some(form) if holds.is(Property::Json) && !value.is_blank() => {
                    *value = form.to_string().into()
                }
                Some(form) if holds.is(Property::Set) && !value.has_unknown() => *value = form,
                _ => {}
            }
        });
        canonical
    });
    // Some noise, such as null against empty, has no canonical form in the schema: the planned side stands for both.
    let classifier =
        Classifier { rows: &rows, sides: [&new[0], &new[1]], is_drift, newest: None, redactor: None };
    let mut worst: HashMap<String, Verdict> = HashMap::default();
    for difference in if compares { classifier.differences() } else { Vec::new() } {
        let name = difference.place.pattern.split('.').next().unwrap_or_default();
        let verdict = worst.entry(name.to_owned()).or_insert(Verdict::Noise);
        *verdict = difference.attribute.verdict.max(*verdict);
    }
    for (name, _) in worst.iter().filter(|(_, verdict)| **verdict == Verdict::Noise) {
        let planned = new[1].at(name).clone();
        new[0].set(name, planned);
    }
    let is_sensitive = |name: &str| change.masks.iter().any(|mask| is_marked(mask.at(name)));
    Ok([0, 1].map(|side| {
        let changed = new[side].members().iter().filter(|(name, value)| old[side].at(name) != value);
        changed.map(|(name, value)| (name.clone(), without_unknown(value), is_sensitive(name))).collect()
    }))
}

/// Terraform leaves an unknown member out, and writes an unknown item as null.
fn without_unknown(value: &Value) -> Value {
    match value {
        Value::Unknown => Value::Null,
        Value::List(items) => items.iter().map(without_unknown).collect(),
        Value::Map(members) => {
            let known = members.iter().filter(|(_, member)| *member != Value::Unknown);
            Value::Map(known.map(|(key, member)| (key.clone(), without_unknown(member))).collect())
        }
        scalar => scalar.clone(),
    }
}

type Rewritten = Result<String, ReadError>;

fn patch_change(change: &str, [before, after]: &[Patch; 2]) -> Rewritten {
    in_members(change, |key, raw| match key {
        "before" => patch_values(raw, before),
        "after" => patch_values(raw, after),
        "before_sensitive" => patch_mask(raw, before),
        "after_sensitive" => patch_mask(raw, after),
        _ => Ok(raw.to_owned()),
    })
}

fn patch_module<'p>(module: &str, patch_of: &dyn Fn(&str) -> Option<&'p Patch>) -> Rewritten {
    let resource = |_, resource: &str| {
        let address = member(resource, "address").and_then(|raw| serde_json::from_str::<String>(raw).ok());
        let is_deposed = member(resource, "deposed_key").is_some();
        let patch = if is_deposed { None } else { address.and_then(|address| patch_of(&address)) };
        in_members(resource, |key, raw| match (key, patch) {
            ("values", Some(patch)) => patch_values(raw, patch),
            ("sensitive_values", Some(patch)) => patch_mask(raw, patch),
            _ => Ok(raw.to_owned()),
        })
    };
    in_members(module, |key, raw| match key {
        "resources" => in_items(raw, resource),
        "child_modules" => {
            // Slices are parsed without a limit on depth, and this function recurses.
            Value::parse(raw).map_err(ReadError::in_value("child_modules"))?;
            in_items(raw, |_, child| patch_module(child, patch_of))
        }
        _ => Ok(raw.to_owned()),
    })
}

fn patch_values(raw: &str, patch: &Patch) -> Rewritten {
    patched(raw, patch.iter().map(|(name, value, _)| (name, value.clone())))
}

/// A mask that names items by position no longer fits a sorted list, so it is widened to the attribute.
fn patch_mask(raw: &str, patch: &Patch) -> Rewritten {
    let sensitive = patch.iter().filter(|(.., is_sensitive)| *is_sensitive);
    patched(raw, sensitive.map(|(name, ..)| (name, true.into())))
}

fn patched<'p>(raw: &str, members: impl Iterator<Item = (&'p String, Value)>) -> Rewritten {
    let mut members = members.peekable();
    if members.peek().is_none() {
        return Ok(raw.to_owned());
    }
    let mut value = Value::parse(raw).map_err(ReadError::in_value("values"))?;
    members.for_each(|(name, member)| value.set(name, member));
    Ok(value.to_string())
}

/// The members of a JSON object as slices, in order; `None` for any other value.
fn members(object: &str) -> Option<Vec<(Cow<'_, str>, &str)>> {
    struct Members;
    impl<'de> Visitor<'de> for Members {
        type Value = Vec<(Cow<'de, str>, &'de str)>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            let next = || map.next_entry::<_, &RawValue>().transpose();
            std::iter::from_fn(next).map(|member| member.map(|(key, raw)| (key, raw.get()))).collect()
        }
    }
    serde_json::Deserializer::from_str(object).deserialize_map(Members).ok()
}

fn member<'a>(object: &'a str, wanted: &str) -> Option<&'a str> {
    members(object)?.into_iter().find(|(key, _)| key == wanted).map(|(_, raw)| raw)
}

/// Rewrites each member of an object. Any other value stays as it is.
fn in_members(object: &str, rewrite: impl Fn(&str, &str) -> Rewritten) -> Rewritten {
    let Some(members) = members(object) else { return Ok(object.to_owned()) };
    let mut text = String::from("{");
    for (at, (key, raw)) in members.into_iter().enumerate() {
        let comma = if at == 0 { "" } else { "," };
        text.extend([comma, &Value::from(&*key).to_string(), ":", &rewrite(&key, raw)?]);
    }
    Ok(text + "}")
}

fn in_member(object: &str, wanted: &str, rewrite: impl Fn(&str) -> Rewritten) -> Rewritten {
    in_members(object, |key, raw| if key == wanted { rewrite(raw) } else { Ok(raw.to_owned()) })
}

fn in_items(list: &str, rewrite: impl Fn(usize, &str) -> Rewritten) -> Rewritten {
    let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(list) else { return Ok(list.to_owned()) };
    let items = items.iter().enumerate().map(|(at, item)| rewrite(at, item.get()));
    Ok(format!("[{}]", items.collect::<Result<Vec<_>, _>>()?.join(",")))
}
