//! `tfnorm.toml` as it is written.

use std::ops::Range;

use serde::Deserialize;
use toml::Spanned;

use crate::catalog::{Catalog, Holds, ModuleInput, ModuleSource, Row};
use crate::format::{Edition, Rule};
use crate::plan::{AcceptRow, AcceptScope, Accepts, HintKind};
use crate::syntax::SyntaxError;
use crate::text::{LineIndex, is_name_byte};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct ConfigFile {
    pub edition: Option<Edition>,
    pub exclude: Vec<Spanned<String>>,
    pub policy_files: Vec<Spanned<String>>,
    pub select: Option<Vec<Rule>>,
    pub extend_select: Vec<Rule>,
    pub ignore: Vec<Rule>,
    pub r#unsafe: bool,
    list: Vec<Spanned<UserRow>>,
    policy: Vec<Spanned<UserRow>>,
    accept: Vec<Spanned<UserAcceptRow>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct UserAcceptRow {
    r#type: Option<Spanned<String>>,
    address: Option<Spanned<String>>,
    attribute: Option<Spanned<String>>,
    when: Spanned<String>,
    reason: Spanned<String>,
}

/// A row of tfnorm.toml, by which `-v` can say that it matched nothing.
pub struct RowPlace {
    pub table: &'static str,
    pub line: usize,
    /// The type and the attribute of a `[[list]]` or a `[[policy]]`.
    pub argument: Option<(String, String)>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct UserRow {
    r#type: Option<Spanned<String>>,
    module: Option<Spanned<String>>,
    version: Option<Spanned<String>>,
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

    /// The built-in catalogue with the user's own rows. One that could never match is an error.
    pub fn catalog(&self) -> Result<Catalog, SyntaxError> {
        let (mut rows, mut inputs) = (Vec::new(), Vec::new());
        let lists = self.list.iter().map(|row| (row, Holds::Sorted));
        for (table, holds) in lists.chain(self.policy.iter().map(|row| (row, Holds::Policy))) {
            let row = table.get_ref();
            match (&row.r#type, &row.module, &row.version) {
                (Some(resource_type), None, None) => rows.push(row.of_resource(resource_type, holds)?),
                (None, Some(module), _) => inputs.push(row.of_module(module, holds)?),
                (Some(_), None, Some(version)) => {
                    return Err(expected(version, "`version` only beside `module`"));
                }
                _ => return Err(expected(table, "either `type` or `module` in this row")),
            }
        }
        Ok(Catalog::with_user_rows(rows).with_user_inputs(inputs))
    }

    pub fn accept_rows(&self) -> Result<Vec<AcceptRow>, SyntaxError> {
        self.accept.iter().map(accept_row).collect()
    }

    /// The `[[accept]]` rows in their order, and then the rows that name a resource's argument.
    pub fn row_places(&self, text: &[u8]) -> Vec<RowPlace> {
        let line = |span: Range<usize>| LineIndex::new(text).locate(span.start).0;
        let mut places = Vec::from_iter(self.accept.iter().map(|row| RowPlace {
            table: "accept",
            line: line(row.span()),
            argument: None,
        }));
        for (table, rows) in [("list", &self.list), ("policy", &self.policy)] {
            for row in rows {
                let Some(resource_type) = &row.get_ref().r#type else { continue };
                let argument =
                    Some((resource_type.get_ref().clone(), row.get_ref().attribute.get_ref().clone()));
                places.push(RowPlace { table, line: line(row.span()), argument });
            }
        }
        places
    }
}

fn accept_row(table: &Spanned<UserAcceptRow>) -> Result<AcceptRow, SyntaxError> {
    let row = table.get_ref();
    let scope = match (&row.r#type, &row.address) {
        (Some(pattern), None) if is_type(pattern.get_ref()) => AcceptScope::Type(pattern.get_ref().clone()),
        (Some(pattern), None) => {
            return Err(expected(
                pattern,
                "a resource type such as `github_repository`, with at most one `*`",
            ));
        }
        (None, Some(address)) if address.get_ref().contains('.') => {
            AcceptScope::Address(address.get_ref().clone())
        }
        (None, Some(address)) => {
            return Err(expected(
                address,
                "the address of a resource or a module, such as `aws_instance.web`",
            ));
        }
        _ => return Err(expected(table, "either `type` or `address` in this row")),
    };
    let accepts = match (&row.attribute, row.when.get_ref().as_str()) {
        (None, "replace") => Accepts::Replacement,
        (Some(attribute), "replace") => {
            return Err(expected(
                attribute,
                "no `attribute` beside `when = \"replace\"`, which is about the whole resource",
            ));
        }
        (None, _) => return Err(expected(table, "an `attribute` in this row, or `when = \"replace\"`")),
        (Some(attribute), _) => accepted_difference(attribute, &row.when)?,
    };
    let reason = row.reason.get_ref().split_whitespace().collect::<Vec<_>>().join(" ");
    if reason.is_empty() {
        return Err(expected(&row.reason, "the reason why this difference is accepted"));
    }
    Ok(AcceptRow { scope, accepts, reason })
}

fn accepted_difference(attribute: &Spanned<String>, when: &Spanned<String>) -> Result<Accepts, SyntaxError> {
    let path = attribute.get_ref();
    // The key of a map may be any text, as in `labels.app.kubernetes.io/name`.
    if !path.split('.').next().is_some_and(is_path) || path.contains('[') || path.ends_with('.') {
        return Err(expected(
            attribute,
            "an attribute's path: names and keys joined by dots, without indices",
        ));
    }
    let kind = HintKind::ALL.into_iter().find(|kind| kind.name() == when.get_ref());
    if kind.is_none() && when.get_ref() != "any" {
        let kinds = HintKind::ALL.map(|kind| format!("`{}`", kind.name())).join(", ");
        return Err(expected(when, &format!("`any` or one of {kinds}")));
    }
    Ok(Accepts::Difference { attribute: path.clone(), when: kind })
}

impl UserRow {
    fn of_resource(&self, resource_type: &Spanned<String>, holds: Holds) -> Result<Row, SyntaxError> {
        if !is_type(resource_type.get_ref()) {
            let what = "a resource type such as `github_repository`, with `data.` before a data source \
                        and at most one `*`";
            return Err(expected(resource_type, what));
        }
        if !is_path(self.attribute.get_ref()) {
            let what = "an argument's path: names joined by dots, without indices or `dynamic`";
            return Err(expected(&self.attribute, what));
        }
        Ok(Row::from_user(resource_type.get_ref().clone(), self.attribute.get_ref().clone(), holds))
    }

    fn of_module(&self, module: &Spanned<String>, holds: Holds) -> Result<ModuleInput, SyntaxError> {
        let source = |version| ModuleSource::parse(module.get_ref(), version);
        let what = "a registry or Git address such as `example/network/aws`; a local module needs no row";
        let mut known = source(None).ok_or_else(|| expected(module, what))?;
        if let Some(version) = &self.version {
            let what = "a version constraint such as `>= 2.0, < 3.0`";
            known = source(Some(version.get_ref())).ok_or_else(|| expected(version, what))?;
        }
        let path = self.attribute.get_ref();
        if !is_input_path(path) {
            let what = "an input's name, then keys, joined by dots, with `*` for any item or key";
            return Err(expected(&self.attribute, what));
        }
        Ok(ModuleInput::from_user(known, path.clone(), holds))
    }
}

fn expected<T>(found: &Spanned<T>, what: &str) -> SyntaxError {
    SyntaxError::new(found.span().start, format!("expected {what}"))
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

fn is_input_path(path: &str) -> bool {
    !path.starts_with('*') && path.split('.').all(|step| step == "*" || is_path(step))
}

/// The commonest slips, which serde words in its own terms.
fn in_plain_words(message: &str, text: &str, span: Range<usize>) -> String {
    match (message.ends_with("expected a sequence"), text.get(span).unwrap_or_default()) {
        (true, string) if string.starts_with(['"', '\'']) => format!("expected a list; write [{string}]"),
        (true, table @ ("[list]" | "[policy]" | "[accept]")) => {
            format!("each row is a table in a list; write [{table}]")
        }
        (true, _) => message.replace("a sequence", "a list"),
        (false, _) => message.replace("unknown variant", "unknown rule"),
    }
}
