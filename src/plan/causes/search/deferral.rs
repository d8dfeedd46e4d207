//! Why a data source is read only during apply. Plan JSON gives a reason, but never names the dependency.

use super::{CauseSearch, Followed, Goal, MAX_CAUSES};
use crate::lang::{ModulePath, Reference, Step};
use crate::plan::causes::resolver::{Block, Instance};
use crate::plan::report::CauseKind;
use crate::tfjson::{Action, Mode};
use crate::value::Value;

impl<'a> CauseSearch<'_, 'a> {
    pub(super) fn deferred_read(&mut self, data: Instance<'a>, link: String) -> Followed {
        let (resolver, block) = (self.resolver, Block::of(data));
        let reason = data.action_reason.as_deref();
        let mut is_complete = true;
        let is_explained = self.through(link.clone(), |trail| {
            let hits = trail.hits;
            if reason != Some("read_because_dependency_pending") {
                let mut paths = Vec::new();
                let unknowns = resolver.unknowns(data)?;
                unknown_paths(&unknowns, &mut Vec::new(), &mut paths);
                for path in paths {
                    if let Some(reads) = resolver.argument(&block, &path, None, &[]) {
                        trail.reads(&block.scope, &reads, Goal::Unknown)?;
                    }
                }
                is_complete = resolver.has_source(&block);
            }
            if reason != Some("read_because_config_unknown") && trail.hits == hits {
                trail.dependencies(&block)?;
            }
            Ok(())
        })?;
        if !is_explained {
            self.found(
                if is_complete { CauseKind::HiddenDependency } else { CauseKind::HiddenExpression },
                link,
            );
        }
        Ok(())
    }

    /// Finds the pending changes that a data source with known arguments waits for.
    fn dependencies(&mut self, data: &Block) -> Followed {
        let (resolver, hits) = (self.resolver, self.hits);
        let reads = resolver.argument(data, &[], None, &[]).unwrap_or_default();
        // Terraform looks past a dependency that does not change only in some cases, so nearer causes come first.
        for is_transitive in [false, true] {
            self.depends_on(data, CauseKind::DependsOn, is_transitive)?;
            for call in std::iter::successors(Block::calling(&data.scope), |call| Block::calling(&call.scope))
            {
                self.depends_on(&call, CauseKind::ModuleDependsOn, is_transitive)?;
            }
            for reference in reads.references.iter().filter(|_| !is_transitive) {
                if let [Step::Name(kind), Step::Name(name), ..] = &reference.0[..] {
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

    fn depends_on(&mut self, block: &Block, kind: CauseKind, is_transitive: bool) -> Followed {
        let resolver = self.resolver;
        for target in resolver.config(block).into_iter().flat_map(|config| &config.depends_on) {
            let target = Reference::parse(target);
            let link = format!("depends_on of {}{}", block.scope, block.address);
            self.through(link, |trail| match &target.0[..] {
                [Step::Name(head), Step::Name(call), ..] if head == "module" && !is_transitive => {
                    for module in resolver.module_instances(&block.scope, call, None) {
                        let pending = resolver.pending_in(&module).iter().take(MAX_CAUSES);
                        pending.for_each(|instance| trail.found(kind, instance.address.to_string()));
                    }
                    Ok(())
                }
                _ if is_transitive => trail.reference(&block.scope, &target, &[], Goal::Pending(kind)),
                [Step::Name(head), Step::Name(name), ..] => {
                    trail.pending(&block.scope, &format!("{head}.{name}"), kind, false)
                }
                _ => Ok(()),
            })?;
        }
        Ok(())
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
        let instances = resolver.instances(scope, address, None);
        let changes = |instance: &&Instance<'a>| {
            instance.mode == Mode::Managed && instance.change.action != Action::NoOp
        };
        for instance in instances.iter().filter(changes).take(MAX_CAUSES) {
            self.found(kind, instance.address.to_string());
        }
        let block = Block { scope: scope.clone(), address: address.to_owned(), key: None };
        if is_transitive && self.hits == hits && resolver.config(&block).is_some() {
            let reads = resolver.argument(&block, &[], None, &[]).unwrap_or_default();
            self.through(format!("{scope}{address}"), |trail| {
                trail.reads(scope, &reads, Goal::Pending(kind))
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
