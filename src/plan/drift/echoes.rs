//! Which part of a drifted attribute provably only repeats what the state says elsewhere.

use foldhash::{HashMap, HashSet};

use super::owners::Owner;
use crate::catalog::Holds;
use crate::catalog::echoes::{Derived, Part};
use crate::compare::canonical;
use crate::iam::Spellings;
use crate::value::Value;

const ACL_RULE_NAMES: &[(&str, &str)] = &[("rule_no", "rule_number"), ("action", "rule_action")];
/// The lists of sources in an inline security group rule, each with the arguments that a rule resource has for them.
const SOURCES: [(&str, &[&str]); 4] = [
    ("cidr_blocks", &["cidr_blocks", "cidr_ipv4"]),
    ("ipv6_cidr_blocks", &["ipv6_cidr_blocks", "cidr_ipv6"]),
    ("prefix_list_ids", &["prefix_list_ids", "prefix_list_id"]),
    ("security_groups", &["source_security_group_id", "referenced_security_group_id"]),
];

pub struct Echo {
    /// The old value of the attribute, with the echoes added.
    pub value: Value,
    /// The addresses of the resources that it echoes, or `default_tags`.
    pub sources: Vec<String>,
}

/// A tag that moves in or out of `tags` while `tags_all` has it all along is a default tag: the object is unchanged.
pub fn of_default_tags(before: &Value, after: &Value) -> Option<Echo> {
    let (old, new) = (before.at("tags"), after.at("tags"));
    if old == new || old.is_secret() || new.is_secret() {
        return None;
    }
    let is_default =
        |key: &str, tag: &Value| [before, after].iter().all(|side| side.at("tags_all").get(key) == Some(tag));
    let (mut tags, mut has_echo) = (Vec::new(), false);
    for (key, old_tag, new_tag) in old.zip_members(new) {
        let is_echo = old_tag.xor(new_tag).is_some_and(|tag| is_default(key, tag));
        has_echo |= is_echo;
        let kept = if is_echo { new_tag } else { old_tag };
        tags.extend(kept.map(|tag| (key.to_owned(), tag.clone())));
    }
    let value = if tags == new.members() { new.clone() } else { Value::Map(tags) };
    if has_echo { Some(Echo { value, sources: vec!["default_tags".into()] }) } else { None }
}

/// The echoes of `owners` in an attribute that was `old` and is `new`.
pub fn of_owners([old, new]: [&Value; 2], owners: &[Owner<'_>]) -> Option<Echo> {
    let whole = |owners: Vec<&Owner<'_>>| {
        (new.clone(), owners.iter().map(|it| it.resource.address.clone()).collect())
    };
    let (value, mut sources): (_, Vec<_>) = match owners.first()?.mirror.part {
        Part::Document(_) | Part::Derived(_) => {
            let new = new.revealed();
            whole(owners.iter().filter(|owner| is_part(&new, owner)).collect())
        }
        Part::Count if is_counted(old, new, owners) => whole(owners.iter().collect()),
        Part::Count => return None,
        Part::Permission => permissions(old, new, owners)?,
        Part::Item(_) | Part::Block(_) | Part::AclRule => items(old, new, owners),
    };
    sources.sort_unstable();
    sources.dedup();
    if sources.is_empty() { None } else { Some(Echo { value, sources }) }
}

/// Whether `value` says nothing that `owner` does not say.
fn is_part(value: &Value, owner: &Owner<'_>) -> bool {
    let own = &owner.resource.value;
    match owner.mirror.part {
        Part::Document(name) | Part::Item(name) => !value.is_empty() && is_same(value, own.at(name)),
        Part::Block(names) => is_block_of(value, own, names),
        Part::AclRule => {
            let is_egress = *own.at("egress") == Value::Bool(true);
            is_egress == (owner.mirror.attribute == "egress") && is_block_of(value, own, ACL_RULE_NAMES)
        }
        Part::Derived(derived) => {
            let [block] = value.items() else { return false };
            match derived {
                Derived::BucketEncryption => is_block_of(block, own, &[]),
                Derived::BucketVersioning => own.at("versioning_configuration").items().iter().any(|own| {
                    let is_on = |name| Value::Bool(own.at(name).as_str() == Some("Enabled"));
                    *block == Value::from([("enabled", is_on("status")), ("mfa_delete", is_on("mfa_delete"))])
                }),
            }
        }
        Part::Permission | Part::Count => false,
    }
}

