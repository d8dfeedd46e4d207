//! Each place where what an API stores differs from what is planned.
//!
//! `plan` words its hints from these and `align` makes its edits from them, so the two cannot disagree.

use std::cell::Cell;

use super::adoption::{self, Adoption};
use super::kind::MismatchKind;
use super::secret_like::{has_secret_option, is_secret_member};
use super::tree::{Inside, Items, Node, holds_block};
use crate::catalog::{Holds, Property, holds_grant, is_iam_policy};
use crate::lang::Descent;
use crate::value::Value;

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
        let Some(adoption) = adoption::of_whole(node, &found[first..]) else { return };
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
        for member in &members {
            let first = found.len();
            self.whole_value(member, found);
            if is_secret_member(node.path.name(), node.before(), member.path.name()) {
                found[first..].iter_mut().for_each(adoption::prohibit_as_secret);
            }
        }
    }

    fn leaf(&self, node: &Node<'_>, found: &mut Vec<Mismatch>) {
        let Some(opened) = node.opened() else {
            return found.push(self.mismatch(node, innocent_kind(node)));
        };
        let is_respelled = node.before().document().is_none() && node.before().respells_yaml(node.after());
        if is_respelled || opened.sides.iter().any(Value::has_repeated_key) {
            found.push(self.mismatch(node, None));
        } else if opened.sides[0] == opened.sides[1] {
            found.push(self.mismatch(node, Some(MismatchKind::Layout)));
        } else {
            self.value(&node.within(&opened), found);
        }
    }

    fn items(&self, list: &Node<'_>, items: &Items<'_>, found: &mut Vec<Mismatch>) {
        // An item that only one side has takes the kind of the whole lists, as for one empty block against none.
        let kind = innocent_kind(list);
        let first = found.len();
        self.saw_another_order.set(self.saw_another_order.get() || !items.pairing.keeps_order());
        for (_, item) in items.planned() {
            match item.stored {
                Some(_) => self.whole_value(&item, found),
                None => found.push(self.mismatch(&item, kind)),
            }
        }
        for item in items.removed() {
            found.push(self.mismatch(&item, kind));
        }
        if has_secret_option(items.old) {
            found[first..].iter_mut().for_each(adoption::prohibit_as_secret);
        }
    }

    fn mismatch(&self, node: &Node<'_>, kind: Option<MismatchKind>) -> Mismatch {
        let bare = Mismatch {
            steps: node.path.steps().to_vec(),
            stored: None,
            planned: None,
            kind,
            adoption: Adoption::IfLasting,
            whole: None,
            is_exact: node.context.is_exact,
        };
        if kind.is_none() && self.skips_other_kinds {
            return bare;
        }
        let adoption = adoption::of(node, kind);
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
