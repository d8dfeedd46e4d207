//! From the differences of a plan to edits that might end them. Nothing here asks who else reads a literal.

mod ignore;
mod order;
mod values;

use super::Reason;
use super::edits::SourceEdit;
use super::evaluation::ObjectId;
use super::outcome::HandEdit;
use crate::diagnostic::Level;
use crate::diff::Lasting;
use crate::eval::Spot;
use crate::lang::ValuePath;
pub use ignore::{ignore_changes, ignored_in};
pub use order::order;
pub use values::values;

/// One place in one resource instance.
#[derive(Clone)]
pub struct Subject {
    pub address: String,
    /// The address without the key of the instance.
    pub block: String,
    /// Empty for the whole resource. Its keys may be part of a secret.
    pub path: ValuePath,
    /// Both, as far as they may be printed.
    pub name: String,
    pub is_sensitive: bool,
    /// Whether `ignore_changes` for its argument could hide a grant.
    pub may_hide_grant: bool,
    /// What it means if this difference lasts, where the two values tell.
    pub lasting: Option<Lasting>,
}

/// Edits that are made together or not at all.
pub struct Proposal {
    pub object: ObjectId,
    pub subject: Subject,
    pub edits: Vec<SourceEdit>,
    /// The places in the object that the edited source must give the API's value.
    pub effects: Vec<ValuePath>,
    /// For `ignore_changes`, what it covers in each instance.
    pub ignored: Vec<Ignored>,
    /// What to say if they are made.
    pub notes: Vec<Note>,
    /// What to say if they are not.
    pub by_hand: Vec<HandEdit>,
}

pub struct Ignored {
    pub subject: Subject,
    /// Whether the path also covers values that do not differ.
    pub covers_more: bool,
}

/// A sentence about an edit, such as `aws_lb.a.zones` `takes the API's order`.
pub struct Note {
    pub at: Spot,
    pub level: Level,
    pub name: String,
    pub predicate: String,
}

pub struct Refusal {
    pub subject: Subject,
    pub at: Option<Spot>,
    pub reason: Reason,
    pub by_hand: Vec<HandEdit>,
}

#[derive(Default)]
pub struct Proposals {
    pub made: Vec<Proposal>,
    pub refused: Vec<Refusal>,
}

impl Proposals {
    fn refuse(&mut self, subject: Subject, block: Option<&Spot>, reason: Reason) {
        self.refused.push(Refusal { subject, at: block.cloned(), reason, by_hand: Vec::new() });
    }
}

impl Proposal {
    pub fn refused(&self, reason: Reason) -> Refusal {
        let at = self.edits.first().map(|edit| edit.spot.clone());
        Refusal { subject: self.subject.clone(), at, reason, by_hand: self.by_hand.clone() }
    }
}
