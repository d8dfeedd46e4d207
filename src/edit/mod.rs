//! Changing source text: moving items, splicing, re-aligning, and proving that nothing was lost.

mod insert;
mod layout;
mod literal;
mod members;
mod slots;
mod splice;
mod verify;

pub use insert::{append_attribute, comment_above, prepend_entry, quote};
pub use literal::{Notation, enclosed, is_identifier};
pub use members::{Addition, change_members, has_comment, replace, unwrap, wrap};
pub use slots::{AMBIGUOUS, Slots};
pub use splice::{Edit, Fix};

use crate::syntax::{Dialect, Kind, Tree};
use crate::text::Span;

/// An edit that failed its own checks. Nothing is written after one.
#[derive(Debug, thiserror::Error)]
#[error("left unchanged, because the rewrite {0}; this is a bug in tfnorm")]
pub struct Unverified(pub String);

/// Makes the fixes and returns the checked result. Of several fixes to one node, only the first is made.
pub fn apply<'f>(tree: &Tree, fixes: impl IntoIterator<Item = &'f Fix>) -> Result<Tree, Unverified> {
    apply_tracking(tree, fixes).map(|(rewritten, _)| rewritten)
}

/// Also returns where the nodes that were fixed now start, in ascending order.
pub fn apply_tracking<'f>(
    tree: &Tree,
    fixes: impl IntoIterator<Item = &'f Fix>,
) -> Result<(Tree, Vec<usize>), Unverified> {
    let mut fixes: Vec<_> = fixes.into_iter().collect();
    fixes.sort_by_key(|fix| (fix.scope.start(), std::cmp::Reverse(fix.scope.end())));
    fixes.dedup_by_key(|fix| fix.scope);
    let parse = |text: Vec<u8>| {
        let parsed = match (tree.dialect(), tree.root().kind()) {
            (Dialect::Hcl, Kind::Template) => Tree::parse_template(text.into()),
            (Dialect::Hcl, _) => Tree::parse_hcl(text.into()),
            _ => Tree::parse_json(text.into()),
        };
        parsed.map_err(|error| Unverified(format!("would not parse ({error})")))
    };
    let (text, origins) =
        splice::splice(tree.text(), &fixes).ok_or(Unverified("has overlapping edits".into()))?;
    let mut inserted = origins.inserted();
    let mut fixed = origins.new_offsets(&fixes.iter().map(|fix| fix.scope.start()).collect::<Vec<_>>());
    let text = match tree.root().kind() {
        Kind::Body => layout::realign(tree.text(), text, &origins, inserted.iter_mut().chain(&mut fixed)),
        _ => text,
    };
    let rewritten = parse(text)?;
    let dropped = fixes.iter().flat_map(|fix| fix.dropped.iter().copied()).collect();
    if verify::fingerprint(tree, dropped) != verify::fingerprint(&rewritten, inserted) {
        return Err(Unverified("would not hold the same items and comments".into()));
    }
    Ok((rewritten, fixed.into_iter().map(Span::start).collect()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(text: &str, edit: Edit) -> String {
        let tree = Tree::parse_hcl(Vec::from(text).into()).unwrap();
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
