//! Replacing a file so that it is, at every moment, either old or new.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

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
    temporary.as_file_mut().write_all(new)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only a privileged user may give a file away, and only such a user needs to.
        let _ = fchown(temporary.as_file(), Some(metadata.uid()), Some(metadata.gid()));
    }
    temporary.as_file().set_permissions(metadata.permissions())?;
    temporary.as_file().sync_all()?;
    if fs::read(path)? != old {
        return Err(io::Error::other("the file was changed by something else after tfnorm read it"));
    }
    temporary.persist(path).map(drop).map_err(|failure| failure.error)
}

#[cfg(test)]
mod tests {
    use super::*;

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
