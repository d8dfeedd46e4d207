//! The resources, modules and variables of a plan, by address.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use foldhash::HashMap;

use super::state::data_sources;
use super::{Plan, ResourceChange, decode};
use crate::lang::{Symbol, address_in, module_steps};
use crate::value::Value;

pub type Instance<'p> = &'p ResourceChange<'p>;

/// Holds planned and deferred changes, but no drift and no deposed objects.
pub struct PlanIndex<'p> {
    pub plan: &'p Plan<'p>,
    by_address: HashMap<&'p str, Instance<'p>>,
    /// By address without the instance key.
    resources: HashMap<String, Vec<Instance<'p>>>,
    /// The resources in or below each module instance.
    modules: HashMap<&'p str, Vec<Instance<'p>>>,
    /// The instances of each module call, by key.
    calls: HashMap<String, BTreeMap<Value, &'p str>>,
    /// The keys and values of the data sources that were read while planning, by address without the key.
    data_sources: OnceCell<HashMap<String, Vec<(Value, Value)>>>,
}

impl<'p> PlanIndex<'p> {
    pub fn new(plan: &'p Plan<'p>) -> Self {
        let (by_address, resources, modules, calls, data_sources) = Default::default();
        let mut index = Self { plan, by_address, resources, modules, calls, data_sources };
        let deferred = plan.deferred.iter().map(|deferred| &deferred.resource_change);
        for resource in plan.changes.iter().chain(deferred).filter(|resource| resource.deposed.is_none()) {
            index.by_address.insert(&resource.address, resource);
            index.resources.entry(resource.address_without_key()).or_default().push(resource);
            for step in module_steps(&resource.module_address) {
                index.modules.entry(step.address).or_default().push(resource);
                let call = address_in(step.caller, format_args!("module.{}", step.name));
                index.calls.entry(call).or_default().insert(step.key, step.address);
            }
        }
        index
    }

    pub fn instance(&self, address: &str) -> Option<Instance<'p>> {
        self.by_address.get(address).copied()
    }

    /// The instances of the resource at `address`, whatever happens to them.
    pub fn all_instances(&self, address: &str) -> &[Instance<'p>] {
        self.resources.get(address).map_or(&[], Vec::as_slice)
    }

    /// The instances of a resource that have a configuration.
    pub fn instances(&self, module: &str, resource: &Symbol<'_>) -> Vec<Instance<'p>> {
        let all = self.all_instances(&address_in(module, resource));
        all.iter().copied().filter(|instance| instance.is_configured()).collect()
    }

    /// The resources in or below a module instance.
    pub fn within(&self, module: &str) -> &[Instance<'p>] {
        self.modules.get(module).map_or(&[], Vec::as_slice)
    }

    /// The addresses of the module instances that hold configured resources.
    pub fn modules(&self) -> impl Iterator<Item = &'p str> {
        let configured = self.plan.changes.iter().filter(|resource| resource.is_configured());
        std::collections::BTreeSet::from_iter(configured.map(|resource| &*resource.module_address))
            .into_iter()
    }

    /// The address of each instance of the module call at `call`, by key. One without resources leaves no trace.
    pub fn all_module_instances(&self, call: &str) -> Option<&BTreeMap<Value, &'p str>> {
        self.calls.get(call)
    }

    /// The address and the key of each configured instance of a module call with `count` or `for_each`.
    pub fn module_instances(&self, call: &str) -> Vec<(&'p str, Value)> {
        let all = self.all_module_instances(call).into_iter().flatten();
        let mut instances: Vec<_> = all.map(|(key, address)| (*address, key.clone())).collect();
        instances.retain(|(address, key)| {
            *key != Value::Null && self.within(address).iter().any(|resource| resource.is_configured())
        });
        instances.sort_unstable();
        instances
    }

    pub fn variable(&self, name: &str) -> Option<Value> {
        self.plan.variables.get(name).map(|variable| decode(variable.value))
    }

    /// The instance keys and planned values of a resource or a data source. The key is null for a lone instance.
    pub fn attributes(&self, module: &str, resource: &Symbol<'_>) -> Vec<(Value, Value)> {
        let planned = |instance: Instance<'_>| {
            (decode(instance.index), instance.values().map_or(Value::Unknown, |change| change.after))
        };
        let mut attributes: Vec<_> = self.instances(module, resource).into_iter().map(planned).collect();
        if resource.is_data {
            let read = self.data_sources.get_or_init(|| data_sources(self.plan.prior_state));
            attributes.extend(read.get(&address_in(module, resource)).into_iter().flatten().cloned());
        }
        attributes
    }
}
