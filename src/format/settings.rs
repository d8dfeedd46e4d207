//! What a run of the formatter is allowed to do.

use super::Rule;
use crate::catalog::Catalog;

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
