//! Security groups, which only allow, and network ACLs, whose lowest rule number decides.

use super::packet::{Flow, PORT, Protocol, address, all_ports, effect, flag, joined, ranked, span_or_hole};
use crate::access::sides::blocks;
use crate::region::{Member, Rule, Set, Span, Test};
use crate::value::Value;

/// The attributes that name the other end, in the three ways to write a security group's rule.
#[rustfmt::skip]
const PEERS: &[&str] = &[
    "cidr_blocks", "ipv6_cidr_blocks", "prefix_list_ids", "security_groups",
    "cidr_ipv4", "cidr_ipv6", "prefix_list_id", "referenced_security_group_id",
];

pub fn security_group(group: &Value, attribute: &str) -> Option<Vec<Rule>> {
    let flow = Flow::named(attribute)?;
    Some(blocks(group.at(attribute))?.iter().map(|rule| allowing(rule, flow, rule.at("protocol"))).collect())
}

pub fn security_group_rule(rule: &Value) -> Option<Rule> {
    Some(allowing(rule, Flow::named(rule.at("type").as_str()?)?, rule.at("protocol")))
}

pub fn vpc_rule(rule: &Value, flow: Flow) -> Rule {
    allowing(rule, flow, rule.at("ip_protocol"))
}

fn allowing(rule: &Value, flow: Flow, protocol: &Value) -> Rule {
    let protocol = Protocol::of(protocol);
    // For ICMP the two ports are the type and the code.
    let ports = ports(protocol, rule, ["from_port", "to_port"]);
    Rule::allow([flow.test(), protocol.test(), ports, Test::of(flow.peer(), peers(rule))])
}

fn peers(rule: &Value) -> Set {
    let mut peers = joined(rule, PEERS, address).members().to_vec();
    match flag(rule.at("self")) {
        Some(true) => peers.push(Member::Name("self".to_owned())),
        Some(false) => {}
        None => peers.push(Member::Hole),
    }
    // The provider marks it unknown in every new rule, but refuses it beside ranges or `self`.
    let excludes_group = rule.at("self") == &Value::Bool(true)
        || ["cidr_blocks", "ipv6_cidr_blocks"].iter().any(|name| !rule.at(name).items().is_empty());
    if !excludes_group || rule.at("source_security_group_id") != &Value::Unknown {
        peers.extend_from_slice(joined(rule, &["source_security_group_id"], address).members());
    }
    Set::from_iter(peers)
}

pub fn network_acl(acl: &Value, attribute: &str) -> Option<Vec<Rule>> {
    let flow = Flow::named(attribute)?;
    let read = |entry: &Value| acl_entry(entry, flow, entry.at("action"), entry.at("rule_no"));
    blocks(acl.at(attribute))?.iter().map(read).collect()
}

pub fn network_acl_rule(rule: &Value) -> Option<Rule> {
    let flow = if flag(rule.at("egress"))? { Flow::Out } else { Flow::In };
    acl_entry(rule, flow, rule.at("rule_action"), rule.at("rule_number"))
}

fn acl_entry(entry: &Value, flow: Flow, action: &Value, number: &Value) -> Option<Rule> {
    let protocol = Protocol::of(entry.at("protocol"));
    let peers = Test::of(flow.peer(), joined(entry, &["cidr_block", "ipv6_cidr_block"], address));
    let ports = ports(protocol, entry, ["icmp_type", "icmp_code"]);
    ranked(effect(action)?, number, vec![flow.test(), protocol.test(), ports, peers])
}

/// AWS ignores the ports of any protocol but TCP, UDP and ICMP.
fn ports(protocol: Protocol, rule: &Value, [icmp_type, icmp_code]: [&str; 2]) -> Test {
    let number = |name| rule.at(name).scalar_text()?.parse::<i32>().ok();
    let between =
        || Span::numbers(number("from_port")?.try_into().ok()?, number("to_port")?.try_into().ok()?);
    let member = match protocol {
        Protocol::TCP | Protocol::UDP => span_or_hole(between()),
        Protocol::ICMP | Protocol::ICMP_V6 => icmp(number(icmp_type), number(icmp_code)),
        Protocol::Unread => Member::Hole,
        _ => all_ports(),
    };
    Test::of(PORT, member)
}

/// A message's type and code are the two bytes of a port. -1 stands for all.
fn icmp(kind: Option<i32>, code: Option<i32>) -> Member {
    let port = |kind: i32, code: i32| u128::from(kind.unsigned_abs() * 256 + code.unsigned_abs());
    match kind.zip(code) {
        Some((-1, -1)) => all_ports(),
        Some((kind @ 0..=255, -1)) => span_or_hole(Span::numbers(port(kind, 0), port(kind, 255))),
        Some((kind @ 0..=255, code @ 0..=255)) => {
            span_or_hole(Span::numbers(port(kind, code), port(kind, code)))
        }
        _ => Member::Hole,
    }
}
