//! What the user sees. `report` gathers what the formatter or `align` found, and hands it to one of the formats.

mod annotations;
mod diff;
mod json;
mod progress;
mod report;
mod summary;
mod terminal;
mod text;

use std::path::{MAIN_SEPARATOR, Path};

pub use progress::Progress;
pub use report::{Report, ReportOptions};
pub use terminal::{BOLD, Terminal};

use crate::workspace::FileError;

/// A path as messages show it: with forward slashes, and relative to `folder` where it lies below it.
pub fn shown(path: &Path, folder: &Path) -> String {
    let below = path.strip_prefix(folder).unwrap_or(path);
    if below.as_os_str().is_empty() {
        ".".into()
    } else {
        below.to_string_lossy().replace(MAIN_SEPARATOR, "/")
    }
}

pub fn describe(error: &FileError, working_folder: &Path) -> String {
    let place = error.place.map(|(line, column)| format!(":{line}:{column}")).unwrap_or_default();
    format!("{}{place}: {}", shown(&error.path, working_folder), error.cause)
}
