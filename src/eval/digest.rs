//! Telling whether two evaluations gave a reader the same.

use std::cell::RefCell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::discriminant;
use std::rc::Rc;

use foldhash::HashMap;

use super::{Dependence, Item, List, Sequence, Shape, Spot};
use crate::value::Value;

/// For each literal that an edit reorders, the new index of each of its items.
pub type Moves = HashMap<Spot, Vec<usize>>;

#[derive(Clone, Copy)]
struct Digest {
    hash: u64,
    /// Whether all of the value is known, so that an equal hash means an equal value.
    is_complete: bool,
}

/// Sums up the shapes of one evaluation, which must outlive it.
///
/// What is not computed here has no value to compare. So such an item is told by the index that it has in its literal
/// after the edit: `[f(x), f(y)]` differs from `[f(y), f(x)]`.
#[derive(Default)]
pub struct Digester {
    pub moves: Moves,
    /// Shapes share their parts, which are summed up once, by their address.
    known: RefCell<HashMap<(*const (), Dependence), Digest>>,
}

impl Digester {
    pub fn before(moves: Moves) -> Self {
        Self { moves, ..Self::default() }
    }

    /// It changes with any part of `shape` that a reader with this dependence can see.
    pub fn digest(&self, shape: &Shape, dependence: Dependence) -> u64 {
        self.of(shape, dependence).hash
    }

    /// The index that an item has in its literal after the edit.
    pub fn final_index(&self, item: &Item) -> Option<usize> {
        let (literal, index) = item.origin.as_ref()?;
        Some(*self.moves.get(literal).and_then(|indices| indices.get(*index)).unwrap_or(index))
    }

    fn of(&self, shape: &Shape, dependence: Dependence) -> Digest {
        let is_of_types = matches!(dependence, Dependence::Types | Dependence::TypesInAnyOrder);
        match shape {
            // What it meets at its position decides whether a number or a boolean becomes a string.
            Shape::Scalar(value @ (Value::Number(_) | Value::Bool(_)), _) if is_of_types => {
                Digest { is_complete: false, ..complete(discriminant(value)) }
            }
            Shape::Scalar(value, _) if is_of_types => complete(discriminant(value)),
            Shape::Scalar(value, from) => complete((value, from.literal.is_some(), from.may_be_converted)),
            Shape::Unknown(_) => Digest { hash: 0, is_complete: false },
            Shape::Encoded(_) if is_of_types => self.of(&Shape::text(""), dependence),
            Shape::Encoded(inner) => combined("text", &[self.of(inner, Dependence::Value)]),
            Shape::List(list) => self.once(list, dependence, || self.of_list(list, dependence)),
            Shape::Map(members) => self.once(members, dependence, || {
                let parts: Vec<_> = members.values().map(|it| self.of(&it.shape, dependence)).collect();
                combined(Vec::from_iter(members.keys()), &parts)
            }),
        }
    }

    fn of_list(&self, list: &List, dependence: Dependence) -> Digest {
        let has_order = match dependence {
            Dependence::Positions => {
                return complete(Vec::from_iter(list.items.iter().map(|item| self.final_index(item))));
            }
            Dependence::Value => true,
            // The items of a list or a set have one type.
            Dependence::Types if list.sequence != Sequence::Tuple => {
                return self.of_list(list, Dependence::TypesInAnyOrder);
            }
            Dependence::Types => true,
            Dependence::Content | Dependence::TypesInAnyOrder => false,
        };
        let mut in_order = Vec::new();
        let mut in_any_order = Vec::new();
        for item in &list.items {
            let digest = self.of(&item.shape, dependence);
            let may_be_left_out = list.is_filtered && dependence == Dependence::Value;
            // Only a set gives items that have no origin and may still move.
            if !has_order || (item.origin.is_none() && !list.is_exact()) {
                in_any_order.push(digest);
            } else if digest.is_complete && !may_be_left_out {
                in_order.push(digest);
            } else {
                in_order.push(combined(self.final_index(item), &[digest]));
            }
        }
        in_any_order.sort_unstable_by_key(|digest| digest.hash);
        let kind = (&list.gaps, list.is_filtered, list.is_ascending, list.literal.is_some());
        let digest = combined(kind, &[in_order, in_any_order].concat());
        Digest { is_complete: digest.is_complete && list.gaps.is_empty() && !list.is_filtered, ..digest }
    }

    fn once<T>(&self, part: &Rc<T>, dependence: Dependence, digest: impl FnOnce() -> Digest) -> Digest {
        let key = (Rc::as_ptr(part).cast(), dependence);
        let known = self.known.borrow().get(&key).copied();
        known.unwrap_or_else(|| {
            let digest = digest();
            self.known.borrow_mut().insert(key, digest);
            digest
        })
    }
}

fn complete(value: impl Hash) -> Digest {
    combined(value, &[])
}

fn combined(own: impl Hash, parts: &[Digest]) -> Digest {
    let mut hasher = DefaultHasher::new();
    own.hash(&mut hasher);
    parts.iter().for_each(|part| part.hash.hash(&mut hasher));
    Digest { hash: hasher.finish(), is_complete: parts.iter().all(|part| part.is_complete) }
}
