//! The parts of a packet, as all three clouds write them. What cannot be read is a hole.

use crate::access::grant::members;
use crate::region::{Effect, Glob, Member, Region, Rule, Set, Span, Test};
use crate::value::Value;

pub const FLOW: &str = "flow";
pub const SOURCE: &str = "source";
pub const DESTINATION: &str = "destination";
pub const PROTOCOL: &str = "protocol";
pub const PORT: &str = "port";
const LAST_PORT: u128 = 65_535;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    In,
    Out,
}

impl Flow {
    pub fn named(name: &str) -> Option<Self> {
        match name.to_ascii_lowercase().as_str() {
            "ingress" | "inbound" => Some(Self::In),
            "egress" | "outbound" => Some(Self::Out),
            _ => None,
        }
    }

    pub fn member(self) -> Member {
        Glob::literal(if self == Self::In { "in" } else { "out" }).into()
    }

    pub fn test(self) -> Test {
        Test::of(FLOW, self.member())
    }

    /// The field with the address of the other end.
    pub fn peer(self) -> &'static str {
        if self == Self::In { SOURCE } else { DESTINATION }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    All,
    Number(u8),
    Unread,
}

impl Protocol {
    pub const ICMP: Self = Self::Number(1);
    pub const TCP: Self = Self::Number(6);
    pub const UDP: Self = Self::Number(17);
    pub const ICMP_V6: Self = Self::Number(58);
    pub const SCTP: Self = Self::Number(132);

    pub fn of(value: &Value) -> Self {
        match value.scalar_text().unwrap_or_default().to_ascii_lowercase().as_str() {
            "-1" | "all" | "any" | "*" => Self::All,
            "icmp" => Self::ICMP,
            "ipip" => Self::Number(94),
            "tcp" => Self::TCP,
            "udp" => Self::UDP,
            "esp" => Self::Number(50),
            "ah" => Self::Number(51),
            "icmpv6" => Self::ICMP_V6,
            "sctp" => Self::SCTP,
            number => number.parse().map_or(Self::Unread, Self::Number),
        }
    }

    pub fn test(self) -> Test {
        Test::of(PROTOCOL, self.member())
    }

    pub fn member(self) -> Member {
        let span = match self {
            Self::All => Span::numbers(0, u8::MAX.into()),
            Self::Number(number) => Span::numbers(number.into(), number.into()),
            Self::Unread => None,
        };
        span_or_hole(span)
    }
}

pub fn span_or_hole(span: Option<Span>) -> Member {
    span.map_or(Member::Hole, Member::Span)
}

pub fn all_ports() -> Member {
    span_or_hole(Span::numbers(0, LAST_PORT))
}

/// Reads `443`, `8000-8999` and `*`.
pub fn port_range(text: &str) -> Member {
    if text == "*" {
        return all_ports();
    }
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let port = |text: &str| text.trim().parse::<u16>().ok().map(u128::from);
    span_or_hole(port(first).zip(port(last)).and_then(|(first, last)| Span::numbers(first, last)))
}

/// A range of addresses, or the name of a group of them.
pub fn address(text: &str) -> Member {
    Span::addresses(text).map_or_else(|| Member::Name(text.to_owned()), Member::Span)
}

/// The members of several attributes together.
pub fn joined(resource: &Value, attributes: &[&str], read: fn(&str) -> Member) -> Set {
    attributes.iter().flat_map(|name| members(resource.at(name), read).members().to_vec()).collect()
}

pub fn effect(value: &Value) -> Option<Effect> {
    match value.as_str()?.to_ascii_lowercase().as_str() {
        "allow" => Some(Effect::Allow),
        "deny" => Some(Effect::Deny),
        _ => None,
    }
}

pub fn ranked(effect: Effect, priority: &Value, tests: Vec<Test>) -> Option<Rule> {
    Some(Rule { effect, priority: priority.scalar_text()?.parse().ok()?, region: Region::from_iter(tests) })
}

/// False where it is unset, and `None` where it is unknown.
pub fn flag(value: &Value) -> Option<bool> {
    if value.is_blank() { Some(false) } else { value.scalar_text()?.parse().ok() }
}
