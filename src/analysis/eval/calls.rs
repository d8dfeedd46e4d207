//! How items pass through function calls. No function's result is computed beyond where its items come from.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::types::Comparison;
use super::{Env, Evaluator};
use super::{Item, List, Sequence, Shape};
use crate::syntax::{Kind, Node};

/// Functions that always return `list(string)`.
const RETURN_STRING_LISTS: &[&str] = &["cidrsubnets", "formatlist", "split"];

impl<'a> Evaluator<'a> {
    pub(super) fn call(&self, env: &Env<'a, '_>, node: Node<'_>) -> Shape {
        let (name, arguments) = (node.name(), self.arguments(env, node));
        let reader = || env.describe(&format!("`{name}()`"));
        self.read_whole_values(name, &arguments, &reader);
        match (name, &arguments[..]) {
            ("jsonencode", [value]) => Shape::Encoded(Rc::new(value.clone())),
            ("jsondecode", [Shape::Encoded(value)]) => (**value).clone(),
            ("sensitive" | "nonsensitive" | "tomap", [value])
            | ("trimspace" | "chomp", [value @ Shape::Encoded(_)]) => value.clone(),
            ("file" | "templatefile", [path, variables @ ..]) => self
                .file(env, node, path, variables.first())
                .unwrap_or_else(|| self.consume(&arguments, &reader)),
            ("concat", _) => {
                let is_list =
                    |part: &Shape| matches!(part, Shape::List(list) if list.sequence == Sequence::List);
                let sequence = if arguments.iter().all(is_list) { Sequence::List } else { Sequence::Tuple };
                List { sequence, ..self.concatenate(env, &arguments) }.into()
            }
            ("flatten", [Shape::List(list)]) => self.flatten(list).into(),
            ("tolist" | "compact" | "distinct", [_]) => {
                let list = self.concatenate(env, &arguments);
                if name == "distinct" {
                    self.compare_items(&list, Comparison::Distinct, &reader);
                }
                List {
                    sequence: Sequence::List,
                    is_filtered: list.is_filtered || may_drop_items(name, &list),
                    ..list
                }
                .into()
            }
            ("toset" | "setunion", _) => {
                let list = self.concatenate(env, &arguments);
                self.compare_items(&list, Comparison::Set, &reader);
                list.as_set().into()
            }
            ("sort", [_]) => List { is_ascending: true, ..List::unknown(Sequence::List) }.into(),
            ("formatlist", [_, ..])
                if arguments.iter().filter(|argument| argument.as_text().is_none()).count() == 1 =>
            {
                let list = self.concatenate(
                    env,
                    &Vec::from_iter(
                        arguments.iter().filter(|argument| argument.as_text().is_none()).cloned(),
                    ),
                );
                let format =
                    |item: &Item| Item { shape: self.consume([&item.shape], &reader), ..item.clone() };
                List { sequence: Sequence::List, ..list.with_items(list.items.iter().map(format).collect()) }
                    .into()
            }
            ("merge", _)
                if arguments
                    .iter()
                    .all(|argument| matches!(argument, Shape::Map(_)) || argument.is_null()) =>
            {
                let maps = arguments.iter().filter_map(|argument| {
                    if let Shape::Map(members) = argument { Some(members) } else { None }
                });
                Shape::Map(Rc::new(
                    maps.filter(|members| self.spend(members.len()))
                        .flat_map(|members| BTreeMap::clone(members))
                        .collect(),
                ))
            }
            ("lookup", [Shape::Map(members), key, default @ ..]) if key.as_text().is_some() => {
                let found = key.as_text().and_then(|key| members.get(key)).map(|member| &member.shape);
                found.or(default.first()).cloned().unwrap_or_else(Shape::unknown)
            }
            ("element", [list @ Shape::List(_), index]) => self.select(env, list, index),
            ("values", [Shape::Map(members)]) => {
                List::of(members.values().map(|member| member.shape.clone())).into()
            }
            ("keys", [Shape::Map(members)]) => List::of(members.keys().map(Shape::text)).into(),
            ("length", [Shape::List(list)]) if list.is_exact() => Shape::Scalar(list.items.len().into()),
            ("length", [Shape::Map(members)]) => Shape::Scalar(members.len().into()),
            ("length" | "can" | "contains" | "alltrue" | "anytrue" | "sum", _) => Shape::unknown(),
            ("try" | "coalesce" | "coalescelist", [first, rest @ ..]) => match first {
                Shape::Map(_) | Shape::Encoded(_) => first.clone(),
                Shape::List(list)
                    if name != "coalescelist" || (list.is_exact() && !list.items.is_empty()) =>
                {
                    first.clone()
                }
                Shape::Scalar(_) if name == "try" => first.clone(),
                _ => rest.iter().fold(first.clone(), |so_far, next| self.either(env, [so_far, next.clone()])),
            },
            _ => {
                let result = self.consume(&arguments, &reader);
                if RETURN_STRING_LISTS.contains(&name) {
                    List::unknown(Sequence::List).into()
                } else {
                    result
                }
            }
        }
    }

