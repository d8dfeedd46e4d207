//! Giving a file's replacement the same access: its owner, group, mode and ACL.

use std::fs::Metadata;
use std::io;
use std::path::Path;

use tempfile::NamedTempFile;

/// Prepares the empty file that will replace `original`. It fails if that would let other people in.
pub fn copy(original: &Path, metadata: &Metadata, replacement: &NamedTempFile) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        let file = replacement.as_file();
        if file.metadata()?.gid() != metadata.gid() {
            fchown(file, None, Some(metadata.gid())).map_err(|error| cannot_keep("group", &error))?;
        }
        // Only a privileged user may give a file away, and only such a user needs to.
        let _ = fchown(file, Some(metadata.uid()), None);
    }
    copy_acl(original, replacement).map_err(|error| cannot_keep("ACL", &error))?;
    replacement.as_file().set_permissions(metadata.permissions())
}

fn cannot_keep(what: &str, error: &io::Error) -> io::Error {
    io::Error::other(format!("its {what} cannot be kept: {}", error.kind()))
}

#[cfg(target_os = "linux")]
fn copy_acl(original: &Path, replacement: &NamedTempFile) -> io::Result<()> {
    let is_acl = |name: &std::ffi::OsString| name == "system.posix_acl_access" || name == "system.nfs4_acl";
    let acls = |path: &Path| match xattr::list(path) {
        Err(error) if error.kind() == io::ErrorKind::Unsupported => Ok(Vec::new()),
        names => names.map(|names| names.filter(is_acl).collect()),
    };
    let own = acls(original)?;
    // A new file inherits the default ACL of its folder, which the old one may lack.
    for inherited in acls(replacement.path())?.iter().filter(|name| !own.contains(name)) {
        xattr::remove(replacement.path(), inherited)?;
    }
    own.iter().try_for_each(|name| {
        xattr::set(replacement.path(), name, &xattr::get(original, name)?.unwrap_or_default())
    })
}

/// On macOS a copy takes the ACL along.
#[cfg(all(unix, not(target_os = "linux")))]
fn copy_acl(original: &Path, replacement: &NamedTempFile) -> io::Result<()> {
    std::fs::copy(original, replacement.path())?;
    replacement.as_file().set_len(0)
}

/// On Windows, `replace` keeps it.
#[cfg(windows)]
fn copy_acl(_: &Path, _: &NamedTempFile) -> io::Result<()> {
    Ok(())
}

#[cfg(unix)]
pub fn replace(original: &Path, replacement: NamedTempFile) -> io::Result<()> {
    replacement.persist(original).map(drop).map_err(|failure| failure.error)
}

#[cfg(windows)]
pub fn replace(original: &Path, replacement: NamedTempFile) -> io::Result<()> {
    let (file, path) = replacement.keep().map_err(|failure| failure.error)?;
    drop(file);
    let flags = winsafe::co::REPLACEFILE::default();
    winsafe::ReplaceFile(&original.to_string_lossy(), &path.to_string_lossy(), None, flags).map_err(|error| {
        // If the old file is gone, this one has the only text.
        if original.exists() {
            let _ = std::fs::remove_file(&path);
        }
        io::Error::other(error.to_string())
    })
}
