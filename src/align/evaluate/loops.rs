//! `for` expressions, whose results stand in the order of their collection.

use std::rc::Rc;

use super::{Env, Evaluator};
use crate::align::shape::{Item, List, Member, Sequence, Shape};
use crate::syntax::{Kind, Node, TokenKind, scan_hcl};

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
                    self.consume_positions(list, &|| env.describe("a loop that uses the index"));
                }
                for (index, item) in list.items.iter().enumerate() {
                    let key = match list.sequence {
                        Sequence::Set => item.shape.clone(),
                        _ if list.is_exact() => Shape::Scalar(index.into()),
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
            _ => results = List::unknown(Sequence::Tuple),
        }
        if !results.gaps.is_empty() {
            // The elements that cannot be seen run the same code, and read what it reads.
            let unseen = result(Shape::unknown(), Shape::unknown());
            self.consume(&unseen, &|| env.describe("a loop over a computed collection"));
        }
        results
    }

    pub(super) fn comprehension(&self, env: &Env<'a, '_>, node: Node<'_>) -> Shape {
        let (Some(source), Some(result)) =
            (node.child(0), node.children().find(|child| child.kind() != Kind::Clause))
        else {
            return Shape::unknown();
        };
        let names = loop_variables(node, source);
        let is_key =
            |inner: Node<'_>| names.len() == 2 && inner.kind() == Kind::Variable && inner.word() == names[0];
        let (collection, mut keys, mut is_filtered) = (self.evaluate(env, source), Vec::new(), false);
        let mut results = self.each_element(env, &collection, node.subtree().any(is_key), |key, value| {
            let env = env.with(names.iter().rev().cloned().zip([value, key]));
            match result.next_sibling().map(|filter| self.evaluate(&env, filter)).as_ref().map(Shape::as_text)
            {
                None | Some(Some("true")) => {}
                Some(Some(_)) => return None,
                Some(None) => is_filtered = true,
            }
            keys.extend((node.kind() == Kind::ForMap).then(|| self.child(&env, node, 1)));
            Some(self.evaluate(&env, result))
        });
        results.is_filtered |= is_filtered;
        if node.kind() == Kind::ForList {
            return results.into();
        }
        if result.kind() == Kind::Spread || !results.gaps.is_empty() {
            return self.consume([&Shape::List(Rc::new(results))], &|| env.describe("a `for` expression"));
        }
        self.keyed(
            env,
            keys.into_iter().zip(results.items).map(|(key, item)| (key, Member::from(item.shape))).collect(),
        )
    }
}

/// The one or two names between `for` and `in`.
fn loop_variables(node: Node<'_>, collection: Node<'_>) -> Vec<String> {
    let head = &node.tree().text()[node.span().start()..collection.span().start()];
    let tokens = scan_hcl(head).unwrap_or_default().tokens;
    let words = tokens.iter().filter(|token| token.kind == TokenKind::Name).skip(1);
    let mut names: Vec<_> =
        words.map(|word| String::from_utf8_lossy(&head[word.span.range()]).into_owned()).collect();
    names.pop();
    names
}
