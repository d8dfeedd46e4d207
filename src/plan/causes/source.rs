//! What the `.tf` files add to a plan: locals, dynamic blocks, function names and computed indices.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use super::reads::{Reads, Template, split_position};
use crate::lang::{Function, Reference, Step, Symbol};
use crate::paths::{self, terragrunt_source};
use crate::syntax::{Kind, Node};
use crate::value::Value;
use crate::workspace::{Files, Site, Workspace, local_folder, normalize_path};

/// The root module that was planned. Its files are read only if a value is unknown.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub files: &'a dyn Files,
    /// An absolute path. It may be a Terragrunt unit, which names the root module.
    pub root: &'a Path,
}

pub struct SourceModules<'a> {
    workspace: Workspace<'a>,
    root: &'a Path,
    root_module: OnceCell<PathBuf>,
}

impl<'a> SourceModules<'a> {
    pub fn new(source: Source<'a>) -> Self {
        Self { workspace: paths::workspace(source.files), root: source.root, root_module: OnceCell::new() }
    }

    pub fn root_module(&self) -> &Path {
        self.root_module.get_or_init(|| {
            terragrunt_source(self.workspace.files(), self.root).unwrap_or_else(|| self.root.into())
        })
    }

    /// The folder of a called module. `key` is the dotted names of the calls that lead to it.
    pub fn called_folder(&self, caller: &Path, source: &str, key: &str) -> Option<PathBuf> {
        if let Some(folder) = local_folder(caller, source) {
            return Some(folder);
        }
        let manifest =
            self.workspace.module(&self.root.join(".terraform/modules")).open("modules.json".as_ref());
        let manifest = Value::parse(std::str::from_utf8(manifest.text().ok()?).ok()?).ok()?;
        let module =
            manifest.at("Modules").items().iter().find(|module| module.at("Key").as_str() == Some(key))?;
        Some(normalize_path(&self.root.join(module.at("Dir").as_str()?)))
    }

    /// The definition of `local.x`, `module.x`, `output.x` or a resource.
    pub fn definition(&self, folder: &Path, address: &str) -> Option<Site> {
        let data = address.strip_prefix("data.");
        let (scope, name) = data.unwrap_or(address).split_once('.')?;
        let symbol = Symbol { is_data: data.is_some(), ..Symbol::new(scope, name) };
        // Terragrunt copies a unit's own files over its module.
        let unit = if folder == self.root_module() { self.root } else { folder };
        [unit, folder].iter().find_map(|folder| self.workspace.module(folder).definition(&symbol))
    }
}

/// Adds what the argument at `path` of a block reads, or with an empty path all that the block reads.
/// Returns whether it is set. `block_name` picks among repeated blocks, and `rest` selects within the value.
pub fn add_argument(
    block: Node<'_>,
    path: &[&str],
    block_name: Option<&str>,
    rest: &[Step],
    reads: &mut Reads,
) -> bool {
    let Some((&first, below)) = path.split_first() else {
        let is_argument =
            |member: &Node<'_>| !matches!(member.name(), "depends_on" | "provider" | "providers");
        block.members().filter(is_argument).for_each(|member| add_all(member, reads));
        return true;
    };
    if let Some(value) = block.attribute(first) {
        add_expression(value, rest, reads);
        return true;
    }
    let mut is_set = false;
    let (position, below) = split_position(below);
    if let Some(position) = position {
        let nested = block.blocks(first).nth(position);
        return nested.is_some_and(|nested| add_argument(nested, below, block_name, rest, reads));
    }
    for nested in block.blocks(first) {
        let name = nested.attribute("name").and_then(Node::constant_string);
        if name.zip(block_name).is_none_or(|(name, wanted)| name == wanted) {
            is_set |= add_argument(nested, below, block_name, rest, reads);
        }
    }
    for dynamic in
        block.blocks("dynamic").filter(|dynamic| dynamic.label(0).is_some_and(|label| label == first))
    {
        for content in dynamic.blocks("content") {
            if add_argument(content, below, block_name, rest, reads) {
                is_set = true;
                dynamic.attribute("for_each").into_iter().for_each(|collection| add_all(collection, reads));
            }
        }
    }
    is_set
}

