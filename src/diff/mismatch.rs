//! Each place where what an API stores differs from what is planned, and whether the source may take the API's side.
//!
//! `plan` words its hints from these and `align` makes its edits from them, so the two cannot disagree.

use std::cell::Cell;

use super::kind::{MismatchKind, is_unset, is_unspecified};
use super::tree::{Inside, Items, Node, holds_block};
use crate::catalog::{AccessKind, Holds, Property, holds_grant, is_iam_policy};
use crate::compare::differs_by_sdk;
use crate::iam::may_widen;
use crate::lang::Descent;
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

/// Reads the mismatches off a diff tree. Secrets must be wrapped first.
#[derive(Default)]
pub struct Comparer {
    skips_other_kinds: bool,
    splits_lone_maps: bool,
    saw_another_order: Cell<bool>,
}

impl Comparer {
    /// Gives a mismatch of no known kind nothing but its steps, which spares a large plan much work.
    pub fn only_respellings() -> Self {
        Self { skips_other_kinds: true, ..Self::default() }
    }

    /// Gives each key of a map that only one side has a mismatch of its own.
    pub fn key_by_key() -> Self {
        Self { splits_lone_maps: true, ..Self::default() }
    }

    /// Whether the items of a list stood in another order, which is no mismatch.
    pub fn saw_another_order(&self) -> bool {
        self.saw_another_order.get()
    }

    /// The mismatches at and below a node, with steps that start at its resource.
    pub fn mismatches(&self, node: &Node<'_>) -> Vec<Mismatch> {
        let mut found = Vec::new();
        self.whole_value(node, &mut found);
        found
    }

    /// As [`Self::value`], for one that may be noise or a policy.
    fn whole_value(&self, node: &Node<'_>, found: &mut Vec<Mismatch>) {
        // `timeouts` is the provider's own setting, which no API sees.
        if node.holds() == Some(Holds::Computed) || node.pattern() == "timeouts" {
            return;
        }
        let first = found.len();
        self.value(node, found);
        let Some(adoption) = as_a_whole(node, &found[first..]) else { return };
        let changes_policy =
            (node.is(Property::Policy) || is_iam_policy(node.before())) && !node.is_noise_by_row();
        for mismatch in &mut found[first..] {
            mismatch.adoption = adoption;
            mismatch.whole = Some(node.path.steps().len());
            if changes_policy && !keeps_policy(mismatch) {
                mismatch.kind = None;
            }
        }
    }

    fn value(&self, node: &Node<'_>, found: &mut Vec<Mismatch>) {
        let [old, new] = [node.before(), node.after()];
        if node.stored == node.planned || *new == Value::Unknown {
            return;
        }
        let is_lone_map = [old, new].contains(&&Value::Null) && old.members().len() + new.members().len() > 0;
        let members = match node.inside() {
            Inside::Members(members) => members,
            Inside::Items(items) => return self.items(node, &items, found),
            Inside::Nothing if is_lone_map && self.splits_lone_maps && !is_telling_block(node) => {
                node.members()
            }
            Inside::Nothing => return self.leaf(node, found),
        };
        members.iter().for_each(|member| self.whole_value(member, found));
    }

    fn leaf(&self, node: &Node<'_>, found: &mut Vec<Mismatch>) {
        let Some(opened) = node.opened() else {
            return found.push(self.mismatch(node, innocent_kind(node), false));
        };
        let is_respelled = node.before().document().is_none() && node.before().respells_yaml(node.after());
        if is_respelled || opened.sides.iter().any(Value::has_repeated_key) {
            found.push(self.mismatch(node, None, false));
        } else if opened.sides[0] == opened.sides[1] {
            found.push(self.mismatch(node, Some(MismatchKind::Layout), false));
        } else {
            self.value(&node.within(&opened), found);
        }
    }

    fn items(&self, list: &Node<'_>, items: &Items<'_>, found: &mut Vec<Mismatch>) {
        // An item that only one side has takes the kind of the whole lists, as for one empty block against none.
        let kind = innocent_kind(list);
        self.saw_another_order.set(self.saw_another_order.get() || !items.pairing.keeps_order());
        for (_, item) in items.planned() {
            match item.stored {
                Some(_) => self.whole_value(&item, found),
                None => found.push(self.mismatch(&item, kind, false)),
            }
        }
        for item in items.removed() {
            let extends_values = !items.new.is_empty() && !item.before().is_map();
            found.push(self.mismatch(&item, kind, extends_values));
        }
    }

    /// `extends_values` tells that an item would join a list of values that the source writes.
    fn mismatch(&self, node: &Node<'_>, kind: Option<MismatchKind>, extends_values: bool) -> Mismatch {
        let bare = Mismatch {
            steps: node.path.steps().to_vec(),
            stored: None,
            planned: None,
            kind,
            adoption: Adoption::IfNamed,
            whole: None,
            is_exact: node.context.is_exact,
        };
        if kind.is_none() && self.skips_other_kinds {
            return bare;
        }
        let adoption = adoption(node, kind, extends_values);
        Mismatch { stored: node.stored.cloned(), planned: node.planned.cloned(), adoption, ..bare }
    }
}

