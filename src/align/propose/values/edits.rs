//! The edits that make one place in the source say the API's value.

use super::follow::{Edits, Follower, says_for_certain};
use crate::align::Reason;
use crate::align::edits::{Operation, SourceEdit};
use crate::diff::{Mismatch, MismatchKind, Prohibition, says_nothing};
use crate::edit::{self, Addition, Notation, enclosed, is_identifier};
use crate::eval::{Item, List, MapMembers, Shape, Spot, fit};
use crate::lang::{Descent, Function};
use crate::syntax::{Dialect, Kind, Node};
use crate::text::Span;
use crate::value::Value;
use crate::workspace::FileKind;

/// A value as the source gives it.
pub struct WrittenValue<'w> {
    pub shape: &'w Shape,
    /// Its expression, where it is a member of a body or an object that no type constrains.
    pub expression: Option<Spot>,
    pub is_in_document: bool,
}

impl Follower<'_, '_> {
    fn one(&self, spot: &Spot, operation: impl FnOnce(Node<'_>, Notation) -> Option<Operation>) -> Edits {
        let operation = self.editor.with_node(spot, operation).ok_or(Reason::NoLiteral)?;
        Ok(vec![SourceEdit { spot: spot.clone(), operation }])
    }

    pub(super) fn replacement(&self, written: &WrittenValue<'_>, mismatch: &Mismatch) -> Edits {
        let [stored, planned] =
            [&mismatch.stored, &mismatch.planned].map(|it| it.as_ref().unwrap_or(&Value::Null));
        if mismatch.kind == Some(MismatchKind::Layout) {
            return self.new_layout(written, stored);
        }
        if says_for_certain(written, stored) {
            let is_converted = matches!(written.shape, Shape::Scalar(value, _) if value != stored);
            if is_converted && stored.scalar_text() == planned.scalar_text() {
                return Err(Reason::OnlyType);
            }
            return Ok(Vec::new());
        }
        check_planned(written.shape, planned)?;
        if says_nothing(stored) {
            check_says_nothing(written.shape, mismatch)?;
        }
        // `Resource = aws_s3_bucket.logs.arn` keeps its reference when the API returns a list, and the reverse.
        if let Some(expression) = &written.expression {
            if stored.items() == std::slice::from_ref(planned) {
                return self.one(expression, |_, _| Some(Operation::Wrap("[", "]")));
            }
            if planned.items() == std::slice::from_ref(stored) && expression.kind == Kind::List {
                return self.one(expression, |_, _| Some(Operation::Unwrap));
            }
        }
        if mismatch.kind == Some(MismatchKind::LetterCase) {
            return self
                .new_case(written.shape, stored.as_str().unwrap_or_default())
                .or_else(|_| self.new_literal(written, stored));
        }
        self.new_literal(written, stored)
    }

    fn new_literal(&self, written: &WrittenValue<'_>, stored: &Value) -> Edits {
        let spot = written.shape.literal().or(written.expression.as_ref()).ok_or(Reason::NoLiteral)?;
        let is_direct = Some(spot) == written.expression.as_ref();
        let rewrite = |node: Node<'_>, notation: Notation| {
            if !is_constant(node) || node.kind() == Kind::Body {
                return Err(Reason::NoLiteral);
            }
            let is_document_item =
                written.is_in_document && node.parent().is_some_and(|it| it.kind() == Kind::List);
            let converted = if written.is_in_document { None } else { converted_to(node.kind(), stored) };
            let text = match converted {
                Some(value) => notation.value_for(node, &value),
                None if is_direct || is_document_item || has_kind(node, stored) => {
                    notation.value_for(node, stored)
                }
                None => return Err(Reason::OtherType),
            };
            Ok(Operation::Replace(text))
        };
        let operation = self
            .editor
            .with_node(spot, |node, notation| Some(rewrite(node, notation)))
            .ok_or(Reason::NoLiteral)??;
        Ok(vec![SourceEdit { spot: spot.clone(), operation }])
    }

