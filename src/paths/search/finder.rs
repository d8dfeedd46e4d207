//! The uses of paths in one run, each resolved and sorted by what is done with it.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;

use super::Found;
use crate::paths::claims::{Extent, Target};
use crate::paths::resolve::{Caller, Env, Possible, Resolver, Scope, ScopeId, Start, Visited};
use crate::paths::uses::{PathUse, arguments_in, calls_in};
use crate::paths::wanted::{Wanted, calls_file_function};
use crate::paths::words::Surroundings;
use crate::paths::{Claim, Naming, Place, Sought, Usage};
use crate::syntax::{NodeId, Tree};
use crate::text::{Pattern, Span};
use crate::workspace::{Module, SourceFile, UnitFile, Workspace};

/// The uses of paths in one file, which are the same in every run.
pub struct FileUses {
    file: Arc<SourceFile>,
    /// Each with its place and its operand.
    uses: Vec<(Usage, NodeId, NodeId)>,
    /// Whether it may open a file and does not parse.
    is_unreadable: bool,
}

impl FileUses {
    pub fn of<'w>(
        workspace: &'w Workspace<'w>,
        module: &Rc<Module<'w>>,
        file: &Arc<SourceFile>,
        wanted: Wanted,
    ) -> Self {
        let mut found = Self { file: file.clone(), uses: Vec::new(), is_unreadable: false };
        if file.is_missing() || !wanted.may_be_in(file) {
            return found;
        }
        let Ok(tree) = file.tree() else {
            found.is_unreadable = file.text().ok().is_none_or(|text| calls_file_function(text));
            return found;
        };
        let arguments = wanted.may_be_argument_in(file).then(|| arguments_in(workspace, module, tree));
        let uses = calls_in(tree.nodes())
            .chain(arguments.into_iter().flatten())
            .filter(|used| wanted.includes(used.usage));
        found.uses.extend(uses.map(|used| (used.usage, used.place.id(), used.operand.id())));
        found
    }

    pub fn is_empty(&self) -> bool {
        self.uses.is_empty() && !self.is_unreadable
    }
}

/// All that the paths in a string depend on. To read a value in one way twice finds nothing new.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Reading {
    pub usage: Usage,
    /// By its address, since it lives as long as the resolver.
    pub start: Option<*const Start>,
}

pub struct Finder<'w> {
    pub resolver: Resolver<'w>,
    pub(super) sought: Sought,
    pub(super) surroundings: Arc<Surroundings>,
    pub(super) found: Found,
    pub(super) visited: HashMap<Reading, Visited>,
    /// The use at which the resolver passed its bounds.
    gave_up_at: Option<Place>,
}

impl<'w> Finder<'w> {
    pub fn new(workspace: &'w Workspace<'w>, surroundings: Arc<Surroundings>, sought: Sought) -> Self {
        Self {
            resolver: Resolver::new(workspace),
            sought,
            surroundings,
            found: Vec::new(),
            visited: HashMap::default(),
            gave_up_at: None,
        }
    }

    pub fn finish(mut self) -> Found {
        if let Some(place) = self.gave_up_at.take() {
            self.add_anything(place);
        }
        self.found
    }

    fn add_anything(&mut self, place: Place) {
        if self.sought != Sought::Code {
            let path = Pattern::unknown();
            self.found
                .push((Target { usage: Usage::Bytes, extent: Extent::File, path, is_known: false }, place));
        }
    }

    pub fn add_file(&mut self, scope: ScopeId, file: &Arc<SourceFile>) {
        let module = self.resolver.scope(scope).module.clone();
        let wanted = Wanted::in_module(&module, self.sought);
        self.add_uses(scope, &FileUses::of(self.resolver.workspace, &module, file, wanted));
    }

    pub fn add_uses(&mut self, scope: ScopeId, FileUses { file, uses, is_unreadable }: &FileUses) {
        if *is_unreadable {
            return self.add_anything(Place { file: file.clone(), span: Span::default() });
        }
        let Ok(tree) = file.tree() else { return };
        let env = Env::in_file(scope, file);
        for &(usage, place, operand) in uses {
            self.add_use(
                &env,
                file,
                PathUse { usage, place: tree.node(place), operand: tree.node(operand) },
                file.is_native(),
            );
        }
    }

