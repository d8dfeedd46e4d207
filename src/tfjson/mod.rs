//! What `show -json` and state files hold: reading, one index by address, and redacting.

mod configuration;
mod error;
mod index;
mod input;
mod json;
mod masks;
mod plan;
mod redact;
pub mod rewrite;
mod state;

pub use configuration::{BlockConfig, Configuration, ModuleConfig};
pub use error::ReadError;
pub use index::{Instance, PlanIndex};
pub use input::{decode, decode_text, decode_value, starts_like_plan};
pub use masks::{is_marked, schema_mask};
pub use plan::{Action, Change, Invocation, Mode, OldObject, Plan, RawChange, ResourceChange, Trigger};
pub use redact::{Redactor, Secrets};
pub use state::{Managed, State, StateObject, data_sources, managed_resources, sensitive_data_sources};
