//! Why a data source is read only during apply. Plan JSON gives a reason, but never names the dependency.

use super::{CauseSearch, Followed, Goal, MAX_CAUSES, Query};
use crate::lang::{ModulePath, Reference, Step};
use crate::plan::causes::resolver::BlockInstance;
use crate::plan::report::CauseKind;
use crate::tfjson::{Action, Instance, Mode};
use crate::value::Value;

impl<'a> CauseSearch<'_, 'a> {
    pub(super) fn deferred_read(&mut self, data: Instance<'a>, link: String) -> Followed {
        let (resolver, block) = (self.resolver, BlockInstance::of(data));
        let reason = data.action_reason.as_deref();
        let mut is_complete = true;
        let is_explained = self.through(link.clone(), |search| {
            let hits = search.hits;
            if reason != Some("read_because_dependency_pending") {
                let mut paths = Vec::new();
                let unknowns = resolver.unknowns(data)?;
                unknown_paths(&unknowns, &mut Vec::new(), &mut paths);
                for path in paths {
                    if let Some(reads) = resolver.argument(&block, &path, None, &[]) {
                        search.reads(&block.scope, &reads, Goal::Unknown)?;
                    }
                }
                is_complete = resolver.has_source(&block);
            }
            if reason != Some("read_because_config_unknown") && search.hits == hits {
                search.dependencies(&block)?;
            }
            Ok(())
        })?;
        if !is_explained {
            let kind = if is_complete { CauseKind::HiddenDependency } else { CauseKind::HiddenExpression };
            self.found(kind, link);
        }
        Ok(())
    }

    /// Finds the pending changes that a data source with known arguments waits for.
    fn dependencies(&mut self, data: &BlockInstance) -> Followed {
        let (resolver, hits) = (self.resolver, self.hits);
        let reads = resolver.argument(data, &[], None, &[]).unwrap_or_default();
        // Terraform looks past a dependency that does not change only in some cases, so nearer causes come first.
        for is_transitive in [false, true] {
            self.depends_on(data, CauseKind::DependsOn, is_transitive)?;
            for call in std::iter::successors(BlockInstance::calling(&data.scope), |call| {
                BlockInstance::calling(&call.scope)
            }) {
                self.depends_on(&call, CauseKind::ModuleDependsOn, is_transitive)?;
            }
            for reference in &reads.references {
                if !is_transitive && let [Step::Name(kind), Step::Name(name), ..] = &reference.0[..] {
                    self.pending(&data.scope, &format!("{kind}.{name}"), CauseKind::DirectReference, false)?;
                }
            }
            if self.hits > hits {
                return Ok(());
            }
        }
        if resolver.has_condition(data) == Some(false) {
            return Ok(());
        }
        self.reads(&data.scope, &reads, Goal::Pending(CauseKind::Condition))
    }

    fn depends_on(&mut self, block: &BlockInstance, kind: CauseKind, is_transitive: bool) -> Followed {
        let resolver = self.resolver;
        for target in resolver.config(block).into_iter().flat_map(|config| &config.depends_on) {
            let target = Reference::parse(target);
            let link = format!("depends_on of {}{}", block.scope, block.address);
            self.through(link, |search| match &target.0[..] {
                [Step::Name(head), Step::Name(call), ..] if head == "module" && !is_transitive => {
                    for module in resolver.module_instances(&block.scope, call, None) {
                        search.found_changing(kind, resolver.within(&module));
                    }
                    Ok(())
                }
                _ if is_transitive => search.reference(
                    &target,
                    Query { scope: &block.scope, fields: &[], goal: Goal::Pending(kind) },
                ),
                [Step::Name(head), Step::Name(name), ..] => {
                    search.pending(&block.scope, &format!("{head}.{name}"), kind, false)
                }
                _ => Ok(()),
            })?;
        }
        Ok(())
    }

    fn found_changing(&mut self, kind: CauseKind, instances: &[Instance<'a>]) {
        let changing =
            instances.iter().filter(|it| it.mode == Mode::Managed && it.change.action() != Action::NoOp);
        changing.take(MAX_CAUSES).for_each(|instance| self.found(kind, instance.address.to_string()));
    }

    /// Reports the instances of a managed resource that change; failing that, perhaps what it depends on.
    pub(super) fn pending(
        &mut self,
        scope: &ModulePath,
        address: &str,
        kind: CauseKind,
        is_transitive: bool,
    ) -> Followed {
        let (resolver, hits) = (self.resolver, self.hits);
        self.found_changing(kind, resolver.instances(scope, address));
        let block = BlockInstance { scope: scope.clone(), address: address.to_owned(), key: Value::Null };
        if is_transitive && self.hits == hits && resolver.config(&block).is_some() {
            let reads = resolver.argument(&block, &[], None, &[]).unwrap_or_default();
            self.through(format!("{scope}{address}"), |search| {
                search.reads(scope, &reads, Goal::Pending(kind))
            })?;
            self.depends_on(&block, kind, true)?;
        }
        Ok(())
    }
}

/// The distinct paths, without indices, of the unknown parts of `value`.
fn unknown_paths<'v>(value: &'v Value, path: &mut Vec<&'v str>, paths: &mut Vec<Vec<&'v str>>) {
    if *value == Value::Unknown && !paths.contains(path) {
        paths.push(path.clone());
    }
    value.items().iter().for_each(|item| unknown_paths(item, path, paths));
    for (key, member) in value.members() {
        path.push(key);
        unknown_paths(member, path, paths);
        path.pop();
    }
}
