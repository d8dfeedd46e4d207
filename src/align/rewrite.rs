//! From the constraints to verified edits, and the words that explain them.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use foldhash::HashMap;

use super::constraints::{Constraints, Decision, Need, Reader, Request};
use super::{AlignedFile, Alignment, Disclosure, Options};
use crate::analysis::eval::{Documents, Spot};
use crate::diagnostic::{Diagnostic, Level, Located, locate};
use crate::edit::{self, AMBIGUOUS, Edit, Fix, Slots, Unverified};
use crate::syntax::{Kind, Node, Tree};
use crate::text::{Span, Text};
use crate::workspace::{FileError, FileKind, Workspace, is_download_folder};

const SKIP_COMMENT: &str = "# tfnorm: skip (the order that the API returns)";

const CAUTION: &str =
    "; caution: the catalogue does not know whether this order has a meaning, so check that it has none";

struct Rewriter<'r> {
    constraints: &'r Constraints,
    workspace: &'r Workspace<'r>,
    documents: &'r Documents,
    options: &'r Options<'r>,
    /// Placed once all are known, so that each file's lines are counted once.
    remarks: Vec<(Option<&'r Spot>, Level, String)>,
}

/// A fix on which all readers agree, with the requests that it serves.
struct Agreed<'r> {
    spot: &'r Spot,
    fix: Fix,
    requests: Vec<&'r Request>,
}

pub fn rewrite<'r>(
    constraints: &'r Constraints,
    workspace: &'r Workspace<'r>,
    documents: &'r Documents,
    options: &'r Options<'r>,
) -> Alignment {
    let mut rewriter = Rewriter { constraints, workspace, documents, options, remarks: Vec::new() };
    for (reader, reason) in &constraints.left {
        rewriter.leave(reader.block.as_ref(), reader, reason);
    }
    let mut by_file = BTreeMap::<&Path, Vec<Agreed<'_>>>::new();
    for change in rewriter.agreed_changes() {
        by_file.entry(&change.spot.path).or_default().push(change);
    }
    let mut alignment = Alignment::default();
    for (path, changes) in by_file {
        match rewriter.with_tree(path, |tree| rewriter.apply(path, tree, &changes)) {
            Some(Ok((old, new, is_unguarded))) => {
                let mut disclosure = constraints.sensitive.disclosure(path, &old, &new);
                if changes.iter().flat_map(|change| &change.requests).any(|it| it.reader.is_sensitive) {
                    disclosure = Disclosure::Nothing;
                }
                alignment.files.push(AlignedFile { real_path: path.into(), old, new, disclosure });
                changes.iter().for_each(|change| rewriter.explain(change));
                if is_unguarded {
                    rewriter.advise_exclusion(changes[0].spot);
                }
            }
            Some(Err(error)) => alignment.errors.push(FileError::new(path, error.to_string())),
            None => {}
        }
    }
    alignment.remarks = rewriter.placed_remarks();
    alignment
}

impl<'r> Rewriter<'r> {
    fn with_tree<T>(&self, path: &Path, read: impl FnOnce(&Tree) -> T) -> Option<T> {
        match self.documents.get(path) {
            Some(tree) => Some(read(&tree)),
            None => self.workspace.file(path).tree().ok().map(read),
        }
    }

    fn leave(&mut self, spot: Option<&'r Spot>, reader: &Reader, reason: &str) {
        self.remarks.push((spot, Level::LeftAlone, format!("{} is left alone: {reason}", reader.name)));
    }

