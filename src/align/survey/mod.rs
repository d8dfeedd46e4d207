//! Visiting every block of every module instance, so that no reader of a literal is missed.

mod calls;
mod computed;
mod lists;
mod other_files;
mod place;
mod rules;
mod secrets;
mod votes;

use std::rc::Rc;

use foldhash::HashSet;

use super::Options;
use super::ballot::Ballot;
use crate::analysis::eval::{Evaluator, Member, Scope, Shape, Spot};
use crate::catalog::Holds;
use crate::lang::{Symbol, address_in, has_instances, is_within};
use crate::tfjson::{Action, PlanIndex, ReadError, ResourceChange, address_without_key, decode};
use crate::value::Value;
use crate::workspace::Site;
use place::{Place, Subject};

const OVERRIDE: &str = "a block that an override file changes";

struct Survey<'s, 'a> {
    evaluator: &'s Evaluator<'a>,
    values: &'a PlanIndex<'a>,
    /// This plan's index, and how many plans there are.
    plan: (usize, usize),
    options: &'s Options<'s>,
    ballot: &'s mut Ballot,
    /// The addresses of the instances whose block was found.
    found: HashSet<&'a str>,
    /// The calls of modules whose source is elsewhere: their address, block and arguments.
    foreign_calls: Vec<(String, Spot, Shape)>,
    /// The calls that are overridden or have a computed source, each as the names that lead to it from the root.
    unfollowed: Vec<Vec<String>>,
}

pub fn survey<'a>(
    evaluator: &Evaluator<'a>,
    values: &'a PlanIndex<'a>,
    plan: (usize, usize),
    options: &Options<'_>,
    ballot: &mut Ballot,
) -> Result<(), ReadError> {
    let mut survey = Survey {
        evaluator,
        values,
        plan,
        options,
        ballot,
        found: HashSet::default(),
        foreign_calls: Vec::new(),
        unfollowed: Vec::new(),
    };
    let mut scopes = vec![evaluator.root_scope()];
    let mut next = 0;
    while let Some(scope) = scopes.get(next).cloned() {
        for block in scope.blocks() {
            scopes.extend(survey.block(&scope, &block)?);
        }
        next += 1;
    }
    let mut folders = HashSet::default();
    for scope in &scopes {
        survey.other_files(scope);
        survey.secret_variables(scope);
        if folders.insert(scope.module.folder()) {
            survey.ballot.path_uses.extend(evaluator.other_path_uses(&scope.module));
        }
    }
    survey.unfollowed_calls(&scopes)?;
    for resource in &values.plan.changes {
        if resource.change.may_be_sensitive() {
            survey.ballot.secrets.learn_change(&resource.values()?);
            survey.ballot.source_has_secrets = true;
        }
        if matches!(resource.change.action, Action::Update | Action::Replace)
            && !survey.found.contains(&*resource.address)
        {
            survey.instance(resource, None)?;
        }
    }
    for (spot, reader) in evaluator.take_consumed() {
        ballot.vetoes.entry(spot).or_insert(reader);
    }
    ballot.is_incomplete |= evaluator.gave_up();
    Ok(())
}

