//! The words by which the name of a type or an argument suggests access, for any provider.

use super::AccessKind;
use crate::text::words_of;

/// In a type, these say that the whole resource is about access: `google_project_iam_member`.
#[rustfmt::skip]
const TYPE_WORDS: &[&str] = &[
    "acl", "acls", "collaborator", "collaborators", "grant", "grants", "iam", "member", "members", "membership",
    "permission", "permissions", "privileges", "rbac", "verifiedpermissions",
];
#[rustfmt::skip]
const TYPE_PHRASES: &[&str] = &[
    "access_entry", "access_group", "access_policy", "account_assignment", "cluster_role", "dynamic_group",
    "identity_policy", "kubernetes_role", "policy_attachment", "role_assignment", "role_binding", "role_definition",
    "role_mapping",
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
    "access_control", "access_policy", "bucket_policy", "inline_policy", "key_policy", "policy_arn", "policy_data",
    "policy_document", "public_access", "resource_policy", "trust_policy",
];
/// Settings that are no grant themselves, but may let someone in: `authorization = "NONE"`, `superuser = true`.
#[rustfmt::skip]
const SETTING_WORDS: &[&str] = &[
    "access", "accessible", "admin", "administrator", "administrators", "anonymous", "auth", "authenticated",
    "authentication", "authorization", "authorizations", "authorizer", "bypass", "capabilities", "entitlements",
    "mfa", "owner", "privilege", "privileged", "public", "sudo", "superuser", "trust", "trusted", "unauthenticated",
];
#[rustfmt::skip]
const SETTING_PHRASES: &[&str] = &[
    "api_key_required", "create_database", "instance_profile", "security_context", "service_account", "ssh_key",
];
/// Settings with one of those words that let no one in.
const HARMLESS_PHRASES: &[&str] = &["access_log", "access_mode", "access_tier", "access_time"];
/// Nor does a value with one of these, whatever it belongs to: `access_config.network_tier`, `AUTH_TIMEOUT`.
const HARMLESS_WORDS: &[&str] = &["tier", "timeout"];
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

/// What the argument at a dotted path may have to do with access.
pub fn suggested_kind(resource_type: &str, path: &str) -> Option<AccessKind> {
    if concerns_access(resource_type, path) {
        Some(AccessKind::Grant)
    } else if may_open_access(resource_type, path) {
        Some(AccessKind::Setting)
    } else if concerns_firewall(resource_type, path) {
        Some(AccessKind::Firewall)
    } else {
        None
    }
}

/// Whether the name of a type says that it grants access or filters traffic.
pub fn is_access_type(resource_type: &str) -> bool {
    is_grant_type(resource_type)
        || is_firewall_phrase(resource_type)
        || has_word(resource_type, &["firewall"])
}

fn is_grant_type(resource_type: &str) -> bool {
    (has_phrase(resource_type, TYPE_PHRASES) || has_word(resource_type, TYPE_WORDS))
        && !has_phrase(resource_type, CREDENTIAL_TYPES)
}

/// Whether the argument at a dotted path is part of a policy, a binding or an attachment of one.
fn concerns_access(resource_type: &str, path: &str) -> bool {
    if is_firewall_phrase(resource_type) || is_firewall_phrase(path) {
        return false;
    }
    let top_level = path.split('.').next().unwrap_or_default();
    (is_grant_type(resource_type) && !has_word(top_level, DESCRIPTIVE_WORDS))
        || (!has_word(top_level, &["labels", "tags"])
            && (has_word(path, ARGUMENT_WORDS) || has_phrase(path, ARGUMENT_PHRASES)))
        || top_level == "access"
        || is_policy_text(resource_type, path)
}

/// Whether the argument at a dotted path holds a policy in a language of its own, such as Cedar or a Redis ACL.
pub fn is_policy_text(resource_type: &str, path: &str) -> bool {
    let name = path.rsplit('.').next().unwrap_or_default();
    // Elsewhere a statement is SQL, or part of a firewall rule.
    let is_statement = matches!(name, "statement" | "statements")
        && has_word(resource_type, &["policy", "role"])
        && !concerns_firewall(resource_type, path);
    is_statement || path == "policy" || matches!(name, "access_string" | "policy_text")
}

/// Whether the argument at a dotted path is a setting that may let someone in.
fn may_open_access(resource_type: &str, path: &str) -> bool {
    if is_firewall_phrase(resource_type) || is_firewall_phrase(path) || has_word(path, DESCRIPTIVE_WORDS) {
        return false;
    }
    // The capabilities of a container or a stack are privileges; those of Cosmos DB are features.
    let is_feature = resource_type.contains("cosmosdb") && path.starts_with("capabilities");
    if is_feature || has_word(path.rsplit('.').next().unwrap_or_default(), HARMLESS_WORDS) {
        return false;
    }
    let names_setting = |name: &str| {
        (has_word(name, SETTING_WORDS) || has_phrase(name, SETTING_PHRASES) || name == "groups")
            && !has_phrase(name, HARMLESS_PHRASES)
    };
    has_word(resource_type, &["authorization", "authorizer"]) || path.split('.').any(names_setting)
}

/// Whether the argument at a dotted path may decide which traffic passes.
fn concerns_firewall(resource_type: &str, path: &str) -> bool {
    let names_firewall = |name| has_word(name, FIREWALL_WORDS) || is_firewall_phrase(name);
    let top_level = path.split('.').next().unwrap_or_default();
    !has_word(top_level, DESCRIPTIVE_WORDS) && (names_firewall(resource_type) || names_firewall(path))
}

fn is_firewall_phrase(name: &str) -> bool {
    has_phrase(name, FIREWALL_PHRASES)
}

fn has_phrase(name: &str, listed: &[&str]) -> bool {
    let name = words_of(name).join("_");
    listed.iter().any(|phrase| name.contains(phrase))
}

fn has_word(name: &str, listed: &[&str]) -> bool {
    words_of(name).iter().any(|word| listed.contains(&word.as_str()))
}
