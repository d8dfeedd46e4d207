//! Edits as byte ranges, and where each byte of the result came from.

use std::ops::Range;

use crate::text::Span;

#[derive(Clone, Debug)]
enum Replacement {
    /// Another stretch of the same text.
    Copy(Span),
    Text(String),
}

#[derive(Clone, Debug)]
pub struct Edit {
    span: Span,
    replacement: Replacement,
}

impl Edit {
    pub fn copy(span: Span, from: Span) -> Self {
        Self { span, replacement: Replacement::Copy(from) }
    }

    pub fn replace(span: Span, text: impl Into<String>) -> Self {
        Self { span, replacement: Replacement::Text(text.into()) }
    }

    pub fn insert(offset: usize, text: impl Into<String>) -> Self {
        Self::replace(Span::empty(offset), text)
    }

    pub fn delete(span: Span) -> Self {
        Self::replace(span, "")
    }
}

/// Edits that belong together.
#[derive(Clone, Debug)]
pub struct Fix {
    /// The node that holds every edit. Fixes inside it are made too, and move with their item.
    pub(super) scope: Span,
    edits: Vec<Edit>,
    /// The nodes that this fix means to remove.
    pub(super) dropped: Vec<Span>,
}

impl Fix {
    pub fn new(scope: Span, mut edits: Vec<Edit>) -> Self {
        edits.sort_by_key(|edit| edit.span);
        Self { scope, edits, dropped: Vec::new() }
    }

    pub fn dropping(self, dropped: Vec<Span>) -> Self {
        Self { dropped, ..self }
    }
}

/// The stretches of a spliced text, each with its offset in the old text unless it is new.
pub(super) struct Origins(Vec<(Span, Option<usize>)>);

impl Origins {
    pub fn old_offset(&self, offset: usize) -> Option<usize> {
        let (span, old) = self.0.get(self.0.partition_point(|(span, _)| span.end() <= offset))?;
        Some((*old)? + offset - span.start())
    }

    /// The new places of these old offsets, which are ascending.
    pub fn new_offsets(&self, old: &[usize]) -> Vec<Span> {
        let copies = self.0.iter().filter_map(|(span, from)| Some((span, (*from)?)));
        let inside = copies.flat_map(|(span, from)| {
            let offsets = old[old.partition_point(|offset| *offset < from)..].iter();
            offsets.map(move |offset| span.start() + offset - from).take_while(|offset| *offset < span.end())
        });
        inside.map(Span::empty).collect()
    }

    pub fn inserted(&self) -> Vec<Span> {
        self.0.iter().filter(|(_, old)| old.is_none()).map(|(span, _)| *span).collect()
    }
}

/// The edited text. `fixes` are sorted outermost first and have distinct scopes. `None` if edits overlap.
pub(super) fn splice(old: &[u8], fixes: &[&Fix]) -> Option<(Vec<u8>, Origins)> {
    let mut splicer = Splicer { old, text: Vec::with_capacity(old.len() + 64), origins: Vec::new() };
    splicer.copy(0..old.len(), fixes)?;
    Some((splicer.text, Origins(splicer.origins)))
}

struct Splicer<'t> {
    old: &'t [u8],
    text: Vec<u8>,
    origins: Vec<(Span, Option<usize>)>,
}

impl Splicer<'_> {
    fn push(&mut self, bytes: &[u8], origin: Option<usize>) {
        if !bytes.is_empty() {
            self.origins.push((Span::new(self.text.len(), self.text.len() + bytes.len()), origin));
            self.text.extend_from_slice(bytes);
        }
    }

    /// Copies a stretch of the old text, making the fixes that lie inside it.
    fn copy(&mut self, range: Range<usize>, fixes: &[&Fix]) -> Option<()> {
        let mut from = range.start;
        let mut fixes = &fixes[fixes.partition_point(|fix| fix.scope.start() < from)..];
        while let Some((fix, later)) = fixes.split_first().filter(|(fix, _)| fix.scope.end() <= range.end) {
            let inner;
            (inner, fixes) =
                later.split_at(later.partition_point(|other| other.scope.start() < fix.scope.end()));
            self.push(self.old.get(from..fix.scope.start())?, Some(from));
            from = fix.scope.start();
            for edit in &fix.edits {
                self.copy(from..edit.span.start(), inner)?;
                match &edit.replacement {
                    Replacement::Copy(span) => self.copy(span.range(), inner)?,
                    Replacement::Text(new) => self.push(new.as_bytes(), None),
                }
                from = edit.span.end();
            }
            self.copy(from..fix.scope.end(), inner)?;
            from = fix.scope.end();
        }
        self.push(self.old.get(from..range.end)?, Some(from));
        Some(())
    }
}
