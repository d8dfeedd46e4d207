//! From the uses of paths in one run to the files that each may name.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use super::Found;
use crate::paths::claims::{Extent, Target};
use crate::paths::resolve::{Caller, Env, Possible, Resolver, Scope, ScopeId, Start};
use crate::paths::uses::{
    PathUse, arguments_in, calls_file_function, calls_in, is_label, may_hold_use, usage_of_input,
};
use crate::paths::words::{Surroundings, WordReader};
use crate::paths::{Claim, Naming, Place, Sought, Usage};
use crate::syntax::{NodeId, Tree};
use crate::text::{Pattern, Span};
use crate::workspace::{Module, SourceFile, UNIT_FILE, Workspace, slashed};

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
        sought: Sought,
    ) -> Self {
        let mut found = Self { file: file.clone(), uses: Vec::new(), is_unreadable: false };
        if file.is_missing() || !may_hold_use(file, sought) {
            return found;
        }
        let Ok(tree) = file.tree() else {
            found.is_unreadable = file.text().ok().is_none_or(|text| calls_file_function(text));
            return found;
        };
        let uses = calls_in(tree)
            .chain(arguments_in(workspace, module, tree, sought))
            .filter(|used| used.may_be_of(sought));
        found.uses.extend(uses.map(|used| (used.usage, used.place.id(), used.operand.id())));
        found
    }

    pub fn is_empty(&self) -> bool {
        self.uses.is_empty() && !self.is_unreadable
    }
}

pub struct Finder<'w> {
    pub resolver: Resolver<'w>,
    sought: Sought,
    surroundings: Arc<Surroundings>,
    found: Found,
    /// The use at which the resolver passed its bounds.
    gave_up_at: Option<Place>,
}

