//! The paths in what is handed to something unseen: a downloaded module, a command or a script.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use super::finder::{Finder, Reading};
use crate::paths::claims::{Extent, Target};
use crate::paths::resolve::{Env, Held, Possible, Scope, ScopeId};
use crate::paths::uses::{PathUse, calls_in, is_label, usage_of_attribute};
use crate::paths::words::{WordReader, spells_file_path};
use crate::paths::{Place, Sought, Usage};
use crate::syntax::Node;
use crate::text::Pattern;
use crate::workspace::{FileKind, SourceFile, UnitFile};

impl Finder<'_> {
    /// What a unit gives to a module into which it is not followed. `usage_of` takes an input's name, if that is known.
    pub fn add_inputs(&mut self, first: &UnitFile, usage_of: fn(Option<&str>) -> Option<Usage>) {
        let file = self.resolver.workspace.file(&first.path);
        let inputs = file.tree().ok().and_then(|tree| tree.root().members().find(|it| it.name() == "inputs"));
        let place = Place { span: inputs.map(|inputs| inputs.span()).unwrap_or_default(), file };
        let scope = self.resolver.scope(self.resolver.unit_scope(first));
        for (name, value) in self.resolver.elements(&self.resolver.inputs(first)) {
            let usage = usage_of(self.resolver.force(&name).as_known());
            if let Some(usage) = usage.filter(|usage| self.sought.includes(*usage)) {
                self.add_value(&scope, usage, &self.resolver.force(&value), &place);
            }
        }
    }

    /// The values at the top of a file, of which it is not known who takes them.
    pub fn add_assignments(&mut self, scope: ScopeId, file: &Arc<SourceFile>) {
        let (Sought::Handed, Ok(tree)) = (self.sought, file.tree()) else { return };
        let env = Env::in_file(scope, file);
        for place in tree.root().members() {
            if let (Some(usage), Some(operand)) = (usage_of_attribute(place), place.value()) {
                self.add_use(&env, file, PathUse { usage, place, operand }, true);
            }
        }
    }

    pub(super) fn add_words(&mut self, scope: &Scope<'_>, usage: Usage, value: &Possible, place: &Place) {
        if !self.sought.includes(usage) {
            return;
        }
        let mut targets = Vec::new();
        let reading = Reading { usage, start: scope.start.as_ref().map(Rc::as_ptr) };
        let strings = self.resolver.strings_in(value, is_label, self.visited.entry(reading).or_default());
        let may_hold_path = |held: &&Held| match self.sought {
            Sought::Code => may_name_code(usage, held, scope),
            // `regex("[^/]+$", path.cwd)` makes a name of a path.
            _ if usage == Usage::Argument && held.is_input => false,
            Sought::Opened | Sought::Handed => !held.is_label || spells_file_path(&held.text),
        };
        for held in strings.iter().filter(may_hold_path) {
            let reader = WordReader {
                files: self.resolver.workspace.files(),
                scope,
                surroundings: &self.surroundings,
                usage,
            };
            for (path, extent) in reader.paths_in(&held.text) {
                if self.sought == Sought::Code && !is_meant_for_code(usage, &path, scope) {
                    continue;
                }
                // Of a folder, it may open any file or none. The path of one file is meant for that file,
                // unless it may as well be the key of an object in a bucket.
                if path.as_known().is_some() && !held.is_input && usage != Usage::Argument {
                    targets.push(Target { usage, extent: Extent::File, path: path.clone(), is_known: true });
                }
                targets.push(Target { usage, extent, path, is_known: false });
            }
        }
        for target in targets {
            if usage == Usage::Command
                && target.is_known
                && FileKind::of(target.path.head().as_ref()) == FileKind::Other
            {
                self.add_script(scope, &Possible::text(target.path.clone()), place);
            }
            self.add_path(scope, target, place);
        }
    }

    /// `command = file("deploy.sh")`.
    pub(super) fn add_inlined_scripts(&mut self, env: &Rc<Env>, file: &Arc<SourceFile>, command: Node<'_>) {
        let scope = self.resolver.scope(env.scope);
        for read in calls_in(command.subtree()).filter(|call| call.usage.reads()) {
            let path = self.resolver.resolve(env, read.operand);
            self.add_script(&scope, &path, &Place { file: file.clone(), span: read.place.span() });
        }
    }

    fn add_script(&mut self, scope: &Scope<'_>, path: &Possible, place: &Place) {
        if self.sought != Sought::Handed {
            return;
        }
        for script in self.files_at(scope, path) {
            if let Some(text) = script.text().ok().and_then(|text| str::from_utf8(text).ok()) {
                self.add_words(scope, Usage::UnseenInput, &Possible::text(text), place);
            }
        }
    }
}

/// Nearly any word may name a folder of code, so only `md5sum api.tf` and a spelled-out path count.
fn may_name_code(usage: Usage, held: &Held, scope: &Scope<'_>) -> bool {
    let pieces = || held.text.pieces();
    if usage == Usage::Command {
        return pieces().any(|piece| [".tf", ".tofu", ".hcl"].iter().any(|end| piece.contains(end)));
    }
    // `working_directory = "stacks/net"` is for another machine. Only a called module's `path.module` looks like it.
    let is_path = |text: &str| {
        let has_start = text.starts_with('.') || Path::new(text).has_root() || scope.is_called();
        (has_start && text.contains('/')) || FileKind::of(text.as_ref()).is_code()
    };
    !held.is_label && !held.is_input && held.text.as_known().is_some_and(is_path)
}

/// The same for one of the paths that such a text may hold.
fn is_meant_for_code(usage: Usage, path: &Pattern, scope: &Scope<'_>) -> bool {
    if usage == Usage::Command {
        return !path.starts_unknown() && FileKind::of(path.tail().as_ref()).is_code();
    }
    // `root = get_repo_root()` is where other paths start. No archive of it could keep its hash.
    let is_above_run = |path: &Path| {
        let mut folders = scope.start.iter().flat_map(|start| &start.folders);
        folders.any(|folder| folder.starts_with(path) && folder != path)
    };
    path.as_normal_path().as_known().is_some_and(|path| !is_above_run(path.as_ref()))
}
