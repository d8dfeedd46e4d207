//! The one way to move or remove items: a list as slots that keep their commas and white space.

use super::{Edit, Fix};
use crate::syntax::{Kind, Node};
use crate::text::{Span, line_end, line_start};

/// What to tell the user when [`Slots::permute`] refuses.
pub const AMBIGUOUS: &str = "moving an item would be ambiguous or would break the syntax";

#[derive(Clone, Copy, Default)]
struct Slot {
    item: Span,
    /// The whole comment lines directly above; empty at the line's start if there are none.
    above: Span,
    /// The line-end comment with the space before it; empty after the comma if there is none.
    tail: Span,
    comma: Option<usize>,
    /// Counts the own-line comments and blank lines before the slot.
    section: usize,
    starts_line: bool,
    ends_line: bool,
    /// Whether the item before it ends on the line where this one ends.
    shares_line: bool,
    /// Whether moving the item would be ambiguous or would break the syntax.
    is_pinned: bool,
    /// Whether the line above the one where the item starts holds only a comment.
    is_below_comment: bool,
    /// Whether a comment on a line of its own may be about the item, and cannot move with it.
    has_unclear_comment: bool,
}

/// The items of a list, or the members of a block's body.
pub struct Slots<'t> {
    container: Node<'t>,
    slots: Vec<Slot>,
}

impl<'t> Slots<'t> {
    pub fn of(container: Node<'t>) -> Self {
        let (text, span) = (container.tree().text(), container.span());
        let mut slots: Vec<Slot> = Vec::new();
        // The opening bracket acts as the slot before the first.
        let mut previous = Slot { item: Span::new(span.start(), span.start() + 1), ..Slot::default() };
        for (index, item) in container.children().map(Some).chain([None]).enumerate() {
            let item_span = item.map_or(Span::new(span.end() - 1, span.end()), Node::span);
            let mut next = Slot { item: item_span, section: previous.section, ..Slot::default() };
            read_gap(container, &mut previous, &mut next);
            next.shares_line = index > 0 && !previous.ends_line && !text[item_span.range()].contains(&b'\n');
            if previous.is_below_comment && item.is_some() && starts_on_same_line(text, &previous, &next) {
                next.is_below_comment = true;
                (previous.has_unclear_comment, next.has_unclear_comment) = (true, true);
            }
            next.is_pinned |= item.is_some_and(cannot_move);
            if index > 0 {
                slots.push(previous);
            }
            previous = next;
        }
        let mut slots = Self { container, slots };
        slots.pin_shared_comments();
        slots
    }

    /// A comment after several items on one line, or after the last item and the bracket, has no one owner.
    fn pin_shared_comments(&mut self) {
        let (tree, span) = (self.container.tree(), self.container.span());
        let is_closed_on_last_line = self.slots.last().is_some_and(|last| !last.ends_line);
        let mut line_has_comment = is_closed_on_last_line
            && self.slots.iter().any(|slot| slot.ends_line)
            && !tree.comments_in(Span::new(span.end(), line_end(tree.text(), span.end()))).is_empty();
        for slot in self.slots.iter_mut().rev() {
            line_has_comment |= slot.shares_line && has_text(slot.tail);
            slot.is_pinned |= line_has_comment;
            line_has_comment &= slot.shares_line;
        }
    }

    pub fn section(&self, index: usize) -> usize {
        self.slots[index].section
    }

    pub fn has_comment(&self, index: usize) -> bool {
        let slot = self.slots[index];
        has_text(slot.tail) || slot.is_pinned || !self.container.tree().comments_in(slot.item).is_empty()
    }

    /// Whether a comment on a line of its own may be about this item, so that sorting must leave it in place:
    ///
    /// ```hcl
    /// #tfsec:ignore:aws-iam-no-policy-wildcards
    /// "s3:Get*",
    /// "s3:PutObject", # this comment
    /// # may run on here
    /// ```
    pub fn touches_comment_line(&self, index: usize) -> bool {
        self.slots[index].is_below_comment || self.slots[index].has_unclear_comment
    }

    /// Whether the items and their line-end comments can take this order, whatever stands on other lines.
    pub fn items_can_move(&self, order: &[usize]) -> bool {
        self.moves(order).all(|(to, from)| {
            let loses_owner = has_text(from.tail) && (!to.ends_line || self.joins_line(to, from));
            !from.is_pinned && !loses_owner
        })
    }

    /// The target and the source of each item that moves.
    fn moves(&self, order: &[usize]) -> impl Iterator<Item = (&Slot, &Slot)> {
        let sources = order.iter().map(|&from| &self.slots[from]);
        self.slots.iter().zip(sources).filter(|(to, from)| to.item != from.item)
    }

    /// Puts item `order[n]` into slot `n`, with the comments directly above it and at its line's end.
    /// `None` if that would be ambiguous or would break the syntax.
    pub fn permute(&self, order: &[usize]) -> Option<Fix> {
        if !self.items_can_move(order) {
            return None;
        }
        let mut edits = Vec::new();
        for (to, from) in self.moves(order) {
            let moves_above = has_text(from.above) || has_text(to.above);
            if from.has_unclear_comment || (moves_above && !to.starts_line) {
                return None;
            }
            if moves_above {
                edits.push(Edit::copy(to.above, from.above));
            }
            edits.push(Edit::copy(to.item, from.item));
            if has_text(from.tail) || has_text(to.tail) {
                edits.push(Edit::copy(to.tail, from.tail));
            }
        }
        Some(Fix::new(self.container.span(), edits))
    }