fn is_block_of(block: &Value, owner: &Value, names: &[(&str, &str)]) -> bool {
    let is_owners = |(key, value): &(String, Value)| {
        let renamed = names.iter().find(|(name, _)| name == key).map(|(_, name)| *name);
        is_same(value, owner.at(renamed.unwrap_or(key)))
    };
    !block.members().is_empty() && block.members().iter().all(is_owners)
}

/// Two resources store one setting in different spellings.
fn is_same(mirrored: &Value, own: &Value) -> bool {
    let is_unset = |value: &Value| value.is_empty() || matches!(value.scalar_text(), Some("0" | "false"));
    match (mirrored, own) {
        _ if mirrored == own || (mirrored.is_empty() && own.is_empty()) => true,
        (_, Value::Null) => mirrored.as_str().is_none() && is_unset(mirrored),
        (Value::List(mirrored), Value::List(own)) => {
            let is_item = |(a, b): (&Value, &Value)| if a.is_map() { is_block_of(a, b, &[]) } else { a == b };
            mirrored.len() == own.len() && mirrored.iter().zip(own).all(is_item)
        }
        _ => {
            let (Some(mut mirrored), Some(mut own)) = (mirrored.document(), own.document()) else {
                return false;
            };
            if mirrored.has_repeated_key() || own.has_repeated_key() {
                return false;
            }
            let spellings = Spellings::of([&mirrored, &own]);
            spellings.canonicalize(&mut mirrored);
            spellings.canonicalize(&mut own);
            mirrored == own
        }
    }
}

/// Whether a policy gained attachments, and every one that it has now is a resource.
fn is_counted(old: &Value, new: &Value, owners: &[Owner<'_>]) -> bool {
    let mut attached = HashSet::default();
    for owner in owners {
        for (one, many) in [("role", "roles"), ("user", "users"), ("group", "groups")] {
            let own = &owner.resource.value;
            let names = own.at(many).items().iter().chain([own.at(one)]).filter_map(Value::as_str);
            attached.extend(names.map(|name| (one, name)));
        }
    }
    let count = |value: &Value| value.scalar_text()?.parse::<usize>().ok();
    count(new) == Some(attached.len()) && count(old) < count(new)
}

/// The owners that hold each word or number, so that an item is tried only against plausible ones.
struct OwnerIndex<'o> {
    holders: HashMap<&'o Value, Vec<&'o Owner<'o>>>,
    all: Vec<&'o Owner<'o>>,
}

impl<'o> OwnerIndex<'o> {
    fn of(owners: &'o [Owner<'o>]) -> Self {
        let mut holders: HashMap<_, Vec<_>> = HashMap::default();
        for owner in owners {
            owner.resource.value.children().for_each(|value| holders.entry(value).or_default().push(owner));
        }
        Self { holders, all: owners.iter().collect() }
    }

    /// The holders of the rarest value in `item` that an owner must spell just the same.
    fn candidates(&self, item: &Value) -> &[&'o Owner<'o>] {
        let is_exact = |value: &&Value| match value {
            Value::String(text) => !text.is_empty() && !text.trim_start().starts_with(['{', '[']),
            Value::Number(number) => number.exact() != "0",
            _ => false,
        };
        let holders = |value| self.holders.get(value).map_or(&[][..], Vec::as_slice);
        item.children()
            .chain([item])
            .filter(is_exact)
            .map(holders)
            .min_by_key(|it| it.len())
            .unwrap_or(&self.all)
    }
}

