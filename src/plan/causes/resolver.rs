//! Look-ups for a trail: the instances of a resource, and what an argument reads by the plan and the source.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::rc::Rc;

use foldhash::HashMap;

use super::reads::{Reads, split_position};
use super::source;
use super::source::{Modules, Source};
use crate::lang::{ModulePath, Step};
use crate::tfjson::{
    Action, BlockConfig, Configuration, Mode, ModuleConfig, Plan, ReadError, ResourceChange, expression,
};
use crate::value::Value;
use crate::workspace::Site;

pub type Instance<'a> = &'a ResourceChange<'a>;

/// Instances with their attributes before the change.
type Existing<'a> = Rc<[(Instance<'a>, Value)]>;

/// One instance of a resource or of a module call.
pub struct Block {
    pub scope: ModulePath,
    /// `type.name`, `data.type.name` or `module.name`.
    pub address: String,
    pub key: Option<Value>,
}

impl Block {
    pub fn of(resource: &ResourceChange<'_>) -> Self {
        Self {
            scope: ModulePath::parse(&resource.module_address),
            address: format!("{}.{}", resource.catalog_type(), resource.name),
            key: resource.index.map(|index| expression(Some(index))),
        }
    }

    /// The call that made a module instance; `None` for the root.
    pub fn calling(module: &ModulePath) -> Option<Self> {
        let (scope, call, key) = module.caller()?;
        Some(Self { scope, address: format!("module.{call}"), key: key.cloned() })
    }
}

#[derive(Default)]
struct Index<'a> {
    /// By module instance and address without a key.
    instances: HashMap<(ModulePath, String), Vec<Instance<'a>>>,
    by_key: HashMap<(ModulePath, String, Value), Instance<'a>>,
    /// The keys of each module call.
    keys: HashMap<(ModulePath, String), BTreeSet<Option<Value>>>,
    /// The managed resources with a pending change in or below each module instance.
    pending: HashMap<ModulePath, Vec<Instance<'a>>>,
}

pub struct Resolver<'a> {
    plan: &'a Plan<'a>,
    configuration: &'a Configuration<'a>,
    source: Option<Modules<'a>>,
    index: OnceCell<Index<'a>>,
    folders: RefCell<HashMap<String, Option<PathBuf>>>,
    unknowns: RefCell<HashMap<&'a str, Rc<Value>>>,
    existing: RefCell<HashMap<&'a str, Existing<'a>>>,
}

impl<'a> Resolver<'a> {
    pub fn new(plan: &'a Plan<'a>, configuration: &'a Configuration<'a>, source: Option<Source<'a>>) -> Self {
        let (index, folders, unknowns, existing) = Default::default();
        Self { plan, configuration, source: source.map(Modules::new), index, folders, unknowns, existing }
    }

