//! A policy as one sentence for each statement.

use super::lines::{Tone, WIDTH, Writer, labelled};
use super::values::{Position, show};
use crate::lang::child_path;
use crate::plan::report::{Hunk, StatementChange};
use crate::value::Value;

/// How many actions, resources or principals the heading of a changed statement names.
const NAMED_IN_HEADING: usize = 6;
const CURRENT_VERSION: &str = "2012-10-17";

/// A document is known by its shape, so that one in an output or in an uncatalogued argument reads well too.
pub fn is_policy(value: &Value) -> bool {
    let statements = alternatives(value.at("Statement"));
    !statements.is_empty() && statements.iter().all(has_effect) && !value.has_repeated_key()
}

pub fn is_statement(value: &Value) -> bool {
    has_effect(value) && !value.has_repeated_key()
}

fn has_effect(value: &Value) -> bool {
    matches!(value.at("Effect").as_str(), Some("Allow" | "Deny"))
}

fn alternatives(value: &Value) -> &[Value] {
    if let Value::List(items) = value { items } else { std::slice::from_ref(value) }
}

pub fn context(pieces: &[Value]) -> String {
    pieces.iter().map(|piece| piece.as_str().map_or_else(|| show(piece, false), str::to_owned)).collect()
}

impl Writer {
    pub fn policy(&mut self, at: Position, label: &str, policy: &Value) {
        for statement in alternatives(policy.at("Statement")) {
            self.statement(at, label, statement);
        }
        let is_usual = |key: &str, value: &Value| {
            key == "Statement" || (key == "Version" && value.as_str() == Some(CURRENT_VERSION))
        };
        let rest: Vec<_> =
            policy.members().iter().filter(|(key, value)| !is_usual(key, value)).cloned().collect();
        if !rest.is_empty() {
            self.value(at, label, &Value::Map(rest));
        }
    }

    /// A whole statement, on one line or two.
    pub fn statement(&mut self, at: Position, label: &str, statement: &Value) {
        let [what, whereto] = self.sentence(statement, usize::MAX - 1, true);
        let start = labelled(&with_sid(label, statement), &what);
        if whereto.is_empty() || start.len() + whereto.len() <= WIDTH {
            self.row(at, &(start + &whereto));
        } else {
            self.row(at, &start);
            self.row(at.inner(), whereto.trim_start());
        }
    }

    /// The edits of one statement or one role, under a heading that says what it grants.
    pub fn hunk_with_heading(&mut self, depth: u8, hunk: &Hunk) {
        let heading = match hunk.statement.as_deref() {
            // A statement that was masked whole has only its edits to show.
            Some((change, statement)) if statement.is_map() => match change {
                StatementChange::Added => {
                    return self.statement(Position::new(depth, Tone::Added), "statement", statement);
                }
                StatementChange::Removed => {
                    return self.statement(Position::new(depth, Tone::Removed), "statement", statement);
                }
                StatementChange::Changed => {
                    let names_actions = hunk.edits.iter().any(|edit| edit.path != "Action");
                    labelled(
                        &with_sid("statement", statement),
                        &self.sentence(statement, NAMED_IN_HEADING, names_actions).concat(),
                    )
                }
            },
            _ => context(&hunk.context),
        };
        self.push(depth, Tone::Plain, heading);
        self.edits(depth + 1, ["", ""], hunk.shown(), true);
    }

    /// Such as `Allow s3:GetObject` and ` on arn:aws:s3:::b/* for * if Bool aws:SecureTransport = true`.
    fn sentence(&mut self, statement: &Value, limit: usize, names_actions: bool) -> [String; 2] {
        let mut parts: [String; 5] = Default::default();
        parts[0] =
            statement.get("Effect").map_or_else(|| "no Effect".to_owned(), |effect| show(effect, true));
        for (key, value) in statement.members() {
            let (slot, words, text) =
                match (key.as_str(), value) {
                    ("Sid" | "Effect", _) => continue,
                    ("Action", _) if !names_actions => continue,
                    ("Action", _) => (0, " ", self.listed(value, limit)),
                    ("NotAction", _) => (0, " all actions but ", self.listed(value, limit)),
                    ("Resource", _) => (1, " on ", self.listed(value, limit)),
                    ("NotResource", _) => (1, " on all but ", self.listed(value, limit)),
                    ("Principal", _) => (2, " for ", self.principals(value, limit)),
                    ("NotPrincipal", _) => (2, " for all but ", self.principals(value, limit)),
                    ("Condition", Value::Map(operators)) if value.children().all(Value::is_map) => {
                        let mut tests = Vec::new();
                        for (operator, keys) in operators {
                            tests.extend(keys.members().iter().map(|(key, values)| {
                                format!("{key} {operator} {}", self.listed(values, limit))
                            }));
                        }
                        (3, if tests.is_empty() { "" } else { " if " }, tests.join(" and "))
                    }
                    _ => (4, ", ", format!("{}: {}", child_path("", key), show(value, false))),
                };
            parts[slot].extend([words, &text]);
        }
        [std::mem::take(&mut parts[0]), parts.concat()]
    }

    fn principals(&mut self, principals: &Value, limit: usize) -> String {
        if principals.members().is_empty() {
            return self.listed(principals, limit);
        }
        let of_kind = |(kind, values): &(String, Value)| format!("{kind} {}", self.listed(values, limit));
        principals.members().iter().map(of_kind).collect::<Vec<_>>().join(" and ")
    }

    fn listed(&mut self, values: &Value, limit: usize) -> String {
        let mut names: Vec<_> = alternatives(values).iter().map(|value| show(value, true)).collect();
        let (count, shown) = (names.len(), self.limit(names.len(), limit));
        if shown < count {
            // A wildcard grants the most.
            names.sort_by_key(|name| !name.contains('*'));
            self.is_partial = true;
            return format!("{} and {} more (-v)", names[..shown].join(", "), count - shown);
        }
        if names.is_empty() { "[]".to_owned() } else { names.join(", ") }
    }
}

fn with_sid(label: &str, statement: &Value) -> String {
    match statement.at("Sid") {
        sid if sid.is_blank() => label.to_owned(),
        sid => [label, " ", &show(sid, true)].concat().trim_start().to_owned(),
    }
}
