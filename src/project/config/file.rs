//! `tfnorm.toml` as it is written.

use std::ops::Range;

use serde::Deserialize;
use toml::Spanned;

use crate::catalog::{Holds, Row};
use crate::format::Rule;
use crate::syntax::SyntaxError;
use crate::text::is_name_byte;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ConfigFile {
    pub exclude: Vec<Spanned<String>>,
    pub policy_files: Vec<Spanned<String>>,
    pub select: Option<Vec<Rule>>,
    pub extend_select: Vec<Rule>,
    pub ignore: Vec<Rule>,
    pub r#unsafe: bool,
    list: Vec<UserRow>,
    policy: Vec<UserRow>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct UserRow {
    r#type: Spanned<String>,
    attribute: Spanned<String>,
}

impl ConfigFile {
    pub fn parse(bytes: &[u8]) -> Result<Self, SyntaxError> {
        SyntaxError::check_readable(bytes)?;
        let text = std::str::from_utf8(bytes)
            .map_err(|error| SyntaxError::new(error.valid_up_to(), "this byte is not UTF-8"))?;
        toml::from_str(text).map_err(|error| {
            let span = error.span().unwrap_or_default();
            SyntaxError::new(span.start, in_plain_words(error.message().trim_end(), text, span))
        })
    }

    /// The user's own catalogue rows. One that could never match is an error.
    pub fn rows(&self) -> Result<Vec<Row>, SyntaxError> {
        let lists = self.list.iter().map(|row| (row, Holds::Sorted));
        let rows = lists.chain(self.policy.iter().map(|row| (row, Holds::Policy)));
        rows.map(|(row, holds)| {
            let expected = "a resource type such as `github_repository`, with `data.` before a data source \
                            and at most one `*`";
            let resource_type = checked(&row.r#type, is_type, expected)?;
            let expected = "an argument's path: names joined by dots, without indices or `dynamic`";
            Ok(Row::from_user(resource_type, checked(&row.attribute, is_path, expected)?, holds))
        })
        .collect()
    }
}

fn checked(
    text: &Spanned<String>,
    is_valid: fn(&str) -> bool,
    expected: &str,
) -> Result<String, SyntaxError> {
    if is_valid(text.get_ref()) {
        return Ok(text.get_ref().clone());
    }
    Err(SyntaxError::new(text.span().start, format!("expected {expected}")))
}

fn is_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(is_name_byte)
}

fn is_type(resource_type: &str) -> bool {
    is_name(&resource_type.strip_prefix("data.").unwrap_or(resource_type).replacen('*', "_", 1))
}

fn is_path(path: &str) -> bool {
    let is_step = |name: &str| is_name(name) && name.parse::<usize>().is_err();
    path.split('.').all(is_step) && !path.rsplit('.').skip(1).any(|block| block == "dynamic")
}

/// The commonest slips, which serde words in its own terms.
fn in_plain_words(message: &str, text: &str, span: Range<usize>) -> String {
    match (message.ends_with("expected a sequence"), text.get(span).unwrap_or_default()) {
        (true, string) if string.starts_with(['"', '\'']) => format!("expected a list; write [{string}]"),
        (true, table @ ("[list]" | "[policy]")) => format!("each row is a table in a list; write [{table}]"),
        (true, _) => message.replace("a sequence", "a list"),
        (false, _) => message.replace("unknown variant", "unknown rule"),
    }
}
