//! Which files lie below a folder: in a work tree Git says, and elsewhere a walk of the file system.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use bstr::ByteSlice;
use foldhash::HashMap;
use walkdir::WalkDir;

use crate::workspace::{FileError, normalize_path};

/// A folder, and the names of its files. Git also names a submodule here, and a file that was deleted.
pub type FolderNames = (PathBuf, Vec<OsString>);

/// Whether `folder` is the top of a Git work tree. In a submodule or a linked work tree, `.git` is a file.
pub fn is_work_tree(folder: &Path) -> bool {
    let git = folder.join(".git");
    git.join("objects").exists() || git.metadata().is_ok_and(|it| it.is_file() && it.len() > 0)
}

/// What Git prints when it runs in `folder`, or why it fails.
pub(super) fn git<'a>(
    folder: &Path,
    arguments: impl IntoIterator<Item = &'a OsStr>,
) -> Result<Vec<u8>, String> {
    let mut git = Command::new("git");
    git.args(arguments).current_dir(folder);
    // In a hook these describe the repository that is being committed to, which may be another.
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE"] {
        git.env_remove(variable);
    }
    let output = git.stdin(Stdio::null()).output().map_err(|error| error.to_string())?;
    if !output.status.success() {
        return Err(output.stderr.to_str_lossy().split_whitespace().collect::<Vec<_>>().join(" "));
    }
    Ok(output.stdout)
}

/// The files of the work tree at `top` that are tracked, or not ignored, in order of their folders.
pub fn git_files(top: &Path) -> Result<Vec<FolderNames>, FileError> {
    let listed = git(top, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"].map(OsStr::new))
        .map_err(|cause| {
        FileError::new(top, format!("cannot list the files with `git ls-files`: {cause}"))
    })?;
    let mut by_folder = HashMap::<&[u8], Vec<OsString>>::default();
    for path in listed.split_str("\0").filter(|path| !path.is_empty()) {
        // A repository inside this one is listed as `name/`.
        let path = path.strip_suffix(b"/").unwrap_or(path);
        let (folder, name) = path.rsplit_once_str("/").unwrap_or((b"", path));
        by_folder.entry(folder).or_default().push(name.to_os_str_lossy().into_owned());
    }
    let absolute = |folder: &[u8]| normalize_path(&top.join(folder.to_os_str_lossy()));
    let mut folders: Vec<_> =
        by_folder.into_iter().map(|(folder, names)| (absolute(folder), names)).collect();
    folders.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
    Ok(folders)
}

/// What a walk of the file system finds.
#[derive(Default)]
pub struct PlainWalk {
    pub folders: Vec<PathBuf>,
    /// These are not entered, since Git knows their files.
    pub work_trees: Vec<PathBuf>,
}

/// `root` and the folders below it that `enters` accepts. One that cannot be read is among them, and fails later.
pub fn plain_walk(root: &Path, enters: &dyn Fn(&Path) -> bool) -> PlainWalk {
    let mut found = PlainWalk::default();
    let mut walk = WalkDir::new(root).into_iter();
    while let Some(entry) = walk.next() {
        let Some(folder) = entry.ok().filter(|entry| entry.file_type().is_dir()) else { continue };
        let is_root = folder.depth() == 0;
        if !is_root && !enters(folder.path()) {
            walk.skip_current_dir();
        } else if !is_root && is_work_tree(folder.path()) {
            walk.skip_current_dir();
            found.work_trees.push(folder.into_path());
        } else {
            found.folders.push(folder.into_path());
        }
    }
    found
}