    fn index(&self) -> &Index<'a> {
        self.index.get_or_init(|| {
            let mut index = Index::default();
            let deferred = self.plan.deferred.iter().map(|deferred| &deferred.resource_change);
            for resource in
                self.plan.changes.iter().chain(deferred).filter(|resource| resource.deposed.is_none())
            {
                let Block { scope, address, key } = Block::of(resource);
                let mut module = scope.clone();
                while let Some((caller, call, key)) = module.caller() {
                    index.keys.entry((caller.clone(), call.to_owned())).or_default().insert(key.cloned());
                    if resource.mode == Mode::Managed && resource.change.action != Action::NoOp {
                        index.pending.entry(module).or_default().push(resource);
                    }
                    module = caller;
                }
                index.by_key.extend(key.map(|key| ((scope.clone(), address.clone(), key), resource)));
                index.instances.entry((scope, address)).or_default().push(resource);
            }
            index
        })
    }

    /// The instance with `key` if there is one, else all instances.
    pub fn instances(&self, scope: &ModulePath, address: &str, key: Option<&Value>) -> &[Instance<'a>] {
        let index = self.index();
        match key.and_then(|key| index.by_key.get(&(scope.clone(), address.to_owned(), key.clone()))) {
            Some(instance) => std::slice::from_ref(instance),
            None => index.instances.get(&(scope.clone(), address.to_owned())).map_or(&[], Vec::as_slice),
        }
    }

    /// As [`Self::instances`], for a module call. One without resources leaves no trace in the plan.
    pub fn module_instances(&self, scope: &ModulePath, call: &str, key: Option<&Value>) -> Vec<ModulePath> {
        match self.index().keys.get(&(scope.clone(), call.to_owned())) {
            Some(keys) if !keys.contains(&key.cloned()) => {
                keys.iter().map(|key| scope.child(call, key.clone())).collect()
            }
            _ => vec![scope.child(call, key.cloned())],
        }
    }

    pub fn pending_in(&self, module: &ModulePath) -> &[Instance<'a>] {
        self.index().pending.get(module).map_or(&[], Vec::as_slice)
    }

    /// Where the planned value of an instance is unknown.
    pub fn unknowns(&self, instance: Instance<'a>) -> Result<Rc<Value>, ReadError> {
        if let Some(known) = self.unknowns.borrow().get(&*instance.address) {
            return Ok(known.clone());
        }
        let after = instance.change.unknown_parts(&instance.address)?;
        Ok(self.unknowns.borrow_mut().entry(&instance.address).or_insert(Rc::new(after)).clone())
    }

    /// The managed resources of a type that exist, or did until they were deleted outside Terraform.
    pub fn existing_of_type(&self, resource_type: &'a str) -> Result<Existing<'a>, ReadError> {
        if let Some(known) = self.existing.borrow().get(resource_type) {
            return Ok(known.clone());
        }
        let deleted = self.plan.drift.iter().filter(|resource| resource.change.action == Action::Delete);
        let mut existing = Vec::new();
        for resource in self.plan.changes.iter().chain(deleted) {
            let exists = resource.mode == Mode::Managed && resource.change.action != Action::Create;
            if exists && resource.resource_type == resource_type {
                existing.push((resource, resource.values()?.before));
            }
        }
        Ok(self.existing.borrow_mut().entry(resource_type).or_insert(existing.into()).clone())
    }

    /// How many blocks called `name` a block spells out, apart from those that `dynamic` generates.
    pub fn static_blocks(&self, block: &Block, name: &str) -> usize {
        expression(self.config(block).and_then(|config| config.expressions)).at(name).items().len()
    }

    fn module(&self, scope: &ModulePath) -> Option<&'a ModuleConfig<'a>> {
        let root = &self.configuration.root_module;
        scope.0.iter().try_fold(root, |module, (call, _)| module.module_calls.get(call)?.module.as_deref())
    }

    pub fn config(&self, block: &Block) -> Option<&'a BlockConfig<'a>> {
        let module = self.module(&block.scope)?;
        match block.address.strip_prefix("module.") {
            Some(call) => module.module_calls.get(call),
            None => module.resources.get(&block.address),
        }
    }

    fn folder(&self, scope: &ModulePath) -> Option<PathBuf> {
        let source = self.source.as_ref()?;
        let Some(call) = Block::calling(scope) else { return Some(source.root.to_owned()) };
        let key = scope.0.iter().map(|(call, _)| call.as_str()).collect::<Vec<_>>().join(".");
        if let Some(known) = self.folders.borrow().get(&key) {
            return known.clone();
        }
        let folder = source.called_folder(&self.folder(&call.scope)?, &self.config(&call)?.source, &key);
        self.folders.borrow_mut().insert(key, folder.clone());
        folder
    }

    fn definition(&self, scope: &ModulePath, address: &str) -> Option<Site> {
        self.source.as_ref()?.definition(&self.folder(scope)?, address)
    }

    /// Whether a block has a precondition or a postcondition; `None` without its source.
    pub fn has_condition(&self, block: &Block) -> Option<bool> {
        self.definition(&block.scope, &block.address).map(|site| source::has_condition(site.node()))
    }

    pub fn has_source(&self, block: &Block) -> bool {
        self.definition(&block.scope, &block.address).is_some()
    }

    /// What the argument at `path` reads, or with an empty path the whole block; `None` if it is not set.
    pub fn argument(
        &self,
        block: &Block,
        path: &[&str],
        block_name: Option<&str>,
        rest: &[Step],
    ) -> Option<Reads> {
        let (config, site) = (self.config(block), self.definition(&block.scope, &block.address));
        let mut planned = Vec::new();
        let expressions = expression(config.and_then(|config| config.expressions));
        planned_arguments(&expressions, path, block_name, &mut planned);
        let mut reads = best_of(
            &planned,
            |reads, rest| {
                site.as_ref()
                    .is_some_and(|site| source::add_argument(site.node(), path, block_name, rest, reads))
            },
            rest,
        )?;

        let own_key = block.key.clone().map_or(Step::Any, Step::Index);
        for step in reads.references.iter_mut().flat_map(|reference| &mut reference.0) {
            if *step == Step::OwnKey {
                *step = own_key.clone();
            }
        }
        let items: Vec<_> = reads.references.extract_if(.., |it| it.starts_with(["each", "value"])).collect();
        let collection = expression(config.and_then(|config| config.for_each_expression));
        for item in items {
            let rest: Vec<_> = [own_key.clone()].into_iter().chain(item.0.into_iter().skip(2)).collect();
            let from_source = |reads: &mut Reads, rest: &[Step]| {
                site.as_ref()
                    .is_some_and(|site| source::add_argument(site.node(), &["for_each"], None, rest, reads))
            };
            reads.extend(best_of(&[&collection], from_source, &rest).unwrap_or_default());
        }
        Some(reads)
    }

    /// What the part of a local that `rest` selects reads; `None` without its source.
    pub fn local(&self, scope: &ModulePath, name: &str, rest: &[Step]) -> Option<Reads> {
        let mut reads = Reads { is_complete: true, ..Reads::default() };
        source::add_expression(
            self.definition(scope, &format!("local.{name}"))?.node().value()?,
            rest,
            &mut reads,
        );
        Some(reads)
    }

    pub fn output_names(&self, scope: &ModulePath) -> impl Iterator<Item = &'a str> + use<'a> {
        self.module(scope).into_iter().flat_map(|module| module.outputs.keys().map(String::as_str))
    }

    pub fn output(&self, scope: &ModulePath, name: &str, rest: &[Step]) -> Option<Reads> {
        let planned = expression(self.module(scope)?.outputs.get(name)?.expression);
        let site = self.definition(scope, &format!("output.{name}"));
        let from_source = |reads: &mut Reads, rest: &[Step]| {
            site.as_ref().is_some_and(|site| source::add_argument(site.node(), &["value"], None, rest, reads))
        };
        best_of(&[&planned], from_source, rest)
    }
}

