//! What all commands need to compare lists. It knows no plan and no report.

mod keys;

pub use keys::{AclEntry, key_repeats, name_of};
