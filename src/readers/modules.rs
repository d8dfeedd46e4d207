//! A value that crosses the border of a module: as an input, an output, a default or a `.tfvars` value.

use std::rc::Rc;

use super::arguments::{Stored, instance_step};
use super::tracer::{Caller, Frontier, position_in_document};
use super::{
    Border, Change, Effect, Exit, FileName, Flow, Passage, Readers, Reason, Role, Route, Source, Step,
    Tracer, position_in_policy,
};
use crate::catalog::{Holds, InputStep, ModuleInput, ModuleSource, Traits};
use crate::iam::Position;
use crate::lang::Symbol;
use crate::paths::{self, Callee};
use crate::syntax::Node;
use crate::workspace::{Module, up_to_repository_root};

impl<'a> Tracer<'a> {
    pub(super) fn enter_module(
        &self,
        frontier: &mut Frontier<'a>,
        module: &Rc<Module<'a>>,
        input: Node<'_>,
        route: Route,
    ) {
        let Some((block, call)) = input.enclosing_block().and_then(|it| Some((it, Symbol::defined_by(it)?)))
        else {
            return;
        };
        let variable = Symbol::new("var", input.name());
        let caller = |route: &Route| Caller {
            module: module.clone(),
            call: call.clone().into_owned(),
            instance: instance_step(block),
            is_in_call: route.is_in_call,
        };
        match paths::callee(self.workspace, module, block) {
            Callee::Local(called) => {
                return frontier.follow_input(&called, variable, caller(&route), route.far());
            }
            Callee::Remote(source)
                if self.enter_catalogued(frontier, &source, input.name(), &caller(&route), &route) =>
            {
                return;
            }
            _ => {}
        }
        if let Some(route) = past_unseen_reader(&mut frontier.readers, Border::ModuleArgument, route) {
            for called in paths::possible_modules(self.workspace, module, block) {
                frontier.follow(&called, variable.clone(), Route { is_in_call: false, ..route.clone() });
            }
        }
    }

    /// Applies the catalogue's rows for an input of a downloaded module. False if none fits the value.
    pub(super) fn enter_catalogued(
        &self,
        frontier: &mut Frontier<'a>,
        source: &ModuleSource,
        name: &str,
        caller: &Caller<'a>,
        route: &Route,
    ) -> bool {
        let mut has_row = false;
        if route.flow.is_read_back() {
            return false;
        }
        for input in self.catalog.module_inputs(source, name) {
            let Some(taken) = input.steps_taken(route.flow.steps.iter().rev().map_while(input_step)) else {
                continue;
            };
            let mut route = route.clone().far();
            route.flow.steps.truncate(route.flow.steps.len() - taken);
            route.flow.note(Passage::CONVERTED);
            frontier.readers.passage |= route.flow.passage;
            let Some(role) = role_in(input, &mut frontier.readers, &mut route) else { continue };
            has_row = true;
            let name = || format!("{} in {}", input.path, caller.call);
            route = match self.weigh(frontier, &caller.module, &name, &input.row, role, route) {
                Some((Stored::AsBefore, route)) => route.read_back(),
                Some((Stored::Anew, route)) => route,
                None => continue,
            };
            for output in &input.outputs {
                let mut route = route.clone();
                route.flow.steps.push(Step::Key((*output).into()));
                frontier.return_to(caller, route);
            }
        }
        has_row
    }

    pub(super) fn leave_by_output(
        &self,
        frontier: &mut Frontier<'a>,
        module: &Rc<Module<'a>>,
        output: &Symbol<'_>,
        mut route: Route,
    ) {
        for declaration in module.definitions(output) {
            let Some(constraint) = declaration.node().attribute("type") else { continue };
            // A caller is still taken to see all of the value, in its order.
            let mut converted = route.flow.clone();
            if let Err(exit @ Exit::Opaque(_)) = converted.convert(constraint) {
                return self.arrive(frontier, module, declaration.file().path(), &exit, route);
            }
            route.flow.passage = converted.passage;
            frontier.readers.passage |= converted.passage;
        }
        let key = Step::Key(output.name.as_ref().into());
        if route.is_in_call {
            route.flow.steps.push(key);
            return frontier.readers.add_return(route);
        }
        let Some(mut route) = past_exposure(&mut frontier.readers, Border::Output, route) else { return };
        frontier.uses_module = true;
        frontier.readers.leaves_by_output = true;
        if !route.searches_repository {
            return;
        }
        let elsewhere = self.workspace.readers_elsewhere(module);
        if !route.is_invisible()
            && let Some(test) = module.members().iter().chain(&elsewhere).find(|file| file.may_read(output))
        {
            frontier
                .readers
                .forbid(|| Reason::MayRead(FileName::of(test.path()), output.clone().into_owned()));
        }
        route.flow.steps.push(key);
        for (caller, call) in self.workspace.callers(module) {
            let mut route = route.clone();
            route.flow.steps.extend(caller.definitions(&call).iter().find_map(|it| instance_step(it.node())));
            frontier.follow(&caller, call, route);
        }
    }

