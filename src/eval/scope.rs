//! Module instances, and what the names in an expression refer to.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;

use super::{Evaluator, List, Shape};
use crate::lang::{Symbol, address_in, has_instances};
use crate::paths::called_module;
use crate::syntax::{Kind, Node};
use crate::text::Span;
use crate::value::Value;
use crate::workspace::{FileKind, Module, Site, SourceFile, file_name_of, slashed};

/// Modules call each other at most this deep, which also ends a module that calls itself.
const MAX_MODULE_DEPTH: usize = 24;

/// One instance of a module.
pub struct Scope<'a> {
    pub module: Rc<Module<'a>>,
    /// Such as `module.app["eu"]`; empty for the root.
    pub address: String,
    /// The calling instance, its `module` block, and this instance's key.
    pub(super) call: Option<(Rc<Scope<'a>>, Site, Value)>,
    symbols: RefCell<HashMap<Symbol<'static>, Shape>>,
    real_paths: RefCell<HashMap<PathBuf, Rc<Path>>>,
}

impl<'a> Scope<'a> {
    pub(super) fn new(
        module: Rc<Module<'a>>,
        address: String,
        call: Option<(Rc<Self>, Site, Value)>,
    ) -> Rc<Self> {
        Rc::new(Self { module, address, call, symbols: RefCell::default(), real_paths: RefCell::default() })
    }

    /// This instance, the one that calls it, and so on up to the root.
    fn and_callers(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |scope| Some(&*scope.call.as_ref()?.0))
    }

    /// Whether an override file changes a definition, so that its literals may not be the planned ones.
    pub fn is_overridden(&self, symbol: &Symbol<'_>) -> bool {
        self.module.definitions(symbol).len() > 1
    }

    /// The instance that calls this one, and its `module` block.
    pub fn caller(&self) -> Option<(&Rc<Self>, &Site)> {
        self.call.as_ref().map(|(caller, block, _)| (caller, block))
    }

    /// The names of the calls that lead from the root to this instance.
    pub fn call_names(&self) -> Vec<String> {
        let name = |scope: &Self| Some(scope.call.as_ref()?.1.node().label(0)?.into_owned());
        let mut names: Vec<_> = self.and_callers().filter_map(name).collect();
        names.reverse();
        names
    }

    /// The top-level blocks of every file that parses.
    pub fn blocks(&self) -> Vec<Site> {
        let files = self.module.members().iter().filter(|file| file.kind() == FileKind::Configuration);
        let blocks = files.flat_map(|file| {
            file.tree()
                .into_iter()
                .flat_map(|tree| tree.root().members())
                .map(|block| Site::new(file, block.id()))
        });
        blocks.collect()
    }
}

/// Where an expression is evaluated.
#[derive(Clone)]
pub struct Env<'a, 'h> {
    pub scope: Rc<Scope<'a>>,
    /// The real path of the file that it is written in.
    pub path: Rc<Path>,
    /// `each`, `count`, loop variables and a template's variables; the innermost last.
    pub(super) bindings: Vec<(String, Shape)>,
    /// The interpolations of the string that holds the JSON being evaluated, in order.
    pub(super) holes: &'h [(Span, Shape)],
    pub is_in_resource: bool,
    /// Whether this stands for the instances of a block that has none in the plan.
    pub is_hypothetical: bool,
}

impl<'a> Env<'a, '_> {
    pub(super) fn new(scope: Rc<Scope<'a>>, path: Rc<Path>) -> Self {
        let is_hypothetical =
            scope.and_callers().any(|scope| matches!(scope.call, Some((_, _, Value::Unknown))));
        Self { scope, path, bindings: Vec::new(), holes: &[], is_in_resource: false, is_hypothetical }
    }

    pub(super) fn binding(&self, name: &str) -> Option<Shape> {
        self.bindings.iter().rev().find(|(bound, _)| bound == name).map(|(_, shape)| shape.clone())
    }

    pub(super) fn with(&self, bindings: impl IntoIterator<Item = (String, Shape)>) -> Self {
        let mut env = self.clone();
        env.bindings.extend(bindings);
        env
    }

    /// `what`, with the file it stands in.
    pub fn describe(&self, what: &str) -> String {
        format!("{what} in {}", file_name_of(&self.path).display())
    }
}