    /// Records what a function that passes items on still reads of their order, by comparing or unifying them.
    fn read_whole_values(&self, function: &str, arguments: &[Shape], reader: &dyn Fn() -> String) {
        let items = || arguments.iter().flat_map(Shape::children);
        match (function, arguments) {
            ("contains", [list, wanted]) => {
                let candidates = list.children();
                let may_match = |shape: &Shape| !matches!(shape, Shape::Scalar(_));
                if may_match(wanted) {
                    self.consume(candidates.into_iter().chain([wanted]), reader);
                }
            }
            ("tolist" | "tomap" | "toset" | "setunion" | "distinct", _) => self.unify(items(), reader),
            ("coalesce", _) => self.unify(arguments, reader),
            // `try` passes on an argument that may yet fail, and then a later one is read in its place.
            ("try", [first, rest @ ..])
                if !first.children().is_empty()
                    && self.any_part(first, |part| match part {
                        Shape::List(list) => !list.gaps.is_empty(),
                        _ => matches!(part, Shape::Unknown(_)),
                    }) =>
            {
                self.consume(rest, reader);
            }
            _ => {}
        }
    }

    fn arguments(&self, env: &Env<'a, '_>, call: Node<'_>) -> Vec<Shape> {
        let expand = |argument: Node<'_>| match (argument.kind(), argument.child(0)) {
            (Kind::Spread, Some(inner)) => match self.evaluate(env, inner) {
                Shape::List(list) if list.is_exact() => {
                    self.consume_positions(&list, &|| env.describe("`...`"));
                    list.items.iter().map(|item| item.shape.clone()).collect()
                }
                other => vec![self.consume([&other], &|| env.describe("`...`"))],
            },
            _ => vec![self.evaluate(env, argument)],
        };
        call.arguments().flat_map(expand).collect()
    }

    fn flatten(&self, list: &List) -> List {
        let mut flat =
            List { is_filtered: list.is_filtered || list.sequence == Sequence::Set, ..List::default() };
        let gap = List::unknown(Sequence::Tuple);
        for (index, item) in list.items.iter().enumerate().take_while(|_| self.spend(1)) {
            if list.gaps.contains(&index) {
                flat.append(&gap);
            }
            match &item.shape {
                Shape::List(_) | Shape::Unknown(_) => {
                    // The items that it stands for would move with it, and they cannot vote.
                    self.consume_positions(&List { items: vec![item.clone()], ..List::default() }, &|| {
                        "`flatten()`".into()
                    });
                    flat.append(&if let Shape::List(inner) = &item.shape {
                        self.flatten(inner)
                    } else {
                        gap.clone()
                    });
                }
                _ => flat.items.push(item.clone()),
            }
        }
        if list.gaps.contains(&list.items.len()) {
            flat.append(&gap);
        }
        flat
    }
}

/// Whether `compact` or `distinct` might remove something.
fn may_drop_items(function: &str, list: &List) -> bool {
    let mut seen = foldhash::HashSet::default();
    let is_kept = |item: &Item| {
        item.shape.as_text().is_some_and(|text| !text.is_empty() && seen.insert(text.to_owned()))
    };
    function != "tolist" && !(list.gaps.is_empty() && list.items.iter().all(is_kept))
}
