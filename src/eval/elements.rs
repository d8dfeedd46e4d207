//! The keys and values that a collection may have, when there is no plan to tell.

use super::{Clue, Env, Evaluator, Sequence, Shape};
use crate::lang::Function as F;
use crate::syntax::{Kind, Node};

impl<'a> Evaluator<'a> {
    pub(super) fn elements(&self, collection: &Shape) -> Vec<(Shape, Shape)> {
        let collection = &self.evaluated(collection.clone());
        let within = |parts: &[Shape]| parts.iter().flat_map(|part| self.elements(part)).collect::<Vec<_>>();
        let unkeyed = |value| (Shape::unknown(), value);
        let elements = match (collection, collection.clue()) {
            _ if !self.spend(1) => vec![unkeyed(Shape::unknown())],
            (Shape::Map(members), _) => {
                members.iter().map(|(key, it)| (Shape::text(key), it.shape.clone())).collect()
            }
            (Shape::List(list), _) => {
                let key = |index: usize, value: &Shape| match list.sequence {
                    Sequence::Set => value.clone(),
                    _ if list.is_exact() => Shape::of(&index.into()),
                    _ => Shape::unknown(),
                };
                list.items
                    .iter()
                    .enumerate()
                    .map(|(index, it)| (key(index, &it.shape), it.shape.clone()))
                    .collect()
            }
            (Shape::Scalar(..) | Shape::Encoded(_), _) | (_, Clue::Text(_)) => Vec::new(),
            (_, Clue::Elements(elements)) => elements.clone(),
            (_, Clue::OneOf(parts) | Clue::Result(F::Merge, parts)) => within(parts),
            (_, Clue::Result(F::ToSet | F::SetUnion, parts)) => {
                within(parts).into_iter().map(|(_, value)| (value.clone(), value)).collect()
            }
            (
                _,
                Clue::Result(F::Concat | F::ToList | F::Compact | F::Distinct | F::Sort | F::Values, parts),
            ) => within(parts).into_iter().map(|(_, value)| unkeyed(value)).collect(),
            (_, Clue::Result(F::Keys, parts)) => {
                within(parts).into_iter().map(|(key, _)| unkeyed(key)).collect()
            }
            (_, Clue::Result(F::Flatten, parts)) => self.leaves(parts).into_iter().map(unkeyed).collect(),
            _ => vec![unkeyed(Shape::unknown())],
        };
        self.spend(elements.len());
        elements
    }

    /// What is left when every list among `parts` is replaced by its items.
    fn leaves(&self, parts: &[Shape]) -> Vec<Shape> {
        let (mut pending, mut leaves) = (parts.to_vec(), Vec::new());
        while let Some(part) = pending.pop()
            && self.spend(1)
        {
            let part = self.evaluated(part);
            match (&part, part.clue()) {
                (_, Clue::OneOf(choices)) => pending.extend_from_slice(choices),
                (Shape::List(_), _)
                | (_, Clue::Result(F::Concat | F::Flatten | F::ToList | F::Distinct | F::Values, _)) => {
                    pending.extend(self.elements(&part).into_iter().map(|(_, value)| value));
                }
                _ => leaves.push(part),
            }
        }
        leaves
    }

    /// What `collection[key]` may be. It has no choice at all if the key is certainly missing.
    pub(super) fn possible_member(&self, collection: &Shape, key: &Shape) -> Shape {
        let collection = &self.evaluated(collection.clone());
        let member = |map: &Shape| match map {
            Shape::Map(members) => Some(members.get(key.as_text()?)?.shape.clone()),
            _ => None,
        };
        let parts = match collection.clue() {
            Clue::OneOf(choices) if self.spend(choices.len()) => {
                return Shape::one_of(choices.iter().map(|choice| self.possible_member(choice, key)));
            }
            Clue::Result(F::Merge, parts) => parts,
            _ => std::slice::from_ref(collection),
        };
        // In `merge(a, { key = 1 })`, nothing in `a` counts.
        let last = parts.iter().rposition(|part| member(part).is_some());
        let certain = last.and_then(|last| member(&parts[last]));
        let may_match = |other: &Shape| other.as_text().zip(key.as_text()).is_none_or(|(a, b)| a == b);
        let later = parts[last.map_or(0, |last| last + 1)..].iter().flat_map(|part| self.elements(part));
        Shape::one_of(
            certain.into_iter().chain(later.filter(|(other, _)| may_match(other)).map(|(_, value)| value)),
        )
    }

    /// Whether this is the search for paths, in a root module or a Terragrunt unit.
    pub(super) fn seeks_paths(&self, env: &Env<'a, '_>) -> bool {
        let top = env.scope.top();
        self.plan.is_none() && (top.working_folder.is_some() || top.unit.is_some())
    }

    /// What `value[*].path` may hold, where `select` takes the steps after the splat.
    pub(super) fn possible_splat(&self, value: &Shape, select: &dyn Fn(Shape) -> Shape) -> Shape {
        let items = |choice: &Shape| match choice {
            // A splat takes an object for a list of one.
            Shape::Map(_) => vec![choice.clone()],
            _ => self.elements(choice).into_iter().map(|(_, item)| item).collect(),
        };
        // A value that is not known may be an object too.
        let results = value.choices().iter().flat_map(items).map(select).chain([Shape::unknown()]);
        Shape::with_clue(Clue::Elements(results.map(|result| (Shape::unknown(), result)).collect()))
    }

    /// Binds a loop's key and its value to all that they may be.
    pub(super) fn any_element(&self, collection: &Shape) -> [Shape; 2] {
        let (keys, values): (Vec<_>, Vec<_>) = self.elements(collection).into_iter().unzip();
        [Shape::one_of(keys), Shape::one_of(values)]
    }

    /// The surroundings of `node`, with the variables of the loops around it that it needs.
    pub fn inside_loops(&self, mut env: Env<'a, 'static>, node: Node<'_>) -> Env<'a, 'static> {
        let (mut loops, mut needed) = (Vec::new(), vec![node]);
        for outer in node.ancestors() {
            let collection = outer.as_for().map(|it| it.collection).or_else(|| outer.for_each());
            let Some(collection) = collection.filter(|it| !it.span().contains(node.span())) else { continue };
            let (key_name, name) = match outer.as_for().map(|it| it.variables()) {
                Some((key_name, value_name)) => (key_name, value_name.into()),
                None => (None, outer.as_dynamic_block().map_or("each".into(), |it| it.iterator)),
            };
            let is_bound = |it: Node<'_>| {
                it.kind() == Kind::Variable && (it.word() == name || Some(it.word()) == key_name)
            };
            if needed.iter().flat_map(|expression| expression.subtree()).any(is_bound) {
                needed.push(collection);
                loops.push((outer, collection, key_name, name.into_owned()));
            }
        }
        for (outer, collection, key_name, name) in loops.into_iter().rev() {
            let [key, value] = self.any_element(&self.evaluate(&env, collection));
            env = if outer.as_for().is_some() {
                env.with(key_name.map(|name| (name.into(), key)).into_iter().chain([(name, value)]))
            } else {
                env.with([(name, Shape::from_iter([("key".into(), key), ("value".into(), value)]))])
            };
        }
        env
    }
}
