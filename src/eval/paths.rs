//! The functions that return a path.

use std::path::{Path, PathBuf};

use globset::GlobBuilder;

use super::{Env, Evaluator, List, Scope, Shape};
use crate::lang::PathFunction;
use crate::syntax::Node;
use crate::workspace::{glob_to_pattern, normalize_path, relative_path, slashed, up_to_repository_root};

impl<'a> Evaluator<'a> {
    pub(super) fn path(
        &self,
        env: &Env<'a, '_>,
        function: PathFunction,
        first: Option<&Shape>,
        rest: &[Shape],
    ) -> Option<Shape> {
        let (files, unit) = (self.workspace.files(), env.scope.unit.as_deref());
        let included = || self.included_folder(&env.scope, first.and_then(Shape::as_text));
        let text = || first?.as_text();
        let path: PathBuf = match function {
            PathFunction::Absolute => match (env.scope.top().working_folder.as_ref(), text()) {
                (Some(root), Some(path)) => normalize_path(&root.join(path)),
                // A relative path starts at the root module anyway.
                _ => return first.cloned(),
            },
            PathFunction::LastPart => Path::new(text()?).file_name()?.into(),
            PathFunction::Parent => match Path::new(text()?).parent()? {
                parent if parent.as_os_str().is_empty() => ".".into(),
                parent => parent.into(),
            },
            PathFunction::Unit => unit?.into(),
            PathFunction::IncludedFolder => included()?,
            PathFunction::RepositoryRoot => files.repository_root(unit?),
            PathFunction::FromIncludedToUnit => relative_path(&included()?, unit?),
            PathFunction::FromUnitToIncluded => relative_path(unit?, &included()?),
            PathFunction::FromRootToUnit => relative_path(&files.repository_root(unit?), unit?),
            PathFunction::FromUnitToRoot => relative_path(unit?, &files.repository_root(unit?)),
            PathFunction::FindAbove => {
                let name = if first.is_some() { text()? } else { "terragrunt.hcl" };
                let mut candidates = up_to_repository_root(files, unit?).skip(1).map(|it| it.join(name));
                let Some(found) = candidates.find(|path| files.real_path(path).is_some()) else {
                    return Some(Shape::one_of(rest.iter().cloned()));
                };
                found
            }
        };
        Some(Shape::text(slashed(&path)))
    }

    /// `path.module`, `path.root` or `path.cwd`. Terraform gives the first two relative to the root module.
    pub(super) fn path_value(&self, scope: &Scope<'a>, name: &str) -> Shape {
        let (folder, top) = (scope.module.folder(), scope.top());
        Shape::text(slashed(&match (name, &top.working_folder) {
            ("module", Some(_)) => relative_path(top.module.folder(), folder),
            ("module", None) => folder.into(),
            ("cwd", Some(root)) => root.to_path_buf(),
            _ => self.root().into(),
        }))
    }

    /// The result of `fileset`: the files that it finds, and what else it may find among those that Git ignores.
    pub(super) fn file_set(&self, env: &Env<'a, '_>, folder: &Shape, glob: &Shape) -> Option<Shape> {
        let (files, top) = (self.workspace.files(), env.scope.top());
        let start = top.working_folder.as_deref().or(top.unit.as_deref())?;
        let mut names = Vec::new();
        for glob in glob.paths() {
            names.push(Shape::of_pattern(glob.map(glob_to_pattern)));
            let matcher = glob.as_known().and_then(|glob| {
                GlobBuilder::new(glob.trim_start_matches("./")).literal_separator(true).build().ok()
            });
            let Some(matcher) = matcher.map(|glob| glob.compile_matcher()) else { continue };
            for folder in folder.paths().filter_map(|folder| files.real_path(&start.join(folder.as_known()?)))
            {
                files.for_each_file(&folder, &mut |inner, name, _| {
                    let path = inner.strip_prefix(&folder).unwrap_or(inner).join(name);
                    if self.spend(1) && matcher.is_match(&path) {
                        names.push(Shape::text(slashed(&path)));
                    }
                });
            }
        }
        Some(List::of(names).as_set().into())
    }

    /// The paths that a call of `fileset` may list.
    pub fn listed_paths(&self, env: &Env<'a, '_>, call: Node<'_>) -> Shape {
        let argument = |index| call.argument(index).map_or_else(Shape::unknown, |it| self.evaluate(env, it));
        let names =
            Shape::one_of(argument(1).paths().map(|glob| Shape::of_pattern(glob.map(glob_to_pattern))));
        self.possible_texts(&[argument(0), Shape::text("/"), names])
    }
}
