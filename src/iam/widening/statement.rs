//! A statement in canonical form, as a rule.

use super::condition::read_conditions;
use crate::region::{Effect, Glob, Member, Region, Rule, Set, Test, Token};
use crate::value::Value;

/// The field whose members are actions in lower case.
pub const ACTION: &str = "Action";
/// The field whose members are a type and an id, such as `AWS:arn:aws:iam::111111111111:root`.
pub const PRINCIPAL: &str = "Principal";
const RESOURCE: &str = "Resource";

/// What `${aws:username}` is, which the policy's `Version` decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dollars {
    Text,
    Variables,
}

/// `None` for a statement outside the grammar.
pub fn read_statement(statement: &Value, dollars: Dollars) -> Option<Rule> {
    let is_in_grammar = |key: &str| {
        matches!(key, "Sid" | "Effect" | "Condition")
            || [ACTION, PRINCIPAL, RESOURCE].contains(&key.strip_prefix("Not").unwrap_or(key))
    };
    if !statement.members().iter().all(|(key, _)| is_in_grammar(key)) {
        return None;
    }
    let effect = match statement.at("Effect").as_str()? {
        "Allow" => Effect::Allow,
        "Deny" => Effect::Deny,
        _ => return None,
    };
    let resource = |text: &str| pattern(text, Token::wild, dollars);
    let mut tests = vec![
        element(statement, [ACTION, "NotAction"], |actions| values(actions, action))?,
        element(statement, [RESOURCE, "NotResource"], |resources| values(resources, resource))?,
        element(statement, [PRINCIPAL, "NotPrincipal"], principals)?,
    ];
    tests.extend(read_conditions(statement.at("Condition"), dollars)?);
    Some(Rule { effect, priority: 0, region: Region::from_iter(tests) })
}

fn element(
    statement: &Value,
    [name, negated]: [&'static str; 2],
    read: impl Fn(&Value) -> Option<Set>,
) -> Option<Test> {
    match (statement.at(name), statement.at(negated)) {
        // Left out, it stands for whatever the policy is attached to, which is not the same as `*`.
        (Value::Null, Value::Null) => Some(Test::of(name, Member::Name(String::new()))),
        (listed, Value::Null) => Some(Test::of(name, read(listed)?)),
        (Value::Null, excepted) => Some(Test { excludes: true, ..Test::of(name, read(excepted)?) }),
        _ => None,
    }
}

/// `None` for an empty list, which services refuse or read in ways of their own.
pub fn values(list: &Value, read: impl Fn(&str) -> Member) -> Option<Set> {
    let member = |value: &Value| match value {
        Value::Unknown => Some(Member::Hole),
        _ => value.as_str().map(&read),
    };
    match list {
        Value::List(items) if !items.is_empty() => items.iter().map(member).collect(),
        _ => member(list).map(Set::from),
    }
}

fn action(text: &str) -> Member {
    if text == "*:*" { Member::Everything } else { Glob::wild(&text.to_ascii_lowercase()).into() }
}

/// Reads text in which `token` says what a character means outside `${…}`.
pub fn pattern(text: &str, token: fn(char) -> Token, dollars: Dollars) -> Member {
    if dollars == Dollars::Text || !text.contains('$') {
        return Glob::read(text, token).into();
    }
    let mut glob = Glob::default();
    let mut rest = text;
    while let Some((plain, opened)) = rest.split_once("${") {
        let Some((name, after)) = opened.split_once('}') else { return Member::Formula(text.to_owned()) };
        glob = glob.then_text(plain, token);
        glob = match name {
            "*" | "?" | "$" => glob.then_text(name, Token::Character),
            _ => glob.then(Token::Variable(name.into())),
        };
        rest = after;
    }
    glob.then_text(rest, token).into()
}

fn principals(by_type: &Value) -> Option<Set> {
    match by_type {
        Value::Unknown => return Some(Member::Hole.into()),
        Value::String(text) if text == "*" => return Some(Member::Everything.into()),
        _ => {}
    }
    let mut members = Vec::new();
    for (kind, ids) in by_type.members() {
        for id in values(ids, |id| Member::Name(id.to_owned()))?.members() {
            match id {
                Member::Name(id) => members.extend(principal(kind, id)),
                hole => members.push(hole.clone()),
            }
        }
    }
    (!members.is_empty()).then(|| Set::from_iter(members))
}

/// A variable stands for those whom a principal may include as well, so that replacing it by one of them is neither
/// narrower nor wider. An account's root lets in the roles that the account allows, and a named role needs no such
/// leave. Whether `{"AWS": "*"}` is all that `"*"` is depends on the service.
fn principal(kind: &str, id: &str) -> Vec<Member> {
    let perhaps_after = |start| Member::from(Glob::literal(start).then(Token::Variable("principal".into())));
    let name = format!("{kind}:{id}");
    match (kind, id) {
        ("AWS" | "*", "*") => vec![Glob::wild("AWS:*").into(), perhaps_after(""), Member::Name(name)],
        ("AWS", _) if id.ends_with(":root") => {
            vec![perhaps_after(name.trim_end_matches("root")), Member::Name(name)]
        }
        _ => vec![Member::Name(name)],
    }
}
