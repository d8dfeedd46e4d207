//! Which attributes providers declare sensitive. A raw state file need not say: the schema does.

use std::sync::LazyLock;

use foldhash::HashMap;

/// For providers whose schema was not scanned. Unlike a rewrite, a wrong guess here does no harm.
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

/// Whether the attribute at a dotted path, without indices, holds a secret.
pub fn is_declared_secret(resource_type: &str, attribute: &str, is_string: bool) -> bool {
    let is_listed =
        BY_TYPE.get(resource_type).is_some_and(|row| row.split(' ').any(|listed| listed == attribute));
    let is_scanned = resource_type.trim_start_matches("data.").starts_with("aws_");
    let mut stems = SECRET_NAMES.iter().filter_map(|name| attribute.strip_suffix(name));
    is_listed || (is_string && !is_scanned && stems.any(|stem| stem.is_empty() || stem.ends_with(['_', '.'])))
}
