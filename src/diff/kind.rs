//! The ways in which an API hands back a value in other words. Each is a fact about two values and never a proof:
//! a real change can look just the same.

use super::quantity::is_same_quantity;
use crate::compare::last_part;
use crate::value::Value;

/// Free text, in which a change of case is an author's.
const PROSE_ARGUMENTS: &[&str] = &["comment", "description", "message", "title"];

/// What the full names of Google, Azure and AWS start with.
#[rustfmt::skip]
const NAME_ROOTS: &[&str] = &[
    "alias", "billingAccounts", "folders", "global", "hostedzone", "locations", "organizations", "projects",
    "providers", "regions", "roles", "subscriptions", "zones",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MismatchKind {
    LetterCase,
    UnsetOrEmpty,
    ShortName,
    SameQuantity,
    Layout,
}

impl MismatchKind {
    /// What sets two unequal values of the argument `name` apart, if it is nothing else. A value that is missing
    /// is null. `resource` holds all the stored attributes.
    pub(super) fn of(name: &str, stored: &Value, planned: &Value, resource: &Value) -> Option<Self> {
        let stands_for_unset =
            |value: &Value| says_nothing(value) || value.as_str().is_some_and(is_word_for_nothing);
        if (is_unset(stored) && stands_for_unset(planned)) || (is_unset(planned) && stands_for_unset(stored))
        {
            return Some(Self::UnsetOrEmpty);
        }
        if is_same_quantity(name, stored, planned) || is_same_truth(stored, planned) {
            return Some(Self::SameQuantity);
        }
        let (stored, planned) = (stored.as_str()?, planned.as_str()?);
        if stored.eq_ignore_ascii_case(planned) {
            return if PROSE_ARGUMENTS.contains(&name) { None } else { Some(Self::LetterCase) };
        }
        let (short, full) = if stored.len() < planned.len() { (stored, planned) } else { (planned, stored) };
        if is_short_for(short, full) && !is_elsewhere(short, full, resource) {
            return Some(Self::ShortName);
        }
        None
    }
}

/// How providers store an argument that is not set.
pub(super) fn is_unset(value: &Value) -> bool {
    value.is_blank() || value.is_empty_collection()
}

/// Whether a value says no more than its type's default: `false`, `0`, `""`, `[]`, an enumeration's
/// `*_UNSPECIFIED`, or one block of those.
pub fn says_nothing(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => true,
        Value::Number(_) => *value == Value::from(0),
        Value::String(text) => text.is_empty() || is_unspecified(text),
        Value::List(items) => matches!(&items[..], [] | [Value::Map(_)]) && items.iter().all(says_nothing),
        Value::Map(_) => value.children().all(says_nothing),
        Value::Bool(true) | Value::Unknown | Value::Secret(_) => false,
    }
}

pub(super) fn is_unspecified(text: &str) -> bool {
    text.ends_with("_UNSPECIFIED") && !text.contains(char::is_lowercase)
}

