//! Grants that are told by their content, whatever the argument that holds them is called.

use crate::value::Value;

/// What the types of CloudFormation and Azure Resource Manager that grant access start with.
const GRANT_TYPES: &[&str] =
    &["AWS::IAM::", "AWS::Lambda::Permission", "AWS::SSO::", "Microsoft.Authorization/role"];
const KUBERNETES_RBAC: &str = "rbac.authorization.k8s.io";
/// The keys of a config map under which EKS and Argo CD give roles to identities.
const GRANT_KEYS: &[&str] = &["mapAccounts", "mapRoles", "mapUsers", "policy.csv"];

/// Also where the catalogue does not know that the argument holds one.
pub fn is_iam_policy(value: &Value) -> bool {
    let has_statements = |value: &Value| value.get("Statement").is_some();
    let in_text = || value.as_str().is_some_and(|text| text.contains("Statement"));
    has_statements(value) || (in_text() && value.json_or_yaml().is_some_and(|it| has_statements(&it)))
}

/// Whether an object is a grant by its kind or its type.
pub fn is_grant(object: &Value) -> bool {
    let kind = object.at("kind").as_str().unwrap_or_default();
    let is_grant_type = |text: &str| GRANT_TYPES.iter().any(|start| text.starts_with(start));
    matches!(kind.trim_start_matches("Cluster"), "Role" | "RoleBinding")
        || ["Type", "type"].iter().filter_map(|key| object.at(key).as_str()).any(is_grant_type)
}

/// Whether the member `key` is part of a grant, by itself or as the member of one.
pub fn is_granting_key(key: &str, is_in_grant: bool) -> bool {
    GRANT_KEYS.contains(&key) || (is_in_grant && !key.eq_ignore_ascii_case("metadata"))
}

/// Whether a policy or another grant stands anywhere in a value. Texts are only searched, since a template with
/// CloudFormation's tags or with placeholders does not parse.
pub fn holds_grant(value: &Value) -> bool {
    let names_grant = |text: &str| {
        GRANT_KEYS.iter().chain(&[KUBERNETES_RBAC]).any(|name| text.contains(name))
            || GRANT_TYPES.iter().any(|name| is_value_of_key(name, text))
            || (text.contains("Statement") && text.contains("Effect"))
    };
    let is_document = |text: &&str| text.contains(['\n', '{']);
    value.any(&|part| {
        is_iam_policy(part)
            || part.as_str().filter(is_document).is_some_and(names_grant)
            || is_grant(part)
            || part.members().iter().any(|(key, _)| is_granting_key(key, false))
    })
}

/// `Type: AWS::IAM::Role` in a template. A list of types to watch, as in an event pattern, grants nothing.
fn is_value_of_key(start: &str, text: &str) -> bool {
    let is_padding = |character: char| character.is_whitespace() || "\"'\\".contains(character);
    text.match_indices(start).any(|(at, _)| text[..at].trim_end_matches(is_padding).ends_with(':'))
}
