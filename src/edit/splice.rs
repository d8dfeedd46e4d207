//! Edits as byte ranges, and where each byte of the result came from.

use crate::syntax::Span;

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
    /// Fixes whose scopes overlap are made in separate passes.
    pub(super) scope: Span,
    edits: Vec<Edit>,
    /// The nodes that this fix means to remove.
    pub(super) dropped: Vec<Span>,
}

impl Fix {
    pub fn new(scope: Span, edits: Vec<Edit>) -> Self {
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

    pub fn inserted(&self) -> Vec<Span> {
        self.0.iter().filter(|(_, old)| old.is_none()).map(|(span, _)| *span).collect()
    }
}

/// The edited text; `None` if two edits overlap.
pub(super) fn splice(old: &[u8], fixes: &[&Fix]) -> Option<(Vec<u8>, Origins)> {
    let mut edits: Vec<_> = fixes.iter().flat_map(|fix| &fix.edits).collect();
    edits.sort_by_key(|edit| edit.span);
    let (mut text, mut origins) = (Vec::with_capacity(old.len() + 64), Vec::new());
    let mut push = |bytes: &[u8], origin: Option<usize>| {
        if !bytes.is_empty() {
            origins.push((Span::new(text.len(), text.len() + bytes.len()), origin));
            text.extend_from_slice(bytes);
        }
    };
    let mut from = 0;
    for edit in edits {
        push(old.get(from..edit.span.start())?, Some(from));
        match &edit.replacement {
            Replacement::Copy(span) => push(&old[span.range()], Some(span.start())),
            Replacement::Text(new) => push(new.as_bytes(), None),
        }
        from = edit.span.end();
    }
    push(&old[from..], Some(from));
    Some((text, Origins(origins)))
}
