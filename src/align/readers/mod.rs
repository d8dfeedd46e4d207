//! Visiting every block of every module instance, so that no reader of a literal is missed.

mod calls;
mod lists;
mod location;
mod orders;
mod other_files;
mod precedence;
mod secrets;
mod sorting;

use std::rc::Rc;

use foldhash::HashSet;

use super::AlignOptions;
use super::constraints::{Constraints, PathUses};
use crate::catalog::Holds;
use crate::eval::{Env, Evaluator, List, Member, Scope, Shape, Spot};
use crate::lang::{Symbol, address_in, enclosing, has_instances, is_within};
use crate::paths::{Sought, claims_in_module};
use crate::syntax::Node;
use crate::tfjson::{Action, PlanIndex, RawChange, ReadError, ResourceChange, decode};
use crate::value::Value;
use crate::workspace::Site;
use calls::RemoteCall;
use location::{Location, PlannedObject};

const OVERRIDE: &str = "a block that an override file changes";

pub const NO_BLOCK: &str = "its block is not in the .tf files under --source: \
    it is in a .tf.json file or behind a call that align cannot follow, \
    --source is another module, or the plan is stale";

/// A resource instance or an output, as the source gives it.
pub struct SourceObject<'p> {
    pub address: String,
    /// `None` for an output.
    pub resource: Option<&'p ResourceChange<'p>>,
    pub change: &'p RawChange<'p>,
    pub shape: Shape,
    /// The resource's block, or the call of the remote module that it is in.
    pub block: Option<Spot>,
    /// The address of that call.
    pub remote_call: Option<String>,
    pub is_overridden: bool,
    pub is_selected: bool,
    pub is_named: bool,
}

struct ReaderSearch<'s, 'a> {
    evaluator: &'s Evaluator<'a>,
    index: &'a PlanIndex<'a>,
    /// This plan's index, and how many plans there are.
    plan: (usize, usize),
    options: &'s AlignOptions<'s>,
    constraints: &'s mut Constraints,
    /// Those of `options`. A dry run for a report may have thousands.
    targets: HashSet<&'s str>,
    /// The addresses of the instances whose block was found.
    found: HashSet<&'a str>,
    remote_calls: Vec<RemoteCall>,
    /// The calls that are overridden or have a computed source, each as the names that lead to it from the root.
    unfollowed: Vec<Vec<String>>,
    objects: Vec<SourceObject<'a>>,
}

/// Notes in `constraints` what depends on the order of each list. With an evaluator that records, it returns every
/// resource and output instead.
pub fn search<'a>(
    evaluator: &Evaluator<'a>,
    index: &'a PlanIndex<'a>,
    plan: (usize, usize),
    options: &AlignOptions<'_>,
    constraints: &mut Constraints,
) -> Result<Vec<SourceObject<'a>>, ReadError> {
    let (found, remote_calls, unfollowed, objects) = Default::default();
    let mut search = ReaderSearch {
        evaluator,
        index,
        plan,
        options,
        constraints,
        targets: options.targets.iter().map(String::as_str).collect(),
        found,
        remote_calls,
        unfollowed,
        objects,
    };
    let mut scopes = vec![evaluator.root_scope()];
    let mut next = 0;
    while let Some(scope) = scopes.get(next).cloned() {
        for block in scope.blocks() {
            scopes.extend(search.block(&scope, &block)?);
        }
        next += 1;
    }
    let mut folders = HashSet::default();
    for scope in &scopes {
        search.other_files(scope);
        search.secret_variables(scope);
        if folders.insert(scope.module.folder()) {
            let claims = claims_in_module(
                evaluator.workspace,
                &scope.module,
                options.module,
                &[Sought::Opened, Sought::Handed],
            );
            let uses = PathUses { claims, followed: evaluator.followed_calls(), unfollowed_call: None };
            search.constraints.path_uses.push(uses);
        }
    }
    evaluator.consume_unit_settings();
    search.unfollowed_calls(&scopes)?;
    for resource in &index.plan.changes {
        if resource.change.may_be_sensitive() {
            search.constraints.sensitive.values.learn_change(&resource.values()?);
            search.constraints.sensitive.may_exist = true;
        }
        if matches!(resource.change.action(), Action::Update | Action::Replace)
            && !search.found.contains(&*resource.address)
        {
            search.instance(resource, None, false)?;
        }
    }
    let objects = search.objects;
    for (spot, reader) in evaluator.take_consumed() {
        constraints.other_readers.entry(spot).or_insert(reader);
    }
    constraints.is_incomplete |= evaluator.gave_up();
    Ok(objects)
}

