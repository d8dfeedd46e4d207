//! The ways in which a module can be run, when there is no plan to tell: from which root, and through which calls.

use std::path::Path;
use std::rc::Rc;

use memchr::memmem::Finder;

use super::scope::MAX_MODULE_DEPTH;
use super::{Evaluator, Scope, Shape};
use crate::calls::{self, Callee};
use crate::lang::{Symbol, address_in, has_instances};
use crate::syntax::{Kind, Node};
use crate::value::Value;
use crate::workspace::{FileKind, Module, UNIT_FILE, sets_variables};

/// What one instance costs of the evaluator's steps, so that a few thousand use them up.
const STEPS_PER_INSTANCE: usize = 1000;

impl<'a> Evaluator<'a> {
    pub fn instances(&self, module: &Rc<Module<'a>>) -> Vec<Rc<Scope<'a>>> {
        self.instances_within(module, MAX_MODULE_DEPTH)
    }

    fn instances_within(&self, module: &Rc<Module<'a>>, depth: usize) -> Vec<Rc<Scope<'a>>> {
        let mut instances = Vec::new();
        if !self.spend(if depth == 0 { usize::MAX } else { STEPS_PER_INSTANCE }) {
            return instances;
        }
        let folder: Rc<Path> = module.folder().into();
        for unit in calls::units_running(self.workspace, module) {
            // Terragrunt copies the unit's files over the module, so a relative path starts at both.
            let unit: Rc<Path> = unit.into();
            instances
                .extend([&unit, &folder].map(|start| Scope::root(module, start.clone(), Some(unit.clone()))));
        }
        for (caller, call) in calls::callers(self.workspace, module) {
            for outer in self.instances_within(&caller, depth - 1) {
                for (index, block) in caller.definitions(&call).into_iter().enumerate() {
                    let key = if has_instances(block.node()) { Value::Unknown } else { Value::Null };
                    let address =
                        address_in(&outer.address, format_args!("{call}[{index}] {}", folder.display()));
                    self.spend(STEPS_PER_INSTANCE);
                    instances.push(self.scope(address, module.clone(), Some((outer.clone(), block, key))));
                }
            }
        }
        let names = module.names();
        let is_unit = names.iter().any(|name| name == UNIT_FILE);
        let has_root_files = names
            .iter()
            .any(|name| name == ".terraform.lock.hcl" || FileKind::of(name.as_ref()) == FileKind::Variables);
        if is_unit
            && let Callee::Local(run) = calls::unit_callee(self.workspace, &folder)
            && run.id != module.id
        {
            instances.push(Scope::root(module, run.folder().into(), Some(folder.clone())));
        }
        if instances.is_empty() || is_unit || has_root_files {
            instances.push(Scope::root(module, folder.clone(), if is_unit { Some(folder) } else { None }));
        }
        instances
    }

    /// What a resource's argument is set to, as in `data.archive_file.zip.output_path`, and the step after its name.
    pub(super) fn written_argument<'t>(
        &self,
        scope: &Rc<Scope<'a>>,
        resource: &Symbol<'_>,
        step: Option<Node<'t>>,
    ) -> Option<(Shape, Option<Node<'t>>)> {
        let step = if resource.scope.contains('_') { step? } else { return None };
        let block = scope.module.definition(resource)?;
        let field = if has_instances(block.node()) && step.kind() == Kind::Index {
            step.next_sibling()?
        } else {
            step
        };
        let name = field.field_name()?;
        let value = block.node().attribute(&name)?;
        let evaluate = || self.evaluate(&self.inside_loops(self.env(scope, block.file()), value), value);
        Some((self.cached(scope, Symbol::new(resource.to_string(), name), evaluate), field.next_sibling()))
    }

    /// All that a variable of a root module may be: `-var` and the environment can give it any value.
    pub(super) fn possible_root_value(
        &self,
        scope: &Rc<Scope<'a>>,
        variable: &Symbol<'_>,
        default: Option<Shape>,
    ) -> Shape {
        let mut choices = Vec::new();
        if let Some(folder) = &scope.working_folder {
            // The graph lacks those that Git ignores.
            let working = self.workspace.module(folder);
            let beside = working.names().iter().filter(|name| sets_variables(name));
            let mut paths = calls::variable_files(self.workspace, &scope.module);
            paths.extend(beside.map(|name| folder.join(name)));
            paths.sort_unstable();
            paths.dedup();
            let name = Finder::new(&*variable.name);
            let files =
                paths.iter().map(|path| self.workspace.file(path)).filter(|file| file.may_mention(&name));
            choices.extend(files.filter_map(|file| self.assigned_value(scope, &file, &variable.name)));
        }
        match scope.unit.as_ref().and_then(|unit| self.unit_input(unit, &variable.name)) {
            // Inputs that are not known may leave it unset.
            Some(input) if input.choices().iter().all(|choice| !choice.is_wholly_unknown()) => {
                choices.push(input)
            }
            input => choices.extend([Shape::unknown()].into_iter().chain(default).chain(input)),
        }
        Shape::one_of(choices)
    }
}
