//! Which way a resource's change moves access, and at what risk.
//!
//! `rows.tsv` says which reader understands which attributes of a type. A reader turns each side into the rules of
//! [`crate::region`], which compares them. What no row names is unknown.

mod assessment;
mod attachment;
mod azure;
mod firewall;
mod google;
mod grant;
mod kubernetes;
mod marks;
mod policy;
mod policy_risks;
#[cfg(test)]
mod properties;
mod rows;
mod scale;
mod sides;
#[cfg(test)]
mod tests;

pub use assessment::{Assessment, RemarkKind, Risk};
pub use rows::DirectionRows;
use rows::{Reader, Row, Traits};
use sides::Subject;
pub use sides::{Side, Sides, account_in};

pub use crate::region::Direction;
use crate::value::Value;

/// What the rest of the plan knows.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The id of the AWS account that the plan changes. The resource's own ARN comes first.
    pub account: Option<&'a str>,
    /// The policy that an ARN or an id in an attribute names on one side, as text or as a document. The ARN may be
    /// unknown, when only the configuration tells which policy is meant.
    pub policy_text: &'a dyn Fn(Side, &str, &Value) -> Option<Value>,
}

/// Assesses the change of one resource. `changed` names its top-level attributes that changed and are access.
pub fn assess(rows: &DirectionRows, sides: Sides, changed: &[&str], context: Context) -> Assessment {
    let rows = &rows.0;
    let [before, after] =
        [sides.before, sides.after].map(|side| side.filter(|it| it.has_secret()).map(Value::revealed));
    let clear = Sides { before: before.as_ref().or(sides.before), after: after.as_ref().or(sides.after) };
    let context = Context { account: clear.own_account().or(context.account), ..context };

    let mut whole = Assessment::default();
    // Every AWS resource has a region, which only says something when it changes.
    let is_understood = |name: &str| {
        rows.iter().any(|row| row.understands(name))
            || (name == "region" && !rows.is_empty() && !sides.is_update())
    };
    for attribute in changed.iter().filter(|attribute| !is_understood(attribute)) {
        whole.add(Assessment::of(Direction::Unknown).with(RemarkKind::NotUnderstood, Some(attribute)));
    }
    for row in rows {
        let subject = clear.subject(row, rows);
        if subject == Subject::Same && !changed.iter().any(|attribute| row.is_about(attribute)) {
            continue;
        }
        let mut part = assess_row(row, clear, subject, context);
        if row.names.iter().any(|name| sides.has_secret_in(name)) {
            part.mask();
        }
        whole.add(part);
    }
    whole
}

fn assess_row(row: &Row, sides: Sides, subject: Subject, context: Context) -> Assessment {
    match subject {
        Subject::Same => read(row, sides, context),
        Subject::InDoubt => read(row, sides, context).at_least(Direction::Unknown),
        // A policy that moves to another role is taken from one and given to the other.
        Subject::Other => {
            let mut both = read(row, Sides { after: None, ..sides }, context);
            both.add(read(row, Sides { before: None, ..sides }, context));
            both
        }
    }
}

fn read(row: &Row, sides: Sides, context: Context) -> Assessment {
    if row.traits.contains(Traits::OWN) && sides.after.is_none() {
        return Assessment::of(Direction::Narrower);
    }
    let found = match row.reader {
        Reader::Policy => policy::document(row, sides, context),
        Reader::InlinePolicies => policy::inline(row, sides, context),
        Reader::Ceiling => policy::ceiling(row, sides),
        Reader::Boundary => policy::boundary(row, sides, context),
        Reader::Attachment => attachment::assess(row, sides, context),
        Reader::Grant => grant::assess(row, sides, context),
        Reader::GoogleBinding => google::binding(row, sides),
        Reader::GooglePolicy => google::policy(sides),
        Reader::AzureAssignment => azure::assignment(sides),
        Reader::AzureDefinition => azure::definition(sides),
        Reader::KubernetesRole => kubernetes::role(sides),
        Reader::KubernetesBinding => kubernetes::binding(sides),
        Reader::Firewall(kind) => firewall::assess(kind, row, sides),
        Reader::Scale => scale::assess(row, sides),
        Reader::Identity => scale::identity(row, sides),
        Reader::Opaque => scale::opaque(row, sides),
        Reader::Harmless => Assessment::default(),
    };
    if involves_unseen(row, sides) {
        return found.at_least(Direction::Unknown).with(RemarkKind::UnseenDefault, None);
    }
    found
}

/// Whether on one side something applies that the plan does not show, such as the default policy of a KMS key.
fn involves_unseen(row: &Row, sides: Sides) -> bool {
    let is_unset = |side: Option<&Value>| side.is_some_and(|it| sides::at(it, row.attribute()).is_empty());
    (row.traits.contains(Traits::ADOPTS) && !sides.is_update())
        || (row.traits.contains(Traits::DEFAULT) && is_unset(sides.before) != is_unset(sides.after))
}
