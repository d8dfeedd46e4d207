//! What can be told without a plan about a value that is not known.

use std::rc::Rc;

use foldhash::HashSet;

use super::conversions::as_primitive;
use super::{Clue, Env, Evaluator, Shape, Unknown};
use crate::lang::{FileFunction, Function as F};
use crate::syntax::Node;
use crate::text::Pattern;
use crate::value::Value;

/// A value with more possibilities than this counts as unknown.
const MAX_CHOICES: usize = 2048;

impl Shape {
    pub fn with_clue(clue: Clue) -> Self {
        Self::Unknown(Rc::new(Unknown { fragments: Vec::new(), clue }))
    }

    pub fn one_of(choices: impl IntoIterator<Item = Self>) -> Self {
        let (given, mut seen) = (Vec::from_iter(choices), HashSet::default());
        let choices = given.iter().flat_map(Self::choices);
        let distinct = choices
            .filter(|it| !(it.as_text().is_some() || it.is_wholly_unknown()) || seen.insert(it.as_text()));
        let mut all: Vec<_> = distinct.cloned().collect();
        match all.len() {
            1 => all.remove(0),
            0..=MAX_CHOICES => Self::with_clue(Clue::OneOf(all)),
            _ => Self::unknown(),
        }
    }

    pub fn of_pattern(text: Pattern) -> Self {
        text.as_known().map(Self::text).unwrap_or_else(|| Self::with_clue(Clue::Text(text)))
    }

    pub fn clue(&self) -> &Clue {
        if let Self::Unknown(unknown) = self { &unknown.clue } else { &Clue::Nothing }
    }

    pub(super) fn is_wholly_unknown(&self) -> bool {
        matches!(self, Self::Unknown(unknown) if matches!(unknown.clue, Clue::Nothing))
    }

    /// The texts that it may be. Null is none: a string cannot be made of it.
    fn patterns(&self) -> impl Iterator<Item = Pattern> {
        self.choices().iter().filter(|choice| !choice.is_null()).map(Self::pattern)
    }

    /// The values that it may have.
    pub fn choices(&self) -> &[Self] {
        if let Clue::OneOf(choices) = self.clue() { choices } else { std::slice::from_ref(self) }
    }

    /// What is known of it as a string.
    pub fn pattern(&self) -> Pattern {
        match self.clue() {
            Clue::Text(text) => text.clone(),
            _ => self.as_text().map_or_else(Pattern::unknown, Pattern::from),
        }
    }

    /// The paths that it may spell, with forward slashes.
    pub fn paths(&self) -> impl Iterator<Item = Pattern> {
        self.patterns().map(|path| path.map(|piece| piece.replace('\\', "/").into()))
    }
}

impl<'a> Evaluator<'a> {
    /// The result of a call that the evaluator computes only without a plan, or in another way.
    pub(super) fn possible_result(
        &self,
        env: &Env<'a, '_>,
        call: Node<'_>,
        arguments: &[Shape],
    ) -> Option<Shape> {
        let each_first = |result: &dyn Fn(&Shape) -> Option<Shape>| {
            let choices = arguments.first()?.choices().iter();
            Some(Shape::one_of(choices.map(|choice| result(choice).unwrap_or_else(Shape::unknown))))
        };
        match (F::named(call.name()), arguments) {
            (F::Lookup, [map, key, default @ ..]) => {
                let default = default.iter().map(|default| self.as_default_in(map, default));
                Some(Shape::one_of([self.possible_member(map, key)].into_iter().chain(default)))
            }
            (F::Element | F::One, [list, ..]) => Some(self.possible_member(list, &Shape::unknown())),
            (F::ToString, [value]) => Some(as_primitive(value, "string")),
            (F::Join, [separator, Shape::List(list)]) if list.is_exact() => {
                let parts = list.items.iter().flat_map(|item| [separator.clone(), item.shape.clone()]);
                Some(self.possible_texts(&Vec::from_iter(parts.skip(1))))
            }
            (F::Respell, [_, rest @ ..]) => each_first(&|text| respell(call.name(), text.as_text()?, rest)),
            (F::Path(function), [_, rest @ ..]) => {
                each_first(&|first| self.path(env, function, Some(first), rest))
            }
            (F::File(FileFunction::List), [folder, glob]) => self.file_set(env, folder, glob),
            (F::ReadTerragruntConfig, [path, default @ ..]) => Some(Shape::one_of(
                [self.read_terragrunt_config(env, path)?].into_iter().chain(default.iter().cloned()),
            )),
            _ => None,
        }
    }

    /// What a variable's type makes of a value that is not known: `optional` may add defaults to it.
    pub(super) fn convert_possible(
        &self,
        env: &Env<'a, '_>,
        value: &Shape,
        constraint: Node<'_>,
    ) -> Option<Shape> {
        let inner = constraint.argument(0)?;
        match (constraint.name(), value.clue()) {
            (_, Clue::OneOf(choices)) => {
                Some(Shape::one_of(choices.iter().map(|it| self.convert(env, it, constraint))))
            }
            (collection @ ("list" | "set" | "map"), _) => {
                let convert = |(key, value)| {
                    let value = self.convert(env, &value, inner);
                    (if collection == "set" { value.clone() } else { key }, value)
                };
                Some(Shape::with_clue(Clue::Elements(
                    self.elements(value).into_iter().map(convert).collect(),
                )))
            }
            ("object", _) => Some(self.object(env, inner, &|key| {
                Shape::one_of([self.possible_member(value, &Shape::text(key)), Shape::of(&Value::Null)])
            })),
            _ => None,
        }
    }

    /// The text that `parts` make end to end, for every choice in each of them.
    pub(super) fn possible_texts(&self, parts: &[Shape]) -> Shape {
        let mut texts = vec![Pattern::from("")];
        for part in parts {
            let mut ends: Vec<_> = self.evaluated(part.clone()).patterns().collect();
            let size = texts.iter().chain(&ends).flat_map(Pattern::pieces).map(|piece| piece.len() + 1).sum();
            if texts.len() * ends.len() > MAX_CHOICES || !self.spend(size) {
                ends = vec![Pattern::unknown()];
            }
            let joined = texts.iter().flat_map(|start| ends.iter().map(|end| start.clone().and(end.clone())));
            texts = joined.collect();
        }
        Shape::one_of(texts.into_iter().map(Shape::of_pattern))
    }
}

fn respell(function: &str, text: &str, arguments: &[Shape]) -> Option<Shape> {
    let arguments: Vec<_> = arguments.iter().map(Shape::as_text).collect::<Option<_>>()?;
    Some(Shape::text(match (function, &arguments[..]) {
        ("lower", []) => text.to_lowercase(),
        ("upper", []) => text.to_uppercase(),
        ("trimprefix", [prefix]) => text.strip_prefix(prefix).unwrap_or(text).into(),
        ("trimsuffix", [suffix]) => text.strip_suffix(suffix).unwrap_or(text).into(),
        // Between slashes stands a regular expression.
        ("replace", [old, new]) if !(old.len() > 1 && old.starts_with('/') && old.ends_with('/')) => {
            text.replace(old, new)
        }
        _ => return None,
    }))
}
