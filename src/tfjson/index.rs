//! A plan's values, looked up by the names that the source uses.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ops::Bound;

use foldhash::HashMap;
use serde_json::value::RawValue;

use super::{Action, Plan, ResourceChange};
use crate::lang::{Symbol, address_in, split_key};
use crate::value::Value;

pub struct PlanIndex<'p> {
    pub plan: &'p Plan<'p>,
    /// By address without the instance key.
    resources: HashMap<String, Vec<&'p ResourceChange<'p>>>,
    modules: BTreeSet<&'p str>,
    /// The data sources that were read while planning, by address without the instance key.
    data_sources: OnceCell<HashMap<String, Vec<(Value, Value)>>>,
}

pub fn decode(raw: Option<&RawValue>) -> Value {
    let mut value = raw.map_or(Value::Null, |raw| Value::parse(raw.get()).unwrap_or(Value::Unknown));
    value.sort_keys();
    value
}

/// The address that all instances of a resource share within one module instance.
pub fn address_without_key(resource: &ResourceChange<'_>) -> String {
    address_in(&resource.module_address, format_args!("{}.{}", resource.catalog_type(), resource.name))
}

impl<'p> PlanIndex<'p> {
    pub fn new(plan: &'p Plan<'p>) -> Self {
        let mut resources = HashMap::<_, Vec<_>>::default();
        let is_configured = |resource: &&ResourceChange<'_>| {
            resource.deposed.is_none() && !matches!(resource.change.action, Action::Delete | Action::Forget)
        };
        for resource in plan.changes.iter().filter(is_configured) {
            resources.entry(address_without_key(resource)).or_default().push(resource);
        }
        let modules = resources.values().map(|instances| &*instances[0].module_address).collect();
        Self { plan, resources, modules, data_sources: OnceCell::new() }
    }

    /// The addresses of the module instances that hold resources.
    pub fn modules(&self) -> impl Iterator<Item = &'p str> {
        self.modules.iter().copied()
    }

    pub fn variable(&self, name: &str) -> Option<Value> {
        self.plan.variables.get(name).map(|variable| decode(variable.value))
    }

    /// The instances of a resource that have a configuration.
    pub fn instances(&self, module: &str, resource: &Symbol<'_>) -> &[&'p ResourceChange<'p>] {
        self.resources.get(&address_in(module, resource)).map_or(&[], Vec::as_slice)
    }

    /// The instance keys and planned values of a resource or a data source. The key is null for a lone instance.
    pub fn attributes(&self, module: &str, resource: &Symbol<'_>) -> Vec<(Value, Value)> {
        let planned = self.instances(module, resource).iter();
        let planned = planned.map(|instance| {
            (decode(instance.index), instance.values().map_or(Value::Unknown, |change| change.after))
        });
        let read = resource.is_data.then(|| self.data_sources().get(&address_in(module, resource))).flatten();
        planned.chain(read.into_iter().flatten().cloned()).collect()
    }

    fn data_sources(&self) -> &HashMap<String, Vec<(Value, Value)>> {
        self.data_sources.get_or_init(|| {
            let state = decode(self.plan.prior_state);
            let mut found = HashMap::<_, Vec<_>>::default();
            let mut modules = vec![state.at("values").at("root_module")];
            while let Some(module) = modules.pop() {
                modules.extend(module.at("child_modules").items());
                for source in module
                    .at("resources")
                    .items()
                    .iter()
                    .filter(|resource| resource.at("mode").as_str() == Some("data"))
                {
                    let [address, kind, name] = [module.at("address"), source.at("type"), source.at("name")]
                        .map(|text| text.as_str().unwrap_or_default());
                    let instance = (source.at("index").clone(), source.at("values").clone());
                    found
                        .entry(address_in(address, format_args!("data.{kind}.{name}")))
                        .or_default()
                        .push(instance);
                }
            }
            found
        })
    }

    /// The address and the key of each instance of the module call at `call`, which has `count` or `for_each`.
    pub fn module_instances(&self, call: &str) -> Vec<(&'p str, Value)> {
        let prefix = format!("{call}[");
        let addresses = self
            .modules
            .range::<str, _>((Bound::Included(prefix.as_str()), Bound::Unbounded))
            .take_while(|address| address.starts_with(&prefix));
        let mut instances: Vec<_> = addresses
            .filter_map(|address: &&'p str| {
                let (key, rest) = split_key(&address[prefix.len()..])?;
                Some((&address[..address.len() - rest.len()], key))
            })
            .collect();
        instances.dedup_by_key(|(address, _)| *address);
        instances
    }
}
