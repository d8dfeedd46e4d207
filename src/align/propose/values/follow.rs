//! Following a mismatch from the top of a resource to the place in the source that is to change.

use super::edits::{WrittenValue, check_says_nothing};
use crate::align::Reason;
use crate::align::editor::Editor;
use crate::align::edits::SourceEdit;
use crate::align::evaluation::SourceObject;
use crate::align::placement::placed;
use crate::compare::Pairing;
use crate::diff::{Mismatch, MismatchKind, says_nothing};
use crate::eval::{List, MapMembers, Recording, Shape, Spot, says};
use crate::lang::Descent;
use crate::syntax::{Kind, Node};
use crate::tfjson::Change;
use crate::value::Value;

/// No edits mean that there is nothing to do, as when the source says the API's value already.
pub type Edits = Result<Vec<SourceEdit>, Reason>;

pub struct Follower<'f, 'e> {
    pub editor: &'f Editor<'e>,
    pub recording: &'f Recording,
    pub object: &'f SourceObject<'f>,
    pub change: &'f Change,
    /// All the mismatches of the resource.
    pub all: &'f [Mismatch],
}

/// One value in the source and on both sides of the plan.
struct Cursor<'c> {
    written: WrittenValue<'c>,
    stored: &'c Value,
    planned: &'c Value,
}

impl Follower<'_, '_> {
    pub fn edits(&self, mismatch: &Mismatch) -> Edits {
        if let Some(call) = &self.object.remote_call {
            return Err(Reason::RemoteModule { call: call.address.clone(), argument: None, order: None });
        }
        if self.object.block.is_none() {
            return Err(Reason::NoBlock);
        }
        let written = WrittenValue { shape: &self.object.shape, expression: None, is_in_document: false };
        self.descend(
            &Cursor { written, stored: &self.change.before, planned: &self.change.after },
            &mismatch.steps,
            mismatch,
        )
    }

    fn descend(&self, at: &Cursor<'_>, steps: &[Descent], mismatch: &Mismatch) -> Edits {
        let Some((step, rest)) = steps.split_first() else { return self.replacement(&at.written, mismatch) };
        let inside =
            |shape| WrittenValue { shape, expression: None, is_in_document: at.written.is_in_document };
        match (step, at.written.shape) {
            (Descent::Key(key), Shape::Map(members)) => self.member(at, members, key, rest, mismatch),
            // A block that may stand only once is an object in some providers' plans.
            (Descent::Key(_), Shape::List(list)) if list.is_exact() && list.items.len() == 1 => {
                self.descend(&Cursor { written: inside(&list.items[0].shape), ..*at }, steps, mismatch)
            }
            (Descent::Document, Shape::Encoded(inner)) => {
                let [stored, planned] =
                    [at.stored, at.planned].map(|side| side.json_or_yaml().unwrap_or_default());
                let written = WrittenValue { is_in_document: true, ..inside(inner) };
                self.descend(&Cursor { written, stored: &stored, planned: &planned }, rest, mismatch)
            }
            (Descent::Item(_) | Descent::ItemAfter(_), Shape::List(list)) => {
                self.item(at, list, steps, mismatch)
            }
            _ if says_for_certain(&at.written, at.stored) => Ok(Vec::new()),
            (Descent::Document, _) if at.planned.document().is_none() => Err(Reason::InYaml),
            _ => Err(Reason::NoLiteral),
        }
    }

