//! How much of a file a diff may show without giving a sensitive value away.

use std::path::Path;
use std::rc::Rc;

use foldhash::HashSet;

use crate::eval::Spot;
use crate::text::{line_end, line_start};
use crate::tfjson::Secrets;

/// From most to least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Disclosure {
    WithContext,
    ChangedLines,
    Nothing,
}

#[derive(Default)]
pub struct SensitiveText {
    pub values: Secrets,
    /// The real paths of the files in which a sensitive or ephemeral value is written.
    pub files: HashSet<Rc<Path>>,
    /// The calls of `sensitive()` on a literal.
    pub calls: Vec<Spot>,
    /// Whether the source or a plan marks anything as sensitive or ephemeral.
    pub may_exist: bool,
}

impl SensitiveText {
    pub fn disclosure(&self, path: &Path, old: &[u8], new: &[u8]) -> Disclosure {
        let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
        let (start, end) = (line_start(old, head), line_end(old, old.len() - tail));
        let is_shown =
            |call: &Spot| *call.path == *path && call.span.start() < end && start < call.span.end();
        let has_secret = self.files.contains(path) || self.values.occur_in(&String::from_utf8_lossy(old));
        if has_secret || self.calls.iter().any(is_shown) {
            return Disclosure::Nothing;
        }
        if self.may_exist { Disclosure::ChangedLines } else { Disclosure::WithContext }
    }
}
