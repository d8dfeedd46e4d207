//! The words that all policies share. They tell nothing about one policy, so they are never secrets.

use crate::value::Value;

const KEYWORDS: &[&str] = &[
    "2008-10-17",
    "2012-10-17",
    "Action",
    "Allow",
    "AWS",
    "CanonicalUser",
    "Condition",
    "Deny",
    "Effect",
    "Federated",
    "NotAction",
    "NotPrincipal",
    "NotResource",
    "Principal",
    "Resource",
    "Service",
    "Statement",
    "Version",
];
const OPERAND_TYPES: &[&str] = &["Arn", "Binary", "Date", "Numeric", "String"];
const COMPARISONS: &[&str] =
    &["Equals", "EqualsIgnoreCase", "GreaterThan", "GreaterThanEquals", "LessThan", "LessThanEquals", "Like"];

/// Whether `text` is a keyword, a condition operator, a global condition key or a service principal.
pub fn is_iam_word(text: &str) -> bool {
    let is_global_key = text.strip_prefix("aws:").is_some_and(|key| {
        key.starts_with(char::is_uppercase) && key.bytes().all(|byte| byte.is_ascii_alphabetic())
    });
    let is_service = text
        .strip_suffix(".amazonaws.com")
        .is_some_and(|name| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-'));
    KEYWORDS.contains(&text) || is_operator(text) || is_global_key || is_service
}

fn is_operator(text: &str) -> bool {
    let test = text.trim_start_matches("ForAllValues:").trim_start_matches("ForAnyValue:");
    let test = test.trim_end_matches("IfExists");
    let mut comparisons = OPERAND_TYPES.iter().filter_map(|operand| test.strip_prefix(operand));
    matches!(test, "Bool" | "IpAddress" | "NotIpAddress" | "Null")
        || comparisons.any(|comparison| COMPARISONS.contains(&comparison.trim_start_matches("Not")))
}

/// Whether the member `key` of `object` holds actions, an operator or a condition key, in a policy or in a
/// block of `aws_iam_policy_document`. By its text alone, `s3:prefix` could as well be `user:password`.
pub fn holds_iam_words(object: &Value, key: &str) -> bool {
    let has = |keys: &[&str]| keys.iter().all(|key| object.get(key).is_some());
    match key {
        "Action" | "NotAction" => has(&["Effect"]),
        "actions" | "not_actions" => has(&["effect", "resources"]),
        "test" | "variable" => has(&["test", "variable", "values"]),
        _ => false,
    }
}
