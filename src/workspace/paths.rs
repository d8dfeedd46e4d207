//! The files that a module's expressions name, or could name.

use std::path::{Component, Path, PathBuf};

use super::Files;
use super::modules::local_source;
use crate::syntax::{Kind, Node, Part, Tree};
use crate::text::Span;

/// Stands for text that is only known when Terraform runs.
pub(super) const ANY: char = '\0';
/// Stands for the root module's folder, against which Terraform resolves relative paths.
const ROOT: char = '\u{1}';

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
    /// The `source` of a local module.
    Module,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PathPattern {
    /// An existing file or folder, without symbolic links.
    Exact(PathBuf),
    /// Alternatives in which `ANY` stands for any text.
    Computed(Vec<String>),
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
        Self {
            span: Span::default(),
            usage: Usage::Bytes,
            pattern: PathPattern::Computed(vec![ANY.into()]),
            when_called: None,
        }
    }
}

impl PathPattern {
    pub fn covers_everything(&self) -> bool {
        matches!(self, Self::Computed(patterns) if patterns.iter().any(|pattern| pattern.trim_matches(ANY).is_empty()))
    }

    /// Whether any folder of the path is known.
    pub fn names_a_folder(&self) -> bool {
        match self {
            Self::Exact(_) => true,
            Self::Computed(patterns) => {
                patterns.iter().any(|pattern| pattern.replace(ANY, "").trim_matches('/').contains('/'))
            }
        }
    }

    /// Whether the pattern may name `path`, or a folder that holds it.
    pub fn may_cover(&self, path: &Path) -> bool {
        match self {
            Self::Exact(exact) => path.starts_with(exact),
            Self::Computed(patterns) => {
                patterns.iter().any(|pattern| matches_pattern(pattern, &slashed(path)))
            }
        }
    }
}

fn matches_pattern(pattern: &str, path: &str) -> bool {
    let Some((head, rest)) = pattern.split_once(ANY) else { return pattern == path };
    let (middle, tail) = rest.rsplit_once(ANY).unwrap_or(("", rest));
    let between = path.strip_prefix(head).and_then(|rest| rest.strip_suffix(tail));
    between.is_some_and(|between| {
        middle.split(ANY).try_fold(between, |rest, piece| Some(rest.split_once(piece)?.1)).is_some()
    })
}

pub(super) fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/")
}

/// Removes `.` and `..` without asking the file system.
pub fn normalize_path(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => {
                // What stands above an unknown folder is unknown too.
                let was_unknown = normal.file_name().is_some_and(|name| name.to_string_lossy().contains(ANY));
                normal.pop();
                if was_unknown {
                    normal = ANY.to_string().into();
                }
            }
            Component::ParentDir if normal.has_root() => {}
            other => normal.push(other),
        }
    }
    normal
}

/// Every use of a path in one file of the module in `folder`.
pub fn path_uses(tree: &Tree, folder: &Path, files: &dyn Files) -> Vec<PathUse> {
    let spelling = Spelling { folder: &slashed(folder) };
    let resolve = |node: Node<'_>| {
        if node.kind() == Kind::Block {
            let pattern = PathPattern::Exact(local_source(folder, node).filter(|_| node.name() == "module")?);
            return Some(PathUse { span: Span::default(), usage: Usage::Module, pattern, when_called: None });
        }
        let (usage, path, may_be_folder) = spelling.used_by(node)?;
        let (pattern, when_called) = spelling.patterns(&path, may_be_folder, files);
        Some(PathUse { span: node.span(), usage, pattern, when_called })
    };
    let may_name_path =
        |node: &Node<'_>| matches!(node.kind(), Kind::Call | Kind::String | Kind::Traversal | Kind::Block);
    tree.nodes().filter(may_name_path).filter_map(resolve).collect()
}

struct Spelling<'a> {
    folder: &'a str,
}

