//! Following a mismatch from the top of a resource to the place in the source that is to change.

use super::check::says;
use super::edits::{SourceEdit, WrittenValue};
use crate::align::STALE;
use crate::align::editor::Editor;
use crate::align::placement::{Unplaced, place_items};
use crate::align::readers::{NO_BLOCK, SourceObject};
use crate::compare::Pairing;
use crate::diff::{Mismatch, MismatchKind, says_nothing};
use crate::eval::{List, MapMembers, Recording, Shape, Spot};
use crate::lang::Descent;
use crate::syntax::{Kind, Node};
use crate::tfjson::Change;
use crate::value::Value;

pub const NO_LITERAL: &str = "it is a reference or is computed, with no literal behind it that align can follow; \
                              correct it where it comes from";

/// No edits mean that there is nothing to do, as when the source says the API's value already.
pub type Edits = Result<Vec<SourceEdit>, String>;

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
            return Err(format!("{call} is not a local module; change the argument that feeds it"));
        }
        if self.object.block.is_none() {
            return Err(NO_BLOCK.into());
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
            (Descent::Document, _) if at.planned.document().is_none() => {
                Err("it is inside YAML text, which align does not edit; change it there yourself".into())
            }
            _ => Err(NO_LITERAL.into()),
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
            (Some(_), [_]) if planned.is_empty_collection() => Err(NO_LITERAL.into()),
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
            Err(Unplaced::Stale) => return Err(STALE.into()),
            Err(Unplaced::Indistinct) => return Err("its items cannot be told apart by their values".into()),
        };
        let item = |index: usize| Some(&list.items[indices.iter().position(|it| *it == Some(index))?]);
        match steps {
            [Descent::Item(index), rest @ ..] => {
                let item = item(*index).ok_or(NO_LITERAL)?;
                let Some(partner) = pairing.old_of_new[*index] else {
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
            _ => Err(NO_LITERAL.into()),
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

/// The list, or the one of its choices that is the planned one, and the planned index of each of its items.
pub fn placed<'l>(
    list: &'l List,
    planned: &[Value],
    pairing: &Pairing,
) -> Result<(&'l List, Vec<Option<usize>>), Unplaced> {
    let order = pairing.in_old_order();
    let place =
        |list: &'l List| place_items(list, planned, &order, false).map(|placement| (list, placement.indices));
    let mut possible = list.choices.iter().filter_map(|choice| place(choice).ok());
    match (possible.next(), possible.next()) {
        (Some(only), None) => Ok(only),
        _ => place(list),
    }
}

pub fn says_for_certain(written: &WrittenValue<'_>, stored: &Value) -> bool {
    let mut pending = vec![written.shape];
    while let Some(shape) = pending.pop() {
        if matches!(shape, Shape::Unknown(_)) {
            return false;
        }
        pending.extend(shape.children());
    }
    says(written.shape, stored, written.is_in_document)
}

/// The expression of an argument in a body, or of a member in an object.
fn value_under<'t>(container: Node<'t>, key: &str) -> Option<Node<'t>> {
    if container.kind() == Kind::Body { container.attribute(key) } else { container.get(key) }
}
