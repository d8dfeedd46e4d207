//! What a Terragrunt unit adds to the module that it runs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::analysis::eval::{Env, Evaluator, Shape};
use crate::lang::{FileFunction, Function, Symbol};
use crate::syntax::{Kind, Node, Part};
use crate::workspace::{
    PathPattern, Site, SourceFile, UNIT_FILE, Workspace, normalize_path, normalize_pattern, pattern_in,
};

/// A folder with a `terragrunt.hcl`.
#[derive(Default)]
pub(super) struct Unit {
    /// The value of `terraform { source }`.
    pub source: Option<Shape>,
    /// The `include` blocks and `read_terragrunt_config` calls that it runs, with the files that they may name.
    pub imports: Vec<(PathPattern, Site)>,
    pub reads_dependency_inputs: bool,
    /// What its `generate` blocks write, each under the path of the file that holds the block.
    pub generated: Vec<Arc<SourceFile>>,
}

impl Unit {
    pub fn read<'f>(workspace: &'f Workspace<'f>, folder: &Path) -> Self {
        let (mut unit, evaluator) = (Self::default(), Evaluator::without_plan(workspace));
        let mut paths: Vec<PathBuf> = vec![folder.join(UNIT_FILE)];
        let mut next = 0;
        while let Some(path) = paths.get(next).cloned() {
            next += 1;
            let file = workspace.file(&path);
            let env = evaluator.env(&evaluator.terragrunt_scope(&path, &folder.into()), &file);
            let Ok(tree) = file.tree() else {
                // Its text may still tell which values it reads.
                unit.generated.extend(file.text().map(|text| SourceFile::generated(&path, text.to_vec())));
                continue;
            };
            let sources = tree.root().blocks("terraform").filter_map(|block| block.attribute("source"));
            if unit.source.is_none() {
                unit.source = sources.last().map(|source| evaluator.evaluate(&env, source));
            }
            for node in tree.nodes() {
                let other = match Function::of(node) {
                    Some(Function::ReadTerragruntConfig) => node.argument(0),
                    None if node.name() == "include" => node.attribute("path"),
                    _ => None,
                };
                for other in other.map(|other| evaluator.evaluate(&env, other)).iter().flat_map(Shape::paths)
                {
                    let other = normalize_pattern(&pattern_in(folder, &other).unwrap_or(other));
                    let known = other.as_known().map(PathBuf::from);
                    let pattern =
                        known.clone().map_or(PathPattern::Computed(vec![other]), PathPattern::Exact);
                    unit.imports.push((pattern, Site::new(&file, node.id())));
                    paths.extend(known.filter(|known| !paths.contains(known)));
                }
                unit.reads_dependency_inputs |= Symbol::referred_to_by(node).is_some_and(|(symbol, step)| {
                    symbol.scope == "dependency"
                        && step.and_then(Node::field_name).is_some_and(|it| it == "inputs")
                });
                if matches!(node.kind(), Kind::Attribute | Kind::Entry)
                    && node.key().is_some_and(|key| key == "contents")
                    && let Some(contents) = node.value()
                {
                    let texts = generated_texts(&evaluator, &env, contents, true);
                    unit.generated.extend(texts.into_iter().map(|text| SourceFile::generated(&path, text)));
                }
            }
        }
        unit
    }
}

/// The file that a path in a Terragrunt file names, if that is certain.
fn file_named<'f>(evaluator: &Evaluator<'f>, env: &Env<'f, '_>, path: Node<'_>) -> Option<PathBuf> {
    Some(normalize_path(&env.scope.unit.as_ref()?.join(evaluator.evaluate(env, path).as_text()?)))
}

/// The templates and files that go into the `contents` of a `generate` block.
fn generated_texts<'f>(
    evaluator: &Evaluator<'f>,
    env: &Env<'f, '_>,
    contents: Node<'_>,
    follows_locals: bool,
) -> Vec<Vec<u8>> {
    let contents = contents.unwrapped();
    match (contents.kind(), Function::of(contents)) {
        (Kind::String | Kind::Heredoc, _) => {
            let part = |part| match part {
                Part::Literal(span) => contents.literal_text(span),
                Part::Sequence(sequence) if sequence.kind() == Kind::Directive => String::new(),
                Part::Sequence(sequence) => {
                    evaluator.evaluate(env, sequence).as_text().unwrap_or("unknown").into()
                }
            };
            vec![contents.parts().into_iter().map(part).collect::<String>().into_bytes()]
        }
        (_, Some(Function::File(FileFunction::Read | FileFunction::Render))) => {
            let path = contents.argument(0).and_then(|path| file_named(evaluator, env, path));
            Vec::from_iter(path.and_then(|path| Some(evaluator.workspace.files().read(&path).ok()?.to_vec())))
        }
        _ => match env.scope.module.local_value(contents) {
            Some(local) if follows_locals => generated_texts(evaluator, env, local.node(), false),
            _ => contents
                .children()
                .flat_map(|part| generated_texts(evaluator, env, part, follows_locals))
                .collect(),
        },
    }
}
