//! What a Terragrunt unit adds to the module that it runs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::sources::Constants;
use super::{PathPattern, SourceFile, Workspace};
use crate::syntax::{Kind, Node, Part};

pub(super) const UNIT_FILE: &str = "terragrunt.hcl";

/// A folder with a `terragrunt.hcl`.
#[derive(Default)]
pub(super) struct Unit {
    /// The local folders that `terraform { source }` may name.
    pub sources: Vec<PathPattern>,
    /// What its `generate` blocks write, each under the path of the file that holds the block.
    pub generated: Vec<Arc<SourceFile>>,
}

impl Unit {
    pub fn read(workspace: &Workspace<'_>, folder: &Path) -> Self {
        let (mut unit, mut has_source) = (Self::default(), false);
        let mut paths: Vec<PathBuf> = vec![folder.join(UNIT_FILE)];
        let mut next = 0;
        while let Some(path) = paths.get(next).cloned() {
            next += 1;
            let (module, file) = (workspace.module_of(&path), workspace.file(&path));
            let constants = Constants { files: workspace.files(), module: &module, unit: Some(folder) };
            let Ok(tree) = file.tree() else {
                // Its text may still tell which values it reads.
                unit.generated.extend(file.text().map(|text| SourceFile::generated(&path, text.to_vec())));
                continue;
            };
            let sources = tree.root().blocks("terraform").filter_map(|block| block.attribute("source"));
            if let Some(source) = sources.last()
                && !std::mem::replace(&mut has_source, true)
            {
                unit.sources = constants.folders(source);
            }
            for node in tree.nodes() {
                let other = match (node.kind(), node.name()) {
                    (Kind::Block, "include") => node.attribute("path"),
                    (Kind::Call, "read_terragrunt_config") => node.argument(0),
                    _ => None,
                };
                if let Some(other) = other.and_then(|path| constants.file(path))
                    && !paths.contains(&other)
                {
                    paths.push(other);
                }
                if matches!(node.kind(), Kind::Attribute | Kind::Entry)
                    && node.key().is_some_and(|key| key == "contents")
                    && let Some(contents) = node.value()
                {
                    let texts = generated_texts(&constants, contents, true);
                    unit.generated.extend(texts.into_iter().map(|text| SourceFile::generated(&path, text)));
                }
            }
        }
        unit
    }
}

/// The templates and files that go into the `contents` of a `generate` block.
fn generated_texts(constants: &Constants<'_>, contents: Node<'_>, follows_locals: bool) -> Vec<Vec<u8>> {
    let contents = contents.unwrapped();
    match (contents.kind(), contents.name()) {
        (Kind::String | Kind::Heredoc, _) => {
            let part = |part| match part {
                Part::Literal(span) => contents.literal_text(span),
                Part::Sequence(sequence) if sequence.kind() == Kind::Directive => String::new(),
                Part::Sequence(sequence) => {
                    sequence.only_child().and_then(|value| constants.text(value)).unwrap_or("unknown".into())
                }
            };
            vec![contents.parts().into_iter().map(part).collect::<String>().into_bytes()]
        }
        (Kind::Call, "file" | "templatefile") => {
            let path = contents.argument(0).and_then(|path| constants.file(path));
            Vec::from_iter(path.and_then(|path| Some(constants.files.read(&path).ok()?.to_vec())))
        }
        _ => match constants.module.local_value(contents) {
            Some(local) if follows_locals => generated_texts(constants, local.node(), false),
            _ => contents
                .children()
                .flat_map(|part| generated_texts(constants, part, follows_locals))
                .collect(),
        },
    }
}
