//! A resource before and after its change.

use super::rows::{Row, is_descriptive};
use crate::value::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Before,
    After,
}

/// A side is absent where the resource does not exist. Unknown parts are [`Value::Unknown`].
#[derive(Clone, Copy)]
pub struct Sides<'v> {
    pub before: Option<&'v Value>,
    pub after: Option<&'v Value>,
}

/// Whether both sides are attached to the same thing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Subject {
    Same,
    InDoubt,
    Other,
}

impl<'v> Sides<'v> {
    pub(super) fn is_update(self) -> bool {
        self.before.is_some() && self.after.is_some()
    }

    /// The values at a dotted path before and after, null for an absent side.
    pub(super) fn at(self, path: &str) -> [&'v Value; 2] {
        [self.before, self.after].map(|side| side.map_or(&Value::Null, |resource| at(resource, path)))
    }

    pub(super) fn differ_at(self, path: &str) -> bool {
        let [before, after] = self.at(path);
        after.has_unknown() || (before != after && !(before.is_empty() && after.is_empty()))
    }

    pub(super) fn has_secret_in(self, name: &str) -> bool {
        [self.before, self.after].into_iter().flatten().any(|it| it.is_secret() || it.at(name).has_secret())
    }

    pub(super) fn own_account(self) -> Option<&'v str> {
        let naming = ["arn", "owner_id"].into_iter().flat_map(|name| self.at(name));
        naming.filter_map(Value::as_str).find_map(account_in)
    }

    /// `rows` are all those of the type.
    pub(super) fn subject(self, row: &Row, rows: &[&Row]) -> Subject {
        let (Some(before), Some(after)) = (self.before, self.after) else { return Subject::Same };
        let mut paths = row.subject.clone();
        if row.has_open_subject() {
            paths = before.zip_members(after).into_iter().map(|(name, ..)| name).collect();
            paths.retain(|name| !is_descriptive(name) && !rows.iter().any(|row| row.reads(name)));
        }
        let compare = |path: &str| match self.at(path)[1].has_unknown() {
            true => Subject::InDoubt,
            false if self.differ_at(path) => Subject::Other,
            false => Subject::Same,
        };
        paths.into_iter().map(compare).max().unwrap_or(Subject::Same)
    }
}

/// The value at a dotted path, through blocks that occur once. All below an unknown is unknown.
pub fn at<'v>(resource: &'v Value, path: &str) -> &'v Value {
    path.split('.').fold(resource, |value, name| {
        let block = if let [only] = value.items() { only } else { value };
        if *block == Value::Unknown { block } else { block.at(name) }
    })
}

/// A list's items, or the value itself unless it is unset.
pub fn listed(value: &Value) -> &[Value] {
    match value {
        Value::List(items) => items,
        _ if value.is_blank() => &[],
        _ => std::slice::from_ref(value),
    }
}

/// The blocks of a list, or `None` if the list or one of them is unknown as a whole.
pub fn blocks(value: &Value) -> Option<&[Value]> {
    Some(listed(value)).filter(|blocks| blocks.iter().all(Value::is_map))
}

/// The AWS account that an id or an ARN names.
pub fn account_in(text: &str) -> Option<&str> {
    let account = if text.starts_with("arn:") { text.split(':').nth(4)? } else { text };
    (account.len() == 12 && account.bytes().all(|byte| byte.is_ascii_digit())).then_some(account)
}
