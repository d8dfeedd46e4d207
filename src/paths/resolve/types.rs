//! What a type may do to the strings in a value. Conversions are not modelled: a string that one could respell is unknown.

use std::rc::Rc;

use super::possible::{Entry, Order, Pending};
use super::{Choice, Env, Lazy, Possible, Resolver};
use crate::syntax::{Kind, Node};
use crate::text::Pattern;
use crate::workspace::Site;

impl Resolver<'_> {
    /// A value after the `type` at `constraint`, which may add the defaults of `optional` and make a set of a list.
    pub(super) fn typed(&self, value: &Possible, env: &Rc<Env>, constraint: &Site) -> Possible {
        let node = constraint.node();
        let Some(inner) = node.argument(0).filter(|_| node.kind() == Kind::Call) else {
            return if matches!(node.word(), "any" | "string") {
                value.clone()
            } else {
                self.converted(value)
            };
        };
        let typed_later =
            |given: Lazy, of: Node<'_>| Lazy::from(Pending::Typed(given, env.clone(), constraint.at(of)));
        let items =
            |choice: &Choice| self.values(&choice.clone().into()).map(|item| typed_later(item, inner));
        if node.name() == "optional" {
            let given = value.flat_map(|choice| match (choice, inner.next_sibling()) {
                (Choice::Null | Choice::Missing, Some(default)) => self.resolve(env, default),
                (Choice::Missing, None) => Choice::Null.into(),
                (Choice::Unknown, Some(default)) => {
                    Possible::any_of([Possible::unknown(), self.resolve(env, default)])
                }
                (other, _) => other.clone().into(),
            });
            return self.typed(&given, env, &constraint.at(inner));
        }
        value.flat_map(|choice| match (node.name(), choice) {
            (_, Choice::Null | Choice::Missing) => choice.clone().into(),
            ("list", Choice::Sequence(Order::Exact, _)) => Possible::sequence(Order::Exact, items(choice)),
            ("list", _) => Possible::sequence(Order::Unknown, items(choice)),
            ("set", _) => Possible::sequence(Order::Set, items(choice)),
            ("map", Choice::Map(entries)) if self.budget.spend(entries.len()) => {
                let entry = |it: &Entry| Entry { value: typed_later(it.value.clone(), inner), ..it.clone() };
                Choice::Map(entries.iter().map(entry).collect()).into()
            }
            ("map", _) => {
                let value = typed_later(Possible::unknown().into(), inner);
                let any = Entry { key: Possible::unknown(), value, is_certain: false };
                Possible::any_of([Choice::Map([any].into()).into(), may_be_null(choice)])
            }
            ("object", _) if inner.kind() == Kind::Map => {
                let attribute = |entry: Node<'_>| {
                    let key = Possible::text(entry.key()?);
                    let given = Pending::Member(choice.clone().into(), key.clone()).into();
                    Some(Entry { key, value: typed_later(given, entry.value()?), is_certain: true })
                };
                let object = Choice::Map(inner.children().filter_map(attribute).collect());
                Possible::any_of([object.into(), may_be_null(choice)])
            }
            _ => self.converted(&choice.clone().into()),
        })
    }

    /// A value after a type that is not known. A map of numbers makes `1` of the `"1.0"` that `lookup` is given.
    pub(super) fn converted(&self, value: &Possible) -> Possible {
        let later = |item: &Lazy| Lazy::from(Pending::Converted(item.clone()));
        value.flat_map(|choice| match choice {
            Choice::Text(text) => match text.as_known() {
                Some(digit @ ("0" | "1")) => {
                    Possible::any_of([Possible::text(digit), Possible::text((digit == "1").to_string())])
                }
                Some(known) if known.parse::<i64>().is_ok_and(|it| it.to_string() == known) => {
                    Possible::text(known)
                }
                _ if spells_number(text) => Possible::any_of([choice.clone().into(), Possible::unknown()]),
                _ => choice.clone().into(),
            },
            // It may become a set, whose keys are its items.
            Choice::Sequence(order, items) if self.budget.spend(items.len()) => Possible::sequence(
                if *order == Order::Set { Order::Set } else { Order::Unknown },
                items.iter().map(later),
            ),
            Choice::Map(entries) if self.budget.spend(entries.len()) => {
                let entry = |it: &Entry| Entry { value: later(&it.value), ..it.clone() };
                Choice::Map(entries.iter().map(entry).collect()).into()
            }
            other => other.clone().into(),
        })
    }
}

fn may_be_null(choice: &Choice) -> Possible {
    Possible::any_of(matches!(choice, Choice::Unknown).then(|| Choice::Null.into()))
}

fn spells_number(text: &Pattern) -> bool {
    text.contains(|it| it.is_ascii_digit())
        && !text.contains(|it| !it.is_ascii_digit() && !"+-.eE".contains(it))
}

pub(super) fn spells_number_or_bool(text: &Pattern) -> bool {
    spells_number(text) || matches!(text.as_known(), Some("true" | "false"))
}
