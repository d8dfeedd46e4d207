//! The tree: nodes in one array, each with a span and a way up.

use std::borrow::Cow;

use foldhash::HashMap;

use crate::text::{Span, Text, nfc};

/// What a node is; each variant names its children.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Attributes and blocks.
    Body,
    /// A `Word`, the labels (`Word` or `String`), and a `Body`.
    Block,
    /// A `Word` and the value.
    Attribute,
    /// An identifier that refers to nothing: a block type, a bare key, a function's name.
    Word,
    Null,
    Bool,
    Number,
    /// Its interpolations and directives; in JSON, nothing.
    String,
    /// Its interpolations and directives.
    Heredoc,
    /// A whole template file: its interpolations and directives.
    Template,
    /// `${...}`: the expression. In JSON, an interpolation that stands for a value: nothing.
    Interpolation,
    /// `%{...}`: the expression, if it has one.
    Directive,
    /// The items.
    List,
    /// `Entry` nodes.
    Map,
    /// The key and the value.
    Entry,
    /// The expression.
    Paren,
    /// The condition and both branches.
    Conditional,
    /// A `Word` and the arguments.
    Call,
    /// `x...`, as a last argument or a grouped `for` result: the expression.
    Spread,
    /// `Clause` nodes around the result.
    ForList,
    /// `Clause` nodes around the result.
    ForMap,
    /// The collection, key or filter of a `for`: the expression.
    Clause,
    /// An identifier that refers to something, such as the `var` of `var.name`.
    Variable,
    /// The base, then `Field`, `Index` and `Splat` steps.
    Traversal,
    /// The name after a dot.
    Field,
    /// `[key]` or the older `.0`: the key.
    Index,
    /// `[*]` or `.*`.
    Splat,
    /// The operands of unary and binary operators, ungrouped.
    Operation,
}

/// The language of a tree's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Hcl,
    /// JSON in a file or a heredoc.
    Json,
    /// JSON inside an HCL quoted string, where every `"` is written `\"`.
    QuotedJson,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(u32);

const NO_NODE: NodeId = NodeId(u32::MAX);

#[derive(Clone, Debug)]
struct Record {
    kind: Kind,
    span: Span,
    parent: NodeId,
    first_child: NodeId,
    next_sibling: NodeId,
}

/// A JSON string's value, with each interpolation as its source text.
#[derive(Debug)]
pub(super) struct JsonString {
    pub value: Box<str>,
    pub is_constant: bool,
}

#[derive(Debug)]
pub struct Tree {
    text: Text,
    dialect: Dialect,
    /// Children before their parent, so the root is last and a subtree is one slice.
    records: Box<[Record]>,
    comments: Vec<Span>,
    /// Only the JSON strings whose value differs from the text between their quotes.
    json_strings: HashMap<NodeId, JsonString>,
}

impl Tree {
    pub fn text(&self) -> &Text {
        &self.text
    }

    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    pub fn root(&self) -> Node<'_> {
        self.node(NodeId(self.records.len() as u32 - 1))
    }

    pub fn node(&self, id: NodeId) -> Node<'_> {
        Node { tree: self, id }
    }

    /// Every node, children before their parent.
    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        (0..self.records.len() as u32).map(|index| self.node(NodeId(index)))
    }

    /// The innermost node of this kind and span.
    pub fn find(&self, kind: Kind, span: Span) -> Option<Node<'_>> {
        // With children before their parent, nodes are sorted by where they end.
        let first = self.records.partition_point(|record| record.span.end() < span.end());
        let ending_here = (first as u32..self.records.len() as u32).map(|index| self.node(NodeId(index)));
        ending_here
            .take_while(|node| node.span().end() == span.end())
            .find(|node| node.kind() == kind && node.span() == span)
    }

    /// The leaf that holds the byte at `offset`. For a byte outside every leaf, some node near it.
    pub fn leaf_at(&self, offset: usize) -> Option<Node<'_>> {
        let index = self.records.partition_point(|record| record.span.end() <= offset);
        (index < self.records.len()).then(|| self.node(NodeId(index as u32)))
    }

    /// The spans of all comments, in order.
    pub fn comments(&self) -> &[Span] {
        &self.comments
    }

    /// The comments that start inside `span`.
    pub fn comments_in(&self, span: Span) -> &[Span] {
        let first = self.comments.partition_point(|comment| comment.start() < span.start());
        let count = self.comments[first..].partition_point(|comment| comment.start() < span.end());
        &self.comments[first..first + count]
    }
}

