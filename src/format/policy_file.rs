//! Policies in files of their own: who reads the file, and how.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use super::context::{Context, Origin};
use super::{Analysis, Formatter, Rule, Target};
use crate::catalog::Traits;
use crate::diagnostic::{Diagnostic, Level};
use crate::paths::{Usage, Use, Uses};
use crate::readers::{
    Advice, Change, Effect, Exit, Flow, Readers, Role, Route, Step, Tracer, position_in_policy,
};
use crate::syntax::{Kind, SyntaxError, Tree};
use crate::text::{Span, Text, mentions_statement};
use crate::workspace::{FileError, Module, Site, SourceFile, folder_of};

/// The readers of one policy file.
#[derive(Default)]
pub struct FileReaders<'a> {
    /// The `file()` and `templatefile()` calls that read it.
    calls: Vec<(Rc<Module<'a>>, Site)>,
    /// The calls whose computed path may be the file's, each with the reason to give if one objects.
    possible_calls: Vec<(Rc<Module<'a>>, Site, String)>,
    /// Whether `template_file` renders what a `file()` call reads.
    is_rendered_later: bool,
    /// Why it must keep its bytes, whatever the calls do with it.
    obstacle: Option<(Advice, String)>,
    is_declared: bool,
}

impl<'a> FileReaders<'a> {
    pub fn readers(&self, tracer: &Tracer<'a>, exit: &Exit<'_>, route: &Route) -> Readers {
        let mut readers = Readers::default();
        if let Exit::Opaque(what) = exit {
            readers.forbid(|| format!("it goes into {what}"));
        }
        if !matches!(exit, Exit::FileContent) {
            return readers;
        }
        for (module, call) in &self.calls {
            let mut route = route.clone();
            let exit = route.flow.climb(call.node(), None);
            readers.merge(&tracer.readers(module, call.file().path(), &exit, route).0);
            if call.file().directives().protects(call.node().span()) {
                readers.forbid(|| "a `# tfnorm:` comment protects the call that reads the file".into());
            }
        }
        for (module, call, reason) in &self.possible_calls {
            let mut route = Route { only_vetoes: true, ..route.clone() };
            let exit = route.flow.climb(call.node(), None);
            let other = tracer.readers(module, call.file().path(), &exit, route).0;
            readers.typing |= other.typing;
            if other.effect != Effect::Nothing || call.file().directives().protects(call.node().span()) {
                readers.forbid_with(Advice::DeclareFile, || reason.clone());
            }
        }
        if self.calls.is_empty()
            && let Some((.., reason)) = self.possible_calls.first()
        {
            readers.forbid_with(Advice::DeclareFile, || format!("only {reason}"));
        }
        if self.is_declared
            && readers.roles.is_empty()
            && let Some(position) = position_in_policy(&route.flow.steps)
        {
            readers.add_role(Role::Policy(position), Traits::empty());
            if route.change == Change::Content {
                readers.raise(Effect::Update, || "its reader would plan an update".into());
            }
        }
        if let Some((advice, obstacle)) = &self.obstacle {
            readers.forbid_with(*advice, || obstacle.clone());
        }
        readers
    }

    fn is_read_by(&self, function: &str) -> bool {
        self.calls.iter().any(|(_, call)| call.node().name() == function)
    }

    /// The file as its readers see it: `${` is text to `file()` and an interpolation to `templatefile()`.
    fn parse(&mut self, text: &Text) -> Result<Tree, SyntaxError> {
        let has_sequences = [b"${", b"%{"].iter().any(|opener| memchr::memmem::find(text, *opener).is_some());
        match (self.is_read_by("file"), has_sequences && self.is_read_by("templatefile")) {
            // Whole items of a template are whole items to `file()` too, wherever that gives JSON.
            _ if has_sequences && self.is_rendered_later => Tree::parse_template(text.clone()),
            (true, true) => {
                self.obstacle
                    .get_or_insert_with(|| (Advice::ByHand, "both file() and templatefile() read it".into()));
                Tree::parse_json(text.clone())
            }
            (false, true) => Tree::parse_template(text.clone()),
            (false, false) if has_sequences => {
                Tree::parse_template(text.clone()).or_else(|_| Tree::parse_json(text.clone()))
            }
            _ => Tree::parse_json(text.clone()),
        }
    }
}

impl<'a> Formatter<'a> {
    pub(super) fn analyse_policy_file(
        &self,
        target: &Target<'_>,
        file: Arc<SourceFile>,
    ) -> Result<Option<Analysis<'a>>, FileError> {
        let text = match file.text() {
            Err(error) if target.is_declared_policy => return Err(error.clone()),
            Ok(text) if mentions_statement(text) => text,
            _ => return Ok(None),
        };
        let above = self.file_readers(target, self.uses_above.of(self.workspace, target.real_path));
        let is_read_above = !above.calls.is_empty();
        let analyse = |mut readers: FileReaders<'a>| {
            let (parsed, is_read) = (readers.parse(text), !readers.calls.is_empty());
            let origin = Origin::PolicyFile(readers);
            let findings = match &parsed {
                Ok(tree) => Context::findings(self, &origin, tree),
                Err(error) if target.is_declared_policy || (is_read && error.is_conflict()) => {
                    return Err(FileError::syntax(target.path, text, error));
                }
                Err(error) if is_read => vec![not_json(error)],
                Err(_) => Vec::new(),
            };
            Ok(Analysis { findings, file: file.clone(), document: parsed.ok(), origin })
        };
        let first_look = analyse(above)?;
        let is_pending = |finding: &Diagnostic| finding.level == Level::Change || finding.is_unsafe;
        let needs_search = if is_read_above {
            first_look.findings.iter().any(is_pending)
        } else {
            // Until its reader is found, there is no telling which rules a policy breaks.
            first_look.document.as_ref().is_some_and(|tree| {
                tree.root().kind() == Kind::Template || tree.root().get("Statement").is_some()
            })
        };
        if !needs_search {
            return Ok(if is_read_above || target.is_declared_policy { Some(first_look) } else { None });
        }
        let evaluated_uses = || {
            self.tracer.begin_file();
            self.repository.evaluated_uses_of(self.workspace, &self.tracer, target.real_path, target.path)
        };
        if self.settings.reaches_further() {
            return analyse(self.file_readers(target, evaluated_uses())).map(Some);
        }
        let mut uses = self.repository.uses_of(target.real_path, target.path, target.is_declared_policy);
        let analysis = analyse(self.file_readers(target, uses.clone()))?;
        if target.is_declared_policy || !analysis.findings.iter().any(is_pending) {
            return Ok(Some(analysis));
        }
        // In edition 1, a use that only evaluation finds can hold the file back, and is never its reader.
        let mut others = evaluated_uses().paths;
        others.retain(|other| {
            !uses.paths.iter().any(|used| used.file == other.file && used.span == other.span)
        });
        if others.is_empty() {
            return Ok(Some(analysis));
        }
        uses.paths.extend(others.into_iter().map(|other| Use { usage: Usage::Bytes, ..other }));
        analyse(self.file_readers(target, uses)).map(Some)
    }

    fn reaches_template(&self, module: &Rc<Module<'a>>, call: &Site) -> bool {
        if !self.settings.reaches_further() {
            return false;
        }
        let mut flow = Flow { steps: vec![Step::Encoded], reaches_further: true, ..Flow::default() };
        let exit = flow.climb(call.node(), None);
        self.tracer
            .readers(module, call.file().path(), &exit, Route::new(flow, Change::Order))
            .0
            .is_in_template
    }

    fn file_readers(&self, target: &Target<'_>, uses: Uses) -> FileReaders<'a> {
        let is_declared = target.is_declared_policy;
        let mut readers = FileReaders { is_declared, ..FileReaders::default() };
        let root = self.workspace.files().repository_root(folder_of(target.path));
        let shown = |path: &Path| path.strip_prefix(&root).unwrap_or(path).display().to_string();
        for Use { file, span, usage, is_exact, may_be_anywhere } in uses.paths {
            // Declaring a file answers for listings, and for paths elsewhere that could be any file at all.
            let is_above = target.real_path.starts_with(folder_of(&file));
            if is_declared && (usage == Usage::List || (may_be_anywhere && !is_above)) {
                continue;
            }
            let is_read = matches!(usage, Usage::Read | Usage::Render);
            let call = if is_read { self.workspace.site(&file, Kind::Call, span) } else { None };
            // Edition 2 adds its advice to every reason.
            let see = if self.settings.reaches_further() { "" } else { " (see `policy-files`)" };
            let computed = || format!("a computed path in {} may cover it{see}", shown(&file));
            match (call, self.workspace.module_of(&file)) {
                (Some(call), module) if is_exact || is_declared => {
                    readers.is_rendered_later |= self.reaches_template(&module, &call);
                    readers.calls.push((module, call));
                }
                (Some(call), module) if self.settings.reaches_further() => {
                    readers.is_rendered_later |=
                        usage == Usage::Render || self.reaches_template(&module, &call);
                    readers.possible_calls.push((module, call, computed()));
                }
                _ if readers.obstacle.is_some() => {}
                _ if is_exact || is_declared => {
                    readers.obstacle = Some((Advice::ByHand, format!("{} may use its bytes", shown(&file))))
                }
                _ => readers.obstacle = Some((Advice::DeclareFile, computed())),
            }
        }
        if !is_declared && let Some(path) = uses.mentioned_in {
            readers
                .obstacle
                .get_or_insert_with(|| (Advice::DeclareFile, format!("{} mentions its name", shown(&path))));
        }
        readers
    }
}

fn not_json(error: &SyntaxError) -> Diagnostic {
    let message = format!("the policy is not JSON ({error}), so it is left alone");
    Diagnostic::new(Rule::PolicyOrder.name(), Span::empty(error.offset), Level::LeftAlone, message)
}
