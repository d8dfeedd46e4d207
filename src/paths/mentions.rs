//! Where a file's name goes: only into calls whose paths are evaluated, or also to something else that may open it.

use std::path::Path;

use crate::readers::{Change, Flow, Readers, Route, Step, Tracer};
use crate::syntax::{Kind, Node, Part};
use crate::workspace::{FileKind, Workspace, file_name_of};

/// Who takes the path that `node` gives. Any that may open it unseen forbids.
pub fn takers<'a>(workspace: &Workspace<'a>, tracer: &Tracer<'a>, file: &Path, node: Node<'_>) -> Readers {
    let mut flow =
        Flow { steps: vec![Step::Derived], is_file_name: true, reaches_further: true, ..Flow::default() };
    let exit = flow.climb(node, None);
    let route = Route { searches_repository: true, ..Route::new(flow, Change::Order) };
    tracer.readers(&workspace.module_of(file), file, &exit, route).0
}

/// The same for every place where `file` has the name of the file at `named`.
pub fn takers_of_mentions<'a>(
    workspace: &Workspace<'a>,
    tracer: &Tracer<'a>,
    file: &Path,
    named: &Path,
) -> Readers {
    let (mut found, source) = (Readers::default(), workspace.file(file));
    let is_hcl =
        matches!(source.kind(), FileKind::Configuration | FileKind::Terragrunt | FileKind::Variables);
    if is_hcl && let Ok(tree) = source.tree() {
        let has_name = |part: Part<'_>| matches!(part, Part::Literal(span) if may_name(&tree.text().lossy(span.range()), named));
        let mentions = |node: &Node<'_>| {
            matches!(node.kind(), Kind::String | Kind::Heredoc)
                && node.parent().is_some_and(|parent| parent.kind() != Kind::Block)
                && node.parts().into_iter().any(has_name)
        };
        tree.nodes().filter(mentions).for_each(|node| found.merge(&takers(workspace, tracer, file, node)));
    } else if !opens_nothing(file)
        && source.text().ok().is_none_or(|text| may_name(&String::from_utf8_lossy(text), named))
    {
        found.forbid(|| "a script may open it".into());
    }
    found
}

/// Whether the file is prose, or a state, which has the names that `fileset` found.
fn opens_nothing(file: &Path) -> bool {
    let name = file_name_of(file).to_string_lossy();
    [".md", ".markdown", ".rst", ".adoc", ".tfstate", ".tfstate.backup"].iter().any(|end| name.ends_with(end))
}

/// Whether the text has the file's name, other than behind the name of another folder, as in `/other/a.json`.
fn may_name(text: &str, file: &Path) -> bool {
    let lowercase =
        |part: Option<&std::ffi::OsStr>| part.unwrap_or_default().to_string_lossy().to_lowercase();
    let (name, folder) = (lowercase(file.file_name()), lowercase(file.parent().and_then(Path::file_name)));
    let is_in_name = |character: char| character.is_alphanumeric() || "_-".contains(character);
    let text = text.to_lowercase();
    text.match_indices(&name).any(|(offset, _)| {
        let before = &text[..offset];
        let Some(path) = before.strip_suffix('/') else { return !before.ends_with(is_in_name) };
        let start = path.trim_end_matches(is_in_name);
        !start.ends_with('/') || start.len() == path.len() || path[start.len()..] == folder
    })
}
