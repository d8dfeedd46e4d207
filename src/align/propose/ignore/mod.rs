//! `--ignore-changes`: leaving to their other owner the arguments that differ in a resource.

mod paths;

use std::collections::BTreeMap;
use std::path::Path;

use super::{Ignored, Note, Proposal, Proposals};
use crate::align::edits::{Operation, SourceEdit};
use crate::align::evaluation::{Instance, Source, SourceObject};
use crate::align::{PlanError, Reason};
use crate::compare::merged_from;
use crate::diagnostic::Level;
use crate::eval::{Shape, Spot};
use crate::lang::{ValuePath, is_within};
use crate::syntax::{Kind, Node};
use paths::{IgnoredPath, PathFinder};

/// One instance of a block in one plan, with what differs in it.
struct Differing<'s> {
    instance: Instance<'s>,
    paths: Vec<IgnoredPath>,
}

pub fn ignore_changes<'a>(source: &'a Source<'a>) -> Result<Proposals, PlanError> {
    let named = source.selected_changes().map(|id| source.object(id)).filter(|object| object.is_named);
    let mut by_block: BTreeMap<_, Vec<_>> = named.map(|object| (block_key(object), Vec::new())).collect();
    for id in source.ids() {
        if let Some(instances) = by_block.get_mut(&block_key(source.object(id))) {
            let instance = source.instance(id)?.concealed();
            instances.push(Differing { paths: differing_paths(source, &instance), instance });
        }
    }
    let mut proposals = Proposals::default();
    for instances in by_block.values() {
        propose_for_block(source, instances, &mut proposals);
    }
    Ok(proposals)
}

fn block_key<'o>(object: &'o SourceObject<'_>) -> Result<(&'o Path, usize), &'o str> {
    object.block.as_ref().map(|block| (&*block.path, block.span.start())).ok_or(&object.address)
}

fn differing_paths(source: &Source<'_>, instance: &Instance<'_>) -> Vec<IgnoredPath> {
    let object = instance.object;
    if !object.is_changed() {
        return Vec::new();
    }
    let find = |body: Option<Node<'_>>| {
        let resource_type = object.resource_type();
        let mut finder = PathFinder { resource_type, rows: &instance.rows, found: Vec::new() };
        finder.attributes(&IgnoredPath::default(), body, &instance.root());
        finder.found
    };
    let in_source = |block| source.editor.with_node(block, |node, _| Some(find(node.children().last())));
    let mut paths = object.block.as_ref().and_then(in_source).unwrap_or_else(|| find(None));
    let is_written = |name: &str| matches!(&object.shape, Shape::Map(members) if members.contains_key(name));
    let holds_secret = |text: &str| instance.evidence.redactor.blank_text(&mut text.to_owned(), &[]);
    paths.retain(|ignored| {
        let argument = ignored.path.argument();
        merged_from(argument).is_none()
            && (is_written(argument) || object.unset_may_differ(argument))
            && !holds_secret(&ignored.text)
    });
    // Null against empty shows only beside another difference, unless it is the only one.
    if !paths.iter().all(|path| path.is_empty) {
        paths.retain(|path| !path.is_empty);
    }
    paths
}

