//! The paths that one file spells out, without a look at its locals or its callers.

use std::ffi::OsStr;
use std::path::Path;

use crate::eval::{Evaluator, Shape};
use crate::lang::{FileFunction, Function, PathFunction};
use crate::syntax::{Kind, Node, Tree};
use crate::text::{Pattern, Span};
use crate::workspace::{
    Files, PathPattern, Workspace, file_name_of, glob_to_pattern, local_folder, pattern_in, slashed,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    /// `file()`.
    Read,
    /// `templatefile()`.
    Render,
    /// `fileset()`.
    List,
    /// A hash, an encoding, an archive, or a path handed to a resource.
    Bytes,
    /// What may be a path that is handed on, as only its evaluation can tell.
    Referred,
    /// The inputs of a Terragrunt unit, any of which a downloaded module may open.
    Inputs,
    /// The `source` of a local module.
    Module,
}

impl Usage {
    /// Whether the text alone shows the path, which is all that edition 1 goes by.
    pub(super) fn is_spelled(self) -> bool {
        !matches!(self, Self::Referred | Self::Inputs)
    }
}

#[derive(Clone, Debug)]
pub struct PathUse {
    /// The call, or the string that is handed on as a path.
    pub span: Span,
    pub usage: Usage,
    pub pattern: PathPattern,
    /// What a relative path may name instead if the module is called from another, at whose folder it then starts.
    pub when_called: Option<PathPattern>,
}

impl PathUse {
    /// What a file that cannot be parsed may hold.
    pub fn of_anything() -> Self {
        let pattern = PathPattern::Computed(vec![Pattern::unknown()]);
        Self { span: Span::default(), usage: Usage::Bytes, pattern, when_called: None }
    }

    /// False if the end of the path, as it is spelled, rules a file of this name out wherever the path starts.
    pub fn may_end_in(&self, file_name: &OsStr) -> bool {
        let name = file_name.as_encoded_bytes();
        let may_end = |path: &Pattern| {
            let end = path.tail().rsplit('/').next().unwrap_or_default();
            name.len() >= end.len() && name[name.len() - end.len()..].eq_ignore_ascii_case(end.as_bytes())
        };
        match &self.pattern {
            PathPattern::Exact(path) => self.usage == Usage::Bytes || file_name_of(path) == file_name,
            PathPattern::Computed(paths) => paths.iter().any(may_end),
        }
    }
}

/// Every use of a path in one file of the module in `folder`.
pub fn path_uses(tree: &Tree, folder: &Path, files: &dyn Files) -> Vec<PathUse> {
    let workspace = Workspace::new(files);
    let evaluator = Evaluator::without_plan(&workspace).with_stand_ins(unless_spelled_out);
    let spell = |node: Node<'_>| evaluator.value_in(&workspace.module(folder), node).paths().next();
    let resolve = |node: Node<'_>| {
        if node.kind() == Kind::Block && node.name() == "module" {
            let pattern =
                PathPattern::Exact(local_folder(folder, &node.attribute("source")?.constant_string()?)?);
            return Some(PathUse { span: Span::default(), usage: Usage::Module, pattern, when_called: None });
        }
        let (usage, operand) = use_at(node)?;
        let mut path = spell(operand)?;
        if usage == Usage::List {
            path = path.and("/").and(spell(node.argument(1)?)?.map(glob_to_pattern));
        }
        let (pattern, when_called) = patterns(files, folder, &path, operand == node);
        Some(PathUse { span: node.span(), usage, pattern, when_called })
    };
    let may_name_path =
        |node: &Node<'_>| matches!(node.kind(), Kind::Call | Kind::String | Kind::Traversal | Kind::Block);
    tree.nodes().filter(may_name_path).filter_map(resolve).collect()
}

/// How `node` uses a path, and the expression that gives the path.
fn use_at(node: Node<'_>) -> Option<(Usage, Node<'_>)> {
    let Some(Function::File(function)) = Function::of(node) else {
        let is_handed_on =
            matches!(node.parent()?.kind(), Kind::Attribute | Kind::Entry | Kind::List | Kind::Conditional);
        let names_path = is_handed_on && (starts_at_known_folder(node) || is_path_argument(node));
        return if names_path { Some((Usage::Bytes, node)) } else { None };
    };
    let usage = match function {
        FileFunction::Read => Usage::Read,
        FileFunction::Render => Usage::Render,
        FileFunction::List => Usage::List,
        FileFunction::Digest => Usage::Bytes,
    };
    Some((usage, node.argument(0)?))
}

