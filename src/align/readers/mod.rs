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

use super::Options;
use super::constraints::Constraints;
use crate::analysis::eval::{Evaluator, Member, Scope, Shape, Spot};
use crate::catalog::Holds;
use crate::lang::{Symbol, address_in, has_instances, is_within};
use crate::tfjson::{Action, PlanIndex, ReadError, ResourceChange, decode};
use crate::value::Value;
use crate::workspace::Site;
use calls::RemoteCall;
use location::{Location, PlannedObject};

const OVERRIDE: &str = "a block that an override file changes";

struct ReaderSearch<'s, 'a> {
    evaluator: &'s Evaluator<'a>,
    index: &'a PlanIndex<'a>,
    /// This plan's index, and how many plans there are.
    plan: (usize, usize),
    options: &'s Options<'s>,
    constraints: &'s mut Constraints,
    /// The addresses of the instances whose block was found.
    found: HashSet<&'a str>,
    remote_calls: Vec<RemoteCall>,
    /// The calls that are overridden or have a computed source, each as the names that lead to it from the root.
    unfollowed: Vec<Vec<String>>,
}

pub fn search<'a>(
    evaluator: &Evaluator<'a>,
    index: &'a PlanIndex<'a>,
    plan: (usize, usize),
    options: &Options<'_>,
    constraints: &mut Constraints,
) -> Result<(), ReadError> {
    let (found, remote_calls, unfollowed) = Default::default();
    let mut search =
        ReaderSearch { evaluator, index, plan, options, constraints, found, remote_calls, unfollowed };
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
            search.constraints.path_uses.extend(evaluator.other_path_uses(&scope.module));
        }
    }
    search.unfollowed_calls(&scopes)?;
    for resource in &index.plan.changes {
        if resource.change.may_be_sensitive() {
            search.constraints.sensitive.values.learn_change(&resource.values()?);
            search.constraints.sensitive.may_exist = true;
        }
        if matches!(resource.change.action, Action::Update | Action::Replace)
            && !search.found.contains(&*resource.address)
        {
            search.instance(resource, None)?;
        }
    }
    for (spot, reader) in evaluator.take_consumed() {
        constraints.other_readers.entry(spot).or_insert(reader);
    }
    constraints.is_incomplete |= evaluator.gave_up();
    Ok(())
}

impl<'a> ReaderSearch<'_, 'a> {
    /// Returns the module instances that the block calls.
    fn block(&mut self, scope: &Rc<Scope<'a>>, block: &Site) -> Result<Vec<Rc<Scope<'a>>>, ReadError> {
        let (node, evaluator) = (block.node(), self.evaluator);
        let env = evaluator.env(scope, block.file());
        node.blocks("precondition").for_each(|condition| drop(evaluator.body(&env, condition)));
        match (node.name(), Symbol::defined_by(node)) {
            ("resource" | "data", Some(resource)) => self.resource(scope, block, &resource)?,
            ("module", Some(call)) => return Ok(self.module_call(scope, block, &call)),
            ("output", Some(output)) if scope.address.is_empty() => self.output(scope, output)?,
            ("variable", _) => {
                node.blocks("validation").for_each(|validation| drop(evaluator.body(&env, validation)));
            }
            (name @ ("provider" | "import" | "check" | "ephemeral" | "action" | "removed"), _) => {
                evaluator
                    .consume([&evaluator.body(&env, node)], &|| env.describe(&format!("a `{name}` block")));
            }
            _ => {}
        }
        Ok(Vec::new())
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
            keys.iter()
                .for_each(|key| self.data_source(&evaluate(key), &resource.resource_type(), "", &name));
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
            self.instance(instance, Some((shape, Spot::new(&env.path, block.node()))))?;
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
        resource: &ResourceChange<'_>,
        source: Option<(Shape, Spot)>,
    ) -> Result<(), ReadError> {
        let (change, address, targets) = (resource.values()?, &*resource.address, self.options.targets);
        let remote_call = match source {
            None => self.remote_calls.iter().rfind(|call| is_within(address, &call.address)).cloned(),
            Some(_) => None,
        };
        let (shape, block) = source.unzip();
        let resource_name = resource.address_without_key();
        let object = PlannedObject {
            address,
            resource_type: &resource.catalog_type(),
            block: block.as_ref().or(remote_call.as_ref().map(|call| &call.block)),
            remote_call: remote_call.as_ref(),
            is_new: resource.change.action == Action::Create,
            is_selected: targets.is_empty() || targets.iter().any(|target| is_within(address, target)),
            is_named: targets.iter().any(|target| target == address || *target == resource_name),
            change: &change,
        };
        let shape = shape.unwrap_or_else(Shape::unknown);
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
        let object = PlannedObject {
            address: &address,
            resource_type: "",
            block: None,
            remote_call: None,
            is_new: planned.action == Action::Create,
            is_selected: false,
            is_named: false,
            change: &change,
        };
        self.visit(&object, &Location::default(), &shape, &change.before, &change.after);
        Ok(())
    }
}
