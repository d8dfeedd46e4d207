//! The edits that a report shows, read off the diff tree. They decide no verdict.

mod bindings;
mod decode;
mod lines;
mod readable;
pub mod statements;
mod values;
mod walk;

pub use bindings::binding_hunks;
pub use decode::{DECODED, MaySplit, opened_new, opened_old};
pub use readable::{hunks, order_by_name};
pub use values::{edits, item_label, new_order};
