//! What is known about one resource argument.

use std::borrow::Cow;

use super::{Holds, Upgrade, Version};

/// The provider that a resource type belongs to, such as `aws`.
pub fn provider_of(resource_type: &str) -> &str {
    resource_type.trim_start_matches("data.").split('_').next().unwrap_or_default()
}

/// Whether a resource type fits a pattern, in which one `*` stands for any text.
pub fn type_matches(pattern: &str, resource_type: &str) -> bool {
    pattern.split_once('*').map_or(pattern == resource_type, |(start, end)| {
        resource_type.strip_prefix(start).is_some_and(|rest| rest.ends_with(end))
    })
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
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "none" => Self::None,
            "none-or-replace" => Self::NoneOrReplace,
            "update" => Self::Update,
            "replace" => Self::Replace,
            "-" => Self::Unknown,
            _ => return None,
        })
    }
}

bitflags::bitflags! {
    /// What a service does to the policies it stores. `arguments.tsv` spells them like `single-value`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traits: u8 {
        /// Returns a one-item list as a scalar.
        const SINGLE_VALUE = 1;
        /// Returns booleans and numbers as strings.
        const QUOTED_VALUE = 2;
        /// Adds a `Version` that the provider then sees as a difference.
        const NEEDS_VERSION = 4;
        /// Expands `execute-api:/` to a full ARN.
        const EXPANDS_EXECUTE_API = 8;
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
        Self::new(resource_type.into(), attribute.into(), holds, Rewrite::None)
    }

    pub(super) fn new(
        resource_type: Cow<'static, str>,
        attribute: Cow<'static, str>,
        holds: Holds,
        rewrite: Rewrite,
    ) -> Self {
        Self {
            resource_type,
            attribute,
            holds,
            rewrite,
            older: None,
            traits: Traits::empty(),
            is_set: false,
            fixed_in: None,
        }
    }

    /// Reads one line of the catalogue file. A row without evidence is no row.
    pub(super) fn parse(line: &'static str) -> Option<Self> {
        let mut cells = line.split('\t');
        let mut cell = || cells.next().filter(|cell| !cell.is_empty());
        let mut row =
            Self::new(cell()?.into(), cell()?.into(), Holds::named(cell()?)?, Rewrite::named(cell()?)?);
        let older = cell()?;
        if older != "-" {
            let (version, rewrite) = older.strip_prefix('<')?.split_once(':')?;
            row.older = Some((Version::parse(version)?, Rewrite::named(rewrite)?));
        }
        for name in cell()?.split(',').filter(|name| *name != "-") {
            match name.split_once(':') {
                Some(("fixed-in", version)) => row.fixed_in = Some(Version::parse(version)?),
                None if name == "set" => row.is_set = true,
                _ => row.traits |= Traits::from_name(&name.to_ascii_uppercase().replace('-', "_"))?,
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
