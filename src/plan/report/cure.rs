//! What would stop a false difference from coming back.

use crate::catalog::{Holds, Rewrite, Row, Traits, Upgrade, Version, provider_of};
use crate::iam::Respelling;

/// From this release the AWS provider keeps an equivalent policy or MQ configuration out of the state.
const AWS_KEEPS_EQUIVALENT: Version = Version([4, 50, 0]);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cure {
    Format,
    /// With the provider release that would also do.
    Align(Option<Upgrade>),
    /// `align --values`.
    Respell,
    /// `align --values --target`, or `ignore_changes` in case something else owns the value.
    Adopt {
        or_ignore: bool,
        /// Whether it takes `--previous` too.
        needs_proof: bool,
    },
    /// Why `align` cannot take the API's value, and whether `ignore_changes` can stand in.
    Declined {
        reason: String,
        or_ignore: bool,
    },
    /// Nothing in the source helps.
    Accept,
    Upgrade(Upgrade),
    None,
}

/// A way to run `align`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum AlignRun {
    Order,
    Values,
    /// `--values` with the resource as its `--target`.
    NamedValues,
    IgnoreChanges,
}

/// What two values suggest as a cure. Whether `align` would deliver it shows only in a dry run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Lead {
    /// It needs no `align`.
    Certain(Cure),
    /// With the provider release that would also do.
    Order(Option<Upgrade>),
    Respell,
    Adopt {
        may_have_owner: bool,
        needs_proof: bool,
    },
    /// Why `align` never takes the API's value here.
    Refused(&'static str),
}

impl Lead {
    pub const NONE: Self = Self::Certain(Cure::None);

    /// `newest` is the newest provider release that the configuration allows. `only_order` tells that the two sides
    /// are equal but for the order of lists.
    pub fn of(
        row: &Row,
        is_drift: bool,
        newest: Option<Version>,
        spelled: &[Respelling],
        only_order: bool,
    ) -> Self {
        let provider = provider_of(&row.resource_type);
        let release = |version| row.upgrade_to(version);
        let is_held_below = |version| newest.is_some_and(|newest| newest < version);
        let returns = |kind, respelling| row.traits.contains(kind) && spelled.contains(&respelling);
        let is_document = matches!(row.holds, Holds::Policy | Holds::Xml) && provider == "aws";
        match (row.holds, row.fixed_in) {
            _ if is_document && row.rewrite == Rewrite::None && is_held_below(AWS_KEEPS_EQUIVALENT) => {
                Self::Certain(Cure::Upgrade(release(AWS_KEEPS_EQUIVALENT)))
            }
            // The order of an ACL can follow from no literal, as when two lists are joined.
            (Holds::Acl, Some(version)) => Self::Certain(Cure::Upgrade(release(version))),
            _ if is_drift => Self::NONE,
            (Holds::Sorted | Holds::BackupSchedule | Holds::AzureParameterValues, _) => {
                Self::Certain(Cure::Format)
            }
            _ if returns(Traits::SINGLE_VALUE, Respelling::ScalarOrList) => Self::Certain(Cure::Format),
            _ if returns(Traits::QUOTED_VALUE, Respelling::Quoting) => Self::Certain(Cure::Format),
            (Holds::GooglePolicy | Holds::SecurityGroupRules | Holds::InlinePolicies, _) => Self::NONE,
            _ if spelled.contains(&Respelling::EmptySid) => {
                Self::Adopt { may_have_owner: false, needs_proof: false }
            }
            _ if spelled.iter().any(|respelling| *respelling != Respelling::Order) => Self::Respell,
            _ if only_order || spelled.contains(&Respelling::Order) => Self::Order(row.fixed_in.map(release)),
            _ => Self::NONE,
        }
    }

    /// The run of `align` that it asks for.
    pub fn run(&self) -> Option<AlignRun> {
        match self {
            Self::Order(_) => Some(AlignRun::Order),
            Self::Respell => Some(AlignRun::Values),
            Self::Adopt { .. } => Some(AlignRun::NamedValues),
            Self::Certain(_) | Self::Refused(_) => None,
        }
    }
}

impl Cure {
    /// Whether its command names the resource.
    pub fn has_target(&self) -> bool {
        matches!(self, Self::Adopt { .. } | Self::Declined { or_ignore: true, .. })
    }

    /// In words, for the resource at `address`.
    pub fn text(&self, address: &str) -> String {
        let with_target = |flag| format!("`tfnorm align {flag} --target {}`", shell_word(address));
        match self {
            Self::Format => "run `tfnorm`".into(),
            Self::Align(None) => "run `tfnorm align`".into(),
            Self::Align(Some(release)) => format!("run `tfnorm align`, or {release}"),
            Self::Respell => "run `tfnorm align --values`".into(),
            Self::Adopt { or_ignore, needs_proof } => {
                let flags = if *needs_proof { "--previous EARLIER_PLAN --values" } else { "--values" };
                let adopt = format!("run {}", with_target(flags));
                if *or_ignore {
                    format!("{adopt}, or if something else owns it, {}", with_target("--ignore-changes"))
                } else {
                    adopt
                }
            }
            Self::Declined { reason, or_ignore: true } => {
                let cause =
                    reason.split(';').next().unwrap_or_default().split(". ").next().unwrap_or_default();
                format!("run {} ({cause})", with_target("--ignore-changes"))
            }
            Self::Declined { reason, or_ignore: false } => format!("none ({reason})"),
            Self::Accept => "a provider upgrade, or an [[accept]] row in tfnorm.toml".into(),
            Self::Upgrade(release) => release.to_string(),
            Self::None => "none".into(),
        }
    }
}

fn shell_word(text: &str) -> String {
    let is_plain = text.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