    fn member(
        &self,
        at: &Cursor<'_>,
        members: &MapMembers,
        key: &str,
        rest: &[Descent],
        mismatch: &Mismatch,
    ) -> Edits {
        let (stored, planned, is_in_document) =
            (at.stored.at(key), at.planned.at(key), at.written.is_in_document);
        let expression = members.literal.as_ref().and_then(|literal| {
            self.editor.with_node(literal, |node, _| Some(Spot::new(&literal.path, value_under(node, key)?)))
        });
        let member = members.get(key).map(|member| &member.shape);
        // Outside a document, `argument = null` is the same as no argument.
        if member.is_none_or(|shape| shape.is_null() && !is_in_document)
            && !self.is_lasting(mismatch, is_in_document)
        {
            return Ok(Vec::new());
        }
        match (member, rest) {
            (Some(shape), []) if mismatch.is_dropped() => {
                self.removal(&WrittenValue { shape, expression, is_in_document }, key, mismatch)
            }
            (Some(shape), _) if !shape.is_null() || rest.is_empty() => self.descend(
                &Cursor { written: WrittenValue { shape, expression, is_in_document }, stored, planned },
                rest,
                mismatch,
            ),
            (None, []) if mismatch.is_dropped() => Ok(Vec::new()),
            (None, [])
                if !is_in_document && !says_nothing(planned) && planned.children().next().is_some() =>
            {
                Ok(Vec::new())
            }
            (None, []) => self.new_member(members, key, stored, is_in_document),
            // A plan shows a block that is not there as `[]`. Each item asks for all of them, which are written once.
            (None, [Descent::ItemAfter(_)])
                if planned.is_empty_collection() && stored.items().iter().all(Value::is_map) =>
            {
                self.new_blocks(members, key, stored)
            }
            (None, [_]) if planned.is_empty_collection() => {
                self.new_member(members, key, stored, is_in_document)
            }
            (Some(_), [_]) if planned.is_empty_collection() => Err(Reason::NoLiteral),
            // What the source does not set, the provider computes.
            _ => Ok(Vec::new()),
        }
    }

    /// Whether the mismatch of an argument that is not set would stay after the others are cured.
    fn is_lasting(&self, mismatch: &Mismatch, is_in_document: bool) -> bool {
        let Some(first @ Descent::Key(argument)) = mismatch.steps.first() else { return false };
        let is_empty = |it: &Mismatch| it.kind == Some(MismatchKind::UnsetOrEmpty);
        // In a block that changes, the old SDK shows every unset argument as going from its zero value to null.
        let is_side_effect =
            is_empty(mismatch) && self.all.iter().any(|it| !is_empty(it) && it.steps.first() == Some(first));
        is_in_document || (self.object.unset_may_differ(argument) && !is_side_effect)
    }

    fn item(&self, at: &Cursor<'_>, list: &List, steps: &[Descent], mismatch: &Mismatch) -> Edits {
        let (stored, planned) = (at.stored.items(), at.planned.items());
        let pairing = Pairing::of_items(stored, planned);
        let (list, indices) = match placed(list, planned, &pairing) {
            Ok(placed) => placed,
            Err(_) if says_for_certain(&at.written, at.stored) => return Ok(Vec::new()),
            Err(unplaced) => return Err(unplaced.into()),
        };
        let item = |index: usize| Some(&list.items[indices.iter().position(|it| *it == Some(index))?]);
        match steps {
            [Descent::Item(index), rest @ ..] => {
                let item = item(*index).ok_or(Reason::NoLiteral)?;
                let Some(partner) = pairing.old_of_new[*index] else {
                    check_says_nothing(&item.shape, mismatch)?;
                    let position = item.origin.clone().or_else(|| self.position_of(item.shape.literal()?));
                    return self.item_removal(position.as_ref());
                };
                let written = WrittenValue {
                    shape: &item.shape,
                    expression: None,
                    is_in_document: at.written.is_in_document,
                };
                self.descend(
                    &Cursor { written, stored: &stored[partner], planned: &planned[*index] },
                    rest,
                    mismatch,
                )
            }
            [Descent::ItemAfter(previous)] if list.items.len() == planned.len() => {
                let previous = previous.and_then(item);
                self.new_item(list, previous, mismatch)
            }
            _ if says_for_certain(&at.written, at.stored) => Ok(Vec::new()),
            _ => Err(Reason::NoLiteral),
        }
    }

    /// The list that a literal stands in, and its index there. The items of a set do not keep that.
    fn position_of(&self, literal: &Spot) -> Option<(Spot, usize)> {
        self.editor.with_node(literal, |node, _| {
            let list = node.parent().filter(|parent| parent.kind() == Kind::List)?;
            Some((Spot::new(&literal.path, list), list.children().position(|item| item == node)?))
        })
    }
}

pub fn says_for_certain(written: &WrittenValue<'_>, stored: &Value) -> bool {
    !written.shape.any(&|part| matches!(part, Shape::Unknown(_)))
        && says(written.shape, stored, written.is_in_document)
}

/// The expression of an argument in a body, or of a member in an object.
fn value_under<'t>(container: Node<'t>, key: &str) -> Option<Node<'t>> {
    if container.kind() == Kind::Body { container.attribute(key) } else { container.get(key) }
}
