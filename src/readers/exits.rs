//! What it means that a value leaves its expression: for a local, an argument, another module or a loop.

use std::path::Path;
use std::rc::Rc;

use super::arguments::Target;
use super::tracer::Frontier;
use super::{Change, Consumer, Exit, FileName, Loop, Reason, Route, Source, Tracer};
use crate::lang::Symbol;
use crate::syntax::Node;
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
        let readers = &mut frontier.readers;
        readers.passage |= route.flow.passage;
        readers.is_used |= !matches!(exit, Exit::Dropped | Exit::Local(_));
        let consumed = |consumer: Consumer| match route.flow.is_read_back() {
            true => Reason::ReadBack(consumer, FileName::of(file)),
            false => Reason::Consumed(consumer, FileName::of(file)),
        };
        match exit {
            Exit::Dropped => {}
            Exit::Counted if route.change == Change::Order || route.flow.source == Source::StoredText => {}
            Exit::Counted => readers.forbid(|| Reason::Counted(FileName::of(file))),
            Exit::Opaque(_) | Exit::OtherAttribute(_) if route.is_invisible() => {}
            Exit::Opaque(consumer) => readers.forbid(|| consumed(consumer.clone())),
            Exit::OtherAttribute(_) if route.flow.source == Source::StoredText => {}
            Exit::OtherAttribute(attribute) if route.flow.is_read_back() && takes_address(*attribute) => {}
            Exit::OtherAttribute(attribute) => readers.forbid(|| {
                let block = attribute.enclosing_block().map_or("", Node::name).into();
                consumed(Consumer::Attribute { block, name: attribute.name().into() })
            }),
            Exit::Local(local) => frontier.follow(module, local.clone(), route),
            Exit::Argument(_) | Exit::Loop(_) if frontier.arrivals > MAX_ARRIVALS => {
                readers.forbid(|| Reason::TooManyReaders);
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
            Exit::TopLevel(_) | Exit::FileContent => readers.forbid(|| Reason::UnknownReader),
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
            && !module.merged_blocks(&symbol).is_empty()
        {
            return frontier.readers.forbid(|| Reason::Overridden(symbol.into_owned()));
        }
        frontier.arrivals += 1;
        for (flow, exit) in looping.exits(&route.flow) {
            self.arrive(frontier, module, file, &exit, Route { flow, ..*route });
        }
    }
}

/// Whether an attribute names a resource and reads none of its values, as `to` in a `moved` block does.
fn takes_address(attribute: Node<'_>) -> bool {
    let block = attribute.enclosing_block().map_or("", Node::name);
    matches!(block, "moved" | "removed" | "import") || attribute.name() == "target"
}
