//! The edits that a report shows. They decide no verdict.

mod bindings;
mod decode;
mod lines;
mod readable;
mod replaced;
pub mod statements;
mod values;

pub use bindings::binding_hunks;
pub use decode::opened;
pub use readable::{hunks, order_by_name};
pub use replaced::mask_replaced_values;
pub use values::{edits, item_label, new_order};
