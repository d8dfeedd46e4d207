//! Strings and file paths, as far as the source fixes them. There is no plan here, and a value has no origin.
//!
//! `resolve` tells what an expression may be. `calls` and `units` use it to say which module a call names, and
//! `search` to say which files a repository's expressions may open.

mod calls;
mod claims;
mod index;
mod mentions;
mod resolve;
mod runs;
mod search;
mod units;
mod uses;
mod wanted;
mod words;

#[cfg(any(test, fuzzing))]
pub use calls::possible_texts;
pub use calls::{Callee, called_module, callee, possible_modules, terragrunt_source, unit_callee};
pub use claims::{Claim, Claims, Naming, Place, Sought};
pub use index::{Index, workspace};
pub use search::claims_in_module;
pub use uses::Usage;