/// Often a default, and as often a choice. So it earns a hint, and `align` never drops it.
fn is_word_for_nothing(text: &str) -> bool {
    ["none", "disabled", "{}"].iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// `true` against `1`, or `false` against `0`.
fn is_same_truth(a: &Value, b: &Value) -> bool {
    let mut texts = [a, b].map(Value::scalar_text);
    texts.sort_unstable();
    matches!(texts, [Some("1"), Some("true")] | [Some("0"), Some("false")])
}

pub(super) fn is_guid(text: &str) -> bool {
    text.len() == 36 && text.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
}

fn is_short_for(short: &str, full: &str) -> bool {
    let unquoted = |text: &str| text.replace(['"', '`'], "");
    if !short.contains(char::is_alphanumeric)
        || full.contains(char::is_whitespace) && !full.starts_with(['"', '`'])
    {
        return false;
    }
    if full.contains(['"', '`']) {
        // `"DB"."PUBLIC"."ORDERS"` for `DB.PUBLIC.ORDERS` or `ORDERS`.
        let (short, full) = (unquoted(short), unquoted(full));
        return full.strip_suffix(&short).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    }
    if full.strip_suffix('.') == Some(short) {
        return short.contains('.');
    }
    if full.starts_with("arn:") && full.strip_suffix(":root").is_some_and(|rest| last_part(rest) == short) {
        return true;
    }
    let Some(prefix) = full.strip_suffix(short.trim_start_matches('/')) else { return false };
    if prefix.starts_with("arn:") {
        return prefix.ends_with([':', '/']);
    }
    // `https://host/` leads to a name, but `/health` is a path on that host.
    let is_url = prefix.contains("://") && !short.starts_with('/');
    prefix.ends_with('/') && (is_url || is_guid(short) || is_implied_path(prefix, short))
}

/// Whether an API puts `prefix` before a name by itself, as `projects/p/topics/`; not `logs/` or `/api/v1/`.
fn is_implied_path(prefix: &str, short: &str) -> bool {
    let parts: Vec<_> = prefix.split('/').filter(|part| !part.is_empty()).collect();
    // Collections and ids take turns.
    let names_collection =
        parts.iter().step_by(2).all(|part| part.ends_with('s')) && !prefix.starts_with('/');
    match parts[..] {
        [] => false,
        ["docker.io" | "index.docker.io", ref rest @ ..] => rest.is_empty() || rest == ["library"],
        [first, ..] if first.ends_with(".googleapis.com") => true,
        [first, ..] if NAME_ROOTS.iter().any(|root| root.eq_ignore_ascii_case(first)) => true,
        [_] => names_collection && short.parse::<u64>().is_ok(),
        _ => names_collection && parts.len() % 2 == 1,
    }
}

/// A short name means the resource's own project or account. `projects/shared/global/networks/main` is another
/// network than `main` in the project `orchard`.
fn is_elsewhere(short: &str, full: &str, resource: &Value) -> bool {
    fn account(arn: &str) -> Option<&str> {
        arn.strip_prefix("arn:")?.split(':').nth(3).filter(|id| id.len() == 12)
    }
    let project = full.split('/').skip_while(|part| *part != "projects").nth(1);
    // A project's number cannot be compared with its id.
    let project = project.filter(|project| project.parse::<u64>().is_err());
    let own_project = resource.at("project").as_str().map(last_part).filter(|own| !own.is_empty());
    let owners = [(project, own_project), (account(full), resource.at("arn").as_str().and_then(account))];
    owners
        .iter()
        .any(|pair| matches!(pair, (Some(named), Some(own)) if named != own && !short.contains(named)))
}

#[cfg(test)]
mod tests {
    use super::MismatchKind::{self, *};
    use crate::value::Value;

    const GUID: &str = "00000000-0000-0000-0000-0000000000aa";

    #[test]
    fn each_kind_has_a_twin_that_is_an_ordinary_edit() {
        let resource =
            Value::parse(r#"{"project":"own","arn":"arn:aws:sqs:eu-west-1:111122223333:q"}"#).unwrap();
        for (name, stored, planned, kind) in [
            ("id", r#""/a/rg""#, r#""/a/RG""#, Some(LetterCase)),
            ("description", r#""logs""#, r#""Logs""#, None),
            ("x", "null", "false", Some(UnsetOrEmpty)),
            ("x", "false", "true", None),
            ("x", "true", "null", None),
            ("x", "0", "false", Some(SameQuantity)),
            ("x", r#""1""#, r#""true""#, Some(SameQuantity)),
            ("x", r#""0""#, r#""true""#, None),
            ("x", r#""2""#, r#""true""#, None),
            ("x", r#""""#, r#""Disabled""#, Some(UnsetOrEmpty)),
            ("x", r#""none""#, "null", Some(UnsetOrEmpty)),
            ("x", r#""""#, r#""{}""#, Some(UnsetOrEmpty)),
            ("x", r#""""#, r#""Enabled""#, None),
            ("x", r#""none""#, r#""Disabled""#, None),
            ("x", &format!(r#""{GUID}""#), &format!(r#""/applications/{GUID}""#), Some(ShortName)),
            ("x", r#""app""#, r#""/applications/app""#, None),
            ("x", r#""""#, r#""LEVEL_UNSPECIFIED""#, Some(UnsetOrEmpty)),
            ("x", r#"[{"a":0,"b":""}]"#, "[]", Some(UnsetOrEmpty)),
            ("x", r#"[{"a":1,"b":""}]"#, "[]", None),
            ("x", "[0]", "[]", None),
            ("x", r#""projects/own/topics/t""#, r#""t""#, Some(ShortName)),
            ("x", r#""projects/1234/topics/t""#, r#""t""#, Some(ShortName)),
            ("x", r#""projects/other/topics/t""#, r#""t""#, None),
            ("x", r#""https://g.example/v1/projects/other/t""#, r#""projects/other/t""#, Some(ShortName)),
            ("x", r#""projects/own/topics/at""#, r#""t""#, None),
            ("x", r#""key""#, r#""arn:aws:kms:eu-west-1:111122223333:key/key""#, Some(ShortName)),
            ("x", r#""key""#, r#""arn:aws:kms:eu-west-1:999988887777:key/key""#, None),
            ("x", r#""arn:aws:iam::999988887777:root""#, r#""999988887777""#, Some(ShortName)),
            ("x", r#""\"DB\".\"T\"""#, r#""DB.T""#, Some(ShortName)),
            ("x", r#""example.com.""#, r#""example.com""#, Some(ShortName)),
            ("x", r#""feature/main""#, r#""main""#, None),
            ("x", r#""logs/app""#, r#""app""#, None),
            ("x", r#""teams/t/apps/app""#, r#""app""#, Some(ShortName)),
            ("x", r#""/api/v1/health""#, r#""/health""#, None),
            ("x", r#""https://a.example/health""#, r#""/health""#, None),
            ("x", r#""/subscriptions/s/providers/p""#, r#""/providers/p""#, Some(ShortName)),
            ("x", r#""docker.io/acme/nginx""#, r#""nginx""#, None),
            ("x", r#""other.io/nginx""#, r#""nginx""#, None),
            ("x", r#""docker.io/library/nginx""#, r#""nginx""#, Some(ShortName)),
            ("x", r#""10.0.0.0/8""#, r#""8""#, None),
            ("x", r#""*""#, r#""arn:aws:s3:::logs/*""#, None),
            ("x", r#""nginx:1""#, r#""1""#, None),
            ("ttl", r#""1h""#, "3600", Some(SameQuantity)),
        ] {
            let [a, b] = [stored, planned].map(|text| Value::parse(text).unwrap());
            assert_eq!(MismatchKind::of(name, &a, &b, &resource), kind, "{stored} => {planned}");
        }
    }
}
