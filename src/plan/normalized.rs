//! The plan in Terraform's own schema, with canonical values on both sides. Nothing here is masked.

use foldhash::{HashMap, HashSet};

use super::PlanReport;
use super::classify::Classifier;
use super::report::{Section, Verdict};
use crate::catalog::{Catalog, Holds, Property};
use crate::compare::{Rows, canonical};
use crate::diff::Resource;
use crate::iam::Spellings;
use crate::tfjson::rewrite::{Written, copy, in_items, in_member, in_members, member};
use crate::tfjson::{Action, Plan, ReadError, ResourceChange, is_marked};
use crate::value::{Value, ValueError};

/// New values for top-level attributes, as JSON to save memory, and whether each is sensitive in any part.
type Patch = Box<[(Box<str>, Box<str>, bool)]>;

/// Slices of the text are parsed without a limit on depth.
const MAX_MODULE_DEPTH: usize = 100;

/// Rewrites `text`, given the plan that was parsed from it and that plan's report.
pub fn normalized(
    text: &str,
    plan: &Plan<'_>,
    report: &PlanReport,
    catalog: &Catalog,
) -> Result<String, ReadError> {
    let noise: HashSet<_> =
        report.of(Section::Output, Verdict::Noise).map(|output| output.address.as_str()).collect();
    let patches = |resources: &mut dyn Iterator<Item = &ResourceChange<'_>>, is_drift| {
        resources.map(|resource| patches(resource, catalog, is_drift)).collect::<Result<Vec<_>, _>>()
    };
    let changes = patches(&mut plan.changes.iter(), false)?;
    let drift = patches(&mut plan.drift.iter(), true)?;
    let deferred = patches(&mut plan.deferred.iter().map(|deferred| &deferred.resource_change), false)?;
    let current = plan.changes.iter().zip(&changes).filter(|(resource, _)| resource.deposed.is_none());
    let by_address: HashMap<&str, _> = current.map(|(resource, sides)| (&*resource.address, sides)).collect();

    let resource = |raw: &str, sides: &[Patch; 2], out: &mut String| {
        in_member(raw, "change", out, |change, out| patch_change(change, sides, out))
    };
    let snapshot = |raw: &str, side: usize, out: &mut String| {
        in_member(raw, "root_module", out, |module, out| {
            patch_module(module, &|address| Some(&by_address.get(address)?[side]), 0, out)
        })
    };
    let mut out = String::with_capacity(text.len() + text.len() / 4);
    in_members(text, &mut out, |key, raw, out| match key {
        "resource_changes" => in_items(raw, out, |at, raw, out| resource(raw, &changes[at], out)),
        "resource_drift" => in_items(raw, out, |at, raw, out| resource(raw, &drift[at], out)),
        "deferred_changes" => in_items(raw, out, |at, raw, out| {
            in_member(raw, "resource_change", out, |raw, out| resource(raw, &deferred[at], out))
        }),
        "planned_values" => snapshot(raw, 1, out),
        "prior_state" => in_member(raw, "values", out, |values, out| snapshot(values, 0, out)),
        "output_changes" => in_members(raw, out, |name, output, out| match member(output, "after") {
            Some(after) if noise.contains(name) => {
                in_member(output, "before", out, |_, out| copy(after, out))
            }
            _ => copy(output, out),
        }),
        _ => copy(raw, out),
    })?;
    Ok(out)
}

/// What changes on each side of a resource.
fn patches(
    resource: &ResourceChange<'_>,
    catalog: &Catalog,
    is_drift: bool,
) -> Result<[Patch; 2], ReadError> {
    let rows = Rows::of(catalog, &resource.catalog_type());
    let compares = matches!(resource.change.action(), Action::Update | Action::Replace);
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
    let classifier = Classifier {
        resource: Resource { rows: &rows, sides: new.each_ref() },
        is_drift,
        newest: None,
        may_split: &|_| false,
    };
    let mut worst: HashMap<String, Verdict> = HashMap::default();
    for difference in if compares { classifier.differences() } else { Vec::new() } {
        let name = difference.node.path.argument();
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
        changed
            .map(|(name, value)| {
                (name.as_str().into(), without_unknown(value).to_string().into(), is_sensitive(name))
            })
            .collect()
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

fn patch_change(change: &str, [before, after]: &[Patch; 2], out: &mut String) -> Written {
    in_members(change, out, |key, raw, out| match key {
        "before" => patch_values(raw, before, out),
        "after" => patch_values(raw, after, out),
        "before_sensitive" => patch_mask(raw, before, out),
        "after_sensitive" => patch_mask(raw, after, out),
        _ => copy(raw, out),
    })
}

fn patch_module<'p>(
    module: &str,
    patch_of: &dyn Fn(&str) -> Option<&'p Patch>,
    depth: usize,
    out: &mut String,
) -> Written {
    if depth > MAX_MODULE_DEPTH {
        return Err(ReadError::in_value("child_modules")(ValueError::TooDeep));
    }
    let resource = |_, resource: &str, out: &mut String| {
        let address = member(resource, "address").and_then(|raw| serde_json::from_str::<String>(raw).ok());
        let is_deposed = member(resource, "deposed_key").is_some();
        let patch = if is_deposed { None } else { address.and_then(|address| patch_of(&address)) };
        in_members(resource, out, |key, raw, out| match (key, patch) {
            ("values", Some(patch)) => patch_values(raw, patch, out),
            ("sensitive_values", Some(patch)) => patch_mask(raw, patch, out),
            _ => copy(raw, out),
        })
    };
    in_members(module, out, |key, raw, out| match key {
        "resources" => in_items(raw, out, resource),
        "child_modules" => in_items(raw, out, |_, child, out| patch_module(child, patch_of, depth + 1, out)),
        _ => copy(raw, out),
    })
}

fn patch_values(raw: &str, patch: &Patch, out: &mut String) -> Written {
    patched(raw, patch.iter().map(|(name, json, _)| (&**name, &**json)), out)
}

/// A mask that names items by position no longer fits a sorted list, so it is widened to the attribute.
fn patch_mask(raw: &str, patch: &Patch, out: &mut String) -> Written {
    let sensitive = patch.iter().filter(|(.., is_sensitive)| *is_sensitive);
    patched(raw, sensitive.map(|(name, ..)| (&**name, "true")), out)
}

fn patched<'p>(raw: &str, members: impl Iterator<Item = (&'p str, &'p str)>, out: &mut String) -> Written {
    let mut members = members.peekable();
    if members.peek().is_none() {
        return copy(raw, out);
    }
    let parse = |text| Value::parse(text).map_err(ReadError::in_value("values"));
    let mut value = parse(raw)?;
    for (name, json) in members {
        value.set(name, parse(json)?);
    }
    copy(&value.to_string(), out)
}
