//! A value that becomes sensitive, or ceases to be, is a change although its content stays.

use super::Difference;
use crate::lang::child_path;
use crate::plan::report::{Attribute, Verdict};
use crate::tfjson::{Change, is_marked};
use crate::value::Value;

pub const NO_LONGER_SENSITIVE: &str = "is no longer sensitive";

/// The attributes whose sensitivity changes, and how. What is unknown has no marks yet.
pub fn changed_marks(change: &Change) -> Vec<(String, &'static str)> {
    let known = change.after.members().iter().filter(|(_, after)| !after.has_unknown());
    let changed = known.filter_map(|(name, after)| {
        let masks = change.masks.each_ref().map(|mask| member_mask(mask, name));
        Some((name.clone(), change_of_marks([change.before.at(name), after], masks)?))
    });
    changed.collect()
}

pub fn add_changed_marks(marks: Vec<(String, &'static str)>, differences: &mut Vec<Difference<'_>>) {
    for (name, reason) in marks {
        // A real change of the value says enough.
        let is_real =
            |it: &Difference<'_>| it.attribute.verdict == Verdict::Real && it.node.path.argument() == name;
        if !differences.iter().any(is_real) {
            let attribute = Attribute { sensitive: true, ..Attribute::new(Verdict::Real, reason) };
            differences.push(Difference::beside_values(attribute, &name));
        }
    }
}

/// The part of a mask that describes the member `key`.
fn member_mask<'m>(mask: &'m Value, key: &str) -> &'m Value {
    if mask.is_map() { mask.at(key) } else { mask }
}

/// How the marks of a value change, if they do. A mark that moves along with its item is no change.
pub fn change_of_marks(sides: [&Value; 2], masks: [&Value; 2]) -> Option<&'static str> {
    let [old, new] = [0, 1].map(|side| {
        let mut marks = Vec::new();
        add_marks("", sides[side], masks[side], sides[0] == sides[1], &mut marks);
        marks.sort_unstable();
        marks
    });
    match (&old[..], &new[..]) {
        _ if old == new => None,
        ([], _) => Some("becomes sensitive"),
        (_, []) => Some(NO_LONGER_SENSITIVE),
        _ => Some("other parts of it are sensitive now"),
    }
}

/// Lists the marked paths. Unless positions can be compared, a marked item is known by its value.
fn add_marks(path: &str, value: &Value, mask: &Value, by_position: bool, marks: &mut Vec<(String, Value)>) {
    if *mask == Value::Bool(true) {
        marks.push((path.to_owned(), Value::Null));
    }
    for (key, flag, member) in mask.zip_members(value) {
        if let Some(flag) = flag.filter(|flag| is_marked(flag)) {
            add_marks(&child_path(path, key), member.unwrap_or(&Value::Null), flag, by_position, marks);
        }
    }
    for (at, (item, flag)) in value.items().iter().zip(mask.items()).enumerate() {
        if by_position {
            add_marks(&format!("{path}[{at}]"), item, flag, true, marks);
        } else if *flag == Value::Bool(true) && !item.is_map() {
            marks.push((format!("{path}[]"), item.revealed()));
        } else {
            add_marks(&format!("{path}[]"), item, flag, false, marks);
        }
    }
}