    /// Gives a template the letter case of `wanted`. In `"/subscriptions/${var.id}/resourceGroups/${var.group}"`,
    /// each letter is changed where it is written.
    fn new_case(&self, shape: &Shape, wanted: &str) -> Edits {
        let (text, spot) = shape.as_text().zip(shape.literal()).ok_or(Reason::NoLiteral)?;
        let Some(holes) = self.recording.templates.get(&(spot.clone(), text.to_owned())) else {
            return self.new_literal(
                &WrittenValue { shape, expression: None, is_in_document: false },
                &wanted.into(),
            );
        };
        let source = self
            .editor
            .with_node(spot, |node, _| Some((node.lossy_source().into_owned(), edit::quote(node))));
        let (source, quote) = source.ok_or(Reason::NoLiteral)?;
        let closer = Span::new(spot.span.end() - quote.len(), spot.span.end());
        let (mut edits, mut rewritten, mut rest) = (Vec::new(), String::from(quote), wanted);
        for (span, hole) in holes.iter().map(|(span, hole)| (*span, Some(hole))).chain([(closer, None)]) {
            let [start, end] = [span.start(), span.end()].map(|offset| offset - spot.span.start());
            let literal = source.get(rewritten.len()..start).ok_or(Reason::NoLiteral)?;
            let (new_literal, after) = rest.split_at_checked(literal.len()).ok_or(Reason::NoLiteral)?;
            let value = hole.and_then(Shape::as_text).unwrap_or_default();
            let (new_value, after) = after.split_at_checked(value.len()).ok_or(Reason::NoLiteral)?;
            // An escape is longer than its value.
            if !literal.eq_ignore_ascii_case(new_literal) {
                return Err(Reason::NoLiteral);
            }
            if let Some(hole) = hole
                && value != new_value
            {
                edits.extend(self.new_case(hole, new_value)?);
            }
            rewritten.extend([new_literal, &source[start..end]]);
            rest = after;
        }
        if rewritten != source {
            edits.push(SourceEdit { spot: spot.clone(), operation: Operation::Replace(rewritten) });
        }
        Ok(edits)
    }

    /// The same document in the API's layout: through `jsonencode` if that gives it, and else as text.
    fn new_layout(&self, written: &WrittenValue<'_>, stored: &Value) -> Edits {
        let is_own = |spot: &&Spot| {
            self.object.block.as_ref().is_some_and(|it| it.path == spot.path && it.span.contains(spot.span))
        };
        let spot = written.expression.as_ref().filter(is_own).ok_or(Reason::NoLiteral)?;
        let encoded = stored
            .document()
            .map(|it| it.to_string().replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026"));
        let rewrite = |node: Node<'_>, notation: Notation| {
            let text = notation.value_for(node, stored);
            let is_encoded = encoded.as_deref() == stored.as_str() && notation == Notation::Hcl;
            if *node.source() == *text.as_bytes()
                || (is_encoded && Function::of(node) == Some(Function::JsonEncode))
            {
                Some(None)
            } else if is_encoded {
                Some(Some(Operation::Wrap("jsonencode(jsondecode(", "))")))
            } else if is_constant(node) {
                Some(Some(Operation::Replace(text)))
            } else {
                None
            }
        };
        let operation = self.editor.with_node(spot, rewrite).ok_or(Reason::NoLiteral)?;
        Ok(Vec::from_iter(operation.map(|operation| SourceEdit { spot: spot.clone(), operation })))
    }

