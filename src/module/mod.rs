//! Who reads which value: the files of a module, their references, and where a literal flows.

mod directives;
mod flow;
mod folder;
mod functions;
mod index;
mod path_parts;
mod paths;
mod providers;
mod source;
mod symbol;
mod workspace;

pub use directives::Directives;
pub use flow::{Argument, Exit, Flow, Step, field_name, has_instances};
pub use folder::Module;
pub use path_parts::{file_name_of, folder_of, is_download_folder, is_hidden, path_in};
pub use paths::{PathPattern, PathUse, Usage, normalize_path, path_uses};
pub use source::{FileKind, Site, SourceFile};
pub use symbol::Symbol;
pub use workspace::{FileError, Files, Workspace, local_folder, up_to_repository_root};