impl<'a> ReaderSearch<'_, 'a> {
    /// Returns the module instances that the block calls.
    fn block(&mut self, scope: &Rc<Scope<'a>>, block: &Site) -> Result<Vec<Rc<Scope<'a>>>, ReadError> {
        let (node, evaluator) = (block.node(), self.evaluator);
        let env = evaluator.env(scope, block.file());
        for condition in node.blocks("precondition").chain(node.blocks("validation")) {
            evaluator.record([&evaluator.body(&env, condition)], &|| env.describe("a condition"));
        }
        if evaluator.is_recording() {
            self.record_meta_arguments(&env, node);
        }
        match (node.name(), Symbol::defined_by(node)) {
            ("resource" | "data", Some(resource)) => self.resource(scope, block, &resource)?,
            ("module", Some(call)) => return Ok(self.module_call(scope, block, &call)),
            ("output", Some(output)) if scope.address.is_empty() => self.output(scope, output)?,
            (name @ ("provider" | "import" | "check" | "ephemeral" | "action" | "removed"), _) => {
                evaluator
                    .consume([&evaluator.body(&env, node)], &|| env.describe(&format!("a `{name}` block")));
            }
            _ => {}
        }
        Ok(Vec::new())
    }

    /// Records the values that decide which instances there are, and what Terraform itself reads.
    fn record_meta_arguments(&self, env: &Env<'a, '_>, block: Node<'_>) {
        let evaluator = self.evaluator;
        let names: &[_] = match block.name() {
            "module" => &["count", "for_each", "source", "version"],
            "terraform" => {
                return evaluator
                    .record([&evaluator.body(env, block)], &|| env.describe("a `terraform` block"));
            }
            "locals" => &[],
            _ => &["count", "for_each"],
        };
        for (name, value) in names.iter().filter_map(|name| Some((name, block.attribute(name)?))) {
            let shape = match evaluator.evaluate(env, value) {
                Shape::Map(members) => List::of(members.keys().map(Shape::text)).into(),
                other => other,
            };
            evaluator.record([&shape], &|| env.describe(&format!("`{name}`")));
        }
    }

    fn resource(
        &mut self,
        scope: &Rc<Scope<'a>>,
        block: &Site,
        resource: &Symbol<'_>,
    ) -> Result<(), ReadError> {
        let evaluator = self.evaluator;
        let env = evaluator.env(scope, block.file());
        let is_overridden = scope.is_overridden(resource);
        let evaluate = |key: &Value| {
            let shape = evaluator.resource(scope, block, key);
            if is_overridden {
                evaluator.consume([&shape], &|| OVERRIDE.into());
            }
            shape
        };
        let name = address_in(&scope.address, resource);
        if resource.is_data {
            let mut keys: Vec<_> =
                self.index.attributes(&scope.address, resource).into_iter().map(|(key, _)| key).collect();
            if keys.is_empty() {
                keys.push(Value::Unknown);
            }
            for shape in keys.iter().map(evaluate) {
                evaluator.record([&shape], &|| name.clone());
                self.data_source(&shape, &resource.resource_type(), "", &name);
            }
            return Ok(());
        }
        let instances = self.index.instances(&scope.address, resource);
        if instances.is_empty() {
            let shape = evaluate(&Value::Unknown);
            let may_have_none = has_instances(block.node()) || env.is_hypothetical;
            if !may_have_none || self.index.plan.complete == Some(false) {
                evaluator.consume([&shape], &|| env.describe(&format!("{name}, which the plan leaves out,")));
            }
        }
        for instance in instances {
            self.found.insert(&instance.address);
            let shape = evaluate(&decode(instance.index));
            self.instance(instance, Some((shape, Spot::new(&env.path, block.node()))), is_overridden)?;
        }
        Ok(())
    }

    /// A data source has no second side to compare with, so only its sets are known not to care.
    fn data_source(&self, shape: &Shape, resource_type: &str, path: &str, name: &str) {
        let holds = self.options.catalog.row(resource_type, path).map(|row| row.holds);
        match shape {
            _ if matches!(holds, Some(Holds::DocumentSet | Holds::Sorted)) => {}
            Shape::Map(members) => {
                members.iter().for_each(|(key, member)| {
                    self.data_source(&member.shape, resource_type, &address_in(path, key), name)
                });
            }
            Shape::List(list) => {
                self.evaluator.consume_positions(list, &|| name.to_owned());
                list.items.iter().for_each(|item| self.data_source(&item.shape, resource_type, path, name));
            }
            _ => drop(self.evaluator.consume([shape], &|| name.to_owned())),
        }
    }

    fn instance(
        &mut self,
        resource: &'a ResourceChange<'a>,
        source: Option<(Shape, Spot)>,
        is_overridden: bool,
    ) -> Result<(), ReadError> {
        let address = &*resource.address;
        let remote_call = match source {
            None => self.remote_calls.iter().rfind(|call| is_within(address, &call.address)).cloned(),
            Some(_) => None,
        };
        let (shape, block) = source.unzip();
        let (shape, block) = (
            shape.unwrap_or_else(Shape::unknown),
            block.or(remote_call.as_ref().map(|call| call.block.clone())),
        );
        let is_selected =
            self.targets.is_empty() || enclosing(address).any(|outer| self.targets.contains(outer));
        let is_named =
            self.targets.contains(address) || self.targets.contains(&*resource.address_without_key());
        if self.evaluator.is_recording() {
            let (address, change, remote_call) =
                (address.to_owned(), &resource.change, remote_call.map(|call| call.address));
            let resource = Some(resource);
            self.objects.push(SourceObject {
                address,
                resource,
                change,
                shape,
                block,
                remote_call,
                is_overridden,
                is_selected,
                is_named,
            });
            return Ok(());
        }
        let change = resource.values()?;
        let object = PlannedObject {
            address,
            resource_type: &resource.catalog_type(),
            block: block.as_ref(),
            remote_call: remote_call.as_ref(),
            is_new: resource.change.action() == Action::Create,
            is_selected,
            is_named,
            change: &change,
        };
        self.visit(&object, &Location::default(), &shape.into(), &change.before, &change.after);
        Ok(())
    }

    /// An output that would change is a difference in the next plan too.
    fn output(&mut self, scope: &Rc<Scope<'a>>, output: Symbol<'_>) -> Result<(), ReadError> {
        let shape = Member::from(self.evaluator.symbol(scope, output.clone()));
        let Some(planned) = self.index.plan.outputs.get(&*output.name) else {
            if self.index.plan.complete == Some(false) {
                self.evaluator.consume([&shape.shape], &|| format!("{output}, which the plan leaves out,"));
            }
            return Ok(());
        };
        let address = output.to_string();
        let change = planned.values(&address)?;
        self.constraints.sensitive.values.learn_change(&change);
        if self.evaluator.is_recording() {
            let (resource, block, remote_call, is_overridden, is_selected, is_named) = Default::default();
            let (change, shape) = (planned, shape.shape);
            self.objects.push(SourceObject {
                address,
                resource,
                change,
                shape,
                block,
                remote_call,
                is_overridden,
                is_selected,
                is_named,
            });
            return Ok(());
        }
        let object = PlannedObject {
            address: &address,
            resource_type: "",
            block: None,
            remote_call: None,
            is_new: planned.action() == Action::Create,
            is_selected: false,
            is_named: false,
            change: &change,
        };
        self.visit(&object, &Location::default(), &shape, &change.before, &change.after);
        Ok(())
    }
}