/// The source's account of an expression, unless it lacks a reference that the plan has: then it is another
/// revision or another module, and only the plan's account holds.
fn best_of(
    planned: &[&Value],
    from_source: impl Fn(&mut Reads, &[Step]) -> bool,
    rest: &[Step],
) -> Option<Reads> {
    let mut by_plan = Reads::default();
    planned.iter().for_each(|expression| by_plan.add_planned(expression));
    let by_source = |rest| {
        let mut reads = Reads { is_complete: true, ..Reads::default() };
        from_source(&mut reads, rest).then_some(reads)
    };
    let agrees = by_source(&[]).is_some_and(|whole| {
        let heads: foldhash::HashSet<_> =
            whole.references.iter().map(|reference| reference.0.get(..2)).collect();
        by_plan.references.iter().all(|reference| heads.contains(&reference.0.get(..2)))
    });
    if agrees {
        return by_source(rest);
    }
    by_plan.fields.extend(rest.iter().filter_map(Step::key).map(str::to_owned));
    (!planned.is_empty()).then_some(by_plan)
}

fn planned_arguments<'v>(
    block: &'v Value,
    path: &[&str],
    block_name: Option<&str>,
    found: &mut Vec<&'v Value>,
) {
    let Some((first, below)) = path.split_first() else { return found.push(block) };
    match block.get(first) {
        Some(Value::List(blocks)) => {
            let is_wanted = |nested: &&Value| {
                let name = nested.at("name").at("constant_value").as_str();
                name.zip(block_name).is_none_or(|(name, wanted)| name == wanted)
            };
            let (position, below) = split_position(below);
            let picked = position.map_or(&blocks[..], |at| blocks.get(at..=at).unwrap_or_default());
            picked
                .iter()
                .filter(is_wanted)
                .for_each(|nested| planned_arguments(nested, below, block_name, found));
        }
        Some(argument) => found.push(argument),
        None => {}
    }
}
