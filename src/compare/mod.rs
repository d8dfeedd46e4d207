//! Pairing items, the keys that name an item, and canonical forms. It knows no plan and no report.

mod blocks;
pub mod canonical;
mod keys;
mod matching;
mod order;
mod pairing;
mod rows;

pub use blocks::{BlockNames, are_numbered, differs_by_sdk, is_zero};
pub use keys::{AclEntry, key_repeats, last_part, merged_from, name_of};
pub use matching::each_has_its_own;
pub use order::{Order, is_command_line, may_become, same_content, same_items, unmatched};
pub use pairing::Pairing;
pub use rows::Rows;
