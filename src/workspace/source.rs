//! One file, parsed when first needed.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use memchr::memmem::Finder;

use super::{Directives, FileError, json_syntax};
use crate::lang::Symbol;
use crate::syntax::{Kind, Node, NodeId, SyntaxError, Tree};
use crate::text::{Text, word_offsets};

/// The file that makes a folder a Terragrunt unit.
pub const UNIT_FILE: &str = "terragrunt.hcl";
/// The file from which Terragrunt generates units.
pub const STACK_FILE: &str = "terragrunt.stack.hcl";

/// What a file's name says about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// `.tf` and `.tofu`.
    Configuration,
    /// `.tf.json` and `.tofu.json`, which are read and never rewritten.
    JsonConfiguration,
    /// A test of either tool, in either syntax.
    Test,
    /// Any other kind that is named like those of either tool, such as `.tfquery.hcl`. It may read the module's values.
    Companion,
    /// What a Terragrunt `generate` block writes.
    Generated,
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
            b".json" if follows([b".tf", b".tofu"]) => Self::JsonConfiguration,
            b".hcl" | b".json" if follows([b".tftest", b".tofutest"]) => Self::Test,
            b".hcl" if follows([b".lock", b".pkr"]) => Self::Other,
            b".hcl" | b".json" if ends_in_own_suffix(&name[..dot]) => Self::Companion,
            b".hcl" => Self::Terragrunt,
            b".tfvars" => Self::Variables,
            b".json" | b".tpl" | b".tftpl" | b".tmpl" => Self::Document,
            _ => Self::Other,
        }
    }

    /// Whether it is HCL that the formatter may rewrite.
    pub fn is_code(self) -> bool {
        matches!(self, Self::Configuration | Self::Terragrunt | Self::Variables)
    }

    /// Whether it is part of a module's configuration, in either syntax.
    pub fn is_configuration(self) -> bool {
        matches!(self, Self::Configuration | Self::JsonConfiguration)
    }
}

/// Whether a name ends as `find.tfquery` does. Variables, states, plans and templates are data that no module loads.
fn ends_in_own_suffix(stem: &[u8]) -> bool {
    let Some(dot) = stem.iter().rposition(|byte| *byte == b'.') else { return false };
    let suffix = &stem[dot + 1..];
    let Some(word) = suffix.strip_prefix(b"tf").or_else(|| suffix.strip_prefix(b"tofu")) else {
        return false;
    };
    word.iter().all(u8::is_ascii_lowercase) && !matches!(word, b"vars" | b"state" | b"plan" | b"tpl")
}

/// What stands in a generated file for a part that cannot be evaluated.
pub const UNKNOWN_TEXT: &str = "unknown";

/// Whether this is the name of a `.tfvars` file, in either syntax.
pub fn sets_variables(name: &OsStr) -> bool {
    [".tfvars", ".tfvars.json"].iter().any(|end| name.as_encoded_bytes().ends_with(end.as_bytes()))
}

pub struct SourceFile {
    path: PathBuf,
    kind: FileKind,
    /// For a file in JSON syntax, what it says in the native one.
    text: Result<Text, FileError>,
    is_missing: bool,
    /// Another file with the same text, whose tree serves for both.
    original: Option<Arc<Self>>,
    tree: OnceLock<Result<Tree, FileError>>,
    directives: OnceLock<Directives>,
    reads_locals_whole: OnceLock<bool>,
}