/// The kind of a difference, unless here it has a meaning.
fn innocent_kind(node: &Node<'_>) -> Option<MismatchKind> {
    // In the text of a policy, `Logs` and `logs` may be two resources.
    let is_policy_text = || {
        let is_named_so = node.resource.is_some_and(|it| it.rows.access().is_policy_text(node.pattern()));
        node.before().as_str().is_some_and(|text| text.contains(char::is_whitespace))
            && (is_named_so || holds_grant(node.before()))
    };
    match node.kind()? {
        MismatchKind::UnsetOrEmpty if is_telling_block(node) => None,
        MismatchKind::LetterCase if is_policy_text() => None,
        kind => Some(kind),
    }
}

/// Whether a block says something by standing there at all. An empty `ingress {}` lets everything in.
fn is_telling_block(node: &Node<'_>) -> bool {
    node.kind() == Some(MismatchKind::UnsetOrEmpty)
        && (holds_block(node.before()) || holds_block(node.after()))
        && (node.access_here().is_some() || node.context.is_swapped)
}

/// How noise and policies are adopted: half of either might mean something else.
fn as_a_whole(node: &Node<'_>, parts: &[Mismatch]) -> Option<Adoption> {
    let [stored, planned] = [node.before(), node.after()];
    let is_in_document = |part: &Mismatch| part.steps.contains(&Descent::Document);
    let may_be_whole = node.row.is_some() || parts.iter().any(is_in_document) || is_iam_policy(stored);
    if parts.is_empty() || !may_be_whole {
        return None;
    }
    let is_noise = node.is_noise_by_row();
    if !is_noise && !node.is(Property::Policy) && !is_iam_policy(stored) && !is_iam_policy(planned) {
        return None;
    }
    if stored.has_secret() || planned.has_secret() {
        return Some(Adoption::Never(SENSITIVE));
    }
    if is_noise {
        let needs_name = |part: &Mismatch| part.kind == Some(MismatchKind::Layout) || changes_members(part);
        return Some(if parts.iter().any(needs_name) { Adoption::IfNamed } else { Adoption::Always });
    }
    let [stored, planned] = [stored, planned].map(|side| side.json_or_yaml().unwrap_or_else(|| side.clone()));
    let is_safe = stored == planned || !may_widen(&planned, &stored);
    Some(if is_safe { Adoption::IfNamed } else { Adoption::Never(WIDENS) })
}

fn adoption(node: &Node<'_>, kind: Option<MismatchKind>, extends_values: bool) -> Adoption {
    let [stored, planned] = [node.before(), node.after()];
    if stored.has_secret() || planned.has_secret() {
        return Adoption::Never(SENSITIVE);
    }
    if stored.any(&is_iam_policy) || planned.any(&is_iam_policy) {
        return Adoption::Never(WIDENS);
    }
    let may_open_access = || {
        let is_written = !is_unset(planned) || extends_values || node.context.is_swapped;
        let is_same_protocol = *stored != Value::Null && differs_by_sdk(node.path.name(), stored, planned);
        node.all_access().iter().any(|access| match access.kind {
            AccessKind::Grant | AccessKind::RunsAs => true,
            AccessKind::Setting => kind.is_none() || is_written,
            AccessKind::Firewall | AccessKind::SecurityGroups => {
                access.is_certain && is_written && !is_same_protocol
            }
        })
    };
    let is_respelling = match kind {
        // To AWS and to Google's federation, `Admin` and `admin` are two principals.
        Some(MismatchKind::LetterCase) => {
            stored.as_str().is_some_and(ignores_case) || !node.may_change_grant()
        }
        Some(MismatchKind::SameQuantity) => true,
        Some(MismatchKind::ShortName | MismatchKind::Layout) => false,
        // A boundary only takes access away.
        None if node.pattern() == "permissions_boundary" && planned.is_blank() => false,
        Some(MismatchKind::UnsetOrEmpty) | None if may_open_access() => return Adoption::Never(GRANTS),
        Some(MismatchKind::UnsetOrEmpty) => {
            is_droppable(node)
                && !UNSET_MEANS_UNMANAGED.contains(&node.path.name())
                && node.access_here().is_none()
        }
        None => false,
    };
    let is_literal = node.context.is_free_form || node.context.is_exact;
    if is_respelling && !is_literal { Adoption::Always } else { Adoption::IfNamed }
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
fn is_droppable(node: &Node<'_>) -> bool {
    let is_empty = match node.after() {
        Value::String(text) => text.is_empty() || is_unspecified(text),
        Value::List(items) => items.is_empty(),
        Value::Map(members) => members.is_empty() && node.path.is_top_level(),
        _ => false,
    };
    is_empty
        && node.before().is_blank()
        && !matches!(node.path.steps().last(), Some(Descent::Item(_) | Descent::ItemAfter(_)))
}

/// Whether adopting it adds or removes a block, an argument or a document's member that says something.
fn changes_members(mismatch: &Mismatch) -> bool {
    match (&mismatch.stored, &mismatch.planned) {
        (Some(only), None) | (None, Some(only)) if mismatch.is_lone_item() => only.is_map(),
        (None, Some(planned)) => !planned.is_blank() && !planned.is_empty_collection(),
        (_, planned) => planned.as_ref().is_none_or(|planned| *planned == Value::Null),
    }
}
