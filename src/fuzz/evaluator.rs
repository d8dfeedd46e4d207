//! The evaluator, and the resolver of paths beside it.

use std::path::Path;

use super::one_file::{FOLDER, OneFile, PATH};
use crate::eval::{Agreements, Documents, Evaluator, Shape, Spot};
use crate::paths::{self, possible_texts};
use crate::syntax::{Kind, Node, Tree};
use crate::text::{Text, nfc};
use crate::tfjson::{Plan, PlanIndex};

/// Shapes share their parts, so a small file can describe more of them than can be visited.
const MAX_VISITS: usize = 2_000;

/// Evaluates every argument of a file. Panics if a value names a literal that it did not come from, or if it is a text
/// that the resolver rules out. Returns how many arguments are a text.
pub fn exercise(bytes: &[u8]) -> usize {
    let files = OneFile(Text::from(bytes.to_vec()));
    let workspace = paths::workspace(&files);
    let (module, file) = (workspace.module(Path::new(FOLDER)), workspace.file(Path::new(PATH)));
    let Ok(tree) = file.tree() else { return 0 };
    let plan = Plan::parse(r#"{"format_version": "1.2", "planned_values": {}}"#).expect("a plan");
    let (index, documents) = (PlanIndex::new(&plan), Documents::default());
    let evaluator =
        Evaluator::new(&workspace, &documents, &index, Path::new(FOLDER), None, Agreements::default());
    let env = evaluator.env(&evaluator.root_scope(), &file);
    let mut texts = 0;
    for value in tree.nodes().filter(|node| node.kind() == Kind::Attribute).filter_map(Node::value) {
        let shape = evaluator.evaluate(&env, value);
        check_origins(&shape, tree);
        // Only the plan tells where the module is.
        let may_be_path = memchr::memmem::find(bytes, b"path").is_some();
        if let Some(text) = shape.as_text() {
            let possible = possible_texts(&workspace, &module, value);
            let is_possible = possible.iter().any(|pattern| pattern.matches(&text.to_lowercase()));
            assert!(may_be_path || is_possible, "{text:?} is none of {possible:?}");
            texts += 1;
        }
    }
    texts
}

fn check_origins(shape: &Shape, tree: &Tree) {
    // A spot inside a string of JSON is a node of another tree.
    let node = |spot: &Spot| tree.find(spot.kind, spot.span);
    let mut pending = vec![shape];
    for _ in 0..MAX_VISITS {
        let Some(shape) = pending.pop() else { return };
        if let Some(text) = shape.as_text()
            && let Some(written) = shape.literal().and_then(node).and_then(Node::word_or_string)
        {
            assert_eq!(text, nfc(written));
        }
        for (list, index) in shape.as_list().iter().flat_map(|list| &list.items).flat_map(|it| &it.origin) {
            assert!(node(list).is_none_or(|list| list.child(*index).is_some()));
        }
        pending.extend(shape.children());
    }
}

#[test]
fn a_sample_is_evaluated() {
    assert_eq!(exercise(br#"locals { a = { k = ["x", "y"] }.k[1] }"#), 1);
    assert_eq!(exercise(b"locals { a = var.unknown }"), 0);
}
