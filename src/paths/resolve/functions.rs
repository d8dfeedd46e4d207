//! The functions that are computed. The result of any other is unknown, and keeps what went into it.

use std::rc::Rc;

use super::possible::Order;
use super::{Choice, Env, Possible, Resolver};
use crate::lang::{FileFunction, Function as F};
use crate::syntax::{Kind, Node};
use crate::text::Pattern;

impl Resolver<'_> {
    pub(super) fn call(&self, env: &Rc<Env>, call: Node<'_>) -> Possible {
        let function = F::named(call.name());
        match function {
            // No string that goes into these comes out again.
            F::Aggregate | F::Can | F::Contains | F::Hash | F::Impure | F::Length => {
                return Possible::unknown();
            }
            F::File(FileFunction::Read | FileFunction::Digest) => return Possible::unknown(),
            F::File(FileFunction::Render) => {
                return Possible::made_of(call.argument(1).map(|variables| self.resolve(env, variables)));
            }
            _ => {}
        }
        let mut arguments = Vec::new();
        for argument in call.arguments() {
            let value = self.resolve(env, argument);
            match (argument.kind(), value.choices()) {
                (Kind::Spread, [Choice::Sequence(Order::Exact, items)]) => {
                    arguments.extend(items.iter().map(|item| self.force(item)));
                }
                // These treat all their arguments alike. Null stands for the list being empty.
                (Kind::Spread, _) if matches!(function, F::Merge | F::Concat | F::SetUnion | F::Coalesce) => {
                    arguments.push(Possible::any_of([self.any_of(self.values(&value)), Choice::Null.into()]));
                }
                (Kind::Spread, _) => return Possible::made_of(arguments.into_iter().chain([value])),
                _ => arguments.push(value),
            }
        }
        self.compute(env, call, &arguments).unwrap_or_else(|| Possible::made_of(arguments))
    }

    fn compute(&self, env: &Rc<Env>, call: Node<'_>, arguments: &[Possible]) -> Option<Possible> {
        let all_values = || arguments.iter().flat_map(|collection| self.values(collection));
        let first = arguments.first();
        Some(match F::named(call.name()) {
            F::Mark | F::ToMap | F::ToString => first?.clone(),
            F::Try | F::Coalesce | F::CoalesceList => present(&Possible::any_of(arguments.iter().cloned())),
            F::Lookup => {
                let found = self.member(first?, arguments.get(1)?);
                let default = arguments.get(2).map(|default| self.converted(default));
                Possible::any_of([present(&found)].into_iter().chain(default))
            }
            F::Element => self.any_of(self.values(first?)),
            F::One => Possible::any_of([self.any_of(self.values(first?)), Choice::Null.into()]),
            F::Merge => self.merge(arguments),
            F::Flatten => Possible::sequence(Order::Unknown, self.leaves(first?)),
            F::Concat | F::Compact | F::Distinct | F::Sort | F::ToList | F::Values => {
                Possible::sequence(Order::Unknown, all_values())
            }
            F::ToSet | F::SetUnion => Possible::sequence(Order::Set, all_values()),
            F::Keys => {
                Possible::sequence(Order::Unknown, self.elements(first?).into_iter().map(|(key, _)| key))
            }
            F::Join => self.join(arguments)?,
            F::Format => self.joined(&format_parts(arguments)?),
            F::FormatList => {
                let any_item = arguments.iter().map(|argument| self.flattened(argument));
                let text = self.joined(&format_parts(&Vec::from_iter(any_item))?);
                Possible::sequence(Order::Unknown, [text.into()])
            }
            F::Split => {
                let separator = first?.as_known().filter(|it| call.name() == "split" && !it.is_empty())?;
                arguments.get(1)?.flat_map(|choice| match choice {
                    Choice::Text(text) if text.as_known().is_some() => {
                        let parts = text.head().split(separator).map(|part| Possible::text(part).into());
                        Possible::sequence(Order::Exact, parts)
                    }
                    _ => Possible::made_of([choice.clone().into()]),
                })
            }
            F::Other if call.name() == "pathexpand" => {
                let path = first?.as_known()?;
                Possible::text(
                    path.strip_prefix("~/").map_or(path.into(), |rest| Pattern::unknown().and("/").and(rest)),
                )
            }
            F::Respell => {
                let rest: Vec<_> = arguments.iter().skip(1).map(Possible::as_known).collect::<Option<_>>()?;
                respell(call.name(), "", &rest)?;
                each_known(first?, |text| respell(call.name(), text, &rest))
            }
            F::Path(function) => self.path(env, function, arguments)?,
            F::File(FileFunction::List) => self.file_set(env, first?, arguments.get(1)?),
            F::ReadTerragruntConfig => {
                let read = self.read_terragrunt_config(env, first?)?;
                Possible::any_of([read].into_iter().chain(arguments.get(1).cloned()))
            }
            F::Aggregate | F::Can | F::Contains | F::File(_) | F::Hash | F::Impure => {
                return None;
            }
            F::JsonDecode | F::JsonEncode | F::Length | F::Trim | F::YamlEncode | F::Other => {
                return None;
            }
        })
    }

    fn join(&self, arguments: &[Possible]) -> Option<Possible> {
        let [separator, list] = arguments else { return None };
        let [Choice::Sequence(Order::Exact, items)] = list.choices() else { return None };
        let parts = items.iter().flat_map(|item| [separator.clone(), self.force(item)]);
        Some(self.joined(&Vec::from_iter(parts.skip(1))))
    }
}

