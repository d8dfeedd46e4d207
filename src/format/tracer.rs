//! Following a value from symbol to symbol until every reader is found.

mod arguments;

use std::cell::RefCell;
use std::collections::hash_map::Entry;
use std::path::Path;
use std::rc::Rc;

use foldhash::HashMap;

use super::readers::{Change, Effect, Readers, Role};
use super::relevance::{Work, work_in};
use crate::catalog::{Catalog, Traits};
use crate::module::{
    Exit, FileKind, Flow, Module, Step, Symbol, Workspace, file_name_of, has_instances, up_to_repository_root,
};
use crate::policy::Position;
use crate::syntax::Node;

/// Locals that each wrap the one before twice have exponentially many paths. Real files add far fewer states.
const MAX_STATES_PER_FILE: usize = 400_000;

/// A value on its way to its readers.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Route {
    pub flow: Flow,
    pub change: Change,
    /// Readers from here on can only make the effect worse: they see the value after a reader that counts.
    pub only_vetoes: bool,
}

/// A value that has arrived in a symbol.
#[derive(Clone, PartialEq, Eq, Hash)]
struct State {
    /// The address of the module, which the workspace keeps alive.
    module: usize,
    symbol: Symbol<'static>,
    route: Route,
}

/// The readers found so far, and the symbols whose references remain to be followed.
#[derive(Default)]
struct Frontier<'a> {
    readers: Readers,
    pending: Vec<(Rc<Module<'a>>, State)>,
    /// Whether the module's other files had a say: its references, its locals or its provider's version.
    uses_module: bool,
}

impl<'a> Frontier<'a> {
    fn follow(&mut self, module: &Rc<Module<'a>>, symbol: Symbol<'_>, route: Route) {
        let state = State { module: Rc::as_ptr(module).addr(), symbol: symbol.into_owned(), route };
        self.pending.push((module.clone(), state));
    }
}

/// The states met so far.
#[derive(Default)]
struct Known {
    numbers: HashMap<State, usize>,
    /// By number; `None` while the state's own readers are being looked for.
    readers: Vec<Option<Readers>>,
    /// How many there were when the current file began.
    before_file: usize,
}

pub struct Tracer<'a> {
    workspace: &'a Workspace<'a>,
    catalog: &'a Catalog,
    known: RefCell<Known>,
    /// The entity that each ACL names twice, by module address and resource.
    repeated_entities: RefCell<HashMap<(usize, String), Option<String>>>,
}

impl<'a> Tracer<'a> {
    pub fn new(workspace: &'a Workspace<'a>, catalog: &'a Catalog) -> Self {
        Self { workspace, catalog, known: RefCell::default(), repeated_entities: RefCell::default() }
    }

    /// Gives the next file a budget of its own, so that its result does not depend on the files before it.
    pub fn begin_file(&self) {
        let mut known = self.known.borrow_mut();
        if known.readers.len() >= MAX_STATES_PER_FILE {
            // Some of these may have been cut short.
            *known = Known::default();
        }
        known.before_file = known.readers.len();
    }

