//! Who reads which value: the files of a module, their references, and where a literal flows.

mod directives;
mod flow;
mod folder;
mod functions;
mod graph;
mod index;
mod json_syntax;
mod loops;
mod modules;
mod path_parts;
mod paths;
mod providers;
mod source;
mod sources;
mod terragrunt;
mod types;

pub use directives::Directives;
pub use flow::{Exit, Flow, Step, Typing, field_name};
pub use folder::Module;
pub use graph::Graphs;
pub use loops::{Loop, uses_of};
pub use modules::{FileError, Files, Workspace, local_folder, up_to_repository_root};
pub use path_parts::{file_name_of, folder_of, is_download_folder, is_hidden, path_in};
pub use paths::{PathPattern, PathUse, Usage, normalize_path, path_uses};
pub use source::{FileKind, Site, SourceFile};
pub use types::ItemTypes;
