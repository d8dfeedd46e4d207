//! The members of maps, evaluated only when they are asked for. A path often comes from one key of a huge local.

use std::rc::Rc;

use super::{Clue, Env, Evaluator, Member, Shape};
use crate::syntax::{Kind, Node};
use crate::workspace::Site;

pub(super) enum Deferred<'a> {
    Waiting(Rc<Env<'a, 'static>>, Site),
    Evaluated(Shape),
}

impl<'a> Evaluator<'a> {
    /// The entries of a map literal with their values put off. Only the search for paths does that.
    pub(super) fn deferred_entries(&self, env: &Env<'a, '_>, map: Node<'_>) -> Option<Vec<(Shape, Member)>> {
        env.scope.top().working_folder.as_ref()?;
        let file = self.workspace.file(&env.path);
        // JSON inside a string has a tree of its own, which does not last.
        if !std::ptr::eq(file.tree().ok()?, map.tree()) {
            return None;
        }
        let kept = Rc::new(Env::new(env.scope.clone(), env.path.clone()).with(env.bindings.clone()));
        let entry = |entry: Node<'_>| {
            let (key, value) = (self.evaluate(env, entry.child(0)?), entry.value()?);
            if matches!(value.kind(), Kind::Null | Kind::Bool | Kind::Number) {
                return Some((key, self.evaluate(env, value).into()));
            }
            let mut deferred = self.deferred.borrow_mut();
            deferred.push(Deferred::Waiting(kept.clone(), Site::new(&file, value.id())));
            Some((key, Shape::with_clue(Clue::Deferred(deferred.len() - 1)).into()))
        };
        Some(map.children().filter_map(entry).collect())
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
                Deferred::Evaluated(value) => value,
            };
            self.deferred.borrow_mut()[index] = Deferred::Evaluated(value.clone());
            value
        }))
    }
}
