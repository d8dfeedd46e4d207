//! Replacing a file so that it is, at every moment, either old or new.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use foldhash::HashMap;
use rayon::prelude::*;

use super::progress::Progress;
use super::report::{ErrorEntry, Report, Rewrite};
use crate::format::Level;
use crate::workspace::{FileError, folder_of};

/// Writes every rewrite in the report. A file that fails becomes an error instead of a change.
pub fn write_all(report: &mut Report, working_folder: &Path, progress: &Progress) {
    progress.add_work(report.changed.len());
    let write = |(path, rewrite): &(String, Option<Rewrite>)| {
        let Rewrite { real_path, old, new, .. } = rewrite.as_ref()?;
        let failure = replace(real_path, old, new).err();
        progress.advance();
        Some((path.clone(), failure?))
    };
    let failures: HashMap<_, _> = match &report.changed[..] {
        [only] => write(only).into_iter().collect(),
        [] => return,
        all => all.par_iter().filter_map(write).collect(),
    };
    report.changed.retain(|(path, _)| !failures.contains_key(path));
    report.diagnostics.retain(|found| found.level != Level::Change || !failures.contains_key(&found.path));
    report.errors.extend(failures.into_values().map(|error| ErrorEntry::new(error, working_folder)));
}

/// Replaces the file at `real_path`, which must still hold `old`.
fn replace(real_path: &Path, old: &[u8], new: &[u8]) -> Result<(), FileError> {
    try_replace(real_path, old, new)
        .map_err(|error| FileError::new(real_path, format!("not written: {error}")))
}

fn try_replace(path: &Path, old: &[u8], new: &[u8]) -> io::Result<()> {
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
        assert!(error.cause.contains("changed by something else"), "{}", error.cause);
        assert_eq!(fs::read(&path).unwrap(), b"edited");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
