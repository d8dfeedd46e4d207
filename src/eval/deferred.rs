//! The members of maps, evaluated only when they are asked for. A path often comes from one key of a huge local.

use std::rc::Rc;
use std::sync::Arc;

use super::{Clue, Env, Evaluator, Member, Shape};
use crate::syntax::{Kind, Node};
use crate::workspace::{Site, SourceFile};

pub(super) enum Deferred<'a> {
    Waiting(Rc<Env<'a, 'static>>, Site),
    /// A member that is yet to be given the type at this site.
    Unconverted(Rc<Env<'a, 'static>>, Shape, Site),
    Evaluated(Shape),
}

impl<'a> Evaluator<'a> {
    /// The surroundings and the file of `node`, if its work may be put off. Only the search for paths does that.
    fn kept_for_later(
        &self,
        env: &Env<'a, '_>,
        node: Node<'_>,
    ) -> Option<(Rc<Env<'a, 'static>>, Arc<SourceFile>)> {
        env.scope.top().working_folder.as_ref()?;
        let file = self.workspace.file(&env.path);
        // JSON inside a string has a tree of its own, which does not last.
        if !std::ptr::eq(file.tree().ok()?, node.tree()) {
            return None;
        }
        Some((Rc::new(Env::new(env.scope.clone(), env.path.clone()).with(env.bindings.clone())), file))
    }

    fn defer(&self, work: Deferred<'a>) -> Shape {
        let mut deferred = self.deferred.borrow_mut();
        deferred.push(work);
        Shape::with_clue(Clue::Deferred(deferred.len() - 1))
    }

    /// The entries of a map literal with their values put off.
    pub(super) fn deferred_entries(&self, env: &Env<'a, '_>, map: Node<'_>) -> Option<Vec<(Shape, Member)>> {
        let (kept, file) = self.kept_for_later(env, map)?;
        let entry = |entry: Node<'_>| {
            let (key, value) = (self.evaluate(env, entry.child(0)?), entry.value()?);
            if matches!(value.kind(), Kind::Null | Kind::Bool | Kind::Number) {
                return Some((key, self.evaluate(env, value).into()));
            }
            Some((key, self.defer(Deferred::Waiting(kept.clone(), Site::new(&file, value.id()))).into()))
        };
        Some(map.children().filter_map(entry).collect())
    }

    /// A value of the type `object(attributes)`. Each member is converted from what is `given` under its key, now or later.
    pub(super) fn object(
        &self,
        env: &Env<'a, '_>,
        attributes: Node<'_>,
        given: &dyn Fn(&str) -> Shape,
    ) -> Shape {
        let later = self.kept_for_later(env, attributes);
        let attribute = |entry: Node<'_>| {
            let (key, constraint) = (entry.key()?.into_owned(), entry.value()?);
            let member = match &later {
                Some((kept, file)) => self.defer(Deferred::Unconverted(
                    kept.clone(),
                    given(&key),
                    Site::new(file, constraint.id()),
                )),
                None => self.convert(env, &given(&key), constraint),
            };
            Some((key, member))
        };
        attributes.children().filter_map(attribute).collect()
    }

    /// The shape itself, or what it stands for if it, or one of its choices, was put off.
    pub(super) fn evaluated(&self, shape: Shape) -> Shape {
        if !shape.choices().iter().any(|choice| matches!(choice.clue(), Clue::Deferred(_))) {
            return shape;
        }
        Shape::one_of(shape.choices().iter().map(|choice| {
            let Clue::Deferred(index) = *choice.clue() else { return choice.clone() };
            // A value that needs itself finds this.
            let state = std::mem::replace(
                &mut self.deferred.borrow_mut()[index],
                Deferred::Evaluated(Shape::unknown()),
            );
            let value = match state {
                Deferred::Waiting(env, site) => self.evaluate(&env, site.node()),
                Deferred::Unconverted(env, given, site) => self.convert(&env, &given, site.node()),
                Deferred::Evaluated(value) => value,
            };
            self.deferred.borrow_mut()[index] = Deferred::Evaluated(value.clone());
            value
        }))
    }
}
