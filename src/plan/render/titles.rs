//! The title of an entry: what happens to it, and why.

use std::fmt::Write;

use super::values::show;
use crate::plan::report::{Entry, Import, Rename, Section};
use crate::text::words_of;
use crate::tfjson::{Action, OldObject, Trigger};
use crate::value::Value;

/// The verb of a title.
pub fn verb(entry: &Entry) -> &'static str {
    match (entry.section, entry.action) {
        (Section::Drift, Action::Update) => "drift",
        (Section::Drift, Action::Delete) => "deleted",
        (_, action) => action.name(),
    }
}

/// What follows the address in a title, such as ` (moved from aws_vpc.old)`.
pub fn title_notes(entry: &Entry) -> String {
    let reason = match entry.action_reason.as_deref().unwrap_or_default() {
        _ if entry.recreates_deleted => "it was deleted outside Terraform",
        "replace_because_tainted" => "tainted",
        "replace_by_request" => "requested with -replace",
        "replace_by_triggers" => "by replace_triggered_by",
        "replace_because_cannot_update" => "cannot be updated in place",
        "delete_because_no_resource_config" => "no longer in the configuration",
        "delete_because_no_module" => "its module is no longer in the configuration",
        "delete_because_wrong_repetition" => "count or for_each was added or removed",
        "delete_because_count_index" => "its index is beyond count",
        "delete_because_each_key" => "its key is no longer in for_each",
        "delete_because_no_move_target" => "moved to an address that is not in the configuration",
        "delete_because_enabled_false" => "its enabled is false",
        "forgot_because_lifecycle_destroy_in_config" => "its lifecycle has destroy = false",
        "forgot_because_lifecycle_destroy_in_state" => {
            "its lifecycle had destroy = false when it was last applied"
        }
        later if matches!(entry.action, Action::Delete | Action::Replace) => later,
        _ => "",
    };
    let import = |import: &Import| match (&import.id, &import.identity) {
        (Value::Null, Value::Null) => "import".to_owned(),
        (Value::Null, identity) => format!("import identity {}", show(identity, false)),
        (id, _) => format!("import id {}", show(id, false)),
    };
    let trigger = |it: &Trigger| format!("{} of {}", words_of(&it.event).join(" "), it.address);
    // The planned change tells of the move.
    let is_drifted = entry.section == Section::Drift && entry.action == Action::Update;
    let notes = [
        entry.deposed.as_ref().map(|key| format!("deposed object {key}")),
        if is_drifted {
            None
        } else {
            entry.previous_address.as_ref().map(|old| format!("moved from {old}"))
        },
        entry.importing.as_deref().map(import),
        entry.trigger.as_deref().map(trigger),
        entry.deferred.as_ref().map(|reason| format!("deferred: {}", reason.replace('_', " "))),
        if entry.action == Action::Forget { Some("it stays, but leaves the state".to_owned()) } else { None },
        Some(reason.to_owned()).filter(|reason| !reason.is_empty()),
        entry.accepted_replacement.as_ref().map(|reason| format!("accepted: {reason}")),
        entry.rename.as_deref().map(|Rename { to, can_be_moved }| match can_be_moved {
            true => format!("probably renamed to {to}"),
            false => format!("count has probably shifted: {to} gets its values"),
        }),
        match entry.old_object {
            Some(OldObject::DeletedLast) => Some("the new one is created first".to_owned()),
            Some(OldObject::Forgotten) => Some("the old one stays, but leaves the state".to_owned()),
            Some(OldObject::DeletedFirst) | None => None,
        },
    ];
    let mut text = String::new();
    notes.into_iter().flatten().for_each(|note| _ = write!(text, " ({note})"));
    text
}