#[derive(Clone, Copy)]
pub struct Node<'t> {
    tree: &'t Tree,
    id: NodeId,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && std::ptr::eq(self.tree, other.tree)
    }
}

impl<'t> Node<'t> {
    fn record(self) -> &'t Record {
        &self.tree.records[self.id.0 as usize]
    }

    fn link(self, id: NodeId) -> Option<Self> {
        (id != NO_NODE).then(|| self.tree.node(id))
    }

    pub(super) fn json_string(self) -> Option<&'t JsonString> {
        self.tree.json_strings.get(&self.id)
    }

    pub fn tree(self) -> &'t Tree {
        self.tree
    }

    pub fn id(self) -> NodeId {
        self.id
    }

    pub fn kind(self) -> Kind {
        self.record().kind
    }

    pub fn span(self) -> Span {
        self.record().span
    }

    pub fn source(self) -> &'t [u8] {
        &self.tree.text[self.span().range()]
    }

    /// The source of an identifier or a number.
    pub fn word(self) -> &'t str {
        self.tree.text.characters(self.span().range()).unwrap_or_default()
    }

    /// The source as characters. Only a comment inside it can hold others.
    pub fn lossy_source(self) -> Cow<'t, str> {
        self.tree.text.lossy(self.span().range())
    }

    pub fn parent(self) -> Option<Self> {
        self.link(self.record().parent)
    }

    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |node| node.parent())
    }

    pub fn next_sibling(self) -> Option<Self> {
        self.link(self.record().next_sibling)
    }

    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        std::iter::successors(self.link(self.record().first_child), |node| node.next_sibling())
    }

    pub fn child(self, index: usize) -> Option<Self> {
        self.children().nth(index)
    }

    pub fn only_child(self) -> Option<Self> {
        self.child(0).filter(|child| child.next_sibling().is_none())
    }

    /// This node and everything below it, children first.
    pub fn subtree(self) -> impl Iterator<Item = Self> {
        let first = std::iter::successors(Some(self), |node| node.child(0)).last().unwrap_or(self);
        (first.id.0..=self.id.0).map(move |index| self.tree.node(NodeId(index)))
    }

    /// The name of an attribute, the type of a block, or the function of a call; else empty.
    pub fn name(self) -> &'t str {
        match self.kind() {
            Kind::Attribute | Kind::Block | Kind::Call => self.child(0).map_or("", Self::word),
            _ => "",
        }
    }

    /// The value of an attribute or a map entry.
    pub fn value(self) -> Option<Self> {
        if matches!(self.kind(), Kind::Attribute | Kind::Entry) { self.child(1) } else { None }
    }

    /// The key of a map entry, unless it is computed.
    pub fn key(self) -> Option<Cow<'t, str>> {
        self.key_as_written().map(nfc)
    }

    /// The same before Unicode normalisation.
    pub fn key_as_written(self) -> Option<Cow<'t, str>> {
        self.child(0)?.unwrapped().word_or_string()
    }

    /// The value of a map under a constant key. Where the key repeats, the last one counts.
    pub fn get(self, key: &str) -> Option<Self> {
        let key = nfc(key);
        let entries = self.children().filter(|child| child.kind() == Kind::Entry);
        entries.filter(|entry| entry.key().is_some_and(|found| found == key)).last()?.value()
    }

    /// A block's label, counted from 0. Unlike a key, it is not normalised.
    pub fn label(self, index: usize) -> Option<Cow<'t, str>> {
        if self.kind() == Kind::Block { self.child(index + 1)?.word_or_string() } else { None }
    }

    pub fn word_or_string(self) -> Option<Cow<'t, str>> {
        match self.kind() {
            Kind::Word => Some(self.word().into()),
            _ if self.is_constant_string() => Some(self.decoded_as_written()),
            _ => None,
        }
    }

    /// The attributes and blocks of a block or a body.
    pub fn members(self) -> impl Iterator<Item = Self> {
        let body = if self.kind() == Kind::Block { self.children().last() } else { Some(self) };
        body.into_iter().flat_map(Self::children)
    }

    /// The value of an attribute of a block or a body.
    pub fn attribute(self, name: &str) -> Option<Self> {
        self.members().find(|member| member.kind() == Kind::Attribute && member.name() == name)?.value()
    }

    /// The nested blocks of one type.
    pub fn blocks(self, name: &str) -> impl Iterator<Item = Self> {
        self.members().filter(move |member| member.kind() == Kind::Block && member.name() == name)
    }

    /// The block that holds this attribute or block.
    pub fn enclosing_block(self) -> Option<Self> {
        self.parent()?.parent()
    }

    /// The arguments of a call.
    pub fn arguments(self) -> impl Iterator<Item = Self> + Clone {
        self.children().skip(1)
    }

    /// The expression inside any parentheses and `"${...}"` around it.
    pub fn unwrapped(self) -> Self {
        let inner = if self.kind() == Kind::Paren { self.child(0) } else { self.sole_interpolation() };
        inner.map_or(self, Self::unwrapped)
    }

    /// The `x` of `"${x}"`, which Terraform passes on with its type.
    pub fn sole_interpolation(self) -> Option<Self> {
        let only = if self.kind() == Kind::String { self.only_child()? } else { return None };
        let fills_string = only.source().len() + 2 == self.source().len();
        if fills_string && only.kind() == Kind::Interpolation { only.child(0) } else { None }
    }
}

