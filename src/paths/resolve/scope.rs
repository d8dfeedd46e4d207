//! One way in which a module is run, and what the names in it then refer to.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use memchr::memmem::Finder;

use super::possible::{Entry, Order};
use super::{Choice, Env, Possible, Resolver};
use crate::lang::Symbol;
use crate::paths::calls::certain_module;
use crate::syntax::{Node, Tree};
use crate::workspace::{FileKind, Module, Site, SourceFile, UnitFile};

/// Modules call each other at most this deep, which also ends a module that calls itself.
const MAX_MODULE_DEPTH: usize = 24;
/// What one called module costs of the resolver's steps.
const STEPS_PER_CALL: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ScopeId(usize);

pub struct Scope<'w> {
    pub module: Rc<Module<'w>>,
    /// `None` if the root module is not known.
    pub start: Option<Rc<Start>>,
    pub(super) caller: Caller,
    depth: usize,
    symbols: RefCell<HashMap<Symbol<'static>, Possible>>,
    /// Whether a path that is written out may reach a symbol.
    pub(super) spelled: RefCell<HashMap<Symbol<'static>, bool>>,
}

/// Where relative paths start.
pub struct Start {
    pub root_module: PathBuf,
    /// Terragrunt copies a unit's files over the module, so a path starts at both.
    pub folders: Vec<PathBuf>,
}

impl Start {
    pub fn at(folder: &Path) -> Rc<Self> {
        Rc::new(Self { root_module: folder.into(), folders: vec![folder.into()] })
    }
}

/// What gives a scope's variables their values.
pub enum Caller {
    Unseen,
    Root(Root),
    Module(ScopeId, Site),
    /// This is no module, but one file of a unit.
    Terragrunt(UnitFile),
}

#[derive(Default)]
pub struct Root {
    /// The `.tfvars` files that it may be given.
    pub variable_files: Vec<PathBuf>,
    /// The folder of the Terragrunt unit that runs it.
    pub unit: Option<Arc<Path>>,
}

impl Scope<'_> {
    pub fn is_called(&self) -> bool {
        matches!(self.caller, Caller::Module(..))
    }

    pub(super) fn unit_file(&self) -> Option<&UnitFile> {
        if let Caller::Terragrunt(file) = &self.caller { Some(file) } else { None }
    }
}

