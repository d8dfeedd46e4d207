//! Knowledge of resource arguments and module inputs: the built-in rows and the user's own.

mod access;
mod access_words;
pub mod echoes;
mod generated;
mod grants;
mod holds;
mod module_input;
mod providers;
mod review;
mod row;
mod secrets;
mod set_blocks;
mod source;
mod version;

use std::sync::LazyLock;

use foldhash::HashMap;

pub use access::{Access, AccessKind, AccessRows, is_in_user_map};
pub use grants::{holds_grant, is_grant, is_granting_key, is_iam_policy};
pub use holds::{Holds, Property};
pub use module_input::{InputStep, ModuleInput};
pub use providers::ProviderFacts;
pub use review::{ReviewRows, overlap};
pub use row::{Rewrite, Row, Traits, organizations_type_is_iam, provider_of, type_matches};
pub use secrets::{
    has_known_secrets, is_declared_secret, is_marked_but_plain, is_secret_name, may_be_marked_but_plain,
};
pub use set_blocks::are_blocks_a_set;
pub use source::ModuleSource;
pub use version::{Upgrade, Version};

static BUILT_IN: LazyLock<Table> = LazyLock::new(|| built_in_lines().filter_map(Row::parse).collect());

fn built_in_lines() -> impl Iterator<Item = &'static str> {
    data_lines(include_str!("arguments.tsv"))
}

fn data_lines(table: &'static str) -> impl Iterator<Item = &'static str> {
    table.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

#[derive(Debug, Default)]
struct Table {
    by_type: HashMap<std::borrow::Cow<'static, str>, Vec<Row>>,
    /// Each with the offset of its `*`.
    with_wildcard: Vec<(usize, Row)>,
}

impl FromIterator<Row> for Table {
    fn from_iter<I: IntoIterator<Item = Row>>(rows: I) -> Self {
        let mut table = Self::default();
        for row in rows {
            if let Some(star) = row.resource_type.find('*') {
                table.with_wildcard.push((star, row));
            } else {
                table.by_type.entry(row.resource_type.clone()).or_default().push(row);
            }
        }
        table
    }
}

impl Table {
    fn rows_of<'a>(&'a self, resource_type: &str) -> impl Iterator<Item = &'a Row> {
        let exact = self.by_type.get(resource_type).into_iter().flatten();
        let covering = self.with_wildcard.iter().filter(move |(star, row)| {
            let (pattern, name) = (row.resource_type.as_bytes(), resource_type.as_bytes());
            // The last byte before the star rules most types out, and this runs for every block.
            (*star == 0 || name.get(star - 1) == pattern.get(star - 1))
                && name
                    .strip_prefix(&pattern[..*star])
                    .is_some_and(|rest| rest.ends_with(&pattern[star + 1..]))
        });
        exact.chain(covering.map(|(_, row)| row))
    }
}

/// The built-in rows, and those of one `tfnorm.toml`.
#[derive(Debug)]
pub struct Catalog {
    user: Table,
    user_inputs: Vec<ModuleInput>,
}

impl Default for Catalog {
    fn default() -> Self {
        Self::with_user_rows([])
    }
}

impl Catalog {
    pub fn with_user_rows(rows: impl IntoIterator<Item = Row>) -> Self {
        Self { user: rows.into_iter().collect(), user_inputs: Vec::new() }
    }

    pub fn with_user_inputs(self, user_inputs: Vec<ModuleInput>) -> Self {
        Self { user_inputs, ..self }
    }

    /// Every row of a resource type (`data.` before a data source), the user's first.
    pub fn rows_of<'a>(&'a self, resource_type: &str) -> impl Iterator<Item = &'a Row> {
        self.user.rows_of(resource_type).chain(BUILT_IN.rows_of(resource_type))
    }

    /// The same, followed by the generated rows, which tell what is noise and allow no rewrite.
    pub fn rows_to_compare<'a>(&'a self, resource_type: &str) -> impl Iterator<Item = &'a Row> {
        self.rows_of(resource_type).chain(generated::IGNORED_SPELLINGS.rows_of(resource_type))
    }

    /// The row for an argument, by its dotted path without indices.
    pub fn row(&self, resource_type: &str, attribute: &str) -> Option<&Row> {
        self.rows_of(resource_type).find(|row| row.attribute == attribute)
    }

    /// The readers that an input has in the releases that a call allows. A user's row replaces the built-in ones
    /// of its path.
    pub fn module_inputs(&self, source: &ModuleSource, name: &str) -> Vec<&ModuleInput> {
        let own = self.user_inputs.iter().filter(|input| {
            input.module.address == source.address
                && input.name() == name
                && input.releases().covers(&source.releases)
        });
        // An overlap is enough, because a release outside all rows of a built-in input does not take that input.
        let built_in = module_input::built_in_inputs(source).iter().filter(|input| {
            input.name() == name
                && input.releases().overlaps(&source.releases)
                && own.clone().all(|own| own.path != input.path)
        });
        own.clone().chain(built_in).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_is_a_row_and_none_is_shadowed() {
        for line in built_in_lines() {
            let row = Row::parse(line).unwrap_or_else(|| panic!("malformed row: {line}"));
            assert_eq!(Catalog::default().row(&row.resource_type, &row.attribute), Some(&row));
        }
    }

    #[test]
    fn a_row_needs_its_type_and_its_full_path() {
        let catalog = Catalog::default();
        let holds = |kind, path| catalog.row(kind, path).map(|row| row.holds);
        assert_eq!(holds("aws_iam_role", "inline_policy.policy"), Some(Holds::Policy));
        assert_eq!(holds("aws_iam_role", "policy"), None);
        assert_eq!(holds("google_project_iam_binding", "members"), Some(Holds::Sorted));
        assert_eq!(holds("google_project_iam_member", "members"), None);
    }
}
