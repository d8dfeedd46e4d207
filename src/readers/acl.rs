//! Finding an entity that a storage ACL names twice: only one of its roles survives, by position.

use std::collections::BTreeSet;

use foldhash::HashMap;

use crate::compare::AclEntry;
use crate::lang::{Function, Symbol};
use crate::syntax::{Kind, Node};
use crate::workspace::Module;

/// How deep expressions and the locals that they name are followed.
const MAX_DEPTH: usize = 400;

/// The entities that a value may name, or the one that it names twice.
type Entities = Result<BTreeSet<String>, String>;

pub fn repeated_entity(module: &Module<'_>, acl: Node<'_>) -> Option<String> {
    Search { module, references: HashMap::default(), depth: 0 }.entities(acl, &[]).err()
}

struct Search<'s> {
    module: &'s Module<'s>,
    /// By the text of a reference to a local.
    references: HashMap<(String, Vec<Option<String>>), Entities>,
    depth: usize,
}

impl Search<'_> {
    /// `keys` select a part of the value, outermost first. `None` is a key that is computed.
    fn entities(&mut self, value: Node<'_>, keys: &[Option<String>]) -> Entities {
        if self.depth == MAX_DEPTH {
            return Ok(BTreeSet::new());
        }
        self.depth += 1;
        let entities = self.entities_of(value.unwrapped(), keys);
        self.depth -= 1;
        entities
    }

    fn entities_of(&mut self, value: Node<'_>, keys: &[Option<String>]) -> Entities {
        let function = Function::of(value);
        match (value.kind(), keys) {
            // Entries are compared as written, since `"READER:user-${var.a}"` has no value here.
            (Kind::String, _) => Ok(entity_in(&value.decoded())),
            _ if function == Some(Function::Format) => Ok(entity_in(&as_template(value))),
            (Kind::Traversal, _) => self.selected(value, keys),
            (Kind::List, []) => self.joined(value.children()),
            (_, []) if matches!(function, Some(Function::Concat | Function::SetUnion)) => {
                self.joined(value.arguments())
            }
            (Kind::List, [_, rest @ ..]) => self.any_of(value.children(), rest),
            (Kind::Map, [key, rest @ ..]) => {
                let may_match =
                    |entry: &Node<'_>| entry.key().zip(key.as_ref()).is_none_or(|(own, key)| own == *key);
                self.any_of(value.children().filter(may_match).filter_map(Node::value), rest)
            }
            // One round of a loop stands for all.
            (Kind::Clause, _) => Ok(BTreeSet::new()),
            // Of the parts of anything else, only one is the ACL.
            _ => self.any_of(value.children(), keys),
        }
    }

    fn selected(&mut self, traversal: Node<'_>, keys: &[Option<String>]) -> Entities {
        let keys_from = |first: Option<Node<'_>>| {
            let steps = std::iter::successors(first, |step| step.next_sibling());
            steps
                .map(|step| step.field_name().map(String::from))
                .chain(keys.iter().cloned())
                .collect::<Vec<_>>()
        };
        let Some((symbol, step)) = Symbol::referred_to_by(traversal) else {
            let base = traversal.child(0).unwrap_or(traversal);
            return self.entities(base, &keys_from(base.next_sibling()));
        };
        let Some(local) = self.module.definition(&symbol).filter(|_| symbol.scope == "local") else {
            return Ok(BTreeSet::new());
        };
        let reference = (symbol.name.into_owned(), keys_from(step));
        if let Some(known) = self.references.get(&reference) {
            return known.clone();
        }
        // A local that needs itself finds this.
        self.references.insert(reference.clone(), Ok(BTreeSet::new()));
        let entities = self.any_of(local.node().value().into_iter(), &reference.1);
        self.references.insert(reference, entities.clone());
        entities
    }

    fn joined<'t>(&mut self, parts: impl Iterator<Item = Node<'t>>) -> Entities {
        let mut all = BTreeSet::new();
        for part in parts {
            let entities = self.entities(part, &[])?;
            if let Some(repeated) = entities.intersection(&all).next() {
                return Err(repeated.clone());
            }
            all.extend(entities);
        }
        Ok(all)
    }

    fn any_of<'t>(&mut self, choices: impl Iterator<Item = Node<'t>>, keys: &[Option<String>]) -> Entities {
        let mut all = BTreeSet::new();
        for choice in choices {
            all.extend(self.entities(choice, keys)?);
        }
        Ok(all)
    }
}

fn entity_in(text: &str) -> BTreeSet<String> {
    BTreeSet::from_iter(AclEntry::parse(text).map(|entry| entry.entity))
}

/// `format("READER:user-%s", var.a)` as `READER:user-${var.a}`.
fn as_template(call: Node<'_>) -> String {
    let written = |value: Node<'_>| match value.kind() {
        Kind::String => value.decoded().into_owned(),
        _ => format!("${{{}}}", value.lossy_source()),
    };
    let format = call.argument(0).map(written).unwrap_or_default();
    let mut literals = format.split('%');
    let mut text = literals.next().unwrap_or_default().to_owned();
    for (literal, value) in literals.zip(call.arguments().skip(1)) {
        text += &written(value);
        text += literal.get(1..).unwrap_or_default();
    }
    text
}
