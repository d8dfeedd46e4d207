//! Compares the known part of a deferred policy document with the current policy.

use std::rc::Rc;

use foldhash::HashMap;

use super::origins::{Outlook, Replaced, UnknownParts};
use super::sensitivity::Literals;
use crate::compare::each_has_its_own;
use crate::iam::{Rendered, Spellings};
use crate::plan::edits::statements;
use crate::plan::report::{Attribute, Verdict};
use crate::value::Value;

pub const KNOWN_SO_FAR: &str = "known after apply; this much is known already";

/// A statement with holes.
pub struct OpenStatement {
    /// A policy of this statement alone.
    pub document: Value,
    pub origins: Rc<UnknownParts>,
}

/// Makes `attribute` real unless each hole replaces a value of the policy `current`, and may come back as it.
/// With `shown`, its edits mask all else.
pub fn compare(
    current: &Value,
    rendered: Rendered,
    open: Vec<OpenStatement>,
    is_create: bool,
    shown: Option<&Literals>,
    attribute: &mut Attribute,
) {
    let Rendered { document: mut new, may_gain_statements, may_lose_named_statements } = rendered;

    let Some(mut old) = current.document_or_empty() else { return };
    let spellings = Spellings::of([&new, &old]);
    spellings.canonicalize(&mut old);
    spellings.canonicalize(&mut new);
    let (old_statements, new_statements) = (old.at("Statement").items(), new.at("Statement").items());

    let fitting = Fitting::of(old_statements, new_statements, open, &spellings);
    let may_vanish = |at: &usize| may_lose_named_statements && new_statements[*at].get("Sid").is_some();
    let lasting: Vec<usize> = (0..new_statements.len()).filter(|at| !may_vanish(at)).collect();
    let pairs_up = |least: Outlook| {
        fitting.each_new_has_an_old(&lasting, least)
            && (may_gain_statements || fitting.each_old_has_a_new(least))
    };
    let [fits_at_all, may_return, returns] =
        [Outlook::Differs, Outlook::Open, Outlook::Returns].map(pairs_up);
    if may_gain_statements {
        // An unseen document may also raise the Version or set the Id.
        for side in [&mut old, &mut new] {
            side.retain(|key, _| key == "Statement");
        }
    }
    let keeps_the_rest = old.zip_members(&new).into_iter().all(|member| match member {
        ("Statement", ..) | (_, Some(_), Some(Value::Unknown)) => true,
        (_, old, new) => old == new,
    });
    let has_open_member = new.children().any(|member| *member == Value::Unknown);

    if let Some(shown) = shown {
        shown.hide_others(&mut old);
        shown.hide_others(&mut new);
    }
    attribute.hunks = statements::hunks(&old, &new);
    if may_gain_statements {
        attribute.hunks.retain(|hunk| !hunk.is_removal());
    }
    let (verdict, reason) = match (is_create, fits_at_all && keeps_the_rest) {
        (true, _) => (Verdict::Unknown, KNOWN_SO_FAR),
        (false, false) => (Verdict::Real, "known after apply, but the part that is known already differs"),
        (false, true) if !may_return => {
            (Verdict::Real, "known after apply, but it will name another resource than it does now")
        }
        (false, true) if may_gain_statements => {
            (Verdict::Unknown, "known after apply; the known statements stay, but others cannot be seen yet")
        }
        (false, true) if !returns || has_open_member => {
            (Verdict::Unknown, "known after apply; the known part is unchanged, but the rest may differ")
        }
        (false, true) => {
            attribute.expected_equal = true;
            (
                Verdict::Unknown,
                "known after apply, and expected to be equal: the part that is known is unchanged",
            )
        }
    };
    (attribute.verdict, attribute.reasons) = (verdict, vec![reason.into()]);
}

/// Which old statements each new one fits. New ones that nothing tells apart form a group, and are tried once.
struct Fitting {
    group_of: Vec<usize>,
    /// For each group, the old statements that it fits, and how likely it is to become each.
    fits: Vec<Vec<(usize, Outlook)>>,
    old_count: usize,
}

impl Fitting {
    fn of(old: &[Value], new: &[Value], open: Vec<OpenStatement>, spellings: &Spellings) -> Self {
        let mut origins: HashMap<Value, Vec<Rc<UnknownParts>>> = HashMap::default();
        for OpenStatement { mut document, origins: own } in open {
            spellings.canonicalize(&mut document);
            for statement in document.at("Statement").items() {
                origins.entry(statement.clone()).or_default().push(Rc::clone(&own));
            }
        }
        let index = StatementIndex::of(old);
        let mut fitting = Self { group_of: Vec::new(), fits: Vec::new(), old_count: old.len() };
        let mut groups = HashMap::default();
        for statement in new {
            // Statements that look alike are interchangeable, so each takes the origins of any one of them.
            let own = origins.get_mut(statement).and_then(Vec::pop);
            let fit = |&at: &usize| {
                let mut replaced = Vec::new();
                match &own {
                    _ if !fits(&old[at], statement, &mut replaced) => None,
                    _ if !statement.has_unknown() => Some((at, Outlook::Returns)),
                    Some(origins) => Some((at, origins.outlook(&replaced))),
                    None => Some((at, Outlook::Open)),
                }
            };
            let group = groups.entry((statement, own.as_ref().map(Rc::as_ptr))).or_insert_with(|| {
                fitting.fits.push(index.candidates(statement).iter().filter_map(fit).collect());
                fitting.fits.len() - 1
            });
            fitting.group_of.push(*group);
        }
        fitting
    }

