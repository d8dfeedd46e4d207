//! Whether Git could give a file back as it is now.

use std::fmt;
use std::path::Path;

use super::walk::{git, is_work_tree};
use crate::workspace::{FileError, file_name_of, folder_of};

/// How a file differs from the last commit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Uncommitted {
    Modified,
    Untracked,
    Ignored,
}

impl Uncommitted {
    /// `None` if the file is as it was committed, or lies in no work tree.
    pub fn of(real_path: &Path) -> Result<Option<Self>, FileError> {
        let folder = folder_of(real_path);
        if !folder.ancestors().any(is_work_tree) {
            return Ok(None);
        }
        let options = ["--no-optional-locks", "--literal-pathspecs"];
        let status = ["status", "--porcelain", "--ignored", "--untracked-files=all", "--"];
        let arguments = options.iter().chain(&status).map(AsRef::as_ref).chain([file_name_of(real_path)]);
        let output = git(folder, arguments).map_err(|cause| {
            FileError::new(real_path, format!("cannot ask `git status` about it: {cause}"))
        })?;
        Ok(match output[..] {
            [] => None,
            [b'?', ..] => Some(Self::Untracked),
            [b'!', ..] => Some(Self::Ignored),
            _ => Some(Self::Modified),
        })
    }
}

impl fmt::Display for Uncommitted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Modified => "it has uncommitted changes",
            Self::Untracked => "Git does not track it",
            Self::Ignored => "Git ignores it",
        })
    }
}
