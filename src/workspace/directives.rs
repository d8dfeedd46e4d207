//! `# tfnorm:` comments, and the stretches of a file that they protect.

use crate::syntax::{Kind, Tree};
use crate::text::{Span, line_start};

#[derive(Debug, Default)]
pub struct Directives {
    /// Sorted and disjoint.
    protected: Vec<Span>,
    /// The part of it that `off` and `skip-file` protect.
    fenced: Vec<Span>,
    /// Comments that look like a directive and cannot be obeyed, with what to tell the user.
    faults: Vec<(Span, String)>,
}

impl Directives {
    pub fn of(tree: &Tree) -> Self {
        let text = tree.text();
        let mut directives = Self::default();
        let mut off_since = None;
        let mut skippable = None;
        for &comment in tree.comments() {
            let Some(directive) = directive_in(&text[comment.range()]) else { continue };
            let whole_file = Span::new(0, text.len());
            match directive.as_str() {
                "skip" => {
                    match skipped_by(tree, comment, skippable.get_or_insert_with(|| skippable_nodes(tree))) {
                        Some(span) => directives.protected.push(span),
                        None => directives
                            .faults
                            .push((comment, "`tfnorm: skip` has nothing to skip here".into())),
                    }
                }
                "skip-file" => directives.fenced.push(whole_file),
                "off" => off_since = off_since.or(Some(comment.start())),
                "on" => {
                    directives.fenced.extend(off_since.take().map(|start| Span::new(start, comment.end())))
                }
                _ => {
                    // Someone meant to protect something, and there is no telling what.
                    directives.fenced.push(whole_file);
                    let written = text.lossy(comment.range());
                    let advice = "write `# tfnorm: ` and then skip, off, on or skip-file";
                    let message = format!(
                        "unknown directive `{}`, so the file is left alone; {advice}",
                        written.trim()
                    );
                    directives.faults.push((comment, message));
                }
            }
        }
        directives.fenced.extend(off_since.map(|start| Span::new(start, text.len())));
        directives.protected.extend(&directives.fenced);
        directives.protected.sort_unstable();
        directives.protected.dedup_by(|next, kept| {
            let overlaps = next.start() <= kept.end();
            if overlaps {
                *kept = Span::new(kept.start(), kept.end().max(next.end()));
            }
            overlaps
        });
        directives
    }

    /// Whether any part of `span` is protected.
    pub fn protects(&self, span: Span) -> bool {
        let first = self.protected.partition_point(|protected| protected.end() <= span.start());
        self.protected.get(first).is_some_and(|protected| protected.start() < span.end())
    }

    /// Whether `off` or `skip-file` protects any part of `span`.
    pub fn fences(&self, span: Span) -> bool {
        self.fenced.iter().any(|fenced| fenced.start() < span.end() && span.start() < fenced.end())
    }

    pub fn faults(&self) -> &[(Span, String)] {
        &self.faults
    }
}

/// The directive's word; empty for a comment that only tries to be one. A reason may follow the word.
fn directive_in(mut comment: &[u8]) -> Option<String> {
    loop {
        let content =
            &comment[comment.iter().position(|byte| !matches!(byte, b'#' | b'/' | b'*' | b' ' | b'\t'))?..];
        // Another tool's pragma may come first in the same comment.
        let (first, rest) = content.split_at(memchr::memchr(b'#', content).unwrap_or(content.len()));
        if let Some(directive) = directive_starting(first) {
            return Some(directive);
        }
        comment = rest;
    }
}

fn directive_starting(content: &[u8]) -> Option<String> {
    let name_length = content.iter().position(|byte| !byte.is_ascii_alphabetic()).unwrap_or(content.len());
    let (name, rest) =
        content.split_at(if content.starts_with(b"tf-norm") { "tf-norm".len() } else { name_length });
    // The same letters in any order or case are a slip of the fingers.
    let has = |letter: &u8| name.iter().any(|byte| byte.eq_ignore_ascii_case(letter));
    if name.iter().filter(|byte| **byte != b'-').count() != "tfnorm".len() || !b"tfnorm".iter().all(has) {
        return None;
    }
    let rest = String::from_utf8_lossy(rest);
    let mut words =
        rest.split(|c: char| !c.is_alphanumeric() && c != '-' && c != '_').filter(|word| !word.is_empty());
    let (first, second) = (words.next().unwrap_or_default(), words.next());
    if !rest.trim_start().starts_with(':') {
        // Prose about tfnorm is no directive, but `tfnorm skip` and `tfnorm-off` try to be.
        let is_attempt = ["skip", "off", "on", "skip-file"].contains(&first.trim_start_matches(['-', '_']));
        return is_attempt.then(String::new);
    }
    let is_split = first == "skip" && second == Some("file") && words.next().is_none();
    Some(if name == b"tfnorm" && !is_split { first.to_owned() } else { String::new() })
}

/// Attributes, blocks, map entries and list items, and the lists themselves, in source order.
fn skippable_nodes(tree: &Tree) -> Vec<(Span, Span)> {
    let mut nodes: Vec<_> = tree
        .nodes()
        .filter_map(|node| {
            let parent = node.parent()?;
            let is_scalar_item =
                parent.kind() == Kind::List && !matches!(node.kind(), Kind::Map | Kind::List);
            let is_unit =
                matches!(parent.kind(), Kind::Body | Kind::Map | Kind::List) || node.kind() == Kind::List;
            // An item cannot be held in place alone, so its whole list is.
            is_unit.then(|| (node.span(), if is_scalar_item { parent.span() } else { node.span() }))
        })
        .collect();
    nodes.sort_unstable_by_key(|(node, _)| (node.start(), std::cmp::Reverse(node.end())));
    nodes
}

/// After code, `skip` covers what starts on its line; on a line of its own, what comes next.
fn skipped_by(tree: &Tree, comment: Span, nodes: &[(Span, Span)]) -> Option<Span> {
    let line = line_start(tree.text(), comment.start());
    let following = &nodes[nodes.partition_point(|(node, _)| node.start() < line)..];
    if tree.text()[line..comment.start()].trim_ascii().is_empty() {
        return following.first().map(|(_, covered)| *covered);
    }
    let on_line = following.iter().take_while(|(node, _)| node.start() < comment.start());
    on_line
        .map(|(_, covered)| *covered)
        .reduce(|a, b| Span::new(a.start().min(b.start()), a.end().max(b.end())))
}
