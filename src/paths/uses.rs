//! The places in a file where a string may be taken for a path.

use std::rc::Rc;

use super::calls::certain_module;
use crate::lang::{FileFunction, Function};
use crate::syntax::{Kind, Node, Tree};
use crate::workspace::{Module, Workspace};

/// What is done with the file that a path names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Usage {
    /// `file()`.
    Read,
    /// `templatefile()`.
    Render,
    /// It is hashed, encoded, uploaded or written.
    Bytes,
    /// The same for a folder, with all that lies below it.
    Archive,
    /// Something that cannot be seen is given it as a path, as in `base_dir = var.folder`.
    UnseenPath,
    /// A provider is given it in an argument that says nothing of files. It may be a path from the root module.
    Argument,
    /// Something that cannot be seen is given a value that may hold a path.
    UnseenInput,
    /// The same for what a stack gives to a unit, and that unit to its module.
    Forwarded,
    /// The same for an output, which another root module may read.
    Output,
    /// The same for a command line, in which `.` and `*` are paths too.
    Command,
    /// A script or a data file holds its name.
    Mention,
}

impl Usage {
    /// Whether the file's content is a value that can be followed to its readers.
    pub fn reads(self) -> bool {
        matches!(self, Self::Read | Self::Render)
    }

    /// Whether the file is certainly opened.
    pub(super) fn opens(self) -> bool {
        matches!(self, Self::Read | Self::Render | Self::Bytes | Self::Archive)
    }
}

#[derive(Clone, Copy)]
pub(super) struct PathUse<'t> {
    pub usage: Usage,
    /// The call, or the attribute.
    pub place: Node<'t>,
    /// What gives the path.
    pub operand: Node<'t>,
}

/// The calls that open a file, or that may.
pub(super) fn calls_in<'t>(nodes: impl Iterator<Item = Node<'t>>) -> impl Iterator<Item = PathUse<'t>> {
    nodes.filter(|node| node.kind() == Kind::Call).flat_map(|call| {
        let (usage, operands) = match Function::named(call.name()) {
            Function::File(FileFunction::Read) => (Usage::Read, 1),
            Function::File(FileFunction::Render) => (Usage::Render, 1),
            Function::File(FileFunction::Digest) => (Usage::Bytes, 1),
            Function::Other if call.name() == "run_cmd" => (Usage::Command, usize::MAX),
            // Such as `sops_decrypt_file`, or a provider's function.
            Function::Other if call.name().contains("file") && !call.name().ends_with("exists") => {
                (Usage::UnseenInput, usize::MAX)
            }
            _ => (Usage::UnseenInput, 0),
        };
        call.arguments().take(operands).map(move |operand| PathUse { usage, place: call, operand })
    })
}

/// The arguments of a file of `module` that hand a value to something which may open it.
pub(super) fn arguments_in<'t, 'w>(
    workspace: &'w Workspace<'w>,
    module: &Rc<Module<'w>>,
    tree: &'t Tree,
) -> Vec<PathUse<'t>> {
    let mut uses = Vec::new();
    for block in tree.root().members().filter(|member| member.kind() == Kind::Block) {
        let mut add = |usage_of: &dyn Fn(Node<'_>) -> Option<Usage>| {
            let found =
                |place: Node<'t>| Some(PathUse { usage: usage_of(place)?, place, operand: place.value()? });
            uses.extend(block.subtree().filter(|node| node.kind() == Kind::Attribute).filter_map(found));
        };
        match block.name() {
            "locals" | "variable" | "moved" | "import" | "include" | "dependency" | "dependencies" => {}
            "generate" | "run" | "variables" | "remote_state" => {}
            "output" => add(&|attribute| spells_path(attribute).then_some(Usage::Output)),
            "unit" | "stack" => add(&|attribute| (attribute.name() == "values").then_some(Usage::Forwarded)),
            "module" if certain_module(workspace, module, block).is_some() => {}
            "module" => add(&|input| usage_of_attribute(input).filter(|_| !is_meta_argument(input.name()))),
            "terraform" => add(&|attribute| match attribute.name() {
                "execute" | "working_dir" => Some(Usage::Command),
                "arguments" | "env_vars" => Some(Usage::UnseenInput),
                _ => None,
            }),
            _ => add(&|attribute| usage_of_argument(block, attribute)),
        }
    }
    uses
}