    /// The readers of a value that left its expression in `file` by `exit`,
    /// and whether finding them took the other files of the module.
    pub fn readers(
        &self,
        module: &Rc<Module<'a>>,
        file: &Path,
        exit: &Exit<'_>,
        route: Route,
    ) -> (Readers, bool) {
        let mut frontier = Frontier::default();
        self.arrive(&mut frontier, module, file, exit, route);
        let uses_module = frontier.uses_module || !frontier.pending.is_empty();
        // A stack of our own, since a chain of locals may be longer than the thread's allows.
        let mut stack: Vec<(usize, Frontier<'a>)> = Vec::new();
        let known = &mut *self.known.borrow_mut();
        loop {
            let Some((module, state)) = frontier.pending.pop() else {
                let Some((number, mut outer)) = stack.pop() else { break };
                outer.readers.merge(&frontier.readers);
                known.readers[number] = Some(frontier.readers);
                frontier = outer;
                continue;
            };
            let number = known.readers.len();
            match known.numbers.entry(state) {
                Entry::Occupied(met) => match &known.readers[*met.get()] {
                    Some(readers) => frontier.readers.merge(readers),
                    None => frontier.readers.forbid(|| format!("{} refers to itself", met.key().symbol)),
                },
                Entry::Vacant(_) if number >= known.before_file + MAX_STATES_PER_FILE => {
                    frontier.readers.forbid(|| "it has too many readers to follow".into())
                }
                Entry::Vacant(new) => {
                    let inner = self.references(&module, new.key());
                    new.insert(number);
                    known.readers.push(None);
                    if frontier.pending.is_empty() {
                        // Every link of a chain would otherwise hold on to room for several.
                        frontier.pending = Vec::new();
                    }
                    stack.push((number, std::mem::replace(&mut frontier, inner)));
                }
            }
        }
        // A broken file is no error of this run if the value would not have been rewritten anyway.
        if let Some(error) =
            frontier.readers.unparsed.as_deref().filter(|_| !frontier.readers.roles.is_empty())
        {
            module.note_error(error.clone());
        }
        (frontier.readers, uses_module)
    }

    fn references(&self, module: &Rc<Module<'a>>, State { symbol, route, .. }: &State) -> Frontier<'a> {
        let mut frontier = Frontier::default();
        let (sites, hidden) = module.references(symbol, route.flow.outermost_key());
        for file in hidden {
            frontier.readers.forbid(|| format!("{} may read {symbol}", file_name(file.path())));
            let error = (file.kind() == FileKind::Configuration).then(|| file.tree().err()).flatten();
            let Some(error) = error.map(|error| error.needed_because(format!("it may read {symbol}"))) else {
                continue;
            };
            if file.text().ok().is_none_or(|text| work_in(text, self.catalog) == Work::Arguments) {
                // The policy that the value is for may be in that very file.
                module.note_error(error);
            } else {
                frontier.readers.unparsed.get_or_insert_with(|| error.into());
            }
        }
        for site in sites {
            let mut route = route.clone();
            let exit = route.flow.climb_from_reference(site.node());
            if !matches!(exit, Exit::Dropped) && site.file().directives().protects(site.node().span()) {
                frontier.readers.forbid(|| format!("a `# tfnorm:` comment protects a reader of {symbol}"));
            }
            self.arrive(&mut frontier, module, site.file().path(), &exit, route);
        }
        frontier
    }

    fn arrive(
        &self,
        frontier: &mut Frontier<'a>,
        module: &Rc<Module<'a>>,
        file: &Path,
        exit: &Exit<'_>,
        route: Route,
    ) {
        // Whoever reads a set sees the same, whatever order its items were written in.
        let is_invisible = route.flow.became_set && route.change == Change::Order;
        if !matches!(exit, Exit::Dropped) {
            frontier.readers.is_unified |= route.flow.unified;
            frontier.readers.is_extended |= route.flow.extended;
        }
        let veto_through =
            |frontier: &mut Frontier<'a>, reader: &str, next: Option<(Rc<Module<'a>>, Symbol<'_>)>| {
                if !is_invisible
                    && unseen_reader(&mut frontier.readers, reader, &route)
                    && let Some((module, symbol)) = next
                {
                    frontier.follow(&module, symbol, Route { only_vetoes: true, ..route.clone() });
                }
            };
        match exit {
            Exit::Dropped => {}
            Exit::Counted if route.change == Change::Order => {}
            Exit::Counted => {
                frontier.readers.forbid(|| format!("its size or its items are tested in {}", file_name(file)))
            }
            Exit::Opaque(..) if is_invisible => {}
            Exit::Opaque(what) => {
                frontier.readers.forbid(|| format!("it goes into {what} in {}", file_name(file)))
            }
            Exit::Local(local) => frontier.follow(module, local.clone(), route),
            Exit::Argument(argument) => self.arrive_at_argument(frontier, module, argument, route),
            Exit::Output(output) => {
                let is_trusted = !is_invisible && unseen_reader(&mut frontier.readers, "an output", &route);
                for (caller, call) in
                    is_trusted.then(|| self.workspace.callers_above(module)).into_iter().flatten()
                {
                    let mut route = Route { only_vetoes: true, ..route.clone() };
                    route.flow.steps.push(Step::Key(output.name.as_ref().into()));
                    route.flow.steps.extend(has_instances(call.node()).then_some(Step::AnyKey));
                    Symbol::defined_by(call.node())
                        .into_iter()
                        .for_each(|call| frontier.follow(&caller, call, route.clone()));
                }
            }
            Exit::VariableDefault(variable) => {
                veto_through(frontier, "a variable's default", Some((module.clone(), variable.clone())));
            }
            Exit::ModuleInput(attribute) => {
                let called =
                    attribute.enclosing_block().and_then(|block| self.workspace.called_module(module, block));
                let variable = Symbol::new("var", attribute.name());
                veto_through(frontier, "a module argument", called.map(|called| (called, variable)));
            }
            Exit::TopLevel(name) if FileKind::of(file) == FileKind::Variables => {
                veto_through(
                    frontier,
                    "a variable's value",
                    Some((self.module_for_values(module), Symbol::new("var", *name))),
                );
            }
            Exit::TopLevel("inputs") if FileKind::of(file) == FileKind::Terragrunt => {
                if unseen_reader(&mut frontier.readers, "a Terragrunt input", &route) {
                    let mut route = Route { only_vetoes: true, ..route };
                    if let Some(Step::Key(name)) = route.flow.steps.pop() {
                        frontier.follow(
                            &self.workspace.module(module.folder()),
                            Symbol::new("var", &*name),
                            route,
                        );
                    }
                }
            }
            Exit::TopLevel(_) | Exit::FileContent => {
                frontier.readers.forbid(|| "its reader is not known".into())
            }
        }
    }

    /// A `.tfvars` file belongs to the nearest folder at or above it that has a configuration.
    fn module_for_values(&self, module: &Rc<Module<'a>>) -> Rc<Module<'a>> {
        let folders = up_to_repository_root(self.workspace.files(), module.folder());
        let mut modules = folders.map(|folder| self.workspace.module(folder));
        modules.find(|module| !module.members().is_empty()).unwrap_or_else(|| module.clone())
    }

    /// The entity that the ACL in `attribute` names twice, if any.
    pub fn repeated_entity(
        &self,
        module: &Rc<Module<'a>>,
        resource: &Symbol<'_>,
        attribute: Node<'_>,
    ) -> Option<String> {
        let key = (Rc::as_ptr(module).addr(), resource.to_string());
        let find = || super::acl::repeated_entity(module, attribute.value()?);
        self.repeated_entities.borrow_mut().entry(key).or_insert_with(find).clone()
    }
}

/// Counts a reader that cannot be seen. Only a value shaped like a policy may be trusted to it.
fn unseen_reader(readers: &mut Readers, reader: &str, route: &Route) -> bool {
    let steps = &route.flow.steps;
    let document = steps.iter().position(|step| matches!(step, Step::Key(key) if &**key == "Statement"));
    let position = document.and_then(|outermost| position_in_document(&steps[..=outermost]));
    match position.filter(|_| route.flow.has_effect && !steps.contains(&Step::Derived)) {
        Some(position) if !route.only_vetoes => readers.add_role(Role::Policy(position), Traits::NONE),
        _ if route.only_vetoes => {}
        _ => {
            readers.forbid(|| format!("it is {reader}, whose reader cannot be seen"));
            return false;
        }
    }
    readers.raise(Effect::Update, || format!("it is in {reader}, whose reader cannot be seen"));
    true
}

/// Where steps lead in the JSON text of a policy.
pub fn position_in_policy(steps: &[Step]) -> Option<Position> {
    position_in_document(steps.strip_suffix(&[Step::Encoded])?)
}

/// Where steps, innermost first, lead from the root of a policy.
fn position_in_document(steps: &[Step]) -> Option<Position> {
    steps.iter().rev().try_fold(Position::Document, |position, step| match step {
        Step::Key(key) => position.under_key(key),
        Step::AnyKey => position.under_any_key(),
        Step::Item => position.item(),
        Step::Encoded | Step::Derived => None,
    })
}

fn file_name(path: &Path) -> std::ffi::os_str::Display<'_> {
    file_name_of(path).display()
}
