//! How values pass through function calls.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::conversions::is_convertible;
use super::{Dependence, Env, Evaluator, Item, List, Reader, Sequence, Shape};
use crate::lang::{FileFunction, Function as F, PathFunction};
use crate::syntax::{Kind, Node};
use crate::value::Value;

impl<'a> Evaluator<'a> {
    pub(super) fn call(&self, env: &Env<'a, '_>, node: Node<'_>) -> Shape {
        let (function, arguments) = (F::named(node.name()), self.arguments(env, node));
        let reader = || env.describe(&format!("`{}()`", node.name()));
        self.read_whole_values(function, &arguments, &reader);
        if let Some(result) = self.compute(env, node, &arguments, &reader) {
            // `sort(x)`, `can(x)` and `contains(x, y)` need no order of their arguments, but they need the values.
            if matches!(result, Shape::Unknown(_)) || function == F::Sort {
                self.record(Dependence::Content, &arguments, &reader);
                return result;
            }
            return self.with_conversions(function, &arguments, result, &reader);
        }
        let result = self.consume(&arguments, &reader);
        if matches!(function, F::FormatList | F::Split) {
            List::unknown(Sequence::List).into()
        } else {
            result
        }
    }

    /// The result of a function that passes values on, with what it may do to their types.
    fn with_conversions(&self, function: F, arguments: &[Shape], result: Shape, reader: Reader<'_>) -> Shape {
        match function {
            F::JsonEncode | F::JsonDecode | F::YamlEncode | F::File(_) | F::Mark | F::Trim => result,
            // A default takes the type of the map's values.
            F::Lookup => {
                self.record(Dependence::TypesInAnyOrder, arguments.first(), reader);
                self.record(Dependence::Types, arguments.get(2), reader);
                result
            }
            F::Coalesce | F::ToMap => {
                self.record(Dependence::Types, arguments, reader);
                self.converted(&result)
            }
            F::ToList | F::ToSet | F::SetUnion | F::Distinct | F::Compact => {
                arguments.iter().for_each(|argument| self.record_item_types(argument, reader));
                self.converted(&result)
            }
            F::Concat => {
                self.record(Dependence::TypesInAnyOrder, arguments, reader);
                self.converted(&result)
            }
            _ => {
                self.record(Dependence::TypesInAnyOrder, arguments, reader);
                result
            }
        }
    }

    /// The result of a call, as far as it can be told from these arguments.
    fn compute(
        &self,
        env: &Env<'a, '_>,
        call: Node<'_>,
        arguments: &[Shape],
        reader: Reader<'_>,
    ) -> Option<Shape> {
        let function = F::named(call.name());
        let only = if let [only] = arguments { Some(only) } else { None };
        let members = if let Some(Shape::Map(members)) = arguments.first() { Some(members) } else { None };
        Some(match function {
            F::JsonEncode | F::YamlEncode => Shape::Encoded(Rc::new(only?.clone())),
            F::JsonDecode => only?.as_encoded()?.clone(),
            F::Mark | F::ToMap => only?.clone(),
            F::Trim => only.filter(|text| text.as_encoded().is_some())?.clone(),
            F::File(FileFunction::Read | FileFunction::Render) => {
                self.file(env, call, arguments.first()?, arguments.get(1))?
            }
            F::Concat => {
                let is_list = |part: &Shape| part.as_list().is_some_and(|it| it.sequence == Sequence::List);
                let sequence = if arguments.iter().all(is_list) { Sequence::List } else { Sequence::Tuple };
                List { sequence, ..self.concatenate(env, arguments) }.into()
            }
            F::Flatten => self.flatten(only?.as_list()?).into(),
            F::ToList | F::Compact | F::Distinct => {
                let list = self.concatenate(env, std::slice::from_ref(only?));
                if function == F::Distinct {
                    self.record_inner_positions(&list, reader);
                }
                let is_filtered = list.is_filtered || (function != F::ToList && may_drop_items(&list));
                List { sequence: Sequence::List, is_filtered, ..list }.into()
            }
            F::ToSet | F::SetUnion => {
                let list = self.concatenate(env, arguments);
                self.record_inner_positions(&list, reader);
                list.as_set().into()
            }
            F::Sort => only.and(Some(List { is_ascending: true, ..List::unknown(Sequence::List) }))?.into(),
            F::FormatList => self.format_list(env, arguments, reader)?,
            F::Merge => self.merge(arguments)?,
            F::Lookup => {
                let found = members?.get(arguments.get(1)?.as_text()?).map(|member| &member.shape);
                let default = || Some(self.lookup_default(arguments.get(2)?));
                found.cloned().or_else(default).unwrap_or_else(Shape::unknown)
            }
            F::Element => self.element(env, arguments.first()?, arguments.get(1)?)?,
            F::One if only?.as_list().is_some_and(|it| it.is_exact() && it.items.is_empty()) => {
                Shape::of(&Value::Null)
            }
            F::One => only_item(only?)?.clone(),
            F::ToString => only
                .filter(|it| matches!(it, Shape::Encoded(_) | Shape::Scalar(Value::String(_), _)))?
                .clone(),
            F::Join if arguments.len() == 2 => {
                only_item(&arguments[1]).filter(|it| it.as_encoded().is_some())?.clone()
            }
            F::Values => List::of(members?.values().map(|member| member.shape.clone())).into(),
            F::Keys => List::of(members?.keys().map(Shape::text)).into(),
            F::Length => match only {
                Some(Shape::List(list)) if list.is_exact() => Shape::of(&list.items.len().into()),
                _ => members.map_or_else(Shape::unknown, |members| Shape::of(&members.len().into())),
            },
            F::Can | F::Contains | F::Aggregate => Shape::unknown(),
            F::Try | F::Coalesce | F::CoalesceList => self.first_that_serves(env, function, arguments)?,
            // Here a path is absolute, while Terraform gives `.` for `basename(path.module)` in the root module.
            F::Path(_) if !is_part_of_path(call) => return None,
            F::Format => self.join(env, &format_parts(arguments)?, true),
            // A relative path starts at the root module anyway.
            F::Path(PathFunction::Absolute) => only?.clone(),
            F::Path(function) => Shape::text(function.part_of(only?.as_text()?)?),
            F::File(_) | F::Hash | F::Impure | F::Join | F::Split => return None,
            F::ReadTerragruntConfig | F::Respell | F::Other => return None,
        })
    }

