//! Which attributes providers declare sensitive. A raw state file need not say: the schema does.

use std::sync::LazyLock;

use foldhash::HashMap;

const SECRET_NAMES: &[&str] = &[
    "password",
    "passphrase",
    "secret",
    "token",
    "private_key",
    "private_key_pem",
    "private_key_openssh",
    "private_key_pem_pkcs8",
    "secret_key",
    "access_key",
    "api_key",
    "primary_key",
    "secondary_key",
    "shared_key",
    "preshared_key",
    "connection_string",
    "credentials",
];

static BY_TYPE: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let rows = include_str!("secrets.tsv").lines().filter(|line| !line.starts_with('#'));
    rows.filter_map(|row| row.split_once('\t')).collect()
});

/// The dotted paths, without indices, that the schema of a resource type marks sensitive.
pub fn secret_attributes(resource_type: &str) -> impl Iterator<Item = &'static str> + use<> {
    BY_TYPE.get(resource_type).copied().unwrap_or_default().split_whitespace()
}

/// Whether a string attribute of this name holds a secret in any provider. Unlike a rewrite, a wrong guess
/// here does no harm, so the name is enough.
pub fn is_secret_name(name: &str) -> bool {
    SECRET_NAMES
        .iter()
        .filter_map(|end| name.strip_suffix(end))
        .any(|rest| rest.is_empty() || rest.ends_with('_'))
}
