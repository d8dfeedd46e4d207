//! The formatter: one file in, findings and a verified rewrite out.

mod code_file;
mod context;
mod doubt;
mod obstacle;
mod policy_file;
mod relevance;
mod rules;
mod settings;
mod unreached;

use std::path::Path;
use std::sync::Arc;

pub use doubt::Doubt;
pub use rules::Rule;
pub use settings::{Edition, Settings};

use crate::diagnostic::Diagnostic;
use crate::edit::{self, Unverified};
use crate::paths::Index;
use crate::readers::Tracer;
use crate::syntax::{MAX_NESTING, Tree};
use crate::text::{Text, mentions_statement, uses_shortcuts};
use crate::workspace::{FileError, FileKind, Module, SourceFile, Workspace};
use code_file::CodeFile;
use context::{Context, Origin};
use policy_file::SharedReaders;
use relevance::Work;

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
    /// For a policy file that `policy-files` would release, the place that only may name it.
    pub waits_for: Option<Doubt>,
    file: Arc<SourceFile>,
    /// The tree of a policy file; an HCL file keeps its own.
    document: Option<Tree>,
    origin: Origin<'a>,
}

impl Analysis<'_> {
    pub fn text(&self) -> &Text {
        self.file.text().expect("an analysed file was read")
    }

    /// Whether it is a policy file in which the rules find nothing.
    pub fn is_canonical_policy(&self) -> bool {
        self.document.is_some() && self.findings.is_empty()
    }

    pub fn would_change(&self) -> bool {
        self.findings.iter().any(|finding| finding.fix.is_some())
    }
}

/// Formats files that share their settings, remembering what it learns about their modules.
pub struct Formatter<'a> {
    workspace: &'a Workspace<'a>,
    index: &'a Index<'a>,
    settings: &'a Settings,
    tracer: Tracer<'a>,
    shared: SharedReaders,
}

impl<'a> Formatter<'a> {
    /// `workspace` is one of the index's.
    pub fn new(workspace: &'a Workspace<'a>, index: &'a Index<'a>, settings: &'a Settings) -> Self {
        let tracer = Tracer::new(workspace, &settings.catalog, relevance::may_hold_arguments);
        Self { workspace, index, settings, tracer, shared: SharedReaders::default() }
    }

    /// Runs the rules. `None` for a file that holds nothing for them.
    pub fn analyse(&self, target: &Target<'_>) -> Result<Option<Analysis<'a>>, FileError> {
        let files = self.workspace.files();
        match FileKind::of(target.path) {
            _ if target.is_declared_policy => self.analyse_policy_file(target, files.open(target.path)),
            // A large JSON file without a statement in its head is data.
            FileKind::Document => match files.open_if(target.path, mentions_statement) {
                Some(file) => self.analyse_policy_file(target, file),
                None => Ok(None),
            },
            FileKind::Configuration | FileKind::Variables | FileKind::Terragrunt => {
                self.analyse_code(target, files.open(target.path))
            }
            _ => Ok(None),
        }
    }

    fn analyse_code(
        &self,
        target: &Target<'_>,
        file: Arc<SourceFile>,
    ) -> Result<Option<Analysis<'a>>, FileError> {
        let text = file.text().map_err(Clone::clone);
        let work = match (file.kind(), &text) {
            (FileKind::Configuration, _) => relevance::work_in(text.clone()?, &self.settings.catalog),
            (_, Ok(text)) if !mentions_statement(text) => Work::None,
            // A default run mostly counts what waits in these, so it has no need to complain about them.
            _ if self.settings.allows_unsafe => Work::Arguments,
            _ => Work::Values,
        };
        let has_lists = || text.as_ref().is_ok_and(|text| relevance::may_hold_list(text));
        if work == Work::None && uses_shortcuts() && !has_lists() {
            return Ok(None);
        }
        let module = self.workspace.module_of(target.path);
        let tree = match file.tree() {
            Ok(tree) => tree,
            Err(error) if self.is_needed(work, &module, &file) => return Err(error.clone()),
            Err(_) => return Ok(None),
        };
        let origin = Origin::Code(CodeFile::new(target, module, tree));
        let findings = Context::findings(self, target.path, &origin, tree);
        Ok(Some(Analysis { findings, waits_for: None, file, document: None, origin }))
    }

    /// Whether it is an error if this file does not parse. tfnorm is no validator.
    fn is_needed(&self, work: Work, module: &Module<'_>, file: &SourceFile) -> bool {
        match work {
            Work::None => false,
            Work::Values => relevance::may_define_needed_local(file, module, &self.settings.catalog),
            Work::Arguments => true,
        }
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
            let findings = Context::findings(self, analysis.file.path(), &analysis.origin, &tree);
            if findings.iter().all(|finding| finding.fix.is_none()) {
                return Ok(tree.text().clone());
            }
            tree = apply(&tree, &findings)?;
        }
        Err(refuse(Unverified("does not reach a fixed point".into())))
    }
}
