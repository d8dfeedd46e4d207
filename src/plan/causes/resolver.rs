//! Look-ups for the cause search: the instances of a resource, and what an argument reads by the plan and the source.

use std::cell::{OnceCell, RefCell};
use std::path::PathBuf;
use std::rc::Rc;

use foldhash::HashMap;

use super::reads::{Reads, split_position};
use super::source;
use super::source::{Source, SourceModules};
use crate::lang::{ModulePath, ModuleStep, Step, module_steps, with_key};
use crate::tfjson::{
    Action, BlockConfig, Configuration, Instance, Mode, ModuleConfig, Plan, PlanIndex, ReadError,
    ResourceChange, decode,
};
use crate::value::Value;
use crate::workspace::Site;

/// Instances with their attributes before the change.
type Existing<'a> = Rc<[(Instance<'a>, Value)]>;

/// One instance of a resource or of a module call.
pub struct BlockInstance {
    pub scope: ModulePath,
    /// `type.name`, `data.type.name` or `module.name`.
    pub address: String,
    /// Null for a lone instance, and for all instances at once.
    pub key: Value,
}

impl BlockInstance {
    pub fn of(resource: &ResourceChange<'_>) -> Self {
        Self {
            scope: ModulePath(resource.module_address.to_string()),
            address: format!("{}.{}", resource.catalog_type(), resource.name),
            key: decode(resource.index),
        }
    }

    /// The call that made a module instance; `None` for the root.
    pub fn calling(module: &ModulePath) -> Option<Self> {
        let ModuleStep { caller, name, key, .. } = module_steps(&module.0).last()?;
        Some(Self { scope: ModulePath(caller.to_owned()), address: format!("module.{name}"), key })
    }
}

pub struct Resolver<'a> {
    pub plan: &'a Plan<'a>,
    configuration: &'a Configuration<'a>,
    source: Option<SourceModules<'a>>,
    index: OnceCell<PlanIndex<'a>>,
    folders: RefCell<HashMap<String, Option<PathBuf>>>,
    unknowns: RefCell<HashMap<&'a str, Rc<Value>>>,
    with_unknowns: RefCell<HashMap<String, Rc<[Instance<'a>]>>>,
    existing: RefCell<HashMap<&'a str, Existing<'a>>>,
}

impl<'a> Resolver<'a> {
    pub fn new(plan: &'a Plan<'a>, configuration: &'a Configuration<'a>, source: Option<Source<'a>>) -> Self {
        let (index, folders, unknowns, with_unknowns, existing) = Default::default();
        Self {
            plan,
            configuration,
            source: source.map(SourceModules::new),
            index,
            folders,
            unknowns,
            with_unknowns,
            existing,
        }
    }

