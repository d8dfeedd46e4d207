//! Typed views of the nodes whose children have fixed meanings.

use std::borrow::Cow;

use super::{Kind, Node, TokenKind, scan_hcl};

/// `condition ? if_true : if_false`.
#[derive(Clone, Copy)]
pub struct Conditional<'t> {
    pub condition: Node<'t>,
    pub branches: [Node<'t>; 2],
}

/// `[for key, value in collection : result if filter]`, or the same in braces with `result_key =>`.
#[derive(Clone, Copy)]
pub struct For<'t> {
    node: Node<'t>,
    pub collection: Node<'t>,
    pub result_key: Option<Node<'t>>,
    /// A `Spread` if the results are grouped by key.
    pub result: Node<'t>,
    pub filter: Option<Node<'t>>,
}

/// `dynamic "name" { for_each = ..., content { ... } }`.
#[derive(Clone)]
pub struct DynamicBlock<'t> {
    pub name: Cow<'t, str>,
    pub iterator: Cow<'t, str>,
    pub for_each: Option<Node<'t>>,
    pub content: Option<Node<'t>>,
}

impl<'t> Node<'t> {
    pub fn as_conditional(self) -> Option<Conditional<'t>> {
        if self.kind() != Kind::Conditional {
            return None;
        }
        let mut parts = self.children();
        Some(Conditional { condition: parts.next()?, branches: [parts.next()?, parts.next()?] })
    }

    pub fn as_for(self) -> Option<For<'t>> {
        let mut parts = self.children();
        let mut clause = || parts.next()?.only_child();
        let (collection, result_key) = match self.kind() {
            Kind::ForList => (clause()?, None),
            Kind::ForMap => (clause()?, clause()),
            _ => return None,
        };
        let result = parts.next()?;
        Some(For {
            node: self,
            collection,
            result_key,
            result,
            filter: parts.next().and_then(Node::only_child),
        })
    }

    pub fn as_dynamic_block(self) -> Option<DynamicBlock<'t>> {
        if self.kind() != Kind::Block || self.name() != "dynamic" {
            return None;
        }
        let name = self.label(0)?;
        let iterator = self.attribute("iterator").map_or_else(|| name.clone(), |name| name.word().into());
        let (for_each, content) = (self.attribute("for_each"), self.blocks("content").next());
        Some(DynamicBlock { name, iterator, for_each, content })
    }

    /// The name that the step `.name` or `["name"]` selects.
    pub fn field_name(self) -> Option<Cow<'t, str>> {
        match self.kind() {
            Kind::Field => Some(self.word().into()),
            Kind::Index => self.only_child()?.word_or_string(),
            _ => None,
        }
    }

    /// The `for_each` of a block.
    pub fn for_each(self) -> Option<Self> {
        if self.kind() == Kind::Block { self.attribute("for_each") } else { None }
    }

    pub fn has_several_children(self) -> bool {
        self.children().nth(1).is_some()
    }

    /// An argument of a call, counted from 0.
    pub fn argument(self, index: usize) -> Option<Self> {
        self.arguments().nth(index)
    }
}

impl<'t> For<'t> {
    /// The names of the key, if there is one, and of the value.
    pub fn variables(&self) -> (Option<&'t str>, &'t str) {
        let (text, start) = (self.node.tree().text(), self.node.span().start());
        let tokens = scan_hcl(&text[start..self.collection.span().start()]).unwrap_or_default().tokens;
        let words = tokens.iter().filter(|token| token.kind == TokenKind::Name);
        let words =
            words.filter_map(|word| text.characters(start + word.span.start()..start + word.span.end()));
        match words.collect::<Vec<_>>()[..] {
            [_for, key, value, _in] => (Some(key), value),
            [_for, value, _in] => (None, value),
            _ => (None, ""),
        }
    }
}
