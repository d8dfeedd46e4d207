//! Values that look like a secret, by their name or their form, although no plan marks them.
//!
//! This is only ever a reason to hold back.

use crate::catalog::is_secret_name;
use crate::text::words_of;
use crate::value::Value;

/// In any place of a name, as in `PASSWORD_PROD`.
#[rustfmt::skip]
const SECRET_WORDS: &[&str] = &[
    "apikey", "credential", "credentials", "dsn", "pass", "passphrase", "passwd", "password", "pwd",
    "secret", "secrets", "sig", "signature", "token", "webhook",
];

/// A name that ends so says something about a secret, as `secret_arn` does.
const HARMLESS_ENDS: &[&str] =
    &["algorithm", "arn", "enabled", "id", "length", "mode", "name", "ttl", "type", "validity", "version"];

/// How the keys and tokens of some services start.
const TOKEN_STARTS: &[&str] =
    &["AKIA", "ASIA", "AIza", "eyJ", "ghp_", "ghs_", "github_pat_", "glpat-", "sk-", "sk_live_", "xox"];

const SHORTEST_TOKEN: usize = 16;
const SHORTEST_RANDOM_TEXT: usize = 24;
const SHORTEST_HEX_KEY: usize = 32;

/// Whether any part of a value does. `name` is the key under which it stands.
pub fn looks_secret(name: &str, value: &Value) -> bool {
    mask_secret_like(name, value) != *value
}

/// The value with each such part masked.
pub fn mask_secret_like(name: &str, value: &Value) -> Value {
    let masked = || Value::from(Value::SECRET_TEXT);
    match value {
        Value::String(text) if !text.is_empty() && (names_secret(name) || has_secret_form(text)) => masked(),
        Value::String(_)
            if value.json_or_yaml().is_some_and(|it| !it.is_text() && holds_secret_like(&it)) =>
        {
            masked()
        }
        Value::Number(_) if is_secret_name(&words_of(name).join("_")) => masked(),
        Value::List(items) if has_secret_option(items) => masked(),
        Value::List(items) => Value::List(items.iter().map(|item| mask_secret_like(name, item)).collect()),
        Value::Map(members) => {
            let mask = |(key, member): &(String, Value)| {
                let name = if is_secret_member(name, value, key) { "secret" } else { key };
                (key.clone(), mask_secret_like(name, member))
            };
            Value::Map(members.iter().map(mask).collect())
        }
        _ => value.clone(),
    }
}

/// Whether the object under `name` says that its member `key` is a secret, as `{ name = "TOKEN", value = "x" }` does.
pub(super) fn is_secret_member(name: &str, object: &Value, key: &str) -> bool {
    let mut labels = ["name", "key", "Name", "Key"].iter().filter_map(|key| object.at(key).as_str());
    names_secret(name) || (key.eq_ignore_ascii_case("value") && labels.any(names_secret))
}

/// Whether one item of a command line says that another is a secret, as in `["--password", "x"]`.
pub(super) fn has_secret_option(items: &[Value]) -> bool {
    items.iter().filter_map(|item| item.as_str()?.strip_prefix("--")).any(names_secret)
}

fn holds_secret_like(document: &Value) -> bool {
    document.children().next().is_some() && looks_secret("", document)
}

fn names_secret(name: &str) -> bool {
    let words = words_of(name);
    let Some(last) = words.last().filter(|last| !HARMLESS_ENDS.contains(&last.as_str())) else {
        return false;
    };
    let is_header = name == "Authorization";
    // `STRIPE_KEY` is a variable of the environment, while a provider's `partition_key` is no secret.
    let is_key_variable = last == "key" && !name.contains(char::is_lowercase);
    is_header
        || is_key_variable
        || is_secret_name(&words.join("_"))
        || words
            .iter()
            .any(|word| SECRET_WORDS.iter().any(|secret| word == secret) || word.ends_with("password"))
}

fn has_secret_form(text: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"+_-".contains(c));
    text.contains("PRIVATE KEY") || has_login(text) || assigns_secret(text) || words.any(is_token)
}

/// As in `postgres://app:x@db/orders`, and in `app:x@tcp(db)/orders`.
fn has_login(text: &str) -> bool {
    let has_password = |word: &str| {
        let Some((before, host)) = word.rsplit_once('@') else { return false };
        match before.split_once("://") {
            Some((_, login)) => login.contains(':'),
            None => before.contains(':') && host.contains([':', '(', '/']) && !host.starts_with("sha256:"),
        }
    };
    text.split_whitespace().any(has_password)
}

/// As in `Server=db;Password=x`, `?token=x`, `--token x` and `Bearer x`.
fn assigns_secret(text: &str) -> bool {
    let assigns = |word: &str| {
        let name = word.split_once('=').map(|(name, _)| name);
        let name = name.or(word.strip_prefix("--")).or(word.strip_suffix(':'));
        matches!(word, "Bearer" | "Authorization:")
            || name.is_some_and(|name| names_secret(name) || name.ends_with("Key"))
    };
    text.split(|c: char| c.is_whitespace() || ";&?,".contains(c)).any(assigns)
}

fn is_token(word: &str) -> bool {
    let is_random = |part: &str| {
        let has = |class: fn(&u8) -> bool| part.as_bytes().iter().any(class);
        let is_mixed = has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase) && has(u8::is_ascii_digit);
        (is_mixed && part.len() >= SHORTEST_RANDOM_TEXT)
            || (part.len() >= SHORTEST_HEX_KEY && part.bytes().all(|byte| byte.is_ascii_hexdigit()))
    };
    let has_known_start = word.len() >= SHORTEST_TOKEN && TOKEN_STARTS.iter().any(|it| word.starts_with(it));
    has_known_start || word.split(['-', '_']).any(is_random)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_secret_has_a_twin_that_is_none() {
        let looks = |(name, json): (&str, &str)| looks_secret(name, &Value::parse(json).unwrap());
        for (secret, twin) in [
            (("DB_PASSWORD", r#""x""#), ("password_length", r#""8""#)),
            (("PGPASSWORD", r#""x""#), ("PGHOST", r#""x""#)),
            (("STRIPE_KEY", r#""x""#), ("partition_key", r#""x""#)),
            (("clientSecret", r#""x""#), ("secret_arn", r#""x""#)),
            (("url", r#""postgres://app:x@db/a""#), ("url", r#""ssh://git@host/a""#)),
            (("url", r#""app:x@tcp(db)/a""#), ("member", r#""user:pat@example.com""#)),
            (("url", r#""https://a.example/?token=x""#), ("url", r#""https://a.example/?page=x""#)),
            (("args", r#"["--password", "x"]"#), ("args", r#"["--port", "x"]"#)),
            (("env", r#"{"name":"TOKEN","value":"x"}"#), ("env", r#"{"name":"STAGE","value":"x"}"#)),
            (("doc", r#""{\"token\":\"x\"}""#), ("doc", r#""{\"stage\":\"x\"}""#)),
            (("x", r#""aB3dE6gH9jK2mN5pQ8sT1vW4""#), ("x", r#""ELBSecurityPolicy-TLS13-1-2-2021-06""#)),
            (
                ("x", r#""0123456789abcdef0123456789abcdef""#),
                ("x", r#""01234567-89ab-cdef-0123-456789abcdef""#),
            ),
        ] {
            assert!(looks(secret), "{secret:?}");
            assert!(!looks(twin), "{twin:?}");
        }
    }
}
