//! What can be told about a value from the source, with the literal behind each list item.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::path::Path;
use std::rc::Rc;

use crate::syntax::{Kind, Node};
use crate::text::{Span, nfc};
use crate::value::Value;

/// A node of a file: a literal, the body that holds repeated blocks, or an expression to wrap.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Spot {
    /// Without symbolic links, so that a file is one file in every module that shares it.
    pub path: Rc<Path>,
    pub span: Span,
    pub kind: Kind,
}

impl Spot {
    pub fn new(path: &Rc<Path>, node: Node<'_>) -> Self {
        Self { path: path.clone(), span: node.span(), kind: node.kind() }
    }
}

#[derive(Clone)]
pub enum Shape {
    /// Null, a boolean, a number or a string.
    Scalar(Value, Provenance),
    /// A value that is not computed here.
    Unknown(Rc<Unknown>),
    List(Rc<List>),
    Map(Rc<MapMembers>),
    /// The JSON text of a shape.
    Encoded(Rc<Shape>),
}

/// Where a scalar comes from.
#[derive(Clone, Default)]
pub struct Provenance {
    /// The literal that it is, unless it is computed.
    pub literal: Option<Spot>,
    /// Whether Terraform may have given it another type on its way.
    pub may_be_converted: bool,
}

impl From<Spot> for Provenance {
    fn from(literal: Spot) -> Self {
        Self { literal: Some(literal), may_be_converted: false }
    }
}

#[derive(Default)]
pub struct Unknown {
    /// Strings that went into it, by which it is recognised in a plan.
    pub fragments: Vec<String>,
}

#[derive(Clone, Default)]
pub struct MapMembers {
    pub by_key: BTreeMap<String, Member>,
    /// The object or the body in which a further member would be written.
    pub literal: Option<Spot>,
}

impl Deref for MapMembers {
    type Target = BTreeMap<String, Member>;

    fn deref(&self) -> &Self::Target {
        &self.by_key
    }
}

#[derive(Clone, Default)]
pub struct List {
    /// The brackets in which all its items are written.
    pub literal: Option<Spot>,
    pub items: Vec<Item>,
    /// Where runs of unknown length stand, as the number of items before each.
    pub gaps: Vec<usize>,
    /// Whether some of the items may be missing from the value.
    pub is_filtered: bool,
    pub sequence: Sequence,
    /// Whether it is the result of `sort()`.
    pub is_ascending: bool,
    /// If it is one of several lists, by a choice that is not computed here: those lists.
    pub choices: Vec<Rc<List>>,
    /// The root variable that it is part of, if that has a value which the source does not show.
    pub supplied_as: Option<Rc<str>>,
}

/// The type that Terraform gives a sequence.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Sequence {
    /// A tuple, or not known.
    #[default]
    Tuple,
    List,
    /// Its items have no origin, and their order here says nothing.
    Set,
}

#[derive(Clone)]
pub struct Item {
    pub shape: Shape,
    /// The literal that decides this item's position, and the item's index in it.
    pub origin: Option<(Spot, usize)>,
}

#[derive(Clone)]
pub struct Member {
    pub shape: Shape,
    /// Its expression, if that is written in the resource itself.
    pub written_at: Option<Spot>,
}

impl From<Shape> for Member {
    fn from(shape: Shape) -> Self {
        Self { shape, written_at: None }
    }
}

impl From<List> for Shape {
    fn from(list: List) -> Self {
        Self::List(Rc::new(list))
    }
}

impl FromIterator<(String, Shape)> for Shape {
    fn from_iter<I: IntoIterator<Item = (String, Shape)>>(members: I) -> Self {
        let member = |(key, shape): (String, Shape)| (nfc(key).into_owned(), shape.into());
        Self::map(members.into_iter().map(member).collect(), None)
    }
}

impl List {
    /// A sequence about whose items nothing is known.
    pub fn unknown(sequence: Sequence) -> Self {
        Self { gaps: vec![0], sequence, ..Self::default() }
    }

    pub fn of(shapes: impl IntoIterator<Item = Shape>) -> Self {
        Self {
            items: shapes.into_iter().map(|shape| Item { shape, origin: None }).collect(),
            ..Self::default()
        }
    }

