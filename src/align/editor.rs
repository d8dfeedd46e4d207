//! The files that align may edit: finding nodes in them, and turning fixes and remarks into a result.

use std::path::{Path, PathBuf};

use super::AlignOptions;
use crate::diagnostic::{Diagnostic, Level, Located, locate};
use crate::edit::{self, Notation, Unverified};
use crate::eval::{Agreements, Documents, Evaluator, Spot};
use crate::paths::Index;
use crate::syntax::{Kind, Node, Tree};
use crate::text::{LineIndex, Span, Text};
use crate::tfjson::PlanIndex;
use crate::workspace::{Files, UNIT_FILE, Workspace, normalize_path, relative_path};

/// Something done or left, and where.
#[derive(PartialEq)]
pub struct Remark {
    pub at: Option<Spot>,
    pub level: Level,
    pub text: String,
}

pub struct Editor<'e> {
    pub workspace: Workspace<'e>,
    pub documents: Documents,
    /// Who uses which file, as it was before any edit.
    pub index: &'e Index<'e>,
    pub options: &'e AlignOptions<'e>,
}

impl<'e> Editor<'e> {
    pub fn new(files: &'e dyn Files, index: &'e Index<'e>, options: &'e AlignOptions<'e>) -> Self {
        Self { workspace: index.workspace_over(files), documents: Documents::default(), index, options }
    }

    pub fn evaluator(&'e self, plan: &'e PlanIndex<'e>, agreements: Agreements) -> Evaluator<'e> {
        let AlignOptions { root, module, files, .. } = *self.options;
        let unit = files.list(root).file_names().any(|name| name == UNIT_FILE).then_some(root);
        Evaluator::new(&self.workspace, &self.documents, plan, module, unit, agreements)
    }

    /// A path as `--source` leads to it.
    pub fn shown(&self, path: &Path) -> PathBuf {
        let source = Path::new(self.options.command.source.as_deref().unwrap_or_default());
        normalize_path(&source.join(relative_path(self.options.root, path)))
    }

    pub fn line_at(&self, path: &Path, offset: usize) -> Option<usize> {
        self.with_tree(path, |tree| LineIndex::new(tree.text()).locate(offset).0)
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
        Remark { at: Some(spot.clone()), level: Level::Warning, text: advice }
    }

    /// Gives all remarks their lines at once, so that each file's lines are counted once.
    pub fn locate(&self, mut remarks: Vec<Remark>) -> Vec<Located> {
        remarks.sort_by_key(|remark| remark.at.as_ref().map(|spot| (spot.path.clone(), spot.span)));
        remarks.dedup();
        let file_of = |remark: &Remark| remark.at.as_ref().map(|spot| spot.path.clone());
        let mut located = Vec::new();
        for group in remarks.chunk_by(|a, b| file_of(a) == file_of(b)) {
            let path = file_of(&group[0]);
            let text = path.as_ref().and_then(|path| self.with_tree(path, |tree| tree.text().clone()));
            let diagnostics = group.iter().map(|Remark { at, level, text }| {
                let span = at.as_ref().map(|spot| spot.span).unwrap_or_default();
                Diagnostic::new("align", span, *level, text.clone())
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
