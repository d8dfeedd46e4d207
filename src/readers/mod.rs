//! From a literal to its readers: `Flow` climbs out of one expression, and `Tracer` goes from symbol to symbol.

mod acl;
mod arguments;
mod exits;
mod flow;
mod functions;
mod loops;
mod modules;
mod reason;
mod summary;
mod terragrunt;
mod tracer;
mod types;

pub use acl::repeated_entity;
pub use flow::{Exit, Flow, Passage, Source, Step};
pub use loops::{Loop, uses_of};
pub use reason::{Advice, Border, Consumer, FileName, Pin, Reason};
pub use summary::{Change, Effect, Readers, Role};
pub use tracer::{Route, Tracer, position_in_policy};
pub use types::ItemTypes;