    /// Unless `is_followed`, what becomes of a file's content cannot be told, as in a test or a template.
    pub(super) fn add_use(
        &mut self,
        env: &Rc<Env>,
        file: &Arc<SourceFile>,
        used: PathUse<'_>,
        is_followed: bool,
    ) {
        let may_give_path = || self.resolver.may_give_path(env.scope, used.operand);
        // For these only a whole path counts, where other usages take any word for a name.
        let needs_path =
            used.usage == Usage::Argument || (used.usage, self.sought) == (Usage::UnseenInput, Sought::Code);
        if needs_path && !may_give_path() {
            return;
        }
        let mut value = self.resolver.resolve(env, used.operand);
        // In a root module `path.module` is a dot, which as a literal is no path.
        let is_handed = matches!(used.usage, Usage::Argument | Usage::UnseenInput);
        if is_handed && value.texts().any(|text| text.as_known() == Some(".")) && may_give_path() {
            value = Possible::any_of([value, Possible::text("./")]);
        }
        let scope = self.resolver.scope(env.scope);
        let usage = if used.usage.reads() && !is_followed { Usage::Bytes } else { used.usage };
        self.add_value(&scope, usage, &value, &Place { file: file.clone(), span: used.place.span() });
        if used.usage == Usage::Command {
            self.add_inlined_scripts(env, file, used.operand);
        }
        if used.usage != Usage::Render {
            return;
        }
        for template in self
            .files_at(&scope, &value)
            .into_iter()
            .filter(|it| it.text().is_ok_and(|text| calls_file_function(text)))
        {
            let variables =
                used.place.argument(1).map_or_else(Possible::unknown, |it| self.resolver.resolve(env, it));
            self.add_template(&Env::in_template(env.scope, variables), &template, Usage::Bytes);
        }
    }

    /// A template that no known path renders. If none may, its text may as well be a script's.
    pub fn add_loose_template(
        &mut self,
        module: &Path,
        file: &Arc<SourceFile>,
        renderers: &[(Arc<Claim>, Naming)],
    ) {
        if !renderers.is_empty() && renderers.iter().all(|(_, naming)| *naming == Naming::Known) {
            return;
        }
        let start = renderers.is_empty().then(|| Start::at(module));
        let usage = if renderers.is_empty() { Usage::UnseenInput } else { Usage::Bytes };
        let scope = self.resolver.add_scope(self.resolver.workspace.module(module), Caller::Unseen, start);
        self.add_template(&Env::in_template(scope, Possible::unknown()), file, usage);
    }

    fn add_template(&mut self, env: &Rc<Env>, file: &Arc<SourceFile>, usage: Usage) {
        let Some(tree) = file.text().ok().and_then(|text| Tree::parse_template(text.clone()).ok()) else {
            return;
        };
        for used in calls_in(tree.nodes()).filter(|used| used.usage.opens()) {
            // One template may render the next, with variables that are not followed.
            let is_nested = used.usage == Usage::Render && usage.opens();
            self.add_use(env, file, PathUse { usage, ..used }, false);
            if is_nested {
                self.add_anything(Place { file: file.clone(), span: used.place.span() });
            }
        }
    }

    pub fn add_unit_files(&mut self, files: &[UnitFile]) {
        for file in files {
            self.add_file(self.resolver.unit_scope(file), &self.resolver.workspace.file(&file.path));
        }
    }

    pub(super) fn add_value(&mut self, scope: &Scope<'_>, usage: Usage, value: &Possible, place: &Place) {
        match usage {
            Usage::Read | Usage::Render | Usage::Bytes => {
                self.add_paths(scope, usage, Extent::File, value, place);
                self.add_escapes(scope, usage, value, place);
            }
            Usage::Archive if self.sought == Sought::Handed => {
                self.add_words(scope, Usage::UnseenInput, value, place)
            }
            Usage::Archive | Usage::UnseenPath => {
                // The Lambda module also takes `source_path = ["src", { path = "lib" }]`.
                let items = self.resolver.flattened(value);
                let named = self.resolver.member(&items, &Possible::text("path"));
                self.add_paths(scope, usage, Extent::Tree, &Possible::any_of([items, named]), place);
                self.add_words(scope, Usage::UnseenInput, value, place);
            }
            // The outputs of a called module are followed to where they are used.
            Usage::Output if scope.is_called() => {}
            Usage::Argument
            | Usage::UnseenInput
            | Usage::Forwarded
            | Usage::Output
            | Usage::Command
            | Usage::Mention => self.add_words(scope, usage, value, place),
        }
        if self.resolver.budget.is_spent() {
            self.gave_up_at.get_or_insert_with(|| place.clone());
        }
    }
}
