//! The tables that `tools/audit` generates from the providers. Only reviews of plans and states read them.

use std::sync::LazyLock;

use super::{Holds, Rewrite, Row, Table, data_lines};

pub(super) const SENSITIVE: [&str; 3] = [
    include_str!("aws-sensitive.tsv"),
    include_str!("azurerm-sensitive.tsv"),
    include_str!("google-sensitive.tsv"),
];

const SPELLINGS: [&str; 3] = [
    include_str!("aws-spellings.tsv"),
    include_str!("azurerm-spellings.tsv"),
    include_str!("google-spellings.tsv"),
];

/// The arguments whose JSON layout or letter case the provider itself ignores.
pub(super) static IGNORED_SPELLINGS: LazyLock<Table> =
    LazyLock::new(|| SPELLINGS.into_iter().flat_map(data_lines).filter_map(parse).collect());

fn parse(line: &'static str) -> Option<Row> {
    let (resource_type, rest) = line.split_once('\t')?;
    let (attribute, holds) = rest.split_once('\t')?;
    Some(Row::new(resource_type.into(), attribute.into(), Holds::named(holds)?, Rewrite::Unknown))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::Catalog;

    #[test]
    fn every_line_is_a_row_and_a_curated_one_comes_first() {
        let catalog = Catalog::default();
        for line in SPELLINGS.into_iter().flat_map(data_lines) {
            let row = parse(line).unwrap_or_else(|| panic!("malformed row: {line}"));
            assert!(matches!(row.holds, Holds::Json | Holds::Caseless), "{line}");
            let used = catalog.rows_to_compare(&row.resource_type).find(|it| it.attribute == row.attribute);
            assert_eq!(used, Some(catalog.row(&row.resource_type, &row.attribute).unwrap_or(&row)), "{line}");
        }
    }

    #[test]
    fn the_formatter_sees_no_generated_row() {
        let catalog = Catalog::default();
        assert!(catalog.rows_to_compare("azurerm_resource_group").any(|row| row.attribute == "location"));
        assert_eq!(catalog.rows_of("azurerm_resource_group").count(), 0);
    }
}
