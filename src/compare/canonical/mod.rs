//! The canonical form of each kind of value in the catalogue. Two values are noise when these are equal.

mod containers;
mod google;
mod network;
mod text;

pub use google::{Grants, grants};
pub use text::same_xml_but_for_attribute_order;

use super::{Order, key_repeats};
use crate::catalog::{Holds, Property, organizations_type_is_iam};
use crate::iam::Spellings;
use crate::value::Value;

const DEFAULT_BACKUP_SCHEDULE: &str = "cron(0 5 ? * * *)";
/// Policy definitions and sets get all but the last.
const AZURE_SERVER_KEYS: [&str; 5] = ["createdBy", "createdOn", "updatedBy", "updatedOn", "assignedBy"];

/// Settles what a row holds in a resource whose attributes are, or will be, each of `sides`.
pub fn resolve(holds: Holds, sides: &[&Value]) -> Holds {
    // A service control policy is the provider's default.
    let is_iam = |side: &&Value| match side.at("type").revealed() {
        Value::Null => true,
        kind => kind.as_str().is_some_and(organizations_type_is_iam),
    };
    match holds {
        Holds::OrganizationsPolicy if !sides.iter().all(is_iam) => Holds::OrderedJson,
        Holds::OrganizationsPolicy | Holds::RenderedPolicy | Holds::MergedDocument => Holds::Policy,
        holds => holds,
    }
}

/// The AWS partition that a resource's own ARN names, such as `aws-cn`.
pub fn partition_of(resource: &Value) -> Option<&str> {
    let partition = resource.at("arn").as_str()?.strip_prefix("arn:")?.split(':').next();
    partition.filter(|partition| partition.starts_with("aws"))
}

/// The canonical form of `value`, an attribute of `resource`; `None` where no rule applies to it.
/// `spellings` are consulted for IAM policies only.
pub fn form(holds: Holds, value: &Value, resource: &Value, spellings: &Spellings) -> Option<Value> {
    let edited = |edit: &dyn Fn(&mut Value)| {
        let mut document = value.document()?;
        if !document.has_repeated_key() {
            edit(&mut document);
        }
        Some(document)
    };
    let without = |keys: &[&str]| edited(&|document| document.retain(|key, _| !keys.contains(&key)));
    match holds {
        Holds::Policy => edited(&|document| _ = spellings.canonicalize(document)),
        Holds::GooglePolicy => edited(&google::canonicalize),
        Holds::Json | Holds::OrderedJson => value.document(),
        Holds::EventPattern => {
            let mut pattern = value.document()?;
            compare_numbers_by_text(&mut pattern);
            Some(pattern)
        }
        Holds::AzureParameterValues | Holds::AzureMetadata | Holds::AzureSetMetadata if value.is_blank() => {
            Some(Value::Map(Vec::new()))
        }
        Holds::AzureParameterValues => value.document(),
        Holds::AzureMetadata => without(&AZURE_SERVER_KEYS),
        Holds::AzureSetMetadata => without(&AZURE_SERVER_KEYS[..4]),
        Holds::EcsContainers => {
            let is_awsvpc = resource.at("network_mode").revealed().as_str() == Some("awsvpc");
            edited(&|document| containers::canonicalize_ecs(document, is_awsvpc))
        }
        Holds::BatchContainer => edited(&containers::canonicalize_batch),
        Holds::EcrLifecycle => edited(&containers::canonicalize_ecr_lifecycle),
        Holds::BackupSchedule if value.is_blank() => Some(DEFAULT_BACKUP_SCHEDULE.into()),
        Holds::BackupSchedule => Some(value.clone()),
        Holds::Caseless => Some(value.as_str()?.to_ascii_lowercase().into()),
        Holds::DmsAttributes => text::dms_attributes(value.as_str()?),
        Holds::Xml => text::xml(value.as_str()?, false).map(Value::from),
        Holds::Route53Name => Some(network::route53_name(value.as_str()?).into()),
        Holds::SecurityGroupRules => network::permissions(value),
        holds if holds.is(Property::Set) => match value {
            Value::List(items) if !key_repeats(items) => {
                let mut items = items.clone();
                items.sort_unstable();
                Some(Value::List(items))
            }
            _ => None,
        },
        _ => None,
    }
}

/// Whether a rule proves two values of an attribute the same. `sides` are the resources that they belong to.
pub fn are_equal(holds: Holds, before: &Value, after: &Value, sides: [&Value; 2]) -> bool {
    let documents = if holds == Holds::Policy { [after.document(), before.document()] } else { [None, None] };
    let spellings = Spellings::of(documents.iter().flatten()).for_resource_in(partition_of(sides[0]));
    form(holds, before, sides[0], &spellings)
        .is_some_and(|old| Some(old) == form(holds, after, sides[1], &spellings))
}

/// To EventBridge, `300` and `300.0` are different values, except in a `numeric` comparison.
fn compare_numbers_by_text(pattern: &mut Value) {
    // `{"numeric": [">", 0]}` is a comparison only as an item of a list. Elsewhere it names a field.
    let is_comparison = |item: &Value| item.get("numeric").is_some();
    match pattern {
        Value::Number(number) => number.compare_by_text(),
        Value::List(items) => {
            items.iter_mut().filter(|item| !is_comparison(item)).for_each(compare_numbers_by_text)
        }
        _ => pattern.children_mut().for_each(compare_numbers_by_text),
    }
}

/// Why two values with the same canonical form are the same.
pub fn reason(holds: Holds) -> &'static str {
    match holds {
        Holds::GooglePolicy => "every role has the same members",
        Holds::AzureParameterValues => "the same parameter values; null, \"\" and \"{}\" all mean none",
        Holds::AzureMetadata | Holds::AzureSetMetadata => "the same metadata, but for keys that Azure adds",
        Holds::EcsContainers | Holds::BatchContainer => "the same containers, but for order and defaults",
        Holds::EcrLifecycle => "the same rules, which apply by priority",
        Holds::BackupSchedule => "AWS's default schedule against none",
        Holds::Caseless => "the same text, but for letter case, which the provider ignores",
        Holds::DmsAttributes => "the same connection attributes in another order",
        Holds::Xml => "the same XML, but for white space and empty-tag style",
        Holds::Route53Name => "the same DNS name in another spelling",
        Holds::SecurityGroupRules => "the same permissions, grouped or spelled differently",
        holds if holds.is(Property::Set) => "the same items, whose order means nothing",
        _ => "the same JSON, but for white space and key order",
    }
}

/// What is known about the order that is left in a canonical form.
pub fn order(holds: Holds) -> Order {
    holds.ordered_keys().map_or(Order::Matters, Order::MattersUnder)
}
