//! Route 53 names and inline security group rules, as the AWS provider compares them.

use std::collections::BTreeSet;

use crate::value::Value;

const SOURCE_LISTS: [&str; 4] = ["cidr_blocks", "ipv6_cidr_blocks", "prefix_list_ids", "security_groups"];
const SETTINGS: [&str; 5] = ["description", "from_port", "protocol", "self", "to_port"];

/// Lower case, without the final dot, and with `*` for `\052` and the like.
pub fn route53_name(name: &str) -> String {
    let mut rest =
        name.strip_suffix('.').filter(|rest| !rest.is_empty() && !rest.ends_with('\\')).unwrap_or(name);
    let mut canonical = String::new();
    while let Some((plain, escaped)) = rest.split_once('\\') {
        let digits = escaped.get(..3).filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()));
        let byte = digits.and_then(|digits| u8::from_str_radix(digits, 8).ok());
        // An escaped dot is part of a label, which a plain dot would end.
        let byte = byte.filter(|byte| byte.is_ascii() && !matches!(byte, b'.' | b'\\'));
        canonical.push_str(plain);
        canonical.push(byte.map_or('\\', char::from));
        rest = if byte.is_some() { &escaped[3..] } else { escaped };
    }
    canonical.push_str(rest);
    canonical.to_ascii_lowercase()
}

/// One sorted line for each protocol, port range and source that the rules allow.
pub fn permissions(rules: &Value) -> Option<Value> {
    let Value::List(rules) = rules else { return None };
    let mut permissions = BTreeSet::new();
    for rule in rules {
        let is_known = |key: &str| SOURCE_LISTS.contains(&key) || SETTINGS.contains(&key);
        if !rule.members().iter().all(|(key, _)| is_known(key)) {
            return None;
        }
        let protocol = rule.at("protocol").as_str()?.to_ascii_lowercase();
        let (Value::Number(from), Value::Number(to)) = (rule.at("from_port"), rule.at("to_port")) else {
            return None;
        };
        let traffic = traffic(&protocol, &from.exact(), &to.exact());
        let description = match rule.at("description") {
            blank if blank.is_blank() => String::new(),
            description => format!(" {description}"),
        };
        for source in sources(rule)? {
            permissions.insert(format!("{traffic}, {source}{description}"));
        }
    }
    Some(permissions.into_iter().collect())
}

/// What EC2 makes of a protocol and its two numbers, which are ports only for TCP and UDP.
fn traffic(protocol: &str, from: &str, to: &str) -> String {
    let or_any = |number| if number == "-1" { "any" } else { number };
    let ports = if from == to { format!("port {from}") } else { format!("port {from} to {to}") };
    let everything = match protocol {
        "tcp" | "6" => return format!("tcp {ports}"),
        "udp" | "17" => return format!("udp {ports}"),
        "icmp" | "1" => return format!("icmp type {} code {}", or_any(from), or_any(to)),
        "icmpv6" | "58" => return format!("icmpv6 type {} code {}", or_any(from), or_any(to)),
        "all" | "-1" => "all traffic".to_owned(),
        other => format!("all traffic of protocol {other}"),
    };
    if from == "0" && to == "0" { everything } else { format!("{everything} (EC2 ignores {ports})") }
}

fn sources(rule: &Value) -> Option<Vec<String>> {
    let mut sources = Vec::new();
    for key in SOURCE_LISTS {
        if !matches!(rule.at(key), Value::List(_) | Value::Null) {
            return None;
        }
        for source in rule.at(key).items() {
            sources.push(format!("{key} {}", source.as_str().filter(|source| !source.contains(' '))?));
        }
    }
    match rule.at("self") {
        Value::Bool(true) => sources.push("self".to_owned()),
        Value::Bool(false) | Value::Null if sources.is_empty() => sources.push("no source".to_owned()),
        Value::Bool(false) | Value::Null => {}
        _ => return None,
    }
    Some(sources)
}