    fn index(&self) -> &PlanIndex<'a> {
        self.index.get_or_init(|| PlanIndex::new(self.plan))
    }

    pub fn instances(&self, scope: &ModulePath, address: &str) -> &[Instance<'a>] {
        self.index().all_instances(&format!("{scope}{address}"))
    }

    /// The instance with `key` if there is one, else all instances that have unknown values.
    pub fn unknown_instances(
        &self,
        scope: &ModulePath,
        address: &str,
        key: Option<&Value>,
    ) -> Rc<[Instance<'a>]> {
        let address = format!("{scope}{address}");
        if let Some(instance) = key.and_then(|key| self.instance(&with_key(&address, key))) {
            return Rc::new([instance]);
        }
        // Thousands of instances may each refer to all of another resource's.
        let mut known = self.with_unknowns.borrow_mut();
        let found = known.entry(address).or_insert_with_key(|address| {
            self.index()
                .all_instances(address)
                .iter()
                .copied()
                .filter(|it| it.change.may_be_unknown())
                .collect()
        });
        Rc::clone(found)
    }

    pub fn instance(&self, address: &str) -> Option<Instance<'a>> {
        self.index().instance(address)
    }

    /// The instance of a module call with `key` if there is one, else all its instances.
    pub fn module_instances(&self, scope: &ModulePath, call: &str, key: Option<&Value>) -> Vec<ModulePath> {
        let (call, key) = (format!("{scope}module.{call}"), key.unwrap_or(&Value::Null));
        match self.index().all_module_instances(&call) {
            Some(all) if !all.contains_key(key) => {
                all.values().map(|&address| ModulePath(address.to_owned())).collect()
            }
            _ => vec![ModulePath(with_key(&call, key))],
        }
    }

    pub fn within(&self, module: &ModulePath) -> &[Instance<'a>] {
        self.index().within(&module.0)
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
        let deleted = self.plan.drift.iter().filter(|resource| resource.change.action() == Action::Delete);
        let mut existing = Vec::new();
        for resource in self.plan.changes.iter().chain(deleted) {
            let exists = resource.mode == Mode::Managed && resource.change.action() != Action::Create;
            if exists && resource.resource_type == resource_type {
                existing.push((resource, resource.values()?.before));
            }
        }
        Ok(self.existing.borrow_mut().entry(resource_type).or_insert(existing.into()).clone())
    }

    /// How many blocks called `name` a block spells out, apart from those that `dynamic` generates.
    pub fn static_blocks(&self, block: &BlockInstance, name: &str) -> usize {
        decode(self.config(block).and_then(|config| config.expressions)).at(name).items().len()
    }

    pub fn module(&self, scope: &ModulePath) -> Option<&'a ModuleConfig<'a>> {
        self.configuration.module(&scope.0)
    }

    pub fn config(&self, block: &BlockInstance) -> Option<&'a BlockConfig<'a>> {
        let module = self.module(&block.scope)?;
        match block.address.strip_prefix("module.") {
            Some(call) => module.module_calls.get(call),
            None => module.resources.get(&block.address),
        }
    }

    fn folder(&self, scope: &ModulePath) -> Option<PathBuf> {
        let source = self.source.as_ref()?;
        let Some(call) = BlockInstance::calling(scope) else { return Some(source.root_module().to_owned()) };
        let key = module_steps(&scope.0).map(|call| call.name).collect::<Vec<_>>().join(".");
        if let Some(known) = self.folders.borrow().get(&key) {
            return known.clone();
        }
        let folder = source.called_folder(&self.folder(&call.scope)?, &self.config(&call)?.source, &key);
        self.folders.borrow_mut().insert(key, folder.clone());
        folder
    }

    pub fn definition(&self, scope: &ModulePath, address: &str) -> Option<Site> {
        self.source.as_ref()?.definition(&self.folder(scope)?, address)
    }

    /// The top-level arguments and blocks that may be set to something unknown: all but constants.
    pub fn open_arguments(&self, block: &BlockInstance) -> Vec<String> {
        let expressions = decode(self.config(block).and_then(|config| config.expressions));
        let open =
            expressions.members().iter().filter(|(_, expression)| expression.get("constant_value").is_none());
        let mut names: Vec<_> = open.map(|(name, _)| name.clone()).collect();
        names.extend(self.dynamic_blocks(block));
        names
    }

    /// The names of the `dynamic` blocks at the top of a block, as far as its source is at hand.
    pub fn dynamic_blocks(&self, block: &BlockInstance) -> Vec<String> {
        let Some(site) = self.definition(&block.scope, &block.address) else { return Vec::new() };
        site.node().blocks("dynamic").filter_map(|it| Some(it.label(0)?.into_owned())).collect()
    }

    pub fn has_dynamic_block(&self, block: &BlockInstance, argument: &str) -> Option<bool> {
        self.definition(&block.scope, &block.address)
            .map(|site| source::has_dynamic_block(site.node(), argument))
    }

    /// Whether a block has a precondition or a postcondition; `None` without its source.
    pub fn has_condition(&self, block: &BlockInstance) -> Option<bool> {
        self.definition(&block.scope, &block.address).map(|site| source::has_condition(site.node()))
    }

    pub fn has_source(&self, block: &BlockInstance) -> bool {
        self.definition(&block.scope, &block.address).is_some()
    }

    /// What the argument at `path` reads, or with an empty path the whole block; `None` if it is not set.
    pub fn argument(
        &self,
        block: &BlockInstance,
        path: &[&str],
        block_name: Option<&str>,
        rest: &[Step],
    ) -> Option<Reads> {
        let (config, site) = (self.config(block), self.definition(&block.scope, &block.address));
        let expressions = decode(config.and_then(|config| config.expressions));
        let planned = planned_arguments(&expressions, path, block_name);
        let mut reads = best_of(&planned, site.as_ref(), path, block_name, rest)?;

        let own_key = if block.key == Value::Null { Step::Any } else { Step::Index(block.key.clone()) };
        for step in
            reads.references.iter_mut().chain(&mut reads.choosers).flat_map(|reference| &mut reference.0)
        {
            if *step == Step::OwnKey {
                *step = own_key.clone();
            }
        }
        let items: Vec<_> = reads.references.extract_if(.., |it| it.starts_with(["each", "value"])).collect();
        let collection = decode(config.and_then(|config| config.for_each_expression));
        for item in items {
            let is_chooser = reads.choosers.contains(&item);
            let rest: Vec<_> = [own_key.clone()].into_iter().chain(item.0.into_iter().skip(2)).collect();
            let of_item =
                best_of(&[&collection], site.as_ref(), &["for_each"], None, &rest).unwrap_or_default();
            if is_chooser {
                reads.choosers.extend_from_slice(&of_item.references);
            }
            reads.extend(of_item);
        }
        Some(reads)
    }

    /// What the part of a local that `rest` selects reads; `None` without its source.
    pub fn local(&self, scope: &ModulePath, name: &str, rest: &[Step]) -> Option<Reads> {
        let mut reads = Reads { is_complete: true, ..Reads::default() };
        let site = self.definition(scope, &format!("local.{name}"))?;
        source::add_expression(site.node().value()?, rest, &mut reads);
        Some(reads)
    }

    pub fn output_names(&self, scope: &ModulePath) -> impl Iterator<Item = &'a str> + use<'a> {
        self.module(scope).into_iter().flat_map(|module| module.outputs.keys().map(String::as_str))
    }

    pub fn output(&self, scope: &ModulePath, name: &str, rest: &[Step]) -> Option<Reads> {
        let planned = decode(self.module(scope)?.outputs.get(name)?.expression);
        let site = self.definition(scope, &format!("output.{name}"));
        best_of(&[&planned], site.as_ref(), &["value"], None, rest)
    }
}

