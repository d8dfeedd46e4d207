//! What the user sees. `report` gathers what the formatter or `align` found, and hands it to one of the formats.

mod annotations;
mod diff;
mod json;
mod progress;
mod report;
mod summary;
mod terminal;
mod text;

use std::borrow::Cow;
use std::path::Path;

pub use progress::Progress;
pub use report::{Report, ReportOptions};
pub use terminal::{BOLD, Terminal};

use crate::workspace::FileError;

/// A path as messages show it: relative to `folder` where it lies below it.
pub fn shown<'p>(path: &'p Path, folder: &Path) -> Cow<'p, str> {
    let below = path.strip_prefix(folder).unwrap_or(path);
    if below.as_os_str().is_empty() { ".".into() } else { below.to_string_lossy() }
}

pub fn describe(error: &FileError, working_folder: &Path) -> String {
    let place = error.place.map(|(line, column)| format!(":{line}:{column}")).unwrap_or_default();
    format!("{}{place}: {}", shown(&error.path, working_folder), error.cause)
}
