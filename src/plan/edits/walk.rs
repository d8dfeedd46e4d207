//! The walk down the diff tree that every list of edits takes.

use crate::diff::{Items, Node};
use crate::lang::child_path;
use crate::plan::report::ValueEdit;
use crate::value::Value;

/// A way to tell each kind of difference. Where it tells nothing, the values are shown whole, so no change is lost.
pub trait Walk {
    fn edits(&mut self) -> &mut Vec<ValueEdit>;

    fn blocks(&mut self, path: &str, items: &Items<'_>);

    /// Two lists that do not hold blocks.
    fn values(&mut self, path: &str, list: &Node<'_>);

    /// Two strings that differ.
    fn text(&mut self, path: &str, node: &Node<'_>, sides: [&str; 2]);

    fn value(&mut self, path: &str, node: &Node<'_>);

    fn node(&mut self, path: &str, node: &Node<'_>) {
        if node.stored == node.planned {
            return;
        }
        let count = self.edits().len();
        match node.stored.zip(node.planned) {
            Some((Value::Secret(_), _) | (_, Value::Secret(_))) => {
                return self.edits().extend(secret_edit(path, node));
            }
            Some((Value::Map(_), Value::Map(_))) => self.members(path, node),
            Some((old, new)) if old.is_blocks() && new.is_blocks() => self.blocks(path, &node.items()),
            Some((Value::List(_), Value::List(_))) => self.values(path, node),
            Some((Value::String(old), Value::String(new))) => self.text(path, node, [old, new]),
            _ => {}
        }
        if self.edits().len() == count {
            self.value(path, node);
        }
    }

    fn members(&mut self, path: &str, node: &Node<'_>) {
        node.members().iter().for_each(|member| self.node(&child_path(path, member.path.name()), member));
    }
}

/// The edit of two values of which one is a secret, unless they hold the same. The other is hidden too.
fn secret_edit(path: &str, node: &Node<'_>) -> Option<ValueEdit> {
    let hidden =
        |side: &Value| if *side == Value::Unknown { Value::Unknown } else { Value::Secret(Box::default()) };
    let differs = node.before().revealed() != node.after().revealed();
    differs.then(|| ValueEdit::new(path, Some(&hidden(node.before())), Some(&hidden(node.after()))))
}
