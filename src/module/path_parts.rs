//! The parts of a file's absolute path, which always has both.

use std::ffi::OsStr;
use std::path::Path;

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
