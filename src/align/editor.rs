//! The files that align may edit: finding nodes in them, and turning fixes and remarks into a result.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::constraints::Constraints;
use super::{AlignOptions, AlignedFile};
use crate::diagnostic::{Diagnostic, Level, Located, locate};
use crate::edit::{self, Notation, Unverified};
use crate::eval::{Documents, Evaluator, Spot};
use crate::paths;
use crate::syntax::{Kind, Node, Tree};
use crate::text::{Span, Text};
use crate::tfjson::PlanIndex;
use crate::workspace::{
    FileError, FileKind, Files, FolderFiles, Listing, UNIT_FILE, Workspace, is_download_folder,
};

/// Something done or left, and where.
pub type Remark = (Option<Spot>, Level, String);

/// The files as they would be after some edits.
pub struct EditedFiles<'f> {
    pub files: &'f dyn Files,
    /// By real path.
    pub texts: BTreeMap<PathBuf, Text>,
}

impl<'f> EditedFiles<'f> {
    pub fn new(files: &'f dyn Files, edited: &[AlignedFile]) -> Self {
        Self { files, texts: edited.iter().map(|file| (file.real_path.clone(), file.new.clone())).collect() }
    }
}

impl Files for EditedFiles<'_> {
    fn read(&self, path: &Path) -> io::Result<Text> {
        match self.real_path(path).and_then(|path| self.texts.get(&path)) {
            Some(text) => Ok(text.clone()),
            None => self.files.read(path),
        }
    }

    fn list(&self, folder: &Path) -> Arc<Listing> {
        self.files.list(folder)
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        self.files.real_path(path)
    }

    fn repository_root(&self, folder: &Path) -> PathBuf {
        self.files.repository_root(folder)
    }

    fn repository_files(&self, root: &Path) -> Result<Vec<FolderFiles>, FileError> {
        self.files.repository_files(root)
    }
}

pub struct Editor<'e> {
    pub workspace: Workspace<'e>,
    pub documents: Documents,
    pub options: &'e AlignOptions<'e>,
}

impl<'e> Editor<'e> {
    pub fn new(files: &'e dyn Files, options: &'e AlignOptions<'e>) -> Self {
        Self { workspace: paths::workspace(files), documents: Documents::default(), options }
    }

    pub fn evaluator(&'e self, index: &'e PlanIndex<'e>) -> Evaluator<'e> {
        let AlignOptions { root, module, files, .. } = *self.options;
        let unit =
            if files.list(root).file_names().any(|name| name == UNIT_FILE) { Some(root) } else { None };
        Evaluator::new(&self.workspace, &self.documents, index, module, unit)
    }

    pub fn with_tree<T>(&self, path: &Path, read: impl FnOnce(&Tree) -> T) -> Option<T> {
        match self.documents.get(path) {
            Some(tree) => Some(read(&tree)),
            None => self.workspace.file(path).tree().ok().map(read),
        }
    }

    /// Calls `read` with the node at `spot`, which may be part of the JSON in a string.
    pub fn with_node<T>(&self, spot: &Spot, read: impl FnOnce(Node<'_>, Notation) -> Option<T>) -> Option<T> {
        self.with_tree(&spot.path, |tree| match tree.find(spot.kind, spot.span) {
            Some(node) => read(node, Notation::of(node, false)),
            None => {
                let json = Tree::parse_embedded_json(host_of(tree, spot.span)?).ok()?;
                let node = json.find(spot.kind, spot.span)?;
                read(node, Notation::of(node, true))
            }
        })?
    }

    /// Why the file of `spot` must stay as it is, whoever reads it. `what` names what is written there.
    pub fn check_file(&self, spot: &Spot, constraints: &Constraints, what: &str) -> Result<(), String> {
        let below_root = spot.path.strip_prefix(self.options.root).ok();
        if below_root.is_none_or(|path| path.iter().any(is_download_folder)) {
            let place = if below_root.is_none() { "outside --source" } else { "in a downloaded module" };
            return Err(format!("{what} is written {place}, so change it there yourself"));
        }
        if FileKind::of(&spot.path) == FileKind::JsonConfiguration {
            return Err(format!("{what} is written in JSON syntax, so change it there yourself"));
        }
        if self.documents.get(&spot.path).is_some() {
            let other_use = constraints
                .path_uses
                .iter()
                .find_map(|uses| uses.other_user_of(self.workspace.files(), &spot.path));
            return other_use
                .map_or(Ok(()), |file| Err(format!("{file} may also use the bytes of its file")));
        }
        if self.workspace.file(&spot.path).directives().fences(spot.span) {
            return Err("`# tfnorm: off` or `skip-file` protects it".into());
        }
        Ok(())
    }

    /// Puts `comment` above each place that the formatter would change again, or says which line to configure.
    pub fn guard(
        &self,
        at: &Spot,
        edited: Tree,
        undone: &[Span],
        comment: &str,
    ) -> Result<(Text, Option<Remark>), Unverified> {
        let guard = |span: &Span| {
            let node = edited.nodes().find(|node| node.span() == *span);
            edit::comment_above(node.or_else(|| host_of(&edited, *span))?, comment)
        };
        let is_hcl_file = edited.root().kind() == Kind::Body;
        let guards = if is_hcl_file { undone.iter().filter_map(guard).collect() } else { Vec::new() };
        let advice = if guards.len() < undone.len() { Some(self.advise_exclusion(at)) } else { None };
        let guarded = if guards.is_empty() { edited } else { edit::apply(&edited, &guards)? };
        Ok((guarded.text().clone(), advice))
    }

    fn advise_exclusion(&self, spot: &Spot) -> Remark {
        let path = spot.path.strip_prefix(self.options.root).unwrap_or(&spot.path).to_string_lossy();
        let escape = |c| if "*?[]{}!#\\".contains(c) { format!("\\{c}") } else { String::from(c) };
        let pattern = serde_json::Value::from(path.chars().map(escape).collect::<String>());
        let advice = format!(
            "the formatter would sort this file again; \
             add this to tfnorm.toml in the source folder: exclude = [{pattern}]"
        );
        (Some(spot.clone()), Level::Warning, advice)
    }

    /// Gives all remarks their lines at once, so that each file's lines are counted once.
    pub fn locate(&self, mut remarks: Vec<Remark>) -> Vec<Located> {
        remarks.sort_by_key(|(spot, ..)| spot.as_ref().map(|spot| (spot.path.clone(), spot.span)));
        remarks.dedup();
        let file_of = |(spot, ..): &Remark| spot.as_ref().map(|spot| spot.path.clone());
        let mut located = Vec::new();
        for group in remarks.chunk_by(|a, b| file_of(a) == file_of(b)) {
            let path = file_of(&group[0]);
            let text = path.as_ref().and_then(|path| self.with_tree(path, |tree| tree.text().clone()));
            let diagnostics = group.iter().map(|(spot, level, message)| {
                let span = spot.as_ref().map(|spot| spot.span).unwrap_or_default();
                Diagnostic::new("align", span, *level, message.clone())
            });
            located.extend(locate(
                path.as_deref().unwrap_or(self.options.root),
                &text.unwrap_or_default(),
                diagnostics,
            ));
        }
        located
    }
}

/// The string, heredoc or template whose JSON holds `span`.
fn host_of(tree: &Tree, span: Span) -> Option<Node<'_>> {
    tree.nodes().find(|node| node.span().contains(span) && node.may_hold_json())
}
