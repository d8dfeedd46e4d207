//! Finding an entity that a storage ACL names twice: only one of its roles survives, by position.

use foldhash::HashSet;

use crate::compare::AclEntry;
use crate::lang::Symbol;
use crate::syntax::{Kind, Node};
use crate::workspace::{Module, field_name};

/// How many locals an ACL is followed through, which also ends cycles.
const MAX_LOCALS: usize = 256;

pub fn repeated_entity(module: &Module<'_>, acl: Node<'_>) -> Option<String> {
    Search { module, locals_left: MAX_LOCALS }.entities(acl).err()
}

struct Search<'m, 'f> {
    module: &'m Module<'f>,
    locals_left: usize,
}

impl Search<'_, '_> {
    /// The entities that the expression may name, or the one it names twice.
    fn entities(&mut self, node: Node<'_>) -> Result<HashSet<String>, String> {
        let node = node.unwrapped();
        let mut all = HashSet::default();
        match node.kind() {
            Kind::String => all.extend(entity_of(&node.decoded())),
            Kind::Call if node.name() == "format" => {
                let values = node.arguments().skip(1).map(|value| format!(" {}", value.word()));
                let entity =
                    node.child(1).and_then(Node::constant_string).and_then(|format| entity_of(&format));
                all.extend(entity.map(|entity| entity + &values.collect::<String>()));
            }
            // Only one of these is the ACL.
            Kind::Conditional | Kind::Map | Kind::Entry | Kind::Call if !joins_lists(node.name()) => {
                for choice in node.children().skip(usize::from(node.kind() != Kind::Map)) {
                    all.extend(self.entities(choice)?);
                }
            }
            Kind::List | Kind::Call | Kind::ForList => {
                for part in node.children() {
                    let mut entities: Vec<_> = self.entities(part)?.into_iter().collect();
                    entities.sort_unstable();
                    if let Some(repeated) = entities.iter().find(|entity| all.contains(*entity)) {
                        return Err(repeated.clone());
                    }
                    all.extend(entities);
                }
            }
            Kind::Traversal if self.locals_left > 0 => {
                let reference = Symbol::referred_to_by(node).filter(|(symbol, _)| symbol.scope == "local");
                if let Some((local, first_step)) = reference
                    && let Some(definition) = self.module.definition(&local)
                    && let Some(value) = definition.node().value()
                {
                    self.locals_left -= 1;
                    let keys =
                        std::iter::successors(first_step, |step| step.next_sibling()).map_while(field_name);
                    return self
                        .entities(keys.fold(value, |map, key| map.unwrapped().get(&key).unwrap_or(map)));
                }
            }
            _ => {}
        }
        Ok(all)
    }
}

fn joins_lists(function: &str) -> bool {
    matches!(function, "concat" | "flatten" | "compact" | "distinct" | "tolist" | "toset" | "setunion")
}

fn entity_of(entry: &str) -> Option<String> {
    AclEntry::parse(entry).map(|entry| entry.entity)
}
