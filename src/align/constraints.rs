//! What the readers of each literal need, and whether they agree.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::OR_IGNORE;
use super::disclosure::SensitiveText;
use super::placement::positions_in;
use crate::eval::Spot;
use crate::paths::{Claims, Place};
use crate::text::Span;
use crate::workspace::{FileError, Files, file_name_of};

/// One list in one planned resource.
pub struct ListReader {
    /// Its address and attribute.
    pub name: String,
    /// The resource's block, or the call of the module that it is in.
    pub block: Option<Spot>,
    pub is_sensitive: bool,
    pub has_known_order: bool,
    /// Which of several plans it is in, from 1.
    pub plan: Option<usize>,
}

pub enum Need {
    /// These items of a literal should stand in this order.
    Order(Vec<usize>),
    /// The order in which a plan is quiet, where the provider should forgive any. It counts only against another
    /// plan in which the same list differs, since then the provider does not forgive it after all.
    QuietOrder(Vec<usize>),
    /// Whether `sort()` around an expression would give the API's order.
    Sort(bool),
}

/// A planned reordering that the source could cure.
pub struct Request {
    pub reader: Rc<ListReader>,
    /// All of them must change, or none helps.
    pub spots: Vec<(Spot, Need)>,
}

pub enum Decision {
    /// Item `order[n]` goes to slot `n`; slots past the end stay.
    Permute(Vec<usize>),
    Wrap,
}

#[derive(Default)]
pub struct Constraints {
    pub requests: Vec<Request>,
    needs: HashMap<Spot, Vec<(Rc<ListReader>, Need)>>,
    /// What else depends on a literal's order, such as the `join` in `join(",", local.zones)`.
    pub other_readers: HashMap<Spot, String>,
    /// Planned reorderings that the source cannot cure, with the reason.
    pub left: Vec<(Rc<ListReader>, String)>,
    pub path_uses: Vec<PathUses>,
    pub unreadable: Vec<FileError>,
    /// The real paths of the files of modules that an unfollowed call may use, each with that call.
    pub shared_files: HashMap<PathBuf, String>,
    pub sensitive: SensitiveText,
    pub is_incomplete: bool,
}

/// What one module does with files.
pub struct PathUses {
    pub claims: Claims,
    /// The calls whose result was followed, each with the real path of the file that it stands in.
    pub followed: HashSet<(Rc<Path>, Span)>,
    /// The call of the module, if that could not be followed.
    pub unfollowed_call: Option<String>,
}

impl PathUses {
    /// Names something that may use a file in a way that was not followed.
    pub fn other_user_of(&self, files: &dyn Files, real_path: &Path) -> Option<String> {
        let claims = self.claims.on(&[real_path.into()]);
        let is_followed = |place: &&Place| {
            files
                .real_path(place.file.path())
                .is_some_and(|path| self.followed.contains(&(path.into(), place.span)))
        };
        let place = claims.iter().flat_map(|(claim, _)| &claim.places).find(|place| !is_followed(place))?;
        Some(
            self.unfollowed_call
                .clone()
                .unwrap_or_else(|| file_name_of(place.file.path()).display().to_string()),
        )
    }
}

impl Constraints {
    pub fn add(&mut self, spot: Spot, reader: &Rc<ListReader>, need: Need) {
        self.needs.entry(spot).or_default().push((reader.clone(), need));
    }

    /// What to do at `spot` to meet the `requested` needs, or why it must stay.
    pub fn decide(&self, spot: &Spot, requested: &[(&ListReader, &Need)]) -> Result<Decision, String> {
        if self.is_incomplete {
            return Err("the configuration is too large or too deep to find every reader".into());
        }
        if let Some(reader) = self.other_readers.get(spot) {
            return Err(format!("{reader} also reads it, and may depend on its order"));
        }
        if let Some(call) = self.shared_files.get(&*spot.path) {
            return Err(format!("{call} may share its module and need the present order"));
        }
        let mut order = Vec::new();
        for (_, need) in requested {
            let Need::Order(wanted) = need else { continue };
            order.extend(order.len()..=wanted.iter().copied().max().unwrap_or_default());
            let positions = positions_in(&order);
            let mut slots: Vec<_> = wanted.iter().map(|item| positions[*item]).collect();
            slots.sort_unstable();
            slots.into_iter().zip(wanted).for_each(|(slot, item)| order[slot] = *item);
        }
        let positions = positions_in(&order);
        let is_met = |reader: &ListReader, need: &Need| match need {
            Need::QuietOrder(_) if requested.iter().all(|(other, _)| other.name != reader.name) => true,
            Need::Order(wanted) | Need::QuietOrder(wanted) => {
                wanted.iter().map(|item| positions.get(*item).unwrap_or(item)).is_sorted()
            }
            Need::Sort(is_ascending) => *is_ascending || !order.is_empty(),
        };
        match self.needs.get(spot).into_iter().flatten().find(|(reader, need)| !is_met(reader, need)) {
            Some((reader, _)) => Err(format!(
                "its readers or the plans disagree: {}{} needs another order. If the API's order is random, \
                 look for a provider upgrade{OR_IGNORE}",
                reader.name,
                reader.plan.map(|number| format!(" in plan {number}")).unwrap_or_default()
            )),
            None if order.is_empty() => Ok(Decision::Wrap),
            None => Ok(Decision::Permute(order)),
        }
    }
}
