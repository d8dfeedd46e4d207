//! What it means that a value leaves its expression: for a local, an argument, another module or a loop.

use std::path::Path;
use std::rc::Rc;

use super::arguments::{Target, instance_step};
use super::tracer::{Frontier, file_name, position_in_document};
use super::{Change, Effect, Exit, Loop, Readers, Role, Route, Step, Tracer};
use crate::analysis::calls;
use crate::catalog::Traits;
use crate::lang::Symbol;
use crate::workspace::{FileKind, Module, up_to_repository_root};

/// Loops within loops multiply the ways that one value takes. Real blocks have far fewer.
const MAX_ARRIVALS: usize = 512;

impl<'a> Tracer<'a> {
    pub(super) fn arrive(
        &self,
        frontier: &mut Frontier<'a>,
        module: &Rc<Module<'a>>,
        file: &Path,
        exit: &Exit<'_>,
        route: Route,
    ) {
        let readers = &mut frontier.readers;
        readers.typing |= route.flow.typing;
        match exit {
            Exit::Dropped => {}
            Exit::Counted if route.change == Change::Order || route.flow.is_stored_text => {}
            Exit::Counted => {
                readers.forbid(|| format!("its size or its items are tested in {}", file_name(file)))
            }
            Exit::Opaque(_) | Exit::OtherAttribute(_) if route.is_invisible() => {}
            Exit::OtherAttribute(_) if route.flow.is_read_back => {}
            Exit::Opaque(what) if route.flow.is_read_back => {
                readers
                    .forbid(|| format!("it is read back from its resource by {what} in {}", file_name(file)));
            }
            Exit::Opaque(what) | Exit::OtherAttribute(what) => {
                readers.forbid(|| format!("it goes into {what} in {}", file_name(file)))
            }
            Exit::Local(local) => frontier.follow(module, local.clone(), route),
            Exit::Argument(_) | Exit::Loop(_) if frontier.arrivals > MAX_ARRIVALS => {
                readers.forbid(|| "it has too many readers to follow".into());
            }
            Exit::Argument(argument) => {
                frontier.arrivals += usize::from(!argument.is_meta() && route.only_vetoes);
                self.arrive_at_argument(frontier, &Target { module, file, argument }, route);
            }
            Exit::Loop(looping) => self.enter_loop(frontier, module, file, *looping, &route),
            Exit::Output(output) => self.leave_by_output(frontier, module, output, route),
            Exit::VariableDefault(variable) => {
                if let Some(route) = past_unseen_reader(readers, "a variable's default", route) {
                    frontier.follow(module, variable.clone(), route);
                }
            }
            Exit::ModuleInput(attribute) => {
                if let Some(route) = past_unseen_reader(readers, "a module argument", route)
                    && let Some(block) = attribute.enclosing_block()
                {
                    for called in calls::possible_modules(self.workspace, module, block) {
                        frontier.follow(&called, Symbol::new("var", attribute.name()), route.clone());
                    }
                }
            }
            Exit::TopLevel(name) if FileKind::of(file) == FileKind::Variables => {
                if let Some(route) = past_unseen_reader(readers, "a variable's value", route) {
                    frontier.follow(&self.module_for_values(module), Symbol::new("var", *name), route);
                }
            }
            Exit::TopLevel("inputs") if FileKind::of(file) == FileKind::Terragrunt => {
                if let Some(mut route) = past_unseen_reader(readers, "a Terragrunt input", route)
                    && let Some(Step::Key(name)) = route.flow.steps.pop()
                {
                    frontier.follow(
                        &self.workspace.module(module.folder()),
                        Symbol::new("var", &*name),
                        route,
                    );
                }
            }
            Exit::TopLevel(_) | Exit::FileContent => readers.forbid(|| "its reader is not known".into()),
        }
    }

    fn enter_loop(
        &self,
        frontier: &mut Frontier<'a>,
        module: &Rc<Module<'a>>,
        file: &Path,
        looping: Loop<'_>,
        route: &Route,
    ) {
        if let Loop::Block(block) = looping
            && let Some(symbol) = Symbol::defined_by(block)
            && route.flow.follows_elements()
            && !module.merged_blocks(&symbol).is_empty()
        {
            return frontier.readers.forbid(|| format!("an override file changes {symbol}"));
        }
        if route.flow.follows_elements() {
            frontier.arrivals += 1;
        }
        for (flow, exit) in looping.exits(&route.flow) {
            self.arrive(frontier, module, file, &exit, Route { flow, ..*route });
        }
    }

    fn leave_by_output(
        &self,
        frontier: &mut Frontier<'a>,
        module: &Rc<Module<'a>>,
        output: &Symbol<'_>,
        route: Route,
    ) {
        let Some(mut route) = past_unseen_reader(&mut frontier.readers, "an output", route) else { return };
        frontier.uses_module = true;
        if !route.searches_repository {
            return;
        }
        let elsewhere = calls::readers_elsewhere(self.workspace, module);
        if let Some(test) = module.members().iter().chain(&elsewhere).find(|file| file.may_read(output)) {
            frontier.readers.forbid(|| format!("{} may read {output}", file_name(test.path())));
        }
        route.flow.steps.push(Step::Key(output.name.as_ref().into()));
        for (caller, call) in calls::callers(self.workspace, module) {
            let mut route = route.clone();
            route.flow.steps.extend(caller.definitions(&call).iter().find_map(|it| instance_step(it.node())));
            frontier.follow(&caller, call, route);
        }
    }

    /// A `.tfvars` file belongs to the nearest folder at or above it that has a configuration.
    fn module_for_values(&self, module: &Rc<Module<'a>>) -> Rc<Module<'a>> {
        let folders = up_to_repository_root(self.workspace.files(), module.folder());
        let mut modules = folders.map(|folder| self.workspace.module(folder));
        modules.find(|module| !module.members().is_empty()).unwrap_or_else(|| module.clone())
    }
}

/// Counts a reader that cannot be seen, and returns the route to the visible ones behind it if they matter.
/// Only a value shaped like a policy may be trusted to such a reader.
fn past_unseen_reader(readers: &mut Readers, reader: &str, route: Route) -> Option<Route> {
    if route.is_invisible() {
        return None;
    }
    if route.flow.is_stored_text {
        return Some(route);
    }
    if route.flow.is_read_back {
        readers.forbid(|| format!("it is read back from its resource into {reader}"));
        return None;
    }
    if !route.only_vetoes {
        let steps = &route.flow.steps;
        let document = steps.iter().position(|step| matches!(step, Step::Key(key) if &**key == "Statement"));
        match document.and_then(|outermost| position_in_document(&steps[..=outermost])) {
            Some(position) if route.flow.has_effect && !steps.contains(&Step::Derived) => {
                readers.add_role(Role::Policy(position), Traits::empty());
            }
            _ => {
                readers.forbid(|| format!("it is {reader}, whose reader cannot be seen"));
                return None;
            }
        }
    }
    readers.raise(Effect::Update, || format!("it is in {reader}, whose reader cannot be seen"));
    Some(Route { only_vetoes: true, ..route })
}
