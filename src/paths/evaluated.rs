//! The files that one use of a path may name, by the values that locals, callers and Terragrunt units give it.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::rc::Rc;

use foldhash::HashSet;

use super::referred::is_code_that_opens_files;
use super::spelled::{is_file_call, operand_of, with_real_folder};
use super::{PathUse, Usage};
use crate::calls::{self, Callee};
use crate::eval::{Evaluator, Scope, Shape};
use crate::readers::is_label;
use crate::syntax::Kind;
use crate::text::Pattern;
use crate::workspace::{
    FileKind, Files, PathPattern, Site, Workspace, file_name_of, folder_of, pattern_in, slashed,
    up_to_repository_root,
};

#[derive(Default)]
pub struct Evaluated {
    /// Existing files and folders that it names in some run, without symbolic links.
    named: HashSet<OsString>,
    /// The paths that are wholly known, in lower case, since a file system may ignore case.
    spelled: HashSet<String>,
    /// The others.
    possible: HashSet<Pattern>,
    may_be_folder: bool,
}

impl Evaluated {
    pub fn of<'f>(workspace: &'f Workspace<'f>, file: &Path, used: &PathUse) -> Self {
        let (files, mut found) = (workspace.files(), Self::default());
        if used.usage == Usage::Inputs {
            return Self::of_inputs(workspace, file);
        }
        let Some(site) = site_of(workspace, file, used) else {
            return Self::as_spelled(workspace, file, used);
        };
        let operand = operand_of(site.node()).unwrap_or(site.node());
        let (evaluator, module) = (Evaluator::without_plan(workspace), workspace.module_of(file));
        let scopes = if site.file().kind() == FileKind::Terragrunt {
            let mut units = calls::units_importing(workspace, file);
            units.push(folder_of(file).into());
            units.into_iter().map(|unit| evaluator.terragrunt_scope(file, &unit.into())).collect()
        } else {
            evaluator.instances(&module)
        };
        let mut paths = HashSet::default();
        for scope in &scopes {
            let env = evaluator.inside_loops(evaluator.env(scope, site.file()), site.node());
            let value = match used.usage {
                Usage::List => evaluator.listed_paths(&env, site.node()),
                _ if is_code_that_opens_files(operand) => Shape::unknown(),
                Usage::Referred => {
                    let value = evaluator.evaluate(&env, operand);
                    Shape::one_of(value.choices().iter().filter(|it| may_be_path(files, file, it)).cloned())
                }
                _ => evaluator.evaluate(&env, operand),
            };
            if is_code_that_opens_files(operand)
                && let Some(unit) = &scope.unit
                && let Callee::Local(run) = calls::unit_callee(workspace, unit)
            {
                paths.insert(from_root(run.folder(), &Pattern::unknown()));
            }
            for path in value.paths().filter(|path| path.as_known() != Some("")) {
                paths.extend(starts(scope).into_iter().map(|start| from_root(start, &path)));
            }
        }
        if evaluator.gave_up() {
            found.possible.insert(Pattern::unknown());
        }
        found.may_be_folder = !is_file_call(site.node());
        paths.iter().for_each(|path| found.add(files, path));
        found
    }

    /// What a unit gives to a module whose source cannot be read. A local module's own uses tell what it opens.
    fn of_inputs<'f>(workspace: &'f Workspace<'f>, file: &Path) -> Self {
        let (files, unit) = (workspace.files(), folder_of(file));
        let mut found = Self { may_be_folder: true, ..Self::default() };
        let is_unseen = match calls::unit_callee(workspace, unit) {
            Callee::Local(_) => false,
            Callee::Remote(_) => true,
            // A `terragrunt.hcl` that others include is rarely run itself.
            Callee::Unknown => calls::units_importing(workspace, file).is_empty(),
        };
        if !is_unseen {
            return found;
        }
        let evaluator = Evaluator::without_plan(workspace);
        let inputs = evaluator.texts_in_inputs(&unit.into(), |name| !is_label(name));
        if evaluator.gave_up() {
            found.possible.insert(Pattern::unknown());
        }
        for path in inputs.iter().filter(|it| may_be_path(files, file, it)).flat_map(Shape::paths) {
            found.add(files, &from_root(unit, &path));
        }
        found
    }

    /// For a use in a test, a template, JSON or a broken file, whose expressions are not followed.
    fn as_spelled<'f>(workspace: &'f Workspace<'f>, file: &Path, used: &PathUse) -> Self {
        let mut found = Self { may_be_folder: true, ..Self::default() };
        let mut above = up_to_repository_root(workspace.files(), folder_of(file));
        let has_configuration =
            |folder: &&Path| workspace.module(folder).members().iter().any(|it| it.kind() != FileKind::Test);
        let module = workspace.module(above.find(has_configuration).unwrap_or(folder_of(file)));
        let evaluator = Evaluator::without_plan(workspace);
        let instances = evaluator.instances(&module);
        let roots: HashSet<_> = instances.iter().flat_map(starts).chain([module.folder()]).collect();
        if evaluator.gave_up() {
            found.possible.insert(Pattern::unknown());
        }
        for pattern in [&used.pattern].into_iter().chain(&used.when_called) {
            match pattern {
                PathPattern::Exact(path) => drop(found.named.insert(path.into())),
                PathPattern::Computed(paths) if pattern.names_a_folder() => {
                    found.possible.extend(paths.iter().cloned())
                }
                PathPattern::Computed(paths) => found
                    .possible
                    .extend(paths.iter().flat_map(|path| roots.iter().map(|root| from_root(root, path)))),
            }
        }
        found
    }

    fn add(&mut self, files: &dyn Files, path: &Pattern) {
        self.named
            .extend(path.as_known().and_then(|path| files.real_path(Path::new(path))).map(OsString::from));
        for path in [path.as_normal_path()].into_iter().chain(with_real_folder(files, path)) {
            if let Some(path) = path.as_known() {
                self.spelled.insert(path.to_lowercase());
            } else {
                self.possible.insert(path);
            }
        }
    }

    pub fn is_wholly_known(&self) -> bool {
        self.possible.is_empty()
    }

    pub fn names(&self, file: &Path) -> bool {
        self.named.contains(file.as_os_str())
    }

    pub fn may_cover(&self, file: &SoughtFile<'_>) -> bool {
        file.and_folders.iter().take(if self.may_be_folder { usize::MAX } else { 1 }).any(|(path, text)| {
            self.named.contains(path.as_os_str())
                || self.spelled.contains(text)
                || self.possible.iter().any(|it| it.matches(text))
        })
    }
}

