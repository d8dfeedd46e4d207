//! The rules of Azure's network security groups and firewalls, and the address ranges that its databases let in.

use super::packet::{DESTINATION, Flow, PORT, PROTOCOL, Protocol, SOURCE};
use super::packet::{address, effect, joined, port_range, ranked};
use crate::access::sides::blocks;
use crate::region::{Member, Rule, Set, Test};
use crate::value::Value;

/// The service tag for all addresses outside the virtual network, in lower case.
pub const INTERNET: &str = "internet";

pub fn group(group: &Value) -> Option<Vec<Rule>> {
    blocks(group.at("security_rule"))?.iter().map(rule).collect()
}

pub fn rule(rule: &Value) -> Option<Rule> {
    let flow = Flow::named(rule.at("direction").as_str()?)?;
    let mut tests = vec![flow.test(), Protocol::of(rule.at("protocol")).test()];
    for (end, port_field) in [(SOURCE, "source port"), (DESTINATION, PORT)] {
        let read = |names: &[&str], member| {
            let names: Vec<String> = names.iter().map(|name| format!("{end}_{name}")).collect();
            let set = joined(rule, &Vec::from_iter(names.iter().map(String::as_str)), member);
            // Azure refuses a rule without them, so the plan holds them in a way that is not known here.
            if set.members().is_empty() { Set::from(Member::Hole) } else { set }
        };
        let addresses =
            read(&["address_prefix", "address_prefixes", "application_security_group_ids"], prefix);
        tests.push(Test::of(end, addresses));
        tests.push(Test::of(port_field, read(&["port_range", "port_ranges"], port_range)));
    }
    ranked(effect(rule.at("access"))?, rule.at("priority"), tests)
}

/// The network rules of an Azure Firewall. They count as outbound, since only its NAT rules let the internet in.
pub fn collection(collection: &Value) -> Option<Vec<Rule>> {
    let effect = effect(collection.at("action"))?;
    let read = |rule: &Value| {
        let destinations = ["destination_addresses", "destination_fqdns", "destination_ip_groups"];
        let tests = vec![
            Flow::Out.test(),
            Test::of(PROTOCOL, joined(rule, &["protocols"], |name| Protocol::of(&name.into()).member())),
            Test::of(SOURCE, joined(rule, &["source_addresses", "source_ip_groups"], prefix)),
            Test::of(DESTINATION, joined(rule, &destinations, prefix)),
            Test::of(PORT, joined(rule, &["destination_ports"], port_range)),
        ];
        ranked(effect, collection.at("priority"), tests)
    };
    blocks(collection.at("rule"))?.iter().map(read).collect()
}

fn prefix(text: &str) -> Member {
    if text == "*" { Member::Everything } else { address(&text.to_ascii_lowercase()) }
}

/// `ends` are the attributes with the first and the last address.
pub fn range(rule: &Value, ends: &[&str]) -> Rule {
    let ends: Option<Vec<&str>> = ends.iter().map(|name| rule.at(name).as_str()).collect();
    let sources = match ends.as_deref() {
        // This range stands for every address in Azure, those of other customers too.
        Some(["0.0.0.0", "0.0.0.0"]) => Member::Name("azure".to_owned()),
        Some(ends) => address(&ends.join("-")),
        None => Member::Hole,
    };
    Rule::allow([Flow::In.test(), Test::of(SOURCE, sources)])
}
