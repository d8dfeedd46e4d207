//! The files that a module's expressions name, or could name.

use std::path::{Component, Path, PathBuf};

use super::Files;
use crate::syntax::{Kind, Node, Part, Span, Tree};

/// Stands for text that is only known when Terraform runs.
const ANY: char = '\0';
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
}

#[derive(Clone, Debug, PartialEq, Eq)]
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

fn slashed(path: &Path) -> String {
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
        let (usage, path, may_be_folder) = spelling.used_by(node)?;
        Some(PathUse { span: node.span(), usage, pattern: spelling.pattern(&path, may_be_folder, files) })
    };
    let may_name_path = |node: &Node<'_>| {
        matches!(node.kind(), Kind::Call | Kind::String | Kind::Traversal | Kind::Attribute)
    };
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
            (Kind::Attribute, "source_dir" | "source_path") if node.value()?.kind() != Kind::List => {
                Some((Usage::Bytes, argument(1)?, true))
            }
            (Kind::Attribute, _) => None,
            _ => {
                let is_handed_on = matches!(
                    node.parent()?.kind(),
                    Kind::Attribute | Kind::Entry | Kind::List | Kind::Conditional
                );
                let names_path = is_handed_on && starts_at_known_folder(node);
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
                let mut path = Vec::new();
                for part in node.parts() {
                    match part {
                        Part::Literal(span) => {
                            node.decode_literal(span, |_, bytes| path.extend_from_slice(bytes))
                        }
                        Part::Sequence(inner) => {
                            path.extend(inner.children().flat_map(|e| self.spell(e).into_bytes()))
                        }
                    }
                }
                String::from_utf8_lossy(&path).replace('\\', "/")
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

    fn pattern(&self, path: &str, may_be_folder: bool, files: &dyn Files) -> PathPattern {
        let relative = match path.strip_prefix(ROOT) {
            Some(below_root) => Some(below_root.trim_start_matches('/')),
            None => Some(path).filter(|path| !path.starts_with(ANY) && !Path::new(path).has_root()),
        };
        let here = relative.map_or_else(|| path.to_owned(), |relative| format!("{}/{relative}", self.folder));
        let here = here.replace(ROOT, &ANY.to_string());
        if let Some(real) = (!here.contains(ANY)).then(|| files.real_path(Path::new(&here))).flatten() {
            return PathPattern::Exact(real);
        }
        let mut patterns = vec![slashed(&normalize_path(Path::new(&here)))];
        // A relative path in a called module starts at its caller, which may be anywhere.
        if let Some(relative) = relative {
            let tail = slashed(&normalize_path(Path::new(relative)));
            patterns.push(format!("{ANY}/{}", tail.trim_start_matches("../")));
        }
        if may_be_folder {
            let below: Vec<_> = patterns.iter().map(|folder| format!("{folder}/{ANY}")).collect();
            patterns.extend(below);
        }
        PathPattern::Computed(patterns)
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
