//! Which attributes providers declare sensitive. A raw state file need not say: the schema does.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::generated::SENSITIVE;
use super::{ProviderFacts, data_lines, provider_of};
use crate::value::Value;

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
    let has_complete_list = provider_of(resource_type) == "aws";
    is_listed || (is_string && !has_complete_list && is_secret_name(attribute))
}

/// Whether a name ends with a word for a secret, as `db_password` and `auth.token` do.
pub fn is_secret_name(name: &str) -> bool {
    let mut stems = SECRET_NAMES.iter().filter_map(|word| name.strip_suffix(word));
    stems.any(|stem| stem.is_empty() || stem.ends_with(['_', '.']))
}

/// Whether the catalogue has all the sensitive attributes of a type.
pub fn has_known_secrets(resource_type: &str) -> bool {
    ProviderFacts::of(resource_type).is_scanned || resource_type == "terraform_data"
}

/// Whether the provider marks the `value` of this resource although it is no secret. It marks that of every SSM
/// parameter, and teams keep ranges, ids and regions in those of type `String`.
pub fn is_marked_but_plain(resource_type: &str, attributes: &Value) -> bool {
    may_be_marked_but_plain(resource_type)
        && matches!(attributes.at("type").as_str(), Some("String" | "StringList"))
}

/// The same by the type alone, which spares decoding the values of all others.
pub fn may_be_marked_but_plain(resource_type: &str) -> bool {
    resource_type.trim_start_matches("data.") == "aws_ssm_parameter"
}
