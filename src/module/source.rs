//! One file, parsed when first needed.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use memchr::memmem::Finder;

use super::{Directives, FileError};
use crate::syntax::{Node, NodeId, SyntaxError, Text, Tree, word_offsets};

/// What a file's name says about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// `.tf` and `.tofu`.
    Configuration,
    /// `.tf.json`, `.tofu.json` and test files: they can read a module's values, and are never rewritten.
    OtherReader,
    /// `.tfvars`.
    Variables,
    /// Any other `.hcl` file, which may set Terragrunt `inputs`.
    Terragrunt,
    /// JSON or a template, which may hold a policy.
    Document,
    Other,
}

impl FileKind {
    pub fn of(path: &Path) -> Self {
        let name = path.as_os_str().as_encoded_bytes();
        let Some(dot) = name.iter().rposition(|byte| *byte == b'.') else { return Self::Other };
        let follows = |inner: [&[u8]; 2]| inner.iter().any(|inner| name[..dot].ends_with(inner));
        match &name[dot..] {
            b".tf" | b".tofu" => Self::Configuration,
            b".json" if follows([b".tf", b".tofu"]) => Self::OtherReader,
            b".hcl" if follows([b".tftest", b".tofutest"]) => Self::OtherReader,
            b".hcl" if follows([b".lock", b".pkr"]) => Self::Other,
            b".hcl" => Self::Terragrunt,
            b".tfvars" => Self::Variables,
            b".json" | b".tpl" | b".tftpl" | b".tmpl" => Self::Document,
            _ => Self::Other,
        }
    }
}

pub struct SourceFile {
    path: PathBuf,
    text: Result<Text, FileError>,
    is_missing: bool,
    tree: OnceLock<Result<Tree, FileError>>,
    directives: OnceLock<Directives>,
}

impl SourceFile {
    pub fn new(path: PathBuf, text: io::Result<Text>) -> Self {
        let is_missing = text.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::NotFound);
        let text =
            text.map_err(|error| FileError::new(&path, format!("cannot read: {error}"))).and_then(|text| {
                SyntaxError::check_readable(&text).map_err(|error| FileError::new(&path, error.cause))?;
                Ok(text)
            });
        Self { path, text, is_missing, tree: OnceLock::new(), directives: OnceLock::new() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn kind(&self) -> FileKind {
        FileKind::of(&self.path)
    }

    pub fn is_missing(&self) -> bool {
        self.is_missing
    }

    pub fn text(&self) -> Result<&Text, &FileError> {
        self.text.as_ref()
    }

    /// The file as HCL.
    pub fn tree(&self) -> Result<&Tree, &FileError> {
        let parse = || {
            let text = self.text.clone()?;
            Tree::parse_hcl(text.clone()).map_err(|error| FileError::syntax(&self.path, &text, &error))
        };
        self.tree.get_or_init(parse).as_ref()
    }

    pub fn directives(&self) -> &Directives {
        self.directives.get_or_init(|| self.tree().map(Directives::of).unwrap_or_default())
    }

    /// Whether a word stands in the text. An unreadable file might hold it.
    pub fn may_mention(&self, word: &Finder<'_>) -> bool {
        self.text.as_ref().ok().is_none_or(|text| word_offsets(text, word).next().is_some())
    }
}

/// A node that keeps its file alive.
#[derive(Clone)]
pub struct Site {
    file: Arc<SourceFile>,
    id: NodeId,
}

impl Site {
    /// `id` must come from the file's own tree.
    pub fn new(file: &Arc<SourceFile>, id: NodeId) -> Self {
        Self { file: file.clone(), id }
    }

    pub fn file(&self) -> &Arc<SourceFile> {
        &self.file
    }

    pub fn node(&self) -> Node<'_> {
        self.file.tree().expect("a site comes from a parsed file").node(self.id)
    }

    /// Another node of the same file.
    pub fn at(&self, node: Node<'_>) -> Self {
        Self::new(&self.file, node.id())
    }
}
