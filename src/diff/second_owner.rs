//! Finding the resource that holds what a plan takes away from another one.
//!
//! ```hcl
//! resource "azuread_application" "app" {}  # Plans to remove each address.
//! resource "azuread_application_redirect_uris" "app" {
//!   application_id = azuread_application.app.id
//!   redirect_uris  = ["https://app.example.com/back"]
//! }
//! ```

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};

use super::kind::is_unset;
use super::tree::{Inside, Node};
use crate::lang::ValuePath;
use crate::tfjson::{Action, Mode, Plan, ResourceChange};
use crate::value::Value;

/// The attributes by which one resource is named in another.
const IDENTIFIERS: [&str; 4] = ["id", "arn", "self_link", "name"];

/// Neighbours share these without either owning the other's.
#[rustfmt::skip]
const OWN_ATTRIBUTES: &[&str] = &[
    "annotations", "description", "effective_labels", "labels", "location", "project", "region", "tags", "tags_all",
    "terraform_labels",
];

pub struct SecondOwners<'p> {
    plan: &'p Plan<'p>,
    /// Read only if a plan takes a text away.
    index: OnceCell<Index>,
}

/// A value that a plan takes away, and the resource that would put it back.
pub struct Owned {
    pub path: ValuePath,
    pub owner: String,
}

struct Holder {
    /// Its place among the plan's changes.
    change: usize,
    texts: HashSet<String>,
}

#[derive(Default)]
struct Index {
    holders: Vec<Holder>,
    /// Places in `holders`, by the identifier of a changed resource that they refer to.
    by_reference: HashMap<String, Vec<usize>>,
}

impl<'p> SecondOwners<'p> {
    pub fn new(plan: &'p Plan<'p>) -> Self {
        Self { plan, index: OnceCell::new() }
    }

    /// What is taken away at or below `node` and held by a resource that refers to this one, which has the `stored`
    /// attributes.
    pub fn at(&self, resource: &ResourceChange<'_>, stored: &Value, node: &Node<'_>) -> Vec<Owned> {
        let identifiers: Vec<_> = identifiers(stored).collect();
        let mut removals = Vec::new();
        if !identifiers.is_empty() {
            add_removals(node, &mut removals);
        }
        let owned = |removal: Node<'_>| {
            let mut texts = Vec::new();
            add_texts(removal.before(), &mut texts);
            texts.retain(|text| !identifiers.contains(text) && !matches!(*text, "true" | "false"));
            if texts.is_empty() {
                return None;
            }
            let index = self.index.get_or_init(|| Index::of(self.plan));
            let referrers = identifiers.iter().filter_map(|identifier| index.by_reference.get(*identifier));
            let holders = referrers.flatten().map(|at| &index.holders[*at]);
            let holding = holders.filter(|holder| texts.iter().all(|text| holder.texts.contains(*text)));
            // A replica names its primary and repeats its settings.
            let owner = holding
                .map(|it| &self.plan.changes[it.change])
                .find(|it| it.resource_type != resource.resource_type)?;
            Some(Owned { path: removal.path, owner: owner.address.to_string() })
        };
        removals.into_iter().filter_map(owned).collect()
    }
}

impl Index {
    fn of(plan: &Plan<'_>) -> Self {
        let mut wanted = HashSet::default();
        for changed in
            plan.changes.iter().filter(|it| matches!(it.change.action(), Action::Update | Action::Replace))
        {
            wanted.extend(identifiers(&changed.change.stored()).map(str::to_owned));
        }
        let mut index = Self::default();
        // One that changes too may be part of the same edit.
        let settled =
            plan.changes.iter().enumerate().filter(|(_, it)| it.mode == Mode::Managed && it.is_idle());
        for (change, resource) in settled {
            let stored = resource.change.stored();
            let attributes =
                || stored.members().iter().filter(|(name, _)| !OWN_ATTRIBUTES.contains(&name.as_str()));
            let arguments = attributes().filter(|(name, _)| name != "id" && name != "name");
            let named = arguments.flat_map(|(_, value)| value.items().iter().chain([value]));
            let references: Vec<_> =
                named.filter_map(Value::as_str).filter(|it| wanted.contains(*it)).collect();
            if references.is_empty() {
                continue;
            }
            for reference in references {
                index.by_reference.entry(reference.to_owned()).or_default().push(index.holders.len());
            }
            let mut texts = Vec::new();
            attributes().for_each(|(_, value)| add_texts(value, &mut texts));
            index.holders.push(Holder { change, texts: texts.into_iter().map(str::to_owned).collect() });
        }
        index
    }
}

fn identifiers(resource: &Value) -> impl Iterator<Item = &str> {
    IDENTIFIERS.iter().filter_map(|name| resource.at(name).as_str()).filter(|text| !text.is_empty())
}

/// The values, keys and items that only the stored side has.
fn add_removals<'v>(node: &Node<'v>, found: &mut Vec<Node<'v>>) {
    match node.inside() {
        Inside::Members(members) => members.iter().for_each(|member| add_removals(member, found)),
        Inside::Items(items) => {
            items.planned().for_each(|(_, item)| add_removals(&item, found));
            found.extend(items.removed());
        }
        Inside::Nothing if is_unset(node.after()) => found.push(node.clone()),
        Inside::Nothing => {}
    }
}

fn add_texts<'v>(value: &'v Value, found: &mut Vec<&'v str>) {
    found.extend(value.as_str().filter(|text| !text.is_empty()));
    value.children().for_each(|child| add_texts(child, found));
}