    /// Removes the member `key`. Where a type or a comment needs the member, its literal becomes `null`.
    pub(super) fn removal(&self, written: &WrittenValue<'_>, key: &str, mismatch: &Mismatch) -> Edits {
        if written.shape.is_null() && !written.is_in_document {
            return Ok(Vec::new());
        }
        check_planned(written.shape, mismatch.planned.as_ref().unwrap_or(&Value::Null))?;
        check_says_nothing(written.shape, mismatch)?;
        if let Some(blocks) =
            written.shape.as_list().filter(|list| list.literal.is_none() && written.expression.is_none())
        {
            let removals = blocks.items.iter().map(|item| self.item_removal(item.origin.as_ref()));
            return Ok(removals.collect::<Result<Vec<_>, _>>()?.concat());
        }
        let spot = written.shape.literal().or(written.expression.as_ref()).ok_or(Reason::NoLiteral)?;
        let edit = self.editor.with_node(spot, |node, _| {
            let member = node.parent().filter(|parent| is_constant(node) && parent.value() == Some(node));
            let is_own = |member: &Node<'_>| {
                Some(spot) == written.expression.as_ref()
                    || (written.is_in_document
                        && member.kind() == Kind::Entry
                        && member.key().as_deref() == Some(key))
            };
            match member.filter(is_own) {
                Some(member) if written.is_in_document || !edit::has_comment(member) => {
                    let container = member.parent()?;
                    let operation = Operation::Remove(container.children().position(|it| it == member)?);
                    Some(SourceEdit { spot: Spot::new(&spot.path, container), operation })
                }
                _ if !is_constant(node) || written.is_in_document || must_not_be_null(node) => None,
                // Terragrunt passes its inputs as text, where `null` may be a word.
                _ if FileKind::of(&spot.path) == FileKind::Terragrunt => None,
                _ => Some(SourceEdit { spot: spot.clone(), operation: Operation::Replace("null".into()) }),
            }
        });
        Ok(vec![edit.ok_or(Reason::NoLiteral)?])
    }

    /// Removes the item or block at an index of a list or a body, unless a reference would go with it.
    pub(super) fn item_removal(&self, position: Option<&(Spot, usize)>) -> Edits {
        let (spot, index) = position.ok_or(Reason::NoLiteral)?;
        self.one(
            spot,
            |node, _| {
                if is_constant(node.child(*index)?) { Some(Operation::Remove(*index)) } else { None }
            },
        )
    }

    pub(super) fn new_member(
        &self,
        members: &MapMembers,
        key: &str,
        stored: &Value,
        is_in_document: bool,
    ) -> Edits {
        let stored = if is_in_document { stored.clone() } else { without_nulls(stored) };
        self.one(members.literal.as_ref().ok_or(Reason::NoLiteral)?, |node, notation| {
            if node.kind() != Kind::Body {
                let (after, text) =
                    (node.children().count().checked_sub(1), notation.entry(node, key, &stored));
                return Some(Operation::Add(Addition { after, text, is_block: false }));
            }
            if !is_identifier(key) {
                return None;
            }
            let arguments =
                node.children().enumerate().filter(|(_, member)| member.kind() == Kind::Attribute);
            let after =
                arguments.filter(|(_, member)| member.name() != "depends_on").last().map(|(index, _)| index);
            Some(Operation::Add(Addition {
                after,
                text: format!("{key} = {}", notation.value(&stored)),
                is_block: false,
            }))
        })
    }

    pub(super) fn new_blocks(&self, members: &MapMembers, name: &str, stored: &Value) -> Edits {
        let body = members.literal.as_ref().ok_or(Reason::NoLiteral)?;
        if body.kind != Kind::Body {
            return self.new_member(members, name, stored, false);
        }
        self.one(body, |node, _| {
            let own = node
                .children()
                .enumerate()
                .filter(|(_, it)| !matches!(it.name(), "lifecycle" | "depends_on"));
            let blocks =
                stored.items().iter().map(|block| block_text(name, block)).collect::<Option<Vec<_>>>()?;
            Some(Operation::Add(Addition {
                after: own.last().map(|(index, _)| index),
                text: blocks.join("\n\n"),
                is_block: true,
            }))
        })
    }

    /// Adds an item or a block to `list`, after `previous` or else first.
    pub(super) fn new_item(&self, list: &List, previous: Option<&Item>, mismatch: &Mismatch) -> Edits {
        let stored = mismatch.stored.as_ref().unwrap_or(&Value::Null);
        let (spot, after) =
            match (previous.or(list.items.first()).and_then(|it| it.origin.as_ref()), &list.literal) {
                (Some((spot, index)), _) if previous.is_some() => (spot, Some(*index)),
                (Some((spot, index)), _) => (spot, index.checked_sub(1)),
                (None, Some(literal)) => (literal, list.items.len().checked_sub(1)),
                (None, None) => return Err(Reason::NoLiteral),
            };
        self.one(spot, |node, notation| {
            let is_block = node.kind() == Kind::Body;
            let text = match mismatch.steps.iter().nth_back(1) {
                Some(Descent::Key(name)) if is_block => block_text(name, stored)?,
                _ if mismatch.steps.contains(&Descent::Document) => notation.value(stored),
                _ => notation.value(&without_nulls(stored)),
            };
            Some(Operation::Add(Addition { after, text, is_block }))
        })
    }
}

