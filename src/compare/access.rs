//! Which arguments decide who may do what. No catalogue knows every provider, so this goes by the words in names.
//! A wrong yes only holds an edit back.

use crate::text::words_of;
use crate::value::Value;

/// In a type, these say that the whole resource is about access: `google_project_iam_member`.
#[rustfmt::skip]
const TYPE_WORDS: &[&str] = &[
    "acl", "acls", "collaborator", "collaborators", "grant", "grants", "iam", "member", "members", "membership",
    "permission", "permissions", "rbac",
];
#[rustfmt::skip]
const TYPE_PHRASES: &[&str] = &[
    "access_entry", "access_policy", "account_assignment", "cluster_role", "kubernetes_role", "policy_attachment",
    "role_assignment", "role_binding", "role_definition", "role_mapping",
];
/// Types with one of those words that hold a credential, and grant nothing.
const CREDENTIAL_TYPES: &[&str] = &["access_key", "certificate", "login_profile", "openid_connect_provider"];
/// In such a resource, the arguments that say nothing about access.
const DESCRIPTIVE_WORDS: &[&str] = &["description", "display", "labels", "tags", "title", "ttl", "duration"];
#[rustfmt::skip]
const ARGUMENT_WORDS: &[&str] = &[
    "acl", "acls", "admins", "authorized", "binding", "bindings", "grant", "grants", "iam", "member", "members",
    "owners", "permission", "permissions", "policies", "principal", "principals", "privileges", "rbac", "role",
    "roles", "scopes", "subjects", "users", "verbs",
];
/// `access_policy` is about access, while `access_tier` and `restart_policy` are not.
#[rustfmt::skip]
const ARGUMENT_PHRASES: &[&str] = &[
    "access_control", "access_policy", "inline_policy", "policy_arn", "policy_data", "policy_document",
    "public_access",
];
#[rustfmt::skip]
const FIREWALL_WORDS: &[&str] = &[
    "allow", "allowed", "allowlist", "cidr", "cidrs", "denied", "deny", "egress", "firewall", "ingress", "waf",
    "wafv2", "whitelist",
];
#[rustfmt::skip]
const FIREWALL_PHRASES: &[&str] = &[
    "authorized_ip", "authorized_networks", "ip_restriction", "ip_rule", "network_acl", "network_policy",
    "network_rule", "security_group", "security_list", "security_policy", "security_rule", "source_ranges",
];

/// Whether the argument at a dotted path is part of a policy, a binding or an attachment of one.
pub fn concerns_access(resource_type: &str, path: &str) -> bool {
    if is_firewall_phrase(resource_type) || is_firewall_phrase(path) {
        return false;
    }
    let top_level = path.split('.').next().unwrap_or_default();
    let has_phrase = |phrases: &[&str]| phrases.iter().any(|phrase| resource_type.contains(phrase));
    let is_access_type =
        (has_phrase(TYPE_PHRASES) || has_word(resource_type, TYPE_WORDS)) && !has_phrase(CREDENTIAL_TYPES);
    (is_access_type && !has_word(top_level, DESCRIPTIVE_WORDS))
        || (!has_word(top_level, &["labels", "tags"]) && has_word(path, ARGUMENT_WORDS))
        || ARGUMENT_PHRASES.iter().any(|phrase| path.contains(phrase))
        || matches!(top_level, "access" | "policy")
}

/// Whether a dotted path leads to what a Kubernetes manifest of a role or a role binding grants.
pub fn is_in_role_manifest(resource: &Value, path: &str) -> bool {
    let kind = resource.at("manifest").at("kind").as_str().unwrap_or_default();
    matches!(kind.trim_start_matches("Cluster"), "Role" | "RoleBinding")
        && !path.starts_with("manifest.metadata")
}

/// Whether the argument at a dotted path may decide which traffic passes.
pub fn concerns_firewall(resource_type: &str, path: &str) -> bool {
    let names_firewall = |name| has_word(name, FIREWALL_WORDS) || is_firewall_phrase(name);
    let top_level = path.split('.').next().unwrap_or_default();
    !has_word(top_level, DESCRIPTIVE_WORDS) && (names_firewall(resource_type) || names_firewall(path))
}

fn is_firewall_phrase(name: &str) -> bool {
    let name = words_of(name).join("_");
    FIREWALL_PHRASES.iter().any(|phrase| name.contains(phrase))
}

fn has_word(name: &str, listed: &[&str]) -> bool {
    words_of(name).iter().any(|word| listed.contains(&word.as_str()))
}

#[cfg(test)]
mod tests {
    use super::{concerns_access, concerns_firewall};

    #[test]
    fn access_and_firewalls_are_told_by_their_words() {
        for (resource_type, path, access, firewall) in [
            ("aws_iam_role", "managed_policy_arns", true, false),
            ("aws_iam_role", "tags.Owner", false, false),
            ("google_project_iam_member", "condition.expression", true, false),
            ("azurerm_role_assignment", "scope", true, false),
            ("azurerm_key_vault", "access_policy.object_id", true, false),
            ("acme_queue", "policy", true, false),
            ("acme_queue", "tags.role", false, false),
            ("azurerm_storage_account", "access_tier", false, false),
            ("cloudflare_notification_policy", "mechanisms.pagerduty", false, false),
            ("aws_network_acl", "ingress", false, true),
            ("aws_instance", "vpc_security_group_ids", false, true),
            ("aws_wafv2_ip_set", "addresses", false, true),
            ("aws_security_group", "description", false, false),
        ] {
            let found = (concerns_access(resource_type, path), concerns_firewall(resource_type, path));
            assert_eq!(found, (access, firewall), "{resource_type}.{path}");
        }
    }
}
