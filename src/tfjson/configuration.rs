//! The `configuration` of a plan: references between blocks, without locals, dynamic blocks or function names.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::json::{or_default, parse_part, present_members};
use super::{Plan, ReadError, ResourceChange, decode};
use crate::catalog::Version;
use crate::lang::module_steps;
use crate::value::Value;

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a configuration")]
pub struct Configuration<'a> {
    #[serde(deserialize_with = "present_members")]
    provider_config: BTreeMap<String, ProviderConfig>,
    #[serde(borrow, deserialize_with = "or_default")]
    pub root_module: ModuleConfig<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a provider")]
struct ProviderConfig {
    #[serde(deserialize_with = "or_default")]
    name: String,
    #[serde(deserialize_with = "or_default")]
    version_constraint: String,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a module")]
pub struct ModuleConfig<'a> {
    /// By address within the module.
    #[serde(borrow, deserialize_with = "by_address")]
    pub resources: HashMap<String, BlockConfig<'a>>,
    #[serde(deserialize_with = "present_members")]
    pub module_calls: BTreeMap<String, BlockConfig<'a>>,
    #[serde(deserialize_with = "present_members")]
    pub outputs: BTreeMap<String, Declaration<'a>>,
    #[serde(deserialize_with = "present_members")]
    variables: BTreeMap<String, Declaration<'a>>,
}

impl ModuleConfig<'_> {
    pub fn is_sensitive_variable(&self, name: &str) -> bool {
        self.variables.get(name).is_some_and(|variable| variable.sensitive)
    }
}

/// A resource or a module call.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "a resource or a module call")]
pub struct BlockConfig<'a> {
    #[serde(deserialize_with = "or_default")]
    address: String,
    #[serde(borrow)]
    pub expressions: Option<&'a RawValue>,
    pub for_each_expression: Option<&'a RawValue>,
    #[serde(deserialize_with = "or_default")]
    pub depends_on: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    pub source: String,
    provider_config_key: Option<String>,
    pub module: Option<Box<ModuleConfig<'a>>>,
}

/// An output or a variable.
#[derive(Default, Deserialize)]
#[serde(default, expecting = "an output or a variable")]
pub struct Declaration<'a> {
    #[serde(deserialize_with = "or_default")]
    pub sensitive: bool,
    #[serde(borrow)]
    pub expression: Option<&'a RawValue>,
}

fn by_address<'de: 'a, 'a, D: Deserializer<'de>>(
    input: D,
) -> Result<HashMap<String, BlockConfig<'a>>, D::Error> {
    let resources: Vec<BlockConfig<'a>> = or_default(input)?;
    Ok(resources.into_iter().map(|mut resource| (std::mem::take(&mut resource.address), resource)).collect())
}

impl<'a> Configuration<'a> {
    pub fn of(plan: &Plan<'a>) -> Result<Self, ReadError> {
        parse_part(plan.configuration, "configuration")
    }

    /// The block that a resource instance comes from.
    pub fn of_resource(&self, resource: &ResourceChange<'_>) -> Option<&BlockConfig<'a>> {
        let module = self.module(&resource.module_address)?;
        module.resources.get(&format!("{}.{}", resource.catalog_type(), resource.name))
    }

    pub fn module(&self, address: &str) -> Option<&ModuleConfig<'a>> {
        module_steps(address)
            .try_fold(&self.root_module, |module, call| module.module_calls.get(call.name)?.module.as_deref())
    }

    /// Which `provider` block a managed resource uses, such as `aws.production`.
    pub fn provider_key(&self, module: &str, resource_type: &str, name: &str) -> Option<&str> {
        self.module(module)?.resources.get(&format!("{resource_type}.{name}"))?.provider_config_key.as_deref()
    }

    pub fn sensitive_variables(&self) -> impl Iterator<Item = &str> {
        let variables = self.root_module.variables.iter();
        variables.filter(|(_, variable)| variable.sensitive).map(|(name, _)| name.as_str())
    }

    pub fn is_sensitive_output(&self, name: &str) -> bool {
        self.root_module.outputs.get(name).is_some_and(|output| output.sensitive)
    }

    /// Whether the configuration has this output, and does not call it sensitive.
    pub fn is_plain_output(&self, name: &str) -> bool {
        self.root_module.outputs.get(name).is_some_and(|output| !output.sensitive)
    }

    /// What a root output refers to; `None` if the plan does not say.
    pub fn output_references(&self, name: &str) -> Option<Vec<String>> {
        let expression = decode(Some(self.root_module.outputs.get(name)?.expression?));
        let references = expression.at("references").items();
        Some(references.iter().filter_map(Value::as_str).map(str::to_owned).collect())
    }

    /// The newest release of each provider that the version constraints allow, where they set a limit.
    pub fn newest_versions(&self) -> HashMap<&str, Version> {
        let mut newest = HashMap::default();
        for provider in self.provider_config.values() {
            if let Some(limit) = Version::newest_allowed(&provider.version_constraint) {
                let known = newest.entry(provider.name.as_str()).or_insert(limit);
                *known = limit.min(*known);
            }
        }
        newest
    }
}
