//! Each place where what an API stores differs from what is planned, and whether the source may take the API's side.
//!
//! `plan` words its hints from these and `align` makes its edits from them, so the two cannot disagree.

use std::cell::{Cell, OnceCell};

use foldhash::HashSet;

use super::access::{concerns_access, may_open_access};
use super::grants::{holds_grant, is_grant, is_granting_key, is_iam_policy};
use super::mismatch_kind::{MismatchKind, is_unset, is_unspecified, says_nothing};
use super::swaps::{add_swaps, holds_block};
use super::{Pairing, Rows, canonical, differs_by_sdk};
use crate::catalog::{Holds, Property};
use crate::iam::may_widen;
use crate::lang::child_path;
use crate::value::Value;

/// Where these are unset, the provider leaves alone what exists. `route = []` removes every route.
#[rustfmt::skip]
const UNSET_MEANS_UNMANAGED: &[&str] = &[
    "address_prefixes", "dns_servers", "load_balancers", "propagating_vgws", "route", "secondary_ip_range",
    "subnet", "subnet_ids", "target_group_arns",
];

pub const SENSITIVE: &str = "it is sensitive, and align never writes such a value";
const WIDENS: &str = "the API's policy may grant more than the source's, and align never widens a policy";
const GRANTS: &str = "it concerns access, and the API's value may grant more than the source's";

/// One step from a resource to a part of it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Descent {
    Key(String),
    /// By its index among the planned items.
    Item(usize),
    /// An item that only the API has. There it follows the planned item with this index, or stands first.
    ItemAfter(Option<usize>),
    /// Into the document that a string holds.
    Document,
}

/// When the source may take the API's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Adoption {
    /// With `align --values`.
    Always,
    /// Only if `--target` names the resource too.
    IfNamed,
    Never(&'static str),
}

#[derive(Clone, Debug)]
pub struct Mismatch {
    pub steps: Vec<Descent>,
    /// `None` where that side has no such member or item.
    pub stored: Option<Value>,
    pub planned: Option<Value>,
    pub kind: Option<MismatchKind>,
    pub adoption: Adoption,
    /// How many of the steps lead to a value, such as a policy, that must be adopted whole or not at all.
    pub whole: Option<usize>,
    /// Whether the catalogue says that every byte counts here, so that `kind` is no sign of a false difference.
    pub is_exact: bool,
}

impl Mismatch {
    /// Whether it is an item of a list that only one side has.
    pub fn is_lone_item(&self) -> bool {
        matches!(self.steps.last(), Some(Descent::Item(_) | Descent::ItemAfter(_)))
            && (self.stored.is_none() || self.planned.is_none())
    }

    /// Whether the API has nothing here. Outside a document, providers store that as null or `""`.
    pub fn is_dropped(&self) -> bool {
        let is_argument =
            matches!(self.steps.last(), Some(Descent::Key(_))) && !self.steps.contains(&Descent::Document);
        let is_set = self.planned.as_ref().is_some_and(|planned| *planned != Value::Null);
        self.stored.as_ref().is_none_or(|stored| is_argument && is_set && stored.is_blank())
    }
}

/// Such as `rule[0].model.interval`.
pub fn path_of(start: &str, steps: &[Descent]) -> String {
    steps.iter().fold(start.to_owned(), |path, step| match step {
        Descent::Key(key) => child_path(&path, key),
        Descent::Item(index) => format!("{path}[{index}]"),
        Descent::ItemAfter(_) | Descent::Document => path,
    })
}

/// Compares the attributes of one resource. Secrets must be concealed first.
pub struct Comparer<'a> {
    rows: &'a Rows<'a>,
    /// All its attributes, stored and planned.
    sides: [&'a Value; 2],
    describes_all: bool,
    splits_lone_maps: bool,
    saw_another_order: Cell<bool>,
    swaps: OnceCell<HashSet<String>>,
}

/// What is known on the way down to a value.
#[derive(Clone, Default)]
struct Surroundings {
    steps: Vec<Descent>,
    /// The keys so far, joined by dots.
    pattern: String,
    /// The nearest key.
    name: String,
    is_in_document: bool,
    is_free_form: bool,
    is_exact: bool,
    /// Inside an object that is a grant by its kind or type, such as a role in a template.
    is_in_grant: bool,
    /// Whether an item would join a list of values that the source writes.
    extends_values: bool,
}

impl Surroundings {
    fn then(&self, step: Descent) -> Self {
        let mut inner = self.clone();
        match &step {
            Descent::Key(key) => (inner.pattern, inner.name) = (child_path(&self.pattern, key), key.clone()),
            Descent::Document => inner.is_in_document = true,
            Descent::Item(_) | Descent::ItemAfter(_) => {}
        }
        inner.steps.push(step);
        inner
    }
}

