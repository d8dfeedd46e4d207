//! Following a value from symbol to symbol until every reader is found.

use std::cell::RefCell;
use std::collections::hash_map::Entry;
use std::path::Path;
use std::rc::Rc;

use foldhash::HashMap;

use super::terragrunt::INPUTS;
use super::{Change, Exit, FileName, Flow, Passage, Readers, Reason, Source, Step};
use crate::catalog::Catalog;
use crate::iam::Position;
use crate::lang::Symbol;
use crate::syntax::Node;
use crate::workspace::{FileKind, Module, ModuleId, References, Site, UNIT_FILE, Workspace};

/// Locals that each wrap the one before twice have exponentially many paths. Real files add far fewer states.
const MAX_STATES_PER_FILE: usize = 400_000;

/// A value on its way to its readers.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Route {
    pub flow: Flow,
    pub change: Change,
    /// Readers from here on can only make the effect worse: they see the value after a reader that counts.
    pub only_vetoes: bool,
    /// Whether to ask what takes a search of the repository: callers, tests, Terragrunt units and version pins.
    pub searches_repository: bool,
    /// It came into this module as an input, so the module's outputs hand it back to that call alone.
    pub is_in_call: bool,
}

impl Route {
    pub fn new(flow: Flow, change: Change) -> Self {
        Self { flow, change, only_vetoes: false, searches_repository: false, is_in_call: false }
    }

    /// The route of whoever reads the attribute that stores the value. A new resource has the source's text there.
    pub(super) fn read_back(self) -> Self {
        let is_text = self.flow.source == Source::StoredText || self.flow.is_encoded();
        let source = if is_text { Source::StoredText } else { Source::Attribute };
        let flow = Flow { steps: self.flow.steps, is_in_set: self.flow.is_in_set, source, ..Flow::default() };
        Self { flow, only_vetoes: true, ..self }
    }

    /// The same route once it has crossed the border of a module.
    pub(super) fn far(mut self) -> Self {
        self.flow.passage |= Passage::FAR;
        self
    }

    /// Whoever reads a set sees the same, whatever order its items were written in.
    pub(super) fn is_invisible(&self) -> bool {
        self.flow.became_set && self.change == Change::Order
    }
}

/// A value that has arrived in a symbol.
#[derive(Clone, PartialEq, Eq, Hash)]
struct State {
    module: ModuleId,
    symbol: Symbol<'static>,
    route: Route,
    /// Only for the references by a computed key, which treat all entries of a map alike and so are followed once.
    is_for_any_key: bool,
}

/// A `module` block that was given the value, and gets back what reaches an output.
pub(super) struct Caller<'a> {
    pub module: Rc<Module<'a>>,
    pub call: Symbol<'static>,
    /// The step to one instance, if it has `count` or `for_each`.
    pub instance: Option<Step>,
    /// `Route::is_in_call`, as it was in the calling module.
    pub is_in_call: bool,
}

/// The readers found so far, and the symbols whose references remain to be followed.
#[derive(Default)]
pub(super) struct Frontier<'a> {
    pub(super) readers: Readers,
    pending: Vec<(Rc<Module<'a>>, State, Option<Box<Caller<'a>>>)>,
    /// Whether the module's other files had a say: its references, its locals or its provider's version.
    pub(super) uses_module: bool,
    /// How many exits were reached without passing through a symbol.
    pub(super) arrivals: usize,
}

impl<'a> Frontier<'a> {
    pub(super) fn follow(&mut self, module: &Rc<Module<'a>>, symbol: Symbol<'_>, route: Route) {
        let state = State { module: module.id, symbol: symbol.into_owned(), route, is_for_any_key: false };
        self.pending.push((module.clone(), state, None));
    }

    /// Follows a variable of a called module. What is found there holds for every caller, so it is found once.
    pub(super) fn follow_input(
        &mut self,
        called: &Rc<Module<'a>>,
        variable: Symbol<'_>,
        caller: Caller<'a>,
        route: Route,
    ) {
        let state = State {
            module: called.id,
            symbol: variable.into_owned(),
            route: Route { is_in_call: true, ..route },
            is_for_any_key: false,
        };
        self.pending.push((called.clone(), state, Some(Box::new(caller))));
    }

    /// `route` starts with the name of the output.
    pub(super) fn return_to(&mut self, caller: &Caller<'a>, mut route: Route) {
        route.flow.steps.extend(caller.instance.clone());
        self.follow(&caller.module, caller.call.clone(), Route { is_in_call: caller.is_in_call, ..route });
    }

