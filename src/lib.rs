//! Canonical policies and lists for Terraform and OpenTofu.
//!
//! The command line is the supported interface; this library only runs it.

mod align;
mod analysis;
mod catalog;
mod cli;
mod compare;
mod diagnostic;
mod edit;
mod format;
#[cfg(any(test, fuzzing))]
#[path = "../tests/fuzz/harness/mod.rs"]
pub mod fuzz;
mod iam;
mod lang;
mod plan;
mod project;
mod state;
mod syntax;
mod text;
mod tfjson;
mod value;
mod workspace;

pub use cli::run;
