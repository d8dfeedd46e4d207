//! The resources of a refreshed state that manage a part of another resource.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};

use crate::catalog::echoes::{Link, MIRRORS, Mirror};
use crate::tfjson::{Action, Configuration, Managed, Plan, ResourceChange, managed_resources};
use crate::value::Value;

/// A resource that is reflected in an attribute of another.
pub struct Owner<'o> {
    pub mirror: &'static Mirror,
    pub resource: &'o Managed,
}

pub struct Owners<'a> {
    plan: &'a Plan<'a>,
    configuration: &'a Configuration<'a>,
    /// Read only if an attribute that mirrors others has drifted or is updated.
    index: OnceCell<Index>,
}

struct Index {
    resources: Vec<Managed>,
    /// Places in `resources`, by the place in `MIRRORS` and the parent that they name.
    by_parent: HashMap<(usize, String), Vec<usize>>,
    /// The same by type and `name`.
    by_name: HashMap<(String, String), Vec<usize>>,
}

impl<'a> Owners<'a> {
    pub fn new(plan: &'a Plan<'a>, configuration: &'a Configuration<'a>) -> Self {
        Self { plan, configuration, index: OnceCell::new() }
    }

    /// The owners of parts of `attribute` in a resource that now has these `values`.
    pub fn of(&self, parent: &ResourceChange<'_>, attribute: &str, values: &Value) -> Vec<Owner<'_>> {
        let index = self.index.get_or_init(|| Index::of(self.plan));
        let provider_of =
            |it: &Managed| self.configuration.provider_key(&it.module, &it.resource_type, &it.name);
        let provider =
            self.configuration.provider_key(&parent.module_address, &parent.resource_type, &parent.name);
        let mut owners = Vec::new();
        for (at, mirror) in MIRRORS.iter().enumerate() {
            if (mirror.parent, mirror.attribute) != (&parent.resource_type, attribute) {
                continue;
            }
            let name = match mirror.link {
                Link::Id(_) | Link::AzureChild => "id",
                Link::Arn(_) => "arn",
                Link::Name(_) => "name",
            };
            let Value::String(key) = values.at(name).revealed() else { continue };
            let mut found = index.at(index.by_parent.get(&(at, key.clone())));
            if let Link::Name(_) = mirror.link {
                // A role called `ci` in another account is another role.
                let namesakes = index.at(index.by_name.get(&(mirror.parent.to_owned(), key)));
                let is_unique = namesakes.iter().filter(|it| provider_of(it) == provider).count() <= 1;
                found.retain(|owner| match provider_of(owner) {
                    // What this plan deletes has no block any more, so nothing tells its provider.
                    None if provider.is_some() => namesakes.len() <= 1,
                    own => is_unique && own == provider,
                });
            }
            owners.extend(found.into_iter().map(|resource| Owner { mirror, resource }));
        }
        owners
    }
}

impl Index {
    fn of(plan: &Plan<'_>) -> Self {
        let updated = plan.changes.iter().filter(|resource| resource.change.action() == Action::Update);
        let changed: HashSet<_> =
            plan.drift.iter().chain(updated).map(|resource| &*resource.resource_type).collect();
        let mirrors = || MIRRORS.iter().enumerate().filter(|(_, mirror)| changed.contains(mirror.parent));
        let mut types: HashSet<_> = mirrors().map(|(_, mirror)| mirror.owner).collect();
        types.extend(mirrors().filter(|(_, it)| matches!(it.link, Link::Name(_))).map(|(_, it)| it.parent));
        let mut resources =
            managed_resources(plan.prior_state, &|resource_type| types.contains(resource_type));
        // What is being imported is in the state already, although somebody made it by hand.
        let imports = plan.changes.iter().filter(|resource| resource.change.importing.is_some());
        let imports: HashSet<_> = imports.map(|resource| &*resource.address).collect();
        resources.retain(|resource| !imports.contains(&*resource.address));

        let (mut by_parent, mut by_name) = (HashMap::<_, Vec<_>>::default(), HashMap::<_, Vec<_>>::default());
        for (place, resource) in resources.iter().enumerate() {
            for (at, mirror) in mirrors().filter(|(_, mirror)| mirror.owner == resource.resource_type) {
                for parent in parents_of(&resource.value, mirror.link) {
                    by_parent.entry((at, parent.to_owned())).or_default().push(place);
                }
            }
            if let Some(name) = resource.value.at("name").as_str() {
                by_name.entry((resource.resource_type.clone(), name.to_owned())).or_default().push(place);
            }
        }
        Self { resources, by_parent, by_name }
    }

    fn at(&self, places: Option<&Vec<usize>>) -> Vec<&Managed> {
        places.into_iter().flatten().map(|place| &self.resources[*place]).collect()
    }
}

fn parents_of(owner: &Value, link: Link) -> Vec<&str> {
    match link {
        Link::Id(attribute) | Link::Arn(attribute) | Link::Name(attribute) => {
            let value = owner.at(attribute);
            value.items().iter().chain([value]).filter_map(Value::as_str).collect()
        }
        Link::AzureChild => Vec::from_iter(owner.at("id").as_str().and_then(|id| id.rsplitn(3, '/').nth(2))),
    }
}
