//! The two forms of a state, `show -json` and the raw version 4 file, read into one.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::input::{Envelope, FileContent, Members};
use super::json::{or_default, parse, parse_part, present_members};
use super::masks::marks_anything;
use super::{Mode, ReadError, decode, decode_value, schema_mask};
use crate::catalog::Version;
use crate::lang::{address_in, with_key};
use crate::value::Value;

/// From this release, Terraform and OpenTofu both record in a raw state what a resource's schema calls sensitive.
const RECORDS_MARKS: Version = Version([1, 11, 0]);

/// A resource instance, or an output.
pub struct StateObject {
    /// An output's is its name.
    pub address: String,
    /// As the catalogue spells it; empty for an output.
    pub resource_type: String,
    pub value: Value,
    pub mask: Value,
    /// Whether `mask` may lack what the provider declares sensitive.
    pub may_lack_marks: bool,
}

#[derive(Default)]
pub struct State {
    pub resources: Vec<StateObject>,
    pub outputs: Vec<StateObject>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "the values of a state")]
struct Shown<'a> {
    #[serde(borrow, deserialize_with = "present_members")]
    outputs: BTreeMap<String, Output<'a>>,
    #[serde(deserialize_with = "or_default")]
    root_module: ShownModule<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a module")]
struct ShownModule<'a> {
    #[serde(deserialize_with = "or_default")]
    address: String,
    #[serde(borrow, deserialize_with = "or_default")]
    resources: Vec<ShownResource<'a>>,
    #[serde(deserialize_with = "or_default")]
    child_modules: Vec<ShownModule<'a>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a resource")]
struct ShownResource<'a> {
    address: String,
    #[serde(default, deserialize_with = "or_default")]
    mode: Mode,
    #[serde(rename = "type")]
    resource_type: String,
    #[serde(default, deserialize_with = "or_default")]
    name: String,
    #[serde(borrow)]
    values: Option<&'a RawValue>,
    index: Option<&'a RawValue>,
    sensitive_values: Option<&'a RawValue>,
    deposed_key: Option<String>,
    #[serde(default, deserialize_with = "or_default")]
    tainted: bool,
}

#[derive(Deserialize)]
#[serde(expecting = "an output")]
struct Output<'a> {
    #[serde(borrow)]
    value: Option<&'a RawValue>,
    #[serde(default, deserialize_with = "or_default")]
    sensitive: bool,
}

#[derive(Deserialize)]
#[serde(expecting = "a resource")]
struct RawResource<'a> {
    #[serde(default, deserialize_with = "or_default")]
    module: String,
    #[serde(default, deserialize_with = "or_default")]
    mode: Mode,
    #[serde(rename = "type")]
    resource_type: String,
    name: String,
    #[serde(default, borrow, deserialize_with = "or_default")]
    instances: Vec<RawInstance<'a>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a resource instance")]
struct RawInstance<'a> {
    #[serde(borrow)]
    index_key: Option<&'a RawValue>,
    attributes: Option<&'a RawValue>,
    /// What Terraform 0.11 wrote, until a provider upgrades it.
    attributes_flat: Option<&'a RawValue>,
    sensitive_attributes: Option<&'a RawValue>,
    deposed: Option<String>,
    status: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a state")]
struct PriorState<'a> {
    #[serde(borrow, deserialize_with = "or_default")]
    values: Shown<'a>,
}

/// The outputs that a plan's snapshots call sensitive.
pub fn sensitive_outputs(
    prior_state: Option<&RawValue>,
    planned_outputs: Option<&RawValue>,
) -> Result<Vec<String>, ReadError> {
    let prior: PriorState<'_> = parse_part(prior_state, "prior_state")?;
    let Members(planned) = parse_part(planned_outputs, "planned_values.outputs")?;
    let outputs = prior.values.outputs.into_iter().chain(planned);
    Ok(outputs.filter(|(_, output)| output.sensitive).map(|(name, _)| name).collect())
}

/// A search is far cheaper than a parse.
fn has_data_source(state: &RawValue) -> bool {
    let mut found = memchr::memmem::find_iter(state.get().as_bytes(), b"\"data\"");
    found.any(|at| state.get()[..at].trim_end_matches([' ', ':', '\t', '\r', '\n']).ends_with("\"mode\""))
}

/// The data sources of a plan's `prior_state` that hold something sensitive. A plan lists them nowhere else.
pub fn sensitive_data_sources(prior_state: Option<&RawValue>) -> Result<Vec<StateObject>, ReadError> {
    let PriorState { values } = parse_part(prior_state.filter(|raw| has_data_source(raw)), "prior_state")?;
    let mut state = State::default();
    state.add_module(values.root_module, &|it| {
        it.mode == Mode::Data && (it.sensitive_values.is_none() || marks_anything(it.sensitive_values))
    })?;
    Ok(state.resources)
}

