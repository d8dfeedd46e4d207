//! What a run of the formatter is allowed to do.

use super::Rule;
use crate::catalog::Catalog;

/// The number by which a project pins the canonical form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(try_from = "toml::Value")]
pub enum Edition {
    /// It is still read where users stored it, and means the same as the second.
    One,
    Two,
}

impl std::str::FromStr for Edition {
    type Err = String;

    fn from_str(number: &str) -> Result<Self, String> {
        match number {
            "1" => Ok(Self::One),
            "2" => Ok(Self::Two),
            _ => Err(format!("unknown edition `{number}`; this release of tfnorm has edition 2")),
        }
    }
}

impl TryFrom<toml::Value> for Edition {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        value
            .as_integer()
            .ok_or("the edition is a number without quotes, such as `edition = 2`")?
            .to_string()
            .parse()
    }
}

#[derive(Debug)]
pub struct Settings {
    pub rules: Vec<Rule>,
    /// Whether rewrites that may plan one in-place update are made.
    pub allows_unsafe: bool,
    pub catalog: Catalog,
}

impl Settings {
    pub fn enables(&self, rule: Rule) -> bool {
        self.rules.contains(&rule)
    }
}
