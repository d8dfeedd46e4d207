//! From the mismatches of each resource to requests for edits, or to the reasons why there is none.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::Adopter;
use super::edits::SourceEdit;
use super::follow::{Follower, NO_LITERAL};
use crate::align::editor::Remark;
use crate::align::evaluation::differing_defaults;
use crate::align::{OR_IGNORE, PlanError};
use crate::catalog::Catalog;
use crate::compare::{Rows, merged_from};
use crate::diagnostic::Level;
use crate::diff::{Adoption, Mismatch, MismatchKind, SENSITIVE};
use crate::eval::Spot;
use crate::lang::{Descent, address_in, keys_of, path_of};
use crate::text::printable;
use crate::value::Value;

/// A longer value is cut where it is listed. The diff has all of it.
const LONGEST_LISTED: usize = 200;

/// Each mismatch is followed from the top of its resource, so many in one long list would take quadratic time.
const MAX_MISMATCHES: usize = 500;

const NO_KNOWN_DIFFERENCE: &str = "no known value differs; the cause may be a computed attribute, or a type, such as a list against a tuple";

/// Mismatches of one resource that are adopted together or not at all.
pub struct ValueRequest {
    /// The indices of its plan, and of its resource there.
    pub object: (usize, usize),
    address: String,
    resource_type: String,
    /// The address, and the path that all its mismatches share.
    name: String,
    pub adopted: Vec<(Mismatch, Vec<SourceEdit>)>,
}

pub struct Refusal {
    pub name: String,
    pub at: Option<Spot>,
    pub reason: String,
}

impl ValueRequest {
    pub fn edits(&self) -> impl Iterator<Item = &SourceEdit> {
        self.adopted.iter().flat_map(|(_, edits)| edits)
    }

    pub fn refused(&self, reason: &str) -> Refusal {
        Refusal {
            name: self.name.clone(),
            at: self.edits().next().map(|edit| edit.spot.clone()),
            reason: reason.into(),
        }
    }
}