/// An edit is made only to the source that was planned.
fn check_planned(shape: &Shape, planned: &Value) -> Result<(), Reason> {
    let is_planned = match shape {
        Shape::Scalar(value, _) => {
            value == planned
                || shape.as_text() == planned.scalar_text()
                || says_nothing(value) && says_nothing(planned)
        }
        _ => fit(shape, planned).is_some(),
    };
    if is_planned { Ok(()) } else { Err(Reason::Stale) }
}

/// Only what is empty may go. A plan cannot tell: it shows `audit {}` and `audit { enabled = false }` alike.
pub fn check_says_nothing(shape: &Shape, mismatch: &Mismatch) -> Result<(), Reason> {
    let is_set = |part: &Shape| match part {
        Shape::Scalar(value @ Value::String(_), _) => !says_nothing(value),
        Shape::Scalar(value, _) => *value != Value::Null,
        Shape::Unknown(_) | Shape::Encoded(_) => true,
        Shape::List(_) | Shape::Map(_) => false,
    };
    // Noise means the same without it, as a policy does without a repeated action.
    let is_noise = mismatch.whole.is_some() || mismatch.kind == Some(MismatchKind::SameQuantity);
    if is_noise || !shape.any(&is_set) { Ok(()) } else { Err(Reason::Prohibited(Prohibition::NotReturned)) }
}

/// Whether an expression refers to nothing.
fn is_constant(node: Node<'_>) -> bool {
    node.subtree().all(|part| match part.kind() {
        Kind::Call => Function::of(part) == Some(Function::JsonEncode),
        Kind::String if part.tree().dialect() != Dialect::Hcl => part.is_constant_string(),
        Kind::Variable | Kind::Interpolation | Kind::Directive => false,
        _ => true,
    })
}

/// The same value with the type of a literal, as `1800` for `"1800"`. Terraform converts it back.
fn converted_to(kind: Kind, value: &Value) -> Option<Value> {
    let text = value.scalar_text()?;
    match (kind, Value::parse(text)) {
        (Kind::String | Kind::Heredoc, _) => Some(text.into()),
        (Kind::Number, Ok(number @ Value::Number(_)))
            if text.parse::<i64>().is_ok_and(|it| it.to_string() == text) =>
        {
            Some(number)
        }
        (Kind::Bool, Ok(flag @ Value::Bool(_))) if flag.scalar_text() == Some(text) => Some(flag),
        _ => None,
    }
}

fn has_kind(node: Node<'_>, value: &Value) -> bool {
    matches!(
        (node.kind(), value),
        (Kind::Null, _)
            | (Kind::String, Value::String(_))
            | (Kind::Number, Value::Number(_))
            | (Kind::Bool, Value::Bool(_))
    )
}

/// Whether it is the default of a variable with `nullable = false`.
fn must_not_be_null(node: Node<'_>) -> bool {
    let variable = node.parent().and_then(Node::enclosing_block).filter(|block| block.name() == "variable");
    variable.and_then(|block| block.attribute("nullable")).is_some_and(|flag| flag.source() == b"false")
}

/// A block with the arguments that say something. `None` if a key is no name, so that it cannot be a block.
pub fn block_text(name: &str, block: &Value) -> Option<String> {
    let (mut arguments, mut blocks) = (Vec::new(), Vec::new());
    for (key, value) in block.members() {
        if value.items().first().is_some_and(Value::is_map) {
            blocks.extend(value.items().iter().map(|inner| block_text(key, inner)));
        } else if !value.is_blank() && !value.is_empty_collection() {
            arguments.push(Some(format!("{key} = {}", Notation::Hcl.value(value))));
        }
    }
    if !block.is_map() || !is_identifier(name) || !block.members().iter().all(|(key, _)| is_identifier(key)) {
        return None;
    }
    let lines: Vec<_> = arguments.into_iter().chain(blocks).collect::<Option<_>>()?;
    Some(enclosed(&format!("{name} {{"), lines.into_iter(), "}"))
}

fn without_nulls(value: &Value) -> Value {
    let mut value = value.clone();
    value.retain(|_, member| *member != Value::Null);
    value.children_mut().for_each(|child| *child = without_nulls(child));
    value
}