impl<'w> Finder<'w> {
    pub fn new(workspace: &'w Workspace<'w>, surroundings: Arc<Surroundings>, sought: Sought) -> Self {
        Self { resolver: Resolver::new(workspace), sought, surroundings, found: Vec::new(), gave_up_at: None }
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
        self.add_uses(scope, &FileUses::of(self.resolver.workspace, &module, file, self.sought));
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
    fn add_use(&mut self, env: &Rc<Env>, file: &Arc<SourceFile>, used: PathUse<'_>, is_followed: bool) {
        let value = self.resolver.resolve(env, used.operand);
        let scope = self.resolver.scope(env.scope);
        let usage = if used.usage.reads() && !is_followed { Usage::Bytes } else { used.usage };
        self.add_value(&scope, usage, &value, &Place { file: file.clone(), span: used.place.span() });
        if used.usage != Usage::Render {
            return;
        }
        let files = self.resolver.workspace.files();
        let paths = value.paths().flat_map(|path| scope.absolute(&path));
        let templates =
            paths.filter_map(|path| Some(files.open(&files.real_path(path.as_known()?.as_ref())?)));
        for template in templates.filter(|it| it.text().is_ok_and(|text| calls_file_function(text))) {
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
        for used in calls_in(&tree).filter(|used| used.usage.opens()) {
            // One template may render the next, with variables that are not followed.
            let is_nested = used.usage == Usage::Render && usage.opens();
            self.add_use(env, file, PathUse { usage, ..used }, false);
            if is_nested {
                self.add_anything(Place { file: file.clone(), span: used.place.span() });
            }
        }
    }

    /// What a unit gives to a module that cannot be seen.
    pub fn add_unseen_inputs(&mut self, unit: &Arc<Path>) {
        let file = self.resolver.workspace.file(&unit.join(UNIT_FILE));
        let inputs = file.tree().ok().and_then(|tree| tree.root().members().find(|it| it.name() == "inputs"));
        let place = Place { span: inputs.map(|inputs| inputs.span()).unwrap_or_default(), file };
        let module = self.resolver.workspace.module(unit);
        let scope =
            self.resolver.scope(self.resolver.add_scope(module, Caller::Unseen, Some(Start::at(unit))));
        for (name, value) in self.resolver.elements(&self.resolver.unit_inputs(unit)) {
            let usage =
                self.resolver.force(&name).as_known().map_or(Some(Usage::UnseenInput), usage_of_input);
            if let Some(usage) = usage.filter(|usage| self.sought.includes(*usage)) {
                self.add_value(&scope, usage, &self.resolver.force(&value), &place);
            }
        }
    }

    fn add_value(&mut self, scope: &Scope<'_>, usage: Usage, value: &Possible, place: &Place) {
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
            Usage::UnseenInput | Usage::Command | Usage::Mention => {
                self.add_words(scope, usage, value, place)
            }
        }
        if self.resolver.gave_up() {
            self.gave_up_at.get_or_insert_with(|| place.clone());
        }
    }

    fn add_paths(
        &mut self,
        scope: &Scope<'_>,
        usage: Usage,
        extent: Extent,
        value: &Possible,
        place: &Place,
    ) {
        // `log_dir = "/${var.name}"` is a folder of some other machine.
        let is_elsewhere =
            |path: &Pattern| path.as_known() == Some("") || (extent == Extent::Tree && path.head() == "/");
        for path in value.paths().filter(|path| !is_elsewhere(path)) {
            for path in scope.absolute(&path) {
                self.add_path(scope, Target { usage, extent, path, is_known: usage.opens() }, place);
            }
        }
    }

    /// A string that went into the unknown part of a path may lead out of its known start: `"${path.module}/${trimspace("../a.json")}"`.
    fn add_escapes(&mut self, scope: &Scope<'_>, usage: Usage, value: &Possible, place: &Place) {
        if value.inputs().is_empty() {
            return;
        }
        for held in self.resolver.strings_in(value, |_| false).iter().filter(|held| held.is_input) {
            for word in self.surroundings.words(&held.text) {
                let leaves_start =
                    word.head().contains("../") || word.head().starts_with(&self.surroundings.root);
                // For code, an unknown path counts by the names that went into it.
                if leaves_start || (self.sought == Sought::Code && word.as_known().is_some()) {
                    let name =
                        word.split(|it| it == '/').next_back().filter(|name| name.as_known().is_some());
                    let path = Pattern::unknown().and("/").and(name.unwrap_or_else(Pattern::unknown));
                    self.add_path(
                        scope,
                        Target { usage, extent: Extent::File, path, is_known: false },
                        place,
                    );
                }
            }
        }
    }

    fn add_words(&mut self, scope: &Scope<'_>, usage: Usage, value: &Possible, place: &Place) {
        if self.sought != Sought::Handed {
            return;
        }
        let mut targets = Vec::new();
        for held in self.resolver.strings_in(value, is_label) {
            let reader = WordReader {
                files: self.resolver.workspace.files(),
                scope,
                surroundings: &self.surroundings,
                usage,
            };
            for (path, extent) in reader.paths_in(&held.text) {
                // Of a folder, it may open any file or none. The path of one file is meant for that file.
                if path.as_known().is_some() && !held.is_input {
                    targets.push(Target { usage, extent: Extent::File, path: path.clone(), is_known: true });
                }
                targets.push(Target { usage, extent, path, is_known: false });
            }
        }
        targets.into_iter().for_each(|target| self.add_path(scope, target, place));
    }

    /// Adds a path as it is spelled, and without the links in its known part.
    fn add_path(&mut self, scope: &Scope<'_>, target: Target, place: &Place) {
        let spelled = target.path.as_normal_path();
        if self.sought == Sought::Code && !tells_of_file(&spelled, scope) {
            return;
        }
        let real = self.without_links(&target.path);
        if real.as_ref() != Some(&spelled) {
            self.found.push((Target { path: spelled, is_known: false, ..target }, place.clone()));
        }
        if let Some(path) = real {
            let is_known = target.is_known && path.as_known().is_some();
            self.found.push((Target { path, is_known, ..target }, place.clone()));
        }
    }

    fn without_links(&self, path: &Pattern) -> Option<Pattern> {
        let known = path.as_known().or_else(|| Some(path.head().rsplit_once('/')?.0))?;
        let real = slashed(&self.resolver.workspace.files().real_path(known.as_ref())?);
        Some(path.with_start_replaced(known, &real).as_normal_path())
    }
}

/// Whether a path says more than that it lies in the module that uses it, or above, or anywhere.
///
/// `"${var.top}/api.tf"` and `"${path.module}/${name}.tf"` do. `"${path.module}/${name}"` and `"${var.top}/${name}.tf"` do not.
fn tells_of_file(path: &Pattern, scope: &Scope<'_>) -> bool {
    if path.as_known().is_some() {
        return true;
    }
    let Some((folder, _)) = path.head().rsplit_once('/') else {
        let without_extension = path.rsplit_once('.').filter(|(_, end)| !end.contains(|it| it == '/'));
        return without_extension.as_ref().map_or(path, |(stem, _)| stem).contains(char::is_alphanumeric);
    };
    let starts = scope.start.iter().flat_map(|start| &start.folders).map(|folder| &**folder);
    let is_above = starts.chain([scope.module.folder()]).any(|own| own.starts_with(folder));
    !is_above || path.with_start_replaced(folder, "").contains(char::is_alphanumeric)
}
