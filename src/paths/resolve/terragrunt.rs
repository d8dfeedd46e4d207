//! The `locals` and `inputs` of Terragrunt files.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::possible::Entry;
use super::{Caller, Choice, Env, Possible, Resolver, ScopeId, Start};
use crate::lang::Symbol;
use crate::syntax::Node;
use crate::text::Pattern;
use crate::workspace::{FileKind, UNIT_FILE, UnitFile, folder_of, pattern_in};

impl UnitFile {
    /// The file that makes `unit` a unit.
    pub fn first_of(unit: &Arc<Path>) -> Self {
        Self { path: unit.join(UNIT_FILE), folder: unit.clone(), unit: unit.clone() }
    }

    /// A file that is run where it lies.
    pub fn alone(path: &Path) -> Self {
        Self::first_of(&folder_of(path).into()).including(path)
    }

    pub fn including(&self, path: &Path) -> Self {
        Self { path: path.into(), ..self.clone() }
    }

    pub fn reading(&self, path: &Path) -> Self {
        Self { path: path.into(), folder: folder_of(path).into(), unit: self.unit.clone() }
    }

    /// The files that the path of an `include` or of `read_terragrunt_config` may name from this one.
    pub fn imported(&self, path: &Possible) -> Vec<Pattern> {
        let files = |path: Pattern| {
            let path = pattern_in(&self.folder, &path).unwrap_or(path).as_normal_path();
            // A folder stands for its unit.
            let unit_file = path.clone().and("/").and(UNIT_FILE);
            match path.as_known() {
                _ if [".hcl", ".json"].iter().any(|end| path.tail().ends_with(end)) => vec![path],
                Some(_) => vec![unit_file],
                None => vec![unit_file, path],
            }
        };
        path.paths().flat_map(files).collect()
    }
}