/// Adds what the part of `expression` that `rest` selects reads.
pub fn add_expression(expression: Node<'_>, rest: &[Step], reads: &mut Reads) {
    let expression = expression.unwrapped();
    let selected = rest.first().and_then(|step| match (expression.kind(), step) {
        (Kind::Map, _) => expression.get(step.key()?),
        (Kind::List, Step::Index(Value::Number(index))) => expression.child(index.as_str().parse().ok()?),
        _ => None,
    });
    if let Some(selected) = selected {
        return add_expression(selected, &rest[1..], reads);
    }
    reads.is_template |= matches!(expression.kind(), Kind::String | Kind::Heredoc);
    add_all(expression, reads);
    // Children come first, so a traversal's own reference is the last one added.
    if let (Some(_), Some(own)) = (reference(expression), reads.references.last_mut()) {
        own.0.extend_from_slice(rest);
    } else {
        reads.fields.extend(rest.iter().filter_map(Step::key).map(str::to_owned));
    }
}

fn add_all(node: Node<'_>, reads: &mut Reads) {
    for node in node.subtree() {
        reads.choosers.extend(chooser_of(node).into_iter().flat_map(Node::subtree).filter_map(reference));
        match node.kind() {
            Kind::Call => reads.functions.push(node.name().trim_start_matches("core::").to_owned()),
            Kind::String => reads.templates.extend(Template::parse(&node.decoded())),
            Kind::Field => reads.fields.push(node.word().to_owned()),
            _ => reads.references.extend(reference(node)),
        }
    }
}

/// The part of an expression that says which value it gives.
fn chooser_of(expression: Node<'_>) -> Option<Node<'_>> {
    match expression.kind() {
        Kind::Conditional | Kind::Directive | Kind::Index => expression.child(0),
        Kind::ForList | Kind::ForMap => expression.as_for()?.filter.map(|_| expression),
        _ => match Function::of(expression)? {
            Function::Element | Function::Lookup => expression.argument(1),
            // Their items say which of them comes first.
            Function::Compact | Function::Distinct | Function::Sort => expression.argument(0),
            _ => None,
        },
    }
}

fn reference(node: Node<'_>) -> Option<Reference> {
    Symbol::referred_to_by(node)?;
    let step = |step: Node<'_>| match (step.kind(), step.child(0).map(Node::unwrapped)) {
        (Kind::Variable | Kind::Field, _) => Step::Name(step.word().to_owned()),
        (Kind::Index, Some(key)) => match (key.kind(), key.word()) {
            (Kind::Number, digits) => Value::parse(digits).map_or(Step::Any, Step::Index),
            (_, "each.key" | "count.index") => Step::OwnKey,
            _ => key.constant_string().map_or(Step::Any, |key| Step::Index(key.into_owned().into())),
        },
        _ => Step::Any,
    };
    Some(Reference(node.children().map(step).collect()))
}

pub fn has_condition(block: Node<'_>) -> bool {
    let mut rules = block.blocks("lifecycle").flat_map(Node::members);
    rules.any(|rule| matches!(rule.name(), "precondition" | "postcondition"))
}

/// Whether `argument` of a block is a `dynamic` block, or a block with one anywhere inside.
pub fn has_dynamic_block(block: Node<'_>, argument: &str) -> bool {
    fn holds_one(block: Node<'_>) -> bool {
        block.blocks("dynamic").next().is_some() || block.children().any(holds_one)
    }
    block.blocks("dynamic").any(|it| it.label(0).is_some_and(|label| label == argument))
        || block.blocks(argument).any(holds_one)
}