/// The same without the choice that a key is missing, which is where a fallback takes over.
fn present(value: &Possible) -> Possible {
    let choices = value.choices().iter().filter(|choice| !matches!(choice, Choice::Missing));
    Possible::new(choices.cloned().collect(), value.inputs().to_vec())
}

/// What `compute` makes of each string that is wholly known. It makes something unknown of the others.
pub(super) fn each_known(value: &Possible, compute: impl Fn(&str) -> Option<String>) -> Possible {
    value.flat_map(|choice| match choice {
        Choice::Text(text) => {
            text.as_known().and_then(&compute).map_or_else(Possible::unknown, Possible::text)
        }
        Choice::Unknown => Possible::unknown(),
        _ => Possible::any_of([]),
    })
}

fn respell(function: &str, text: &str, arguments: &[&str]) -> Option<String> {
    Some(match (function, arguments) {
        ("lower", []) => text.to_lowercase(),
        ("upper", []) => text.to_uppercase(),
        ("trimprefix", [prefix]) => text.strip_prefix(prefix).unwrap_or(text).into(),
        ("trimsuffix", [suffix]) => text.strip_suffix(suffix).unwrap_or(text).into(),
        // Between slashes stands a regular expression.
        ("replace", [old, _]) if old.len() > 1 && old.starts_with('/') && old.ends_with('/') => return None,
        // Replacing again and again could outgrow the memory.
        ("replace", [old, new]) if text.len() * new.len() < 1 << 20 => text.replace(old, new),
        _ => return None,
    })
}

/// The texts and values that `format` puts end to end, if it has only the verbs `%s`, `%v` and `%d`.
fn format_parts(arguments: &[Possible]) -> Option<Vec<Possible>> {
    let mut literals = arguments.first()?.as_known()?.split('%');
    let mut values = arguments.iter().skip(1);
    let mut parts = vec![Possible::text(literals.next()?)];
    for literal in literals {
        let value = values.next()?;
        let (verb, rest) = literal.split_at_checked(1)?;
        parts.push(match verb {
            "s" => value.clone(),
            // `%d` makes `1` of `"01"`, and `%v` makes `1e+06` of a million.
            "d" | "v" => value.flat_map(|choice| match choice {
                Choice::Text(text) if prints_as_written(text.as_known(), verb) => choice.clone().into(),
                _ => Possible::made_of([choice.clone().into()]),
            }),
            _ => return None,
        });
        parts.push(Possible::text(rest));
    }
    Some(parts)
}

fn prints_as_written(text: Option<&str>, verb: &str) -> bool {
    match text {
        Some(text) if text.parse::<f64>().is_ok() => {
            text.parse::<i16>().is_ok_and(|it| it.to_string() == text)
        }
        _ => verb == "v",
    }
}
