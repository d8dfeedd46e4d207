//! `align`, with every goal.

use std::path::Path;

use super::one_file::{FOLDER, OneFile};
use crate::align::{AlignCommand, AlignGoal, AlignOptions, align};
use crate::catalog::Catalog;
use crate::syntax::Tree;
use crate::text::Text;
use crate::tfjson::Plan;

/// Takes a module, a zero byte and a plan. Panics if an edit breaks the syntax, loses a comment, or is not the last
/// one that the plan asks for. Returns whether anything was edited.
pub fn exercise(bytes: &[u8]) -> bool {
    let Some(end) = memchr::memchr(0, bytes) else { return false };
    let source = Text::from(bytes[..end].to_vec());
    let Ok(plan) = std::str::from_utf8(&bytes[end + 1..]) else { return false };
    let (Ok(tree), Ok(plan)) = (Tree::parse_hcl(source.clone()), Plan::parse(plan)) else { return false };
    let all: Vec<_> = plan.changes.iter().map(|resource| resource.address.to_string()).collect();
    let mut has_edited = false;
    for (goal, targets) in [
        (AlignGoal::Order, &[][..]),
        (AlignGoal::OrderAndValues, &[]),
        (AlignGoal::OrderAndValues, &all),
        (AlignGoal::IgnoreChanges, &all),
    ] {
        let Some(once) = aligned(&source, &plan, goal, targets) else { continue };
        let edited = Tree::parse_hcl(once.clone()).unwrap_or_else(|_| panic!("the edit broke the syntax"));
        assert!(edited.comments().len() >= tree.comments().len());
        assert_eq!(aligned(&once, &plan, goal, targets), None);
        has_edited = true;
    }
    has_edited
}

fn aligned(source: &Text, plan: &Plan<'_>, goal: AlignGoal, targets: &[String]) -> Option<Text> {
    let options = AlignOptions {
        command: &AlignCommand { goal, targets: targets.to_vec(), ..AlignCommand::default() },
        plans: std::slice::from_ref(plan),
        // As its own proof, a plan reaches every kind of edit.
        previous: std::slice::from_ref(plan),
        files: &OneFile(source.clone()),
        root: Path::new(FOLDER),
        module: Path::new(FOLDER),
        catalog: &Catalog::default(),
        predates_plan: &|_, _| false,
        formatter_rewrites: &|_, _| Vec::new(),
    };
    Some(align(&options).ok()?.files.pop()?.new)
}

#[test]
fn a_sample_is_edited_and_an_empty_module_is_not() {
    let plan = include_str!("../../fixtures/align/list-and-policy/in/plan.json");
    let input = |source: &str| format!("{source}\0{plan}").into_bytes();
    assert!(exercise(&input(include_str!("../../fixtures/align/list-and-policy/in/main.tf"))));
    assert!(!exercise(&input("")));
}
