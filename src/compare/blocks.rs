//! What identifies a block among its siblings, and which of its differences a provider's SDK makes up.

use foldhash::{HashMap, HashSet};

use super::name_of;
use crate::value::Value;

/// Arguments that identify a block without a name, by preference.
const IDENTIFYING_KEYS: &[&str] = &[
    "rule_no",
    "rule_number",
    "id",
    "sid",
    "device_name",
    "path_pattern",
    "destination_cidr_block",
    "priority",
];
/// At most this many arguments name a block.
const MAX_NAMING_KEYS: usize = 3;
/// A longer value makes a poor name.
const LONGEST_NAME: usize = 60;

pub(super) fn identifier(block: &Value) -> Option<(&'static str, &Value)> {
    IDENTIFYING_KEYS.iter().map(|key| (*key, block.at(key))).find(|(_, value)| can_name(value))
}

/// Whether a block gives a value to a name, as a database's `parameter` does. Under another name it is another setting.
pub(super) fn is_setting(block: &Value) -> bool {
    name_of(block).is_some() && block.get("value").or(block.get("Value")).is_some()
}

/// What a block that may be renamed holds beside its name.
pub(super) fn without_name(block: &Value) -> Option<Value> {
    let name = name_of(block).filter(|_| !is_setting(block))?;
    let mut rest = essence(block);
    rest.retain(|_, member| member.as_str() != Some(name));
    Some(rest).filter(|rest| !rest.is_empty())
}

fn can_name(value: &Value) -> bool {
    match value {
        Value::String(text) => (1..=LONGEST_NAME).contains(&text.len()) && !text.contains('\n'),
        other => matches!(other, Value::Number(_)),
    }
}

/// Names the blocks of one list.
pub struct BlockNames<'v> {
    blocks: &'v [Value],
    /// How many blocks have each argument with each value.
    counts: HashMap<(&'v str, &'v Value), usize>,
}

impl<'v> BlockNames<'v> {
    pub fn of(blocks: &'v [Value]) -> Self {
        let mut counts = HashMap::default();
        for (key, value) in blocks.iter().flat_map(Value::members).filter(|(_, value)| can_name(value)) {
            *counts.entry((key.as_str(), value)).or_default() += 1;
        }
        Self { blocks, counts }
    }

    /// Such as `"read"`, `rule_no = 102` or else the index, from what the block shares with its `partner`.
    pub fn name(&self, index: usize, partner: &Value) -> String {
        if let Some(name) = name_of(&self.blocks[index]) {
            return Value::from(name).to_string();
        }
        let parts: Vec<_> =
            self.arguments(index, partner).map(|(key, value)| format!("{key} = {value}")).collect();
        if parts.is_empty() { index.to_string() } else { parts.join(", ") }
    }

    /// The values in [`Self::name`] alone, if it has any.
    pub fn short_name(&self, index: usize, partner: &Value) -> Option<Value> {
        let mut values: Vec<_> = self.arguments(index, partner).map(|(_, value)| value.clone()).collect();
        match name_of(&self.blocks[index]) {
            Some(name) => Some(name.into()),
            None if values.len() > 1 => Some(Value::List(values)),
            None => values.pop(),
        }
    }

    fn arguments(
        &self,
        index: usize,
        partner: &Value,
    ) -> impl Iterator<Item = (&'v String, &'v Value)> + use<'v> {
        let block = &self.blocks[index];
        let preferred = identifier(block).map(|(key, _)| key);
        let mut kept = Vec::new();
        for (key, value) in
            block.members().iter().filter(|(key, value)| can_name(value) && partner.at(key) == value)
        {
            // What all blocks share tells none from another.
            if let Some(&count) = self.counts.get(&(key.as_str(), value))
                && (count < self.blocks.len() || preferred == Some(key))
            {
                kept.push((count, preferred != Some(key), is_zero(value), key, value));
            }
        }
        kept.sort_unstable();
        kept.truncate(if kept.first().is_some_and(|(count, ..)| *count == 1) { 1 } else { MAX_NAMING_KEYS });
        kept.into_iter().map(|(.., key, value)| (key, value))
    }
}

/// Whether each block has a number that says when it applies, so that their order in a list means nothing.
pub fn are_numbered(blocks: &[Value]) -> bool {
    let is_distinct = |key: &&str| {
        let mut seen = HashSet::default();
        blocks.iter().all(|block| matches!(block.at(key), Value::Number(_)) && seen.insert(block.at(key)))
    };
    ["rule_no", "rule_number", "priority"].iter().any(is_distinct)
}

/// `""`, `0` or `false`, which the old plugin SDK stores for an argument that is not set.
pub fn is_zero(value: &Value) -> bool {
    match value {
        Value::String(text) => text.is_empty(),
        Value::Number(number) => number.exact() == "0",
        other => *other == Value::Bool(false),
    }
}

/// Whether the argument `key` of a block differs only as null and a zero value, or as a protocol's number and name.
pub fn differs_by_sdk(key: &str, before: &Value, after: &Value) -> bool {
    match (before, after) {
        (Value::Null, other) | (other, Value::Null) => is_zero(other),
        _ => protocol(key, before).is_some_and(|old| protocol(key, after) == Some(old)),
    }
}

fn protocol<'v>(key: &str, value: &'v Value) -> Option<&'v str> {
    if matches!(key, "protocol" | "ip_protocol") { value.as_str().map(protocol_name) } else { None }
}

/// The name of an IP protocol, given its name or its number.
pub(super) fn protocol_name(protocol: &str) -> &str {
    match protocol {
        "-1" => "all",
        "1" => "icmp",
        "6" => "tcp",
        "17" => "udp",
        "50" => "esp",
        "51" => "ah",
        "58" => "icmpv6",
        "132" => "sctp",
        other => other,
    }
}

/// A block less all that [`differs_by_sdk`] disregards. It serves to pair blocks, and proves nothing.
pub(super) fn essence(value: &Value) -> Value {
    match value {
        Value::List(items) => items.iter().map(essence).collect(),
        Value::Map(members) => {
            let set = members.iter().filter(|(_, member)| !member.is_empty() && !is_zero(member));
            let member = |(key, member): &(String, Value)| {
                (key.clone(), protocol(key, member).map_or_else(|| essence(member), Value::from))
            };
            Value::Map(set.map(member).collect())
        }
        scalar => scalar.clone(),
    }
}
