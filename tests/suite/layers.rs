//! Imports run one way, as docs/architecture.md says.

use std::collections::BTreeSet;

use crate::support::{files_below, project_path};

/// A module may use those in the rows before its own. The commands share a row, so none uses another.
const LAYERS: &[&[&str]] = &[
    &["text", "budget"],
    &["value"],
    &["syntax"],
    &["edit"],
    &["catalog"],
    &["region"],
    &["iam"],
    &["lang"],
    &["access"],
    &["compare"],
    &["workspace"],
    &["tfjson"],
    &["diff"],
    &["paths"],
    &["readers", "eval"],
    &["diagnostic"],
    &["format", "plan", "state", "align"],
    &["project"],
    &["cli"],
    &["fuzz"],
];

fn rank(module: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| layer.contains(&module))
}

/// The first names of the paths in `a::b` or `{a::{b, c}, d}`.
fn first_names(path: &str) -> Vec<&str> {
    fn name(text: &str) -> &str {
        text.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_' && c != '*').next().unwrap()
    }
    if !path.starts_with('{') {
        return vec![name(path)];
    }
    let (mut names, mut depth) = (Vec::new(), 0);
    for (at, character) in path.char_indices() {
        depth += i32::from(character == '{') - i32::from(character == '}');
        if depth == 0 {
            break;
        }
        if depth == 1 && matches!(character, '{' | ',') {
            names.push(name(&path[at + 1..]));
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

/// What the file at `path` below `src` takes from the crate's root, through `crate::` or a chain of `super::`.
fn imports<'t>(path: &str, text: &'t str) -> BTreeSet<&'t str> {
    let depth = path.trim_end_matches("/mod.rs").split('/').count();
    // Unit tests are a module of their own at the end of a file, one level deeper.
    let (code, tests) = text.split_once("mod tests {").unwrap_or((text, ""));
    let mut names = BTreeSet::new();
    for (text, depth) in [(code, depth), (tests, depth + 1)] {
        for root in ["crate::".to_owned(), "super::".repeat(depth)] {
            names.extend(text.match_indices(&root).flat_map(|(at, _)| first_names(&text[at + root.len()..])));
        }
    }
    names
}

#[test]
fn every_form_of_import_is_seen() {
    let seen = |path, text| Vec::from_iter(imports(path, text));
    assert_eq!(seen("a/b.rs", "use crate::{\n  cli::{x, y},\n  plan,\n};"), ["cli", "plan"]);
    assert_eq!(seen("a/b.rs", "use super::sibling; let x = super::super::cli::run();"), ["cli"]);
    assert_eq!(seen("a/mod.rs", "use super::{cli, plan::x}; mod tests { use super::*; }"), ["cli", "plan"]);
}

/// The imports of the file at `path` below `src` that go up or sideways.
fn wrong_imports(path: &str, text: &str) -> Vec<String> {
    let module = path.split(['/', '.']).next().unwrap();
    let own_rank = rank(module).unwrap_or_else(|| panic!("`{module}` is in no layer"));
    let is_wrong = |import: &&str| *import != module && rank(import).is_none_or(|rank| rank >= own_rank);
    imports(path, text)
        .into_iter()
        .filter(is_wrong)
        .map(|import| format!("{path} imports {import}"))
        .collect()
}

#[test]
fn an_import_from_above_or_from_another_command_is_wrong() {
    assert_eq!(
        wrong_imports("align/a.rs", "use crate::{align::b, cli::c, plan::d, text::e};"),
        ["align/a.rs imports cli", "align/a.rs imports plan"]
    );
    assert_eq!(wrong_imports("text/mod.rs", "use super::value;"), ["text/mod.rs imports value"]);
}

#[test]
fn a_module_imports_only_from_lower_layers() {
    let mut faults = Vec::new();
    for (path, text) in files_below(&project_path("src")) {
        if path.ends_with(".rs") && !matches!(&*path, "lib.rs" | "main.rs") {
            faults.extend(wrong_imports(&path.replace('\\', "/"), &String::from_utf8(text).unwrap()));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