    pub(super) fn set_default(
        &self,
        frontier: &mut Frontier<'a>,
        module: &Rc<Module<'a>>,
        variable: &Symbol<'_>,
        mut route: Route,
    ) {
        // With `type = set(string)`, nobody sees the order of the default.
        if let Some(declaration) = module.definition(variable)
            && let Some(constraint) = declaration.node().attribute("type")
        {
            let mut converted = route.flow.clone();
            route.flow.became_set |= converted.convert(constraint).is_ok() && converted.became_set;
        }
        if let Some(route) = past_exposure(&mut frontier.readers, Border::Default, route) {
            frontier.follow(module, variable.clone(), route);
        }
    }

    /// A `.tfvars` file is taken to belong to the nearest folder at or above it that has a configuration.
    pub(super) fn set_variable(
        &self,
        frontier: &mut Frontier<'a>,
        module: &Rc<Module<'a>>,
        name: &str,
        route: Route,
    ) {
        let files = self.workspace.files();
        let mut modules =
            up_to_repository_root(files, module.folder()).map(|folder| self.workspace.module(folder));
        let owner = modules.find(|module| !module.members().is_empty()).unwrap_or_else(|| module.clone());
        let route = past_exposure(&mut frontier.readers, Border::VariableValue, route);
        if let Some(route) = route {
            frontier.follow(&owner, Symbol::new("var", name), route);
        }
    }
}

fn input_step(step: &Step) -> Option<InputStep<'_>> {
    match step {
        Step::Key(key) => Some(InputStep::Key(key)),
        Step::AnyKey => Some(InputStep::AnyKey),
        Step::Item | Step::Instance => Some(InputStep::Item),
        Step::Encoded | Step::Derived => None,
    }
}

/// What the module takes the value for. The steps become those within the resource argument that it ends in.
fn role_in(input: &ModuleInput, readers: &mut Readers, route: &mut Route) -> Option<Role> {
    let steps = &mut route.flow.steps;
    match input.holds {
        Holds::DocumentSet if steps.is_empty() => return Some(Role::DocumentSet),
        Holds::Sorted if steps.is_empty() => return Some(Role::List),
        Holds::DocumentValues if steps.is_empty() => {
            readers.is_rendered = true;
            let key = |name: &str| Step::Key(name.into());
            steps.extend([
                Step::AnyKey,
                Step::AnyKey,
                key("Condition"),
                Step::Item,
                key("Statement"),
                Step::Encoded,
            ]);
        }
        Holds::MergedDocument => {
            readers.merged_at = readers.merged_at.or(Some(position_in_policy(steps)?));
            if route.change == Change::Spelling {
                readers.forbid(|| Reason::MergedByModule);
            }
        }
        Holds::Policy => {}
        _ => return None,
    }
    position_in_policy(steps).map(Role::Policy)
}

/// Counts the readers that a module may have outside the repository, and returns the route to those inside it.
fn past_exposure(readers: &mut Readers, border: Border, route: Route) -> Option<Route> {
    if route.flow.is_read_back() {
        return past_unseen_reader(readers, border, route);
    }
    if !route.is_invisible() {
        readers.raise(Effect::Update, || Reason::Exposed(border));
        readers.exposed_at =
            readers.exposed_at.or(position_in_whole_policy(&route.flow).filter(|_| !route.only_vetoes));
    }
    Some(route.far())
}

/// Counts a reader that cannot be seen, and returns the route to the visible ones behind it if they matter.
/// Only a value shaped like a policy may be trusted to such a reader.
pub(super) fn past_unseen_reader(readers: &mut Readers, border: Border, route: Route) -> Option<Route> {
    if route.is_invisible() {
        return None;
    }
    if route.flow.source == Source::StoredText {
        return Some(route);
    }
    if route.flow.is_read_back() {
        readers.forbid(|| Reason::ReadBackInto(border));
        return None;
    }
    if !route.only_vetoes {
        let Some(position) = position_in_whole_policy(&route.flow) else {
            readers.forbid(|| Reason::Unseen(border));
            return None;
        };
        readers.add_role(Role::Policy(position), Traits::empty());
    }
    readers.raise(Effect::Update, || Reason::Exposed(border));
    Some(Route { only_vetoes: true, ..route })
}

/// The value's place in the policy around it, if that has a `Statement` and an `Effect`.
fn position_in_whole_policy(flow: &Flow) -> Option<Position> {
    let outermost =
        flow.steps.iter().position(|step| matches!(step, Step::Key(key) if &**key == "Statement"))?;
    position_in_document(&flow.steps[..=outermost])
        .filter(|_| flow.has_effect && !flow.steps.contains(&Step::Derived))
}
