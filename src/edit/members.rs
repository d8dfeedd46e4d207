//! Adding and removing the members of a body, an object or a list, in the style of those that stay.

use super::{Edit, Fix};
use crate::syntax::{Dialect, Kind, Node};
use crate::text::{Span, line_end, line_start};

/// A new member, with `\n` between its lines and no indentation of its own.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Addition {
    /// The index of the member that it follows; `None` to stand first.
    pub after: Option<usize>,
    pub text: String,
    /// A block is set off by an empty line.
    pub is_block: bool,
}

/// Puts `text` in the place of `node`. `None` if a comment would be lost.
pub fn replace(node: Node<'_>, text: &str) -> Option<Fix> {
    if !node.tree().comments_in(node.span()).is_empty() {
        return None;
    }
    let edit = Edit::replace(node.span(), indented(text, &line_break(node, 0)));
    Some(Fix::new(node.span(), vec![edit]).dropping(vec![node.span()]))
}

/// Puts text on both sides of `node`.
pub fn wrap(node: Node<'_>, opener: &str, closer: &str) -> Fix {
    // The marker that ends a heredoc must be alone on its line.
    let gap = if node.kind() == Kind::Heredoc { line_break(node, 0) } else { String::new() };
    let span = node.span();
    Fix::new(span, vec![Edit::insert(span.start(), opener), Edit::insert(span.end(), gap + closer)])
}

/// Leaves the only item of a list in its place. `None` if a comment would be lost.
pub fn unwrap(list: Node<'_>) -> Option<Fix> {
    let (outer, inner) = (list.span(), list.only_child()?.span());
    let brackets = [Span::new(outer.start(), inner.start()), Span::new(inner.end(), outer.end())];
    if brackets.iter().any(|span| !list.tree().comments_in(*span).is_empty()) {
        return None;
    }
    Some(Fix::new(outer, brackets.map(Edit::delete).into()))
}

/// Whether a comment stands in a member, at the end of its last line or directly above it.
pub fn has_comment(member: Node<'_>) -> bool {
    let (tree, text, span) = (member.tree(), member.tree().text(), member.span());
    let line = line_start(text, span.start());
    let above = line_start(text, line.saturating_sub(1));
    let is_alone = |comment: &Span| text[above..comment.start()].trim_ascii().is_empty();
    !tree.comments_in(Span::new(span.start(), line_end(text, span.end()))).is_empty()
        || (starts_line(member) && tree.comments_in(Span::new(above, line)).iter().any(is_alone))
}

/// Removes the members with the indices `removed` and adds others. `None` if a comment would be lost.
pub fn change_members(container: Node<'_>, removed: &[usize], additions: &[Addition]) -> Option<Fix> {
    let members: Vec<_> = container.children().collect();
    let kept: Vec<_> = (0..members.len()).filter(|index| !removed.contains(index)).collect();
    let dropped: Vec<_> = removed.iter().map(|index| members[*index]).collect();
    if dropped.iter().any(|member| has_comment(*member)) {
        return None;
    }
    // Its one argument may still span lines, as in `block { only = [` ... `] }`.
    let ends_at_brace =
        |last: &Node<'_>| line_end(last.tree().text(), last.span().end()) >= container.span().end();
    let is_one_line_block = container.kind() == Kind::Body && members.last().is_some_and(ends_at_brace);
    if is_one_line_block && members.len() > 1 {
        return None;
    }
    let edits = if kept.is_empty() || is_one_line_block {
        let first = kept.first().map(|index| members[*index]);
        refill(container, first, additions)?
    } else {
        let mut edits = Vec::new();
        for index in removed {
            let has_kept_after = kept.last() > Some(index);
            edits.push(Edit::delete(removal(&members, removed, *index, has_kept_after)?));
        }
        // A member that follows a removed one follows the last before that which stays.
        let anchor = |addition: &Addition| kept.iter().copied().rfind(|index| Some(*index) <= addition.after);
        let mut additions: Vec<_> = additions.iter().collect();
        additions.sort_by_key(|addition| (anchor(addition), addition.is_block));
        for run in additions.chunk_by(|a, b| anchor(a) == anchor(b)) {
            match anchor(run[0]) {
                Some(index) => edits.extend(insertion_after(container, members[index], run)),
                None => edits.push(insertion_before(container, members[kept[0]], run)),
            }
        }
        edits
    };
    Some(Fix::new(container.span(), edits).dropping(dropped.into_iter().map(Node::span).collect()))
}

