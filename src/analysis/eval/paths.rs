//! The functions that return a path.

use std::path::{Path, PathBuf};

use super::{Env, Evaluator, Shape};
use crate::lang::PathFunction;
use crate::workspace::{slashed, up_to_repository_root};

impl<'a> Evaluator<'a> {
    pub(super) fn path(
        &self,
        env: &Env<'a, '_>,
        function: PathFunction,
        first: Option<&Shape>,
    ) -> Option<Shape> {
        let (files, unit, own_folder) =
            (self.workspace.files(), env.scope.unit.as_deref(), env.scope.module.folder());
        let text = || first?.as_text();
        let path: PathBuf = match function {
            // Every path is resolved against the root module in the end.
            PathFunction::Absolute => return first.cloned(),
            PathFunction::LastPart => Path::new(text()?).file_name()?.into(),
            PathFunction::Parent => Path::new(text()?).parent()?.into(),
            PathFunction::Unit => unit?.into(),
            PathFunction::IncludedFolder => unit.and(Some(own_folder))?.into(),
            PathFunction::RepositoryRoot => files.repository_root(unit?),
            PathFunction::FromIncludedToUnit => unit?.strip_prefix(own_folder).ok()?.into(),
            PathFunction::FindAbove => {
                let name = if first.is_some() { text()? } else { "terragrunt.hcl" };
                let mut candidates = up_to_repository_root(files, unit?).skip(1).map(|it| it.join(name));
                candidates.find(|path| files.real_path(path).is_some())?
            }
        };
        Some(Shape::text(slashed(&path)))
    }
}