    /// Whether each item's index is its index in the value.
    pub fn is_exact(&self) -> bool {
        self.gaps.is_empty() && !self.is_filtered && self.sequence != Sequence::Set
    }

    pub fn append(&mut self, other: &Self) {
        self.gaps.extend(other.gaps.iter().map(|gap| gap + self.items.len()));
        self.gaps.dedup();
        self.items.extend(other.items.iter().cloned());
        self.supplied_as = self.supplied_as.take().or(other.supplied_as.clone());
        self.is_filtered |= other.is_filtered || other.sequence == Sequence::Set;
    }

    /// The same sequence with other items in its places.
    pub fn with_items(&self, items: Vec<Item>) -> Self {
        let (gaps, supplied_as) = (self.gaps.clone(), self.supplied_as.clone());
        Self { literal: None, items, gaps, supplied_as, choices: Vec::new(), ..*self }
    }

    /// The choice of this list that stands where `chosen` does among those of `other`; the list itself if none does.
    pub fn choice_like(&self, chosen: &Self, other: &Self) -> &Self {
        let position = other.choices.iter().position(|choice| std::ptr::eq(&**choice, chosen));
        position.and_then(|position| self.choices.get(position)).map_or(self, |choice| choice)
    }

    pub fn as_set(&self) -> Self {
        let items = self.items.iter().map(|item| Item { shape: item.shape.clone(), origin: None }).collect();
        Self { sequence: Sequence::Set, literal: self.literal.clone(), ..self.with_items(items) }
    }
}

impl Shape {
    pub fn unknown() -> Self {
        Self::Unknown(Rc::default())
    }

    pub fn text(text: impl Into<String>) -> Self {
        Self::Scalar(Value::String(nfc(text.into()).into_owned()), Provenance::default())
    }

    pub fn map(by_key: BTreeMap<String, Member>, literal: Option<Spot>) -> Self {
        Self::Map(Rc::new(MapMembers { by_key, literal }))
    }

    /// Where the whole value is written, unless it is computed.
    pub fn literal(&self) -> Option<&Spot> {
        match self {
            Self::Scalar(_, provenance) => provenance.literal.as_ref(),
            Self::List(list) => list.literal.as_ref(),
            Self::Map(members) => members.literal.as_ref(),
            Self::Unknown(_) | Self::Encoded(_) => None,
        }
    }

    /// A value from a plan, behind which no literal is known.
    pub fn of(value: &Value) -> Self {
        Self::supplied(value, None)
    }

    /// The same, as the value of a root variable.
    pub fn supplied(value: &Value, variable: Option<&Rc<str>>) -> Self {
        let of = |value| Self::supplied(value, variable);
        match value {
            Value::List(items) => {
                List { supplied_as: variable.cloned(), ..List::of(items.iter().map(of)) }.into()
            }
            Value::Map(members) => members.iter().map(|(key, member)| (key.clone(), of(member))).collect(),
            Value::Unknown | Value::Secret(_) => Self::unknown(),
            scalar => Self::Scalar(scalar.clone(), Provenance::default()),
        }
    }

    /// The string that Terraform would convert a scalar to.
    pub fn as_text(&self) -> Option<&str> {
        if let Self::Scalar(value, _) = self { value.scalar_text() } else { None }
    }

    pub fn as_list(&self) -> Option<&List> {
        if let Self::List(list) = self { Some(list) } else { None }
    }

    pub fn as_encoded(&self) -> Option<&Self> {
        if let Self::Encoded(inner) = self { Some(inner) } else { None }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Scalar(Value::Null, _))
    }

    /// Whether this shape, or any inside it, passes the test.
    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.children().into_iter().any(|child| child.any(test))
    }

    /// The shapes directly inside this one.
    pub fn children(&self) -> Vec<&Self> {
        match self {
            Self::List(list) => list.items.iter().map(|item| &item.shape).collect(),
            Self::Map(members) => members.values().map(|member| &member.shape).collect(),
            Self::Encoded(inner) => vec![inner],
            Self::Scalar(..) | Self::Unknown(_) => Vec::new(),
        }
    }
}
