//! What the readers of each literal want, and whether they agree.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::pairing::positions_in;
use crate::analysis::eval::Spot;
use crate::tfjson::Secrets;
use crate::workspace::{FileError, PathUse};

/// One list in one planned resource.
pub struct Voter {
    /// Its address and attribute.
    pub name: String,
    /// The resource's block, or the call of the module that it is in.
    pub block: Option<Spot>,
    pub is_sensitive: bool,
    pub has_known_order: bool,
    /// Which of several plans it is in, from 1.
    pub plan: Option<usize>,
}

pub enum Vote {
    /// These items of a literal should stand in this order.
    Order(Vec<usize>),
    /// Whether `sort()` around an expression would give the API's order.
    Sort(bool),
}

/// A planned reordering that the source could cure.
pub struct Request {
    pub voter: Rc<Voter>,
    /// All of them must change, or none helps.
    pub spots: Vec<(Spot, Vote)>,
}

pub enum Decision {
    /// Item `order[n]` goes to slot `n`; slots past the end stay.
    Permute(Vec<usize>),
    Wrap,
}

#[derive(Default)]
pub struct Ballot {
    pub requests: Vec<Request>,
    pub votes: HashMap<Spot, Vec<(Rc<Voter>, Vote)>>,
    /// What else depends on a literal's order.
    pub vetoes: HashMap<Spot, String>,
    /// Planned reorderings that the source cannot cure, with the reason.
    pub left: Vec<(Rc<Voter>, String)>,
    /// Uses of files whose result was not followed, each with the name of the file it stands in.
    pub path_uses: Vec<(String, PathUse)>,
    pub unreadable: Vec<FileError>,
    /// The real paths of the files of modules that an unfollowed call may use, each with that call.
    pub shared_files: HashMap<PathBuf, String>,
    pub secrets: Secrets,
    /// The real paths of the files in which a sensitive or ephemeral value is written.
    pub secret_files: HashSet<Rc<Path>>,
    /// The calls of `sensitive()` on a literal.
    pub sensitive_calls: Vec<Spot>,
    /// Whether the source marks anything as sensitive or ephemeral, which a plan need not show.
    pub source_has_secrets: bool,
    pub is_incomplete: bool,
}

impl Ballot {
    pub fn vote(&mut self, spot: Spot, voter: &Rc<Voter>, vote: Vote) {
        self.votes.entry(spot).or_default().push((voter.clone(), vote));
    }

    /// What to do at `spot` to grant `wishes`, or why it must stay.
    pub fn decide(&self, spot: &Spot, wishes: &[&Vote]) -> Result<Decision, String> {
        if self.is_incomplete {
            return Err("the configuration is too large or too deep to find every reader".into());
        }
        if let Some(reader) = self.vetoes.get(spot) {
            return Err(format!("{reader} also reads it, and may depend on its order"));
        }
        if let Some(call) = self.shared_files.get(&*spot.path) {
            return Err(format!("{call} may share its module and need the present order"));
        }
        let mut order = Vec::new();
        for wish in wishes {
            let Vote::Order(wanted) = wish else { continue };
            order.extend(order.len()..=wanted.iter().copied().max().unwrap_or_default());
            let positions = positions_in(&order);
            let mut slots: Vec<_> = wanted.iter().map(|item| positions[*item]).collect();
            slots.sort_unstable();
            slots.into_iter().zip(wanted).for_each(|(slot, item)| order[slot] = *item);
        }
        let positions = positions_in(&order);
        let is_content = |vote: &Vote| match vote {
            Vote::Order(wanted) => wanted.iter().map(|item| positions.get(*item).unwrap_or(item)).is_sorted(),
            Vote::Sort(is_ascending) => *is_ascending || !order.is_empty(),
        };
        match self.votes.get(spot).into_iter().flatten().find(|(_, vote)| !is_content(vote)) {
            Some((voter, _)) => Err(format!(
                "its readers or the plans disagree: {}{} needs another order. If the API's order is random, \
                 what remains is `ignore_changes` or a provider upgrade",
                voter.name,
                voter.plan.map(|number| format!(" in plan {number}")).unwrap_or_default()
            )),
            None if order.is_empty() => Ok(Decision::Wrap),
            None => Ok(Decision::Permute(order)),
        }
    }
}
