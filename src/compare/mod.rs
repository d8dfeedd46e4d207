//! Pairing items, the keys that name an item, and canonical forms. It knows no plan and no report.

mod access;
mod blocks;
pub mod canonical;
mod grants;
mod keys;
mod matching;
mod mismatch;
mod mismatch_kind;
mod order;
mod pairing;
mod quantity;
mod rows;
mod swaps;

pub use blocks::{BlockNames, are_numbered, differs_by_sdk, is_zero};
pub use grants::{changes_grant, is_granting_key, is_iam_policy};
pub use keys::{AclEntry, key_repeats, merged_from, name_of};
pub use matching::{each_has_its_own, each_has_one_of};
pub use mismatch::{Adoption, Comparer, Descent, Mismatch, SENSITIVE, path_of};
pub use mismatch_kind::{MismatchKind, says_nothing};
pub use order::{Order, is_command_line, may_become, same_content, same_items, unmatched};
pub use pairing::Pairing;
pub use rows::Rows;
