//! The `locals` and `inputs` of the Terragrunt unit that was planned.

use std::rc::Rc;
use std::sync::Arc;

use super::{Evaluator, List, Scope, Shape};
use crate::lang::{Function, Symbol};
use crate::workspace::{SourceFile, UNIT_FILE};

impl<'a> Evaluator<'a> {
    /// What the unit that was planned gives to the variable `name` in its own file.
    pub(super) fn planned_input(&self, name: &str) -> Option<Shape> {
        let (scope, file) = self.planned_unit()?;
        let inputs = file.tree().ok()?.root().attribute("inputs")?;
        // In `merge(dependency.base.outputs, { ... })` one part is not known, and the plan confirms the other.
        let is_merge = Function::of(inputs) == Some(Function::Merge);
        let parts = if is_merge { inputs.arguments().collect() } else { vec![inputs] };
        let layers = self.cached(&scope, Symbol::new("terragrunt", "own inputs"), || {
            List::of(parts.into_iter().map(|part| self.evaluate(&self.env(&scope, &file), part))).into()
        });
        let given = layers.children().into_iter().rev().find_map(|layer| match layer {
            Shape::Map(members) => Some(members.get(name)?.shape.clone()),
            _ => None,
        });
        given.filter(|given| !matches!(given, Shape::Unknown(_)))
    }

    /// Records what the planned unit reads outside its `inputs`, as a `generate` block may.
    pub fn consume_unit_settings(&self) {
        let Some((scope, file)) = self.planned_unit() else { return };
        let env = self.env(&scope, &file);
        let members = file.tree().into_iter().flat_map(|tree| tree.root().members());
        for member in members.filter(|member| !matches!(member.name(), "locals" | "inputs")) {
            let shape =
                member.value().map_or_else(|| self.body(&env, member), |value| self.evaluate(&env, value));
            self.consume([&shape], &|| env.describe(&format!("`{}`", member.name())));
        }
    }

    fn planned_unit(&self) -> Option<(Rc<Scope<'a>>, Arc<SourceFile>)> {
        let path = self.plan.unit?.join(UNIT_FILE);
        let scope =
            self.unit_scope.get_or_init(|| Scope::new(self.workspace.module_of(&path), String::new(), None));
        Some((scope.clone(), self.workspace.file(&path)))
    }
}
