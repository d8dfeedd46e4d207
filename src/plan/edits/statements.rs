//! A changed IAM policy as what it means: which statement gains or loses what.

use super::values::add_edits;
use crate::compare::{Pairing, unmatched};
use crate::iam::{Element, Position};
use crate::lang::child_path;
use crate::plan::report::{Hunk, StatementChange, ValueEdit};
use crate::value::Value;

/// How many resources or principals a statement's heading names.
const NAMED_IN_HEADING: usize = 3;

/// Compares two canonical documents. The new one may have holes.
pub fn hunks(before: &Value, after: &Value) -> Vec<Hunk> {
    let is_list_of_statements = |value: &Value| match value {
        Value::List(statements) => statements.iter().all(Value::is_map),
        other => *other == Value::Null,
    };
    let pairs_up = [before, after]
        .iter()
        .all(|document| is_list_of_statements(document.at("Statement")) && !document.has_repeated_key());
    let mut outside = Vec::new();
    if !pairs_up || !before.is_map() || !after.is_map() {
        add_edits("", Some(before), Some(after), &mut outside);
        return Hunk::plain(outside);
    }
    for (key, old, new) in before.zip_members(after).into_iter().filter(|(key, ..)| *key != "Statement") {
        add_edits(&child_path("", key), old, new, &mut outside);
    }
    let mut hunks = Hunk::plain(outside);
    let (old, new) = (before.at("Statement").items(), after.at("Statement").items());
    let mut pairing = Pairing::of(old, new, |statement| statement.at("Sid").as_str());
    if let ([_], [_]) = (old, new) {
        pairing.join(0, 0);
    }
    for (statement, partner) in new.iter().zip(&pairing.old_of_new) {
        match partner.map(|at| &old[at]) {
            Some(partner) if partner == statement => {}
            Some(partner) => hunks.push(hunk("statement", statement, Some(partner), Some(statement))),
            None => hunks.push(hunk("new statement", statement, None, Some(statement))),
        }
    }
    hunks.extend(pairing.removed().map(|at| hunk("removed statement", &old[at], Some(&old[at]), None)));
    hunks
}

fn hunk(title: &str, statement: &Value, before: Option<&Value>, after: Option<&Value>) -> Hunk {
    let mut edits = Vec::new();
    compare(Some(Position::Statement), "", before, after, &mut edits);
    if before.is_none() || after.is_none() {
        edits.retain(|edit| edit.path != "Sid" && edit.path != "Effect");
    }
    let change = match (before, after) {
        (None, _) => StatementChange::Added,
        (_, None) => StatementChange::Removed,
        _ => StatementChange::Changed,
    };
    // Most edits add an action, and the heading says all else about most statements.
    let is_in_heading = |(key, value): &(String, Value)| match key.as_str() {
        "Sid" | "Effect" | "Action" => true,
        "Resource" => alternatives(value).len() <= NAMED_IN_HEADING,
        _ => false,
    };
    let says_enough = change == StatementChange::Changed
        && edits.iter().all(|edit| edit.path == "Action")
        && statement.members().iter().all(is_in_heading);
    let whole = if says_enough { None } else { Some(Box::new((change, statement.clone()))) };
    Hunk { context: heading(title, statement), edits, statement: whole, ..Hunk::default() }
}

fn compare(
    position: Option<Position>,
    path: &str,
    before: Option<&Value>,
    after: Option<&Value>,
    edits: &mut Vec<ValueEdit>,
) {
    let both = |test: fn(&Value) -> bool| before.into_iter().chain(after).all(test);
    let (old, new) = (before.unwrap_or(&Value::Null), after.unwrap_or(&Value::Null));
    let count = edits.len();
    match position {
        _ if before == after => return,
        Some(Position::Values(_)) if both(|value| matches!(value, Value::List(_))) => {
            compare_values(path, old.items(), new.items(), edits);
        }
        Some(position) if both(Value::is_map) => {
            for (key, old, new) in old.zip_members(new) {
                compare(position.under_key(key), &child_path(path, key), old, new, edits);
            }
        }
        _ => {}
    }
    if edits.len() == count {
        edits.push(ValueEdit::new(path, before, after));
    }
}

fn compare_values(path: &str, old: &[Value], new: &[Value], edits: &mut Vec<ValueEdit>) {
    let (mut removed, added) = unmatched(old, new);
    // Where there are holes enough, each missing value may be what one of them turns out to be.
    let holes = added.iter().filter(|&&at| new[at] == Value::Unknown).count();
    if removed.len() > holes {
        edits.extend(removed.drain(..).map(|at| ValueEdit::new(path, Some(&old[at]), None)));
    }
    let mut covered = removed.into_iter().map(|at| &old[at]);
    for value in added.into_iter().map(|at| &new[at]) {
        let before = if *value == Value::Unknown { covered.next() } else { None };
        edits.push(ValueEdit::new(path, before, Some(value)));
    }
}

/// Such as `statement Read: Allow on arn:aws:s3:::reports to lambda.amazonaws.com`.
fn heading(title: &str, statement: &Value) -> Vec<Value> {
    let mut pieces = vec![title.into()];
    if let Some(sid) = statement.get("Sid") {
        pieces.extend([" ".into(), sid.clone()]);
    }
    pieces.extend([": ".into(), statement.get("Effect").cloned().unwrap_or_else(|| "no Effect".into())]);
    let members = || statement.members().iter().rev();
    for (key, value) in members() {
        let (preposition, values): (&str, Vec<&Value>) = match Position::Statement.under_key(key) {
            Some(Position::Values(Element::Resource)) => (" on ", alternatives(value).iter().collect()),
            Some(Position::Principals) if value.is_map() => {
                (" for ", value.children().flat_map(alternatives).collect())
            }
            Some(Position::Principals) => (" for ", vec![value]),
            _ => continue,
        };
        pieces.push([preposition, if key.starts_with("Not") { "all but " } else { "" }].concat().into());
        for (at, value) in values.iter().take(NAMED_IN_HEADING).enumerate() {
            if at > 0 {
                pieces.push(", ".into());
            }
            pieces.push((*value).clone());
        }
        if values.len() > NAMED_IN_HEADING {
            pieces.push(format!(" and {} more", values.len() - NAMED_IN_HEADING).into());
        }
    }
    pieces.extend(statement.get("Condition").map(|_| ", with a condition".into()));
    pieces
}

fn alternatives(value: &Value) -> &[Value] {
    match value {
        Value::List(items) => items,
        lone => std::slice::from_ref(lone),
    }
}
