//! The files that expressions name, or could name.

mod above;
mod evaluated;
mod mentions;
mod query;
mod referred;
mod repository;
mod search;
mod spelled;

pub use above::UsesAbove;
pub use repository::{Link, Repository, RepositoryFiles, Use, Uses};
pub use spelled::{PathUse, Usage, path_uses};
