//! The edits that a report shows. They decide no verdict.

mod bindings;
mod replaced;
pub mod statements;
mod values;

pub use bindings::binding_hunks;
pub use replaced::mask_replaced_values;
pub use values::{edits, item_label, new_order};
