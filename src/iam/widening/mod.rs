//! Whether one policy grants more than another, from their patterns alone.

mod condition;
mod statement;
#[cfg(test)]
mod tests;

use foldhash::HashSet;

use super::Spellings;
use crate::region::{Comparison, Direction, Effect, Outcome, Rule};
use crate::value::Value;
pub use statement::{ACTION, PRINCIPAL};
use statement::{Dollars, read_statement};

/// False only if `new` provably grants nothing that `old` does not.
pub fn may_widen(old: &Value, new: &Value) -> bool {
    // No policy at all allows nothing in one argument, and everything in another.
    let is_missing = [old, new].iter().any(|policy| policy.get("Statement").is_none());
    is_missing
        || PolicyChange::new(vec![old.clone()], vec![new.clone()]).outcome().direction > Direction::Narrower
}

/// The policies that apply together before a change, and those after it.
pub struct PolicyChange {
    pub old: Vec<Rule>,
    pub new: Vec<Rule>,
    /// In canonical form.
    new_documents: Vec<Value>,
    /// A part that went cannot be read. It may have allowed or denied anything.
    loses_unread: bool,
    gains_unread: bool,
}

impl PolicyChange {
    /// Each policy is JSON text or a parsed document, in which any part may be [`Value::Unknown`].
    pub fn new(mut old: Vec<Value>, mut new: Vec<Value>) -> Self {
        for policy in old.iter_mut().chain(&mut new) {
            match policy.document_or_empty() {
                Some(document) => *policy = document,
                None => policy.sort_keys(),
            }
        }
        let spellings = Spellings::of(new.iter().chain(&old));
        for policy in old.iter_mut().chain(&mut new) {
            spellings.canonicalize(policy);
        }

        let mut before = Reading::of(&old);
        let after = Reading::of(&new);
        let gains_unread = after.has_unread_beyond(&before);
        if gains_unread {
            // The unread part may deny the same, so no Deny can be said to go.
            before.rules.retain(|rule| rule.effect == Effect::Allow);
        }
        let loses_unread = before.has_unread_beyond(&after);
        Self { old: before.rules, new: after.rules, new_documents: new, loses_unread, gains_unread }
    }

    /// The actions of the new policies, as their authors wrote them.
    pub fn written_actions(&self) -> impl DoubleEndedIterator<Item = &str> {
        let statements = self.new_documents.iter().flat_map(|policy| policy.at("Statement").items());
        statements.flat_map(|statement| statement.at(ACTION).items()).filter_map(Value::as_str)
    }

    pub fn comparison(&self) -> Comparison<'_> {
        Comparison::new(&self.old, &self.new)
    }

    pub fn outcome(&self) -> Outcome {
        self.outcome_of(&self.comparison())
    }

    /// As [`Self::outcome`], for a caller that has more to ask of the comparison.
    pub fn outcome_of(&self, comparison: &Comparison) -> Outcome {
        if self.loses_unread {
            return Outcome { direction: Direction::Unknown, ..Outcome::default() };
        }
        let mut outcome = comparison.outcome();
        if self.gains_unread {
            outcome.direction = outcome.direction.max(Direction::Unknown);
        }
        outcome
    }
}

#[derive(Default)]
struct Reading<'v> {
    rules: Vec<Rule>,
    /// Statements and whole documents outside the grammar, with what `${` means in them.
    unread: HashSet<(&'v Value, Dollars)>,
}

impl<'v> Reading<'v> {
    fn of(policies: &'v [Value]) -> Self {
        let mut reading = Self::default();
        for policy in policies {
            let Some(dollars) = dollars_in(policy) else {
                reading.unread.insert((policy, Dollars::Text));
                continue;
            };
            for statement in policy.at("Statement").items() {
                match read_statement(statement, dollars) {
                    Some(rule) => reading.rules.push(rule),
                    None => drop(reading.unread.insert((statement, dollars))),
                }
            }
        }
        reading
    }

    /// An unread part that both sides have decides the same on both, whatever it means.
    fn has_unread_beyond(&self, other: &Self) -> bool {
        self.unread
            .iter()
            .any(|part| part.0.has_unknown() || part.0.has_secret() || !other.unread.contains(part))
    }
}

/// `None` for a document outside the grammar.
fn dollars_in(policy: &Value) -> Option<Dollars> {
    let is_in_grammar = |(key, value): &(String, Value)| match key.as_str() {
        "Statement" => matches!(value, Value::List(_) | Value::Null),
        key => matches!(key, "Id" | "Version"),
    };
    if !policy.is_map() || policy.has_repeated_key() || !policy.members().iter().all(is_in_grammar) {
        return None;
    }
    match policy.at("Version") {
        Value::Null => Some(Dollars::Text),
        version => match version.as_str()? {
            "2008-10-17" => Some(Dollars::Text),
            "2012-10-17" => Some(Dollars::Variables),
            _ => None,
        },
    }
}
