//! `tfnorm learn`: `[[list]]` rows from a provider's schema.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use clap::Args;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::Context;
use crate::catalog::Holds;
use crate::cli::input::Input;
use crate::cli::{Failure, Status};
use crate::lang::Argument;
use crate::project::{Overrides, Selected, Selection};
use crate::syntax::Kind;
use crate::workspace::{FileKind, Files, SourceFile};

const SCHEMA_COMMAND: &str = "terraform providers schema -json";

#[derive(Args)]
#[command(after_help = "Example: terraform providers schema -json | tfnorm learn >> tfnorm.toml")]
pub struct LearnArgs {
    /// The output of `terraform providers schema -json`; standard input by default
    #[arg(value_name = "FILE")]
    schema: Option<PathBuf>,
    /// The folder whose files are searched for arguments
    #[arg(long, value_name = "DIR", default_value = ".")]
    source: PathBuf,
}

#[derive(Deserialize)]
struct Schemas<'j> {
    #[serde(borrow)]
    provider_schemas: BTreeMap<String, Provider<'j>>,
}

/// A provider has thousands of types, so each is decoded only if it is used.
#[derive(Deserialize)]
struct Provider<'j> {
    #[serde(borrow, default)]
    resource_schemas: BTreeMap<String, &'j RawValue>,
    #[serde(borrow, default)]
    data_source_schemas: BTreeMap<String, &'j RawValue>,
}

pub(super) fn run(args: &LearnArgs, cx: &Context<'_>) -> Result<Status, Failure> {
    let Input { name, text } = Input::read(args.schema.as_deref(), "learn", SCHEMA_COMMAND)?;
    let schemas: Schemas<'_> = serde_json::from_str(&text).map_err(|error| {
        let cause = if error.is_data() { "it holds no provider schemas".into() } else { error.to_string() };
        Failure(format!("{name}: {cause}; run `{SCHEMA_COMMAND}` in an initialised folder"))
    })?;
    let configs = cx.configs(Overrides::default())?;
    let Selected { jobs, mut errors, .. } =
        Selection::new(&cx.disk, &configs, false).of_paths(std::slice::from_ref(&args.source));

    let mut used = BTreeMap::<String, BTreeSet<String>>::new();
    for job in jobs.into_iter().filter(|job| FileKind::of(&job.path) == FileKind::Configuration) {
        let file = SourceFile::new(job.path.clone(), cx.disk.read(&job.path));
        let Ok(tree) = file.tree().inspect_err(|error| errors.push((*error).clone())) else { continue };
        for argument in tree.nodes().filter(|node| node.kind() == Kind::Attribute).filter_map(Argument::of) {
            let resource_type = argument.resource.resource_type();
            let row = |path: &str| job.config.settings.catalog.row(&resource_type, path);
            let has_no_rule = |path: &String| row(path).is_none_or(|row| row.holds == Holds::Unordered);
            let paths = list_paths(&argument).chain([argument.path.clone()]).filter(has_no_rule);
            used.entry(resource_type.to_string()).or_default().extend(paths);
        }
    }
    let mut rows = String::new();
    for (resource_type, paths) in &used {
        let candidates = schemas.of_type(resource_type);
        // Two providers may define one type, and then both must agree.
        let is_set_everywhere =
            |path: &&String| !candidates.is_empty() && candidates.iter().all(|schema| is_set(schema, path));
        for path in paths.iter().filter(is_set_everywhere) {
            let [resource_type, path] =
                [resource_type, path].map(|text| serde_json::Value::from(text.as_str()));
            rows += &format!("\n[[list]]\ntype = {resource_type}\nattribute = {path}\n");
        }
    }
    if rows.is_empty() && errors.is_empty() {
        cx.terminal.hint("no set-typed argument is in use that tfnorm does not know already");
    }
    cx.terminal.print(rows)?;
    for error in &errors {
        cx.terminal.error(&cx.failure(error).0);
    }
    Ok(if errors.is_empty() { Status::Clean } else { Status::Failed })
}

/// The path of each list in an argument: `rule.ports` in `rule = [{ ports = [80] }]`.
fn list_paths(argument: &Argument<'_>) -> impl Iterator<Item = String> {
    argument.member.subtree().filter(|node| node.kind() == Kind::List).filter_map(|list| {
        let entries = list.ancestors().filter(|outer| outer.kind() == Kind::Entry);
        let keys: Vec<_> = entries.map(|entry| entry.key()).collect::<Option<_>>()?;
        Some(keys.iter().rfold(argument.path.clone(), |path, key| format!("{path}.{key}")))
    })
}

impl Schemas<'_> {
    fn of_type(&self, resource_type: &str) -> Vec<serde_json::Value> {
        let schemas =
            self.provider_schemas.values().filter_map(|provider| match resource_type.strip_prefix("data.") {
                Some(data_source) => provider.data_source_schemas.get(data_source),
                None => provider.resource_schemas.get(resource_type),
            });
        schemas.map(|schema| serde_json::from_str(schema.get()).unwrap_or_default()).collect()
    }
}

fn is_set(schema: &serde_json::Value, path: &str) -> bool {
    let mut block = &schema["block"];
    let mut names = path.split('.').peekable();
    while let Some(name) = names.next_if(|name| block["block_types"].get(name).is_some()) {
        block = &block["block_types"][name]["block"];
    }
    let Some(mut attribute) = names.next().map(|name| &block["attributes"][name]) else { return false };
    while let Some(name) = names.next_if(|_| attribute.get("nested_type").is_some()) {
        attribute = &attribute["nested_type"]["attributes"][name];
    }
    // An attribute that is a collection of objects may be written as blocks.
    let value_type = names.fold(&attribute["type"], |outer, name| &outer[1][1][name]);
    value_type[0] == "set" || attribute["nested_type"]["nesting_mode"] == "set"
}
