//! What a rule is given: a way to ask for a value's readers, and a place for its findings.

use std::cell::OnceCell;
use std::path::PathBuf;
use std::rc::Rc;

use super::policy_file::FileReaders;
use super::relevance::Relevant;
use super::{Formatter, Rule, Target, rules};
use crate::catalog::{Catalog, Traits, Version};
use crate::diagnostic::{Diagnostic, Level};
use crate::edit::Fix;
use crate::lang::Argument;
use crate::readers::{Advice, Change, Effect, Exit, Flow, Readers, Route, repeated_entity};
use crate::syntax::{Kind, Node, Tree};
use crate::text::{Span, mentions_statement};
use crate::workspace::{Directives, FileKind, Module};
use crate::{calls, eval::Evaluator};

/// Where the values of a file go once they leave their expressions.
pub enum Origin<'a> {
    /// An HCL file, which belongs to its own module and to any that link to it.
    Hcl {
        path: PathBuf,
        real_path: PathBuf,
        home: Rc<Module<'a>>,
        others: OnceCell<Vec<Rc<Module<'a>>>>,
        /// The only parts of the module that are worth checking, or `None` for all.
        relevant: Option<Rc<Relevant>>,
    },
    PolicyFile(FileReaders<'a>),
}

impl<'a> Origin<'a> {
    pub fn in_module(target: &Target<'_>, home: Rc<Module<'a>>, relevant: Option<Rc<Relevant>>) -> Self {
        Self::Hcl {
            path: target.path.into(),
            real_path: target.real_path.into(),
            home,
            others: OnceCell::new(),
            relevant,
        }
    }
}

/// Whether no item of the list is written as a list or a map.
pub fn is_list_of_values(list: Node<'_>) -> bool {
    !list.children().any(|item| matches!(item.unwrapped().kind(), Kind::Map | Kind::List))
}

pub struct Context<'c, 'a> {
    formatter: &'c Formatter<'a>,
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
    pub fn findings(formatter: &Formatter<'a>, origin: &Origin<'a>, tree: &Tree) -> Vec<Diagnostic> {
        formatter.tracer.begin_file();
        let directives = Directives::of(tree);
        let fault = |(span, message): &(Span, String)| {
            Diagnostic::new("directive", *span, Level::Warning, message.clone())
        };
        let findings = directives.faults().iter().map(fault).collect();
        let has_policy = mentions_statement(tree.text());
        let mut context =
            Context { formatter, origin, directives: &directives, host: None, has_policy, findings };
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

    pub fn reaches_further(&self) -> bool {
        self.formatter.settings.reaches_further()
    }

    pub fn has_policy(&self) -> bool {
        self.has_policy
    }

    /// Whether edition 2's ways apply to this change: to any in a file with a policy, and elsewhere to lists of values.
    fn follows_further(&self, node: Node<'_>, change: Change) -> bool {
        let is_list = node.kind() == Kind::List;
        self.reaches_further()
            && ((is_list && change != Change::Spelling && is_list_of_values(node))
                || (self.has_policy
                    && (!is_list
                        || change == Change::Spelling
                        || node.children().any(|it| it.get("Effect").is_some()))))
    }

    pub fn catalog(&self) -> &'a Catalog {
        &self.formatter.settings.catalog
    }

    /// False for a local whose value is known to reach nothing that a rule looks at.
    pub fn is_relevant_local(&self, name: &str) -> bool {
        let Origin::Hcl { relevant: Some(relevant), .. } = self.origin else { return true };
        relevant.locals.contains(name)
    }

