//! What `show -json` and state files hold.

mod index;

pub use index::{PlanValues, address_in, address_without_key, decode};
