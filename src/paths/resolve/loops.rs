//! `for` expressions, and the variables of loops and templates.

use std::rc::Rc;

use super::conditions::truth;
use super::possible::{Entry, Order};
use super::{Choice, Env, Lazy, Possible, Resolver};
use crate::syntax::{Kind, Node};

impl Resolver<'_> {
    pub(super) fn comprehension(&self, env: &Rc<Env>, node: Node<'_>) -> Possible {
        let Some(parts) = node.as_for() else { return Possible::unknown() };
        let (key_name, value_name) = parts.variables();
        let (key_name, value_name) = (key_name.map(Rc::<str>::from), Rc::<str>::from(value_name));
        let collection = self.resolve(env, parts.collection);
        let mut is_complete = match collection.choices() {
            [Choice::Sequence(order, _)] => *order == Order::Exact,
            [Choice::Map(entries)] => entries.iter().all(|it| it.is_certain && it.key.as_known().is_some()),
            _ => false,
        };
        let mut results = Vec::new();
        for (key, value) in self.elements(&collection) {
            let mut inner = Env::clone(env);
            inner.bindings.extend(key_name.clone().map(|name| (name, key)));
            inner.bindings.push((value_name.clone(), value));
            let inner = Rc::new(inner);
            match parts.filter.map_or(Some(true), |filter| truth(&self.resolve(&inner, filter))) {
                Some(false) => continue,
                Some(true) => {}
                None => is_complete = false,
            }
            results.push((
                parts.result_key.map(|key| self.resolve(&inner, key)),
                self.later(&inner, parts.result),
            ));
        }
        if node.kind() == Kind::ForList {
            let order = if is_complete { Order::Exact } else { Order::Unknown };
            return Possible::sequence(order, results.into_iter().map(|(_, value)| value));
        }
        let entry = |(key, value): (Option<Possible>, Lazy)| match parts.result.kind() {
            // `key => value...` gathers the values of each key in a list.
            Kind::Spread => Some(Entry {
                key: key?,
                value: Possible::sequence(Order::Unknown, [value]).into(),
                is_certain: false,
            }),
            _ => Some(Entry { key: key?, value, is_certain: is_complete }),
        };
        Choice::Map(results.into_iter().filter_map(entry).collect()).into()
    }

    /// The value of a name that a loop or a template binds. Where no element is being gone through, it is any of them.
    pub(super) fn loop_variable(&self, env: &Rc<Env>, variable: Node<'_>) -> Option<Possible> {
        let name = variable.word();
        if let Some((_, value)) = env.bindings.iter().rev().find(|(bound, _)| &**bound == name) {
            return Some(self.force(value));
        }
        let bound = variable.ancestors().find_map(|outer| self.bound_by(env, outer, variable));
        bound.or_else(|| Some(self.template_variable(env.template_variables.as_ref()?, variable)))
    }

    fn bound_by(&self, env: &Rc<Env>, outer: Node<'_>, variable: Node<'_>) -> Option<Possible> {
        let name = variable.word();
        // What is bound so far belongs to loops inside this one. A loop's variables are not bound in its collection.
        let resolve = |collection: Node<'_>| {
            let outside = Rc::new(Env { bindings: Vec::new(), ..Env::clone(env) });
            (!collection.span().contains(variable.span())).then(|| self.resolve(&outside, collection))
        };
        let Some(expression) = outer.as_for() else {
            let dynamic = outer.as_dynamic_block();
            if dynamic.as_ref().map_or("each", |it| &it.iterator) != name {
                return None;
            }
            return Some(self.iterator(&resolve(outer.for_each()?)?, dynamic.is_none()));
        };
        let (key_name, value_name) = expression.variables();
        if name != value_name && Some(name) != key_name {
            return None;
        }
        let elements = self.elements(&resolve(expression.collection)?).into_iter();
        Some(self.any_of(elements.map(|(key, value)| if name == value_name { value } else { key })))
    }

    /// `each`, or the iterator of a `dynamic` block.
    fn iterator(&self, collection: &Possible, takes_only_sets: bool) -> Possible {
        let collection = collection.flat_map(|choice| match choice {
            Choice::Sequence(_, items) if takes_only_sets => {
                Possible::sequence(Order::Set, items.iter().cloned())
            }
            other => other.clone().into(),
        });
        let element = |(key, value): (Lazy, Lazy)| {
            let entry = |name: &str, value| Entry { key: Possible::text(name), value, is_certain: true };
            Choice::Map([entry("key", key), entry("value", value)].into())
        };
        Possible::new(self.elements(&collection).into_iter().map(element).collect(), Vec::new())
    }

    fn template_variable(&self, variables: &Possible, variable: Node<'_>) -> Possible {
        // `%{ for name in names }` binds it too, to something that is not followed.
        let may_bind = |directive: Node<'_>| {
            let source = directive.lossy_source();
            let head = source.split(" in ").next().unwrap_or_default();
            directive.kind() == Kind::Directive && head.contains("for") && head.contains(variable.word())
        };
        let given = self.member(variables, &Possible::text(variable.word()));
        let is_given = !given.choices().iter().any(|choice| matches!(choice, Choice::Missing));
        let is_rebound = variable.ancestors().flat_map(Node::children).any(may_bind);
        if is_given && !is_rebound { given } else { Possible::any_of([given, Possible::unknown()]) }
    }
}