    /// A map of numbers makes `1` of the default `"1.0"`.
    fn lookup_default(&self, default: &Shape) -> Shape {
        match default {
            Shape::Scalar(Value::String(text), _) if is_convertible(text) => Shape::unknown(),
            _ => self.converted(default),
        }
    }

    /// An index past the end starts again at the first item.
    fn element(&self, env: &Env<'a, '_>, list: &Shape, index: &Shape) -> Option<Shape> {
        let (length, number) =
            (list.as_list()?.items.len(), index.as_text().and_then(|it| it.parse::<i64>().ok()));
        let wrapped = number.and_then(|number| number.checked_rem_euclid(length as i64));
        Some(self.select(
            env,
            list,
            &wrapped.map_or_else(|| index.clone(), |it| Shape::of(&(it as usize).into())),
        ))
    }

    fn format_list(&self, env: &Env<'a, '_>, arguments: &[Shape], reader: Reader<'_>) -> Option<Shape> {
        let lists: Vec<_> =
            arguments.iter().filter(|argument| argument.as_text().is_none()).cloned().collect();
        let list = if lists.len() == 1 { self.concatenate(env, &lists) } else { return None };
        self.consume(arguments.iter().filter(|argument| argument.as_text().is_some()), reader);
        let format = |item: &Item| Item { shape: self.consume([&item.shape], reader), ..item.clone() };
        Some(
            List { sequence: Sequence::List, ..list.with_items(list.items.iter().map(format).collect()) }
                .into(),
        )
    }

    fn merge(&self, arguments: &[Shape]) -> Option<Shape> {
        let mut merged = BTreeMap::new();
        for argument in arguments.iter().filter(|argument| !argument.is_null()) {
            let Shape::Map(members) = argument else { return None };
            if self.budget.spend(members.len()) {
                merged.extend(members.by_key.clone());
            }
        }
        Some(Shape::map(merged, arguments.iter().rev().find_map(Shape::literal).cloned()))
    }

    /// The argument that `try`, `coalesce` or `coalescelist` returns.
    fn first_that_serves(&self, env: &Env<'a, '_>, function: F, arguments: &[Shape]) -> Option<Shape> {
        let is_skipped =
            |shape: &&Shape| function == F::Coalesce && (shape.is_null() || shape.as_text() == Some(""));
        let (first, rest) = arguments[arguments.iter().take_while(is_skipped).count()..].split_first()?;
        let serves = match first {
            Shape::Map(_) | Shape::Encoded(_) => true,
            Shape::List(list) => function != F::CoalesceList || (list.is_exact() && !list.items.is_empty()),
            Shape::Scalar(..) => function != F::CoalesceList,
            Shape::Unknown(_) => false,
        };
        let others = if serves { &[] } else { rest };
        Some(others.iter().fold(first.clone(), |so_far, next| self.either(env, [so_far, next.clone()])))
    }

