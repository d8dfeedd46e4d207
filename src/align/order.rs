//! Copying the API's order: from what the readers of each list need to verified edits, and the words for them.

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashMap;

use super::constraints::{Constraints, Decision, ListReader, Need, Request};
use super::editor::{Editor, Remark};
use super::{AlignedFile, Alignment, Disclosure, PlanError, STALE, readers};
use crate::diagnostic::Level;
use crate::edit::{self, AMBIGUOUS, Edit, Fix, Slots, Unverified};
use crate::eval::Spot;
use crate::syntax::{Node, Tree};
use crate::tfjson::PlanIndex;
use crate::workspace::FileError;

const SKIP_COMMENT: &str = "# tfnorm: skip (the order that the API returns)";

const CAUTION: &str =
    "; caution: the catalogue does not know whether this order has a meaning, so check that it has none";

struct Reorderer<'r, 'e> {
    constraints: &'r Constraints,
    editor: &'r Editor<'e>,
    remarks: Vec<Remark>,
    alignment: Alignment,
}

/// A fix on which all readers agree, with the requests that it serves.
struct Agreed<'r> {
    spot: &'r Spot,
    fix: Fix,
    requests: Vec<&'r Request>,
}

pub fn align_order<'a>(editor: &'a Editor<'a>, indexes: &'a [PlanIndex<'a>]) -> Result<Alignment, PlanError> {
    let mut constraints = Constraints::default();
    for (number, index) in indexes.iter().enumerate() {
        let evaluator = editor.evaluator(index);
        readers::search(&evaluator, index, (number, indexes.len()), editor.options, &mut constraints)
            .map_err(|error| (number, error))?;
    }
    if !constraints.unreadable.is_empty() {
        // A file that cannot be read may hold a reader of any list.
        return Ok(Alignment { errors: constraints.unreadable, ..Alignment::default() });
    }
    let mut reorderer =
        Reorderer { constraints: &constraints, editor, remarks: Vec::new(), alignment: Alignment::default() };
    for (reader, reason) in &constraints.left {
        reorderer.leave(reader.block.as_ref(), reader, reason);
    }
    let mut by_file = BTreeMap::<&Path, Vec<Agreed<'_>>>::new();
    for change in reorderer.agreed_changes() {
        by_file.entry(&change.spot.path).or_default().push(change);
    }
    for (path, changes) in by_file {
        if let Some(Err(error)) = editor.with_tree(path, |tree| reorderer.apply(path, tree, &changes)) {
            reorderer.alignment.errors.push(FileError::new(path, error.to_string()));
        }
    }
    Ok(Alignment { remarks: editor.locate(reorderer.remarks), ..reorderer.alignment })
}

impl<'r> Reorderer<'r, '_> {
    fn leave(&mut self, spot: Option<&Spot>, reader: &ListReader, reason: &str) {
        self.remarks.push((
            spot.cloned(),
            Level::LeftAlone,
            format!("{} is left alone: {reason}", reader.name),
        ));
        if reader.block.is_some() && reason != STALE {
            self.alignment.declined.push((reader.name.clone(), reason.to_owned()));
        }
    }

    /// The fixes that grant whole requests.
    fn agreed_changes(&mut self) -> Vec<Agreed<'r>> {
        let mut requested = HashMap::<&Spot, Vec<(&ListReader, &Need)>>::default();
        for request in &self.constraints.requests {
            for (spot, need) in &request.spots {
                requested.entry(spot).or_default().push((&request.reader, need));
            }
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

    fn fix(&self, spot: &Spot, requested: &[(&ListReader, &Need)]) -> Result<Fix, String> {
        self.editor.check_file(spot, self.constraints, "the list")?;
        let decision = self.constraints.decide(spot, requested)?;
        self.editor.with_node(spot, |node, _| fix_for(node, &decision)).ok_or_else(|| AMBIGUOUS.to_owned())
    }

    fn apply(&mut self, path: &Path, tree: &Tree, changes: &[Agreed<'_>]) -> Result<(), Unverified> {
        let (aligned, moved) = edit::apply_tracking(tree, changes.iter().map(|change| &change.fix))?;
        let rewrites = (self.editor.options.formatter_rewrites)(path, aligned.text()).into_iter();
        let undone = rewrites.filter(|it| it.moves_items && moved.binary_search(&it.span.start()).is_ok());
        let undone: Vec<_> = undone.map(|rewrite| rewrite.span).collect();
        let (new, advice) = self.editor.guard(changes[0].spot, aligned, &undone, SKIP_COMMENT)?;
        let mut disclosure = self.constraints.sensitive.disclosure(path, tree.text(), &new);
        if changes.iter().flat_map(|change| &change.requests).any(|request| request.reader.is_sensitive) {
            disclosure = Disclosure::Nothing;
        }
        self.alignment.files.push(AlignedFile {
            real_path: path.into(),
            old: tree.text().clone(),
            new,
            disclosure,
        });
        self.remarks.extend(changes.iter().map(explain).chain(advice));
        Ok(())
    }
}

fn explain(Agreed { spot, requests, .. }: &Agreed<'_>) -> Remark {
    let mut names: Vec<_> = requests.iter().map(|request| request.reader.name.as_str()).collect();
    names.dedup();
    let others = if names.len() > 1 { format!(" and {} more", names.len() - 1) } else { String::new() };
    let is_wrap = requests.iter().any(|request| matches!(request.spots[..], [(_, Need::Sort(_))]));
    let how = if is_wrap { "is wrapped in sort(), which gives" } else { "takes" };
    let caution = if requests.iter().all(|request| request.reader.has_known_order) { "" } else { CAUTION };
    (Some((*spot).clone()), Level::Change, format!("{}{others} {how} the API's order{caution}", names[0]))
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
