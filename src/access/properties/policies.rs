use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::json;

use super::{Decision, Direction, Truth, check, direction, edited};

const ACTION_PATTERNS: &[&str] = &["a", "B", "ab", "a*", "*b", "a?", "?", "*"];
const RESOURCE_PATTERNS: &[&str] = &["x", "y", "xy", "x*", "*", "x${name}"];
const ACTIONS: &[&str] = &["a", "b", "c", "ab", "ac", "cb", "cc", "acb", "acc"];
const RESOURCES: &[&str] = &["x", "y", "z", "xx", "xy", "xz", "xxy"];
const NAMES: &[&str] = &["x", "y", "xy", "z", "x*"];
const TAG_SETS: &[&[&str]] = &[&[], &["x"], &["y"], &["z"], &["xy"], &["x", "y"], &["x", "z"], &["y", "z"]];

#[derive(Clone, Debug)]
struct Element {
    is_negated: bool,
    values: Vec<&'static str>,
}

#[derive(Clone, Debug)]
struct Condition {
    operator: String,
    key: &'static str,
    values: Vec<&'static str>,
}

#[derive(Clone, Debug)]
struct Statement {
    allows: bool,
    action: Element,
    resource: Element,
    principal: Element,
    condition: Option<Condition>,
}

fn element(values: &'static [&'static str]) -> impl Strategy<Value = Element> {
    (prop::bool::weighted(0.15), subsequence(values, 1..=2))
        .prop_map(|(is_negated, values)| Element { is_negated, values })
}

fn condition() -> impl Strategy<Value = Condition> {
    let kind = |key, operators: &'static [&'static str], values: &'static [&'static str], suffix| {
        let operator = (select(operators), select(vec!["", "", suffix]));
        (operator, subsequence(values, 1..=2)).prop_map(move |((name, suffix), values)| Condition {
            operator: format!("{name}{suffix}"),
            key,
            values,
        })
    };
    let of_text = &["StringEquals", "StringNotEquals", "StringLike", "StringNotLike"];
    let of_sets = &["ForAnyValue:StringEquals", "ForAllValues:StringEquals", "ForAnyValue:StringNotEquals"];
    let null = select(vec!["true", "false"]).prop_map(|flag| Condition {
        operator: "Null".to_owned(),
        key: "name",
        values: vec![flag],
    });
    prop_oneof![
        3 => kind("name", of_text, &["x", "y", "x*"], "IfExists"),
        1 => kind("tags", of_sets, &["x", "y"], ""),
        1 => kind("ip", &["IpAddress", "NotIpAddress"], &["0.0.0.0/30", "0.0.0.0/31", "0.0.0.2/31"], "IfExists"),
        1 => kind("size", &["NumericLessThan", "NumericGreaterThanEquals", "NumericNotEquals"], &["1", "3"], ""),
        1 => null,
    ]
}

fn statement() -> impl Strategy<Value = Statement> {
    let elements = (element(ACTION_PATTERNS), element(RESOURCE_PATTERNS), element(&["p", "q", "*"]));
    (prop::bool::weighted(0.7), elements, prop::option::weighted(0.35, condition())).prop_map(
        |(allows, (action, resource, principal), condition)| Statement {
            allows,
            action,
            resource,
            principal,
            condition,
        },
    )
}

fn edit(old: Statement, donor: Statement, part: usize) -> Statement {
    match part {
        0 => Statement { allows: donor.allows, ..old },
        1 | 2 => Statement { action: donor.action, ..old },
        3 => Statement { resource: donor.resource, ..old },
        4 => Statement { principal: donor.principal, ..old },
        _ => Statement { condition: donor.condition, ..old },
    }
}

