//! From the ballot to verified edits, and the words that explain them.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use foldhash::HashMap;

use super::ballot::{Ballot, Decision, Request, Vote};
use super::{AlignedFile, Alignment, Disclosure, Options, Remark};
use crate::analysis::eval::{Documents, Spot};
use crate::edit::{self, AMBIGUOUS, Edit, Fix, Slots, Unverified};
use crate::format::Level;
use crate::syntax::{Kind, Node, Tree};
use crate::text::{LineIndex, Span, Text, line_end, line_start};
use crate::workspace::{FileError, FileKind, Workspace, is_download_folder};

const SKIP_COMMENT: &str = "# tfnorm: skip (the order that the API returns)";

const CAUTION: &str =
    "; caution: the catalogue does not know whether this order has a meaning, so check that it has none";

struct Rewriter<'r> {
    ballot: &'r Ballot,
    workspace: &'r Workspace<'r>,
    documents: &'r Documents,
    options: &'r Options<'r>,
    /// Placed once all are known, so that each file's lines are counted once.
    remarks: Vec<(Option<&'r Spot>, Level, String)>,
}

pub fn rewrite<'r>(
    ballot: &'r Ballot,
    workspace: &'r Workspace<'r>,
    documents: &'r Documents,
    options: &'r Options<'r>,
) -> Alignment {
    let mut rewriter = Rewriter { ballot, workspace, documents, options, remarks: Vec::new() };
    for (voter, reason) in &ballot.left {
        rewriter.remarks.push((
            voter.block.as_ref(),
            Level::LeftAlone,
            format!("{} is left alone: {reason}", voter.name),
        ));
    }
    let mut by_file = BTreeMap::<&Path, Vec<(&Spot, Fix, Vec<&Request>)>>::new();
    for change in rewriter.agreed_changes() {
        by_file.entry(&change.0.path).or_default().push(change);
    }
    let mut alignment = Alignment::default();
    for (path, changes) in by_file {
        let fixes: Vec<_> = changes.iter().map(|(_, fix, _)| fix).collect();
        match rewriter.with_tree(path, |tree| rewriter.apply(path, tree, &fixes)) {
            Some(Ok((old, new, is_unguarded))) => {
                let changed = changed_lines(&old, &new);
                let is_shown = |call: &Spot| {
                    *call.path == *path
                        && call.span.start() < changed.end()
                        && changed.start() < call.span.end()
                };
                let is_sensitive = ballot.secret_files.contains(path)
                    || ballot.sensitive_calls.iter().any(is_shown)
                    || changes
                        .iter()
                        .flat_map(|(.., requests)| requests)
                        .any(|request| request.voter.is_sensitive);
                let disclosure = match ballot.secrets.occur_in(&String::from_utf8_lossy(&old)) || is_sensitive
                {
                    true => Disclosure::Nothing,
                    false if ballot.source_has_secrets => Disclosure::ChangedLines,
                    false => Disclosure::WithContext,
                };
                alignment.files.push(AlignedFile { real_path: path.into(), old, new, disclosure });
                rewriter.explain(&changes, is_unguarded);
            }
            failure => alignment
                .errors
                .extend(failure.and_then(Result::err).map(|error| FileError::new(path, error.to_string()))),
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

    /// The fixes that grant whole requests, each with the requests that it serves.
    fn agreed_changes(&mut self) -> Vec<(&'r Spot, Fix, Vec<&'r Request>)> {
        let mut wishes = HashMap::<&Spot, (Vec<&Vote>, Vec<&Request>)>::default();
        for request in &self.ballot.requests {
            for (spot, vote) in &request.spots {
                let (votes, requests) = wishes.entry(spot).or_default();
                votes.push(vote);
                requests.push(request);
            }
        }
        let mut fixes: HashMap<_, _> =
            wishes.iter().map(|(spot, (votes, _))| (*spot, self.fix(spot, votes))).collect();
        let mut granted = HashMap::<&Spot, Vec<&Request>>::default();
        for request in &self.ballot.requests {
            match request.spots.iter().find_map(|(spot, _)| Some((spot, fixes.get(spot)?.as_ref().err()?))) {
                Some((spot, reason)) => self.remarks.push((
                    Some(spot),
                    Level::LeftAlone,
                    format!("{} is left alone: {reason}", request.voter.name),
                )),
                None => {
                    request.spots.iter().for_each(|(spot, _)| granted.entry(spot).or_default().push(request))
                }
            }
        }
        let mut changes: Vec<_> = granted
            .into_iter()
            .filter_map(|(spot, requests)| Some((spot, fixes.remove(spot)?.ok()?, requests)))
            .collect();
        changes.sort_by_key(|(spot, ..)| spot.span);
        changes
    }

    fn fix(&self, spot: &Spot, wishes: &[&Vote]) -> Result<Fix, String> {
        let below_root = spot.path.strip_prefix(self.options.root).ok();
        let is_downloaded = |path: &Path| path.iter().any(is_download_folder);
        if below_root.is_none_or(is_downloaded) {
            let place = if below_root.is_none() { "outside --source" } else { "in a downloaded module" };
            return Err(format!("the list is written {place}, so change it there yourself"));
        }
        if FileKind::of(&spot.path) == FileKind::JsonConfiguration {
            return Err("the list is written in JSON syntax, so change it there yourself".into());
        }
        let other_use = self.ballot.path_uses.iter().find(|(_, used)| used.pattern.may_cover(&spot.path));
        if let Some((file, _)) = other_use.filter(|_| self.documents.get(&spot.path).is_some()) {
            return Err(format!("{file} may also use the bytes of its file"));
        }
        let decision = self.ballot.decide(spot, wishes)?;
        let fix = self.with_tree(&spot.path, |tree| {
            if self.documents.get(&spot.path).is_none()
                && self.workspace.file(&spot.path).directives().fences(spot.span)
            {
                return Err("`# tfnorm: off` or `skip-file` protects it".to_owned());
            }
            let fix = match tree.find(spot.kind, spot.span) {
                Some(node) => fix_for(node, &decision),
                None => embedded_json(tree, spot.span)
                    .and_then(|json| fix_for(json.find(spot.kind, spot.span)?, &decision)),
            };
            fix.ok_or_else(|| AMBIGUOUS.to_owned())
        });
        fix.unwrap_or_else(|| Err("its file cannot be read".into()))
    }

    /// The old text, the new, and whether the formatter would undo a change that no comment can protect.
    fn apply(&self, path: &Path, tree: &Tree, fixes: &[&Fix]) -> Result<(Text, Text, bool), Unverified> {
        let (aligned, moved) = edit::apply_tracking(tree, fixes.iter().copied())?;
        let mut undone = (self.options.formatter_would_sort)(path, aligned.text());
        undone.retain(|span| moved.binary_search(&span.start()).is_ok());
        let is_hcl_file = aligned.root().kind() == Kind::Body;
        let guard = |span: &Span| {
            let around = [Kind::List, Kind::Body]
                .into_iter()
                .find_map(|kind| aligned.find(kind, *span))
                .or_else(|| host_of(&aligned, *span));
            edit::comment_above(around.filter(|_| is_hcl_file)?, SKIP_COMMENT)
        };
        let guards: Vec<_> = undone.iter().filter_map(guard).collect();
        let is_unguarded = guards.len() < undone.len();
        let guarded = if guards.is_empty() { aligned } else { edit::apply(&aligned, &guards)? };
        Ok((tree.text().clone(), guarded.text().clone(), is_unguarded))
    }

    fn explain(&mut self, changes: &[(&'r Spot, Fix, Vec<&Request>)], is_unguarded: bool) {
        for (spot, _, requests) in changes {
            let mut names: Vec<_> = requests.iter().map(|request| request.voter.name.as_str()).collect();
            names.dedup();
            let others =
                if names.len() > 1 { format!(" and {} more", names.len() - 1) } else { String::new() };
            let is_wrap = requests
                .iter()
                .flat_map(|request| &request.spots)
                .any(|(_, vote)| matches!(vote, Vote::Sort(_)));
            let how = if is_wrap { "is wrapped in sort(), which gives" } else { "takes" };
            let is_known = requests.iter().all(|request| request.voter.has_known_order);
            let caution = if is_known { "" } else { CAUTION };
            self.remarks.push((
                Some(spot),
                Level::Change,
                format!("{}{others} {how} the API's order{caution}", names[0]),
            ));
        }
        if let Some((spot, ..)) = changes.first().filter(|_| is_unguarded) {
            let path = spot.path.strip_prefix(self.options.root).unwrap_or(&spot.path).to_string_lossy();
            let escaped =
                path.chars().flat_map(|c| "*?[]{}!#\\".contains(c).then_some('\\').into_iter().chain([c]));
            let path = serde_json::Value::from(escaped.collect::<String>());
            let advice = format!(
                "the formatter would sort this file again; \
                 add this to tfnorm.toml in the source folder: exclude = [{path}]"
            );
            self.remarks.push((Some(spot), Level::Warning, advice));
        }
    }

    fn placed_remarks(mut self) -> Vec<Remark> {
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
            let mut lines = LineIndex::new(&text);
            placed.extend(group.iter().map(|(spot, level, message)| Remark {
                path: path.clone(),
                place: lines.locate(spot.map_or(0, |spot| spot.span.start())),
                level: *level,
                message: message.clone(),
            }));
        }
        placed
    }
}

/// The lines of `old` from the first that differs to the last.
fn changed_lines(old: &[u8], new: &[u8]) -> Span {
    let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    Span::new(line_start(old, head), line_end(old, old.len() - tail))
}

/// The string, heredoc or template whose JSON holds `span`.
fn host_of(tree: &Tree, span: Span) -> Option<Node<'_>> {
    tree.nodes().find(|node| node.span().contains(span) && node.may_hold_json())
}

fn embedded_json(tree: &Tree, span: Span) -> Option<Tree> {
    Tree::parse_embedded_json(host_of(tree, span)?).ok()
}

fn fix_for(node: Node<'_>, decision: &Decision) -> Option<Fix> {
    let Decision::Permute(order) = decision else {
        let span = node.span();
        return Some(Fix::new(
            span,
            vec![Edit::insert(span.start(), "sort("), Edit::insert(span.end(), ")")],
        ));
    };
    Slots::of(node).permute(order)
}