/// Lays out anew what is between the brackets: `only` if it stays, as in `block { only = 1 }`, and the additions.
fn refill(container: Node<'_>, only: Option<Node<'_>>, additions: &[Addition]) -> Option<Vec<Edit>> {
    let (tree, span) = (container.tree(), container.span());
    let inside = Span::new(span.start() + 1, span.end() - 1);
    let is_inline = tree.dialect() != Dialect::Hcl
        || (container.kind() == Kind::List && additions.iter().all(|it| !it.text.contains('\n')));
    let (inner, outer) = (line_break(container, 2), line_break(container, 0));
    let comma = if container.kind() == Kind::List { "," } else { "" };
    let text = if is_inline || additions.is_empty() {
        additions.iter().map(|it| it.text.as_str()).collect::<Vec<_>>().join(", ")
    } else {
        let lines = additions.iter().enumerate().map(|(index, it)| {
            let gap = if it.is_block && (index > 0 || only.is_some()) { "\n\n" } else { "\n" };
            indented(&format!("{gap}{}{comma}", it.text), &inner)
        });
        lines.collect::<String>() + &outer
    };
    match (tree.comments_in(inside).last(), only) {
        (None, None) => Some(vec![Edit::replace(inside, text)]),
        (None, Some(only)) => Some(vec![
            Edit::replace(Span::new(inside.start(), only.span().start()), inner),
            Edit::replace(Span::new(only.span().end(), inside.end()), text),
        ]),
        (Some(last), None) if container.children().next().is_none() && !is_inline => {
            Some(vec![Edit::replace(
                Span::new(line_end(tree.text(), last.end()).min(inside.end()), inside.end()),
                text,
            )])
        }
        (Some(_), _) => None,
    }
}

/// `text` with `line_break` between its lines. Empty lines and the lines of a heredoc get no indentation.
fn indented(text: &str, line_break: &str) -> String {
    let (mut lines, bare) = (text.split('\n'), line_break.trim_end_matches([' ', '\t']));
    let first = lines.next().unwrap_or_default().to_owned();
    lines.fold(first, |so_far, line| {
        so_far + if line.is_empty() || text.starts_with("<<") { bare } else { line_break } + line
    })
}

