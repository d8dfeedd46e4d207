use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value as Json, json};

use super::{Decision, Truth, check, direction, edited};

/// The first address within `10.0.0.0/29`, and the length of the prefix.
const RANGES: &[(u8, u8)] = &[(0, 29), (0, 30), (4, 30), (0, 31), (2, 31), (5, 32)];
const PORTS: &[(u16, u16)] = &[(1, 1), (2, 2), (1, 2), (3, 4), (2, 4), (0, 65535)];

#[derive(Clone, Copy, Debug)]
struct Entry {
    allows: bool,
    priority: u32,
    is_inbound: bool,
    /// `None` is every protocol, on all ports.
    protocol: Option<&'static str>,
    ports: (u16, u16),
    /// `None` is every address.
    range: Option<(u8, u8)>,
}

/// Writes an entry as one cloud does.
type Writer = fn(Entry) -> Json;

fn entry() -> impl Strategy<Value = Entry> {
    let protocol = prop::option::weighted(0.8, select(vec!["tcp", "tcp", "udp"]));
    let traffic =
        (prop::bool::weighted(0.85), protocol, select(PORTS), prop::option::weighted(0.8, select(RANGES)));
    (prop::bool::weighted(0.65), 100..106u32, traffic).prop_map(
        |(allows, priority, (is_inbound, protocol, ports, range))| Entry {
            allows,
            priority,
            is_inbound,
            protocol,
            ports,
            range,
        },
    )
}

fn edit(old: Entry, donor: Entry, part: usize) -> Entry {
    match part {
        0 => Entry { allows: donor.allows, ..old },
        1 => Entry { priority: donor.priority, ..old },
        2 => Entry { is_inbound: donor.is_inbound, ..old },
        3 => Entry { protocol: donor.protocol, ..old },
        4 => Entry { ports: donor.ports, ..old },
        _ => Entry { range: donor.range, ..old },
    }
}

fn decide(entries: &[Entry], is_inbound: bool, protocol: &str, port: u16, address: u8) -> Decision {
    let matches = |entry: &&Entry| {
        let has_port = (entry.ports.0..=entry.ports.1).contains(&port);
        entry.is_inbound == is_inbound
            && entry.protocol.is_none_or(|it| it == protocol && has_port)
            && entry
                .range
                .is_none_or(|(first, length)| (first..first + (1 << (32 - length))).contains(&address))
    };
    match entries.iter().filter(matches).min_by_key(|entry| (entry.priority, entry.allows)) {
        Some(entry) if entry.allows => Decision::Allowed,
        Some(_) => Decision::Denied,
        None => Decision::Undecided,
    }
}

fn judge(truth: &mut Truth, lists: [&[Entry]; 2]) {
    for is_inbound in [true, false] {
        for protocol in ["tcp", "udp", "other"] {
            for port in 0..=4 {
                for address in [0, 2, 4, 5, 8] {
                    let [old, new] =
                        lists.map(|entries| decide(entries, is_inbound, protocol, port, address));
                    truth.note(old, new);
                }
            }
        }
    }
}

impl Entry {
    fn cidr(self) -> String {
        self.range.map_or("0.0.0.0/0".to_owned(), |(first, length)| format!("10.0.0.{first}/{length}"))
    }

    fn action(self) -> &'static str {
        if self.allows { "allow" } else { "deny" }
    }

    fn port_range(self) -> Option<String> {
        self.protocol.map(|_| format!("{}-{}", self.ports.0, self.ports.1))
    }

    fn in_security_group(self) -> Json {
        let protocol = self.protocol.unwrap_or("-1");
        let (from, to) = self.ports;
        json!({ "protocol": protocol, "from_port": from, "to_port": to, "cidr_blocks": [self.cidr()] })
    }

    fn in_network_acl(self) -> Json {
        json!({
            "action": self.action(), "rule_no": self.priority, "protocol": self.protocol.unwrap_or("-1"),
            "from_port": self.ports.0, "to_port": self.ports.1, "cidr_block": self.cidr(),
        })
    }

    fn in_azure(self) -> Json {
        let [direction, peer, own] = if self.is_inbound {
            ["Inbound", "source", "destination"]
        } else {
            ["Outbound", "destination", "source"]
        };
        json!({
            "access": self.action(), "priority": self.priority, "direction": direction,
            "protocol": self.protocol.unwrap_or("*"),
            "source_port_range": "*", "destination_port_range": self.port_range().unwrap_or("*".to_owned()),
            format!("{peer}_address_prefix"): self.cidr(), format!("{own}_address_prefix"): "*",
        })
    }

    fn in_google(self) -> Json {
        let [direction, peer] =
            if self.is_inbound { ["INGRESS", "source_ranges"] } else { ["EGRESS", "destination_ranges"] };
        let traffic =
            json!({ "protocol": self.protocol.unwrap_or("all"), "ports": Vec::from_iter(self.port_range()) });
        json!({ self.action(): [traffic], "priority": self.priority, "direction": direction, peer: [self.cidr()] })
    }
}

fn by_flow(entries: &[Entry], write: Writer) -> Json {
    let list = |is_inbound| {
        Vec::from_iter(entries.iter().copied().filter(|it| it.is_inbound == is_inbound).map(write))
    };
    json!({ "ingress": list(true), "egress": list(false) })
}

fn check_lists(
    resource_type: &str,
    lists: impl Strategy<Value = [Vec<Entry>; 2]>,
    write: fn(&[Entry]) -> Json,
) {
    check(resource_type, lists, |[old, new]| {
        let mut truth = Truth::default();
        judge(&mut truth, [old, new]);
        (truth, direction(resource_type, Some(write(old)), Some(write(new))))
    });
}

#[test]
fn lists_of_rules_are_judged_as_trying_every_packet_does() {
    let allowing = || entry().prop_map(|entry| Entry { allows: true, ..entry });
    check_lists("aws_security_group", edited(allowing, edit), |all| by_flow(all, Entry::in_security_group));
    check_lists("aws_network_acl", edited(entry, edit), |all| by_flow(all, Entry::in_network_acl));
    check_lists(
        "azurerm_network_security_group",
        edited(entry, edit),
        |all| json!({ "security_rule": Vec::from_iter(all.iter().copied().map(Entry::in_azure)) }),
    );
}

/// The plan does not show the other rules, so the judge tries one that matches everything at each priority.
#[test]
fn a_lone_rule_is_judged_beside_any_other() {
    let changes = || {
        (entry(), entry(), 0..8usize).prop_map(|(old, donor, part)| match part {
            6 => [None, Some(old)],
            7 => [Some(old), None],
            _ => [Some(old), Some(edit(old, donor, part))],
        })
    };
    let writers: [(_, Writer); 2] =
        [("google_compute_firewall", Entry::in_google), ("azurerm_network_security_rule", Entry::in_azure)];
    for (resource_type, write) in writers {
        check(resource_type, changes(), |&[old, new]| {
            let mut truth = Truth::default();
            judge(&mut truth, [old.as_slice(), new.as_slice()]);
            let Some(rule) = old.or(new) else { unreachable!() };
            for (priority, allows) in (99..=106).flat_map(|priority| [(priority, true), (priority, false)]) {
                let other = Entry { allows, priority, protocol: None, range: None, ..rule };
                let [old, new] = [old, new].map(|side| Vec::from_iter(side.into_iter().chain([other])));
                judge(&mut truth, [&old, &new]);
            }
            (truth, direction(resource_type, old.map(write), new.map(write)))
        });
    }
}