/// Only text, `path.*`, `abspath` and `format` count. To know more would make edition 1 rewrite more.
fn unless_spelled_out(node: Node<'_>) -> Option<Shape> {
    match (node.kind(), Function::of(node)) {
        (Kind::String | Kind::Interpolation | Kind::Paren, _) => None,
        (Kind::Traversal, _) if node.source().starts_with(b"path.") => None,
        (_, Some(Function::Format | Function::Path(PathFunction::Absolute))) => None,
        _ => Some(Shape::unknown()),
    }
}

/// What a path names, and what else it may name if it is relative and the module is not the root.
fn patterns(
    files: &dyn Files,
    folder: &Path,
    path: &Pattern,
    may_be_folder: bool,
) -> (PathPattern, Option<PathPattern>) {
    let in_folder = pattern_in(folder, path);
    let here = in_folder.as_ref().unwrap_or(path);
    let mut patterns = vec![here.as_normal_path()];
    patterns.extend(with_real_folder(files, here));
    // `"${path.cwd}/${path.module}/a.json"` is a file of the module, whose path is relative.
    let own = slashed(folder);
    if let Some(start) = here.head().rfind(&own).filter(|start| *start > 0) {
        patterns.push(here.map(|piece| piece.replacen(&here.head()[..start], "", 1).into()).as_normal_path());
    }
    // A relative path in a called module starts at its caller, which may be anywhere.
    if in_folder.is_some() {
        let below = path.as_normal_path().map(|piece| piece.trim_start_matches("../").into());
        patterns.push(Pattern::unknown().and("/").and(below));
    }
    if may_be_folder {
        patterns.extend(patterns.clone().into_iter().map(|it| it.and("/").and(Pattern::unknown())));
    }
    let computed = PathPattern::Computed(patterns);
    match here.as_known().and_then(|here| files.real_path(Path::new(here))) {
        Some(real) => (PathPattern::Exact(real), in_folder.and(Some(computed))),
        None => (computed, None),
    }
}

/// A path with unknown parts, with the links in its known folders resolved.
pub(super) fn with_real_folder(files: &dyn Files, path: &Pattern) -> Option<Pattern> {
    let (None, Some((known, _))) = (path.as_known(), path.head().rsplit_once('/')) else { return None };
    let real = slashed(&files.real_path(Path::new(known))?);
    Some(path.map(|piece| piece.replacen(known, &real, 1).into()))
}

pub(super) fn is_file_call(node: Node<'_>) -> bool {
    matches!(Function::of(node), Some(Function::File(_)))
}

pub(super) fn operand_of(node: Node<'_>) -> Option<Node<'_>> {
    use_at(node).map(|(_, operand)| operand)
}

/// Whether an expression is given to an argument that takes a folder to archive, or a file to upload or read.
pub(super) fn is_path_argument(node: Node<'_>) -> bool {
    let is_passed_through = |outer: &Node<'_>| {
        matches!(outer.kind(), Kind::List | Kind::Map | Kind::Conditional)
            || (outer.kind() == Kind::Entry && outer.key().is_some_and(|key| key == "path"))
    };
    if node.parent().and_then(Node::as_conditional).is_some_and(|it| it.condition == node) {
        return false;
    }
    let Some(argument) = node.ancestors().find(|outer| !is_passed_through(outer)) else { return false };
    // A bare reference to a file is nearly always a zip file or no path at all.
    matches!(argument.name(), "source_dir" | "source_path")
        || (takes_file(argument) && node.unwrapped().kind() == Kind::String)
}

/// Whether this is the argument by which a resource or a data source is given one file.
pub(super) fn takes_file(argument: Node<'_>) -> bool {
    matches!(argument.name(), "source" | "source_file" | "filename")
        && argument.enclosing_block().is_some_and(|block| matches!(block.name(), "resource" | "data"))
}

/// Whether an expression is `path.module` or the like, or a path built on one.
pub(super) fn starts_at_known_folder(node: Node<'_>) -> bool {
    match (node.kind(), Function::of(node)) {
        (Kind::Traversal, _) => node.source().starts_with(b"path."),
        (Kind::String, _) => {
            node.source().starts_with(b"\"${")
                && node.child(0).and_then(|first| first.child(0)).is_some_and(starts_at_known_folder)
        }
        (_, Some(Function::Format | Function::Path(PathFunction::Absolute))) => {
            node.arguments().any(starts_at_known_folder)
        }
        _ => false,
    }
}
