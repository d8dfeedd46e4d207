//! Replacing a file so that it is, at every moment, either old or new.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::access;
use crate::text::Text;
use crate::workspace::{FileError, folder_of};

/// A file's text before and after.
pub struct Rewrite {
    pub real_path: PathBuf,
    pub old: Text,
    pub new: Text,
    /// Whether a diff may show unchanged lines.
    pub shows_context: bool,
}

impl Rewrite {
    /// Replaces the file, which must still hold the old text.
    pub fn write(&self) -> Result<(), FileError> {
        replace(&self.real_path, &self.old, &self.new)
            .map_err(|error| FileError::new(&self.real_path, format!("not written: {error}")))
    }
}

fn replace(path: &Path, old: &[u8], new: &[u8]) -> io::Result<()> {
    let metadata = fs::metadata(path)?;
    // A rename would succeed, and so would overrule whoever locked the file.
    if metadata.permissions().readonly() {
        return Err(io::Error::other("the file is read-only"));
    }
    let folder = folder_of(path);
    // Terraform loads no name that starts with a dot. The file removes itself on every error below.
    let mut temporary =
        tempfile::Builder::new().prefix(".tfnorm-").suffix(".tmp").tempfile_in(folder).map_err(|error| {
            io::Error::other(format!("cannot create a file in its folder: {}", error.kind()))
        })?;
    access::copy(path, &metadata, &temporary)?;
    temporary.as_file_mut().write_all(new)?;
    temporary.as_file().sync_all()?;
    if fs::read(path)? != old {
        return Err(io::Error::other("the file was changed by something else after tfnorm read it"));
    }
    access::replace(path, temporary)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `user::rw- user:1234:rw- group::--- mask::rw- other::---`, as Linux stores it.
    #[cfg(target_os = "linux")]
    fn acl() -> Vec<u8> {
        let entries =
            [(1u16, 6u16, u32::MAX), (2, 6, 1234), (4, 0, u32::MAX), (16, 6, u32::MAX), (32, 0, u32::MAX)];
        let entry = |(tag, mode, id): (u16, u16, u32)| {
            [&tag.to_le_bytes()[..], &mode.to_le_bytes(), &id.to_le_bytes()].concat()
        };
        2u32.to_le_bytes().into_iter().chain(entries.into_iter().flat_map(entry)).collect()
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_file_keeps_its_acl_and_gains_none_from_its_folder() {
        let folder = tempfile::tempdir().unwrap();
        let [with, without] = ["with.tf", "without.tf"].map(|name| folder.path().join(name));
        for path in [&with, &without] {
            fs::write(path, "old").unwrap();
        }
        xattr::set(&with, "system.posix_acl_access", &acl()).unwrap();
        replace(&with, b"old", b"new").unwrap();
        assert_eq!(xattr::get(&with, "system.posix_acl_access").unwrap(), Some(acl()));
        xattr::set(folder.path(), "system.posix_acl_default", &acl()).unwrap();
        replace(&without, b"old", b"new").unwrap();
        assert_eq!(xattr::get(&without, "system.posix_acl_access").unwrap(), None);
    }

    #[test]
    fn a_file_edited_since_it_was_read_keeps_the_edit() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("main.tf");
        fs::write(&path, "edited").unwrap();
        let error = replace(&path, b"as read", b"formatted").unwrap_err();
        assert!(error.to_string().contains("changed by something else"), "{error}");
        assert_eq!(fs::read(&path).unwrap(), b"edited");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