/// The source's account of an expression, unless it lacks a reference that the plan has: then it is another
/// revision or another module, and only the plan's account holds.
fn best_of(
    planned: &[&Value],
    site: Option<&Site>,
    path: &[&str],
    block_name: Option<&str>,
    rest: &[Step],
) -> Option<Reads> {
    let mut by_plan = Reads::default();
    planned.iter().for_each(|expression| by_plan.add_planned(expression));
    let by_source = |rest| {
        let mut reads = Reads { is_complete: true, ..Reads::default() };
        if source::add_argument(site?.node(), path, block_name, rest, &mut reads) {
            Some(reads)
        } else {
            None
        }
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
    if planned.is_empty() { None } else { Some(by_plan) }
}

fn planned_arguments<'v>(block: &'v Value, path: &[&str], block_name: Option<&str>) -> Vec<&'v Value> {
    let Some((first, below)) = path.split_first() else { return vec![block] };
    let Some(Value::List(blocks)) = block.get(first) else { return Vec::from_iter(block.get(first)) };
    let is_wanted = |nested: &&Value| {
        let name = nested.at("name").at("constant_value").as_str();
        name.zip(block_name).is_none_or(|(name, wanted)| name == wanted)
    };
    let (position, below) = split_position(below);
    let picked = position.map_or(&blocks[..], |at| blocks.get(at..=at).unwrap_or_default());
    picked.iter().filter(is_wanted).flat_map(|nested| planned_arguments(nested, below, block_name)).collect()
}
