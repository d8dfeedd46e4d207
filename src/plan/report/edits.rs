//! What changes within one attribute.

use crate::value::Value;

/// Edits under one heading, such as a statement or a role.
#[derive(Debug, Default)]
pub struct Hunk {
    /// Pieces to print one after the other. They stay values so that each can be masked.
    pub context: Vec<Value>,
    /// As JSON's `changes` promise them.
    pub edits: Vec<ValueEdit>,
    /// The same edits with YAML, Base64 and scripts opened, where that makes a difference.
    pub readable: Option<Vec<ValueEdit>>,
    /// The whole statement, where `context` does not say enough of it.
    pub statement: Option<Box<(StatementChange, Value)>>,
    /// For each shown edit, whether the baseline has it too. Empty unless the attribute has both old and new edits.
    pub in_baseline: Box<[bool]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatementChange {
    Added,
    Changed,
    Removed,
}

impl Hunk {
    /// The edits without a heading; nothing if there are none.
    pub fn plain(edits: Vec<ValueEdit>) -> Vec<Self> {
        if edits.is_empty() { Vec::new() } else { vec![Self { edits, ..Self::default() }] }
    }

    /// Whether it is a statement that only the old policy has.
    pub fn is_removal(&self) -> bool {
        matches!(self.statement.as_deref(), Some((StatementChange::Removed, _)))
    }

    /// The edits for people.
    pub fn shown(&self) -> &[ValueEdit] {
        self.readable.as_ref().unwrap_or(&self.edits)
    }

    /// The shown edits of each path, and whether the baseline has all of them.
    pub fn shown_by_path(&self) -> impl Iterator<Item = (&[ValueEdit], bool)> {
        let mut end = 0;
        self.shown().chunk_by(|a, b| a.path == b.path).map(move |edits| {
            let start = end;
            end += edits.len();
            (edits, (start..end).all(|at| self.is_in_baseline(at)))
        })
    }

    /// Whether the baseline has the shown edit with this index.
    pub fn is_in_baseline(&self, edit: usize) -> bool {
        self.in_baseline.get(edit) == Some(&true)
    }

    pub fn all_edits(&self) -> impl Iterator<Item = &ValueEdit> {
        self.edits
            .iter()
            .chain(self.readable.iter().flatten())
            .filter(|edit| edit.kind != EditKind::LineNumber)
    }

    pub fn all_edits_mut(&mut self) -> impl Iterator<Item = &mut ValueEdit> {
        self.edits.iter_mut().chain(self.readable.iter_mut().flatten())
    }

    /// Every value that would be printed.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let edits = self.edits.iter_mut().chain(self.readable.iter_mut().flatten());
        let edits = edits.filter(|edit| edit.kind != EditKind::LineNumber);
        let sides = edits.flat_map(|edit| edit.before.iter_mut().chain(&mut edit.after));
        sides.chain(&mut self.context).chain(self.statement.as_deref_mut().map(|(_, statement)| statement))
    }
}

/// An addition has no `before`, and a removal no `after`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ValueEdit {
    /// Where inside the attribute or the hunk; empty for the whole.
    pub path: String,
    pub kind: EditKind,
    pub before: Option<Value>,
    pub after: Option<Value>,
}

/// What the two sides of an edit are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EditKind {
    /// The value at the path.
    Value,
    /// One item of the list at the path.
    Item,
    /// The items of that list, or their names, in order.
    Order,
    /// One line of the text at the path, with its line break. An unchanged line has both sides.
    Line,
    /// As `Line`, where white space is what changes.
    QuotedLine,
    /// The number of the line that follows.
    LineNumber,
    /// None: beside its other edits, the document at the path has its keys in another order, or another layout.
    Layout,
    /// None: the two strings at the path encode the same text, as two releases of gzip may.
    Encoding,
    /// A value that only the provider's SDK makes differ.
    SdkDifference,
}

impl ValueEdit {
    pub fn new(path: &str, before: Option<&Value>, after: Option<&Value>) -> Self {
        Self::of_kind(EditKind::Value, path, before, after)
    }

    pub fn item(path: &str, before: Option<&Value>, after: Option<&Value>) -> Self {
        Self::of_kind(EditKind::Item, path, before, after)
    }

    pub fn of_kind(kind: EditKind, path: &str, before: Option<&Value>, after: Option<&Value>) -> Self {
        Self { path: path.to_owned(), kind, before: before.cloned(), after: after.cloned() }
    }
}