impl Adopter<'_> {
    pub(super) fn requests(&self) -> Result<(Vec<ValueRequest>, Vec<Refusal>), PlanError> {
        let (mut requests, mut refusals) = (Vec::new(), Vec::new());
        for (number, plan) in self.evaluation.plans.iter().enumerate() {
            let objects = plan.objects.iter().enumerate();
            for (index, object) in objects.filter(|(_, object)| object.is_selected && object.is_changed()) {
                let change = object.concealed(&self.redactors[number]).map_err(|error| (number, error))?;
                let mut mismatches = object.mismatches(&change, self.editor.options.catalog);
                mismatches.retain(
                    |it| !matches!(it.steps.first(), Some(Descent::Key(key)) if merged_from(key).is_some()),
                );
                for (name, reason) in differing_defaults(&change) {
                    refusals.push(Refusal {
                        name: address_in(&object.address, name),
                        at: object.block.clone(),
                        reason,
                    });
                }
                let is_same = |(key, value): &(String, Value)| {
                    *value == Value::Unknown || value == change.before.at(key)
                };
                let reason = if mismatches.len() > MAX_MISMATCHES {
                    Some(format!("over {MAX_MISMATCHES} of its values differ, too many to take one by one"))
                } else if object.is_named
                    && mismatches.is_empty()
                    && change.after.members().iter().all(is_same)
                {
                    Some(NO_KNOWN_DIFFERENCE.into())
                } else {
                    None
                };
                if let Some(reason) = reason {
                    refusals.push(Refusal { name: object.address.clone(), at: object.block.clone(), reason });
                    continue;
                }
                let follower = Follower {
                    editor: self.editor,
                    recording: &plan.recording,
                    object,
                    change: &change,
                    all: &mismatches,
                };
                for (path, group) in groups(&mismatches, object.is_named) {
                    let name = path_of(&object.address, path);
                    match self.edits_for(number, &follower, &group) {
                        Ok(adopted) if adopted.is_empty() => {}
                        Ok(adopted) => {
                            let (address, resource_type) =
                                (object.address.clone(), object.resource_type().into());
                            requests.push(ValueRequest {
                                object: (number, index),
                                address,
                                resource_type,
                                name,
                                adopted,
                            });
                        }
                        Err(mut reason) => {
                            if reason == NO_LITERAL {
                                reason += OR_IGNORE;
                            }
                            refusals.push(Refusal { name, at: object.block.clone(), reason });
                        }
                    }
                }
            }
        }
        self.refuse_lone_layouts(&mut requests, &mut refusals);
        Ok((requests, refusals))
    }

    /// Evaluating shows a document's content and not its layout, so every instance of the block, in every plan, must
    /// ask for a new layout itself.
    fn refuse_lone_layouts(&self, requests: &mut Vec<ValueRequest>, refusals: &mut Vec<Refusal>) {
        let is_layout = |request: &ValueRequest| {
            request.adopted.iter().any(|(it, _)| it.kind == Some(MismatchKind::Layout))
        };
        let block = |(plan, index): (usize, usize)| &self.evaluation.plans[plan].objects[index].block;
        let (mut instances, mut asking) = (HashMap::<_, usize>::default(), HashMap::<_, usize>::default());
        for object in self.evaluation.plans.iter().flat_map(|plan| &plan.objects) {
            *instances.entry(&object.block).or_default() += 1;
        }
        let edits_of = |request: &ValueRequest| Vec::from_iter(request.edits().cloned());
        for request in requests.iter().filter(|request| is_layout(request)) {
            *asking.entry(edits_of(request)).or_default() += 1;
        }
        let lone = requests
            .extract_if(.., |it| is_layout(it) && asking[&edits_of(it)] < instances[block(it.object)]);
        refusals.extend(
            lone.map(|it| it.refused("its instances or the plans disagree: not all need this layout")),
        );
    }

    fn edits_for(
        &self,
        plan: usize,
        follower: &Follower<'_, '_>,
        group: &[&Mismatch],
    ) -> Result<Vec<(Mismatch, Vec<SourceEdit>)>, String> {
        let (mut adopted, constraints) = (Vec::new(), &self.evaluation.constraints);
        for mismatch in group {
            let edits = follower.edits(mismatch);
            if edits.as_ref().is_ok_and(Vec::is_empty) {
                continue;
            }
            if let Adoption::Never(reason) = mismatch.adoption {
                return Err(reason.into());
            }
            if mismatch.stored.as_ref().is_some_and(|value| self.holds_secret(plan, value)) {
                return Err(SENSITIVE.into());
            }
            let edits = edits?;
            if mismatch.adoption == Adoption::IfNamed && !follower.object.is_named {
                return Err(needs_target(mismatch));
            }
            for SourceEdit { spot, .. } in &edits {
                self.editor.check_file(spot, constraints, "the value")?;
                if let Some(call) = constraints.shared_files.get(&*spot.path) {
                    return Err(format!("{call} may share its module and need the present value"));
                }
            }
            adopted.push(((*mismatch).clone(), edits));
        }
        Ok(adopted)
    }

    /// Whether a value holds a secret of another resource, or one that only the source marks.
    fn holds_secret(&self, plan: usize, value: &Value) -> bool {
        let mut blanked = value.clone();
        self.redactors[plan].blank(&mut blanked, &[]);
        let secrets = &self.evaluation.constraints.sensitive.values;
        blanked != *value || value.any(&|part| part.as_str().is_some_and(|text| secrets.occur_in(text)))
    }
}

/// The mismatches that belong together, by the path that they share: those of a policy or of noise, and those in
/// a list that gains or loses an item.
fn groups(mismatches: &[Mismatch], is_named: bool) -> Vec<(&[Descent], Vec<&Mismatch>)> {
    let resizes = |it: &&Mismatch| is_named && it.adoption <= Adoption::IfNamed && it.is_lone_item();
    let resized: Vec<_> =
        mismatches.iter().filter(resizes).map(|it| &it.steps[..it.steps.len() - 1]).collect();
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for mismatch in mismatches {
        let lists = resized.iter().filter(|list| mismatch.steps.starts_with(list)).map(|list| list.len());
        let length = lists.chain(mismatch.whole).min().unwrap_or(mismatch.steps.len());
        groups.entry(&mismatch.steps[..length]).or_default().push(mismatch);
    }
    groups.into_iter().collect()
}

