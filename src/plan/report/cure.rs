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
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AlignRun {
    Order,
    Values,
    /// `--values` with the resource as its `--target`.
    NamedValues,
    IgnoreChanges,
}

impl AlignRun {
    /// `--ignore-changes` comes last, since it stands in where another run declines.
    pub const ALL: [Self; 4] = [Self::Order, Self::Values, Self::NamedValues, Self::IgnoreChanges];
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
            _ if spelled.contains(&Respelling::EmptySid) => Self::Adopt { or_ignore: false },
            _ if spelled.iter().any(|respelling| *respelling != Respelling::Order) => Self::Respell,
            _ if only_order || spelled.contains(&Respelling::Order) => Self::Align(row.fixed_in.map(release)),
            _ => Self::None,
        }
    }

    pub fn names(&self, run: AlignRun) -> bool {
        match run {
            AlignRun::Order => matches!(self, Self::Align(_)),
            AlignRun::Values => *self == Self::Respell,
            AlignRun::NamedValues => matches!(self, Self::Adopt { .. }),
            AlignRun::IgnoreChanges => {
                matches!(self, Self::Adopt { or_ignore: true } | Self::Declined { or_ignore: true, .. })
            }
        }
    }

    /// What is left of this cure once `run` declines for `reason`.
    pub fn without(&self, run: AlignRun, reason: &str, may_ignore: bool) -> Self {
        match self {
            _ if !self.names(run) => self.clone(),
            Self::Align(Some(release)) => Self::Upgrade(release.clone()),
            Self::Adopt { .. } if run == AlignRun::IgnoreChanges => Self::Adopt { or_ignore: false },
            Self::Declined { reason, .. } => Self::Declined { reason: reason.clone(), or_ignore: false },
            _ => Self::Declined { reason: reason.to_owned(), or_ignore: may_ignore },
        }
    }

    /// In words, for the resource at `address`.
    pub fn text(&self, address: &str) -> String {
        let with_target = |flag| format!("`tfnorm align {flag} --target {}`", shell_word(address));
        match self {
            Self::Format => "run `tfnorm`".into(),
            Self::Align(None) => "run `tfnorm align`".into(),
            Self::Align(Some(release)) => format!("run `tfnorm align`, or {release}"),
            Self::Respell => "run `tfnorm align --values`".into(),
            Self::Adopt { or_ignore: false } => format!("run {}", with_target("--values")),
            Self::Adopt { or_ignore: true } => {
                format!(
                    "run {}, or if something else owns it, {}",
                    with_target("--values"),
                    with_target("--ignore-changes")
                )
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