fn resource_with(statements: &[Statement]) -> serde_json::Value {
    let write = |statement: &Statement| {
        let key = |name, element: &Element| format!("{}{name}", if element.is_negated { "Not" } else { "" });
        let principals = &statement.principal.values;
        let mut written = json!({
            "Effect": if statement.allows { "Allow" } else { "Deny" },
            key("Action", &statement.action): statement.action.values,
            key("Resource", &statement.resource): statement.resource.values,
            key("Principal", &statement.principal):
                if principals.contains(&"*") { json!("*") } else { json!({ "AWS": principals }) },
        });
        if let Some(Condition { operator, key, values }) = &statement.condition {
            written["Condition"] = json!({ operator: { *key: values } });
        }
        written
    };
    let policy =
        json!({ "Version": "2012-10-17", "Statement": Vec::from_iter(statements.iter().map(write)) });
    json!({ "policy": policy.to_string() })
}

fn is_like(pattern: &[u8], text: &[u8]) -> bool {
    match (pattern, text) {
        ([b'*', rest @ ..], _) => (0..=text.len()).any(|skipped| is_like(rest, &text[skipped..])),
        ([wanted, rest @ ..], [found, others @ ..]) => {
            (wanted == found || *wanted == b'?') && is_like(rest, others)
        }
        _ => pattern.is_empty() && text.is_empty(),
    }
}

/// The condition keys of a request.
#[derive(Clone, Copy, Default)]
struct Keys {
    name: Option<&'static str>,
    tags: &'static [&'static str],
    ip: Option<u8>,
    size: Option<u8>,
}

impl Element {
    fn admits(&self, matches: impl Fn(&str) -> bool) -> bool {
        self.values.iter().any(|value| matches(value)) != self.is_negated
    }
}

impl Condition {
    fn holds(&self, keys: Keys) -> bool {
        let is_listed = |value: &&str| self.values.contains(value);
        let any = |matches: &dyn Fn(&str) -> bool| self.values.iter().any(|value| matches(value));
        let number = |text: &str| text.parse::<u8>().unwrap();
        let is_in = |ip: u8, range: &str| {
            let (start, length) = range.trim_start_matches("0.0.0.").split_once('/').unwrap();
            (number(start)..number(start) + (1 << (32 - number(length)))).contains(&ip)
        };
        let matched = match self.operator.trim_end_matches("IfExists") {
            "Null" => return keys.name.is_none() == (self.values == ["true"]),
            "ForAnyValue:StringEquals" => return keys.tags.iter().any(is_listed),
            "ForAllValues:StringEquals" => return keys.tags.iter().all(is_listed),
            "ForAnyValue:StringNotEquals" => return !keys.tags.iter().all(is_listed),
            "StringEquals" | "StringNotEquals" => keys.name.as_ref().map(is_listed),
            "StringLike" | "StringNotLike" => {
                keys.name.map(|name| any(&|it| is_like(it.as_bytes(), name.as_bytes())))
            }
            "IpAddress" | "NotIpAddress" => keys.ip.map(|ip| any(&|range| is_in(ip, range))),
            "NumericLessThan" => keys.size.map(|size| any(&|it| size < number(it))),
            "NumericGreaterThanEquals" => keys.size.map(|size| any(&|it| size >= number(it))),
            _ => keys.size.map(|size| any(&|it| size == number(it))),
        };
        let is_negated = self.operator.contains("Not");
        matched.map_or(is_negated || self.operator.ends_with("IfExists"), |matched| matched != is_negated)
    }
}

impl Statement {
    /// A bit for each pair of an action and a resource that it applies to, whatever its principal and condition.
    fn reach(&self, name: Option<&str>) -> u64 {
        let is_resource = |pattern: &str, resource: &str| match name {
            // A `*` in the value of a variable is no wildcard, and no resource has one.
            Some(name) if !name.contains('*') => {
                is_like(pattern.replace("${name}", name).as_bytes(), resource.as_bytes())
            }
            _ => !pattern.contains('$') && is_like(pattern.as_bytes(), resource.as_bytes()),
        };
        let resources = RESOURCES.iter().map(|resource| self.resource.admits(|it| is_resource(it, resource)));
        let row = resources.fold(0, |bits, admits| bits << 1 | u64::from(admits));
        ACTIONS.iter().fold(0, |bits, action| {
            let admits = self.action.admits(|it| is_like(it.to_lowercase().as_bytes(), action.as_bytes()));
            bits << RESOURCES.len() | if admits { row } else { 0 }
        })
    }
}