impl<'a> Evaluator<'a> {
    pub fn root_scope(&self) -> Rc<Scope<'a>> {
        self.scope(String::new(), self.workspace.module(self.plan.root), None)
    }

    pub(super) fn scope(
        &self,
        address: String,
        module: Rc<Module<'a>>,
        call: Option<(Rc<Scope<'a>>, Site, Value)>,
    ) -> Rc<Scope<'a>> {
        let new = || Scope::new(module, address.clone(), call);
        self.scopes.borrow_mut().entry(address.clone()).or_insert_with(new).clone()
    }

    pub fn env(&self, scope: &Rc<Scope<'a>>, file: &Arc<SourceFile>) -> Env<'a, 'static> {
        let resolve =
            |path: &PathBuf| self.workspace.files().real_path(path).as_ref().unwrap_or(path).as_path().into();
        let path =
            scope.real_paths.borrow_mut().entry(file.path().into()).or_insert_with_key(resolve).clone();
        Env::new(scope.clone(), path)
    }

    /// The surroundings of one instance of a resource or a module call. The key is unknown for one that the plan lacks.
    pub fn instance_env(&self, scope: &Rc<Scope<'a>>, block: &Site, key: &Value) -> Env<'a, 'static> {
        let mut env = self.env(scope, block.file());
        env.is_hypothetical |= *key == Value::Unknown;
        let key = Shape::of(key);
        if let Some(count) = block.node().attribute("count") {
            self.evaluate(&env, count);
            return env.with([("count".into(), Shape::from_iter([("index".into(), key)]))]);
        }
        let Some(collection) = block.node().attribute("for_each") else { return env };
        // Kept, since every instance asks.
        let name = Symbol::new(
            "for_each",
            Symbol::defined_by(block.node()).map(|block| block.to_string()).unwrap_or_default(),
        );
        let value = match self.cached(scope, name, || self.evaluate(&env, collection)) {
            Shape::List(_) => key.clone(),
            collection => self.select(&env, &collection, &key),
        };
        env.with([("each".into(), Shape::from_iter([("key".into(), key), ("value".into(), value)]))])
    }

    /// The arguments of one instance of a resource or a data source.
    pub fn resource(&self, scope: &Rc<Scope<'a>>, block: &Site, key: &Value) -> Shape {
        let env = Env { is_in_resource: true, ..self.instance_env(scope, block, key) };
        let arguments = self.body(&env, block.node());
        if !block.node().subtree().any(|node| node.kind() == Kind::Variable && node.source() == b"self") {
            return arguments;
        }
        // Once more, for the conditions and provisioners that read the arguments back.
        let own = with_echo(block, arguments);
        self.body(&env.with([("self".into(), own)]), block.node())
    }

    /// The instances of a call to a local module; `None` if its source is elsewhere.
    pub fn called_scopes(&self, scope: &Rc<Scope<'a>>, block: &Site) -> Option<Vec<Rc<Scope<'a>>>> {
        let symbol = Symbol::defined_by(block.node())?;
        if scope.is_overridden(&symbol) {
            return None;
        }
        let module = called_module(self.workspace, &scope.module, block.node())?;
        if scope.and_callers().count() >= MAX_MODULE_DEPTH || !self.budget.spend(64) {
            return None;
        }
        let call = address_in(&scope.address, symbol);
        let instances = self.plan.values.module_instances(&call).into_iter();
        let mut instances: Vec<_> = instances.map(|(address, key)| (address.to_owned(), key)).collect();
        if instances.is_empty() {
            let is_repeated = has_instances(block.node());
            instances.push(if is_repeated { (call + "[*]", Value::Unknown) } else { (call, Value::Null) });
        }
        let instance =
            |(address, key)| self.scope(address, module.clone(), Some((scope.clone(), block.clone(), key)));
        Some(instances.into_iter().map(instance).collect())
    }

    pub(super) fn cached(
        &self,
        scope: &Scope<'a>,
        symbol: Symbol<'_>,
        evaluate: impl FnOnce() -> Shape,
    ) -> Shape {
        let symbol = symbol.into_owned();
        let known = scope.symbols.borrow().get(&symbol).cloned();
        known.unwrap_or_else(|| {
            // What a cycle finds.
            scope.symbols.borrow_mut().insert(symbol.clone(), Shape::unknown());
            let shape = evaluate();
            scope.symbols.borrow_mut().insert(symbol, shape.clone());
            shape
        })
    }

    /// The value of the symbol that a traversal starts with, and the first step after it.
    pub(super) fn reference<'t>(
        &self,
        env: &Env<'a, '_>,
        traversal: Node<'t>,
    ) -> Option<(Shape, Option<Node<'t>>)> {
        let root = traversal.child(0).filter(|root| root.kind() == Kind::Variable)?;
        if env.binding(root.word()).is_some() {
            return None;
        }
        let (symbol, step) = Symbol::referred_to_by(traversal)?;
        let scope = &env.scope;
        if symbol.scope == "module"
            && let Some(output) = step.filter(|step| step.kind() == Kind::Field && step.word().is_ascii())
            && let Some(called) =
                scope.module.definition(&symbol).and_then(|block| self.called_scopes(scope, &block))
            && let [only] = &called[..]
        {
            // One output alone, since another may depend on the value being computed.
            return Some((self.symbol(only, Symbol::new("output", output.word())), output.next_sibling()));
        }
        Some((self.symbol(scope, symbol), step))
    }

    pub fn symbol(&self, scope: &Rc<Scope<'a>>, symbol: Symbol<'_>) -> Shape {
        self.cached(scope, symbol.clone(), || match (&*symbol.scope, &*symbol.name) {
            ("path", "module") => Shape::text(slashed(scope.module.folder())),
            ("path", _) => Shape::text(slashed(self.plan.root)),
            ("local" | "output", _) => self.defined_value(scope, &symbol),
            ("var", _) => self.variable(scope, &symbol),
            ("module", _) => self.module_outputs(scope, &symbol).unwrap_or_else(Shape::unknown),
            _ => {
                let block = if symbol.is_data { None } else { scope.module.definition(&symbol) };
                let instance = |(key, planned): (Value, Value)| {
                    let is_new = *planned.at("id") == Value::Unknown;
                    let written = block.as_ref().map(|block| match self.resource(scope, block, &key) {
                        arguments if is_new => with_echo(block, arguments),
                        arguments => arguments,
                    });
                    let name = format!("{}[{key}]", address_in(&scope.address, &symbol));
                    let shape = match written {
                        Some(written) => self.read_back(name, &written, &planned),
                        None => Shape::of(&planned),
                    };
                    (key, shape)
                };
                by_instance(
                    self.plan.values.attributes(&scope.address, &symbol).into_iter().map(instance).collect(),
                )
            }
        })
    }

    /// The value of a local or an output.
    fn defined_value(&self, scope: &Rc<Scope<'a>>, symbol: &Symbol<'_>) -> Shape {
        let evaluate = |site: &Site| {
            let value = site.node().value().or_else(|| site.node().attribute("value"))?;
            Some(self.evaluate(&self.env(scope, site.file()), value))
        };
        match &scope.module.definitions(symbol).iter().filter_map(evaluate).collect::<Vec<_>>()[..] {
            [only] => only.clone(),
            several => self.consume(several, &|| format!("{symbol}, which is defined twice,")),
        }
    }

    fn module_outputs(&self, scope: &Rc<Scope<'a>>, call: &Symbol<'_>) -> Option<Shape> {
        let outputs = |called: Rc<Scope<'a>>| {
            let blocks = called.blocks();
            let outputs = blocks
                .iter()
                .filter_map(|block| Symbol::defined_by(block.node()))
                .filter(|symbol| symbol.scope == "output");
            let shape =
                outputs.map(|output| (output.name.to_string(), self.symbol(&called, output))).collect();
            Some((called.call.as_ref()?.2.clone(), shape))
        };
        let called = self.called_scopes(scope, &scope.module.definition(call)?)?;
        Some(by_instance(called.into_iter().filter_map(outputs).collect()))
    }
}

