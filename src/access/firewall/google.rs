//! Google's VPC firewall rules and the rules of its firewall policies.

use super::packet::{DESTINATION, FLOW, Flow, PORT, Protocol, SOURCE};
use super::packet::{address, all_ports, effect, flag, joined, port_range, ranked};
use crate::access::grant::members;
use crate::access::sides::{at, blocks};
use crate::region::{Effect, Member, Rule, Set, Test};
use crate::value::Value;

const DEFAULT_PRIORITY: usize = 1000;

pub fn firewall(rule: &Value) -> Option<Vec<Rule>> {
    if flag(rule.at("disabled"))? {
        return Some(Vec::new());
    }
    // An unset direction is ingress, and is unknown in the plan of a new rule.
    let direction = rule.at("direction");
    let flow = direction.as_str().and_then(Flow::named).unwrap_or(Flow::In);
    let mut shared =
        vec![if *direction == Value::Unknown { Test::of(FLOW, Member::Hole) } else { flow.test() }];
    let sources = labelled(rule, &["source_ranges", "source_tags", "source_service_accounts"]);
    for (field, set) in [(SOURCE, sources), (DESTINATION, labelled(rule, &["destination_ranges"]))] {
        if !set.members().is_empty() {
            shared.push(Test::of(field, set));
        } else if field == flow.peer() {
            shared.push(Test::of(field, address("0.0.0.0/0")));
        }
    }
    shared.extend(if_listed("target", labelled(rule, &["target_tags", "target_service_accounts"])));

    let default = Value::from(DEFAULT_PRIORITY);
    let priority = if rule.at("priority").is_blank() { &default } else { rule.at("priority") };
    let mut rules = Vec::new();
    for (name, effect) in [("allow", Effect::Allow), ("deny", Effect::Deny)] {
        for block in blocks(rule.at(name))? {
            rules.push(ranked(effect, priority, with_traffic(&shared, block, "protocol"))?);
        }
    }
    Some(rules)
}

/// Only a rule that matches by ranges and ports is read. Names of countries, threat lists and the like combine
/// with those in ways of their own.
pub fn policy_rule(rule: &Value) -> Option<Vec<Rule>> {
    if flag(rule.at("disabled"))? {
        return Some(Vec::new());
    }
    let [matching] = blocks(rule.at("match"))? else { return None };
    let is_plain = |(name, value): &(String, Value)| match name.as_str() {
        "src_ip_ranges" | "dest_ip_ranges" | "layer4_configs" => true,
        _ => value.is_empty() || value.as_str() == Some("UNSPECIFIED"),
    };
    if !matching.members().iter().all(is_plain) || !rule.at("target_secure_tags").is_empty() {
        return None;
    }
    let flow = Flow::named(rule.at("direction").as_str()?)?;
    let mut shared = vec![flow.test()];
    for (field, ranges) in [(SOURCE, "src_ip_ranges"), (DESTINATION, "dest_ip_ranges")] {
        let set = joined(matching, &[ranges], address);
        if field == flow.peer() && set.members().is_empty() {
            return None;
        }
        shared.extend(if_listed(field, set));
    }
    for targets in ["target_resources", "target_service_accounts"] {
        shared.extend(if_listed(targets, labelled(rule, &[targets])));
    }
    let effect = effect(rule.at("action"))?;
    let read = |block| ranked(effect, rule.at("priority"), with_traffic(&shared, block, "ip_protocol"));
    blocks(at(matching, "layer4_configs"))?.iter().map(read).collect()
}

/// Ranges, and names with their attribute before them, so that a tag is not the account of the same name.
fn labelled(rule: &Value, attributes: &[&str]) -> Set {
    let read = |attribute: &&str| {
        let member = |text: &str| match address(text) {
            span @ Member::Span(_) if attribute.ends_with("ranges") => span,
            _ => Member::Name(format!("{attribute} {text}")),
        };
        members(rule.at(attribute), member).members().to_vec()
    };
    attributes.iter().flat_map(read).collect()
}

fn if_listed(field: &'static str, set: Set) -> Option<Test> {
    (!set.members().is_empty()).then(|| Test::of(field, set))
}

fn with_traffic(shared: &[Test], block: &Value, protocol: &str) -> Vec<Test> {
    let listed = block.at("ports");
    let ports = if listed.is_empty() { all_ports().into() } else { members(listed, port_range) };
    [shared, &[Protocol::of(block.at(protocol)).test(), Test::of(PORT, ports)]].concat()
}
