//! The formatter: one file in, findings and a verified rewrite out.

mod context;
mod policy_file;
mod relevance;
mod rules;
mod settings;
mod unreached;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

pub use rules::Rule;
pub use settings::{Edition, Settings};

use crate::diagnostic::Diagnostic;
use crate::edit::{self, Unverified};
use crate::paths::{Repository, UsesAbove};
use crate::readers::Tracer;
use crate::syntax::{MAX_NESTING, Tree};
use crate::text::{Text, mentions_statement, uses_shortcuts};
use crate::workspace::{FileError, FileKind, Files, Module, ModuleId, SourceFile, Workspace, file_name_of};
use context::{Context, Origin};
use relevance::{Relevant, Work};

/// A list takes a pass for each of its rules, and one more whenever a list inside it changes an item's text.
const MAX_PASSES: usize = MAX_NESTING + 32;

/// A file to format.
pub struct Target<'a> {
    /// Absolute, with no symbolic link before the last component.
    pub path: &'a Path,
    /// Where a symbolic link leads; otherwise the same as `path`.
    pub real_path: &'a Path,
    /// Whether `policy-files` names it.
    pub is_declared_policy: bool,
}

/// What the rules found in a file that they had to read.
pub struct Analysis<'a> {
    /// In source order.
    pub findings: Vec<Diagnostic>,
    file: Arc<SourceFile>,
    /// The tree of a policy file; an HCL file keeps its own.
    document: Option<Tree>,
    origin: Origin<'a>,
}

impl Analysis<'_> {
    pub fn text(&self) -> &Text {
        self.file.text().expect("an analysed file was read")
    }

    pub fn would_change(&self) -> bool {
        self.findings.iter().any(|finding| finding.fix.is_some())
    }
}

/// The files of a module that links lead to, and its parts that are worth checking.
type Relevance = (HashSet<PathBuf>, Rc<Relevant>);

/// Reads a configuration file, and parses it if the rules will need that, so that several threads can share it.
pub fn preload(files: &dyn Files, path: &Path, settings: &Settings) -> Arc<SourceFile> {
    let file = SourceFile::new(path.to_owned(), files.read(path));
    if file.text().is_ok_and(|text| relevance::may_hold_arguments(text, &settings.catalog)) {
        // An error stays in the file for whoever needs it.
        _ = file.tree();
    }
    Arc::new(file)
}

/// Formats files that share their settings, remembering what it learns about their modules.
pub struct Formatter<'a> {
    workspace: &'a Workspace<'a>,
    repository: &'a Repository<'a>,
    settings: &'a Settings,
    tracer: Tracer<'a>,
    relevant: RefCell<HashMap<ModuleId, Option<Relevance>>>,
    uses_above: UsesAbove,
}

impl<'a> Formatter<'a> {
    pub fn new(workspace: &'a Workspace<'a>, repository: &'a Repository<'a>, settings: &'a Settings) -> Self {
        Self {
            workspace,
            repository,
            settings,
            tracer: Tracer::new(workspace, &settings.catalog, relevance::may_hold_arguments),
            relevant: RefCell::default(),
            uses_above: UsesAbove::default(),
        }
    }

    /// Runs the rules. `None` for a file that holds nothing for them.
    pub fn analyse(&self, target: &Target<'_>) -> Result<Option<Analysis<'a>>, FileError> {
        let is_other_json = FileKind::of(target.path) == FileKind::Document && !target.is_declared_policy;
        if is_other_json && !self.repository.files.may_hold_policy(target.path) {
            return Ok(None);
        }
        let module = self.workspace.module_of(target.path);
        let name = file_name_of(target.path);
        let file = module.open(name);
        let is_linked = target.path.as_os_str() != target.real_path.as_os_str();
        let is_plain_member = file.kind() == FileKind::Configuration && Module::loads(name) && !is_linked;
        let relevant = if is_plain_member { self.relevant(&module, target.path) } else { None };
        let has_lists = || {
            self.settings.reaches_further() && file.text().is_ok_and(|text| relevance::may_hold_list(text))
        };
        let is_needed = match file.kind() {
            // A file that nothing else needs is no error if it is broken.
            FileKind::Configuration | FileKind::Variables | FileKind::Terragrunt
                if !target.is_declared_policy && has_lists() && file.tree().is_ok() =>
            {
                true
            }
            FileKind::Configuration => match &relevant {
                Some(relevant) => file.text().map(|_| relevant.files.contains(name)).map_err(Clone::clone)?,
                None => self.is_needed(&module, &file)?,
            },
            // A default run only counts what waits in these, so it has no need to complain about them.
            FileKind::Variables | FileKind::Terragrunt => {
                file.text().ok().is_none_or(|text| mentions_statement(text))
                    && (self.settings.allows_unsafe || file.tree().is_ok())
            }
            _ if target.is_declared_policy => return self.analyse_policy_file(target, file),
            FileKind::Document => return self.analyse_policy_file(target, file),
            FileKind::JsonConfiguration | FileKind::Test | FileKind::Generated | FileKind::Other => false,
        };
        if !is_needed {
            return Ok(None);
        }
        let origin = Origin::in_module(target, module, relevant);
        let findings = Context::findings(self, &origin, file.tree().map_err(Clone::clone)?);
        Ok(Some(Analysis { findings, file, document: None, origin }))
    }

    fn is_needed(&self, module: &Module<'_>, file: &SourceFile) -> Result<bool, FileError> {
        if !uses_shortcuts() && file.tree().is_ok() {
            return Ok(true);
        }
        let catalog = &self.settings.catalog;
        Ok(match relevance::work_in(file.text().map_err(Clone::clone)?, catalog) {
            Work::None => false,
            // Broken locals that nothing needs are no error, whichever way they were found to be so.
            Work::Locals => file.tree().is_ok() || relevance::relevant_parts(module, catalog).is_none(),
            Work::Arguments => true,
        })
    }

    /// The only parts of the module that are worth checking for `path`, or `None` for all. Finding them takes the whole
    /// module and its links, so it pays only in a run that has walked the repository anyway.
    fn relevant(&self, module: &Rc<Module<'a>>, path: &Path) -> Option<Rc<Relevant>> {
        if !uses_shortcuts() {
            return None;
        }
        let find = || {
            let linked = self.repository.linked_members(module)?;
            Some((linked, Rc::new(relevance::relevant_parts(module, &self.settings.catalog)?)))
        };
        let mut known = self.relevant.borrow_mut();
        let (linked, relevant) = known.entry(module.id).or_insert_with(find).as_ref()?;
        if linked.contains(path) { None } else { Some(relevant.clone()) }
    }

    /// The text with every fix made: it parses, holds the same items and comments, and is a fixed point.
    pub fn rewrite(&self, analysis: &Analysis<'a>) -> Result<Text, FileError> {
        let original =
            analysis.document.as_ref().map_or_else(|| analysis.file.tree().map_err(Clone::clone), Ok)?;
        let refuse = |error: Unverified| FileError::new(analysis.file.path(), error.to_string());
        let apply = |tree: &Tree, findings: &[Diagnostic]| {
            edit::apply(tree, findings.iter().filter_map(|finding| finding.fix.as_ref())).map_err(refuse)
        };
        let mut tree = apply(original, &analysis.findings)?;
        for _ in 0..MAX_PASSES {
            let findings = Context::findings(self, &analysis.origin, &tree);
            if findings.iter().all(|finding| finding.fix.is_none()) {
                return Ok(tree.text().clone());
            }
            tree = apply(&tree, &findings)?;
        }
        Err(refuse(Unverified("does not reach a fixed point".into())))
    }
}
