//! Knows the secrets of a plan or a state, and takes them out of values.
//!
//! `learn` finds them. `wrap` puts each whole secret into [`Value::Secret`], which compares like its content and which
//! nothing can print. `blank` takes the copies out of longer texts, just before they are printed.

mod blank;
mod learn;
mod secrets;
mod traces;
mod wrap;

pub use secrets::Secrets;

use foldhash::{HashMap, HashSet};

use crate::value::Value;

/// The secrets of a whole plan or state, as far as they matter outside the resource that holds them.
#[derive(Debug, Default)]
pub struct Redactor {
    /// Sensitive root variables, which can reach any resource.
    variables: Secrets,
    /// The longer sensitive strings of all resources. Terraform drops the mark on the way through `terraform_data`
    /// and data sources, so these turn up unmarked elsewhere.
    foreign: Secrets,
    /// Where marks start: sensitive variables, data sources and declared attributes. They explain a policy's mark.
    sources: Secrets,
    /// The other sensitive values of all resources. Only outputs are searched for them: one that reads an unmarked
    /// copy has no mask either, and holds little else that could match by chance.
    brief: Secrets,
    /// The secrets of resources that a plan lists twice, as drift and as a change.
    by_address: HashMap<String, Secrets>,
    /// Texts that are marked although they are no secret. The mark spreads to whatever reads them.
    plain: HashSet<String>,
}

impl Redactor {
    /// Whether it knows of no secret at all.
    pub fn is_empty(&self) -> bool {
        [&self.variables, &self.foreign, &self.brief].into_iter().all(Secrets::is_empty)
    }

    /// The short secrets of all resources, for which an output is searched as well.
    pub fn brief(&self) -> &Secrets {
        &self.brief
    }

    /// The secrets to look for in any value, after those that are `known` for this one.
    fn searched<'s>(&'s self, known: &[&'s Secrets]) -> impl Iterator<Item = &'s Secrets> + Clone {
        known.iter().copied().chain([&self.variables, &self.foreign]).filter(|secrets| !secrets.is_empty())
    }
}

fn hide(value: &mut Value) {
    if !matches!(value, Value::Null | Value::Unknown | Value::Secret(_)) {
        *value = Value::Secret(Box::new(std::mem::take(value)));
    }
}