    pub fn host(&self) -> Option<Node<'c>> {
        self.host
    }

    /// The module of an HCL file.
    pub fn module(&self) -> Option<&'c Rc<Module<'a>>> {
        if let Origin::Hcl { home, .. } = self.origin { Some(home) } else { None }
    }

    /// Every module that an HCL file is part of. This may take a search of the repository.
    pub fn all_modules(&self) -> impl Iterator<Item = &'c Rc<Module<'a>>> + use<'c, 'a> {
        self.module().into_iter().chain(self.linking_modules())
    }

    fn linking_modules(&self) -> &'c [Rc<Module<'a>>] {
        let Origin::Hcl { path, real_path, others, .. } = self.origin else { return &[] };
        others.get_or_init(|| {
            let names = self.formatter.repository.names_of(real_path, path);
            let is_other = |name: &&PathBuf| *name != path && FileKind::of(name) == FileKind::of(path);
            names.iter().filter(is_other).map(|name| self.formatter.workspace.module_of(name)).collect()
        })
    }

    pub fn newest_version(&self, module: &Module<'a>, provider: &str) -> Option<Version> {
        calls::newest_version(self.formatter.workspace, module, provider)
    }

    pub fn evaluator(&self) -> Evaluator<'a> {
        Evaluator::without_plan(self.formatter.workspace)
    }

    pub fn repeated_entity(&self, argument: &Argument<'_>) -> Option<String> {
        self.formatter.tracer.repeated_entity(self.module()?, &argument.resource, argument.member)
    }

    pub fn names_entity_twice(&self, list: Node<'_>) -> bool {
        self.module().is_some_and(|module| repeated_entity(self.formatter.workspace, module, list).is_some())
    }

    /// Who would see this change to `node`.
    pub fn readers(&self, node: Node<'_>, change: Change) -> Readers {
        self.readers_with(node, Flow::default(), change)
    }

    /// The same for a value that `flow` places inside `node`.
    pub fn readers_with(&self, node: Node<'_>, flow: Flow, change: Change) -> Readers {
        let mut readers =
            self.by_best_way(node, flow, change, |exit, flow| self.readers_after(exit, flow, change));
        // After one rendering, `$${a}` is an interpolation, and could stand for several items.
        let text = node.tree().text();
        let has_escapes =
            || [b"$${", b"%%{"].iter().any(|escape| memchr::memmem::find(text, *escape).is_some());
        if readers.is_in_template && self.module().is_some() && has_escapes() {
            readers.forbid(|| "`template_file` renders it a second time".into());
        }
        readers
    }

    /// A first look, which tells what the value is taken for and is not enough to allow a rewrite.
    pub fn readers_in_module(&self, node: Node<'_>, flow: Flow, change: Change) -> Readers {
        self.by_best_way(node, flow, change, |exit, flow| self.trace(exit, &Route::new(flow, change)).0)
    }

    fn by_best_way(
        &self,
        node: Node<'_>,
        flow: Flow,
        change: Change,
        find: impl Fn(&Exit<'_>, Flow) -> Readers,
    ) -> Readers {
        let follow = |reaches_further| {
            let mut flow = Flow { reaches_further, ..flow.clone() };
            let exit = flow.climb(node, self.host);
            find(&exit, flow)
        };
        if !self.follows_further(node, change) {
            return follow(false);
        }
        let readers = follow(true);
        // Edition 1 trusts a whole policy to a module under `--unsafe`, even if nothing is seen to read it there.
        if self.has_policy && readers.roles.is_empty() {
            let before = follow(false);
            if !before.roles.is_empty()
                && before.effect != Effect::Forbidden
                && readers.effect != Effect::Forbidden
            {
                return before;
            }
        }
        readers
    }

    pub fn readers_after(&self, exit: &Exit<'_>, flow: Flow, change: Change) -> Readers {
        let route = Route::new(flow, change);
        let (readers, needs_repository) = self.trace(exit, &route);
        // Searching the repository is slow, and but for the callers of a module it can only object.
        let callers_may_allow = route.flow.reaches_further
            && readers.leaves_by_output
            && (readers.effect == Effect::Nothing || self.formatter.settings.allows_unsafe);
        if needs_repository
            && readers.effect != Effect::Forbidden
            && (!readers.roles.is_empty() || callers_may_allow)
        {
            return self.trace(exit, &Route { searches_repository: true, ..route }).0;
        }
        readers
    }

    /// The readers, and whether other files could add to them.
    fn trace(&self, exit: &Exit<'_>, route: &Route) -> (Readers, bool) {
        let tracer = &self.formatter.tracer;
        let (path, real_path, home) = match self.origin {
            Origin::Hcl { path, real_path, home, .. } => (path, real_path, home),
            Origin::PolicyFile(file) => return (file.readers(tracer, exit, route), true),
        };
        let (mut readers, uses_module) = tracer.readers(home, path, exit, route.clone());
        let is_pending = readers.effect != Effect::Forbidden
            && (route.change != Change::Spelling || readers.traits_of_all != Traits::empty());
        // Finding the other modules may take a walk of the repository, so they are asked only if they could differ.
        if is_pending && (uses_module || path != real_path) {
            for module in self.linking_modules() {
                readers.merge(&tracer.readers(module, path, exit, route.clone()).0);
            }
        }
        (readers, uses_module)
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

    pub fn leave(&mut self, rule: Rule, span: Span, problem: &str, reason: &str, advice: Advice) {
        self.push(rule, span, Level::LeftAlone, self.left_alone(problem, reason, advice));
    }

    fn left_alone(&self, problem: &str, reason: &str, advice: Advice) -> String {
        let is_about_order = problem.ends_with("is not sorted") || advice != Advice::ByHand;
        let advice = if self.reaches_further() && is_about_order {
            format!("; {}", advice.text())
        } else {
            String::new()
        };
        format!("{problem}; left alone because {reason}{advice}")
    }

    /// Reports a departure from the canonical form, with its fix or the reason why there is none.
    pub fn rewrite(
        &mut self,
        rule: Rule,
        span: Span,
        problem: &str,
        readers: &Readers,
        fix: Result<Fix, &str>,
    ) {
        if self.is_protected(span) {
            return self.leave(rule, span, problem, "a `# tfnorm:` comment protects it", Advice::Unprotect);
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
        fix: Result<Fix, &str>,
    ) {
        if !self.is_protected(span) {
            self.offer(rule, span, Level::Warning, problem, readers, fix);
        }
    }

    fn offer(
        &mut self,
        rule: Rule,
        span: Span,
        unfixed: Level,
        problem: &str,
        readers: &Readers,
        fix: Result<Fix, &str>,
    ) {
        let reason = readers.reason.as_deref().unwrap_or_default();
        let is_unsafe = readers.effect == Effect::Update;
        match if readers.effect == Effect::Forbidden { Err(reason) } else { fix } {
            Err(reason) => {
                self.push(rule, span, unfixed, self.left_alone(problem, reason, readers.advice));
            }
            Ok(_) if is_unsafe && !self.formatter.settings.allows_unsafe => {
                let message = format!("{problem}; waits for --unsafe because {reason}");
                self.push(rule, span, unfixed, message).is_unsafe = true;
            }
            Ok(fix) => {
                let finding = self.push(rule, span, Level::Change, problem.to_owned());
                (finding.fix, finding.is_unsafe) = (Some(fix), is_unsafe);
            }
        }
    }
}
