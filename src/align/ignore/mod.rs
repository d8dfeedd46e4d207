//! `--ignore-changes`: leaving to their other owner the arguments that differ in a resource.

mod paths;

use std::collections::BTreeMap;
use std::path::Path;

use super::editor::{Editor, Remark};
use super::evaluation::{Evaluation, differing_defaults};
use super::readers::{NO_BLOCK, SourceObject};
use super::{AlignedFile, Alignment, PlanError};
use crate::compare::{Rows, merged_from};
use crate::diagnostic::Level;
use crate::diff::Resource;
use crate::edit::{self, Addition, Fix, enclosed};
use crate::eval::{Shape, Spot};
use crate::lang::{address_in, is_within};
use crate::syntax::{Kind, Node};
use crate::tfjson::{PlanIndex, ReadError, Redactor};
use crate::workspace::FileError;
use paths::{IgnoredPath, PathFinder};

const GRANTS_ACCESS: &str = "it is an IAM policy, binding or attachment, or holds one, where ignoring changes would \
                             hide a grant made by hand; give it one owner instead";

/// One instance of a block in one plan, with what differs in it.
struct Differing<'o> {
    plan: usize,
    object: &'o SourceObject<'o>,
    paths: Vec<IgnoredPath>,
}

pub fn ignore_changes<'a>(
    editor: &'a Editor<'a>,
    indexes: &'a [PlanIndex<'a>],
) -> Result<Alignment, PlanError> {
    let evaluation = Evaluation::of(editor, indexes, None)?;
    if !evaluation.constraints.unreadable.is_empty() {
        return Ok(Alignment { errors: evaluation.constraints.unreadable, ..Alignment::default() });
    }
    let named =
        evaluation.plans.iter().flat_map(|plan| &plan.objects).filter(|it| it.is_named && it.is_changed());
    let mut by_block: BTreeMap<_, Vec<_>> = named.map(|object| (block_key(object), Vec::new())).collect();
    let mut notes = Notes::default();
    for (plan, evaluated) in evaluation.plans.iter().enumerate() {
        let redactor = Redactor::of_plan(indexes[plan].plan).map_err(|error| (plan, error))?;
        for object in evaluated.objects.iter().filter(|object| object.resource.is_some()) {
            if let Some(instances) = by_block.get_mut(&block_key(object)) {
                let paths =
                    differing_paths(editor, object, &redactor, &mut notes).map_err(|error| (plan, error))?;
                instances.push(Differing { plan, object, paths });
            }
        }
    }
    let mut fixes = BTreeMap::<&Path, Vec<Fix>>::new();
    for instances in by_block.values() {
        let Some(first) = instances.iter().map(|it| it.object).find(|object| object.is_named) else {
            continue;
        };
        match fix_block(editor, &evaluation, first, instances, &mut notes) {
            Ok(Some((block, fix))) => fixes.entry(&block.path).or_default().push(fix),
            Ok(None) => {}
            Err(reason) => notes.leave(first, None, &reason),
        }
    }
    let mut alignment =
        Alignment { remarks: editor.locate(notes.remarks), declined: notes.declined, ..Alignment::default() };
    for (path, fixes) in fixes {
        match editor.with_tree(path, |tree| {
            Ok::<_, edit::Unverified>((tree.text().clone(), edit::apply(tree, &fixes)?.text().clone()))
        }) {
            Some(Ok((old, new))) => {
                let disclosure = evaluation.constraints.sensitive.disclosure(path, &old, &new);
                alignment.files.push(AlignedFile { real_path: path.into(), old, new, disclosure });
            }
            Some(Err(error)) => alignment.errors.push(FileError::new(path, error.to_string())),
            None => {}
        }
    }
    Ok(alignment)
}

fn block_key<'o>(object: &'o SourceObject<'_>) -> Result<(&'o Path, usize), &'o str> {
    object.block.as_ref().map(|block| (&*block.path, block.span.start())).ok_or(&object.address)
}

#[derive(Default)]
struct Notes {
    remarks: Vec<Remark>,
    declined: Vec<(String, String)>,
}