fn removal(members: &[Node<'_>], removed: &[usize], index: usize, has_kept_after: bool) -> Option<Span> {
    let (member, span) = (members[index], members[index].span());
    let (tree, text) = (member.tree(), member.tree().text());
    let next_line = |offset| memchr::memchr(b'\n', &text[offset..]).map_or(text.len(), |at| offset + at + 1);
    // JSON allows no comma after its last member, so there the comma before it must go.
    let owns_lines = starts_line(member) && ends_line(member);
    let deleted = if owns_lines && (has_kept_after || tree.dialect() == Dialect::Hcl) {
        let (start, end) = (line_start(text, span.start()), next_line(span.end()));
        let above = line_start(text, start.saturating_sub(1));
        let is_spare = text[above..start].trim_ascii().is_empty()
            && (text[end..next_line(end)].trim_ascii().is_empty() || !has_kept_after);
        let is_first =
            index == 0 && !removed.contains(&1) && text[end..next_line(end)].trim_ascii().is_empty();
        Span::new(if is_spare { above } else { start }, if is_first { next_line(end) } else { end })
    } else if has_kept_after {
        Span::new(span.start(), members[index + 1].span().start())
    } else {
        Span::new(members[index - 1].span().end(), span.end())
    };
    if tree.comments_in(deleted).is_empty() { Some(deleted) } else { None }
}

fn insertion_after(container: Node<'_>, anchor: Node<'_>, additions: &[&Addition]) -> Vec<Edit> {
    let (text, end) = (anchor.tree().text(), anchor.span().end());
    let line_break = line_break(anchor, 0);
    let is_hcl = anchor.tree().dialect() == Dialect::Hcl;
    if !is_hcl || !ends_line(anchor) {
        let gap = gap_beside(container, anchor);
        let each = additions.iter().map(|it| format!(",{gap}{}", indented(&it.text, &line_break)));
        return vec![Edit::insert(end, each.collect::<String>())];
    }
    let has_comma = text[end..].trim_ascii_start().starts_with(b",");
    let comma = if has_comma || container.kind() == Kind::List { "," } else { "" };
    let empty_line = line_break.trim_end_matches([' ', '\t']);
    let line = |it: &&Addition| {
        let gap = if it.is_block { empty_line } else { "" };
        format!("{gap}{line_break}{}{comma}", indented(&it.text, &line_break))
    };
    let lines = Edit::insert(line_end(text, end), additions.iter().map(line).collect::<String>());
    if has_comma || comma.is_empty() { vec![lines] } else { vec![Edit::insert(end, comma), lines] }
}

fn insertion_before(container: Node<'_>, first: Node<'_>, additions: &[&Addition]) -> Edit {
    let (tree, line_break) = (first.tree(), line_break(first, 0));
    let texts = additions.iter().map(|it| indented(&it.text, &line_break));
    if tree.dialect() != Dialect::Hcl || !starts_line(first) {
        let gap = gap_beside(container, first);
        return Edit::insert(
            first.span().start(),
            texts.map(|text| format!("{text},{gap}")).collect::<String>(),
        );
    }
    // After the bracket's line, so that a comment above the first member stays with it.
    let comma = if container.kind() == Kind::List { "," } else { "" };
    let lines: String = texts.map(|text| format!("{line_break}{text}{comma}")).collect();
    Edit::insert(line_end(tree.text(), container.span().start()), lines)
}

/// The white space that follows a comma here.
fn gap_beside(container: Node<'_>, member: Node<'_>) -> String {
    if starts_line(member) {
        return line_break(member, 0);
    }
    let is_compact = member.tree().dialect() != Dialect::Hcl
        && container.tree().root().source().windows(2).all(|pair| pair != b": " && pair != b", ");
    if is_compact { String::new() } else { " ".into() }
}

fn starts_line(node: Node<'_>) -> bool {
    let (text, start) = (node.tree().text(), node.span().start());
    text[line_start(text, start)..start].trim_ascii().is_empty()
}

/// Whether at most a comma and a line comment follow it on its line.
fn ends_line(node: Node<'_>) -> bool {
    let (text, end) = (node.tree().text(), node.span().end());
    let rest = text[end..line_end(text, end).max(end)].trim_ascii();
    let rest = rest.strip_prefix(b",").unwrap_or(rest).trim_ascii();
    let is_in_body = node.parent().is_some_and(|parent| parent.kind() == Kind::Body);
    is_in_body || rest.is_empty() || rest.starts_with(b"#") || rest.starts_with(b"//")
}

/// A line end as the file has them, and the indentation of the line where `node` starts plus `deeper` spaces.
fn line_break(node: Node<'_>, deeper: usize) -> String {
    let (text, start) = (node.tree().text(), node.span().start());
    let line = &text[line_start(text, start)..start];
    let indent = line.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).map(|byte| char::from(*byte));
    let is_crlf = memchr::memchr(b'\n', text).is_some_and(|at| text[..at].ends_with(b"\r"));
    format!("{}{}{}", if is_crlf { "\r\n" } else { "\n" }, indent.collect::<String>(), " ".repeat(deeper))
}