    /// Whether a one-line item would end up beside the item before its new slot.
    fn joins_line(&self, to: &Slot, from: &Slot) -> bool {
        let before = self.slots.partition_point(|slot| slot.item.start() < to.item.start());
        let is_one_line = !self.container.tree().text()[from.item.range()].contains(&b'\n');
        is_one_line && self.slots[..before].last().is_some_and(|previous| !previous.ends_line)
    }

    /// Removes items that have no comment, given in ascending order. Some may be left for another pass.
    pub fn remove(&self, indices: &[usize]) -> Option<Fix> {
        let (mut edits, mut dropped) = (Vec::new(), Vec::new());
        let mut first_free = 0;
        for run in indices.chunk_by(|&a, &b| b == a + 1 && self.section(a) == self.section(b)) {
            let (first, last) = (run[0], run[run.len() - 1]);
            if first >= first_free
                && let Some(deletions) = self.deletions(first, last)
            {
                edits.extend(deletions.into_iter().map(Edit::delete));
                dropped.extend(run.iter().map(|&index| self.slots[index].item));
                first_free = last + 2;
            }
        }
        (!edits.is_empty()).then(|| Fix::new(self.container.span(), edits).dropping(dropped))
    }

    fn deletions(&self, first: usize, last: usize) -> Option<Vec<Span>> {
        let tree = self.container.tree();
        let (head, end) = (self.slots[first], self.slots[last]);
        let (previous, next) = (self.slots[..first].last(), self.slots.get(last + 1));
        if head.starts_line && end.ends_line && end.comma.is_none_or(|comma| comma < end.tail.start()) {
            let newline = memchr::memchr(b'\n', &tree.text()[end.item.end()..])?;
            let lines = Span::new(head.above.end(), end.item.end() + newline + 1);
            // A list without a trailing comma stays so.
            let comma = if end.comma.is_none() { previous.and_then(|it| it.comma) } else { None };
            return Some(comma.map(|comma| Span::new(comma, comma + 1)).into_iter().chain([lines]).collect());
        }
        let up_to_next = next.map(|next| Span::new(head.item.start(), next.item.start()));
        let from_previous = previous.map(|previous| Span::new(previous.item.end(), end.item.end()));
        let choices = if end.ends_line { [from_previous, up_to_next] } else { [up_to_next, from_previous] };
        choices.into_iter().flatten().find(|span| tree.comments_in(*span).is_empty()).map(|span| vec![span])
    }
}

fn starts_on_same_line(text: &[u8], first: &Slot, second: &Slot) -> bool {
    !text[first.item.start()..second.item.start()].contains(&b'\n')
}

fn has_text(span: Span) -> bool {
    !span.range().is_empty()
}

/// A heredoc needs the line end after it, and a leading `for` would start a `for` expression.
fn cannot_move(item: Node<'_>) -> bool {
    item.subtree().any(|node| match node.kind() {
        Kind::Heredoc => node.span().end() == item.span().end(),
        Kind::Variable | Kind::Word => node.span().start() == item.span().start() && node.source() == b"for",
        _ => false,
    })
}

/// Reads the commas, comments and line ends between two items.
fn read_gap(container: Node<'_>, before: &mut Slot, after: &mut Slot) {
    let text = container.tree().text();
    let gap = Span::new(before.item.end(), after.item.start());
    let mut comments = container.tree().comments_in(gap).iter().peekable();
    let (mut line_has_comment, mut line_has_comma) = (false, false);
    let mut above = None;
    // Whether every line since the item's line-end comment has held only comments.
    let mut may_run_on = false;
    before.tail = Span::empty(gap.start());
    let mut at = gap.start();
    while at < gap.end() {
        if let Some(comment) = comments.next_if(|comment| comment.start() == at) {
            if before.ends_line {
                after.section += 1;
                above = if line_has_comma { None } else { above.or(Some(line_start(text, at))) };
            } else {
                before.tail = Span::new(before.tail.start(), comment.end());
                before.is_pinned |= text[comment.range()].contains(&b'\n');
            }
            line_has_comment = true;
            at = comment.end();
            continue;
        }
        match text[at] {
            b',' => {
                (before.comma, line_has_comma, above) = (Some(at), true, None);
                if !before.ends_line {
                    before.is_pinned |= line_has_comment;
                    before.tail = Span::empty(at + 1);
                }
            }
            b'\n' => {
                if before.ends_line && !line_has_comment && !line_has_comma {
                    after.section += 1;
                    above = None;
                }
                if before.ends_line {
                    after.is_below_comment = line_has_comment && !line_has_comma;
                    may_run_on &= after.is_below_comment;
                    before.has_unclear_comment |= may_run_on;
                } else {
                    may_run_on = line_has_comment;
                }
                (before.ends_line, line_has_comment, line_has_comma) = (true, false, false);
            }
            _ => {}
        }
        at += 1;
    }
    after.is_pinned = line_has_comment;
    before.is_pinned |= line_has_comment && !before.ends_line;
    after.starts_line = before.ends_line && !line_has_comment && !line_has_comma;
    if after.starts_line {
        let line = line_start(text, gap.end());
        after.above = Span::new(above.unwrap_or(line), line);
    }
    // What follows `[ # note` has no item before it to belong to.
    let follows_item = before.item.start() > container.span().start();
    after.has_unclear_comment =
        after.is_below_comment && ((may_run_on && follows_item) || !has_text(after.above));
}
