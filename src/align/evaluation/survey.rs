//! Visiting every block of every module instance, so that no reader of a literal is missed.

use std::rc::Rc;

use foldhash::HashSet;

use super::{Evaluation, RemoteCall, SourceObject};
use crate::align::AlignOptions;
use crate::catalog::Holds;
use crate::eval::{Dependence, Env, Evaluator, List, Scope, Shape, Spot};
use crate::lang::{Symbol, address_in, enclosing, has_instances, is_within};
use crate::syntax::Node;
use crate::tfjson::{Action, PlanIndex, ReadError, ResourceChange, decode};
use crate::value::Value;
use crate::workspace::Site;

pub(super) const OVERRIDE: &str = "a block that an override file changes";

pub(super) struct Survey<'s, 'a> {
    pub evaluator: &'s Evaluator<'a>,
    pub index: &'a PlanIndex<'a>,
    pub options: &'s AlignOptions<'s>,
    pub evaluation: &'s mut Evaluation<'a>,
    pub remote_calls: Vec<RemoteCall>,
    /// The calls that are overridden or have a computed source, each as the names that lead to it from the root.
    pub unfollowed: Vec<Vec<String>>,
    /// Those of `options`. A dry run for a report may have thousands.
    targets: HashSet<&'s str>,
    /// The addresses of the instances whose block was found.
    found: HashSet<&'a str>,
    objects: Vec<SourceObject<'a>>,
}

/// Returns every resource instance and output. The evaluator records what else reads a value.
pub(super) fn survey<'a>(
    evaluator: &Evaluator<'a>,
    index: &'a PlanIndex<'a>,
    options: &AlignOptions<'_>,
    evaluation: &mut Evaluation<'a>,
) -> Result<Vec<SourceObject<'a>>, ReadError> {
    let mut survey = Survey {
        evaluator,
        index,
        options,
        evaluation,
        remote_calls: Vec::new(),
        unfollowed: Vec::new(),
        targets: options.command.targets.iter().map(String::as_str).collect(),
        found: HashSet::default(),
        objects: Vec::new(),
    };
    let mut scopes = vec![evaluator.root_scope()];
    let mut next = 0;
    while let Some(scope) = scopes.get(next).cloned() {
        for block in scope.blocks() {
            scopes.extend(survey.block(&scope, &block)?);
        }
        next += 1;
    }
    for scope in &scopes {
        survey.other_files(scope);
        survey.secret_variables(scope);
        survey.evaluation.folders.extend(options.files.real_path(scope.module.folder()));
    }
    evaluator.consume_unit_settings();
    survey.unfollowed_calls(&scopes)?;
    for resource in &index.plan.changes {
        if resource.change.may_be_sensitive() {
            survey.evaluation.sensitive.values.learn_change(&resource.values()?);
            survey.evaluation.sensitive.may_exist = true;
        }
        let is_changed = matches!(resource.change.action(), Action::Update | Action::Replace);
        if is_changed && !survey.found.contains(&*resource.address) {
            survey.add_without_block(resource);
        }
    }
    survey.evaluation.is_incomplete |= evaluator.budget.is_spent();
    Ok(survey.objects)
}

impl<'a> Survey<'_, 'a> {
    /// Returns the module instances that the block calls.
    fn block(&mut self, scope: &Rc<Scope<'a>>, block: &Site) -> Result<Vec<Rc<Scope<'a>>>, ReadError> {
        let (node, evaluator) = (block.node(), self.evaluator);
        let env = evaluator.env(scope, block.file());
        for condition in node.blocks("precondition").chain(node.blocks("validation")) {
            evaluator.consume([&evaluator.body(&env, condition)], &|| env.describe("a condition"));
        }
        self.record_meta_arguments(&env, node);
        match (node.name(), Symbol::defined_by(node)) {
            ("resource" | "data", Some(resource)) => self.resource(scope, block, &resource),
            ("module", Some(call)) => return Ok(self.module_call(scope, block, &call)),
            ("output", Some(output)) if scope.address.is_empty() => self.output(scope, output)?,
            (
                name @ ("provider" | "import" | "check" | "ephemeral" | "action" | "removed" | "terraform"),
                _,
            ) => {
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
            "locals" | "terraform" => &[],
            _ => &["count", "for_each"],
        };
        for (name, value) in names.iter().filter_map(|name| Some((name, block.attribute(name)?))) {
            let shape = match evaluator.evaluate(env, value) {
                Shape::Map(members) => List::of(members.keys().map(Shape::text)).into(),
                other => other,
            };
            evaluator.record(Dependence::Content, [&shape], &|| env.describe(&format!("`{name}`")));
        }
    }

    fn resource(&mut self, scope: &Rc<Scope<'a>>, block: &Site, resource: &Symbol<'_>) {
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
                evaluator.record(Dependence::Content, [&shape], &|| name.clone());
                self.data_source(&shape, &resource.resource_type(), "", &name);
            }
            return;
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
            let block = Some(Spot::new(&env.path, block.node()));
            self.objects.push(SourceObject { shape, block, is_overridden, ..self.object_of(instance) });
        }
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
                self.evaluator.record(Dependence::Positions, [shape], &|| name.to_owned());
                list.items.iter().for_each(|item| self.data_source(&item.shape, resource_type, path, name));
            }
            Shape::Scalar(..) | Shape::Unknown(_) | Shape::Encoded(_) => {}
        }
    }

    /// A resource whose block is not under `--source`. It may be in a downloaded module.
    fn add_without_block(&mut self, resource: &'a ResourceChange<'a>) {
        let remote_call =
            self.remote_calls.iter().rfind(|call| is_within(&resource.address, &call.address)).cloned();
        let block = remote_call.as_ref().map(|call| call.block.clone());
        self.objects.push(SourceObject { block, remote_call, ..self.object_of(resource) });
    }

    /// What the plan and the command line alone tell of a resource.
    fn object_of(&self, resource: &'a ResourceChange<'a>) -> SourceObject<'a> {
        let address = &*resource.address;
        SourceObject {
            address: address.to_owned(),
            resource: Some(resource),
            change: &resource.change,
            shape: Shape::unknown(),
            block: None,
            remote_call: None,
            is_overridden: false,
            is_selected: self.targets.is_empty()
                || enclosing(address).any(|outer| self.targets.contains(outer)),
            is_named: self.targets.contains(address)
                || self.targets.contains(&*resource.address_without_key()),
        }
    }

    /// An output that would change is a difference in the next plan too.
    fn output(&mut self, scope: &Rc<Scope<'a>>, output: Symbol<'_>) -> Result<(), ReadError> {
        let shape = self.evaluator.symbol(scope, output.clone());
        let Some(change) = self.index.plan.outputs.get(&*output.name) else {
            if self.index.plan.complete == Some(false) {
                self.evaluator.consume([&shape], &|| format!("{output}, which the plan leaves out,"));
            }
            return Ok(());
        };
        let address = output.to_string();
        self.evaluation.sensitive.values.learn_change(&change.values(&address)?);
        self.objects.push(SourceObject {
            address,
            resource: None,
            change,
            shape,
            block: None,
            remote_call: None,
            is_overridden: false,
            is_selected: false,
            is_named: false,
        });
        Ok(())
    }
}
