//! From a literal to its readers: `Flow` climbs out of one expression, and `Tracer` goes from symbol to symbol.

mod acl;
mod arguments;
mod exits;
mod flow;
mod functions;
mod loops;
mod modules;
mod readers;
mod terragrunt;
mod tracer;
mod types;

pub use acl::repeated_entity;
pub use flow::{Exit, Flow, Step, Typing};
pub use loops::{Loop, uses_of};
pub use modules::is_label;
pub use readers::{Advice, Change, Effect, Readers, Role};
pub use tracer::{Route, Tracer, position_in_policy};
pub use types::ItemTypes;
