//! Module calls that the survey did not follow. The modules that they share with others have unseen readers.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::Survey;
use crate::analysis::eval::Scope;
use crate::lang::{is_within, split_key};
use crate::tfjson::{Configuration, ReadError};
use crate::workspace::{Usage, local_folder, path_uses};

/// Whether Terraform works on a copy of the module, which no edit here reaches.
pub fn is_remote(source: &str) -> bool {
    !source.is_empty() && source_folder(Path::new(""), source).is_none()
}

fn source_folder(caller: &Path, source: &str) -> Option<PathBuf> {
    // Terraform links to a module at an absolute path.
    let absolute = Path::new(source.strip_prefix("file://").unwrap_or(source));
    if absolute.is_absolute() { Some(absolute.into()) } else { local_folder(caller, source) }
}

impl<'a> Survey<'_, 'a> {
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

        let configuration = Configuration::of(self.values.plan)?;
        let mut pending = vec![(Vec::new(), self.options.root.to_owned(), &configuration.root_module)];
        while let Some((caller, caller_folder, module)) = pending.pop() {
            for (name, call) in &module.module_calls {
                let names = [&caller[..], std::slice::from_ref(name)].concat();
                if is_remote(&call.source) {
                    remote.insert(names);
                } else if let Some(folder) = source_folder(&caller_folder, &call.source) {
                    if explained.insert(names.clone()) {
                        calls.push((names.clone(), Some(real(&folder))));
                    }
                    // The survey took the call for one of another module, so it knows the readers of neither.
                    if let Some(taken) = followed.get(&names).filter(|taken| real(taken) != real(&folder)) {
                        calls.extend(
                            [taken, folder.as_path()].map(|folder| (names.clone(), Some(real(folder)))),
                        );
                    }
                    pending.extend(call.module.as_deref().map(|module| (names, folder, module)));
                } else if !followed.contains_key(&names) {
                    calls.push((names, None));
                }
            }
        }

        let mut addresses: Vec<_> = self.values.modules().collect();
        addresses.retain(|address| !self.foreign_calls.iter().any(|(call, ..)| is_within(address, call)));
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
                self.ballot.shared_files.insert(real(file.path()), call.clone());
                let uses =
                    file.tree().into_iter().flat_map(|tree| path_uses(tree, scope.module.folder(), files));
                let reads = uses.filter(|used| !matches!(used.usage, Usage::List | Usage::Module));
                self.ballot.path_uses.extend(reads.map(|used| (call.clone(), used)));
            }
        }
        Ok(())
    }
}

/// `a` and `b` for `module.a["key"].module.b`.
fn call_names(mut address: &str) -> Vec<String> {
    let mut names = Vec::new();
    while let Some(rest) = address.trim_start_matches('.').strip_prefix("module.") {
        let (name, rest) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
        names.push(name.to_owned());
        address = rest.strip_prefix('[').and_then(split_key).map_or(rest, |(_, rest)| rest);
    }
    names
}
