//! What holds for all resources of a provider.

use super::provider_of;

/// Providers whose schemas `tools/audit` scans.
const SCANNED: &[&str] = &["aws", "azurerm", "google"];
/// Further providers whose lists of objects are all blocks, from general knowledge.
const TYPED: &[&str] = &["azuread", "github", "helm", "kubernetes", "tls", "vault"];
/// Providers that are built mostly on the old plugin SDK. `kubernetes` is too, but it gives `false` and `"0"` a meaning.
const OLD_SDK: &[&str] = &["aws", "azurerm", "google", "azuread", "github", "vault"];

#[derive(Clone, Copy)]
pub struct ProviderFacts {
    /// Whether the catalogue was checked against its schema.
    pub is_scanned: bool,
    /// Whether a list of objects is known to be blocks. A free-form value can look just the same in a plan.
    pub has_typed_blocks: bool,
    /// Whether an unset argument of a block may be stored as `""`, `0` or `false`.
    pub stores_zero_values: bool,
}

impl ProviderFacts {
    pub fn of(resource_type: &str) -> Self {
        let provider = provider_of(resource_type);
        let is_scanned = SCANNED.contains(&provider);
        Self {
            is_scanned,
            has_typed_blocks: is_scanned || TYPED.contains(&provider),
            stores_zero_values: OLD_SDK.contains(&provider),
        }
    }
}
