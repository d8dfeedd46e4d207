//! Follows references back from an unknown value to what makes it unknown.

mod deferral;

use foldhash::HashMap;

use super::origins::Traced;
use super::reads::Reads;
use super::resolver::{BlockInstance, Resolver};
use crate::lang::{Function, Handling, ModulePath, Reference, Step, ValuePath};
use crate::plan::report::{Cause, CauseKind};
use crate::tfjson::{Action, Instance, Mode, ReadError, ResourceChange};
use crate::value::Value;

/// A longer chain is cut, which bounds the recursion.
pub const MAX_CHAIN: usize = 100;
/// A reference to a whole module or `for_each` can have thousands of causes; the first few tell the story.
pub const MAX_CAUSES: usize = 20;

/// What is asked of a reference.
#[derive(Clone, Copy)]
struct Query<'q> {
    scope: &'q ModulePath,
    /// The fields selected on the way here.
    fields: &'q [String],
    goal: Goal,
}

/// What a search looks for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Goal {
    Unknown,
    /// A resource with a pending change, which is then a cause of this kind.
    Pending(CauseKind),
}

pub struct CauseSearch<'w, 'a> {
    resolver: &'w Resolver<'a>,
    chain: Vec<String>,
    /// The references followed so far, and whether each led to a cause.
    seen: HashMap<(ModulePath, Reference, Goal), bool>,
    pub causes: Vec<Cause>,
    /// How often a cause was reached, repeats included.
    hits: usize,
    /// How many resources lie between the argument and the current step.
    resources_passed: usize,
    /// The deferred policy documents that the argument reads with no resource in between.
    documents: Vec<Instance<'a>>,
    /// Whether anything but those documents shapes the unknown value.
    is_mixed: bool,
    pub traced: Traced<'a>,
}

type Followed = Result<(), ReadError>;

impl<'w, 'a> CauseSearch<'w, 'a> {
    fn new(resolver: &'w Resolver<'a>) -> Self {
        let (chain, seen, causes, hits, resources_passed, documents, is_mixed, traced) = Default::default();
        Self { resolver, chain, seen, causes, hits, resources_passed, documents, is_mixed, traced }
    }

    /// Why a data source is read only during apply.
    pub fn of_read(resolver: &'w Resolver<'a>, data: Instance<'a>) -> Result<Self, ReadError> {
        let mut search = Self::new(resolver);
        search.deferred_read(data, data.address.to_string())?;
        Ok(search)
    }

    pub fn of_argument(
        resolver: &'w Resolver<'a>,
        resource: &ResourceChange<'_>,
        place: &ValuePath,
        block_name: Option<&str>,
    ) -> Result<Self, ReadError> {
        let mut search = Self::new(resolver);
        let (block, path) = (BlockInstance::of(resource), place.keys().collect::<Vec<_>>());
        let argument = format!("{}.{place}", resource.address);
        let is_complete = match resolver.argument(&block, &path, block_name, &[]) {
            Some(reads) => search.reads(&block.scope, &reads, Goal::Unknown).map(|()| reads.is_complete)?,
            // A nested argument that the plan does not list may come from a dynamic block.
            None => resolver.has_source(&block) || (path.len() == 1 && resolver.config(&block).is_some()),
        };
        match (search.hits, is_complete) {
            (0, true) => search.found(CauseKind::Provider, "provider".to_owned()),
            (0, false) => search.found(CauseKind::HiddenExpression, argument),
            _ => {}
        }
        Ok(search)
    }

    /// The deferred documents that the argument takes as they are, if nothing else is unknown in it.
    pub fn documents(&self) -> Option<&[Instance<'a>]> {
        if self.is_mixed { None } else { Some(&self.documents) }
    }

    fn found(&mut self, kind: CauseKind, root: String) {
        self.hits += 1;
        self.traced.is_partial |= kind != CauseKind::UnknownAttribute;
        self.is_mixed |= self.resources_passed == 0;
        if self.causes.len() < MAX_CAUSES && !self.causes.iter().any(|cause| cause.root == root) {
            self.causes.push(Cause { kind, root, chain: self.chain.clone(), is_intermediate: false });
        }
    }

