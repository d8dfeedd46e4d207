//! From a value that is taken for a path to the files that it may name.

use std::path::PathBuf;
use std::sync::Arc;

use super::finder::Finder;
use crate::paths::claims::{Extent, Target};
use crate::paths::resolve::{Possible, Scope, Visited};
use crate::paths::{Place, Sought, Usage};
use crate::text::Pattern;
use crate::workspace::{EntryKind, SourceFile, file_name_of, folder_of, slashed};

impl Finder<'_> {
    pub(super) fn add_paths(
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
    pub(super) fn add_escapes(&mut self, scope: &Scope<'_>, usage: Usage, value: &Possible, place: &Place) {
        if value.inputs().is_empty() {
            return;
        }
        let strings = self.resolver.strings_in(value, |_| false, &mut Visited::default());
        for held in strings.iter().filter(|held| held.is_input) {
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

    /// Adds a path as it is spelled, and without the links in its known part.
    pub(super) fn add_path(&mut self, scope: &Scope<'_>, target: Target, place: &Place) {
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

    pub(super) fn files_at(&self, scope: &Scope<'_>, path: &Possible) -> Vec<Arc<SourceFile>> {
        let files = self.resolver.workspace.files();
        let paths = path.paths().flat_map(|path| scope.absolute(&path));
        let paths = paths.filter_map(|path| files.real_path(path.as_known()?.as_ref()));
        let is_file =
            |path: &PathBuf| files.list(folder_of(path)).kind_of(file_name_of(path)) == Some(EntryKind::File);
        paths.filter(is_file).map(|path| files.open(&path)).collect()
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
