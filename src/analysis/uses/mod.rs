//! From a literal to its readers: `Flow` climbs out of one expression, and `Tracer` goes from symbol to symbol.

mod acl;
mod arguments;
mod exits;
mod flow;
mod functions;
mod loops;
mod readers;
mod tracer;
mod types;

pub use flow::{Exit, Flow, Step, Typing};
pub use loops::{Loop, uses_of};
pub use readers::{Change, Effect, Readers, Role};
pub use tracer::{Route, Tracer, position_in_policy};
pub use types::ItemTypes;