    fn take_in(&mut self, found: &Readers, caller: Option<&Caller<'a>>) {
        self.readers.merge(found);
        for route in found.returns.iter().cloned() {
            match caller {
                Some(caller) => self.return_to(caller, route),
                None => self.readers.add_return(route),
            }
        }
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
    pub(super) workspace: &'a Workspace<'a>,
    pub(super) catalog: &'a Catalog,
    /// Whether the text of a file may hold an argument that the rules look at.
    may_hold_arguments: fn(&[u8], &Catalog) -> bool,
    known: RefCell<Known>,
    /// The entity that each ACL names twice, by module and resource.
    repeated_entities: RefCell<HashMap<(ModuleId, String), Option<String>>>,
}

impl<'a> Tracer<'a> {
    pub fn new(
        workspace: &'a Workspace<'a>,
        catalog: &'a Catalog,
        may_hold_arguments: fn(&[u8], &Catalog) -> bool,
    ) -> Self {
        Self {
            workspace,
            catalog,
            may_hold_arguments,
            known: RefCell::default(),
            repeated_entities: RefCell::default(),
        }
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
        let mut stack: Vec<(usize, Frontier<'a>, Option<Box<Caller<'a>>>)> = Vec::new();
        let known = &mut *self.known.borrow_mut();
        loop {
            let Some((module, state, caller)) = frontier.pending.pop() else {
                let Some((number, mut outer, caller)) = stack.pop() else { break };
                outer.take_in(&frontier.readers, caller.as_deref());
                known.readers[number] = Some(frontier.readers);
                frontier = outer;
                continue;
            };
            let number = known.readers.len();
            match known.numbers.entry(state) {
                Entry::Occupied(met) => match &known.readers[*met.get()] {
                    Some(readers) => frontier.take_in(readers, caller.as_deref()),
                    None => frontier.readers.forbid(|| Reason::Cycle(met.key().symbol.clone())),
                },
                Entry::Vacant(_) if number >= known.before_file + MAX_STATES_PER_FILE => {
                    frontier.readers.forbid(|| Reason::TooManyReaders)
                }
                Entry::Vacant(new) => {
                    let inner = self.references(&module, new.key());
                    new.insert(number);
                    known.readers.push(None);
                    if frontier.pending.is_empty() {
                        // Every link of a chain would otherwise hold on to room for several.
                        frontier.pending = Vec::new();
                    }
                    stack.push((number, std::mem::replace(&mut frontier, inner), caller));
                }
            }
        }
        // A broken file is no error of this run if the value would not have been rewritten anyway.
        if let Some(error) = frontier.readers.unparsed.as_deref()
            && !frontier.readers.roles.is_empty()
        {
            module.note_error(error.clone());
        }
        (frontier.readers, uses_module)
    }

