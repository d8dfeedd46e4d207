//! What a rule is given: a way to ask for a value's readers, and a place for its findings.

use std::path::Path;
use std::rc::Rc;

use super::code_file::CodeFile;
use super::obstacle::Obstacle;
use super::policy_file::PolicyFile;
use super::{Formatter, Rule, rules};
use crate::catalog::{Catalog, Version};
use crate::diagnostic::{Diagnostic, Level};
use crate::edit::Fix;
use crate::lang::Argument;
use crate::readers::{Advice, Change, Effect, Exit, Flow, Passage, Readers, Reason, Route, repeated_entity};
use crate::syntax::{Kind, Node, Tree};
use crate::text::{Span, mentions_statement};
use crate::workspace::{Directives, Module, Workspace, folder_of};

/// Where the values of a file go once they leave their expressions.
pub enum Origin<'a> {
    Code(CodeFile<'a>),
    Policy(PolicyFile),
}

/// Whether no item of the list is written as a list or a map.
pub fn is_list_of_values(list: Node<'_>) -> bool {
    !list.children().any(|item| matches!(item.unwrapped().kind(), Kind::Map | Kind::List))
}

pub struct Context<'c, 'a> {
    formatter: &'c Formatter<'a>,
    path: &'c Path,
    origin: &'c Origin<'a>,
    directives: &'c Directives,
    /// The string that holds the JSON being checked.
    host: Option<Node<'c>>,
    /// Whether the file has the word `Statement`.
    has_policy: bool,
    findings: Vec<Diagnostic>,
}

impl<'c, 'a> Context<'c, 'a> {
    /// Runs the enabled rules over a file.
    pub fn findings(
        formatter: &Formatter<'a>,
        path: &Path,
        origin: &Origin<'a>,
        tree: &Tree,
    ) -> Vec<Diagnostic> {
        formatter.tracer.begin_file();
        let directives = Directives::of(tree);
        let fault = |(span, message): &(Span, String)| {
            Diagnostic::new("directive", *span, Level::Warning, message.clone())
        };
        let findings = directives.faults().iter().map(fault).collect();
        let has_policy = mentions_statement(tree.text());
        let mut context =
            Context { formatter, path, origin, directives: &directives, host: None, has_policy, findings };
        rules::check_file(&mut context, tree.root());
        context.findings.sort_by_key(|finding| finding.span.start());
        context.findings
    }

    /// Runs `check` with the JSON inside `host` as its subject.
    pub fn inside(&mut self, host: Node<'_>, check: impl FnOnce(&mut Context<'_, 'a>)) {
        let findings = std::mem::take(&mut self.findings);
        let mut inner = Context { host: Some(host), findings, ..*self };
        check(&mut inner);
        self.findings = inner.findings;
    }

    pub fn enables(&self, rule: Rule) -> bool {
        self.formatter.settings.enables(rule)
    }

    pub fn has_policy(&self) -> bool {
        self.has_policy
    }

