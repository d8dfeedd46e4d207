//! Plans and states: what really changes, and why a policy is unknown.
//!
//! `read` parses a plan and `vault` wraps what must not be printed. `attributes` walks each change and
//! judges every difference by what the catalogue says the attribute holds (`meaning`). `unknown` explains
//! policies that are known only after apply. `review` gathers it all in a `Report` for `render`.

pub mod address;
mod attributes;
mod configuration;
mod cure;
mod edits;
mod encoded;
mod error;
#[cfg(any(test, fuzzing))]
mod fuzz;
mod input;
mod json;
mod judge;
mod masks;
mod meaning;
mod normalized;
mod outputs;
mod pairing;
mod read;
mod relation;
pub mod render;
mod replaced;
mod report;
mod review;
mod secrets;
mod state;
mod statements;
mod unknown;
mod vault;

pub use configuration::Configuration;
pub use error::ReadError;
#[cfg(any(test, fuzzing))]
pub use fuzz::exercise;
pub use input::decode;
pub use normalized::normalized;
pub use read::{Action, Change, Mode, Plan, ResourceChange};
pub use review::review;
pub use secrets::Secrets;
pub use state::state_view;
pub use unknown::Source;
pub use vault::Vault;
