//! The ways in which the code of a repository can be run: from which root, and with which variables.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::text::Words;
use crate::workspace::{FileKind, Folder, Graph, Repository, SourceFile, UnitFile, folder_of};

pub(super) enum Run<'g> {
    /// Terraform, in a root module.
    Root(&'g Folder),
    /// Terragrunt, in a unit.
    Unit(&'g Folder),
    /// Terragrunt, in the copy that a stack makes of a template.
    Generated(&'g [UnitFile]),
    /// A module that a computed `source` may name, so that nothing is known of its caller.
    Unseen(&'g Folder),
    /// The tests of a module.
    Tests(&'g Folder),
    /// A Terragrunt file that no unit is seen to import.
    LooseFile(UnitFile),
}

pub(super) fn runs<'g>(repository: &Repository, graph: &'g Graph) -> Vec<Run<'g>> {
    let mut runs = Vec::new();
    for folder in graph.folders() {
        let is_unit = !folder.unit_files.is_empty();
        if is_unit {
            runs.push(Run::Unit(folder));
        }
        if folder.has_configuration
            && !is_unit
            && (!folder.has_callers() || has_marks_of_root(repository, folder))
        {
            runs.push(Run::Root(folder));
        }
        runs.extend(folder.generated_units.iter().map(|files| Run::Generated(files)));
        if folder.has_uncertain_caller() {
            runs.push(Run::Unseen(folder));
        }
        if tests_of(folder).next().is_some() {
            runs.push(Run::Tests(folder));
        }
    }
    runs.extend(graph.loose_files().iter().map(|path| Run::LooseFile(UnitFile::alone(path))));
    runs
}

pub(super) fn tests_of(folder: &Folder) -> impl Iterator<Item = &Arc<SourceFile>> {
    let own = folder.members.iter().filter(|_| folder.has_configuration);
    own.chain(&folder.readers).filter(|file| file.kind() == FileKind::Test)
}

/// Whether a module that others call is also run by itself: it has a lock file, a `.tfvars` file or a backend.
fn has_marks_of_root(repository: &Repository, folder: &Folder) -> bool {
    static BACKEND: Words = Words::new(&["backend \"", "cloud {"]);
    let is_own = |file: &PathBuf| folder_of(file) == folder.path;
    let has_lock_file = |path: &Path| {
        let index = repository.folders.binary_search_by(|it| (*it.listing.folder).cmp(path));
        index.is_ok_and(|index| repository.folders[index].listing.may_hold(".terraform.lock.hcl"))
    };
    folder.variable_files.iter().any(is_own)
        || has_lock_file(&folder.path)
        || folder.members.iter().any(|file| file.text().is_ok_and(|text| BACKEND.any_in(text)))
}
