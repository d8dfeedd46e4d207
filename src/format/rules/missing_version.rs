//! `missing-version`.

use foldhash::HashSet;

use super::Rule;
use crate::catalog::Traits;
use crate::edit::prepend_entry;
use crate::format::context::Context;
use crate::format::obstacle::Obstacle;
use crate::iam::Position;
use crate::lang::Symbol;
use crate::readers::{Change, Flow, Passage};
use crate::syntax::{Dialect, Kind, Node, Part};
use crate::text::Span;

pub fn check(cx: &mut Context<'_, '_>, map: Node<'_>) {
    let Some(statements) = map.get("Statement") else { return };
    if !cx.enables(Rule::MissingVersion)
        || map.children().any(|entry| entry.key().is_none_or(|key| key.eq_ignore_ascii_case("Version")))
    {
        return;
    }
    let readers = cx.readers_in_module(map, Flow::default(), Change::Content);
    let is_whole_policy = readers.all_at(|position| position == Position::Document)
        && !readers.passage.contains(Passage::EXTENDED)
        && readers.merged_at.is_none();
    if !is_whole_policy || !readers.traits_of_any.contains(Traits::NEEDS_VERSION) {
        return;
    }
    let readers = cx.readers(map, Change::Content);
    let fix = if may_hold_variable(cx, cx.host().unwrap_or(map)) {
        Err(Obstacle::MakesPolicyVariable)
    } else if !is_written_out(statements) {
        Err(Obstacle::HiddenStatements)
    } else if !readers.passage.is_plain() {
        Err(Obstacle::ChangesType)
    } else {
        prepend_entry(map, "Version", "2012-10-17").ok_or(Obstacle::NoRoom)
    };
    let brace = Span::new(map.span().start(), map.span().start() + 1);
    let problem = "the policy has no Version, so SQS adds one and apply times out";
    cx.warn_or_fix(Rule::MissingVersion, brace, problem, &readers, fix);
}

fn is_written_out(statements: Node<'_>) -> bool {
    let statements = statements.unwrapped();
    match statements.kind() {
        Kind::Map | Kind::Clause | Kind::Word => true,
        Kind::List | Kind::ForList => statements.children().all(is_written_out),
        Kind::Conditional | Kind::Call => statements.children().skip(1).all(is_written_out),
        _ => false,
    }
}

/// Whether the text `${` can be seen in the value, in a local that it uses or in a variable's default.
fn may_hold_variable(cx: &Context<'_, '_>, value: Node<'_>) -> bool {
    let mut seen = HashSet::default();
    let mut pending = Vec::new();
    let mut is_spelled_in = |value: Node<'_>, pending: &mut Vec<_>| {
        let symbols =
            value.subtree().filter_map(Symbol::referred_to_by).map(|(symbol, _)| symbol.into_owned());
        let unseen = symbols.filter(|it| matches!(&*it.scope, "local" | "var") && seen.insert(it.clone()));
        pending.extend(
            unseen.flat_map(|symbol| cx.module().map(|it| it.definitions(&symbol)).unwrap_or_default()),
        );
        value.subtree().any(spells_variable)
    };
    let mut is_found = is_spelled_in(value, &mut pending);
    while let (false, Some(definition)) = (is_found, pending.pop()) {
        is_found = is_spelled_in(definition.node(), &mut pending);
    }
    is_found
}

fn spells_variable(node: Node<'_>) -> bool {
    match node.kind() {
        Kind::String if node.tree().dialect() != Dialect::Hcl => node.decoded().contains("${"),
        Kind::String | Kind::Heredoc | Kind::Template => node.parts().into_iter().any(|part| {
            let Part::Literal(span) = part else { return false };
            let literal = node.literal_text(span);
            // A lone `$` is how people put one before an interpolated `{`.
            literal.contains("${") || literal == "$"
        }),
        Kind::Call => node.name().contains("file"),
        _ => false,
    }
}
