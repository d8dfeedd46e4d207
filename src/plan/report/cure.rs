//! What would stop a piece of noise from coming back.

use std::fmt;

use crate::catalog::{Holds, Rewrite, Row, Traits, Upgrade, Version, provider_of};
use crate::iam::Respelling;

/// From this release the AWS provider keeps an equivalent policy or MQ configuration out of the state.
const AWS_KEEPS_EQUIVALENT: Version = Version([4, 50, 0]);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cure {
    Format,
    /// With the provider release that would also do.
    Align(Option<Upgrade>),
    /// More than order differs, and `align` only moves items.
    AlignAndRespell,
    Upgrade(Upgrade),
    None,
}

impl Cure {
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
                Self::Upgrade(release(AWS_KEEPS_EQUIVALENT))
            }
            // The order of an ACL can follow from no literal, as when two lists are joined.
            (Holds::Acl, Some(version)) => Self::Upgrade(release(version)),
            _ if is_drift => Self::None,
            (Holds::Sorted | Holds::BackupSchedule | Holds::AzureParameterValues, _) => Self::Format,
            _ if returns(Traits::SINGLE_VALUE, Respelling::ScalarOrList) => Self::Format,
            _ if returns(Traits::QUOTED_VALUE, Respelling::Quoting) => Self::Format,
            (Holds::GooglePolicy | Holds::SecurityGroupRules | Holds::InlinePolicies, _) => Self::None,
            _ if spelled.contains(&Respelling::Order) && spelled.len() > 1 => Self::AlignAndRespell,
            _ if only_order || spelled.contains(&Respelling::Order) => Self::Align(row.fixed_in.map(release)),
            _ => Self::None,
        }
    }
}

impl fmt::Display for Cure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Format => f.write_str("run `tfnorm`"),
            Self::Align(None) => f.write_str("run `tfnorm align`"),
            Self::Align(Some(release)) => write!(f, "run `tfnorm align`, or {release}"),
            Self::AlignAndRespell => {
                f.write_str("run `tfnorm align` for the order, and spell the rest as the API does")
            }
            Self::Upgrade(release) => release.fmt(f),
            Self::None => f.write_str("none"),
        }
    }
}