/// The keys and values of the data sources in a plan's `prior_state`, by address without the key.
pub fn data_sources(prior_state: Option<&RawValue>) -> HashMap<String, Vec<(Value, Value)>> {
    let prior_state = prior_state.filter(|raw| has_data_source(raw));
    let PriorState { values } = parse_part(prior_state, "prior_state").unwrap_or_default();
    let (mut found, mut modules) = (HashMap::<_, Vec<_>>::default(), vec![values.root_module]);
    while let Some(module) = modules.pop() {
        modules.extend(module.child_modules);
        for data in module.resources.iter().filter(|resource| resource.mode == Mode::Data) {
            let address =
                address_in(&module.address, format_args!("data.{}.{}", data.resource_type, data.name));
            found.entry(address).or_default().push((decode(data.index), decode(data.values)));
        }
    }
    found
}

/// A managed resource of a plan's refreshed state, in the clear.
pub struct Managed {
    pub address: String,
    pub module: String,
    pub resource_type: String,
    pub name: String,
    pub value: Value,
}

/// The resources of the wanted types in a plan's `prior_state`, which has them even if the plan only refreshes.
pub fn managed_resources(prior_state: Option<&RawValue>, is_wanted: &dyn Fn(&str) -> bool) -> Vec<Managed> {
    let PriorState { values } = parse_part(prior_state, "prior_state").unwrap_or_default();
    let (mut found, mut modules) = (Vec::new(), vec![values.root_module]);
    while let Some(module) = modules.pop() {
        modules.extend(module.child_modules);
        for resource in module.resources {
            if resource.mode == Mode::Managed
                && resource.deposed_key.is_none()
                && is_wanted(&resource.resource_type)
            {
                let ShownResource { address, resource_type, name, values, .. } = resource;
                found.push(Managed {
                    address,
                    module: module.address.clone(),
                    resource_type,
                    name,
                    value: decode(values),
                });
            }
        }
    }
    found
}

impl State {
    pub fn parse(text: &str) -> Result<Self, ReadError> {
        let mut state = Self::default();
        // Terraform reads an empty file as no state, and Git hands one to `textconv`.
        if text.trim().is_empty() {
            return Ok(state);
        }
        let (envelope, content) = Envelope::parse(text)?;
        let outputs: BTreeMap<String, Output<'_>> = match content {
            FileContent::Plan => return Err(ReadError::PlanAsState),
            FileContent::ShownState => {
                if !is_whole(text, envelope.values)? {
                    return Err(ReadError::NoWholeState);
                }
                let shown: Shown<'_> = parse_part(envelope.values, "values")?;
                state.add_module(shown.root_module, &|_| true)?;
                shown.outputs
            }
            FileContent::RawState if envelope.resources.is_none() && envelope.outputs.is_none() => {
                return Err(ReadError::NoWholeState);
            }
            FileContent::RawState => {
                let version = decode(envelope.terraform_version).as_str().and_then(Version::parse);
                for resource in parse_part::<Vec<RawResource<'_>>>(envelope.resources, "resources")? {
                    resource
                        .instances
                        .iter()
                        .try_for_each(|instance| state.add_raw(&resource, instance, version))?;
                }
                parse_part::<Members<_>>(envelope.outputs, "outputs")?.0
            }
        };
        for (address, output) in outputs {
            let (value, mask) = (decode_value(output.value, &address)?, output.sensitive.into());
            state.outputs.push(StateObject {
                address,
                resource_type: String::new(),
                value,
                mask,
                may_lack_marks: false,
            });
        }
        state.resources.sort_by(|a, b| a.address.cmp(&b.address));
        Ok(state)
    }

    fn add_module(
        &mut self,
        module: ShownModule<'_>,
        is_wanted: &dyn Fn(&ShownResource<'_>) -> bool,
    ) -> Result<(), ReadError> {
        for resource in module.resources.into_iter().filter(is_wanted) {
            let address = full_address(&module.address, &resource)?;
            let resource_type = format!("{}{}", resource.mode.prefix(), resource.resource_type);
            let value = decode_value(resource.values, &address)?;
            let mask = match resource.sensitive_values {
                Some(mask) => decode_value(Some(mask), &address)?,
                None => schema_mask(&resource_type, &value),
            };
            let address = with_status(address, resource.deposed_key.as_deref(), resource.tainted);
            let may_lack_marks = resource.sensitive_values.is_none();
            self.resources.push(StateObject { address, resource_type, value, mask, may_lack_marks });
        }
        module.child_modules.into_iter().try_for_each(|child| self.add_module(child, is_wanted))
    }

    fn add_raw(
        &mut self,
        resource: &RawResource<'_>,
        instance: &RawInstance<'_>,
        written_by: Option<Version>,
    ) -> Result<(), ReadError> {
        let resource_type = format!("{}{}", resource.mode.prefix(), resource.resource_type);
        let address = address_in(&resource.module, format_args!("{resource_type}.{}", resource.name));
        let address = with_key(&address, &decode_value(instance.index_key, &address)?);
        let mut value = decode_value(instance.attributes.or(instance.attributes_flat), &address)?;
        value.children_mut().for_each(|attribute| unwrap_dynamic(attribute, false));
        let paths = decode_value(instance.sensitive_attributes, &address)?;
        // A path may outlive its attribute.
        let names: HashSet<_> = value.members().iter().map(|(name, _)| name.as_str()).collect();
        let is_live = |path: &&[Value]| {
            path.first().and_then(|step| step.at("value").as_str()).is_none_or(|name| names.contains(name))
        };
        let mask =
            mask_of(&value, &paths.items().iter().map(Value::items).filter(is_live).collect::<Vec<_>>());
        let address =
            with_status(address, instance.deposed.as_deref(), instance.status.as_deref() == Some("tainted"));
        // OpenTofu records none for a data source.
        let may_lack_marks = resource.mode != Mode::Managed || written_by.is_none_or(|it| it < RECORDS_MARKS);
        self.resources.push(StateObject { address, resource_type, value, mask, may_lack_marks });
        Ok(())
    }
}

