//! One form for all IAM documents that grant the same access.
//!
//! In that form `Statement` and every element are sorted lists without repeats, and condition values are
//! strings. Whatever the grammar does not know stays as it is, so a difference there is a difference.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};

use super::{Element, Position};
use crate::value::Value;

/// A way to write a policy differently without changing it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Respelling {
    Order,
    Repeat,
    ScalarOrList,
    LoneStatement,
    Quoting,
    EmptySid,
    ActionCase,
    AccountId,
}

impl Respelling {
    const ALL: [Self; 8] = [
        Self::Order,
        Self::Repeat,
        Self::ScalarOrList,
        Self::LoneStatement,
        Self::Quoting,
        Self::EmptySid,
        Self::ActionCase,
        Self::AccountId,
    ];
}

/// How much of each respelling one document needed. It explains a verdict and never decides one.
#[derive(Debug, Default)]
pub struct Dialect([u64; Respelling::ALL.len()]);

impl Dialect {
    fn note(&mut self, respelling: Respelling, amount: u64) {
        let total = &mut self.0[respelling as usize];
        *total = total.wrapping_add(amount);
    }

    pub fn differences(&self, other: &Self) -> impl Iterator<Item = Respelling> {
        Respelling::ALL.into_iter().filter(|&kind| self.0[kind as usize] != other.0[kind as usize])
    }
}

/// The spelling of each action and account that a group of documents shares, so that their canonical forms
/// compare equal and still read as their authors wrote them.
#[derive(Debug, Default)]
pub struct Spellings {
    /// By lower-case name, for the actions that need respelling.
    actions: HashMap<String, String>,
    /// The partitions in which each account's root ARN appears.
    partitions: HashMap<String, HashSet<String>>,
    /// The partition of accounts that no root ARN names.
    home: Option<String>,
}

impl Spellings {
    /// An action keeps the spelling of the first document that has it.
    pub fn of<'a>(documents: impl IntoIterator<Item = &'a Value>) -> Self {
        let (mut spellings, mut actions) = (Self::default(), Vec::new());
        for (rank, document) in documents.into_iter().enumerate() {
            for_each_value(Position::Document, document, &mut |element, text| match element {
                Element::Action => actions.push((caseless_hash(text), rank, text)),
                Element::Principal => spellings.note_partition(text),
                Element::Resource | Element::Condition => {}
            });
        }
        actions.sort_unstable();
        // Nearly every action has one spelling, and needs no entry.
        for alike in actions.chunk_by(|a, b| a.0 == b.0) {
            let (.., first) = alike[0];
            let service = |action: &str| action.find(':').unwrap_or(0);
            let has_capitals =
                first.bytes().take_while(|byte| *byte != b':').any(|byte| byte.is_ascii_uppercase());
            if has_capitals || alike.iter().any(|(.., action)| *action != first) {
                for (.., action) in alike {
                    // Service prefixes are lower-case by convention, but SQS writes its own in capitals.
                    let mut spelling = (*action).to_owned();
                    spelling[..service(action)].make_ascii_lowercase();
                    spellings.actions.entry(action.to_ascii_lowercase()).or_insert(spelling);
                }
            }
        }
        spellings
    }

    fn note_partition(&mut self, principal: &str) {
        if let Some((partition, account)) = root_arn(principal) {
            self.partitions.entry(account.to_owned()).or_default().insert(partition.to_owned());
        }
    }

    /// A bare account id is in the partition of its resource, so it equals no root ARN in another.
    pub fn for_resource_in(mut self, partition: Option<&str>) -> Self {
        self.partitions.values_mut().for_each(|named| named.extend(partition.map(str::to_owned)));
        self
    }

    /// Writes every account id as a root ARN, in `partition` unless the documents show another.
    pub fn at_home_in(self, partition: &str) -> Self {
        Self { home: Some(partition.to_owned()), ..self }
    }

    /// The root ARN of a bare account id, unless its partition is in doubt.
    fn root_of(&self, account: &str) -> Option<String> {
        let partition = match self.partitions.get(account) {
            Some(partitions) if partitions.len() == 1 => partitions.iter().next()?,
            Some(_) => return None,
            None if is_account_id(account) => self.home.as_ref()?,
            None => return None,
        };
        Some(format!("arn:{partition}:iam::{account}:root"))
    }

    /// Brings a document with sorted keys into canonical form. One with a repeated key is illegal and has
    /// no known meaning, so it stays as it is.
    pub fn canonicalize(&self, document: &mut Value) -> Dialect {
        let mut pass = Pass { spellings: self, dialect: Dialect::default() };
        if !document.has_repeated_key() {
            pass.visit(Position::Document, ["", ""], document);
        }
        pass.dialect
    }
}