/// `instances` are all that share one block.
fn propose_for_block(source: &Source<'_>, instances: &[Differing<'_>], proposals: &mut Proposals) {
    let named = || instances.iter().filter(|it| it.instance.object.is_named);
    let Some(first) = named().next().map(|it| &it.instance) else { return };
    for (subject, reason) in named().flat_map(|it| it.instance.differing_defaults()) {
        proposals.refuse(subject, first.object.block.as_ref(), reason);
    }
    let whole = first.subject(&ValuePath::default());
    let block = match editable_block(first.object) {
        Ok(block) => block,
        Err(reason) => return proposals.refuse(whole, first.object.block.as_ref(), reason),
    };
    let mut wanted = BTreeMap::new();
    let mut covered = Vec::new();
    for Differing { instance, paths } in named() {
        for ignored in paths {
            match objection(source, ignored, instances) {
                Some(reason) => proposals.refuse(instance.subject(&ignored.path), Some(block), reason),
                None => {
                    wanted.insert(ignored.text.as_str(), ignored);
                    let covers_more = ignored.is_widened || ignored.may_cover_object;
                    covered.push(Ignored { subject: instance.subject(&ignored.path), covers_more });
                }
            }
        }
    }
    let Some(present) = source.editor.with_node(block, |node, _| ignored_in(node)) else { return };
    let all: Vec<_> = wanted.keys().copied().collect();
    wanted.retain(|text, _| {
        !present.iter().any(|outer| is_within(text, outer))
            && !all.iter().any(|outer| outer != text && is_within(text, outer))
    });
    if wanted.is_empty() {
        return;
    }
    let texts: Vec<_> = wanted.keys().map(|text| text.to_string()).collect();
    let note = |level, name: &str, predicate| Note { at: block.clone(), level, name: name.into(), predicate };
    let mut notes =
        vec![note(Level::Change, &whole.name, format!("now ignores changes to {}", texts.join(", ")))];
    for (text, ignored) in wanted {
        notes.extend(warnings(ignored).map(|warning| note(Level::Warning, text, warning)));
    }
    proposals.made.push(Proposal {
        object: first.id,
        subject: whole,
        edits: vec![SourceEdit { spot: block.clone(), operation: Operation::Ignore(texts) }],
        effects: Vec::new(),
        ignored: covered,
        notes,
        by_hand: Vec::new(),
    });
}

fn editable_block<'o>(object: &'o SourceObject<'_>) -> Result<&'o Spot, Reason> {
    match (&object.remote_call, &object.block) {
        (Some(call), _) => Err(Reason::RemoteLifecycle { call: call.address.clone() }),
        (None, None) => Err(Reason::NoBlock),
        (None, Some(_)) if object.is_overridden => Err(Reason::Overridden),
        (None, Some(block)) => Ok(block),
    }
}

fn warnings(ignored: &IgnoredPath) -> impl Iterator<Item = String> {
    let own_guard = ignored.guard_name.map(|setting| format!("is {setting}"));
    let guard = own_guard.or(ignored.inner_guard_name.map(|setting| format!("holds {setting}")));
    let cautions = [
        (
            ignored.is_widened,
            "is ignored whole, as no path names just what differs; no plan will show your edits in it either",
        ),
        (
            ignored.may_cover_object,
            "may be in an object and not a map, and then all of that is ignored; if so, write the key after a dot",
        ),
        (ignored.is_guess, "may index a set; if Terraform says so, cut it before that index"),
    ];
    let cautions = cautions.into_iter().filter(|(applies, _)| *applies).map(|(_, text)| text.to_owned());
    guard
        .map(|it| format!("{it}; from now on no plan shows it if someone opens it"))
        .into_iter()
        .chain(cautions)
}

/// `lifecycle` holds for every instance of a block, so each must be named or differ there too, in every plan.
fn objection(source: &Source<'_>, ignored: &IgnoredPath, instances: &[Differing<'_>]) -> Option<Reason> {
    if ignored.grants_access {
        return Some(Reason::HidesGrant);
    }
    let differs = |it: &Differing<'_>| {
        it.paths.iter().any(|own| own.path.is_within(&ignored.path) || ignored.path.is_within(&own.path))
    };
    let is_named = |it: &Differing<'_>| it.instance.object.is_named;
    let is_wanted_in =
        |plan| instances.iter().any(|it| it.instance.id.plan == plan && is_named(it) && differs(it));
    let agrees = |it: &&Differing<'_>| differs(it) || (is_named(it) && is_wanted_in(it.instance.id.plan));
    let other = instances.iter().find(|it| !agrees(it))?;
    let instance = source.in_plan(&other.instance.object.address, other.instance.id);
    Some(Reason::QuietInstance { instance, is_named: is_named(other) })
}

/// The paths that a resource ignores; `None` if it ignores `all`.
pub fn ignored_in(resource: Node<'_>) -> Option<Vec<String>> {
    let Some(list) = resource.blocks("lifecycle").find_map(|block| block.attribute("ignore_changes")) else {
        return Some(Vec::new());
    };
    // Before Terraform 0.12 the paths were quoted.
    let text = |item: Node<'_>| item.constant_string().unwrap_or_else(|| item.lossy_source()).into_owned();
    if list.kind() == Kind::List { Some(list.children().map(text).collect()) } else { None }
}
