//! The folders that the `source` of a module call, or a path in a Terragrunt file, may name.

use std::path::{Path, PathBuf};

use super::paths::{ANY, slashed};
use super::{Files, Module, PathPattern, normalize_path, up_to_repository_root};
use crate::lang::Symbol;
use crate::syntax::{Kind, Node, Part};

/// Bounds on the search through locals, which also end cycles.
const MAX_DEPTH: usize = 8;
const MAX_CHOICES: usize = 16;

/// What is known before Terraform runs.
#[derive(Clone, Copy)]
pub(super) struct Constants<'a> {
    pub files: &'a dyn Files,
    /// Where locals and variables are looked up.
    pub module: &'a Module<'a>,
    /// The Terragrunt unit for which the expression is read.
    pub unit: Option<&'a Path>,
}

impl Constants<'_> {
    /// The local folders that a `source` may name. One that is wholly unknown may be any below the caller.
    pub fn folders(&self, source: Node<'_>) -> Vec<PathPattern> {
        let base = self.unit.unwrap_or(self.module.folder());
        let folder = |text: String| {
            let text = text.replace('\\', "/");
            let text = if self.unit.is_some() { text.split('?').next()? } else { &text };
            let is_local = text.starts_with("./") || text.starts_with("../") || Path::new(text).has_root();
            if text.starts_with(ANY) {
                Some(PathPattern::Computed(vec![format!("{}/{ANY}", slashed(base))]))
            } else if !is_local {
                None
            } else if text.contains(ANY) {
                Some(PathPattern::Computed(vec![slashed(&normalize_path(&base.join(text)))]))
            } else {
                Some(PathPattern::Exact(normalize_path(&base.join(text))))
            }
        };
        self.texts(source, 0).into_iter().filter_map(folder).collect()
    }

    /// The file that a path in a Terragrunt file names.
    pub fn file(&self, path: Node<'_>) -> Option<PathBuf> {
        Some(normalize_path(&self.unit?.join(self.text(path)?)))
    }

    /// The value of a string expression, if it is certain.
    pub fn text(&self, node: Node<'_>) -> Option<String> {
        let [text] = <[String; 1]>::try_from(self.texts(node, 0)).ok()?;
        (!text.contains(ANY)).then_some(text)
    }

    /// The values that a string expression may have, with `ANY` for unknown text.
    fn texts(&self, node: Node<'_>, depth: usize) -> Vec<String> {
        let node = node.unwrapped();
        let texts = match node.kind() {
            _ if depth > MAX_DEPTH => None,
            Kind::String => self.template(node, depth),
            Kind::Conditional => {
                Some(node.children().skip(1).flat_map(|it| self.texts(it, depth + 1)).collect())
            }
            Kind::Traversal => self.reference(node, depth),
            Kind::Call => self.call(node, depth).map(|path| vec![slashed(&path)]),
            _ => None,
        };
        texts.filter(|texts| texts.len() <= MAX_CHOICES).unwrap_or_else(|| vec![ANY.into()])
    }

    fn template(&self, string: Node<'_>, depth: usize) -> Option<Vec<String>> {
        string.parts().into_iter().try_fold(vec![String::new()], |starts, part| {
            let ends = match part {
                Part::Literal(span) => vec![string.literal_text(span)],
                Part::Sequence(inner) if inner.kind() == Kind::Directive => return None,
                Part::Sequence(inner) => self.texts(inner.only_child()?, depth + 1),
            };
            let joined = starts.iter().flat_map(|start| ends.iter().map(move |end| format!("{start}{end}")));
            Some(joined.take(MAX_CHOICES + 1).collect())
        })
    }

    fn reference(&self, reference: Node<'_>, depth: usize) -> Option<Vec<String>> {
        let (symbol, None) = Symbol::referred_to_by(reference)? else { return None };
        let mut texts = match (&*symbol.scope, &*symbol.name) {
            ("path", "module") => return Some(vec![slashed(self.module.folder())]),
            ("local", _) => Vec::new(),
            ("var", _) => vec![ANY.into()],
            _ => return None,
        };
        for definition in self.module.definitions(&symbol) {
            let value = definition.node().value().or_else(|| definition.node().attribute("default"));
            texts.extend(value.into_iter().flat_map(|value| self.texts(value, depth + 1)));
        }
        (!texts.is_empty()).then_some(texts)
    }

    fn call(&self, call: Node<'_>, depth: usize) -> Option<PathBuf> {
        let unit = self.unit?;
        let first = || self.texts(call.argument(0)?, depth + 1).pop().filter(|text| !text.contains(ANY));
        match call.name() {
            "get_terragrunt_dir" | "get_original_terragrunt_dir" => Some(unit.into()),
            "get_parent_terragrunt_dir" => Some(self.module.folder().into()),
            "get_repo_root" | "get_path_to_repo_root" => Some(self.files.repository_root(unit)),
            "path_relative_from_include" => Some(self.module.folder().into()),
            "path_relative_to_include" => Some(unit.strip_prefix(self.module.folder()).ok()?.into()),
            "dirname" => Some(Path::new(&first()?).parent()?.into()),
            "basename" => Some(Path::new(&first()?).file_name()?.into()),
            "find_in_parent_folders" => {
                let name = if call.argument(0).is_some() { first()? } else { "terragrunt.hcl".into() };
                let mut candidates = up_to_repository_root(self.files, unit).skip(1).map(|it| it.join(&name));
                candidates.find(|path| self.files.real_path(path).is_some())
            }
            _ => None,
        }
    }
}