impl SourceFile {
    pub fn new(path: PathBuf, text: io::Result<Text>) -> Self {
        let is_missing = text.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::NotFound);
        let text =
            text.map_err(|error| FileError::new(&path, format!("cannot read: {error}"))).and_then(|text| {
                SyntaxError::check_readable(&text).map_err(|error| FileError::new(&path, error.cause))?;
                Ok(text)
            });
        let mut file = Self::of_kind(FileKind::of(&path), path, text, is_missing);
        if matches!(file.kind, FileKind::JsonConfiguration | FileKind::Test | FileKind::Companion)
            && file.path.extension().is_some_and(|extension| extension == "json")
        {
            file.translate_json();
        }
        file
    }

    /// What a `generate` block in the Terragrunt file at `path` writes.
    pub fn generated(path: &Path, text: Vec<u8>) -> Arc<Self> {
        Arc::new(Self::of_kind(FileKind::Generated, path.into(), Ok(text.into()), false))
    }

    /// A file of the same kind and text at another path.
    pub fn copy_at(self: &Arc<Self>, path: PathBuf) -> Self {
        Self { original: Some(self.clone()), ..Self::of_kind(self.kind, path, self.text.clone(), false) }
    }

    fn of_kind(kind: FileKind, path: PathBuf, text: Result<Text, FileError>, is_missing: bool) -> Self {
        Self {
            path,
            kind,
            text,
            is_missing,
            original: None,
            tree: OnceLock::new(),
            directives: OnceLock::new(),
            reads_locals_whole: OnceLock::new(),
        }
    }

    fn translate_json(&mut self) {
        let Ok(text) = self.text.clone() else { return };
        let json =
            Tree::parse_json(text.clone()).map_err(|error| FileError::syntax(&self.path, &text, &error));
        let native = json.and_then(|json| {
            // A place in the translation would mean nothing to the user.
            Tree::parse_hcl(json_syntax::as_native(&json))
                .map_err(|error| FileError::new(&self.path, error.cause))
        });
        if let Ok(tree) = &native {
            self.text = Ok(tree.text().clone());
        }
        self.tree = native.into();
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn kind(&self) -> FileKind {
        self.kind
    }

    /// False for the files that can read a module's values and are never rewritten.
    pub fn is_native(&self) -> bool {
        use FileKind::{Companion, Generated, JsonConfiguration, Test};
        !matches!(self.kind, JsonConfiguration | Test | Companion | Generated)
    }

    pub fn is_missing(&self) -> bool {
        self.is_missing
    }

    pub fn text(&self) -> Result<&Text, &FileError> {
        self.text.as_ref()
    }

    /// The file as HCL.
    pub fn tree(&self) -> Result<&Tree, &FileError> {
        if let Some(Ok(tree)) = self.original.as_deref().map(Self::tree) {
            return Ok(tree);
        }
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

    /// The traversals that start with `symbol`.
    pub fn references(self: &Arc<Self>, symbol: &Symbol<'_>) -> Result<Vec<Site>, &FileError> {
        if !self.may_mention(&Finder::new(&*symbol.name)) || !self.may_mention(&Finder::new(&*symbol.scope)) {
            return Ok(Vec::new());
        }
        let refers =
            |node: &Node<'_>| Symbol::referred_to_by(*node).is_some_and(|(named, _)| named == *symbol);
        Ok(self.tree()?.nodes().filter(refers).map(|node| Site::new(self, node.id())).collect())
    }

    /// Whether it says `local` or `local[key]`, which Terragrunt allows.
    pub fn reads_locals_whole(&self) -> bool {
        let Ok(tree) = self.tree() else { return false };
        let is_whole = |word: Node<'_>| {
            word.kind() == Kind::Variable
                && word.word() == "local"
                && word.parent().and_then(Symbol::referred_to_by).is_none_or(|(it, _)| it.scope != "local")
        };
        *self.reads_locals_whole.get_or_init(|| {
            word_offsets(tree.text(), &Finder::new("local")).filter_map(|at| tree.leaf_at(at)).any(is_whole)
        })
    }

    /// Whether a file whose references are not followed may read `symbol`.
    pub fn may_read(self: &Arc<Self>, symbol: &Symbol<'_>) -> bool {
        if symbol.scope == "output" {
            // A test says `output.name` or `run.label.name`.
            return matches!(self.kind, FileKind::Test | FileKind::Companion)
                && self.may_mention(&Finder::new(&*symbol.name));
        }
        self.may_mention(&Finder::new(&symbol.to_string()))
            || self.references(symbol).ok().is_none_or(|sites| !sites.is_empty())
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
