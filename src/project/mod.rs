//! The user's files on disk: walking them, selecting those to format, their configuration, and writing them.

mod config;
mod disk;
mod ignores;
mod selection;
mod walk;
mod write;

pub use config::{Config, ConfigSource, Configs, Overrides, Patterns};
pub use disk::Disk;
pub use selection::{Job, Selected, Selection};
pub use write::Rewrite;