impl Notes {
    fn leave(&mut self, object: &SourceObject<'_>, path: Option<&IgnoredPath>, reason: &str) {
        let name = |inside: Option<&str>| {
            inside.map_or_else(|| object.address.clone(), |it| address_in(&object.address, it))
        };
        let message = format!("{} is left alone: {reason}", name(path.map(|path| &*path.text)));
        self.remarks.push((object.block.clone(), Level::LeftAlone, message));
        if object.block.is_some() {
            self.declined
                .push((name(path.and_then(|path| path.pattern.split('.').next())), reason.to_owned()));
        }
    }
}

fn differing_paths(
    editor: &Editor<'_>,
    object: &SourceObject<'_>,
    redactor: &Redactor,
    notes: &mut Notes,
) -> Result<Vec<IgnoredPath>, ReadError> {
    if !object.is_changed() {
        return Ok(Vec::new());
    }
    let (change, resource_type) = (object.concealed(redactor)?, object.resource_type());
    for (name, reason) in differing_defaults(&change).into_iter().filter(|_| object.is_named) {
        let path = IgnoredPath { text: name.into(), pattern: name.into(), ..IgnoredPath::default() };
        notes.leave(object, Some(&path), &reason);
    }
    let rows = Rows::of(editor.options.catalog, resource_type);
    let root = Resource { rows: &rows, sides: [&change.before, &change.after] }.root();
    let mut finder = PathFinder { resource_type, rows: &rows, found: Vec::new() };
    let mut find = |body: Option<Node<'_>>| finder.attributes(&IgnoredPath::default(), body, &root);
    let in_source = object.block.as_ref().and_then(|block| {
        editor.with_node(block, |node, _| {
            find(node.children().last());
            Some(())
        })
    });
    if in_source.is_none() {
        find(None);
    }
    let is_written = |name: &str| matches!(&object.shape, Shape::Map(members) if members.contains_key(name));
    let holds_secret = |text: &str| {
        let mut blanked = text.to_owned();
        redactor.blank_text(&mut blanked, &[]);
        blanked != text
    };
    let mut paths = finder.found;
    paths.retain(|path| {
        let argument = path.pattern.split('.').next().unwrap_or_default();
        merged_from(argument).is_none()
            && (is_written(argument) || object.unset_may_differ(argument))
            && !holds_secret(&path.text)
    });
    // Null against empty shows only beside another difference, unless it is the only one.
    if !paths.iter().all(|path| path.is_empty) {
        paths.retain(|path| !path.is_empty);
    }
    Ok(paths)
}