fn is_meta_argument(name: &str) -> bool {
    matches!(name, "source" | "version" | "providers" | "provider" | "depends_on" | "count" | "for_each")
}

/// The same as `usage_of_input`, but a label counts too if it spells a path.
pub(super) fn usage_of_attribute(input: Node<'_>) -> Option<Usage> {
    usage_of_input(input.name()).or_else(|| spells_path(input).then_some(Usage::UnseenInput))
}

/// What a module that cannot be seen may do with an input.
pub(super) fn usage_of_input(name: &str) -> Option<Usage> {
    const PATH_ENDS: [&str; 4] = ["_dir", "_file", "file_path", "file_source"];
    match name {
        "source_dir" | "source_directory" | "source_path" => Some(Usage::Archive),
        _ if ["create_", "enable_", "use_"].iter().any(|start| name.starts_with(start)) => {
            Some(Usage::UnseenInput)
        }
        _ if PATH_ENDS.iter().any(|end| name.ends_with(end)) => Some(Usage::UnseenPath),
        _ if is_label(name) => None,
        _ => Some(Usage::UnseenInput),
    }
}

/// Whether an input of this name describes or identifies something, and so opens no file that its value names.
pub(super) fn is_label(name: &str) -> bool {
    const ENDS: [&str; 13] = [
        "name",
        "names",
        "name_prefix",
        "description",
        "tags",
        "labels",
        "annotations",
        "delimiter",
        "separator",
        "_id",
        "_ids",
        "_arn",
        "_arns",
    ];
    !name.contains("file") && ENDS.iter().any(|end| name.ends_with(end))
}

/// What a resource, a provider or a block that is not known may do with an argument.
fn usage_of_argument(block: Node<'_>, attribute: Node<'_>) -> Option<Usage> {
    const OPENING_WORDS: [&str; 8] =
        ["file", "path", "source", "dir", "script", "context", "chart", "command"];
    let name = attribute.name();
    let resource_type = block.label(0).unwrap_or_default();
    let is_own = attribute.enclosing_block() == Some(block);
    let provisioner = attribute.ancestors().find(|outer| outer.name() == "provisioner");
    let enclosing = attribute.ancestors().take_while(|outer| *outer != block);
    let mut words = std::iter::once(attribute).chain(enclosing).flat_map(|node| node.name().split('_'));
    let uploads = ["_object", "_blob", "_file"].iter().any(|end| resource_type.ends_with(end));
    match name {
        "source_dir" | "source_directory" | "source_path" => Some(Usage::Archive),
        "source_file" => Some(Usage::Bytes),
        "source" if provisioner.is_some() => Some(Usage::Archive),
        "source" | "filename" if is_own && uploads => Some(Usage::Bytes),
        "for_each" | "count" | "depends_on" | "condition" | "error_message" => None,
        // `remote-exec` runs these on another machine.
        "inline" if provisioner.is_some() => None,
        _ if provisioner.is_some() || matches!(name, "provisioner" | "program") => Some(Usage::Command),
        _ if spells_path(attribute) => Some(Usage::UnseenInput),
        _ if is_label(name) || only_describes(attribute) => None,
        // These hold any value, for a provisioner or a program to read.
        _ if matches!(&*resource_type, "terraform_data" | "null_resource" | "external") => {
            Some(Usage::UnseenInput)
        }
        // It only writes a policy's text.
        _ if resource_type == "aws_iam_policy_document" => None,
        _ if words.any(|word| OPENING_WORDS.iter().any(|start| word.starts_with(start))) => {
            Some(Usage::UnseenInput)
        }
        _ => Some(Usage::Argument),
    }
}

/// Whether it is text for people, as `common_tags = { Module = path.module }` is.
fn only_describes(attribute: Node<'_>) -> bool {
    let name = attribute.name();
    ["tags", "labels", "annotations", "description"].iter().any(|end| name.ends_with(end))
        || attribute.enclosing_block().is_some_and(|block| block.name() == "tag")
}

/// Whether an attribute builds a path in plain sight: from `path.module`, or with `../`.
fn spells_path(attribute: Node<'_>) -> bool {
    let starts_path = |node: Node<'_>| match node.kind() {
        Kind::Variable => node.source() == b"path",
        Kind::String => node.source().starts_with(b"\"../"),
        _ => false,
    };
    !only_describes(attribute) && attribute.subtree().any(starts_path)
}
