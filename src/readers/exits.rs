//! What it means that a value leaves its expression: for a local, an argument, another module or a loop.

use std::path::Path;
use std::rc::Rc;

use super::arguments::Target;
use super::tracer::{Frontier, file_name};
use super::{Advice, Change, Exit, Loop, Route, Tracer};
use crate::lang::{Function, Symbol};
use crate::workspace::{FileKind, Module};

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
        let route = Route { only_vetoes: route.only_vetoes || route.flow.is_under_respelled_key, ..route };
        let readers = &mut frontier.readers;
        readers.typing |= route.flow.typing;
        readers.is_given_to_template |= route.flow.is_given_to_template;
        match exit {
            Exit::Dropped => {}
            Exit::PathOf(call) => readers.add_path_call(&(file.into(), call.span())),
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
                let is_hash = Function::named(what.trim_matches(['`', '(', ')'])) == Function::Hash;
                let advice = if is_hash { Advice::HashAttribute } else { Advice::ByHand };
                readers.forbid_with(advice, || format!("it goes into {what} in {}", file_name(file)))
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
            Exit::VariableDefault(variable) => self.set_default(frontier, module, variable, route),
            Exit::ModuleInput(input) => self.enter_module(frontier, module, *input, route),
            Exit::TopLevel(name) if FileKind::of(file) == FileKind::Variables => {
                self.set_variable(frontier, module, name, route)
            }
            Exit::TopLevel("inputs") if FileKind::of(file) == FileKind::Terragrunt => {
                // A linked file is another unit under each of its names.
                let file = if module.is_terragrunt() { module.members()[0].path() } else { file };
                self.set_inputs(frontier, file, route)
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
}
