//! A fingerprint of what a file holds, blind to everything that a rewrite may change.
//!
//! It is computed from the parsed result, not from the edits, so it catches their faults.

use std::hash::{BuildHasher, Hash};

use crate::syntax::{Dialect, Kind, Node, Part, Tree};
use crate::text::Span;

/// Equal for two trees that differ only in order, padding, one-item lists, quotes around
/// literals, and whatever lies inside `ignored`.
pub(super) fn fingerprint(tree: &Tree, mut ignored: Vec<Span>) -> (u64, u64) {
    ignored.sort_unstable();
    let fingerprinter = Fingerprinter { ignored, tree };
    let comments = tree.comments().iter().filter(|comment| !fingerprinter.covers(**comment));
    (
        fingerprinter.node(tree.root()),
        sum(comments.map(|comment| hash(tree.text()[comment.range()].trim_ascii_end()))),
    )
}

struct Fingerprinter<'t> {
    ignored: Vec<Span>,
    /// The file's own tree, as opposed to those of the JSON in its strings.
    tree: &'t Tree,
}

impl Fingerprinter<'_> {
    fn covers(&self, span: Span) -> bool {
        let following = self.ignored.partition_point(|ignored| ignored.start() <= span.start());
        self.ignored[..following].last().is_some_and(|ignored| ignored.contains(span))
    }

    fn node(&self, node: Node<'_>) -> u64 {
        if self.covers(node.span()) {
            return 0;
        }
        let children = node.children().map(|child| self.node(child));
        match node.kind() {
            Kind::List => sum(children),
            Kind::Body | Kind::Map => hash((node.kind(), sum(children))),
            // A call that the fix wrapped around an expression.
            Kind::Call if node.child(0).is_some_and(|name| self.covers(name.span())) => sum(children),
            Kind::String | Kind::Heredoc | Kind::Template => self.text(node),
            // To the JSON around it, `${jsonencode([...])}` is a leaf, but a list in it may have moved.
            Kind::Interpolation if node.tree().dialect() != Dialect::Hcl => {
                self.tree.find(Kind::Interpolation, node.span()).map_or(0, |code| self.node(code))
            }
            _ if node.child(0).is_none() => hash(node.word()),
            kind => children.fold(hash(kind), |so_far, child| hash((so_far, child))),
        }
    }

    fn text(&self, node: Node<'_>) -> u64 {
        if node.may_hold_json()
            && let Ok(json) = Tree::parse_embedded_json(node)
        {
            return hash(self.node(json.root()));
        }
        if node.tree().dialect() != Dialect::Hcl || node.child(0).is_none() {
            return hash(&*node.decoded_as_written());
        }
        node.parts().into_iter().fold(0, |so_far, part| match part {
            Part::Literal(span) => hash((so_far, &node.tree().text()[span.range()])),
            Part::Sequence(sequence) => hash((so_far, self.node(sequence))),
        })
    }
}

fn sum(hashes: impl Iterator<Item = u64>) -> u64 {
    hashes.fold(0, u64::wrapping_add)
}

fn hash(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}