/// Whether JSON with a `format_version` is a whole state. One without resources has nothing but its versions, while
/// the output of `terraform state show -json` has a member of its own.
fn is_whole(text: &str, values: Option<&RawValue>) -> Result<bool, ReadError> {
    let names = |text| parse::<BTreeMap<String, IgnoredAny>>(text).map(BTreeMap::into_keys);
    match values {
        Some(values) if values.get().starts_with('{') => {
            let names: Vec<_> = names(values.get())?.collect();
            Ok(names.is_empty()
                || names.iter().any(|name| matches!(name.as_str(), "outputs" | "root_module")))
        }
        // Reading it says what is wrong.
        Some(_) => Ok(true),
        None => Ok(names(text)?
            .all(|it| matches!(&*it, "checks" | "format_version" | "terraform_version" | "values"))),
    }
}

/// Terraform 0.12 leaves the module and the instance key out of an address.
fn full_address(module: &str, resource: &ShownResource<'_>) -> Result<String, ReadError> {
    let mut address = resource.address.clone();
    if !address.starts_with("module.") {
        address = address_in(module, &address);
    }
    if !address.ends_with(']') {
        address = with_key(&address, &decode_value(resource.index, &address)?);
    }
    Ok(address)
}

fn with_status(address: String, deposed: Option<&str>, is_tainted: bool) -> String {
    match deposed.filter(|key| !key.is_empty()) {
        Some(key) => format!("{address} (deposed {key})"),
        None if is_tainted => format!("{address} (tainted)"),
        None => address,
    }
}

/// A raw state stores an attribute of no fixed type as its value beside its type, at any depth.
fn unwrap_dynamic(attribute: &mut Value, is_item: bool) {
    let is_type = |kind: &Value| {
        let name = kind.items().first().unwrap_or(kind).as_str();
        match kind {
            Value::List(_) => matches!(name, Some("list" | "set" | "map" | "tuple" | "object")),
            // A block may well have the two arguments `type = "string"` and `value`.
            _ => !is_item && matches!(name, Some("string" | "number" | "bool")),
        }
    };
    if attribute.members().len() == 2
        && is_type(attribute.at("type"))
        && let Some(value) = attribute.get_mut("value")
    {
        *attribute = std::mem::take(value);
    } else {
        let is_list = matches!(attribute, Value::List(_));
        attribute.children_mut().for_each(|child| unwrap_dynamic(child, is_list));
    }
}

/// The mask for paths of `sensitive_attributes`. Where a step cannot be followed, as into a set, all below is marked.
fn mask_of(value: &Value, paths: &[&[Value]]) -> Value {
    if paths.is_empty() {
        return Value::Null;
    }
    let mut below: HashMap<&Value, Vec<&[Value]>> = HashMap::default();
    for path in paths {
        let Some((step, rest)) = path.split_first() else { return true.into() };
        below.entry(step.at("value").get("value").unwrap_or(step.at("value"))).or_default().push(rest);
    }
    let mut flag = |step: Value, part: &Value| mask_of(part, &below.remove(&step).unwrap_or_default());
    let mask = match value {
        Value::Map(members) => {
            let flags = members.iter().map(|(key, member)| (key.clone(), flag(key.as_str().into(), member)));
            Value::Map(flags.filter(|(_, flag)| *flag != Value::Null).collect())
        }
        other => other.items().iter().enumerate().map(|(at, item)| flag(at.into(), item)).collect(),
    };
    if below.is_empty() { mask } else { true.into() }
}
