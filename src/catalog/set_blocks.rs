//! Which repeated blocks a provider keeps as a set. A plan shows a set just like a list.

use super::provider_of;

const TABLES: [(&str, &str); 3] = [
    ("aws", include_str!("generated/aws-set-blocks.tsv")),
    ("azurerm", include_str!("generated/azurerm-set-blocks.tsv")),
    ("google", include_str!("generated/google-set-blocks.tsv")),
];

/// Whether the blocks at a dotted path, outside any other set, are a set. `None` if the schema was not scanned.
pub fn are_blocks_a_set(resource_type: &str, path: &str) -> Option<bool> {
    let (_, table) = TABLES.iter().find(|(provider, _)| *provider == provider_of(resource_type))?;
    let row = table.lines().find_map(|line| line.strip_prefix(resource_type)?.strip_prefix('\t'));
    Some(row.is_some_and(|paths| paths.split(' ').any(|listed| listed == path)))
}
