//! New text, written in the style of the text around it.

use super::{Edit, Fix};
use crate::syntax::{Dialect, Kind, Node};
use crate::text::{Span, line_end, line_start};

/// The quotation mark of the language that `node` is written in.
pub fn quote(node: Node<'_>) -> &'static str {
    if node.tree().dialect() == Dialect::QuotedJson { "\\\"" } else { "\"" }
}

/// The indentation of the line that `node` starts, and that line's end. `None` if code precedes it.
fn own_line(node: Node<'_>) -> Option<(&str, &'static str)> {
    let (text, start) = (node.tree().text(), node.span().start());
    let indent = std::str::from_utf8(&text[line_start(text, start)..start]).ok()?;
    // A last line without an end follows the line above it.
    let is_crlf = match text.get(line_end(text, start)) {
        Some(byte) => *byte == b'\r',
        None => text[..line_start(text, start)].ends_with(b"\r\n"),
    };
    let newline = if is_crlf { "\r\n" } else { "\n" };
    indent.trim_ascii().is_empty().then_some((indent, newline))
}

/// Makes `key = "value"` the first entry of a map that has at least one.
pub fn prepend_entry(map: Node<'_>, key: &str, value: &str) -> Option<Fix> {
    let (text, first) = (map.tree().text(), map.child(0)?);
    let (first_key, quote) = (first.child(0)?, quote(map));
    let between = &text[first_key.span().end()..first.value()?.span().start()];
    let separator = match between {
        b":" | b": " | b"=" => std::str::from_utf8(between).ok()?,
        _ if between.trim_ascii_start().starts_with(b":") => " : ",
        _ => " = ",
    };
    let key_quote = if first_key.kind() == Kind::String { quote } else { "" };
    let entry = format!("{key_quote}{key}{key_quote}{separator}{quote}{value}{quote}");
    let edit = match own_line(first) {
        Some((indent, newline)) => {
            let has_commas =
                map.tree().dialect() != Dialect::Hcl || text.get(first.span().end()) == Some(&b',');
            // Directly after the brace's line, so that a comment above the first entry stays with it.
            let comments = map.tree().comments_in(Span::new(map.span().start(), first.span().start()));
            let brace_line_end = line_end(text, map.span().start());
            let below = comments.iter().map(|comment| comment.start()).find(|start| *start > brace_line_end);
            let line = line_start(text, below.unwrap_or(first.span().start()));
            Edit::insert(line, format!("{indent}{entry}{}{newline}", if has_commas { "," } else { "" }))
        }
        None => Edit::insert(first.span().start(), entry + if separator.ends_with(' ') { ", " } else { "," }),
    };
    Some(Fix::new(map.span(), vec![edit]))
}

/// Adds a line after the last attribute of a block that spans several lines.
pub fn append_attribute(block: Node<'_>, attribute: &str) -> Option<Fix> {
    let (tree, last) =
        (block.tree(), block.members().filter(|member| member.kind() == Kind::Attribute).last()?);
    let (indent, newline) = own_line(last)?;
    let end = line_end(tree.text(), last.span().end());
    let ends_in_comment =
        tree.comments_in(Span::new(last.span().end(), end)).iter().any(|comment| comment.end() > end);
    (end < block.span().end() && !ends_in_comment)
        .then(|| Fix::new(block.span(), vec![Edit::insert(end, format!("{newline}{indent}{attribute}"))]))
}

/// Adds a comment line above the nearest attribute, entry or block around `node` that starts its line.
pub fn comment_above(node: Node<'_>, comment: &str) -> Option<Fix> {
    let is_in_template =
        |member: &Node<'_>| member.ancestors().any(|outer| outer.kind() == Kind::Interpolation);
    let is_member = |node: &Node<'_>| matches!(node.kind(), Kind::Attribute | Kind::Entry | Kind::Block);
    let members = std::iter::once(node).chain(node.ancestors()).filter(is_member);
    members.filter(|member| !is_in_template(member)).find_map(|member| {
        let (indent, newline) = own_line(member)?;
        let line = line_start(member.tree().text(), member.span().start());
        Some(Fix::new(Span::empty(line), vec![Edit::insert(line, format!("{indent}{comment}{newline}"))]))
    })
}
