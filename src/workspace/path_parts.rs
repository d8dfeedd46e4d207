//! The parts of a file's absolute path, which always has both.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// As `Path::join`, which allocates twice, for the paths that are made for every file of a walk.
pub fn path_in(folder: &Path, name: &OsStr) -> PathBuf {
    let mut path = PathBuf::with_capacity(folder.as_os_str().len() + 1 + name.len());
    path.extend([folder.as_os_str(), name]);
    path
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

pub fn file_name_of(path: &Path) -> &OsStr {
    path.file_name().unwrap_or_default()
}

/// Terraform loads no such file, and a walk enters no such folder.
pub fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

/// Whether this is a folder into which Terraform or Terragrunt downloads modules.
pub fn is_download_folder(name: &OsStr) -> bool {
    name == ".terraform" || name == ".terragrunt-cache"
}