/// The fix for the block of `first`, which all of `instances` share.
fn fix_block<'o>(
    editor: &Editor<'_>,
    evaluation: &Evaluation<'_>,
    first: &'o SourceObject<'o>,
    instances: &[Differing<'_>],
    notes: &mut Notes,
) -> Result<Option<(&'o Spot, Fix)>, String> {
    if let Some(call) = &first.remote_call {
        return Err(format!("{call} is not a local module, and `lifecycle` cannot be set from outside"));
    }
    let block = first.block.as_ref().ok_or(NO_BLOCK)?;
    editor.check_file(block, &evaluation.constraints, "the resource")?;
    if first.is_overridden {
        return Err("an override file changes its block".into());
    }
    if let Some(call) = evaluation.constraints.shared_files.get(&*block.path) {
        return Err(format!("{call} may share its module and need these arguments managed"));
    }
    let mut wanted = BTreeMap::new();
    for Differing { object, paths, .. } in instances.iter().filter(|it| it.object.is_named) {
        for path in paths {
            match objection(path, instances, evaluation.plans.len()) {
                Some(reason) => notes.leave(object, Some(path), &reason),
                None => _ = wanted.insert(path.text.as_str(), path),
            }
        }
    }
    let Some(present) = editor.with_node(block, |node, _| ignored_in(node)) else { return Ok(None) };
    let all: Vec<_> = wanted.keys().copied().collect();
    wanted.retain(|text, _| {
        !present.iter().any(|outer| is_within(text, outer))
            && !all.iter().any(|outer| outer != text && is_within(text, outer))
    });
    if wanted.is_empty() {
        return Ok(None);
    }
    let texts: Vec<_> = wanted.keys().copied().collect();
    let fix = editor
        .with_node(block, |node, _| lifecycle_fix(node, &texts))
        .ok_or("its `lifecycle` block cannot be extended")?;
    let mut remark = |level, message| notes.remarks.push((Some(block.clone()), level, message));
    remark(Level::Change, format!("{} now ignores changes to {}", first.address, texts.join(", ")));
    for (text, path) in wanted {
        let guard = path.guard_name.map(|it| ("is", it)).or(path.inner_guard_name.map(|it| ("holds", it)));
        if let Some((verb, setting)) = guard {
            remark(
                Level::Warning,
                format!("{text} {verb} {setting}; from now on no plan shows it if someone opens it"),
            );
        }
        if path.is_widened {
            remark(
                Level::Warning,
                format!(
                    "{text} is ignored whole, as no path names just what differs; no plan will show your edits in it either"
                ),
            );
        }
        if path.may_cover_object {
            remark(
                Level::Warning,
                format!(
                    "if {text} is in an object and not a map, all of that is ignored; write the key after a dot"
                ),
            );
        }
        if path.is_guess {
            remark(
                Level::Warning,
                format!("if Terraform says that {text} indexes a set, cut it before that index"),
            );
        }
    }
    Ok(Some((block, fix)))
}

/// `lifecycle` holds for every instance of a block, so each must be named or differ there too, in every plan.
fn objection(path: &IgnoredPath, instances: &[Differing<'_>], plans: usize) -> Option<String> {
    if path.grants_access {
        return Some(GRANTS_ACCESS.into());
    }
    let differs = |it: &Differing<'_>| {
        it.paths.iter().any(|own| is_within(&own.text, &path.text) || is_within(&path.text, &own.text))
    };
    let is_wanted_in = |plan| instances.iter().any(|it| it.plan == plan && it.object.is_named && differs(it));
    let other =
        instances.iter().find(|it| !(differs(it) || (it.object.is_named && is_wanted_in(it.plan))))?;
    let plan = if plans > 1 { format!(" in plan {}", other.plan + 1) } else { String::new() };
    let advice = if other.object.is_named { "" } else { "; to ignore it there too, add that as a --target" };
    Some(format!(
        "its instances or the plans disagree: {}{plan} does not differ there{advice}",
        other.object.address
    ))
}

/// The paths that a resource ignores; `None` if it ignores `all`.
fn ignored_in(resource: Node<'_>) -> Option<Vec<String>> {
    let Some(list) = resource.blocks("lifecycle").find_map(|block| block.attribute("ignore_changes")) else {
        return Some(Vec::new());
    };
    // Before Terraform 0.12 the paths were quoted.
    let text = |item: Node<'_>| item.constant_string().unwrap_or_else(|| item.lossy_source()).into_owned();
    if list.kind() == Kind::List { Some(list.children().map(text).collect()) } else { None }
}

fn lifecycle_fix(resource: Node<'_>, paths: &[&str]) -> Option<Fix> {
    let append = |container: Node<'_>, texts: Vec<String>, is_block| {
        let after = container.children().count().checked_sub(1);
        let additions: Vec<_> = texts.into_iter().map(|text| Addition { after, text, is_block }).collect();
        edit::change_members(container, &[], &additions)
    };
    let argument = format!("ignore_changes = [{}]", paths.join(", "));
    let Some(lifecycle) = resource.blocks("lifecycle").next() else {
        return append(
            resource.children().last()?,
            vec![enclosed("lifecycle {", [argument].into_iter(), "}")],
            true,
        );
    };
    match lifecycle.attribute("ignore_changes") {
        Some(list) => append(list, paths.iter().map(|path| (*path).to_owned()).collect(), false),
        None => append(lifecycle.children().last()?, vec![argument], false),
    }
}
