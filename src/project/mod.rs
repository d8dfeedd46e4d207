//! The user's files on disk: walking them, selecting those to format, their configuration, and writing them.

mod access;
mod config;
mod disk;
mod open_files;
pub mod plans;
mod selection;
mod status;
mod walk;
mod write;

pub use config::{Config, ConfigSource, Configs, Overrides, Patterns};
pub use disk::Disk;
/// A path without symbolic links. On Windows it lacks the `\\?\` of `fs::canonicalize`, which no path in a source has.
pub use dunce::canonicalize as real_path;
pub use selection::{Job, Selected, Selection};
pub use status::Uncommitted;
pub use write::Rewrite;