/// A file that many uses are compared with.
pub struct SoughtFile<'p> {
    pub name: &'p OsStr,
    /// Its path and each folder above it, also in lower case with forward slashes.
    and_folders: Vec<(&'p Path, String)>,
}

impl<'p> SoughtFile<'p> {
    pub fn new(file: &'p Path) -> Self {
        let and_folders = file.ancestors().map(|path| (path, slashed(path).to_lowercase())).collect();
        Self { name: file_name_of(file), and_folders }
    }
}

/// The node of a use, if it stands in a file whose expressions can be followed.
pub fn site_of(workspace: &Workspace<'_>, file: &Path, used: &PathUse) -> Option<Site> {
    if !matches!(FileKind::of(file), FileKind::Configuration | FileKind::Terragrunt) {
        return None;
    }
    [Kind::Call, Kind::String, Kind::Heredoc, Kind::Traversal]
        .into_iter()
        .find_map(|kind| workspace.site(file, kind, used.span))
}

/// Whether a value in `file` that may be no path at all is taken for one in the repository.
/// `"/"` or `"${var.team}-a"` would otherwise stand for every file.
fn may_be_path(files: &dyn Files, file: &Path, value: &Shape) -> bool {
    value.paths().any(|path| {
        let is_in_repository = || path.head().starts_with(&slashed(&files.repository_root(folder_of(file))));
        !path.head().is_empty() && (!Path::new(path.head()).has_root() || is_in_repository())
    })
}

/// The folders at which a relative path may start.
fn starts<'s>(scope: &'s Rc<Scope<'_>>) -> Vec<&'s Path> {
    match scope.top().working_folder.as_deref() {
        Some(root) => vec![root],
        None => [scope.module.folder()].into_iter().chain(scope.unit.as_deref()).collect(),
    }
}

/// The absolute path. One whose start is not known is taken to lie below the root module that supplies it.
fn from_root(root: &Path, path: &Pattern) -> Pattern {
    let absolute = pattern_in(root, path).unwrap_or_else(|| path.clone());
    let normal = absolute.as_normal_path();
    if !normal.starts_unknown() {
        return absolute;
    }
    // `"${var.top}/iam/a.json"` says enough to tell the file wherever it lies.
    if normal.tail().matches('/').count() > 1 {
        return normal;
    }
    // Without its slash, `"${var.folder}/a.json"` also matches a file in the root itself.
    Pattern::from(slashed(root)).and("/").and(normal.map(|piece| piece.trim_start_matches('/').into()))
}
