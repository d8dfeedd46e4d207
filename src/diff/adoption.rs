//! When the source may take the API's side of a mismatch.
//!
//! Another spelling of the same value needs no proof. Any other value does, since an edit that somebody made by hand
//! looks just like the service's own doing, until an apply has failed to remove it.

use std::fmt;

use super::kind::{MismatchKind, is_guid, is_unset, is_unspecified, says_nothing};
use super::mismatch::Mismatch;
use super::secret_like::looks_secret;
use super::tree::{Node, holds_block};
use crate::catalog::{Property, is_iam_policy};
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

/// From the least that it takes to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Adoption {
    /// With `align --values`.
    Always,
    /// Only if `--target` names the resource too.
    IfNamed,
    /// Only if it does, and the plan that was applied before had the same mismatch.
    IfLasting,
    Never(Prohibition),
}

/// Why no proof is enough.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Prohibition {
    /// The source sets it, and the API returns it unset, empty or zero.
    NotReturned,
    LooksSecret,
    Access,
    Sensitive,
}

impl Prohibition {
    pub fn text(self) -> &'static str {
        match self {
            Self::NotReturned => {
                "the API does not return it, so this setting may not be in effect; check the provider's documentation"
            }
            Self::LooksSecret => "it looks like a secret, and align never writes such a value",
            Self::Access => "it concerns access, and the API's value may grant more than the source's",
            Self::Sensitive => "it is sensitive, and align never writes such a value",
        }
    }
}

impl fmt::Display for Prohibition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text())
    }
}

/// How noise and policies are adopted: half of either might mean something else. `None` for any other value.
pub(super) fn of_whole(node: &Node<'_>, parts: &[Mismatch]) -> Option<Adoption> {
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
        return Some(Adoption::Never(Prohibition::Sensitive));
    }
    if is_noise {
        let needs_name = |part: &Mismatch| part.kind == Some(MismatchKind::Layout) || changes_members(part);
        return Some(if parts.iter().any(needs_name) { Adoption::IfNamed } else { Adoption::Always });
    }
    let [stored, planned] = [stored, planned].map(|side| side.json_or_yaml().unwrap_or_else(|| side.clone()));
    Some(if stored == planned {
        Adoption::IfNamed
    } else if may_widen(&planned, &stored) || may_widen(&stored, &planned) {
        Adoption::Never(Prohibition::Access)
    } else if parts.iter().any(Mismatch::is_dropped) {
        Adoption::Never(Prohibition::NotReturned)
    } else {
        Adoption::IfLasting
    })
}

pub(super) fn of(node: &Node<'_>, kind: Option<MismatchKind>) -> Adoption {
    let [stored, planned] = [node.before(), node.after()];
    if stored.has_secret() || planned.has_secret() {
        return Adoption::Never(Prohibition::Sensitive);
    }
    if stored.any(&is_iam_policy) || planned.any(&is_iam_policy) {
        return Adoption::Never(Prohibition::Access);
    }
    if let Some(adoption) = of_respelling(node, kind) {
        return adoption;
    }
    // An empty block in the place of another is a rule's action, as `allow {}` for `block {}`.
    let is_other_action = node.context.is_swapped && says_nothing(stored) && says_nothing(planned);
    if node.access().is_some() || is_other_action {
        Adoption::Never(Prohibition::Access)
    } else if is_unset(stored) && !is_unset(planned) && !is_droppable(node) {
        Adoption::Never(Prohibition::NotReturned)
    } else if looks_secret(node.path.name(), stored) {
        Adoption::Never(Prohibition::LooksSecret)
    } else {
        Adoption::IfLasting
    }
}

/// For a mismatch that only its surroundings show to be a secret.
pub(super) fn prohibit_as_secret(mismatch: &mut Mismatch) {
    let has_text = mismatch.stored.as_ref().is_some_and(|stored| stored.any(&|part| part.as_str().is_some()));
    if has_text && mismatch.adoption == Adoption::IfLasting {
        mismatch.adoption = Adoption::Never(Prohibition::LooksSecret);
    }
}

/// What it takes to write the same value in other words. `None` if it may be another value.
fn of_respelling(node: &Node<'_>, kind: Option<MismatchKind>) -> Option<Adoption> {
    let [stored, planned] = [node.before(), node.after()];
    let is_literal = node.context.is_free_form || node.context.is_exact;
    match kind {
        Some(MismatchKind::Layout) => Some(Adoption::IfNamed),
        _ if is_literal => None,
        // To AWS and to Google's federation, `Admin` and `admin` are two principals.
        Some(MismatchKind::LetterCase) => (stored.as_str().is_some_and(ignores_case)
            || !node.may_change_grant())
        .then_some(Adoption::Always),
        Some(MismatchKind::SameQuantity) => Some(Adoption::Always),
        Some(MismatchKind::ShortName) => {
            let [stored, planned] = [stored, planned].map(|name| name.as_str().map(str::len));
            (stored > planned).then_some(Adoption::IfNamed)
        }
        Some(MismatchKind::UnsetOrEmpty) if node.access().is_some() => None,
        Some(MismatchKind::UnsetOrEmpty) if UNSET_MEANS_UNMANAGED.contains(&node.path.name()) => None,
        Some(MismatchKind::UnsetOrEmpty) if is_droppable(node) => Some(Adoption::Always),
        Some(MismatchKind::UnsetOrEmpty) => {
            let is_empty_block = holds_block(planned) && says_nothing(planned);
            (is_empty_block && is_unset(stored)).then_some(Adoption::IfNamed)
        }
        // `"6"` is the protocol `"tcp"`.
        None => {
            let are_names = stored.as_str().is_some() && planned.as_str().is_some();
            (are_names && differs_by_sdk(node.path.name(), stored, planned)).then_some(Adoption::IfNamed)
        }
    }
}

/// E-mail addresses, GUIDs and Azure ids, which name the same in any case.
fn ignores_case(text: &str) -> bool {
    let is_azure_id =
        ["/subscriptions/", "/providers/"].iter().any(|start| text.to_ascii_lowercase().starts_with(start));
    is_guid(text) || is_azure_id || (text.contains('@') && !text.contains('/'))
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
