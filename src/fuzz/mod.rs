//! What the fuzz targets in `tools/fuzz` call. Each function panics if a promise is broken.
//!
//! It stands in the crate because it calls private code, and is compiled only for tests and for fuzzing.

mod align;
mod evaluator;
mod one_file;
mod plan;
#[cfg(test)]
mod second_parser;

use std::path::Path;

pub use self::align::exercise as align;
pub use self::evaluator::exercise as evaluator;
use self::one_file::{OneFile, PATH};
pub use self::plan::exercise as plan;
use crate::catalog::Catalog;
use crate::format::{Formatter, Rule, Settings, Target};
use crate::paths::Index;
use crate::syntax::{Kind, Tree};
use crate::text::Text;
use crate::value::Value;

/// Every span lies inside its parent's, and every string decodes.
fn check_tree(tree: &Tree) {
    for node in tree.nodes() {
        assert!(node.parent().is_none_or(|parent| parent.span().contains(node.span())));
        assert!(tree.find(node.kind(), node.span()).is_some());
        if matches!(node.kind(), Kind::String | Kind::Heredoc) {
            assert!(node.decoded_as_written().len() <= 3 * node.source().len());
        }
    }
}

pub fn scanner(bytes: &[u8]) {
    for parse in [Tree::parse_hcl, Tree::parse_template] {
        match parse(Text::from(bytes.to_vec())) {
            Ok(tree) => check_tree(&tree),
            Err(error) => assert!(error.offset <= bytes.len()),
        }
    }
}

/// JSON as a file, a template, a quoted string and a value from a plan.
pub fn json(bytes: &[u8]) {
    let text = Text::from(bytes.to_vec());
    let quoted = Text::from([b"a = \"", bytes, b"\""].concat());
    let hosts = [Tree::parse_template(text.clone()), Tree::parse_hcl(quoted)];
    let strings = hosts.iter().flatten().flat_map(Tree::nodes).filter(|node| node.may_hold_json());
    strings
        .map(Tree::parse_embedded_json)
        .chain([Tree::parse_json(text)])
        .flatten()
        .for_each(|tree| check_tree(&tree));
    if let Some(value) = std::str::from_utf8(bytes).ok().and_then(|text| Value::parse(text).ok()) {
        assert_eq!(Value::parse(&value.to_string()).ok(), Some(value));
    }
}

/// A rewrite passes its own checks (it parses, keeps items and comments), and a fresh run leaves it alone.
pub fn rewrite(bytes: &[u8]) {
    for allows_unsafe in [false, true] {
        let settings = settings(allows_unsafe);
        if let Some(once) = format(Text::from(bytes.to_vec()), &settings) {
            assert_eq!(format(once, &settings), None);
        }
    }
}

fn settings(allows_unsafe: bool) -> Settings {
    Settings { rules: Rule::ALL.into(), allows_unsafe, catalog: Catalog::default() }
}

fn format(text: Text, settings: &Settings) -> Option<Text> {
    let (files, path) = (OneFile(text), Path::new(PATH));
    let index = Index::new(&files, Vec::new());
    let workspace = index.workspace();
    let formatter = Formatter::new(&workspace, &index, settings);
    let analysis = formatter.analyse(&Target { path, real_path: path, is_declared_policy: false }).ok()??;
    analysis
        .would_change()
        .then(|| formatter.rewrite(&analysis).unwrap_or_else(|error| panic!("{}", error.cause)))
}

#[test]
fn the_saved_inputs_break_no_promise() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/fuzz");
    for entry in std::fs::read_dir(folder).unwrap() {
        let bytes = std::fs::read(entry.unwrap().path()).unwrap();
        scanner(&bytes);
        json(&bytes);
        rewrite(&bytes);
        plan(&bytes);
        evaluator(&bytes);
        align(&bytes);
    }
}