impl<'w> Resolver<'w> {
    pub fn scope(&self, id: ScopeId) -> Rc<Scope<'w>> {
        self.scopes.borrow()[id.0].clone()
    }

    pub fn add_scope(&self, module: Rc<Module<'w>>, caller: Caller, start: Option<Rc<Start>>) -> ScopeId {
        let depth = if let Caller::Module(outer, _) = &caller { self.scope(*outer).depth + 1 } else { 0 };
        let mut scopes = self.scopes.borrow_mut();
        scopes.push(Rc::new(Scope {
            module,
            start,
            caller,
            depth,
            symbols: RefCell::default(),
            spelled: RefCell::default(),
        }));
        ScopeId(scopes.len() - 1)
    }

    /// The scope of the local module that a `module` block certainly calls.
    pub fn called_scope(&self, scope: ScopeId, block: &Site) -> Option<ScopeId> {
        let mut call = self.symbol(scope, &Symbol::defined_by(block.node())?);
        // A block with `count` or `for_each` has one scope for all its instances.
        if !matches!(call.choices(), [Choice::Outputs(_)]) {
            call = self.any_of(self.values(&call));
        }
        if let [Choice::Outputs(called)] = call.choices() { Some(*called) } else { None }
    }

    /// The value of the symbol that a traversal starts with, and the first step after it.
    pub(super) fn reference<'t>(
        &self,
        env: &Env,
        traversal: Node<'t>,
    ) -> Option<(Possible, Option<Node<'t>>)> {
        let (symbol, step) = Symbol::referred_to_by(traversal)?;
        Some((self.symbol(env.scope, &symbol), step))
    }

    pub(super) fn cached(
        &self,
        id: ScopeId,
        symbol: &Symbol<'_>,
        resolve: impl FnOnce() -> Possible,
    ) -> Possible {
        let scope = self.scope(id);
        if let Some(known) = scope.symbols.borrow().get(symbol) {
            return known.clone();
        }
        let symbol = symbol.clone().into_owned();
        // A value that needs itself finds this.
        scope.symbols.borrow_mut().insert(symbol.clone(), Possible::unknown());
        let value = resolve();
        scope.symbols.borrow_mut().insert(symbol, value.clone());
        value
    }

    pub(super) fn symbol(&self, id: ScopeId, symbol: &Symbol<'_>) -> Possible {
        let scope = self.scope(id);
        self.cached(id, symbol, || match &*symbol.scope {
            "path" => self.path_value(&scope, &symbol.name),
            "include" => self.included(id, &symbol.name).unwrap_or_else(Possible::unknown),
            "local" | "output" => self.defined_value(id, symbol),
            "var" => self.variable(id, symbol),
            "module" => self.module_call(id, symbol).unwrap_or_else(Possible::unknown),
            resource_type if resource_type.contains('_') => match &scope.module.definitions(symbol)[..] {
                [block] => instances(block.node(), Choice::Resource(id, block.clone())),
                _ => Possible::unknown(),
            },
            _ => Possible::unknown(),
        })
    }

    /// The value of a local or an output. An override file may give it another.
    fn defined_value(&self, id: ScopeId, symbol: &Symbol<'_>) -> Possible {
        let definitions = self.scope(id).module.definitions(symbol);
        let value = |site: &Site| {
            let value = site.node().value().or_else(|| site.node().attribute("value"))?;
            Some(self.resolve(&Env::in_file(id, site.file()), value))
        };
        match definitions.iter().filter_map(value).collect::<Vec<_>>() {
            values if values.is_empty() => Possible::unknown(),
            values if symbol.scope == "local" => Possible::any_of(values),
            values => self.with_declared_type(id, &definitions, Possible::any_of(values)),
        }
    }

    fn with_declared_type(&self, id: ScopeId, declarations: &[Site], value: Possible) -> Possible {
        let typed = |site: &Site| match site.node().attribute("type") {
            Some(constraint) => self.typed(&value, &Env::in_file(id, site.file()), &site.at(constraint)),
            None => value.clone(),
        };
        if declarations.is_empty() { value.clone() } else { Possible::any_of(declarations.iter().map(typed)) }
    }

    fn variable(&self, id: ScopeId, symbol: &Symbol<'_>) -> Possible {
        let scope = self.scope(id);
        let declarations = scope.module.definitions(symbol);
        let given = match &scope.caller {
            Caller::Module(outer, block) => match block.node().attribute(&symbol.name) {
                Some(value) => self.resolve(&Env::in_file(*outer, block.file()), value),
                None => Choice::Missing.into(),
            },
            Caller::Root(root) => self.root_value(id, root, &symbol.name),
            Caller::Unseen | Caller::Terragrunt(_) => {
                Possible::any_of([Possible::unknown(), Choice::Missing.into()])
            }
        };
        let is_nullable = declarations.iter().all(|it| it.node().attribute("nullable").is_none());
        let default = |site: &Site| {
            Some(self.resolve(&Env::in_file(id, site.file()), site.node().attribute("default")?))
        };
        let defaults = || Possible::any_of(declarations.iter().filter_map(default));
        let value = given.flat_map(|choice| match choice {
            // Its declaration may be in a file that does not parse, or that Terragrunt puts beside it.
            Choice::Missing if declarations.is_empty() => Possible::unknown(),
            Choice::Missing => defaults(),
            Choice::Null | Choice::Unknown if !is_nullable => {
                Possible::any_of([choice.clone().into(), defaults()])
            }
            other => other.clone().into(),
        });
        self.with_declared_type(id, &declarations, value)
    }

    /// All that a variable of a root module may be given.
    pub(super) fn root_value(&self, id: ScopeId, root: &Root, name: &str) -> Possible {
        let finder = Finder::new(name);
        let files = root.variable_files.iter().map(|path| self.workspace.file(path));
        let assigned = files.filter(|file| file.may_mention(&finder));
        let assigned = assigned.filter_map(|file| self.assigned_value(id, &file, name));
        let input =
            root.unit.as_ref().map_or_else(|| Choice::Missing.into(), |unit| self.unit_input(unit, name));
        let input = input.flat_map(|choice| match choice {
            // `-var`, `-var-file` and the environment can give it any value.
            Choice::Missing | Choice::Unknown => {
                Possible::any_of([Possible::unknown(), Choice::Missing.into()])
            }
            other => other.clone().into(),
        });
        Possible::any_of(assigned.chain([input]))
    }

    fn assigned_value(&self, id: ScopeId, file: &Arc<SourceFile>, name: &str) -> Option<Possible> {
        if file.kind() == FileKind::Variables {
            return Some(self.resolve(&Env::in_file(id, file), file.tree().ok()?.root().attribute(name)?));
        }
        let json = Tree::parse_json(file.text().ok()?.clone()).ok()?;
        Some(self.resolve(&Env::new(id), json.root().get(name)?))
    }

    fn module_call(&self, id: ScopeId, call: &Symbol<'_>) -> Option<Possible> {
        let scope = self.scope(id);
        let [block] = &scope.module.definitions(call)[..] else { return None };
        let called = certain_module(self.workspace, &scope.module, block.node())?;
        if !self.budget.spend(if scope.depth < MAX_MODULE_DEPTH { STEPS_PER_CALL } else { usize::MAX }) {
            return None;
        }
        let called = self.add_scope(called, Caller::Module(id, block.clone()), scope.start.clone());
        Some(instances(block.node(), Choice::Outputs(called)))
    }

    /// What a resource's argument is set to, as in `data.archive_file.zip.output_path`.
    pub(super) fn argument(&self, id: ScopeId, block: &Site, name: &str) -> Possible {
        let is_echo =
            name == "output" && block.node().label(0).is_some_and(|label| label == "terraform_data");
        let value = block.node().attribute(if is_echo { "input" } else { name });
        let (Some(value), Some(resource)) = (value, Symbol::defined_by(block.node())) else {
            return Possible::unknown();
        };
        let resolve = || self.resolve(&Env::in_file(id, block.file()), value);
        self.cached(id, &Symbol::new(resource.to_string(), name), resolve)
    }
}

/// What a reference to a block gives: its one instance, a list for `count`, or a map for `for_each`.
fn instances(block: Node<'_>, instance: Choice) -> Possible {
    let instance = Possible::from(instance);
    if block.attribute("count").is_some() {
        Possible::sequence(Order::Unknown, [instance.into()])
    } else if block.for_each().is_some() {
        Choice::Map([Entry { key: Possible::unknown(), value: instance.into(), is_certain: false }].into())
            .into()
    } else {
        instance
    }
}