impl<'a> Survey<'_, 'a> {
    /// Returns the module instances that the block calls.
    fn block(&mut self, scope: &Rc<Scope<'a>>, block: &Site) -> Result<Vec<Rc<Scope<'a>>>, ReadError> {
        let (node, evaluator) = (block.node(), self.evaluator);
        let env = evaluator.env(scope, block.file());
        node.blocks("precondition").for_each(|condition| drop(evaluator.body(&env, condition)));
        match (node.name(), Symbol::defined_by(node)) {
            ("resource" | "data", Some(resource)) => self.resource(scope, block, &resource)?,
            ("module", Some(call)) => {
                if let Some(called) = evaluator.called_scopes(scope, block) {
                    // `count` and `for_each` read values even if no argument does.
                    evaluator.instance_env(scope, block, &Value::Unknown);
                    return Ok(called);
                }
                let address = address_in(&scope.address, &call);
                let is_overridden = scope.is_overridden(&call);
                let source = node.attribute("source").and_then(|source| source.constant_string());
                let is_foreign = !is_overridden && source.is_some_and(|source| calls::is_remote(&source));
                if !is_foreign {
                    self.unfollowed.push([scope.call_names(), vec![call.name.to_string()]].concat());
                }
                let mut keys: Vec<_> =
                    self.values.module_instances(&address).into_iter().map(|(_, key)| key).collect();
                keys.extend(keys.is_empty().then_some(Value::Null));
                for key in keys {
                    let arguments = evaluator.body(&evaluator.instance_env(scope, block, &key), node);
                    if is_foreign {
                        evaluator
                            .consume([&arguments], &|| format!("{address}, which is not a local module,"));
                        self.foreign_calls.push((address.clone(), Spot::new(&env.path, node), arguments));
                    } else {
                        evaluator.consume([&arguments], &|| {
                            format!("{address}, a call that align cannot follow,")
                        });
                    }
                }
            }
            ("output", Some(output)) if scope.address.is_empty() => self.output(scope, output)?,
            ("variable", _) => {
                node.blocks("validation").for_each(|validation| drop(evaluator.body(&env, validation)));
            }
            ("provider" | "import" | "check" | "ephemeral" | "action" | "removed", _) => {
                evaluator.consume([&evaluator.body(&env, node)], &|| {
                    env.describe(&format!("a `{}` block", node.name()))
                });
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
                self.values.attributes(&scope.address, resource).into_iter().map(|(key, _)| key).collect();
            keys.extend(keys.is_empty().then_some(Value::Unknown));
            keys.iter()
                .for_each(|key| self.data_source(&evaluate(key), &resource.resource_type(), "", &name));
            return Ok(());
        }
        let instances = self.values.instances(&scope.address, resource);
        if instances.is_empty() {
            let shape = evaluate(&Value::Unknown);
            let may_have_none = has_instances(block.node()) || env.is_hypothetical;
            if !may_have_none || self.values.plan.complete == Some(false) {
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
        let foreign = self
            .foreign_calls
            .iter()
            .rfind(|(call, ..)| source.is_none() && is_within(address, call))
            .cloned();
        let resource_name = address_without_key(resource);
        let subject = Subject {
            address,
            resource_type: &resource.catalog_type(),
            block: source
                .as_ref()
                .map(|(_, block)| block)
                .or(foreign.as_ref().map(|(_, block, _)| block))
                .cloned(),
            foreign_call: foreign.as_ref().map(|(call, _, arguments)| (call.as_str(), arguments)),
            is_new: resource.change.action == Action::Create,
            is_selected: targets.is_empty() || targets.iter().any(|target| is_within(address, target)),
            is_named: targets.iter().any(|target| target == address || *target == resource_name),
            change: &change,
        };
        let shape = source.map_or_else(Shape::unknown, |(shape, _)| shape);
        self.visit(&subject, &Place::default(), &shape.into(), &change.before, &change.after);
        Ok(())
    }

    /// An output that would change is a difference in the next plan too.
    fn output(&mut self, scope: &Rc<Scope<'a>>, output: Symbol<'_>) -> Result<(), ReadError> {
        let shape = Member::from(self.evaluator.symbol(scope, output.clone()));
        let Some(planned) = self.values.plan.outputs.get(&*output.name) else {
            if self.values.plan.complete == Some(false) {
                self.evaluator.consume([&shape.shape], &|| format!("{output}, which the plan leaves out,"));
            }
            return Ok(());
        };
        let address = output.to_string();
        let change = planned.values(&address)?;
        self.ballot.secrets.learn_change(&change);
        let subject = Subject {
            address: &address,
            resource_type: "",
            block: None,
            foreign_call: None,
            is_new: planned.action == Action::Create,
            is_selected: false,
            is_named: false,
            change: &change,
        };
        self.visit(&subject, &Place::default(), &shape, &change.before, &change.after);
        Ok(())
    }
}