/// Adds the `output` in which `terraform_data` hands back its `input`.
fn with_echo(block: &Site, mut arguments: Shape) -> Shape {
    if let Shape::Map(members) = &mut arguments
        && block.node().label(0).is_some_and(|label| label == "terraform_data")
        && let Some(input) = members.get("input").cloned()
    {
        Rc::make_mut(members).by_key.insert("output".into(), input);
    }
    arguments
}

/// What a reference to a block gives: its one instance, a list for `count`, or a map for `for_each`.
fn by_instance(mut instances: Vec<(Value, Shape)>) -> Shape {
    let index = |key: &Value| key.scalar_text().and_then(|index| index.parse::<usize>().ok());
    match instances.first() {
        Some((Value::Null, only)) => only.clone(),
        Some((Value::String(_), _)) => {
            instances.into_iter().filter_map(|(key, shape)| Some((key.as_str()?.to_owned(), shape))).collect()
        }
        Some((Value::Number(_), _)) => {
            instances.sort_by_key(|(key, _)| index(key));
            let is_filtered =
                instances.iter().enumerate().any(|(position, (key, _))| index(key) != Some(position));
            List { is_filtered, ..List::of(instances.into_iter().map(|(_, shape)| shape)) }.into()
        }
        // Instances that the plan does not show: what is inside must still be seen to flow on.
        Some(_) => {
            List { is_filtered: true, ..List::of(instances.into_iter().map(|(_, shape)| shape)) }.into()
        }
        None => Shape::unknown(),
    }
}
