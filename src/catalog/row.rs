//! What is known about one resource argument.

use std::borrow::Cow;

use super::{Upgrade, Version};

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
    /// Azure policy metadata, to which the server adds five keys.
    AzureMetadata,
    AzureParameterValues,
    /// The metadata of an Azure policy set, to which the server adds four keys.
    AzureSetMetadata,
    BackupSchedule,
    BatchContainer,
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
    /// Content whose every byte counts.
    Opaque,
    Xml,
}

impl Holds {
    /// Each kind with its spelling in the catalogue file.
    pub(super) const NAMES: &[(&str, Self)] = &[
        ("policy", Self::Policy),
        ("organizations-policy", Self::OrganizationsPolicy),
        ("document-set", Self::DocumentSet),
        ("document-values", Self::DocumentValues),
        ("document-statements", Self::DocumentStatements),
        ("merged-documents", Self::MergedDocuments),
        ("merged-document", Self::MergedDocument),
        ("acl", Self::Acl),
        ("sorted", Self::Sorted),
        ("unordered", Self::Unordered),
        ("ordered", Self::Ordered),
        ("rendered-policy", Self::RenderedPolicy),
        ("azure-metadata", Self::AzureMetadata),
        ("azure-set-metadata", Self::AzureSetMetadata),
        ("computed", Self::Computed),
        ("free-form", Self::FreeForm),
        ("google-policy", Self::GooglePolicy),
        ("inline-policies", Self::InlinePolicies),
        ("ordered-json", Self::OrderedJson),
        ("route53-name", Self::Route53Name),
        ("security-group-rules", Self::SecurityGroupRules),
        ("azure-parameter-values", Self::AzureParameterValues),
        ("backup-schedule", Self::BackupSchedule),
        ("batch-container", Self::BatchContainer),
        ("dms-attributes", Self::DmsAttributes),
        ("ecr-lifecycle", Self::EcrLifecycle),
        ("ecs-containers", Self::EcsContainers),
        ("event-pattern", Self::EventPattern),
        ("json", Self::Json),
        ("opaque", Self::Opaque),
        ("xml", Self::Xml),
    ];
}

/// The provider that a resource type belongs to, such as `aws`.
pub fn provider_of(resource_type: &str) -> &str {
    resource_type.trim_start_matches("data.").split('_').next().unwrap_or_default()
}

/// Whether an Organizations policy of this `type` is written in the IAM grammar.
pub fn organizations_type_is_iam(policy_type: &str) -> bool {
    matches!(policy_type, "SERVICE_CONTROL_POLICY" | "RESOURCE_CONTROL_POLICY")
}

/// What the provider plans when the argument is rewritten to an equivalent value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rewrite {
    /// Nothing; a difference that the provider does not forgive is an update.
    None,
    /// Nothing; a difference that the provider does not forgive is a replacement.
    NoneOrReplace,
    Update,
    Replace,
    /// Not measured, so never attempted.
    Unknown,
}

impl Rewrite {
    pub(super) const NAMES: &[(&str, Self)] = &[
        ("none", Self::None),
        ("none-or-replace", Self::NoneOrReplace),
        ("update", Self::Update),
        ("replace", Self::Replace),
        ("-", Self::Unknown),
    ];
}

/// A set of things that a service does to the policies it stores.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traits(u8);

impl Traits {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u8::MAX);
    /// Returns a one-item list as a scalar.
    pub const SINGLE_VALUE: Self = Self(1);
    /// Returns booleans and numbers as strings.
    pub const QUOTED_VALUE: Self = Self(2);
    /// Adds a `Version` that the provider then sees as a difference.
    pub const NEEDS_VERSION: Self = Self(4);
    /// Expands `execute-api:/` to a full ARN.
    pub const EXPANDS_EXECUTE_API: Self = Self(8);

    pub(super) const NAMES: &[(&str, Self)] = &[
        ("single-value", Self::SINGLE_VALUE),
        ("quoted-value", Self::QUOTED_VALUE),
        ("needs-version", Self::NEEDS_VERSION),
        ("expands-execute-api", Self::EXPANDS_EXECUTE_API),
    ];

    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// A resource type, with `data.` before a data source. One `*` stands for any text.
    pub resource_type: Cow<'static, str>,
    /// The argument's full path, nested block names first, without indices.
    pub attribute: Cow<'static, str>,
    pub holds: Holds,
    pub rewrite: Rewrite,
    /// What a rewrite plans on providers below the given version, where that is worse.
    pub older: Option<(Version, Rewrite)>,
    pub traits: Traits,
    /// Whether the provider stores it as a set, so that reading it back shows no order.
    pub is_set: bool,
    /// The provider release from which another order no longer shows in a plan.
    pub fixed_in: Option<Version>,
}

impl Row {
    /// A `[[list]]` or `[[policy]]` row: the user vouches that order plans nothing.
    pub fn from_user(resource_type: String, attribute: String, holds: Holds) -> Self {
        Self {
            resource_type: resource_type.into(),
            attribute: attribute.into(),
            holds,
            rewrite: Rewrite::None,
            older: None,
            traits: Traits::NONE,
            is_set: false,
            fixed_in: None,
        }
    }

    /// Reads one line of the catalogue file. A row without evidence is no row.
    pub(super) fn parse(line: &'static str) -> Option<Self> {
        let mut cells = line.split('\t');
        let mut cell = || cells.next().filter(|cell| !cell.is_empty());
        let mut row = Self {
            resource_type: cell()?.into(),
            attribute: cell()?.into(),
            holds: named(Holds::NAMES, cell()?)?,
            rewrite: named(Rewrite::NAMES, cell()?)?,
            older: match cell()? {
                "-" => None,
                older => {
                    let (version, rewrite) = older.strip_prefix('<')?.split_once(':')?;
                    Some((Version::parse(version)?, named(Rewrite::NAMES, rewrite)?))
                }
            },
            traits: Traits::NONE,
            is_set: false,
            fixed_in: None,
        };
        for name in cell()?.split(',').filter(|name| *name != "-") {
            match name.strip_prefix("fixed-in:") {
                Some(version) => row.fixed_in = Some(Version::parse(version)?),
                None if name == "set" => row.is_set = true,
                None => row.traits = row.traits.union(named(Traits::NAMES, name)?),
            }
        }
        cell().map(|_evidence| row)
    }

    pub fn upgrade_to(&self, version: Version) -> Upgrade {
        Upgrade { provider: provider_of(&self.resource_type).to_owned(), version }
    }

    /// What a rewrite plans when the provider is held at or below `newest`.
    pub fn rewrite_on(&self, newest: Option<Version>) -> Rewrite {
        match (self.older, newest) {
            (Some((bound, older)), Some(newest)) if newest < bound => older,
            _ => self.rewrite,
        }
    }
}

fn named<T: Copy>(names: &[(&str, T)], name: &str) -> Option<T> {
    names.iter().find(|(known, _)| *known == name).map(|(_, value)| *value)
}