    fn references(&self, module: &Rc<Module<'a>>, state: &State) -> Frontier<'a> {
        let (mut frontier, symbol, mut route) = (Frontier::default(), &state.symbol, state.route.clone());
        if !state.is_for_any_key && !self.enter_symbol(&mut frontier, module, symbol, &mut route) {
            return frontier;
        }
        let wanted = match route.flow.outermost_key() {
            _ if state.is_for_any_key => References::ByComputedKey,
            Some(key) => {
                let mut any = State { route: route.clone(), is_for_any_key: true, ..state.clone() };
                any.route.flow.steps.pop();
                any.route.flow.steps.push(Step::AnyKey);
                frontier.pending.push((module.clone(), any, None));
                References::ToKey(key)
            }
            None => References::All,
        };
        for site in self.sites(&mut frontier.readers, module, symbol, wanted, &route) {
            let mut route = route.clone();
            let exit = route.flow.climb_from_reference(site.node());
            let is_protected = || site.file().directives().protects(site.node().span());
            if !matches!(exit, Exit::Dropped) && !route.flow.is_read_back() && is_protected() {
                frontier.readers.forbid(|| Reason::ProtectedReader(symbol.clone()));
            }
            self.arrive(&mut frontier, module, site.file().path(), &exit, route);
        }
        frontier
    }

    /// What becomes of a value in a symbol, apart from the module's references to it. False if they do not matter.
    fn enter_symbol(
        &self,
        frontier: &mut Frontier<'a>,
        module: &Rc<Module<'a>>,
        symbol: &Symbol<'_>,
        route: &mut Route,
    ) -> bool {
        match &*symbol.scope {
            "local" if module.is_terragrunt() && module.members()[0].reads_locals_whole() => {
                frontier
                    .readers
                    .forbid(|| Reason::ReadsLocalsWhole(FileName::of(module.members()[0].path())));
            }
            INPUTS => {
                self.set_inputs(frontier, &module.folder().join(&*symbol.name), route.clone());
                return false;
            }
            "local" if module.is_terragrunt() => {
                let (file, mut route) = (module.members()[0].path(), route.clone());
                route.flow.steps.push(Step::Key(symbol.name.as_ref().into()));
                if route.searches_repository || !file.ends_with(UNIT_FILE) {
                    self.export(frontier, file, "locals", &route);
                }
            }
            "var" => {
                let declarations = module.definitions(symbol);
                if declarations.len() > 1 && !route.flow.is_read_back() {
                    // Either type may be the one that counts, and only one may hide the order or drop the key.
                    let types = declarations.iter().filter_map(|it| it.node().attribute("type"));
                    if types.count() > 1 {
                        frontier.readers.forbid(|| Reason::OverriddenType(symbol.clone().into_owned()));
                    }
                }
                for declaration in declarations {
                    if let Some(Err(exit)) =
                        declaration.node().attribute("type").map(|it| route.flow.convert(it))
                    {
                        self.arrive(frontier, module, declaration.file().path(), &exit, route.clone());
                        return false;
                    }
                }
                frontier.readers.passage |= route.flow.passage;
            }
            _ => {}
        }
        true
    }

    /// The references to follow. A file that may hold another forbids the change.
    fn sites(
        &self,
        readers: &mut Readers,
        module: &Module<'a>,
        symbol: &Symbol<'_>,
        wanted: References<'_>,
        route: &Route,
    ) -> Vec<Site> {
        let (mut sites, mut hidden) = module.references(symbol, wanted);
        if matches!(wanted, References::ByComputedKey) {
            return sites;
        }
        // Tests and Terragrunt run a module as the root, with values of their own.
        hidden.retain(|file| !route.is_in_call || file.kind() != FileKind::Test);
        let elsewhere = if route.searches_repository && !route.is_in_call && !module.is_terragrunt() {
            self.workspace.readers_elsewhere(module)
        } else {
            Vec::new()
        };
        for file in hidden.into_iter().chain(elsewhere.iter().filter(|file| file.may_read(symbol))) {
            // Nearly every test names a resource, so here it pays to see which attribute it reads.
            if route.flow.is_read_back()
                && let Ok(references) = file.references(symbol)
            {
                sites.extend(references);
                continue;
            }
            readers.forbid(|| Reason::MayRead(FileName::of(file.path()), symbol.clone().into_owned()));
            let is_needed = file.kind() == FileKind::Configuration
                && !route.flow.is_read_back()
                && file.path().parent() == Some(module.folder());
            if is_needed && let Err(error) = file.tree() {
                let error = error.needed_because(format!("it may read {symbol}"));
                if file.text().ok().is_none_or(|text| (self.may_hold_arguments)(text, self.catalog)) {
                    // The policy that the value is for may be in that very file.
                    module.note_error(error);
                } else {
                    readers.unparsed.get_or_insert_with(|| error.into());
                }
            }
        }
        sites
    }

    /// The entity that the ACL in `attribute` names twice, if any.
    pub fn repeated_entity(
        &self,
        module: &Rc<Module<'a>>,
        resource: &Symbol<'_>,
        attribute: Node<'_>,
    ) -> Option<String> {
        let key = (module.id, resource.to_string());
        let find = || super::acl::repeated_entity(module, attribute.value()?);
        self.repeated_entities.borrow_mut().entry(key).or_insert_with(find).clone()
    }
}

/// Where steps lead in the JSON text of a policy.
pub fn position_in_policy(steps: &[Step]) -> Option<Position> {
    position_in_document(steps.strip_suffix(&[Step::Encoded])?)
}

/// Where steps, innermost first, lead from the root of a policy.
pub(super) fn position_in_document(steps: &[Step]) -> Option<Position> {
    steps.iter().rev().try_fold(Position::Document, |position, step| match step {
        Step::Key(key) => position.under_key(key),
        Step::AnyKey => position.under_any_key(),
        Step::Item => position.item(),
        Step::Instance | Step::Encoded | Step::Derived => None,
    })
}
