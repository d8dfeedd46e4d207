//! Canonical policies and lists for Terraform and OpenTofu.
//!
//! The command line is the supported interface; this library only runs it.

mod align;
mod catalog;
mod cli;
mod compare;
mod edit;
mod format;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod lang;
mod module;
mod plan;
mod policy;
mod syntax;

pub use cli::run;