    /// Takes one step, and tells whether it led to any cause.
    fn through(
        &mut self,
        link: String,
        follow: impl FnOnce(&mut Self) -> Followed,
    ) -> Result<bool, ReadError> {
        let hits = self.hits;
        if self.chain.len() == MAX_CHAIN {
            self.found(CauseKind::HiddenDependency, link);
        } else {
            self.chain.push(link);
            follow(self)?;
            self.chain.pop();
        }
        Ok(self.hits > hits)
    }

    fn reads(&mut self, scope: &ModulePath, reads: &Reads, goal: Goal) -> Followed {
        let hits = self.hits;
        for reference in &reads.references {
            let hits = self.hits;
            self.reference(reference, Query { scope, fields: &reads.fields, goal })?;
            let is_unknown = goal == Goal::Unknown && self.hits > hits;
            self.traced.is_transformed |= is_unknown && reads.choosers.contains(reference);
        }
        if goal != Goal::Unknown {
            return Ok(());
        }
        let handling = |function: &String| Function::named(function).handling();
        for function in reads.functions.iter().filter(|function| handling(function) == Handling::Varies) {
            self.found(CauseKind::ImpureFunction, format!("{function}()"));
        }
        let of_provider = reads.functions.iter().find(|function| function.starts_with("provider::"));
        if self.hits == hits
            && self.chain.is_empty()
            && let Some(function) = of_provider
        {
            self.found(CauseKind::ProviderFunction, format!("{function}()"));
        }
        if self.hits > hits {
            self.traced.lacks_source |= !reads.is_complete;
            self.traced.templates.extend_from_slice(&reads.templates);
            self.is_mixed |= self.resources_passed == 0 && reads.is_template;
            for handling in reads.functions.iter().map(handling) {
                let (keeps_text, keeps_documents) = match handling {
                    Handling::Selects => (true, true),
                    Handling::Rearranges => (true, false),
                    Handling::Joins => (false, true),
                    Handling::Computes | Handling::Varies => (false, false),
                };
                self.traced.is_transformed |= !keeps_text;
                self.is_mixed |= self.resources_passed == 0 && !keeps_documents;
            }
        }
        Ok(())
    }

    fn reference(&mut self, reference: &Reference, query: Query<'_>) -> Followed {
        let Query { scope, goal, .. } = query;
        let visit = (scope.clone(), reference.clone(), goal);
        if let Some(&led_to_cause) = self.seen.get(&visit) {
            self.hits += usize::from(led_to_cause);
            return Ok(());
        }
        let [Step::Name(head), Step::Name(name), rest @ ..] = &reference.0[..] else { return Ok(()) };
        let hits = self.hits;
        self.seen.insert(visit.clone(), false);
        let (resolver, link) = (self.resolver, format!("{scope}{head}.{name}"));
        match (head.as_str(), rest) {
            ("local", _) => match resolver.local(scope, name, rest) {
                Some(reads) => self.onwards(link, reads, query)?,
                None => self.found(CauseKind::MissingSource, link),
            },
            ("var", _) => {
                if let Some(call) = BlockInstance::calling(scope)
                    && let Some(reads) = resolver.argument(&call, &[name], None, rest)
                {
                    self.onwards(link, reads, Query { scope: &call.scope, ..query })?;
                }
            }
            ("module", _) => self.module(name, rest, query)?,
            ("data" | "ephemeral", [Step::Name(data), rest @ ..]) => {
                self.resource(&format!("{head}.{name}.{data}"), rest, query)?;
            }
            _ => self.resource(&format!("{head}.{name}"), rest, query)?,
        }
        self.seen.insert(visit, self.hits > hits);
        Ok(())
    }

    /// Passes through a local, a variable or an output.
    fn onwards(&mut self, link: String, mut reads: Reads, query: Query<'_>) -> Followed {
        let Query { scope, fields, goal } = query;
        reads.fields.extend_from_slice(fields);
        self.through(link, |search| search.reads(scope, &reads, goal)).map(drop)
    }

    fn module(&mut self, call: &str, rest: &[Step], query: Query<'_>) -> Followed {
        let Query { scope, fields, .. } = query;
        let (key, rest) = split_key(rest);
        for module in self.resolver.module_instances(scope, call, key) {
            let (names, rest) = selected(self.resolver.output_names(&module).collect(), rest, fields);
            for name in names {
                if let Some(reads) = self.resolver.output(&module, name, rest) {
                    self.onwards(format!("{module}{name}"), reads, Query { scope: &module, ..query })?;
                }
            }
        }
        Ok(())
    }

