//! Files, modules, the graph of who calls whom, and provider versions.

mod directives;
mod files;
mod folder;
mod graph;
mod json_syntax;
mod modules;
mod path_parts;
mod path_text;
mod providers;
mod repository;
mod source;
mod symbols;
mod threads;

pub use directives::Directives;
pub use files::{Entry, EntryKind, FileError, Files, FolderFiles, Listing, up_to_repository_root};
pub use folder::{Module, ModuleId, References};
pub use graph::{Folder, Graph, Import, Links, OutgoingCall, UnitFile};
pub use modules::{Workspace, local_folder};
pub use path_parts::{file_name_of, folder_of, is_download_folder, is_hidden, path_in};
pub use path_text::{glob_to_pattern, normalize_path, pattern_in, relative_path, slashed};
pub use repository::{Link, LinkReaders, Repositories, Repository};
pub use source::{FileKind, STACK_FILE, Site, SourceFile, UNIT_FILE, UNKNOWN_TEXT, sets_variables};
pub use threads::{OnceMap, in_parallel};
