//! A canonical, masked view of a state, in which two snapshots differ only where the infrastructure does.

use crate::catalog::{Catalog, Holds, Property, has_known_secrets};
use crate::compare::{Rows, canonical};
use crate::iam::Spellings;
use crate::lang::child_path;
use crate::tfjson::{ReadError, Redactor, Secrets, State, StateObject, schema_mask};
use crate::value::Value;

pub struct StateView {
    /// `outputs` by name and `resources` by address.
    pub value: Value,
    /// How many resources have all their strings masked, because nothing tells which are secret.
    pub masked_whole: usize,
}

/// The view of a shown or a raw state.
pub fn state_view(text: &str, catalog: &Catalog, shows_sensitive: bool) -> Result<StateView, ReadError> {
    let state = State::parse(text)?;
    let redactor =
        (!shows_sensitive).then(|| Redactor::of_state(state.resources.iter().chain(&state.outputs)));
    let redactor = redactor.as_ref();
    let masked_whole =
        state.resources.iter().filter(|it| redactor.is_some() && has_unknown_secrets(it)).count();
    let resources = state.resources.into_iter().map(|resource| resource_view(resource, catalog, redactor));
    let outputs = state.outputs.into_iter().map(|output| output_view(output, redactor));
    let value = Value::from([
        ("outputs", Value::Map(outputs.collect())),
        ("resources", Value::Map(resources.collect())),
    ]);
    Ok(StateView { value, masked_whole })
}

fn resource_view(
    mut resource: StateObject,
    catalog: &Catalog,
    redactor: Option<&Redactor>,
) -> (String, Value) {
    let mut own = Secrets::default();
    if let Some(redactor) = redactor {
        let masks =
            [std::mem::take(&mut resource.mask), schema_mask(&resource.resource_type, &resource.value)];
        masks.iter().for_each(|mask| own.learn(&resource.value, mask));
        redactor.wrap_attributes(&mut resource.value, &masks, &own);
        if has_unknown_secrets(&resource) {
            wrap_strings(&mut resource.value);
        }
    }
    let rows = Rows::of(catalog, &resource.resource_type);
    drop_unset(&rows, "", &mut resource.value);
    // This comes first, since a canonical form may respell a secret.
    if let Some(redactor) = redactor {
        resource.value.children_mut().for_each(|attribute| _ = redactor.blank(attribute, &[&own]));
    }
    canonicalize(&rows, &mut resource.value);
    (resource.address, resource.value)
}

fn output_view(mut output: StateObject, redactor: Option<&Redactor>) -> (String, Value) {
    if let Some(redactor) = redactor {
        redactor.wrap(&mut output.value, &[output.mask], &[redactor.brief()]);
        redactor.blank(&mut output.value, &[redactor.brief()]);
    }
    expand_policies(&mut output.value);
    (output.address, output.value)
}

/// Whether neither the state nor the catalogue tells which attributes of a resource are sensitive.
fn has_unknown_secrets(resource: &StateObject) -> bool {
    resource.may_lack_marks && !has_known_secrets(&resource.resource_type)
}

fn wrap_strings(value: &mut Value) {
    if value.as_str().is_some_and(|text| !text.is_empty()) {
        *value = Value::Secret(Box::new(std::mem::take(value)));
    }
    value.children_mut().for_each(wrap_strings);
}

/// Leaves out typed attributes that are null or empty: a refresh turns one into the other.
fn drop_unset(rows: &Rows<'_>, pattern: &str, block: &mut Value) {
    let Value::Map(members) = block else { return };
    members.retain_mut(|(key, member)| {
        let pattern = child_path(pattern, key);
        match rows.at(&pattern).map(|row| row.holds) {
            Some(holds) if holds.is(Property::Untyped) => return *member != Value::Null,
            // Unset stands for a default, which is written out later.
            Some(holds)
                if canonical::form(holds, &Value::Null, &Value::Null, &Spellings::default()).is_some() =>
            {
                return true;
            }
            _ => {}
        }
        if rows.provider.has_typed_blocks
            && let Value::List(blocks) = member
        {
            blocks.iter_mut().for_each(|block| drop_unset(rows, &pattern, block));
        }
        let content = if let Value::Secret(content) = member { content } else { &*member };
        !content.is_empty()
    });
}

fn canonicalize(rows: &Rows<'_>, attributes: &mut Value) {
    let mut resource = attributes.clone();
    resource.retain(|key, _| matches!(key, "arn" | "network_mode" | "type"));
    let partition = canonical::partition_of(&resource);
    rows.visit("", attributes, &mut |holds, value| {
        let holds = canonical::resolve(holds, &[&resource]);
        let spellings = match holds {
            Holds::Policy => spellings(value, partition),
            _ => Spellings::default(),
        };
        match canonical::form(holds, value, &resource, &spellings) {
            Some(Value::String(xml)) if holds == Holds::Xml => *value = xml.lines().collect(),
            Some(mut form) => {
                // Sorting by a secret would tell something about it.
                if form.has_secret()
                    && let Value::List(items) = &mut form
                {
                    items.sort_by_cached_key(Value::to_string);
                }
                *value = form;
            }
            None => {}
        }
    });
}

/// Account ids become root ARNs, in the resource's partition or else in one that the policy names.
fn spellings(policy: &Value, partition: Option<&str>) -> Spellings {
    let named = || policy.as_str()?.split("\"arn:").skip(1).filter_map(|arn| arn.split(':').next()).min();
    let partition = partition.or_else(named).filter(|partition| partition.starts_with("aws"));
    Spellings::of(&policy.document()).at_home_in(partition.unwrap_or("aws"))
}

/// An output has no type to look up, so a policy in one is known by its shape.
fn expand_policies(value: &mut Value) {
    let is_policy = |document: &Value| {
        let statements = document.at("Statement");
        statements.get("Effect").is_some() || statements.items().iter().any(|it| it.get("Effect").is_some())
    };
    match value.document().filter(is_policy) {
        Some(mut policy) => {
            spellings(value, None).canonicalize(&mut policy);
            *value = policy;
        }
        None => value.children_mut().for_each(expand_policies),
    }
}
