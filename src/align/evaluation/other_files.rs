//! Readers in files that align does not evaluate: JSON, tests, and what Terragrunt generates.

use std::rc::Rc;
use std::sync::Arc;

use super::survey::{OVERRIDE, Survey};
use crate::eval::{List, Scope, Shape};
use crate::lang::{Symbol, has_instances};
use crate::syntax::Node;
use crate::text::nfc;
use crate::workspace::{FileKind, SourceFile, file_name_of};

impl<'a> Survey<'_, 'a> {
    /// A file that does not parse stops the run, and one that is not evaluated may read anything that it names.
    pub(super) fn other_files(&mut self, scope: &Rc<Scope<'a>>) {
        let (evaluator, members) = (self.evaluator, scope.module.members());
        let is_configuration = |file: &&Arc<SourceFile>| {
            matches!(file.kind(), FileKind::Configuration | FileKind::JsonConfiguration)
        };
        let errors = members.iter().filter(is_configuration).filter_map(|file| file.tree().err().cloned());
        self.evaluation.unreadable.extend(errors);

        let mut files = evaluator.workspace.readers_elsewhere(&scope.module);
        files.extend(members.iter().filter(|file| !file.is_native()).cloned());
        if files.is_empty() {
            return;
        }
        for block in scope.blocks() {
            let node = block.node();
            for symbol in defined_in(node) {
                let value = || evaluator.symbol(scope, symbol.clone());
                if scope.is_overridden(&symbol) || files.iter().any(|file| generates(file, &symbol)) {
                    evaluator.consume([&value()], &|| OVERRIDE.into());
                }
                for file in files.iter().filter(|file| file.may_read(&symbol)) {
                    let value = value();
                    let read = attributes_read(file, &symbol, &value, has_instances(node)).unwrap_or(value);
                    evaluator.consume([&read], &|| file_name_of(file.path()).display().to_string());
                }
            }
        }
    }
}

fn defined_in(block: Node<'_>) -> impl Iterator<Item = Symbol<'_>> {
    std::iter::once(block).chain(block.members()).filter_map(Symbol::defined_by)
}

/// Whether Terragrunt writes another definition of `symbol`, which can only be an override.
fn generates(file: &SourceFile, symbol: &Symbol<'_>) -> bool {
    let defines = |block| defined_in(block).any(|defined| defined == *symbol);
    file.kind() == FileKind::Generated && file.tree().is_ok_and(|tree| tree.root().members().any(defines))
}

/// The attributes that `file` selects by name from each instance of `symbol`; `None` if it may read the whole.
fn attributes_read(
    file: &Arc<SourceFile>,
    symbol: &Symbol<'_>,
    value: &Shape,
    has_key: bool,
) -> Option<Shape> {
    let mut names = Vec::new();
    for reference in file.references(symbol).ok()? {
        let first_step = Symbol::referred_to_by(reference.node())?.1?;
        let step = if has_key { first_step.next_sibling()? } else { first_step };
        names.push(nfc(step.field_name()?).into_owned());
    }
    // A test may also name an output as `run.label.name`.
    if names.is_empty() || symbol.scope == "output" {
        return None;
    }
    let selected = |instance: &Shape| {
        let Shape::Map(members) = instance else { return None };
        let read = members.iter().filter(|(key, _)| names.contains(key));
        Some(Shape::map(read.map(|(key, member)| (key.clone(), member.clone())).collect(), None))
    };
    let instances = if has_key { value.children() } else { vec![value] };
    Some(List::of(instances.into_iter().map(selected).collect::<Option<Vec<_>>>()?).into())
}
