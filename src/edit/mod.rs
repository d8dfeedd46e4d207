//! Changing source text: moving items, splicing, re-aligning, and proving that nothing was lost.

mod insert;
mod layout;
mod slots;
mod splice;
mod verify;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use insert::{append_attribute, comment_above, prepend_entry, quote};
pub use slots::{Comments, Slots};
pub use splice::{Edit, Fix};

use crate::syntax::{Dialect, Kind, Tree};

/// An edit that failed its own checks. Nothing is written after one.
#[derive(Debug, thiserror::Error)]
#[error("left unchanged, because the rewrite {0}; this is a bug in tfnorm")]
pub struct Unverified(pub String);

/// Applies each fix that does not overlap an earlier one, and returns the checked result.
pub fn apply<'f>(tree: &Tree, fixes: impl IntoIterator<Item = &'f Fix>) -> Result<Tree, Unverified> {
    let fixes = without_overlaps(fixes);
    let parse = |text: Vec<u8>| {
        let parsed = match (tree.dialect(), tree.root().kind()) {
            (Dialect::Hcl, Kind::Template) => Tree::parse_template(Arc::new(text)),
            (Dialect::Hcl, _) => Tree::parse_hcl(Arc::new(text)),
            _ => Tree::parse_json(Arc::new(text)),
        };
        parsed.map_err(|error| Unverified(format!("would not parse ({error})")))
    };
    let (text, origins) =
        splice::splice(tree.text(), &fixes).ok_or(Unverified("has overlapping edits".into()))?;
    let mut inserted = origins.inserted();
    let is_hcl_file = tree.root().kind() == Kind::Body;
    let text = if is_hcl_file { layout::realign(tree.text(), text, &origins, &mut inserted) } else { text };
    let rewritten = parse(text)?;
    let dropped = fixes.iter().flat_map(|fix| fix.dropped.iter().copied()).collect();
    if verify::fingerprint(tree, dropped) != verify::fingerprint(&rewritten, inserted) {
        return Err(Unverified("would not hold the same items and comments".into()));
    }
    Ok(rewritten)
}

fn without_overlaps<'f>(fixes: impl IntoIterator<Item = &'f Fix>) -> Vec<&'f Fix> {
    let mut by_start = BTreeMap::<usize, &Fix>::new();
    for fix in fixes {
        let last_before_end = by_start.range(..fix.scope.end()).next_back();
        if last_before_end.is_none_or(|(_, other)| other.scope.end() <= fix.scope.start()) {
            by_start.insert(fix.scope.start(), fix);
        }
    }
    by_start.into_values().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::Span;

    fn refusal(text: &str, edit: Edit) -> String {
        let tree = Tree::parse_hcl(Arc::new(text.into())).unwrap();
        apply(&tree, [&Fix::new(tree.root().span(), vec![edit])]).unwrap_err().0
    }

    #[test]
    fn a_faulty_edit_is_refused() {
        let lost = "would not hold the same items and comments";
        assert_eq!(refusal("a = [1, 2]\n", Edit::delete(Span::new(5, 8))), lost);
        assert_eq!(refusal("a = [1, 2]\n", Edit::copy(Span::new(5, 6), Span::new(8, 9))), lost);
        assert_eq!(refusal("a = 1 # b\n", Edit::delete(Span::new(5, 9))), lost);
        assert_eq!(refusal("a = <<E\n[1, 2]\nE\n", Edit::delete(Span::new(9, 12))), lost);
        assert!(refusal("a = [1, 2]\n", Edit::delete(Span::new(9, 10))).contains("would not parse"));
    }
}