    /// For each group, the old statements that it is at least this likely to become.
    fn partners(&self, least: Outlook) -> Vec<Vec<usize>> {
        let likely = |fits: &Vec<(usize, Outlook)>| {
            fits.iter().filter(|(_, outlook)| *outlook >= least).map(|(old, _)| *old).collect()
        };
        self.fits.iter().map(likely).collect()
    }

    fn each_new_has_an_old(&self, statements: &[usize], least: Outlook) -> bool {
        let group_of: Vec<_> = statements.iter().map(|&at| self.group_of[at]).collect();
        each_has_its_own(&group_of, &self.partners(least), self.old_count, |_, _| true)
    }

    fn each_old_has_a_new(&self, least: Outlook) -> bool {
        let mut members = vec![Vec::new(); self.fits.len()];
        self.group_of.iter().enumerate().for_each(|(at, group)| members[*group].push(at));
        let mut groups_of_old = vec![Vec::new(); self.old_count];
        for (group, partners) in self.partners(least).into_iter().enumerate() {
            partners.into_iter().for_each(|old| groups_of_old[old].push(group));
        }
        // Old statements that fit the same groups share one list of candidates.
        let mut candidates: Vec<Vec<usize>> = Vec::new();
        let mut lists = HashMap::default();
        let list_of = |groups: Vec<usize>| {
            *lists.entry(groups).or_insert_with_key(|groups| {
                candidates.push(groups.iter().flat_map(|group| &members[*group]).copied().collect());
                candidates.len() - 1
            })
        };
        let list_of_old: Vec<_> = groups_of_old.into_iter().map(list_of).collect();
        each_has_its_own(&list_of_old, &candidates, self.group_of.len(), |_, _| true)
    }
}

/// Whether a canonical statement, or a part of one, is `old` with holes in place of some values. Adds those values
/// to `replaced`. A hole that replaces nothing does not fit: it grants something new.
fn fits<'v>(old: &'v Value, new: &Value, replaced: &mut Vec<Replaced<'v>>) -> bool {
    match (old, new) {
        (_, Value::Unknown) => {
            add_replaced(old, old.children().next().is_some(), replaced);
            true
        }
        (Value::List(old), Value::List(new)) => {
            let gone = old.iter().filter(|value| new.binary_search(value).is_err());
            replaced.extend(gone.map(|value| Replaced { value, is_in_unknown_list: false }));
            let mut known = new.iter().filter(|value| **value != Value::Unknown);
            old.len() == new.len() && known.all(|value| old.binary_search(value).is_ok())
        }
        (Value::Map(_), Value::Map(_)) => {
            old.members().len() == new.members().len()
                && old
                    .members()
                    .iter()
                    .all(|(key, old)| new.get(key).is_some_and(|new| fits(old, new, replaced)))
        }
        _ => old == new,
    }
}

fn add_replaced<'v>(value: &'v Value, is_in_unknown_list: bool, replaced: &mut Vec<Replaced<'v>>) {
    match value {
        Value::List(_) | Value::Map(_) => {
            value.children().for_each(|child| add_replaced(child, is_in_unknown_list, replaced));
        }
        _ => replaced.push(Replaced { value, is_in_unknown_list }),
    }
}

/// The statements that hold each value, so that a new statement is tried only against plausible ones.
struct StatementIndex<'v> {
    holders: HashMap<&'v Value, Vec<usize>>,
    all: Vec<usize>,
}

impl<'v> StatementIndex<'v> {
    fn of(statements: &'v [Value]) -> Self {
        let mut holders: HashMap<_, Vec<usize>> = HashMap::default();
        for (at, statement) in statements.iter().enumerate() {
            for_each_string(statement, &mut |value| {
                let holders = holders.entry(value).or_default();
                if holders.last() != Some(&at) {
                    holders.push(at);
                }
            });
        }
        Self { holders, all: (0..statements.len()).collect() }
    }

    /// The holders of the rarest known value of `statement`, in order.
    fn candidates(&self, statement: &Value) -> &[usize] {
        let mut fewest = self.all.as_slice();
        for_each_string(statement, &mut |value| {
            let holders = self.holders.get(value).map_or(&[][..], Vec::as_slice);
            if holders.len() < fewest.len() {
                fewest = holders;
            }
        });
        fewest
    }
}

fn for_each_string<'v>(value: &'v Value, visit: &mut impl FnMut(&'v Value)) {
    if value.as_str().is_some() {
        visit(value);
    }
    value.children().for_each(|child| for_each_string(child, visit));
}
