//! Whether a file's name, written somewhere, goes only where the paths made of it are evaluated.

use std::path::Path;

use crate::analysis::uses::{Change, Effect, Flow, Route, Step, Tracer};
use crate::syntax::{Kind, Node, Part};
use crate::workspace::{FileKind, Workspace};

/// Whether something other than a call such as `file()` may open the path that `node` gives.
pub fn may_be_opened<'a>(
    workspace: &Workspace<'a>,
    tracer: &Tracer<'a>,
    file: &Path,
    node: Node<'_>,
) -> bool {
    let mut flow =
        Flow { steps: vec![Step::Derived], is_file_name: true, reaches_further: true, ..Flow::default() };
    let exit = flow.climb(node, None);
    let route = Route { searches_repository: true, ..Route::new(flow, Change::Order) };
    tracer.readers(&workspace.module_of(file), file, &exit, route).0.effect != Effect::Nothing
}

/// Whether `file` mentions `name` in a way that may use the bytes of the file at `named`.
pub fn mention_may_open<'a>(
    workspace: &Workspace<'a>,
    tracer: &Tracer<'a>,
    file: &Path,
    named: &Path,
) -> bool {
    let is_prose =
        file.extension().is_some_and(|it| ["md", "markdown", "rst", "adoc"].iter().any(|prose| it == *prose));
    if !matches!(FileKind::of(file), FileKind::Configuration | FileKind::Terragrunt | FileKind::Variables) {
        return !is_prose
            && workspace
                .files()
                .read(file)
                .is_ok_and(|text| may_name(&String::from_utf8_lossy(&text), named));
    }
    let source = workspace.file(file);
    let Ok(tree) = source.tree() else { return true };
    let mentions = |node: &Node<'_>| {
        matches!(node.kind(), Kind::String | Kind::Heredoc)
            && node.parent().is_some_and(|parent| parent.kind() != Kind::Block)
            && node.parts().into_iter().any(|part| matches!(part, Part::Literal(span) if may_name(&tree.text().lossy(span.range()), named)))
    };
    tree.nodes().filter(mentions).any(|node| may_be_opened(workspace, tracer, file, node))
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