/// Builds a tree bottom-up: `finish` adopts every node completed since a `mark`.
pub(super) struct Builder {
    records: Vec<Record>,
    /// The latest node without a parent. Until one is adopted, its `next_sibling` is the one before it.
    last_orphan: NodeId,
    pub comments: Vec<Span>,
    pub json_strings: HashMap<NodeId, JsonString>,
}

#[derive(Clone, Copy)]
pub(super) struct Mark(NodeId);

impl Builder {
    pub fn with_capacity(nodes: usize) -> Self {
        let (comments, json_strings) = Default::default();
        Self { records: Vec::with_capacity(nodes), last_orphan: NO_NODE, comments, json_strings }
    }

    pub fn mark(&self) -> Mark {
        Mark(self.last_orphan)
    }

    pub fn leaf(&mut self, kind: Kind, span: Span) -> NodeId {
        self.push(kind, span, NO_NODE)
    }

    pub fn finish(&mut self, mark: Mark, kind: Kind, span: Span) -> NodeId {
        let id = NodeId(self.records.len() as u32);
        let mut first_child = NO_NODE;
        while self.last_orphan != mark.0 {
            let child = self.last_orphan;
            let record = &mut self.records[child.0 as usize];
            self.last_orphan = record.next_sibling;
            (record.parent, record.next_sibling) = (id, first_child);
            first_child = child;
        }
        self.push(kind, span, first_child)
    }

    fn push(&mut self, kind: Kind, span: Span, first_child: NodeId) -> NodeId {
        let id = NodeId(self.records.len() as u32);
        let next_sibling = std::mem::replace(&mut self.last_orphan, id);
        self.records.push(Record { kind, span, parent: NO_NODE, first_child, next_sibling });
        id
    }

    /// Turns the node just completed into a `Word` if it is a bare identifier.
    pub fn read_last_as_word(&mut self) {
        if let Some(last) = self.records.last_mut()
            && matches!(last.kind, Kind::Variable | Kind::Bool | Kind::Null)
        {
            last.kind = Kind::Word;
        }
    }

    pub fn into_tree(self, text: Text, dialect: Dialect) -> Tree {
        Tree {
            text,
            dialect,
            // A copy, since the room to spare would be half as much again, and shrinking in place need not free it.
            records: self.records.as_slice().into(),
            comments: self.comments,
            json_strings: self.json_strings,
        }
    }
}