    fn resource(&mut self, address: &str, rest: &[Step], query: Query<'_>) -> Followed {
        let Query { scope, fields, goal } = query;
        let (resolver, (key, rest)) = (self.resolver, split_key(rest));
        if let Goal::Pending(kind) = goal {
            return self.pending(scope, address, kind, true);
        }
        for &instance in resolver.unknown_instances(scope, address, key).iter() {
            let unknowns = resolver.unknowns(instance)?;
            let all: Vec<_> = unknowns.members().iter().map(|(name, _)| name.as_str()).collect();
            let count = all.len();
            let (mut names, below) = selected(all, rest, fields);
            names.retain(|name| select(unknowns.at(name), below).has_unknown());
            if names.is_empty() {
                continue;
            } else if self.causes.len() == MAX_CAUSES {
                self.is_mixed |= self.resources_passed == 0;
                self.traced.is_partial = true;
                break;
            }
            // Plan JSON drops the attribute after a computed index, so it may be any.
            let is_whole = rest.is_empty() && names.len() == count && count > 1;
            let link = |name: &str| format!("{}.{name}", instance.address);
            let is_document =
                instance.mode == Mode::Data && instance.resource_type == "aws_iam_policy_document";
            if self.resources_passed == 0 {
                if is_document {
                    self.documents.push(instance);
                }
                self.is_mixed |= !is_document || names == ["id"];
            }
            self.resources_passed += 1;
            if instance.change.action() == Action::Read {
                let link = if is_whole { instance.address.to_string() } else { link(names[0]) };
                // What makes a data source wait says nothing about what it will return.
                let traced = std::mem::take(&mut self.traced);
                self.deferred_read(instance, link)?;
                self.traced = Traced { is_partial: true, ..traced };
            } else if is_whole {
                if names.contains(&"arn") {
                    self.traced.attributes.push((instance, "arn".to_owned()));
                } else {
                    self.traced.is_partial = true;
                }
                self.found(CauseKind::UnknownAttribute, instance.address.to_string());
            } else {
                let block = BlockInstance::of(instance);
                for name in names {
                    let reads = resolver.argument(&block, &[name], None, below).unwrap_or_default();
                    if !self.through(link(name), |search| search.reads(scope, &reads, Goal::Unknown))? {
                        if below.is_empty() {
                            self.traced.attributes.push((instance, name.to_owned()));
                        } else {
                            self.traced.is_partial = true;
                        }
                        self.found(CauseKind::UnknownAttribute, link(name));
                    }
                }
            }
            self.resources_passed -= 1;
        }
        Ok(())
    }
}

/// Splits off the step that picks an instance of a resource or module, with its key if that is known.
pub fn split_key(steps: &[Step]) -> (Option<&Value>, &[Step]) {
    match steps {
        [Step::Index(key), rest @ ..] => (Some(key), rest),
        [Step::OwnKey | Step::Any, rest @ ..] => (None, rest),
        _ => (None, steps),
    }
}

/// Of the attributes or outputs `names`, those that a reference takes, and the steps below them.
fn selected<'n, 's>(
    mut names: Vec<&'n str>,
    steps: &'s [Step],
    fields: &[String],
) -> (Vec<&'n str>, &'s [Step]) {
    let is_field = |name: &&str| fields.iter().any(|field| field == name);
    match steps.first().and_then(Step::key) {
        Some(wanted) => names.retain(|name| *name == wanted),
        None if names.iter().any(is_field) => names.retain(is_field),
        None => {}
    }
    (names, steps.get(1..).unwrap_or_default())
}

/// The part of `value` that `steps` select, as far as they can be followed.
fn select<'v>(value: &'v Value, steps: &[Step]) -> &'v Value {
    let part = steps.first().and_then(|step| match (value, step) {
        (Value::List(items), Step::Index(Value::Number(index))) => {
            items.get(index.as_str().parse::<usize>().ok()?)
        }
        (Value::Map(_), _) => Some(value.at(step.key()?)),
        _ => None,
    });
    part.map_or(value, |part| select(part, &steps[1..]))
}
