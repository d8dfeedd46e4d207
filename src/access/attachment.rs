//! Managed policies and groups that are attached to someone. Either may bring a Deny along.

use foldhash::HashSet;

use super::rows::{Row, Traits};
use super::sides::listed;
use super::{Assessment, Context, Direction, RemarkKind, Side, Sides, marks, policy};
use crate::value::Value;

/// The row's first attribute names the policies. Any further ones list those who hold them.
pub fn assess(row: &Row, sides: Sides, context: Context) -> Assessment {
    let [old, new] = sides.at(row.attribute()).map(|policies| Vec::from_iter(listed(policies)));
    let exchange = |old, new| exchange(row, &Difference::of(old, new), context);
    if row.attributes.len() == 1 {
        return exchange(&old, &new);
    }
    let mut whole = Assessment::default();
    for path in &row.attributes[1..] {
        let [before, after] = sides.at(path).map(|holders| Vec::from_iter(listed(holders)));
        let holders = Difference::of(&before, &after);
        if holders.removed.len() < before.len() {
            whole.add(exchange(&old, &new));
        }
        if holders.may_be_no_change() {
            whole.add(exchange(&old, &new).at_least(Direction::Unknown));
            continue;
        }
        if !holders.removed.is_empty() {
            whole.add(exchange(&old, &[]));
        }
        if !holders.added.is_empty() {
            whole.add(exchange(&[], &new));
        }
    }
    whole
}

struct Difference<'v> {
    removed: Vec<&'v Value>,
    added: Vec<&'v Value>,
}

impl<'v> Difference<'v> {
    fn of(old: &[&'v Value], new: &[&'v Value]) -> Self {
        let beyond = |these: &[&'v Value], those: &[&'v Value]| {
            let known: HashSet<_> = those.iter().filter(|it| !it.has_unknown()).collect();
            these.iter().filter(|it| !known.contains(it)).copied().collect()
        };
        Self { removed: beyond(old, new), added: beyond(new, old) }
    }

    /// What is known after apply may turn out to be what seems to go.
    fn may_be_no_change(&self) -> bool {
        !self.removed.is_empty() && !self.added.is_empty() && self.added.iter().all(|it| it.has_unknown())
    }
}

/// Policies, apart by whether the plan has their text.
#[derive(Default)]
struct Texts<'v> {
    seen: Vec<Value>,
    unseen: Vec<&'v Value>,
    has_secret: bool,
}

impl<'v> Texts<'v> {
    fn of(names: &[&'v Value], text_of: impl Fn(&Value) -> Option<Value>) -> Self {
        let mut texts = Self::default();
        for name in names {
            match text_of(name).filter(|text| !text.is_blank()) {
                Some(text) => {
                    texts.has_secret |= text.has_secret();
                    texts.seen.push(text.revealed());
                }
                None => texts.unseen.push(name),
            }
        }
        texts
    }
}

/// What one holder gains and loses.
fn exchange(row: &Row, policies: &Difference, context: Context) -> Assessment {
    let texts = |side, names| Texts::of(names, |name| (context.policy_text)(side, row.attribute(), name));
    let old = texts(Side::Before, &policies.removed);
    let new = texts(Side::After, &policies.added);
    let mut found = policy::compare(row, old.seen, new.seen, context);
    if old.has_secret || new.has_secret {
        found.mask();
    }
    if !new.unseen.is_empty() {
        let may_only_deny = |name: &&Value| name.as_str().is_some_and(marks::names_denial);
        let is_in_doubt = row.traits.contains(Traits::LIMIT)
            || policies.may_be_no_change()
            || new.unseen.iter().all(may_only_deny);
        found = found.at_least(if is_in_doubt { Direction::Unknown } else { Direction::Wider });
    }
    // What went unseen may also have allowed all that comes.
    for name in &old.unseen {
        found.direction = Direction::Unknown;
        found.remark(RemarkKind::MayHoldDeny, Some(name.as_str().unwrap_or(row.attribute())));
    }
    for name in new.unseen.iter().filter_map(|name| name.as_str()) {
        if marks::remark(row.attribute(), name, &mut found) {
            found.direction = Direction::Wider;
        }
    }
    found
}
