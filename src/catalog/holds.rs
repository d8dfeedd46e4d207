//! The kinds of value that an argument may hold, and one table of what each is and allows.

use Property::{Exact, Json, Ordered, Policy, Set, Unordered, Untyped};

/// What an argument holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holds {
    /// A JSON document in the IAM grammar.
    Policy,
    /// IAM grammar only when the resource's `type` is a service or resource control policy.
    OrganizationsPolicy,
    /// A set in `aws_iam_policy_document`: its order never reaches the output.
    DocumentSet,
    /// Condition values in `aws_iam_policy_document`, rendered as written.
    DocumentValues,
    /// The `statement` blocks of `aws_iam_policy_document`, rendered as written.
    DocumentStatements,
    /// A list of policies that `aws_iam_policy_document` merges, in order.
    MergedDocuments,
    /// One policy that `aws_iam_policy_document` merges.
    MergedDocument,
    /// `ROLE:entity` strings, unordered unless an entity repeats.
    Acl,
    /// An unordered list that the formatter sorts.
    Sorted,
    /// An unordered list that the API returns in an order of its own.
    Unordered,
    /// A list whose order has a meaning.
    Ordered,
    /// The policy that `aws_iam_policy_document` returns.
    RenderedPolicy,
    /// The metadata of an Azure policy assignment, to which the server adds five keys.
    AzureMetadata,
    AzureParameterValues,
    /// The metadata of an Azure policy definition or set, to which the server adds four keys.
    AzureSetMetadata,
    BackupSchedule,
    BatchContainer,
    /// A word or an id whose letter case the provider ignores.
    Caseless,
    /// A revision, an echo or a time stamp that the provider marks unknown on any update.
    Computed,
    DmsAttributes,
    EcrLifecycle,
    EcsContainers,
    /// An EventBridge pattern: JSON whose numbers match by their text.
    EventPattern,
    /// A value of any shape that the provider passes on, so that null and empty may differ.
    FreeForm,
    GooglePolicy,
    /// Blocks of which an empty one means "remove them all".
    InlinePolicies,
    /// JSON to which no further rule applies.
    Json,
    /// JSON in which the order of lists has a meaning.
    OrderedJson,
    Route53Name,
    SecurityGroupRules,
    /// Text that `template_file` renders.
    Template,
    /// Content whose every byte counts.
    Opaque,
    /// A name whose every byte counts, such as an object's key.
    ExactName,
    Xml,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    /// Another letter case or unit is another value, so `align --values` leaves it.
    Exact,
    /// JSON text, whose canonical form is the parsed document.
    Json,
    /// A document that grants or denies access.
    Policy,
    /// One list, whose canonical form is its sorted items, unless a key repeats.
    Set,
    /// An API returns it, and no order anywhere in it has a meaning.
    Unordered,
    /// Its order is known to have a meaning.
    Ordered,
    /// The provider gives it no type, so `null`, `""` and `[]` may all differ inside it.
    Untyped,
}

/// Each kind, in the order of the enum, with its name in `arguments.tsv` and its properties.
const TABLE: &[(Holds, &str, &[Property])] = &[
    (Holds::Policy, "policy", &[Json, Policy, Unordered]),
    (Holds::OrganizationsPolicy, "organizations-policy", &[Policy, Unordered]),
    (Holds::DocumentSet, "document-set", &[Set]),
    (Holds::DocumentValues, "document-values", &[]),
    (Holds::DocumentStatements, "document-statements", &[]),
    (Holds::MergedDocuments, "merged-documents", &[]),
    (Holds::MergedDocument, "merged-document", &[]),
    (Holds::Acl, "acl", &[Set, Unordered]),
    (Holds::Sorted, "sorted", &[Set, Unordered]),
    (Holds::Unordered, "unordered", &[Set, Unordered]),
    (Holds::Ordered, "ordered", &[Ordered]),
    (Holds::RenderedPolicy, "rendered-policy", &[]),
    (Holds::AzureMetadata, "azure-metadata", &[Json]),
    (Holds::AzureParameterValues, "azure-parameter-values", &[Json]),
    (Holds::AzureSetMetadata, "azure-set-metadata", &[Json]),
    (Holds::BackupSchedule, "backup-schedule", &[]),
    (Holds::BatchContainer, "batch-container", &[Json]),
    (Holds::Caseless, "caseless", &[]),
    (Holds::Computed, "computed", &[Untyped]),
    (Holds::DmsAttributes, "dms-attributes", &[]),
    (Holds::EcrLifecycle, "ecr-lifecycle", &[Json]),
    (Holds::EcsContainers, "ecs-containers", &[Json]),
    (Holds::EventPattern, "event-pattern", &[Json]),
    (Holds::FreeForm, "free-form", &[Untyped]),
    (Holds::GooglePolicy, "google-policy", &[Json, Policy, Unordered]),
    (Holds::InlinePolicies, "inline-policies", &[Set, Unordered]),
    (Holds::Json, "json", &[Json]),
    (Holds::OrderedJson, "ordered-json", &[Json, Ordered]),
    (Holds::Route53Name, "route53-name", &[]),
    (Holds::SecurityGroupRules, "security-group-rules", &[Unordered]),
    (Holds::Template, "template", &[]),
    (Holds::Opaque, "opaque", &[Exact, Ordered]),
    (Holds::ExactName, "exact", &[Exact, Ordered]),
    (Holds::Xml, "xml", &[]),
];

impl Holds {
    pub(super) fn named(name: &str) -> Option<Self> {
        TABLE.iter().find(|(_, known, _)| *known == name).map(|(holds, ..)| *holds)
    }

    pub fn is(self, property: Property) -> bool {
        TABLE[self as usize].2.contains(&property)
    }

    /// The keys under which the order of a list has a meaning, while elsewhere it has none or nobody knows.
    /// `None` if every order that the canonical form keeps has a meaning.
    pub fn ordered_keys(self) -> Option<&'static [&'static str]> {
        match self {
            Self::EcsContainers | Self::BatchContainer => {
                Some(&["command", "entryPoint", "environmentFiles", "dnsServers", "dnsSearchDomains"])
            }
            // `{"numeric": [">", 0]}` is a comparison written as a list.
            Self::Json | Self::EventPattern => Some(&["numeric"]),
            _ if self.is(Untyped) || self.is(Set) => Some(&[]),
            _ => None,
        }
    }
}

#[test]
fn the_table_is_in_the_order_of_the_enum() {
    assert!(TABLE.iter().enumerate().all(|(index, (holds, ..))| *holds as usize == index));
}
