//! What a Terragrunt unit adds to the module that it runs.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use crate::eval::{Env, Evaluator, Shape};
use crate::lang::{FileFunction, Function, Symbol};
use crate::syntax::{Kind, Node, Part};
use crate::text::Pattern;
use crate::workspace::{
    PathPattern, Site, SourceFile, UNIT_FILE, UNKNOWN_TEXT, Workspace, folder_of, normalize_path, pattern_in,
};

/// A folder with a `terragrunt.hcl`.
#[derive(Default)]
pub(super) struct Unit {
    /// The `include` blocks and `read_terragrunt_config` calls that it runs, with the files that they may name.
    pub imports: Vec<(PathPattern, Site)>,
    /// One of its files that reads others in a way that is not followed.
    pub unfollowed_reader: Option<PathBuf>,
    /// What its `generate` blocks write, each under the path of the file that holds the block.
    pub generated: Vec<Arc<SourceFile>>,
}

impl Unit {
    pub fn read<'f>(workspace: &'f Workspace<'f>, first: &Path) -> Self {
        let (mut unit, evaluator) = (Self::default(), Evaluator::without_plan(workspace));
        // Each file, with the folder that `get_terragrunt_dir()` gives in it.
        let mut paths: Vec<(PathBuf, Rc<Path>)> = vec![(first.into(), folder_of(first).into())];
        let mut next = 0;
        while let Some((path, folder)) = paths.get(next).cloned() {
            next += 1;
            let file = workspace.file(&path);
            let env = evaluator.env(&evaluator.terragrunt_scope(&path, &folder), &file);
            let Ok(tree) = file.tree() else {
                // Its text may still tell which values it reads.
                unit.generated.extend(file.text().map(|text| SourceFile::generated(&path, text.to_vec())));
                continue;
            };
            for node in tree.nodes() {
                for other in imported_files(&evaluator, &env, node) {
                    if let PathPattern::Exact(other) = &other {
                        let import = (
                            other.clone(),
                            if node.kind() == Kind::Call { folder_of(other).into() } else { folder.clone() },
                        );
                        if !paths.contains(&import) {
                            paths.push(import);
                        }
                    }
                    let real = if let PathPattern::Exact(other) = &other {
                        workspace.files().real_path(other)
                    } else {
                        None
                    };
                    unit.imports.push((real.map_or(other, PathPattern::Exact), Site::new(&file, node.id())));
                }
                if is_unfollowed_read(node) {
                    unit.unfollowed_reader = Some(path.clone());
                }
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

/// The value of `terraform { source }`: the unit's own, or else that of the last include that is merged.
pub fn source<'f>(workspace: &'f Workspace<'f>, folder: &Path) -> Option<Shape> {
    let evaluator = Evaluator::without_plan(workspace);
    let env =
        |path: &Path| evaluator.env(&evaluator.terragrunt_scope(path, &folder.into()), &workspace.file(path));
    let source_in = |path: &Path| {
        let file = workspace.file(path);
        let Ok(tree) = file.tree() else { return Some(Shape::unknown()) };
        let source = tree.root().blocks("terraform").filter_map(|block| block.attribute("source")).last()?;
        let source = evaluator.evaluate(&env(path), source);
        // Unlike Terraform, Terragrunt takes `"modules/a"` for a folder.
        let is_folder = |text: &&str| {
            text.starts_with(char::is_alphanumeric)
                && text
                    .split('/')
                    .next()
                    .is_some_and(|top| workspace.files().real_path(&folder.join(top)).is_some())
        };
        Some(
            source.as_text().filter(is_folder).map(|text| Shape::text(format!("./{text}"))).unwrap_or(source),
        )
    };
    let own = workspace.file(&folder.join(UNIT_FILE));
    source_in(own.path()).or_else(|| {
        let is_merged = |block: &Node<'_>| {
            block.attribute("merge_strategy").is_none_or(|it| it.source() != b"\"no_merge\"")
        };
        let includes: Vec<_> = own.tree().ok()?.root().blocks("include").filter(is_merged).collect();
        includes.into_iter().rev().find_map(|block| {
            match &imported_files(&evaluator, &env(own.path()), block)[..] {
                [] => None,
                [PathPattern::Exact(included)] => source_in(included),
                _ => Some(Shape::unknown()),
            }
        })
    })
}

/// The files that `node` may name, if it is an `include` block or a call of `read_terragrunt_config`.
fn imported_files<'f>(evaluator: &Evaluator<'f>, env: &Env<'f, 'static>, node: Node<'_>) -> Vec<PathPattern> {
    let path = match Function::of(node) {
        Some(Function::ReadTerragruntConfig) => node.argument(0),
        None if node.kind() == Kind::Block && node.name() == "include" => node.attribute("path"),
        _ => None,
    };
    let (Some(path), Some(unit)) = (path, &env.scope.unit) else { return Vec::new() };
    let file = |path: Pattern| {
        let path = pattern_in(unit, &path).unwrap_or(path).as_normal_path();
        let Some(known) = path.as_known().map(Path::new) else {
            return PathPattern::Computed(vec![path.clone().and("/").and(UNIT_FILE), path]);
        };
        // A folder stands for its unit.
        PathPattern::Exact(if known.extension().is_some_and(|it| it == "hcl" || it == "json") {
            known.into()
        } else {
            known.join(UNIT_FILE)
        })
    };
    evaluator.evaluate(&evaluator.inside_loops(env.clone(), path), path).paths().map(file).collect()
}

/// `dependency.vpc.inputs`, or `include` with a computed label.
fn is_unfollowed_read(node: Node<'_>) -> bool {
    match Symbol::referred_to_by(node) {
        Some((symbol, step)) => {
            symbol.scope == "dependency" && step.and_then(Node::field_name).is_some_and(|it| it == "inputs")
        }
        None => {
            node.kind() == Kind::Variable
                && node.word() == "include"
                && node.next_sibling().is_none_or(|step| step.kind() != Kind::Field)
        }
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
            let (mut text, mut inner) = (String::new(), Vec::new());
            for part in contents.parts() {
                match part {
                    Part::Literal(span) => text.push_str(&contents.literal_text(span)),
                    Part::Sequence(sequence) if sequence.kind() == Kind::Directive => {}
                    Part::Sequence(sequence) => match evaluator.evaluate(env, sequence).as_text() {
                        Some(known) => text.push_str(known),
                        None => {
                            text.push_str(UNKNOWN_TEXT);
                            inner.extend(generated_texts(evaluator, env, sequence, follows_locals));
                        }
                    },
                }
            }
            inner.push(text.into_bytes());
            inner
        }
        // A pin in JSON syntax: `jsonencode({ terraform = { required_providers = { ... } } })`.
        (Kind::Entry, _) if contents.key().is_some_and(|key| key == "required_providers") => {
            let pins = contents.value().map(Node::lossy_source).unwrap_or_default();
            vec![format!("terraform {{\n  required_providers = {pins}\n}}\n").into_bytes()]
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
