//! ECS and Batch container definitions and ECR lifecycle rules, by what the AWS provider itself forgives.

use crate::compare::key_repeats;
use crate::value::Value;

/// Lists of an ECS container for which empty and absent are the same. Nested ones are not among them.
const ECS_LISTS: &[&str] = &[
    "command",
    "credentialSpecs",
    "dependsOn",
    "dnsSearchDomains",
    "dnsServers",
    "dockerSecurityOptions",
    "entryPoint",
    "environment",
    "environmentFiles",
    "extraHosts",
    "links",
    "mountPoints",
    "portMappings",
    "resourceRequirements",
    "secrets",
    "systemControls",
    "ulimits",
    "volumesFrom",
];
const BATCH_LISTS: &[&str] =
    &["command", "environment", "mountPoints", "resourceRequirements", "secrets", "ulimits", "volumes"];

pub fn canonicalize_ecs(containers: &mut Value, is_awsvpc: bool) {
    if containers.is_map() {
        return;
    }
    for container in containers.children_mut() {
        drop_empty(container, ECS_LISTS);
        drop_defaults(container, &[("essential", true.into()), ("cpu", 0.into())]);
        for key in ["environment", "secrets"] {
            container.get_mut(key).into_iter().for_each(sort_by_name);
        }
        if let Some(check) = container.get_mut("healthCheck") {
            drop_defaults(check, &[("interval", 30.into()), ("retries", 3.into()), ("timeout", 5.into())]);
        }
        for mapping in container.get_mut("portMappings").into_iter().flat_map(Value::children_mut) {
            drop_defaults(mapping, &[("protocol", "tcp".into()), ("hostPort", 0.into())]);
            // Only a task with a network interface of its own uses its container port on the host.
            if is_awsvpc {
                drop_defaults(mapping, &[("hostPort", mapping.at("containerPort").clone())]);
            }
        }
    }
    sort_by_name(containers);
}

pub fn canonicalize_batch(container: &mut Value) {
    if let Some(Value::List(variables)) = container.get_mut("environment")
        && !key_repeats(variables)
    {
        variables.retain(|variable| variable.at("value").as_str() != Some(""));
    }
    container.get_mut("environment").into_iter().for_each(sort_by_name);
    drop_empty(container, BATCH_LISTS);
    let latest = Value::from([("platformVersion", "LATEST".into())]);
    drop_defaults(container, &[("fargatePlatformConfiguration", latest)]);
    for (key, lists) in
        [("linuxParameters", ["devices", "tmpfs"]), ("logConfiguration", ["options", "secretOptions"])]
    {
        container.get_mut(key).into_iter().for_each(|settings| drop_empty(settings, &lists));
    }
}

pub fn canonicalize_ecr_lifecycle(policy: &mut Value) {
    let Some(Value::List(rules)) = policy.get_mut("rules") else { return };
    for selection in rules.iter_mut().filter_map(|rule| rule.get_mut("selection")) {
        for key in ["tagPrefixList", "tagPatternList"] {
            if let Some(Value::List(tags)) = selection.get_mut(key) {
                tags.sort_unstable();
            }
        }
    }
    sort_if_unique(rules, "rulePriority");
}

fn drop_empty(object: &mut Value, keys: &[&str]) {
    object.retain(|key, value| !(value.is_empty_collection() && keys.contains(&key)));
}

/// The provider decodes these objects into structs, where null is absence.
fn drop_defaults(object: &mut Value, defaults: &[(&str, Value)]) {
    let is_default =
        |key: &str, value: &Value| defaults.iter().any(|(name, default)| (*name, default) == (key, value));
    object.retain(|key, value| *value != Value::Null && !is_default(key, value));
}

fn sort_by_name(list: &mut Value) {
    if let Value::List(items) = list {
        sort_if_unique(items, "name");
    }
}

/// Where a key repeats or is missing, order may decide which item wins.
fn sort_if_unique(items: &mut [Value], key: &str) {
    let keys: foldhash::HashSet<&Value> = items.iter().filter_map(|item| item.get(key)).collect();
    if keys.len() == items.len() {
        items.sort_by(|a, b| a.at(key).cmp(b.at(key)));
    }
}
