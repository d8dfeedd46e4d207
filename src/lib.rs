//! Canonical policies and lists for Terraform and OpenTofu.
//!
//! The command line is the supported interface; this library only runs it.

mod access;
mod align;
mod budget;
mod catalog;
mod cli;
mod compare;
mod diagnostic;
mod diff;
mod edit;
mod eval;
mod format;
mod iam;
mod lang;
mod paths;
mod plan;
mod project;
mod readers;
mod region;
mod state;
mod syntax;
mod text;
mod tfjson;
mod value;
mod workspace;

pub use cli::run;

#[cfg(any(test, fuzzing))]
pub mod fuzz;