/// Calls `visit` on each string that is a value of a statement's element.
fn for_each_value<'v>(position: Position, value: &'v Value, visit: &mut impl FnMut(Element, &'v str)) {
    match (position, value) {
        (Position::Values(element) | Position::Value(element), Value::String(text)) => visit(element, text),
        (_, Value::List(items)) => {
            let Some(inner) = position.item() else { return };
            items.iter().for_each(|item| for_each_value(inner, item, visit));
        }
        (_, Value::Map(members)) => {
            for (key, member) in members {
                if let Some(inner) = position.under_key(key) {
                    for_each_value(inner, member, visit);
                }
            }
        }
        _ => {}
    }
}

/// Equal for texts that differ only in case. A collision costs time and nothing else.
fn caseless_hash(text: &str) -> u64 {
    const LOWER_CASE_BIT: u8 = 0x20;
    text.bytes().fold(0, |hash: u64, byte| hash.wrapping_mul(31).wrapping_add((byte | LOWER_CASE_BIT).into()))
}

fn is_account_id(text: &str) -> bool {
    text.len() == 12 && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The partition and the account of `arn:PARTITION:iam::ACCOUNT:root`.
fn root_arn(text: &str) -> Option<(&str, &str)> {
    let (partition, account) = text.strip_prefix("arn:")?.strip_suffix(":root")?.split_once(":iam::")?;
    (partition.starts_with("aws") && is_account_id(account)).then_some((partition, account))
}

struct Pass<'a> {
    spellings: &'a Spellings,
    dialect: Dialect,
}

impl Pass<'_> {
    /// `keys` are the two nearest keys above `value`, the outer one first.
    fn visit(&mut self, position: Position, keys: [&str; 2], value: &mut Value) {
        if let Position::Value(element) = position {
            return self.respell(element, keys, value);
        }
        if let Some(inner) = position.item() {
            return self.visit_list(inner, keys, value);
        }
        let Value::Map(members) = value else { return };
        if position == Position::Statement {
            let count = members.len();
            members.retain(|(key, sid)| key != "Sid" || sid.as_str() != Some(""));
            self.dialect.note(Respelling::EmptySid, (count - members.len()) as u64);
        }
        for (key, member) in members {
            if let Some(inner) = position.under_key(key) {
                self.visit(inner, [keys[1], key], member);
            }
        }
    }

    fn visit_list(&mut self, inner: Position, keys: [&str; 2], value: &mut Value) {
        let lone = match (inner, &*value) {
            (Position::Statement, Value::Map(_)) => Some(Respelling::LoneStatement),
            (Position::Value(_), Value::String(_) | Value::Number(_) | Value::Bool(_)) => {
                Some(Respelling::ScalarOrList)
            }
            _ => None,
        };
        if let Some(respelling) = lone {
            self.dialect.note(respelling, FixedState::default().hash_one(keys));
            *value = Value::List(vec![std::mem::take(value)]);
        }
        let Value::List(items) = value else { return };
        items.iter_mut().for_each(|item| self.visit(inner, keys, item));
        if !items.is_sorted() {
            self.dialect.note(Respelling::Order, FixedState::default().hash_one(&*items));
            items.sort_unstable();
        }
        let count = items.len();
        // Two holes may turn out to be two values.
        items.dedup_by(|a, b| a == b && !a.has_unknown());
        self.dialect.note(Respelling::Repeat, (count - items.len()) as u64);
    }

    fn respell(&mut self, element: Element, [operator, key]: [&str; 2], value: &mut Value) {
        let is_numeric = || operator.rsplit(':').next().is_some_and(|test| test.starts_with("Numeric"));
        let (respelling, text) = match (element, &*value) {
            (Element::Action, Value::String(action)) if !self.spellings.actions.is_empty() => {
                let shared = self.spellings.actions.get(&action.to_ascii_lowercase());
                (Respelling::ActionCase, shared.filter(|shared| *shared != action).cloned())
            }
            (Element::Principal, Value::String(account)) if key == "AWS" => {
                (Respelling::AccountId, self.spellings.root_of(account))
            }
            (Element::Condition, Value::Bool(flag)) => (Respelling::Quoting, Some(flag.to_string())),
            // To a string operator, 1.0 and 1 are different text.
            (Element::Condition, Value::Number(number)) if !is_numeric() => {
                (Respelling::Quoting, Some(number.as_str().to_owned()))
            }
            (Element::Condition, Value::Number(number)) => {
                (Respelling::Quoting, Some(number.exact().into_owned()))
            }
            (Element::Condition, Value::String(text)) if is_numeric() => match Value::parse(text) {
                Ok(Value::Number(number)) if number.as_str() == text => {
                    (Respelling::Quoting, Some(number.exact().into_owned()).filter(|exact| exact != text))
                }
                _ => return,
            },
            _ => return,
        };
        if let Some(text) = text {
            self.dialect.note(respelling, FixedState::default().hash_one(&*value));
            *value = Value::String(text);
        }
    }
}
