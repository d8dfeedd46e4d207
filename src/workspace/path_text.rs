//! Paths as text, which may be known only in part.

use std::path::{Component, Path, PathBuf};

use crate::text::Pattern;

pub fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/")
}

/// Removes `.` and `..` without asking the file system.
pub fn normalize_path(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => drop(normal.pop()),
            Component::ParentDir if normal.has_root() => {}
            other => normal.push(other),
        }
    }
    normal
}

/// `path` as seen from `folder`, unless it is absolute or its start is unknown.
pub fn pattern_in(folder: &Path, path: &Pattern) -> Option<Pattern> {
    if path.starts_unknown() || Path::new(path.head()).has_root() {
        return None;
    }
    Some(Pattern::from(slashed(folder)).and("/").and(path.clone()))
}

/// The way from the folder `from` to `to`, both absolute and normal.
pub fn relative_path(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    let path: PathBuf = up.chain(to.components().skip(shared)).collect();
    if path.as_os_str().is_empty() { ".".into() } else { path }
}

/// Widens every wildcard of a `fileset` pattern to any text.
pub fn glob_to_pattern(glob: &str) -> Pattern {
    let (mut pattern, mut depth) = (Pattern::from(""), 0usize);
    for character in glob.replace("**/", "*").chars() {
        depth += usize::from(matches!(character, '{' | '['));
        let is_wild = depth > 0 || matches!(character, '*' | '?' | '}' | ']');
        depth = depth.saturating_sub(usize::from(matches!(character, '}' | ']')));
        pattern = pattern.and(if is_wild { Pattern::unknown() } else { character.into() });
    }
    pattern
}
