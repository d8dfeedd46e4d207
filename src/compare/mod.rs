//! Pairing items, the keys that name an item, and canonical forms. It knows no plan and no report.

mod blocks;
pub mod canonical;
mod keys;
mod order;
mod pairing;
mod rows;

pub use blocks::{BlockNames, differs_by_sdk, is_zero};
pub use keys::{AclEntry, key_repeats, name_of};
pub use order::{Order, may_become, same_content, same_items, unmatched};
pub use pairing::{Pairing, each_has_its_own};
pub use rows::Rows;