impl Resolver<'_> {
    pub fn unit_scope(&self, file: &UnitFile) -> ScopeId {
        if let Some(id) = self.unit_scopes.borrow().get(file) {
            return *id;
        }
        let mut folders = vec![file.folder.to_path_buf(), folder_of(&file.path).into()];
        folders.dedup();
        let start = Rc::new(Start { root_module: file.folder.to_path_buf(), folders });
        let id = self.add_scope(
            self.workspace.module_of(&file.path),
            Caller::Terragrunt(file.clone()),
            Some(start),
        );
        self.unit_scopes.borrow_mut().insert(file.clone(), id);
        id
    }

    pub fn unit_env(&self, file: &UnitFile) -> Rc<Env> {
        Env::in_file(self.unit_scope(file), &self.workspace.file(&file.path))
    }

    /// What a unit gives to the variable `name`.
    pub(super) fn unit_input(&self, unit: &Arc<Path>, name: &str) -> Possible {
        self.member(&self.inputs(&UnitFile::first_of(unit)), &Possible::text(name))
    }

    pub(super) fn read_terragrunt_config(&self, env: &Env, path: &Possible) -> Option<Possible> {
        let scope = self.scope(env.scope);
        let file = scope.unit_file()?;
        Some(each_file(file.imported(path), |path| self.file_value(&file.reading(path))))
    }

    /// `include.label`, or for an `include` block without a label, `include.locals` and `include.inputs`.
    pub(super) fn included(&self, id: ScopeId, name: &str) -> Option<Possible> {
        let scope = self.scope(id);
        let file = scope.unit_file()?;
        let mut blocks = scope.module.members().first()?.tree().ok()?.root().blocks("include");
        let block = blocks.find(|block| block.label(0).is_none_or(|label| label == name))?;
        let whole = each_file(self.included_by(file, block), |path| self.file_value(&file.including(path)));
        Some(if block.label(0).is_some() { whole } else { self.member(&whole, &Possible::text(name)) })
    }

    /// The files that an `include` block may name.
    pub fn included_by(&self, file: &UnitFile, block: Node<'_>) -> Vec<Pattern> {
        let Some(path) = block.attribute("path") else { return Vec::new() };
        let resolve = || self.resolve(&self.unit_env(file), path);
        let name = Symbol::new("include path", block.label(0).unwrap_or_default());
        file.imported(&self.cached(self.unit_scope(file), &name, resolve))
    }

    /// The folder of the file that the unit includes. Within that file, it is the file's own.
    pub(super) fn included_folder(&self, id: ScopeId, label: Option<&str>) -> Option<PathBuf> {
        let scope = self.scope(id);
        let file = scope.unit_file()?;
        let mut blocks = scope.module.members().first()?.tree().ok()?.root().blocks("include");
        let Some(block) = blocks.find(|block| label.is_none() || block.label(0).as_deref() == label) else {
            return Some(folder_of(&file.path).into());
        };
        let [included] = &self.included_by(file, block)[..] else { return None };
        Some(folder_of(included.as_known()?.as_ref()).into())
    }

    fn file_value(&self, file: &UnitFile) -> Possible {
        let entry = |key: &str, value: Possible| Entry {
            key: Possible::text(key),
            value: value.into(),
            is_certain: true,
        };
        // Its other blocks can be read too, and are not followed.
        let others = Entry { key: Possible::unknown(), value: Possible::unknown().into(), is_certain: false };
        Choice::Map([others, entry("locals", self.locals(file)), entry("inputs", self.inputs(file))].into())
            .into()
    }

    /// Resolves one part of a file once. It is unknown if the file cannot be read.
    fn part(&self, file: &UnitFile, name: &str, resolve: impl FnOnce(Node<'_>) -> Possible) -> Possible {
        let source = self.workspace.file(&file.path);
        let (FileKind::Terragrunt, Ok(tree)) = (source.kind(), source.tree()) else {
            return Possible::unknown();
        };
        self.cached(self.unit_scope(file), &Symbol::new("terragrunt", name), || {
            self.deeper(|| resolve(tree.root()))
        })
    }

    fn locals(&self, file: &UnitFile) -> Possible {
        self.part(file, "locals", |root| {
            let env = self.unit_env(file);
            let entry = |local: Node<'_>| {
                Some(Entry {
                    key: Possible::text(local.name()),
                    value: self.later(&env, local.value()?),
                    is_certain: true,
                })
            };
            Choice::Map(root.blocks("locals").flat_map(Node::members).filter_map(entry).collect()).into()
        })
    }

    /// The inputs of a file, with those of the files that it includes.
    pub fn inputs(&self, file: &UnitFile) -> Possible {
        self.part(file, "inputs", |root| {
            let mut layers = Vec::new();
            let mut is_deep = false;
            for block in root.blocks("include") {
                let strategy = block.attribute("merge_strategy").and_then(Node::constant_string);
                is_deep |= strategy.as_deref() == Some("deep");
                if strategy.as_deref() != Some("no_merge") {
                    layers.push(each_file(self.included_by(file, block), |path| {
                        self.inputs(&file.including(path))
                    }));
                }
            }
            layers.extend(root.attribute("inputs").map(|inputs| self.resolve(&self.unit_env(file), inputs)));
            // A deep merge may keep parts of every layer.
            let merged = if is_deep { Possible::any_of(layers) } else { self.merge(&layers) };
            if passes_variables(root) { Possible::any_of([merged, Possible::unknown()]) } else { merged }
        })
    }
}

/// Whether `extra_arguments` may give Terraform a `-var` or a `-var-file`, which win over the inputs.
fn passes_variables(root: Node<'_>) -> bool {
    let mut blocks = root.blocks("terraform").flat_map(|block| block.blocks("extra_arguments"));
    blocks.any(|block| ["-var", "var_files"].iter().any(|word| block.lossy_source().contains(word)))
}

fn each_file(paths: Vec<Pattern>, read: impl Fn(&Path) -> Possible) -> Possible {
    let read = |path: &Pattern| path.as_known().map_or_else(Possible::unknown, |path| read(path.as_ref()));
    Possible::any_of(paths.iter().map(read))
}
