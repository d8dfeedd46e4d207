//! What a run of the formatter is allowed to do.

use super::Rule;
use crate::catalog::Catalog;

/// A set of rewrites that never grows, so that a repository which passes `--check` goes on passing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(try_from = "toml::Value")]
pub enum Edition {
    One = 1,
    Two = 2,
}

impl std::str::FromStr for Edition {
    type Err = String;

    fn from_str(number: &str) -> Result<Self, String> {
        match number {
            "1" => Ok(Self::One),
            "2" => Ok(Self::Two),
            _ => Err(format!("unknown edition `{number}`; this release of tfnorm has editions 1 and 2")),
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
    /// `None` if the user chose none, which means the first.
    pub edition: Option<Edition>,
    pub rules: Vec<Rule>,
    /// Whether rewrites that may plan one in-place update are made.
    pub allows_unsafe: bool,
    pub catalog: Catalog,
}

impl Settings {
    pub fn enables(&self, rule: Rule) -> bool {
        self.rules.contains(&rule)
    }

    /// Whether values are followed through loops, into modules and from Terragrunt's inputs.
    pub fn reaches_further(&self) -> bool {
        self.edition == Some(Edition::Two)
    }
}
