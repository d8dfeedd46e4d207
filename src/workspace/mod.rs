//! Files, modules, the graph of who calls whom, and provider versions.

mod directives;
mod folder;
mod graph;
mod index;
mod json_syntax;
mod modules;
mod path_parts;
mod path_pattern;
mod providers;
mod source;
pub mod threads;

pub use directives::Directives;
pub use folder::{Module, ModuleId, References};
pub use graph::{Call, Graph, Graphs, Import};
pub use modules::{FileError, Files, Workspace, local_folder, up_to_repository_root};
pub use path_parts::{file_name_of, folder_of, is_download_folder, is_hidden, path_in};
pub use path_pattern::{PathPattern, glob_to_pattern, normalize_path, pattern_in, relative_path, slashed};
pub use providers::may_pin_provider;
pub use source::{FileKind, Site, SourceFile, UNIT_FILE, UNKNOWN_TEXT, sets_variables};
