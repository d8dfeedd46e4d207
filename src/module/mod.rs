//! Who reads which value: the files of a module, their references, and where a literal flows.

mod argument;
mod directives;
mod flow;
mod folder;
mod functions;
mod graph;
mod index;
mod json_syntax;
mod loops;
mod path_parts;
mod paths;
mod providers;
mod source;
mod sources;
mod symbol;
mod terragrunt;
mod types;
mod workspace;

pub use argument::{Argument, has_instances};
pub use directives::Directives;
pub use flow::{Exit, Flow, Step, Typing, field_name};
pub use folder::Module;
pub use graph::Graphs;
pub use loops::{Loop, uses_of};
pub use path_parts::{file_name_of, folder_of, is_download_folder, is_hidden, path_in};
pub use paths::{PathPattern, PathUse, Usage, normalize_path, path_uses};
pub use source::{FileKind, Site, SourceFile};
pub use symbol::Symbol;
pub use types::ItemTypes;
pub use workspace::{FileError, Files, Workspace, local_folder, up_to_repository_root};
