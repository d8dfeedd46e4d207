//! The `locals` and `inputs` of Terragrunt files.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::{Clue, Env, Evaluator, List, Scope, Shape};
use crate::lang::{Function, Symbol};
use crate::syntax::Node;
use crate::workspace::{FileKind, SourceFile, UNIT_FILE, folder_of, normalize_path};

impl<'a> Evaluator<'a> {
    /// What the unit in this folder gives to the variable `name`, unless it certainly gives nothing.
    pub(super) fn unit_input(&self, unit: &Rc<Path>, name: &str) -> Option<Shape> {
        let inputs = self.terragrunt_part(&unit.join(UNIT_FILE), unit, "inputs");
        let value = self.possible_member(&inputs, &Shape::text(name));
        if value.choices().is_empty() { None } else { Some(value) }
    }

    /// Every text, at any depth, that the unit in this folder may give to the variables whose names are wanted.
    pub fn texts_in_inputs(&self, unit: &Rc<Path>, is_wanted: impl Fn(&str) -> bool) -> Vec<Shape> {
        let (mut pending, mut texts) = (Vec::new(), Vec::new());
        let wanted_values = |collection: &Shape| {
            let elements = self.elements(collection).into_iter();
            elements.filter(|(key, _)| key.as_text().is_none_or(&is_wanted)).map(|(_, value)| value)
        };
        pending.extend(wanted_values(&self.terragrunt_part(&unit.join(UNIT_FILE), unit, "inputs")));
        while let Some(value) = pending.pop()
            && self.spend(1)
        {
            for choice in self.evaluated(value).choices() {
                if choice.as_text().is_some() || matches!(choice.clue(), Clue::Text(_)) {
                    texts.push(choice.clone());
                } else if !choice.is_wholly_unknown() {
                    pending.extend(wanted_values(choice));
                }
            }
        }
        texts
    }

    /// What the unit that was planned gives to the variable `name` in its own file.
    pub(super) fn planned_input(&self, name: &str) -> Option<Shape> {
        let (scope, file) = self.planned_unit()?;
        let inputs = file.tree().ok()?.root().attribute("inputs")?;
        // In `merge(dependency.base.outputs, { ... })` one part is not known, and the plan confirms the other.
        let is_merge = Function::of(inputs) == Some(Function::Merge);
        let parts = if is_merge { inputs.arguments().collect() } else { vec![inputs] };
        let layers = self.cached(&scope, Symbol::new("terragrunt", "own inputs"), || {
            List::of(parts.into_iter().map(|part| self.evaluate(&self.env(&scope, &file), part))).into()
        });
        let given = layers.children().into_iter().rev().find_map(|layer| match layer {
            Shape::Map(members) => Some(members.get(name)?.shape.clone()),
            _ => None,
        });
        given.filter(|given| !matches!(given, Shape::Unknown(_)))
    }

    /// Records what the planned unit reads outside its `inputs`, as a `generate` block may.
    pub fn consume_unit_settings(&self) {
        let Some((scope, file)) = self.planned_unit() else { return };
        let env = self.env(&scope, &file);
        let members = file.tree().into_iter().flat_map(|tree| tree.root().members());
        for member in members.filter(|member| !matches!(member.name(), "locals" | "inputs")) {
            let shape =
                member.value().map_or_else(|| self.body(&env, member), |value| self.evaluate(&env, value));
            self.consume([&shape], &|| env.describe(&format!("`{}`", member.name())));
        }
    }

    fn planned_unit(&self) -> Option<(Rc<Scope<'a>>, Arc<SourceFile>)> {
        let unit = self.plan?.unit?;
        let path = unit.join(UNIT_FILE);
        Some((self.terragrunt_scope(&path, &unit.into()), self.workspace.file(&path)))
    }

    /// The result of `read_terragrunt_config(path)`.
    pub(super) fn read_terragrunt_config(&self, env: &Env<'a, '_>, path: &Shape) -> Option<Shape> {
        let unit = env.scope.unit.as_ref()?;
        let read = |path: &Shape| {
            let path = normalize_path(&unit.join(path.as_text()?));
            // There, `get_terragrunt_dir()` is the folder of the file that is read.
            Some(self.terragrunt_file(&path, &folder_of(&path).into()))
        };
        Some(Shape::one_of(path.choices().iter().map(|path| read(path).unwrap_or_else(Shape::unknown))))
    }

