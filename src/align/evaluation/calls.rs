//! Module calls that the search did not follow. The modules that they share with others have unseen readers.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::survey::Survey;
use crate::eval::{Scope, Shape, Spot};
use crate::lang::{Symbol, address_in, is_within, module_steps};
use crate::tfjson::{Configuration, ReadError};
use crate::value::Value;
use crate::workspace::{Site, local_folder};

/// A call of a module from a registry or a repository.
#[derive(Clone)]
pub struct RemoteCall {
    pub address: String,
    pub block: Spot,
    pub arguments: Shape,
}

/// Whether Terraform works on a copy of the module, which no edit here reaches.
fn is_remote(source: &str) -> bool {
    !source.is_empty() && source_folder(Path::new(""), source).is_none()
}

fn source_folder(caller: &Path, source: &str) -> Option<PathBuf> {
    // Terraform links to a module at an absolute path.
    let absolute = Path::new(source.strip_prefix("file://").unwrap_or(source));
    if absolute.is_absolute() { Some(absolute.into()) } else { local_folder(caller, source) }
}

impl<'a> Survey<'_, 'a> {
    /// Returns the instances of a local module. Any other may depend on all of its arguments.
    pub(super) fn module_call(
        &mut self,
        scope: &Rc<Scope<'a>>,
        block: &Site,
        call: &Symbol,
    ) -> Vec<Rc<Scope<'a>>> {
        let (node, evaluator) = (block.node(), self.evaluator);
        if let Some(called) = evaluator.called_scopes(scope, block) {
            // `count` and `for_each` read values even if no argument does.
            evaluator.instance_env(scope, block, &Value::Unknown);
            return called;
        }
        let address = address_in(&scope.address, call);
        let source = node.attribute("source").and_then(|source| source.constant_string());
        let is_remote = !scope.is_overridden(call) && source.is_some_and(|source| is_remote(&source));
        if !is_remote {
            self.unfollowed.push([scope.call_names(), vec![call.name.to_string()]].concat());
        }
        let what = if is_remote { "which is not a local module" } else { "a call that align cannot follow" };
        let mut keys: Vec<_> =
            self.index.module_instances(&address).into_iter().map(|(_, key)| key).collect();
        if keys.is_empty() {
            keys.push(Value::Null);
        }
        for key in keys {
            let env = evaluator.instance_env(scope, block, &key);
            let (arguments, block) = (evaluator.body(&env, node), Spot::new(&env.path, node));
            evaluator.consume([&arguments], &|| format!("{address}, {what},"));
            if is_remote {
                self.remote_calls.push(RemoteCall { address: address.clone(), block, arguments });
            }
        }
        Vec::new()
    }

    /// Leaves alone every module that an unfollowed call uses, or all modules if the plan does not say which.
    pub(super) fn unfollowed_calls(&mut self, scopes: &[Rc<Scope<'a>>]) -> Result<(), ReadError> {
        let files = self.options.files;
        let real = |folder: &Path| files.real_path(folder).unwrap_or_else(|| folder.into());
        let followed: HashMap<_, _> =
            scopes.iter().map(|scope| (scope.call_names(), scope.module.folder())).collect();
        let mut explained: HashSet<_> = followed.keys().cloned().collect();
        let mut remote = HashSet::default();
        // Each unfollowed call, with its folder if that is known.
        let mut calls = Vec::new();

        let configuration = Configuration::of(self.index.plan)?;
        let mut pending = vec![(Vec::new(), self.options.module.to_owned(), &configuration.root_module)];
        while let Some((caller, caller_folder, module)) = pending.pop() {
            for (name, call) in &module.module_calls {
                let names = [&caller[..], std::slice::from_ref(name)].concat();
                if is_remote(&call.source) {
                    remote.insert(names);
                } else if let Some(folder) = source_folder(&caller_folder, &call.source) {
                    if explained.insert(names.clone()) {
                        calls.push((names.clone(), Some(real(&folder))));
                    }
                    // The plan was made with another `source`, so the readers of neither module are known.
                    if let Some(taken) = followed.get(&names).filter(|taken| real(taken) != real(&folder)) {
                        calls.extend([real(taken), real(&folder)].map(|it| (names.clone(), Some(it))));
                    }
                    pending.extend(call.module.as_deref().map(|module| (names, folder, module)));
                } else if !followed.contains_key(&names) {
                    calls.push((names, None));
                }
            }
        }

        let mut addresses: Vec<_> = self.index.modules().collect();
        addresses.retain(|address| !self.remote_calls.iter().any(|call| is_within(address, &call.address)));
        let call_names = |address| module_steps(address).map(|step| step.name.to_owned()).collect();
        for names in addresses.into_iter().map(call_names).chain(std::mem::take(&mut self.unfollowed)) {
            let is_remote = (1..=names.len()).any(|length| remote.contains(&names[..length]));
            if !is_remote && explained.insert(names.clone()) {
                calls.push((names, None));
            }
        }

        let mut folders = HashSet::default();
        for scope in scopes.iter().filter(|scope| !scope.address.is_empty()) {
            if calls.is_empty() || !folders.insert(scope.module.folder()) {
                continue;
            }
            let folder = real(scope.module.folder());
            let call =
                calls.iter().find(|(_, called)| called.as_ref().is_none_or(|called| *called == folder));
            let Some((names, _)) = call else { continue };
            let call = format!("module.{}, a call that align cannot follow,", names.join(".module."));
            for file in scope.module.members() {
                self.evaluation.shared_files.insert(real(file.path()), call.clone());
            }
        }
        Ok(())
    }
}
