//! What it means if a mismatch lasts. In one plan, each of these looks just like an author's edit.

use super::kind::{is_unset, says_nothing};
use super::mismatch::Mismatch;
use crate::lang::{Descent, keys_of};
use crate::text::words_of;
use crate::value::Value;

/// How the keys start that clouds add to tags and labels, unless they start with a domain.
const VENDOR_PREFIXES: &[&str] = &["aws:", "goog-", "hidden-", "ms-resource-"];

/// An argument with such a word in its name changes in order to set off a deployment or a replacement.
#[rustfmt::skip]
const TRIGGER_WORDS: &[&str] = &[
    "checksum", "crc32c", "digest", "etag", "hash", "keepers", "md5", "md5hash", "sha", "sha1", "sha256", "sha512",
    "trigger", "triggers",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lasting {
    FilledIn,
    NotReturned,
}

impl Lasting {
    pub fn fact(self) -> &'static str {
        match self {
            Self::FilledIn => "the service has a value that the source does not set",
            Self::NotReturned => "the source sets a value that comes back unset, empty or zero",
        }
    }
}

impl Mismatch {
    /// `None` if both sides have a value, or neither has.
    pub fn lasting(&self) -> Option<Lasting> {
        let [stored, planned] =
            [&self.stored, &self.planned].map(|side| side.as_ref().unwrap_or(&Value::Null));
        // Of a secret, this tells no more than that there is one.
        let is_missing = |side: &Value| is_unset(&side.revealed());
        match (is_missing(stored) || says_nothing(stored), is_missing(planned)) {
            _ if self.is_lone_item() && self.stored.is_some() => Some(Lasting::FilledIn),
            _ if self.is_lone_item() => Some(Lasting::NotReturned),
            (false, true) => Some(Lasting::FilledIn),
            (true, false) => Some(Lasting::NotReturned),
            _ => None,
        }
    }

    /// Whether it is at a key such as `run.googleapis.com/operation-id`, which the service keeps for itself.
    pub fn is_at_vendor_key(&self) -> bool {
        let Some(Descent::Key(key)) = self.steps.last() else { return false };
        key.split_once('/').is_some_and(|(domain, _)| domain.contains('.'))
            || VENDOR_PREFIXES.iter().any(|prefix| key.starts_with(prefix))
    }
}

/// Whether the value at a place is a hash or a trigger. Ignoring it would stop all deployments.
pub fn is_trigger(steps: &[Descent]) -> bool {
    keys_of(steps).flat_map(words_of).any(|word| TRIGGER_WORDS.contains(&word.as_str()))
}
