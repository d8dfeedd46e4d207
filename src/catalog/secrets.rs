//! Which attributes providers declare sensitive. A raw state file need not say: the schema does.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::data_lines;
use super::generated::SENSITIVE;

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

/// For each type, lists of attributes: one from the provider's schema, and one from `secrets.tsv`.
static BY_TYPE: LazyLock<HashMap<&str, Vec<&str>>> = LazyLock::new(|| {
    let lines = SENSITIVE.into_iter().chain([include_str!("secrets.tsv")]).flat_map(data_lines);
    let mut by_type = HashMap::<_, Vec<_>>::default();
    for (resource_type, attributes) in lines.filter_map(|line| line.split_once('\t')) {
        by_type.entry(resource_type).or_default().push(attributes);
    }
    by_type
});

/// Whether the attribute at a dotted path, without indices, holds a secret.
pub fn is_declared_secret(resource_type: &str, attribute: &str, is_string: bool) -> bool {
    let mut lists = BY_TYPE.get(resource_type).into_iter().flatten();
    let is_listed = lists.any(|list| list.split(' ').any(|listed| listed == attribute));
    let is_scanned = resource_type.trim_start_matches("data.").starts_with("aws_");
    let mut stems = SECRET_NAMES.iter().filter_map(|name| attribute.strip_suffix(name));
    is_listed || (is_string && !is_scanned && stems.any(|stem| stem.is_empty() || stem.ends_with(['_', '.'])))
}