    pub fn catalog(&self) -> &'a Catalog {
        &self.formatter.settings.catalog
    }

    pub fn workspace(&self) -> &'a Workspace<'a> {
        self.formatter.workspace
    }

    pub fn host(&self) -> Option<Node<'c>> {
        self.host
    }

    /// The module of an HCL file.
    pub fn module(&self) -> Option<&'c Rc<Module<'a>>> {
        if let Origin::Code(file) = self.origin { Some(&file.home) } else { None }
    }

    /// Every module that an HCL file is part of. This may take a search of the repository.
    pub fn all_modules(&self) -> impl Iterator<Item = &'c Rc<Module<'a>>> + use<'c, 'a> {
        let others =
            if let Origin::Code(file) = self.origin { file.linking_modules(self.formatter) } else { &[] };
        self.module().into_iter().chain(others)
    }

    pub fn newest_version(&self, module: &Module<'a>, provider: &str) -> Option<Version> {
        self.formatter.workspace.newest_version(module, provider)
    }

    pub fn repeated_entity(&self, argument: &Argument<'_>) -> Option<String> {
        self.formatter.tracer.repeated_entity(self.module()?, &argument.resource, argument.member)
    }

    pub fn names_entity_twice(&self, list: Node<'_>) -> bool {
        self.module().is_some_and(|module| repeated_entity(module, list).is_some())
    }

    /// Who would see this change to `node`.
    pub fn readers(&self, node: Node<'_>, change: Change) -> Readers {
        self.readers_with(node, Flow::default(), change)
    }

    /// The same for a value that `flow` places inside `node`.
    pub fn readers_with(&self, node: Node<'_>, mut flow: Flow, change: Change) -> Readers {
        let exit = flow.climb(node, self.host);
        let mut readers = self.within_reach(node, change, self.readers_after(&exit, flow, change));
        // After one rendering, `$${a}` is an interpolation, and could stand for several items.
        let text = node.tree().text();
        let has_escapes =
            || [b"$${", b"%%{"].iter().any(|escape| memchr::memmem::find(text, *escape).is_some());
        if readers.is_in_template && self.module().is_some() && has_escapes() {
            readers.forbid(|| Reason::RenderedTwice);
        }
        readers
    }

    /// A first look, which tells what the value is taken for and is not enough to allow a rewrite.
    pub fn readers_in_module(&self, node: Node<'_>, mut flow: Flow, change: Change) -> Readers {
        let exit = flow.climb(node, self.host);
        self.within_reach(node, change, self.trace(&exit, &Route::new(flow, change)).0)
    }

    /// The order of a list of values is canonical wherever it goes. Any other change to a value that travels far is
    /// made only where a policy is in sight, since its author may not have meant it for one.
    fn within_reach(&self, node: Node<'_>, change: Change, readers: Readers) -> Readers {
        let is_changed_as_list = node.kind() == Kind::List && change != Change::Spelling;
        let holds_statements = || node.children().any(|item| item.get("Effect").is_some());
        let may_travel = match is_changed_as_list {
            true => is_list_of_values(node) || (self.has_policy && holds_statements()),
            false => self.has_policy,
        };
        if may_travel || !readers.passage.contains(Passage::FAR) { readers } else { Readers::default() }
    }

    pub fn readers_after(&self, exit: &Exit<'_>, flow: Flow, change: Change) -> Readers {
        let route = Route::new(flow, change);
        let (readers, needs_repository) = self.trace(exit, &route);
        // Searching the repository is slow, and but for the callers of a module it can only object.
        let callers_may_allow = readers.leaves_by_output
            && (readers.effect == Effect::Nothing || self.formatter.settings.allows_unsafe);
        let may_be_rewritten =
            readers.effect != Effect::Forbidden && (!readers.roles.is_empty() || callers_may_allow);
        if needs_repository && may_be_rewritten {
            return self.trace(exit, &Route { searches_repository: true, ..route }).0;
        }
        readers
    }

    /// The readers, and whether other files could add to them.
    fn trace(&self, exit: &Exit<'_>, route: &Route) -> (Readers, bool) {
        let (mut readers, needs_repository) = match self.origin {
            Origin::Code(file) => file.readers(self.formatter, exit, route),
            Origin::Policy(file) => (file.readers(self.formatter, exit, route), true),
        };
        readers.trust_unseen();
        (readers, needs_repository)
    }

    pub fn is_protected(&self, span: Span) -> bool {
        self.directives.protects(span)
    }

    fn push(&mut self, rule: Rule, span: Span, level: Level, message: String) -> &mut Diagnostic {
        self.findings.push(Diagnostic::new(rule.name(), span, level, message));
        let last = self.findings.len() - 1;
        &mut self.findings[last]
    }

    pub fn warn(&mut self, rule: Rule, span: Span, message: String) {
        if !self.is_protected(span) {
            self.push(rule, span, Level::Warning, message);
        }
    }

    pub fn leave(&mut self, rule: Rule, span: Span, problem: &str, obstacle: &Obstacle) {
        self.push(rule, span, Level::LeftAlone, left_alone(rule, problem, obstacle));
    }

    /// Reports a departure from the canonical form, with its fix or the reason why there is none.
    pub fn rewrite(
        &mut self,
        rule: Rule,
        span: Span,
        problem: &str,
        readers: &Readers,
        fix: Result<Fix, Obstacle>,
    ) {
        if self.is_protected(span) {
            return self.leave(rule, span, problem, &Obstacle::Protected);
        }
        self.offer(rule, span, Level::LeftAlone, problem, readers, fix);
    }

    /// Reports a cause of lasting diffs: a warning, unless `--unsafe` can fix it.
    pub fn warn_or_fix(
        &mut self,
        rule: Rule,
        span: Span,
        problem: &str,
        readers: &Readers,
        fix: Result<Fix, Obstacle>,
    ) {
        if !self.is_protected(span) {
            self.offer(rule, span, Level::Warning, problem, readers, fix);
        }
    }

    /// The only way to a finding with a fix.
    fn offer(
        &mut self,
        rule: Rule,
        span: Span,
        unfixed: Level,
        problem: &str,
        readers: &Readers,
        fix: Result<Fix, Obstacle>,
    ) {
        let fix = match (readers.effect, &readers.reason) {
            (Effect::Forbidden, Some(reason)) => Err(Obstacle::Reader(reason.clone())),
            _ => fix.and_then(|fix| self.obstacle_in_file().map_or(Ok(fix), Err)),
        };
        match (fix, &readers.reason) {
            (Err(obstacle), _) => drop(self.push(rule, span, unfixed, left_alone(rule, problem, &obstacle))),
            (Ok(_), Some(reason)) if !self.formatter.settings.allows_unsafe => {
                let message = format!("{problem}; waits for --unsafe because {reason}");
                self.push(rule, span, unfixed, message).is_unsafe = true;
            }
            (Ok(fix), _) => {
                let finding = self.push(rule, span, Level::Change, problem.to_owned());
                finding.fix = Some(fix);
                finding.is_unsafe = readers.effect == Effect::Update;
            }
        }
    }

    fn obstacle_in_file(&self) -> Option<Obstacle> {
        if self.formatter.workspace.repository(folder_of(self.path)).error.is_some() {
            return Some(Obstacle::UnlistedRepository);
        }
        // For a policy file, whatever needs its bytes is among its readers.
        if let Origin::Code(file) = self.origin { file.obstacle(self.formatter) } else { None }
    }
}

fn left_alone(rule: Rule, problem: &str, obstacle: &Obstacle) -> String {
    let applies = |advice: &Advice| *advice != Advice::SortByHand || rule.sorts_values();
    let advice = obstacle.advice().filter(applies).map(|advice| format!("; {advice}")).unwrap_or_default();
    format!("{problem}; left alone because {obstacle}{advice}")
}