    /// `include.label`, or for an `include` block without a label, `include.locals` and `include.inputs`.
    pub(super) fn included(&self, scope: &Rc<Scope<'a>>, name: &str) -> Option<Shape> {
        let (file, unit) = (scope.module.members().first()?, scope.unit.as_ref()?);
        let is_named = |block: &Node<'_>| block.label(0).is_none_or(|label| label == name);
        let block = file.tree().ok()?.root().blocks("include").find(is_named)?;
        let path = self.evaluate(&self.env(scope, file), block.attribute("path")?);
        let path = normalize_path(&unit.join(path.as_text()?));
        Some(if block.label(0).is_some() {
            self.terragrunt_file(&path, unit)
        } else {
            self.terragrunt_part(&path, unit, name)
        })
    }

    /// The folder of the file that the unit includes. Within that file, it is the file's own.
    pub(super) fn included_folder(&self, scope: &Rc<Scope<'a>>, label: Option<&str>) -> Option<PathBuf> {
        let (file, unit) = (scope.module.members().first()?, scope.unit.as_ref()?);
        let is_named = |block: &Node<'_>| label.is_none() || block.label(0).as_deref() == label;
        let Some(block) = file.tree().ok()?.root().blocks("include").find(is_named) else {
            return Some(scope.module.folder().into());
        };
        let evaluate = || {
            block
                .attribute("path")
                .map_or_else(Shape::unknown, |it| self.evaluate(&self.env(scope, file), it))
        };
        let path = self.cached(scope, Symbol::new("include path", label.unwrap_or_default()), evaluate);
        Some(folder_of(&normalize_path(&unit.join(path.as_text()?))).into())
    }

    fn terragrunt_file(&self, path: &Path, unit: &Rc<Path>) -> Shape {
        ["locals", "inputs"]
            .into_iter()
            .map(|part| (part.into(), self.terragrunt_part(path, unit, part)))
            .collect()
    }

    pub fn terragrunt_scope(&self, path: &Path, unit: &Rc<Path>) -> Rc<Scope<'a>> {
        let new = || Scope::alone(self.workspace.module_of(path), Some(unit.clone()));
        self.terragrunt_scopes.borrow_mut().entry((path.into(), unit.clone())).or_insert_with(new).clone()
    }

    fn terragrunt_part(&self, path: &Path, unit: &Rc<Path>, part: &str) -> Shape {
        let file = self.workspace.file(path);
        let (FileKind::Terragrunt, Ok(tree)) = (file.kind(), file.tree()) else { return Shape::unknown() };
        let scope = self.terragrunt_scope(path, unit);
        let env = self.env(&scope, &file);
        self.cached(&scope, Symbol::new("terragrunt", part), || match part {
            "locals" => {
                let names = tree.root().blocks("locals").flat_map(Node::members).map(Node::name);
                names.map(|name| (name.into(), self.symbol(&scope, Symbol::new("local", name)))).collect()
            }
            "inputs" => {
                let included = |block: Node<'_>| {
                    let path = self.evaluate(&env, block.attribute("path")?);
                    let inputs =
                        self.terragrunt_part(&normalize_path(&unit.join(path.as_text()?)), unit, part);
                    Some(inputs)
                };
                let mut layers = Vec::new();
                let mut is_deep = false;
                for block in tree.root().blocks("include") {
                    let strategy = block.attribute("merge_strategy").and_then(Node::constant_string);
                    is_deep |= strategy.as_deref() == Some("deep");
                    if strategy.as_deref() != Some("no_merge") {
                        layers.push(included(block).unwrap_or_else(Shape::unknown));
                    }
                }
                layers.extend(tree.root().attribute("inputs").map(|inputs| self.evaluate(&env, inputs)));
                // A deep merge may keep parts of every layer.
                Shape::with_clue(if is_deep {
                    Clue::OneOf(layers)
                } else {
                    Clue::Result(Function::Merge, layers)
                })
            }
            _ => Shape::unknown(),
        })
    }
}