/// Every combination of the keys other than `name`, of those that some condition reads.
fn other_keys(policies: &[Vec<Statement>; 2], name: Option<&'static str>) -> Vec<Keys> {
    let is_read = |key| policies.iter().flatten().flat_map(|it| &it.condition).any(|it| it.key == key);
    let numbers = |key| (0..5).map(Some).filter(move |_| is_read(key)).chain([None]);
    let mut all = Vec::new();
    for tags in if is_read("tags") { TAG_SETS } else { &TAG_SETS[..1] } {
        for ip in numbers("ip") {
            all.extend(numbers("size").map(|size| Keys { name, tags, ip, size }));
        }
    }
    all
}

/// The bits that are denied, and those that some statement allows.
fn decide(policy: &[Statement], reaches: &[u64], principal: &str, keys: Keys) -> [u64; 2] {
    let mut decided = [0, 0];
    for (statement, reach) in policy.iter().zip(reaches) {
        let is_principal = statement.principal.admits(|it| it == "*" || it == principal);
        if is_principal && statement.condition.iter().all(|it| it.holds(keys)) {
            decided[usize::from(statement.allows)] |= reach;
        }
    }
    decided
}

fn decision([denied, allowed]: [u64; 2], bit: usize) -> Decision {
    match (denied >> bit & 1, allowed >> bit & 1) {
        (1, _) => Decision::Denied,
        (_, 1) => Decision::Allowed,
        _ => Decision::Undecided,
    }
}

fn judge(policies: &[Vec<Statement>; 2]) -> Truth {
    let mut truth = Truth::default();
    for name in NAMES.iter().copied().map(Some).chain([None]) {
        let reaches =
            policies.each_ref().map(|policy| Vec::from_iter(policy.iter().map(|it| it.reach(name))));
        for keys in other_keys(policies, name) {
            for principal in ["p", "q", "r"] {
                let [old, new] = [0, 1].map(|side| decide(&policies[side], &reaches[side], principal, keys));
                if old != new {
                    (0..ACTIONS.len() * RESOURCES.len())
                        .for_each(|bit| truth.note(decision(old, bit), decision(new, bit)));
                }
            }
        }
    }
    truth
}

fn truth_and_direction(policies: &[Vec<Statement>; 2]) -> (Truth, Direction) {
    let [old, new] = policies.each_ref().map(|statements| Some(resource_with(statements)));
    (judge(policies), direction("aws_s3_bucket_policy", old, new))
}

#[test]
fn policies_are_judged_as_trying_every_request_does() {
    check("policies", edited(statement, edit), truth_and_direction);
}

/// Among many statements, one that widens plainly would hide a wrong answer about another.
#[test]
fn so_is_each_element_of_a_lone_statement() {
    let lone = |old: Statement, new: Statement| [vec![old], vec![new]];
    let conditions = (statement(), condition(), condition(), any::<bool>());
    let conditions = conditions.prop_map(move |(base, old, donor, keeps_values)| {
        let is_alike =
            keeps_values && old.key == donor.key && old.operator != "Null" && donor.operator != "Null";
        let new = if is_alike { Condition { values: old.values.clone(), ..donor } } else { donor };
        lone(Statement { condition: Some(old), ..base.clone() }, Statement { condition: Some(new), ..base })
    });
    let elements = (statement(), statement(), 1..5usize);
    let elements = elements.prop_map(move |(old, donor, part)| lone(old.clone(), edit(old, donor, part)));
    check("lone statements", prop_oneof![conditions, elements], truth_and_direction);
}
