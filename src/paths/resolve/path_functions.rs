//! `path.module`, and the functions that return a path.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use globset::{GlobBuilder, GlobMatcher};

use super::functions::each_known;
use super::possible::Order;
use super::{Env, Possible, Resolver, Scope};
use crate::lang::PathFunction;
use crate::text::Pattern;
use crate::workspace::{
    EntryKind, UNIT_FILE, glob_to_pattern, is_download_folder, pattern_in, relative_path, slashed,
    up_to_repository_root,
};

impl Resolver<'_> {
    /// `path.module`, `path.root` or `path.cwd`. Terraform gives the first two relative to the root module.
    pub(super) fn path_value(&self, scope: &Scope<'_>, name: &str) -> Possible {
        let folder = scope.module.folder();
        match (name, &scope.start) {
            ("module", Some(start)) => path_text(&relative_path(&start.root_module, folder)),
            ("module", None) => path_text(folder),
            ("root", _) => Possible::text("."),
            ("cwd", Some(start)) => Possible::any_of(start.folders.iter().map(|folder| path_text(folder))),
            _ => Possible::unknown(),
        }
    }

    pub(super) fn path(
        &self,
        env: &Rc<Env>,
        function: PathFunction,
        arguments: &[Possible],
    ) -> Option<Possible> {
        let scope = self.scope(env.scope);
        let unit = scope.unit_file().map(|file| &*file.folder);
        let root = || Some(self.workspace.files().repository_root(unit?));
        let included = || self.included_folder(env.scope, arguments.first().and_then(Possible::as_known));
        let path: PathBuf = match function {
            PathFunction::Absolute => return Some(self.absolute(&scope, arguments.first()?)),
            PathFunction::LastPart | PathFunction::Parent => {
                return Some(each_known(arguments.first()?, |path| function.part_of(path)));
            }
            PathFunction::FindAbove => return self.find_above(unit?, arguments),
            PathFunction::Unit => unit?.into(),
            PathFunction::OriginalUnit => scope.unit_file()?.unit.to_path_buf(),
            PathFunction::IncludedFolder => included()?,
            PathFunction::RepositoryRoot => root()?,
            PathFunction::FromIncludedToUnit => relative_path(&included()?, unit?),
            PathFunction::FromUnitToIncluded => relative_path(unit?, &included()?),
            PathFunction::FromRootToUnit => relative_path(&root()?, unit?),
            PathFunction::FromUnitToRoot => relative_path(unit?, &root()?),
        };
        Some(path_text(&path))
    }

    fn absolute(&self, scope: &Scope<'_>, path: &Possible) -> Possible {
        let paths = path.paths().flat_map(|path| scope.absolute(&path));
        let paths = paths.map(|path| Possible::text(path.as_normal_path()));
        Possible::any_of(paths.chain([Possible::new(Vec::new(), path.inputs().to_vec())]))
    }

    /// A stack copies a unit's template below itself, so what is not found from here may be found from there.
    fn find_above(&self, unit: &Path, arguments: &[Possible]) -> Option<Possible> {
        let files = self.workspace.files();
        let default_name = Possible::text(UNIT_FILE);
        let find = |name: Pattern| {
            let candidates = up_to_repository_root(files, unit).skip(1);
            let mut candidates = candidates.filter_map(|folder| Some(folder.join(name.as_known()?)));
            match candidates.find(|path| files.real_path(path).is_some()) {
                Some(found) => path_text(&found),
                None => {
                    let anywhere = Possible::text(Pattern::unknown().and("/").and(name.clone()));
                    Possible::any_of([anywhere].into_iter().chain(arguments.get(1).cloned()))
                }
            }
        };
        Some(Possible::any_of(arguments.first().unwrap_or(&default_name).paths().map(find)))
    }

    /// The result of `fileset`: the files that it finds now, and any that it may find when Terraform runs.
    pub(super) fn file_set(&self, env: &Rc<Env>, folder: &Possible, glob: &Possible) -> Possible {
        let scope = self.scope(env.scope);
        let folders = folder.paths().flat_map(|folder| scope.absolute(&folder));
        let real_path = |folder: Pattern| self.workspace.files().real_path(folder.as_known()?.as_ref());
        let folders: Vec<_> = folders.filter_map(real_path).collect();
        let mut names = Vec::new();
        for glob in glob.paths() {
            names.push(Possible::text(glob.map(glob_to_pattern)));
            let Some(glob) = glob.as_known().map(|glob| glob.trim_start_matches("./")) else { continue };
            let Ok(matcher) = GlobBuilder::new(glob).literal_separator(true).build() else { continue };
            let depth = if glob.contains("**") { usize::MAX } else { glob.matches('/').count() };
            let matcher = matcher.compile_matcher();
            folders.iter().for_each(|folder| self.add_matches(folder, &matcher, depth, &mut names));
        }
        Possible::sequence(Order::Set, names.into_iter().map(Into::into))
    }

    fn add_matches(&self, top: &Path, glob: &GlobMatcher, depth: usize, names: &mut Vec<Possible>) {
        let mut pending = vec![(PathBuf::new(), depth)];
        while let Some((below, depth)) = pending.pop() {
            let listing =
                self.workspace.files().list(&top.components().chain(below.components()).collect::<PathBuf>());
            for entry in listing.entries.iter().take_while(|_| self.budget.spend(1)) {
                let path = below.join(&entry.name);
                if entry.kind.is_readable_file() && glob.is_match(&path) {
                    names.push(path_text(&path));
                }
                let is_entered = entry.name != ".git" && !is_download_folder(&entry.name);
                if entry.kind == EntryKind::Folder && depth > 0 && is_entered {
                    pending.push((path, depth - 1));
                }
            }
        }
    }
}

impl Scope<'_> {
    /// The absolute paths that a path may stand for here. They are not yet normal, since `..` may follow a link.
    pub fn absolute(&self, path: &Pattern) -> Vec<Pattern> {
        let is_relative = !path.starts_unknown() && !Path::new(path.head()).has_root();
        match &self.start {
            _ if !is_relative => vec![path.clone()],
            Some(start) => start.folders.iter().filter_map(|folder| pattern_in(folder, path)).collect(),
            None => vec![Pattern::unknown().and("/").and(path.clone())],
        }
    }
}

fn path_text(path: &Path) -> Possible {
    Possible::text(slashed(path))
}
