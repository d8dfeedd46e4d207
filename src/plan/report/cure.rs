//! What would stop a false difference from coming back.

use std::borrow::Cow;

use super::HintKind;
use crate::catalog::{Holds, Rewrite, Row, Traits, Upgrade, Version, provider_of};
use crate::iam::Respelling;

/// From this release the AWS provider keeps an equivalent policy or MQ configuration out of the state.
const AWS_KEEPS_EQUIVALENT: Version = Version([4, 50, 0]);

/// The next step, in words.
#[derive(Clone, Debug)]
pub struct Cure {
    pub own: Wording,
    /// For a report that tells the same change of several resources once.
    pub shared: Option<Wording>,
}

/// A sentence, and after it the lines of any `[[accept]]` rows.
#[derive(Clone, Debug, Default)]
pub struct Wording(pub Vec<Phrase>);

#[derive(Clone, Debug)]
pub enum Phrase {
    Fixed(String),
    /// It holds keys or values of a plan, so it must pass the redaction.
    FromValues(String),
}

impl Wording {
    /// For a single line, which has no room for edits.
    pub fn first_step(&self) -> &str {
        match self.0.first() {
            Some(Phrase::Fixed(text)) => text,
            _ => "by hand (-v says how)",
        }
    }

    pub fn text(&self) -> String {
        self.0.iter().map(|(Phrase::Fixed(text) | Phrase::FromValues(text))| text.as_str()).collect()
    }
}

impl Cure {
    pub fn texts_from_values(&mut self) -> impl Iterator<Item = &mut String> {
        let phrases = self.own.0.iter_mut().chain(self.shared.iter_mut().flat_map(|it| &mut it.0));
        phrases.filter_map(|phrase| match phrase {
            Phrase::FromValues(text) => Some(text),
            Phrase::Fixed(_) => None,
        })
    }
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
    /// Noise that nothing in the source gives rise to.
    Nothing,
    Format,
    Upgrade(Upgrade),
    /// With the provider release that would also do.
    Order(Option<Upgrade>),
    Respell,
    Adopt {
        /// Whether `align` needs `--previous` for it.
        needs_proof: bool,
    },
    /// Why `align` never takes the API's value here. The author may.
    Refused(&'static str),
    /// What to do, where the API's value is not the one to write.
    Advice(Cow<'static, str>),
}

/// What else the choice of a cure depends on.
#[derive(Debug, Default)]
pub struct Case {
    /// Where the lead is for only a part of the attribute, the paths of that part.
    pub part: Option<Vec<String>>,
    pub ignoring: Ignoring,
    /// The last resort.
    pub rows: Vec<RowDraft>,
    /// The call of the downloaded module that holds the resource.
    pub remote_call: Option<String>,
}

/// When to recommend `ignore_changes`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ignoring {
    #[default]
    Never,
    /// If `align` finds no literal to edit, and suggests it.
    IfSuggested,
    /// After the lead, in case something else owns the value.
    Second,
    /// In place of the lead, since a value that is taken would not stay.
    First,
}

/// An `[[accept]]` row, less its address.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RowDraft {
    pub attribute: String,
    /// `None` for any difference.
    pub when: Option<HintKind>,
    pub reason: &'static str,
}

impl Lead {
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
            _ if is_drift => Self::Nothing,
            (Holds::Sorted | Holds::BackupSchedule | Holds::AzureParameterValues, _) => Self::Format,
            _ if returns(Traits::SINGLE_VALUE, Respelling::ScalarOrList) => Self::Format,
            _ if returns(Traits::QUOTED_VALUE, Respelling::Quoting) => Self::Format,
            (Holds::GooglePolicy | Holds::SecurityGroupRules | Holds::InlinePolicies, _) => Self::Nothing,
            _ if spelled.contains(&Respelling::EmptySid) => Self::Adopt { needs_proof: false },
            _ if spelled.iter().any(|respelling| *respelling != Respelling::Order) => Self::Respell,
            _ if only_order || spelled.contains(&Respelling::Order) => Self::Order(row.fixed_in.map(release)),
            _ => Self::Nothing,
        }
    }

    /// The run of `align` that delivers it, or that tells where to edit by hand.
    pub fn run(&self) -> Option<AlignRun> {
        match self {
            Self::Order(_) => Some(AlignRun::Order),
            Self::Respell => Some(AlignRun::Values),
            Self::Adopt { .. } | Self::Refused(_) => Some(AlignRun::NamedValues),
            Self::Nothing | Self::Format | Self::Upgrade(_) | Self::Advice(_) => None,
        }
    }
}