impl Spelling<'_> {
    /// How `node` uses a path, the path, and whether everything below it is used too.
    fn used_by(&self, node: Node<'_>) -> Option<(Usage, String, bool)> {
        let argument = |index| node.child(index).map(|argument| self.spell(argument));
        match (node.kind(), node.name()) {
            (Kind::Call, "file") => Some((Usage::Read, argument(1)?, false)),
            (Kind::Call, "templatefile") => Some((Usage::Render, argument(1)?, false)),
            (Kind::Call, "fileset") => {
                Some((Usage::List, format!("{}/{}", argument(1)?, glob_to_pattern(&argument(2)?)), false))
            }
            (Kind::Call, name)
                if ["filemd5", "filesha", "filebase64"].iter().any(|hash| name.starts_with(hash)) =>
            {
                Some((Usage::Bytes, argument(1)?, false))
            }
            _ => {
                let parent = node.parent()?;
                let is_handed_on =
                    matches!(parent.kind(), Kind::Attribute | Kind::Entry | Kind::List | Kind::Conditional);
                let names_path = is_handed_on && (starts_at_known_folder(node) || is_path_argument(node));
                names_path.then(|| (Usage::Bytes, self.spell(node), true))
            }
        }
    }

    /// The path that an expression spells, with `ANY` and `ROOT` for what is not known.
    fn spell(&self, node: Node<'_>) -> String {
        let node = node.unwrapped();
        match (node.kind(), node.source(), node.name()) {
            (Kind::Traversal, b"path.module", _) => self.folder.to_owned(),
            (Kind::Traversal, b"path.root" | b"path.cwd", _) => ROOT.into(),
            (Kind::Call, _, "abspath") => node.child(1).map_or(ANY.into(), |path| self.spell(path)),
            (Kind::Call, _, "format") => self.spell_format(node).unwrap_or_else(|| ANY.into()),
            (Kind::String, ..) if node.children().all(|child| child.kind() == Kind::Interpolation) => {
                let spell_part = |part| match part {
                    Part::Literal(span) => node.literal_text(span),
                    Part::Sequence(inner) => inner.children().map(|value| self.spell(value)).collect(),
                };
                node.parts().into_iter().map(spell_part).collect::<String>().replace('\\', "/")
            }
            _ => ANY.into(),
        }
    }

    fn spell_format(&self, call: Node<'_>) -> Option<String> {
        let format = call.child(1)?.constant_string()?;
        let (mut literals, mut values) = (format.split('%'), call.arguments().skip(1));
        let mut path = literals.next()?.to_owned();
        for literal in literals {
            path += &self.spell(values.next()?);
            path += literal.strip_prefix(['s', 'v', 'd'])?;
        }
        Some(path)
    }

    /// What the path names, and what else it may name if it is relative and the module is not the root.
    fn patterns(
        &self,
        path: &str,
        may_be_folder: bool,
        files: &dyn Files,
    ) -> (PathPattern, Option<PathPattern>) {
        let relative = match path.strip_prefix(ROOT) {
            Some(below_root) => Some(below_root.trim_start_matches('/')),
            None => Some(path).filter(|path| !path.starts_with(ANY) && !Path::new(path).has_root()),
        };
        let here = relative.map_or_else(|| path.to_owned(), |relative| format!("{}/{relative}", self.folder));
        let here = here.replace(ROOT, &ANY.to_string());
        let exact = (!here.contains(ANY)).then(|| files.real_path(Path::new(&here))).flatten();
        let mut patterns = vec![slashed(&normalize_path(Path::new(&here)))];
        // The known folders at the start may be links.
        if let Some((folder, rest)) =
            here.find(ANY).and_then(|unknown| here[..unknown].rfind('/')).map(|slash| here.split_at(slash))
        {
            patterns.extend(files.real_path(Path::new(folder)).map(|real| slashed(&real) + rest));
        }
        // A relative path in a called module starts at its caller, which may be anywhere.
        if let Some(relative) = relative {
            let tail = slashed(&normalize_path(Path::new(relative)));
            patterns.push(format!("{ANY}/{}", tail.trim_start_matches("../")));
        }
        if may_be_folder {
            let below: Vec<_> = patterns.iter().map(|folder| format!("{folder}/{ANY}")).collect();
            patterns.extend(below);
        }
        match exact {
            Some(real) => (PathPattern::Exact(real), relative.map(|_| PathPattern::Computed(patterns))),
            None => (PathPattern::Computed(patterns), None),
        }
    }
}

/// Whether an expression is given to an argument that takes a folder to archive, or a file to upload or read.
fn is_path_argument(node: Node<'_>) -> bool {
    let is_passed_through = |outer: &Node<'_>| {
        matches!(outer.kind(), Kind::List | Kind::Map | Kind::Conditional)
            || (outer.kind() == Kind::Entry && outer.key().is_some_and(|key| key == "path"))
    };
    let is_condition = node
        .parent()
        .is_some_and(|parent| parent.kind() == Kind::Conditional && parent.child(0) == Some(node));
    let Some(argument) = node.ancestors().find(|outer| !is_passed_through(outer)).filter(|_| !is_condition)
    else {
        return false;
    };
    match argument.name() {
        "source_dir" | "source_path" => true,
        // A bare reference here is nearly always a zip file or no path at all.
        "source" | "source_file" | "filename" => {
            node.unwrapped().kind() == Kind::String
                && argument.enclosing_block().is_some_and(|block| matches!(block.name(), "resource" | "data"))
        }
        _ => false,
    }
}

/// Whether an expression is `path.module` or the like, or a path built on one.
fn starts_at_known_folder(node: Node<'_>) -> bool {
    match (node.kind(), node.name()) {
        (Kind::Traversal, _) => node.source().starts_with(b"path."),
        (Kind::String, _) => {
            node.source().starts_with(b"\"${")
                && node.child(0).and_then(|first| first.child(0)).is_some_and(starts_at_known_folder)
        }
        (Kind::Call, "abspath" | "format") => node.arguments().any(starts_at_known_folder),
        _ => false,
    }
}

/// Widens every wildcard of a `fileset` pattern to `ANY`.
fn glob_to_pattern(glob: &str) -> String {
    let mut pattern = String::new();
    let mut depth = 0usize;
    for character in glob.replace("**/", "*").chars() {
        match character {
            '{' | '[' => depth += 1,
            '}' | ']' => {
                depth = depth.saturating_sub(1);
                pattern.push(ANY);
            }
            _ if depth > 0 => {}
            '*' | '?' => pattern.push(ANY),
            _ => pattern.push(character),
        }
    }
    pattern
}
