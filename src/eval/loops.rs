//! `for` expressions, whose results stand in the order of their collection.

use std::rc::Rc;

use super::{Dependence, Env, Evaluator, Item, List, Member, Sequence, Shape};
use crate::syntax::{Kind, Node};

impl<'a> Evaluator<'a> {
    /// Maps each element of a collection, given its key, to a result or to nothing.
    /// With `uses_key`, the results of a list depend on the positions of its items.
    pub(super) fn each_element(
        &self,
        env: &Env<'a, '_>,
        collection: &Shape,
        uses_key: bool,
        mut result: impl FnMut(Shape, Shape) -> Option<Shape>,
    ) -> List {
        let mut results = List::default();
        match collection {
            Shape::List(list) => {
                if uses_key {
                    let reader = || env.describe("a loop that uses the index");
                    self.record(Dependence::Positions, [collection], &reader);
                }
                let has_positions = self.has_known_positions(list);
                for (index, item) in list.items.iter().enumerate() {
                    let key = match list.sequence {
                        Sequence::Set => item.shape.clone(),
                        _ if has_positions => Shape::of(&index.into()),
                        _ => Shape::unknown(),
                    };
                    results.items.extend(
                        result(key, item.shape.clone())
                            .map(|shape| Item { shape, origin: item.origin.clone() }),
                    );
                }
                results.is_filtered = list.is_filtered || list.sequence == Sequence::Set;
                if !list.gaps.is_empty() {
                    results.is_filtered |= results.items.len() != list.items.len();
                    results.gaps.clone_from(&list.gaps);
                }
            }
            Shape::Map(members) => {
                results = List::of(
                    members.iter().filter_map(|(key, member)| result(Shape::text(key), member.shape.clone())),
                );
            }
            _ => {
                self.consume([collection], &|| env.describe("a loop over a computed collection"));
                results = List::unknown(Sequence::Tuple);
            }
        }
        if !results.gaps.is_empty() {
            // The elements that cannot be seen run the same code, and read what it reads.
            let unseen = result(Shape::unknown(), Shape::unknown());
            self.consume(&unseen, &|| env.describe("a loop over a computed collection"));
        }
        results
    }

    pub(super) fn comprehension(&self, env: &Env<'a, '_>, node: Node<'_>) -> Shape {
        let Some(parts) = node.as_for() else { return Shape::unknown() };
        let (result, (key_name, value_name)) = (parts.result, parts.variables());
        let is_key = |inner: Node<'_>| inner.kind() == Kind::Variable && Some(inner.word()) == key_name;
        let (collection, mut keys, mut is_filtered) =
            (self.evaluate(env, parts.collection), Vec::new(), false);
        let mut results = self.each_element(env, &collection, node.subtree().any(is_key), |key, value| {
            let key = key_name.map(|name| (name.to_owned(), key));
            let env = env.with(key.into_iter().chain([(value_name.to_owned(), value)]));
            match parts.filter.map(|filter| self.evaluate(&env, filter)).as_ref().map(Shape::as_text) {
                None | Some(Some("true")) => {}
                Some(Some("false")) => return None,
                Some(_) => is_filtered = true,
            }
            keys.extend(parts.result_key.map(|key| self.evaluate(&env, key)));
            Some(self.evaluate(&env, result))
        });
        results.is_filtered |= is_filtered;
        if node.kind() == Kind::ForList {
            return results.into();
        }
        if result.kind() == Kind::Spread || !results.gaps.is_empty() {
            self.record(Dependence::Content, &keys, &|| env.describe("a `for` expression"));
            return self.consume([&Shape::List(Rc::new(results))], &|| env.describe("a `for` expression"));
        }
        self.keyed(
            env,
            keys.into_iter().zip(results.items).map(|(key, item)| (key, Member::from(item.shape))).collect(),
            None,
        )
    }
}