fn needs_target(mismatch: &Mismatch) -> String {
    let cause = match mismatch.kind {
        _ if mismatch.is_exact => "here every byte counts",
        Some(MismatchKind::ShortName) => "a short name may stand for another object than the full one",
        _ => "a manual edit would look the same as this",
    };
    format!("{cause}; to take the API's value, name the resource with --target")
}

/// One line for each value that is adopted, however many instances share it.
pub fn explain(requests: &[&ValueRequest], catalog: &Catalog) -> Vec<Remark> {
    let mut readers = BTreeMap::<_, (&Spot, Vec<String>, Option<String>)>::new();
    for request in requests {
        let rows = Rows::of(catalog, &request.resource_type);
        for (mismatch, edits) in &request.adopted {
            let spot = &edits[0].spot;
            let pattern = keys_of(&mismatch.steps).collect::<Vec<_>>().join(".");
            let own_warning = warning(mismatch, rows.access().at(&pattern).map(|access| access.kind.name()));
            let entry = readers.entry((&spot.path, spot.span, pattern, what_happens(mismatch)));
            let (_, names, warning) = entry.or_insert((spot, Vec::new(), None));
            names.push(path_of(&request.address, &mismatch.steps));
            *warning = warning.take().or(own_warning);
        }
    }
    let mut remarks = Vec::new();
    for ((.., what), (spot, mut names, warning)) in readers {
        names.dedup();
        let others = if names.len() > 1 { format!(" and {} more", names.len() - 1) } else { String::new() };
        remarks.push((Some(spot.clone()), Level::Change, format!("{}{others} {what}", names[0])));
        if let Some(warning) = warning {
            let message = format!("{} {warning}; check that no one opened it by hand", names[0]);
            remarks.push((Some(spot.clone()), Level::Warning, message));
        }
    }
    remarks
}

/// Why a value that is adopted may let someone in.
fn warning(mismatch: &Mismatch, guard_name: Option<&str>) -> Option<String> {
    // Noise means the same, and a policy is taken only if it grants no more.
    if mismatch.adoption == Adoption::Always || mismatch.whole.is_some() {
        return None;
    }
    // The stars of a schedule, `0 * * * *`, are no wildcards.
    let is_wildcard = |text: &str| text.contains('*') && !text.contains(char::is_whitespace);
    let is_planned = |part: &Value| mismatch.planned.as_ref().is_some_and(|it| it.any(&|old| old == part));
    let is_new_wildcard = |part: &Value| part.as_str().is_some_and(is_wildcard) && !is_planned(part);
    match (guard_name, &mismatch.stored) {
        (Some(setting), _) => Some(format!("is {setting}")),
        (None, Some(stored)) if stored.any(&is_new_wildcard) => Some("gains a wildcard".into()),
        _ => None,
    }
}

fn what_happens(mismatch: &Mismatch) -> String {
    let listed = |value: &Value| {
        let text = printable(&value.to_string()).into_owned();
        text.char_indices()
            .nth(LONGEST_LISTED)
            .map_or_else(|| text.clone(), |(end, _)| format!("{}...", &text[..end]))
    };
    match (&mismatch.stored, &mismatch.planned) {
        _ if mismatch.kind == Some(MismatchKind::Layout) => "takes the API's layout".into(),
        (Some(item), None) if mismatch.is_lone_item() => format!("gains the API's item {}", listed(item)),
        (Some(stored), _) if !mismatch.is_dropped() => format!("takes the API's value {}", listed(stored)),
        _ => "is dropped, as the API does not return it".into(),
    }
}
