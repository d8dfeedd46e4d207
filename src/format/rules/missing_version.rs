//! `missing-version`.

use super::Rule;
use crate::catalog::Traits;
use crate::edit::prepend_entry;
use crate::eval::{Scope, Shape};
use crate::format::context::Context;
use crate::iam::Position;
use crate::lang::Symbol;
use crate::readers::{Change, Flow, Typing};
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
        && !readers.typing.contains(Typing::EXTENDED)
        && readers.merged_at.is_none();
    if !is_whole_policy || !readers.traits_of_any.contains(Traits::NEEDS_VERSION) {
        return;
    }
    let readers = cx.readers(map, Change::Content);
    let fix = if may_hold_variable(cx, cx.host().unwrap_or(map)) {
        Err("adding it could turn `${...}` from text into a policy variable")
    } else if !is_written_out(statements) {
        Err("its statements cannot be checked for text that would become a policy variable")
    } else if readers.typing.contains(Typing::UNIFIED) {
        Err("a conditional or a function above it needs the types to unify")
    } else {
        prepend_entry(map, "Version", "2012-10-17").ok_or("there is no place to add it")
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
    let evaluator = cx
        .evaluator()
        .with_stand_ins(|node| if spells_variable(node) { Some(Shape::text("${")) } else { None });
    let is_variable = |part: &Shape| part.pattern().pieces().any(|text| text.contains("${"));
    let refers_to_variable = |node: Node<'_>| match (Symbol::referred_to_by(node), cx.module()) {
        (Some((symbol, _)), Some(module)) => {
            evaluator.any_part(&evaluator.symbol(&Scope::alone(module.clone(), None), symbol), is_variable)
        }
        _ => false,
    };
    value.subtree().any(|node| spells_variable(node) || refers_to_variable(node))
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
