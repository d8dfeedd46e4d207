//! A canonical, masked view of a state, in which two snapshots differ only where the infrastructure does.

use crate::catalog::{Catalog, Holds, Property};
use crate::compare::{Rows, canonical};
use crate::iam::Spellings;
use crate::lang::child_path;
use crate::tfjson::{ReadError, Redactor, Secrets, State, StateObject, schema_mask};
use crate::value::Value;

/// The view of a shown or a raw state: `outputs` by name and `resources` by address.
pub fn state_view(text: &str, catalog: &Catalog, shows_sensitive: bool) -> Result<Value, ReadError> {
    let mut state = State::parse(text)?;
    let redactor = if shows_sensitive { Redactor::default() } else { conceal(&mut state) };
    let resource = |mut resource: StateObject| {
        let rows = Rows::of(catalog, &resource.resource_type);
        drop_unset(&rows, "", &mut resource.value);
        canonicalize(&rows, &mut resource.value);
        // The parts of a document meet other resources' secrets only now that it is expanded.
        resource.value.children_mut().for_each(|attribute| redactor.blank_out(attribute));
        (resource.address, resource.value)
    };
    let output = |mut output: StateObject| {
        expand_policies(&mut output.value);
        (output.address, output.value)
    };
    Ok(Value::from([
        ("outputs", Value::Map(state.outputs.into_iter().map(output).collect())),
        ("resources", Value::Map(state.resources.into_iter().map(resource).collect())),
    ]))
}

fn conceal(state: &mut State) -> Redactor {
    let mut redactor = Redactor::default();
    let masks_of =
        |object: &StateObject| [object.mask.clone(), schema_mask(&object.resource_type, &object.value)];
    for object in state.resources.iter().chain(&state.outputs) {
        masks_of(object).iter().for_each(|mask| redactor.remember(&object.value, mask));
    }
    let resources = state.resources.iter_mut().map(|resource| (resource, false));
    for (object, is_output) in resources.chain(state.outputs.iter_mut().map(|output| (output, true))) {
        let (masks, mut own) = (masks_of(object), Secrets::default());
        masks.iter().for_each(|mask| own.learn(&object.value, mask));
        if is_output {
            redactor.conceal_output(&mut object.value, &masks, &own);
        } else {
            redactor.conceal_attributes(&mut object.value, &masks, &[&own]);
        }
    }
    redactor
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
        if rows.has_typed_blocks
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
