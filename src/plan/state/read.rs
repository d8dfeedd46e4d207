//! The two forms of a state, `show -json` and the raw version 4 file, read into one.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::plan::input::{Content, Envelope, decode_value};
use crate::plan::read::marks_anything;
use crate::plan::{Mode, ReadError};
use crate::syntax::Value;

/// A resource instance, or an output.
pub struct Object {
    /// An output's is its name.
    pub address: String,
    /// As the catalogue spells it; empty for an output.
    pub resource_type: String,
    pub value: Value,
    pub mask: Value,
}

#[derive(Default)]
pub struct State {
    pub resources: Vec<Object>,
    pub outputs: Vec<Object>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "the values of a state")]
struct Shown<'a> {
    #[serde(borrow)]
    outputs: BTreeMap<String, Output<'a>>,
    root_module: ShownModule<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a module")]
struct ShownModule<'a> {
    #[serde(borrow)]
    resources: Vec<ShownResource<'a>>,
    child_modules: Vec<ShownModule<'a>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a resource")]
struct ShownResource<'a> {
    address: String,
    #[serde(default)]
    mode: Mode,
    #[serde(rename = "type")]
    resource_type: String,
    #[serde(borrow)]
    values: Option<&'a RawValue>,
    sensitive_values: Option<&'a RawValue>,
    deposed_key: Option<String>,
    #[serde(default)]
    tainted: bool,
}

#[derive(Deserialize)]
#[serde(expecting = "an output")]
struct Output<'a> {
    #[serde(borrow)]
    value: Option<&'a RawValue>,
    #[serde(default)]
    sensitive: bool,
}

#[derive(Deserialize)]
#[serde(expecting = "a resource")]
struct RawResource<'a> {
    module: Option<String>,
    #[serde(default)]
    mode: Mode,
    #[serde(rename = "type")]
    resource_type: String,
    name: String,
    #[serde(default, borrow)]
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

fn part<'a, T: Deserialize<'a> + Default>(
    raw: Option<&'a RawValue>,
    name: &'static str,
) -> Result<T, ReadError> {
    raw.map_or(Ok(T::default()), |raw| serde_json::from_str(raw.get()).map_err(ReadError::in_part(name)))
}

/// The data sources of a plan's `prior_state` that hold something sensitive. A plan lists them nowhere else.
pub fn sensitive_data_sources(prior_state: Option<&RawValue>) -> Result<Vec<Object>, ReadError> {
    #[derive(Default, Deserialize)]
    #[serde(default, expecting = "a state")]
    struct PriorState<'a> {
        #[serde(borrow)]
        values: Shown<'a>,
    }
    // A search is far cheaper than a parse.
    let has_data = |raw: &&RawValue| {
        let mut found = memchr::memmem::find_iter(raw.get().as_bytes(), b"\"data\"");
        found.any(|at| raw.get()[..at].trim_end_matches([' ', ':', '\t', '\r', '\n']).ends_with("\"mode\""))
    };
    let PriorState { values } = part(prior_state.filter(has_data), "prior_state")?;
    let mut state = State::default();
    state
        .add_module(values.root_module, &|it| it.mode == Mode::Data && marks_anything(it.sensitive_values))?;
    Ok(state.resources)
}

