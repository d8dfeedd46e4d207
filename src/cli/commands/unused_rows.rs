//! The rows of tfnorm.toml that matched nothing in a run, which `-v` names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Context;
use crate::catalog::type_matches;
use crate::cli::output::shown;
use crate::lang::Symbol;
use crate::plan::PlanReport;
use crate::project::Config;
use crate::syntax::Node;
use crate::text::printable;
use crate::tfjson::Plan;
use crate::value::Value;
use crate::workspace::{FileKind, Files, SourceFile};

/// Each row by its file and line, with its table and whether it has matched.
#[derive(Default)]
pub struct UnusedRows(BTreeMap<(PathBuf, usize), (&'static str, bool)>);

impl UnusedRows {
    pub fn see_plan(&mut self, config: &Config, plan: &Plan<'_>, report: &PlanReport) {
        for (index, row) in config.row_places.iter().enumerate() {
            let (_, is_used) = self.0.entry((config.path.clone(), row.line)).or_insert((row.table, false));
            *is_used |= match &row.argument {
                // A plan lists no data source that it has read.
                Some((pattern, _)) if pattern.starts_with("data.") => true,
                Some((pattern, path)) => plan.all_resources().any(|resource| {
                    let has_it = |side: &Value| has_attribute(side, path);
                    type_matches(pattern, &resource.resource_type)
                        && resource
                            .values()
                            .is_ok_and(|change| has_it(&change.before) || has_it(&change.after))
                }),
                None => report.used_accept_rows.contains(&index),
            };
        }
    }

    pub fn see_file(&mut self, config: &Config, files: &dyn Files, path: &Path) {
        if config.row_places.is_empty() || FileKind::of(path) != FileKind::Configuration {
            return;
        }
        let file = SourceFile::new(path.into(), files.read(path));
        for row in &config.row_places {
            let Some((pattern, path)) = &row.argument else { continue };
            let (_, is_used) = self.0.entry((config.path.clone(), row.line)).or_insert((row.table, false));
            let sets_it = |block: Node<'_>| {
                Symbol::defined_by(block).is_some_and(|it| type_matches(pattern, &it.resource_type()))
                    && has_argument(block, path)
            };
            *is_used = *is_used || file.tree().is_ok_and(|tree| tree.root().members().any(sets_it));
        }
    }

    pub(super) fn print(&self, cx: &Context<'_>) {
        for ((path, line), (table, _)) in self.0.iter().filter(|(_, (_, is_used))| !is_used) {
            let path = shown(path, &cx.disk.working_folder);
            cx.terminal.eprint(&format!(
                "note: {}:{line}: this [[{table}]] row matched nothing\n",
                printable(&path)
            ));
        }
    }
}

fn has_attribute(value: &Value, path: &str) -> bool {
    let (first, rest) = path.split_once('.').unwrap_or((path, ""));
    let is_there =
        |inner: &Value| if rest.is_empty() { *inner != Value::Null } else { has_attribute(inner, rest) };
    value.get(first).is_some_and(is_there) || value.items().iter().any(|item| has_attribute(item, path))
}

fn has_argument(block: Node<'_>, path: &str) -> bool {
    let (first, rest) = path.split_once('.').unwrap_or((path, ""));
    block.members().any(|member| match member.as_dynamic_block() {
        Some(dynamic) => {
            dynamic.name == first
                && (rest.is_empty() || dynamic.content.is_some_and(|it| has_argument(it, rest)))
        }
        // What is inside an argument's value is not looked at.
        None => {
            member.name() == first
                && (rest.is_empty() || member.value().is_some() || has_argument(member, rest))
        }
    })
}