impl<'a> Comparer<'a> {
    pub fn new(rows: &'a Rows<'a>, sides: [&'a Value; 2]) -> Self {
        Self {
            rows,
            sides,
            describes_all: true,
            splits_lone_maps: false,
            saw_another_order: Cell::new(false),
            swaps: OnceCell::new(),
        }
    }

    /// Gives a mismatch of no known kind nothing but its steps, which spares a large plan much work.
    pub fn only_respellings(self) -> Self {
        Self { describes_all: false, ..self }
    }

    /// Gives each key of a map that only one side has a mismatch of its own.
    pub fn key_by_key(self) -> Self {
        Self { splits_lone_maps: true, ..self }
    }

    /// Whether the items of a list stood in another order, which is no mismatch.
    pub fn saw_another_order(&self) -> bool {
        self.saw_another_order.get()
    }

    /// The mismatches in the attribute at the catalogue's dotted `pattern`, with steps that start there.
    pub fn mismatches(&self, pattern: &str, stored: &Value, planned: &Value) -> Vec<Mismatch> {
        let name = pattern.rsplit('.').next().unwrap_or_default().to_owned();
        let mut found = Vec::new();
        let mut at = Surroundings { pattern: pattern.to_owned(), name, ..Surroundings::default() };
        for row in pattern.match_indices('.').filter_map(|(end, _)| self.rows.at(&pattern[..end])) {
            at.is_free_form |= row.holds == Holds::FreeForm;
            at.is_exact |= row.holds.is(Property::Exact);
        }
        self.attribute(at, Some(stored), Some(planned), &mut found);
        found
    }

    /// Compares the values under a key, by what the catalogue says that it holds.
    fn attribute(
        &self,
        mut at: Surroundings,
        stored: Option<&Value>,
        planned: Option<&Value>,
        found: &mut Vec<Mismatch>,
    ) {
        let row = if at.is_in_document { None } else { self.rows.at(&at.pattern) };
        let holds = row.map(|row| canonical::resolve(row.holds, &self.sides));
        // `timeouts` is the provider's own setting, which no API sees.
        if stored == planned || holds == Some(Holds::Computed) || at.pattern == "timeouts" {
            return;
        }
        at.is_free_form |= holds == Some(Holds::FreeForm);
        at.is_exact |= holds.is_some_and(|holds| holds.is(Property::Exact));
        self.whole_value(&at, holds, stored, planned, found);
    }

    /// As [`Self::value`], for one that may be noise or a policy.
    fn whole_value(
        &self,
        at: &Surroundings,
        holds: Option<Holds>,
        stored: Option<&Value>,
        planned: Option<&Value>,
        found: &mut Vec<Mismatch>,
    ) {
        let first = found.len();
        self.value(at, stored, planned, found);
        let [stored, planned] = [stored, planned].map(|side| side.unwrap_or(&Value::Null));
        let Some(adoption) = self.as_a_whole(holds, stored, planned, &found[first..]) else { return };
        let changes_policy = (holds.is_some_and(|it| it.is(Property::Policy)) || is_iam_policy(stored))
            && !holds.is_some_and(|holds| canonical::are_equal(holds, stored, planned, self.sides));
        for mismatch in &mut found[first..] {
            (mismatch.adoption, mismatch.whole) = (adoption, Some(at.steps.len()));
            if changes_policy && !keeps_policy(mismatch) {
                mismatch.kind = None;
            }
        }
    }

    /// How noise and policies are adopted: half of either might mean something else.
    fn as_a_whole(
        &self,
        holds: Option<Holds>,
        stored: &Value,
        planned: &Value,
        parts: &[Mismatch],
    ) -> Option<Adoption> {
        let is_in_document = |part: &Mismatch| part.steps.contains(&Descent::Document);
        if parts.is_empty()
            || (holds.is_none() && !parts.iter().any(is_in_document) && !is_iam_policy(stored))
        {
            return None;
        }
        let is_noise = holds.is_some_and(|holds| canonical::are_equal(holds, stored, planned, self.sides));
        let is_policy = holds.is_some_and(|holds| holds.is(Property::Policy));
        if !is_noise && !is_policy && !is_iam_policy(stored) && !is_iam_policy(planned) {
            return None;
        }
        if stored.has_secret() || planned.has_secret() {
            return Some(Adoption::Never(SENSITIVE));
        }
        if is_noise {
            let needs_name =
                |part: &Mismatch| part.kind == Some(MismatchKind::Layout) || changes_members(part);
            return Some(if parts.iter().any(needs_name) { Adoption::IfNamed } else { Adoption::Always });
        }
        let [stored, planned] =
            [stored, planned].map(|side| side.json_or_yaml().unwrap_or_else(|| side.clone()));
        let is_safe = stored == planned || !may_widen(&planned, &stored);
        Some(if is_safe { Adoption::IfNamed } else { Adoption::Never(WIDENS) })
    }

    fn value(
        &self,
        at: &Surroundings,
        stored: Option<&Value>,
        planned: Option<&Value>,
        found: &mut Vec<Mismatch>,
    ) {
        let [old, new] = [stored, planned].map(|side| side.unwrap_or(&Value::Null));
        if stored == planned || *new == Value::Unknown {
            return;
        }
        let mut kind = MismatchKind::of(&at.name, old, new, self.sides[0]);
        let mut splits = self.splits_lone_maps && [old, new].contains(&&Value::Null);
        splits &= old.members().iter().chain(new.members()).next().is_some();
        // An empty `ingress {}` lets everything in.
        if kind == Some(MismatchKind::UnsetOrEmpty)
            && (holds_block(old) || holds_block(new))
            && (self.rows.guard_name(&at.pattern).is_some() || self.is_swapped(at))
        {
            (kind, splits) = (None, false);
        }
        // In the text of a policy, `Logs` and `logs` may be two resources.
        if kind == Some(MismatchKind::LetterCase)
            && old.as_str().is_some_and(|text| text.contains(char::is_whitespace))
            && (self.rows.is_policy_text(&at.pattern) || holds_grant(old))
        {
            kind = None;
        }
        let is_respelled = || old.document().is_none() && old.respells_yaml(new);
        match (old, new) {
            _ if splits || (old.is_map() && new.is_map()) => {
                let is_in_grant = is_grant(old) || is_grant(new);
                for (key, stored, planned) in old.zip_members(new).into_iter().filter(|(_, a, b)| a != b) {
                    let mut inner = at.then(Descent::Key(key.to_owned()));
                    inner.is_in_grant |= is_granting_key(key, is_in_grant);
                    self.attribute(inner, stored, planned, found);
                }
            }
            (Value::List(old), Value::List(new)) => self.items(at, old, new, kind, found),
            _ => match (old.json_or_yaml(), new.json_or_yaml()) {
                (Some(a), Some(b)) if a.has_repeated_key() || b.has_repeated_key() || is_respelled() => {
                    found.push(self.mismatch(at, stored, planned, None));
                }
                (Some(a), Some(b)) if a == b => {
                    found.push(self.mismatch(at, stored, planned, Some(MismatchKind::Layout)))
                }
                (Some(a), Some(b)) => self.value(&at.then(Descent::Document), Some(&a), Some(&b), found),
                _ => found.push(self.mismatch(at, stored, planned, kind)),
            },
        }
    }

    /// Whether a block here takes the place of another kind of block, or gives way to one.
    fn is_swapped(&self, at: &Surroundings) -> bool {
        let swaps = self.swaps.get_or_init(|| {
            let mut swaps = HashSet::default();
            add_swaps("", self.sides[0], self.sides[1], &mut swaps);
            swaps
        });
        swaps.contains(&at.pattern)
    }

    /// `kind` is that of the whole lists, as for one empty block against none.
    fn items(
        &self,
        at: &Surroundings,
        old: &[Value],
        new: &[Value],
        kind: Option<MismatchKind>,
        found: &mut Vec<Mismatch>,
    ) {
        let pairing = Pairing::by_any_means(old, new);
        self.saw_another_order.set(self.saw_another_order.get() || !pairing.keeps_order());
        let mut new_of_old = vec![None; old.len()];
        for (index, partner) in pairing.old_of_new.iter().enumerate() {
            let (item, stored) = (Descent::Item(index), partner.map(|partner| &old[partner]));
            match partner {
                Some(partner) => new_of_old[*partner] = Some(index),
                None => found.push(self.mismatch(&at.then(item.clone()), None, Some(&new[index]), kind)),
            }
            if stored.is_some_and(|stored| *stored != new[index]) {
                self.whole_value(&at.then(item), None, stored, Some(&new[index]), found);
            }
        }
        let mut previous = None;
        for (item, partner) in old.iter().zip(new_of_old) {
            match partner {
                Some(_) => previous = partner,
                None => {
                    let extends_values = !new.is_empty() && !item.is_map();
                    let at = Surroundings { extends_values, ..at.then(Descent::ItemAfter(previous)) };
                    found.push(self.mismatch(&at, Some(item), None, kind));
                }
            }
        }
    }

    fn mismatch(
        &self,
        at: &Surroundings,
        stored: Option<&Value>,
        planned: Option<&Value>,
        kind: Option<MismatchKind>,
    ) -> Mismatch {
        let [old, new] = [stored, planned].map(|side| side.unwrap_or(&Value::Null));
        let (steps, is_exact) = (at.steps.clone(), at.is_exact);
        if kind.is_none() && !self.describes_all {
            return Mismatch {
                steps,
                stored: None,
                planned: None,
                kind,
                adoption: Adoption::IfNamed,
                whole: None,
                is_exact,
            };
        }
        let adoption = self.adoption(at, old, new, kind);
        Mismatch {
            steps,
            stored: stored.cloned(),
            planned: planned.cloned(),
            kind,
            adoption,
            whole: None,
            is_exact,
        }
    }

    fn adoption(
        &self,
        at: &Surroundings,
        stored: &Value,
        planned: &Value,
        kind: Option<MismatchKind>,
    ) -> Adoption {
        if stored.has_secret() || planned.has_secret() {
            return Adoption::Never(SENSITIVE);
        }
        if stored.any(&is_iam_policy) || planned.any(&is_iam_policy) {
            return Adoption::Never(WIDENS);
        }
        let sets_member = |is_named: fn(&str, &str) -> bool| {
            let is_set = |(key, member): &(String, Value)| !says_nothing(member) && is_named("", key);
            [stored, planned].iter().any(|side| side.any(&|part| part.members().iter().any(is_set)))
        };
        let is_access = || {
            at.is_in_grant
                || self.rows.grants_access(self.sides[0], &at.pattern)
                || sets_member(concerns_access)
                || holds_grant(stored)
                || holds_grant(planned)
        };
        let changes_access = || {
            let is_same_protocol = *stored != Value::Null && differs_by_sdk(&at.name, stored, planned);
            let is_written = || !is_unset(planned) || at.extends_values || self.is_swapped(at);
            let may_open = || self.rows.may_open_access(&at.pattern) || sets_member(may_open_access);
            (!is_same_protocol && self.rows.controls_access(&at.pattern) && is_written())
                || (may_open() && (kind.is_none() || is_written()))
        };
        let is_respelling = match kind {
            // To AWS and to Google's federation, `Admin` and `admin` are two principals.
            Some(MismatchKind::LetterCase) => stored.as_str().is_some_and(ignores_case) || !is_access(),
            Some(MismatchKind::SameQuantity) => true,
            Some(MismatchKind::ShortName | MismatchKind::Layout) => false,
            // A boundary only takes access away.
            None if at.pattern == "permissions_boundary" && planned.is_blank() => false,
            Some(MismatchKind::UnsetOrEmpty) | None if is_access() || changes_access() => {
                return Adoption::Never(GRANTS);
            }
            Some(MismatchKind::UnsetOrEmpty) => {
                is_droppable(at, stored, planned)
                    && !UNSET_MEANS_UNMANAGED.contains(&at.name.as_str())
                    && self.rows.guard_name(&at.pattern).is_none()
            }
            None => false,
        };
        if is_respelling && !at.is_free_form && !at.is_exact { Adoption::Always } else { Adoption::IfNamed }
    }
}

/// Whether a mismatch in a policy is one that IAM disregards. Another case in a `Resource` is another resource.
fn keeps_policy(mismatch: &Mismatch) -> bool {
    let is_action =
        |step: &Descent| matches!(step, Descent::Key(key) if key == "Action" || key == "NotAction");
    match mismatch.kind {
        Some(MismatchKind::Layout) => true,
        Some(MismatchKind::LetterCase) => mismatch.steps.iter().any(is_action),
        _ => false,
    }
}

/// E-mail addresses, GUIDs and Azure ids, which name the same in any case.
fn ignores_case(text: &str) -> bool {
    let is_guid = text.len() == 36 && text.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    let is_azure_id =
        ["/subscriptions/", "/providers/"].iter().any(|start| text.to_ascii_lowercase().starts_with(start));
    is_guid || is_azure_id || (text.contains('@') && !text.contains('/'))
}

/// An empty object is as telling as a block, as in `selector = {}`, unless it is a whole argument like `tags`.
fn is_droppable(at: &Surroundings, stored: &Value, planned: &Value) -> bool {
    let is_empty = match planned {
        Value::String(text) => text.is_empty() || is_unspecified(text),
        Value::List(items) => items.is_empty(),
        Value::Map(members) => members.is_empty() && at.pattern == at.name,
        _ => false,
    };
    is_empty
        && stored.is_blank()
        && !matches!(at.steps.last(), Some(Descent::Item(_) | Descent::ItemAfter(_)))
}

/// Whether adopting it adds or removes a block, an argument or a document's member that says something.
fn changes_members(mismatch: &Mismatch) -> bool {
    match (&mismatch.stored, &mismatch.planned) {
        (Some(only), None) | (None, Some(only)) if mismatch.is_lone_item() => only.is_map(),
        (None, Some(planned)) => !planned.is_blank() && !planned.is_empty_collection(),
        (_, planned) => planned.as_ref().is_none_or(|planned| *planned == Value::Null),
    }
}