impl State {
    pub fn parse(text: &str) -> Result<Self, ReadError> {
        let (envelope, content) = Envelope::parse(text)?;
        let mut state = Self::default();
        let outputs: BTreeMap<String, Output<'_>> = match content {
            Content::Plan => return Err(ReadError::PlanAsState),
            Content::ShownState => {
                let shown: Shown<'_> = part(envelope.values, "values")?;
                state.add_module(shown.root_module, &|_| true)?;
                shown.outputs
            }
            Content::RawState => {
                for resource in part::<Vec<RawResource<'_>>>(envelope.resources, "resources")? {
                    resource.instances.iter().try_for_each(|instance| state.add_raw(&resource, instance))?;
                }
                part(envelope.outputs, "outputs")?
            }
        };
        for (address, output) in outputs {
            let (value, mask) = (decode_value(output.value, &address)?, output.sensitive.into());
            state.outputs.push(Object { address, resource_type: String::new(), value, mask });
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
            self.resources.push(Object {
                resource_type: format!("{}{}", resource.mode.prefix(), resource.resource_type),
                value: decode_value(resource.values, &resource.address)?,
                mask: decode_value(resource.sensitive_values, &resource.address)?,
                address: with_status(resource.address, resource.deposed_key.as_deref(), resource.tainted),
            });
        }
        module.child_modules.into_iter().try_for_each(|child| self.add_module(child, is_wanted))
    }

    fn add_raw(&mut self, resource: &RawResource<'_>, instance: &RawInstance<'_>) -> Result<(), ReadError> {
        let resource_type = format!("{}{}", resource.mode.prefix(), resource.resource_type);
        let module = resource.module.as_ref().map(|module| format!("{module}.")).unwrap_or_default();
        let mut address = format!("{module}{resource_type}.{}", resource.name);
        match decode_value(instance.index_key, &address)? {
            Value::Null => {}
            key => address += &format!("[{key}]").replace("${", "$${").replace("%{", "%%{"),
        }
        let mut value = decode_value(instance.attributes.or(instance.attributes_flat), &address)?;
        value.children_mut().for_each(unwrap_dynamic);
        let mut mask = Value::Null;
        for path in decode_value(instance.sensitive_attributes, &address)?.items() {
            mark(&mut mask, &value, path.items());
        }
        let address =
            with_status(address, instance.deposed.as_deref(), instance.status.as_deref() == Some("tainted"));
        self.resources.push(Object { address, resource_type, value, mask });
        Ok(())
    }
}

fn with_status(address: String, deposed: Option<&str>, is_tainted: bool) -> String {
    match deposed.filter(|key| !key.is_empty()) {
        Some(key) => format!("{address} (deposed {key})"),
        None if is_tainted => format!("{address} (tainted)"),
        None => address,
    }
}

/// A raw state stores an attribute of no fixed type as its value beside its type.
fn unwrap_dynamic(attribute: &mut Value) {
    let is_type = |kind: &Value| {
        let name = kind.items().first().unwrap_or(kind).as_str();
        match kind {
            Value::List(_) => matches!(name, Some("list" | "set" | "map" | "tuple" | "object")),
            _ => matches!(name, Some("string" | "number" | "bool")),
        }
    };
    if attribute.members().len() == 2
        && is_type(attribute.at("type"))
        && let Some(value) = attribute.get_mut("value")
    {
        *attribute = std::mem::take(value);
    }
}

/// Marks a path of `sensitive_attributes`. Where a step cannot be followed, as into a set, all below is marked.
fn mark(mask: &mut Value, value: &Value, path: &[Value]) {
    if *mask == Value::Bool(true) {
        return;
    }
    let step = path.first().map(|step| step.at("value").get("value").unwrap_or(step.at("value")));
    match (value, step) {
        (Value::Map(_), Some(Value::String(key))) => {
            if !mask.is_map() {
                *mask = Value::Map(Vec::new());
            }
            let mut below = mask.get_mut(key).map(std::mem::take).unwrap_or_default();
            mark(&mut below, value.at(key), &path[1..]);
            mask.set(key, below);
        }
        (Value::List(items), Some(Value::Number(index))) => {
            if mask.items().len() != items.len() {
                *mask = Value::List(vec![Value::Null; items.len()]);
            }
            match (index.as_str().parse::<usize>(), &mut *mask) {
                (Ok(at), Value::List(flags)) if at < items.len() => {
                    mark(&mut flags[at], &items[at], &path[1..])
                }
                _ => *mask = true.into(),
            }
        }
        _ => *mask = true.into(),
    }
}