    /// The fixes that grant whole requests.
    fn agreed_changes(&mut self) -> Vec<Agreed<'r>> {
        let mut requested = HashMap::<&Spot, Vec<&Need>>::default();
        for (spot, need) in self.constraints.requests.iter().flat_map(|request| &request.spots) {
            requested.entry(spot).or_default().push(need);
        }
        let mut fixes: HashMap<_, _> =
            requested.iter().map(|(spot, needs)| (*spot, self.fix(spot, needs))).collect();
        let mut granted = HashMap::<&Spot, Vec<&Request>>::default();
        for request in &self.constraints.requests {
            let spots = request.spots.iter().map(|(spot, _)| spot);
            match spots.clone().find_map(|spot| Some((spot, fixes.get(spot)?.as_ref().err()?))) {
                Some((spot, reason)) => self.leave(Some(spot), &request.reader, reason),
                None => spots.for_each(|spot| granted.entry(spot).or_default().push(request)),
            }
        }
        let agreed = |(spot, requests)| Some(Agreed { spot, fix: fixes.remove(spot)?.ok()?, requests });
        let mut changes: Vec<_> = granted.into_iter().filter_map(agreed).collect();
        changes.sort_by_key(|change| change.spot.span);
        changes
    }

    fn fix(&self, spot: &Spot, requested: &[&Need]) -> Result<Fix, String> {
        let below_root = spot.path.strip_prefix(self.options.root).ok();
        let is_downloaded = |path: &Path| path.iter().any(is_download_folder);
        if below_root.is_none_or(is_downloaded) {
            let place = if below_root.is_none() { "outside --source" } else { "in a downloaded module" };
            return Err(format!("the list is written {place}, so change it there yourself"));
        }
        if FileKind::of(&spot.path) == FileKind::JsonConfiguration {
            return Err("the list is written in JSON syntax, so change it there yourself".into());
        }
        let is_document = self.documents.get(&spot.path).is_some();
        let mut uses = self.constraints.path_uses.iter();
        if is_document && let Some((file, _)) = uses.find(|(_, used)| used.pattern.may_cover(&spot.path)) {
            return Err(format!("{file} may also use the bytes of its file"));
        }
        let decision = self.constraints.decide(spot, requested)?;
        let fix = self.with_tree(&spot.path, |tree| {
            if !is_document && self.workspace.file(&spot.path).directives().fences(spot.span) {
                return Err("`# tfnorm: off` or `skip-file` protects it".to_owned());
            }
            let fix = match tree.find(spot.kind, spot.span) {
                Some(node) => fix_for(node, &decision),
                None => host_of(tree, spot.span)
                    .and_then(|host| Tree::parse_embedded_json(host).ok())
                    .and_then(|json| fix_for(json.find(spot.kind, spot.span)?, &decision)),
            };
            fix.ok_or_else(|| AMBIGUOUS.to_owned())
        });
        fix.unwrap_or_else(|| Err("its file cannot be read".into()))
    }

    /// The old text, the new, and whether the formatter would undo a change that no comment can protect.
    fn apply(&self, path: &Path, tree: &Tree, changes: &[Agreed]) -> Result<(Text, Text, bool), Unverified> {
        let (aligned, moved) = edit::apply_tracking(tree, changes.iter().map(|change| &change.fix))?;
        let mut undone = (self.options.formatter_would_sort)(path, aligned.text());
        undone.retain(|span| moved.binary_search(&span.start()).is_ok());
        let guard = |span: &Span| {
            let list = aligned.find(Kind::List, *span).or_else(|| aligned.find(Kind::Body, *span));
            edit::comment_above(list.or_else(|| host_of(&aligned, *span))?, SKIP_COMMENT)
        };
        let is_hcl_file = aligned.root().kind() == Kind::Body;
        let guards = if is_hcl_file { undone.iter().filter_map(guard).collect() } else { Vec::new() };
        let is_unguarded = guards.len() < undone.len();
        let guarded = if guards.is_empty() { aligned } else { edit::apply(&aligned, &guards)? };
        Ok((tree.text().clone(), guarded.text().clone(), is_unguarded))
    }

    fn explain(&mut self, Agreed { spot, requests, .. }: &Agreed<'r>) {
        let mut names: Vec<_> = requests.iter().map(|request| request.reader.name.as_str()).collect();
        names.dedup();
        let others = if names.len() > 1 { format!(" and {} more", names.len() - 1) } else { String::new() };
        let is_wrap = requests.iter().any(|request| matches!(request.spots[..], [(_, Need::Sort(_))]));
        let how = if is_wrap { "is wrapped in sort(), which gives" } else { "takes" };
        let caution =
            if requests.iter().all(|request| request.reader.has_known_order) { "" } else { CAUTION };
        let message = format!("{}{others} {how} the API's order{caution}", names[0]);
        self.remarks.push((Some(spot), Level::Change, message));
    }

    fn advise_exclusion(&mut self, spot: &'r Spot) {
        let path = spot.path.strip_prefix(self.options.root).unwrap_or(&spot.path).to_string_lossy();
        let escape = |c| if "*?[]{}!#\\".contains(c) { format!("\\{c}") } else { String::from(c) };
        let pattern = serde_json::Value::from(path.chars().map(escape).collect::<String>());
        let advice = format!(
            "the formatter would sort this file again; \
             add this to tfnorm.toml in the source folder: exclude = [{pattern}]"
        );
        self.remarks.push((Some(spot), Level::Warning, advice));
    }

    fn placed_remarks(mut self) -> Vec<Located> {
        let mut remarks = std::mem::take(&mut self.remarks);
        remarks.sort_by_key(|(spot, ..)| spot.map(|spot| (spot.path.clone(), spot.span)));
        let file_of = |spot: &Option<&Spot>| spot.map(|spot| Rc::clone(&spot.path));
        let mut placed = Vec::new();
        for group in remarks.chunk_by(|a, b| file_of(&a.0) == file_of(&b.0)) {
            let path =
                file_of(&group[0].0).map_or_else(|| self.options.root.into(), |path| path.to_path_buf());
            let text = group[0]
                .0
                .and_then(|_| self.with_tree(&path, |tree| tree.text().clone()))
                .unwrap_or_default();
            let diagnostics = group.iter().map(|(spot, level, message)| {
                let span = spot.map(|spot| spot.span).unwrap_or_default();
                Diagnostic::new("align", span, *level, message.clone())
            });
            placed.extend(locate(&path, &text, diagnostics));
        }
        placed
    }
}

/// The string, heredoc or template whose JSON holds `span`.
fn host_of(tree: &Tree, span: Span) -> Option<Node<'_>> {
    tree.nodes().find(|node| node.span().contains(span) && node.may_hold_json())
}

fn fix_for(node: Node<'_>, decision: &Decision) -> Option<Fix> {
    let (start, end) = (node.span().start(), node.span().end());
    match decision {
        Decision::Permute(order) => Slots::of(node).permute(order),
        Decision::Wrap => {
            Some(Fix::new(node.span(), vec![Edit::insert(start, "sort("), Edit::insert(end, ")")]))
        }
    }
}