fn items(old: &Value, new: &Value, owners: &[Owner<'_>]) -> (Value, Vec<String>) {
    let (old_items, new_items): (HashSet<_>, HashSet<_>) =
        (old.items().iter().collect(), new.items().iter().collect());
    let (mut items, mut sources, mut names) = (Vec::new(), Vec::new(), HashSet::default());
    let index = OwnerIndex::of(owners);
    for item in new.items() {
        if !old_items.contains(item) {
            let revealed = item.revealed();
            let Some(owner) = index.candidates(&revealed).iter().find(|owner| is_part(&revealed, owner))
            else {
                continue;
            };
            sources.push(owner.resource.address.clone());
            names.extend(item.at("name").as_str());
        }
        items.push(item.clone());
    }
    // An echo takes the place of the block that had its name. Whatever else is gone still counts as removed.
    let is_replaced = |item: &Value| item.at("name").as_str().is_some_and(|name| names.contains(name));
    items.extend(old.items().iter().filter(|item| !new_items.contains(item) && !is_replaced(item)).cloned());
    (Value::List(items), sources)
}

/// EC2 groups the sources that share a port, so one inline rule can hold an echo and a manual edit.
fn permissions(old: &Value, new: &Value, owners: &[Owner<'_>]) -> Option<(Value, Vec<String>)> {
    let form = |rules: &Value| {
        canonical::form(Holds::SecurityGroupRules, rules, &Value::Null, &Spellings::default())
    };
    let mut rules = old.items().to_vec();
    let (had, has) = (form(&Value::List(rules.clone()))?, form(new)?);
    let mut is_new: HashMap<_, _> = has.items().iter().map(|permission| (permission, true)).collect();
    is_new.extend(had.items().iter().map(|permission| (permission, false)));
    let mut sources = Vec::new();
    for owner in owners {
        let own = &owner.resource.value;
        if own.at("type").as_str().is_some_and(|direction| direction != owner.mirror.attribute) {
            continue;
        }
        for rule in inline_rules(own) {
            let permission = form(&Value::List(vec![rule.clone()])).unwrap_or_default();
            if permission.items().first().is_some_and(|it| is_new.get(it) == Some(&true)) {
                rules.push(rule);
                sources.push(owner.resource.address.clone());
            }
        }
    }
    let rules = Value::List(rules);
    Some((if form(&rules)? == has { new.clone() } else { rules }, sources))
}

/// A rule resource as inline rules, one for each of its sources.
fn inline_rules(owner: &Value) -> Vec<Value> {
    let protocol = owner.get("ip_protocol").unwrap_or(owner.at("protocol"));
    // An inline rule for all protocols has the ports 0; a rule resource may have -1 or none.
    let is_all = matches!(protocol.as_str(), Some("-1" | "all"));
    let port =
        |name| if is_all || *owner.at(name) == Value::Null { 0.into() } else { owner.at(name).clone() };
    let rule = |name: &str, source: Value| {
        let (description, protocol) = (owner.at("description").clone(), protocol.clone());
        let mut rule = Value::from([("description", description), ("protocol", protocol)]);
        for (name, value) in [("from_port", port("from_port")), ("to_port", port("to_port")), (name, source)]
        {
            rule.set(name, value);
        }
        rule
    };
    let mut rules = Vec::new();
    if *owner.at("self") == Value::Bool(true) {
        rules.push(rule("self", true.into()));
    }
    for (list, names) in SOURCES {
        let values = names.iter().map(|name| owner.at(name));
        for source in values.flat_map(|value| value.items().iter().chain([value])) {
            if source == owner.at("security_group_id") {
                rules.push(rule("self", true.into()));
            } else if source.as_str().is_some_and(|source| !source.is_empty()) {
                rules.push(rule(list, Value::List(vec![source.clone()])));
            }
        }
    }
    rules
}