    /// Records what a function that passes items on still reads of their order.
    fn read_whole_values(&self, function: F, arguments: &[Shape], reader: Reader<'_>) {
        match (function, arguments) {
            (F::Contains, [list, wanted]) => {
                let candidates = list.children();
                let may_match = |shape: &Shape| !matches!(shape, Shape::Scalar(..));
                if may_match(wanted) {
                    self.consume(candidates.into_iter().chain([wanted]), reader);
                }
            }
            // `try` passes on an argument that may yet fail, and then a later one is read in its place.
            (F::Try, [first, rest @ ..]) if !first.children().is_empty() && self.may_fail(first) => {
                self.consume(rest, reader);
            }
            _ => {}
        }
    }

    fn may_fail(&self, shape: &Shape) -> bool {
        shape.any(&|part| match part {
            _ if !self.budget.spend(1) => true,
            Shape::List(list) => !list.gaps.is_empty(),
            _ => matches!(part, Shape::Unknown(_)),
        })
    }

    fn arguments(&self, env: &Env<'a, '_>, call: Node<'_>) -> Vec<Shape> {
        let expand = |argument: Node<'_>| match (argument.kind(), argument.child(0)) {
            (Kind::Spread, Some(inner)) => match self.evaluate(env, inner) {
                Shape::List(list) if self.has_known_positions(&list) => {
                    self.record(Dependence::Positions, [&Shape::List(list.clone())], &|| {
                        env.describe("`...`")
                    });
                    list.items.iter().map(|item| item.shape.clone()).collect()
                }
                other => vec![self.consume([&other], &|| env.describe("`...`"))],
            },
            _ => vec![self.evaluate(env, argument)],
        };
        call.arguments().flat_map(expand).collect()
    }

    fn flatten(&self, list: &List) -> List {
        // The inner items do not show that the outer ones may stand in another order.
        let is_filtered = list.is_filtered || list.sequence == Sequence::Set || self.is_reordered(list);
        let mut flat = List { is_filtered, ..List::default() };
        let gap = List::unknown(Sequence::Tuple);
        for (index, item) in list.items.iter().enumerate().take_while(|_| self.budget.spend(1)) {
            if list.gaps.contains(&index) {
                flat.append(&gap);
            }
            match &item.shape {
                Shape::List(_) | Shape::Unknown(_) => {
                    // The items that it stands for would move with it, and nothing would check their order.
                    let alone = List { items: vec![item.clone()], ..List::default() }.into();
                    self.record(Dependence::Positions, [&alone], &|| "`flatten()`".into());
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

fn only_item(list: &Shape) -> Option<&Shape> {
    let list = list.as_list().filter(|list| list.gaps.is_empty() && !list.is_filtered)?;
    if let [item] = &list.items[..] { Some(&item.shape) } else { None }
}

/// Whether the result of `call` can only serve to find a file.
fn is_part_of_path(call: Node<'_>) -> bool {
    let is_path_of =
        |outer: Node<'_>| outer.argument(0).is_some_and(|path| path.span().contains(call.span()));
    let is_absolute =
        call.argument(0).is_some_and(|it| it.source().starts_with(b"path.")) && call.name() == "abspath";
    is_absolute || call.ancestors().any(|outer| matches!(F::of(outer), Some(F::File(_))) && is_path_of(outer))
}

/// Whether `compact` or `distinct` might remove something.
fn may_drop_items(list: &List) -> bool {
    let mut seen = foldhash::HashSet::default();
    let is_kept = |item: &Item| {
        item.shape.as_text().is_some_and(|text| !text.is_empty() && seen.insert(text.to_owned()))
    };
    !(list.gaps.is_empty() && list.items.iter().all(is_kept))
}

/// The texts and values that `format` puts end to end, if it has only the verbs `%s`, `%v` and `%d`.
fn format_parts(arguments: &[Shape]) -> Option<Vec<Shape>> {
    let (mut literals, mut values) = (arguments.first()?.as_text()?.split('%'), arguments.iter().skip(1));
    let mut parts = vec![Shape::text(literals.next()?)];
    for literal in literals {
        let (value, (verb, rest)) = (values.next()?, literal.split_at_checked(1)?);
        if !prints_as_written(value, verb) {
            return None;
        }
        parts.extend([value.clone(), Shape::text(rest)]);
    }
    Some(parts)
}

/// `%d` makes `1` of `"01"`, and `%v` makes `1e+06` of a million.
fn prints_as_written(value: &Shape, verb: &str) -> bool {
    let is_plain = |text: &str| text.parse::<i64>().is_ok_and(|number| number.to_string() == text);
    match (verb, value) {
        ("v", Shape::Scalar(Value::Number(number), _)) => {
            is_plain(number.as_str()) && number.as_str().len() < 7
        }
        ("d", _) => value.as_text().is_none_or(is_plain),
        _ => matches!(verb, "s" | "v"),
    }
}
